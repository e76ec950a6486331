// Company networks: a proxy of their own, perhaps with a password, and a private root certificate.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import test from 'node:test';

import { helloTo } from './support/client-hello.mjs';
import { HOST, KEY, KEY_NAME, authority, certificate, keyedRequest, user } from './support/keyed-host.mjs';
import { assertRecord } from './support/log.mjs';
import { freePort, startEchoOrigin, startHttpOrigin, startRawOrigin } from './support/origins.mjs';
import { okWith } from './support/peer.mjs';
import { refusalOf, startProxy } from './support/proxy.mjs';
import { waitFor } from './support/wait.mjs';

const ESTABLISHED = 'HTTP/1.1 200 Connection established\r\n\r\n';
const PASSWORD = 'p@ss:word';
const CREDENTIAL = `Basic ${btoa(`ann:${PASSWORD}`)}`;

async function startChain(t, allow = ['site.test', 'site.test:22']) {
  const company = await startRawOrigin(t);
  const upstream = {
    proxy: `http://ann:${encodeURIComponent(PASSWORD)}@${company.address}`,
    ca: authority.file,
  };
  return { company, proxy: await startProxy(t, { user, allowlist: { allow, upstream } }) };
}

/** Asks for a tunnel, and has the company's proxy give `answer`. */
async function tunnelThrough({ proxy, company }, target, answer = ESTABLISHED) {
  const pending = proxy.tryTunnel(target);
  const server = await company.accept();
  const head = await server.readHead();
  server.send(answer);
  return { server, head, response: await pending };
}

test('a tunnel is chained with the password, and its name is passed on unresolved', async (t) => {
  const chain = await startChain(t);
  const { server, head, response } = await tunnelThrough(chain, 'site.test:443');

  assert.deepEqual(
    [head.line, head.headers['proxy-authorization']],
    ['CONNECT site.test:443 HTTP/1.1', CREDENTIAL],
  );
  response.peer.send(helloTo('site.test'));
  assert.equal(await server.read(helloTo('site.test').length), helloTo('site.test'));
  assert.deepEqual(chain.proxy.dns.questions, []);

  const [start] = await chain.proxy.stop();
  assert.ok(JSON.stringify(start).includes(chain.company.address));
  assert.doesNotMatch(readFileSync(chain.proxy.log, 'utf8') + chain.proxy.program.stderr, /ss(:|%3A)word/);
});

test('a greeting that arrives with the 200 is not lost', async (t) => {
  const { response } = await tunnelThrough(
    await startChain(t),
    'site.test:22',
    `${ESTABLISHED}SSH-2.0-server\r\n`,
  );
  assert.equal(await response.peer.readThrough('\n'), 'SSH-2.0-server\r\n');
});

test('a plain request is passed on as one, since company proxies refuse CONNECT to port 80', async (t) => {
  const { proxy, company } = await startChain(t);
  const pending = proxy.get('http://site.test/page?q');
  const server = await company.accept();
  const { line, headers } = await server.readHead();

  server.send(okWith('hello'));
  assert.match(line, /^GET http:\/\/site\.test(:80)?\/page\?q HTTP\/1\.1$/);
  assert.equal(headers['proxy-authorization'], CREDENTIAL);
  assert.equal((await pending).body, 'hello');
});

test('what is refused or trapped never reaches the company proxy', async (t) => {
  const chain = await startChain(t);

  refusalOf(await chain.proxy.tryTunnel('secret.test:443'));
  refusalOf(await chain.proxy.get('http://api.deepseek.com/'));
  const { server, head, response } = await tunnelThrough(chain, 'site.test:443');
  response.peer.send(helloTo('evil.test'));
  assert.equal(await server.readToEnd(), '');
  assert.match(head.line, /site\.test/);
  assert.equal(chain.company.connections.length, 1);
});

test('a refusal by the company proxy is a 502 that gives its status', async (t) => {
  const chain = await startChain(t);

  for (const status of [407, 403]) {
    const { response } = await tunnelThrough(chain, 'site.test:443', `HTTP/1.1 ${status} No\r\n\r\n`);
    assert.match(refusalOf(response, 502), new RegExp(`proxy.*${status}`));
  }
  refusalOf((await tunnelThrough(chain, 'site.test:443', 'nonsense\r\n\r\n')).response, 502);
});

test('a company proxy that is down is named, and is not gone round', async (t) => {
  const origin = await startEchoOrigin(t);
  const upstream = { proxy: `http://127.0.0.1:${await freePort()}` };
  const allowlist = { allow: [{ host: `site.test:${origin.port}`, private: true }], upstream };
  const proxy = await startProxy(t, { allowlist, zone: { 'site.test': '127.0.0.1' } });

  assert.match(refusalOf(await proxy.tryTunnel(`site.test:${origin.port}`), 502), /proxy/);
  assert.equal(origin.connections.length, 0);
});

test("the user's HTTPS_PROXY is the default, but not for NO_PROXY or localhost", async (t) => {
  const [company, { port }] = [await startRawOrigin(t), await startEchoOrigin(t)];
  const proxy = await startProxy(t, {
    allowlist: {
      allow: ['site.test', `localhost:${port}`, { host: `wiki.corp.test:${port}`, private: true }],
    },
    zone: { 'wiki.corp.test': '127.0.0.1', 'proxy.corp.test': '127.0.0.1' },
    env: { HTTPS_PROXY: `http://proxy.corp.test:${company.port}`, NO_PROXY: 'other.test, .corp.test' },
  });

  for (const host of ['wiki.corp.test', 'localhost'])
    await (await proxy.tunnel(`${host}:${port}`)).assertEchoes('\0');
  const { head } = await tunnelThrough({ proxy, company }, 'site.test:443');
  assert.equal(head.line, 'CONNECT site.test:443 HTTP/1.1');
});

test('all_proxy serves where HTTPS_PROXY is not set', async (t) => {
  const company = await startRawOrigin(t);
  const proxy = await startProxy(t, { allowlist: { allow: ['site.test'] }, env: { all_proxy: `http://${company.address}` } });
  assert.equal((await tunnelThrough({ proxy, company }, 'site.test:443')).head.line, 'CONNECT site.test:443 HTTP/1.1');
});

for (const self of ['127.0.0.1', 'localhost']) {
  test(`an HTTPS_PROXY that names this proxy as ${self} is ignored`, async (t) => {
    const [origin, port] = [await startEchoOrigin(t), await freePort()];
    const proxy = await startProxy(t, {
      listen: `127.0.0.1:${port}`,
      allowlist: {
        allow: [{ host: `corp.test:${origin.port}`, private: true }, `public.test:${origin.port}`],
      },
      zone: { 'corp.test': '127.0.0.1', 'public.test': '127.0.0.1' },
      env: { HTTPS_PROXY: `http://${self}:${port}` },
    });

    await (await proxy.tunnel(`corp.test:${origin.port}`)).assertEchoes('\0');
    refusalOf(await proxy.tryTunnel(`public.test:${origin.port}`));
  });
}

test('a key crosses the company proxy only inside TLS that the company root verifies', async (t) => {
  const origin = await startHttpOrigin(t, { certificate });
  const { proxy, company } = await startChain(t, [{ host: HOST, key: KEY_NAME }]);

  assert.match(refusalOf(await proxy.exchange(keyedRequest(`GET http://${HOST}/`))), /TLS|https/i);

  const pending = proxy.secureTunnel(`${HOST}:443`).then((client) => client.exchange(keyedRequest('GET /')));
  const server = await waitFor('a CONNECT', () =>
    company.peers.find(({ received }) => received.startsWith('CONNECT')),
  );
  server.socket
    .pipe(connect(origin.port, '127.0.0.1'))
    .on('error', () => {})
    .pipe(server.socket);
  server.send(ESTABLISHED);
  assert.equal((await pending).body, 'hello');
  assert.equal(origin.requests[0].headers.authorization, `Bearer ${KEY}`);
  assert.equal(origin.requests[0].headers['proxy-authorization'], undefined);
  assert.ok(!company.received().includes(KEY));
  assertRecord(proxy.records(), { event: 'request', verdict: 'deny', host: HOST, port: 80 });
});

test("the password is masked where the company proxy's error page quotes the request", async (t) => {
  const { proxy, company } = await startChain(t);
  const pending = proxy.get('http://site.test/');
  const server = await company.accept();

  server.send(okWith(await server.readThrough('\r\n\r\n')));
  const { body } = await pending;
  assert.match(body, /^GET /);
  assert.ok(!body.includes(CREDENTIAL.slice(-12, -2)), body);
});
