// What the boxes of dsh's commands do only on Linux.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, readlinkSync, rmSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { test } from 'node:test';

import { createBoxUser, dial } from './support/box.mjs';
import { defer } from './support/cleanup.mjs';
import { assertRecord } from './support/log.mjs';
import { outputOf } from './support/programs.mjs';
import { asCommand, installTool, startWithBroker } from './support/broker.mjs';
import { temporaryFolder } from './support/user.mjs';
import { waitFor } from './support/wait.mjs';

const until = (condition) => `until ${condition}; do sleep 0.02; done`;
const serve = (port) => `python3 -m http.server -b 127.0.0.1 ${port} >/dev/null 2>&1 &`;
const reach = (port) => `(echo >/dev/tcp/127.0.0.1/${port}) 2>/dev/null`;

test("an ordinary user's commands share a loopback that is not dsh's, and end with the launcher", async (t) => {
  const user = createBoxUser(t);
  const tool = installTool(user);
  user.write('work/data/a', '');
  const nobody = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  if (nobody.uid) await user.outside(`chown -R 65534:65534 ${dirname(user.home)}`);
  const options = { ...nobody, env: { PATH: '/usr/bin:/bin', DSH_AIRLOCK_ROOT: '' } };
  const words = [`-d:${user.workspace}/data`, '-x:/usr/bin/uniq', 'publish:18457'];
  const { inFirstBox, succeeds, refuses, program } = startWithBroker(user, tool, words, options);

  await inFirstBox(`${serve(8001)} ${until(reach(8001))}; echo from dsh >/tmp/note; getent hosts a.example`);
  await succeeds(`${serve(18457)} ${until(reach(18457))}; touch b; rm b`);
  await refuses([reach(8001), 'rm data/a', 'uniq /dev/null', 'echo >/dev/tcp/b.example/22']);
  assert.match(await succeeds('id -u; cat /tmp/note; grep CapEff /proc/self/status'), new RegExp(`^${nobody.uid ?? process.getuid()}\nfrom dsh\n.*0{16}`));
  await succeeds(reach(18457), { readOnly: true });
  await succeeds(`${reach(18457)} #granted`);
  await user.outside(dial(18457));

  // The pipe closes only once the granted command's job has gone.
  assert.equal((await inFirstBox(`${asCommand('setsid sleep 1000 & echo left #granted')} | cat`)).output, 'left\n');

  // This job holds the launcher's output open, and stop() waits for that to close.
  await succeeds('setsid sleep 1000 &');
  await program.stop('SIGKILL');
  const records = user.lastRecords();
  assertRecord(records, { event: 'dns', host: 'a.example', source: 'dsh' });
  assertRecord(records, { event: 'dns', host: 'b.example', source: 'command' });
  assertRecord(records, { event: 'direct', host: 'b.example', source: 'command' });
});

test('a rule follows a file that is replaced from outside, and a command with no box does not run', async (t) => {
  const user = createBoxUser(t);
  const token = user.write('work/token', 'old');
  const words = [`-r:${token}`, 'granted', '+w:/usr'];
  const { refuses, command, end } = startWithBroker(user, installTool(user), words);

  await refuses(['cat token']);
  await user.outside('sed -i s/old/new/ token');
  await refuses(['cat token']);

  // As git does it. On ext4 a new file soon gets the number of one that has gone.
  await user.outside(`number=$(stat -c %i token); rm token
    for name in $(seq 100); do printf new >$name; [ $(stat -c %i $name) != $number ] || break; done; mv $name token`);
  await refuses(['cat token']);

  const { status, output } = await command('echo ran >token #granted');
  assert.equal(status, 125);
  assert.match(output, /^dsh-airlock shell runner: .*read-only in every box/);
  assert.equal(readFileSync(token, 'utf8'), 'new');
  outputOf(await end());
});

test('renaming carries no right from one folder to another', async (t) => {
  const user = createBoxUser(t);
  // Not under /tmp, where create cannot be denied.
  const inbox = temporaryFolder(t, '/var/tmp');
  for (const path of ['work/build/a', `${inbox}/old/a`]) user.write(path, '');
  const words = [`-d:${user.workspace}`, `+d:${user.workspace}/build`, `+rwdx:${inbox}`, `-c:${inbox}`, `+c:${inbox}/old`];
  const { succeeds, refuses, end } = startWithBroker(user, installTool(user), words);
  const exchange = (from, to) =>
    `python3 -IS -c 'import ctypes; raise SystemExit(ctypes.CDLL(None).renameat2(-100, b"${from}", -100, b"${to}", 2))'`;

  await succeeds('rm build/a; mv build source; touch source/a');
  await succeeds(`cd ${inbox}; mkdir -p old/new/folder; ${exchange('old/a', 'old/new')}`);
  await user.outside(`touch ${inbox}/plain`);
  await refuses(['rm source/a', `cd ${inbox}; ${exchange('plain', 'old/a')}`]);
  outputOf(await end());
});

test('a link that a command plants neither widens a rule nor steers a mount', async (t) => {
  const user = createBoxUser(t);
  const elsewhere = mkdtempSync('/tmp/airlock-test-');
  defer(t, () => rmSync(elsewhere, { recursive: true }));
  user.write('private/a', '');
  const words = [`+r:${user.workspace}/later`, 'granted', `+r:${elsewhere}`];
  const { succeeds, refuses, command, end } = startWithBroker(user, installTool(user), words);

  await succeeds(`ln -s ${user.home}/private later; ln -s ${user.workspace} ${elsewhere}`);
  await refuses(['cat later/a']);
  assert.match((await command('echo ran #granted')).output, /^dsh-airlock shell runner: .*only from the next run/);
  outputOf(await end());
});

test('a rule that Linux cannot enforce stops the run', async (t) => {
  const user = createBoxUser(t);
  const tool = installTool(user);
  const data = dirname(user.write('work/data/a', ''));
  const withoutLandlock = resolve(process.env.AIRLOCK_BIN, '../tests/without_landlock');
  const cases = [
    [[tool, 'echo ran', `-c:${data}`, 'alone'], /cannot deny create/],
    [[tool, 'echo ran', '-x:/usr/bin', 'alone'], /name the programs/],
    [[withoutLandlock, tool, asCommand('echo ran'), `-d:${data}`], /Landlock/],
  ];
  for (const [[program, ...words], cause] of cases) {
    const { status, stdout, stderr } = await user.run(program, words);
    assert.deepEqual([status, stdout], [2, ''], stderr);
    assert.match(stderr, cause);
  }
});

/** The copies of itself that a program has forked. One of the launcher's checks the workspace. */
function forksOf({ pid }) {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g);
  const forks = children.filter((child) => readlinkSync(`/proc/${child}/exe`) === readlinkSync(`/proc/${pid}/exe`));
  assert.ok(forks.length);
  return forks;
}

/** 'ended', 'waiting' in a poll that has no time limit, or 'busy'. */
function stateOf(pid) {
  const endlessPoll = process.arch === 'x64' ? /^7 \S+ \S+ 0xf{8}/ : /^73 \S+ \S+ 0x0 /;
  try {
    if (/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))) return 'ended';
    return endlessPoll.test(readFileSync(`/proc/${pid}/syscall`, 'utf8')) ? 'waiting' : 'busy';
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes(error.code)) return 'ended';
    if (['EACCES', 'EPERM'].includes(error.code)) return 'busy'; // it is exiting
    throw error;
  }
}

// A box that starves the machine can run on for a while. Here its first stage is held, and nothing else ends it.
for (const [which, words] of Object.entries({ "the launcher's box": ['alone'], "the commands' box": [] })) {
  test(`after SIGKILL, the workspace is checked only once ${which} has ended`, async (t) => {
    const user = createBoxUser(t);
    const lingering = `#!/bin/bash
      exec ${(await user.outside('command -v bwrap')).trim()} "\${@/--die-with-parent/--unshare-ipc}"`;
    const folder = dirname(user.write('fake/bwrap', lingering, { mode: 0o755 }));
    const env = { PATH: `${folder}:${process.env.PATH}` };
    // In a user namespace of ours, Yama lets us see the system calls of an orphan.
    const tool = user.write('watched', `#!/bin/sh\nexec unshare --map-current-user '${installTool(user)}' "$@"`, { mode: 0o755 });
    const { succeeds, program } = startWithBroker(user, tool, words, { env });
    const plant = `${until('test -e killed')}; git init -q; cp /bin/true .git/hooks/pre-push; touch planted`;

    const namespace = await succeeds(`setsid sh -c '${plant}' >/dev/null 2>&1 & readlink /proc/self/ns/pid`);
    const stage = Number(
      await user.outside(`for it in $(pgrep -f '^/run/dsh-airlock/dsh-airlock --init'); do
        [ "$(readlink /proc/$it/ns/pid)" != '${namespace.trim()}' ] ||
          awk '/^NSpid/ && $NF == 1 { print $2 }' /proc/$it/status || :
      done`),
    );
    assert.ok(stage);
    const forks = forksOf(program.child);
    process.kill(stage, 'SIGSTOP');
    try {
      program.child.kill('SIGKILL');
      await waitFor('the launcher to die', () => program.child.signalCode);
      await waitFor('the check to be put off, or made', () => {
        const states = forks.map(stateOf);
        return states.includes('waiting') || states.every((state) => state === 'ended');
      });
      await user.outside(`touch killed; ${until('test -e planted')}`);
    } finally {
      process.kill(stage, 'SIGCONT');
    }
    await program.printed('stderr', /pre-push: a new hook/);
  });
}
