// What Linux enforces by itself. Each runaway here is bounded.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import test from 'node:test';
import { setTimeout } from 'node:timers/promises';

import { createBoxUser } from './support/box.mjs';
import { mountDisk } from './support/disk.mjs';
import { createDshUser, shell } from './support/dsh.mjs';
import { turnWithAnswers } from './support/permissions.mjs';
import { LAUNCHER } from './support/programs.mjs';
import { waitFor } from './support/wait.mjs';
import { SIGN_IN_URL } from './support/web.mjs';

const SIZES = 'df -B1 --output=size /tmp /dev | tail -n 2';
const readOf = (pid, part) => readFileSync(`/proc/${pid}/${part}`, 'utf8');
const childrenOf = (pid) => readOf(pid, `task/${pid}/children`).match(/\d+/g) ?? [];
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
  writeFileSync(big, Buffer.alloc(58 << 20));
  assert.equal((await box.ended()).status, 0);
});

/** A disk whose reserve is 256M. Shrinking it takes free space in one step, and spares the machine's memory. */
async function mountShrinkingDisk(t) {
  const disk = await mountDisk(t, undefined, '2g');
  const shrink = (size) => execFileSync(disk.enter[0], [...disk.enter.slice(1), 'mount', '-o', `remount,size=${size}`, disk.folder]);
  return { ...disk, shrink, touch: (name) => writeFileSync(disk.reach(join(disk.folder, name)), '') };
}

test('a command that only prints outlives a disk that fills at one stroke', async (t) => {
  const disk = await mountShrinkingDisk(t);
  const print = `let beats = 0, left = 30;
    setInterval(() => {
      fs.writeFileSync("/dev/null", Buffer.alloc(20000));
      if (++beats === 20) console.log("busy");
      if (fs.existsSync("go") && !left--) process.exit();
    }, 20)`;
  const box = createBoxUser(t, [...disk.enter, LAUNCHER]).startBox(`exec node -e '${print}'`, { flags: ['--workspace', disk.folder] });

  await box.printed('stdout', /busy/);
  disk.shrink('100m');
  disk.touch('go');
  const { status, stderr } = await box.ended();
  assert.equal(status, 0, stderr);
});

test('a dsh at rest outlives a disk that another program goes on filling', async (t) => {
  const disk = await mountShrinkingDisk(t);
  const user = await createDshUser(t);
  const [enter, ...words] = [...disk.enter, LAUNCHER, ...user.localModel, '--workspace', disk.folder, '--web'];
  const program = user.start(enter, words, { env: { DSH_AIRLOCK_NO_BROWSER: '1' } });
  await program.printed('stdout', SIGN_IN_URL);

  // Node may collect garbage at any time, unless it stands still.
  const findDsh = (pid) => (readOf(pid, 'comm').match(/^(node|MainThread)/) ? [pid] : childrenOf(pid).flatMap(findDsh));
  const [dsh] = findDsh(program.child.pid).map(Number);
  process.kill(dsh, 'SIGSTOP');
  await setTimeout(3000);
  for (const size of ['100m', '80m', '60m']) {
    disk.shrink(size);
    await setTimeout(300);
  }
  process.kill(dsh, 'SIGCONT');
  assert.doesNotMatch((await program.stop()).stderr, /disk/);
});

test('writers that come one after another cannot use up the reserve', async (t) => {
  const disk = await mountShrinkingDisk(t);
  const user = createBoxUser(t, [...disk.enter, LAUNCHER]);
  const writer = 'for i in $(seq 40); do head -c 8M /dev/zero >>big || break; sleep 0.01; done';
  const script = `trap '' TERM; echo ready; until [ -e go ]; do sleep 0.05; done; for i in $(seq 40); do setsid -f sh -c '${writer}' | cat; done`;
  const box = user.startBox(script, { flags: ['--workspace', disk.folder] });

  await box.printed('stdout', /ready/);
  disk.shrink('260m');
  disk.touch('go');

  const { status, stderr } = await box.ended();
  const { bavail, bsize } = statfsSync(disk.reach(disk.folder));
  assert.ok(bavail * bsize > 32 << 20, `${bavail * bsize} bytes are free`);
  assert.equal(status, 124, stderr);
  assert.match(stderr, /disk: ended the command[^]*disk: the disk was almost full and went on filling/);
});

/** Resolves to the process numbers of a run's sampler and limiter. */
function findWatchers({ child }) {
  const isConfined = (pid) => /^Name:\tdsh-airlock$[^]*^NSpid:\t\d+$[^]*^Seccomp:\t2$/m.test(readOf(pid, 'status'));

  return waitFor('a confined limiter', () =>
    childrenOf(child.pid).flatMap((sampler) => childrenOf(sampler).filter(isConfined).map((limiter) => [sampler, limiter].map(Number))).at(0));
}

test('a writer that starts in the middle of a look is the one that is ended', async (t) => {
  const writer = `python3 -c 'import time; open("/tmp/big", "wb").write(bytes(20 << 20)); print("written", flush=True); time.sleep(20)'`;
  const script = `echo ready; until [ -e go ]; do sleep 0.05; done; ${writer}; echo spared`;
  const user = createBoxUser(t);
  const box = user.startBox(script, { flags: ['--limit', 'disk=10M'] });
  await box.printed('stdout', /ready/);
  const [sampler] = await findWatchers(box);

  // The limiter lists the processes, and then waits for the sampler's figures.
  process.kill(sampler, 'SIGSTOP');
  await setTimeout(500);
  user.write('work/go', '');
  await box.printed('stdout', /written/).finally(() => process.kill(sampler, 'SIGCONT'));

  assert.match((await box.ended()).stderr, /disk=10M: ended the command with python/);
});

test('the limiter is confined, and the run ends if it or its sampler dies', async (t) => {
  for (const victim of [0, 1]) {
    const box = createBoxUser(t).startBox('echo ready; sleep 60');
    await box.printed('stdout', /ready/);

    process.kill((await findWatchers(box))[victim], 'SIGKILL');
    assert.match((await box.ended()).stderr, /watches the run's limits died/);
  }
});

test('limits hold where /proc hides processes', async (t) => {
  const script = 'mount -t proc -o hidepid=ptraceable proc /proc && "$@"';
  const user = createBoxUser(t, ['unshare', '--map-root-user', '--mount', '--pid', '--fork', 'sh', '-c', script, 'sh', LAUNCHER]);
  const { stderr } = await user.box('for i in $(seq 30); do sleep 20 & done; wait', { flags: ['--limit', 'processes=20'] });

  assert.match(stderr, /processes=20: ended the command/);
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
