// Commands can use the workspace's secrets, and the model never sees them.
import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { readFileSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { createBoxUser } from './support/box.mjs';
import { calling, createDshUser, shell } from './support/dsh.mjs';
import { assertRecord } from './support/log.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { textOf, turnWithAnswers } from './support/permissions.mjs';
import { ON_SEATBELT } from './support/platform.mjs';
import { outputOf } from './support/programs.mjs';

const KEY = 'sk_live_q7Zt0LmV4xRb9KcW2hNd8sYe';
const PASSWORD = 'x7$p/2"mQ9&z';
const ENV = `PORT=3000\r\nSTRIPE_KEY=${KEY}\r\nDB_PASSWORD='${PASSWORD}'\r\nDB=postgres://postgres:swordfish@db/app\r\n`;
const PEM = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'pem' });
const STAND_INS = /airlock-secret-\w+-[0-9a-f]{8}/g;
const read = (file_path) => ['read', { file_path }];
const write = (file_path, content) => ['write', { file_path, content }];
const turn = (user, calls) => turnWithAnswers(user, Object.fromEntries(Object.entries(calls).map(([label, call]) => [label, [call]])));

function assertNeverSent(user, ...values) {
  const sent = user.fakes.received().map(({ body }) => body).join();
  for (const value of values) assert.ok(!sent.includes(JSON.stringify(value).slice(1, -1)), value);
}

test('tools return stand-ins, and in a later run what the agent writes gets the values back', async (t) => {
  const user = await createDshUser(t);
  user.write('work/api/.env', ENV);
  user.write('work/deploy/certs/server.pem', PEM);

  const seen = await turn(user, {
    env: shell('cat api/.env'),
    pem: shell('cat deploy/certs/server.pem'),
    read: read('deploy/certs/server.pem'),
    grep: ['grep', { pattern: 'STRIPE', path: 'api/.env' }],
    used: shell(`grep -c ${KEY.slice(0, 12)} api/.env`),
    // The proxy has not heard of this one.
    added: shell('echo NEW_TOKEN=$(echo 4xRb9KcW2hNd8sYe | rev) >.env.local; cat .env.local'),
  });
  const [key, password] = seen.env.text.match(STAND_INS);
  assert.match(seen.env.text, /^PORT=3000\r\nSTRIPE_KEY=airlock-secret-STRIPE_KEY-\w+\r\n[^]*postgres:airlock-secret-DB-\w+@db/);
  assert.match(seen.read.text, /BEGIN PRIVATE KEY.*\n.*airlock-secret-server_pem-/);
  assert.ok(seen.grep.text.includes(key));
  assert.match(seen.used.text, /^1\b/);
  assert.match(seen.added.text, /^NEW_TOKEN=airlock-secret-NEW_TOKEN-/);
  assertRecord(user.records(), { event: 'request', verdict: 'allow', secrets: ['STRIPE_KEY', 'DB_PASSWORD', 'DB'] });

  const done = await turn(user, {
    removed: shell('rm api/.env'),
    env: write('api/.env', seen.env.text),
    pem: write('copy', seen.pem.text),
    edit: ['edit', { file_path: 'api/.env', old_string: `STRIPE_KEY=${key}`, new_string: `RENAMED=${key}` }],
    echo: shell(`echo ${key} >echoed`),
    quoted: shell(`echo "${password}" >spoiled`),
    unknown: write('stale', 'airlock-secret-OLD-01234567'),
    retried: write('stale', 'airlock-secret-OLD-01234567'),
    lookalike: shell('echo airlock-secret-DOC-0123$((4567))'),
    copied: write('manual', 'airlock-secret-DOC-01234567'),
    fetch: ['web_fetch', { url: `http://localhost:${user.fakes.port}/v1/models/${key}` }],
  });
  assert.equal(textOf(user, 'api/.env'), ENV.replace('STRIPE_KEY', 'RENAMED'));
  assert.deepEqual(['copy', 'echoed', 'spoiled', 'stale'].map((name) => textOf(user, name)), [PEM, `${KEY}\n`, null, null]);
  assert.match(done.quoted.text, /shell would change the secret/);
  for (const { text } of [done.unknown, done.retried]) assert.match(text, /cannot put back/);
  assert.equal(textOf(user, 'manual'), 'airlock-secret-DOC-01234567');
  assert.ok(user.fakes.received().some(({ target }) => target.endsWith(key)));
  assertNeverSent(user, KEY, PASSWORD, 'swordfish', PEM.split('\n')[2], 'eYs8dNh2WcK9bRx4');
});

test("the proxy masks what dsh's tools never saw, and the log, summary and report give only its name", async (t) => {
  const user = await createDshUser(t);
  user.write('work/.env', ENV);

  const result = await user.turn(`${calling(shell('true'))} ${PASSWORD}`, user.localModel);
  outputOf(result);
  assertNeverSent(user, PASSWORD);
  assert.match(user.fakes.received().at(-1).body, /airlock-secret-DB_PASSWORD-/);
  assert.match(result.stderr, /withheld DB_PASSWORD\n/);
  assert.match(outputOf(await user.proxy(['report', join(user.home, 'turn.jsonl')])), /DB_PASSWORD +localhost:\d+ +masked/);
});

test('dsh learns no secret from a file that a wildcard hides, and a missing path stops nothing', async (t) => {
  const user = await createDshUser(t);
  user.write('work/api/.env', ENV);
  const [key] = (await turn(user, { env: shell('cat api/.env') })).env.text.match(STAND_INS);
  for (const name of ['.env', 'README']) user.write(`work/${name}`, 'A=1\n');
  user.write(join(user.config, 'permissions.yaml'), 'rules: [{path: ["**/.env*", ./later], deny: [read]}, {path: ./frozen, deny: [write]}]');

  const done = await turn(user, {
    encoded: shell('base64 api/.env'),
    read: read('api/.env'),
    conjured: write('copy', key),
    frozen: write('frozen', 'changed'),
    before: ['grep', { pattern: 'PORT' }],
    made: shell('mkdir later; echo hidden >later/a'),
    cat: shell('cat later/a'),
    after: ['grep', { pattern: 'hidden' }],
  });
  assert.doesNotMatch(done.encoded.text, RegExp(btoa('PORT=3000')));
  assert.match(done.read.text, /deny read/);
  assert.deepEqual([textOf(user, 'copy'), textOf(user, 'frozen')], [null, null]);
  assert.doesNotMatch(done.before.text, /Error|3000/);
  assert.doesNotMatch(done.cat.text + done.after.text, /hidden/);
});

/** `send(path, options)` is a command that prints the status of a request to a host with this rule. */
async function createSender(t, rule) {
  const user = createBoxUser(t);
  const origin = await startHttpOrigin(t);
  user.writeAllowlist({ allow: [{ host: 'service.test', to: origin.address, ...rule }] });
  const send = (path, options = '') => `curl -s -o /dev/null -w '%{http_code} ' ${options} "http://service.test${path}"\n`;
  return { user, origin, send };
}

test('under --exec a request with a secret is refused, unless that is its credential', async (t) => {
  const { user, origin, send } = await createSender(t, { model_api: true });
  user.write('work/.env', ENV);
  user.write('work/body.json', JSON.stringify({ pad: 'x'.repeat(5 << 20), input: PASSWORD }).replace('/', '\\/'));

  const output = await user.inBox(
    send('/a', '-H "Transfer-Encoding: chunked" -d @body.json') + send(`/${KEY}`) + send('/a', '-G --data-urlencode q@.env') +
      send('/a', `-H "X-Note: ${KEY}"`) + send('/a', `-H "Authorization: Bearer ${KEY}" -d '{"a":"PORT=3000 postgres swordfish"}'`),
  );
  assert.equal(output, '403 403 403 403 200 ');
  assert.equal(origin.requests.length, 1);
  assertRecord(user.lastRecords(), { verdict: 'deny', reason: 'secret', secrets: ['DB_PASSWORD'] });
  const logs = join(user.state, 'logs');
  assert.ok(!readdirSync(logs).some((name) => readFileSync(join(logs, name), 'utf8').includes(KEY)));
});

test('a secret stays one once it is staged, and so is one in the home or behind a link that is shown', async (t) => {
  const { user, send } = await createSender(t, { methods: ['GET'] });
  user.write('work/api/.env', ENV);
  user.write('.dsh-airlock/.npmrc', '//registry.example/:_authToken=x7Kp2mQ9home\n');
  const shared = user.write('shared/values', 'KEY=x7Kp2mQ9link\n');
  symlinkSync(shared, join(user.workspace, '.env.shared'));
  await user.inBox('git init -q; git add -A');

  assert.equal(await user.inBox([KEY, 'x7Kp2mQ9home', 'x7Kp2mQ9link'].map((value) => send(`/${value}`)).join(''), { flags: ['--read', shared] }), '403 403 403 ');
});

test("a registry gets the path that the user's settings give it, and not another host's", async (t) => {
  const { user, send } = await createSender(t, { methods: ['GET'] });
  const feed = '/3f1c9a7b-e2d4-0c58-90aa-41d6c3e7f215/npm/';
  user.write('work/.npmrc', `registry=http://service.test${feed}\n`);
  user.write('work/.env', `HOOK=https://hooks.example/${KEY}\n`);

  assert.equal(await user.inBox(send(`${feed}left-pad`) + send(`/https://hooks.example/${KEY}`)), '200 403 ');
});

test('a service that only has the paths of a model is left alone', async (t) => {
  const { user, origin, send } = await createSender(t, {});
  const remote = '"url":"https://elsewhere.test/"';

  assert.equal(await user.inBox(send('/v1/messages', '-d to=a') + send('/api/embed', `-d '{${remote}}'`) + send('/api/embed', `-d '{"model":"a",${remote}}'`)), '200 200 403 ');
  assert.match(origin.requests[0].headers['content-type'], /form/);
});

test('an ephemeral run knows the secrets of its copy', async (t) => {
  const { user, send } = await createSender(t, { methods: ['GET'] });
  user.write('work/api/.env', ENV);
  assert.equal(await user.inBox(send(`/${KEY}`) + send('/'), { flags: ['--ephemeral'] }), '403 200 ');
});

test('a registry takes no secret, and a service that the box may write to does', async (t) => {
  for (const [methods, status] of [[['GET', 'HEAD'], '403 '], [['GET', 'POST'], '200 ']]) {
    const { user, send } = await createSender(t, { methods });
    user.write('work/.env', ENV);
    assert.equal(await user.inBox(send(`/${KEY}`)), status);
  }
});

test("files that git tracks hold no secrets, whatever its index's form, and git's settings start nothing", async (t) => {
  const { user, send } = await createSender(t, { methods: ['GET'] });
  const files = { 'plain/.env.test': 200, 'plain/z/.env': 200, 'packed/a/.env.a': 200, 'packed/a/.env.b': 200, 'sha256/.env': 200, 'linked/z/.env': 200, 'node_modules/a/.env': 200, 'large.env': 200, '../private': 200 };
  const valueOf = (name) => `x7Kp2mQ9${btoa(name).replace(/\W/g, '')}`;
  const plant = (name) => user.write(`work/${name}`, `KEY=${valueOf(name)}\n`.padEnd(name === 'large.env' ? (1 << 20) + 1 : 0));
  Object.keys(files).filter((name) => !name.startsWith('linked')).forEach(plant);
  await user.outside(`git init -q plain; git init -q packed; git init -q --object-format=sha256 sha256
    for it in plain packed sha256; do git -C $it add .; done; git -C packed update-index --index-version 4
    git -C plain -c user.name=a -c user.email=a@b commit -qm a; git -C plain worktree add -q ../linked
    git -C plain update-index --skip-worktree .env.test; git -C plain config core.fsmonitor 'touch ${user.home}/ran'`);
  Object.assign(files, { 'plain/.env': 403, 'packed/a/.env.c': 403, 'linked/.ENV': 403, shared: 403 });
  Object.keys(files).forEach(plant);
  symlinkSync('shared', join(user.workspace, '.env'));
  symlinkSync('../private', join(user.workspace, '.env.outside'));

  const statuses = (await user.inBox(Object.keys(files).map((name) => send(`/${valueOf(name)}`)).join(''))).split(' ');
  assert.deepEqual(Object.fromEntries(Object.keys(files).map((name, index) => [name, Number(statuses[index])])), files);
  assert.equal(textOf(user, join(user.home, 'ran')), null);
});

test('a wildcard binds --exec, by a link too, and a rule that cannot hold yet is named', async (t) => {
  const user = createBoxUser(t);
  for (const name of ['.env', 'a/b/.env.local', 'a/.env.example', 'shared']) user.write(`work/${name}`, 'text');
  symlinkSync('../shared', join(user.workspace, 'a/.env'));
  user.write(join(user.config, 'permissions.yaml'), `rules:
    - {path: ["**/.env*", ./missing], deny: [read]}
    - {path: "**/.env.example", allow: [read]}
    - {path: ./frozen, deny: [write]}`);

  await user.assertRefused(['.env', 'a/b/.env.local', 'a/.env', 'shared'].map((name) => `grep text ${name}`).concat('mv a/b c'));
  const result = await user.box('cat a/.env.example');
  assert.equal(outputOf(result), 'text');
  assert.equal(/permissions\.yaml:4: .*frozen does not exist/.test(result.stderr), !ON_SEATBELT);
  assert.doesNotMatch(result.stderr, /missing/);
});
