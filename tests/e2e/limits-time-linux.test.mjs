// Limits of docs/limits.md that involve time, on a clock that moves only when a test moves it.
import assert from 'node:assert/strict';
import { copyFileSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'node:test';

import { createStoppedClock } from './support/clock.mjs';
import { startConsole } from './support/console.mjs';
import { startDns } from './support/dns.mjs';
import { keyedRequest, startKeyedHost } from './support/keyed-host.mjs';
import { startEchoOrigin, startRawOrigin } from './support/origins.mjs';
import { connect, httpRequest } from './support/peer.mjs';
import { LAUNCHER, PROXY, outputOf } from './support/programs.mjs';
import { startProxy } from './support/proxy.mjs';
import { installTool } from './support/broker.mjs';
import { createUser, temporaryFolder } from './support/user.mjs';
import { waitFor } from './support/wait.mjs';

const [SECOND, MINUTE, MIB] = [1000, 60_000, 1 << 20];

test('a connection may idle for 10 minutes between requests, and is then closed in silence', async (t) => {
  const clock = createStoppedClock(t);
  const { proxy, open } = await startKeyedHost(t, { env: clock.env });
  const client = await open();

  for (const idle of [10 * MINUTE - 1, 10 * MINUTE]) {
    assert.equal((await client.exchange(keyedRequest('GET /'))).status, 200);
    await proxy.wake();
    clock.advance(idle);
    await proxy.wake();
  }
  assert.equal(await client.readToEnd(), '');
});

test('the console waits 10 s for a request', async (t) => {
  const clock = createStoppedClock(t);
  const { api } = await startConsole(t, { env: clock.env });
  const request = httpRequest('GET /', { Host: `127.0.0.1:${api.port}` });
  const [quick, slow] = [await connect(t, api.port), await connect(t, api.port)];
  assert.equal((await api.call('GET', 'rules')).status, 200);

  clock.advance(10 * SECOND - 1);
  assert.equal((await quick.exchange(request)).status, 200);
  clock.advance(1);
  assert.equal((await slow.readHead()).status, 408);
});

test("a name's addresses are remembered for 5 minutes, however long its server asks for", async (t) => {
  const [origin, clock] = [await startEchoOrigin(t), createStoppedClock(t)];
  const dns = await startDns(t, { 'name.test': '127.0.0.1' }, { ttl: 86_400 });
  const target = `name.test:${origin.port}`;
  const allowlist = { allow: [{ host: target, private: true }], upstream: { dns: [dns.address] } };
  const proxy = await startProxy(t, { env: clock.env, allowlist });
  const wasAsked = [];

  for (const pause of [0, 5 * MINUTE - 1, 2]) {
    clock.advance(pause);
    await proxy.tunnel(target);
    wasAsked.push(dns.questions.splice(0).length > 0);
  }
  assert.deepEqual(wasAsked, [true, false, true]);
});

test('JSON bodies are held back up to 4 MiB each, 64 MiB in all, and a pause of 1 s', async (t) => {
  const [origin, clock] = [await startRawOrigin(t), createStoppedClock(t)];
  const allow = [{ host: origin.address, methods: ['POST'] }];
  const proxy = await startProxy(t, { env: clock.env, allowlist: { allow } });
  const queues = ['-Htn', 'state', 'established', `sport = ${proxy.port} or dport = ${proxy.port}`];
  const allIsRead = async () => !/^(?!0 +0 )./m.test(outputOf(await proxy.user.run('ss', queues)));
  const passed = () => origin.peers.filter(({ received }) => received).length;

  async function begin(size) {
    const client = await proxy.connect();
    const headers = { Host: origin.address, 'Content-Type': 'application/json', 'Content-Length': 5 * MIB };
    await client.send(httpRequest(`POST http://${origin.address}/`, headers) + '{"a":"'.padEnd(size, 'x'));
    await origin.accept();
    return client;
  }
  async function assertPassesOnlyAfter(step, count) {
    await waitFor('the proxy to read', allIsRead);
    await proxy.wake();
    assert.equal(passed(), count - 1);
    step();
    await waitFor('a body to pass', () => passed() === count);
  }

  await begin(10);
  await assertPassesOnlyAfter(() => clock.advance(SECOND), 1);

  const large = await begin(4 * MIB - 1);
  await assertPassesOnlyAfter(() => large.send('x'), 2);

  // Those two no longer count.
  for (let count = 0; count < 16; count++) await begin(4 * MIB - 1);
  const last = await begin(15);
  await assertPassesOnlyAfter(() => last.send('x'), 3);
});

test('64 callers may wait to start a command, each silent for 10 s, and the next queues', async (t) => {
  const [user, clock] = [createUser(t), createStoppedClock(t)];
  copyFileSync(join(import.meta.dirname, 'clients/callers.py'), join(user.workspace, 'callers.py'));
  const program = user.start(installTool(user), ['exec python3 callers.py 65'], { env: clock.env });

  for (const [index, silence] of [10 * SECOND - 1, 1].entries()) {
    await program.printed('stdout', RegExp(`(.*\n){${index + 1}}`));
    clock.advance(silence);
    program.child.stdin.write('\n');
  }
  program.child.stdin.end();
  assert.equal(
    outputOf(await program.ended()),
    '0 closed, 1 queued\n0 closed, 1 queued\n63 closed, 0 queued\n',
  );
});

test('an edit waits 20 s for the lock, and then changes nothing', async (t) => {
  const [user, clock] = [createUser(t), createStoppedClock(t)];
  const file = user.writeAllowlist('allow: [a.test]\n');
  await user.start('flock', ['--no-fork', user.config, 'sh', '-c', 'echo held; read line']).printed('stdout', /held/);
  const program = user.start(PROXY, ['allow', 'b.test'], { env: clock.env });

  await waitFor('the edit to wait', async () => {
    const { stdout } = await user.run('ls', ['-l', `/proc/${program.child.pid}/fd`]);
    return stdout.includes(`${user.config}\n`);
  });
  clock.advance(20 * SECOND + 1);
  await program.printed('stderr', /another program keeps .* locked; end it and try again/);
  assert.equal((await program.ended()).status, 2);
  assert.equal(readFileSync(file, 'utf8'), 'allow: [a.test]\n');
});

/** For each: the limit in seconds, the options, the arguments of Node on which it stalls, and what is said. */
const STALLS = {
  'a box of --doctor': [60, ['--doctor'], '*', /Node +it was still running after 60 s/],
  'the self-test': [120, ['--selftest'], '*', /the probes took more than 120 s/],
  "composing dsh's settings": [
    120,
    ['--model', 'ollama/any', '--run', 'headless', 'hello'],
    '*',
    /took more than 120 s to compose its settings/,
  ],
  'a turn of the proof': [120, ['--prove'], '*trace-hook*', /"dsh with a local model" took more than 120 s/],
};

for (const [what, [seconds, flags, stallsOn, message]] of Object.entries(STALLS)) {
  test(`${what} is ended after ${seconds} s, and the user is told why`, async (t) => {
    const [user, clock] = [createUser(t), createStoppedClock(t)];
    const name = `stalled in ${user.home}`;
    const script = `case "$*" in ${stallsOn}) exec -a '${name}' sleep 1000 ;; esac; exec '${process.execPath}' "$@"`;
    const node = user.write('node/bin/node', `#!/bin/bash\n${script}\n`, { mode: 0o755 });
    const isStalled = async () => (await user.run('pgrep', ['-f', `^${name}`])).status === 0;
    const PATH = [dirname(node), dirname(process.execPath), user.env.PATH].join(':');
    const env = { DSH_AIRLOCK_NODE: node, PATH, TMPDIR: temporaryFolder(t) };
    const program = user.start(LAUNCHER, flags, { env: { ...env, ...clock.env, DSH_WORKSPACE: user.workspace } });
    await waitFor('the stall', () => program.hasEnded || isStalled());

    // The launcher may note the start a moment after the box has started. A signal wakes it.
    await waitFor('the launcher to give up', () => {
      clock.advance(seconds * SECOND);
      program.child.kill('SIGWINCH');
      return program.hasEnded;
    });
    const { status, stdout, stderr } = await program.ended();
    assert.match(stdout + stderr, message);
    assert.ok(status > 0);
    await waitFor('the stalled program to go', async () => !(await isStalled()));
  });
}
