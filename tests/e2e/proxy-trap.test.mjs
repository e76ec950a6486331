// DeepSeek is answered here and recorded, whatever the allowlist says and however it is addressed.
import assert from 'node:assert/strict';
import { X509Certificate, hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import test from 'node:test';

import { createAuthority } from './support/certificates.mjs';
import { createStoppedClockIfPossible } from './support/clock.mjs';
import { assertRecord, recordsWith } from './support/log.mjs';
import { startHttpOrigin, startRawOrigin } from './support/origins.mjs';
import { chunk, httpRequest } from './support/peer.mjs';
import { refusalOf, startProxy } from './support/proxy.mjs';

const HOST = 'api.deepseek.com';
const BODY = JSON.stringify({ model: 'deepseek-v4-flash', messages: [{ content: 'SECRET-BODY' }] });

/** The rules would lead every host to the origin. `finish()` asserts that nothing went there. */
async function startTrap(t, { env } = {}) {
  const origin = await startRawOrigin(t);
  const allow = [HOST, 'front.test', 'front.test:8000'].map((host) => ({ host, to: origin.address }));
  const proxy = await startProxy(t, { env, allowlist: { allow, trap: ['.telemetry.test'] } });
  const finish = async () => {
    const records = await proxy.stop();
    assert.equal(origin.received(), '');
    assert.deepEqual(proxy.dns.questions, []);
    for (const { sent, received } of recordsWith(records, { event: 'close' }))
      assert.equal(sent + received, 0);
    return records;
  };
  return { origin, proxy, finish };
}

test('a request in TLS is explained, and recorded without its secrets', async (t) => {
  const { origin, proxy, finish } = await startTrap(t);
  const client = await proxy.secureTunnel(`${HOST}:443`);
  const headers = { Host: HOST, Authorization: 'Bearer SECRET-KEY' };

  const message = refusalOf(
    await client.exchange(httpRequest('POST /chat/completions?q=SECRET-QUERY', headers, BODY)),
  );
  assert.match(message, /api\.deepseek\.com/);
  assert.doesNotMatch(message, /[`$;|&<>\n]/);

  const records = await finish();
  const trapped = { verdict: 'trap', host: HOST, port: 443 };
  const { id } = assertRecord(records, {
    event: 'connect',
    ...trapped,
    reason: 'deepseek',
    rule: '.deepseek.com',
  });
  assertRecord(records, {
    event: 'request',
    id,
    ...trapped,
    method: 'POST',
    path: '/chat/completions',
    headers: /\bauthorization\b/,
    body_bytes: BODY.length,
    body_sha256: hash('sha256', BODY),
    fields: ['model', 'messages'],
  });
  assertRecord(records, { event: 'close', id, sent: 0, received: 0 });
  assert.doesNotMatch(readFileSync(proxy.log, 'utf8'), /SECRET/);
  assert.equal(origin.connections.length, 0);
});

test("every name under DeepSeek's domains or a trap rule is trapped, on any port", async (t) => {
  const { proxy, finish } = await startTrap(t);
  const longest = `${`${'a'.repeat(59)}.`.repeat(4)}deepseek.com`;
  const hosts = ['deepseek.com', 'harness-telemetry.deepseeksvc.com', 'x.telemetry.test', longest];

  for (const [index, host] of hosts.entries()) {
    const port = [443, 80, 8443, 22][index];
    const request = httpRequest('GET /', { Host: `${host}:${port}` });
    refusalOf(await (await proxy.secureTunnel(`${host}:${port}`)).exchange(request));
    refusalOf(await (await proxy.tunnel(`${host}:${port}`)).exchange(request));
    refusalOf(await proxy.get(`http://${host}:${port}/`));
    assert.equal(recordsWith(proxy.records(), { event: 'request', verdict: 'trap', host, port }).length, 3);
  }
  await finish();
});

test('a DeepSeek SNI in a tunnel to an allowed host is trapped under that name', async (t) => {
  const { proxy, finish } = await startTrap(t);

  for (const port of [443, 80, 8000]) {
    const client = await proxy.secureTunnel(`front.test:${port}`, { servername: HOST });
    refusalOf(await client.exchange(httpRequest('POST /v1', { Host: HOST }, BODY)));
    const { id } = assertRecord(proxy.records(), {
      event: 'connect',
      verdict: 'trap',
      host: HOST,
      port,
      via: 'sni',
    });
    assertRecord(proxy.records(), { event: 'request', id, verdict: 'trap', host: HOST, path: '/v1' });
  }
  await finish();
});

test('a DeepSeek Host header on the way to an allowed host is trapped under that name', async (t) => {
  const { proxy, finish } = await startTrap(t);
  const headers = { Host: 'API.deepseek.com.' };

  for (const port of [80, 8000]) {
    refusalOf(await (await proxy.tunnel(`front.test:${port}`)).exchange(httpRequest('GET /', headers)));
    refusalOf(await proxy.get(`http://front.test:${port}/`, headers));
  }
  assert.equal(recordsWith(await finish(), { event: 'request', verdict: 'trap', host: HOST }).length, 4);
});

test('a DeepSeek Host header on a named port is trapped when it arrives in pieces', async (t) => {
  const { env } = createStoppedClockIfPossible(t); // a head that takes a second counts as another protocol
  const { proxy, finish } = await startTrap(t, { env });
  const client = await proxy.tunnel('front.test:8000');

  for (const piece of ['PO', 'ST /v1 HT', 'TP/1.1\r\nHo', `st: ${HOST}\r\n`, '\r\n'])
    await client.sendAlone(piece);
  refusalOf(await client.readResponse());
  assertRecord(await finish(), { event: 'request', verdict: 'trap', host: HOST });
});

test('a client that rejects the certificate, says nothing, or speaks another protocol is logged', async (t) => {
  const { proxy, finish } = await startTrap(t);

  await assert.rejects(
    proxy.secureTunnel('picky.deepseek.com:443', { ca: createAuthority(t).pem }),
    /certificate/,
  );
  (await proxy.tunnel('silent.deepseek.com:443')).socket.end();
  const other = await proxy.tunnel('ssh.deepseek.com:22');
  other.socket.end('SSH-2.0-OpenSSH_9.2\r\n\r\n');
  await other.readToEnd();

  const records = await finish();
  for (const name of ['picky', 'silent', 'ssh']) {
    const { id } = assertRecord(records, { event: 'connect', verdict: 'trap', host: `${name}.deepseek.com` });
    assertRecord(records, { event: 'close', id });
  }
});

test('a large chunked body is measured whole, once the client has been told to continue', async (t) => {
  const { proxy, finish } = await startTrap(t);
  const body = JSON.stringify({ messages: 'x'.repeat(3_000_000), model: 'm' });
  const client = await proxy.secureTunnel(`${HOST}:443`);

  client.send(httpRequest('POST /', { Host: HOST, 'Transfer-Encoding': 'chunked', Expect: '100-continue' }));
  assert.equal((await client.readHead()).status, 100);
  refusalOf(await client.exchange(chunk(body.slice(0, 5)) + chunk(body.slice(5)) + chunk('')));
  const measures = {
    body_bytes: body.length,
    body_sha256: hash('sha256', body),
    fields: ['messages', 'model'],
  };
  assertRecord(await finish(), { event: 'request', ...measures });
});

test('a request whose body never ends is still recorded', async (t) => {
  const { proxy, finish } = await startTrap(t);
  const head = (path) =>
    httpRequest(`POST ${path}`, { Host: HOST, 'Content-Length': 100, Expect: '100-continue' });

  for (const path of ['/abandoned', '/open-at-the-stop']) {
    const client = await proxy.tunnel(`${HOST}:80`);
    client.send(head(path));
    await client.readHead();
    if (path === '/abandoned') client.socket.end('{"a":');
  }
  const records = await finish();
  for (const path of ['/abandoned', '/open-at-the-stop']) {
    assertRecord(records, { event: 'request', verdict: 'trap', path, body_sha256: undefined });
  }
});

test('`ca` prints a certificate and no key, and it stays the same for the next run', async (t) => {
  const { proxy } = await startTrap(t);
  const ca = await proxy.authority();
  assert.ok(new X509Certificate(ca).ca);
  assert.doesNotMatch(ca, /PRIVATE/);
  await proxy.stop();

  const next = await startProxy(t, { user: proxy.user });
  assert.ok((await next.secureTunnel(`${HOST}:443`, { ca })).socket.authorized);
});

test('bytes that went to an allowed host are not counted as sent to DeepSeek', async (t) => {
  const origin = await startHttpOrigin(t);
  const proxy = await startProxy(t, { allowlist: { allow: [{ host: 'front.test', to: origin.address }] } });
  const client = await proxy.tunnel('front.test:80');

  await client.exchange(httpRequest('GET /', { Host: 'front.test' }));
  refusalOf(await client.exchange(httpRequest('GET /', { Host: HOST })));
  const records = await proxy.stop();
  const { id } = assertRecord(records, { event: 'connect', verdict: 'trap', host: HOST });
  assertRecord(records, { event: 'close', id, sent: 0, received: 0 });
});

test('a DeepSeek URL in a tunnel to an allowed host is trapped under that name', async (t) => {
  const { proxy, finish } = await startTrap(t);

  for (const port of [80, 8000]) {
    const client = await proxy.tunnel(`front.test:${port}`);
    refusalOf(await client.exchange(httpRequest(`GET http://${HOST}/`, { Host: 'front.test' })));
  }
  assert.equal(recordsWith(await finish(), { event: 'request', verdict: 'trap', host: HOST }).length, 2);
});
