// What the console and the bar both say of the run.
import { disarmMovedChoices } from './choice.mjs';
import { byId, fill } from './dom.mjs';
import { countText } from './format.mjs';

/** @import { Link, State } from './api.mjs' */

const LINK_WORDS = {
  live: 'Live',
  hung: 'The proxy does not answer',
  ended: 'The run has ended',
  lost: 'The proxy has gone; figures incomplete',
  replaced: 'Another run has started',
  locked: 'Not signed in',
};
const NOTICE_MS = 8000;

/** @param {Link} link */
export function showLink(link) {
  document.body.dataset.link = link;
  fill(byId('link'), LINK_WORDS[link]);
}

/** @param {State} state */
export function showTotals({ totals }) {
  for (const kind of /** @type {const} */ (['allow', 'failed', 'deny', 'trap'])) {
    fill(byId(`${kind}-total`), countText(totals[kind]));
    byId(`${kind}-total`).parentElement?.classList.toggle('none', totals[kind] === 0);
  }
}

/** @type {(text: string, isFailure: boolean) => void} In the bar it pushes the buttons aside. */
function showNotice(text, isFailure) {
  byId('notice').classList.toggle('failure', isFailure);
  fill(byId('notice'), text);
  disarmMovedChoices();
}

let noticeTimer = 0;

document.addEventListener('outcome', (event) => {
  const { notes, isFailure = false } = /** @type {CustomEvent} */ (event).detail;
  showNotice(notes.join(' · '), isFailure);
  clearTimeout(noticeTimer);
  noticeTimer = window.setTimeout(() => showNotice('', false), isFailure ? 2 * NOTICE_MS : NOTICE_MS);
});
