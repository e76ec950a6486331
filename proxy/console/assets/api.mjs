// The proxy's API, and the shapes of what it answers.

/**
 * @typedef {'allow' | 'deny' | 'trap'} Verdict
 *
 * @typedef {object} LogRecord A line of the log. Any string in it may come from the box.
 * @property {string} time
 * @property {string} event
 * @property {number} [id]
 * @property {Verdict} [verdict]
 * @property {string} [host]
 * @property {number} [port]
 * @property {string} [source] In a box: dsh, or a command.
 * @property {string} [reason]
 * @property {string} [rule]
 * @property {string} [detail]
 * @property {string} [failure]
 * @property {string} [method]
 * @property {string} [path]
 * @property {string[]} [headers]
 * @property {string[]} [fields]
 * @property {number} [body_bytes]
 * @property {boolean} [amends] The request has had a record already.
 * @property {string} [protocol]
 * @property {string} [answer]
 * @property {string} [action]
 * @property {string} [subject]
 * @property {number} [count]
 * @property {number} [sent]
 * @property {number} [received]
 * @property {number} [ms]
 * @property {number} [status]
 * @property {number} [continues] The id that its connection had before.
 * @property {boolean} [was_relayed]
 *
 * @typedef {{id: number, left_ms: number}} Waiting
 * @typedef {Waiting & {rule: string, connections: number, risk?: string, is_local: boolean, offers_read_only: boolean, offers_results?: boolean}} HostQuestion
 * @typedef {Waiting & {action: string, subject?: string, command: string, always?: string}} PermissionQuestion
 * @typedef {HostQuestion | PermissionQuestion} Question
 * @typedef {{id: number, sent: number, received: number}} OpenConnection
 * @typedef {{rule: string, count: number, reason?: string, command: string}} RefusedHost
 * @typedef {{host: string, model: string} & Record<'calls' | 'input' | 'cached' | 'output' | 'unreported' | 'estimated', number>} ModelTokens
 * @typedef {{rule: string, verdict: Verdict, overruled_by?: string}} RunAnswer
 *
 * @typedef {object} Trapped Requests to one path, or else attempts that sent none.
 * @property {number} count
 * @property {string} [host]
 * @property {number} [port]
 * @property {string} [method]
 * @property {string} [path]
 * @property {number} [total_bytes]
 * @property {number} [largest_bytes]
 * @property {string[]} [fields]
 * @property {string[]} [headers]
 * @property {string} [detail]
 *
 * @typedef {object} State
 * @property {number} version
 * @property {string} [project]
 * @property {string} [workspace]
 * @property {string} [model]
 * @property {string} log
 * @property {string} allowlist
 * @property {string} rules Their hash.
 * @property {number} patience_ms
 * @property {boolean} asks
 * @property {boolean} editable
 * @property {boolean} has_ended
 * @property {string} review The command of that name, for this run.
 * @property {Record<Verdict | 'failed' | 'sent' | 'received', number>} totals
 * @property {ModelTokens[]} tokens
 * @property {{detail: string, count: number}[]} limits_hit
 * @property {RefusedHost[]} refused
 * @property {number} more_refused
 * @property {number} unnamed_refused Attempts past the proxy's limit of hosts.
 * @property {Trapped[]} trapped
 * @property {number} more_trapped
 * @property {number} more_deepseek A part of those.
 * @property {RunAnswer[]} answers
 * @property {Question[]} questions
 * @property {OpenConnection[]} open
 * @property {LogRecord[]} records
 * @property {number} next
 * @property {boolean} has_gap
 * @property {boolean} has_more
 *
 * @typedef {'live' | 'hung' | 'ended' | 'lost' | 'replaced' | 'locked'} Link status.mjs has each in words.
 */

const RETRY_MS = 2000;
/** Twice the longest that the proxy holds a request. */
const HUNG_MS = 8000;

/**
 * Rejects with the proxy's message, and the status as its cause.
 * @param {'GET' | 'POST'} method
 * @param {string} path
 * @param {Record<string, string | number>} parameters
 * @param {string} secret
 * @returns {Promise<any>}
 */
export async function call(method, path, parameters = {}, secret = token) {
  const query = Object.entries(parameters).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
  const headers = { Authorization: `Bearer ${secret}` };
  const response = await fetch(`/api/${path}?${query.join('&')}`, { method, headers });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error.message, { cause: response.status });
  return body;
}

// Unlike a cookie, session storage belongs to one port.
async function signIn() {
  const [, isTicket, secret] = /^#(ticket-)?(\w+)/.exec(location.hash) ?? [];
  history.replaceState(null, '', location.pathname);
  // A new sign-in URL differs only in its fragment, so it would not load the page again by itself.
  addEventListener('hashchange', () => location.reload());
  const given = isTicket ? (await call('POST', 'token', {}, secret).catch(() => ({}))).token : secret;
  if (given) sessionStorage.setItem('token', given);
  return sessionStorage.getItem('token') ?? '';
}

/** @type {string} A frame has no address bar to clear, and may have no storage. */
export const token = window.parent === window ? await signIn() : location.hash.slice(1);

/**
 * Reports each new state until the token is refused. The proxy holds a request until it has news.
 * @param {(state: State) => void} onState
 * @param {(link: Link, signIn?: string) => void} onLink Gets the command for a new sign-in URL, if one is needed.
 */
export async function follow(onState, onLink) {
  /** @type {Record<string, number>} */
  let position = { from: 0 };
  let isFinal = false;
  for (;;) {
    const timer = setTimeout(() => isFinal || onLink('hung'), HUNG_MS);
    /** @type {State | Error} */
    const state = await call('GET', 'state', position).catch((error) => error);
    clearTimeout(timer);
    if (!(state instanceof Error)) {
      isFinal = state.has_ended && !state.has_more;
      position = state.has_more ? { from: state.next } : { from: state.next, version: state.version };
      onState(state);
      onLink(isFinal ? 'ended' : 'live');
      if (!isFinal) continue;
    } else if (state.cause === 401) {
      return onLink(token ? 'replaced' : 'locked', state.message.split('run: ')[1]);
    } else if (!isFinal) {
      onLink('lost');
    }
    position = { from: position.from };
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
