// An ephemeral run leaves the workspace alone, and says what it changed.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';

import { calling, createDshUser, shell } from './support/dsh.mjs';
import { WAYS, createEphemeralUser, idIn, treeOf } from './support/ephemeral.mjs';
import { readLog } from './support/log.mjs';
import { LAUNCHER, outputOf } from './support/programs.mjs';
import { quoted } from './support/quoting.mjs';
import { waitFor } from './support/wait.mjs';

for (const [name, way] of Object.entries(WAYS)) {
  test(`on ${name}, changes are listed and kept, and nothing real is touched`, async (t) => {
    const user = createEphemeralUser(t, way);
    await user.outside(`mkdir old bin; for f in a b same old/c; do echo 1 >$f; done
      printf '#!/bin/sh\\necho tool' >bin/mine; chmod 755 bin/mine; chmod 644 b`);
    user.write('.dsh-airlock/.dsh/settings.yaml', '# mine\n');
    user.write(join(user.ownHome, '.dsh/sessions/earlier'), '');
    user.write(join(user.ownHome, 'history'), 'old');
    const before = treeOf(user.workspace);

    const { id, stdout, stderr } = await user.ephemeral(
      `mine; cat ~/.dsh/settings.yaml; ls ~/.dsh/sessions 2>/dev/null || :; ls ~; touch ~/new same
       printf '2\\t\\033[2J\\n' >>a; chmod 755 b; rm -r old; ln -s /etc/passwd link; mkfifo fifo
       mkdir many; (cd many; touch $(seq 30)); touch "$(printf 'x\\033[1A\\ny')"
       ! cat ${user.ownHome}/history 2>/dev/null`,
      { flags: ['--log', 'logs/run.jsonl'], env: { PATH: `${user.workspace}/bin:${user.env.PATH}` } },
    );
    assert.equal(stdout, 'tool\n# mine\n');
    assert.ok(stderr.startsWith(`dsh-airlock: ephemeral run ${id} works on a copy of ${user.workspace}\n`));
    assert.deepEqual(stderr.split(`ephemeral run ${id} made 37 changes to its copy:\n`)[1].split('\n', 7), [
      '  changed  a',
      '  changed  b  (mode 755, was 644)',
      '  added    link -> /etc/passwd',
      '  added    many/  (with 30 files and folders)',
      '  deleted  old/',
      '  deleted  old/c',
      '  added    x\\x1b[1A\\x0ay',
    ]);
    const records = readLog(join(user.workspace, 'logs/run.jsonl'));
    assert.deepEqual([records[0].workspace, records.at(-1).event], [user.workspace, 'stop']);
    await user.outside('rm -r logs');
    assert.deepEqual(treeOf(user.workspace), before);
    assert.ok(!existsSync(join(user.ownHome, 'new')));
    assert.ok(!existsSync(join(user.state, 'ephemeral', id, 'scratch')));

    const diff = outputOf(await user.launcher(['--diff', id]));
    assert.ok(diff.startsWith('  changed  a\n@@ -1 +1,2 @@\n 1\n+2\t\\x1b[2J\n'), diff);
    assert.match(diff, /added {4}many\/30\n/);
    outputOf(await user.launcher(['--drop', id]));
    assert.deepEqual(user.runFolders(), []);
    assert.deepEqual(treeOf(user.workspace), before);
  });

  test(`on ${name}, permissions hold, however they name a path`, async (t) => {
    const user = createEphemeralUser(t, way);
    const cwd = join(user.workspace, 'app');
    await user.outside('mkdir -p app/secrets app/data notes; touch app/secrets/key app/data/row app/a notes/b');
    const rules = [
      { path: '~/work/app/secrets', deny: ['read'] },
      { path: './data', allow: ['delete'] },
      { path: '~/work', allow: ['read'], deny: ['delete'] },
      { path: '../notes', deny: ['read'] },
    ];
    user.write(join(user.config, 'permissions.yaml'), JSON.stringify({ rules }));

    const refused = ['cat secrets/key', 'rm a', `cat ${user.workspace}/notes/b`];
    await user.assertRefused([...refused, '! rm data/row'], { cwd, flags: way });
  });
}

test('commits in a copy carry the name that git uses in the real workspace', async (t) => {
  const user = createEphemeralUser(t, WAYS['a full copy']);
  user.write('client', '[user]\nname = For the client\n');
  await user.outside('git init -q; git config --global includeIf.gitdir:~/work/.path ~/client');

  assert.equal((await user.ephemeral('git config user.name')).stdout, 'For the client\n');
});

test('past 50 lines the changes are counted, past 8 MiB a file is only named, and all are applied', async (t) => {
  const user = createEphemeralUser(t);
  const fill = (name, size) => `{ printf %0${size - 6}d 0; printf '\\n%s\\n' last; } >${name}`;
  await user.outside(`${fill('at-limit', 8 << 20)}; ${fill('shrunk', (8 << 20) + 1)}`);

  const { id, stderr } = await user.ephemeral(`touch $(seq 48); echo >shrunk; cp at-limit grown; echo >>grown
    printf LAST | dd of=at-limit bs=1 seek=${(8 << 20) - 5} conv=notrunc 2>/dev/null`);
  assert.equal(stderr.match(/^ {2}(added|changed) /gm).length, 50);
  assert.ok(stderr.includes(`  added    grown\n  and 1 more, which dsh-airlock --diff ${id} shows\n`), stderr);

  const diff = await user.outside(`${quoted(LAUNCHER)} --diff ${id} | cut -c -80`);
  const tooLarge = '(too large to show)\n';
  assert.ok(diff.endsWith(`-last\n+LAST\n  added    grown\n${tooLarge}  changed  shrunk\n${tooLarge}`), diff);
  await user.apply(id);
  assert.deepEqual([readdirSync(user.workspace).length, user.read('grown').length], [51, (8 << 20) + 1]);
});

test('a run that changes nothing leaves nothing, however it ends', async (t) => {
  const user = createEphemeralUser(t);
  const flags = ['--ephemeral'];
  const abandoned = join(user.state, 'ephemeral/0123abcd');
  mkdirSync(join(abandoned, 'live'), { recursive: true });
  utimesSync(abandoned, 0, 0);

  const nest = 'cd; for n in $(seq 70); do mkdir d; cd d; done; chmod 0 . ~/d';
  const failed = await user.box(`${nest}; exit 7`, { flags });
  assert.equal(failed.status, 7);
  assert.match(failed.stderr, new RegExp(`ephemeral run ${idIn(failed.stderr)} changed nothing`));
  assert.equal((await user.box('kill $$', { flags })).signal, 'SIGTERM');
  assert.equal((await user.box('true', { flags: [...flags, '--allowlist', 'missing'] })).status, 2);
  assert.deepEqual(user.runFolders(), []);
});

test('a run is listed, cannot be applied while it lasts, and survives SIGKILL', async (t) => {
  const user = createEphemeralUser(t);
  const kept = async (...flags) => JSON.parse(outputOf(await user.launcher([...flags, '--kept', '--json'])));
  const run = user.startBox('echo 1 >a; echo ready; read line', { flags: ['--project', 'acme', '--ephemeral'] });
  await run.printed('stdout', /ready/);
  const id = idIn((await run.printed('stderr', /ephemeral run .*\n/))[0]);

  const [{ started, ...listed }] = await kept();
  const command = 'sh -c echo 1 >a; echo ready; read line';
  assert.deepEqual(listed, { id, project: 'acme', workspace: user.workspace, command, in_use: true });
  assert.ok(Date.parse(started));
  assert.deepEqual(await kept('--project', 'other'), []);
  assert.match(await user.apply(id, 2), /is in use/);

  await run.stop('SIGKILL');
  await waitFor('the last of the run to end', async () => !(await kept())[0].in_use);
  assert.match(outputOf(await user.launcher(['--kept'])), new RegExp(`^${id} .* kept +${user.workspace}  sh`));
  await user.apply(` ${id.toUpperCase()}\r\n`);
  assert.equal(user.read('a'), '1\n');
  assert.deepEqual(await kept(), []);
});

test('bad usage names the cause', async (t) => {
  const user = createEphemeralUser(t);
  for (const [words, message] of [
    [['--drop', '../logs'], /is not the id of an ephemeral run; dsh-airlock --kept/],
    [['--apply', '0123abcd'], /no ephemeral run 0123abcd is kept/],
    [['--ephemeral', '--prove'], /--ephemeral goes with --exec, --run or the web UI/],
    [['--full-copy', '--exec', 'touch', 'a'], /--full-copy goes with --ephemeral/],
  ]) {
    const { status, stderr } = await user.launcher(words);
    assert.match(stderr, message);
    assert.equal(status, 2);
  }
});

test('at a terminal the user decides, and what was typed earlier does not', async (t) => {
  const user = createEphemeralUser(t);
  const asked = (count) => new RegExp(`(?:Type (\\d{4}) to apply[^]*?){${count}}`);
  function start(script) {
    const words = [LAUNCHER, '--ephemeral', '--exec', 'sh', '-c', script];
    const terminal = user.start('python3', [join(import.meta.dirname, 'clients/terminal.py'), ...words]);
    return Object.assign(terminal, { type: (keys) => terminal.child.stdin.write(keys) });
  }

  // The box leaves a line unread, its text hidden, and Enter broken.
  const first = start(`echo new >a; echo ready; read line; stty -icrnl; printf '\\033[8m'`);
  await first.printed('stdout', /ready/);
  first.type('go\ndrop\n');
  await first.printed('stdout', asked(1));
  assert.ok(first.stdout.split('\x1b[8m')[1].split('made 1 change')[0].includes('\x1b[0m'));
  first.type('y\r');
  await first.printed('stdout', asked(2));
  first.type('diff\r');
  const [, number] = await first.printed('stdout', asked(3));
  assert.match(first.stdout, /\+new/);
  assert.deepEqual(readdirSync(user.workspace), []);
  first.type(`${number}\r`);
  assert.match(outputOf(await first.ended()), /applied 1 change/);
  assert.equal(user.read('a'), 'new\n');

  for (const [keys, runs] of [
    ['drop\r', 0],
    ['\r', 1],
  ]) {
    const terminal = start('rm a');
    await terminal.printed('stdout', asked(1));
    terminal.type(keys);
    outputOf(await terminal.ended());
    assert.equal(user.runFolders().length, runs);
    assert.equal(user.read('a'), 'new\n');
  }
});

test("a dsh turn's commands and file tools work on one copy, and its session is thrown away", async (t) => {
  const user = await createDshUser(t);
  const task = calling(shell('echo made >a'), ['read', { file_path: 'a' }], shell('cp a b'));
  const result = await user.turn(task, [...user.localModel, '--ephemeral']);

  assert.match(outputOf(result), /1: made/);
  assert.deepEqual(readdirSync(user.workspace), []);
  assert.deepEqual(readdirSync(join(user.ownHome, '.dsh/sessions')), []);
  outputOf(await user.launcher(['--apply', idIn(result.stderr)]));
  assert.deepEqual(readdirSync(user.workspace), ['a', 'b']);
});
