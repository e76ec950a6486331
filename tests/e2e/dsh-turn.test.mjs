// Real dsh in the real box. One user serves all tests, so that dsh's profile is made once.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { wholeFile } from './support/cleanup.mjs';
import { GREETING, calling, createDshUser, shell } from './support/dsh.mjs';
import { assertRecord,  recordsWith } from './support/log.mjs';
import { outputOf } from './support/programs.mjs';

const user = await createDshUser(wholeFile);
const { fakes } = user;
user.writeAllowlist(fakes.allowlist('api.anthropic.com'));

test("dsh takes no variable from the workspace's .env, which commands may write", async (t) => {
  const user = await createDshUser(t);
  user.write('work/options', '--pre=/missing\n');
  user.write('work/.env', `RIPGREP_CONFIG_PATH=${user.workspace}/options\nHTTPS_PROXY=http://proxy.example\n`);

  assert.match(outputOf(await user.turn(calling(['grep', { pattern: 'missing' }]), user.localModel)), /--pre=/);
});

test('a saved local model completes a turn with no key, and nothing else is contacted', async () => {
  outputOf(await user.launcher(user.localModel));
  assert.match(outputOf(await user.turn(calling(shell('echo made > made.txt')))), new RegExp(GREETING));
  assert.equal(readFileSync(join(user.workspace, 'made.txt'), 'utf8'), 'made\n');

  const records = user.records();
  assertRecord(records, { event: 'start', model: 'local/fake' });
  assertRecord(records, { event: 'request', verdict: 'allow', path: '/v1/chat/completions', model: 'fake' });
  assert.deepEqual([...new Set(recordsWith(records, { host: /./ }).map(({ host }) => host))], ['localhost']);
});

test("the agent's commands and file tools stay apart from dsh, in each of dsh's modes", async () => {
  const look = shell('ls ~/.dsh/sessions; env | grep -E "^DSH_|KEY"; curl -s https://example.test >/dev/null; echo looked');
  const [, stalls] = shell('echo $$ >$TMPDIR/stalled; exec sleep 1000');
  const calls = calling(
    shell('sleep 1000 >/dev/null 2>&1 & echo $! >$TMPDIR/job; exit 3'),
    ['bash', { ...stalls, timeoutMs: 500 }],
    shell('kill $(cat $TMPDIR/job) && while kill -0 $(cat $TMPDIR/stalled) 2>/dev/null; do sleep 0.02; done && echo stopped'),
    look,
  );
  const apart = /^looked\n\[stderr\]\nls: /m;
  const usual = outputOf(await user.turn(calls));
  assert.match(usual, /exit code: 3[^]*timed out[^]*^stopped$/m);
  assert.match(usual, apart);
  assert.doesNotMatch(usual, /DSH_|KEY/);
  assertRecord(user.records(), { event: 'connect', host: 'example.test', source: 'command' });
  assertRecord(user.records(), { event: 'connect', host: 'localhost', source: 'dsh' });

  // Node looks here for the packages that dsh can do without.
  const planted = `require('fs').writeFileSync('${user.workspace}/planted', '')`;
  user.write(join(user.ownHome, '.node_modules/optional.js'), planted);
  const wish = user.write(join(user.workspace, 'wish.cjs'), "try { require('optional'); } catch {}");
  const wishing = ['--env', `NODE_OPTIONS=--require=${wish}`];

  const inMode = async (mode, ...calls) => outputOf(await user.turn(calling(...calls), [...wishing, '--env', `DSH_PERMISSION_MODE=${mode}`]));
  const session = user.write(join(user.ownHome, '.dsh/sessions/earlier'), 'as dsh left it');
  const unbound = await inMode(
    'danger-full-access',
    look,
    shell('ln -s ~/.dsh/sessions sessions; ln -s /proc processes'),
    ['read', { file_path: session }],
    ['edit', { file_path: session, old_string: 'dsh', new_string: 'the agent' }],
    ['write', { file_path: 'sessions/new/forged', content: 'forged' }],
    ['write', { file_path: 'mine', content: 'written' }],
    ['read', { file_path: 'processes/self/status' }],
    ['grep', { pattern: 'VmRSS', path: 'processes/self/../self/status' }],
    ['grep', { pattern: 'VmRSS', path: '/', include: '/proc/*/status' }],
  );
  assert.match(unbound, apart);
  assert.deepEqual([readFileSync(session, 'utf8'), existsSync(join(session, '../new'))], ['as dsh left it', false]);
  assert.equal(readFileSync(join(user.workspace, 'mine'), 'utf8'), 'written');
  assert.doesNotMatch(unbound, /VmRSS/);
  assert.match(unbound, /refuses to search all of \//);
  assert.match(await inMode('read-only', shell('cat made.txt; echo x >made.txt')), /^made$[^]*sandbox/m);
  assert.equal(readFileSync(join(user.workspace, 'made.txt'), 'utf8'), 'made\n');
  assert.ok(!existsSync(join(user.workspace, 'planted')));
});

test('settings that passed are not checked again, and settings.yaml cannot bring DeepSeek back', async () => {
  const passes = join(user.ownHome, '.dsh/.airlock/checked');
  const remembered = () => readdirSync(passes).map((name) => statSync(join(passes, name)).ino);
  const before = remembered();
  user.write(
    join(user.fakeHome, '.dsh/settings.yaml'),
    '\ufeffagent-default-model: {provider: deepseek, model: deepseek-v4-flash}\r\n' +
      'llm-pi-ai:\r\n  providers:\r\n    deepseek: {apiKeyEnv: HOME}\r\n',
  );
  const result = await user.turn('Say hello.');
  assert.equal(outputOf(result), `${GREETING}\n`);
  assert.match(result.stderr, /"deepseek" in .*settings.yaml points at DeepSeek/);
  assert.deepEqual(recordsWith(user.records(), { verdict: 'trap' }), []);
  assert.deepEqual(remembered(), before);
});

test('a server on loopback works over HTTPS, by its address, and gets its stored key', async () => {
  await user.storeKey('MY_GW_API_KEY', 'gateway-key');
  const model = ['--model', 'my-gw/org/big', '--base-url', `https://127.0.0.1:${fakes.port}/v1/`];
  outputOf(await user.turn('Say hello.', model));
  const { tls, headers, body } = fakes.received().at(-1);
  assert.deepEqual([tls, headers.authorization], [true, 'Bearer gateway-key']);
  assert.equal(JSON.parse(body).model, 'org/big');
  assert.match(readFileSync(join(user.config, 'model.json'), 'utf8'), /local\/fake/);
});

test('Anthropic gets the real key, and nothing in the box has it', async () => {
  const key = 'sk-ant-real-4f1c9d';
  outputOf(await user.launcher(['--set-key', 'ANTHROPIC_API_KEY'], { input: `${key}\n` }));
  outputOf(await user.launcher(['--model', 'anthropic/claude-of-next-year']));

  const search =
    'cat /proc/*/environ /proc/*/cmdline 2>&1 | tr "\\0" "\\n" | grep -a "sk-an[t]-r"; ' +
    `grep -rs --exclude-dir=node_modules "sk-an[t]-r" "${user.home}" "$TMPDIR" /run; echo searched`;
  const result = await user.turn(calling(shell(search)));
  assert.equal(outputOf(result).trim(), `${GREETING}\nsearched`);

  const requests = fakes.received().filter(({ host }) => host === 'api.anthropic.com');
  assert.ok(requests.length >= 2);
  for (const { headers, target } of requests) {
    assert.deepEqual([target, headers['x-api-key']], ['/v1/messages', key]);
  }
  const environment = outputOf(await user.launcher(['--exec', 'env']));
  assert.match(environment, /^ANTHROPIC_API_KEY=./m);
  const seen = [result.stdout, result.stderr, environment, requests.map(({ body }) => body), user.records()];
  assert.ok(!JSON.stringify(seen).includes(key));
});
