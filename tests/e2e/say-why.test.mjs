// The user and the agent learn what the box refused, and the command that cures it.
import assert from 'node:assert/strict';
import { dirname } from 'node:path';
import test from 'node:test';

import { createBoxUser } from './support/box.mjs';
import { createAuthority } from './support/certificates.mjs';
import { calling, createDshUser, shell } from './support/dsh.mjs';
import { assertRecord } from './support/log.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { LAUNCHER, outputOf } from './support/programs.mjs';

test("the summary's commands can be pasted, with the project and the allowlist of their run", async (t) => {
  const user = createBoxUser(t);
  const origin = await startHttpOrigin(t);
  const rules = user.write('my rules/a.yaml', `allow: [{host: a.no.test, to: "${origin.address}"}]\ndeny: ["*.no.test"]`);
  const flags = ['--project', 'acme', '--allowlist', rules];
  const { stdout, stderr } = await user.box('curl -s http://a.no.test; curl -s http://new.test', { flags });

  const commands = [...stderr.matchAll(/^ {2}to (?:allow|fix) +(.*)/gm)].map((it) => it[1]);
  const scope = `--project acme --allowlist '${rules}'`;
  assert.deepEqual(commands, [`dsh-airlock allow new.test ${scope}`, `dsh-airlock remove '*.no.test' ${scope}`]);
  for (const command of commands) assert.ok(stdout.includes(command), stdout);
  await user.outside(`PATH=${dirname(LAUNCHER)}:$PATH\n${commands.join('\n')}`);
  assert.equal(await user.inBox('curl -s http://a.no.test', { flags }), 'hello');
  outputOf(await user.proxy(['check', 'new.test', '--allowlist', rules]));
});

test('a path that a failed command names, and that the box does not see, gets its option', async (t) => {
  const user = createBoxUser(t);
  const file = user.write('notes/spec.md', 'the spec');
  const script = `cat /dev/null /etc/passwd /no/such/file "${file}"`;

  const hints = (await user.box(script)).stderr.match(/^ {2}hint .*/gm);
  assert.deepEqual(hints, [`  hint     the box does not see ${file}; add --read ${file}`]);
  assert.doesNotMatch((await user.box(script, { flags: ['--read', file] })).stderr, /hint/);
  assert.doesNotMatch((await user.box(`${script}; true`)).stderr, /hint/);
});

test('HTTP/2 to a host whose requests are checked is named, with the way out', async (t) => {
  const user = createBoxUser(t);
  const authority = createAuthority(t);
  const origin = await startHttpOrigin(t, { certificate: authority.issue('rpc.test') });
  await user.storeKey('RPC_KEY', 'real-rpc-key');
  user.writeAllowlist({ allow: [{ host: 'rpc.test', to: origin.address, key: 'RPC_KEY' }], upstream: { ca: authority.file } });

  const { stdout, stderr } = await user.box(`curl -s --http2 https://rpc.test; python3 -c '
import http.client, os, ssl, base64, urllib.parse
proxy = urllib.parse.urlsplit(os.environ["HTTPS_PROXY"])
secret = base64.b64encode(f"{proxy.username}:{proxy.password}".encode()).decode()
context = ssl.create_default_context(); context.set_alpn_protocols(["grpc-exp", "h2"])
client = http.client.HTTPSConnection(proxy.hostname, proxy.port, context=context)
client.set_tunnel("rpc.test", headers={"Proxy-Authorization": "Basic " + secret}); client.connect()'`);
  assert.equal(stdout, 'hello');
  assert.match(stderr, /refused +rpc\.test \(it needs HTTP\/2, as gRPC does.*\n +to fix +rpc\.test: have the client use REST/);
  assertRecord(user.lastRecords(), { verdict: 'deny', host: 'rpc.test', reason: 'http2' });
});

test("the agent's result names each refusal once, with its cure, though the program shows none", async (t) => {
  const user = await createDshUser(t);
  const task = calling(
    shell('curl -fs https://quiet.test || echo first'),
    shell(`/usr/bin/nothing; cat /srv/notes/spec.md; echo 'connect ECONNREFUSED 127.0.0.1:5432'; echo npm error code E401; echo net::ERR_CERT_AUTHORITY_INVALID; curl -s "$HTTPS_PROXY/refusals"; exit 3`),
  );
  const { stdout, stderr } = await user.turn(task, ['--project', 'acme', ...user.localModel]);

  assert.match(stdout, /refused quiet\.test:443: not on the allowlist\. .*: dsh-airlock allow quiet\.test --project acme\nfirst/, stderr);
  assert.equal(stdout.match(/refused quiet/g).length, 1);
  assert.match(stdout, /--read \/srv\/notes\/spec\.md\n.*dsh-airlock allow localhost:5432 --project acme\n[^]*exit code: 3/);
  assert.match(stdout, /logins stay outside.*--import-key HOST.*\n.*trusts only the keychain/);
  assert.doesNotMatch(stdout, /allowLocal/);
});

test('the summary says what to do for a program that does not trust the proxy', async (t) => {
  const user = createBoxUser(t);
  const { address: to } = await startHttpOrigin(t);
  const other = user.write('work/other.pem', createAuthority(t).pem);
  user.writeAllowlist({ allow: [{ host: 'inspected.test', methods: ['GET'], to }] });

  assert.match((await user.box(`curl -s --cacert ${other} https://inspected.test`)).stderr, /to fix +inspected\.test: .*SSL_CERT_FILE.*Chromium/);
});
