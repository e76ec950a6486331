// A dsh plugin for a release that our tests have not run. It may have tools that no guard was written for, and it may
// differ in the ways that profiles/dsh-releases.txt and this file allow for.
import http from 'node:http';

import { PROBE, probeTool, prove } from './guard.mjs';
import { keepSettingsIn } from './row-settings.mjs';

export const name = 'airlock-untested-release';
export const inject = ['tools'];

/**
 * dsh asks in its own page. Where it cannot ask, or is set never to, the tool is refused.
 * @param {any} context
 * @param {string[]} known
 */
function askAboutUnknownTools(context, known) {
  const passed = new Set([...known, ...(process.env.DSH_AIRLOCK_TOOLS ?? '').split(',')]);

  context.on('tools/pre-execute', async (/** @type {any} */ call, /** @type {() => Promise<{kind: string}>} */ next) => {
    const own = await next();
    const isOthersProbe = call.name.startsWith(PROBE) && call.name !== `${PROBE}_unknown`;
    if (own.kind === 'deny' || isOthersProbe || passed.has(call.name) || call.name.startsWith('mcp__')) return own;
    const reason = `dsh-airlock does not know the tool ${call.name}. To allow it, the user can add --env DSH_AIRLOCK_TOOLS=${call.name}`;
    return { kind: call.agent && context.get('webServer') ? 'ask' : 'deny', reason };
  });
}

/**
 * Since 0.2 dsh wants a cookie of its own. The UI proxy has admitted the browser already, and passes no cookies.
 * @param {any} connection
 */
function signIn(connection) {
  /** @type {Map<string | undefined, string>} */
  const cookies = new Map();

  /** @param {string | undefined} host which a cookie is bound to */
  function cookieFor(host) {
    if (!cookies.has(host)) {
      const url = `/${new URL(connection.authenticatedUrl(`http://${host}/`)).search}`;
      const writeHead = (/** @type {number} */ _, /** @type {any} */ headers) => cookies.set(host, headers?.['set-cookie']?.split(';')[0]);
      connection.authorizeIndex({ method: 'GET', url, headers: { host } }, { writeHead, end() {} });
    }
    return cookies.get(host);
  }

  const { emit } = http.Server.prototype;
  /** @type {(this: http.Server, event: any, ...rest: any[]) => boolean} */
  http.Server.prototype.emit = function (event, ...rest) {
    // Only the server behind the UI proxy is on no port. See ui-proxy.mjs.
    const isFromUser = ['request', 'upgrade'].includes(event) && /** @type {any} */ (this.address())?.port === 0;
    if (isFromUser) rest[0].headers.cookie = cookieFor(rest[0].headers.host);
    return Reflect.apply(emit, this, [event, ...rest]);
  };
}

/** Its file of credentials can be written, for the cookie's secret. A key there would be in the box. @param {any} credentials */
function refuseKeys(credentials) {
  credentials.set = () => Promise.reject(new Error("store a key outside the box, with dsh-airlock --set-key NAME and this run's --project, if any"));
}

/**
 * Only the web UI waits for the sections to be applied. A turn of any other profile could start without them.
 * @param {any} context
 * @param {string} path
 * @param {string[]} sections
 */
async function applySettings(context, path, sections) {
  const isWeb = [...context.get('loader').entries()].some(({ options }) => options.id === 'airlock-ui-proxy');
  const applied = isWeb ? await keepSettingsIn(context, path) : [];
  const ignored = sections.filter((id) => !applied.includes(id)).join(', ');
  if (ignored) console.error(`dsh-airlock: this release of dsh ignores ${ignored} in settings.yaml; move that to cordis.patch.yml`);
}

/**
 * @param {any} context
 * @param {{tool: string[], settingsPath: string, isSetup: boolean, otherSettings: string[]}} config
 */
export async function apply(context, { tool, settingsPath, isSetup, otherSettings }) {
  askAboutUnknownTools(context, tool);
  context.inject(['connection'], (/** @type {any} */ { connection }) => void (connection.authenticatedUrl && signIn(connection)));
  if (!isSetup) context.inject(['credentials'], (/** @type {any} */ { credentials }) => refuseKeys(credentials));
  context.inject(['settings', 'configEditor'], () => void applySettings(context, settingsPath, otherSettings).catch(console.error));
  await prove(context, name, {
    'ask about unknown tools': [() => probeTool(context, `${PROBE}_unknown`), 'does not know the tool'],
  });
}
