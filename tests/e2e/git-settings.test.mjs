// The user's git comes along into the box, and their credentials do not.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';

import { createAuthority } from './support/certificates.mjs';
import { startGitHost } from './support/git-host.mjs';
import { LFS_FILTER, WAYS, createRepository } from './support/git.mjs';

const COMMIT_ALL = 'git add -A; git commit -qm All; git ls-files';

const IGNORING = {
  'the usual file': ['.config/git/ignore', ''],
  'core.excludesFile': ['.ignore', 'git config --global core.excludesFile "~/.ignore"'],
  'a link among dotfiles': ['dotfiles/list', 'ln -s dotfiles/list ~/.list; git config --global core.excludesFile ~/.list'],
  "the repository's core.excludesFile": ['.gitignore-client', 'git config core.excludesFile "~/.gitignore-client"'],
  'a file that the repository includes': ['list', 'git config -f ~/more core.excludesFile "~/list"; git config include.path "~/more"'],
};

for (const [name, [file, setUp]] of Object.entries(IGNORING)) {
  test(`what the user ignores is not committed: ${name}`, async (t) => {
    const user = await createRepository(t);
    user.write(file, '# mine\r\n.env\n');
    await user.outside(`${setUp}\ntouch .env a`);

    assert.equal(await user.inBox(COMMIT_ALL), 'a\n');
  });
}

test("a repository's settings cannot have any file of the user's copied in", async (t) => {
  const user = await createRepository(t);
  user.write('.ssh/id', 'private-key\n');
  user.write('.netrc', '[default]\npassword = private-key\n');
  await user.outside(`git config core.excludesFile ~/.ssh/id; git config commit.template "~/.ssh/id"
    git config include.path "~/.netrc"; git config -f mine core.attributesFile ~/.ssh/id; git config --global include.path ~/work/mine`);

  assert.doesNotMatch(await user.inBox('cd "${GIT_CONFIG_SYSTEM%/*}"; cat gitconfig git/* || :'), /private-key/);
});

test('git stops where such a file is held back, and works once it is shown', async (t) => {
  const user = await createRepository(t);
  const list = user.write('list.txt', '.env\n');
  await user.outside('git config core.excludesFile "~/list.txt"; touch .env a');

  assert.match((await user.box('git add -A')).stderr, /fatal.*\n.*start with --read '.*list.txt'/);
  assert.equal(await user.inBox(COMMIT_ALL, { flags: ['--read', list] }), 'a\n');
});

test('a long address, a plain alias and the remote to push to come along, and variables pass untouched', async (t) => {
  const settings = '[user]\nemail = someonewithalongname1985@example.test\n[alias]\nl = log -n 5 --format=%ae\n[remote]\npushDefault = fork\n';
  const user = await createRepository(t, { settings });
  const script = `git l; git config remote.pushDefault; files=a command=b git -c alias.v='!echo $files $command' v`;

  assert.equal(await user.inBox(script), 'someonewithalongname1985@example.test\nfork\na b\n');
});

test('settings apply from every level, under their conditions', async (t) => {
  const user = await createRepository(t, {
    settings: `[includeIf "gitdir:~/work/client/"]\npath = client.inc
      [includeIf "gitdir/i:./work/other/"]\npath = ~/other.inc
      [includeIf "onbranch:release/*"]\npath = release.inc
      [includeIf "hasconfig:remote.*.url:https://git.example/**"]\npath = hosted.inc
      [includeIf "gitdir:~/rival/"]\npath = rival.inc\n`,
  });
  for (const name of ['client', 'other', 'release', 'hosted', 'rival']) user.write(`${name}.inc`, `[user]\nemail = ${name}@example.test\n`);
  user.write('.config/git/config', '\ufeff[Pull]\r\n\tRebase\r\n[user] name = "Shadowed"\r\n');
  user.write('.config/git/attributes', '*.txt eol=crlf\n');
  delete user.env.GIT_CONFIG_NOSYSTEM;
  user.env.GIT_CONFIG_SYSTEM = user.write('system', '[core]\nautocrlf = input ; as Windows does\n');
  const script = `for name in client/a other plain hosted; do git init -q $name; done
    git -C hosted config remote.a.url https://git.example/a; git init -q -b release/1 released
    for name in client/a other plain hosted released; do git -C $name config user.email; done
    git config --bool pull.rebase; git config core.autocrlf; git config user.name; git check-attr eol a.txt`;

  const inBox = await user.inBox(script);
  assert.equal(inBox, await user.outside(`rm -rf ./*; ${script}`));
  assert.match(inBox, /^client@.*\nother@.*\ntest@.*\nhosted@.*\nrelease@.*\ntrue\ninput\nTest\na.txt: eol: crlf\n$/);
  assert.doesNotMatch(await user.inBox('cd "${GIT_CONFIG_SYSTEM%/*}"; cat gitconfig git/*'), /rival/);
});

test('settings that cannot be read stop git, as they do outside', async (t) => {
  const user = await createRepository(t);
  user.write('.gitconfig', '[user]\n\u00a0name = Test\n[core]\nexcludesFile = ~/.ignore\n');

  const { status, stderr } = await user.box('git add -A');
  assert.equal(status, 128);
  assert.match(stderr, /cannot be read from .*home\/.gitconfig; fix/);
});

test('no credential comes along, wherever it stands', async (t) => {
  const long = 'ghp_0123456789abcdefghijHUSH';
  const user = await createRepository(t, {
    settings: `# HUSH
      [github]\ntoken = HUSH\n[sendemail]\nsmtpPass = HUSH\n[credential]\nhelper = "!echo password=HUSH"
      [http]\nextraHeader = Authorization: HUSH\nproxy = http://a:HUSH@proxy.example
      [http "https://HUSH@git.example"]\npostBuffer = 1
      [url "https://a:HUSH@git.example/"]\ninsteadOf = https://git.example/
      [url "https://git.example/${long}/"]\ninsteadOf = a:
      [url "https://mirror.example/"]\ninsteadOf = https://HUSH@git.example/\ninsteadOf = mirror:
      [remote "origin"]\nurl = https://HUSH@git.example/a
      [alias]\na = !curl -u a:HUSH b\nb = -c http.extraHeader=HUSH fetch\nc = push https://HUSH@git.example/a
      [filter "crypt"]\nclean = openssl enc -k HUSH\n[diff "crypt"]\ntextconv = KEY=HUSH decrypt
      [lfs]\nurl = https://a:HUSH@lfs.example\n[core]\nsshCommand = sshpass -p HUSH ssh\n[format]\npretty = ${long}
      [includeIf "hasconfig:remote.*.url:https://HUSH@git.example/**"]\npath = more\n[include]\npath = more\n`,
  });
  user.write('more', '[pull]\nff = only\n[imap]\npass = HUSH\n');

  const seen = await user.inBox('git config --list; env; cd "${GIT_CONFIG_SYSTEM%/*}"; cat gitconfig git/* bin/*');
  assert.doesNotMatch(seen, /HUSH/);
  assert.match(seen, /mirror.example\/.insteadof=mirror:\n[^]*pull.ff=only/);
});

test('a filter that stays outside, or cannot run, stops the commit', async (t) => {
  const user = await createRepository(t, {
    settings: '[filter "crypt"]\nclean = openssl enc -k word\n[filter "strip"]\nclean = /missing/strip\n[filter "flip"]\nclean = rev\n',
  });
  user.write('work/.gitattributes', 'a filter=crypt\nb filter=strip\nc filter=flip\n');

  const { stdout, stderr } = await user.box('for f in a b c; do echo 12 >$f; git add $f; done; git ls-files; git show :c; git checkout -q c');
  assert.equal(stdout, 'c\n21\n');
  assert.match(stderr, /stays outside.*put it in the .gitconfig of the fake home/);
});

test('global hooks that the box cannot see are named, and run once they are shown', async (t) => {
  const user = await createRepository(t, { settings: '[core]\nhooksPath = ~/hooks\n' });
  user.write('hooks/pre-commit', '#!/bin/sh\necho the hook ran\n', { mode: 0o755 });
  const commit = 'git commit -q --allow-empty -m Next';

  assert.match((await user.box(commit)).stderr, /home\/hooks do not run.*--read/);
  assert.match((await user.box(commit, { flags: ['--read', join(user.home, 'hooks')] })).stderr, /^the hook ran\n/);
});

for (const way of WAYS) {
  test(`large files go through git-lfs, and a push carries them: ${way}`, async (t) => {
    const authority = createAuthority(t);
    const host = await startGitHost(t, { certificate: authority.issue('git.example'), token: 'pass' });
    const user = await createRepository(t, { way, settings: LFS_FILTER });
    const content = randomBytes(100_000);
    user.writeAllowlist({ allow: [{ host: 'git.example', to: host.address }], upstream: { ca: authority.file } });
    user.write('work/a.bin', content);

    const { status, stdout, stderr } = await user.box(`set -e; git lfs install; git lfs track '*.bin'; ${COMMIT_ALL}; git show HEAD:a.bin
      git remote add origin https://me:pass@git.example/acme/private.git; git push -qu origin main:large
      git clone -qb large "$(git remote get-url origin)" copy`);
    assert.equal(status, 0, stderr);
    assert.match(stdout, /\nsize 100000\n/);
    assert.deepEqual([...host.lfsObjects.values()], [content]);
    assert.deepEqual(readFileSync(join(user.workspace, 'copy/a.bin')), content);
    assert.doesNotMatch(stderr, /renamed/);
    for (const hook of ['.git/hooks/pre-push', 'copy/.git/hooks/pre-push']) assert.match(await user.outside(`cat ${hook}`), /git lfs pre-push/);
    await user.outside('git lfs install');
  });

  test(`a setting that runs a program is refused, with the reason: ${way}`, async (t) => {
    const user = await createRepository(t, { way });
    const before = await user.outside('git config alias.mine "!echo mine"; cat .git/config');
    const refused = [
      ...['core.fsmonitor evil', 'core.hooksPath evil', 'include.path ../evil', 'alias.mine "!evil"', 'alias.a "rebase -x evil"'],
      ...['filter.lfs.clean evil', 'core.worktree ../evil', 'submodule.a.update "!evil"', 'remote.a.url "ext::evil"', 'remote.a.url /evil'],
    ];

    const { stdout, stderr } = await user.box(refused.map((setting) => `git config ${setting} && echo saved`).join('\n'));
    assert.equal(stdout, '');
    assert.equal(stderr.match(/^dsh-airlock: the git setting \S+ was not saved, because it (could make git run a program|names neither)/gm)?.length, refused.length, stderr);
    assert.match((await user.box('git config --unset alias.mine')).stderr, /alias.mine was not removed/);
    assert.equal(await user.outside('cat .git/config; find .git -name "*.lock" -o -name "*airlock*"'), before);
  });

  test(`a rule that keeps the settings read-only holds for harmless ones too: ${way}`, async (t) => {
    const user = await createRepository(t, { way });
    user.write('.config/dsh-airlock/permissions.yaml', 'rules: [{path: [./.git/config, ./.git/refs/tags], deny: [write]}]');

    await user.assertRefused(['git config user.name Other', 'git tag v1']);
    await user.inBox('git commit -q --allow-empty -m Next');
  });

  test(`a commit that is to be signed is made, and the summary says how to sign it: ${way}`, async (t) => {
    const user = await createRepository(t, { way, settings: '[gpg]\nformat = ssh\n[user]\nsigningKey = ~/key\n[tag]\ngpgSign\n' });
    await user.outside('ssh-keygen -qt ed25519 -N "" -f ~/key; git config commit.gpgsign true');
    const signed = 'for id in $(git rev-list --reverse HEAD); do git cat-file commit $id | grep -c ^gpgsig || :; done';

    assert.doesNotMatch((await user.box('git status; git commit -m Nothing')).stderr, /unsigned/);
    const { status, stderr } = await user.box(`set -e; for f in a b; do touch $f; git add $f; git commit -qm $f; done
      git -c alias.again='!git commit -q --amend -m B' again; git tag -m One v1`);
    assert.equal(status, 0, stderr);
    assert.match(stderr, /this tag is unsigned/);
    assert.equal(await user.outside(signed), '0\n0\n0\n');

    await user.outside(/commits made in the box are unsigned.*\n +(.*)\n$/.exec(stderr)[1], { cwd: user.home });
    assert.equal(await user.outside(`${signed}; git log --format=%s`), '0\n1\n1\nB\na\nFirst\n');
    assert.ok(!existsSync(join(user.workspace, '.git/airlock-unsigned')));
  });

  test(`what would move a repository that was there fails whole: ${way}`, async (t) => {
    const user = await createRepository(t, { way });
    const state = 'git status -s; git worktree list; git submodule status; cat .git/config; ls sub tree';
    const before = await user.outside(`touch a; git add a; git commit -qm A; git worktree add -q tree
      git -c protocol.file.allow=always submodule -q add "$PWD" sub; git commit -qm Sub; ${state}`);
    const commands = ['submodule deinit sub', 'submodule deinit --all', 'rm sub', 'mv sub moved', 'worktree remove tree', 'refs migrate'];

    const { stderr } = await user.box(commands.map((command) => `git ${command}`).join(';'));
    assert.equal(stderr.match(/do that outside the box/g)?.length, commands.length, stderr);
    assert.equal(await user.outside(state), before);
  });

  test(`what would change a read-only file fails whole: ${way}`, async (t) => {
    const user = await createRepository(t, { way });
    await user.outside(`git config core.hooksPath hooks; mkdir hooks; for b in main other added; do
      git checkout -qB $b; echo $b >a; echo $b >hooks/pre-push; [ $b != added ] || { echo main >hooks/pre-push; touch hooks/new; }
      git add -A; git commit -qm $b; done; git checkout -q main; git checkout -qb same; echo same >a; git commit -qam same; git checkout -q main`);

    const commands = ['checkout other', 'switch -q added', 'checkout -B main other', 'merge other', 'rebase other', 'reset --hard other', 'cherry-pick other', 'pull . other', 'go other'];
    const { stdout, stderr } = await user.box(`git config alias.go checkout; ${commands.map((command) => `git ${command}; echo $?`).join(';')}`);
    assert.equal(stdout, '1\n'.repeat(commands.length));
    assert.equal(stderr.match(/nothing was changed.* hooks\/\w+/g).length, commands.length);
    assert.equal(await user.outside('git status -sb; git log -1 --format=%s; cat a'), '## main\nmain\nmain\n');
    assert.equal(await user.inBox('git checkout -q same; cat a'), 'same\n');
  });
}

test('.env is read-only unless the repository tracks it', async (t) => {
  const user = await createRepository(t);
  await user.outside('mkdir .agents; touch .env .env.example .agents/a; git add .env.example .agents');

  await user.assertRefused(['echo >.env']);
  await user.inBox('echo >.agents/a');
});

test("husky is kept from writing its hooks again, and they still run", async (t) => {
  const user = await createRepository(t);
  user.write('work/.husky/_/pre-commit', '#!/bin/sh\necho "hook: ${HUSKY-on}"\n', { mode: 0o755 });
  await user.outside('git config core.hooksPath .husky/_');

  assert.equal(await user.inBox('echo $HUSKY; git config core.hooksPath .husky/_; git commit -qm a --allow-empty 2>&1'), '0\nhook: on\n');
});
