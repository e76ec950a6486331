// Numbers, times and the log's words, as people read them.

const numbers = new Intl.NumberFormat();
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

/** @type {Record<string, string>} */
const REASONS = {
  allowed: 'on the allowlist',
  asked: 'you allowed it',
  deepseek: 'DeepSeek is always trapped',
  trapped: 'on the trap list',
  unlisted: 'not on the allowlist',
  unanswered: 'no answer in time',
  declined: 'you said no',
  search_result: 'a search result',
  denied: 'on the deny list',
  offline: 'this command has no network',
  private: 'resolves to a private address',
  'link-local': 'resolves to a link-local address',
  own_port: 'leads back to the proxy',
  sni: 'its TLS hello names another host',
  host: 'its request names another host',
  not_tls: 'not TLS, on port 443',
  method: 'method not allowed',
  path: 'path not allowed',
  credential: 'carries a credential that is not ours',
  missing_key: 'its key is not stored',
  add_on: 'holds a field for DeepSeek',
};

/** @type {Record<string, string>} */
const ANSWERS = {
  once: 'you allowed it once',
  run: 'you allowed it for this run',
  results: 'you allowed search results for this run',
  read_only: 'you allowed it always, for reading only',
  revoked: 'you took back your answer for this run',
  always: 'you allowed it always',
  deny: 'you said no',
  timeout: 'no answer in time',
  rules: 'answered by a change of the rules',
  unasked: 'refused: asking is off',
  flood: 'refused: too many questions',
  too_long: 'refused: too long to show whole',
};

/** @param {string} word */
export const reasonText = (word = '') => REASONS[word] ?? word.replaceAll('_', ' ');

/** @param {string} word */
export const answerText = (word = '') => ANSWERS[word] ?? word;

/** @param {{action?: string, subject?: string}} permission */
export const permissionText = ({ action = '', subject }) => (subject ? `${action} ${subject}` : action);

/** @param {number} count */
export const countText = (count) => numbers.format(count);

/** @type {(count: number, noun: string) => string} */
export const plural = (count, noun) => `${countText(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @param {number} time */
export const timeText = (time) => clock.format(time);

/** @param {number} bytes */
export function sizeText(bytes) {
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  while (bytes >= 999.5 && units.length > 1) {
    bytes /= 1000;
    units.shift();
  }
  return `${bytes.toFixed(bytes < 9.95 && units[0] !== 'B' ? 1 : 0)} ${units[0]}`;
}

/** @param {number} ms */
export function durationText(ms) {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 120_000) return `${(ms / 1000).toFixed(ms < 9950 ? 1 : 0)} s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${Math.round(ms / 3_600_000)} h`;
}

/**
 * HOST:PORT, with IPv6 in brackets.
 * @param {{host?: string, port?: number}} record
 */
export function targetText({ host = '', port }) {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

/**
 * The same, without the web's ports.
 * @param {{host?: string, port?: number}} record
 */
export function hostText(record) {
  return !record.port || record.port === 443 || record.port === 80 ? (record.host ?? '') : targetText(record);
}
