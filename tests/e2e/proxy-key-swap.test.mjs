// The placeholder becomes the key in a credential header, for the rule's host, over verified TLS. Nowhere else.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import test from 'node:test';

import {
  HOST,
  KEY,
  KEY_NAME,
  OTHER_PLACEHOLDER,
  PLACEHOLDER,
  authority,
  certificate,
  keyedRequest,
  startKeyedHost,
  user,
} from './support/keyed-host.mjs';
import { assertRecord, recordsWith } from './support/log.mjs';
import { startHttpOrigin, startRawOrigin } from './support/origins.mjs';
import { refusalOf, startProxy } from './support/proxy.mjs';

const only = (headers) => ({ Authorization: undefined, ...headers });

test('the key is put in each kind of credential header, and only its name is logged', async (t) => {
  const { origin, proxy, ask } = await startKeyedHost(t, { rule: { header: 'X-Vendor-Auth' } });

  for (const [name, form] of [
    ['Authorization', (key) => `Bearer ${key}`],
    ['authorization', (key) => `token ${key}`],
    ['Authorization', (key) => `Basic ${btoa(`x-access-token:${key}`)}`],
    ['Authorization', (key) => `Basic ${btoa(`${key}:`)}`],
    ['X-API-Key', (key) => key],
    ['x-vendor-auth', (key) => key],
  ]) {
    assert.equal((await ask('GET /', only({ [name]: form(PLACEHOLDER) }))).body, 'hello');
    assert.equal(origin.requests.at(-1).headers[name.toLowerCase()], form(KEY));
  }
  assert.equal(
    recordsWith(await proxy.stop(), { event: 'request', verdict: 'allow', key: KEY_NAME }).length,
    6,
  );
  assert.ok(!(readFileSync(proxy.log, 'utf8') + proxy.program.stderr).includes(KEY));
});

test('the key is never put in a URL, a body or another header', async (t) => {
  const { origin, ask } = await startKeyedHost(t);

  await ask(`POST /${PLACEHOLDER}?q=${PLACEHOLDER}`, { 'X-Note': PLACEHOLDER }, PLACEHOLDER);
  const [{ url, headers, body }] = origin.requests;
  assert.deepEqual(
    [url, headers['x-note'], String(body)],
    [`/${PLACEHOLDER}?q=${PLACEHOLDER}`, PLACEHOLDER, PLACEHOLDER],
  );
});

test('the key is not given to another host', async (t) => {
  const other = await startHttpOrigin(t, { certificate: authority.issue('other.test') });
  const plain = await startHttpOrigin(t);
  const allow = [
    { host: 'other.test', methods: ['GET'], to: other.address },
    { host: 'plain.test', to: plain.address },
  ];
  const { proxy } = await startKeyedHost(t, { allow, origin: { certificate: undefined } });

  await (await proxy.secureTunnel('other.test:443')).exchange(keyedRequest('GET /', { Host: 'other.test' }));
  const client = await proxy.connect();
  await client.exchange(keyedRequest(`GET http://${HOST}/`));
  await client.exchange(keyedRequest('GET http://plain.test/', { Host: 'plain.test' }));
  for (const { requests } of [other, plain])
    assert.equal(requests[0].headers.authorization, `Bearer ${PLACEHOLDER}`);
});

test('a request with any other credential is refused', async (t) => {
  const { origin, proxy, ask } = await startKeyedHost(t, { rule: { header: 'X-Vendor-Auth' } });
  const queries = [
    'key',
    'api_key',
    'apikey',
    'api-key',
    'access_token',
    'KEY',
    '%6bey',
    'a=1&key',
    'a=1;key',
  ];
  const attempts = {
    'a foreign bearer token': ['GET /', { Authorization: 'Bearer FOREIGN' }],
    "another key's placeholder": ['GET /', { Authorization: `Bearer ${OTHER_PLACEHOLDER}` }],
    'a cut placeholder': ['GET /', { Authorization: `Bearer ${PLACEHOLDER.slice(0, -1)}` }],
    'a token after the placeholder': ['GET /', { Authorization: `Bearer ${PLACEHOLDER}, Bearer FOREIGN` }],
    'a token before the placeholder': ['GET /', { Authorization: `Bearer FOREIGN ${PLACEHOLDER}` }],
    'a token in place of the scheme': ['GET /', { Authorization: `sk-FOREIGN ${PLACEHOLDER}` }],
    'a second Authorization': ['GET /', { authorization: 'Bearer FOREIGN' }],
    'a foreign Basic password': ['GET /', { Authorization: `Basic ${btoa('ann:FOREIGN')}` }],
    'a foreign password for the placeholder': [
      'GET /',
      { Authorization: `Basic ${btoa(`${PLACEHOLDER}:FOREIGN`)}` },
    ],
    ...Object.fromEntries(
      ['x-api-key', 'x_api_key', 'api-key', 'x-goog-api-key', 'X-Vendor-Auth', 'Cookie'].map((name) => [
        `${name} beside the placeholder`,
        ['GET /', { [name]: 'FOREIGN' }],
      ]),
    ),
    ...Object.fromEntries(queries.map((name) => [`?${name}`, [`GET /?${name}=FOREIGN`]])),
  };

  for (const [name, request] of Object.entries(attempts)) {
    await t.test(name, async () => assert.doesNotMatch(refusalOf(await ask(...request)), /FOREIGN/));
  }
  const records = await proxy.stop();
  assert.deepEqual(origin.requests, []);
  assert.equal(
    recordsWith(records, { event: 'request', verdict: 'deny' }).length,
    Object.keys(attempts).length,
  );
  assert.doesNotMatch(JSON.stringify(records), /FOREIGN/);
});

test('a foreign token as the Basic user never arrives', async (t) => {
  const { origin, ask } = await startKeyedHost(t);

  for (const token of ['ghp_FOREIGN', 'FOREIGN'.padEnd(40, '0'), 'hf_foreign'.padEnd(37, '0')]) {
    await ask('GET /', { Authorization: `Basic ${btoa(`${token}:${PLACEHOLDER}`)}` });
  }
  assert.doesNotMatch(
    origin.requests.map(({ headers }) => atob(headers.authorization.slice(6))).join(),
    /FOREIGN/i,
  );
});

test('ordinary queries pass, and a request with no credential gets none', async (t) => {
  const { origin, ask } = await startKeyedHost(t);

  assert.equal((await ask('GET /?q=key%3Dvalue&monkey=1&pageToken=2&max_tokens=3', only({}))).body, 'hello');
  assert.ok(!JSON.stringify(origin.requests).includes(KEY));
});

test('each request on a connection is checked', async (t) => {
  const { origin, open } = await startKeyedHost(t);
  const client = await open();

  assert.equal((await client.exchange(keyedRequest('GET /'))).status, 200);
  refusalOf(await client.exchange(keyedRequest('GET /', { Authorization: 'Bearer FOREIGN' })));
  assert.equal(origin.requests.length, 1);
});

test('a second, plainer rule does not lift the key from its host, on any port', async (t) => {
  const origin = await startHttpOrigin(t, { certificate });
  const allow = [
    { host: '.example.test', key: KEY_NAME, to: origin.address },
    ...[HOST, `${HOST}:8443`].map((host) => ({ host, to: origin.address })),
  ];
  const proxy = await startProxy(t, { user, allowlist: { allow, upstream: { ca: authority.file } } });

  for (const target of [`${HOST}:443`, `${HOST}:8443`]) {
    const client = await proxy.secureTunnel(target);
    refusalOf(
      await client.exchange(keyedRequest('GET /', { Host: target, Authorization: 'Bearer FOREIGN' })),
    );
  }
});

test('a keyed host on a named port carries nothing but checked HTTP', async (t) => {
  const options = {
    rule: { host: `${HOST}:8000` },
    startOrigin: startRawOrigin,
    origin: { certificate: undefined },
  };
  const { origin, proxy } = await startKeyedHost(t, options);

  for (const opening of [
    '\0FOREIGN',
    'PRI * HTTP/2.0\r\n\r\nFOREIGN',
    keyedRequest('GET /', { Cookie: 'FOREIGN' }),
  ]) {
    const client = await proxy.tunnel(`${HOST}:8000`);
    client.socket.end(opening);
    await client.readToEnd();
  }
  await proxy.stop();
  assert.equal(origin.received(), '');
});

test('a missing key is refused with the command that stores it', async (t) => {
  const { origin, ask } = await startKeyedHost(t, { rule: { key: 'ABSENT_KEY' } });

  for (const Authorization of ['Bearer anything', 'Bearer ', undefined]) {
    assert.match(refusalOf(await ask('GET /', { Authorization })), /(key set|--set-key) ABSENT_KEY/);
  }
  assert.deepEqual(origin.requests, []);
});

test('an optional key that is missing lets anonymous requests pass, and no others', async (t) => {
  const { ask } = await startKeyedHost(t, { rule: { key: 'ABSENT_KEY', key_optional: true } });

  assert.equal((await ask('GET /', only({}))).body, 'hello');
  for (const Authorization of ['Bearer FOREIGN', `Basic ${btoa('ann:')}`])
    refusalOf(await ask('GET /', { Authorization }));
});

for (const [fault, cause, issue] of [
  ['has expired', /expired/, () => authority.issue(HOST, { expired: true })],
  ['is self-signed', /self-signed|trusted/, () => authority.issue(HOST, { selfSigned: true })],
  ['is for another name', /name/, () => authority.issue('other.test')],
  ['is for the dialled address only', /name/, () => authority.issue('127.0.0.1')],
  ['is missing, as the port speaks no TLS', /TLS/, () => undefined],
]) {
  test(`a host whose certificate ${fault} gets no key, and the client a 502 with the cause`, async (t) => {
    const { origin, proxy, ask } = await startKeyedHost(t, { origin: { certificate: issue() } });

    assert.match(refusalOf(await ask('GET /'), 502), cause);
    assertRecord(await proxy.stop(), { event: 'close', failure: cause });
    assert.deepEqual(origin.requests, []);
  });
}

test("the system's roots are trusted, and without them or upstream.ca a private root is not", async (t) => {
  const origin = await startHttpOrigin(t, { certificate });
  const allowlist = { allow: [{ host: HOST, key: KEY_NAME, to: origin.address }] };

  for (const [env, status] of [
    [{}, 502],
    [{ SSL_CERT_FILE: authority.file }, 200],
  ]) {
    const client = await (await startProxy(t, { user, allowlist, env })).secureTunnel(`${HOST}:443`);
    assert.equal((await client.exchange(keyedRequest('GET /'))).status, status);
  }
  assert.equal(origin.requests.length, 1);
});

test('a foreign key in a JSON body or a WebSocket subprotocol is refused', async (t) => {
  const { origin, ask } = await startKeyedHost(t);

  refusalOf(await ask('POST /', {}, '{"query":"q","api_key":"FOREIGN"}'));
  refusalOf(await ask('GET /', { 'Sec-WebSocket-Protocol': 'realtime, openai-insecure-api-key.FOREIGN' }));
  assert.deepEqual(origin.requests, []);
});

test('a client is handed no cookie, which would be refused when it came back', async (t) => {
  const respond = (_, response) => response.writeHead(200, { 'Set-Cookie': 'session=1' }).end();
  const { ask } = await startKeyedHost(t, { origin: { respond } });

  assert.equal((await ask('GET /')).headers['set-cookie'], undefined);
});

test('a request for an https URL never reuses a plain connection to the same port', async (t) => {
  const { origin, proxy } = await startKeyedHost(t, {
    rule: { host: `${HOST}:8000` },
    origin: { certificate: undefined },
  });
  const client = await proxy.connect();

  assert.equal((await client.exchange(keyedRequest(`GET http://${HOST}:8000/`, only({})))).body, 'hello');
  assert.match(refusalOf(await client.exchange(keyedRequest(`GET https://${HOST}:8000/`)), 502), /TLS/);
  assert.equal(origin.connections.length, 2);
});
