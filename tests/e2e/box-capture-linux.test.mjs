// Programs that ignore the proxy variables are judged and logged like any other.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import test from 'node:test';

import { createBoxUser, dial } from './support/box.mjs';
import { createAuthority } from './support/certificates.mjs';
import { startDns } from './support/dns.mjs';
import { assertRecord, logsIn, recordsWith, waitForRecord } from './support/log.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { LAUNCHER, outputOf } from './support/programs.mjs';

const CURL = "curl -sS --noproxy '*'";

test('ports 80 and 443 are judged by name, and no lookup leaves the box', async (t) => {
  const user = createBoxUser(t);
  const authority = createAuthority(t);
  const secure = await startHttpOrigin(t, { certificate: authority.issue('a.example.test') });
  const plain = await startHttpOrigin(t);
  const dns = await startDns(t);
  user.writeAllowlist({
    allow: [
      { host: 'a.example.test', to: secure.address },
      { host: 'b.example.test', to: plain.address },
    ],
    upstream: { ca: authority.file, dns: [dns.address] },
  });

  const output = await user.inBox(`${CURL} https://a.example.test; ${CURL} http://b.example.test
    ${CURL} https://api.deepseek.com/chat; ${CURL} https://c.example.test || :
    env -u NODE_USE_ENV_PROXY node -e 'fetch("https://a.example.test").then((r) => r.text()).then(console.log)'
    getent hosts Secret.Example.Test >/dev/null`);
  assert.match(output, /^hellohello.*trapped[^]*hello\n$/);
  const records = user.lastRecords();
  assertRecord(records, { event: 'request', verdict: 'trap', host: 'api.deepseek.com', path: '/chat' });
  assertRecord(records, { event: 'connect', verdict: 'deny', host: 'c.example.test', port: 443 });
  assertRecord(records, { event: 'dns', host: 'secret.example.test' });
  assert.deepEqual(recordsWith(records, { event: 'direct' }), []);
  assert.deepEqual(dns.questions, []);
});

test('another port, a bare address and UDP fail at once, and each leaves one direct record', async (t) => {
  const user = createBoxUser(t);
  const [v4, v6] = ['192.0.2.7', '2001:db8::7'];
  const attempts = [v4, v6].flatMap((host) => [
    [host, 443, 'tcp'],
    [host, 8080, 'tcp'],
    [host, 53, 'udp'],
  ]);
  const attempt = (list) => [
    'python3',
    '-c',
    `import socket as s
for host, port, protocol in ${JSON.stringify(list)}:
    family, kind, _, _, address = s.getaddrinfo(host, port, type=s.SOCK_STREAM if protocol == "tcp" else s.SOCK_DGRAM)[0]
    try: client = s.socket(family, kind); client.connect(address); client.send(b"a"); client.send(b"b")
    except ConnectionRefusedError: print("refused")`,
  ];
  const network = `PATH=$PATH:/usr/sbin:/sbin; ip link set lo up; ip addr add ${v4} dev lo; ip addr add ${v6} dev lo nodad; exec "$@"`;
  const host = ['node', join(import.meta.dirname, 'clients/canary-host.mjs')];
  const besideCanaries = async (...command) =>
    outputOf(
      await user.run('unshare', ['-rn', 'sh', '-ec', network, 'sh', ...host, ...command], {
        env: { CANARIES: `${v4} ${v6}` },
      }),
    );

  assert.equal(await besideCanaries(...attempt(attempts)), '8 arrived\n');
  attempts.push(['db.example.test', 5432, 'tcp']);
  assert.equal(
    await besideCanaries(LAUNCHER, '--exec', ...attempt(attempts)),
    `${'refused\n'.repeat(7)}0 arrived\n`,
  );
  const logged = recordsWith(user.lastRecords(), { event: 'direct' });
  assert.deepEqual(logged.map(({ host, port, protocol }) => [host, port, protocol]).sort(), attempts.sort());
});

test('a connection to port 80 or 443 that names no host is refused and logged, even a silent one', async (t) => {
  const user = createBoxUser(t);
  await user.inBox(`python3 -c 'import socket as s
for port, words in (80, b"GET / HTTP/1.0\\r\\n\\r\\n"), (443, b""):
    c = s.create_connection(("a.example.test", port)); c.send(words); c.shutdown(s.SHUT_WR); c.recv(9)'`);

  const refusals = recordsWith(user.lastRecords(), { event: 'connect', verdict: 'deny' });
  assert.match(refusals.map(({ detail }) => detail).join(), /one Host header.*without sending anything/);
});

test('a captured connection is judged on the port of its socket, and its TLS hello must name a host', async (t) => {
  const user = createBoxUser(t);
  const origin = await startHttpOrigin(t);
  user.writeAllowlist({ allow: [{ host: 'elsewhere.test:8', to: origin.address }] });
  await user.inBox(`${CURL} -H 'Host: elsewhere.test:8' http://a.test
    ! ${CURL} -k "https://$(getent hosts a.test | cut -d' ' -f1)"`);

  assertRecord(user.lastRecords(), { verdict: 'deny', host: 'elsewhere.test', port: 80, via: 'host' });
  assertRecord(user.lastRecords(), { verdict: 'deny', reason: 'sni' });
  assert.equal(origin.connections.length, 0);
});

test('a name with control codes is logged and shown as text', async (t) => {
  const user = createBoxUser(t);
  const { stderr } = await user.box(`python3 -c 'import socket as s
c = s.socket(type=s.SOCK_DGRAM); c.connect(("127.0.0.1", 53))
c.send(bytes.fromhex("000101000001000000000000") + b"\\4\\33[2J\\4test\\0\\0\\1\\0\\1")
s.socket().connect_ex((s.inet_ntoa(c.recv(512)[-4:]), 25))'`);

  assertRecord(user.lastRecords(), { event: 'dns', host: '\\027\\0912j.test' });
  assert.match(stderr, /direct .*2j\.test.*25/);
  assert.doesNotMatch(stderr, /\x1b/);
});

test("a server in the box needs no flag, is not the host's business, and leaves no record", async (t) => {
  const user = createBoxUser(t);
  const origin = await startHttpOrigin(t);
  const script = `const server = require("http").createServer((_, response) => response.end("inner"));
    server.listen(${origin.port}, () => fetch("http://localhost:${origin.port}").then((r) => r.text()).then(console.log).then(process.exit))`;

  assert.equal(await user.inBox(`node -e '${script}'`), 'inner\n');
  assert.equal(origin.connections.length + user.lastRecords().length, 2);
});

test('a local port that is allowed during a run is reached at once, and its request rules hold', async (t) => {
  const user = createBoxUser(t);
  const origin = await startHttpOrigin(t);
  const url = `localhost:${origin.port}`;
  user.writeAllowlist('allow: []');
  const box = user.startBox(
    `${dial(origin.port)} || echo closed; read line; curl -s --retry 3 --retry-connrefused ${url}/v1/a ${url}/api/pull`,
  );
  await box.printed('stdout', /closed/);

  user.writeAllowlist({ allow: [{ host: url, paths: ['/v1/*'] }] });
  await waitForRecord(logsIn(user.state)[0], { event: 'reload' });
  box.child.stdin.end('\n');
  assert.match(outputOf(await box.ended()), /hello.*"error"/);
  assert.deepEqual(
    origin.requests.map(({ url }) => url),
    ['/v1/a'],
  );
});

/** A server that speaks first. Returns its address. */
async function startGreeter(t, greeting) {
  const server = createServer((client) => client.on('error', () => {}).end(`${greeting}\n`));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close());
  return `127.0.0.1:${server.address().port}`;
}

const GREET = `import socket as s, sys
def greet(host, port):
    try: print(s.create_connection((host, port)).recv(99).decode().strip() or "closed", flush=True)
    except ConnectionRefusedError: print("refused", flush=True)`;

test('every allowed port is captured: by name or address, for a remembered address, and after a reload', async (t) => {
  const user = createBoxUser(t);
  const [one, two] = [await startGreeter(t, 'one'), await startGreeter(t, 'two')];
  const dns = await startDns(t, { 'near.test': ['127.0.0.1'] });
  const allow = [
    { host: 'db.test:5432', to: one },
    { host: '*.db.test:5432', to: two },
    { host: '192.0.2.7:6379', to: one },
    { host: '[2001:db8::7]:6379', to: two },
    'near.test:3306',
  ];
  user.writeAllowlist({ allow, upstream: { dns: [dns.address] } });
  const box = user.startBox(`python3 -c '${GREET}
remembered = s.gethostbyname("db.test")
for n in range(40): assert remembered not in (s.gethostbyname(f"{n}.db.test"), s.gethostbyname(f"n{n}.test"))
for place in (remembered, 5432), ("a.db.test", 5432), ("192.0.2.7", 6379), ("2001:db8::7", 6379): greet(*place)
greet("near.test", 3306)
late = s.gethostbyname("late.test")
greet(late, 5432); print("waiting", flush=True); input()
s.gethostbyname("answered.once.the.reload.is.done.test")
greet(late, 5432); greet(remembered, 5432)'`);
  await box.printed('stdout', /waiting/);
  user.writeAllowlist({ allow: [{ host: 'late.test:5432', to: two }] });
  await waitForRecord(logsIn(user.state)[0], { event: 'reload' });
  box.child.stdin.end('\n');

  assert.equal(outputOf(await box.ended()), 'one two one two closed refused waiting two closed '.replaceAll(' ', '\n'));
  const records = user.lastRecords();
  assertRecord(records, { event: 'connect', verdict: 'allow', host: 'db.test', port: 5432, via: 'listener' });
  assertRecord(records, { event: 'connect', verdict: 'deny', host: 'near.test', reason: 'private' });
  assertRecord(records, { event: 'connect', verdict: 'deny', host: 'db.test', reason: 'unlisted' });
  assert.deepEqual(recordsWith(records, { event: 'direct' }).map(({ host }) => host), ['late.test']);
});

test('a direct attempt is explained, and only one that a rule would cure gets a command', async (t) => {
  const user = createBoxUser(t);
  const { stderr } = await user.box(`python3 -c '${GREET}
greet("api.deepseek.com", 8443); greet("db.test", 5432)'`);

  assert.match(stderr, /trapped +api\.deepseek\.com:8443\n +direct +.*db\.test:5432 \(refused: not on the allowlist\)/);
  assert.match(stderr, /to allow dsh-airlock allow db\.test:5432 +# add --private/);
  assert.match(outputOf(await user.proxy(['review', '--json'])), /db\.test:5432/);
});

test("a command that fails to reach this machine's server learns the rule, and nothing is logged", async (t) => {
  const user = createBoxUser(t);
  const { port } = await startHttpOrigin(t);
  const { stderr } = await user.box(`${dial(1)}; ${dial(port)}`, { flags: ['--project', 'acme'] });

  assert.deepEqual(stderr.match(/allow localhost.*acme/g), [`allow localhost:${port} --project acme`]);
  assert.match(stderr, /0 hosts allowed, 0 refused/);
});

test('256 names keep an address with their ports, and the next is refused', async (t) => {
  const user = createBoxUser(t);
  user.writeAllowlist({ allow: [{ host: '*.test:25', to: await startGreeter(t, 'hello') }] });
  const output = await user.inBox(`python3 -c '${GREET}
addresses = [s.gethostbyname(f"n{n}.test") for n in range(300)]
for n in 0, 255, 256: greet(addresses[n], 25)'`);
  assert.equal(output, 'hello\nhello\nrefused\n');
});
