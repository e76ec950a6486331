// A dsh plugin that serves the web_fetch tool. It checks no address itself: the proxy decides on each hop.
import { causeOf, readBody } from './reply.mjs';

export const name = 'airlock-fetch';
export const inject = ['web'];

const HEADERS = {
  accept: 'text/html, application/xhtml+xml, text/*;q=0.9, application/json;q=0.8, */*;q=0.1',
  'user-agent': 'Mozilla/5.0 (compatible; dsh-airlock)',
};
const TEXT_TYPE = /^(text\/|application\/(.*\+)?(json|xml|javascript|yaml|toml)$|$)/;

/**
 * A refusal by the proxy is a page like any other: status 403, with the reason and the remedy as its text.
 * @param {{url: string}} request
 * @param {AbortSignal} [signal]
 */
export async function fetchPage({ url }, signal) {
  const target = URL.parse(url.trim());
  if (target?.protocol !== 'https:' && target?.protocol !== 'http:') {
    throw new Error('web_fetch takes a whole URL that starts with https:// or http://');
  }
  try {
    const response = await fetch(target, { headers: HEADERS, signal });
    const type = (response.headers.get('content-type') ?? '').split(';')[0].trim().toLowerCase();
    if (!TEXT_TYPE.test(type)) {
      await response.body?.cancel();
      throw new Error(`it sent ${type}, which is not text; download it with curl`);
    }
    const { text, truncated } = await readBody(response);
    const body = { kind: type.includes('html') ? 'html' : 'text', content: text };
    return { url: response.url, statusCode: response.status, body, truncated };
  } catch (error) {
    signal?.throwIfAborted();
    throw new Error(`Cannot fetch from ${target.host}: ${causeOf(error)}`, { cause: error });
  }
}

/** @param {{web: {registerFetchProvider(provider: object): void}}} context */
export function apply(context) {
  context.web.registerFetchProvider({ id: 'airlock', available: () => true, fetch: fetchPage });
}
