// A pretend machine for the install scripts: its PATH holds the plain tools and the stand-ins that a test
// adds, so no real package manager or sudo can be reached.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';

import { outputOf, run } from '../e2e/support/programs.mjs';
import { quoted } from '../e2e/support/quoting.mjs';
import { createUser } from '../e2e/support/user.mjs';

export const SOURCE = join(import.meta.dirname, '../..');
export const BUILD = dirname(process.env.AIRLOCK_BIN);

const PLAIN_TOOLS = 'cat chmod cksum cmp cp cut dirname env getconf grep gzip ln mkdir mktemp mv readlink rm rmdir script sed sh sha256sum tail tar';
const pathsOf = (...names) => execFileSync('which', names, { encoding: 'utf8' }).trim().split('\n');
const plainTools = pathsOf(...PLAIN_TOOLS.split(' '));
const [CMAKE] = pathsOf('cmake');

export function createMachine(t, { system = 'Linux', processor = 'x86_64', uid = 1000 } = {}) {
  const user = createUser(t);
  const bin = join(user.home, 'bin');
  const journal = join(user.home, 'calls');
  const environment = (env) => ({ PATH: bin, DSH_AIRLOCK_ROOT: '', DSH_AIRLOCK_NODE: '', ...env });
  mkdirSync(bin);
  for (const tool of plainTools) symlinkSync(tool, join(bin, tool.split('/').pop()));

  const machine = {
    ...user,
    prefix: join(user.home, '.local'),
    root: join(user.home, '.local/share/dsh-airlock'),

    /** Adds a stand-in, on PATH unless `name` is a path. It notes each call, then runs `script`. */
    provide(name, script = '') {
      const text = `#!/bin/sh\nprintf "%s\\n" "\${0##*/} $*" >>${quoted(journal)}\n${script}\n`;
      return user.write(name.includes('/') ? name : join(bin, name), text, { mode: 0o755 });
    },
    /** Puts the real program on PATH. */
    provideReal: (name) => symlinkSync(pathsOf(name)[0], join(bin, name)),
    provideNode(name, version) {
      return machine.provide(name, `if [ "$1" = -p ]; then echo "$0"; else echo ${version}; fi`);
    },
    /** A CMake that installs the finished build. */
    provideCmake() {
      const script = `case $1 in
        -S) echo "\${5#*=}" >"$4/prefix" ;;
        --install) ${quoted(CMAKE)} --install ${quoted(BUILD)} --prefix "$(cat "$2/prefix")" ;;
        esac`;
      return machine.provide('cmake', script);
    },
    remove: (name) => rmSync(join(bin, name)),
    callsOf(name) {
      const calls = existsSync(journal) ? readFileSync(journal, 'utf8').split('\n') : [];
      return calls.filter((call) => call.startsWith(`${name} `));
    },

    run: (command, args = [], env = {}) => user.run(command, args, { env: environment(env) }),
    /** Runs at a terminal, where the user types `answer`. All output is then in `stdout`. */
    answer: (answer, command, env = {}) =>
      user.run('script', ['-qec', quoted(command), '/dev/null'], { env: environment(env), input: `${answer}\n` }),

    async installBuild(prefix = machine.prefix) {
      outputOf(await run('cmake', ['--install', BUILD, '--prefix', prefix]));
    },
  };
  machine.provide('uname', `if [ "$1" = -m ]; then echo ${processor}; else echo ${system}; fi`);
  machine.provide('id', `echo ${uid}`);
  return machine;
}

/** What npm ci leaves behind, as far as the scripts look. */
export const NPM_CI = 'mkdir -p node_modules/@deepseek-ai/dsh && : >node_modules/@deepseek-ai/dsh/package.json';
