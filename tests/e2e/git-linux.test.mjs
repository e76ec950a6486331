// The mediator, which writes git's folders for a Linux box; and the check after a kill or on a full disk.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';

import { createBoxUser } from './support/box.mjs';
import { mountDisk } from './support/disk.mjs';
import { createRepository, startShell } from './support/git.mjs';
import { LAUNCHER } from './support/programs.mjs';
import { quoted } from './support/quoting.mjs';
import { waitFor } from './support/wait.mjs';

const asGit = (line) => `git airlock-exec sh -ec ${quoted(`cd .git; ${line}`)}`;
const python = (code) => `python3 -c ${quoted(`import os; ${code}`)}`;

test('git works by any path, and so does a line that names its folder; other programs only read there', async (t) => {
  const user = await createRepository(t);
  user.write('work/script', 'touch .git/index.lock');

  await user.assertRefused(['sh script']);
  await user.inBox('sh script; rm .git/index.lock; echo a >>.git/info/exclude');
  await user.inBox('env -i /usr/bin/git commit -q --allow-empty -m Second --author "A <a@b>" 2>&1 | grep -q "who you are"');
  await user.inBox('PATH=/usr/bin git commit -q --allow-empty -m Second; git init -q --bare b; git push -q b main; git airlock-exec sh script');
});

test('a process that acts as git can change nothing that git obeys, by any call', async (t) => {
  const user = await createRepository(t);
  const before = await user.outside('mkdir .git/modules; git init -q --bare .git/modules/a; cksum .git/config .git/HEAD');
  await user.inBox(asGit('echo evil >file; mkdir folder; chmod 600 file; touch -d yesterday file; ln file twin; mv twin folder; test -w file'));

  await user.assertRefused(
    [
      ...['config', 'HEAD', 'commondir', 'hooks/pre-push', 'modules/a/config', 'CONFIG', 'con\ufb01g', 'folder/../config'].flatMap((name) => [
        `echo evil >>${name}`,
        python(`os.rename("file", "${name}")`),
      ]),
      ...['config', 'HEAD', 'hooks', 'objects', 'refs', 'modules', 'modules/a'].flatMap((name) => [`mv ${name} moved`, `chmod 0 ${name}`]),
      'rm config',
      'ln config twin',
      'ln file commondir',
      'mkdir commondir',
      'ln -s config link',
      'mkfifo pipe',
      'echo evil >config.lock',
      python('os.open("folder", os.O_CREAT)'),
      python('os.open("folder", os.O_PATH | os.O_CREAT); os.open("folder/../config", os.O_WRONLY)'),
      'set -C; echo evil >HEAD.lock; mv HEAD.lock HEAD',
      'set -C; cat HEAD >HEAD.lock; mv HEAD.lock config || { rm HEAD.lock; false; }',
      'ls /proc/1/fd/*/',
    ].map(asGit),
  );
  // A lock that is still open after it has been checked leads nowhere.
  await user.inBox(asGit(python(`fd = os.open("config.lock", os.O_RDWR | os.O_CREAT | os.O_EXCL)
os.write(fd, open("config", "rb").read()); os.rename("config.lock", "config"); os.write(fd, b"evil")`)));
  assert.equal(await user.outside('cksum .git/config .git/HEAD; git status -s'), before);
});

test('no command gets the writable mount', async (t) => {
  const user = await createRepository(t);

  assert.equal(await user.inBox('for fd in /proc/$$/fd/*; do [ ! -d $fd ] || echo $fd; done'), '');
});

test('a rule against deleting holds in the git folder too', async (t) => {
  const user = await createRepository(t);
  user.write('.config/dsh-airlock/permissions.yaml', 'rules: [{path: ./.git/info, deny: [delete]}]');

  await user.assertRefused(['rm info/exclude', 'mv info/exclude moved', 'mv info moved', 'touch a; mv a info/exclude'].map(asGit));
  await user.inBox('git commit -q --allow-empty -m Next');
});

test('an included file that the user has replaced has lost its mount, and is watched', async (t) => {
  const user = await createRepository(t);
  await user.outside('git config -f shared alias.mine "!true"; git config include.path ../shared');
  const box = startShell(user);
  await box.succeeds('true');

  await user.outside('git config -f shared pull.ff only');
  await box.succeeds('git config -f shared core.pager evil');
  await waitFor('the disarming', () => readdirSync(user.workspace).some((name) => /^shared\.airlock-\w+$/.test(name)));
  await box.end();
  assert.equal(await user.outside('git mine; git config pull.ff; ! git config core.pager'), 'only\n');
});

test("the lock of the user's git can be neither written nor swapped", async (t) => {
  const user = await createRepository(t);
  user.write('work/.git/config.lock', 'theirs');

  await user.assertRefused(['git config user.name Other', ...['echo >>config.lock', 'rm config.lock', 'mv config.lock config'].map(asGit)]);
  assert.equal(await user.outside('cat .git/config.lock'), 'theirs');
});

test('many gits at once lose no setting and no commit', async (t) => {
  const user = await createRepository(t);

  await user.inBox(`for n in $(seq 12); do
    (until git config branch.b$n.merge x 2>/dev/null; do :; done; git branch b$n $(git commit-tree -m $n HEAD:)) & done; wait`);
  assert.equal(await user.outside('git fsck; git config --get-regexp ^branch | wc -l; git branch | wc -l'), '12\n13\n');
});

test('without the mediator, what gets into the git folder is disarmed while the box runs', async (t) => {
  const user = await createRepository(t, { way: 'by drafts' });
  const box = startShell(user);

  await box.succeeds('echo /tmp >.git/commondir');
  await waitFor('the disarming', () => !existsSync(join(user.workspace, '.git/commondir')));
});

test('what keeps the place of a missing file is committed by nobody, and goes with the last run', async (t) => {
  const user = await createRepository(t, { settings: '[core]\nhooksPath = tools/hooks\n' });
  const excluded = await user.outside('cat .git/info/exclude');
  await user.outside('git config include.path ../local');
  const [first, second] = [startShell(user), startShell(user)];
  for (const box of [first, second]) assert.equal(await box.succeeds('git add -A; git status --porcelain'), '');

  assert.equal(await user.outside('git status --porcelain'), '');

  await first.end();
  assert.notEqual((await second.step('echo >local || mkdir -p tools/hooks/a')).status, 0);
  assert.equal(await second.succeeds('mkdir -p src/hooks; touch src/local src/hooks/a tools/a; git add -A; git ls-files'), 'src/hooks/a\nsrc/local\ntools/a\n');
  await second.end();
  assert.equal(await user.outside('ls -A . tools; cat .git/info/exclude'), `.:\n.git\nsrc\ntools\n\ntools:\na\n${excluded}`);
});

const childrenOf = (pid) => (readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? []).map(Number);
const descendantsOf = (pid) => [pid, ...childrenOf(pid).flatMap(descendantsOf)];

function signalAll(program, signals) {
  const all = descendantsOf(program.child.pid);
  for (const signal of signals) {
    for (const pid of all) {
      try {
        process.kill(pid, signal);
      } catch {
        // It has gone with its parent.
      }
    }
  }
  return program.ended();
}

async function killAllAfter(user, script, options) {
  const box = startShell(user, options);
  await box.succeeds(script);
  await signalAll(box.program, ['SIGSTOP', 'SIGKILL']);
}

const PLANT = 'git init -q a; touch a/.git/hooks/pre-commit';

test('if all our processes are killed, the next start finishes the check, in any workspace', async (t) => {
  const user = await createRepository(t, { settings: '[core]\nhooksPath = missing\n' });
  const hook = join(user.workspace, 'a/.git/hooks/pre-commit');
  await killAllAfter(user, PLANT);
  await user.outside('mkdir ../other; git config alias.mine "!true"');
  assert.ok(existsSync(hook));

  const options = { cwd: join(user.home, 'other') };
  assert.match((await user.box('true', options)).stderr, /an earlier run was killed.*\/work,\n.*\n +a\/.git\/hooks\/pre-commit: a new hook\n/);
  assert.ok(!existsSync(hook));
  assert.equal(await user.outside('git mine; ls'), 'a\n');
  assert.doesNotMatch((await user.box('true', options)).stderr, /killed/);
});

test('that check only names what changed long after the kill', async (t) => {
  const user = await createRepository(t);
  await killAllAfter(user, PLANT);
  const checks = join(user.state, 'checks');
  utimesSync(join(checks, readdirSync(checks)[0]), 1, 1);

  assert.match((await user.box('true')).stderr, /unless you changed them:\n +a\/.git\/hooks\/pre-commit/);
  assert.ok(existsSync(join(user.workspace, 'a/.git/hooks/pre-commit')));
});

test('a check that an earlier release left, in one file, is finished too', async (t) => {
  const user = await createRepository(t);
  await killAllAfter(user, PLANT);
  const [scan, scope] = readdirSync(join(user.state, 'checks')).map((name) => join(user.state, 'checks', name));
  writeFileSync(scope, JSON.stringify({ ...JSON.parse(readFileSync(scan)), ...JSON.parse(readFileSync(scope)) }));
  rmSync(scan);

  assert.match((await user.box('true')).stderr, /a\/.git\/hooks\/pre-commit: a new hook/);
  assert.deepEqual(readdirSync(join(user.state, 'checks')), []);
});

test('the watchdog is confined; if it is killed the run ends, and another makes its search', async (t) => {
  const user = await createRepository(t);
  const box = startShell(user);
  await box.succeeds(PLANT);
  const launcher = box.program.child.pid;
  const proc = (pid, name) => readFileSync(`/proc/${pid}/${name}`, 'utf8');
  const filters = (pid) => Number(/Seccomp_filters:\s+(\d+)/.exec(proc(pid, 'status'))[1]);
  const confined = childrenOf(launcher).filter((pid) => proc(pid, 'cmdline') === proc(launcher, 'cmdline') && filters(pid) > filters(launcher));
  assert.equal(confined.length, 1);

  process.kill(confined[0], 'SIGKILL');
  const { status, stderr } = await box.program.ended();
  assert.equal(status, 125);
  assert.match(stderr, /pre-commit: a new hook[^]*watches git's hooks and settings died/);
  assert.ok(!existsSync(join(user.workspace, 'a/.git/hooks/pre-commit')));
});

test('a run that is under way is left to make its own check', async (t) => {
  const user = await createRepository(t);
  const box = startShell(user);
  await box.succeeds(PLANT);

  assert.doesNotMatch((await user.box('true')).stderr, /killed/);
  assert.match((await box.end()).stderr, /pre-commit: a new hook/);
});

test('what was disarmed is still told if all our processes get SIGTERM, as at a logout', async (t) => {
  const user = await createRepository(t, { way: 'by drafts' });
  const box = startShell(user);
  await box.succeeds('echo /tmp >.git/commondir');
  await waitFor('the disarming', () => !existsSync(join(user.workspace, '.git/commondir')));

  assert.match((await signalAll(box.program, ['SIGTERM'])).stderr, /commondir: it sends git to another folder/);
});

test('the repository above the workspace is left as it was, even after a kill', async (t) => {
  const user = await createRepository(t);
  const excluded = await user.outside('mkdir part ../other; git config include.path ../part/local; cat .git/info/exclude');
  const options = { cwd: join(user.workspace, 'part') };
  await killAllAfter(user, 'test -e local', options);

  await user.inBox('true', { cwd: join(user.home, 'other') });
  assert.equal(await user.outside('ls part; cat .git/info/exclude'), excluded);
});

test('a run that is ended at a question leaves no check behind', async (t) => {
  const user = await createRepository(t);
  const checks = join(user.state, 'checks');
  const program = user.startBox('rm -r src', { flags: ['--strict', '--ask'] });
  await waitFor('the scan', () => existsSync(checks) && readdirSync(checks).some((name) => readFileSync(join(checks, name)).length));
  program.child.kill('SIGINT');
  await program.ended();

  await user.inBox('true');
  assert.deepEqual(readdirSync(checks), []);
});

test('a full disk empties no settings, and leaves none in force that run a program', async (t) => {
  const disk = await mountDisk(t);
  const user = createBoxUser(t, [...disk.enter, LAUNCHER]);
  const textOf = (path) => readFileSync(disk.reach(join(disk.folder, path)), 'utf8');
  await user.run(disk.enter[0], [...disk.enter.slice(1), 'git', 'init', '--template=', disk.folder]);
  const before = textOf('.git/config');
  const box = startShell(user, { flags: ['--workspace', disk.folder] });
  await box.succeeds('git init -q --template= new; git -C new config core.pager evil');

  disk.fill();
  assert.notEqual((await box.step('git config user.name Other')).status, 0);
  assert.match((await box.end()).stderr, /new\/.git\/config: .*could not be put back/);
  assert.equal(textOf('.git/config'), before);

  const left = readdirSync(disk.reach(join(disk.folder, 'new/.git'))).filter((name) => name.startsWith('config'));
  assert.match(left.join(), /^config\.airlock-\w+$/);
  assert.match(textOf(`new/.git/${left[0]}`), /filemode[^]*evil/);
});
