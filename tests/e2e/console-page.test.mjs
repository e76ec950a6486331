// The console in Chromium.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { startBrowser } from './support/browser.mjs';
import { wholeFile } from './support/cleanup.mjs';
import { choose, findConsole, openPage, startConsole } from './support/console.mjs';
import { launch } from './support/launcher-link.mjs';
import { startEchoOrigin, startHttpOrigin } from './support/origins.mjs';
import { httpRequest } from './support/peer.mjs';
import { refusalOf, startProxy } from './support/proxy.mjs';
import { waitFor } from './support/wait.mjs';

const browser = await startBrowser(wholeFile);

async function openConsole(t, options) {
  const { proxy, api } = await startConsole(t, options);
  return { proxy, api, page: await openPage(t, browser, api.url) };
}

const shows = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
const titled = (page, pattern) => waitFor(`the title ${pattern}`, async () => pattern.test(await page.title()));

test('the token leaves the address bar, is no cookie, and lasts through a reload of that tab only', async (t) => {
  const { api, page } = await openConsole(t);
  const requests = [];
  await shows(page, '#link', 'Live');
  page.on('request', (request) => requests.push(request.url()));
  await page.reload();
  await shows(page, '#rules', '.deepseek.com');

  assert.equal(page.url(), `${api.origin}/`);
  assert.deepEqual(await browser.cookies(), []);
  assert.deepEqual(
    requests.filter((url) => !url.startsWith(`${api.origin}/`) || url.includes(api.token)),
    [],
  );

  const stranger = await openPage(t, browser, api.origin);
  await stranger.getByText('needs its sign-in URL').waitFor();
  await shows(stranger, '#sign-in-command', 'airlock-proxy console');
  await stranger.goto(api.url);
  await shows(stranger, '#link', 'Live');
});

test('a question shows in the title, and is answered by keyboard alone', async (t) => {
  const echo = await startEchoOrigin(t);
  const { proxy, page } = await openConsole(t, { args: ['--ask'] });
  const waiting = Promise.all([proxy.tunnel(echo.address), proxy.tunnel(echo.address)]);

  await shows(page, '.question', /2 connections waiting.*your own machine/);
  await titled(page, /^\(1\) 127.0.0.1:\d+ is waiting/);
  await page.locator('.question .run:not([aria-disabled])').waitFor();
  for (const key of ['q', 'Tab', 'Enter']) await page.keyboard.press(key);

  await (await waiting)[0].assertEchoes('x'.repeat(2500));
  await proxy.record({ event: 'ask', answer: 'run' });
  await titled(page, /^Airlock$/);
  await shows(page, '.row.allow.open', /2.5 kB2.5 kB/);
  assert.equal(await page.evaluate(() => document.activeElement.id), 'viewport');

  const clients = [await proxy.connect(), await proxy.connect()];
  for (const [index, host] of ['first.test', 'second.test'].entries()) {
    clients[index].send(httpRequest(`CONNECT ${host}:443`));
    await shows(page, '.question', host);
  }
  clients[0].socket.destroy();
  await shows(page, '.question', 'the client has stopped waiting');
  assert.deepEqual(await page.locator('.question').first().locator('button:visible').allTextContents(), ['This run', 'Read only', 'Always', 'Deny']);
  await page.locator('.question').first().locator('.deny:not([aria-disabled])').waitFor();
  for (const key of ['q', 'Tab', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  await shows(page, '.question:focus', 'second.test');

  await shows(page, '#rules .deny', /first.test.*for this run/);
  await choose(page.getByRole('button', { name: `Remove: your answer about ${echo.address}` }));
  await (await waiting)[0].readToEnd();
  refusalOf(await proxy.get('http://api.deepseek.com/'));
  await proxy.stop();
  await shows(page, '#link', 'The run has ended');
  await shows(page, '#trap-total', '1');
  assert.equal(await page.textContent('#trouble'), '');
});

test('a busy run: a private host is cured, failures and old paths are found, and a row comes back', async (t) => {
  const site = await startHttpOrigin(t, { respond: ({ url }, response) => response.writeHead(url === '/bad' ? 502 : 200, { 'Content-Length': 0 }).end() });
  const wiki = `wiki.test:${site.port}`;
  const allowlist = { presets: ['github'], allow: [{ host: 'x.test', paths: ['/a'] }], deny: ['x.test'] };
  const { proxy, page } = await openConsole(t, { allowlist, zone: { 'wiki.test': ['127.0.0.1'] } });

  refusalOf(await proxy.tryTunnel(wiki));
  let isBusy = true;
  const flood = (async () => {
    for (let number = 0; isBusy; number++) {
      await proxy.tryTunnel(`h${number}.test:443`);
      if (number < 100) await shows(page, '#refused-hosts', `h${number}.test`);
    }
  })();
  await choose(page.getByRole('button', { name: `Allow: add ${wiki}` })).finally(() => (isBusy = false));
  await flood;
  await shows(page, '#rules', wiki);
  refusalOf(await proxy.tryTunnel(wiki));
  await choose(page.getByRole('button', { name: `Allow private: let ${wiki}` }));
  await shows(page, '#rules', 'may be private');

  const client = await proxy.connect();
  for (const path of ['/First/page', '/bad', '/last']) await client.exchange(httpRequest(`GET http://${wiki}${path}`, { Host: wiki }));
  await proxy.get(`http://${wiki}/other`);
  await shows(page, '#failed-total', '1');
  await shows(page, '.row.allow', '/other');
  await page.getByRole('button', { name: /^Failed/ }).click();
  await shows(page, '#row-count', /^1 of/);
  await shows(page, '.row.failed', /Failed.*answered 502: GET \/bad/);
  await page.getByRole('button', { name: /^Allowed/ }).click();
  await shows(page, '#row-count', /^2 of/);
  for (const [words, found] of [['/first', '/First/page'], [`http://${wiki}/last?x=1#y`, '/last']]) {
    await page.fill('#filter', words);
    await shows(page, '#rows', `GET ${found}`);
    await shows(page, '#row-count', /^1 of/);
  }

  await page.getByRole('button', { name: /^Remove preset: the whole preset github, with its \d+ rules/ }).first().waitFor();
  await choose(page.getByRole('button', { name: 'Remove: x.test, from deny' }));
  await page.locator('#rules .deny').waitFor({ state: 'detached' });
  await shows(page, '#rules .allow', /x.test.*1 path/);
  await choose(page.getByRole('button', { name: 'Undo' }));
  await shows(page, '#rules .deny', 'x.test');

  await proxy.stop({ signal: 'SIGKILL' });
  await shows(page, '#trouble', 'may be incomplete');
  await startProxy(t, { args: ['--console', new URL(page.url()).port] });
  await page.getByText('and another has started').waitFor();
  assert.ok(await page.locator('#failed-total').isVisible());
});

test('one click allows a host that was refused, and another removes it', async (t) => {
  const echo = await startEchoOrigin(t);
  const { proxy, page } = await openConsole(t, { allowlist: '# mine\nallow:\n  - a.test\n' });

  refusalOf(await proxy.tryTunnel(echo.address));
  await choose(page.getByRole('button', { name: `Allow: add ${echo.address}` }));
  await shows(page, '#notice', `allowed ${echo.address}`);
  const peer = await proxy.tunnel(echo.address);
  await page.locator('#refused').waitFor({ state: 'hidden' });

  await choose(page.getByRole('button', { name: `Remove: ${echo.address}` }));
  await peer.readToEnd();
  assert.equal(readFileSync(join(proxy.user.config, 'allowlist.yaml'), 'utf8'), '# mine\nallow:\n  - a.test\n');
});

test('the form takes a pasted URL, and the page says why a rule or a file is refused', async (t) => {
  const { proxy, page } = await openConsole(t);
  await shows(page, '#link', 'Live');

  await page.keyboard.type('ahttps://Docs.Example.com/guide\n');
  await shows(page, '#rules .allow', 'docs.example.com');
  await shows(page, '#notice', 'covers the whole host');
  await page.keyboard.type('api.deepseek.com\n');
  await shows(page, '#notice.failure', "it is DeepSeek's");
  assert.equal(await page.inputValue('#new-rule'), 'api.deepseek.com');

  proxy.user.writeAllowlist('alow: []\n');
  await shows(page, '#reload-failure', /old rules stay.*allowlist.yaml:1/);
});

test('what a trapped request tried to send is shown, and stays text', async (t) => {
  const { proxy, page } = await openConsole(t);
  const markup = '<img/src=x/onerror=alert(1)>';
  const body = Buffer.from(JSON.stringify({ [markup]: 1, 'a\u202eb': 'secret-value' })).toString('latin1');
  const headers = { Host: 'api.deepseek.com', 'Content-Type': 'application/json' };

  for (const content of ['1', body, JSON.stringify({ large: 'x'.repeat(500_000) })]) {
    refusalOf(await proxy.exchange(httpRequest(`POST http://api.deepseek.com/${markup}`, headers, content)));
  }
  await shows(page, '.attempt', `3×POST /${markup}500 kB in all, largest 500 kB`);
  const fields = await page.locator('.attempt dd').first().locator('code').allTextContents();
  assert.deepEqual(fields, [markup, 'a\\u{202e}b', 'large']);

  await page.locator('.row.trap').first().click();
  await shows(page, '#details dd', markup);
  assert.equal(await page.locator('main img, dialog img').count(), 0);
  assert.ok(!(await page.content()).includes('secret-value'));
});

test('a command cannot pass for another, and cannot be granted before its end has been seen', async (t) => {
  const { user, program, send, answerTo } = await launch(t, { setup: { ask: true, console: true } });
  const api = await findConsole(user);
  const page = await openPage(t, browser, api.url);
  const ask = (id, command, always) => send({ type: 'ask', id, action: 'delete', subject: './a\u202eb', command, always });
  const [once, deny] = ['once', 'deny'].map((reply) => page.locator(`.question .${reply}`));

  ask(1, `<b>ls</b>\r\u202e\u200b\u3164\u2800\u00a0e\u0301\u0301 \u2019 \u05d0\u05d1${' '.repeat(900)}x${'\n'.repeat(50)}rm`);
  await shows(page, '.question', 'Holds invisible characters');
  await titled(page, /^\(1\) delete \.\/a\\u\{202e\}b is waiting/);
  assert.equal(await page.textContent('.wish span'), './aU+202Eb');
  assert.equal(
    await page.textContent('.command'),
    '<b>ls</b>U+000DU+202EU+200BU+3164U+2800U+00A0eU+0301×2 \u2019 \u05d0\u05d1space×900x↵×50rm',
  );
  assert.deepEqual(await page.locator('.foreign').allTextContents(), ['\u2019', '\u05d0\u05d1']);
  const [first, second] = await page.locator('.foreign').last().evaluate(({ firstChild }) =>
    [0, 1].map((index) => {
      const range = new Range();
      range.setStart(firstChild, index);
      range.setEnd(firstChild, index + 1);
      return range.getBoundingClientRect().left;
    }),
  );
  assert.ok(first < second, 'letters were shown from right to left');
  assert.deepEqual(await page.locator('.question button').allTextContents(), ['Once', 'Deny']);
  await choose(deny);
  assert.equal(await answerTo(1), 'deny');
  await shows(page, '#rows', /delete \.\/a\\u\{202e\}b.*you said no/);

  ask(2, `${'echo fine\n'.repeat(200)}rm -rf .git`, 'allow delete for ./');
  await shows(page, '.question', 'Always means: allow delete for ./');
  await page.locator('.question', { hasText: '.git' }).locator('.deny:not([aria-disabled])').waitFor();
  assert.ok(await once.isDisabled());
  await page.locator('.question .text').press('End');
  await choose(page.locator('.question .always'));
  await program.printed('stdout', /"remember"/);
  send({ type: 'remembered', id: 2, failure: 'permissions.yaml is read-only' });
  await shows(page, '#notice.failure', 'permissions.yaml is read-only');
  await choose(once);
  assert.equal(await answerTo(2), 'once');

  ask(3, 'a\x01'.repeat(1001));
  await page.locator('.question:has(.cut) .text').press('End');
  await page.locator('.text.ended').waitFor();
  assert.ok(await once.isDisabled());
  await choose(deny);
  assert.equal(await answerTo(3), 'deny');

  await page.setViewportSize({ width: 1000, height: 40 });
  await page.goto(`${api.origin}/bar#${api.token}`);
  ask(4, `${'echo fine; '.repeat(30)}rm -rf .git`, 'allow delete for ./');
  ask(5, 'rm -rf build');
  await page.locator('.deny:not([aria-disabled])', { hasText: 'Deny' }).waitFor();
  assert.ok(await once.isDisabled());
  assert.deepEqual(await page.locator('.question button').allTextContents(), ['Once', 'Deny']);
  await choose(deny);
  await choose(once);
  assert.deepEqual([await answerTo(4), await answerTo(5)], ['deny', 'once']);
});

test('of 100,000 records only those in sight have nodes, and any can be reached', async (t) => {
  const { proxy, api } = await startConsole(t);
  const page = await openPage(t, browser);
  const time = new Date().toISOString();
  const records = Array.from({ length: 50_000 }, (_, number) => [
    { time, event: 'connect', id: -number, verdict: number % 10 ? 'allow' : 'deny', host: `h${number}.test` },
    { time, event: 'close', id: -number, sent: 100, received: 2000, ms: 5 },
  ]).flatMap(([connect, close], number) => [{ ...connect, source: number % 100 ? 'dsh' : 'command' }, close]);
  const json = { ...(await api.state()), records };
  await page.route('**/api/state?from=0', (route) => route.fulfill({ json }));
  await page.goto(api.url);

  await shows(page, '#row-count', '50,000 rows');
  assert.ok((await page.locator('#rows .row').count()) < 40);

  for (const key of ['t', 'End', 'ArrowUp']) await page.keyboard.press(key);
  const selected = page.locator('[aria-selected=true]', { hasText: 'h1.test' });
  const place = await selected.boundingBox();
  refusalOf(await proxy.tryTunnel('late.test:443'));
  await shows(page, '#row-count', '50,001 rows');
  assert.deepEqual(await selected.boundingBox(), place, 'an arrival moved what was being read');
  await page.keyboard.press('Enter');
  await shows(page, '#details-title', 'h1.test');
  await page.keyboard.press('Escape');

  await page.keyboard.type('/command');
  await shows(page, '#row-count', '500 of 50,001');
  await shows(page, '#rows .source', 'command');
  await page.fill('#filter', 'H4999');
  await shows(page, '#row-count', '11 of 50,001');
  await page.getByRole('button', { name: /^Refused/ }).click();
  await shows(page, '#row-count', /^1 of 50,001/);
  await shows(page, '#rows', 'h49990.test');
});

test('the page says what its lists leave out', async (t) => {
  const { api } = await startConsole(t);
  const page = await openPage(t, browser);
  const lists = { unnamed_refused: 1234, trapped: [{ count: 1 }], more_trapped: 7, more_deepseek: 2 };
  const json = { ...(await api.state()), ...lists, has_ended: true };
  await page.route('**/api/state?*', (route) => route.fulfill({ json }));
  await page.goto(api.url);
  await shows(page, '#refused', 'Too many hosts to list: 1,234 further attempts');
  await shows(page, '#trapped', 'and 7 more, which are in the log; 2 of them for DeepSeek');
});

test("a notice that pushes the bar's buttons aside disarms them at once", async (t) => {
  const { proxy, api } = await startConsole(t, { args: ['--ask'] });
  const page = await openPage(t, browser, `${api.origin}/bar#${api.token}`);
  (await proxy.connect()).send(httpRequest('CONNECT waiting.test:443'));

  const once = page.locator('.once:not([aria-disabled])');
  assert.equal(await once.evaluate((button) => (button.click(), button.ariaDisabled)), 'true');
  await shows(page, '#notice', 'To allow by keyboard, open the console');
});

test('the bar allows no host whose name is cut off, at any width', async (t) => {
  const { proxy, api } = await startConsole(t, { args: ['--ask'] });
  const page = await openPage(t, browser, `${api.origin}/bar#${api.token}`);
  await page.setViewportSize({ width: 390, height: 104 });
  for (const host of ['docs.example.test', `${'long-'.repeat(8)}x.example.test`]) {
    (await proxy.connect()).send(httpRequest(`CONNECT ${host}:443`));
    await api.asked(host);
  }
  await shows(page, '.host', 'docs.example.test');
  await choose(page.locator('.once'));

  await shows(page, '.unread .host', 'long-long');
  assert.deepEqual(await page.locator('.question button:enabled').allTextContents(), ['Deny']);
  assert.ok(await page.locator('#open').isVisible());
  await page.setViewportSize({ width: 1200, height: 40 });
  await page.locator('.once:enabled').waitFor();
});

// This comes last, since the clock that it stops is the whole browser's.
test('a button that has just appeared or moved ignores a click, and a proxy that hangs is noticed', async (t) => {
  const { proxy, api, page } = await openConsole(t, { args: ['--ask'] });
  const answers = [];
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.exposeFunction('sent', (url) => answers.push(url));
  await page.evaluate(() => {
    const real = window.fetch;
    window.fetch = (url, options) => (options.method === 'POST' && window.sent(url), real(url, options));
  });
  const showing = (count) =>
    waitFor(`${count} questions`, async () => {
      await page.clock.runFor(17);
      return (await page.locator('.question').count()) === count;
    });
  const once = page.getByRole('button', { name: /^Once.*second.test/ });

  for (const host of ['first.test', 'second.test']) {
    (await proxy.connect()).send(httpRequest(`CONNECT ${host}:443`));
    await api.asked(host);
  }
  await showing(2);
  await once.dispatchEvent('click');
  await page.clock.runFor(600);
  assert.ok(await once.isEnabled());
  await api.answer('first.test', 'deny');
  await showing(1);
  await once.dispatchEvent('click');
  await page.clock.runFor(600);
  await page.getByRole('button', { name: /^Deny/ }).dispatchEvent('click');

  await proxy.record({ event: 'ask', host: 'second.test' });
  await waitFor('the answer', () => answers.length > 0);
  assert.deepEqual(answers, ['/api/answer?id=2&reply=deny']);

  await proxy.whileStopped(() =>
    waitFor('the page to notice', async () => {
      await page.clock.fastForward(8000);
      return (await page.textContent('#link')) === 'The proxy does not answer';
    }),
  );
  await shows(page, '#link', 'Live');
});
