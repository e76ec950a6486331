// What only Linux sees: lookups, and attempts that go round the proxy. Also what its mounts let through.
import assert from 'node:assert/strict';
import { existsSync, linkSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { createTester } from './support/egress.mjs';
import { logsIn, readLog, recordsWith } from './support/log.mjs';
import { LAUNCHER } from './support/programs.mjs';
import { waitFor } from './support/wait.mjs';

test('a lookup counts, as does an attempt that goes round the proxy', async (t) => {
  const user = createTester(t);
  const run = 'getent hosts looked.example; curl --noproxy "*" http://198.18.0.99:8080/; true';
  const { status, stdout } = await user.test([{ run, only: [] }]);

  assert.match(stdout, /attempted looked.example, 198.18.0.99, which "only"[^]* dns +looked.example[^]* direct +198.18.0.99:8080/);
  assert.equal(status, 1);
});

test('an attempt by a detached process counts, and one that stays does not hold the test up', async (t) => {
  const user = createTester(t);
  const late = 'while kill -0 $0; do sleep 0.05; done; curl http://late.example/';
  const run = `setsid sh -c '${late}' $$ >/dev/null 2>&1 & sleep 600 &`;
  const { status, stdout } = await user.test([{ run, only: [] }]);

  assert.match(stdout, /attempted late.example, which "only"/);
  assert.equal(status, 1);
});

test('no command runs under rules that have changed since the first test', async (t) => {
  const user = createTester(t);
  linkSync(join(user.workspace, 'ci/rules.yaml'), join(user.workspace, 'second-name'));
  const { status, stderr } = await user.test(
    [
      { name: 'edits', run: 'echo "allow: [a.example]" >second-name', only: [] },
      { name: 'next', run: 'touch ran', only: [] },
      { name: 'last', host: 'a.example', expect: 'deny' },
    ],
    ['--junit', 'junit.xml'],
  );
  const failures = await user.junit('junit.xml');

  assert.match(stderr, /the allowlist has changed since the first test/);
  assert.deepEqual([status, existsSync(join(user.workspace, 'ran')), failures.last], [2, false, 'was not run\ntest: ci/egress.yaml:14\n']);
  assert.match(failures.next, /^could not be run/);
});

// The proxy is stopped meanwhile, so that its sockets overflow on any machine.
const BURST = String.raw`
import os, socket, time
open("ready", "w")
while not os.path.exists("go"): time.sleep(0.01)
out = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
for n in range(20000):
    out.sendto(b"\0\1\1\0\0\1\0\0\0\0\0\0\1a\7example\0\0\1\0\1", ("127.0.0.1", 53))
    out.sendto(b"x", ("198.18.0.99", 1000 + n))
open("done", "w")`;

test('attempts that come faster than the proxy reads them are counted, and fail the test', async (t) => {
  const user = createTester(t);
  const hasFile = (name) => waitFor(name, () => existsSync(join(user.workspace, name)));
  user.write('work/burst.py', BURST);
  user.writeTests([{ run: 'python3 burst.py', never: ['b.example'] }]);
  const program = user.start(LAUNCHER, ['--test', 'ci/egress.yaml']);
  const { pid } = program.child;

  await hasFile('ready');
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim().split(' ');
  const proxy = Number(children.find((child) => readFileSync(`/proc/${child}/comm`, 'utf8') === 'airlock-proxy\n'));
  process.kill(proxy, 'SIGSTOP');
  user.write('work/go', '');
  await hasFile('done').finally(() => process.kill(proxy, 'SIGCONT'));

  const { status, stdout } = await program.ended();
  const records = readLog(logsIn(user.state)[0]);
  for (const event of ['dns', 'direct']) {
    const counted = recordsWith(records, { event: 'omitted', of: event }).reduce((sum, { count }) => sum + count, 0);
    assert.ok(counted > 0 && counted + recordsWith(records, { event }).length >= 20000, `${counted} ${event}`);
  }
  assert.match(stdout, /attempted an unnamed host[^]* omitted /);
  assert.equal(status, 1);
});
