// A dsh plugin that keeps the agent's file tools from dsh's sessions and process. They run inside dsh, so the
// kernel cannot tell them from it, and dsh's own fence is off in Minimal mode and under danger-full-access.
import { AsyncLocalStorage } from 'node:async_hooks';
import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';

import { SEARCH_TOOLS, folderOf, isWithin } from './file-tools.mjs';
import { PROBE, prove } from './guard.mjs';

export const name = 'airlock-own-files';
export const inject = ['tools', 'fs'];

const PROCESSES = '/proc';

/**
 * Where the kernel would go, even if the path's end is missing.
 * @param {string} path
 * @returns {string}
 */
function realPathOf(path) {
  try {
    return realpathSync.native(path);
  } catch {
    return path === dirname(path) ? path : join(realPathOf(dirname(path)), basename(path));
  }
}

/**
 * Each method of the service's classes, up to the class of all services. dsh's other file systems share those classes.
 * @param {object} service
 * @returns {Generator<[prototype: any, method: string]>}
 */
function* methodsOf(service) {
  for (let it = Object.getPrototypeOf(service); Object.getPrototypeOf(it) !== Object.prototype; it = Object.getPrototypeOf(it)) {
    for (const [method, { value }] of Object.entries(Object.getOwnPropertyDescriptors(it))) {
      if (typeof value === 'function' && method !== 'constructor') yield [it, method];
    }
  }
}

/**
 * @param {any} prototype
 * @param {string} method each of its arguments that is a target is checked
 * @param {string} folder
 * @param {string} verb
 */
function closeFolder(prototype, method, folder, verb) {
  const original = prototype[method];

  /** @param {any[]} given */
  prototype[method] = async function (...given) {
    for (const target of given.filter((it, index) => index === 0 || it?.targetKey)) {
      if (isWithin(realPathOf(target.targetKey), folder)) {
        throw new Error(`dsh-airlock refuses to ${verb} ${target.displayPath}: ${folder} is dsh's own`);
      }
    }
    return original.apply(this, given);
  };
}

/**
 * A method that we do not know may serve those that we do, and nobody else.
 * @param {[any, string][]} methods
 * @param {string[]} known
 */
function refuseUnknown(methods, known) {
  const insideKnown = new AsyncLocalStorage();
  if (methods.every(([, method]) => known.includes(method))) return;

  for (const [prototype, method] of methods) {
    const original = prototype[method];

    /** @param {unknown[]} given */
    prototype[method] = function (...given) {
      if (known.includes(method)) return insideKnown.run(true, () => original.apply(this, given));
      if (!insideKnown.getStore()) throw new Error(`dsh-airlock does not know the file method ${method}, and refuses it. Use the shell.`);
      return original.apply(this, given);
    };
  }
}

/**
 * ripgrep follows no link but those in the path that it is given. Only later releases expand a ~ there.
 * @param {import('./permissions.mjs').Call} call
 */
function refusalOfSearch(call) {
  const path = call.arguments?.path ?? '.';
  if (!SEARCH_TOOLS.includes(call.name) || typeof path !== 'string') return undefined;

  const closed = [path, path.replace(/^~(?=\/|$)/, homedir)]
    .map((it) => realPathOf(isAbsolute(it) ? it : `${folderOf(call)}/${it}`))
    .find((real) => real === '/' || isWithin(real, PROCESSES));
  return closed && `dsh-airlock refuses to search all of ${closed}: ${PROCESSES} is dsh's own. Name another folder, or use the shell.`;
}

/**
 * @param {any} context
 * @param {Record<'file-read' | 'file-change' | 'file-look', string[]>} config
 */
export async function apply(context, { 'file-read': reading, 'file-change': changing, 'file-look': looking }) {
  const { fs } = context;
  const home = realPathOf(`${process.env.DSH_HOME}`);
  const methods = [...methodsOf(fs)];

  for (const [prototype, method] of methods) {
    if (changing.includes(method)) closeFolder(prototype, method, home, 'change');
    if (reading.includes(method)) closeFolder(prototype, method, PROCESSES, 'read');
  }
  refuseUnknown(methods, [...reading, ...changing, ...looking]);
  context.tools.guard(refusalOfSearch);

  const probeIn = (/** @type {string} */ folder) => ({ targetKey: join(folder, PROBE), displayPath: PROBE });
  await prove(context, name, {
    "guard dsh's files": [() => fs.writeText(probeIn(home), ''), 'dsh-airlock refuses'],
    "guard dsh's process": [() => fs.readText(probeIn(PROCESSES)), 'dsh-airlock refuses'],
  });
}
