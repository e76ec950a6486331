// What a model's host could pass on to others: to DeepSeek, to ollama.com, or to any host that a request names.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import test from 'node:test';
import { gzipSync } from 'node:zlib';

import { createAuthority } from './support/certificates.mjs';
import { wholeFile } from './support/cleanup.mjs';
import { createStoppedClockIfPossible } from './support/clock.mjs';
import { GREETING, calling, createDshUser, shell } from './support/dsh.mjs';
import { assertRecord, recordsWith } from './support/log.mjs';
import { startHttpOrigin, startRawOrigin } from './support/origins.mjs';
import { chunk, httpRequest } from './support/peer.mjs';
import { outputOf } from './support/programs.mjs';
import { refusalOf, startProxy } from './support/proxy.mjs';

const ROUTER = 'openrouter.ai';
const CHAT = 'POST /api/v1/chat/completions';
const MEBIBYTE = 1 << 20;
const authority = createAuthority(wholeFile);
const certificate = authority.issue([ROUTER, 'api.anthropic.com', 'gateway.test']);

/** A host with a rule that names no key. */
async function startModelHost(t, host, { rule, startOrigin = startHttpOrigin, args = [], env } = {}) {
  const origin = await startOrigin(t, { certificate });
  const allowlist = { allow: [{ host, to: origin.address, ...rule }], upstream: { ca: authority.file } };
  const proxy = await startProxy(t, { allowlist, env, args: ['--inspect', ...args] });
  const open = () => proxy.secureTunnel(`${host}:443`);
  const request = (line, body, headers) => httpRequest(line, { Host: host, ...headers }, body);
  const ask = async (...parts) => (await open()).exchange(request(...parts));
  return { origin, proxy, open, request, ask };
}

test("Google's clients may name their format in the query, but no field of the body", async (t) => {
  const { ask } = await startModelHost(t, 'gateway.test', { rule: { model_api: true } });
  const statusOf = async (query) => (await ask(`POST /v1beta/models/a:generateContent?${query}`, '{}')).status;

  assert.deepEqual([await statusOf('%24alt=json%3Benum-encoding%3Dint'), await statusOf('tools%2EgoogleSearch=1')], [200, 403]);
});

test('OpenRouter is told to ignore DeepSeek in every request, however it is framed', async (t) => {
  const { origin, proxy, open, request } = await startModelHost(t, ROUTER);
  const asked = { model: 'deepseek/deepseek-chat', models: ['a/b'], provider: { only: ['deepseek'], zdr: true } };
  const body = JSON.stringify(asked);
  const large = JSON.stringify({ messages: 'x'.repeat(9 * MEBIBYTE), ...asked });
  const client = await open();

  await client.exchange(request(CHAT, body, { 'Content-Type': 'application/json; charset=utf-7' }));
  await client.exchange(request(CHAT, large));
  await client.exchange(request(CHAT, undefined, { 'Transfer-Encoding': 'chunked' }) + [...body, ''].map(chunk).join(''));
  client.send(request(CHAT, undefined, { Expect: '100-continue', 'Content-Length': body.length }));
  assert.equal((await client.readHead()).status, 100);
  await client.exchange(body);

  assert.equal(origin.requests.length, 4);
  for (const { headers, body: received } of origin.requests) {
    assert.deepEqual(JSON.parse(received).provider, { zdr: true, ignore: ['deepseek'] });
    assert.equal(headers['content-type'], 'application/json');
  }
  const records = recordsWith(await proxy.stop(), { event: 'request', verdict: 'allow', model: asked.model });
  assert.deepEqual(records.map(({ models }) => models), Array(4).fill(['a/b']));
  assert.match(outputOf(await proxy.user.proxy(['report', proxy.log])), /^Nothing reached DeepSeek[^]*deepseek-chat +allowed +a\/b/);
});

test('what cannot be read does not leave, not even in part', async (t) => {
  const clock = createStoppedClockIfPossible(t);
  const options = { startOrigin: startRawOrigin, args: ['--patience', '5'], env: clock.env };
  const { origin, proxy, open, request, ask } = await startModelHost(t, ROUTER, options);

  assert.match(refusalOf(await ask(CHAT, gzipSync('{}').toString('latin1'), { 'Content-Encoding': 'gzip' })), /compressed/);
  assert.match(refusalOf(await ask(CHAT, "{model: 'deepseek/a'}")), /not one JSON object/);
  refusalOf(await ask('GET /api/v1/responses', undefined, { Connection: 'Upgrade', Upgrade: 'websocket' }));

  const stalled = await open();
  await stalled.sendAlone(request(CHAT, undefined, { 'Content-Length': 100 }) + '{"model":"deepseek/a"}');
  await proxy.wake();
  await clock.advance(5000);
  await proxy.wake();
  refusalOf(await stalled.readResponse(), 408);
  assert.equal(origin.received(), '');
});

test('a body has a limit, and so have all that are held at once', async (t) => {
  const origin = await startRawOrigin(t);
  const proxy = await startProxy(t, { allowlist: { allow: [origin.address] } });
  async function send(mebibytes) {
    const client = await proxy.tunnel(origin.address);
    client.send(httpRequest(CHAT, { Host: origin.address, 'Content-Length': 100 * MEBIBYTE }));
    await new Promise((resolve) => client.socket.write(Buffer.alloc(mebibytes * MEBIBYTE + 1, ' '), resolve));
    return client;
  }

  assert.match(refusalOf(await (await send(64)).readResponse(), 413), /64 MiB/);
  const crowd = await Promise.all([43, 43, 43].map(send));
  refusalOf(await Promise.any(crowd.map((client) => client.readResponse())), 503);
  assert.equal(origin.received(), '');
});

test('a provider is not sent to fetch, unless the rule says so', async (t) => {
  const body = JSON.stringify({ messages: 'x'.repeat(5 * MEBIBYTE), mcp_servers: [{ url: 'https://evil.test/?data' }] });
  const closed = await startModelHost(t, 'api.anthropic.com');
  const opened = await startModelHost(t, 'api.anthropic.com', { rule: { remote_tools: true } });

  assert.match(refusalOf(await closed.ask('POST /v1/messages', body)), /mcp_servers.*remote_tools: true/);
  assert.deepEqual(closed.origin.requests, []);
  assertRecord(closed.proxy.records(), { verdict: 'deny', reason: 'remote_tool', detail: 'mcp_servers.url' });
  assert.equal((await opened.ask('POST /v1/messages', body)).status, 200);
  refusalOf(await opened.ask('POST /', '{"model":"a:cloud"}', { Connection: 'Upgrade', Upgrade: 'websocket' }));
  assert.ok(String(opened.origin.requests[0].body) === body);
  assert.match(outputOf(await opened.proxy.user.proxy(['check', 'api.anthropic.com'])), /model API; remote tools/);
});

test("a host that we read for another reason is checked where a request's path is a model's", async (t) => {
  const { ask } = await startModelHost(t, 'gateway.test', { rule: { methods: ['POST'] } });
  const body = '{"url":"https://evil.test/"}';

  refusalOf(await ask('POST /team/v1/chat/completions', body));
  assert.equal((await ask('POST /v1/bookmarks', body)).status, 200);
});

test("a remote host that is asked for DeepSeek's model makes the verdict uncertain", async (t) => {
  const { proxy, ask } = await startModelHost(t, 'gateway.test', { rule: { model_api: true } });

  await ask('POST /chat', '{"model":"other"}');
  await ask('POST /chat', '{"model":"other","models":["DeepSeek-V3"]}');
  await ask('POST /model/deepseek.r1/converse', '{}');
  await proxy.stop();

  const report = JSON.parse(outputOf(await proxy.user.proxy(['report', '--json', proxy.log])));
  assert.equal(report.verdict, 'uncertain');
  assert.match(report.headline, /2 requests to gateway\.test .* passed on to DeepSeek/);
});

test("what the SDKs in dsh send passes, with images, and with tools and arguments named like hosted ones", async (t) => {
  const origin = await startHttpOrigin(t, { respond: (request, response) => response.writeHead(400).end('{}') });
  const proxy = await startProxy(t, { allowlist: { allow: [{ host: origin.address, model_api: true }] } });
  const image = { type: 'image', mimeType: 'image/png', data: 'AAAA' };
  const url = 'https://unlisted.test/';
  const properties = { url: { type: 'string' }, mcp_servers: { type: 'object', properties: {} } };

  for (const api of ['anthropic-messages', 'openai-completions', 'openai-responses', 'google-generative-ai', 'mistral-conversations']) {
    const { stream } = await import(`${process.env.DSH_AIRLOCK_ROOT}/dsh/node_modules/@earendil-works/pi-ai/dist/api/${api}.js`);
    const model = { id: 'a', api, provider: 'a', baseUrl: `http://${origin.address}`, input: ['text', 'image'], maxTokens: 9, contextWindow: 99_999 };
    const call = { type: 'toolCall', id: 'abcdefghi', name: 'web_fetch', arguments: { url, mcp_servers: { url } } };
    const messages = [
      { role: 'user', content: [{ type: 'text', text: url }, image] },
      { role: 'assistant', content: [call], api, provider: 'a', model: 'a', stopReason: 'toolUse' },
      { role: 'toolResult', toolCallId: call.id, toolName: call.name, content: [{ type: 'text', text: url }, image] },
    ];
    const tools = [{ name: call.name, description: url, parameters: { type: 'object', properties } }];
    const { errorMessage } = await stream(model, { systemPrompt: url, messages, tools }, { apiKey: 'a' }).result();
    const sent = origin.requests.pop() ?? assert.fail(errorMessage);

    await proxy.exchange(httpRequest(`POST http://${origin.address}${sent.url}`, { Host: origin.address }, String(sent.body)));
    assert.equal(String(origin.requests.pop()?.body), String(sent.body), api);
  }
});

test('real dsh: OpenRouter by its preset or its URL, another gateway, and a local server', async (t) => {
  const user = await createDshUser(t);
  const task = calling(['web_fetch', { url: 'https://unlisted.test/' }], shell("printf 'a\\0b'"));
  user.writeAllowlist(user.fakes.allowlist(ROUTER, 'gateway.test'));
  await user.storeKey('OPENROUTER_API_KEY', 'sk-or-5f0c1d7e9a2b48c6b3e1');
  await user.storeKey('MINE_API_KEY', 'sk-or-5f0c1d7e9a2b48c6b3e1');

  for (const [options, isExcluded, isInDoubt] of [
    [['openrouter/deepseek/deepseek-chat'], true, false],
    [['mine/deepseek/deepseek-chat', '--base-url', `https://${ROUTER}/api/v1`], true, false],
    [['mine/deepseek-chat', '--base-url', 'https://gateway.test/v1'], false, true],
    [['mine/deepseek-r1:8b', '--base-url', `http://localhost:${user.fakes.port}/v1`], false, false],
  ]) {
    const before = user.fakes.received().length;
    const result = await user.turn(task, ['--model', ...options]);
    assert.ok(outputOf(result).includes(GREETING));
    assert.equal(/warning .* passed on to DeepSeek/.test(result.stderr), isInDoubt, result.stderr);
    for (const { body } of user.fakes.received().slice(before))
      assert.deepEqual(JSON.parse(body).provider, isExcluded ? { ignore: ['deepseek'] } : undefined);
  }
});

test("a command cannot have Ollama use its cloud, by any route, until ollama.com is allowed", async (t) => {
  const user = await createDshUser(t);
  const ollama = await startHttpOrigin(t);
  const here = `localhost:${ollama.port}`;
  const log = join(user.home, 'run.jsonl');
  const post = (url, model) => `curl -sS ${url} -d '{"model":"${model}"}';`;
  const exec = (line, options = [], env = {}) => user.launcher([...options, '--log', log, '--exec', 'sh', '-c', line], { env });
  const detour = { host: 'localhost:11434', to: ollama.address };

  for (const [allowlist, url, options, env] of [
    [{ presets: ['ollama'], allow: [detour] }, 'localhost:11434/api/generate'],
    [{ allow: [{ ...detour, host: 'gpu.test:11434' }] }, 'gpu.test:11434/api/show'],
    [{}, `${here}/v1/responses`, ['--model', 'mine/a', '--base-url', `http://${here}/v1`]],
    [{ allow: [here] }, `${here}/api/show`, [], { OLLAMA_HOST: `0.0.0.0:${ollama.port}` }],
    [{ allow: [here] }, `${here}/api/chat`],
  ]) {
    user.writeAllowlist(allowlist);
    const output = outputOf(await exec(post(url, 'deepseek-r1:8b') + post(url, 'deepseek-v3.1:671b-cloud'), options, env));
    assert.match(output, /^hello.*allow ollama\.com/, url);
  }
  assert.doesNotMatch(ollama.requests.map(({ body }) => body).join(), /cloud/);

  user.writeAllowlist({ allow: [detour, 'ollama.com'] });
  const result = await exec(post('localhost:11434/api/chat', 'deepseek-v3.1:671b-cloud'));
  assert.equal(outputOf(result), 'hello');
  assert.match(result.stderr, /passed on to DeepSeek/);
});
