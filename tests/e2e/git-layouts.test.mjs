// Where git keeps its data outside the workspace, it works, or we name the option that makes it work.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import test from 'node:test';

import { WAYS, createRepository, startShell } from './support/git.mjs';
import { ON_SEATBELT } from './support/platform.mjs';
import { outputOf } from './support/programs.mjs';

const WORK = 'git commit -q --allow-empty -m Second && git config pull.rebase true';
const SEEN = 'git log -1 --format=%s; git config pull.rebase';

// How it is made, the workspace, and its repository; all from the home.
const WORKING = {
  'a worktree': ['git -C work worktree add -q ../tree', 'tree', 'work/.git'],
  'a submodule': ['cd work; git -c protocol.file.allow=always submodule -q add "$PWD" sub', 'work/sub', 'work/.git/modules/sub'],
  'a worktree in its bare repository': ['git clone -q --bare work a.git; git -C a.git worktree add -q tree', 'a.git/tree', 'a.git'],
  'a repository beside the files': ['git clone -q --separate-git-dir .bare work a; mv .bare a; echo "gitdir: .bare" >a/.git', 'a', 'a/.bare'],
};

for (const way of WAYS) {
  for (const [name, [make, workspace, repository]] of Object.entries(WORKING)) {
    test(`works as the workspace, is guarded, and shows no other checkout: ${name}, ${way}`, async (t) => {
      const user = await createRepository(t, { way });
      const [secret, cwd, git] = [user.write('work/untracked', 'secret'), join(user.home, workspace), join(user.home, repository)];
      await user.outside(make, { cwd: user.home });

      await user.inBox(`touch a; ${WORK}`, { cwd });
      assert.equal(await user.outside(SEEN, { cwd }), 'Second\ntrue\n');
      await user.assertRefused([`cat ${secret}`, `touch ${git}/hooks/x`, `echo >>${git}/config`, 'echo >.git'], { cwd });
    });
  }
}

// How it is made, the workspace, the option, and what the user has in their environment.
const NEEDING = {
  'a subfolder': ['mkdir work/src', 'work/src', '--workspace'],
  '--separate-git-dir': ['git clone -q --separate-git-dir data work a', 'a', '--git-dir'],
  'a .git that is a link': ['mkdir a; mv work/.git "it\'s data"; ln -s "../it\'s data" a/.git', 'a', '--git-dir'],
  'a worktree that was moved': ['git -C work worktree add -q ../tree; mv tree a', 'a', '--git-dir'],
  'borrowed objects': ['git clone -q --shared work a', 'a', '--read'],
  GIT_DIR: ['mkdir a; mv work/.git data', 'a', '--git-dir', (home) => ({ GIT_DIR: `${home}/data`, GIT_WORK_TREE: `${home}/a` })],
};

for (const [name, [make, workspace, option, variables = () => ({})]] of Object.entries(NEEDING)) {
  test(`stays out of sight until the user takes our advice: ${name}`, async (t) => {
    const user = await createRepository(t);
    await user.outside(make, { cwd: user.home });
    const options = { cwd: join(user.home, workspace), env: variables(user.home) };

    const { status, stderr } = await user.box('git log', options);
    const advice = new RegExp(`outside the box.* start with (${option} .*)\n`).exec(stderr)?.[1];
    assert.equal(status, 128);
    assert.ok(advice, stderr);

    const flags = (await user.outside(`printf '%s\\n' ${advice}`)).trim().split('\n');
    await user.inBox(WORK, { ...options, flags });
    assert.equal(await user.outside(SEEN, options), 'Second\ntrue\n');
    await user.assertRefused(['touch "$(git rev-parse --git-path hooks)/x"'], { ...options, flags });
  });
}

test('what is protected in a worktree stays so, where that lies in its bare repository', async (t) => {
  const user = await createRepository(t);
  await user.outside('git clone -q --bare . ../a.git; git -C ../a.git worktree add -q tree; mkdir ../a.git/tree/.agents');

  await user.assertRefused(['git airlock-exec touch .agents/a'], { cwd: join(user.home, 'a.git/tree') });
});

for (const way of [[], ['--full-copy']]) {
  test(`a checkout in an ephemeral run is applied whole, with a tracked .env and new skills ${way}`, async (t) => {
    const user = await createRepository(t);
    await user.outside(`echo main >.env; git add .env; git commit -qm Main; git checkout -qb other
      mkdir .agents; echo other | tee .env >.agents/a; git add -A; git commit -qm Other; git checkout -q main`);

    // Seatbelt protects what is missing too, so there the new skills refuse the checkout.
    const { status, stderr } = await user.box('git checkout -q other', { flags: ['--ephemeral', ...way] });
    if (ON_SEATBELT) return assert.equal(status, 1);
    outputOf(await user.launcher(['--apply', /--apply (\w+)/.exec(stderr)[1]]));
    assert.equal(await user.outside('git status -sb; cat .env .agents/a'), '## other\nother\nother\n');
  });

  test(`commits and settings of an ephemeral run reach such a repository when it is applied ${way}`, async (t) => {
    const user = await createRepository(t);
    await user.outside('git init -q --separate-git-dir ../data');

    const { stderr } = await user.box(WORK, { flags: ['--ephemeral', ...way, '--git-dir', join(user.home, 'data')] });
    assert.equal(await user.outside('git log -1 --format=%s'), 'First\n');
    outputOf(await user.launcher(['--apply', /--apply (\w+)/.exec(stderr)[1]]));
    assert.equal(await user.outside(SEEN), 'Second\ntrue\n');
  });
}

test('--git-dir takes a repository, and nothing that holds more', async (t) => {
  const user = await createRepository(t);
  for (const folder of ['.', '.config']) user.write(`${folder}/HEAD`, '');

  for (const [folder, reason] of Object.entries({ work: /has no HEAD/, '.': /holds your home/, '.config': /holds our own folder/ })) {
    const { status, stderr } = await user.box('true', { flags: ['--git-dir', join(user.home, folder)] });
    assert.equal(status, 2);
    assert.match(stderr, reason);
  }
});

test('the hooks of a repository above the workspace are guarded where they lie in it', async (t) => {
  const user = await createRepository(t);
  await user.outside('mkdir -p web/hooks; git config core.hooksPath web/hooks');

  await user.assertRefused(['touch hooks/pre-commit'], { cwd: join(user.workspace, 'web') });
});

test('a folder of hooks that the user names up there during the run is searched too', async (t) => {
  const user = await createRepository(t);
  await user.outside('mkdir web');
  const box = startShell(user, { cwd: join(user.workspace, 'web') });
  await box.succeeds('mkdir tools; touch tools/pre-commit');

  await user.outside('git config core.hooksPath web/tools');
  assert.match((await box.end()).stderr, /read them before you go on:\n +tools\/pre-commit: new\n$/);
});

for (const way of WAYS) {
  test(`a worktree that the box cannot see is not pruned: ${way}`, async (t) => {
    const user = await createRepository(t, { way });
    await user.outside('git worktree add -q ../tree; cd ../tree; touch staged; git add staged');

    await user.inBox('git worktree prune; git gc --prune=now; git branch -m tree renamed; ! cat ../tree/.git; ! ls ../tree/staged');
    assert.equal(await user.outside('cd ../tree; git fsck; git status -sb'), '## renamed\nA  staged\n');
  });
}
