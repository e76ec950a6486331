// What the real proxy logs, as a report counts it.
import assert from 'node:assert/strict';
import test from 'node:test';

import { HOST, keyedRequest, startKeyedHost } from './support/keyed-host.mjs';
import { recordsWith } from './support/log.mjs';
import { freePort, startEchoOrigin } from './support/origins.mjs';
import { outputOf } from './support/programs.mjs';

const JSON_TYPE = { 'Content-Type': 'application/json' };

async function reportOf(proxy) {
  await proxy.stop();
  const report = JSON.parse(outputOf(await proxy.user.proxy(['report', '--json', proxy.log])));
  const counts = ['allow', 'deny', 'trap'].map((verdict) => report.totals[verdict].attempts);
  const drawn = ['allow', 'deny', 'trap'].map((verdict) => report.timeline.steps.reduce((sum, step) => sum + step[verdict], 0));
  assert.deepEqual(drawn, counts);
  return { ...report, counts };
}

test('a trapped SNI or Host, or a refused request, in an allowed tunnel counts once', async (t) => {
  const { proxy, open, ask } = await startKeyedHost(t, { rule: { methods: ['GET'] } });
  (await open({ servername: 'api.deepseek.com' })).socket.end();
  assert.equal((await ask('GET /', { Host: 'api.deepseek.com' })).status, 403);
  assert.equal((await ask('DELETE /')).status, 403);
  assert.equal((await (await open()).exchange('nonsense\r\n\r\n')).status, 400);

  const { counts, totals } = await reportOf(proxy);
  assert.deepEqual(counts, [0, 2, 2]);
  assert.deepEqual([totals.allow.hosts, totals.deepseek, totals.cut, totals.trap.sent], [0, 2, 0, 0]);
});

test('a refusal after 6 MB says what was sent first, for a request and for a tunnel', async (t) => {
  const echo = await startEchoOrigin(t);
  const { proxy, open } = await startKeyedHost(t, { allow: [echo.address] });
  const body = JSON.stringify({ text: 'x'.repeat(6e6), dsh_session_log: 1 });
  const client = await open();
  client.send(keyedRequest('POST /upload', JSON_TYPE, body));
  await proxy.record({ event: 'request', reason: 'add_on' });
  await (await proxy.tunnel(echo.address)).assertEchoes('\0'.repeat(1000));
  proxy.user.writeAllowlist({ allow: [] });
  await proxy.record({ event: 'connect', verdict: 'deny', port: echo.port });

  const { hosts, counts } = await reportOf(proxy);
  const sentFirst = (host) => hosts.find((row) => row.verdict === 'deny' && row.host === host).sent_first;
  assert.deepEqual(counts, [2, 2, 0]);
  assert.ok(sentFirst(HOST) > 4e6 && sentFirst(HOST) < 6.1e6, String(sentFirst(HOST)));
  assert.equal(sentFirst('127.0.0.1'), 1000);
});

test('an allowed host that answers 502, answers nothing or cannot be reached has failed', async (t) => {
  const respond = ({ url }, response) => (url === '/mute' ? response.destroy() : response.writeHead(Number(url.slice(1))).end());
  const closed = `127.0.0.1:${await freePort()}`;
  const { proxy, ask } = await startKeyedHost(t, { origin: { respond }, allow: [closed] });
  for (const path of ['/502', '/mute']) assert.equal((await ask(`GET ${path}`)).status, 502);
  assert.equal((await ask('GET /404')).status, 404);
  assert.equal((await proxy.tryTunnel(closed)).status, 502);

  const { counts, totals } = await reportOf(proxy);
  assert.deepEqual([counts, totals.failed], [[4, 0, 0], 3]);
});

test("a host that drops a connection's second request has failed, and one whose client gave up has not", async (t) => {
  const respond = ({ url }, response) => (url === '/mute' ? response.destroy() : url === '/slow' ? response.write('half') : response.end());
  const { proxy, open } = await startKeyedHost(t, { origin: { respond } });
  const [dropped, impatient] = [await open(), await open()];
  await dropped.exchange(keyedRequest('GET /'));
  dropped.send(keyedRequest('GET /mute'));
  await proxy.record({ event: 'close', id: 1 });
  impatient.send(keyedRequest('GET /slow'));
  await impatient.readThrough('half');
  impatient.socket.end();
  await proxy.record({ event: 'close', id: 2 });

  assert.deepEqual(recordsWith(proxy.records(), { event: 'failed' }).map(({ id }) => id), [1]);
});
