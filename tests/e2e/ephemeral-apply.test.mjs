// Applying gives what the run would have given, but never at the cost of what happened outside.
import assert from 'node:assert/strict';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';

import { WAYS, createEphemeralUser, treeOf } from './support/ephemeral.mjs';
import { ON_SEATBELT } from './support/platform.mjs';

/** Shell commands that churn a few names, so that they often meet. Many fail, which is fine. */
function churn(seed, count) {
  const pick = (items) => items[(seed = (seed * 48271) % 0x7fffffff) % items.length];
  const name = () => pick(['a', 'a.b', 'c']);
  const path = () => [name(), name(), name(), name()].slice(0, pick([2, 3, 3, 4, 4, 4])).join('/');
  const write = (index) => `p=${path()}; mkdir -p \${p%/*}; echo ${index % 10} >$p`;
  const commands = [
    write,
    write,
    write,
    () => `rm -r ${path()}`,
    () => `p=${path()}; rm -r $p; mkdir $p`,
    () => `p=${path()}; rm -r $p; echo file >$p`,
    () => `p=${path()}; rm -r $p; ln -s /missing/${name()} $p`,
    () => `p=${path()}; mv $p x && mv ${path()} $p; rm -r x`,
    () => `chmod ${pick([700, 755])} ${path()}`,
    () => `touch -c ${path()}`,
  ];
  return `{ ${Array.from({ length: count }, (_, index) => pick(commands)(index)).join('\n')}; } 2>/dev/null || :`;
}

for (const [name, way] of Object.entries(WAYS)) {
  test(`on ${name}, applying gives what the same commands give directly`, async (t) => {
    const user = createEphemeralUser(t, way);
    const twin = join(user.home, 'twin');
    await user.outside(`${churn(1, 80)}; mkdir one two; echo 1 >one/f; echo 2 >two/f; touch -r one/f two/f
      echo 3 >Name; ln Name twin; cp -Rp . ${twin}`);

    const swap = 'mv one x; mv two one; mv x two; rm twin; mv Name name';
    for (const script of [swap, churn(2, 30), churn(3, 30), churn(4, 30)]) {
      await user.outside(script, { cwd: twin });
      await user.apply((await user.ephemeral(script)).id);
      assert.deepEqual(treeOf(user.workspace), treeOf(twin));
    }
    assert.deepEqual(user.runFolders(), []);
  });

  test(`on ${name}, what changed outside stays, and no link is followed`, async (t) => {
    const user = createEphemeralUser(t, way);
    await user.outside(`mkdir gone linked ../elsewhere moved replaced
      for f in both sly doomed lost alike free theirs gone/f linked/f moved/f replaced/f; do echo 1 >$f; done`);
    const { id } = await user.ephemeral(`rm -r doomed gone; mkdir .DSH
      for f in both sly lost alike free new linked/f linked/g replaced/f ${ON_SEATBELT ? '' : '.env'} .DSH/f; do echo box >$f; done`);
    await user.outside(`touch -r sly ../time; for f in both sly doomed theirs new gone/g; do echo 2 >$f; done
      touch -r ../time sly; rm lost; echo box >alike; rm -r replaced; mv moved replaced
      mv linked/f ../elsewhere; rmdir linked; ln -s ../elsewhere linked`);
    const expected = { ...treeOf(user.workspace), free: treeOf(user.workspace).alike };
    delete expected['gone/f'];

    const said = await user.apply(id, 1);
    assert.deepEqual(treeOf(user.workspace), expected);
    assert.deepEqual(Object.values(treeOf(join(user.home, 'elsewhere'))), [expected['replaced/f']]);
    assert.deepEqual(said.split('held back:\n')[1].split('\n').slice(0, -3), [
      '  added    .DSH/: it is protected',
      '  added    .DSH/f: it is protected',
      ...(ON_SEATBELT ? [] : ['  added    .env: it is protected']), // Seatbelt does not let it be made
      '  changed  both: it changed outside too',
      '  deleted  doomed: it changed outside too',
      '  deleted  gone/: it holds files that stay',
      '  changed  linked/f: it was deleted outside',
      '  added    linked/g: its folder is now a link or a file',
      '  changed  lost: it was deleted outside',
      '  added    new: it changed outside too',
      '  changed  replaced/f: it changed outside too',
      '  changed  sly: it changed outside too',
    ]);
    assert.equal(await user.outside(`cat ${/versions stay in (.*)/.exec(said)[1]}/both`), 'box\n');
  });

  test(`on ${name}, commits in a worktree or submodule reach its repository only when applied`, async (t) => {
    const user = createEphemeralUser(t, way);
    await user.outside(`git init -q; git commit -q --allow-empty -m First; git worktree add -q ../tree
      git -c protocol.file.allow=always submodule -q add "$PWD" sub
      git clone -q --bare . ../bare; git -C ../bare worktree add -q inner`);

    for (const cwd of ['tree', 'work/sub', 'bare/inner'].map((folder) => join(user.home, folder))) {
      const state = () => user.outside('git log -1 --format=%s; git status -s; git fsck --no-dangling', { cwd });
      const { id } = await user.ephemeral(
        'echo 1 >a; git add a; git commit -qm Second; ! git config core.pager x',
        { cwd },
      );
      assert.equal(await user.outside('git log -1 --format=%s; ls', { cwd }), 'First\n');
      await user.apply(id);
      assert.equal(await state(), 'Second\n');
    }
  });
}

test('a repository that moved on outside takes only the new objects, and a refreshed index waits alone', async (t) => {
  const user = createEphemeralUser(t);
  await user.outside('git init -q; git commit -q --allow-empty -m First');
  const commit = 'echo 1 >>a; git add a; git commit -qm Box; git rev-parse HEAD';

  const first = await user.ephemeral(`${commit}; git gc -q`);
  await user.outside('git commit -q --allow-empty -m Outside');
  assert.match(await user.apply(first.id, 1), /its repository changed outside/);
  assert.equal(
    await user.outside(`git fsck --no-dangling; git show -s --format=%s HEAD ${first.stdout}`),
    'Outside\nBox\n',
  );
  assert.ok(!existsSync(join(user.workspace, '.git/packed-refs')));

  const second = await user.ephemeral(commit);
  await user.outside('git read-tree HEAD');
  assert.match(await user.apply(second.id, 1), /1 change is held back:\n {2}changed {2}\.git\/index/);
  assert.equal(await user.outside('git rev-parse HEAD'), second.stdout);
});

test('applying plants nothing for git, even where the danger arises only then', async (t) => {
  const user = createEphemeralUser(t);
  const arm = (file) => `git config -f ${file} core.fsmonitor "touch ${user.home}/mark; false"`;

  // Without a HEAD, b is no repository in the copy.
  const { id } = await user.ephemeral(`git init -q a; ${arm('a/.git/config')}
    git init -q --bare b; rm b/HEAD; ${arm('b/config')}; git config -f b/config core.bare false
    git config -f b/config core.worktree .`);
  user.write('work/b/HEAD', 'ref: refs/heads/main\n');

  assert.match(await user.apply(id), /renamed[^]*b\/config: it has new settings/);
  await user.outside('git -C a status; git -C b status');
  assert.ok(!existsSync(join(user.home, 'mark')));
});

test('nothing is applied to a workspace or repository that is no longer the same', async (t) => {
  const user = createEphemeralUser(t);
  const cwd = join(user.home, 'tree');
  await user.outside('git init -q; git commit -q --allow-empty -m First; git worktree add -q ../tree');
  const { id } = await user.ephemeral('git branch new; touch a', { cwd });

  await user.outside('cd ..; mv tree away; mkdir other; ln -s other tree');
  assert.match(await user.apply(id, 2), /now leads to another folder/);
  assert.deepEqual(readdirSync(join(user.home, 'other')), []);

  await user.outside('cd ..; rm tree away/.git; mv away tree');
  assert.match(await user.apply(id, 1), /its repository is no longer the workspace's/);
  assert.equal(await user.outside('git branch --list new'), '');
});

test('an applied file is not setuid, and its holes take no room', async (t) => {
  const user = createEphemeralUser(t);
  const { id } = await user.ephemeral('echo 1 >a; chmod 4755 a; echo x | dd of=b bs=1048576 seek=200');

  await user.apply(id);
  const [a, b] = ['a', 'b'].map((name) => statSync(join(user.workspace, name)));
  assert.deepEqual([a.mode & 0o7777, b.size, b.blocks < 10000], [0o755, 200 * 2 ** 20 + 2, true]);
});

test('a folder too deep to search stops the start, or the apply, and is named', async (t) => {
  const user = createEphemeralUser(t);
  const nest = `mkdir -p ${'d/'.repeat(110)}`;
  const { id } = await user.ephemeral(nest);

  assert.match(await user.apply(id, 2), /too deeply to check; remove it/);
  await user.outside(nest);
  const { status, stderr } = await user.box('true', { flags: ['--ephemeral'] });
  assert.match(stderr, /cannot copy .*, which lies too deep/);
  assert.deepEqual([status, user.runFolders()], [2, [id]]);
});

test('a tracked .env is applied even where the repository lies outside and was not copied', async (t) => {
  const user = createEphemeralUser(t);
  await user.outside('git init -q --separate-git-dir ../apart; echo A=1 >.env; git add .env; git commit -qm First');
  const { id } = await user.ephemeral('echo A=2 >.env');

  await user.apply(id);
  assert.equal(user.read('.env'), 'A=2\n');
});
