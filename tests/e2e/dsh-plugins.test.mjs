// Plugins on their own: search and fetch against servers that fail as the vendors' do, and commands.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { test } from 'node:test';

import { apply as routeCommands } from '../../launcher/dsh/plugins/commands.mjs';
import { fetchPage } from '../../launcher/dsh/plugins/fetch.mjs';
import { apply as refuseTools } from '../../launcher/dsh/plugins/own-code.mjs';
import { search } from '../../launcher/dsh/plugins/search.mjs';
import { freePort, startHttpOrigin } from './support/origins.mjs';

process.env.TEST_SEARCH_KEY = 'placeholder';

/** A server that gives these answers in turn, each [status, body, headers]. */
function answering(t, ...answers) {
  return startHttpOrigin(t, {
    respond(_request, response) {
      const [status, body = '', headers] = answers.shift();
      response.writeHead(status, headers).end(body.constructor === Object ? JSON.stringify(body) : body);
    },
  });
}

function ask(service, port, keyName = 'TEST_SEARCH_KEY') {
  const config = { service, endpoint: `http://127.0.0.1:${port}/search`, keyName, command: 'dsh-airlock' };
  return search(config, { query: 'a&b ü', maxResults: 50 });
}

const FAILURES = [
  ['brave', 422, { error: { code: 'SUBSCRIPTION_TOKEN_INVALID' } }, /rejected the key.*--set-key TEST_/],
  ['brave', 422, { error: { code: 'VALIDATION', detail: 'q is too long' } }, /no results.*q is too long/],
  ['brave', 429, { error: { code: 'QUOTA_LIMITED' } }, /quota is used up/],
  ['brave', 429, { error: { code: 'RATE_LIMITED' } }, /rate limit/],
  ['tavily', 401, { detail: { error: 'Unauthorized' } }, /rejected the key/],
  ['tavily', 432, {}, /quota is used up/],
  ['tavily', 433, {}, /quota is used up/],
  ['searxng', 403, '<h1>Forbidden</h1>', /JSON output is turned off/],
  ['searxng', 403, { error: { message: 'a deny rule matches' } }, /a deny rule matches/],
  ['searxng', 429, 'Too Many Requests', /pass_ip in its limiter.toml/],
  ['searxng', 200, '<h1>Sign in</h1>', /no results.*Sign in/],
];

for (const [service, status, body, cause] of FAILURES) {
  test(`${service} answering ${status} ${JSON.stringify(body)} gives host, cause and way out`, async (t) => {
    const { port } = await answering(t, [status, body]);
    await assert.rejects(ask(service, port), ({ message }) => {
      assert.match(message, cause);
      assert.match(message, new RegExp(`127.0.0.1:${port}.*dsh-airlock --search`));
      return true;
    });
  });
}

test('a search that cannot start says why', async () => {
  const port = await freePort();
  await assert.rejects(ask('searxng', port), /unreachable.*ECONNREFUSED.*--search/);
  await assert.rejects(ask('brave', port, 'UNSET_KEY'), /--set-key UNSET_KEY/);
  await assert.rejects(search({ service: 'off', command: 'x' }, { query: 'q' }), /turned off.*x --search/);
});

test("requests keep to each vendor's format and limits", async (t) => {
  const none = [200, { results: [{ title: 'no URL' }] }];
  const { port, requests } = await answering(t, [200, { type: 'search' }], none, none);
  for (const service of ['brave', 'tavily', 'searxng']) {
    assert.deepEqual(await ask(service, port), { sources: [], truncated: false });
  }
  const [brave, tavily, searxng] = requests;
  assert.equal(brave.url, '/search?q=a%26b+%C3%BC&count=20&text_decorations=false');
  assert.equal(brave.headers['x-subscription-token'], 'placeholder');
  assert.deepEqual(JSON.parse(tavily.body), { query: 'a&b ü', max_results: 20 });
  assert.equal(tavily.headers.authorization, 'Bearer placeholder');
  assert.equal(searxng.url, '/search?q=a%26b+%C3%BC&format=json');
  const limiter = { accept: /text\/html/, 'accept-encoding': /gzip/, 'accept-language': /./, connection: /keep-alive/ };
  for (const [name, wanted] of Object.entries(limiter)) assert.match(searxng.headers[name], wanted);
});

test('a limit of one search a second is waited out', async (t) => {
  const found = { web: { results: [{ url: 'https://a.example/', description: 'text', page_age: null }] } };
  const { port } = await answering(t, [429, {}, { 'x-ratelimit-reset': '1, 1419704' }], [200, found]);
  assert.deepEqual((await ask('brave', port)).sources, [{ url: 'https://a.example/', snippet: 'text' }]);
});

test('fetch follows a redirect, and reads the encoding that the page names', async (t) => {
  const page = [200, Buffer.from('café', 'latin1'), { 'content-type': 'text/html; charset=ISO-8859-1' }];
  const { port } = await answering(t, [302, '', { location: '/b' }], page);
  assert.deepEqual(await fetchPage({ url: `http://127.0.0.1:${port}/a` }), {
    url: `http://127.0.0.1:${port}/b`,
    statusCode: 200,
    body: { kind: 'html', content: 'café' },
    truncated: false,
  });
});

test('fetch finds the encoding where a browser does', async (t) => {
  const pages = [
    ['text/html', '<meta charset="Shift_JIS">\x93\xfa\x96\x7b', '日本'],
    ['text/html', `${' '.repeat(65_000)}<META http-equiv=Content-Type content='text/html; charset=gbk'>\xd6\xd0`, '中'],
    ['text/html', '<!-- <meta charset=gbk> --><meta charset = windows-1251>\xe4\xe0', 'да'],
    ['application/rss+xml', '<?xml version="1.0" encoding="ISO-8859-1"?>\xe9', 'é'],
    ['text/html; charset=utf-8', '<meta charset=gbk>\xc3\xa9', 'é'],
    ['text/html; charset=none', '<meta charset=nonsense><meta charset=utf-16>\xc3\xa9', 'é'],
    ['', '<meta charset=gbk>\xd6\xd0', '中'],
    ['text/plain', '<meta charset=gbk>\xc3\xa9', 'é'],
    ['text/plain; charset=latin1', '\xff\xfe\xe5\x65', '日'],
    ['text/html; charset=latin1', '\xef\xbb\xbf\xc3\xa9', 'é'],
  ];
  const answers = pages.map(([type, bytes]) => [200, Buffer.from(bytes, 'latin1'), { 'content-type': type }]);
  const { port } = await answering(t, ...answers);
  for (const [, , text] of pages) {
    const { body } = await fetchPage({ url: `http://127.0.0.1:${port}/` });
    assert.equal(body.content.split('>').at(-1), text);
  }
});

test('fetch cuts a page at 5 MB, and refuses what is no page', async (t) => {
  const image = [200, 'x', { 'content-type': 'image/png' }];
  const { port } = await answering(t, [200, 'a'.repeat(6 << 20)], image);
  const url = `http://127.0.0.1:${port}/`;
  const { body, truncated } = await fetchPage({ url });
  assert.deepEqual([body.content.length, truncated], [5 << 20, true]);
  await assert.rejects(fetchPage({ url }), /image\/png, which is not text/);
  await assert.rejects(fetchPage({ url: 'file:///page.html' }), /starts with https/);
});

test("dsh's terminal starts and ends without ps, which no box on a Mac can run", async (t) => {
  const require = createRequire(`${process.env.DSH_AIRLOCK_ROOT}/dsh/`);
  const { default: Subprocess } = await import(require.resolve('@deepseek-ai/dsh-subprocess-local'));
  const subprocess = Object.assign(Object.create(Subprocess.prototype), { terminals: new Set() });
  await routeCommands({ subprocess, provide() {} }, { runner: ['perl'] });
  const spec = { argv: ['perl', '-e', 'print "up\\n"; sleep 100'], rows: 24, cols: 80, graceMs: 10000 };
  // Until the child has run, it leads no group that could be signalled.
  async function startTerminal() {
    const terminal = await subprocess.spawnTerminal(spec);
    await once(terminal.output, 'data');
    return terminal;
  }
  await (await startTerminal()).terminate();

  // dsh has no inspector for this platform, so any use of its own fails.
  t.mock.property(process, 'platform', 'none');
  const terminal = await startTerminal();
  await terminal.signalForeground('SIGINT');
  assert.equal((await terminal.done).signal, 'SIGINT');
});

test('under --setup every tool is refused, whichever row has given it', async () => {
  const tools = { guard: (refusalOf) => (tools.execute = async (call) => ({ content: refusalOf(call) })) };
  await refuseTools({ tools, provide() {} }, { isSetup: true });
  assert.match((await tools.execute({ name: 'bash' })).content, /refuses every tool/);
});
