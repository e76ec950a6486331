// dsh-airlock --ask: the console beside a real box.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';

import { createBoxUser } from './support/box.mjs';
import { startBrowser } from './support/browser.mjs';
import { wholeFile } from './support/cleanup.mjs';
import { choose, findConsole, openPage } from './support/console.mjs';
import { GREETING, calling, createDshUser, shell } from './support/dsh.mjs';
import { assertRecord, recordsWith } from './support/log.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { LAUNCHER, outputOf } from './support/programs.mjs';
import { temporaryFolder } from './support/user.mjs';
import { waitFor } from './support/wait.mjs';

const browser = await startBrowser(wholeFile);
const fetchThroughProxy = (address) => `curl -sS --noproxy "" http://${address}/`;

/** Stands in for the system's opener. `opened()` resolves to the URL that it was given. */
function addOpener(t, user) {
  const file = join(temporaryFolder(t), 'url');
  for (const name of ['open', 'xdg-open']) {
    user.write(join(dirname(file), name), `#!/bin/sh\necho "$1" >${file}.new; mv ${file}.new ${file}`, { mode: 0o755 });
  }
  return {
    env: { DSH_AIRLOCK_NO_BROWSER: '', PATH: `${dirname(file)}:${user.env.PATH}` },
    opened: () => waitFor('a browser', () => existsSync(file) && readFileSync(file, 'utf8').trim()),
  };
}

test("an agent's task goes on after one click for a host that waits, and one command for a refused one", async (t) => {
  const [user, site, other] = [await createDshUser(t), await startHttpOrigin(t), await startHttpOrigin(t)];
  const { env, opened } = addOpener(t, user);
  const log = join(user.home, 'turn.jsonl');
  const task = calling(
    shell(`${fetchThroughProxy(site.address)} > fetched.txt
      until ${fetchThroughProxy(other.address)} --fail >> fetched.txt; do sleep 0.1; done`),
  );
  const words = [...user.localModel, '--ask', '--workspace', user.workspace, '--log', log];
  const run = user.start(LAUNCHER, [...words, '--run', 'headless', task], { env });
  run.child.stdin.end();

  const page = await openPage(t, browser, await opened());
  const always = page.getByRole('button', { name: `Always: add to the allowlist ${site.address}` });
  await always.waitFor({ timeout: 90_000 });
  assert.equal(site.connections.length, 0);

  const thief = await openPage(t, browser, await opened());
  await thief.getByText('needs its sign-in URL').waitFor();
  await thief.close();
  await choose(always);

  await choose(page.getByRole('button', { name: `Deny: until this run ends, refuse ${other.address}` }));
  await page.locator('.row.deny', { hasText: other.address }).first().waitFor();
  assert.equal(other.connections.length, 0);
  outputOf(await user.launcher(['allow', other.address]));

  assert.match(outputOf(await run.ended()), new RegExp(GREETING));
  assert.equal(readFileSync(join(user.workspace, 'fetched.txt'), 'utf8'), 'hellohello');
  assert.equal(recordsWith(user.records(), { event: 'start' }).length, 1);
  assertRecord(user.records(), { event: 'ask', port: site.port, answer: 'always' });
  assert.match(outputOf(await user.proxy(['check', site.address])), /^allow/);
});

test('the page shows tokens and a limit that is hit, and the run is not idle while it is open', async (t) => {
  const user = createBoxUser(t);
  const model = await startHttpOrigin(t, { respond: (_, response) => response.end('{"usage":{"input_tokens":1200,"output_tokens":34}}') });
  const script = `until [ -e go ]; do echo >>waiting; sleep 0.1; done
    curl -s -d '{"model":"small"}' http://model.test/v1/messages; sleep 2; touch alive; sleep 60`;
  user.writeAllowlist({ allow: [{ host: 'model.test:80', to: model.address }] });

  const run = user.startBox(script, { flags: ['--ask', '--limit', 'tokens=1k', '--limit', 'idle=1s'] });
  const page = await openPage(t, browser, (await findConsole(user)).url);
  user.write('work/go', '');
  await page.locator('#tokens', { hasText: /small.*1,200 in, 34 out, 1 call/ }).waitFor();
  await page.locator('#limits', { hasText: 'tokens=1000' }).waitFor();
  await waitFor('the command to go on', () => existsSync(join(user.workspace, 'alive')));
  await page.close();
  assert.equal((await run.ended()).status, 124);
});

test('the box is never shown the URL, and cannot reach the console even with it and a rule', async (t) => {
  const user = createBoxUser(t);
  const script = `read port token
    cat "${user.state}"/consoles/* && echo read
    env | grep -q "$token" && echo told
    for bypass in "" "*"; do
      curl -s --noproxy "$bypass" -H "Authorization: Bearer $token" "http://localhost:$port/api/state" || true
    done`;
  const run = user.startBox(script, { flags: ['--ask'] });
  const api = await findConsole(user);

  await api.edit('allow', `localhost:${api.port}`);
  run.child.stdin.end(`${api.port} ${api.token}\n`);

  const result = await run.ended();
  assert.match(outputOf(result), /^{"error".*leads back to the proxy/);
  assert.doesNotMatch(result.stdout, /questions/);
  assert.match(result.stderr, /dsh-airlock console/);
  assert.doesNotMatch(result.stderr, /http:/);
});

test('an allowlist that the box could write is not edited, but questions are answered', async (t) => {
  const [user, site] = [createBoxUser(t), await startHttpOrigin(t)];
  const file = user.write('work/rules.yaml', 'allow: []\n');
  const flags = ['--ask', '--allowlist', file];
  const run = user.startBox(fetchThroughProxy(site.address), { flags });
  const api = await findConsole(user);
  const page = await openPage(t, browser, api.url);

  assert.match((await api.answer(site.address, 'always')).error.message, /read only when the run starts/);
  await page.locator('.question').waitFor();
  assert.deepEqual(await page.locator('.question button').allTextContents(), ['Once', 'This run', 'Deny']);
  await choose(page.getByRole('button', { name: /^Once/ }));
  assert.equal(outputOf(await run.ended()), 'hello');
  assert.equal(readFileSync(file, 'utf8'), 'allow: []\n');
});
