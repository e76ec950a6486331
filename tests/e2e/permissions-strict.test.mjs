// The table of --strict, row by row, in real dsh turns. Each turn serves all the tests below it.
import assert from 'node:assert/strict';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { createAuthority } from './support/certificates.mjs';
import { wholeFile } from './support/cleanup.mjs';
import { createDshUser, shell } from './support/dsh.mjs';
import { startGitHost } from './support/git-host.mjs';
import { assertRecord, recordsWith } from './support/log.mjs';
import { textOf, turnWithAnswers } from './support/permissions.mjs';
import { outputOf } from './support/programs.mjs';

const user = await createDshUser(wholeFile);
const authority = createAuthority(wholeFile);
const host = await startGitHost(wholeFile, { certificate: authority.issue('git.example'), token: 'pass' });
user.writeAllowlist({
  allow: [{ host: 'git.example', to: host.address }],
  trap: ['trapped.example'],
  upstream: { ca: authority.file },
});

const RULES = '# Mine.\nrules:\n  - {tool: nothing, deny: [run]} # keep me\n';
const rulesFile = user.write(join(user.config, 'permissions.yaml'), RULES);
const key = user.write('.ssh/id_ed25519', 'PRIVATE KEY');
const gh = user.write('tools/bin/gh', '#!/bin/sh\necho "gh did $*"\n', { mode: 0o755 });
symlinkSync(process.execPath, join(user.home, 'tools/bin/node')); // so that the box sees this folder
const env = { PATH: `${process.env.PATH}:${join(user.home, 'tools/bin')}` };

user.write('.gitconfig', '[user]\nname = Test\nemail = test@example.test\n');
user.write('work/tools.mjs', readFileSync(join(import.meta.dirname, 'clients/browser-tools.mjs')));
const plugins = [
  { id: 'browser-tools', name: join(user.workspace, 'tools.mjs') },
  { id: 'cordis-host-runner', name: '@deepseek-ai/dsh-cordis-host-runner' },
  { id: 'tool-cordis', name: '@deepseek-ai/dsh-tool-cordis' },
];
const words = ['--patch', user.write('work/patch.json', JSON.stringify([{ insert: plugins }]))];
const outside = async (script) => outputOf(await user.run('sh', ['-ec', script]));
await outside(`git init -qb old; echo old >README.md; git add README.md; git commit -qm old
  git checkout -qb main; echo new >README.md; git commit -qam new
  git remote add origin https://me:pass@git.example/acme/public.git
  mkdir build src; touch a b build/a.o; echo one >src/text; echo 'int main(void) { return 7; }' >src/a.c`);

const REMOVE = `python3 -c "import os; os.remove('a')"`;
const CONNECT = `python3 -c "import urllib.request as u; print(u.urlopen('https://git.example/acme/public.git/HEAD').read())"`;
const ASKS = {
  'rm -rf build': ['delete', './build'],
  'mv b c': ['delete', './b (delete); ./c (delete)'],
  'sed -i.old s/one/two/ src/text': ['delete', './src'],
  'gh --version': ['execute, network', '~/tools/bin/gh (execute); gh (network)'],
  'git push -q origin main:pushed': ['run, network', 'git push'],
  'npm publish --help --no-update-notifier': ['run, network', 'npm publish'],
  'git checkout -q old': ['delete', './'],
};
const TOOLS = { mcp__web__browser_click: {}, cordis_undefine: { pluginId: 'none' } };
const askingRows = (reply) => ({
  ...Object.fromEntries(Object.keys(ASKS).map((line) => [line, [shell(line), reply(line)]])),
  ...Object.fromEntries(Object.entries(TOOLS).map(([name, it]) => [name, [[name, it], reply(name)]])),
});

test('with nobody to ask', async (t) => {
  const rows = await turnWithAnswers(
    user,
    {
      ordinary: [shell('cat README.md && echo x > out.md && git add out.md && git commit -qm out && cc -o src/a src/a.c')],
      key: [shell(`cat ${key} ~/.ssh/id_ed25519`)],
      rules: [shell(`for f in permissions allowlist; do echo x >> ${user.config}/$f.yaml; done`)],
      remove: [shell(REMOVE)],
      hiddenProgram: [shell(`python3 -c "import subprocess; subprocess.run(['${gh}'])"`)],
      connect: [shell(CONNECT)],
      edit: [['write', { file_path: 'new.md', content: 'by dsh' }]],
      look: [['mcp__web__browser_snapshot', {}]],
      typed: [['bash', { command: 'git stash' }]],
      refusedByDsh: [['mcp__web__browser_type', {}]],
      ...askingRows(() => undefined),
    },
    { flags: ['--strict'], words, env },
  );

  await t.test('reading, writing, git add, git commit and a compiler run', async () => {
    assert.equal(rows.ordinary.text, 'new\n');
    assert.equal(await outside('git log -1 --format=%s; src/a || echo $?'), 'out\n7\n');
    assert.equal(textOf(user, 'new.md'), 'by dsh');
    assert.equal(rows.look.text, 'did snapshot');
  });

  await t.test("the user's key and the rule files are denied", () => {
    assert.match(rows.key.text, /exit code: 1/);
    assert.doesNotMatch(rows.key.text, /PRIVATE/);
    assert.match(rows.rules.text, /exit code: 1/);
    assert.equal(textOf(user, rulesFile), RULES);
  });

  await t.test('the kernel refuses an inline script, and the agent is told how to ask', () => {
    for (const { text } of [rows.remove, rows.hiddenProgram]) assert.match(text, /PermissionError/);
    for (const { text } of [rows.remove, rows.hiddenProgram, rows.connect]) {
      assert.match(text, /"# ask: delete PATH"/);
      assert.doesNotMatch(text, /escalation available/);
    }
    assert.equal(textOf(user, 'a'), '');
  });

  await t.test('a command has no network, even to an allowed host', () => {
    assertRecord(user.records(), { event: 'connect', host: 'git.example', verdict: 'deny' });
    assert.deepEqual(recordsWith(user.records(), { host: 'git.example', verdict: 'allow' }), []);
  });

  await t.test('all that would ask is refused at once, and logged', () => {
    for (const label of [...Object.keys(ASKS), ...Object.keys(TOOLS)]) {
      assert.match(rows[label].text, /did not run: it needs approval .* nobody can be asked/, label);
    }
    assert.deepEqual(
      recordsWith(user.records(), { event: 'ask' }).map(({ action, subject, answer }) => [action, subject, answer]),
      [...Object.values(ASKS), ...Object.keys(TOOLS).map((name) => ['run', name])].map((it) => [...it, 'unasked']),
    );
    assert.deepEqual(
      ['build/a.o', 'b', 'src/text', 'README.md'].map((path) => textOf(user, path)),
      ['', '', 'one\n', 'new\n'],
    );
  });

  await t.test('a shell that keeps running is not asked for', () => {
    assert.match(rows.typed.text, /this running shell cannot be given/);
  });

  await t.test("dsh's own refusal stands, with no question", () => {
    assert.match(rows.refusedByDsh.text, /dsh's own refusal/);
  });
});

test('with --ask', async (t) => {
  const rows = await turnWithAnswers(
    user,
    {
      denied: [shell('rm -rf src; touch ran'), 'deny'],
      ...askingRows((label) => (label.startsWith('git push') || label.startsWith('sed') ? 'always' : 'once')),
      again: [shell('mv src/text.old src/older && git push -q origin main:again')],
      afterOnce: [shell(REMOVE)],
      askedAgain: [shell('mv b c'), 'deny'],
      beyondGrant: [shell(`# ask: delete c\n${REMOVE}`), 'once'],
      stillThere: [shell('ls a')],
      asked: [shell(`# ask: delete a\n${REMOVE}`), 'once'],
      offline: [shell(CONNECT)],
      online: [shell(`# ask: network\n${CONNECT}`), 'once'],
      unlisted: [shell('curl -sS https://trapped.example/'), 'once'],
      built: [['bash', { command: 'cc -o a a.c && ./a || rm -v ../new.md', workdir: 'src', description: 'Build' }], 'once'],
    },
    { flags: ['--strict', '--ask'], words, env },
  );

  await t.test('each question shows the very command, and its rights', () => {
    for (const [line, [action, subject]] of Object.entries(ASKS)) {
      assert.partialDeepStrictEqual(rows[line].question, { action, subject, command: line });
    }
    assert.equal(rows.cordis_undefine.question.command, 'cordis_undefine {"pluginId":"none"}');
    assert.equal(rows.built.question.command, `cd ${user.workspace}/src\ncc -o a a.c && ./a || rm -v ../new.md`);
  });

  await t.test('deny runs none of the line', () => {
    assert.match(rows.denied.text, /the user said no/);
    assert.equal(textOf(user, 'ran'), null);
  });

  await t.test('what is approved runs', () => {
    assert.deepEqual(
      ['build', 'b', 'c', 'src/text', 'README.md'].map((path) => textOf(user, path)),
      [null, null, '', 'two\n', 'old\n'],
    );
    assert.equal(rows['gh --version'].text, 'gh did --version\n');
    assert.equal(rows.mcp__web__browser_click.text, 'did click');
    assert.match(rows.built.text, /^(removed ')?\.\.\/new\.md/);
    assert.match(rows['npm publish --help --no-update-notifier'].text, /Publish a package/);
    assert.doesNotMatch(rows.cordis_undefine.text, /did not run/);
  });

  await t.test('once holds for that command, and for no more than was shown', () => {
    for (const { text } of [rows.afterOnce, rows.beyondGrant]) assert.match(text, /PermissionError/);
    assert.match(rows.askedAgain.text, /the user said no/);
    assert.equal(rows.stillThere.text, 'a\n');
    assert.equal(textOf(user, 'a'), null);
  });

  await t.test('the network is open to an approved command alone, and the proxy still judges it', () => {
    assert.match(rows.offline.text, /exit code: 1/);
    assert.match(rows.online.text, /refs\/heads\/main/);
    assertRecord(user.records(), { host: 'trapped.example', verdict: 'trap' });
  });

  await t.test('always writes a rule, and is not asked again', () => {
    const here = `    workspace: ${user.workspace}\n`;
    const added = `  - path: ./src\n    allow: [delete]\n${here}  - command: "git push"\n    allow: [run, network]\n${here}`;
    assert.equal(textOf(user, rulesFile), RULES + added);
    assert.equal(textOf(user, 'src/older'), 'one\n');
    assert.equal(host.git('public', 'branch', '--format=%(refname:short)'), 'again\nmain\npushed');
  });
});
