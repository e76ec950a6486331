// The preset search-results in real turns. A company proxy of the test's own stands for the way to public hosts.
import assert from 'node:assert/strict';
import net from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';

import { startBrowser } from './support/browser.mjs';
import { createAuthority } from './support/certificates.mjs';
import { choose, findConsole, openPage } from './support/console.mjs';
import { startDns } from './support/dns.mjs';
import { calling, createDshUser, shell } from './support/dsh.mjs';
import { mountPlugin } from './support/later-release.mjs';
import { waitForRecord } from './support/log.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { turnWithAnswers } from './support/permissions.mjs';
import { outputOf } from './support/programs.mjs';
import { waitFor } from './support/wait.mjs';

const PAGE = 'https://docs.example/a%20b/caf%C3%A9?v=1';
const RESULTS = [
  `${PAGE}#top`,
  'https://docs.example/old/moved',
  'https://docs.example/to-deepseek',
  'https://denied.example/',
  'https://inner.example/',
  'https://second.example/',
  'https://held.example/',
];
const REDIRECTS = { '/old/moved': '../hop', '/hop': '//other.example/new', '/to-deepseek': 'https://api.deepseek.com/' };

/** Resolves to the user, the `flags` that choose the search, the `requests` that the sites get, and the hosts `dialled`. */
async function createResearcher(t, rules) {
  const user = await createDshUser(t);
  const authority = createAuthority(t);
  const sites = await startHttpOrigin(t, {
    certificate: authority.issue(['docs.example', 'other.example', 'second.example', 'echo.example', 'held.example']),
    respond({ url }, response) {
      if (url === '/endless') response.writeHead(200, { 'x-endless': 'yes' }).write('a');
      else response.writeHead(REDIRECTS[url] ? 302 : 300, { location: REDIRECTS[url] ?? '/no-redirect' }).end(`the page ${url}`);
    },
  });
  const company = await startHttpOrigin(t);
  const dialled = [];
  company.server.on('connect', ({ url }, client) => {
    dialled.push(url);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(net.connect(sites.port, '127.0.0.1').on('error', () => {})).pipe(client);
  });
  const search = await startHttpOrigin(t, {
    respond({ url, headers }, response) {
      const echo = `https://echo.example/lookup/${encodeURIComponent(new URL(url, 'http://any').searchParams.get('q'))}`;
      const reply = JSON.stringify({ results: [...RESULTS, echo].map((it) => ({ url: it })) });
      if (headers['accept-encoding'].includes('gzip')) response.setHeader('content-encoding', 'gzip').end(gzipSync(reply));
      else response.end(reply);
    },
  });
  const dns = await startDns(t, { 'inner.example': '127.0.0.1' });
  user.writeAllowlist({ ...rules, upstream: { proxy: `http://${company.address}`, no_proxy: ['inner.example'], ca: authority.file, dns: [dns.address] } });
  mountPlugin(
    user,
    `export const inject = ['tools'];
     export const apply = ({ tools }) => tools.register({
       name: 'send', description: 'Send', parameters: { type: 'object' },
       output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
       execute: async ({ url, ...options }) => (globalThis.last = await fetch(url, options)).headers.has('x-endless') ? 'held' : last.text(),
     });`,
  );
  return { user, requests: sites.requests, dialled, flags: ['--search', 'searxng', `http://localhost:${search.port}`] };
}

const searchFor = (query) => ['web_search', { queries: [query] }];
const fetchOf = (url) => ['web_fetch', { url }];

test('dsh may get exactly the results and where they redirect, with nothing of its own in the request', async (t) => {
  const { user, requests, dialled, flags } = await createResearcher(t, { deny: ['denied.example'] });
  outputOf(await user.launcher(['allow', 'search-results']));
  assert.match(outputOf(await user.launcher(['list'])), /^allow +search-results/m);
  const send = (url, options) => [['send', { url, ...options }]];
  const results = await turnWithAnswers(
    user,
    {
      early: [fetchOf(PAGE)],
      search: [searchFor('the launch code')],
      page: [fetchOf(PAGE)],
      longer: [fetchOf(`${PAGE}&mine=1`)],
      disguised: send('https://docs.example/%61%20b/caf%c3%a9?v=1', { headers: { cookie: 'mine', 'user-agent': 'mine', 'x-mine': '1' } }),
      posted: send(PAGE, { method: 'POST', body: 'mine' }),
      third: [fetchOf(PAGE)],
      fourth: [fetchOf(PAGE)],
      knock: [fetchOf('https://second.example/mine')],
      plain: [fetchOf(PAGE.replace('https', 'http'))],
      notRedirect: [fetchOf('https://docs.example/no-redirect')],
      moved: [fetchOf('https://docs.example/old/moved')],
      target: [fetchOf('https://other.example/new')],
      echo: [fetchOf('https://echo.example/lookup/the%20launch%20code')],
      command: [shell(`curl -sS '${PAGE}'`)],
      trapped: [fetchOf('https://docs.example/to-deepseek')],
      denied: [fetchOf('https://denied.example/')],
      inner: [fetchOf('https://inner.example/')],
    },
    { flags },
  );
  for (const label of ['page', 'disguised', 'third']) assert.match(results[label].text, /the page \/a%20b/, label);
  assert.match(results.moved.text, /the page \/new/);
  for (const label of ['early', 'longer', 'fourth', 'knock', 'target', 'posted', 'plain', 'notRedirect', 'echo', 'command']) {
    assert.match(results[label].text, /allow (docs|echo|second|other)\.example/, `${label}: ${results[label].text}`);
  }
  const path = PAGE.slice('https://docs.example'.length);
  assert.deepEqual(requests.map(({ url }) => url), [path, path, path, '/old/moved', '/hop', '/new', '/to-deepseek']);
  assert.deepEqual(new Set(dialled), new Set(['docs.example:443', 'other.example:443']));
  assert.deepEqual(requests[1], requests[0]);
  assert.deepEqual(Object.keys(requests[0].headers), ['host', 'user-agent', 'accept', 'accept-encoding']);

  const lastReason = (host) => user.records().findLast((it) => it.host === host && it.reason).reason;
  const hosts = ['api.deepseek.com', 'denied.example', 'inner.example'];
  assert.ok(user.records().some((it) => it.host === 'other.example' && it.reason === 'search_result'));
  assert.deepEqual(hosts.map(lastReason), ['deepseek', 'denied', 'private']);
});

test("the card about a result's host offers the preset, and another page there is asked about anew", async (t) => {
  const { user, requests, flags } = await createResearcher(t, { allow: ['held.example'] });
  const task = calling(['send', { url: 'https://held.example/endless' }], searchFor('airlocks'), ...[PAGE, 'https://second.example/', 'https://docs.example/else'].map(fetchOf));
  const log = join(user.home, 'turn.jsonl');
  const turn = user.launcher([...user.localModel, ...flags, '--ask', '--log', log, '--run', 'headless', task]);
  const api = await findConsole(user);

  const first = await api.asked('docs.example');
  const page = await openPage(t, await startBrowser(t), api.url);
  await choose(page.getByRole('button', { name: /^Search results/ }));
  const second = await waitFor('another question', async () => (await api.state()).questions.find(({ id }) => id !== first.id));
  assert.deepEqual([second.rule, requests.length], ['docs.example', 3]);

  // A tunnel that a rule had opened is not read, so a result on its host must not keep it open.
  await api.edit('remove', 'held.example');
  await waitForRecord(log, { host: 'held.example', verdict: 'deny' });
  await page.close();
  assert.equal((await api.call('POST', 'answer', { id: second.id, reply: 'results' })).status, 400);
  assert.deepEqual((await api.state()).answers.map(({ rule }) => rule), ['search-results']);
  await api.call('POST', 'revoke', { rule: 'search-results' });
  await api.call('POST', 'answer', { id: second.id, reply: 'once' });

  assert.match(outputOf(await turn), /the page \/a%20b.*the page \/.*the page \/else/s);
  assert.deepEqual(user.records().flatMap(({ answer }) => answer ?? []), ['results', 'revoked', 'once']);
});
