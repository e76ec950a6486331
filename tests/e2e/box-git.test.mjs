// Nothing that the box leaves in a new repository is run by the user's git after the run.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';

import { createBoxUser } from './support/box.mjs';
import { createRepository } from './support/git.mjs';

test('everyday git works, and draws no remark', async (t) => {
  const user = await createRepository(t);
  const { status, stderr } = await user.box(`set -e; echo 1 >a; git add a; git commit -qm Second
    git checkout -qb side; echo 2 >a; git stash -q; git checkout -q main; git branch -qd side; git gc -q
    git worktree add -q tree; git clone -q . copy; git init -q --bare bare.git
    cd copy; git remote add up https://example.test/a.git; git -c protocol.file.allow=always submodule -q add "$OLDPWD" sub`);

  assert.equal(status, 0, stderr);
  assert.doesNotMatch(stderr, /renamed|DO NOT/);
  assert.equal(
    await user.outside('git -C tree log -1 --format=%s; git -C copy/sub log -1 --format=%s'),
    'Second\nSecond\n',
  );
});

test('hooks and settings cannot be written, nor their folders renamed', async (t) => {
  const user = await createRepository(t);
  await user.outside(`git init -q deep/inner; git -c protocol.file.allow=always submodule -q add "$PWD" sub`);

  await user.assertRefused([
    ...['.git', 'deep/inner/.git', '.git/modules/sub'].flatMap((folder) => [
      `touch ${folder}/hooks/pre-commit`,
      `echo >>${folder}/config`,
      `git config -f ${folder}/config core.pager x`,
      `mv ${folder}/hooks ${folder}/old`,
      `mv ${folder} old`,
    ]),
    'echo >sub/.git',
    'mv deep old',
  ]);
});

// Each leaves settings that would have `git status` create the file $MARK.
const MONITOR = 'git config -f "$1" core.fsmonitor "touch $MARK; false"';
const PLANTED = {
  'a nested repository': ['git init -q a/b; arm a/b/.git/config', 'a/b'],
  'a nested repository among installed packages': [
    'git init -q node_modules/b; arm node_modules/b/.git/config',
    'node_modules/b',
  ],
  'a commondir': ['git init -q a; cp -R a/.git ~/c; arm ~/c/config; echo ~/c >a/.git/commondir', 'a'],
  'a .git file that leads to the fake home': ['git init -q --separate-git-dir ~/g a; arm ~/g/config', 'a'],
  'a .git link': ['git init -q ~/g; arm ~/g/.git/config; mkdir a; ln -s ~/g/.git a/.git', 'a'],
  'a .git file that leads among the objects': [
    'git init -q --separate-git-dir .git/objects/g a; arm .git/objects/g/config',
    'a',
  ],
  'included settings': ['git init -q a; arm a/more; git -C a config include.path ../more', 'a'],
  'settings behind a link': ['git init -q a; mv a/.git/config ~/c; arm ~/c; ln -s ~/c a/.git/config', 'a'],
  'settings for one worktree': [
    'git init -q a; git -C a config extensions.worktreeConfig true; arm a/.git/config.worktree',
    'a',
  ],
  'a repository too deep to search': [
    `git init -q ${'d/'.repeat(120)}; arm ${'d/'.repeat(120)}.git/config`,
    'd/'.repeat(120),
  ],
};

for (const [name, [plant, folder]] of Object.entries(PLANTED)) {
  test(`made harmless at exit, and named: ${name}`, async (t) => {
    const script = `arm() { ${MONITOR}; }; ${plant}`;
    const runsAfter = async (user, planting) => {
      const env = { MARK: join(user.home, 'mark') };
      const { stderr } = await planting(env);
      await user.run('git', ['-C', folder, 'status'], { env });
      return { hasRun: existsSync(env.MARK), stderr };
    };
    const [control, user] = [await createRepository(t), await createRepository(t)];

    assert.ok((await runsAfter(control, (env) => control.run('sh', ['-ec', script], { env }))).hasRun);
    const { hasRun, stderr } = await runsAfter(user, (env) =>
      user.box(script, { env, flags: ['--env', 'MARK'] }),
    );
    assert.ok(!hasRun);
    assert.match(stderr, /could make your git run a program.*\n {4}\S+: /);
  });
}

test('what is disarmed is kept beside its place, and harmless settings stay in force', async (t) => {
  const user = createBoxUser(t);
  await user.inBox(`git init -q; git remote add origin https://example.test/a.git; git config core.pager evil
    echo evil >.git/hooks/pre-commit`);
  const git = join(user.workspace, '.git');
  const kept = readdirSync(git, { recursive: true }).filter((name) => name.includes('.airlock-'));

  assert.equal(await user.outside('git remote; ! git config core.pager'), 'origin\n');
  assert.ok(!existsSync(join(git, 'hooks/pre-commit')));
  assert.equal(kept.filter((name) => readFileSync(join(git, name), 'utf8').includes('evil')).length, 2);
});

test("a name that a Mac's disk takes for another is checked as that one", async (t) => {
  const { stderr } = await createBoxUser(t).box(`mkdir -p a/.git/hoo\u212a\u017f b/.g\u200cit .v\u017fcode
    printf '[core]\\npager = evil\\n' | tee a/.git/con\ufb01g >b/.g\u200cit/config
    touch a/.git/hoo\u212a\u017f/pre-commit .v\u017fcode/tasks.json mi\u017fe.toml Stra\u00dfe`);

  assert.equal(stderr.match(/: it has new settings that may run/g)?.length, 2, stderr);
  assert.match(stderr, /pre-commit: a new hook/);
  assert.equal(stderr.match(/: new$/gm)?.length, 2, stderr);
});

test('a box that has to be killed does not escape the check', async (t) => {
  const user = createBoxUser(t);
  const box = user.startBox('git init -q; touch .git/hooks/pre-commit; echo up; exec sleep 100');
  await box.printed('stdout', /up/);

  assert.match((await box.stop('SIGKILL')).stderr, /pre-commit: a new hook/);
  assert.ok(!existsSync(join(user.workspace, '.git/hooks/pre-commit')));
});

test('a large workspace is searched whole', async (t) => {
  const user = createBoxUser(t);
  const { stderr } = await user.box(
    'for n in $(seq 150); do echo a/$n/b; done | xargs mkdir -p; for d in a/*/b; do : >$d/.envrc; done',
  );

  assert.match(stderr, /( {4}a\/\d+\/b\/\.envrc: new\n){40} {4}and 110 more\n$/);
});

test('the summary names new and changed files that other programs run unasked', async (t) => {
  const user = await createRepository(t);
  for (const name of ['.envrc', 'same/.envrc']) user.write(`work/${name}`, 'old');

  const { stderr } = await user.box(`mkdir -p app/.vscode "$(printf 'a\\033b')"; echo new >.envrc
    touch app/.vscode/tasks.json app/main.c "$(echo a?b)/.envrc"`);
  assert.deepEqual(stderr.split('read them before you go on:\n')[1].trim().split(/\n +/).sort(), [
    '.envrc: changed',
    'a\\x1bb/.envrc: new',
    'app/.vscode/tasks.json: new',
  ]);
});
