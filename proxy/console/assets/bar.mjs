// The slim bar above dsh's UI: the totals, or the oldest question.
import { follow, token } from './api.mjs';
import { disarmMovedChoices } from './choice.mjs';
import { byId, fill } from './dom.mjs';
import { showQuestions } from './questions.mjs';
import { showLink, showTotals } from './status.mjs';

/** @import { State } from './api.mjs' */

/** @type {State | undefined} */
let latest;

/** @param {State} state */
function draw(state) {
  const waiting = state.questions.length;
  document.body.classList.toggle('asking', waiting > 0);
  showTotals(state);
  // The rule that Always writes can be wider than the permission asked for, and there is no room here to show it.
  const oldest = state.questions.slice(0, 1).map((question) => ({ ...question, always: undefined }));
  showQuestions(byId('questions'), oldest, state);
  fill(byId('others'), waiting > 1 && `+${waiting - 1} more`);
  disarmMovedChoices();
  // The proxy lets only one origin be the parent.
  parent.postMessage({ waiting }, '*');
}

// dsh's page can send the focus here while the user types. A click that comes from a key has no count.
addEventListener(
  'click',
  (event) => {
    if (event.detail || !(event.target instanceof Element) || !event.target.matches('.choice:not(.deny)')) return;
    event.stopPropagation();
    const detail = { notes: ['To allow by keyboard, open the console'], isFailure: true };
    document.dispatchEvent(new CustomEvent('outcome', { detail }));
  },
  { capture: true },
);

addEventListener('resize', () => latest && draw(latest));
byId('open').setAttribute('href', `/#${token}`);

follow(
  (state) => draw((latest = state)),
  (link) => {
    showLink(link);
    if (link !== 'live' && latest) draw((latest = { ...latest, questions: [] }));
  },
);
