// The web UI has the sessions of its workspace: all of them, and no others.
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { startBrowser } from './support/browser.mjs';
import { wholeFile } from './support/cleanup.mjs';
import { GREETING, createDshUser } from './support/dsh.mjs';
import { outputOf } from './support/programs.mjs';
import { writeStoredHome } from './support/stored.mjs';
import { ownHomeOf } from './support/user.mjs';
import { waitFor } from './support/wait.mjs';
import { enter, say, signIn, startWeb } from './support/web.mjs';

const browser = await startBrowser(wholeFile);

async function open(t, user, workspace) {
  const web = await startWeb(t, user, [...user.localModel, '--workspace', workspace, '--web']);
  const { call } = await enter(t, web.url);
  const { items, archivedSessionIds } = (await call('workspace.list')).value;
  const sessions = (await call('session.list')).value.items;
  const titleOf = (id) => sessions.find(({ sessionId }) => sessionId === id).projections?.values.title;
  assert.deepEqual(
    items.map(({ path }) => path),
    [workspace],
  );
  assert.equal(sessions.length, items[0].sessionIds.length);

  async function chat(title) {
    const { sessionId } = (await call('session.create', { workspaceId: items[0].workspaceId })).value;
    await call('session.prompt', { sessionId, mode: 'queue', content: [{ type: 'text', text: 'Hello.' }] });
    await call('session.rename', { sessionId, title });
    await waitFor('the reply', async () =>
      JSON.stringify(await call('session.history', { sessionId })).includes('turn/end'),
    );
  }
  return { ...web, chat, titles: items[0].sessionIds.map(titleOf).sort(), archived: archivedSessionIds.map(titleOf) };
}

test('the sessions of release 0.1.0 open as before, each in its own workspace, and go on', async (t) => {
  const user = await createDshUser(t);
  const { acme, beta } = writeStoredHome(user);
  outputOf(
    await user.launcher([...user.localModel, '--workspace', acme, '--ephemeral', '--run', 'headless', 'Hello.']),
  );

  const web = await open(t, user, acme);
  assert.deepEqual([web.titles, web.archived], [['Acme archive', 'Acme plans'], ['Acme archive']]);
  const { dsh } = await signIn(browser, web.url);
  await dsh.getByText('Acme plans').first().click();
  await dsh.getByText('Tell me of the Acme plans.').waitFor();
  await say(dsh, 'And then?');
  await dsh.locator('p', { hasText: GREETING }).nth(1).waitFor();
  assert.match(user.fakes.received().at(-1).body, /Tell me of the Acme plans[^]*And then\?/);
  assert.equal((await user.run('grep', ['-r', 'Beta', ownHomeOf(user.fakeHome, acme)])).status, 1);

  await dsh.locator('textarea').first().fill('An Acme draft');
  const next = await open(t, user, beta);
  assert.deepEqual(next.titles, ['Beta plans']);
  const { dsh: nextFrame } = await signIn(browser, next.url);
  assert.doesNotMatch(await nextFrame.evaluate(() => JSON.stringify(localStorage)), /Acme/);
  assert.deepEqual(readdirSync(join(user.fakeHome, '.dsh/sessions')), []);
});

test('after a chat in another folder the message box works, and runs side by side lose no session from the list', async (t) => {
  const user = await createDshUser(t);
  const other = join(user.home, 'other');
  mkdirSync(other);
  await (await open(t, user, user.workspace)).program.stop('SIGINT');
  const runs = await Promise.all([user.workspace, user.workspace, other].map((folder) => open(t, user, folder)));
  for (const [index, run] of runs.entries()) await run.chat(`Chat ${index}`);
  await Promise.all(runs.map(({ program }) => program.stop('SIGINT')));

  assert.deepEqual((await open(t, user, other)).titles, ['Chat 2']);
  const web = await open(t, user, user.workspace);
  assert.deepEqual(web.titles, ['Chat 0', 'Chat 1']);
  const { dsh } = await signIn(browser, web.url);
  await say(dsh, 'A new chat.');
  await waitFor('the message', () => user.fakes.received().some(({ body }) => body.includes('A new chat.')));
});
