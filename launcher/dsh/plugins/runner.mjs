// The runner is our client of the broker. It stands in dsh's box for a command that runs in the commands' box.

export let staysHere = false;

export const quote = (/** @type {string} */ word) => `'${word.replaceAll("'", "'\\''")}'`;

/** @type {(runner: string[], argv: string[]) => string[]} */
export const asCommand = (runner, argv) => (argv[0] === runner[0] ? argv : [...runner, '--bind', '--', ...argv]);

/**
 * Lets what `start` starts before it returns run in dsh's own box.
 * @template T
 * @param {() => T} start
 */
export function inOwnBox(start) {
  staysHere = true;
  try {
    return start();
  } finally {
    staysHere = false;
  }
}
