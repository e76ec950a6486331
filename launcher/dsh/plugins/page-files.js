// Runs in dsh's page. A click on a file's name would have dsh start an app, which the box cannot. The file is
// shown in the page instead.

const request = fetch;

/** @type {(tag: string, style: string, ...children: (Node | string)[]) => HTMLElement} */
function create(tag, style, ...children) {
  const node = document.createElement(tag);
  node.style.cssText = style;
  node.append(...children);
  return node;
}

/** @type {(label: string, act: () => unknown) => HTMLElement} */
function createButton(label, act) {
  const button = create('button', 'flex: none; padding: 4px 12px; font: inherit', label);
  button.addEventListener('click', act);
  return button;
}

/** @param {string} path */
async function showFile(path) {
  const response = await request('/airlock/file', { method: 'POST', body: JSON.stringify({ path }) });
  const { text = '', image, remark } = await response.json();
  const content = image
    ? Object.assign(create('img', 'min-height: 0; max-width: 100%; object-fit: scale-down'), { src: image })
    : create('pre', 'margin: 0; overflow: auto; font: 12px/1.5 ui-monospace, monospace', text);
  const dialog = /** @type {HTMLDialogElement} */ (
    create(
      'dialog',
      `display: flex; flex-direction: column; gap: 12px; width: 60em; max-width: 85vw; max-height: 80vh; padding: 16px;
       border: 1px solid GrayText; border-radius: 12px; font-size: 13px`,
      create(
        'header',
        'display: flex; align-items: center; gap: 8px',
        create('strong', 'flex: 1; overflow-wrap: anywhere', path),
        createButton('Copy path', () => navigator.clipboard.writeText(path)),
        createButton('Close', () => dialog.close()),
      ),
      remark ? create('p', 'margin: 0', remark) : '',
      content,
    )
  );
  dialog.ariaLabel = path;
  dialog.addEventListener('close', () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

window.fetch = async (resource, options) => {
  if (!String(resource).endsWith('/api/host.openPath')) return request(resource, options);
  const { rpcId, payload } = JSON.parse(String(options?.body));
  await showFile(payload.path);
  return Response.json({ type: 'server-response', rpcId, result: { ok: true, value: { opened: true } } });
};
