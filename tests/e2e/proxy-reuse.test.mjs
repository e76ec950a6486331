// What outlives a client's connection: the connection to the host, and TLS sessions on both sides.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createAuthority } from './support/certificates.mjs';
import { wholeFile } from './support/cleanup.mjs';
import { CAN_SET_CLOCKS, createStoppedClock } from './support/clock.mjs';
import { launch } from './support/launcher-link.mjs';
import { recordsWith, waitForRecord } from './support/log.mjs';
import { startHttpOrigin, startRawOrigin } from './support/origins.mjs';
import { CHUNKED_OK, chunk, httpRequest, okWith } from './support/peer.mjs';
import { RunningProxy, refusalOf, startProxy } from './support/proxy.mjs';
import { HAS_TLS_1_3 } from './support/tls-library.mjs';
import { waitFor } from './support/wait.mjs';

const [HOST, OTHER] = ['api.example.test', 'other.example.test'];
const authority = createAuthority(wholeFile);
const certificate = authority.issue([HOST, OTHER]);
const upstream = { ca: authority.file };
const rulesTo = ({ address }) => [HOST, `${HOST}:8443`, OTHER].map((host) => ({ host, methods: ['GET', 'POST'], to: address }));
const get = (headers) => httpRequest('GET /', { Host: HOST, ...headers });
const post = (body) => httpRequest('POST /', { Host: HOST }, body);

/** Resolves to the log's `close` record, once the proxy has seen the client go. */
async function leave(proxy, client) {
  const closes = () => recordsWith(proxy.records(), { event: 'close' });
  const { id } = recordsWith(proxy.records(), { event: 'connect' }).at(-1);
  client.socket.destroy();
  return waitFor('the close', () => closes().find((record) => record.id === id));
}

/** One request on a connection of its own. */
async function call(proxy, request = get(), target = `${HOST}:443`, options = {}) {
  const client = await proxy.secureTunnel(target, options);
  const response = await client.exchange(request);
  return { ...response, closed: await leave(proxy, client) };
}

async function start(t, startOrigin = startHttpOrigin, originOptions = {}, options = {}) {
  const origin = await startOrigin(t, { certificate, ...originOptions });
  const proxy = await startProxy(t, { allowlist: { allow: rulesTo(origin), upstream }, ...options });
  const reload = async (allowlist) => {
    const count = () => recordsWith(proxy.records(), { event: 'reload' }).length;
    const before = count();
    proxy.user.writeAllowlist(allowlist);
    await waitFor('the reload', () => count() > before);
  };
  return { origin, proxy, reload };
}

/** Leaves one connection in the pool, and resolves to the host's end of it. */
async function warm(proxy, origin, answer = okWith('first'), request = get()) {
  const calling = call(proxy, request);
  const host = await origin.accept();
  await host.readHead();
  host.send(answer);
  await calling;
  return host;
}

const closed = (socket) => waitFor('the host to see the close', () => socket.destroyed || socket.readableEnded);

test('clients share one connection to the host, and each request is judged, logged and counted', async (t) => {
  const { origin, proxy } = await start(t);
  await call(proxy);
  const large = await call(proxy, post('x'.repeat(50_000)));
  refusalOf(await call(proxy, httpRequest('DELETE /', { Host: HOST })));
  const small = await call(proxy, get({ Connection: 'close' }));
  assert.equal((await call(proxy)).body, 'hello');

  assert.deepEqual([origin.connections.length, origin.requests.length], [1, 4]);
  assert.ok(large.closed.sent > 50_000 && large.closed.sent < 51_000, large.closed.sent);
  assert.ok(small.closed.sent > 30 && small.closed.sent < 200, small.closed.sent);
  assert.equal(small.closed.received, large.closed.received);
  const judged = recordsWith(proxy.records(), { event: 'request' }).map(({ id, verdict }) => `${id} ${verdict}`);
  assert.deepEqual(judged, ['1 allow', '2 allow', '3 deny', '4 allow', '5 allow']);
  assert.equal(recordsWith(proxy.records(), { event: 'connect', verdict: 'allow' }).length, 5);
});

test('another name or port at the same address, or a client without TLS, gets its own connection', async (t) => {
  const { origin, proxy } = await start(t);
  await call(proxy);
  await call(proxy, get({ Host: OTHER }), `${OTHER}:443`);
  await call(proxy, get(), `${HOST}:8443`);
  assert.deepEqual([origin.connections.length, origin.requests.length], [3, 3]);

  refusalOf(await (await proxy.tunnel(`${HOST}:8443`)).exchange(get()), 502);
  assert.deepEqual([origin.connections.length, origin.requests.length], [4, 3]);
});

test('a reload closes idle connections, and none from before it is kept later', async (t) => {
  const { origin, proxy, reload } = await start(t);
  const busy = await proxy.secureTunnel(`${OTHER}:443`);
  await busy.exchange(get({ Host: OTHER }));
  await call(proxy);

  await reload({ allow: rulesTo(origin).slice(2) });
  await closed(origin.connections[1]);
  refusalOf(await proxy.tryTunnel(`${HOST}:443`));
  busy.socket.destroy();
  await closed(origin.connections[0]);
  // Neither a connection nor a session stands in for the root that the rules no longer trust.
  assert.match(refusalOf(await call(proxy, get({ Host: OTHER }), `${OTHER}:443`), 502), /not signed by a trusted/);
});

test('bytes that new rules would relay unread never go into a kept connection', async (t) => {
  const { origin, proxy, reload } = await start(t);
  await call(proxy, get(), `${HOST}:8443`);
  const tunnel = await proxy.tunnel(`${HOST}:8443`);
  await reload({ allow: [{ host: `${HOST}:8443`, to: origin.address }], upstream });
  tunnel.send(get());
  assert.deepEqual([await tunnel.readToEnd(), origin.requests.length], ['', 1]);
});

test('a kept connection does not get round an address check that new rules make', async (t) => {
  const origin = await startHttpOrigin(t, { certificate });
  const target = `${HOST}:${origin.port}`;
  const rule = { host: target, methods: 'GET' };
  const proxy = await startProxy(t, { allowlist: { allow: [{ ...rule, private: true }], upstream }, zone: { [HOST]: '127.0.0.1' } });
  assert.equal((await call(proxy, get(), target)).status, 200);
  assert.equal((await call(proxy, get(), target)).status, 200);
  proxy.user.writeAllowlist({ allow: [rule], upstream: { ...upstream, dns: [proxy.dns.address] } });
  await proxy.record({ event: 'reload' });
  refusalOf(await proxy.tryTunnel(target));
  await proxy.record({ event: 'connect', verdict: 'deny', address: '127.0.0.1' });
  assert.equal(origin.connections.length, 1);
});

test('a connection is not kept in the middle of an exchange, once signed in, or against the word of the host', async (t) => {
  const { origin, proxy } = await start(t, startRawOrigin);
  for (const [answer, request] of [
    ['HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n'],
    ['HTTP/1.1 200 OK\r\nKeep-Alive: timeout=1, max=5\r\nContent-Length: 0\r\n\r\n'],
    [okWith('one') + okWith('unasked')],
    [okWith(''), get({ Authorization: 'NTLM TlRMTVNTUAAB' })],
    [okWith(''), get({ Authorization: 'negotiate YIIB' })],
  ])
    await closed((await warm(proxy, origin, answer, request)).socket);

  const host = await warm(proxy, origin);
  const client = await proxy.secureTunnel(`${HOST}:443`);
  client.send(get());
  await host.readHead();
  host.send(CHUNKED_OK + chunk('half'));
  await client.readThrough('half');
  await leave(proxy, client);
  await closed(host.socket);
});

test('a host that speaks or closes while idle is dialled again, and the request arrives once', async (t) => {
  const { origin, proxy } = await start(t, startRawOrigin);
  for (const act of [(host) => host.send(okWith('unasked')), (host) => host.socket.end()]) {
    const host = await warm(proxy, origin);
    act(host);
    await closed(host.socket);
  }
  // Here the client has been promised the connection already.
  const host = await warm(proxy, origin);
  const client = await proxy.secureTunnel(`${HOST}:443`);
  host.socket.end();
  await closed(host.socket);
  client.send(post('only once'));
  const second = await origin.accept();
  await second.readThrough('only once');
  second.send(okWith('done'));
  assert.equal((await client.readResponse()).body, 'done');
  assert.equal(origin.received().split('only once').length, 2);
});

test('a request that crosses the close of the host fails aloud, and is not sent again', async (t) => {
  const { origin, proxy } = await start(t, startRawOrigin);
  const host = await warm(proxy, origin);
  const calling = call(proxy, post('only once'));
  await host.readThrough('only once');
  host.socket.destroy();
  const response = await calling;
  assert.match(refusalOf(response, 502), /no usable answer: it closed the connection/);
  await proxy.record({ event: 'failed', id: response.closed.id });
  assert.equal(origin.connections.length, 1);
});

if (CAN_SET_CLOCKS)
  test('a connection is kept for 50 s, and time that the machine slept counts', async (t) => {
    const clock = createStoppedClock(t);
    const { origin, proxy } = await start(t, startHttpOrigin, {}, { env: clock.env });
    await call(proxy);
    clock.shiftWall(51);
    await call(proxy);
    assert.equal(origin.connections.length, 2);
    clock.advance(51_000);
    await proxy.wake();
    await Promise.all(origin.connections.map(closed));
  });

test('256 connections are kept, and the oldest gives way', async (t) => {
  const held = [];
  const respond = (request, response) => held.push(response) === 257 && held.forEach((it) => it.end());
  const { origin, proxy } = await start(t, startHttpOrigin, { certificate: { ...certificate, maxVersion: 'TLSv1.2' }, respond });
  // Plain requests for an https URL, and resumed sessions, spare both sides their handshakes.
  const clients = [];
  for (let count = 1; count <= 257; count++) {
    clients.push(await proxy.connect());
    clients.at(-1).send(httpRequest(`GET https://${HOST}/`, { Host: HOST, Connection: 'close' }));
    if (count === 1) await waitFor('the first request', () => held.length);
  }
  await waitFor('the closes', () => recordsWith(proxy.records(), { event: 'close' }).length === 257);
  const open = () => origin.connections.filter((socket) => !socket.destroyed).length;
  await waitFor('one connection to close', () => open() === 256);
});

for (const version of HAS_TLS_1_3 ? ['TLSv1.2', 'TLSv1.3'] : ['TLSv1.2'])
  test(`a ${version} session with a host is resumed, under that name alone`, async (t) => {
    const respond = (request, response) => response.setHeader('Connection', 'close').end(`${response.socket.isSessionReused()}`);
    const versions = { minVersion: version, maxVersion: version };
    const { proxy } = await start(t, startHttpOrigin, { certificate: { ...certificate, ...versions }, respond });
    const resumed = [];
    for (const host of [HOST, HOST, OTHER, HOST]) resumed.push((await call(proxy, get({ Host: host }), `${host}:443`)).body);
    assert.deepEqual(resumed, ['false', 'true', 'false', 'true']);
  });

test('a client resumes its session with the proxy, under that name alone', async (t) => {
  const { proxy } = await start(t);
  const first = await proxy.secureTunnel(`${HOST}:443`);
  const session = first.socket.getSession();
  const again = await proxy.secureTunnel(`${HOST}:443`, { session });
  const other = await proxy.secureTunnel(`${OTHER}:443`, { session });
  assert.deepEqual([first, again, other].map(({ socket }) => socket.isSessionReused()), [false, true, false]);
  assert.equal((await again.exchange(get())).body, 'hello');
  assert.equal(again.socket.getProtocol(), 'TLSv1.2');
});

test('a host that speaks only TLS 1.3 works, or the 502 names it', async (t) => {
  const only = { minVersion: 'TLSv1.3' };
  const { proxy } = await start(t, startHttpOrigin, { certificate: { ...certificate, ...only } });
  if (HAS_TLS_1_3) assert.equal((await call(proxy, get(), `${HOST}:443`, only)).body, 'hello');
  else assert.match(refusalOf(await call(proxy), 502), /may speak only TLS 1\.3.*run install\.sh again/);
});

if (HAS_TLS_1_3)
  test('a client whose TLS 1.2 would not do for our certificate gets TLS 1.3', async (t) => {
    const { proxy } = await start(t);
    const client = await proxy.secureTunnel(`${HOST}:443`, { ciphers: 'TLS_AES_128_GCM_SHA256:ECDHE-RSA-AES128-GCM-SHA256' });
    assert.equal(client.socket.getProtocol(), 'TLSv1.3');
  });

test("the model's host is dialled before dsh asks, and commands share no connection with dsh", async (t) => {
  const origin = await startHttpOrigin(t, { certificate });
  const [setup, ports] = [{ model_url: `https://${HOST}/v1` }, { 'dsh/proxy': 0, 'command/proxy': 0 }];
  const { ready } = await launch(t, { allow: rulesTo(origin), upstream, setup, ports });
  const callFrom = (source) =>
    call(new RunningProxy(t, { log: ready.log, port: ready.ports[`${source}/proxy`] }), get(), `${HOST}:443`, { ca: ready.authority });

  const { id } = await waitForRecord(ready.log, { event: 'connect', via: 'preconnect', verdict: 'allow', source: 'dsh' });
  assert.ok((await waitForRecord(ready.log, { event: 'close', id })).sent > 0);
  const counts = [origin.connections.length];
  for (const source of ['command', 'dsh', 'command']) counts.push((await callFrom(source)) && origin.connections.length);
  assert.deepEqual([counts, origin.requests.length], [[1, 2, 2, 2], 3]);
});

test('nothing is dialled early for a host that is not allowed, or whose bytes are only relayed', async (t) => {
  const origin = await startHttpOrigin(t, { certificate });
  for (const host of [HOST, OTHER, 'api.deepseek.com']) {
    const { end } = await launch(t, { allow: [{ host: HOST, to: origin.address }], setup: { model_url: `https://${host}/` } });
    assert.deepEqual(recordsWith(await end(), { event: 'connect' }), []);
  }
});
