// A tunnel on a named port carries any protocol: each byte at once, and nothing cut.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import test from 'node:test';

import { startEchoOrigin, startRawOrigin } from './support/origins.mjs';
import { httpRequest } from './support/peer.mjs';
import { startProxy } from './support/proxy.mjs';
import { sendUntilBlocked } from './support/vitals.mjs';

const TARGET = 'git.test:22';

const startBefore = (t, origin) =>
  startProxy(t, { allowlist: { allow: [{ host: TARGET, to: origin.address }] } });

async function openTunnel(t) {
  const origin = await startRawOrigin(t);
  const proxy = await startBefore(t, origin);
  return { proxy, client: await proxy.tunnel(TARGET), server: await origin.accept() };
}

test('a server that speaks first is heard, as with ssh', async (t) => {
  const { client, server } = await openTunnel(t);

  server.send('SSH-2.0-server\r\n');
  assert.equal(await client.readThrough('\n'), 'SSH-2.0-server\r\n');
  client.send('SSH-2.0-client\r\n');
  assert.equal(await server.readThrough('\n'), 'SSH-2.0-client\r\n');
});

test('the openings of other protocols pass untouched, without waiting for more', async (t) => {
  const proxy = await startBefore(t, await startEchoOrigin(t));

  for (const [protocol, opening] of Object.entries({
    PostgreSQL: '\0\0\0\x08\x04\xd2\x16\x2f',
    Redis: '*1\r\n$4\r\nPING\r\n',
    memcached: 'get key\r\n',
    SMTP: 'EHLO client.test\r\n',
    'HTTP/2': 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n',
    'HTTP/1.1': httpRequest('GET /', { hOsT: TARGET, 'Proxy-Connection': 'close' }),
    'a word with no line end': 'PING',
  })) {
    await t.test(protocol, async () => (await proxy.tunnel(TARGET)).assertEchoes(opening));
  }
});

for (const [first, second] of [
  ['client', 'server'],
  ['server', 'client'],
]) {
  test(`when the ${first} has finished sending, the ${second} can go on`, async (t) => {
    const ends = await openTunnel(t);

    ends[first].socket.end('\0question');
    assert.equal(await ends[second].readToEnd(), '\0question');
    await ends[second].sendAlone('\0late ');
    ends[second].socket.end('answer');
    assert.equal(await ends[first].readToEnd(), '\0late answer');
    await ends.proxy.record({ event: 'close' });
  });

  test(`a ${first} that resets ends the tunnel for the ${second}`, async (t) => {
    const ends = await openTunnel(t);

    ends.client.send('\0');
    await ends.server.read(1);
    ends[first].socket.resetAndDestroy();
    assert.equal(await ends[second].readToEnd(), '');
    await ends.proxy.record({ event: 'close' });
  });
}

test('a client that sends everything and half-closes before the 200 gets its answer', async (t) => {
  const proxy = await startBefore(t, await startEchoOrigin(t));

  for (const data of ['\0all at once', 'GET', '']) {
    const client = await proxy.connect();
    client.socket.end(httpRequest(`CONNECT ${TARGET}`, { Host: TARGET }) + data);
    assert.equal((await client.readHead()).status, 200);
    assert.equal(await client.readToEnd(), data);
  }
});

test('many busy tunnels never mix their bytes, though some are dropped midway', async (t) => {
  const proxy = await startBefore(t, await startEchoOrigin(t));

  const transfers = Array.from({ length: 40 }, async (_, index) => {
    const client = await proxy.tunnel(TARGET);
    const data = `\0${randomBytes(1_000_000).toString('latin1')}`;
    client.send(data);
    if (index % 4 === 0) return client.read(1).then(() => client.socket.resetAndDestroy());
    assert.ok((await client.read(data.length)) === data, `tunnel ${index} got other bytes`);
  });
  await Promise.all(transfers);
});

test('bytes that a dropped tunnel never delivered do not turn up in the next', async (t) => {
  const [stalled, echo] = [await startRawOrigin(t), await startEchoOrigin(t)];
  const proxy = await startProxy(t, { allowlist: { allow: [stalled.address, echo.address] } });
  const client = await proxy.tunnel(stalled.address);
  const server = await stalled.accept();

  server.socket.pause();
  await sendUntilBlocked(proxy, client, '\0stale'.repeat(200_000));
  server.socket.resetAndDestroy();
  await proxy.record({ event: 'close' });

  const [next, data] = [await proxy.tunnel(echo.address), '\0'.repeat(2_000_000)];
  next.send(data);
  assert.ok((await next.read(data.length)) === data);
});
