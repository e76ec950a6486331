// Real installs, each with its source gone. npm takes dsh from its cache.
import assert from 'node:assert/strict';
import { cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';

import { outputOf, run } from '../e2e/support/programs.mjs';
import { createUser, temporaryFolder } from '../e2e/support/user.mjs';
import { BUILD, SOURCE } from './machine.mjs';

/** Has no installed root but their own, and the npm settings that the cache was filled under. */
async function createNewUser(t) {
  const user = createUser(t);
  delete user.env.DSH_AIRLOCK_ROOT;
  // No newer mbedTLS can be had, so an old system's own is used.
  Object.assign(user.env, { DSH_AIRLOCK_MBEDTLS_MIRROR: `file://${user.home}/none`, MAMBA_OFFLINE: 'true' });
  for (const setting of ['cache', 'registry']) {
    user.env[`npm_config_${setting}`] = outputOf(await run('npm', ['config', 'get', setting])).trim();
  }
  user.succeeds = async (command, args, options) =>
    outputOf(await user.run(command, args, { seconds: 500, ...options }));
  return user;
}

/** A repository of the tree as it is now, committed or not. */
async function snapshot(t, user) {
  const folder = temporaryFolder(t);
  const files = outputOf(await run('git', ['ls-files', '-coz', '--exclude-standard'], { cwd: SOURCE }));
  for (const file of files.split('\0').filter((name) => name && existsSync(join(SOURCE, name)))) {
    cpSync(join(SOURCE, file), join(folder, file));
  }
  const commit = 'git init -q && git add -A && git -c user.name=test -c user.email= commit -qm snapshot';
  await user.succeeds('sh', ['-c', commit], { cwd: folder });
  return folder;
}

async function pack(user, generator, suffix) {
  const folder = join(user.home, 'packages');
  await user.succeeds('cpack', ['-G', generator, '-B', folder], { cwd: BUILD });
  return join(folder, readdirSync(folder).find((name) => name.endsWith(suffix)));
}

function assertProved(output) {
  assert.match(output, /api\.deepseek\.com/, 'what the control tried is shown');
}

test('an install from a clone passes the proof with the checkout deleted', async (t) => {
  const user = await createNewUser(t);
  const origin = await snapshot(t, user);
  const checkout = join(user.home, 'my checkout');
  const prefix = join(user.home, 'my tools');
  await user.succeeds('git', ['clone', '-q', pathToFileURL(origin).href, checkout]);
  await user.succeeds(join(checkout, 'install.sh'), [], { env: { PREFIX: prefix } });
  assert.equal(await user.succeeds('git', ['-C', checkout, 'status', '--porcelain', '--ignored']), '');
  for (const folder of [origin, checkout]) rmSync(folder, { recursive: true });

  assertProved(await user.succeeds(join(prefix, 'bin/dsh-airlock'), ['--prove']));
});

test('the tarball runs a box from wherever it is unpacked', async (t) => {
  const user = await createNewUser(t);
  await user.succeeds('tar', ['-xf', await pack(user, 'TGZ', '.tar.gz'), '-C', user.home]);
  const bin = join(user.home, readdirSync(user.home).find((name) => name.startsWith('dsh-airlock-')), 'bin');
  const command = ['--workspace', user.workspace, '--exec', 'curl', '-s', 'https://api.deepseek.com/'];

  assert.match(await user.succeeds(join(bin, 'dsh-airlock'), command), /trap/);
});

if (process.platform === 'linux') {
  test("the .deb names what it needs, and passes the proof on the user's own dsh", async (t) => {
    const user = await createNewUser(t);
    const deb = await pack(user, 'DEB', '.deb');
    const system = temporaryFolder(t);
    assert.match(await user.succeeds('dpkg-deb', ['--field', deb, 'Depends']), /bubblewrap.*libevent.*libmbedtls/);
    await user.succeeds('dpkg-deb', ['--extract', deb, system]);
    const own = join(process.env.DSH_AIRLOCK_ROOT, 'dsh');
    await user.succeeds(join(system, 'usr/bin/dsh-airlock-get-dsh'), ['--dsh', own]);

    assertProved(await user.succeeds(join(system, 'usr/bin/dsh-airlock'), ['--prove']));
  });
}
