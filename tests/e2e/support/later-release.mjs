// The pinned dsh, made to look like a later release: another version, and edits to its source as it loads.
import { realpathSync } from 'node:fs';
import { join } from 'node:path';

const MODULES = realpathSync(join(process.env.DSH_AIRLOCK_ROOT, 'dsh/node_modules'));

/** Since 0.2, a plugin that fails stops the boot only if it is one of a few. */
export const TOLERATES_FAILURES = [
  'dsh-app-boot',
  'if (fiber === void 0 || entry.disabled) continue;',
  'if (fiber === void 0 || entry.disabled || entry.options.id !== "agent-loop") continue;',
];

/** Since 0.1.1, keys lie under `refs`. Since 0.2 there is always a record beside them. */
export const nestsKeys = (records = {}) => [
  ['dsh-credentials-local', 'document.toJS() ?? {}', 'document.toJS()?.refs ?? {}'],
  ['dsh-credentials-local', 'new Document({})', `new Document(${JSON.stringify({ version: 1, records })})`],
  ['dsh-credentials-local', 'setIn([ref]', 'setIn(["refs", ref]'],
];

/** Since 0.2 there is no settings file. Forms edit rows through `configEditor`, which refuses those of our layer. */
export const EDITS_ROWS = [
  ['dsh-settings-file', 'persist(ns, section) {', 'formerPersist(ns, section) {'],
  ['dsh-settings', 'get(ns) {', 'formerGet(ns) {'],
  ['dsh-settings', 'publish(doc, source = "provider") {', 'publish() {} takeRows(doc, source = "provider") {'],
  [
    'dsh-settings',
    'super(ctx, "settings");',
    `super(ctx, "settings");
     const entryOf = (row) => ({
       options: { id: row.ns, config: this.document[row.ns] ?? row.base },
       fiber: { ctx: { waterfall: (fiber, event, config) => this.resolve(row.schema, {}, config, row.validate) } },
       update: ({ config }) => this.takeRows({ ...this.document, [row.ns]: config }),
     });
     ctx.provide('configEditor', {
       entries: () => [...this.registrations.values()].map(entryOf),
       edit: () => Promise.reject(new Error('overridden by a command-line overlay')),
     });
     globalThis.editRow = (id, change, editor = ctx.get('configEditor')) => editor.edit(editor.entries().find((it) => it.options.id === id), change);`,
  ],
  [
    'dsh-settings',
    'write(ns, input, mode, expectedRevision) {',
    `write(ns, input, mode, expectedRevision) {
       return editRow(ns, (now, base) => (mode === 'mutate' ? input.reduce(applyPathOp, now) : mergeLayers(mode === 'merge' ? now : base, input)));`,
  ],
  ['dsh-agent-default-model', 'this.ctx.get("settings")?.replace(', '((id, config) => editRow(id, () => config))('],
];

/** Each edit is [package, text, replacement]. `prelude` runs before dsh. Returns the `flags` and `env` that choose it. */
export function laterRelease(user, edits = [], prelude = '') {
  const write = (name, text) => user.write(`later/dsh/node_modules/@deepseek-ai/dsh/${name}`, text);
  write('package.json', '{"version": "0.2.0", "bin": {"dsh": "bin.mjs"}}');
  write(
    'bin.mjs',
    `import { registerHooks } from 'node:module';
     registerHooks({
       load(url, context, next) {
         const loaded = next(url, context);
         for (const [name, text, replacement] of ${JSON.stringify(edits)}) {
           if (!url.endsWith(name + '/lib/index.js')) continue;
           if (!String(loaded.source).includes(text)) throw new Error(name + ' lacks ' + text);
           loaded.source = String(loaded.source).replace(text, () => replacement);
         }
         return loaded;
       },
     });
     ${prelude};
     await import(${JSON.stringify(join(MODULES, '@deepseek-ai/dsh/lib/bin.js'))});`,
  );
  return { flags: ['--read', MODULES], env: { DSH_AIRLOCK_ROOT: join(user.home, 'later'), DSH_AIRLOCK_NODE: process.execPath } };
}

/** Adds a plugin with this source, and further rows, to the user's patch. */
export function mountPlugin(user, source, ...rows) {
  const name = user.write('.dsh-airlock/.dsh/stand-in.mjs', source);
  user.write('.dsh-airlock/.dsh/cordis.patch.yml', JSON.stringify([{ insert: [{ id: 'stand-in', name }] }, ...rows]));
}
