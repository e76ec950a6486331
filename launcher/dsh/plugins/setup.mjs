// A dsh plugin for --setup. It offers only the providers that work in the box, keeps a model selected, and has
// each dead end of the page name its cure.
import { readFileSync } from 'node:fs';

export const name = 'airlock-setup';
export const inject = ['agentDefaultModel', 'llm', 'settings', 'webServer'];

const AZURE = 'azure-openai-responses';
// No choice to make for the user: the proxy refuses a model that searches by itself, and warns of DeepSeek's.
const UNFIT = /search|compound|sonar|deepseek/i;

/**
 * @param {any} object
 * @param {string} method
 * @param {(original: (...parameters: any[]) => any, ...parameters: any[]) => unknown} replacement
 */
function wrap(object, method, replacement) {
  // Looked up at each call, since row-settings.mjs may add it later.
  const value = replacement.bind(null, (...parameters) => Object.getPrototypeOf(object)[method].apply(object, parameters));
  Object.defineProperty(object, method, { value, configurable: true });
}

/**
 * A model that was renamed is followed. With none selected, the first that there is will do.
 * @param {any} context
 * @param {Record<string, {models?: {id: string}[]}>} providers
 * @param {typeof providers} earlier
 */
async function keepSelection({ agentDefaultModel, llm }, providers, earlier) {
  const { provider, model } = agentDefaultModel.currentSelection();
  const route = provider in providers ? provider : Object.keys(providers)[0];
  if (!route) return;

  /** @type {string[]} */
  const ids = (await llm.listModels(route)).map((/** @type {{id: string}} */ { id }) => id);
  if (route === provider && ids.includes(model)) return;
  const added = ids.filter((id) => !earlier[route]?.models?.some((old) => old.id === id));
  const id = added.find((id) => !UNFIT.test(id)) ?? added[0] ?? ids[0];
  await agentDefaultModel.saveSelection({ provider: route, model: id });
}

/**
 * @param {any} context
 * @param {{routes: string[], command: string}} config
 */
export function apply(context, { routes, command }) {
  const { llm, settings, webServer } = context;
  const providers = () => settings.get('llm-pi-ai').providers;
  const script = readFileSync(new URL('page-keys.js', import.meta.url), 'utf8');

  webServer.tapIndex((/** @type {string} */ html) =>
    html.replace('<head>', (start) => `${start}<script data-command="${command}">{${script}}</script>`),
  );
  wrap(llm, 'listConfigurableProviders', (list) =>
    list().filter((/** @type {any} */ { provider }) => routes.includes(provider) || provider in providers()),
  );
  wrap(llm, 'discoverModels', (discover, ...parameters) =>
    discover(...parameters).catch((/** @type {Error} */ error) => {
      error.message +=
        '. If the bar above asks about this host, allow it and try again. You can also add the models by hand.';
      throw error;
    }),
  );
  wrap(settings, 'persist', async (persist, section, value) => {
    if (section === 'llm-pi-ai' && value.providers?.[AZURE] && !value.providers[AZURE].baseURL) {
      throw new Error("Azure needs your resource's address: enter it as Base URL, under Customized settings.");
    }
    return persist(section, value);
  });
  wrap(settings, 'write', async (write, section, ...rest) => {
    const earlier = providers();
    await write(section, ...rest);
    if (section === 'llm-pi-ai') await keepSelection(context, providers(), earlier).catch(console.error);
  });
}
