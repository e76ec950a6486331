// A dsh plugin that makes up for what dsh's page lacks in its frame: storage that lasts, files that open, and
// preferences that can be changed. The scripts that it adds to the page are the *.js files beside it.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { open, readFile, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';

export const name = 'airlock-page';
export const inject = ['llm', 'loader', 'settings', 'webServer'];

const SCRIPTS = ['links.js', 'page-storage.js', 'page-files.js'];
// These last until the run ends. They change only what the page shows, and what a new chat starts with.
const PREFERENCES = ['ui-theme', 'locale', 'ui-conversation', 'agent-default-model', 'agent-presets'];
const TEXT_LIMIT = 1 << 20;
const IMAGE_LIMIT = 16 << 20;
const NO_PTC = "dsh-airlock turns this mode off: it runs the model's code inside dsh, beside your sessions.";

/** @param {string} name */
const readAsset = (name) => readFileSync(new URL(name, import.meta.url), 'utf8');

/**
 * The browser gives the frame new storage at each load, so that no page finds another project's. What should
 * last is kept here, in the workspace's home.
 */
function openStorage() {
  const path = join(`${process.env.DSH_HOME}`, 'storages/airlock-page.json');

  /** @returns {Record<string, string>} */
  function read() {
    try {
      return { ...JSON.parse(readFileSync(path, 'utf8')) };
    } catch {
      return {};
    }
  }

  /** @param {Record<string, string | null>} changes */
  function change(changes) {
    const items = Object.entries({ ...read(), ...changes }).filter(([, value]) => value !== null);
    const draft = `${path}.${crypto.randomUUID()}`;
    writeFileSync(draft, JSON.stringify(Object.fromEntries(items)), { mode: 0o600 });
    renameSync(draft, path);
    return {};
  }
  return { read, change };
}

/** @param {{path: string}} request */
async function showFile({ path }) {
  const status = await stat(path);
  if (status.isDirectory()) return { text: (await readdir(path)).join('\n') };
  if (!status.isFile()) throw new Error('It is not a regular file.');

  const image = /\.(png|jpe?g|gif|webp)$/i.exec(path)?.[1];
  if (image && status.size <= IMAGE_LIMIT) return { image: `data:image/${image};base64,${await readFile(path, 'base64')}` };

  const file = await open(path);
  const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(TEXT_LIMIT) }).finally(() => file.close());
  const bytes = buffer.subarray(0, bytesRead);
  if (bytes.includes(0)) throw new Error('It cannot be shown here. Open it outside the box.');
  return { text: bytes.toString(), remark: status.size > TEXT_LIMIT ? 'Only the first MiB is shown.' : undefined };
}

/**
 * @param {any} webServer
 * @param {string} name
 * @param {(request: any) => unknown} answer
 */
function serve(webServer, name, answer) {
  /** @type {import('node:http').RequestListener} */
  async function handler(request, response) {
    const reply = await json(request)
      .then(answer)
      .catch((error) => ({ remark: error.message }));
    response.setHeader('content-type', 'application/json').end(JSON.stringify(reply));
  }
  webServer.register({ kind: 'exact', path: `/airlock/${name}`, handler });
}

/**
 * The file is read-only whatever this says. Told so, the page disables its forms, and the API says why.
 * @param {any} settings
 * @returns {(section: string, patch: object) => Promise<void>} changes any section, for this run
 */
function keepSettingsInMemory(settings) {
  const { write } = settings;
  let isWriting = false;

  /** @param {unknown[]} parameters */
  function writeAnyway(...parameters) {
    isWriting = true;
    try {
      return write.apply(settings, parameters);
    } finally {
      isWriting = false;
    }
  }
  Object.defineProperties(settings, {
    writable: { get: () => isWriting, configurable: true },
    persist: { value: async () => {}, configurable: true },
    write: {
      value: (/** @type {any[]} */ ...parameters) =>
        PREFERENCES.includes(parameters[0]) ? writeAnyway(...parameters) : write.apply(settings, parameters),
      configurable: true,
    },
  });
  return (section, patch) => writeAnyway(section, patch, 'merge');
}

/**
 * The launcher lists the chosen model, in case dsh's catalogue lacks it, and a list hides the catalogue from the
 * picker. One of several models is the user's own choice, and stays.
 * @param {any} context
 * @param {string} route
 * @param {ReturnType<typeof keepSettingsInMemory>} change
 */
async function listCatalogue({ llm, settings }, route, change) {
  const { models } = settings.get('llm-pi-ai').providers[route];
  if (models.length !== 1) return;

  /** @type {{id: string}[]} */
  const catalogue = await llm.discoverModels('llm-pi-ai', { provider: route });
  const others = catalogue.filter(({ id }) => id !== models[0].id).map(({ id }) => ({ id }));
  await change('llm-pi-ai', { providers: { [route]: { models: [...models, ...others] } } });
}

/**
 * The page offers no mode that is marked as broken, and shows the reason. Nor can it add one to a read-only home.
 * @param {{apiProxy: any}} context
 */
function markModes({ apiProxy: { agentPresets } }) {
  const { list } = agentPresets;

  agentPresets.list = async (/** @type {unknown} */ request) => {
    const reply = await list(request);
    const { value = {} } = reply.result;
    value.authorable = false;
    for (const preset of value.presets ?? []) if (preset.id === 'code') preset.broken = NO_PTC;
    return reply;
  };
}

/**
 * @param {any} context
 * @param {{command: string, writable: boolean, route?: string}} config `route` is the chosen model's, if the catalogue has it
 */
export function apply(context, { command, writable, route }) {
  const { settings, webServer } = context;
  const storage = openStorage();
  const scripts = SCRIPTS.map((name) => `<script>{${readAsset(name)}}</script>`);
  const style = writable ? '' : `<style>:root { --airlock-command: '${command}' } ${readAsset('page.css')}</style>`;

  serve(webServer, 'storage', storage.change);
  serve(webServer, 'file', showFile);
  webServer.tapIndex((/** @type {string} */ html) => {
    const items = JSON.stringify(storage.read()).replaceAll('<', '\\u003c');
    const stored = `<script id="airlock-storage" type="application/json">${items}</script>`;
    return html.replace('<head>', (start) => start + stored + scripts.join('') + style);
  });

  // The box can open no editor, and without a path the page offers none.
  Object.defineProperty(settings, 'documentPath', { value: undefined, configurable: true });
  if (writable) return;

  context.inject(['apiProxy'], markModes);
  const change = keepSettingsInMemory(settings);
  if (route) context.loader.await().then(() => listCatalogue(context, route, change)).catch(console.error);
}
