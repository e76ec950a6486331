// What Linux enforces by itself. Each runaway here is bounded.
import assert from 'node:assert/strict';
import { totalmem } from 'node:os';
import test from 'node:test';

import { createBoxUser } from './support/box.mjs';
import { mountDisk } from './support/disk.mjs';
import { createDshUser, shell } from './support/dsh.mjs';
import { turnWithAnswers } from './support/permissions.mjs';
import { LAUNCHER } from './support/programs.mjs';

const SIZES = 'df -B1 --output=size /tmp /dev | tail -n 2';
const numbersIn = (text) => text.match(/\d+/g).map(Number);

test('by default /tmp and /dev are sized, threads are capped, and address space is free', async (t) => {
  const user = createBoxUser(t);
  const script = `${SIZES}; awk '/Max processes/ { print $4 }' /proc/self/limits; cat /proc/self/oom_score_adj
    node -p 'new WebAssembly.Memory({ initial: 1, maximum: 65536, shared: true }).buffer.byteLength'`;
  const [temp, devices, threads, score, page] = numbersIn(await user.inBox(script));

  assert.ok(temp === devices && temp < totalmem() / 3.9, `${temp}`);
  assert.ok(threads <= 3 * 4096 + 1024);
  assert.deepEqual([score, page], [1000, 65536]);
});

test('by default a writer is ended before the disk is full', async (t) => {
  const disk = await mountDisk(t, undefined, '64m');
  const user = createBoxUser(t, [...disk.enter, LAUNCHER]);
  const { signal, stderr } = await user.box('head -c 60M /dev/zero >big; sleep 10', { flags: ['--workspace', disk.folder] });

  assert.equal(signal, 'SIGKILL', stderr);
  assert.match(stderr, /disk: ended the command .* almost full/);
});

test('files in /tmp and /dev count together as memory', async (t) => {
  const user = createBoxUser(t);
  const script = 'head -c 20M /dev/zero >/tmp/a; head -c 20M /dev/zero >/dev/shm/b; sleep 60';
  const { signal, stderr } = await user.box(script, { flags: ['--limit', 'memory=32M'] });

  assert.equal(signal, 'SIGKILL');
  assert.match(stderr, /memory=32M: .*temp folder/);
});

test("dsh's commands get the limit's folders and cores, and can clean up past the disk limit", async (t) => {
  const user = await createDshUser(t);
  const results = await turnWithAnswers(
    user,
    {
      sizes: [shell(`${SIZES}; nproc`)],
      fill: [shell('head -c 20M /dev/zero >/tmp/big; sleep 60')],
      clean: [shell('sleep 1; rm /tmp/big && echo cleaned')],
    },
    { flags: ['--limit', 'memory=1G', '--limit', 'cpus=1', '--limit', 'disk=10M'] },
  );

  assert.deepEqual(numbersIn(results.sizes.text).slice(-3), [1 << 30, 1 << 30, 1]);
  assert.match(results.fill.text, /disk=10M: ended the command/);
  assert.match(results.clean.text, /cleaned/);
});
