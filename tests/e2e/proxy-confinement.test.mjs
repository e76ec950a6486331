// The proxy once it listens. Most of these read /proc, which a Mac lacks.
import assert from 'node:assert/strict';
import { closeSync, openSync, readFileSync, readSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';

import { startConsole } from './support/console.mjs';
import { KEY, KEY_NAME, PLACEHOLDER, proxyRoot, startKeyedHost } from './support/keyed-host.mjs';
import { recordsWith } from './support/log.mjs';
import { startEchoOrigin } from './support/origins.mjs';
import { ON_SEATBELT, REFUSAL } from './support/platform.mjs';
import { startProxy } from './support/proxy.mjs';
import { waitFor } from './support/wait.mjs';

const procPath = (proxy, name) => `/proc/${proxy.program.child.pid}/${name}`;

/** Leaves out huge mappings, which are a sanitizer's. */
function writableMemoryOf(proxy) {
  const file = openSync(procPath(proxy, 'mem'));
  const mappings = readFileSync(procPath(proxy, 'maps'), 'utf8').matchAll(/^(\w+)-(\w+) rw/gm);
  const parts = [...mappings].map(([, from, to]) => {
    const [start, size] = [BigInt(`0x${from}`), parseInt(to, 16) - parseInt(from, 16)];
    const part = Buffer.alloc(size < 16e6 ? size : 0);
    readSync(file, part, 0, part.length, start);
    return part;
  });
  closeSync(file);
  return Buffer.concat(parts);
}

test("it cannot read the user's other files", async (t) => {
  const { proxy } = await startKeyedHost(t);

  proxy.user.writeAllowlist({ upstream: { ca: proxy.user.write('Documents/root.pem', proxyRoot) } });
  assert.match((await proxy.record({ event: 'reload' })).failure, REFUSAL);
});

if (!ON_SEATBELT) {
  test("the user's other processes cannot read its memory", async (t) => {
    const asOrdinaryUser = ['--bounding-set=-all', '--inh-caps=-all'];
    const proxy = await startProxy(t, { shell: `set -- setpriv ${asOrdinaryUser.join(' ')} "$@"` });
    const { stderr } = await proxy.user.run('setpriv', [...asOrdinaryUser, 'cat', procPath(proxy, 'maps')]);

    assert.match(stderr, /^cat: .*Permission denied/);
  });
}

if (process.platform === 'linux') {
  test('it has a seccomp filter of its own, leaves no core dump, and shows no key', async (t) => {
    const { proxy, ask } = await startKeyedHost(t, { shell: 'ulimit -Sc "$(ulimit -Hc)"' });
    const read = (name) => readFileSync(procPath(proxy, name), 'latin1');
    const filters = (status) => Number(/^Seccomp_filters:\s+(\d+)/m.exec(status)[1]);

    assert.equal((await ask('GET /')).status, 200);
    assert.match(read('status'), /^NoNewPrivs:\s+1/m);
    assert.ok(filters(read('status')) > filters(readFileSync('/proc/self/status', 'latin1')));
    assert.match(read('limits'), /^Max core file size\s+0\s+0/m);
    assert.ok(!(read('cmdline') + read('environ')).includes(KEY));
  });

  test("the allowlist's writer is confined too, outlasts SIGHUP, and ends with a killed proxy", async (t) => {
    const { proxy, api } = await startConsole(t, { allowlist: 'allow: []' });
    const { pid } = proxy.program.child;
    const writer = Number(readFileSync(procPath(proxy, `task/${pid}/children`), 'utf8'));
    const elsewhere = proxy.user.write('Documents/notes.yaml', 'allow: []');

    assert.equal((await api.edit('allow', 'a.test')).status, 200);
    process.kill(writer, 'SIGHUP');
    rmSync(join(proxy.user.config, 'allowlist.yaml'));
    symlinkSync(elsewhere, join(proxy.user.config, 'allowlist.yaml'));
    assert.match((await api.edit('allow', 'b.test')).error.message, REFUSAL);
    assert.equal(readFileSync(elsewhere, 'utf8'), 'allow: []');
    // This waits for the end of standard error, which the writer holds too.
    await proxy.stop({ signal: 'SIGKILL' });
  });

  test('once a request is over, its key is nowhere in memory', async (t) => {
    const { proxy, ask } = await startKeyedHost(t);
    const basic = `Basic ${btoa(`ann:${PLACEHOLDER}`)}`;

    for (const headers of [{}, { Authorization: basic }])
      await ask('GET /', { ...headers, Connection: 'close' });
    await waitFor('both to close', () => recordsWith(proxy.records(), { event: 'close' }).length === 2);
    const memory = writableMemoryOf(proxy);
    assert.ok(memory.includes(KEY_NAME), 'the heap was not read');
    assert.ok(!memory.includes(KEY.slice(-12)), 'the key');
    assert.ok(!memory.includes(btoa(`ann:${KEY}`).slice(-16)), 'its Basic form');
  });

  test('an idle tunnel holds its two sockets and no pipe, and a closed one nothing', async (t) => {
    const origin = await startEchoOrigin(t);
    const proxy = await startProxy(t, { allowlist: { allow: [origin.address] } });
    const descriptors = () => readdirSync(procPath(proxy, 'fd')).length;
    const [before, spare, clients] = [descriptors(), 20, []];

    while (clients.length < 50) {
      clients.push(await proxy.tunnel(origin.address));
      await clients.at(-1).assertEchoes('\0'.repeat(100_000));
    }
    assert.ok(descriptors() <= before + 2 * clients.length + spare);
    for (const client of clients) client.socket.destroy();
    await waitFor('the descriptors to be closed', () => descriptors() <= before + spare);
  });
}
