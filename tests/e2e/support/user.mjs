// A throwaway user: a home folder, and an environment that holds nothing of whoever runs the tests.
import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';

import { defer } from './cleanup.mjs';
import { LAUNCHER, PROXY, outputOf, run, start } from './programs.mjs';

const INHERITED = /^(PATH|DSH_AIRLOCK_(ROOT|NODE)|(A|L|UB)SAN_OPTIONS|GCOV_PREFIX\w*|LLVM_PROFILE_FILE)$/;

export function temporaryFolder(t, parent = tmpdir()) {
  const folder = realpathSync(mkdtempSync(join(parent, 'airlock-test-')));
  defer(t, () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The $HOME of a workspace's boxes. Users' homes are found by this name, so it can never change. */
export function ownHomeOf(fakeHome, workspace) {
  const name = Buffer.from(basename(workspace)).toString('latin1', 0, 24).replace(/[^\w-]/g, '_');
  return join(fakeHome, 'homes', `${name}-${createHash('sha256').update(workspace).digest('hex').slice(0, 16)}`);
}

/** The same for the box of --setup. */
export const setupHomeOf = ({ state }) => ownHomeOf(join(state, 'setup/home'), join(state, 'setup/workspace'));

export function createUser(t) {
  const home = join(temporaryFolder(t), 'home');
  const workspace = join(home, 'work');
  const fakeHome = join(home, '.dsh-airlock');
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    DSH_AIRLOCK_NO_BROWSER: '1',
    HOME: home,
    NPM_CONFIG_GLOBALCONFIG: '/dev/null',
    PIP_CONFIG_FILE: '/dev/null',
    XDG_CONFIG_HOME: join(home, '.config'),
    XDG_STATE_HOME: join(home, '.local/state'),
  };
  const asUser = (options = {}) => ({ cwd: workspace, ...options, env: { ...env, ...options.env } });
  mkdirSync(workspace, { recursive: true });

  const user = {
    home,
    workspace,
    fakeHome,
    ownHome: ownHomeOf(fakeHome, workspace),
    env,
    config: join(env.XDG_CONFIG_HOME, 'dsh-airlock'),
    state: join(env.XDG_STATE_HOME, 'dsh-airlock'),

    // Programs run in the workspace, and `options.env` adds to the user's environment.
    run: (command, args, options) => run(command, args, asUser(options)),
    start: (command, args, options) => start(t, command, args, asUser(options)),
    proxy: (args, options) => user.run(PROXY, args, options),
    launcher: (args, options) => user.run(LAUNCHER, args, options),

    /** Writes a file and its folders; a relative path starts at home. Returns the whole path. */
    write(path, content, options) {
      const file = resolve(home, path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content, options);
      return file;
    },

    /** Writes the default allowlist, from YAML text or from an object. A running proxy never sees half of it. */
    writeAllowlist(rules) {
      const text = typeof rules === 'string' ? rules : JSON.stringify(rules, null, 2);
      const file = join(user.config, 'allowlist.yaml');
      renameSync(user.write(`${file}.new`, text), file);
      return file;
    },

    async storeKey(name, value) {
      outputOf(await user.proxy(['key', 'set', name], { input: `${value}\n` }));
    },
  };
  return user;
}
