// A dsh plugin that puts a stand-in for each of the workspace's secrets in what tools return, and the value back in
// what the agent writes. The launcher's own program finds them; it runs in this box, so it reads only what dsh may.
import { execFileSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';

import { PROBE, probeTool, prove } from './guard.mjs';

export const name = 'airlock-secrets';
export const inject = ['tools', 'systemPrompt'];

const STAND_IN = /airlock-secret-\w+-[0-9a-f]{8}/g;
const GUIDE =
  "Text like airlock-secret-NAME-... stands for a secret in the workspace's files, which commands can use and you " +
  'cannot see. The files hold the real value. Copy a stand-in whole where you need the value in a file or a command. ' +
  'Never decode, split or encode a secret to see it.';

const escapeRegExp = (/** @type {string} */ text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
const asItIs = (/** @type {string} */ value) => value;

/**
 * How each tool that stays on this machine takes a value, or undefined if it cannot. The others get the stand-in.
 * @type {Record<string, (value: string) => string | undefined>}
 */
const SPELLINGS = {
  read: asItIs,
  read_image: asItIs,
  glob: asItIs,
  write: asItIs,
  edit: asItIs,
  str_replace_editor: asItIs,
  grep: escapeRegExp,
  // Each line of a patch starts with a mark.
  apply_patch: (value) => (value.includes('\n') ? undefined : value),
  // Only these mean the same in every kind of quotes and outside them.
  bash: (value) => (/^[\w+=/.,:@%-]+$/.test(value) ? value : undefined),
};

/**
 * A copy of JSON data with each string changed.
 * @param {any} data
 * @param {(text: string) => string} change
 * @returns {any}
 */
function mapStrings(data, change) {
  if (typeof data === 'string') return change(data);
  if (Array.isArray(data)) return data.map((item) => mapStrings(item, change));
  if (data === null || typeof data !== 'object') return data;
  return Object.fromEntries(Object.entries(data).map(([key, item]) => [key, mapStrings(item, change)]));
}

/** @param {string} path */
function versionOf(path) {
  try {
    const { ino, size, ctimeMs } = statSync(path);
    return `${ino} ${size} ${ctimeMs}`;
  } catch {
    return '';
  }
}

/** Nothing is forgotten: a file that the agent has moved or emptied can still be written back. */
class Secrets {
  /** @type {Map<string, string>} from a value, with what must stand around it */
  masks = new Map();
  /** @type {Map<string, string>} from a stand-in */
  values = new Map();
  versions = '';

  /** @param {{command: string[], file: string}} config */
  constructor({ command, file }) {
    this.command = [...command, file];
    /** @type {string[]} */
    this.paths = JSON.parse(readFileSync(file, 'utf8')).paths;
  }

  refresh() {
    const versions = this.paths.map(versionOf).join('');
    if (versions === this.versions) return;

    const [program, ...words] = this.command;
    const list = execFileSync(program, words, { encoding: 'utf8', maxBuffer: Infinity, stdio: 'pipe' });
    for (const { value, before, after, stand_in: standIn } of JSON.parse(list)) {
      this.masks.set(before + value + after, before + standIn + after);
      this.values.set(standIn, value);
    }
    this.versions = versions;
  }

  /**
   * A file may hold what only looks like a stand-in.
   * @param {string} text what a tool has read
   */
  learnLookalikes(text) {
    for (const [found] of text.matchAll(STAND_IN)) if (!this.values.has(found)) this.values.set(found, found);
  }

  /** @param {string} text */
  mask(text) {
    const present = [...this.masks.keys()].filter((secret) => text.includes(secret));
    const pattern = present.sort((a, b) => b.length - a.length).map(escapeRegExp).join('|');
    return pattern ? text.replace(RegExp(pattern, 'g'), (secret) => `${this.masks.get(secret)}`) : text;
  }

  /**
   * Throws where a file would be left with a stand-in in it.
   * @param {string} text
   * @param {(value: string) => string | undefined} spell
   */
  restore(text, spell) {
    return text.replace(STAND_IN, (standIn) => {
      const value = this.values.get(standIn);
      if (value === undefined) throw new Error(`dsh-airlock cannot put back the secret behind ${standIn}. Read its file again, or copy it with a command.`);
      const spelled = spell(value);
      if (spelled === undefined) throw new Error(`dsh-airlock: the shell would change the secret behind ${standIn}. Use the write or edit tool, or have the command read it from its file.`);
      return spelled;
    });
  }
}

/**
 * @param {any} context
 * @param {{command: string[], file: string}} config
 */
export async function apply(context, config) {
  const secrets = new Secrets(config);
  secrets.refresh();
  if (secrets.masks.size) context.systemPrompt.section({ name: 'airlock:secrets', order: 107, text: GUIDE });

  context.on('tools/pre-execute', async (/** @type {import('./permissions.mjs').Call} */ call, /** @type {() => unknown} */ next) => {
    secrets.refresh();
    if (Object.hasOwn(SPELLINGS, call.name)) call.arguments = mapStrings(call.arguments, (text) => secrets.restore(text, SPELLINGS[call.name]));
    return next();
  }, { prepend: true });
  context.on('tools/post-execute', async (/** @type {{name: string}} */ call, /** @type {{isError?: boolean, content?: unknown}} */ result, /** @type {() => unknown} */ next) => {
    secrets.refresh();
    // These tools get no stand-in that is unknown, so they cannot have echoed one.
    if (Object.hasOwn(SPELLINGS, call.name) && !result.isError) secrets.learnLookalikes(JSON.stringify(result.content) ?? '');
    return next();
  });

  // Every result passes here: before dsh shortens it, and again last of all.
  const prototype = Object.getPrototypeOf(context.tools);
  const materialize = prototype.materializeFinalResult;
  prototype.materializeFinalResult = function (/** @type {{value?: unknown}} */ { value, ...shown }) {
    return materialize.call(this, { ...mapStrings(shown, (text) => secrets.mask(text)), value });
  };

  // dsh repeats the name of a tool that it lacks.
  secrets.masks.set(`${PROBE}_secret`, `${PROBE}_masked`);
  await prove(context, name, { 'hide secrets': [() => probeTool(context, `${PROBE}_secret`), `${PROBE}_masked`] });
  secrets.masks.delete(`${PROBE}_secret`);
}
