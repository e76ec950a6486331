// What others have seen Seatbelt do. Under the stand-in this holds it to their reports; on a Mac it checks them.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import net from 'node:net';
import { join } from 'node:path';
import test from 'node:test';

import { defer } from '../e2e/support/cleanup.mjs';
import { outputOf, run, start } from '../e2e/support/programs.mjs';
import { quoted } from '../e2e/support/quoting.mjs';
import { temporaryFolder } from '../e2e/support/user.mjs';
import { waitFor } from '../e2e/support/wait.mjs';

const SANDBOX_EXEC = '/usr/bin/sandbox-exec';
const MXC = 'microsoft/mxc, docs/seatbelt/seatbelt-backend.md';
const HLYN = 'hlynai/hlyn, src/hlyn/core/mac.py';
const NO_REPORT = 'no report yet: our belief';

const python = (code) => `python3 -c ${quoted(`import fcntl, os, socket, termios\nfrom socket import *\n${code}`)}`;
const dial = (port) => python(`socket().connect(("127.0.0.1", int(os.environ["${port}"])))`);
const bind = (host, port, then = '') =>
  python(`s = socket(); s.setsockopt(SOL_SOCKET, SO_REUSEADDR, 1); s.bind(("${host}", ${port})); ${then}`);
const FREE_PORT = 'int(os.environ["FREE_PORT"])';

// Each starts from (allow default), in a folder ROOT that holds open/file, shut/file and link, which leads to shut.
// OPEN, SHUT and LINK are their paths. Servers of the test listen on PORT and OTHER_PORT, and at ROOT/shut/socket.
// `fails` must fail with EPERM.
const CASES = [
  {
    name: 'among filtered rules the last match wins',
    source: 'SII-Holos/synergy#1440',
    rules: `(deny file-read* (subpath (param "OPEN"))) (allow file-read* (subpath (param "ROOT")))
            (deny file-read* (subpath (param "SHUT")))`,
    works: ['cat open/file'],
    fails: ['cat shut/file', 'ls shut'],
  },
  {
    name: 'a later rule without a filter does not undo a deny',
    source: MXC,
    rules: '(deny network-outbound (subpath (param "SHUT"))) (allow network-outbound)',
    works: [dial('PORT')],
    fails: [python('socket(AF_UNIX).connect("shut/socket")')],
  },
  {
    name: 'a rule on one operation beats a later one on its wildcard',
    source: 'GreyhavenHQ/greywall#20',
    rules: '(allow file-read-data (subpath "/")) (deny file-read* (subpath (param "SHUT")))',
    works: ['cat shut/file'],
    fails: [python('os.stat("shut/file")')],
  },
  {
    name: 'a deny can make a path seem to be missing',
    source: 'several published profiles, and no measurement',
    rules: '(deny file-read* (with errno ENOENT) (subpath (param "SHUT")))',
    works: ['cat shut/file 2>&1 | grep "No such file"'],
    fails: [],
  },
  {
    name: 'one port can be taken out of all of localhost',
    source: NO_REPORT,
    rules: `(deny network-outbound) (allow network-outbound (remote tcp "localhost:*"))
            (deny network-outbound (remote tcp "localhost:$OTHER_PORT"))`,
    works: [dial('PORT')],
    fails: [dial('OTHER_PORT')],
  },
  {
    name: 'metadata can be allowed where content is not',
    source: 'nikvdp/cco#50',
    rules: '(deny file-read* (subpath (param "SHUT"))) (allow file-read-metadata (subpath (param "SHUT")))',
    works: [python('os.stat("shut/file")')],
    fails: ['cat shut/file', 'ls shut'],
  },
  {
    name: 'a rule on a path with a link in it never matches',
    source: 'apache/maka#4233',
    rules: '(deny file-read-data (subpath (param "LINK"))) (deny file-write* (subpath (param "SHUT")))',
    works: ['cat link/file'],
    fails: ['touch link/new'],
  },
  {
    name: 'a link on the way needs file-read-metadata',
    source: 'archie-judd/agent-sandbox.nix#159 and akitaonrails/ai-jail#124',
    rules: '(deny file-read-metadata (literal (param "LINK")))',
    works: ['cat shut/file'],
    fails: ['cat link/file'],
  },
  {
    name: 'a file that may not be read can be moved out of its rule, and so can its folder',
    source: 'anthropic-experimental/sandbox-runtime#8',
    rules: '(deny file-read* (regex #"/(open|shut)/file$"))',
    works: [`${python('os.rename("open/file", "moved")')}; cat moved`, 'mv shut other; cat other/file'],
  },
  {
    name: 'file-write-unlink stops a rename',
    source: 'openai/codex, codex-rs/sandboxing/src/seatbelt.rs',
    rules: '(deny file-write-unlink (literal (param "SHUT")))',
    works: ['mv open other', 'rm shut/file'],
    fails: [python('os.rename("shut", "moved")')],
  },
  {
    name: 'a rename into a denied folder fails',
    source: 'safedep/pmg#446',
    rules: '(deny file-write* (subpath (param "SHUT")))',
    fails: [python('os.rename("open/file", "shut/new")'), python('os.rename("open/file", "shut/file")')],
  },
  {
    name: 'file-write* covers modes and times',
    source: HLYN,
    rules: '(deny file-write* (subpath (param "SHUT")))',
    works: ['chmod 600 open/file'],
    fails: ['chmod 600 shut/file', python('os.utime("shut/file")'), 'echo >>shut/file', 'mkdir shut/new'],
  },
  {
    name: 'a hard link from before reads what is denied under its other name',
    source: 'nubjs/nub#449',
    before: 'ln shut/file twin',
    rules: '(deny file-read* (subpath (param "SHUT")))',
    works: ['cat twin'],
  },
  {
    name: 'a new hard link cannot give a right that its source lacks',
    source: "the kernel's forbidden-link-priv reports, which several projects quote",
    rules: '(deny file-write* (subpath (param "SHUT")))',
    works: ['ln open/file twin'],
    fails: ['ln shut/file other'],
  },
  {
    name: 'a descriptor from before stays usable',
    source: 'chromium/chromium, sandbox/mac/README.md',
    before: 'exec 5<shut/file 6>>shut/file',
    rules: '(deny file-read* file-write* (subpath (param "SHUT")))',
    works: ['cat <&5', 'echo more >&6'],
  },
  {
    name: 'fstat is judged only on a descriptor that is not open for reading',
    source: 'the Seatbelt tests of a port of gVisor to macOS',
    before: 'exec 5<shut/file 6>>shut/file',
    rules: '(deny file-read* (subpath (param "SHUT")))',
    works: [python('os.fstat(5)')],
    fails: [python('os.fstat(6)')],
  },
  {
    name: 'what is missing in a denied folder is missing, not refused',
    source: NO_REPORT,
    rules: '(deny file-read* (subpath (param "SHUT")))',
    works: ['cat shut/missing 2>&1 | grep "No such file"'],
  },
  {
    name: 'one port of localhost can be allowed',
    source: HLYN,
    rules: '(deny network*) (allow network-outbound (remote tcp "localhost:$PORT"))',
    works: [dial('PORT')],
    fails: [dial('OTHER_PORT'), python('socket(type=SOCK_DGRAM).sendto(b"", ("127.0.0.1", int(os.environ["PORT"])))')],
  },
  {
    name: 'a later deny takes ports out of a wider allow, and a still later allow gives one back',
    source: 'microsoft/mxc#1033',
    rules: `(allow network-outbound (remote ip "*:*")) (deny network-outbound (remote ip "localhost:*"))
            (allow network-outbound (remote ip "localhost:$PORT"))`,
    works: [dial('PORT')],
    fails: [dial('OTHER_PORT')],
  },
  {
    name: 'a filter on the local end lets every dial through',
    source: 'anthropic-experimental/sandbox-runtime#131',
    rules: '(deny network*) (allow network-outbound (local ip "localhost:*"))',
    works: [dial('PORT'), dial('OTHER_PORT')],
  },
  {
    name: 'a bind is judged by its port, and localhost matches the wildcard address',
    source: 'nolabs-ai/nono#1652',
    rules: '(deny network-bind (local ip "*:*")) (allow network-bind (local ip "localhost:$FREE_PORT"))',
    works: [bind('127.0.0.1', FREE_PORT), bind('0.0.0.0', FREE_PORT)],
    fails: [bind('127.0.0.1', 0)],
  },
  {
    name: 'a UDP port can be bound where nothing may be sent',
    source: NO_REPORT,
    rules: '(deny network*) (allow network-bind network-inbound (local udp "localhost:*"))',
    works: [python('socket(type=SOCK_DGRAM).bind(("0.0.0.0", 0))')],
    fails: [python('socket(type=SOCK_DGRAM).sendto(b"", ("127.0.0.1", int(os.environ["PORT"])))'), bind('127.0.0.1', 0)],
  },
  {
    name: "Chromium's rules compile",
    source: 'deepcoldy/botmux#670, openai/codex#21292',
    rules: '(allow iokit-open (iokit-user-client-class "RootDomainUserClient")) (allow mach-register (global-name-prefix "org.chromium."))',
    works: ['true'],
  },
  {
    name: 'network-bind is not enough to listen',
    source: MXC,
    rules: '(deny network*) (allow network-bind (local ip))',
    works: [bind('127.0.0.1', 0)],
    fails: [bind('127.0.0.1', 0, 's.listen()')],
  },
  {
    name: 'network-inbound covers the bind too',
    source: MXC,
    rules: '(deny network*) (allow network-inbound (local ip))',
    works: [bind('127.0.0.1', 0, 's.listen()')],
  },
  {
    name: 'Unix sockets are judged by path, and filters on addresses leave them out',
    source: MXC,
    rules: '(deny network*) (allow network* (local ip) (remote ip) (subpath (param "OPEN")))',
    works: [python('s = socket(AF_UNIX); s.bind("open/s"); s.listen(); socket(AF_UNIX).connect("open/s")')],
    fails: [python('socket(AF_UNIX).bind("shut/s")'), python('socket(AF_UNIX).connect("shut/socket")')],
  },
  {
    name: 'same-sandbox reaches children, but not another sandbox with the same profile',
    source: HLYN,
    before: `${SANDBOX_EXEC} -p "$PROFILE" sh -c 'touch up; exec sleep 60' >/dev/null 2>&1 & export OTHER=$!
             trap 'kill $OTHER' EXIT; until [ -e up ]; do sleep 0.01; done`,
    rules: '(deny signal) (allow signal (target same-sandbox))',
    works: ['sleep 60 & kill $!'],
    fails: ['kill -0 $OTHER', 'kill -0 $PPID'],
  },
  {
    name: 'self does not reach a child',
    source: HLYN,
    rules: '(deny signal) (allow signal (target self))',
    works: ['kill -0 $$'],
    fails: ['sh -c "kill -0 $$"; exit'],
  },
  {
    name: 'a terminal is opened by writing /dev/ptmx',
    source: 'william0wang/zcode-acp#130',
    rules: '(deny file-write* (literal "/dev/ptmx"))',
    fails: [python('os.open("/dev/ptmx", os.O_RDWR)')],
  },
  {
    name: 'TIOCSTI can be denied by its number',
    source: HLYN,
    rules: '(deny file-ioctl (ioctl-command #x80017472))',
    works: [python('termios.tcgetattr(os.openpty()[1])')],
    fails: [python('fcntl.ioctl(os.openpty()[1], termios.TIOCSTI, b"x")')],
  },
  { name: 'ps is setuid, and cannot run', source: 'nolabs-ai/nono#1619', rules: '', fails: ['ps'] },
  {
    name: 'sandboxes do not nest',
    source: 'anthropic-experimental/sandbox-runtime#67',
    rules: '(deny file-write* (subpath (param "SHUT")))',
    fails: [`${SANDBOX_EXEC} -p '(version 1) (allow default)' true`],
  },
];

// Each rejects the whole profile.
const REJECTED = [
  ['(deny file-ioctl (ioctl-command NO_SUCH_NAME))', /unbound variable: NO_SUCH_NAME/, 'openai/codex#45119'],
  ['(deny no-such-operation)', /unbound variable: no-such-operation/, 'openai/codex#45119'],
  ['(deny file-read* (no-such-filter "/a"))', /unbound variable: no-such-filter/, 'openai/codex#45119'],
  ['(allow network-outbound (remote ip "127.0.0.1:*"))', /host must be \* or localhost/, 'zeroclaw-labs/zeroclaw#4764'],
  ['(allow network-bind (local ip "localhost:43050-43060"))', /invalid port in network address/, 'nolabs-ai/nono#1652'],
  ['(deny file-read* (subpath (param "UNSET")))', /./, NO_REPORT],
  ['(deny file-read* (subpath "/a")', /./, NO_REPORT],
];

async function listen(t, ...place) {
  const server = net.createServer((client) => client.destroy()).listen(...place);
  await once(server, 'listening');
  defer(t, () => server.close());
  return server;
}

/** Resolves to a function that runs a script under the rules, after `before` has run outside them. */
async function prepare(t, rules, before = '') {
  const ROOT = temporaryFolder(t, '/tmp');
  const [OPEN, SHUT, LINK] = ['open', 'shut', 'link'].map((name) => join(ROOT, name));
  for (const folder of [OPEN, SHUT]) {
    mkdirSync(folder);
    writeFileSync(join(folder, 'file'), 'text\n');
  }
  symlinkSync('shut', LINK);
  await listen(t, join(SHUT, 'socket'));
  const servers = await Promise.all([1, 2, 3].map(() => listen(t, 0, '127.0.0.1')));
  const [PORT, OTHER_PORT, FREE_PORT] = servers.map((server) => server.address().port);
  servers[2].close();

  const env = { PATH: `/usr/bin:/bin:${process.env.PATH}`, PORT, OTHER_PORT, FREE_PORT };
  env.PROFILE = `(version 1) (allow default) ${rules.replace(/\$([A-Z_]+)/g, (_, name) => env[name])}`;
  const parameters = Object.entries({ ROOT, OPEN, SHUT, LINK }).map(([name, path]) => `-D${name}=${path}`);
  const outer = `${before}\n${SANDBOX_EXEC} -p "$PROFILE" "$@"`;
  return (script) => run('sh', ['-c', outer, 'sh', ...parameters, 'sh', '-ec', script], { cwd: ROOT, env });
}

for (const { name, source, rules, before, works = [], fails = [] } of CASES) {
  test(`${name} (${source})`, async (t) => {
    for (const script of works) outputOf(await (await prepare(t, rules, before))(script));
    for (const script of fails) {
      const { status, stderr } = await (await prepare(t, rules, before))(script);
      assert.notEqual(status, 0, script);
      assert.match(stderr, /Operation not permitted/, script);
    }
  });
}

for (const [rule, complaint, source] of REJECTED) {
  test(`${rule} is rejected (${source})`, async (t) => {
    const { status, stdout, stderr } = await (await prepare(t, rule))('echo ran');
    assert.deepEqual([status, stdout], [65, '']);
    assert.match(stderr, complaint);
  });
}

test("an unknown name does no harm behind defined? (mozilla/gecko-dev, SandboxPolicyContent.h)", async (t) => {
  outputOf(await (await prepare(t, "(if (defined? 'no-such-operation) (deny no-such-operation))"))('true'));
});

test("the kernel reports a denial with its rule's message (hlynai/hlyn, src/hlyn/core/oslog.py)", async (t) => {
  const tag = `airlock-test-${process.pid}`;
  const predicate = `sender == "Sandbox" AND eventMessage CONTAINS "${tag}"`;
  const log = start(t, '/usr/bin/log', ['stream', '--style', 'ndjson', '--predicate', predicate]);
  const inSandbox = await prepare(
    t,
    `(deny network-outbound (remote tcp) (with message "${tag}"))
     (deny file-read-data (subpath (param "SHUT")) (with message "${tag}"))
     (deny file-read-data (subpath (param "OPEN")) (with message "another tag"))`,
  );
  const events = () => log.stdout.split('\n').slice(1, -1).map(JSON.parse);
  const expected = [
    RegExp(`Sandbox: cat\\(\\d+\\) deny\\(1\\) file-read-data /private/tmp/.*/shut/file\n${tag}$`),
    RegExp(`Sandbox: .*\\(\\d+\\) deny\\(1\\) network-outbound remote:\\*:\\d+\n${tag}$`),
  ];

  // The stream misses what happens as it starts.
  await waitFor('both reports', async () => {
    await inSandbox(`! cat open/file link/file; ${dial('PORT')}`);
    return expected.every((pattern) => events().some(({ eventMessage }) => pattern.test(eventMessage)));
  });
  assert.match(log.stdout, /^Filtering the log data using /);
  for (const { eventMessage, processImagePath, senderImagePath } of events()) {
    assert.doesNotMatch(eventMessage, /open\/file/);
    assert.match(`${processImagePath} ${senderImagePath}`, /^\/kernel .*\/Sandbox$/);
  }
});
