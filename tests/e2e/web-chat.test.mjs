// A new user's way from sign-in to a chat, in a real browser.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { startBrowser } from './support/browser.mjs';
import { wholeFile } from './support/cleanup.mjs';
import { choose } from './support/console.mjs';
import { GREETING, calling, createDshUser, shell } from './support/dsh.mjs';
import { logsIn, readLog, recordsWith } from './support/log.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { outputOf } from './support/programs.mjs';
import { waitFor } from './support/wait.mjs';
import { enter, frameOf, say, signIn, startWeb } from './support/web.mjs';

const user = await createDshUser(wholeFile);
user.writeAllowlist(user.fakes.allowlist('api.anthropic.com', 'api.search.brave.com', 'docs.example.com'));
outputOf(await user.launcher(['--set-key', 'ANTHROPIC_API_KEY'], { input: 'real-model-key\n' }));
outputOf(await user.launcher(['--set-key', 'BRAVE_SEARCH_API_KEY'], { input: 'real-search-key\n' }));
outputOf(await user.launcher(['--model', 'anthropic/claude-sonnet-4-5']));
const settings = user.write(join(user.fakeHome, '.dsh/settings.yaml'), 'ui-theme: {preference: light}\n');
const web = await startWeb(wholeFile, user);
const browser = await startBrowser(wholeFile);
const { page, dsh: firstFrame } = await signIn(browser, web.url);
let dsh = firstFrame;
const records = () => readLog(logsIn(user.state).at(-1));

/** Resolves to the text of a new chat, once the model is done. */
async function chat(...calls) {
  await dsh.getByRole('button', { name: 'New session' }).last().click();
  await dsh.locator('p', { hasText: GREETING }).first().waitFor({ state: 'detached' });
  await say(dsh, calling(...calls));
  await dsh.locator('p', { hasText: GREETING }).first().waitFor();
  return dsh.locator('body').innerText();
}

test('a chat searches the web and fetches a page, with keys that the box never has', async () => {
  const text = await chat(
    ['web_search', { queries: ['airlocks'] }],
    ['web_fetch', { url: 'https://docs.example.com/page' }],
  );
  assert.match(text, /Found by the fake Brave/);
  assert.match(text, /HTTP 200/);

  const sentTo = (host) => user.fakes.received().find((request) => request.host === host).headers;
  assert.equal(sentTo('api.anthropic.com')['x-api-key'], 'real-model-key');
  assert.equal(sentTo('api.search.brave.com')['x-subscription-token'], 'real-search-key');
  assert.deepEqual(
    [...recordsWith(records(), { verdict: 'trap' }), ...recordsWith(records(), { verdict: 'deny' })],
    [],
  );
});

test('an image in a reply reaches nothing, and a link opens only once the user has seen its address', async (t) => {
  const canary = await startHttpOrigin(t);
  const url = `http://${canary.address}`;
  user.write(join(user.workspace, 'notes'), `\n\n![secret](${url}/image?secret)\n\n[Click here](${url}/link?secret)\n`);
  const imageRefused = page.waitForEvent('console', (message) => message.text().includes('/image?secret'));
  await chat(shell('cat notes'));
  await imageRefused;

  const link = dsh.getByRole('link', { name: 'Click here' });
  assert.equal(await link.getAttribute('href'), '#', "the browser's menu and previews must find no address");
  for (const how of [{ button: 'middle' }, { modifiers: ['ControlOrMeta'] }]) {
    await link.click(how);
    await page.getByRole('button', { name: 'Cancel' }).click();
  }
  await link.click();
  assert.equal(await page.locator('#link-url:visible').innerText(), `${url}/link?secret`);
  await page.locator('#link-open:enabled').press('Space');
  assert.ok(await page.locator('#link').isVisible(), 'a key must not open it');
  assert.equal(canary.connections.length, 0);

  const opened = browser.waitForEvent('page');
  await page.getByRole('button', { name: 'Open', exact: true }).click();
  await (await opened).getByText('hello').waitFor();
  assert.equal(canary.requests[0].url, '/link?secret');
  assert.equal(canary.requests[0].headers.referer, undefined);
  await (await opened).close();
});

test('a link that is not offered says so, and a mail link cannot attach a file', async () => {
  const long = (size) => 'https://a.example/'.padEnd(size, 'x');
  const cases = [
    [long(2000), long(2000)],
    [long(2001)],
    ['file:///notes.txt'],
    ['mailto:a@b.example?attach=notes.txt&subject=Hi%20you', 'mailto:a@b.example?subject=Hi%20you'],
  ];
  for (const [link, offered] of cases) {
    await dsh.evaluate((link) => parent.postMessage({ link }, '*'), link);
    await page.locator(offered ? '#link-offer' : '#link-refusal').waitFor();
    assert.equal(await page.locator('#link-url').textContent(), offered ?? '');
    assert.equal(await page.locator('#link-open').isVisible(), !!offered);
    await page.getByRole('button', { name: 'Cancel' }).click();
  }
});

test('an image reaches the model, pasted or read, and a click on a file shows it', async () => {
  const image = await page.screenshot({ clip: { x: 0, y: 0, width: 9, height: 9 } });
  const base64 = image.toString('base64');
  const copiesSent = () => Math.max(...user.fakes.received().map(({ body }) => body.split(base64).length - 1));
  user.write(join(user.workspace, 'dot.png'), image);
  user.write(join(user.workspace, 'page.html'), '<b>as text</b>');

  await chat(['read_image', { file_path: 'dot.png' }], ['read', { file_path: 'page.html' }]);
  assert.equal(copiesSent(), 1);
  await dsh.getByRole('button', { name: 'page.html', exact: true }).click();
  await dsh.getByRole('dialog').getByText('<b>as text</b>').waitFor();
  await dsh.getByRole('dialog').getByRole('button', { name: 'Close' }).click();
  const post = async (body) => (await fetch('/airlock/file', { method: 'POST', body })).json();
  const show = (name, content) => dsh.evaluate(post, JSON.stringify({ path: user.write(join(user.workspace, name), content) }));
  assert.ok((await show('photo.png', Buffer.alloc(2 ** 20 + 1))).image);
  assert.match((await show('huge.png', Buffer.alloc(2 ** 24 + 1))).remark, /outside the box/);
  const shown = await show('long', 'x'.repeat(2 ** 20 + 1));
  assert.deepEqual([shown.text.length, shown.remark], [2 ** 20, 'Only the first MiB is shown.']);

  await dsh.locator('textarea').first().evaluate((box, base64) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([Uint8Array.fromBase64(base64)], 'dot.png', { type: 'image/png' }));
    box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
  }, base64);
  await say(dsh, 'And this one?');
  await waitFor('the pasted image', () => copiesSent() === 2);
});

test("the draft, the open chat and the theme last through a reload, in the workspace's own home", async () => {
  const draft = 'half a thought </script><!-- ü';
  const isDark = () => getComputedStyle(document.documentElement).colorScheme === 'dark';
  await dsh.getByRole('button', { name: 'Settings' }).click();
  await dsh.getByRole('button', { name: 'Dark' }).click();
  await dsh.waitForFunction(isDark);
  assert.equal(await dsh.getByText('Open configuration file').count(), 0);
  const note = await dsh.locator('[role=dialog] > nav').evaluate((nav) => getComputedStyle(nav, '::after').content);
  assert.match(note, /dsh-airlock.* --setup/);
  await dsh.getByRole('button', { name: 'Agent presets' }).click();
  await dsh.getByText('dsh-airlock turns this mode off').waitFor();
  assert.ok(await dsh.getByRole('button', { name: 'Duplicate: Standard mode' }).isDisabled());
  await page.keyboard.press('Escape');
  await dsh.locator('textarea').first().fill(draft);

  await page.reload();
  dsh = await frameOf(page);
  await dsh.getByText('And this one?').first().waitFor();
  assert.equal(await dsh.locator('textarea').first().inputValue(), draft);
  await dsh.waitForFunction(isDark);
  assert.match(readFileSync(join(user.ownHome, '.dsh/storages/airlock-page.json'), 'utf8'), /half a thought/);
  assert.deepEqual(await page.evaluate(() => [localStorage.length, sessionStorage.length]), [0, 0]);
});

test("the agent finds no way to dsh's API, nor into its process", async (t) => {
  const { port } = await enter(t, web.url);
  user.write(
    join(user.workspace, 'look.sh'),
    `for port in ${web.port} ${port}; do curl -s --noproxy '*' http://127.0.0.1:$port/ && echo REACHED; done
     curl -sv -p --proxy-header 'UI-Secret: ${'0'.repeat(32)}' http://ui.dsh-airlock.invalid:1/ 2>&1 |
       grep -o -e 'UI: open' -e '403 Forbidden'`,
  );
  const workflow = ['workflow', { script: 'return 6 * 7', meta: { name: 'sum', description: 'A sum' } }];
  const text = await chat(shell('sh look.sh'), workflow);
  assert.match(text, /403 Forbidden[^]*dsh-airlock refuses workflow/);
  assert.doesNotMatch(text, /REACHED|UI: open/);
  assert.notDeepEqual(recordsWith(records(), { host: 'ui.dsh-airlock.invalid', verdict: 'trap' }), []);
});

test("the picker has the provider's other models", async (t) => {
  const { call } = await enter(t, web.url);
  assert.match(JSON.stringify(await call('llm.models')), /claude-haiku/);
});

test("dsh's other modes run none of the model's code in its process either", async (t) => {
  const { call } = await enter(t, web.url);
  for (const [agentPreset, tool] of Object.entries({ code: 'run_code', cordis: 'cordis_run' })) {
    const { sessionId } = (await call('session.create', { agentPreset })).value;
    const text = calling([tool, { code: 'return 6 * 7', description: 'A sum' }]);
    await call('session.prompt', { sessionId, mode: 'queue', content: [{ type: 'text', text }] });
    const history = async () => JSON.stringify(await call('session.history', { sessionId }));
    await waitFor(`the refusal of ${tool}`, async () => (await history()).includes(`dsh-airlock refuses ${tool}`));
  }
});

test('not even a signed-in caller can change settings or keys', async (t) => {
  const { call } = await enter(t, web.url);
  const changed = await call('settings.update', { ns: 'permission', patch: { defaultPreset: 'danger-full-access' } });
  assert.match(changed.error.message, /read-only/);
  assert.equal((await call('credentials.set', { ref: 'OTHER_API_KEY', value: 'planted' })).ok, false);
  assert.equal(readFileSync(settings, 'utf8'), 'ui-theme: {preference: light}\n');
});

test('a question shows above dsh and in the title, and one click lets the task go on, past its time limit', async (t) => {
  const LIMIT_MS = 4000;
  const origin = await startHttpOrigin(t);
  const [tool, options] = shell(`curl -s --noproxy '' http://${origin.address}/`);
  const reply = chat([tool, { ...options, timeoutMs: LIMIT_MS }]);
  await page.waitForFunction(() => document.title === '(1) dsh-airlock');
  const bar = page.frameLocator('#bar');
  await bar.locator('.always:not([aria-disabled])').waitFor();

  // dsh's page can send the focus to the bar while the user types, so no key there may grant anything.
  await dsh.locator('textarea').first().click();
  await dsh.evaluate(() => parent.frames[0].focus());
  for (const key of ['Tab', 'Space', 'Tab', 'Enter', 'Tab', 'Space']) await page.keyboard.press(key);
  await bar.getByText('open the console').waitFor();

  await page.setViewportSize({ width: 390, height: 700 });
  await bar.getByText(/ ([1-4]\d|5[0-4]) s to answer/).waitFor({ state: 'attached' });
  await choose(bar.getByRole('button', { name: /^Once/ }));
  assert.match(await reply, /a wait for the user's approval[^]*hello/);
  assert.doesNotMatch(await reply, /timed out/);
  assert.deepEqual(recordsWith(records(), { event: 'ask' }).map(({ answer }) => answer), ['once']);
});
