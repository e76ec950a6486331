// How install.sh gets a newer mbedTLS, from a mirror that the test serves. The real CMake builds the archive.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { cpSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { startHttpOrigin } from '../e2e/support/origins.mjs';
import { outputOf, run } from '../e2e/support/programs.mjs';
import { quoted } from '../e2e/support/quoting.mjs';
import { SOURCE, createMachine } from './machine.mjs';

const PIN = readFileSync(join(SOURCE, 'packaging/lib/mbedtls.sh'), 'utf8');
const RELEASE = `mbedtls-${/^mbedtls_version=(.*)/m.exec(PIN)[1]}`;
const PATH_OF_RELEASE = `/${RELEASE}/${RELEASE}.tar.bz2`;
const real = (name) => `PATH=${quoted(process.env.PATH)} exec ${quoted(execFileSync('which', [name], { encoding: 'utf8' }).trim())}`;
const BUILDS = 'cmake_minimum_required(VERSION 3.5)\nproject(tls NONE)\ninstall(DIRECTORY include DESTINATION .)';

async function machineWith(t, versionNumber, { project = BUILDS, isPinned = true } = {}) {
  const machine = createMachine(t);
  for (const tool of ['make', 'bwrap', 'shfmt']) machine.provide(tool);
  machine.provideReal('curl');
  machine.write('system/mbedtls/version.h', `#define MBEDTLS_VERSION_NUMBER ${versionNumber}\n`);
  machine.provide('cc', `input=$(cat); case $input in *version.h*) echo "$input" | (${real('cc')} -I"$HOME/system" "$@") ;; esac`);
  // Our own build is only noted, with the settings of the mbedTLS that it is given.
  machine.provide('cmake', `case "$*" in
    *-DAIRLOCK_MBEDTLS=/*) cp "\${6#*=}/include/mbedtls/mbedtls_config.h" "$HOME/linked" ;;
    *-DAIRLOCK_MBEDTLS=*) echo system >"$HOME/linked" ;;
    -E* | *" build"*) ${real('cmake')} "$@" ;;
    esac`);

  machine.write(`${RELEASE}/CMakeLists.txt`, project);
  machine.write(`${RELEASE}/include/mbedtls/mbedtls_config.h`, 'downloaded\n');
  outputOf(await run('cmake', ['-E', 'tar', 'cjf', 'archive', RELEASE], { cwd: machine.home }));
  const archive = readFileSync(join(machine.home, 'archive'));
  const mirror = await startHttpOrigin(t, { respond: (request, response) => response.end(archive) });
  for (const name of ['install.sh', 'packaging/lib']) cpSync(join(SOURCE, name), join(machine.home, 'source', name), { recursive: true });
  if (isPinned) machine.write('source/packaging/lib/mbedtls.sh', PIN.replace(/[0-9a-f]{64}/, hash('sha256', archive)));

  const install = machine.provide('install', 'exec "$HOME/source/install.sh" --without-dsh');
  const env = { DSH_AIRLOCK_MBEDTLS_MIRROR: `http://${mirror.address}/`, TMPDIR: machine.workspace };
  return {
    ...machine,
    asked: () => mirror.requests.map(({ url }) => url),
    /** Resolves to what it said, and to which mbedTLS it linked. */
    async install({ answer, ...more } = {}) {
      const result = await (answer ? machine.answer(answer, install, env) : machine.run(install, [], { ...env, ...more }));
      assert.deepEqual(readdirSync(machine.workspace), []);
      return { said: outputOf(result) + result.stderr, linked: readFileSync(join(machine.home, 'linked'), 'utf8') };
    },
  };
}

const [OLD, NEW] = ['0x03050200', '0x03060000'];

function assertFellBack({ said, linked }, cause) {
  assert.match(said, cause);
  assert.match(said, /only TLS 1\.3 will fail.*DSH_AIRLOCK_MBEDTLS_MIRROR/);
  assert.equal(linked, 'system\n');
}

test("the system's mbedTLS is used from 3.6 on", async (t) => {
  const machine = await machineWith(t, NEW);
  assert.deepEqual([(await machine.install()).linked, machine.asked()], ['system\n', []]);
});

test('with an older one, the pinned release is built and linked in, and at a terminal only after a yes', async (t) => {
  const machine = await machineWith(t, OLD);
  assertFellBack(await machine.install({ answer: 'n' }), /Download mbedTLS .*\[Y\/n\]/);
  assert.deepEqual(machine.asked(), []);
  assert.match((await machine.install()).linked, /^downloaded\n.*EVEREST/);
  assert.deepEqual(machine.asked(), [PATH_OF_RELEASE]);
});

test('an archive with another hash is never unpacked, and a build that fails is shown', async (t) => {
  const machine = await machineWith(t, OLD, { isPinned: false });
  assertFellBack(await machine.install(), /thrown away: its SHA-256/);
  assert.deepEqual(machine.callsOf('cmake').filter((call) => call.includes('-E tar')), []);

  const broken = await machineWith(t, OLD, { project: 'message(FATAL_ERROR "no such header")' });
  assertFellBack(await broken.install(), /no such header[^]*mbedTLS could not be built/);
});

test('with no mirror named it comes from its makers, and failing that from conda-forge', async (t) => {
  const machine = await machineWith(t, OLD);
  machine.remove('curl');
  machine.provide('curl', 'exit 6');
  machine.provide('micromamba', 'mkdir -p "$4/include/mbedtls"; echo conda >"$4/include/mbedtls/mbedtls_config.h"');
  assert.equal((await machine.install({ DSH_AIRLOCK_MBEDTLS_MIRROR: '' })).linked, 'conda\n');
  assert.ok(machine.callsOf('curl')[0].endsWith(` https://github.com/Mbed-TLS/mbedtls/releases/download${PATH_OF_RELEASE}`));
  assert.match(machine.callsOf('micromamba')[0], /--channel conda-forge mbedtls>=3\.6$/);
});
