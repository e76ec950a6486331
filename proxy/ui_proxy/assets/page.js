const LINK_LIMIT = 2000;
// dsh's page chooses when a link is offered, and so could put the button under a click that is on its way.
const OPEN_DELAY_MS = 700;
const ACCEPTED_KEY = 'dsh-airlock: unconfined browser accepted';

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const bar = /** @type {HTMLIFrameElement} */ (element('bar'));
const dsh = /** @type {HTMLIFrameElement} */ (element('dsh'));
const openButton = /** @type {HTMLButtonElement} */ (element('link-open'));
const title = document.title;
let openDelay = 0;

/** @param {HTMLIFrameElement} frame */
function load(frame) {
  frame.hidden = false;
  frame.src = frame.dataset.url ?? '';
  return new Promise((resolve) => frame.addEventListener('load', resolve, { once: true }));
}

/** @returns {Promise<boolean>} Whether the browser obeys a Connection-Allowlist. */
function tryBrowser() {
  const check = /** @type {HTMLIFrameElement} */ (element('browser-check'));
  check.src = check.dataset.url ?? '';
  return new Promise((resolve) => {
    addEventListener('message', ({ source, data }) => {
      if (!check.isConnected || source !== check.contentWindow) return;
      check.remove();
      resolve(data.obeys);
    });
  });
}

async function askToGoOn() {
  element('unconfined').hidden = false;
  await new Promise((resolve) => element('go-on').addEventListener('click', resolve));
  element('unconfined').hidden = true;
  localStorage.setItem(ACCEPTED_KEY, 'yes');
}

/** The page's policy lets any frame go to the bar's origin. Once the bar is there, none may. */
function narrowFrames() {
  const policy = document.createElement('meta');
  policy.httpEquiv = 'Content-Security-Policy';
  policy.content = `frame-src ${new URL(dsh.dataset.url ?? '').origin}`;
  document.head.append(policy);
}

/**
 * Some mail programs attach the file that a link names, so only the usual fields stay.
 * @param {URL} url
 */
function keepMailFields(url) {
  const fields = url.search.slice(1).split('&');
  url.search = fields.filter((field) => /^(to|cc|bcc|subject|body)=/i.test(field)).join('&');
}

/** @param {unknown} link from dsh's page */
function offerLink(link) {
  if (typeof link !== 'string') return;
  const url = link.length <= LINK_LIMIT && URL.canParse(link) ? new URL(link) : null;
  if (url?.protocol === 'mailto:') keepMailFields(url);
  const isOffered = !!url && ['http:', 'https:', 'mailto:'].includes(url.protocol) && url.href.length <= LINK_LIMIT;

  element('link-host').textContent = url?.protocol === 'mailto:' ? 'your mail program' : (url?.host ?? '');
  element('link-url').textContent = isOffered ? url.href : '';
  element('link-offer').hidden = openButton.hidden = !isOffered;
  element('link-refusal').hidden = isOffered;
  element('link').hidden = false;
  openButton.disabled = true;
  clearTimeout(openDelay);
  if (isOffered) openDelay = window.setTimeout(() => (openButton.disabled = false), OPEN_DELAY_MS);
}

function dropLink() {
  element('link').hidden = true;
  dsh.focus();
}

element('link-cancel').addEventListener('click', dropLink);
openButton.addEventListener('click', ({ detail }) => {
  // dsh's page can send the focus here while the user types. A click that comes from a key has no count.
  if (!detail) return;
  open(element('link-url').textContent ?? '', '_blank', 'noopener,noreferrer');
  dropLink();
});

addEventListener('message', ({ source, data }) => {
  if (source === dsh.contentWindow) offerLink(data?.link);
  if (source !== bar.contentWindow) return;
  document.title = data.waiting ? `(${data.waiting}) ${title}` : title;
  bar.classList.toggle('asking', data.waiting > 0);
});

const [confines] = await Promise.all([tryBrowser(), bar.dataset.url && load(bar)]);
narrowFrames();
if (!confines && !localStorage.getItem(ACCEPTED_KEY)) await askToGoOn();
await load(dsh);
element('starting').remove();
dsh.focus();

export {};
