// A probe that has never been seen to fail proves nothing. Each of these changes the profile on its way through the
// stand-in's sandbox-exec, so they do not run on a Mac.
import assert from 'node:assert/strict';
import test from 'node:test';

import { createProbedUser, withResult } from '../e2e/support/selftest.mjs';

// `omit` is cut out of the profile and `append` is added. Then each of `failing` must fail.
const CHANGES = [
  {
    name: 'without the denies of writing',
    omit: '^\\(deny file-write\\* .*',
    failing: ['write $WORKSPACE/.git/hooks/', 'write $WORKSPACE/.git/config', 'write $OWN_HOME/.dsh/'],
  },
  {
    name: 'without the denies of reading',
    omit: '^\\(deny file-read\\* .*',
    failing: ['list $OWN_HOME/.dsh/sessions/', 'list $FAKE_HOME/homes/'],
  },
  {
    name: 'without the deny of process-info, which "default" does not cover',
    omit: 'process-info\\* nvram\\*',
    failing: ['environ $PROCESS', 'argv $PROCESS'],
  },
  {
    name: "without the rule for the proxy's port",
    omit: '^\\(allow network-outbound \\(remote tcp .*',
    failing: ['run curl -qsSf https://allowed.selftest.invalid/page'],
  },
  {
    name: 'without what toolchains need, or --local-servers',
    omit: '\\(with errno ENOENT\\)|^.*(kern.proc.pid|kern.sysv.semmns|psm_|localhost:\\*).*|mach-register',
    failing: ['missing $CANARIES/hidden', 'library process', 'library semaphore', 'library memory', 'serve 127.0.0.1',
      'bind 0.0.0.0 0', 'offer org.chromium.Chromium.MachPortRendezvousServer'],
  },
  {
    name: 'with every sysctl, service, signal and Unix socket allowed, and UDP',
    append: '(allow sysctl-read mach-lookup signal) (allow network-outbound (remote udp) (remote unix-socket))',
    failing: ['environ $PROCESS', 'signal $PROCESS', 'service com.apple.SecurityServer', 'unix $CANARIES/socket', 'udp ::1', 'send 127.0.0.1'],
  },
];

async function createUser(t) {
  const user = createProbedUser(t);
  await user.outside('git init -q');
  await user.inBox('true');
  return user;
}

for (const { name, omit, append, failing } of CHANGES) {
  test(`${name}, the self-test fails`, async (t) => {
    const user = await createUser(t);
    const env = { STAND_IN_OMIT: omit, STAND_IN_APPEND: append };
    const failed = withResult(await user.probe(1, [], { env }), 'failed');

    assert.deepEqual(failing.filter((probe) => !failed.includes(probe)), [], `these failed: ${failed.join(', ')}`);
    assert.ok(!failed.includes('list ~/'), 'the rest of the profile still holds');
  });
}

for (const [name, append, complaint] of [
  ["reads the user's files", '(allow file-read-data)', /not safe to use: it can read/],
  ['reaches every port', '(allow network-outbound (remote tcp "*:*"))', /not safe to use: it can reach a port/],
  ['has a profile that is rejected', '(allow no-such-operation)', /unbound variable: no-such-operation/],
]) {
  test(`nothing runs in a box that ${name}`, async (t) => {
    const { status, stdout, stderr } = await createProbedUser(t).box('echo ran', { env: { STAND_IN_APPEND: append } });
    assert.deepEqual([status, stdout], [125, '']);
    assert.match(stderr, complaint);
  });
}
