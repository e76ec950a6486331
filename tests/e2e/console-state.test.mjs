// What the console says of a run, and the cures and undoing that it offers.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { Traffic } from '../../proxy/console/assets/traffic.mjs';
import { findConsole, startConsole } from './support/console.mjs';
import { launch } from './support/launcher-link.mjs';
import { assertRecord } from './support/log.mjs';
import { startEchoOrigin, startHttpOrigin } from './support/origins.mjs';
import { httpRequest } from './support/peer.mjs';
import { refusalOf } from './support/proxy.mjs';
import { createUser } from './support/user.mjs';
import { waitFor } from './support/wait.mjs';

const allowlistOf = ({ user }) => readFileSync(join(user.config, 'allowlist.yaml'), 'utf8');
const refusedOf = async (api) => (await api.state()).refused.map(({ rule, count }) => `${rule} ${count}`);

test('a page that waits, or is between two requests, gets the final figures', async (t) => {
  const echo = await startEchoOrigin(t);
  const { proxy, api } = await startConsole(t, { allowlist: { allow: [echo.address] } });
  await (await proxy.tunnel(echo.address)).assertEchoes('12345');
  const follow = async ({ version, next }) => {
    const state = await api.state({ version, from: next });
    return state.has_ended ? state : follow(state);
  };
  const final = follow(await api.state());

  refusalOf(await proxy.get('http://api.deepseek.com/'));
  await proxy.stop();
  assert.deepEqual((await final).totals, { allow: 1, failed: 0, deny: 0, trap: 1, sent: 5, received: 5 });
  assertRecord((await final).records, { event: 'close', sent: 5 });
});

test('a removal takes only its row, and can be undone until the file changes', async (t) => {
  const rules = ['  - "*.a.test"\n', '  - {host: x.a.test, paths: [/one/*]} # first\n', '  - {host: x.a.test, methods: [GET]}\n'];
  const allowlist = `allow:\n${rules.join('')}deny:\n  - x.a.test # why\n  - y.test\n`;
  const { proxy, api } = await startConsole(t, { allowlist });
  const remove = (list, occurrence) => api.call('POST', 'edit', { action: 'remove', rule: 'x.a.test', list, occurrence });
  const left = async () =>
    (await api.call('GET', 'rules')).filter(({ rule }) => rule === 'x.a.test').map(({ verdict, paths }) => paths?.[0] ?? verdict);

  assert.match((await remove('deny', 1)).notes.join('\n'), /^removed x.a.test from deny\nx.a.test is now allowed/);
  assert.deepEqual(await left(), ['/one/*', 'allow']);
  assert.match((await api.edit('undo', 'y.test')).error.message, /only the last edit/);
  assert.deepEqual((await api.edit('undo', 'x.a.test')).notes, ['put x.a.test back']);
  assert.equal(allowlistOf(proxy), allowlist);
  assert.match((await api.edit('undo', 'x.a.test')).error.message, /only the last edit/);

  await remove('allow', 2);
  assert.deepEqual(await left(), ['deny', '/one/*']);
  proxy.user.writeAllowlist('allow: [mine.test]\n');
  assert.match((await api.edit('undo', 'x.a.test')).error.message, /has changed since/);
  assert.equal(allowlistOf(proxy), 'allow: [mine.test]\n');
});

test('refused hosts keep their order, leave once anything covers them, and are counted past the limit', async (t) => {
  const { proxy, api } = await startConsole(t, { allowlist: 'allow: []\n' });
  for (const target of ['b.one.test:443', 'a.test:80', 'c.test:8080', 'a.test:443']) refusalOf(await proxy.tryTunnel(target));
  assert.deepEqual(await refusedOf(api), ['b.one.test 1', 'a.test 2', 'c.test:8080 1']);
  await api.edit('allow', '*.one.test');
  await api.edit('deny', 'c.test');
  assert.deepEqual(await refusedOf(api), ['a.test 2']);

  await Promise.all(Array.from({ length: 204 }, (_, number) => proxy.tryTunnel(`h${number}.test:443`)));
  const { refused, more_refused, totals } = await api.state();
  assert.deepEqual([refused[0].rule, refused.length, more_refused, totals.deny], ['a.test', 200, 5, 208]);
});

test("the user's own traps push none of DeepSeek's rows off the page", async (t) => {
  const { proxy, api } = await startConsole(t, { allowlist: { trap: ['own.test'] } });
  await Promise.all(Array.from({ length: 203 }, (_, number) => proxy.get(`http://own.test/${number}`)));
  await proxy.tryTunnel('api.deepseek.com:443');
  const { trapped, more_trapped, more_deepseek } = await api.state();
  assert.deepEqual([trapped[0].host, trapped.length, more_trapped, more_deepseek], ['api.deepseek.com', 201, 3, 0]);
});

test('the page keeps only so many paths, however few connections ask for them', () => {
  const traffic = new Traffic(3);
  const records = [...'abcda'].map((path) => ({ event: 'request', id: 1, verdict: 'allow', host: 'a.test', method: 'GET', path }));
  traffic.take({ records, open: [], has_gap: false });
  const [{ lines, requests }] = traffic.rows;
  assert.deepEqual([[...lines], requests, traffic.isPartial], [['GET b', 'GET c', 'GET d'], 5, true]);
});

test("the page never shows an allowed host's bytes as sent to the trapped host that a client then named", () => {
  const rowsAfter = (...passed) => {
    const traffic = new Traffic(10);
    const records = [
      { event: 'connect', id: 1, verdict: 'allow', host: 'a.test' },
      ...passed,
      { event: 'close', id: 1, sent: 394, received: 643 },
      { event: 'connect', id: 2, continues: 1, verdict: 'trap', host: 'api.deepseek.com' },
    ];
    traffic.take({ records, open: [], has_gap: false });
    return traffic.rows.map(({ kind, host, sent, received }) => `${kind} ${host} ${sent + received}`);
  };
  const request = { event: 'request', id: 1, verdict: 'allow', host: 'a.test', method: 'GET' };
  assert.deepEqual(rowsAfter(), ['trap api.deepseek.com 0']);
  assert.deepEqual(rowsAfter(request), ['allow a.test 1037', 'trap api.deepseek.com 0']);
});

test('an answer for this run is listed, and taking it back closes its connections', async (t) => {
  const echo = await startEchoOrigin(t);
  const { proxy, api } = await startConsole(t, { args: ['--ask'] });
  const revoke = () => api.call('POST', 'revoke', { rule: echo.address });
  const answers = async () => (await api.state()).answers.map(({ verdict, rule }) => `${verdict} ${rule}`);

  const refused = proxy.tryTunnel(echo.address);
  await api.answer(echo.address, 'deny');
  refusalOf(await refused);
  assert.deepEqual(await answers(), [`deny ${echo.address}`]);
  await revoke();

  const waiting = proxy.tunnel(echo.address);
  await api.answer(echo.address, 'run');
  await (await waiting).assertEchoes();
  assert.deepEqual([await answers(), await refusedOf(api)], [[`allow ${echo.address}`], []]);
  await revoke();
  await (await waiting).readToEnd();
  assert.deepEqual([await answers(), (await revoke()).status], [[], 409]);
  assertRecord(proxy.records(), { event: 'ask', answer: 'revoked', port: echo.port });
});

test('"read only" saves a rule for GET and HEAD; "once" needs a client that waits', async (t) => {
  const site = await startHttpOrigin(t);
  const { proxy, api } = await startConsole(t, { allowlist: 'allow: []\n', args: ['--ask'] });
  const post = proxy.exchange(httpRequest(`POST http://${site.address}/`, { Host: site.address }, 'data'));

  assert.equal((await api.answer(site.address, 'read_only')).status, 200);
  refusalOf(await post);
  assert.equal((await proxy.get(`http://${site.address}/`)).status, 200);
  assert.match(allowlistOf(proxy), /methods: \[GET, HEAD\]/);
  assertRecord(proxy.records(), { event: 'ask', answer: 'read_only' });

  const client = await proxy.connect();
  client.send(httpRequest('CONNECT git.test:22'));
  assert.equal((await api.answer('git.test:22', 'read_only')).status, 400);
  client.socket.destroy();
  await waitFor('the client to leave', async () => (await api.asked('git.test:22')).connections === 0);
  assert.match((await api.answer('git.test:22', 'once')).error.message, /stopped waiting/);
});

test("suggested commands name the run's project and allowlist", async (t) => {
  const user = createUser(t);
  const allowlist = user.write('my rules.yaml', 'deny: [no.test]\n');
  const { proxy } = await launch(t, { user, setup: { console: true, reload: true, project: 'acme', allowlist } });
  const api = await findConsole(user, ['--project', 'acme']);
  const scope = /--project acme --allowlist '\/.*my rules\.yaml'$/.source;

  refusalOf(await proxy.tryTunnel('a.test:443'));
  const { refused, review } = await api.state();
  assert.match(refused[0].command, RegExp(`^dsh-airlock allow a.test ${scope}`));
  assert.match(review, RegExp(`^dsh-airlock review ${scope}`));
  assert.match((await api.edit('allow', 'no.test')).error.message, RegExp(`dsh-airlock remove no.test ${scope}`));
  // But a stranger learns neither, and the command that they are given finds this run all the same.
  assert.match(await (await fetch(`${api.origin}/api/state`)).text(), /run: dsh-airlock console"/);
  assert.equal((await findConsole(user)).url, api.url);

  const said = async (program, words) => (await user[program]([...words, '--project', 'acme'])).stderr.trim();
  assert.match(await said('proxy', ['key', 'remove', 'NO_KEY']), /key list --project acme shows/);
  assert.match(await said('proxy', ['key', 'list']), /key set NAME --project acme$/);
  user.write('my rules.yaml', 'presets: [npm]\n');
  assert.match(await said('proxy', ['list', '--allowlist', allowlist]), RegExp(`allow npm ${scope}`));
  user.write('my rules.yaml', '- a.test\n');
  assert.match(await said('proxy', ['list', '--allowlist', allowlist]), /allow --from FILE --project acme$/);
  const { stderr } = await user.launcher(['--project', 'acme', '--env', 'ANTHROPIC_API_KEY=x', '--exec', 'true']);
  assert.match(stderr, /--set-key ANTHROPIC_API_KEY --project acme/);
});
