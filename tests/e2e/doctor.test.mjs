import assert from 'node:assert/strict';
import test from 'node:test';

import { createAuthority } from './support/certificates.mjs';
import { startDns } from './support/dns.mjs';
import { freePort, startHttpOrigin } from './support/origins.mjs';
import { HAS_TLS_1_3 } from './support/tls-library.mjs';
import { createUser } from './support/user.mjs';

const ANTHROPIC = ['--model', 'anthropic/some'];

/** `examine` resolves to "RESULT: FINDING -> REMEDY" lines by subject. With no dsh, it takes half the time. */
function createPatient(t) {
  const user = createUser(t);
  const withoutDsh = { DSH_AIRLOCK_ROOT: `${user.home}/none` };
  user.examine = async (flags, env = {}) => {
    const result = await user.launcher([...flags, '--doctor', '--json'], { env: { ...withoutDsh, ...env } });
    assert.equal(result.status, 1, result.stdout + result.stderr);
    const lines = {};
    for (const { subject, result: health, finding, remedy } of JSON.parse(result.stdout).findings) {
      assert.equal(Boolean(remedy), ['failed', 'warning'].includes(health), finding);
      lines[subject] = `${lines[subject] ?? ''}${health}: ${finding} -> ${remedy}\n`;
    }
    return lines;
  };
  return user;
}

test('a sound machine is ready, and the model is asked only for its list, with no key', async (t) => {
  const user = createUser(t);
  const authority = createAuthority(t);
  const respond = (request, response) => response.writeHead(401).end();
  const model = await startHttpOrigin(t, { certificate: authority.issue('api.anthropic.com'), respond });
  const allow = [{ host: 'api.anthropic.com', to: model.address }];
  user.writeAllowlist({ allow, upstream: { ca: authority.file } });
  await user.storeKey('ANTHROPIC_API_KEY', 'the-real-key-0123456789');

  const { status, stdout, stderr } = await user.launcher([...ANTHROPIC, '--doctor']);
  assert.equal(status, 0, stdout + stderr);
  for (const subject of ['folders', 'sandbox', 'Node', 'dsh', 'ports', 'allowlist', 'model', 'route']) {
    assert.match(stdout, new RegExp(`^ok +${subject} `, 'm'));
  }
  assert.match(stdout, /^warn +search .*\n +-> .*--set-key BRAVE_SEARCH_API_KEY\n\nReady, with [12] warning/m);
  const tls = HAS_TLS_1_3 ? /^ok +TLS +mbedTLS [34]\S+, with TLS 1\.3$/m : /^warn +TLS +mbedTLS 2\S+ has no TLS 1\.3.*\n +-> run install/m;
  assert.match(stdout, tls);
  assert.deepEqual(
    model.requests.map(({ method, url }) => `${method} ${url}`),
    ['GET /v1/models'],
  );
  assert.doesNotMatch(JSON.stringify(model.requests), /the-real-key/);
});

test('several faults are all named at once, each with its remedy', async (t) => {
  const user = createPatient(t);
  const taken = await startHttpOrigin(t);
  user.writeAllowlist('allow:\n  - *.example.com\n');
  user.write(`${user.config}/permissions.yaml`, 'rulez: []');

  const found = await user.examine([], { DSH_PORT: `${taken.port}`, DSH_AIRLOCK_NODE: '/no/node' });
  assert.match(found.Node, /^failed: DSH_AIRLOCK_NODE .* -> point it at Node/);
  assert.match(found.ports, /^failed: .*in use -> stop what uses it/);
  assert.match(found.allowlist, /^failed: .*allowlist\.yaml:2:.* -> write .* in quotes/);
  assert.match(found.permissions, /^failed: .*permissions\.yaml:1:/);
  assert.match(found.model, /^failed: no model is chosen yet -> [^]*--model/);
  assert.match(found.route, /^not checked: .*see Node/);
  assert.match((await user.examine(['--workspace', user.home])).folders, /^failed: .*home folder -> /);
});

test('a Node that is too old, a missing key and doubtful rules are named', async (t) => {
  const user = createPatient(t);
  const pretend = `Object.defineProperty(process,"allowedNodeEnvironmentFlags",{value:new Set});Object.defineProperty(process.versions,"node",{value:"20.1.0"})`;
  const script = `#!/bin/sh\nexec node --import='data:text/javascript,${pretend}' "$@"\n`;
  user.writeAllowlist({ allow: ['a.example', '*', { host: 'b.example', key: 'B_KEY' }], deny: ['a.example'] });

  const found = await user.examine(ANTHROPIC, { DSH_AIRLOCK_NODE: user.write('old/old', script, { mode: 0o755 }) });
  assert.match(found.Node, /^failed: .*Node 20\.1\.0.* -> run dsh-airlock-get-dsh/);
  assert.match(found.model, /^failed: .* -> .*--set-key ANTHROPIC_API_KEY/);
  assert.match(found.allowlist, /a\.example: never applies[^]*anyone can receive[^]*--set-key B_KEY/);
});

test('each break in the route to the model has its own cause and remedy', async (t) => {
  const user = createPatient(t);
  const dns = await startDns(t);
  const untrusted = await startHttpOrigin(t, { certificate: createAuthority(t).issue('api.anthropic.com') });
  const lost = await startHttpOrigin(t, { respond: (request, response) => response.writeHead(404).end() });
  const local = (url) => ['--model', 'local/some', '--base-url', url];
  await user.storeKey('ANTHROPIC_API_KEY', 'the-real-key-0123456789');
  const allow = [{ host: 'api.anthropic.com', to: untrusted.address }];
  user.writeAllowlist({ allow, deny: ['denied.test'], upstream: { dns: [dns.address] } });

  for (const [flags, expected] of [
    [local(`http://localhost:${await freePort()}/v1`), /^failed: .*refused.* -> start the server/],
    [local(`http://localhost:${lost.port}`), /^warning: .*HTTP 404 -> check --base-url/],
    [local('https://denied.test/v1'), /^failed: .*by the rule denied\.test.* -> .*run: dsh-airlock list/],
    [local('https://unknown.test/v1'), /^failed: .*resolve.* -> check the network/],
    [ANTHROPIC, /^failed: .*certificate.* -> .*upstream\.ca/],
  ]) {
    const found = await user.examine(flags);
    assert.match(found.route, expected);
    assert.match(found.dsh, /^failed: dsh is not installed .* -> run dsh-airlock-get-dsh/);
  }
});
