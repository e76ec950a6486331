// Sends every program that dsh starts for the agent to the commands' box. dsh does so itself through
// `runnerCommand`, but not in its mode danger-full-access, where a command would share dsh's box and keys.
import { basename } from 'node:path';

import { PROBE, prove } from './guard.mjs';
import { asCommand, inOwnBox } from './runner.mjs';

export const name = 'airlock-commands';
export const inject = ['subprocess'];

/** @typedef {{argv: string[]}} Spec */

// All that runs on a terminal in dsh's box is the runner, which leads its group. dsh's own way to learn that on
// macOS is /bin/ps, which is setuid and so cannot run in a box.
const RUNNER_INSPECTOR = {
  processTree: () => [],
  processSession: () => [],
  // Since 0.2, these three.
  snapshot: () => ({ tree: () => [], session: () => [], alive: () => false }),
  isAlive: () => false,
  signalProcess() {},
  foregroundPgid: (/** @type {number} */ pid) => pid,
  isStdinWaiting: () => false,
  signalGroup: (/** @type {number} */ group, /** @type {string} */ signal) => process.kill(-group, signal),
};

const ONLY_REFUSALS = /^(.*\(os error (1|13)\)\n)+$/;

/**
 * dsh drops all that a search has found if the box refused ripgrep one path.
 * @param {any} search
 */
function skipRefused(search) {
  const done = search.done.then((/** @type {{exitCode: number}} */ outcome) =>
    outcome.exitCode === 2 && ONLY_REFUSALS.test(search.collected.stderr?.readFrom(0).text)
      ? { ...outcome, exitCode: 0 }
      : outcome,
  );
  return { ...search, done };
}

/**
 * @param {{subprocess: Record<'spawn' | 'spawnTerminal', (spec: Spec) => unknown>}} context
 * @param {{runner: string[]}} config
 */
export async function apply(context, { runner }) {
  const { subprocess } = context;
  const prototype = Object.getPrototypeOf(subprocess);

  for (const method of ['spawn', 'spawnTerminal']) {
    const start = prototype[method];

    /** @param {Spec} spec */
    prototype[method] = function (spec) {
      if (spec.argv[0] === PROBE) return PROBE;
      // ripgrep is dsh's own search tool, with arguments that dsh fixes.
      if (method === 'spawn' && basename(spec.argv[0]) === 'rg') return skipRefused(inOwnBox(() => start.call(this, spec)));
      this.terminalInspector = RUNNER_INSPECTOR;
      return start.call(this, { ...spec, argv: asCommand(runner, spec.argv) });
    };
  }
  await prove(context, name, {
    'box commands': [() => subprocess.spawn({ argv: [PROBE] }) === PROBE, 'true'],
    'box terminals': [() => subprocess.spawnTerminal({ argv: [PROBE] }) === PROBE, 'true'],
  });
}
