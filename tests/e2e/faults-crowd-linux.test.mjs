// Clients that take every descriptor, and readers that never read.
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';

import { KEY, keyedRequest, startKeyedHost } from './support/keyed-host.mjs';
import { recordsWith } from './support/log.mjs';
import { startEchoOrigin, startRawOrigin } from './support/origins.mjs';
import { outputOf, run } from './support/programs.mjs';
import { refusalOf, startProxy } from './support/proxy.mjs';
import { assertRests, sendUntilBlocked } from './support/vitals.mjs';
import { waitFor } from './support/wait.mjs';

const MEGABYTE = '\0'.repeat(1_000_000);

test('clients that take every descriptor stop neither a key, the log nor a change of rules', async (t) => {
  const echo = await startEchoOrigin(t);
  const { proxy, origin, open } = await startKeyedHost(t, { shell: 'ulimit -n 64', allow: [echo.address] });
  const [inspected, revoked, idle] = [await open(), await proxy.tunnel(echo.address), await proxy.connect()];
  const file = join(proxy.user.config, 'allowlist.yaml');
  const rules = JSON.parse(readFileSync(file, 'utf8'));
  await inspected.exchange(keyedRequest('GET /'));

  for (let count = 0; count < 64; count++) await proxy.connect();
  refusalOf(await (await proxy.connect()).readResponse(), 503);
  idle.send(`CONNECT ${echo.address} HTTP/1.1\r\n\r\n`);
  assert.match(refusalOf(await idle.readResponse(), 503), /too many connections/);
  await revoked.assertEchoes(MEGABYTE);
  await assertRests(proxy);

  assert.equal((await inspected.exchange(keyedRequest('GET /'))).status, 200);
  assert.equal(origin.requests[1].headers.authorization, `Bearer ${KEY}`);
  writeFileSync(file, JSON.stringify({ ...rules, deny: [echo.address] }));
  await revoked.readToEnd();
  proxy.program.child.kill('SIGUSR1');
  await proxy.record({ event: 'stop' });
});

test('when even files cannot be opened, clients are refused and a change of rules is tried again', async (t) => {
  const echo = await startEchoOrigin(t);
  const proxy = await startProxy(t, { allowlist: { allow: [echo.address] }, shell: 'ulimit -n 64' });
  const revoked = await proxy.tunnel(echo.address);
  const limit = async (count) =>
    outputOf(await run('prlimit', [`--pid=${proxy.program.child.pid}`, `--nofile=${count}:`]));

  await limit(3);
  proxy.user.writeAllowlist({ allow: [] });
  await proxy.program.printed('stderr', /Too many open files\n.*until that passes/);
  const late = await proxy.connect();
  await assertRests(proxy);
  await limit(64);
  await revoked.readToEnd();
  late.send(`CONNECT ${echo.address} HTTP/1.1\r\n\r\n`);
  refusalOf(await late.readResponse());
});

test('a reader that never reads costs no time, whatever else happens, and is let go when it leaves', async (t) => {
  const raw = await startRawOrigin(t);
  const { proxy, open } = await startKeyedHost(t, {
    allow: [raw.address],
    origin: { respond: (_, response) => response.end(MEGABYTE) },
  });
  const pipelining = await open();
  const deaf = [pipelining];
  const pairs = [];

  pipelining.socket.pause();
  pipelining.send(keyedRequest('GET /').repeat(100));
  for (const [side, then] of [
    ['client', 'end'],
    ['server', 'end'],
    ['server', 'resetAndDestroy'],
    ['server', 'pause'],
  ]) {
    const pair = { client: await proxy.tunnel(raw.address), server: await raw.accept() };
    await pair.client.send('\0');
    pair.client.socket.pause();
    deaf.push(pair.client);
    pairs.push(sendUntilBlocked(proxy, pair.server, MEGABYTE).then(() => pair[side].socket[then]()));
  }
  await Promise.all(pairs);
  await assertRests(proxy);
  assert.ok(recordsWith(proxy.records(), { event: 'request' }).length < 100);

  for (const client of deaf) client.socket.destroy();
  await waitFor(
    'all to be closed',
    () => recordsWith(proxy.records(), { event: 'close' }).length === deaf.length,
  );
});

test('a standard error that nobody reads does not stop the proxy', async (t) => {
  const echo = await startEchoOrigin(t);
  const fifo = '"$HOME/errors"';
  // The greeting is passed on. Then the pipe is filled, and stays open at both ends.
  const reader = `sed -u /listening/q <${fifo} >&2; dd if=/dev/zero of=${fifo} bs=1 oflag=nonblock 2>/dev/null; echo full >&2`;
  const proxy = await startProxy(t, {
    allowlist: { allow: [] },
    shell: `mkfifo ${fifo}; (${reader}) & exec 2<>${fifo}`,
  });

  await proxy.program.printed('stderr', /full/);
  proxy.user.writeAllowlist({ allow: [echo.address] });
  await proxy.record({ event: 'reload' });
  await (await proxy.tunnel(echo.address)).assertEchoes('\0');
});
