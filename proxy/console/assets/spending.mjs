// Tokens by model, and the limits that the run has hit.
import { byId, element, hostName, showItems } from './dom.mjs';
import { countText, plural } from './format.mjs';

/** @import { ModelTokens, State } from './api.mjs' */

/** @param {ModelTokens} tokens */
function createModel({ host, model, calls, input, cached, output, unreported, estimated }) {
  const parts = [
    `${countText(input)} in${cached ? ` (${countText(cached)} cached)` : ''}`,
    `${countText(output)} out`,
    `${plural(calls, 'call')}${unreported ? ` (${countText(unreported)} with no count)` : ''}`,
    ...(estimated ? [`about ${countText(estimated)} more by our estimate`] : []),
  ];
  const subject = element('div.subject', hostName(model || host || 'all others'), element('span.remark', model && host));
  return element('li.attempt', element('div.item', subject, element('span.count', countText(input + output))), element('p.remark', parts.join(', ')));
}

/** @param {State} state */
export function showSpending({ tokens, limits_hit }) {
  byId('tokens').hidden = tokens.length === 0;
  showItems(byId('token-models'), tokens, (item) => JSON.stringify(item), createModel);
  byId('limits').hidden = limits_hit.length === 0;
  showItems(
    byId('limits-hit'),
    limits_hit,
    (item) => JSON.stringify(item),
    ({ detail, count }) => element('li.attempt', element('p', detail, count > 1 && ` (${countText(count)} times)`)),
  );
}
