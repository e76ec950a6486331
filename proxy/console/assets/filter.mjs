// What the traffic's filter finds.

/** @import { Row } from './traffic.mjs' */

/** @type {(row: Row, kind: string) => boolean} A connection that let something through stays among the allowed. */
function isOfKind(row, kind) {
  return kind === 'failed' ? row.hasFailed : row.kind === kind || (kind === 'allow' && row.hasPassed);
}

/** @type {(row: Row, words: string) => string | undefined} */
function findRequest({ lines }, words) {
  for (const line of lines ?? []) if (line.toLowerCase().includes(words)) return line;
  return undefined;
}

/**
 * A URL finds its host's connections that asked for its path, or whose requests the proxy could not read.
 * Sets each row's `found`.
 * @param {Row[]} rows
 * @param {string | undefined} kind
 * @param {string} typed
 */
export function filterRows(rows, kind, typed) {
  const words = typed.trim().toLowerCase();
  const [, host, path = ''] = /^(?:[a-z+]+:\/\/)?(?:[^/@\s]*@)?([^/?#\s]+?)(?::443|:80)?(\/[^?#]*)?(?:[?#].*)?$/.exec(words) ?? [];

  return rows.filter((row) => {
    row.found = undefined;
    if (kind && !isOfKind(row, kind)) return false;
    if (!words || row.source === words || row.summary.toLowerCase().includes(words)) return true;
    if (row.host.toLowerCase().includes(words)) return true;

    const isHost = host !== undefined && row.host.endsWith(host);
    if (isHost && (path.length < 2 || !row.lines)) return true;
    row.found = findRequest(row, isHost ? ` ${path}` : words) ?? findRequest(row, words);
    return row.found !== undefined;
  });
}
