// The two lists that call for attention: hosts that were refused, and what was trapped.
import { choice } from './choice.mjs';
import { byId, element, fill, hostName, showItems } from './dom.mjs';
import { countText, hostText, plural, reasonText, sizeText } from './format.mjs';

/** @import { RefusedHost, State, Trapped } from './api.mjs' */

/** @param {number} count */
const timesText = (count) => (count > 1 ? `${countText(count)}×` : '');

/** @param {RefusedHost} host */
function createCure({ rule, reason }) {
  return reason === 'private'
    ? choice('Allow private', `let ${rule} lead to your own network`, 'edit', { action: 'allow-private', rule })
    : choice('Allow', `add ${rule} to the allowlist`, 'edit', { action: 'allow', rule });
}

/** @param {State} state */
export function showRefused({ refused, more_refused, unnamed_refused, review, editable }) {
  showItems(
    byId('refused-hosts'),
    refused,
    ({ rule, reason }) => `${rule} ${reason === 'private'}`,
    (host) =>
      element(
        'li.item',
        element('div.subject', hostName(host.rule), element('span.remark'), !editable && element('code', host.command)),
        element('span.count'),
        editable && createCure(host),
      ),
    (node, { reason = 'unlisted', count }) => {
      fill(node.getElementsByClassName('remark')[0], reasonText(reason));
      fill(node.getElementsByClassName('count')[0], timesText(count));
    },
  );
  byId('refused').hidden = refused.length + unnamed_refused === 0;
  fill(byId('refused-count'), unnamed_refused > 0 && 'at least ', plural(refused.length + more_refused, 'host'));
  fill(byId('more-refused'), more_refused > 0 && `and ${countText(more_refused)} more; to go through all, run: ${review}`);
  fill(
    byId('unnamed-refused'),
    unnamed_refused > 0 && `Too many hosts to list: ${plural(unnamed_refused, 'further attempt')} in the totals and the log.`,
  );
}

/** @type {(label: string, names: string[] | undefined) => HTMLElement[]} */
function listNames(label, names) {
  return names ? [element('dt', label), element('dd', ...names.map((name) => element('code', name)))] : [];
}

/** @param {Trapped} trapped */
function createTrapped(trapped) {
  const { count, method, path, total_bytes = 0, largest_bytes = 0, fields, headers, detail } = trapped;
  const size = count > 1 ? `${sizeText(total_bytes)} in all, largest ${sizeText(largest_bytes)}` : sizeText(total_bytes);
  const name = hostName(hostText(trapped) || 'other hosts');
  return element(
    'li.attempt',
    element('div.item', element('div.subject', name), element('span.count', timesText(count))),
    method
      ? element('p.request', `${method} ${path ?? ''}`, total_bytes > 0 && element('span.remark', size))
      : element('p.remark', detail ?? 'It sent no request that could be read.'),
    element('dl', ...listNames('Fields', fields), ...listNames('Headers', headers)),
  );
}

/** @param {State} state */
export function showTrapped({ trapped, more_trapped, more_deepseek }) {
  byId('trapped').hidden = trapped.length === 0;
  showItems(byId('trapped-requests'), trapped, (item) => JSON.stringify(item), createTrapped);
  fill(
    byId('more-trapped'),
    more_trapped > 0 && `and ${countText(more_trapped)} more, which are in the log`,
    more_deepseek > 0 && `; ${countText(more_deepseek)} of them for DeepSeek`,
  );
}
