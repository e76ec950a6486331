// What the Linux box asks of the kernel, and what happens where it is not to be had.
import assert from 'node:assert/strict';
import { closeSync, copyFileSync, existsSync, mkdirSync, openSync, readFileSync, readSync } from 'node:fs';
import net from 'node:net';
import { basename, dirname, join } from 'node:path';
import test from 'node:test';

import { createBoxUser, dial } from './support/box.mjs';
import { defer } from './support/cleanup.mjs';
import { LAUNCHER, PROXY, outputOf } from './support/programs.mjs';
import { quoted } from './support/quoting.mjs';
import { waitFor } from './support/wait.mjs';

const WITHOUT_LANDLOCK = join(dirname(LAUNCHER), '../tests/without_landlock');
const LANDLOCK_VERSION = `python3 -c 'import ctypes; print(ctypes.CDLL(None).syscall(444, 0, 0, 1))'`;

/** Runs `echo ran` with this shell script in place of bwrap, which it may call as $BWRAP. */
async function boxWithBubblewrap(user, script) {
  const real = (await user.outside('command -v bwrap')).trim();
  const fake = user.write('fake/bwrap', `#!/bin/bash\nBWRAP=${real}\n${script}\n`, { mode: 0o755 });
  const { status, stdout, stderr } = await user.box('echo ran', {
    env: { PATH: `${dirname(fake)}:${process.env.PATH}` },
  });
  assert.deepEqual([status, stdout], [125, ''], stderr);
  return stderr;
}

/** A script for boxWithBubblewrap() that has it mount one more folder. */
const alsoMounting = (source, place, how = '--ro-bind') => `exec $BWRAP "\${@:1:3}" ${how} ${source} ${place} "\${@:4}"`;

function listenOn(t, path) {
  const server = net.createServer((client) => client.destroy()).listen(path);
  defer(t, () => server.close());
}

test('an ordinary user gets the same box', async (t) => {
  const user = createBoxUser(t);
  const bin = join(user.home, 'bin');
  mkdirSync(bin);
  for (const program of [LAUNCHER, PROXY]) copyFileSync(program, join(bin, basename(program)));
  user.write('secret', 'secret');
  const nobody = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  if (nobody.uid) await user.outside(`chown -R 65534:65534 ${dirname(user.home)}`);

  const script = `id -u; ! cat ../secret && curl -s --noproxy '*' https://api.deepseek.com
    git init -q r && cp /bin/true r/.git/hooks/pre-push && chmod 500 r/.git/hooks && chmod 100 r`;
  const { stdout, stderr } = await user.run(join(bin, 'dsh-airlock'), ['--exec', 'sh', '-c', script], {
    ...nobody,
    env: { PATH: '/usr/bin:/bin', DSH_AIRLOCK_ROOT: '' },
  });
  assert.match(stdout, new RegExp(`^${nobody.uid ?? process.getuid()}\n.*trapped`), stderr);
  assert.match(stderr, /r\/\.git\/hooks\/pre-push: a new hook/);
});

test('the box has no capability, no other process, and none of the dangerous calls', async (t) => {
  const user = createBoxUser(t);
  const call = (expression) => `python3 -c 'import ctypes, socket; assert ${expression}'`;

  assert.match(
    await user.inBox('grep CapEff /proc/self/status; echo /proc/[0-9]*'),
    /0{16}\n\/proc\/1 \/proc\/2\n/,
  );
  await user.assertRefused([
    'unshare --user true',
    'cat /proc/1/environ',
    'cat /etc/shadow',
    'test -w /proc/sys/kernel/core_pattern',
    'ls /sys/class',
    call('ctypes.CDLL(None).syscall(425, 1, ctypes.create_string_buffer(120)) >= 0'), // io_uring_setup
    call('socket.socket(socket.AF_VSOCK)'),
  ]);
});

test('nothing outlives the launcher, even after SIGKILL, and the log is sealed', async (t) => {
  const user = createBoxUser(t);
  const box = user.startBox("trap '' HUP TERM; setsid sleep 100 & echo up; wait");
  await box.printed('stdout', /up/);
  const family = await user.outside(
    `tree() { for p in $(pgrep -P $1); do echo $p; tree $p; done; }; tree ${box.child.pid}`,
  );
  const isAlive = (pid) => existsSync(`/proc/${pid}/fd/0`) || existsSync(`/proc/${pid}/cwd`);

  assert.ok(family.trim().split('\n').length >= 6, family);
  await box.stop('SIGKILL');
  await waitFor('every process to end', () => !family.trim().split('\n').some(isAlive));
  assert.equal(user.lastRecords().at(-1).event, 'stop');
});

test('a box that would leak a file or a port runs nothing', async (t) => {
  const user = createBoxUser(t);
  const shareState = alsoMounting(dirname(user.home), dirname(user.home));

  assert.match(
    await boxWithBubblewrap(user, 'exec $BWRAP "${@/--unshare-net/--unshare-ipc}"'),
    /can reach a port outside/,
  );
  assert.match(await boxWithBubblewrap(user, shareState), /can read .*which is outside/);
});

test('a mount that was lost or swapped while the box was built runs nothing', async (t) => {
  const user = createBoxUser(t);
  await user.outside('git init -q; mkdir -p .dsh a/b; git config core.hooksPath a/b');
  const [git, folder, settings] = ['.git', 'a', '.dsh'].map((path) => join(user.workspace, path));

  assert.match(await boxWithBubblewrap(user, alsoMounting(git, git, '--bind')), /\.git changed while the box was being built/);
  assert.match(await boxWithBubblewrap(user, alsoMounting(folder, folder)), /a\/b changed while/);
  assert.match(await boxWithBubblewrap(user, alsoMounting(folder, settings)), /\.dsh changed while/);
});

test('what is mounted in a read-only folder is read-only too, and no mount takes devices or setuid', async (t) => {
  const user = createBoxUser(t);
  const inner = dirname(user.write('shown/inner/a', ''));
  const boxed = `! touch ${inner}/new && ! echo >null && ! grep -v nosuid /proc/mounts && cat ${inner}/file`;
  const script = `mount -t tmpfs none ${inner}; echo seen >${inner}/file; touch null; mount --bind /dev/null null
    exec ${quoted(LAUNCHER)} --read ${dirname(inner)} --exec sh -c '${boxed}'`;

  assert.equal(outputOf(await user.run('unshare', ['-rm', 'sh', '-ec', script])), 'seen\n');
});

test('what the host mounts in a read-only folder during the run cannot be changed', async (t) => {
  const script = `mkdir ../media; mount -t tmpfs --make-shared none ../media; mkdir ../media/disk; mkfifo ../go
    ${LAUNCHER} --read ../media --exec sh -c 'echo up; read _; mkdir ../media/disk/new; echo tried' <../go |
      { exec 3>../go; read _; mount -t tmpfs none ../media/disk; echo >&3; cat; ls ../media/disk; }`;

  assert.equal(outputOf(await createBoxUser(t).run('unshare', ['-rm', 'sh', '-ec', script])), 'tried\n');
});

test('a device of the host may be a link to another', async (t) => {
  const script = `mkdir ../dev; cd ../dev; ln -s urandom random; ln -s /proc/self/fd fd
    for name in null zero full urandom tty; do touch $name; mount --bind /dev/$name $name; done
    mount --rbind . /dev; cd - >/dev/null; exec ${LAUNCHER} --exec sh -c 'head -c3 /dev/random | wc -c'`;

  assert.equal(outputOf(await createBoxUser(t).run('unshare', ['-rm', 'sh', '-ec', script])), '3\n');
});

test('our own folders are hidden in one that is shown, even on the first run', async (t) => {
  const user = createBoxUser(t);
  const shown = dirname(user.write('shown/a', ''));
  const box = user.startBox(`echo up; read _; find ${shown} -type f`, {
    flags: ['--read', shown],
    env: { XDG_CONFIG_HOME: join(shown, 'config'), XDG_STATE_HOME: join(shown, 'state') },
  });

  await box.printed('stdout', /up/);
  user.write('shown/config/dsh-airlock/stored-meanwhile', 'key');
  box.child.stdin.end('\n');
  assert.equal(outputOf(await box.ended()), `up\n${shown}/a\n`);
});

test('/dev has the usual devices, shared memory and terminals of its own, and nothing else', async (t) => {
  const script = `ls /dev /dev/pts | xargs; head -c1 /dev/urandom >/dev/shm/a; echo >/dev/null
    python3 -c 'import os; print(os.ttyname(os.openpty()[1]))'`;

  assert.equal(
    await createBoxUser(t).inBox(script),
    '/dev: fd full null ptmx pts random shm stderr stdin stdout tty urandom zero /dev/pts: ptmx\n/dev/pts/0\n',
  );
});

test('where user namespaces are forbidden, the message has the remedy and nothing runs', async (t) => {
  const user = createBoxUser(t);
  const forbid = `echo 0 >/proc/sys/user/max_user_namespaces; exec ${quoted(LAUNCHER)} --exec echo ran`;
  const asOnUbuntu = 'echo "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted" >&2; exit 1';

  const { status, stdout, stderr } = await user.run('unshare', ['-r', 'sh', '-ec', forbid]);
  assert.deepEqual([status, stdout], [125, '']);
  assert.match(stderr, /user namespaces \(cannot make[^]*dsh-airlock-apparmor/);
  assert.match(await boxWithBubblewrap(user, asOnUbuntu), /RTM_NEWADDR[^]*dsh-airlock-apparmor/);
  assert.match((await user.box('true', { env: { PATH: user.home } })).stderr, /apt install bubblewrap/);
});

test('without Landlock, sockets of the host are covered, and outsiders cannot be signalled', async (t) => {
  const user = createBoxUser(t);
  await user.inBox('true');
  user.write('reference/a', '');
  user.write(join(user.config, 'permissions.yaml'), 'rules: [{path: ~/reference, allow: [read]}]');
  const places = [join(user.workspace, 'moved'), join(user.fakeHome, 's'), join(user.home, 'reference/s')];
  listenOn(t, join(user.workspace, 's'));
  for (const place of places.slice(1)) listenOn(t, place);
  await user.outside(`mv s moved; ${places.map(dial).join(';')}`);

  const script = `${places.map((place) => `${dial(place)} || echo refused`).join(';')}; kill -0 0 || echo refused`;
  const result = await user.run(WITHOUT_LANDLOCK, [LAUNCHER, '--exec', 'sh', '-c', script]);
  assert.equal(outputOf(result), 'refused\n'.repeat(4));
});

test('as far as Landlock goes here, later sockets, the process group and standard input are safe', async (t) => {
  const user = createBoxUser(t);
  const version = Number(await user.outside(LANDLOCK_VERSION));
  const socket = join(user.workspace, 'late');
  const input = user.write('input', 'mine');
  const inner = user.write(
    'work/inner.sh',
    `trap '' USR1; kill -USR1 0; echo theirs >/dev/stdin; echo up
    until test -S late; do sleep 0.02; done; ${dial(socket)} && echo reached || echo refused`,
  );
  const outer = `trap 'echo signalled' USR1; ${quoted(LAUNCHER)} --exec sh ${inner} <${input}; :`;
  const box = user.start('sh', ['-c', outer], { detached: true });
  await box.printed('stdout', /up/);

  listenOn(t, socket);
  assert.equal(outputOf(await box.ended()), `up\n${version >= 9 ? 'refused' : 'reached'}\n`);
  assert.equal(readFileSync(input, 'utf8') === 'mine', version >= 3);
});

test("without Landlock, nothing runs if the host's sockets cannot be listed", async (t) => {
  const script = 'mount -t tmpfs none /proc/$$/net; exec "$@" --exec echo ran';
  const words = ['-rm', 'sh', '-ec', script, 'sh', WITHOUT_LANDLOCK, LAUNCHER];
  const { stdout, stderr } = await createBoxUser(t).run('unshare', words);

  assert.equal(stdout, '');
  assert.match(stderr, /nothing was run: cannot read \/proc\/net\/unix/);
});

test("the launcher's memory holds no key that it has taken over", async (t) => {
  const user = createBoxUser(t);
  user.write(join(user.fakeHome, '.dsh/.credentials.yaml'), 'A_KEY: a-long-start-before-the-hidden-one\n');
  user.write(join(user.fakeHome, '.dsh/.env'), 'B_KEY=a-long-start-before-the-hidden-two\n');
  const run = user.startBox('echo up; cat');
  await run.printed('stdout', /up/);

  // AddressSanitizer's own mappings are the huge ones.
  const memory = openSync(`/proc/${run.child.pid}/mem`);
  const regions = [...readFileSync(`/proc/${run.child.pid}/maps`, 'utf8').matchAll(/^(\w+)-(\w+) rw/gm)]
    .map(([, start, end]) => [BigInt(`0x${start}`), Number(BigInt(`0x${end}`) - BigInt(`0x${start}`))])
    .filter(([, size]) => size < 2 ** 26)
    .map(([position, size]) => {
      const bytes = Buffer.alloc(size);
      readSync(memory, bytes, { position });
      return bytes;
    });
  closeSync(memory);
  const holds = (text) => regions.some((bytes) => bytes.includes(text));
  assert.deepEqual([holds('.dsh/.credentials.yaml'), holds('hidden-one'), holds('hidden-two')], [true, false, false]);
});
