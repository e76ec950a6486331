// The console's page: follows the proxy, and has each part drawn.
import { Allowlist } from './allowlist.mjs';
import { follow } from './api.mjs';
import { disarmMovedChoices } from './choice.mjs';
import { showDetails } from './details.mjs';
import { byId, element, fill, printable } from './dom.mjs';
import { filterRows } from './filter.mjs';
import { showRefused, showTrapped } from './findings.mjs';
import { countText, permissionText, plural, sizeText } from './format.mjs';
import { showQuestions } from './questions.mjs';
import { showSpending } from './spending.mjs';
import { showLink, showTotals } from './status.mjs';
import { Table } from './table.mjs';
import { showTimeline } from './timeline.mjs';
import { Traffic } from './traffic.mjs';

/** @import { Link, State } from './api.mjs' */

const ROW_LIMIT = 150_000;
const QUESTIONS_AT_ONCE = 6;
/** @type {Record<string, string | undefined>} */
const SHORTCUTS = { '/': '#filter', q: '.unread .text, .question button:enabled:not([hidden])', t: '#viewport', a: '#new-rule' };
/** @type {Partial<Record<Link, string>>} */
const EMPTY_WORDS = { live: 'Nothing has tried to connect yet.', ended: 'Nothing tried to connect.' };
/** @type {Partial<Record<Link, string>>} */
const TROUBLES = {
  hung: 'The proxy has not answered for some seconds, so what follows may be out of date. It may be stopped or very busy.',
  lost: 'The proxy went away before it gave the final figures, so these may be incomplete. The log has all that it wrote.',
};

const traffic = new Traffic(ROW_LIMIT);
const table = new Table(showDetails);
const allowlist = new Allowlist(drawSoon);
const filter = /** @type {HTMLInputElement} */ (byId('filter'));
const tiles = /** @type {HTMLButtonElement[]} */ ([...document.querySelectorAll('button.tile')]);

/** @type {State | undefined} */
let latest;
/** @type {Link} */
let link = 'live';
let frame = 0;

function drawSoon() {
  frame ||= requestAnimationFrame(() => {
    frame = 0;
    if (latest) draw(latest);
  });
}

/** @param {State} state */
function draw(state) {
  const rows = filterRows(traffic.rows, tiles.find((tile) => tile.ariaPressed === 'true')?.value, filter.value);
  const total = traffic.rows.length;
  const shown = rows.length === total ? plural(total, 'row') : `${countText(rows.length)} of ${plural(total, 'row')}`;
  const behind = state.questions.length - QUESTIONS_AT_ONCE;

  fill(byId('others'), behind > 0 && `${behind} more behind these`);
  byId('asking').hidden &&= state.questions.length === 0;
  showQuestions(byId('questions'), state.questions.slice(0, QUESTIONS_AT_ONCE), state);
  byId('asking').hidden = state.questions.length === 0; // only now, or the focus would be lost
  fill(byId('reload-failure'), traffic.reloadFailure && `The old rules stay in force: ${traffic.reloadFailure}`);
  showTotals(state);
  fill(byId('sent-total'), sizeText(state.totals.sent));
  fill(byId('received-total'), sizeText(state.totals.received));
  showTimeline(rows, Date.now());
  fill(byId('row-count'), shown, traffic.isPartial && ' · older ones are in the log');
  fill(byId('empty'), rows.length ? '' : total ? 'Nothing matches.' : EMPTY_WORDS[link] ?? 'Nothing had connected when the proxy last answered.');
  byId('traffic').classList.toggle('sourced', traffic.hasSources);
  table.show(rows);
  showRefused(state);
  showTrapped(state);
  showSpending(state);
  disarmMovedChoices();
}

// Not left to draw(), since a hidden tab gets no frames.
/** @param {State} state */
function showTitle({ questions, project }) {
  const name = project ? `Airlock · ${project}` : 'Airlock';
  const icon = /** @type {HTMLLinkElement} */ (byId('icon'));
  const image = questions.length ? '/icon-waiting.svg' : '/icon.svg';
  const [first] = questions.map((question) => ('action' in question ? permissionText(question) : question.rule));
  document.title = first ? `(${questions.length}) ${printable(first)} is waiting · ${name}` : name;
  if (icon.getAttribute('href') !== image) icon.href = image;
}

/** @param {State} state */
function showRun({ project, model, workspace, log }) {
  const facts = [project, model, workspace].flatMap((fact) => (fact ? element('span', fact) : []));
  fill(byId('run'), ...facts);
  fill(byId('log-path'), `Logging to ${log.split('/').at(-1)}`);
  byId('log-path').title = log;
}

/** @param {State} state */
function onState(state) {
  if (!latest) showRun(state);
  document.body.classList.add('has-run');
  latest = state;
  traffic.take(state);
  allowlist.follow(state);
  showTitle(state);
  drawSoon();
}

/** @type {(next: Link, signIn?: string) => void} */
function onLink(next, signIn) {
  if (next !== 'replaced') fill(byId('trouble'), TROUBLES[next]);
  link = next;
  showLink(link);
  fill(byId('sign-in-command'), signIn);
  if (link === 'live' || !latest) return;
  latest.questions = [];
  if (link !== 'hung') traffic.closeAll();
  showTitle(latest);
  drawSoon();
}

function refilter() {
  table.toTop();
  drawSoon();
}

addEventListener('resize', drawSoon);
filter.addEventListener('input', refilter);
for (const tile of tiles) {
  tile.addEventListener('click', () => {
    for (const other of tiles) other.ariaPressed = String(other === tile && tile.ariaPressed !== 'true');
    refilter();
  });
}

// A key only moves the focus: none allows anything by itself.
document.addEventListener('keydown', (event) => {
  const selector = SHORTCUTS[event.key];
  const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  if (isTyping && event.key === 'Escape') byId('viewport').focus();
  if (!selector || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  /** @type {HTMLElement | null} */ (document.querySelector(selector))?.focus();
});

follow(onState, onLink);
