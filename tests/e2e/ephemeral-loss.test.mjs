// Applying loses no object, no ref of the user's and no renamed file.
import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';

import { WAYS, createEphemeralUser, treeOf } from './support/ephemeral.mjs';

const COMMIT = 'commit() { echo "$1" >"$1"; git add .; git commit -qm "$1"; }';
const PRUNE = 'git reflog expire --expire=now --all; git gc -q --prune=now';
const CHECK = 'git fsck --full --no-dangling 2>&1; git commit-graph verify 2>&1; git multi-pack-index verify 2>&1';
const INDEXES = 'git commit-graph write --reachable --split; git multi-pack-index write --bitmap';

/** A repository with main and side. */
async function createRepository(t, way, more = '') {
  const user = createEphemeralUser(t, way);
  await user.outside(
    `${COMMIT}; git init -q; commit first; git switch -qc side; commit aside; git switch -q main\n${more}`,
  );
  return user;
}

const objectsOf = (user) =>
  Object.entries(treeOf(user.workspace)).filter(
    ([path, content]) => /\.git\/(.*\/)?objects\//.test(path) && content.includes(' '),
  );

for (const [name, way] of Object.entries(WAYS)) {
  for (const [state, more] of Object.entries({ loose: '', 'packed and indexed': `git gc -q; ${INDEXES}` })) {
    test(`on ${name}, a branch made at a commit that the run has pruned survives, ${state}`, async (t) => {
      const user = await createRepository(t, way, more);
      const before = objectsOf(user);
      const { id } = await user.ephemeral(`${COMMIT}; git branch -qD side; commit second; ${PRUNE}; ${INDEXES}`);
      await user.outside('git branch rescued side');

      await user.apply(id);
      assert.equal(
        await user.outside(`git branch --format='%(refname:short) %(subject)'; ${CHECK}`),
        'main second\nrescued aside\n',
      );
      const after = Object.fromEntries(objectsOf(user));
      for (const [path, content] of before) assert.equal(after[path], content, path);
      assert.equal(
        await user.outside(`git rev-list --count --use-bitmap-index --all 2>&1; git gc -q; ${CHECK}`),
        '3\n',
      );
    });
  }

  test(`on ${name}, LFS objects stay, and those of a submodule and of a bare repository`, async (t) => {
    const user = await createRepository(
      t,
      way,
      `git clone -q --bare . ../origin; git clone -q --bare --no-local . mirror
      git -c protocol.file.allow=always submodule -q add --name refs ../origin sub; git -C sub branch -q side origin/side
      mkdir -p .git/lfs/objects/ab/cd; echo large >.git/lfs/objects/ab/cd/abcd`,
    );
    const before = objectsOf(user);
    assert.ok(before.some(([path]) => path.startsWith('.git/lfs/')));
    const { id } = await user.ephemeral(`rm -r .git/lfs; git -C sub branch -qrd origin/side
      for folder in sub mirror; do (cd $folder; git branch -qD side; ${PRUNE}); done
      for object in .git/objects/??/*; do chmod u+w $object; echo damaged >$object; done`);
    await user.outside('git -C sub tag kept side; git -C mirror tag kept side');

    await user.apply(id);
    const after = Object.fromEntries(objectsOf(user));
    for (const [path, content] of before) assert.equal(after[path], content, path);
    assert.equal(
      await user.outside(`for folder in . sub mirror; do (cd $folder; git branch --list side; ${CHECK}); done`),
      '  side\n',
    );
  });

  test(`on ${name}, the source of a rename stays while its target is held back`, async (t) => {
    const user = createEphemeralUser(t, way);
    await user.outside(`mkdir folder; seq 100 199 >plain; seq 200 299 >edited; seq 300 399 >folder/inner; seq 400 499 >over
      seq 500 599 >log; seq 600 699 >log.1; seq 700 799 >junk; seq 800 899 >free; echo old >target; ln -s somewhere link`);
    const { id } =
      await user.ephemeral(`mv plain plain.new; mv edited edited.new; echo more >>edited.new; mv folder folder.new
      mv over target; mv log.1 log.2; mv log log.1; mv link link.new; rm junk; mv free free.new`);
    await user.outside('for file in plain.new edited.new folder.new target log.2 link.new; do echo mine >$file; done');
    const { free, ...expected } = treeOf(user.workspace);
    delete expected.junk;

    assert.match(await user.apply(id, 1), /deleted {2}plain: it was moved to a file that is held back/);
    assert.deepEqual(treeOf(user.workspace), { ...expected, 'free.new': free });

    await user.outside('rm plain.new');
    await user.apply(id, 1);
    assert.deepEqual([user.read('plain.new').length, existsSync(join(user.workspace, 'plain'))], [400, false]);
  });
}

/** Each is [at the start, in the run, outside meanwhile, the status of applying]. */
const REFS = {
  'made and packed, under a name that the run has used': [
    '',
    'git branch new main',
    'git branch new side; git pack-refs --all',
    1,
  ],
  'made under a name that the run has packed': ['', 'git tag new main; git pack-refs --all', 'git tag new side', 1],
  'made in a folder that the run has removed': [
    'git branch topic/old',
    'git branch -qD topic/old',
    'git branch topic/new side',
    0,
  ],
  'made while the run turned a folder into a branch': [
    'git branch a/b',
    'git branch -qD a/b; git branch a',
    'git branch new side',
    0,
  ],
  'moved while the run deleted a packed one': [
    'git branch old; git branch new; git gc -q',
    'git branch -qD old',
    'git branch -f new side',
    0,
  ],
  'made at the end of a shallow history that the run has pruned': [
    `git commit -q --allow-empty -m second; git switch -q side; git commit -q --allow-empty -m aside; git switch -q main
     git rev-parse main side >.git/shallow; ${PRUNE}`,
    'git branch -qD side; git reflog expire --expire=now --all; git prune',
    'git tag new side',
    1,
  ],
};

for (const [what, [before, inside, outside, status]] of Object.entries(REFS)) {
  test(`a ref survives that the user has ${what}`, async (t) => {
    const user = await createRepository(t, undefined, `git config core.logAllRefUpdates false\n${before}`);
    const { id } = await user.ephemeral(inside);
    await user.outside(outside);

    await user.apply(id, status);
    assert.equal(await user.outside(`git for-each-ref --format='%(subject)' 'refs/**/new'; ${CHECK}`), 'aside\n');
  });
}

test('a branch that the user has deleted does not come back packed', async (t) => {
  const user = await createRepository(t);
  const { id } = await user.ephemeral('git pack-refs --all');
  await user.outside('rm .git/refs/heads/side');

  await user.apply(id, 1);
  assert.equal(await user.outside('git branch --list side'), '');
});

test("the run's commits arrive even where git has cleared their folders away outside", async (t) => {
  const user = await createRepository(
    t,
    undefined,
    'for n in $(seq 0 255); do mkdir -p .git/objects/$(printf %02x $n); done',
  );
  const { id, stdout } = await user.ephemeral(`${COMMIT}; commit second; git rev-parse HEAD`);
  await user.outside('git gc -q');

  await user.apply(id, 1);
  assert.equal(await user.outside(`git branch new ${stdout.trim()}; git show new:second; ${CHECK}`), 'second\n');
});

test('no repository is deleted, nor the list of those that it borrows from', async (t) => {
  // Only a repository past the limit can be deleted in the box at all.
  const user = await createRepository(
    t,
    undefined,
    `seq -f r%g/.git 256 | xargs mkdir -p
    git clone -q --shared . deep/er/lost; git clone -q --shared . borrower`,
  );
  const { id } = await user.ephemeral('rm -rf deep; echo /elsewhere >borrower/.git/objects/info/alternates');

  assert.match(await user.apply(id, 1), /alternates: it tells git to borrow[^]*applying deletes no repository/);
  assert.deepEqual(readdirSync(join(user.workspace, 'deep/er/lost')), ['.git']);
  assert.equal(
    await user.outside(`for folder in borrower deep/er/lost; do (cd $folder; ${CHECK}; git log --format=%s); done`),
    'first\nfirst\n',
  );
});
