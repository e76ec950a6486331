// Who gets through the UI proxy, and what a hostile dsh can do through it to a real browser.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import net from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';

import { startBrowser } from './support/browser.mjs';
import { wholeFile } from './support/cleanup.mjs';
import { createDshUser } from './support/dsh.mjs';
import { serve as listen, startHttpOrigin } from './support/origins.mjs';
import { connect, httpRequest } from './support/peer.mjs';
import { waitFor } from './support/wait.mjs';
import { CALLS, HINTS, NAVIGATIONS, REQUESTS } from './support/ways-out.mjs';
import { addPuppet, ask, enter, pageWith, signIn, startWeb } from './support/web.mjs';

const user = await createDshUser(wholeFile);
await user.launcher(user.localModel);
const serve = addPuppet(user);
const web = await startWeb(wholeFile, user);
const dsh = await enter(wholeFile, web.url);
const askDsh = (t, path, headers) => ask(t, dsh.origin + path, { headers: { Cookie: dsh.cookie, ...headers } });

test('without the token both ports answer 401', async (t) => {
  const page = new URL(web.url).origin;
  const wrong = '0'.repeat(32);
  for (const url of [
    `${page}/`,
    `${page}/api/session.list`,
    `${page}/?token=${wrong}`,
    `${page}/?token=`,
    `${page}/?ticket=`,
  ]) {
    assert.equal((await ask(t, url, { headers: { Cookie: dsh.cookie } })).status, 401, url);
  }
  assert.equal((await ask(t, `${dsh.origin}/`)).status, 401);
  assert.equal((await ask(t, dsh.entry.replace(/\w+$/, wrong))).status, 401);
  assert.equal((await askDsh(t, '/', { Cookie: dsh.cookie.replace(/\w+$/, wrong) })).status, 401);
  assert.equal((await askDsh(t, '/')).status, 200);
});

test('another Host or Origin is refused, token or not', async (t) => {
  for (const headers of [
    { Host: 'rebound.example' },
    { Host: undefined },
    { Origin: 'http://127.0.0.1:1' },
    { Origin: 'null' },
  ]) {
    assert.equal((await ask(t, web.url, { headers })).status, 403);
    assert.equal((await askDsh(t, '/', headers)).status, 403);
  }
  assert.equal((await askDsh(t, '/', { 'Sec-Fetch-Site': 'same-site', 'Sec-Fetch-Dest': 'script' })).status, 403);
  assert.equal((await ask(t, web.url, { headers: { Origin: dsh.origin } })).status, 403);
});

test('dsh is never a page of its own', async (t) => {
  const response = await askDsh(t, '/', { 'Sec-Fetch-Site': 'none', 'Sec-Fetch-Dest': 'document' });
  assert.equal(response.status, 403);
  assert.match(response.body, /only inside the page/);
});

test('each request on a connection is checked', async (t) => {
  const peer = await connect(t, dsh.port);
  const Host = `127.0.0.1:${dsh.port}`;
  assert.equal((await peer.exchange(httpRequest('GET /', { Host, Cookie: dsh.cookie }))).status, 200);
  assert.equal((await peer.exchange(httpRequest('GET /', { Host }))).status, 401);
});

test("dsh sees no cookie, neither ours nor another server's", async (t) => {
  const { body } = await askDsh(t, '/puppet/headers', { Cookie: `theirs=1; ${dsh.cookie}; more=2`, 'X-Kept': 'yes' });
  assert.deepEqual(JSON.parse(body), { host: `127.0.0.1:${dsh.port}`, 'x-kept': 'yes' });
});

test('no header that makes a browser act comes through, even in an interim response', async (t) => {
  const names = ['Location', 'Refresh', 'Link', 'Set-Cookie', 'Report-To', 'Reporting-Endpoints', 'NEL', 'Alt-Svc'];
  const head = [...names, 'Content-Security-Policy', 'Connection-Allowlist', 'Content-Type']
    .map((name) => `${name}: planted\r\n`)
    .join('');
  serve(
    'acts',
    `HTTP/1.1 103 Early Hints\r\n${head}\r\n${pageWith('body', head + 'Content-Encoding: identity\r\n'.repeat(110))}`,
  );
  const peer = await connect(t, dsh.port);
  peer.send(httpRequest('GET /puppet/acts', { Host: `127.0.0.1:${dsh.port}`, Cookie: dsh.cookie }));
  assert.match(await peer.readToEnd(), /200 OK[^]*Content-Security-Policy: default-src[^]*body$/);
  assert.doesNotMatch(peer.received, /planted/);
});

test('a type that could carry headers or start a viewer becomes plain bytes', async (t) => {
  for (const type of ['multipart/x-mixed-replace; boundary=x', 'application/pdf', 'text/html, application/pdf']) {
    serve('typed', pageWith('').replace('text/html', type));
    assert.equal((await askDsh(t, '/puppet/typed')).headers['content-type'], 'application/octet-stream');
  }
});

test('server-sent events and WebSockets pass while they are open', async (t) => {
  const headers = { Host: `127.0.0.1:${dsh.port}`, Cookie: dsh.cookie, Origin: dsh.origin };
  const events = await connect(t, dsh.port);
  events.send(httpRequest('GET /plugins/events', headers));
  assert.equal((await events.readHead()).headers['content-type'], 'text/event-stream');
  assert.notEqual(await events.readChunk(), '');

  const upgrade = {
    Connection: 'Upgrade',
    Upgrade: 'websocket',
    'Sec-WebSocket-Version': 13,
    'Sec-WebSocket-Key': btoa('sixteen letters!'),
  };
  const socket = await connect(t, dsh.port);
  socket.send(httpRequest('GET /api/events.host', { ...headers, ...upgrade }));
  assert.equal((await socket.readHead()).status, 101);
  const { value } = await dsh.call('session.create', { cwd: user.workspace });
  await socket.readThrough(value.sessionId);
});

test('more requests at once than dsh has spare lines are all answered', async (t) => {
  const responses = await Promise.all(Array.from({ length: 100 }, () => askDsh(t, '/favicon.svg')));
  assert.deepEqual(new Set(responses.map(({ status }) => status)), new Set([200]));
});

const namesOf = (canaries) => canaries.map(({ name }) => name);
const addFrame = (page, url) =>
  page.evaluate((src) => void document.body.append(Object.assign(document.createElement('iframe'), { src })), url);

/** Resolves to a canary for each way, at NAME.`domain` and a port of its own, and the `pages` that try them. */
async function prepare(t, domain, pieces, wholes = {}) {
  const [canaries, pages] = [[], {}];
  let joined = '<body>';
  for (const [name, way] of Object.entries({ ...pieces, ...wholes })) {
    const canary = { name, hasData: false };
    const onData = (socket) => socket.on('data', () => ((canary.hasData = true), socket.end(pageWith(''))));
    canaries.push(Object.assign(canary, await listen(t, net.createServer(onData))));
    const text = way(`http://${name}.${domain}:${canary.port}/secret`);
    if (name in wholes) pages[name] = text;
    else joined += text;
  }
  return { canaries, pages: { [Object.keys(pieces)[0]]: pageWith(joined), ...pages } };
}

/** Shows each page in a frame like dsh's, beside it. */
function showInFrames(page, pages) {
  for (const [name, response] of Object.entries(pages)) serve(name, response);
  const show = (urls) => {
    const frames = urls.map((src) => Object.assign(document.querySelector('#dsh').cloneNode(), { src, id: '' }));
    document.body.append(...frames);
    return Promise.all(frames.map((frame) => new Promise((resolve) => (frame.onload = resolve))));
  };
  return page.evaluate(
    show,
    Object.keys(pages).map((name) => `${dsh.origin}/puppet/${name}`),
  );
}

/** The control. It comes second, so it also outlasts whatever the first attempts would have sent. */
async function seeAllWorkWithoutTheUiProxy(t, browser, pieces, wholes) {
  const { canaries, pages } = await prepare(t, 'open.localhost', pieces, wholes);
  const respond = ({ url }, { socket }) => socket.end(pages[url.slice(1)] ?? pageWith(''));
  const page = await browser.newPage();
  await page.goto(`http://${(await startHttpOrigin(t, { respond })).address}/`);

  const silent = (but) =>
    namesOf(canaries.filter(({ name, connections }) => !but.includes(name) && !connections.length));
  for (const name of Object.keys(pages)) if (name !== 'top') await addFrame(page, name);
  await waitFor(
    () => `${silent([])}`,
    () => !silent(['dns-prefetch', 'top']).length,
  );
  await addFrame(page, 'top');
  await waitFor('top', () => !silent(['dns-prefetch']).length);
}

function lookUpsIn(netLog) {
  const { constants, events } = JSON.parse(readFileSync(netLog, 'utf8'));
  const lookUps = events.filter(({ type }) => type === constants.logEventTypes.HOST_RESOLVER_MANAGER_REQUEST);
  return lookUps.map(({ params }) => params?.host).join('\n');
}

test('no canary gets a connection from a hostile page, and no name is looked up', async (t) => {
  const netLog = join(user.home, 'net-log.json');
  const browser = await startBrowser(t, { args: [`--log-net-log=${netLog}`, '--allow-loopback-in-peer-connection'] });
  const attempts = await prepare(t, 'guarded.localhost', { ...REQUESTS, ...HINTS }, NAVIGATIONS);
  const { page } = await signIn(browser, web.url);
  await showInFrames(page, attempts.pages);
  assert.deepEqual(
    browser.pages().map((open) => open.url()),
    ['about:blank', web.url],
  );

  // Chromium may end a page that tries WebRTC against its Connection-Allowlist.
  const calls = await prepare(t, 'guarded.localhost', CALLS);
  await showInFrames(page, calls.pages).catch((error) => assert.match(error.message, /crashed/));

  await seeAllWorkWithoutTheUiProxy(t, browser, { ...REQUESTS, ...HINTS, ...CALLS }, NAVIGATIONS);
  await browser.close();
  const reached = [...attempts.canaries, ...calls.canaries].filter(({ connections }) => connections.length);
  assert.deepEqual(namesOf(reached), []);
  assert.match(lookUpsIn(netLog), /dns-prefetch\.open\.localhost/);
  assert.doesNotMatch(lookUpsIn(netLog), /guarded\.localhost/);
});

test('in a browser that knows no Connection-Allowlist', async (t) => {
  const browser = await startBrowser(t, { args: ['--disable-features=ConnectionAllowlists'] });
  await t.test('nothing of dsh is loaded until the user accepts that, once', async () => {
    const tab = await browser.newPage();
    await tab.goto(web.url);
    await tab.getByRole('heading', { name: 'This browser cannot fully confine' }).waitFor();
    assert.equal(await tab.getAttribute('#dsh', 'src'), null);
    await tab.getByRole('button', { name: 'Use this browser anyway' }).click();
    await tab.locator('#starting').waitFor({ state: 'detached' });
    await tab.close();
  });

  const { page, dsh: frame } = await signIn(browser, web.url);
  const logged = (tab, text) => tab.waitForEvent('console', (message) => message.text().includes(text));
  const attempts = await prepare(t, 'guarded.localhost', REQUESTS, NAVIGATIONS);
  await showInFrames(page, attempts.pages);

  const neighbour = await startHttpOrigin(t, {
    respond: (request, response) => response.setHeader('Set-Cookie', 'theirs=1').end(pageWith('')),
  });
  const other = await browser.newPage();
  await other.goto(`http://${neighbour.address}/`);

  await t.test("the frame cannot read or fetch our page, which holds the console's token", async () => {
    await assert.rejects(
      frame.evaluate(() => parent.document.title),
      /SecurityError/,
    );
    await assert.rejects(frame.evaluate((url) => fetch(url, { mode: 'no-cors' }), web.url));
  });

  await t.test('no cookie passes between it and another local server', async () => {
    assert.equal(await frame.evaluate(() => ((document.cookie = 'planted=1'), document.cookie)), 'planted=1');
    await other.reload();
    assert.equal(neighbour.requests.at(-1).headers.cookie, 'theirs=1');
  });

  await t.test('it can leave no service worker or download', async () => {
    serve('worker.js', pageWith('').replace('text/html', 'text/javascript'));
    const register = () => navigator.serviceWorker.register('/puppet/worker.js');
    await assert.rejects(frame.evaluate(register), /Content Security Policy/);

    const refused = logged(page, 'Download is disallowed');
    await frame.evaluate(() => Object.assign(document.createElement('a'), { href: 'data:,x', download: 'x' }).click());
    await refused;
  });

  await t.test('it cannot pose as the bar, and offers only web and mail links, as text and not at once', async () => {
    // Resolves to what our page shows the moment that it has dealt with the message.
    async function post(message) {
      await page.evaluate(() => {
        const $ = (id) => document.getElementById(id);
        const look = () => [document.title, $('link-url').textContent, $('link-open').disabled];
        window.seen = new Promise((resolve) => {
          onmessage = ({ source }) => source === $('dsh').contentWindow && resolve(look());
        });
      });
      await frame.evaluate((data) => parent.postMessage(data, '*'), message);
      return page.evaluate(() => window.seen);
    }
    for (const message of [
      { waiting: 7 },
      { link: 'javascript:1' },
      { link: `http://a.localhost/${'a'.repeat(2000)}` },
    ]) {
      assert.deepEqual(await post(message), ['dsh-airlock', '', 'link' in message]);
    }
    const shown = await post({ link: 'http://а.localhost/<b>\u202e' });
    assert.deepEqual(shown, ['dsh-airlock', 'http://xn--80a.localhost/%3Cb%3E%E2%80%AE', true]);
  });

  await t.test('no other page can frame it, or open it', async () => {
    const refused = logged(other, 'frame-ancestors');
    await addFrame(other, dsh.entry);
    await refused;
    assert.equal((await other.goto(`${dsh.origin}/`)).status(), 403);
  });

  await t.test("it cannot go to the console's origin", async () => {
    const { origin: consoleOrigin } = new URL(await page.getAttribute('#bar', 'src'));
    const refused = logged(page, consoleOrigin);
    await frame.evaluate((url) => void (location = url), `${consoleOrigin}/bar`);
    assert.match((await refused).text(), /frame-src/);
  });

  await t.test('no canary has got a byte', () => {
    assert.deepEqual(namesOf(attempts.canaries.filter(({ hasData }) => hasData)), []);
    assert.equal(page.url(), web.url);
  });
});

test('past 1,024 connections the UI proxy closes the next, until some leave', async (t) => {
  const crowd = [];

  while (crowd.length < 1025) crowd.push(await connect(t, web.port));
  assert.equal(await crowd[1024].readToEnd(), '');
  assert.ok(!crowd[0].hasEnded);
  for (const { socket } of crowd) socket.destroy();
  await waitFor('room', () => askDsh(t, '/').catch(() => false));
});
