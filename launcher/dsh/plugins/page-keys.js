// Runs in dsh's page under --setup. dsh takes a stored key's placeholder for a variable of the user's, and locks
// its field. This says there how to change it.

const command = document.currentScript?.dataset.command;
const ask = fetch;
let keyName = 'NAME';

// The page asks about one key alone when it opens that provider's form.
window.fetch = (resource, options) => {
  const refs = String(resource).endsWith('/api/credentials.describe') && JSON.parse(`${options?.body}`).payload.refs;
  if (refs?.length === 1) keyName = refs[0];
  return ask(resource, options);
};

new MutationObserver(() => {
  const cure = `To change it, run: ${command} --set-key ${keyName}`;
  for (const field of document.querySelectorAll('input[type=password]:disabled')) {
    const isLocked = /launch environment|启动环境/.test(field.getAttribute('placeholder') ?? '');
    if (!isLocked) continue;
    field.setAttribute('placeholder', cure);
    field.setAttribute('style', 'opacity: 1; --dsw-alias-label-dimmed: var(--dsw-alias-label-primary)');
  }
}).observe(document, { subtree: true, childList: true, attributeFilter: ['placeholder', 'disabled'] });
