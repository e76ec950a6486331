// The proxy as a launcher starts it, with no box: so what only macOS asks of it is tested on Linux too.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import test from 'node:test';

import { consoleAt } from './support/console.mjs';
import { launch } from './support/launcher-link.mjs';
import { assertRecord } from './support/log.mjs';
import { freePort, startHttpOrigin } from './support/origins.mjs';
import { connect, httpRequest } from './support/peer.mjs';
import { refusalOf } from './support/proxy.mjs';
import { createUser } from './support/user.mjs';

const basic = (credential) => ({ 'Proxy-Authorization': `Basic ${btoa(credential)}` });

test('each run has its own authority, placeholders and credential, and stores no authority', async (t) => {
  const user = createUser(t);
  const origin = await startHttpOrigin(t);
  await user.storeKey('A_KEY', 'sk-real-41c9e07b');
  const options = { user, allow: [{ host: origin.address, key: 'A_KEY' }], setup: { credential: true } };
  const [{ ready: other }, { ready, proxy }] = [await launch(t, options), await launch(t, options)];
  const get = (run, { placeholders }) =>
    proxy.get(`http://${origin.address}/`, { ...basic(run.credential), 'x-api-key': placeholders.A_KEY });

  refusalOf(await proxy.tryTunnel(origin.address), 407);
  refusalOf(await get(other, ready), 407);
  refusalOf(await get(ready, other), 403);
  assert.equal((await get(ready, ready)).body, 'hello');
  assert.notEqual(ready.authority, other.authority);
  assert.ok(!readdirSync(user.state).includes('authority.pem'));
});

test('where loopback is shared, no rule leads back to the port that it was handed', async (t) => {
  const port = await freePort();
  const options = { allow: [`localhost:${port}`], setup: { credential: true }, ports: { proxy: port } };
  const { ready, proxy } = await launch(t, options);

  refusalOf(await proxy.tryTunnel(`localhost:${port}`, basic(ready.credential)));
});

test('a local port that may serve models is not one that a Mac box may dial itself', async (t) => {
  const allow = ['localhost:11434', 'localhost:81', { host: '[::1]:81', model_api: true }, 'localhost:82'];

  assert.deepEqual((await launch(t, { allow })).ready.uninspected_ports, [82]);
});

test('for dsh a refusal is explained inside the tunnel, and nothing is looked up', async (t) => {
  const allow = [{ host: 'down.test', to: `127.0.0.1:${await freePort()}` }];
  const { ready, proxy, dns } = await launch(t, { allow, setup: { explain: true } });
  const get = (Host) => httpRequest('GET /', { Host });
  const secure = (host) => proxy.secureTunnel(`${host}:443`, { ca: ready.authority });

  assert.match(refusalOf(await (await secure('new.test')).exchange(get('new.test'))), /allow new\.test/);
  assert.match(
    refusalOf(await (await proxy.tunnel('new.test:80')).exchange(get('new.test'))),
    /allow new\.test/,
  );
  assert.match(refusalOf(await (await secure('down.test')).exchange(get('down.test')), 502), /refused/);
  assertRecord(proxy.records(), { event: 'connect', verdict: 'deny', host: 'new.test', port: 443 });
  assert.deepEqual(dns.questions, []);
});

test('a local socket is a tunnel to that port of localhost, and its rule applies', async (t) => {
  const [origin, port] = [await startHttpOrigin(t), await freePort()];
  const allow = [{ host: `localhost:${port}`, methods: ['GET'], to: origin.address }];
  const { ready } = await launch(t, { allow, ports: { local: port } });
  const ask = async (line) =>
    (await connect(t, port)).exchange(httpRequest(line, { Host: `127.0.0.1:${port}` }));

  assert.deepEqual(ready.local_ports, [port]);
  assert.equal((await ask('GET /')).body, 'hello');
  refusalOf(await ask('POST /'));
});

test("the console's ticket gives the token once, and nothing else", async (t) => {
  const { ready } = await launch(t, { setup: { console: true } });
  const { call } = consoleAt(ready.console.replace('#ticket-', '#'));

  assert.equal((await call('GET', 'state')).status, 401);
  const { token } = await call('POST', 'token');
  assert.equal((await consoleAt(new URL(`#${token}`, ready.console)).state()).status, 200);
  assert.equal((await call('POST', 'token')).status, 401);
});
