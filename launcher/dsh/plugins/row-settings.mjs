// Since 0.2 dsh has no settings file. A form edits its row through `configEditor`, which writes the profile's patch,
// and refuses a row that our layer sets. This has it edit the running row instead, and keep the same sections as the
// file of the pinned release. So the launcher and our other plugins need know only that one.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';

// The model picker saves this row by itself, and whole.
const SELECTION = 'agent-default-model';

/** @param {any} value */
const isMap = (value) => value?.constructor === Object;

/** @type {(base: any, own: any) => any} */
const merge = (base, own) =>
  isMap(base) && isMap(own) ? { ...base, ...Object.fromEntries(Object.keys(own).map((key) => [key, merge(base[key], own[key])])) } : own;

/** What differs from `base`, and what the user's section had `earlier`. @type {(value: any, base: any, earlier: any) => any} */
function ownPart(value, base, earlier) {
  if (!isMap(value) || !isMap(base)) return value;
  const keys = Object.keys(value).filter((key) => earlier?.[key] !== undefined || !isDeepStrictEqual(value[key], base[key]));
  return Object.fromEntries(keys.map((key) => [key, ownPart(value[key], base[key], earlier?.[key])]));
}

/**
 * Resolves to the sections that it has applied, once dsh has started.
 * @param {any} context
 * @param {string} path
 */
export async function keepSettingsIn(context, path) {
  const [settings, editor] = [context.get('settings'), context.get('configEditor')];
  const sections = JSON.parse(readFileSync(path, 'utf8'));
  const bases = new Map();

  /** The row's config before any of the user's. @param {any} entry */
  const baseOf = ({ options: { id, config = {} } }) => structuredClone(bases.get(id) ?? bases.set(id, config).get(id));

  Object.assign(Object.getPrototypeOf(settings), {
    get: (/** @type {string} */ id) => settings.describe().find((/** @type {any} */ { ns }) => ns === id)?.value,
    persist(/** @type {string} */ id, /** @type {object} */ section) {
      writeFileSync(`${path}.new`, JSON.stringify({ ...sections, [id]: section }), { mode: 0o600 });
      renameSync(`${path}.new`, path);
    },
  });
  editor.configuration = () =>
    editor.entries().map((/** @type {any} */ entry) => ({ entry, inherited: baseOf(entry), override: sections[entry.options.id] ?? {} }));

  /** @type {(entry: any, change: (current: object, inherited: object) => object) => Promise<void>} */
  editor.edit = async (entry, change) => {
    const { id, config: current = {} } = entry.options;
    if (!settings.writable && id !== SELECTION) throw new Error(`the settings are read-only, so ${id} cannot be changed`);
    const config = change(structuredClone(current), baseOf(entry));
    // The row's own check. The loader would only log its refusal.
    entry.fiber.ctx.waterfall(entry.fiber, 'internal/config', config, () => config);
    const section = id === SELECTION ? config : ownPart(config, baseOf(entry), sections[id]);
    await settings.persist(id, section);
    sections[id] = section;
    await entry.update({ config });
  };

  await context.get('loader').await();
  const entries = editor.entries().filter((/** @type {any} */ { options }) => options.id in sections && settings.get(options.id));
  await Promise.all(entries.map((/** @type {any} */ entry) => entry.update({ config: merge(baseOf(entry), sections[entry.options.id]) })));
  return entries.map((/** @type {any} */ { options }) => options.id);
}
