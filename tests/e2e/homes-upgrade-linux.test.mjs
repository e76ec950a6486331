// From the one fake home that all boxes of release 0.1.0 wrote. strace kills each step at every turn.
import assert from 'node:assert/strict';
import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { createBoxUser } from './support/box.mjs';
import { createDshUser } from './support/dsh.mjs';
import { treeOf } from './support/ephemeral.mjs';
import { LAUNCHER, outputOf } from './support/programs.mjs';
import { packLog, writeStoredHome } from './support/stored.mjs';
import { ownHomeOf } from './support/user.mjs';

const MOVER = join(import.meta.dirname, '../../launcher/dsh/plugins/move-sessions.mjs');
const SETTINGS = ['.npmrc', '.gitconfig', '.ssh/id_ed25519', '.config/git/ignore', '.dsh/skills/a'];

/** Kills the command at the call that `step` numbers, until it gets through. Resolves to the number of kills. */
async function killUntilDone(user, calls, step, command, options) {
  for (let kills = 0; ; kills++) {
    const words = ['-o', '/dev/null', '-e', `inject=${calls}:signal=KILL:when=${step(kills)}`, ...command];
    const result = await user.run('strace', words, { ...options, env: { ASAN_OPTIONS: 'detect_leaks=0' } });
    if (!result.signal && !result.stderr.includes('a helper process ended early')) return (outputOf(result), kills);
  }
}

const filesOf = (folder) => Object.entries(treeOf(folder)).filter(([, content]) => content.includes(' '));

function writeSharedHome(user) {
  writeStoredHome(user);
  for (const name of SETTINGS) user.write(join(user.fakeHome, name), '# mine\n');
  const left = ['.profile', '.npm/_cacache/a', '.config/fish/config.fish', 'locked/a', join(user.ownHome, '.bashrc')];
  for (const name of left) user.write(join(name.startsWith('/') ? '' : user.fakeHome, name), 'echo planted\n');
  chmodSync(join(user.fakeHome, 'locked'), 0o500);
  symlinkSync(join(user.write('private/file', ''), '..'), join(user.fakeHome, '.cargo'));
  return left.length;
}

async function assertSetAside(user, count) {
  const look = `cd; cat ${SETTINGS.join(' ')}; grep -Rls -e planted -e Acme ~ ${user.fakeHome} || :`;
  assert.equal(await user.inBox(look), '# mine\n'.repeat(SETTINGS.length));
  const aside = filesOf(join(user.fakeHome, '.dsh/earlier-home'));
  assert.equal(aside.filter(([, content]) => content.includes('planted')).length, count);
  assert.ok(existsSync(join(user.home, 'private/file')));
}

test('what boxes may have left in the shared home is set aside once, and the settings that stay are named', async (t) => {
  const user = createBoxUser(t);
  const count = writeSharedHome(user);

  const { stderr } = await user.box('touch ~/new');
  assert.match(stderr, /set aside in\n\S+earlier-home[^]*read them once: .config\/git .gitconfig .npmrc .ssh\n/);
  await assertSetAside(user, count);

  user.write(join(user.fakeHome, '.profile'), '# put back\n');
  const later = await user.box('cat ~/.profile ~/new');
  assert.equal(outputOf(later), '# put back\n');
  assert.doesNotMatch(later.stderr, /set aside/);
});

test('setting aside can be killed at any point', async (t) => {
  const user = createBoxUser(t);
  const count = writeSharedHome(user);

  // A helper does the renaming.
  const command = ['-f', '-b', 'execve', LAUNCHER, '--exec', 'true'];
  assert.ok((await killUntilDone(user, '?rename,?renameat,?renameat2', (kills) => Math.max(2, kills - count), command)) >= count);
  await assertSetAside(user, count);
});

test('moving sessions can be killed at any point, and takes only their images and nothing that is damaged', async (t) => {
  const user = createBoxUser(t);
  const { acme } = writeStoredHome(user);
  const [from, to] = [join(user.fakeHome, '.dsh'), join(user.home, 'to')];
  const image = (digit) => `attachments/v1/objects/${digit.repeat(2)}/${digit.repeat(64)}`;
  const log = (cwd, digit) => packLog([[{ id: digit, cwd }], [{}], [{ attachmentId: `sha256:${digit.repeat(64)}` }]]);
  const staying = {
    'sessions/p/inner/session.jsonl.zstd': log(`${acme}/inner`, 'b'),
    'sessions/p/damaged/session.jsonl.zstd': 'no frame',
    [image('b')]: 'theirs',
  };
  const moving = {
    'sessions/p/torn/session.jsonl.zstd': Buffer.concat([log(acme, 'a'), log(acme, 'c').subarray(0, 9)]),
    'sessions/p/plain/session.jsonl': `${JSON.stringify({ id: 'plain', cwd: acme })}\n`,
    [image('a')]: 'ours',
  };
  for (const [name, content] of Object.entries({ ...staying, ...moving })) {
    utimesSync(user.write(join(from, name), content), 1000, 1000);
  }
  const logsOf = (...folders) => folders.flatMap(filesOf).filter(([name]) => name.startsWith('sessions/'));
  const contentsOf = (files) => files.map(([name, content]) => [name, content.slice(4)]).sort();
  const before = contentsOf(logsOf(from));
  mkdirSync(to);

  const kills = await killUntilDone(
    user,
    'fsync,?unlink,?unlinkat',
    (count) => 1 + (count >> 1),
    [process.execPath, MOVER, from, to],
    { cwd: acme },
  );
  assert.ok(kills > 5);
  assert.deepEqual(contentsOf(logsOf(from, to)), before);
  assert.equal(logsOf(to).length, 4);
  for (const name of Object.keys(staying)) assert.ok(!existsSync(join(to, name)), name);
  for (const [name, content] of Object.entries(moving)) {
    assert.deepEqual([readFileSync(join(to, name)), statSync(join(to, name)).mtimeMs], [Buffer.from(content), 1e6]);
  }
});

test('where the sessions cannot be moved dsh does not start, and a later start moves them', async (t) => {
  const user = await createDshUser(t);
  const { acme } = writeStoredHome(user);
  const turn = () => user.launcher([...user.localModel, '--workspace', acme, '--run', 'headless', 'Hello.']);
  const [from, to] = [user.fakeHome, ownHomeOf(user.fakeHome, acme)].map((home) => join(home, '.dsh/sessions'));
  outputOf(await user.launcher(['--exec', 'true']));
  const obstacle = user.write(join(to, Object.keys(treeOf(from))[0]), '');

  const { status, stderr } = await turn();
  assert.match(stderr, /cannot move this workspace's sessions.*none is lost/);
  assert.deepEqual([status, filesOf(from).length], [2, 3]);
  rmSync(obstacle);
  for (const result of await Promise.all([turn(), turn()])) outputOf(result);
  assert.deepEqual([filesOf(from).length, filesOf(to).length], [1, 4]);
});
