// The broker's readers and approvals under --strict, with a shell in dsh's place.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { createBoxUser } from './support/box.mjs';
import { createStoppedClock } from './support/clock.mjs';
import { findConsole } from './support/console.mjs';
import { recordsWith } from './support/log.mjs';
import { textOf } from './support/permissions.mjs';
import { outputOf } from './support/programs.mjs';
import { quoted } from './support/quoting.mjs';
import { asCommand, installTool, startWithBroker } from './support/broker.mjs';
import { waitFor } from './support/wait.mjs';

const SEND = `import os, socket, struct, sys
s = socket.socket(socket.AF_UNIX); s.connect(os.environ['TMPDIR'] + '/airlock.sock')
s.sendall(struct.pack('I', len(sys.argv[1])) + sys.argv[1].encode()); print(s.makefile('rb').read()[4:].decode())`;

function processesOf(program) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/exe`) === program;
    } catch {
      return false; // it is no process, or has ended
    }
  });
}

test('shfmt is confined, and one that is slow holds up no other command and ends with its own', async (t) => {
  const user = createBoxUser(t);
  const shfmt = join(user.home, 'bin/shfmt');
  const file = user.write('work/file', '');
  await user.outside(`mkdir ~/bin; cc -o ${shfmt} ${import.meta.dirname}/clients/false-shfmt.c`);
  const env = { PATH: `${user.home}/bin:${process.env.PATH}` };
  const { inFirstBox, command, end } = startWithBroker(user, installTool(user), ['strict'], { env });

  const confined = /read 0 write 0 network 0 channels 0 seconds 2$/m;
  assert.match((await command(`try ${file}`)).output, confined);
  assert.match((await user.box(`try ${file}`, { env, flags: ['--strict'] })).stderr, confined);

  await inFirstBox(`${asCommand('slow')} & slow=$!`);
  const pid = await waitFor('shfmt to start', () => processesOf(shfmt)[0]);
  assert.deepEqual(await command('echo quick'), { status: 0, output: 'quick\n' });
  assert.match(readFileSync(`/proc/${pid}/stat`, 'utf8'), /\) [SR] /);
  await inFirstBox('kill $slow');
  await waitFor('shfmt to end', () => processesOf(shfmt).length === 0);
  outputOf(await end());
});

test("a line's approval goes to one command with its words, folder and rights, within 60 s", async (t) => {
  const [user, clock] = [createBoxUser(t), createStoppedClock(t)];
  const { inFirstBox, command, end } = startWithBroker(user, installTool(user), ['strict'], { env: clock.env });
  const api = await findConsole(user);
  for (const path of ['work/sub/a', 'work/other/a']) user.write(path, '');

  async function clear(line, subject, folder = user.workspace) {
    const asking = inFirstBox(`python3 -IS -c ${quoted(SEND)} ${quoted(JSON.stringify({ type: 'line', line, folder }))}`);
    await api.answer(subject, 'once');
    assert.equal((await asking).output, '{"type":"reply"}\n');
  }
  async function assertAsks(running, subject) {
    await api.answer(subject, 'deny');
    assert.equal((await running).status, 126);
  }

  // The first two commands are shown just as their lines were.
  await clear('rm sub/a', './sub/a');
  await assertAsks(inFirstBox('"$CLIENT" --command --bind w w -- rm sub/a'), './sub/a');
  await clear('rm a', './sub/a', `${user.workspace}/sub`);
  await assertAsks(command(`cd ${user.workspace}/sub\nrm a`), './sub/a');
  await clear(`rm ${user.workspace}/sub/a`, './sub/a');
  await assertAsks(inFirstBox(`(cd other; ${asCommand(`rm ${user.workspace}/sub/a`)})`), './sub/a');

  await clear('rm link/a', './link/a');
  await user.outside('ln -s other link');
  await assertAsks(command('rm link/a'), './other/a');

  clock.advance(60_000 - 1);
  assert.equal((await command('rm sub/a')).status, 0);
  await assertAsks(command('rm sub/a'), './sub/a');
  clock.advance(1);
  await assertAsks(inFirstBox(`(cd sub; ${asCommand('rm a')})`), './sub/a');

  outputOf(await end());
  assert.deepEqual([textOf(user, 'sub/a'), textOf(user, 'other/a')], [null, '']);
  assert.equal(recordsWith(user.lastRecords(), { answer: 'deny' }).length, 6);
});
