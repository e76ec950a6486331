// Everything that the log says of one row.
import { byId, element, fill } from './dom.mjs';
import { durationText, plural, sizeText, timeText } from './format.mjs';
import { toneOf } from './traffic.mjs';

/** @import { LogRecord } from './api.mjs' */
/** @import { Row } from './traffic.mjs' */

const IN_HEADING = new Set(['seq', 'time', 'event', 'id']);

const dialog = /** @type {HTMLDialogElement} */ (byId('details'));
dialog.addEventListener('click', (event) => event.target === dialog && dialog.close());
byId('details-close').addEventListener('click', () => dialog.close());

/** @param {LogRecord} record */
function describe(record) {
  const members = Object.entries(record).filter(([name]) => !IN_HEADING.has(name));
  const terms = members.flatMap(([name, value]) => [element('dt', name), element('dd', [value].flat().join(', '))]);
  const heading = element('h3', record.event, element('span.time', timeText(Date.parse(record.time))));
  return element('section', heading, element('dl', ...terms));
}

/** @param {Row} row */
export function showDetails(row) {
  const facts = [
    row.requests > 0 && plural(row.requests, 'request'),
    (row.kind === 'allow' || row.hasPassed) && `${sizeText(row.sent)} sent, ${sizeText(row.received)} received`,
    row.isOpen ? 'still open' : row.ms !== undefined && `lasted ${durationText(row.ms)}`,
  ];
  dialog.className = toneOf(row);
  fill(byId('details-title'), element('span.chip', row.label), element('span.name', row.host));
  fill(byId('details-facts'), [row.summary, ...facts].filter(Boolean).join(' · '));
  fill(byId('details-records'), ...row.records.map(describe));
  dialog.showModal();
}
