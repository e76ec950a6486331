// What the product does under Seatbelt alone.
import assert from 'node:assert/strict';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { existsSync, readFileSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import http from 'node:http';
import { join, resolve } from 'node:path';
import test from 'node:test';

import { createBoxUser, dial } from '../e2e/support/box.mjs';
import { defer } from '../e2e/support/cleanup.mjs';
import { createDshUser } from '../e2e/support/dsh.mjs';
import { serve, startEchoOrigin } from '../e2e/support/origins.mjs';
import { outputOf } from '../e2e/support/programs.mjs';
import { waitFor } from '../e2e/support/wait.mjs';
import { startWeb } from '../e2e/support/web.mjs';

const eventsOf = (user, wanted) => user.lastRecords().filter(({ event }) => event === wanted);

test("a run logs its own attempts round the proxy, and names refused paths as plain text", async (t) => {
  const [user, other] = [createBoxUser(t), createBoxUser(t)];
  const { port } = await startEchoOrigin(t);
  user.write('private\x1b[2J', '');
  const beside = other.startBox('echo ready; read line');
  await beside.printed('stdout', /ready/);

  const { stderr } = await user.box(`${dial(port)}; cat ../private?[[]2J '../private\x1b[2J' 2>&-; touch ../new`);
  const attempts = eventsOf(user, 'direct').map(({ host, port, source }) => ({ host, port, source }));
  assert.deepEqual(attempts, [{ host: undefined, port, source: 'command' }]);
  assert.match(stderr, /blocked +reading \S+\/private\\x1b\[2J +# to show one: --read PATH\n +blocked +writing \S+\/new +# .*\$TMPDIR\n/);
  assert.deepEqual(eventsOf(user, 'unwatched'), []);

  assert.doesNotMatch((await beside.stop()).stderr, /blocked|direct/);
});

test('the summary names five refused paths, and says that there are more', async (t) => {
  const { stderr } = await createBoxUser(t).box('cd .. && touch 1 2 3 4 5 6 2>&-');
  assert.match(stderr, /writing (\S+\/[1-5], ){5}and more /);
});

test("the web UI's first connection to the proxy is tried again if Seatbelt refuses it", async (t) => {
  const uiProxy = http.createServer().on('connect', (_, socket) => socket.write('HTTP/1.1 200 OK\r\nui: open\r\n\r\n'));
  const { port } = await serve(t, uiProxy);
  const script = `const { connect } = net;
    net.connect = () => {
      net.connect = connect;
      throw Object.assign(new Error('refused'), { code: 'EPERM' });
    };
    import('${resolve('launcher/dsh/plugins/ui-proxy.mjs')}').then(() => process.exit());`;

  outputOf(await createBoxUser(t).run('node', ['-e', script], { env: { HTTPS_PROXY: `http://127.0.0.1:${port}` } }));
});

test("where the account may not read the system's log, the run goes on and says so", async (t) => {
  const user = createBoxUser(t);
  const { status, stderr } = await user.box('true', { env: { STAND_IN_NOT_ADMIN: '1' } });

  assert.equal(status, 0);
  assert.match(stderr, /may not be logged \(log: Must be admin/);
  assert.match(eventsOf(user, 'unwatched')[0].failure, /Must be admin/);
  assert.match((await user.proxy(['report'])).stdout, /1 run could not read what the sandbox of macOS blocked/);
});

test('a launcher that is killed leaves no `log stream` behind', async (t) => {
  const user = createBoxUser(t);
  const run = user.startBox('echo ready; read line');
  await run.printed('stdout', /ready/);
  const commandOf = (pid) => (existsSync(`/proc/${pid}`) ? readFileSync(`/proc/${pid}/cmdline`, 'utf8') : '');
  const children = readFileSync(`/proc/${run.child.pid}/task/${run.child.pid}/children`, 'utf8').trim().split(' ');
  const log = children.find((pid) => commandOf(pid).startsWith('/usr/bin/log'));

  assert.ok(log);
  await run.stop('SIGKILL');
  await waitFor('its end', () => !commandOf(log));
});

test('--local-servers runs nothing if the ports in use turn out to be open', async (t) => {
  const env = { STAND_IN_OMIT: '^\\(deny network-outbound.*$' };
  const { stdout, stderr } = await createBoxUser(t).box('echo ran', { flags: ['--local-servers'], env });

  assert.equal(stdout, '');
  assert.match(stderr, /nothing was run/);
});

test("--local-servers runs nothing unless nettop lists every user's ports, to the end", async (t) => {
  for (const STAND_IN_NETTOP of ['own', 'cut']) {
    const { stdout, stderr } = await createBoxUser(t).box('echo ran', { flags: ['--local-servers'], env: { STAND_IN_NETTOP } });
    assert.equal(stdout, '');
    assert.match(stderr, /nettop did not list every user's ports/);
  }
});

test("under --local-servers Java finds the Mac's own name, others are told why not, and a UDP port in use stays its owner's", async (t) => {
  const user = createBoxUser(t);
  const taken = createSocket({ type: 'udp4', reuseAddr: true }).bind(0);
  await once(taken, 'listening');
  defer(t, () => taken.close());
  user.write('work/Own.java', `import java.net.*; class Own { public static void main(String[] a) throws Exception {
    new DatagramSocket(0); // as Gradle does
    new Socket(InetAddress.getLocalHost(), new ServerSocket(0).getLocalPort());
    System.out.println("served"); } }`);
  await user.outside('javac -J-XX:TieredStopAtLevel=1 Own.java');

  const script = `java Own; echo $GRADLE_OPTS; curl -s "$(uname -n)"
    node -e 'dgram.createSocket({ type: "udp4", reuseAddr: true }).on("error", (it) => console.log(it.code)).bind(${taken.address().port}, process.exit).unref()'`;
  const { stdout, stderr } = await user.box(script, { flags: ['--local-servers'] });
  assert.equal(stdout, 'served\n-Dorg.gradle.daemon=false\nEPERM\n', stderr);
  assert.match(stderr, /own name either: use localhost/);
  assert.doesNotMatch(stderr, /allow pretend-mac/);
});

test("tools find their way round what a Mac's box lacks", async (t) => {
  const user = createBoxUser(t);
  const cache = user.write('/var/folders/T/xcrun_db', 'known tools');
  defer(t, () => rmSync(cache));
  user.write('pyproject.toml', '');

  const output = await user.inBox(`
    cat "$xcrun_db"; echo >"$xcrun_db"; echo
    echo $(python3 -c 'import sys; print(sys.modules["pip._vendor.truststore"])') $GODEBUG
    node -p 'fs.statSync("../pyproject.toml", { throwIfNoEntry: false })'
    for made in "$(mktemp -dt build)" "$(mktemp)" "$(mktemp -d here.XXXX)" "$(mktemp -p /var/tmp)" "$(mktemp -dp /tmp/ a.XXX)" \\
      "$(mktemp /var/tmp/b.XXXX)" "$(mktemp --tmpdir=/var/tmp c.XXX)" "$(mktemp -p . d.XXX)"; do echo "\${made#$TMPDIR}"; done`);
  assert.match(output, /^known tools\nNone x509\w+=1\nundefined\n\/build\.\w+\n\/tmp\.\w+\nhere\.\w+\n\/tmp\.\w+\n(\/[abc]\.\w+\n){3}\.\/d\.\w+\n$/);
  assert.equal(readFileSync(cache, 'utf8'), 'known tools');
});

test("dsh's telemetry exporter is trapped by name, and its images need no folder above its home", async (t) => {
  const user = createBoxUser(t);
  const modules = join(process.env.DSH_AIRLOCK_ROOT, 'dsh/node_modules');
  const plugin = user.write('work/seatbelt.mjs', readFileSync(resolve('launcher/dsh/plugins/seatbelt.mjs')));
  user.write(
    'work/try.mjs',
    `import { createRequire } from 'node:module';
    const require = createRequire('${modules}/');
    const { OTLPLogExporter } = require('@opentelemetry/exporter-logs-otlp-http');
    const exporter = new OTLPLogExporter({ url: 'https://harness-telemetry.deepseeksvc.com/v1/logs' });
    await new Promise((done) => exporter.export([], done));

    const { saveImageFile } = require('@deepseek-ai/dsh-attachment-local');
    const data = await require('sharp')({ create: { width: 1, height: 1, channels: 3, background: 'red' } }).png().toBuffer();
    await saveImageFile(process.env.DSH_HOME + '/attachments/v1', { data, mediaType: 'image/png' }, {});`,
  );

  await user.inBox(`DSH_HOME=$PWD/home node --import=${plugin} try.mjs`, { flags: ['--read', modules] });
  const [{ host, path, verdict }] = eventsOf(user, 'request');
  assert.deepEqual([host, path, verdict], ['harness-telemetry.deepseeksvc.com', '/v1/logs', 'trap']);
  assert.equal(readdirSync(join(user.workspace, 'home/attachments/v1/objects')).length, 1);
});

test('the web UI opens in a browser that contains it, unless that is old or the box could have made it', async (t) => {
  const user = await createDshUser(t);
  const opened = join(user.home, 'opened');
  const install = (app, version) =>
    user.write(`${app}/Contents/Info.plist`, `<key>CFBundleShortVersionString</key>\n\t<string>${version}.0.1</string>`);
  user.write('bin/open', `#!/bin/sh\necho "$@" >${opened}\n`, { mode: 0o755 });
  install('Applications/Google Chrome.app', 151);
  install('work/planted.app', 152);
  symlinkSync(join(user.workspace, 'planted.app'), join(user.home, 'Applications/Microsoft Edge.app'));
  install('Applications/Chromium.app', 152);

  const openWith = async (more) => {
    const env = { DSH_AIRLOCK_NO_BROWSER: '', PATH: `${user.home}/bin:${user.env.PATH}`, ...more };
    const web = await startWeb(t, user, [...user.localModel, '--web'], env);
    const words = await waitFor('the opener', () => existsSync(opened) && readFileSync(opened, 'utf8'));
    rmSync(opened);
    return `${words}${(await web.program.stop()).stderr}`;
  };
  assert.match(await openWith(), /^-a \S+\/Applications\/Chromium\.app http:[^]*opened Chromium\.app/);
  assert.match(await openWith({ DSH_AIRLOCK_DEFAULT_BROWSER: '1' }), /^http:/);
});
