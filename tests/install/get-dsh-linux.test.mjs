// How Node and dsh are found and installed, on pretend machines.
import assert from 'node:assert/strict';
import { appendFileSync, existsSync, readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { outputOf } from '../e2e/support/programs.mjs';
import { NPM_CI, createMachine } from './machine.mjs';

const DSH = 'node_modules/@deepseek-ai/dsh/package.json';

async function machineWithNode(t, version = 'v24.1.0') {
  const machine = createMachine(t);
  const programs = join(machine.home, 'usr');
  await machine.installBuild(programs);
  machine.provide('npm', NPM_CI);
  return {
    ...machine,
    node: machine.provideNode('node', version),
    pin: join(programs, 'share/dsh-airlock/pin'),
    getDsh: (args, env) => machine.run(join(programs, 'bin/dsh-airlock-get-dsh'), args, env),
    linkedNode: () => readlinkSync(join(machine.root, 'node')),
  };
}

test("a package's user gets dsh in their own home, with no install script run", async (t) => {
  const machine = await machineWithNode(t);
  outputOf(await machine.getDsh());
  assert.ok(existsSync(join(machine.root, 'dsh', DSH)));
  assert.match(machine.callsOf('npm')[0], /^npm ci --ignore-scripts/);
  assert.equal(machine.linkedNode(), machine.node);
});

test('only a Node that honours proxy variables is taken', async (t) => {
  const machine = await machineWithNode(t);
  const versions = { 'v20.20.2': 1, 'v22.9.0': 1, 'v22.20.0': 1, 'v23.11.0': 1, 'v22.21.0': 0, 'v26.0.0': 0 };
  for (const [version, status] of Object.entries(versions)) {
    machine.provideNode('node', version);
    const result = await machine.getDsh();
    assert.equal(result.status, status, version);
    assert.match(result.stderr, status ? /dsh needs Node 24/ : /dsh is ready/);
  }
});

test('DSH_AIRLOCK_NODE outranks PATH, and is remembered', async (t) => {
  const machine = await machineWithNode(t);
  const chosen = machine.provideNode('my node/node', 'v24.2.0');
  outputOf(await machine.getDsh([], { DSH_AIRLOCK_NODE: chosen }));
  outputOf(await machine.getDsh());
  assert.equal(machine.linkedNode(), chosen);
});

test("a Node from Homebrew is linked by the name that outlives an upgrade", async (t) => {
  const machine = await machineWithNode(t, 'v20.20.2');
  const lasting = machine.provide(
    'brew/opt/node@24/bin/node',
    'if [ "$1" = -p ]; then echo "$HOME/brew/Cellar/node@24/24.1.0/bin/node"; else echo v24.1.0; fi',
  );
  machine.provide('brew', '[ "$1" != --prefix ] || echo "$HOME/brew/opt/$2"');
  outputOf(await machine.getDsh());
  assert.equal(machine.callsOf('brew')[0], 'brew install node@24');
  assert.equal(machine.linkedNode(), lasting);
});

test('micromamba is asked for Node from conda-forge alone', async (t) => {
  const machine = await machineWithNode(t, 'v20.20.2');
  const fetched = machine.provideNode('fetched/node', 'v24.1.0');
  machine.provide('micromamba', `mkdir -p "$4/bin" && cp ${fetched} "$4/bin"`);
  outputOf(await machine.getDsh());
  assert.match(machine.callsOf('micromamba')[0], /--override-channels --channel conda-forge nodejs=24$/);
  assert.equal(machine.linkedNode(), join(machine.root, 'node-runtime/bin/node'));
});

test('a new pin is installed, and until it is the old dsh stays', async (t) => {
  const machine = await machineWithNode(t);
  outputOf(await machine.getDsh());
  const old = machine.write(join(machine.root, 'dsh/old'), '');
  appendFileSync(join(machine.pin, 'package-lock.json'), '\n');

  machine.provide('npm', 'exit 1');
  assert.match((await machine.getDsh()).stderr, /npm could not install dsh/);
  assert.ok(existsSync(old));
  assert.deepEqual(readdirSync(machine.root), ['dsh', 'node']);

  machine.provide('npm', NPM_CI);
  outputOf(await machine.getDsh());
  assert.ok(!existsSync(old));
});

test("the user's own dsh is found from any of its folders, and survives the return to the pin", async (t) => {
  const machine = await machineWithNode(t);
  const own = machine.write(join('own/lib', DSH), '{}');
  for (const folder of ['', 'lib', 'lib/node_modules', 'lib/node_modules/@deepseek-ai/dsh']) {
    outputOf(await machine.getDsh(['--dsh', join('~/own', folder)]));
    assert.equal(readlinkSync(join(machine.root, 'dsh/node_modules')), join(machine.home, 'own/lib/node_modules'));
  }
  assert.deepEqual(machine.callsOf('npm'), []);
  outputOf(await machine.getDsh());
  assert.equal(machine.callsOf('npm').length, 1);
  assert.ok(existsSync(own));
});

test('naming the installed dsh as your own does not delete it', async (t) => {
  const machine = await machineWithNode(t);
  outputOf(await machine.getDsh());
  outputOf(await machine.getDsh(['--dsh', join(machine.root, 'dsh')]));
  assert.ok(existsSync(join(machine.root, 'dsh', DSH)));
});
