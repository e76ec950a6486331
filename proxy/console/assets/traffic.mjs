// Folds the log's records into rows: one for each connection, and one for each other event. The totals are
// the proxy's.
import { answerText, hostText, permissionText, plural, reasonText } from './format.mjs';

/** @import { LogRecord, OpenConnection, Verdict } from './api.mjs' */

/**
 * @typedef {object} Row
 * @property {number} number Counts up from 0.
 * @property {number} time
 * @property {Verdict | 'note'} kind
 * @property {string} label
 * @property {string} host
 * @property {string} source
 * @property {string} summary
 * @property {number} sent
 * @property {number} received
 * @property {number} [ms] Once it has closed.
 * @property {boolean} isOpen
 * @property {boolean} hasPassed It has let something through, whatever its last verdict.
 * @property {boolean} hasFailed Its host was allowed, and could not be reached or answered with an error.
 * @property {number} requests
 * @property {Set<string>} [lines] The method and path of each of them.
 * @property {string} [found] The one of those by which the filter found it.
 * @property {LogRecord[]} records The first, and the latest.
 */

const RECORDS_PER_ROW = 40;
const LABELS = { allow: 'Allowed', deny: 'Refused', trap: 'Trapped' };

/** @param {LogRecord} record */
const isTrapped = ({ reason }) => reason === 'deepseek' || reason === 'trapped';

/** @type {Record<string, (record: LogRecord) => [kind: Row['kind'], label: string, summary: string]>} */
const EVENTS = {
  dns: (record) => [isTrapped(record) ? 'trap' : 'note', 'Lookup', 'answered inside the box'],
  direct: (record) => {
    const kind = isTrapped(record) ? 'trap' : 'deny';
    return [kind, LABELS[kind], `ignored the proxy, and was stopped${record.protocol ? ` (${record.protocol})` : ''}`];
  },
  ask: ({ answer }) => ['note', 'Answer', answerText(answer)],
  reload: ({ failure }) => ['note', 'Rules', failure ? `not reloaded: ${failure}` : 'reloaded'],
  limit: ({ detail = '' }) => ['note', 'Limit', detail],
  omitted: ({ verdict, count = 0 }) => [verdict ?? 'note', 'Flood', `${plural(count, 'record')} only counted`],
};

/** @param {Row} row */
export const toneOf = (row) => (row.kind === 'allow' && row.hasFailed ? 'failed' : row.kind);

export class Traffic {
  /** @type {Row[]} Oldest first. */
  rows = [];
  /** @type {string | undefined} Why the last reload failed. */
  reloadFailure;
  /** Whether the log says who made a connection. */
  hasSources = false;
  /** Whether the log has rows or requests that these lack. */
  isPartial = false;
  /** @type {Map<number | undefined, Row>} By connection. */
  #open = new Map();
  /** @type {{id?: number, row?: Row}} A refusal may continue it under a new id. */
  #closed = {};
  /** @type {[Set<string>, string][]} What is in the rows' `lines`, oldest first. */
  #lines = [];
  #made = 0;
  #limit;

  /** @param {number} limit Of rows, and of the requests in them all. */
  constructor(limit) {
    this.#limit = limit;
  }

  /** @param {{records: LogRecord[], open: OpenConnection[], has_gap: boolean}} state */
  take({ records, open, has_gap }) {
    if (has_gap) this.closeAll();
    for (const record of records) {
      if (record.event === 'connect' || record.event === 'request') this.#takeVerdict(record);
      else if (record.event === 'close') this.#takeClose(record);
      else if (record.event === 'failed') this.#takeFailure(record);
      else if (record.event in EVENTS) this.#takeEvent(record);
    }
    for (const connection of open) this.#countBytes(connection);
    this.isPartial ||= has_gap || Math.max(this.rows.length, this.#lines.length) > this.#limit;
    this.rows.splice(0, this.rows.length - this.#limit);
    for (const [lines, line] of this.#lines.splice(0, this.#lines.length - this.#limit)) lines.delete(line);
  }

  /** For when their ends will never be known. */
  closeAll() {
    for (const row of this.#open.values()) row.isOpen = false;
    this.#open.clear();
  }

  /** @type {(record: LogRecord, kind: Row['kind']) => Row} */
  #addRow(record, kind) {
    const row = {
      number: this.#made++,
      time: Date.parse(record.time),
      kind,
      label: '',
      host: record.action ? permissionText(record) : hostText(record),
      source: record.source ?? '',
      summary: '',
      sent: 0,
      received: 0,
      ms: undefined,
      isOpen: false,
      hasPassed: false,
      hasFailed: false,
      requests: 0,
      records: [record],
    };
    this.hasSources ||= row.source !== '';
    this.rows.push(row);
    return row;
  }

  /** @param {LogRecord} record */
  #takeEvent(record) {
    const [kind, label, summary] = EVENTS[record.event](record);
    Object.assign(this.#addRow(record, kind), { label, summary });
    if (record.event === 'reload') this.reloadFailure = record.failure;
  }

  /** @type {(row: Row, record: LogRecord) => void} */
  #addRecord(row, record) {
    row.records.push(record);
    if (row.records.length > RECORDS_PER_ROW) row.records.splice(1, 1);
  }

  /**
   * The row that a refusal under a new id goes on in. No host is shown with the bytes that went to another.
   * @param {LogRecord} record
   */
  #continue(record) {
    const { id, row } = this.#closed;
    if (!row || record.continues !== id) return undefined;
    if (row.host === hostText(record)) return row;
    row.hasPassed ||= !!record.was_relayed;
    return row.hasPassed ? undefined : Object.assign(row, { sent: 0, received: 0 });
  }

  /** @param {LogRecord} record */
  #takeVerdict(record) {
    const verdict = record.verdict ?? 'deny';
    const known = this.#open.get(record.id) ?? this.#continue(record);
    const row = known ?? this.#addRow(record, verdict);
    const request = record.method && `${record.method} ${record.path ?? ''}`;
    const reason = (verdict === 'deny' || !request) && reasonText(record.reason);

    if (known) this.#addRecord(row, record);
    if (request && !row.lines?.has(request)) this.#lines.push([(row.lines ??= new Set()).add(request), request]);
    row.kind = verdict;
    row.host = hostText(record);
    row.requests += request && !record.amends ? 1 : 0;
    row.hasPassed ||= (!!known && !!record.was_relayed) || (verdict === 'allow' && !!request);
    if (verdict !== 'allow' || !row.hasFailed) {
      row.label = LABELS[verdict];
      row.summary = request && reason ? `${reason}: ${request}` : request || reason || '';
    }
    // A refusal that names no host is all that the log will say of its connection.
    row.isOpen ||= record.host !== undefined;
    if (row.isOpen) this.#open.set(record.id, row);
  }

  /** @param {LogRecord} record */
  #takeFailure(record) {
    const row = this.#open.get(record.id);
    if (row?.kind !== 'allow') return;
    const { method, path = '' } = row.records[row.records.length - 1];
    this.#addRecord(row, record);
    row.hasFailed = true;
    row.label = 'Failed';
    row.summary = record.failure ?? `answered ${record.status}${method ? `: ${method} ${path}` : ''}`;
  }

  /** @param {LogRecord} record */
  #takeClose(record) {
    const row = this.#open.get(record.id);
    if (!row) return;
    if (record.failure) this.#takeFailure(record);
    this.#countBytes(record);
    this.#open.delete(record.id);
    this.#closed = { id: record.id, row };
    row.isOpen = false;
    row.ms = Math.max(row.ms ?? 0, record.ms ?? 0);
  }

  /** @param {{id?: number, sent?: number, received?: number}} counts Under a new id they start again from 0. */
  #countBytes({ id, sent = 0, received = 0 }) {
    const row = this.#open.get(id);
    if (!row) return;
    row.sent = Math.max(row.sent, sent);
    row.received = Math.max(row.received, received);
  }
}
