// Loaded before dsh, to keep its requests on Node's way to the proxy. Later releases put in a way of their own, which
// sends loopback round the proxy, and on macOS a local model could then not be reached.
const globals = /** @type {any} */ (globalThis);
const usual = globals[Symbol.for('undici.globalDispatcher.2')] ?? globals[Symbol.for('undici.globalDispatcher.1')];
const { fetch } = globalThis;
/** @type {any} */
let withoutExceptions;

/** MCP's specification has each POST accept both. @param {RequestInit} [options] */
const isForMcp = (options) => new Headers(options?.headers).get('accept') === 'application/json, text/event-stream';

/** @type {(resource: any, options?: RequestInit) => Promise<Response>} */
async function fetchThroughProxy(resource, options) {
  const send = (/** @type {object} */ dispatcher) => fetch(resource, /** @type {RequestInit} */ ({ dispatcher, ...options }));
  try {
    return await send(usual);
  } catch (error) {
    // On Linux, a local port that no rule allows is just closed. Only the proxy logs a refusal, and can ask the user.
    if (/** @type {any} */ (error).cause?.code !== 'ECONNREFUSED' || !isForMcp(options)) throw error;
    return send((withoutExceptions ??= new usual.constructor({ noProxy: '' })));
  }
}

if (usual) globalThis.fetch = fetchThroughProxy;
