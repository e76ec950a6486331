import assert from 'node:assert/strict';
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import Ajv from 'ajv';

import { createTester } from './support/egress.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { LAUNCHER, outputOf } from './support/programs.mjs';
import { waitFor } from './support/wait.mjs';

async function testerWithOrigin(t) {
  const origin = await startHttpOrigin(t);
  return createTester(t, { allow: [{ host: 'code.example', to: origin.address }] });
}

test('tests that hold pass, under the allowlist beside their file', async (t) => {
  const user = await testerWithOrigin(t);
  const tests = [
    { name: 'allowed', host: 'code.example', expect: 'allow' },
    { name: 'denied', host: 'code.example:22', expect: 'deny' },
    { name: 'offline', run: 'echo "$CI,$SET,$OTHER" >seen; exit 3', env: ['CI', 'SET=1'], only: [], status: 3 },
    {
      name: 'fetches',
      run: 'curl -f http://code.example/ && curl https://api.deepseek.com/',
      must: ['code.example', '.deepseek.com'],
      never: ['other.example'],
    },
  ];
  const flags = ['--junit', 'new/junit.xml', '--log', 'a.jsonl'];

  assert.match(outputOf(await user.test(tests, flags, { CI: 'yes', OTHER: 'no' })), /^4 passed, 0 failed$/m);
  assert.deepEqual(await user.junit('new/junit.xml'), { allowed: null, denied: null, offline: null, fetches: null });
  assert.equal(user.read('seen'), 'yes,1,\n');
  assert.deepEqual([user.read('a.jsonl'), user.read('a.test-2.jsonl')].map((log) => log.includes('code.example')), [false, true]);
});

test('each failure gives its reasons and records, in the terminal, in JUnit and in the summary', async (t) => {
  const user = await testerWithOrigin(t);
  const { status, stdout } = await user.test(
    [
      { name: 'rules', host: 'code.example', expect: 'deny' },
      { name: 'refused', run: 'curl http://refused.example/; curl https://api.deepseek.com/chat', only: [] },
      { name: 'fronted', run: 'curl -H "Host: other.example" -p http://code.example/', never: ['other.example'] },
      { name: '<odd> & "name"', run: String.raw`printf 'said \033[2J]]>\377\n' >&2; exit 4`, must: ['code.example'] },
      { name: 'slow', run: 'exec sleep 600', timeout: 1, status: 'any' },
      { name: 'later', host: 'deepseek.com', expect: 'trap' },
    ],
    ['--junit', 'junit.xml', '--summary', 'summary.md'],
  );
  const failures = await user.junit('junit.xml');

  assert.equal(status, 1);
  assert.match(failures.rules, /^code.example:443 gets allow, not deny: the rule is code.example \(ci\/rules.yaml:1\)/);
  assert.match(failures.refused, /^attempted the trapped api.deepseek.com, .*; attempted refused.example, which "only"/);
  assert.match(failures.refused, /connect +1 +deny +refused.example:80 +unlisted[^]*trap +api.deepseek.com +GET \/chat/);
  assert.match(failures.fronted, /^attempted other.example, which "never" forbids/);
  assert.match(failures['<odd> & "name"'], /^did not attempt code.example, .*exited with 4, not 0\n\| said \\x1b\[2J]]>\\xff/);
  assert.match(failures.slow, /^was still running after 1 s/);
  assert.equal(failures.later, null);
  assert.match(stdout, /^FAIL {2}refused .*\n +ci\/egress.yaml:9: attempted the trapped[^]*deny +refused.example:80/m);
  assert.match(stdout, /^1 passed, 5 failed$/m);
  assert.ok(!stdout.includes('\x1b'));
  assert.match(user.read('summary.md'), /^## Failed: 5 of 6 [^]*\| failed \| slow \| was still running[^]*`GET \/chat to api/);
});

test('a failure names every host, the command and its place, and a script is named by what it does', async (t) => {
  const user = createTester(t);
  const run = 'set -e\n# six hosts\ncurl -s "http://h[1-6].example/"\n';
  const { stdout } = await user.test([{ run, only: [] }], ['--junit', 'junit.xml', '--summary', 'summary.md']);
  const [[name, failure]] = Object.entries(await user.junit('junit.xml'));

  assert.equal(name, 'curl -s "http://h[1-6].example/"');
  for (const text of [stdout, failure, user.read('summary.md')]) {
    for (const part of [/h5\.example, h6\.example, which/, /ci\/egress\.yaml:4/, /curl -s /]) assert.match(text, part);
  }
});

test('another run between two tests is no gap in their summary', async (t) => {
  const user = createTester(t);
  user.writeTests([{ run: 'touch waits; until [ -e go ]; do sleep 0.02; done', only: [] }, { run: 'true', only: [] }]);
  const tests = user.launcher(['--test', 'ci/egress.yaml', '--summary', 'summary.md']);
  await waitFor('the first test', () => existsSync(join(user.workspace, 'waits')));
  outputOf(await user.launcher(['--exec', 'touch', 'go']));
  outputOf(await tests);
  assert.doesNotMatch(user.read('summary.md'), /gap/);
});

test('a mistake in the file or in a setting replaces the last results, but never the rules', async (t) => {
  const user = createTester(t);
  const flags = ['--junit', 'junit.xml', '--summary', 'summary.md'];
  const good = [{ host: 'a.example', expect: 'deny' }];
  for (const [tests, more, cause] of [
    [[{ host: 'a.example', expcet: 'deny' }], [], /ci\/egress\.yaml:6.*expcet/],
    [good, ['--model', 'nobody/x'], /has a mistake/],
  ]) {
    outputOf(await user.test(good, flags));
    assert.equal((await user.test(tests, [...flags, ...more])).status, 2);
    assert.match((await user.junit('junit.xml'))['the tests could not start'], cause);
    assert.match(user.read('summary.md'), new RegExp(`^## Failed[^]*${cause.source}`));
  }
  assert.equal((await user.test([{ rnu: 'true' }], ['--junit', 'ci/rules.yaml'])).status, 2);
  assert.equal(user.read('ci/rules.yaml'), '{}');
});

test('--record prints lists that then pass, and says what no list can mend', async (t) => {
  const user = await testerWithOrigin(t);
  const run = 'for host in code.example null [2001:db8::1] code.example; do curl -g "http://$host/"; done';
  const printed = outputOf(await user.test([{ name: 'a', run }, { name: 'b', run: 'curl http://deepseek.com/' }], ['--record']));
  const only = /"a"\n +only: (.*)\n/.exec(printed)[1];

  assert.equal(only, '["[2001:db8::1]", code.example, "null"]');
  assert.match(printed, /only: \[deepseek.com]\n +# would still fail: attempted the trapped deepseek.com/);
  user.write('work/ci/new.yaml', `allowlist: rules.yaml\ntests:\n- run: '${run}'\n  only: ${only}\n`);
  outputOf(await user.launcher(['--test', 'ci/new.yaml']));
  assert.equal((await user.test([{ run: 'printf "CONNECT x\\r\\n\\r\\n" | curl "telnet://${HTTPS_PROXY##*[/@]}" --noproxy "*"' }], ['--record'])).status, 1);
});

test('a command can change neither the tests nor their rules, nor lead the results elsewhere', async (t) => {
  const user = createTester(t);
  const precious = user.write('precious', 'kept');
  const tests = [
    { name: 'edits', run: 'echo >>ci/egress.yaml || echo >>ci/rules.yaml || mv ci moved || exit 9', status: 9 },
    { name: 'links', run: `ln -sf ${precious} junit.xml && rm -r out`, only: [] },
  ];

  outputOf(await user.test(tests, ['--junit', 'junit.xml', '--summary', 'out/summary.md']));
  assert.deepEqual(await user.junit('junit.xml'), { edits: null, links: null });
  assert.match(user.read('out/summary.md'), /^## Passed/);

  const linked = await user.test([{ run: `rm -r out && ln -s ${user.home} out`, only: [] }], ['--junit', 'out/precious']);
  assert.match(linked.stderr, /out is a link that the box could have made/);
  assert.deepEqual([linked.status, readFileSync(precious, 'utf8')], [2, 'kept']);
});

test('an interrupt ends all the tests, even if the command exits 0, and no earlier pass is left', async (t) => {
  const user = createTester(t);
  user.write('work/junit.xml', 'an earlier pass');
  user.writeTests([
    { name: 'waits', run: 'trap "exit 0" INT; touch ready; sleep 600 & wait', only: [] },
    { name: 'next', run: 'true', only: [] },
  ]);
  const program = user.start(LAUNCHER, ['--test', 'ci/egress.yaml', '--junit', 'junit.xml']);

  await waitFor('the command', () => existsSync(join(user.workspace, 'ready')));
  assert.equal(user.read('junit.xml'), '');
  assert.equal((await program.stop('SIGINT')).signal, 'SIGINT');
  const failures = await user.junit('junit.xml');
  assert.match(failures.waits, /^was interrupted/);
  assert.equal(failures.next, 'was not run\n$ true\ntest: ci/egress.yaml:9\n');
});

test('bad usage or a bad file is refused before any command runs', async (t) => {
  const user = createTester(t);
  const first = { run: 'touch ran', only: [] };
  const bad = (name, content) => ['--test', user.write(`work/${name}`, content)];
  user.writeTests([first]);
  symlinkSync('ci/egress.yaml', join(user.workspace, 'link.yaml'));
  const cases = [
    [bad('a.yaml', `tests:\n- ${JSON.stringify(first)}\n- run: make\n`), /a.yaml:3:3: this "run" asserts nothing/],
    [bad('b.yaml', `tests: [${JSON.stringify(first)}]\nallowlist: gone.yaml`), /b.yaml:2:12: cannot read .*gone.yaml/],
    [bad('c.yaml', `tests:\n- ${JSON.stringify(first)}\n- {run: make, only: [], env: [OPENAI_API_KEY]}`), /c.yaml:3:30: .* is a key/],
    [['--test', 'link.yaml'], /link.yaml is a link that the box could have made/],
    [['--test', 'ci/egress.yaml', '--junit', 'ci/egress.yaml'], /would overwrite ci\/egress.yaml/],
    [['--test', 'ci/egress.yaml', '--summary', 'ci/rules.yaml'], /would overwrite ci\/rules.yaml/],
    [['--test', 'ci/egress.yaml', '--junit', 'ci'], /cannot write ci/],
    [['--test', 'ci/egress.yaml', '--record', '--junit', 'x'], /--record has no results to write/],
    [['--test', 'ci/egress.yaml', 'a.yaml'], /--test takes one file/],
    [['--junit', 'x', '--exec', 'touch', 'ran'], /--junit goes with --test/],
  ];

  for (const [words, message] of cases) {
    const { status, stdout, stderr } = await user.launcher(words);
    assert.match(stderr, message);
    assert.deepEqual([status, stdout, existsSync(join(user.workspace, 'ran'))], [2, '', false]);
  }
});

test('the schema and the program know the same keys, and take and refuse the same tests', async (t) => {
  const user = createTester(t);
  const schema = JSON.parse(readFileSync(new URL('../../docs/egress-tests.schema.json', import.meta.url), 'utf8'));
  const isValid = new Ajv().compile(schema);
  const host = { host: 'a.example', expect: 'deny' };
  const run = { run: 'true', only: ['*.a.example:22', '[::1]', '*'], never: '.b.example', env: ['A=1'], timeout: '2m' };
  const bad = [{ run: 'true' }, { run: 'true', never: [] }, { ...host, only: [] }, { ...run, must: ['a.example/x'] }];

  const { stderr } = await user.test([{ unheard_of: 1 }]);
  assert.deepEqual(/choose from (.*)/.exec(stderr)[1].split(', '), Object.keys(schema.definitions.test.properties));
  for (const [tests, status] of [[[host, run], 0], [[], 2], ...bad.map((one) => [[one], 2])]) {
    assert.deepEqual([isValid({ tests }), (await user.test(tests)).status], [status === 0, status], JSON.stringify(tests));
  }
});
