// Loaded before dsh. Whatever dsh or a plugin starts without dsh's `subprocess` service, such as an MCP server, becomes
// a command too: it runs in the commands' box, under the user's permissions.
import childProcess from 'node:child_process';
import { readFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

import { asCommand, quote, staysHere } from './runner.mjs';

const PLACEHOLDER = /airlock-placeholder-[0-9a-f]{32}/;

/** @type {{id?: string, config?: any}[]} */
const layer = JSON.parse(readFileSync(new URL('layer.json', import.meta.url), 'utf8'));
/** @type {string[]} */
const runner = layer.find(({ id }) => id === 'sandbox')?.config.runnerCommand;

const shellWord = (/** @type {string} */ word) => (/^[\w@%+:,./-]+$/.test(word) ? word : quote(word));

/**
 * The proxy takes dsh's placeholders from dsh alone. So one in a value becomes the command's own for that key.
 * @param {string} value
 * @returns {string}
 */
function shellValue(value) {
  const [placeholder] = PLACEHOLDER.exec(value) ?? [];
  const key = placeholder && Object.keys(process.env).find((name) => process.env[name] === placeholder);
  if (!key) return value && shellWord(value);
  return value.split(placeholder).map(shellValue).join(`"\${${key}?start dsh-airlock with --env ${key}}"`);
}

/**
 * The broker passes on no variables, so those that the caller has set go into the line, where the user sees them.
 * @param {string[]} argv
 * @param {Record<string, string | undefined>} variables
 */
function commandFor(argv, variables) {
  if (staysHere || argv[0] === runner[0]) return argv;
  const assignments = Object.entries(variables)
    .filter(([name, value]) => value !== undefined && value !== process.env[name])
    .map(([name, value]) => `${shellWord(name)}=${shellValue(`${value}`)}`);
  // The shell takes only a name of its own kind, and would run any other as a program.
  if (assignments.some((it) => !/^[a-z_]\w*=/i.test(it))) assignments.unshift('env');
  return asCommand(runner, ['bash', '-c', [...assignments, ...argv.map(shellWord)].join(' ')]);
}

// spawn(), exec(), execFile() and fork() all end here.
const prototype = /** @type {any} */ (childProcess.ChildProcess.prototype);
const { spawn } = prototype;

/** @param {{file: string, args: string[], envPairs: string[]}} options */
prototype.spawn = function (options) {
  const variables = Object.fromEntries(options.envPairs.map((pair) => pair.split(/=(.*)/s, 2)));
  const args = commandFor([options.file, ...options.args.slice(1)], variables);
  const envPairs = args[0] === options.file ? options.envPairs : [`TMPDIR=${process.env.TMPDIR}`];
  return spawn.call(this, { ...options, file: args[0], args, envPairs });
};

/** @param {(file: string, args: string[], options: object) => any} start */
function throughRunner(start) {
  /** @type {(file: string, ...rest: any[]) => any} */
  return (file, ...rest) => {
    const [args, { shell, ...options } = {}] = rest[0] && !Array.isArray(rest[0]) ? [[], rest[0]] : [rest[0] ?? [], rest[1] ?? {}];
    const argv = shell ? [shell === true ? '/bin/sh' : shell, '-c', [file, ...args].join(' ')] : [file, ...args];
    const [program, ...words] = commandFor(argv, options.env ?? {});
    return start(program, words, program === argv[0] ? options : { ...options, env: process.env });
  };
}

const execFileSync = throughRunner(childProcess.execFileSync);
Object.assign(childProcess, {
  execFileSync,
  execSync: (/** @type {string} */ line, /** @type {any} */ options) => execFileSync(line, { ...options, shell: options?.shell ?? true }),
  spawnSync: throughRunner(childProcess.spawnSync),
});
syncBuiltinESMExports();
