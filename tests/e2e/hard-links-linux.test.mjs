import assert from 'node:assert/strict';
import { linkSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { mountDisk } from './support/disk.mjs';
import { LAUNCHER } from './support/programs.mjs';
import { createUser } from './support/user.mjs';

test('on a disk with no room for the copy of a hard link, nothing runs and nothing is lost', async (t) => {
  const [user, disk] = [createUser(t), await mountDisk(t)];
  const [workspace, content] = [join(disk.folder, 'work'), Buffer.alloc(200_000, 'a')];
  const [stored, linked] = ['stored', 'work/a'].map((path) => disk.reach(join(disk.folder, path)));
  mkdirSync(disk.reach(workspace));
  writeFileSync(stored, content);
  linkSync(stored, linked);

  const words = [...disk.enter.slice(1), LAUNCHER, '--workspace', workspace, '--exec', 'rm', 'a'];
  const { status, stderr } = await user.run(disk.enter[0], words);
  assert.notEqual(status, 0);
  assert.match(stderr, /nothing was run: .*\/work\/a is a hard link .*No space left/);
  assert.deepEqual([readdirSync(disk.reach(workspace)), readFileSync(linked)], [['a'], content]);
});
