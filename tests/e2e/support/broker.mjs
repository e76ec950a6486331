// A shell where dsh would be, beside the boxes of its commands. See tests/tools/shell_with_broker.c.
import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';

import { PROXY } from './programs.mjs';
import { quoted } from './quoting.mjs';

/** The words that run `script` as a command. */
export const asCommand = (script, { readOnly } = {}) =>
  `"$CLIENT" --command ${readOnly ? '' : '--bind w w'} -- bash -c ${quoted(script)}`;

/** Returns the tool's path, in the user's home. */
export function installTool(user) {
  const bin = join(user.home, 'tool');
  mkdirSync(bin, { recursive: true });
  copyFileSync(PROXY, join(bin, 'airlock-proxy'));
  copyFileSync(resolve(process.env.AIRLOCK_BIN, '../tests/shell_with_broker'), join(bin, 'shell_with_broker'));
  return join(bin, 'shell_with_broker');
}

/** Each call resolves to {status, output}, with errors among the output. */
export function startWithBroker(user, tool, words = [], options = {}) {
  const program = user.start(tool, ['exec bash', ...words], options);
  let count = 0;

  async function inFirstBox(script) {
    const id = ++count;
    program.child.stdin.write(`printf '<${id}>'; { ${script}\n} 2>&1 </dev/null; printf '</${id}>%s\\n' $?\n`);
    const [, output, status] = await program.printed('stdout', new RegExp(`<${id}>([^]*)</${id}>(\\d+)\n`));
    return { status: Number(status), output };
  }
  const command = (script, mode) => inFirstBox(words.includes('alone') ? `(${script}\n)` : asCommand(script, mode));

  return {
    program,
    inFirstBox,
    command,
    /** The output of a command that must succeed at every step. */
    async succeeds(script, mode) {
      const { status, output } = await command(`set -e; ${script}`, mode);
      assert.equal(status, 0, output);
      return output;
    },
    /** Asserts that each step fails, in one command that is seen to run. `mark` is for the authorizer. */
    async refuses(steps, { mark = '', ...mode } = {}) {
      const script = steps.map((step) => `(${step}) >/dev/null 2>&1 && echo ${quoted(step)}`).join('\n');
      assert.equal((await command(`${script}\necho done ${mark}`, mode)).output, 'done\n');
    },
    end() {
      program.child.stdin.end();
      return program.ended();
    },
  };
}
