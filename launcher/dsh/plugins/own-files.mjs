// A dsh plugin that keeps the agent's file tools from dsh's sessions and process. They run inside dsh, so the
// kernel cannot tell them from it, and dsh's own fence is off in Minimal mode and under danger-full-access.
import { realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';

import { SEARCH_TOOLS, folderOf, isWithin } from './file-tools.mjs';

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
 * @param {any} prototype
 * @param {string[]} methods each takes a target first
 * @param {string} folder
 * @param {string} verb
 */
function closeFolder(prototype, methods, folder, verb) {
  for (const method of methods) {
    const original = prototype[method];

    /** @type {(target: import('./file-tools.mjs').Target, ...rest: unknown[]) => Promise<unknown>} */
    prototype[method] = async function (target, ...rest) {
      if (isWithin(realPathOf(target.targetKey), folder)) {
        throw new Error(`dsh-airlock refuses to ${verb} ${target.displayPath}: ${folder} is dsh's own`);
      }
      return original.call(this, target, ...rest);
    };
  }
}

/**
 * ripgrep follows no link but those in the path that it is given.
 * @param {import('./permissions.mjs').Call} call
 */
function refusalOfSearch(call) {
  const path = call.arguments?.path;
  if (!SEARCH_TOOLS.includes(call.name) || typeof path !== 'string') return undefined;

  const real = realPathOf(isAbsolute(path) ? path : `${folderOf(call)}/${path}`);
  return real === '/' || isWithin(real, PROCESSES)
    ? `dsh-airlock refuses to search all of ${real}: ${PROCESSES} is dsh's own. Name another folder, or use the shell.`
    : undefined;
}

/** @param {any} context */
export function apply(context) {
  // Each of dsh's file systems, fenced or not, is of the class that reads.
  let local = Object.getPrototypeOf(context.fs);
  while (!Object.hasOwn(local, 'readText')) local = Object.getPrototypeOf(local);

  closeFolder(local, ['writeText', 'editText'], realPathOf(`${process.env.DSH_HOME}`), 'change');
  closeFolder(local, ['readText', 'streamText', 'readBytes', 'listDir'], PROCESSES, 'read');
  context.tools.guard(refusalOfSearch);
}
