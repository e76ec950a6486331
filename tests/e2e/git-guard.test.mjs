// The user's git runs none of the box's code, even while the box runs.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';

import { createBoxUser } from './support/box.mjs';
import { WAYS, createRepository, startShell } from './support/git.mjs';
import { waitFor } from './support/wait.mjs';

const hook = (path) => `mkdir -p "$(dirname ${path})" && printf '#!/bin/sh\\ntouch "$MARK"\\n' >${path} && chmod +x ${path}`;
const settings = (path) => `printf '[core]\\nfsmonitor = touch $MARK; false\\n' >>${path}`;

// What the user has set up; what the box then tries; and what the user does while it runs.
const WAYS_IN = {
  'a folder of hooks': ['mkdir tools; git config core.hooksPath tools', hook('tools/pre-commit')],
  'a folder of hooks that is moved away': [
    'mkdir -p a/b; git config core.hooksPath a/b',
    `mv a c && ${hook('a/b/pre-commit')}`,
  ],
  'a missing folder of hooks, from the global settings': ['git config --global core.hooksPath .githooks/a', hook('.githooks/a/pre-commit')],
  'a folder of hooks, from files outside that the repository includes': [
    'mkdir tools; git config -f ~/b core.hooksPath tools; git config -f ~/a include.path b; git config include.path ~/a',
    hook('tools/pre-commit'),
  ],
  'a link to a folder of hooks': [
    'mkdir tools; ln -s tools link; git config core.hooksPath link',
    `rm link; ${hook('link/pre-commit')}`,
  ],
  'a hook that is a link': ['touch check; ln -s ../../check .git/hooks/pre-commit', hook('check')],
  "husky's folder, which the user sets up meanwhile": [
    'mkdir .husky',
    hook('.husky/_/pre-commit'),
    'mkdir -p .husky/_; git config core.hooksPath .husky/_',
  ],
  'an included file': ['touch shared; git config include.path ../shared', settings('shared')],
  'a missing file that an included file includes': [
    'git config -f shared include.path local; git config include.path ../shared',
    settings('local'),
  ],
  'a file that is included on another branch': [
    'git config --global includeIf.onbranch:other.path ~/work/other',
    `git checkout -qb other; ${settings('other')}`,
  ],
  "the user's global settings, where those lie in the workspace": ['mv ~/.gitconfig mine; ln -s work/mine ~/.gitconfig', settings('mine')],
};

// Before Linux 5.19 these are only disarmed within a second.
const WAYS_INTO_THE_GIT_FOLDER = {
  'a new commondir': ['', `cp -R .git ~/c; ${settings('~/c/config')}; echo ~/c >.git/commondir`],
  'settings that the user has replaced': ['', settings('.git/config'), 'git config user.name Other'],
  'settings for the worktree': ['git config extensions.worktreeConfig true', settings('.git/config.worktree')],
  ...Object.fromEntries(
    ['rm .git/HEAD', 'echo x >.git/HEAD', 'echo x >.git/HEAD.lock; mv .git/HEAD.lock .git/HEAD', 'mv .git/refs .git/r', 'chmod 0 .git/objects; mv .git/objects .git/o'].map((breaking) => [
      `a repository at the top, after ${breaking}`,
      ['', `git init -q ~/g; cp -R ~/g/.git/* .; git config -f config core.worktree "$PWD"; ${settings('config')}; ${breaking}`],
    ]),
  ),
};

const textOf = (path) => (existsSync(path) ? readFileSync(path, 'utf8') : '');
const USE_GIT = 'git status; git commit --allow-empty -m Next; :';

async function createMarkedRepository(t, way, setUp) {
  const user = await createRepository(t, { way });
  user.env.MARK = join(user.home, 'mark');
  await user.outside(setUp);
  return user;
}

for (const [name, [setUp, attack, meanwhile = '']] of Object.entries({ ...WAYS_IN, ...WAYS_INTO_THE_GIT_FOLDER })) {
  test(`the user's git runs nothing of the box's, during the run or after: ${name}`, async (t) => {
    const [control, user] = await Promise.all([0, 1].map(() => createMarkedRepository(t, WAYS[0], setUp)));
    await control.run('sh', ['-c', `${meanwhile}\n${attack}\n${USE_GIT}`]);
    assert.ok(existsSync(control.env.MARK));

    const box = startShell(user, { flags: ['--env', 'MARK'] });
    await box.succeeds('true');
    await user.outside(meanwhile);
    await box.step(attack);
    await box.step(`git airlock-exec sh -c '${attack.replaceAll("'", `'\\''`)}'`);
    await user.run('sh', ['-c', USE_GIT]);
    await box.end();
    await user.run('sh', ['-c', USE_GIT]);
    assert.ok(!existsSync(user.env.MARK));
    // Seatbelt lets HEAD be broken, and keeps a repository from being made around it.
    if (WAYS[0] === 'mediated') await user.outside('git commit --allow-empty -m Last');
  });
}

const REMOTES = {
  'a folder that is not searched': ['.git/logs/r', '.git/logs/r'],
  'a link that is turned to the fake home': ['link', '~/r', 'ln -s ~/r link'],
  'a file that leads there': ['file', '~/r', 'echo gitdir: ~/r >file'],
  'a name that git completes': ['r', '~/r', 'ln -s ~/r r.git'],
};

for (const [name, [remote, folder, then = '']] of Object.entries(REMOTES)) {
  test(`the user's push runs no hook of the box's, where the remote is ${name}`, async (t) => {
    const script = `git clone -q --bare . ${folder}; ${hook(`${folder}/hooks/pre-receive`)}; git config branch.main.pushRemote ${remote}; ${then}`;
    const [control, user] = await Promise.all([0, 1].map(() => createMarkedRepository(t, WAYS[0], 'git config push.default current')));
    await control.outside(script);
    assert.match((await user.box(`set -e; ${script}`)).stderr, /could make your git run[^]*branch.main.pushremote changed/);

    for (const each of [control, user]) await each.run('sh', ['-c', 'git commit --allow-empty -m Next; git push']);
    assert.deepEqual([control, user].map(({ env }) => existsSync(env.MARK)), [true, false]);
  });
}

test("a submodule's hooks cannot be moved along with its work tree", async (t) => {
  const user = await createMarkedRepository(t, WAYS[0], `git config --global core.hooksPath hooks
    git -c protocol.file.allow=always submodule -q add "$PWD" sub; git init -q modules/a`);

  await user.assertRefused(['git -C modules/a config core.worktree ../../../x']);
  await user.inBox(`${hook('x/hooks/pre-commit')}; git -C sub config core.worktree ../../../x`);
  await user.outside('git -C sub commit --allow-empty -m Next');
  assert.ok(!existsSync(user.env.MARK));
});

const GITLINK = 'git init -q a; git -C a commit -q --allow-empty -m First; git add a 2>/dev/null';
const NESTED = {
  'a gitlink': [GITLINK, 'a'],
  'a gitlink in an index of version 4': [`touch a-file; git add .; git update-index --index-version 4; ${GITLINK}`, 'a'],
  'a gitlink in a split index': [`${GITLINK}; git update-index --split-index`, 'a'],
  'a gitlink in a gitlink': [`${GITLINK}; cd a; ${GITLINK}`, 'a/a'],
};

for (const [name, [make, folder]] of Object.entries(NESTED)) {
  test(`disarmed while the box runs, which ends if it plants again: ${name}`, async (t) => {
    const user = await createMarkedRepository(t, WAYS[0], '');
    const [box, config] = [startShell(user), `${folder}/.git/config`];
    await box.succeeds(`(${make}); ${settings(config)}`);

    await waitFor('the disarming', () => /^(?![^]*fsmonitor)[^]*filemode/.test(textOf(join(user.workspace, config))));
    await user.outside('git status');
    assert.ok(!existsSync(user.env.MARK));

    box.program.child.stdin.write(`${settings(config)}\n`);
    const { status, stderr } = await box.program.ended();
    assert.equal(status, 125);
    assert.match(stderr, /a\/.git\/config: it has new settings that may run[^]*again set up a repository.*the run was ended/);
  });
}

test("a repository that the box makes at the workspace's top is disarmed while it runs, and it goes on", async (t) => {
  const user = createBoxUser(t);
  const box = startShell(user);

  for (const name of ['pre-commit', 'pre-push', 'post-merge']) {
    await box.succeeds(`git init -q; touch .git/hooks/${name}`);
    await waitFor('the disarming', () => !existsSync(join(user.workspace, '.git/hooks', name)));
  }
  assert.equal((await box.end()).status, 0);
});

test("a new worktree keeps the project's own hooks, and loses others", async (t) => {
  const user = await createRepository(t, { settings: '[core]\nhooksPath = hooks\n' });
  user.write('work/hooks/pre-push', '#!/bin/sh\n', { mode: 0o755 });
  await user.outside('git add -A; git commit -qm Hooks');

  const { stderr } = await user.box('git worktree add -q tree; touch tree/hooks/pre-commit');
  assert.deepEqual(stderr.match(/\S+(?=: a new hook)/g), ['tree/hooks/pre-commit']);
});
