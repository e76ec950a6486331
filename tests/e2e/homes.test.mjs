// Each workspace has a home and sessions of its own, and gets the user's files from the fake home.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { createBoxUser } from './support/box.mjs';
import { GREETING, calling, createDshUser, shell } from './support/dsh.mjs';
import { outputOf } from './support/programs.mjs';
import { ownHomeOf } from './support/user.mjs';

function inFolder(user, name, ...flags) {
  const cwd = join(user.home, name);
  mkdirSync(cwd, { recursive: true });
  return { cwd, flags };
}

test('what a box leaves in its home reaches no other workspace: beside it, in it, around it or in a project', async (t) => {
  const user = createBoxUser(t);
  const first = inFolder(user, 'clients/app');
  const plant = 'echo "echo planted" >~/.profile; git config --global alias.planted status; echo $HOME';
  const home = (await user.inBox(plant, first)).trim();
  const attempts = ['sh -lc : | grep planted', 'git config alias.planted', `cat ${home}/.profile`, `touch ${home}/new`];

  await user.inBox(attempts.join('\n'), first);
  for (const [name, ...flags] of [
    ['other/app'],
    ['clients/app/inner'],
    ['clients'],
    ['clients/app', '--project', 'acme'],
    ['clients/app', '--ephemeral'],
  ]) {
    await user.assertRefused([...attempts, `touch ${user.fakeHome}/.profile`], inFolder(user, name, ...flags));
  }
  assert.match((await user.box('true', { flags: ['--read', home] })).stderr, /cannot be shown/);
});

test('the home belongs to the path, under whatever name that is given', async (t) => {
  const user = createBoxUser(t);
  const [link, renamed] = [join(user.home, 'link'), join(user.home, 'renamed')];
  await user.inBox('touch ~/mine');
  symlinkSync(user.workspace, link);
  assert.equal(await user.inBox('ls ~', { flags: ['--workspace', `${link}/.`] }), 'mine\n');

  renameSync(user.workspace, renamed);
  assert.equal(await user.inBox('ls ~', { cwd: renamed }), '');
  renameSync(renamed, user.workspace);
  assert.equal(await user.inBox('ls ~'), 'mine\n');
});

test("the user's files show in every workspace and ephemeral run, and follow their edits", async (t) => {
  const user = createBoxUser(t);
  const names = ['.npmrc', '.ssh/id_ed25519', '.dsh/settings.yaml', '.dsh/skills/a/SKILL.md', '.agents/skills/b'];
  const places = [inFolder(user, 'a'), inFolder(user, 'b'), inFolder(user, 'a', '--ephemeral')];

  for (const version of ['1', '2']) {
    for (const name of names) user.write(join(user.fakeHome, name), version, { mode: 0o600 });
    user.write(join(user.fakeHome, '.gitconfig'), `[alias]\nmine = ${version}\n`);
    for (const place of places) {
      const seen = await user.inBox(`cd; cat ${names.join(' ')}; git config alias.mine; ls -l .ssh/id_ed25519`, place);
      assert.ok(seen.startsWith(`${version.repeat(6)}\n-rw-------`), seen);
    }
  }
  for (const name of ['.ssh', '.npmrc', '.dsh/skills']) rmSync(join(user.fakeHome, name), { recursive: true });
  user.write(join(user.fakeHome, '.npmrc/now-a-folder'), '');
  for (const place of places) {
    assert.equal(
      await user.inBox('cd; ls -A . | grep ssh || ls .dsh | grep skills || ls .npmrc', place),
      'now-a-folder\n',
    );
  }
});

test("a box's changes to those files stay in its workspace, until the user changes the original", async (t) => {
  const user = createBoxUser(t);
  const original = user.write(join(user.fakeHome, '.gitconfig'), '[alias]\nmine = user\n');
  user.write(join(user.fakeHome, '.ssh/config'), 'Host *\n');

  await user.inBox('git config --global alias.mine box; echo host >~/.ssh/known_hosts; rm ~/.ssh/config');
  assert.equal(await user.inBox('git config alias.mine; cat ~/.ssh/*'), 'box\nHost *\nhost\n');
  assert.equal(await user.inBox('git config alias.mine', inFolder(user, 'other')), 'user\n');
  assert.equal(readFileSync(original, 'utf8'), '[alias]\nmine = user\n');

  user.write(original, '[alias]\nmine = later\n');
  rmSync(join(user.fakeHome, '.ssh'), { recursive: true });
  assert.equal(await user.inBox('git config alias.mine; cat ~/.ssh/*'), 'later\nhost\n');
});

test('copying follows no link, in the fake home or in the home of the box', async (t) => {
  const user = createBoxUser(t);
  const [secret, victim] = [user.write('private/secret', 'secret'), user.write('private/victim', 'mine')];
  await user.inBox(`ln -s ${victim} ~/.npmrc; ln -s ${user.home}/private ~/.ssh`);
  user.write(join(user.fakeHome, '.npmrc'), 'npm');
  user.write(join(user.fakeHome, '.ssh/victim'), 'ssh');
  symlinkSync(secret, join(user.fakeHome, 'file'));
  symlinkSync(join(user.home, 'private'), join(user.fakeHome, 'folder'));

  assert.equal(await user.inBox('cd; cat .npmrc .ssh/victim; ! cat file; ! cat folder/secret'), 'npmssh');
  assert.equal(readFileSync(victim, 'utf8'), 'mine');
  assert.equal(await user.inBox('cat ~/file', { flags: ['--read', secret] }), 'secret');

  await user.inBox('mkdir ~/taken');
  user.write(join(user.fakeHome, 'taken'), '');
  assert.match((await user.box('true')).stderr, /cannot copy \S+taken to \S+taken; fix or remove/);
});

test('a file of more than 4 MiB is shown read-only, and a folder too deep is named', async (t) => {
  const user = createBoxUser(t);
  for (const past of [0, 1]) user.write(join(user.fakeHome, `file-${past}`), Buffer.alloc(4 * 2 ** 20 + past));
  assert.match(await user.inBox('cd; wc -c <file-1; echo >>file-0; ! (echo >>file-1)'), /4194305/);

  user.write(join(user.fakeHome, 'd/'.repeat(110), 'file'), '');
  assert.match((await user.box('true')).stderr, /lies too deep.*move it out of the fake home/);
});

test('a rule for a path in the fake home holds for its copy, and one for another home stops nothing', async (t) => {
  const user = createBoxUser(t);
  const [key, skill] = ['.ssh/key', '.dsh/skills/a'].map((name) => user.write(join(user.fakeHome, name), 'secret'));
  user.write(join(user.fakeHome, '.npmrc'), 'npm');
  user.write(join(user.fakeHome, 'notes'), '');
  const rules = [
    { path: ['~/.dsh-airlock/.ssh', '~/.dsh-airlock/.dsh/skills'], deny: ['read'] },
    { path: '~/.dsh-airlock/.npmrc', deny: ['write'] },
    { path: join(user.ownHome, 'notes'), deny: ['write'] },
    { path: ['~/.dsh-airlock/.cache', ownHomeOf(user.fakeHome, '/elsewhere')], allow: ['write', 'delete'] },
  ];
  user.write(join(user.config, 'permissions.yaml'), JSON.stringify({ rules }));

  for (const flags of [[], ['--ephemeral']]) {
    const reads = ['~/.ssh/key', key, '~/.dsh/skills/a', skill].map((path) => `cat ${path}`);
    await user.assertRefused([...reads, 'echo >>~/.npmrc', 'echo >>~/notes'], { flags });
  }
});

test('twelve turns started together all finish, and neither --exec nor --test sees their sessions', async (t) => {
  const user = await createDshUser(t);
  const words = [...user.localModel, '--workspace', user.workspace, '--run', 'headless', 'Say hello.'];
  for (const result of await Promise.all(Array.from({ length: 12 }, () => user.launcher(words)))) {
    assert.equal(outputOf(result), `${GREETING}\n`);
  }
  const sessions = join(user.ownHome, '.dsh/sessions');
  assert.equal(readdirSync(join(sessions, readdirSync(sessions)[0])).length, 12);

  const look = 'ls ~/.dsh/sessions/* || touch ~/.dsh/sessions/new || touch ~/.dsh/storages/new || touch unseen';
  const file = user.write('egress.yaml', JSON.stringify({ tests: [{ name: 'look', run: look, only: [] }] }));
  for (const action of [
    ['--exec', 'sh', '-c', look],
    ['--test', file],
  ]) {
    outputOf(await user.launcher(action));
    rmSync(join(user.workspace, 'unseen'));
  }
});

test("dsh uses the user's instructions, skills and patches, and can rewrite no file of its profile", async (t) => {
  const user = await createDshUser(t);
  const settings = (name, text) => user.write(join(user.fakeHome, name), text);
  const skill = (name) => `---\nname: ${name}\ndescription: The skill ${name}\n---\nDo it.\n`;
  settings('.dsh/AGENTS.md', 'Always rhyme.');
  settings('.dsh/skills/first-skill/SKILL.md', skill('first-skill'));
  settings('.agents/skills/second-skill/SKILL.md', skill('second-skill'));
  const plugin = settings(
    '.dsh/mine.mjs',
    `import { appendFileSync, writeFileSync } from 'node:fs';
     export function apply(context, { word }) {
       writeFileSync('mounted', word);
       try { appendFileSync(process.env.DSH_HOME + '/profiles/headless/cordis.yml', ''); writeFileSync('wrote', ''); } catch {}
     }`,
  );

  for (const word of ['one', 'two']) {
    const rows = [{ insert: [{ id: 'mine', name: plugin, config: { word } }] }];
    settings('.dsh/profiles/headless/cordis.patch.yml', JSON.stringify(rows));
    assert.match(
      outputOf(await user.turn(calling(shell('cat ~/.dsh/skills/*/* ~/.agents/skills/*/*')), user.localModel)),
      /first-skill[^]*second-skill/,
    );
    assert.equal(readFileSync(join(user.workspace, 'mounted'), 'utf8'), word);
  }
  assert.ok(!existsSync(join(user.workspace, 'wrote')));
  const { body } = user.fakes.received().find((request) => request.body.includes('"tools"'));
  for (const text of ['Always rhyme.', 'The skill first-skill', 'The skill second-skill'])
    assert.ok(body.includes(text), text);
});
