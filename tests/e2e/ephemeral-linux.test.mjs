// The overlay, and an apply that strace interrupts at chosen system calls.
import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, readFileSync, readdirSync, readlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import test from 'node:test';

import { createDshUser } from './support/dsh.mjs';
import { WAYS, createEphemeralUser, idIn, treeOf } from './support/ephemeral.mjs';
import { LAUNCHER, PROXY, outputOf } from './support/programs.mjs';
import { waitFor } from './support/wait.mjs';
import { enter, startWeb } from './support/web.mjs';

const RENAME = '?renameat,?renameat2';

function startApply(user, id, calls, injection, action = '--apply') {
  const words = ['-D', '-f', '-o', join(user.home, 'trace'), '-e', `inject=${calls}:${injection}`];
  // LeakSanitizer cannot work under a tracer.
  return user.start('strace', [...words, LAUNCHER, action, id], { env: { ASAN_OPTIONS: 'detect_leaks=0' } });
}

/** Resolves once the helper that applies has stopped, just before it replaces its first file. */
async function startStoppedApply(user, id) {
  const apply = startApply(user, id, 'fchownat', 'signal=STOP:when=1');
  const [, helper] = await waitFor('it to stop', () => {
    const hasTrace = readdirSync(user.home).includes('trace');
    return hasTrace && /^(\d+) +--- stopped by SIGSTOP/m.exec(readFileSync(join(user.home, 'trace'), 'utf8'));
  });
  return { apply, resume: () => process.kill(Number(helper), 'SIGCONT') };
}

/** Hands the user's home to one whom modes bind, even if the tests run as root. */
async function becomeOrdinary(user, cwd) {
  const bin = join(user.home, 'bin');
  mkdirSync(bin);
  for (const program of [LAUNCHER, PROXY]) copyFileSync(program, join(bin, basename(program)));
  const nobody = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  if (nobody.uid) await user.outside(`chown -R 65534:65534 ${dirname(user.home)}`);
  const launch = (...words) =>
    user.run(join(bin, 'dsh-airlock'), words, { ...nobody, cwd, env: { PATH: '/usr/bin:/bin', DSH_AIRLOCK_ROOT: '' } });
  return { nobody, launch };
}

for (const [name, way] of Object.entries(WAYS)) {
  test(`on ${name}, changes in read-only folders are applied, and those stay read-only`, async (t) => {
    const user = createEphemeralUser(t);
    await user.outside(`mkdir -p kept gone/inner opened; echo 1 | tee kept/a kept/b gone/inner/c; chmod -R a-w *`);
    const { launch } = await becomeOrdinary(user, user.workspace);
    const script = `chmod -R u+w kept gone; echo 2 >kept/a; mv kept/b kept/c; mkdir kept/d; rm -r gone
      chmod -R a-w kept; chmod 700 opened`;

    outputOf(await launch('--apply', idIn((await launch(...way, '--exec', 'sh', '-ec', script)).stderr)));
    const expected = { kept: '555', 'kept/a': '444 2\n', 'kept/c': '444 1\n', 'kept/d': '755', opened: '700' };
    assert.deepEqual(treeOf(user.workspace), expected);
    await user.outside('chmod u+w kept');
  });
}

test('an ordinary user gets an overlay at the usual path, and applies what the box has locked', async (t) => {
  const user = createEphemeralUser(t);
  const cwd = join(user.home, 'a,b:c\\');
  user.write(join(cwd, 'old/file'), '1');
  const { nobody, launch } = await becomeOrdinary(user, cwd);

  const script = `id -u; stat -f -c %T .; pwd; rm -r old; mkdir old ~/d; echo 2 >old/new; touch ~/d/f
    chmod 0 old/new old ~/d`;
  const run = await launch('--ephemeral', '--exec', 'sh', '-ec', script);
  assert.equal(outputOf(run), `${nobody.uid ?? process.getuid()}\noverlayfs\n${cwd}\n`);
  outputOf(await launch('--apply', idIn(run.stderr)));
  assert.deepEqual(treeOf(cwd), { old: '700', 'old/new': '400 2\n' });
  assert.deepEqual(user.runFolders(), []);
});

test('where an overlay would not work, every file is copied, and the cause is named', async (t) => {
  const user = createEphemeralUser(t);
  mkdirSync(join(user.workspace, 'mounted'));

  for (const [mount, cause] of [
    ['-t tmpfs none', /mounted has another owner or group, or lies on another disk/],
    ['--bind mounted', /cannot mount an overlay/],
  ]) {
    const script = `mount ${mount} mounted; echo 1 >mounted/a; "$0" --ephemeral --exec sh -c 'cat mounted/a; rm mounted/a'; cat mounted/a`;
    const result = await user.run('unshare', ['-rm', 'sh', '-ec', script, LAUNCHER]);
    assert.equal(outputOf(result), '1\n1\n');
    assert.match(result.stderr, /copying every file[^]*deleted {2}mounted\/a/);
    assert.match(result.stderr, cause);
  }
});

test('a full copy keeps what the workspace hides, and shows nothing of the real one', async (t) => {
  const user = createEphemeralUser(t, WAYS['a full copy']);
  const cwd = join(user.home, 'all/Documents');
  const env = { HOME: join(user.home, 'all/me') };
  user.write(join(cwd, 'dsh-projects/other/secret'), '');
  user.write(join(cwd, 'rules.yaml'), 'allow: []\n');
  await user.outside(`mkdir ../all/me; ln -s ../Documents ../all/me/; ln -s /etc ${cwd}/planted`);
  const options = (...flags) => ({ cwd, env, flags: [...WAYS['a full copy'], ...flags] });

  await user.assertRefused(['cat dsh-projects/other/secret', 'echo >>rules.yaml'], options('--allowlist', 'rules.yaml'));
  assert.match((await user.box('true', options('--read', 'planted'))).stderr, /a link that the box could have made/);

  user.write('shown/work/a', '');
  await user.assertRefused([`cat ${user.home}/shown/work/a`], {
    cwd: join(user.home, 'shown/work'),
    flags: [...WAYS['a full copy'], '--read', '..'],
  });
});

test('the web UI works on a copy, and its browser starts outside the overlay', async (t) => {
  const user = await createDshUser(t);
  const seen = user.write('seen', '');
  user.write('bin/xdg-open', `#!/bin/sh\nreadlink /proc/self/ns/user >${seen}\n`, { mode: 0o755 });
  const env = { DSH_AIRLOCK_NO_BROWSER: '', PATH: `${user.home}/bin:${user.env.PATH}` };
  const { program, url } = await startWeb(t, user, [...user.localModel, '--ephemeral'], env);

  const namespace = await waitFor('the opener', () => readFileSync(seen, 'utf8').trim());
  assert.equal(namespace, readlinkSync('/proc/self/ns/user'));
  const { call } = await enter(t, url);
  assert.equal((await call('workspace.list')).value.items[0].path, user.workspace);
  assert.match((await program.stop('SIGINT')).stderr, /ephemeral run \w+ changed nothing/);
});

test('an apply that is killed, or fills the disk, loses nothing, and the next one finishes it', async (t) => {
  const user = createEphemeralUser(t);
  await user.outside(`git init -q; mkdir folder; echo 1 | tee a b file folder/f; git add .; git commit -qm First`);
  const { id, stdout } = await user.ephemeral(`rm -r file folder b; mkdir file; echo 2 | tee a file/f >folder
    git add .; git commit -qm Second; git gc -q; git rev-parse HEAD`);
  const assertSound = async () => {
    assert.match(user.read('a'), /^[12]\n$/);
    await user.outside('git rev-list --objects HEAD');
  };

  const full = await startApply(user, id, 'fchmod', 'error=ENOSPC').ended();
  assert.match(full.stderr, /No space left on device/);
  assert.equal(full.status, 1);
  await assertSound();

  // The helper dies at its second rename. So each attempt gets one file further.
  let kills = 0;
  for (; /ended early/.test((await startApply(user, id, RENAME, 'signal=KILL:when=2').ended()).stderr); kills++) {
    await assertSound();
  }
  assert.ok(kills > 5);
  assert.equal(await user.outside('git status -s; git rev-parse HEAD; find . -name ".airlock-*"'), stdout);
  assert.deepEqual(user.runFolders(), []);
});

test('a renamed file keeps its old name if the new one cannot be written', async (t) => {
  const user = createEphemeralUser(t);
  await user.outside('echo 1 >a');
  const { id } = await user.ephemeral('mv a b');

  assert.equal((await startApply(user, id, 'fchmod', 'error=ENOSPC').ended()).status, 1);
  assert.deepEqual(readdirSync(user.workspace), ['a']);
});

test('an apply that is killed is still followed by the search for hooks', async (t) => {
  const user = createEphemeralUser(t);
  const { id } = await user.ephemeral('mkdir -p b/objects b/refs b/hooks; touch b/hooks/pre-commit z');
  user.write('work/b/HEAD', 'ref: refs/heads/main\n');

  const { stderr } = await startApply(user, id, RENAME, 'signal=KILL:when=2').ended();
  assert.match(stderr, /did not finish[^]*b\/hooks\/pre-commit: a new hook/);
});

test('if only the launcher is killed, the run stays locked and the search waits for the helper', async (t) => {
  const user = createEphemeralUser(t);
  await user.outside('echo 1 >a');
  const { id } = await user.ephemeral('echo 2 >a; mkdir -p b/objects b/refs b/hooks; touch b/hooks/pre-commit');
  user.write('work/b/HEAD', 'ref: refs/heads/main\n');

  const { apply, resume } = await startStoppedApply(user, id);
  const ended = apply.stop('SIGKILL');
  try {
    await waitFor('the watchdog to wait for the helper', () => /poll\(.*, 1, (-1|NULL)/.test(user.read('../trace')));
    assert.match((await user.launcher(['--drop', id])).stderr, /is in use/);
  } finally {
    resume();
  }
  assert.match((await ended).stderr, /was killed[^]*b\/hooks\/pre-commit: a new hook/);
});

test('a file that changes on either side in the middle of an apply is held back', async (t) => {
  const user = createEphemeralUser(t);
  await user.outside('echo 1 | tee a b c');
  const { id } = await user.ephemeral('echo box | tee a b; rm c');

  const { apply, resume } = await startStoppedApply(user, id);
  await user.outside(`echo outside | tee a c ${user.state}/ephemeral/${id}/kept${user.workspace}/b`);
  resume();
  const { status, stderr } = await apply.ended();
  assert.deepEqual([status, ...['a', 'b', 'c'].map(user.read)], [1, 'outside\n', '1\n', 'outside\n']);
  assert.match(stderr, /b: the copy changed after it was listed/);
});

test('a diff that fails is not taken for no difference', async (t) => {
  const user = createEphemeralUser(t);
  const { id } = await user.ephemeral('echo 1 >a');

  const { status, stderr } = await startApply(user, id, 'execve', 'error=EACCES', '--diff').ended();
  assert.match(stderr, /diff failed, so not every change is shown/);
  assert.equal(status, 2);
});
