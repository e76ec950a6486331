// Runs in dsh's page, whose storage ends with each load. It restores what page.mjs has kept, such as the draft and
// the open session, and sends each change there.

// A browser sends no more than 64 KiB for a page that is going away.
const PARTING_LIMIT = 16 * 1024;
const { setItem, removeItem } = Storage.prototype;
const stored = JSON.parse(document.getElementById('airlock-storage')?.textContent ?? '{}');

/** @type {Record<string, string | null>} */
let unsent = {};
let isSending = false;

async function send() {
  const body = JSON.stringify(unsent);
  if (body === '{}') return;
  unsent = {};
  isSending = true;
  await fetch('/airlock/storage', { method: 'POST', body, keepalive: body.length < PARTING_LIMIT }).catch(() => {});
  isSending = false;
  await send();
}

/** @type {(storage: Storage, key: string, value: string | null) => void} */
function keep(storage, key, value) {
  if (storage !== localStorage) return;
  unsent[key] = value;
  if (!isSending) send();
}

localStorage.clear();
for (const [key, value] of Object.entries(stored)) localStorage.setItem(key, value);

Storage.prototype.setItem = function (key, value) {
  setItem.call(this, key, value);
  keep(this, key, String(value));
};
Storage.prototype.removeItem = function (key) {
  removeItem.call(this, key);
  keep(this, key, null);
};
addEventListener('pagehide', send);
