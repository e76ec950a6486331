// dsh's own box lacks whatever a rule holds back. So where a file tool meets such a rule, a command does the
// reading or saving in its place: the user is asked about that command, and the kernel binds it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream, realpathSync } from 'node:fs';
import { copyFile, mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';

import { PROBE } from './guard.mjs';
import { askLauncher } from './launcher.mjs';
import { lostMounts } from './lost-mounts.mjs';
import { quote } from './runner.mjs';

const KERNEL_REFUSALS = ['EROFS', 'EACCES', 'EPERM', 'EBUSY'];
export const SEARCH_TOOLS = ['glob', 'grep'];
const FILE_TOOLS = ['read', 'read_image', 'write', 'edit', 'str_replace_editor', ...SEARCH_TOOLS];
// Since 0.2. Its paths lie in the text of a patch.
const UNROUTED_TOOLS = ['apply_patch', `${PROBE}_file`];

/**
 * @typedef {{targetKey: string, displayPath: string}} Target
 * @typedef {import('./permissions.mjs').Call} Call
 */

/**
 * @param {any} context
 * @param {string} line
 * @param {{input?: string, output?: string, signal?: AbortSignal, policy?: object}} options
 */
async function runCommand(context, line, { input, output = '/dev/null', signal, policy }) {
  const { argv: [program, ...words] } = await context.sandbox.confine(['bash', '-c', line], {
    ...(policy ?? context.sandboxPolicy.resolve()),
    mode: 'workspace-write',
  });
  const child = spawn(program, words, { signal });
  // A command that was refused reads no input, and its status says so.
  child.stdin.on('error', () => {}).end(input);
  const [[status], errors] = await Promise.all([
    once(child, 'close'),
    text(child.stderr),
    pipeline(child.stdout, createWriteStream(output)),
  ]);
  if (status !== 0) throw new Error(errors.trim() || `${line} failed`);
}

/**
 * @template T
 * @param {string} path
 * @param {(copy: string) => Promise<T>} use gets an unused path with the same name, which is removed afterwards
 */
async function withScratchFile(path, use) {
  const folder = await mkdtemp(join(tmpdir(), 'airlock-file-'));
  try {
    return await use(join(folder, basename(path)));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/**
 * dsh tries first, so that its own refusals stand. If the kernel stops it, it changes a copy instead.
 * @param {any} context
 * @param {'writeText' | 'editText'} method
 */
function saveThroughCommand(context, method) {
  const prototype = Object.getPrototypeOf(context.fs);
  const save = prototype[method];

  /** @type {(target: Target, change: unknown, expected: unknown, signal?: AbortSignal, policy?: object) => Promise<object>} */
  prototype[method] = async function (target, change, expected, signal, policy) {
    try {
      return await save.call(this, target, change, expected, signal, policy);
    } catch (error) {
      // Node reports ENOENT for folders that it may not make.
      const { code = '', syscall } = /** @type {NodeJS.ErrnoException} */ (error);
      if (!KERNEL_REFUSALS.includes(code) && syscall !== 'mkdir') throw error;
    }
    const path = target.targetKey;
    return withScratchFile(path, async (copy) => {
      const exists = await context.fs.stat(target, signal);
      if (exists) await copyFile(path, copy);
      const outcome = await save.call(this, { targetKey: copy, displayPath: copy }, change, undefined, signal, policy);
      const line = `${exists ? '' : `mkdir -p ${quote(dirname(path))} && `}cat > ${quote(path)}`;
      const { refusal } = await askLauncher({ type: 'line', line, folder: process.cwd() }, signal);
      if (refusal) throw new Error(`dsh-airlock: ${refusal}`);
      if ((await context.fs.stat(target, signal))?.version !== exists?.version) {
        throw new Error(`${path} changed while the user was asked; read it again`);
      }
      await runCommand(context, line, { input: await readFile(copy, 'utf8'), signal, policy });
      return { ...outcome, version: (await context.fs.stat(target, signal)).version };
    });
  };
}

/**
 * Some later releases let the agent change its folder.
 * @param {Call} call
 */
export const folderOf = ({ agent }) =>
  realpathSync(agent?.ctx.get('workingDirectory')?.get(agent.session) ?? agent?.session.header.cwd ?? '.');

/** @param {Call} call */
function pathOf(call) {
  const { name, arguments: given } = call;
  const path = given?.file_path ?? given?.path ?? (SEARCH_TOOLS.includes(name) && '.');
  return FILE_TOOLS.includes(name) && typeof path === 'string' ? path : undefined;
}

/** @param {Call} call */
const onlyReads = ({ name, arguments: given }) => name.startsWith('read') || given.command === 'view';

export const isWithin = (/** @type {string} */ path, /** @type {string} */ folder) => join(path, '/').startsWith(join(folder, '/'));

/**
 * Refuses what only a mount that is lost, or was never made, would have stopped: a change, or a search through what is not to be read.
 * @param {Call} call
 * @param {string} path has no link in it
 */
async function checkMounts(call, path) {
  const searches = SEARCH_TOOLS.includes(call.name);
  const { refusal } = searches || !onlyReads(call) ? await askLauncher({ type: 'use', path, is_search: searches }) : {};
  if (refusal) throw new Error(`dsh-airlock: ${refusal}; use bash in place of ${call.name}`);
  for (const lost of lostMounts()) {
    const isUnguarded = searches
      ? isWithin(lost, path) && ['deny', 'ask'].includes((await askLauncher({ type: 'path', path: lost })).read ?? '')
      : isWithin(path, lost) && !onlyReads(call);
    if (isUnguarded) throw new Error(`dsh-airlock: ${lost} was replaced during this run; use bash in place of ${call.name}`);
  }
}

/**
 * While a tool reads a file that must be asked for, dsh's name for it leads to a copy.
 * @param {any} context
 */
function readThroughCommand(context) {
  /** @type {Map<string, Target>} */
  const copies = new Map();
  const prototype = Object.getPrototypeOf(context.fs);
  const resolveTarget = prototype.resolve;

  /** @type {(path: string, options?: {cwd?: string}) => Promise<Target>} */
  prototype.resolve = async function (path, options) {
    return copies.get(resolve(options?.cwd ?? '.', path)) ?? resolveTarget.call(this, path, options);
  };
  context.on('tools/execute', async (/** @type {Call} */ call, /** @type {() => Promise<object>} */ next) => {
    const { signal } = call;
    if (UNROUTED_TOOLS.includes(call.name)) throw new Error(`dsh-airlock: ${call.name} cannot follow the user's permissions; use edit, write or bash`);
    const given = pathOf(call);
    if (given === undefined) return next();
    const cwd = folderOf(call);
    const path = resolve(cwd, given);
    // On macOS a hidden path cannot even be resolved.
    const { targetKey: real } = await resolveTarget.call(context.fs, given, { cwd }).catch(() => ({ targetKey: path }));
    const { read } = await askLauncher({ type: 'path', path: real }, signal);
    if (read === 'deny') throw new Error(`dsh-airlock: the user's permissions deny read for ${path}`);
    await checkMounts(call, real);
    if (read !== 'ask') return next();
    if (!onlyReads(call)) throw new Error(`dsh-airlock: ${path} is closed to ${call.name}; use bash, which asks the user if it must`);
    return withScratchFile(path, async (copy) => {
      await runCommand(context, `cat ${quote(real)}`, { output: copy, signal });
      copies.set(path, { targetKey: copy, displayPath: path });
      return next().finally(() => copies.delete(path));
    });
  });
}

/** @param {any} context */
export function routeFileTools(context) {
  saveThroughCommand(context, 'writeText');
  saveThroughCommand(context, 'editText');
  readThroughCommand(context);
}
