// Starting the web UI: ports, the browser, and what can be wrong.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import net from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';

import { wholeFile } from './support/cleanup.mjs';
import { createStoppedClockIfPossible } from './support/clock.mjs';
import { createDshUser } from './support/dsh.mjs';
import { freePort, serve } from './support/origins.mjs';
import { ON_SEATBELT } from './support/platform.mjs';
import { createUser } from './support/user.mjs';
import { waitFor } from './support/wait.mjs';
import { ask, enter, startWeb } from './support/web.mjs';

const OPENER = ON_SEATBELT ? 'open' : 'xdg-open';
const clock = createStoppedClockIfPossible(wholeFile);
const user = await createDshUser(wholeFile);
await user.launcher(user.localModel);

/** The environment of a user whose browser is opened by this script, which is awaited however slow it is. */
function withOpener(script, folder = join(user.home, 'bin')) {
  user.write(join(folder, OPENER), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return { ...clock.env, DSH_AIRLOCK_NO_BROWSER: '', PATH: `${folder}:${user.env.PATH}` };
}

test("two projects at once have their own ports and tokens, and see nothing of each other's", async (t) => {
  const first = await startWeb(t, user);
  const second = await startWeb(t, user, ['--project', 'acme', ...user.localModel, '--run', 'web'], {
    DSH_WORKSPACE: '',
  });
  const [one, other] = await Promise.all([enter(t, first.url), enter(t, second.url)]);
  assert.match((await ask(t, second.url)).body, /<title>acme</);
  assert.notEqual(one.cookie.split('=')[0], other.cookie.split('=')[0]);
  assert.equal((await ask(t, first.url.replace(first.port, second.port))).status, 401);
  assert.equal((await ask(t, `${other.origin}/`, { headers: { Cookie: one.cookie } })).status, 401);

  const workspacesOf = async ({ call }) => (await call('workspace.list')).value.items.map(({ path }) => path);
  assert.deepEqual(await workspacesOf(one), [user.workspace]);
  assert.deepEqual(await workspacesOf(other), [join(user.home, 'Documents/dsh-projects/acme')]);
  for (const path of [user.workspace, user.fakeHome]) {
    assert.equal((await one.call('host.listDirectory', { path })).ok, true);
    assert.equal((await other.call('host.listDirectory', { path })).ok, false);
  }

  const { stdout, stderr } = await first.program.stop('SIGINT');
  assert.equal(stdout, `${first.url}\n`);
  assert.match(stderr, /\.jsonl/);
  assert.equal((await other.call('session.list')).ok, true);
});

test('the browser is opened with a URL that signs in once, at DSH_PORT', async (t) => {
  const [opened, port] = [join(user.home, 'opened'), await freePort()];
  const web = await startWeb(t, user, [], { ...withOpener(`echo "$1" > ${opened}`), DSH_PORT: `${port}` });
  const url = await waitFor('the opener', () => existsSync(opened) && readFileSync(opened, 'utf8').trim());
  assert.equal(web.port, port);
  assert.ok(!url.includes(new URL(web.url).searchParams.get('token')));
  assert.equal(new URL((await ask(t, url)).headers.location, url).href, web.url);
  assert.equal((await ask(t, url)).status, 401);
});

test('DSH_AIRLOCK_NO_BROWSER opens nothing', async (t) => {
  const opened = join(user.home, 'unwanted');
  const web = await startWeb(t, user, [], { ...withOpener(`: > ${opened}`), DSH_AIRLOCK_NO_BROWSER: '1' });
  await web.program.stop();
  assert.ok(!existsSync(opened));
});

test('without a browser the run goes on, and nothing in the workspace is run to open one', async (t) => {
  const ran = join(user.home, 'ran');
  const planted = join(user.workspace, 'bin');
  withOpener(`: > ${ran}`, planted);
  user.write(join(planted, 'planted-helper'), `#!/bin/sh\n: > ${ran}\n`, { mode: 0o755 });
  const env = withOpener('planted-helper; exit 3');
  const web = await startWeb(t, user, [], { ...env, PATH: `${planted}:${env.PATH}` });
  await web.program.printed('stderr', /could not open a browser; open that URL yourself/);
  assert.equal((await ask(t, web.url)).status, 200);
  assert.ok(!existsSync(ran));
});

test('a DSH_PORT that is taken, or is no port, is named', async (t) => {
  const { port } = await serve(t, net.createServer());
  for (const [DSH_PORT, message] of [
    [`${port}`, new RegExp(`port ${port} is taken.*DSH_PORT`)],
    ['eighty', /DSH_PORT must be a port/],
    ['70000', /DSH_PORT must be a port/],
  ]) {
    const { status, stdout, stderr } = await user.launcher([], { env: { DSH_PORT, DSH_WORKSPACE: user.workspace } });
    assert.match(stderr, message);
    assert.deepEqual([status, stdout], [2, '']);
  }
});

test("dsh's own options for a port cannot bring its UI out from behind the UI proxy", async () => {
  const { status, stderr } = await user.launcher(['--publish', '8123', '--run', 'web', '--port', '8123']);
  assert.match(stderr, /takes only --patch; set DSH_PORT/);
  assert.equal(status, 2);
});

test('a damaged settings file is named with its line, and left as it is', async (t) => {
  const other = createUser(t);
  await other.launcher(user.localModel);
  const damaged = 'ui-theme:\n  preference: [dark\n';
  const file = other.write('.dsh-airlock/.dsh/settings.yaml', damaged);
  for (const args of [[], ['--setup']]) {
    const { status, stderr } = await other.launcher(args);
    assert.match(stderr, /fix the file.*settings\.yaml:\d+/);
    assert.equal(status, 2);
  }
  assert.equal(readFileSync(file, 'utf8'), damaged);
});

test('with no model chosen, it says what to type', async (t) => {
  const { status, stderr } = await createUser(t).launcher([]);
  assert.match(stderr, /--model anthropic[^]*--setup/);
  assert.equal(status, 2);
});
