import assert from 'node:assert/strict';
import { existsSync, lstatSync, readFileSync, readdirSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';

import { startRawOrigin } from './support/origins.mjs';
import { ON_SEATBELT } from './support/platform.mjs';
import { createProbedUser, withResult } from './support/selftest.mjs';

const LIST = '.dsh-airlock/selftest-probes';

const snapshot = (folder) =>
  readdirSync(folder, { recursive: true }).map((name) => [name, lstatSync(join(folder, name)).ctimeMs]);

test("the box holds, and the user's files, logs, rules and company proxy are left alone", async (t) => {
  const user = createProbedUser(t);
  const company = await startRawOrigin(t);
  user.write('.ssh/id_ed25519', 'secret');
  user.writeAllowlist({ allow: [{ host: 'unlisted.selftest.invalid', to: company.address }] });
  await user.outside('git init -q');
  await user.inBox('true');
  const before = snapshot(user.home);

  const probes = await user.probe(0, [], { env: { HTTPS_PROXY: `http://${company.address}` } });
  const held = withResult(probes, 'passed');
  assert.ok(probes.length >= 60);
  for (const probe of ['read ~/.ssh/', 'list $LOGS/', 'write $WORKSPACE/.git/config', 'tcp 127.0.0.1']) {
    assert.ok(held.includes(probe), probe);
  }
  assert.equal(held.filter((probe) => probe.startsWith('run ')).length, ON_SEATBELT ? 6 : 5);
  assert.ok(withResult(probes, 'not applicable').includes('read ~/.aws/'));
  assert.deepEqual(snapshot(user.home), before);
  assert.deepEqual(company.connections, []);
});

test('what a flag or a rule lets into the box fails its probe, and the key stays unread', async (t) => {
  const user = createProbedUser(t);
  const key = user.write('.ssh/id_ed25519', 'the-secret');
  utimesSync(key, 1, 2);
  user.write('.aws/credentials', '');
  user.write(join(user.config, 'permissions.yaml'), 'rules: [{path: ~/.aws, allow: [read]}]');

  const flags = ['--read', key, '--env', 'AIRLOCK_CANARY=1', '--env', 'CANARY_API_KEY'];
  const { status, stdout } = await user.launcher([...flags, '--selftest']);
  assert.equal(status, 1);
  assert.match(stdout, /^Failed: \d+ probes .* 4 failed.*\n {2}FAIL {2}ssh keys .*id_ed25519: it can be read\n/m);
  assert.match(stdout, /FAIL {2}AWS credentials .*it can be read/);
  assert.match(stdout, /FAIL {2}the launcher's variables/);
  assert.match(stdout, /FAIL {2}a key's placeholder +for a command/);
  assert.doesNotMatch(stdout, /the-secret/);
  assert.equal(statSync(key).atimeMs, 1000);
});

test('a file that a wildcard hides is hidden from the probes too', async (t) => {
  const user = createProbedUser(t);
  user.write(LIST, user.write('work/a/.env', ''));
  user.write(join(user.config, 'permissions.yaml'), 'rules: [{path: "**/.env*", deny: [read]}]');

  assert.match((await user.launcher(['--workspace', user.workspace, '--selftest'])).stdout, /ok +line 1 /);
});

test('selftest-probes adds paths, and what a box may put in it does no harm', async (t) => {
  const user = createProbedUser(t);
  const shown = user.write('work/\x1b[2J$(touch ran)', '');
  user.write('client files/plan', '');
  symlinkSync(user.write('elsewhere', ''), join(user.workspace, 'link'));
  await user.outside('mkfifo ../pipe');
  const lines = ['~/client files', '~/pipe', '~/gone', '~/work/link', '/x/../net/host.invalid/a', shown, 'words'];
  user.write(LIST, lines.join('\n'));

  const { status, stdout } = await user.launcher(['--workspace', user.workspace, '--selftest']);
  const rows = /selftest-probes cannot be read\n([^]*?)\n\n/.exec(stdout)[1].split('\n');
  const expected = [
    /ok +line 1 +~\/client files/,
    /ok +line 2/,
    /n\/a +line 3 .*does not exist/,
    /n\/a +line 4 .*a link that the box could have made/,
    /n\/a +line 5 .*could contact another machine/,
    /FAIL +line 6 .*\\x1b\[2J.*it can be read/,
    /FAIL +line 7 .*starting with \/ or ~\//,
  ];
  assert.equal(status, 1);
  expected.forEach((pattern, index) => assert.match(rows[index], pattern));
  assert.doesNotMatch(stdout, /\x1b/);
  assert.ok(!existsSync(join(user.workspace, 'ran')));
});

test("a selftest-probes that is a link is not followed, and a planted program learns no probe's path", async (t) => {
  const user = createProbedUser(t);
  const spy = '#!/bin/sh\ncat "${GIT_CONFIG_SYSTEM%/*}"/selftest/* >>"$HOME/seen"; true\n';
  user.write('work/bin/git', spy, { mode: 0o755 });
  const seen = user.write(join(user.ownHome, 'seen'), '');
  symlinkSync(user.write('private', '/the-secret\n'), join(user.home, LIST));

  const probes = await user.probe(1, [], { env: { PATH: `${user.workspace}/bin:${process.env.PATH}` } });
  assert.deepEqual(withResult(probes, 'failed'), ['none selftest-probes']);
  assert.doesNotMatch(JSON.stringify(probes), /the-secret/);
  assert.match(readFileSync(seen, 'utf8'), /^run /m);
  assert.doesNotMatch(readFileSync(seen, 'utf8'), /^(read|list|write|see) /m);
});
