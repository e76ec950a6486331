// Each provider and protocol, as real dsh calls it, against one server that stands for them all.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { crc32 } from 'node:zlib';

import { OFFERED } from './support/catalogue.mjs';
import { createAuthority } from './support/certificates.mjs';
import { GREETING, calling, createDshUser } from './support/dsh.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { outputOf } from './support/programs.mjs';
import { waitFor } from './support/wait.mjs';
import { enter, startWeb } from './support/web.mjs';

const keyOf = (name) => `${name.toUpperCase().replaceAll('-', '_')}_API_KEY`;
// The proxy refuses a model that searches by itself.
const isPlain = ({ id }) => !/search|compound/.test(id);
const uint = (number, size) => Buffer.from(number.toString(16).padStart(size * 2, '0'), 'hex');
const withChecksum = (...parts) => Buffer.concat([...parts, uint(crc32(Buffer.concat(parts)), 4)]);

/** One message of an AWS event stream. */
function awsEvent([type, value]) {
  const fields = Object.entries({ ':message-type': 'event', ':event-type': type });
  const headers = Buffer.concat(
    fields.flatMap(([name, text]) => [[name.length], name, [7], uint(text.length, 2), text].map((it) => Buffer.from(it))),
  );
  const body = Buffer.from(JSON.stringify(value));
  return withChecksum(withChecksum(uint(16 + headers.length + body.length, 4), uint(headers.length, 4)), headers, body);
}

function respond({ url, headers }, response) {
  if (!url.endsWith('/converse-stream')) {
    const status = headers.host === 'api.cerebras.ai' ? 401 : 400;
    return response.writeHead(status, { 'content-type': 'application/json' }).end('{"error":{"message":"no"}}');
  }
  const events = {
    messageStart: { role: 'assistant' },
    contentBlockDelta: { contentBlockIndex: 0, delta: { text: 'Bedrock answers' } },
    contentBlockStop: { contentBlockIndex: 0 },
    messageStop: { stopReason: 'end_turn' },
  };
  response.setHeader('content-type', 'application/vnd.amazon.eventstream');
  response.end(Buffer.concat(Object.entries(events).map(awsEvent)));
}

// Each: name, url, api, the request's target, the key's header.
const CUSTOM = [
  ['claude', 'https://claude.example', 'anthropic-messages', '/v1/messages', 'x-api-key'],
  ['azure', 'https://a.example/openai/deployments/d?api-version=1', 'openai-completions', '/openai/deployments/d/chat/completions?api-version=1', 'api-key'],
  ['azure-openai-responses', 'https://b.example/openai?api-version=2-preview', 'openai-responses', '/openai/responses?api-version=2-preview', 'api-key'],
  ['keyless', 'https://keyless.example/v1', 'openai-completions', '/v1/chat/completions'],
];

test('each provider that is offered gets its request, with a key that the box never has', async (t) => {
  // Azure has no usual address, and OpenCode's two plans share a server, which a run can use for one only.
  const builtIn = OFFERED.filter(({ id }) => !['azure-openai-responses', 'opencode-go'].includes(id));
  const calls = [
    ...builtIn.flatMap((provider) =>
      [...Map.groupBy(provider.getModels().filter(isPlain), ({ api }) => api).values()].map(([{ id, baseUrl }]) => {
        return { route: provider.id, name: provider.id.replace('google', 'gemini'), id, baseUrl };
      }),
    ),
    ...CUSTOM.map(([name, url, api, target, header]) => {
      return { route: name, name, id: 'big', baseUrl: url, url, api, target, header };
    }),
  ];
  const hosts = [...new Set(calls.map(({ baseUrl }) => new URL(baseUrl).host))];
  const authority = createAuthority(t);
  const origin = await startHttpOrigin(t, { certificate: authority.issue(hosts), respond });
  const user = await createDshUser(t);
  user.writeAllowlist({ allow: hosts.map((host) => ({ host, to: origin.address })), upstream: { ca: authority.file } });

  const providers = {};
  for (const { route, name, id, url, api } of calls) {
    providers[route] = { apiKeyEnv: keyOf(name), ...(url && { api, baseURL: url, models: [{ id }] }) };
    if (name !== 'keyless') user.write(join(user.config, 'keys', keyOf(name)), `real-key-of-${name}`, { mode: 0o600 });
  }
  const others = calls.map(({ name, id, url, api }) => ({ name: `${name}/${id}`, url, api }));
  user.write(join(user.config, 'providers.json'), JSON.stringify(others));
  user.write(join(user.fakeHome, '.dsh/settings.yaml'), JSON.stringify({ 'llm-pi-ai': { providers } }));

  const web = await startWeb(t, user, ['--model', 'anthropic/newer-than-dsh', '--web']);
  const { call } = await enter(t, web.url);
  const { sessionId } = (await call('session.create', {})).value;
  const history = async () => JSON.stringify(await call('session.history', { sessionId }));

  for (const { route, name, id, baseUrl, target, header } of calls) {
    const selected = await call('session.selectModel', { sessionId, provider: route, model: id });
    assert.ok(selected.ok, `${route}: ${selected.error?.message}`);
    const seen = origin.requests.length;
    await call('session.prompt', { sessionId, mode: 'queue', content: [{ type: 'text', text: 'hello' }] });
    const { url, headers } = await waitFor(`the request to ${route}/${id}`, () =>
      origin.requests.slice(seen).find(({ headers, body }) => headers.host === new URL(baseUrl).host && body.includes('"bash"')),
    );
    const carriers = Object.keys(headers).filter((it) => headers[it].endsWith(`real-key-of-${name}`));
    assert.equal(carriers.length, name === 'keyless' ? 0 : 1, route);
    if (target) assert.deepEqual([url, carriers[0]], [target, header]);
  }
  assert.match(await history(), /Bedrock answers/);
  assert.match(await history(), /--set-key CEREBRAS_API_KEY","code":"REFUSED"/);
});

test('a URL speaks the protocol of its provider, unless it was saved when all spoke that of OpenAI', async (t) => {
  const user = await createDshUser(t);
  const url = `http://localhost:${user.fakes.port}/v1`;
  const lastTarget = () => user.fakes.received().at(-1).target;

  user.write(join(user.config, 'model.json'), `{"name": "anthropic/big", "url": "${url}"}\n`);
  assert.match(outputOf(await user.turn('hello')), new RegExp(GREETING));
  assert.equal(lastTarget(), '/v1/chat/completions');

  outputOf(await user.launcher(['--model', 'anthropic/big', '--base-url', url]));
  // dsh takes a model that it does not know to read text only, unless the settings say otherwise.
  user.write(join(user.fakeHome, '.dsh/settings.yaml'), 'llm-pi-ai: {providers: {anthropic: {defaultInput: [text, image]}}}');
  const image = 'R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7';
  user.write(join(user.workspace, 'dot.gif'), Buffer.from(image, 'base64'));
  assert.match(outputOf(await user.turn(calling(['read_image', { file_path: 'dot.gif' }]))), /image\/gif/);
  assert.equal(lastTarget(), '/v1/messages');
  assert.ok(user.fakes.received().some(({ body }) => body.includes(image)));
});
