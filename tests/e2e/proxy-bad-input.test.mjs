// Bad input gets a clear refusal and a log record, and harms no other connection.
import assert from 'node:assert/strict';
import test from 'node:test';

import { helloTo } from './support/client-hello.mjs';
import { recordsWith } from './support/log.mjs';
import { startEchoOrigin, startHttpOrigin } from './support/origins.mjs';
import { httpRequest } from './support/peer.mjs';
import { refusalOf, startProxy } from './support/proxy.mjs';
import { waitFor } from './support/wait.mjs';

const CONNECT = httpRequest('CONNECT echo.test:443', { Host: 'echo.test:443' });

/** `bystander` is a tunnel that must still work when the test is done. */
async function startWithBystander(t, options = {}) {
  const [echo, site] = [await startEchoOrigin(t), await startHttpOrigin(t)];
  const allow = [
    echo.address,
    { host: 'echo.test', to: echo.address },
    { host: 'site.test', to: site.address },
  ];
  const proxy = await startProxy(t, { allowlist: { allow }, ...options });
  const bystander = await proxy.tunnel(echo.address);
  await bystander.assertEchoes('\0');
  return { proxy, echo, bystander };
}

const manyHeaders = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`X-${index}`, 'y']));

test('a malformed or oversized head is refused and logged', async (t) => {
  const { proxy, bystander } = await startWithBystander(t);
  const get = (headers) => httpRequest('GET http://site.test/', { Host: 'site.test', ...headers });

  for (const [name, status, bytes] of [
    ['no request line', 400, 'hello\r\n\r\n'],
    ['no version', 400, 'CONNECT echo.test:443\r\n\r\n'],
    ['a header with no colon', 400, CONNECT.replace('Host:', 'Host ').replaceAll(':443\r', '\r')],
    ['a header with no name', 400, get({ '': 'x' })],
    ['another scheme', 400, httpRequest('GET ftp://site.test/', { Host: 'site.test' })],
    ['a request as to a web server', 400, httpRequest('GET /', { Host: 'site.test' })],
    ['TLS to the proxy itself', 400, helloTo('echo.test')],
    ['SOCKS', 400, '\x05\x01\x00'],
    ['a head over 64 KiB', 431, get({ X: 'x'.repeat(65_536) })],
    ['a head with no end', 431, `GET http://site.test/ HTTP/1.1\r\nX: ${'x'.repeat(300_000)}`],
    ['129 headers', 431, get(manyHeaders(128))],
  ]) {
    await t.test(name, async () => {
      const before = proxy.records().length;
      const client = await proxy.connect();
      assert.ok(refusalOf(await client.exchange(bytes), status));
      assert.equal(await client.readToEnd(), '');
      assert.equal(recordsWith(proxy.records().slice(before), { verdict: 'deny' }).length, 1);
    });
  }
  await bystander.assertEchoes();
});

test('a head just inside the limits is served', async (t) => {
  const { proxy } = await startWithBystander(t);

  for (const headers of [manyHeaders(127), { X: 'x'.repeat(65_000) }]) {
    assert.equal((await proxy.get('http://site.test/', headers)).body, 'hello');
  }
});

test('a head that arrives one byte at a time is served', async (t) => {
  const client = await (await startWithBystander(t)).proxy.connect();

  for (const byte of CONNECT) await client.sendAlone(byte);
  assert.equal((await client.readHead()).status, 200);
});

test('a client may leave after any byte, politely or not', async (t) => {
  const { proxy, bystander } = await startWithBystander(t);
  const conversations = [
    CONNECT + helloTo('echo.test'),
    CONNECT + helloTo('api.deepseek.com'),
    httpRequest('POST http://site.test/', { Host: 'site.test', 'Transfer-Encoding': 'chunked' }) +
      '1\r\na\r\n0\r\n\r\n',
  ];

  for (const bytes of conversations) {
    for (let length = 0; length <= bytes.length; length++) {
      const client = await proxy.connect();
      await client.send(bytes.slice(0, length));
      client.socket[length % 2 ? 'resetAndDestroy' : 'destroy']();
    }
  }
  await bystander.assertEchoes();
  await waitFor('every connection but the bystander to be closed', () => {
    const idsOf = (fields) => new Set(recordsWith(proxy.records(), fields).map(({ id }) => id));
    return idsOf({ verdict: 'allow' }).difference(idsOf({ event: 'close' })).size === 1;
  });
});

test('with no descriptors left, new clients are refused and logged until some are free', async (t) => {
  const { proxy, echo, bystander } = await startWithBystander(t, { shell: 'ulimit -n 64' });
  const crowd = [];

  while (crowd.length < 80) crowd.push(await proxy.connect());
  assert.match(refusalOf(await crowd.at(-1).readResponse(), 503), /descriptors|connections|open files/);
  await proxy.record({ verdict: 'deny' });
  await bystander.assertEchoes('x'.repeat(1_000_000));

  for (const client of crowd) client.socket.destroy();
  const tunnel = await waitFor('a new tunnel', async () => (await proxy.tryTunnel(echo.address)).peer);
  await tunnel.assertEchoes('\0');
});
