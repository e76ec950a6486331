// A dsh plugin for what dsh's model clients lack: Azure's URLs, and a refusal that names its cure.

export const name = 'airlock-providers';
export const inject = ['llm', 'settings'];

const NO_KEY = /^No API key for provider/;

/**
 * A client adds its path to the end of the base URL, and so to Azure's query. Azure also wants its key in a
 * header of its own.
 */
function mendAzureRequests() {
  const send = globalThis.fetch;

  globalThis.fetch = (resource, options) => {
    const url = resource instanceof Request ? null : URL.parse(resource);
    const [, version, path] = /^([\w.-]+)(\/.+)$/.exec(url?.searchParams.get('api-version') ?? '') ?? [];
    const headers = path ? new Headers(options?.headers) : undefined;
    const key = headers?.get('authorization')?.replace(/^Bearer /, '');
    if (!url || !headers || !key) return send(resource, options);

    url.pathname = url.pathname.replace(/\/$/, '').replace(/\/(chat\/completions|responses)$/, '') + path;
    url.searchParams.set('api-version', version);
    headers.delete('authorization');
    headers.set('api-key', key);
    return send(url, { ...options, headers });
  };
}

/**
 * @param {any} context
 * @param {{command: string}} config
 */
export function apply(context, { command }) {
  /** @type {(route: string, failure: {code: string, message: string}) => object} */
  function explain(route, failure) {
    const { value } = context.settings.describe().find((/** @type {any} */ { ns }) => ns === 'llm-pi-ai') ?? {};
    const key = value?.providers?.[route]?.apiKeyEnv;
    const isAboutKey = failure.code === 'MISSING_CREDENTIAL' || !failure.message.includes('dsh-airlock');
    const keyed = isAboutKey ? `\nIf the key is wrong or missing, run: ${command} --set-key ${key}` : '';
    const cure = key ? keyed : NO_KEY.test(failure.message) ? `\nIf it needs none, it works once ${command} --setup has ended and kept it.` : '';
    // For the code AUTH the page shows only "API key is invalid", even where the proxy refused and said why.
    const code = failure.code === 'AUTH' && context.get('webServer') ? 'REFUSED' : failure.code;
    return { ...failure, code, message: failure.message + cure };
  }

  /** @type {(request: {provider: string}, next: () => AsyncIterable<any>) => AsyncIterable<unknown>} */
  async function* aroundStream({ provider }, next) {
    for await (const chunk of next()) {
      const failure = chunk.reason?.failure;
      const isRefusal = ['AUTH', 'MISSING_CREDENTIAL'].includes(failure?.code) || NO_KEY.test(failure?.message);
      yield isRefusal ? { ...chunk, reason: { ...chunk.reason, failure: explain(provider, failure) } } : chunk;
    }
  }

  mendAzureRequests();
  context.on('llm/stream', aroundStream);
}
