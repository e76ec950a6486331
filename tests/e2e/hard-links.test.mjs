// Files in the workspace that also have a name outside it, as pnpm, uv and `git clone` leave them.
import assert from 'node:assert/strict';
import { linkSync, mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { createBoxUser } from './support/box.mjs';
import { outputOf } from './support/programs.mjs';

const statusOf = (user, path) => statSync(join(user.workspace, path), { bigint: true });

test('the box cannot change a file outside through a hard link', async (t) => {
  const user = createBoxUser(t);
  await user.outside(`
    git init -q ../origin; git -C ../origin -c user.name=a -c user.email=a@b.test commit -q --allow-empty -m first
    git clone -q ../origin .; mkdir ../store lib target
    echo kept >../store/a; chmod 751 ../store/a; touch -t 200102030405 ../store/a
    ln ../store/a lib/a; ln ../store/a twin; chmod 555 lib
    echo built >target/a; ln target/a target/b
    echo true >hook; ln hook .git/hooks/pre-commit`);
  const [shared, built] = ['lib/a', 'target/a'].map((path) => statusOf(user, path));

  outputOf(await user.box('echo box >>twin', { flags: ['--ephemeral'] }));
  assert.equal(statusOf(user, 'twin').ino, shared.ino);

  const first = await user.box('cat lib/a');
  const copy = statusOf(user, 'lib/a');
  assert.equal(outputOf(first), 'kept\n');
  assert.match(first.stderr, /^dsh-airlock: replaced 6 hard links by copies, .*\/work\/.* and others$/m);
  assert.notEqual(copy.ino, shared.ino);
  assert.deepEqual([copy.mode, copy.mtimeNs, copy.gid], [shared.mode, shared.mtimeNs, shared.gid]);
  assert.equal(statusOf(user, 'lib').mode & 0o777n, 0o555n);
  assert.equal(statusOf(user, 'target/b').ino, built.ino);

  const second = await user.box(`set -e; chmod 777 twin lib; for f in twin hook; do echo box >>$f; done; cat lib/a
    for f in .git/objects/??/*; do chmod 644 $f; echo box >$f; done`);
  assert.equal(outputOf(second), 'kept\nbox\n');
  assert.doesNotMatch(second.stderr, /hard link/);
  assert.equal(await user.outside('git -C ../origin fsck; cat ../store/a .git/hooks/pre-commit'), 'kept\ntrue\n');
  assert.equal(statSync(join(user.home, 'store/a')).mode & 0o777, 0o751);
  assert.deepEqual(readdirSync(join(user.state, 'hard-links')), []);
});

test('nor through one in a folder that a permission opens, even in an ephemeral run', async (t) => {
  const user = createBoxUser(t);
  user.write(join(user.config, 'permissions.yaml'), 'rules: [{path: ~/out, allow: [read, write, create, delete]}]');
  await user.outside('mkdir ../out; echo kept >../stored; ln ../stored ../out/a');
  await user.inBox(`echo box >${user.home}/out/a`, { flags: ['--ephemeral'] });
  assert.equal(await user.outside('cat ../stored ../out/a'), 'kept\nbox\n');
});

test('--check leaves links alone, and its box cannot write through them', async (t) => {
  const user = createBoxUser(t);
  const [stored, linked] = [user.write('store/a', 'kept'), join(user.workspace, 'a')];
  const write = (name, text) => user.write(`root/dsh/node_modules/@deepseek-ai/dsh/${name}`, text);
  linkSync(stored, linked);
  write('package.json', '{"version": "9", "bin": {"dsh": "bin.cjs"}}');
  write('bin.cjs', `require('fs').writeFileSync(${JSON.stringify(linked)}, 'box')`);

  const env = { DSH_AIRLOCK_ROOT: join(user.home, 'root'), DSH_AIRLOCK_NODE: process.execPath };
  const { stderr } = await user.launcher(['--workspace', '.', '--check'], { env });
  assert.match(stderr, /could not compose.*(EROFS|EPERM)/);
  assert.deepEqual([readFileSync(stored, 'utf8'), statSync(stored).nlink], ['kept', 2]);
});

test('nothing runs, and nothing is lost, if a copy cannot be made', async (t) => {
  const user = createBoxUser(t);
  linkSync(user.write('store/a', 'kept'), join(user.workspace, 'a'));
  await user.outside('mkdir .dsh-airlock-copy');

  const { status, stderr } = await user.box('echo box >a');
  assert.notEqual(status, 0);
  assert.match(stderr, /nothing was run: .*\/work\/a is a hard link .*--ephemeral/);

  // As a killed start leaves it.
  await user.outside('rmdir .dsh-airlock-copy; printf ke >.dsh-airlock-copy');
  assert.equal(await user.inBox('ls -A; cat a; echo box >a'), 'a\nkept');
  assert.equal(readFileSync(join(user.home, 'store/a'), 'utf8'), 'kept');
});

test('in a large workspace, only folders that have changed are looked at again that day', async (t) => {
  const user = createBoxUser(t);
  const at = (path) => join(user.workspace, path);
  const filler = user.write('work/many/0', '');
  for (let i = 1; i <= 10_000; i++) linkSync(filler, at(`many/${i}`));
  for (const path of ['work/still/inner', 'work/still/late', 'work/lib/own', 'old/deep/own']) user.write(path, '');
  linkSync(user.write('store/moved', ''), join(user.home, 'old/deep/moved'));
  mkdirSync(at('empty'));
  await sleep(150); // A folder's time is relied on once it is a tick old.
  await user.inBox('true');

  const record = join(user.state, 'hard-links', readdirSync(join(user.state, 'hard-links'))[0]);
  const saved = readFileSync(record);
  linkSync(at('still/late'), join(user.home, 'store/late'));
  await user.inBox('true');
  assert.equal(statusOf(user, 'still/late').nlink, 2n);

  saved.writeBigInt64LE(saved.readBigInt64LE() - 1n);
  writeFileSync(record, saved);
  assert.match((await user.box('true')).stderr, /replaced 1 hard link by a copy, .*still\/late$/m);

  await user.outside('echo >../store/new; ln ../store/new lib/new; mv ../old .');
  assert.match((await user.box('true')).stderr, /replaced 2 hard links/);

  // Its other name lies in a folder that is skipped.
  await sleep(150);
  await user.inBox('true');
  linkSync(at('still/inner'), at('empty/inner'));
  assert.doesNotMatch((await user.box('true')).stderr, /hard link/);
});
