// A user who has used git for years, and the two ways in which a box saves settings.
import { resolve } from 'node:path';

import { createBoxUser } from './box.mjs';
import { ON_SEATBELT } from './platform.mjs';
import { LAUNCHER, outputOf } from './programs.mjs';

const WITHOUT_MEDIATOR = resolve(process.env.AIRLOCK_BIN, '../tests/without_mediator');

/** On Linux the second takes the way of macOS. */
export const WAYS = ON_SEATBELT ? ['by drafts'] : ['mediated', 'by drafts'];

export const IDENTITY = '[user]\nname = Test\nemail = test@example.test\n[init]\ndefaultBranch = main\n';
export const LFS_FILTER = `[filter "lfs"]
clean = git-lfs clean -- %f
smudge = git-lfs smudge -- %f
process = git-lfs filter-process
required = true
`;

/** A box user whose workspace is a repository with one commit. `settings` go in their ~/.gitconfig. */
export async function createRepository(t, { settings = '', way = WAYS[0] } = {}) {
  const user = createBoxUser(t, way === WAYS[0] ? [LAUNCHER] : [WITHOUT_MEDIATOR, LAUNCHER]);
  user.env.GIT_CONFIG_NOSYSTEM = '1';
  user.write('.gitconfig', IDENTITY + settings);
  await user.outside('git init -q; git commit -q --allow-empty -m First');
  return user;
}

/** Starts a shell in the box. `step` runs one more script there, and resolves to {status, output}. */
export function startShell(user, options) {
  const program = user.startBox('exec sh', options);
  let count = 0;

  async function step(script) {
    const id = ++count;
    program.child.stdin.write(`printf '<${id}>'; (${script}\n) 2>&1 </dev/null; printf '</${id}>%s\\n' $?\n`);
    const [, output, status] = await program.printed('stdout', new RegExp(`<${id}>([^]*)</${id}>(\\d+)\n`));
    return { status: Number(status), output };
  }
  return {
    program,
    step,
    succeeds: async (script) => step(`set -e; ${script}`).then(({ status, output }) => outputOf({ status, stdout: output })),
    end() {
      program.child.stdin.end('exit 0\n');
      return program.ended();
    },
  };
}
