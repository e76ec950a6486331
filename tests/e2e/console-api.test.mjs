// The console's server: whom it answers, and what its answers and edits do.
import assert from 'node:assert/strict';
import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { startConsole } from './support/console.mjs';
import { assertRecord, recordsWith } from './support/log.mjs';
import { startEchoOrigin } from './support/origins.mjs';
import { connect, httpRequest } from './support/peer.mjs';
import { outputOf } from './support/programs.mjs';
import { refusalOf } from './support/proxy.mjs';
import { createUser } from './support/user.mjs';

const allowlistOf = ({ user }) => readFileSync(join(user.config, 'allowlist.yaml'), 'utf8');

test('the API demands the token in a header, its own Host and its own Origin', async (t) => {
  const { proxy, api } = await startConsole(t, { allowlist: 'allow: []\n' });
  const good = { Host: `127.0.0.1:${api.port}`, Origin: api.origin, Authorization: `Bearer ${api.token}` };
  const ask = async (line, headers) =>
    (await connect(t, api.port)).exchange(httpRequest(line, { ...good, ...headers }));
  const refusals = [
    [401, { Authorization: undefined }],
    [401, { Authorization: 'Bearer ' }],
    [401, { Authorization: `Bearer ${'0'.repeat(32)}` }],
    [401, { Authorization: undefined, Cookie: `token=${api.token}` }],
    [403, { Host: `rebound.test:${api.port}` }],
    [403, { Host: `127.0.0.1.rebound.test:${api.port}` }],
    [403, { Host: '127.0.0.1' }],
    [403, { Host: undefined }],
    [403, { Origin: `http://127.0.0.1:${proxy.port}` }],
    [403, { Origin: 'null' }],
  ];

  for (const line of ['GET /api/state', 'GET /api/token', 'POST /api/edit?action=allow&rule=a.test']) {
    for (const [status, headers] of refusals) refusalOf(await ask(line, headers), status);
  }
  refusalOf(await ask('GET /api/edit?action=allow&rule=a.test'), 404);
  assert.equal(allowlistOf(proxy), 'allow: []\n');
  assert.equal((await ask('GET /api/state', { Host: `localhost:${api.port}` })).status, 200);

  const page = await ask('GET /', { Authorization: undefined });
  assert.match(page.headers['content-security-policy'], /^default-src 'none';.*frame-ancestors 'none'$/);
  assert.equal(page.headers['set-cookie'], undefined);
  assert.ok(!page.body.includes(api.token));
  assert.match((await ask('GET /bar')).headers['content-security-policy'], /frame-ancestors 'none'$/);
  refusalOf(await ask('GET /../../ui_proxy/assets/page.html'), 404);
});

test('no rule leads to the console', async (t) => {
  const { proxy, api } = await startConsole(t);
  const targets = [`localhost:${api.port}`, `127.0.0.1:${api.port}`];
  proxy.user.writeAllowlist({ allow: [...targets, { host: 'detour.test', to: targets[1] }] });
  await proxy.record({ event: 'reload' });

  for (const target of [...targets, 'detour.test:80']) {
    assert.match(refusalOf(await proxy.get(`http://${target}/`)), /leads back to the proxy/);
  }
});

test('"once" lets through what waits, and asks again; "run" does not; neither is saved', async (t) => {
  const echo = await startEchoOrigin(t);
  const { proxy, api } = await startConsole(t, { allowlist: 'allow: []\n', args: ['--ask'] });

  for (const reply of ['once', 'run']) {
    const waiting = proxy.tunnel(echo.address);
    await api.answer(echo.address, reply);
    await (await waiting).assertEchoes();
  }
  await (await proxy.tunnel(echo.address)).assertEchoes();
  const answers = recordsWith(proxy.records(), { event: 'ask' }).map((record) => record.answer);
  assert.deepEqual(answers, ['once', 'run']);
  assert.equal(allowlistOf(proxy), 'allow: []\n');
  assert.equal((await api.call('POST', 'answer', { id: 2, reply: 'run' })).status, 409);
});

test('"deny" refuses for the run, until a rule says otherwise', async (t) => {
  const echo = await startEchoOrigin(t);
  const { proxy, api } = await startConsole(t, { args: ['--ask'] });
  const waiting = proxy.tryTunnel(echo.address);

  assert.equal((await api.answer(echo.address, 'rules')).status, 400);
  await api.answer(echo.address, 'deny');
  assert.match(refusalOf(await waiting), /said no/);
  assert.match(refusalOf(await proxy.tryTunnel(echo.address)), /said no/);
  await api.edit('allow', echo.address);
  await (await proxy.tunnel(echo.address)).assertEchoes();
});

test('"always" adds the rule, keeps the comments, and is logged as such', async (t) => {
  const echo = await startEchoOrigin(t);
  const allowlist = '# mine\nallow:\n  - a.test # why\n';
  const { proxy, api } = await startConsole(t, { allowlist, args: ['--ask'] });
  const waiting = proxy.tunnel(echo.address);

  assert.equal((await api.answer(echo.address, 'always')).status, 200);
  await (await waiting).assertEchoes();
  assert.equal(allowlistOf(proxy).replaceAll('"', ''), `${allowlist}  - ${echo.address}\n`);
  const [reload, ask, verdict] = proxy.records().slice(1);
  assert.deepEqual([reload.event, ask.answer, verdict.verdict], ['reload', 'always', 'allow']);
});

test('"always" for a host that calls itself "github" does not allow the preset', async (t) => {
  const { proxy, api } = await startConsole(t, { args: ['--ask'] });
  (await proxy.connect()).send(httpRequest('CONNECT github:443'));

  await api.asked('github.');
  assert.equal((await api.call('POST', 'edit', { action: 'deny', target: 'github:443' })).status, 200);
  assert.deepEqual(
    (await api.call('GET', 'rules')).filter((rule) => rule.origin !== 'built-in').map((rule) => rule.rule),
    ['github'],
  );
});

test('an "always" that cannot be saved says why, and leaves the question open', async (t) => {
  const echo = await startEchoOrigin(t);
  const { proxy, api } = await startConsole(t, { allowlist: 'allow: []\n', args: ['--ask'] });
  const file = join(proxy.user.config, 'allowlist.yaml');
  const waiting = proxy.tunnel(echo.address);

  chmodSync(file, 0o400);
  assert.match((await api.answer(echo.address, 'always')).error.message, /is read-only/);
  assert.equal(echo.connections.length, 0);
  chmodSync(file, 0o600);
  outputOf(await proxy.user.proxy(['allow', echo.address]));
  await waiting;
  assertRecord(proxy.records(), { event: 'ask', answer: 'rules' });
});

test('edits take what people paste, refuse the rest with the reason, and lose nothing at once', async (t) => {
  const { proxy, api } = await startConsole(t);
  const hosts = Array.from({ length: 12 }, (_, number) => `h${number}.test`);

  await Promise.all(hosts.map((host) => api.edit('allow', `https://${host.toUpperCase()}/`)));
  const rules = (await api.call('GET', 'rules')).filter((rule) => rule.origin === 'file');
  assert.deepEqual(rules.map((rule) => rule.rule).sort(), hosts.sort());

  const before = allowlistOf(proxy);
  assert.match((await api.edit('allow', 'api.deepseek.com')).error.message, /DeepSeek/);
  assert.match((await api.edit('erase', 'a.test')).error.message, /one of allow, deny/);
  for (const rule of ['', 'a b', 'a.test\nb.test', 'a.test\0', 'x'.repeat(5000)]) {
    assert.ok((await api.edit('allow', rule)).error.message, rule);
  }
  assert.equal(allowlistOf(proxy), before);
});

test('an allowlist that is a link is edited where it lies', async (t) => {
  const user = createUser(t);
  const [real, link] = [user.write('dotfiles/rules.yaml', 'allow: []\n'), join(user.workspace, 'rules.yaml')];
  symlinkSync(real, link);
  const { api } = await startConsole(t, { user, args: ['--allowlist', 'rules.yaml'] });

  assert.deepEqual((await api.edit('allow', 'a.test')).notes, ['allowed a.test']);
  assert.match(readFileSync(real, 'utf8'), /a\.test/);
  assert.ok(lstatSync(link).isSymbolicLink());
});

test('a request for news waits for some, and open connections count their bytes', async (t) => {
  const echo = await startEchoOrigin(t);
  const { proxy, api } = await startConsole(t, { allowlist: { allow: [echo.address] } });
  const { version, next } = await api.state();
  const news = api.state({ version, from: next });

  await api.state();
  await (await proxy.tunnel(echo.address)).assertEchoes('12345');
  assertRecord((await news).records, { event: 'connect', verdict: 'allow', port: echo.port });
  assert.deepEqual((await api.state()).open, [{ id: 1, sent: 5, received: 5 }]);
});

test('`console` prints the URL of a running console, and of no other', async (t) => {
  const { proxy, api } = await startConsole(t);
  const { user } = proxy;

  assert.equal(outputOf(await user.proxy(['console'])), `${api.url}  airlock-proxy serve\n`);
  assert.equal(statSync(join(user.state, 'consoles/0')).mode & 0o777, 0o600);
  assert.equal((await user.proxy(['console', '--project', 'acme'])).status, 1);
  assert.ok(!readFileSync(proxy.log, 'utf8').includes(api.token));
  await proxy.stop({ signal: 'SIGKILL' });
  assert.match((await user.proxy(['console'])).stderr, /no console is running/);
});

test('a bad or taken port stops the start', async (t) => {
  const [user, taken] = [createUser(t), await startEchoOrigin(t)];
  const serve = (port) => user.proxy(['serve', '--listen', '127.0.0.1:0', '--console', port]);

  assert.match((await serve('web')).stderr, /--console takes a port/);
  const result = await serve(String(taken.port));
  assert.equal(result.status, 2);
  assert.match(result.stderr, /is taken; choose another with --console/);
});
