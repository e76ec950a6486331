// What a machine with neither Node nor a package manager for it downloads, from a mirror that the test serves.
import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import { existsSync, readFileSync, readdirSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { startHttpOrigin } from '../e2e/support/origins.mjs';
import { outputOf, run } from '../e2e/support/programs.mjs';
import { NPM_CI, SOURCE, createMachine } from './machine.mjs';

const PIN = readFileSync(join(SOURCE, 'packaging/lib/node.sh'), 'utf8');
const [, VERSION] = /^node_version=(.*)/m.exec(PIN);
const pathOf = (version, platform) => `/dist/v${version}/node-v${version}-${platform}.tar.gz`;

/** Serves what is put in `files`, by path. */
async function startMirror(t) {
  const files = new Map();
  const respond = ({ url }, response) => response.writeHead(files.has(url) ? 200 : 404).end(files.get(url));
  const { address, requests } = await startHttpOrigin(t, { respond });
  return { files, url: `http://${address}`, asked: () => requests.map(({ url }) => url) };
}

async function bareMachine(t, options) {
  const [machine, mirror] = [createMachine(t, options), await startMirror(t)];
  const programs = join(machine.home, 'usr');
  const [program, env] = [join(programs, 'bin/dsh-airlock-get-dsh'), { DSH_AIRLOCK_NODE_MIRROR: `${mirror.url}/dist/` }];
  await machine.installBuild(programs);
  machine.provideReal('curl');

  return {
    ...machine,
    mirror,
    getDsh: (more) => machine.run(program, [], { ...env, ...more }),
    answer: (answer) => machine.answer(answer, program, env),
    nodeVersion: async () => outputOf(await machine.run(join(machine.root, 'node'), ['--version'])).trim(),

    /** Puts an archive that is laid out as Node's are on the mirror, and pins it unless told not to. */
    async publish({ version = VERSION, platform = 'linux-x64', says = `v${version}`, isPinned = true } = {}) {
      const name = `node-v${version}-${platform}`;
      const archive = join(machine.home, 'archive');
      machine.provideNode(`${name}/bin/node`, says);
      machine.provide(`${name}/bin/npm`, NPM_CI);
      outputOf(await run('tar', ['-czf', archive, '--owner=4321', '-C', machine.home, name]));
      mirror.files.set(pathOf(version, platform), readFileSync(archive));
      if (!isPinned) return;
      const pin = PIN.replace(`node_version=${VERSION}`, `node_version=${version}`).replace(
        RegExp(`^${platform} [0-9a-f]{64}$`, 'm'),
        `${platform} ${hash('sha256', readFileSync(archive))}`,
      );
      writeFileSync(join(programs, 'share/dsh-airlock/lib/node.sh'), pin);
    },
  };
}

function assertNoNode(machine, { status, stdout, stderr }, cause) {
  assert.match(stdout + stderr, cause);
  assert.match(stdout + stderr, /DSH_AIRLOCK_NODE_MIRROR.*DSH_AIRLOCK_NODE=/);
  assert.deepEqual([status, readdirSync(machine.root)], [1, []]);
}

for (const [system, processor, platform] of [
  ['Linux', 'x86_64', 'linux-x64'],
  ['Linux', 'aarch64', 'linux-arm64'],
  ['Darwin', 'x86_64', 'darwin-x64'],
  ['Darwin', 'arm64', 'darwin-arm64'],
]) {
  test(`${system} on ${processor} gets Node's own release once, and dsh by its npm`, async (t) => {
    const machine = await bareMachine(t, { system, processor });
    if (system === 'Darwin') {
      machine.remove('sha256sum');
      machine.provideReal('shasum');
    }
    await machine.publish({ platform });
    outputOf(await machine.getDsh());
    outputOf(await machine.getDsh());

    assert.deepEqual(machine.mirror.asked(), [pathOf(VERSION, platform)]);
    assert.equal(await machine.nodeVersion(), `v${VERSION}`);
    assert.deepEqual(readdirSync(machine.root), ['dsh', 'node', 'node-runtime']);
    assert.equal(statSync(join(machine.root, 'node')).uid, process.getuid());
  });
}

test('with no mirror named, Node comes from its makers', async (t) => {
  const machine = await bareMachine(t);
  machine.remove('curl');
  machine.provide('curl', 'exit 6');
  assertNoNode(machine, await machine.getDsh({ DSH_AIRLOCK_NODE_MIRROR: '' }), /could not download/);
  assert.ok(machine.callsOf('curl')[0].endsWith(` https://nodejs.org${pathOf(VERSION, 'linux-x64')}`));
});

test('an archive with another hash is thrown away, and nothing in it is run', async (t) => {
  const machine = await bareMachine(t);
  await machine.publish({ isPinned: false });
  assertNoNode(machine, await machine.getDsh(), /thrown away: its SHA-256 is \w{64}, not the pinned \w{64}/);
  assert.deepEqual(machine.callsOf('node'), []);
});

test('a missing file, a build that does not run and an unknown processor are each named', async (t) => {
  const machine = await bareMachine(t);
  assertNoNode(machine, await machine.getDsh(), /404[^]*could not download node-v/);
  await machine.publish({ says: 'not found' });
  assertNoNode(machine, await machine.getDsh(), /does not run here/);

  const other = await bareMachine(t, { processor: 'riscv64' });
  assertNoNode(other, await other.getDsh(), /no build of Node is pinned for linux-riscv64/);
});

test('at a terminal, nothing is downloaded without a yes', async (t) => {
  const machine = await bareMachine(t);
  await machine.publish();
  assertNoNode(machine, await machine.answer('n'), /Download Node .*\[Y\/n\]/);
  assert.deepEqual(machine.mirror.asked(), []);
  outputOf(await machine.answer('y'));
});

test('a machine without curl gets that first', async (t) => {
  const machine = await bareMachine(t, { uid: 0 });
  machine.remove('curl');
  machine.provide('apt-get');
  await machine.getDsh();
  assert.match(machine.callsOf('apt-get').at(-1), /install .* curl$/);
});

test('where micromamba fails, the release is downloaded', async (t) => {
  const machine = await bareMachine(t);
  machine.provide('micromamba', 'mkdir -p "$4/half"; exit 1');
  await machine.publish();
  outputOf(await machine.getDsh());
  assert.deepEqual(readdirSync(join(machine.root, 'node-runtime')), ['bin', 'pinned']);
});

test('a downloaded Node follows the pin, and stays until the new one is whole', async (t) => {
  const machine = await bareMachine(t);
  await machine.publish();
  outputOf(await machine.getDsh());

  await machine.publish({ version: '24.99.0' });
  machine.mirror.files.set(pathOf('24.99.0', 'linux-x64'), 'cut short');
  assert.match((await machine.getDsh()).stderr, /thrown away[^]*stays for now[^]*dsh is ready/);
  assert.equal(await machine.nodeVersion(), `v${VERSION}`);

  await machine.publish({ version: '24.99.0' });
  outputOf(await machine.getDsh());
  assert.equal(await machine.nodeVersion(), 'v24.99.0');
});

test("a Node that the user chose does not follow the pin", async (t) => {
  const machine = await bareMachine(t);
  const chosen = machine.provideNode('mine/node', 'v24.1.0');
  await machine.publish();
  outputOf(await machine.getDsh());
  outputOf(await machine.getDsh({ DSH_AIRLOCK_NODE: chosen }));

  await machine.publish({ version: '24.99.0' });
  outputOf(await machine.getDsh());
  assert.deepEqual([readlinkSync(join(machine.root, 'node')), machine.mirror.asked().length], [chosen, 1]);
});

test('the tests get micromamba by themselves, once, and run only the pinned one', async (t) => {
  const [machine, mirror] = [createMachine(t), await startMirror(t)];
  const program = readFileSync(machine.provide('release/micromamba', 'mkdir -p "$4"'));
  const tools = join(machine.home, '.cache/dsh-airlock-tests');
  const script = `cd "$1"; . packaging/lib/dialogue.sh; . packaging/lib/packages.sh; . tests/stages/tools.sh
    micromamba_release=${mirror.url} micromamba_hashes='linux-64 ${hash('sha256', program)}'
    conda_tool zig zig=1; conda_tool actionlint actionlint`;
  const getTools = () => machine.run('sh', ['-euc', script, 'run.sh', SOURCE]);
  machine.provideReal('curl');

  mirror.files.set('/micromamba-linux-64', `${program}# changed\n`);
  assert.match((await getTools()).stderr, /thrown away[^]*name other stages/);
  assert.deepEqual([machine.callsOf('micromamba'), existsSync(join(tools, 'micromamba/micromamba'))], [[], false]);

  mirror.files.set('/micromamba-linux-64', program);
  outputOf(await getTools());
  outputOf(await getTools());
  assert.deepEqual(machine.callsOf('micromamba').map((call) => call.split(' ').at(-1)), ['zig=1', 'actionlint']);
  assert.equal(mirror.asked().length, 2);
});
