// permissions.yaml and --strict under --exec and --check, which need no dsh.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import Ajv from 'ajv';

import { createBoxUser } from './support/box.mjs';
import { findConsole } from './support/console.mjs';
import { assertRecord, recordsWith } from './support/log.mjs';
import { answerInTurn, textOf } from './support/permissions.mjs';
import { outputOf } from './support/programs.mjs';

const NO_DSH = { env: { DSH_AIRLOCK_ROOT: '/nowhere' } };

function createUserWith(t, rules) {
  const user = createBoxUser(t);
  const writeRules = (it) => user.write(join(user.config, 'permissions.yaml'), JSON.stringify({ rules: it }));
  for (const path of ['reference/a', 'work/secrets/a', 'work/data/a', 'work/a']) user.write(path, 'text\n');
  return Object.assign(user, { writeRules, rulesFile: writeRules(rules) });
}

test('the kernel holds a script to the rules, and --check lists them', async (t) => {
  const user = createUserWith(t, [
    { path: '~/reference', allow: ['read'] },
    { path: './secrets', deny: ['read', 'write', 'create', 'delete'] },
    { path: './data', ask: ['delete'] },
    { program: 'du', ask: ['execute'] },
  ]);
  const refused = ['cat secrets/a', 'echo >secrets/b', 'rm data/a', 'mv data moved', 'du a', `echo >${user.home}/reference/a`];
  user.write('work/try.sh', refused.map((line) => `(${line}) && echo 'could ${line}'\n`).join(''));

  assert.equal(await user.inBox(`cat ${user.home}/reference/a; rm a; echo new >data/a; sh try.sh || :`), 'text\n');
  assert.equal(textOf(user, 'data/a'), 'new\n');
  const shown = outputOf(await user.launcher(['--workspace', '.', '--strict', '--check'], NO_DSH));
  assert.match(shown, /^line 1 +ask delete for path \.\/data$/m);
  assert.match(shown, /^--strict +ask run for command git push, /m);
});

test('a command that needs approval is refused at once, or waits under --ask', async (t) => {
  const user = createUserWith(t, []);
  const refused = await user.launcher(['--strict', '--exec', 'rm', 'a']);
  assert.equal(refused.status, 126);
  assert.match(refused.stderr, /delete for \.\/a.*--ask/);
  assertRecord(user.lastRecords(), { event: 'ask', action: 'delete', subject: './a', answer: 'unasked' });

  const run = user.launcher(['--strict', '--ask', '--exec', 'rm', 'a', 'no such']);
  const [question] = await answerInTurn(user, ['always'], run);
  assert.deepEqual([question.command, (await run).status, textOf(user, 'a')], ["rm a 'no such'", 1, null]);

  await user.inBox('touch a; rm a', { flags: ['--strict'] });
  const inline = await user.box('perl -e \'unlink "data/a" or die\'', { flags: ['--strict'] });
  assert.match(inline.stderr, /# ask: delete/);
  assert.equal(textOf(user, 'data/a'), 'text\n');
});

test('Always says how much it covers, holds for its workspace alone, and is an error if it is not saved', async (t) => {
  const user = createUserWith(t, []);
  for (const path of ['work/a.log', 'other/src/a']) user.write(path, '');
  const run = user.launcher(['--strict', '--ask', '--exec', 'sh', '-c', 'rm *.log']);
  const api = await findConsole(user);
  const { id, always } = await api.asked('./');
  assert.match(always, /^in this workspace, .* any command may delete anything in the whole workspace/);

  user.write(user.rulesFile, 'rules: [');
  const failed = await api.answer('./', 'always');
  assert.equal(failed.status, 409);
  assert.match(failed.error.message, /not saved.*permissions\.yaml:\d/);
  assert.deepEqual([(await api.asked('./')).id, textOf(user, 'a.log')], [id, '']);

  user.writeRules([]);
  assert.equal((await api.answer('./', 'always')).status, 200);
  outputOf(await run);
  assert.deepEqual(recordsWith(user.lastRecords(), { event: 'ask' }).map(({ answer }) => answer), ['always']);

  await user.inBox('rm -r data', { flags: ['--strict'] });
  const elsewhere = await user.launcher(['--workspace', join(user.home, 'other'), '--strict', '--exec', 'rm', '-rf', 'src']);
  assert.equal(elsewhere.status, 126);
});

test('a refusal names a program on PATH, but not where a hidden link leads', async (t) => {
  const user = createUserWith(t, []);
  symlinkSync(user.write('private/client-name', '', { mode: 0o755 }), join(user.home, 'link'));
  const { stderr } = await user.box(`shfmt; ${user.home}/link`, { flags: ['--strict'] });
  assert.match(stderr, /execute for \S+\/shfmt; execute for a program that is not on PATH\)/);
});

test('an egress test that is refused fails, and the next is still taken', async (t) => {
  const user = createUserWith(t, [{ path: './a', ask: ['delete'] }]);
  const tests = ['rm a', 'cat a'].map((run) => ({ name: run, run, only: [] }));
  const { status, stdout } = await user.launcher(['--test', user.write('tests.yaml', JSON.stringify({ tests }))]);
  assert.equal(status, 1);
  assert.match(stdout, /needs approval[^]*1 passed, 1 failed/);
});

test('each project has its own rules', async (t) => {
  const user = createUserWith(t, [{ path: '~/reference', allow: ['read'] }]);
  user.write(join(user.config, 'projects/acme/permissions.yaml'), 'rules: [{path: ./a, deny: read}]');
  await user.assertRefused([`cat ${user.home}/reference/a`, 'grep text a'], { flags: ['--project', 'acme'] });
});

test('system folders, rule files and logs cannot be granted for writing, even by asking', async (t) => {
  const user = createUserWith(t, []);
  mkdirSync(join(user.state, 'logs'), { recursive: true });
  for (const [path, how] of [['/etc', 'allow'], ['/usr/local', 'ask'], [user.config, 'ask'], ['~/.local', 'allow'], ['~/', 'ask']]) {
    user.writeRules([{ path, [how]: ['read', 'write'] }]);
    const { status, stderr } = await user.box('touch ran');
    assert.deepEqual([status, textOf(user, 'ran')], [2, null], path);
    assert.match(stderr, /permissions\.yaml(:1)?\b/, path);
  }
});

test('nothing is trusted that lies in a folder which the rules open for writing', async (t) => {
  const user = createUserWith(t, [
    { path: '~/outbox/link', allow: ['read'] },
    { path: '~/outbox', allow: ['read', 'write', 'create'] },
  ]);
  user.write('outbox/permissions.yaml', 'rules: [{path: ~/outbox, allow: [read, write]}]');
  symlinkSync('../reference', join(user.home, 'outbox/link'));
  assert.match((await user.box('true')).stderr, /outbox\/link is a link that the box could have made/);

  mkdirSync(join(user.config, 'projects/linked'), { recursive: true });
  symlinkSync(join(user.home, 'outbox/permissions.yaml'), join(user.config, 'projects/linked/permissions.yaml'));
  assert.match((await user.box('true', { flags: ['--project', 'linked'] })).stderr, /where the box could write it/);
});

test("git's hooks and settings are guarded in a folder that a rule opens, as in the workspace", async (t) => {
  const user = createUserWith(t, [{ path: '~/other', allow: ['read', 'write', 'create', 'delete'] }]);
  const other = join(user.home, 'other');
  await user.outside(`git init -q ${other}/old`);

  const { stdout, stderr } = await user.box(`cd ${other}
    for step in 'touch old/.git/hooks/pre-commit' 'git -C old config core.pager less' 'mv old moved'; do
      $step && echo $step
    done
    git -C old -c user.name=a -c user.email=a@b.test commit -qm first --allow-empty && git -C old worktree add -q ../tree &&
    git init -q new && git -C new config core.pager less && touch new/.git/hooks/pre-commit .envrc && echo done`);
  assert.equal(stdout, 'done\n', stderr);
  assert.match(stderr, /other\/new\/\.git\/hooks\/pre-commit: a new hook[^]*other\/\.envrc: new/);
  assert.equal(textOf(user, `${other}/new/.git/hooks/pre-commit`), null);
  assert.doesNotMatch(textOf(user, `${other}/new/.git/config`), /pager/);
  await user.outside(`git -C ${other}/tree status`);
});

test('under --exec the only credentials are placeholders, and no DSH_ variable passes unasked', async (t) => {
  const user = createUserWith(t, []);
  user.writeAllowlist({ presets: ['anthropic'] });
  await user.storeKey('ANTHROPIC_API_KEY', 'real-stored');
  const names = ['ANTHROPIC_API_KEY', 'AWS_SECRET_ACCESS_KEY', 'NPM_TOKEN', 'PGPASSWORD', 'DSH_OTHER', 'DSH_MINE'];
  const env = Object.fromEntries(names.map((name) => [name, `real-${name}`]));

  const shown = await user.inBox('env', { env, flags: ['--strict', '--ephemeral', '--env', 'DSH_MINE'] });
  assert.deepEqual(shown.match(/real-\w+/g), ['real-DSH_MINE']);
  assert.deepEqual(shown.match(/^(DSH_\w*|\w*(KEY|TOKEN|SECRET|PASSWORD)\w*)(?==)/gm).sort(), ['ANTHROPIC_API_KEY', 'DSH_MINE']);
});

test('the schema and the program take and refuse the same rules', async (t) => {
  const schema = JSON.parse(readFileSync(new URL('../../docs/permissions.schema.json', import.meta.url), 'utf8'));
  const isValid = new Ajv({ strict: false }).compile(schema);
  const user = createUserWith(t, []);
  const good = [
    { path: ['~/reference', '.'], allow: 'read', ask: ['execute'] },
    { path: ['**/.env*', './keys/*.pem'], deny: ['read'] },
    { program: 'sh', allow: ['execute'] },
    { command: ['*', 'git push'], ask: ['run', 'network'] },
    { tool: '*browser*', deny: ['run'], workspace: '~/other' },
  ];
  const bad = [
    { path: 'a', deny: ['read'] },
    { path: '~/*', deny: ['read'] },
    { path: './a', deny: ['run'] },
    { path: './a' },
    { path: './a', deny: ['read'], workspace: './' },
    { path: './a', tool: 'a', deny: ['read'] },
    { tool: 'a', deny: ['network'] },
  ];

  for (const rules of [good, ...bad.map((rule) => [rule])]) {
    user.writeRules(rules);
    const { status } = await user.launcher(['--workspace', '.', '--check'], NO_DSH);
    assert.deepEqual([isValid({ rules }), status], rules === good ? [true, 0] : [false, 2], JSON.stringify(rules));
  }
});
