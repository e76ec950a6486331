// The first bytes in a tunnel: a ClientHello must name the tunnel's host before anything is forwarded.
import assert from 'node:assert/strict';
import test from 'node:test';

import { createAuthority } from './support/certificates.mjs';
import { clientHello, extension, helloTo, record, serverName } from './support/client-hello.mjs';
import { recordsWith } from './support/log.mjs';
import { startEchoOrigin, startHttpOrigin, startRawOrigin } from './support/origins.mjs';
import { httpRequest } from './support/peer.mjs';
import { startProxy } from './support/proxy.mjs';

const HOST = 'site.test';
const [KEY_SHARE, ENCRYPTED_HELLO, GREASE] = [51, 0xfe0d, 0x0a0a];
const named = serverName(HOST);

function startBefore(t, origin) {
  const allow = [HOST, `${HOST}:8443`, 'also-allowed.test'].map((host) => ({ host, to: origin.address }));
  return startProxy(t, { allowlist: { allow: [...allow, origin.address] } });
}

test('real TLS passes untouched: the client sees the certificate and protocol of the origin', async (t) => {
  const authority = createAuthority(t);
  const proxy = await startBefore(t, await startHttpOrigin(t, { certificate: authority.issue(HOST) }));
  const client = await proxy.secureTunnel(`${HOST}:443`, { ca: authority.pem });

  assert.equal(client.socket.getProtocol(), 'TLSv1.3');
  assert.equal((await client.exchange(httpRequest('GET /', { Host: HOST }))).body, 'hello');
});

test('a ClientHello for the right host is forwarded byte for byte', async (t) => {
  const proxy = await startBefore(t, await startEchoOrigin(t));
  const keyShare = (size) => extension(KEY_SHARE, 'k'.repeat(size));

  for (const [name, hello] of Object.entries({
    'with the name in upper case': helloTo('SITE.Test'),
    'with a post-quantum key share before the name': clientHello([keyShare(1600), named]),
    'larger than one record': clientHello([keyShare(20_000), named]),
    'in records of one byte': clientHello([keyShare(100), named], 1),
    'with a decoy encrypted hello': clientHello([
      extension(GREASE, ''),
      extension(ENCRYPTED_HELLO, 'e'.repeat(250)),
      named,
    ]),
    'with early data behind it': `${helloTo(HOST)}\x17\x03\x03\x00\x02hi`,
  })) {
    await t.test(name, async () => (await proxy.tunnel(`${HOST}:443`)).assertEchoes(hello));
  }

  await t.test('one byte a segment', async () => {
    const client = await proxy.tunnel(`${HOST}:443`);
    for (const byte of helloTo(HOST)) await client.sendAlone(byte);
    assert.equal(await client.read(helloTo(HOST).length), helloTo(HOST));
  });

  await t.test('in the same write as the CONNECT', async () => {
    const client = await proxy.connect();
    client.send(httpRequest(`CONNECT ${HOST}:443`, { Host: HOST }) + helloTo(HOST));
    assert.equal((await client.readHead()).status, 200);
    assert.equal(await client.read(helloTo(HOST).length), helloTo(HOST));
  });
});

test('a tunnel to an address needs no SNI, as clients send none', async (t) => {
  const origin = await startEchoOrigin(t);
  await (await (await startBefore(t, origin)).tunnel(origin.address)).assertEchoes(clientHello([]));
});

const WRONG_HELLOS = {
  'another name': helloTo('evil.test'),
  'another allowed name': helloTo('also-allowed.test'),
  'a subdomain': helloTo(`www.${HOST}`),
  'the name and a NUL': helloTo(`${HOST}\0.evil.test`),
  'another name in records of one byte': clientHello([serverName('evil.test')], 1),
  'no name': clientHello([]),
  'an empty name': helloTo(''),
  'two names': clientHello([serverName(HOST, 'evil.test')]),
  'a second name extension after the right one': clientHello([named, serverName('evil.test')]),
  'a second name extension before the right one': clientHello([serverName('evil.test'), named]),
  'an extension that overruns the message': clientHello([named, '\x00\x33\xff\xff']),
  'a handshake that is no ClientHello': helloTo(HOST).replace(/^(.{5})./s, '$1\x02'),
  'an endless ClientHello': `\x16\x03\x01\x00\x04\x01\xff\xff\xff${`\x16\x03\x01\x40\x00${'x'.repeat(0x4000)}`.repeat(20)}`,
  'a second hello in the same record': record(helloTo(HOST).slice(5) + helloTo('evil.test').slice(5)),
  'empty records': '\x16\x03\x01\x00\x00'.repeat(60_000),
};

const NOT_TLS = {
  'plain HTTP': httpRequest('GET /', { Host: HOST }),
  ssh: 'SSH-2.0-OpenSSH_9.2\r\n',
  'application data first': `\x17\x03\x03\x00\x02hi${helloTo(HOST)}`,
};

for (const [port, openings] of [
  [443, { ...WRONG_HELLOS, ...NOT_TLS }],
  [8443, WRONG_HELLOS],
]) {
  test(`on port ${port} not one byte of a wrong opening is forwarded`, async (t) => {
    const origin = await startRawOrigin(t);
    const proxy = await startBefore(t, origin);

    for (const [name, bytes] of Object.entries(openings)) {
      await t.test(name, async () => {
        const client = await proxy.tunnel(`${HOST}:${port}`);
        const server = await origin.accept();
        const { id } = recordsWith(proxy.records(), { event: 'connect' }).at(-1);
        client.send(bytes);
        await proxy.record({ event: 'connect', id, verdict: 'deny' });
        assert.equal(await server.readToEnd(), '');
        await client.readToEnd();
      });
    }
  });
}

test('a server that speaks first does not lift the check on the SNI', async (t) => {
  const origin = await startRawOrigin(t);
  const proxy = await startBefore(t, origin);
  const client = await proxy.tunnel(`${HOST}:8443`);
  const server = await origin.accept();

  server.send('welcome');
  await client.readThrough('welcome');
  client.send(helloTo('evil.test'));
  assert.equal(await server.readToEnd(), '');
});
