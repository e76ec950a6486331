// What Linux enforces by itself. Each runaway here is bounded.
import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { totalmem } from 'node:os';
import { join } from 'node:path';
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

  assert.deepEqual([temp, devices].map((size) => Math.round((100 * size) / totalmem())), [50, 25]);
  assert.ok(threads <= 3 * 4096 + 1024);
  assert.deepEqual([score, page], [1000, 65536]);
});

test('by default a writer is ended before the disk is full, and no command that only computes', async (t) => {
  const disk = await mountDisk(t, undefined, '64m');
  const user = createBoxUser(t, [...disk.enter, LAUNCHER]);
  const [options, big] = [{ flags: ['--workspace', disk.folder] }, disk.reach(join(disk.folder, 'big'))];
  const { signal, stderr } = await user.box('head -c 60M /dev/zero >big; sleep 10', options);

  assert.equal(signal, 'SIGKILL', stderr);
  assert.match(stderr, /disk: ended the command .* almost full/);

  rmSync(big);
  const spin = 'while (process.cpuUsage().user < 600000); console.log("hot"); while (!fs.existsSync("big")); setTimeout(() => {}, 1000)';
  const box = user.startBox(`exec node -e '${spin}'`, options);
  await box.printed('stdout', /hot/);
  writeFileSync(big, Buffer.alloc(60 << 20));
  assert.equal((await box.ended()).status, 0);
});

test('files in /tmp and /dev count together as memory', async (t) => {
  const user = createBoxUser(t);
  const script = 'head -c 20M /dev/zero >/tmp/a; head -c 20M /dev/zero >/dev/shm/b; sleep 60';
  const { signal, stderr } = await user.box(script, { flags: ['--limit', 'memory=32M'] });

  assert.equal(signal, 'SIGKILL');
  assert.match(stderr, /memory=32M: .*temp folder/);
});

test('a file in /dev that is mapped counts once', async (t) => {
  const program = `import mmap, time
file = open("/dev/shm/a", "w+b")
file.truncate(60 << 20)
pages = mmap.mmap(file.fileno(), 0)
for at in range(0, len(pages), 4096): pages[at] = 1
time.sleep(1)`;
  await createBoxUser(t).inBox(`python3 -c '${program}'`, { flags: ['--limit', 'memory=100M'] });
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
