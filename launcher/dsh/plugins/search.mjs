// A dsh plugin that serves the web_search tool from Brave, Tavily or SearXNG.
// The key that it sends is a placeholder, which the proxy swaps for the real one.
import { setTimeout as sleep } from 'node:timers/promises';

import { causeOf, readBody } from './reply.mjs';

export const name = 'airlock-search';
export const inject = ['web'];

/**
 * @typedef {{service: string, command: string, endpoint?: string, keyName?: string}} Config
 * @typedef {{query: string, count: number, key: string}} Query
 * @typedef {{parameters?: Record<string, string>, headers?: Record<string, string>, json?: object}} Request
 * @typedef {'key' | 'quota' | 'rate' | 'limiter' | 'format' | undefined} Fault
 *
 * @typedef {object} Service
 * @property {(query: Query) => Request} request
 * @property {(reply: any) => unknown} results The list in a good reply.
 * @property {string} snippet The name of a result's text.
 * @property {string} date The name of a result's date.
 * @property {(status: number, reply: any) => Fault} fault
 */

/** @type {Record<string, Service>} */
const SERVICES = {
  brave: {
    request: ({ query, count, key }) => ({
      parameters: { q: query, count: String(count), text_decorations: 'false' },
      headers: { 'x-subscription-token': key },
    }),
    results: (reply) => reply?.web?.results ?? (reply?.type === 'search' ? [] : undefined),
    snippet: 'description',
    date: 'page_age',
    fault(status, reply) {
      const code = reply?.error?.code;
      if (status === 401 || code === 'SUBSCRIPTION_TOKEN_INVALID' || (status === 422 && !code)) return 'key';
      if (status === 402 || code === 'QUOTA_LIMITED') return 'quota';
      return status === 429 ? 'rate' : undefined;
    },
  },
  tavily: {
    request: ({ query, count, key }) => ({
      json: { query, max_results: count },
      headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
    }),
    results: (reply) => reply?.results,
    snippet: 'content',
    date: 'published_date',
    fault: (status) => /** @type {const} */ ({ 401: 'key', 429: 'rate', 432: 'quota', 433: 'quota' })[status],
  },
  searxng: {
    // Its limiter refuses a client that does not accept HTML, even one that asks for JSON.
    request: ({ query }) => ({
      parameters: { q: query, format: 'json' },
      headers: { accept: 'application/json, text/html;q=0.1' },
    }),
    results: (reply) => reply?.results,
    snippet: 'content',
    date: 'publishedDate',
    // A 403 with a JSON error is the proxy's, and says its own reason.
    fault: (status, reply) =>
      status === 403 && !reply?.error ? 'format' : status === 429 ? 'limiter' : undefined,
  },
};

/** @type {Record<NonNullable<Fault>, (config: Config) => string>} */
const CAUSES = {
  key: ({ command, keyName }) => `it rejected the key; store another with: ${command} --set-key ${keyName}`,
  quota: () => "the plan's quota is used up",
  rate: () => 'its rate limit or quota is exceeded; try again later',
  limiter: () =>
    "its limiter lets an address make few JSON searches an hour; add this machine's to pass_ip in its limiter.toml",
  format: () => 'its JSON output is turned off; add json to search.formats in its settings.yml',
};

const MOST_RESULTS = 20;
const MOST_DETAIL = 400;
// dsh sends up to four queries at once, and Brave's smallest plan takes one a second.
const RATE_RETRIES = 3;

/** @param {string} text */
function parseReply(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * @param {string} endpoint
 * @param {Request} request
 * @param {AbortSignal} [signal]
 */
async function send(endpoint, { parameters, headers, json }, signal) {
  const url = new URL(endpoint);
  url.search = new URLSearchParams(parameters).toString();
  const response = await fetch(url, {
    method: json ? 'POST' : 'GET',
    headers: { accept: 'application/json', ...headers },
    body: json && JSON.stringify(json),
    redirect: 'manual',
    signal,
  });
  const { text } = await readBody(response);
  return { response, text, reply: parseReply(text) };
}

/**
 * @param {Service} service
 * @param {any[]} results
 */
function sourcesOf(service, results) {
  return results
    .filter((result) => typeof result?.url === 'string')
    .map(({ url, title, [service.snippet]: snippet, [service.date]: publishedAt }) =>
      Object.fromEntries(
        Object.entries({ url, title, snippet, publishedAt }).filter(([, it]) => it && typeof it === 'string'),
      ),
    );
}

/**
 * Resolves to the sources, or rejects with the cause.
 * @param {Config} config
 * @param {Query} query
 * @param {AbortSignal} [signal]
 */
async function ask(config, query, signal) {
  const service = SERVICES[config.service];
  for (let retries = RATE_RETRIES; ; retries--) {
    const { response, text, reply } = await send(config.endpoint ?? '', service.request(query), signal).catch(
      (error) => Promise.reject(new Error(`it is unreachable (${causeOf(error)})`)),
    );
    const results = response.ok && service.results(reply);
    if (Array.isArray(results)) return sourcesOf(service, results);

    const fault = service.fault(response.status, reply);
    const reset = response.headers.get('retry-after') ?? response.headers.get('x-ratelimit-reset') ?? '';
    if (fault === 'rate' && retries > 0 && parseInt(reset) <= 1) {
      await sleep(1000, undefined, { signal });
      continue;
    }
    const detail = String(response.headers.get('location') ?? reply?.error?.message ?? text.trim());
    const cause = fault ? CAUSES[fault](config) : `it gave no results: ${detail.slice(0, MOST_DETAIL)}`;
    throw new Error(`${cause} (HTTP ${response.status})`);
  }
}

/**
 * @param {Config} config
 * @param {{query: string, maxResults?: number}} request
 * @param {AbortSignal} [signal]
 */
export async function search(config, { query, maxResults = MOST_RESULTS }, signal) {
  const { command, endpoint, keyName } = config;
  const remedy = `To switch, the user can run: ${command} --search brave, tavily, searxng URL or off`;
  if (!endpoint) throw new Error(`Web search is turned off. ${remedy}`);
  try {
    const key = keyName ? process.env[keyName] : '';
    if (key === undefined) throw new Error(`it needs a key; store one: ${command} --set-key ${keyName}`);
    const sources = await ask(config, { query, count: Math.min(maxResults, MOST_RESULTS), key }, signal);
    return { sources, truncated: false };
  } catch (error) {
    signal?.throwIfAborted();
    const { host } = new URL(endpoint);
    throw new Error(`Search at ${host} failed: ${causeOf(error)}. ${remedy}`, { cause: error });
  }
}

/**
 * @param {{web: {registerSearchProvider(provider: object): void}}} context
 * @param {Config} config
 */
export function apply(context, config) {
  const provider = { id: 'airlock', available: () => true, search: search.bind(null, config) };
  context.web.registerSearchProvider(provider);
}
