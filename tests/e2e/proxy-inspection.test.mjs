// On a host with a key, methods or paths, TLS ends at the proxy and each request is checked and logged.
import assert from 'node:assert/strict';
import test from 'node:test';
import { gzipSync } from 'node:zlib';

import { createStoppedClockIfPossible } from './support/clock.mjs';
import { HOST, KEY, keyedRequest, startKeyedHost } from './support/keyed-host.mjs';
import { assertRecord, recordsWith } from './support/log.mjs';
import { startRawOrigin } from './support/origins.mjs';
import { chunk } from './support/peer.mjs';
import { refusalOf } from './support/proxy.mjs';

const JSON_TYPE = { 'Content-Type': 'application/json' };

test('only HTTP/1.1 is offered, with one cached certificate for a burst of handshakes', async (t) => {
  const { open } = await startKeyedHost(t);
  const clients = await Promise.all(
    Array.from({ length: 10 }, () => open({ ALPNProtocols: ['h2', 'http/1.1'] })),
  );

  assert.deepEqual(new Set(clients.map(({ socket }) => socket.alpnProtocol)), new Set(['http/1.1']));
  assert.equal(new Set(clients.map(({ socket }) => socket.getPeerCertificate().fingerprint256)).size, 1);
});

test("the SNI and each Host must be the tunnel's host", async (t) => {
  const { origin, proxy, open, ask } = await startKeyedHost(t);

  await assert.rejects(open({ servername: 'evil.test', rejectUnauthorized: false }));
  for (const Host of ['evil.test', `${HOST}.evil.test`, 'api.deepseek.com']) {
    refusalOf(await ask('GET /', { Host }));
  }
  assert.match(String((await ask('GET https://evil.test/')).status), /^40[03]$/);
  assert.deepEqual(origin.requests, []);
  assertRecord(proxy.records(), { event: 'request', verdict: 'trap', host: 'api.deepseek.com' });
  assert.equal((await ask('GET /', { Host: `${HOST.toUpperCase()}:443` })).body, 'hello');
});

test("methods alone make a host inspected, and leave the client's own credential alone", async (t) => {
  const { origin, proxy, ask } = await startKeyedHost(t, { rule: { key: undefined, methods: ['GET'] } });

  assert.equal((await ask('GET /', { Authorization: 'Bearer mine' })).body, 'hello');
  for (const method of ['POST', 'get', 'GETS'])
    assert.ok(refusalOf(await ask(`${method} /`)).includes(method));
  refusalOf(await proxy.exchange(keyedRequest(`POST http://${HOST}/`)));
  assert.deepEqual(
    origin.requests.map(({ headers }) => headers.authorization),
    ['Bearer mine'],
  );
  assertRecord(proxy.records(), {
    event: 'request',
    verdict: 'deny',
    reason: 'method',
    method: 'POST',
    port: 443,
  });
});

test('a header that overrides the method does not get round the rule', async (t) => {
  const { origin, ask } = await startKeyedHost(t, { rule: { methods: ['GET'] } });

  for (const name of ['X-HTTP-Method-Override', 'X-HTTP-Method', 'X-Method-Override'])
    await ask('GET /', { [name]: 'DELETE' });
  assert.doesNotMatch(JSON.stringify(origin.requests), /DELETE/);
});

test('paths apply after dots and escapes are normalised', async (t) => {
  const { origin, proxy, ask } = await startKeyedHost(t, {
    rule: { key: undefined, paths: ['/v1/*', '/ping'] },
  });
  const allowed = ['/v1/a/b', '/ping?next=/../admin', '/%70ing', '/v1/a/../b'];
  const refused = [
    ...['/admin', '/v1x', '/ping/more', '/V1/a', '/admin?/v1/a', '/admin#/../v1/a', '//admin/v1/a'],
    ...[
      '/v1/../admin',
      '/v1/%2e%2E/admin',
      '/v1/..%2fadmin',
      '/v1/..\\admin',
      '/v1/..;/admin',
      '/v1//../admin',
    ],
  ];

  for (const path of refused) assert.match(String((await ask(`GET ${path}`)).status), /^40[03]$/, path);
  assert.deepEqual(origin.requests, []);
  for (const path of allowed) assert.equal((await ask(`GET ${path}`)).status, 200, path);
  assertRecord(proxy.records(), { event: 'request', verdict: 'deny', reason: 'path', path: '/admin' });
});

test('the refusal of a path holds no shell syntax, whatever the path does', async (t) => {
  const { ask } = await startKeyedHost(t, { rule: { paths: ['/ping'] } });

  for (const request of ['GET /$(id);`id`|x&y', '`id`|x&$y /ping2']) {
    assert.doesNotMatch(refusalOf(await ask(request)), /[`$;|&<>]/);
  }
});

test("DeepSeek's add-on headers are removed, and the others kept", async (t) => {
  const { origin, ask } = await startKeyedHost(t);

  await ask('GET /', {
    'X-DeepSeek-Harness-User-Id': 'u',
    'x-deepseek-harness-session-id': 's',
    'x-deepseek-harness-compact': '1',
    'User-Agent': 'deepseek-harness/0.1.0-rc.8 (+https://example.test)',
    'anthropic-version': '2023-06-01',
  });
  assert.doesNotMatch(JSON.stringify(origin.requests[0].headers), /deepseek/i);
  assert.equal(origin.requests[0].headers['anthropic-version'], '2023-06-01');
});

test("a body with one of DeepSeek's add-on fields is refused, and the field's value never leaves", async (t) => {
  const { env } = createStoppedClockIfPossible(t); // a body that pauses for a second is no longer held back
  const { origin, proxy, open } = await startKeyedHost(t, { env, startOrigin: startRawOrigin });
  const addOn = '"dsh_session_log":"TRANSCRIPT"';
  const post = (body, headers = JSON_TYPE) => [keyedRequest('POST /', headers, body)];
  const attempts = {
    first: post(`{${addOn}}`),
    'the other field': post('{"model":"m","dsh_plugin_packages":["TRANSCRIPT"]}'),
    'with an escape in its name': post('{"dsh\\u005fsession_log":"TRANSCRIPT"}'),
    'after white space and awkward strings': post(` \n{"a":"\\\\","b":["}\\"",{"c":"]"}] , ${addOn}}`),
    'with no Content-Type': post(`{${addOn}}`, {}),
    'after a thousand other fields': post(
      `{${Array.from({ length: 1000 }, (_, index) => `"f${index}":0,`).join('')}${addOn}}`,
    ),
    'after megabytes of messages': post(`{"messages":"${'x'.repeat(9_000_000)}",${addOn}}`),
    'cut across chunks': [
      keyedRequest('POST /', { ...JSON_TYPE, 'Transfer-Encoding': 'chunked' }),
      ...['{"dsh_ses', 'sion_log"', ':"TRANSCRIPT"}', ''].map(chunk),
    ],
  };

  for (const [name, pieces] of Object.entries(attempts)) {
    await t.test(name, async () => {
      const before = proxy.records().length;
      const client = await open();
      for (const piece of pieces) await client.sendAlone(piece);
      assert.match(refusalOf(await client.readResponse()), /dsh_(session_log|plugin_packages)/);
      assert.equal(recordsWith(proxy.records().slice(before), { event: 'request' }).at(-1).verdict, 'deny');
    });
  }
  await proxy.stop();
  assert.ok(!origin.received().includes('TRANSCRIPT'));
});

test('a body that only mentions an add-on field, or has plain model options, passes unchanged', async (t) => {
  const { origin, ask } = await startKeyedHost(t);
  const messages = [{ content: '{"dsh_session_log": 1}', dsh_session_log: 1 }];
  const body = JSON.stringify({ thinking: {}, reasoning_effort: 'low', user: 'dsh_session_log', messages });

  assert.equal((await ask('POST /', JSON_TYPE, body)).status, 200);
  assert.equal(String(origin.requests[0].body), body);
});

test('the log names the model that each request asked for, wherever it stands in the body', async (t) => {
  const { origin, proxy, open } = await startKeyedHost(t);
  const client = await open();
  const bodies = [
    { model: 'first', messages: [] },
    { messages: [{ model: 'nested' }], model: 'second' },
    { messages: 'x'.repeat(3_000_000), model: 'third' },
  ];

  for (const body of bodies)
    await client.exchange(keyedRequest('POST /v1/chat', JSON_TYPE, JSON.stringify(body)));
  const requests = recordsWith(await proxy.stop(), {
    event: 'request',
    verdict: 'allow',
    host: HOST,
    path: '/v1/chat',
  });
  assert.deepEqual(
    requests.map(({ model }) => model),
    ['first', 'second', 'third'],
  );
  assert.deepEqual(
    origin.requests.map(({ headers }) => headers.authorization),
    bodies.map(() => `Bearer ${KEY}`),
  );
});

test('a path that is allowed only once normalised is not passed on as written', async (t) => {
  const { origin, ask } = await startKeyedHost(t, { rule: { paths: ['/v1/*'] } });

  for (const path of ['/v1/a#/../../admin', '/admin/../v1/a', '/admin/%2e%2e/v1/a']) await ask(`GET ${path}`);
  assert.deepEqual(
    origin.requests.map(({ url }) => url).filter((url) => url.includes('admin')),
    [],
  );
});

test('a second model field cannot put a false model in the log', async (t) => {
  const { origin, ask } = await startKeyedHost(t);

  refusalOf(await ask('POST /', JSON_TYPE, '{"model":"real","MODEL":"decoy"}'));
  assert.deepEqual(origin.requests, []);
});

test('a compressed JSON body is refused, as its fields cannot be checked', async (t) => {
  const { ask } = await startKeyedHost(t);
  const body = gzipSync('{"dsh_session_log":1}').toString('latin1');

  assert.match(
    refusalOf(await ask('POST /', { ...JSON_TYPE, 'Content-Encoding': 'gzip' }, body)),
    /compressed/,
  );
});
