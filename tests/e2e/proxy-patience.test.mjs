// A stalled head, handshake or dial is given up. A stream that has begun is never cut for being silent.
import assert from 'node:assert/strict';
import { Duplex } from 'node:stream';
import { describe, test } from 'node:test';
import tls from 'node:tls';

import { wholeFile } from './support/cleanup.mjs';
import { helloTo } from './support/client-hello.mjs';
import { CAN_SET_CLOCKS, createStoppedClockIfPossible } from './support/clock.mjs';
import { HOST, keyedRequest, proxyRoot, startKeyedHost } from './support/keyed-host.mjs';
import { startDeadOrigin, startEchoOrigin, startHttpOrigin, startRawOrigin } from './support/origins.mjs';
import { httpRequest } from './support/peer.mjs';
import { refusalOf } from './support/proxy.mjs';
import { waitFor } from './support/wait.mjs';

const PATIENCE = 5; // seconds: what the tests must do within it takes a few milliseconds
const clock = createStoppedClockIfPossible(wholeFile);

async function pass(seconds) {
  await proxy.wake();
  await clock.advance(seconds * 1000);
  await proxy.wake();
}
const outlastPatience = () => pass(PATIENCE * 1.25);

/** Resolves to what `outcome` does, once the proxy's patience has run out. */
const afterPatience = async (outcome) => (await Promise.all([outcome, outlastPatience()]))[0];

async function respond({ url }, response) {
  if (url === '/pause') response.write('before ');
  if (url !== '/') await outlastPatience();
  response.end('after');
}

const [echo, mute] = [await startEchoOrigin(wholeFile), await startRawOrigin(wholeFile)];
const dead = await startDeadOrigin(wholeFile);
const { origin, proxy, open, ask } = await startKeyedHost(wholeFile, {
  origin: { respond },
  env: clock.env,
  args: ['--patience', String(PATIENCE)],
  zone: { 'unanswered.test': null },
  allow: [
    ...['echo.test', 'echo.test:22', 'stalled.test'].map((host) => ({ host, to: echo.address })),
    { host: 'plain.test', to: (await startHttpOrigin(wholeFile, { respond })).address },
    { host: 'dead.test', to: `127.0.0.1:${dead.port}` },
    ...['mute.test', 'spare.test'].map((host) => ({ host, to: mute.address, methods: ['GET'] })),
    'unanswered.test',
  ],
});

function testWhatIsGivenUp() {
  test('a client that says nothing', async () => {
    await afterPatience((await proxy.connect()).readToEnd());
  });

  test('a head that trickles in for ever is a 408, and is logged', async () => {
    const client = await proxy.connect();
    client.send('CONNECT echo.test:443 HTTP/1.1\r\nX: ');
    for (let sent = 0; !client.received; sent++) {
      assert.ok(sent < 4 * PATIENCE, 'each byte bought more time');
      await client.send('x');
      await pass(0.5);
    }
    refusalOf(await client.readResponse(), 408);
    await proxy.record({ verdict: 'deny', host: undefined });
  });

  test('half a head in an inspected tunnel', async () => {
    const client = await open();
    await client.sendAlone(`GET / HTTP/1.1\r\nHost: ${HOST}\r\n`);
    refusalOf(await afterPatience(client.readResponse()), 408);
  });

  test('a spare inspected connection, which is no refusal of its host', async () => {
    const client = await proxy.secureTunnel('spare.test:443', { ca: proxyRoot });
    await afterPatience(client.readToEnd());
    assert.equal((await proxy.record({ event: 'connect', host: 'spare.test' })).verdict, 'allow');
  });

  test('half a ClientHello, which is logged', async () => {
    const client = await proxy.tunnel('stalled.test:443');
    client.send(helloTo('stalled.test').slice(0, -1));
    assert.ok(!(await afterPatience(client.readToEnd())).includes('stalled'));
    await proxy.record({ verdict: 'deny', host: 'stalled.test' });
  });

  test('a handshake with the trap that stops midway', async () => {
    const client = await proxy.tunnel('api.deepseek.com:443');
    const deaf = new Duplex({ read() {}, write: (bytes, _, done) => client.socket.write(bytes, done) });
    tls.connect({ socket: deaf, servername: 'api.deepseek.com' });
    await waitFor('the trap to answer', () => client.unread);
    // A ServerHello. The certificate behind it is readable only under TLS 1.2.
    assert.match(await afterPatience(client.readToEnd()), /^\x16\x03\x03..\x02/s);
    await proxy.record({ verdict: 'trap', host: 'api.deepseek.com', detail: /in time/ });
  });

  test('a trapped request whose body stalls, which is logged', async () => {
    const client = await proxy.connect();
    client.send(
      httpRequest('POST http://deepseek.com/stalled', { Host: 'deepseek.com', 'Content-Length': 9 }),
    );
    await afterPatience(proxy.record({ event: 'request', verdict: 'trap', path: '/stalled' }));
  });

  for (const host of ['dead.test', 'unanswered.test']) {
    test(`${host} is a 504`, async () => {
      const [client] = await proxy.queueTunnels(`${host}:443`);
      assert.ok(refusalOf(await afterPatience(client.readResponse()), 504).includes(host));
    });
  }

  test('an inspected host that never answers the handshake is a 504', async () => {
    const client = await proxy.secureTunnel('mute.test:443', { ca: proxyRoot });
    await client.sendAlone(httpRequest('GET /', { Host: 'mute.test' }));
    refusalOf(await afterPatience(client.readResponse()), 504);
  });
}

function testWhatIsKept() {
  test('a silent TLS tunnel', async () => {
    const client = await proxy.tunnel('echo.test:443');
    await client.assertEchoes(helloTo('echo.test'));
    await outlastPatience();
    await client.assertEchoes();
  });

  test('a tunnel on a named port in which nobody has spoken yet', async () => {
    const client = await proxy.tunnel('echo.test:22');
    await outlastPatience();
    await client.assertEchoes('\0');
  });

  for (const [path, body] of Object.entries({ '/think': 'after', '/pause': 'before after' })) {
    test(`a plain response that is silent in ${path}`, async () => {
      assert.equal((await proxy.get(`http://plain.test${path}`)).body, body);
    });

    test(`an inspected response that is silent in ${path}`, async () => {
      assert.equal((await ask(`GET ${path}`)).body, body);
    });
  }

  test('an upload that pauses', async () => {
    let hasBegun = false;
    origin.server.on('request', ({ method }) => (hasBegun ||= method === 'PUT'));
    const client = await open();
    client.send(`${keyedRequest('PUT /', { 'Content-Length': 2 })}a`);
    // Until then the handshake with the host may be under way, and that is given up.
    await waitFor('the upload to reach the host', () => hasBegun);
    await outlastPatience();
    assert.equal((await client.exchange('b')).status, 200);
  });
}

// On the real clock all run at once, so that the file waits only once.
describe('patience', { concurrency: !CAN_SET_CLOCKS }, () => {
  describe('gives up on', testWhatIsGivenUp);
  describe('does not cut', testWhatIsKept);
});
