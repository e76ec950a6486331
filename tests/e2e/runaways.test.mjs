// --limit and `limits:`. Each runaway here is bounded, and would end by itself.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';
import { gzipSync } from 'node:zlib';

import { createBoxUser } from './support/box.mjs';
import { createDshUser, shell } from './support/dsh.mjs';
import { idIn } from './support/ephemeral.mjs';
import { assertRecord, logsIn, recordsWith } from './support/log.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { turnWithAnswers } from './support/permissions.mjs';
import { outputOf } from './support/programs.mjs';

const limits = (...assignments) => ({ flags: assignments.flatMap((it) => ['--limit', it]) });
const hog = (megabytes) => `node -e 'globalThis.kept = Buffer.alloc(${megabytes} << 20, 1); setTimeout(() => {}, 60000)'`;
const crowd = (count) => `for i in $(seq ${count}); do sleep 60 & done; wait`;
const WRITER = 'for i in $(seq 60); do head -c 1000000 /dev/zero >>big; sleep 0.05; done; sleep 60';
const savePermissions = (user, text) => user.write(join(user.config, 'permissions.yaml'), text);

test('a bad limit is an error before anything runs', async (t) => {
  const user = createBoxUser(t);
  const refusal = async (options) => {
    const { status, stderr } = await user.box('touch ran', options);
    assert.equal(status, 2);
    return stderr;
  };

  assert.match(await refusal(limits('memroy=4G')), /did you mean "memory"/);
  assert.match(await refusal(limits('time=90')), /--limit time=90: write a time with its unit/);
  savePermissions(user, 'limits:\n  memory: 1,5G\n');
  assert.match(await refusal(), /permissions.yaml:2:11: memory: write a size/);
  savePermissions(user, 'rules: [{command: git, calls: 3}]');
  assert.match(await refusal(), /go with a tool/);
  assert.ok(!existsSync(join(user.workspace, 'ran')));
});

test('a command past a limit is ended, and the summary, the log and the report name the limit', async (t) => {
  const user = createBoxUser(t);
  const bystander = user.start('sleep', ['120']);

  savePermissions(user, 'limits: {memory: 100M, processes: 500, disk: 4 MB}');
  for (const [script, limit, options] of [
    [`(${hog(200)} &); sleep 60`, 'memory=100M'],
    [crowd(30), 'processes=20', limits('processes=20')],
    [WRITER, 'disk=4M'],
  ]) {
    const { signal, stderr } = await user.box(script, options);
    assert.equal(signal, 'SIGKILL', stderr);
    assert.match(stderr, new RegExp(`limit +${limit}: ended the command with`));
    assertRecord(user.lastRecords(), { event: 'limit', limit: limit.split('=')[0] });
    assert.equal(user.lastRecords().at(-1).event, 'stop');
  }
  assert.match(outputOf(await user.proxy(['report', logsIn(user.state).at(-1)])), /Limits hit[^]*disk=4M/i);
  assert.equal(bystander.child.signalCode, null);
  await user.inBox('sleep 0.5', limits('disk=1M')); // What was there before is no growth.
});

test('dsh goes on after its greediest command is ended, and is told why', async (t) => {
  const user = await createDshUser(t);
  const results = await turnWithAnswers(
    user,
    {
      server: [shell('sleep 120 >/dev/null 2>&1 & echo $! >server')],
      memory: [shell(hog(700))],
      processes: [shell(crowd(40))],
      after: [shell('kill -0 $(cat server) && echo it lives && kill $(cat server)')],
    },
    limits('memory=700M', 'processes=30'),
  );

  assert.match(results.memory.text, /limit on memory=700M: ended the command/);
  assert.match(results.processes.text, /limit on processes=30: ended the command with (bash|sleep)/);
  assert.match(results.after.text, /it lives/);
});

test('cpus slows a job, and its shell does not see it stop', async (t) => {
  const user = createBoxUser(t);
  // On a busy machine the job may get little of a core anyway, so it also waits to have been paused.
  user.write('work/spin.py', `import signal, time
began, pauses = time.monotonic(), []
signal.signal(signal.SIGCONT, lambda *_: pauses.append(1))
while not pauses or time.process_time() > (time.monotonic() - began) / 4:
    assert time.monotonic() - began < 60, "never slowed to a quarter of a core"`);
  const { stdout, stderr } = await user.box(`bash -c 'set -m; python3 spin.py; echo status $?' 2>&1`, limits('cpus=0.05'));

  assert.match(stdout, /^status 0$/m);
  assert.match(stderr, /cpus=0.05: commands were slowed/);
});

test('at its time a run ends in order, and an ephemeral one is kept', async (t) => {
  const user = createBoxUser(t);
  const script = 'trap "echo saved >work; exit 0" TERM; sleep 60 & wait';
  const { status, stderr } = await user.box(script, { flags: ['--ephemeral', '--limit', 'time=2s'] });

  assert.equal(status, 124);
  assert.match(stderr, /time=2s: the time was up/);
  assert.equal(user.lastRecords().at(-1).event, 'stop');
  outputOf(await user.launcher(['--apply', idIn(stderr)]));
  assert.equal(readFileSync(join(user.workspace, 'work'), 'utf8'), 'saved\n');
});

test('a run is idle only once its traffic has stopped', async (t) => {
  const user = createBoxUser(t);
  let parts = 0;
  const origin = await startHttpOrigin(t, {
    respond(request, response) {
      const timer = setInterval(() => (++parts < 30 ? response.write('.') : clearInterval(timer)), 100);
      response.on('close', () => clearInterval(timer));
    },
  });
  user.writeAllowlist({ allow: [{ host: 'slow.test:80', to: origin.address }] });

  const { status, stderr } = await user.box('curl -s -m 60 -o /dev/null http://slow.test/', limits('idle=2s'));
  assert.deepEqual([status, parts], [124, 30]);
  assert.match(stderr, /idle=2s: nothing happened/);
});

test('tokens are counted by model, and calls past the limit are refused', async (t) => {
  const user = createBoxUser(t);
  const usage = { prompt_tokens: 500, completion_tokens: 100, prompt_tokens_details: { cached_tokens: 50 } };
  const origin = await startHttpOrigin(t, { respond: (request, response) => response.end(`data: ${JSON.stringify({ usage })}\n\n`) });
  const script = ['a', 'b', 'a'].map((model) => `curl -s -d '{"model":"${model}"}' http://model.test/v1/chat/completions`).join(';');
  const reported = async () => JSON.parse(outputOf(await user.proxy(['report', '--format', 'json', logsIn(user.state).at(-1)])));
  user.writeAllowlist({ allow: [{ host: 'model.test:80', to: origin.address }] });

  await user.inBox(script);
  assert.deepEqual((await reported()).tokens, [
    { host: 'model.test', model: 'a', calls: 2, input: 1000, cached: 100, output: 200, unreported: 0, estimated: 0 },
    { host: 'model.test', model: 'b', calls: 1, input: 500, cached: 50, output: 100, unreported: 0, estimated: 0 },
  ]);

  const { stdout, stderr } = await user.box(script, limits('tokens=1k'));
  assert.match(stdout, /reached its limit on tokens/);
  assert.match(stderr, /tokens=1000: 1,200 were used/);
  assert.equal(origin.requests.length, 5);
  assertRecord(user.lastRecords(), { verdict: 'deny', reason: 'tokens' });
});

test('a picture in a call that reports nothing is not estimated as text', async (t) => {
  const user = createBoxUser(t);
  const origin = await startHttpOrigin(t, { respond: (request, response) => response.end('{}') });
  user.writeAllowlist({ allow: [{ host: 'model.test:80', to: origin.address }] });
  for (const [model, content] of Object.entries({ picture: 'iVB+'.repeat(128_000), text: 'the '.repeat(128_000) }))
    user.write(`work/${model}`, JSON.stringify({ model, messages: [{ role: 'user', content }] }));

  await user.inBox('for body in picture text; do curl -sf --data-binary @$body http://model.test/v1/chat/completions; done');
  const { tokens } = JSON.parse(outputOf(await user.proxy(['report', '--format', 'json'])));
  assert.deepEqual(Object.fromEntries(tokens.map((row) => [row.model, Math.round(row.estimated / 1000)])), { picture: 5, text: 129 });
});

test('no call to a model is free under a limit, and an estimate stays apart from what hosts report', async (t) => {
  const user = createBoxUser(t);
  const event = `data: {"choices":[{"delta":{"content":"${'word'.repeat(50)}"}}]}\n\n`;
  const replies = {
    declined: (response) => response.writeHead(429).end(),
    uncounted: (response) => response.end(event),
    aborted: (response) => response.write(event),
    zipped: (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(event)),
    timeout: (response) => response.writeHead(504).end(),
    endless: (response) => response.write(event),
  };
  const origin = await startHttpOrigin(t, { respond: ({ body }, response) => replies[JSON.parse(body).model](response) });
  const script = `: \${TMPDIR:=/tmp}; call() { curl -sN -d "{\\"model\\":\\"$1\\"}" http://model.test/any/path; }
    hold() { mkfifo "$TMPDIR/$1"; curl -sN -d "{\\"model\\":\\"$1\\"}" http://model.test/any/path >"$TMPDIR/$1" & exec 3<"$TMPDIR/$1"; read line <&3; }
    curl -s -H 'Connection: Upgrade' -H 'Upgrade: websocket' -m 20 http://model.test/v1/realtime
    call declined; call uncounted; hold aborted; kill $!; call zipped; call timeout; hold endless; call uncounted`;
  user.writeAllowlist({ allow: [{ host: 'model.test:80', to: origin.address, model_api: true, remote_tools: true }] });

  const { stdout, stderr } = await user.box(script, limits('tokens=5k'));
  assert.match(stdout, /in a WebSocket cannot be counted[^]*is compressed[^]*reached its limit on tokens/);
  assert.match(stderr, /tokens=5000: (5,\d+) were used, \1 of them by our estimate/);
  assert.equal(origin.requests.length, 6);

  const report = async (...flags) => outputOf(await user.proxy(['report', ...flags, logsIn(user.state).at(-1)]));
  const rows = JSON.parse(await report('--format', 'json')).tokens;
  assert.deepEqual(Object.fromEntries(rows.map((row) => [row.model, [row.input + row.output, row.estimated]])), {
    uncounted: [0, 1055],
    aborted: [0, 1054],
    zipped: [0, 1004],
    timeout: [0, 1004],
    endless: [0, 1054],
  });
  assert.match(await report(), /Estimated[^]*1,055/);
});

test("tool calls are refused past the turn's number, a rule's number, or its failures in a row", async (t) => {
  const user = await createDshUser(t);
  const read = ['read', { file_path: 'note' }];
  const glob = ['glob', { pattern: 'note' }];
  const calls = [shell('false'), shell('true'), shell('false'), shell('false'), shell('touch ran'), read, read, glob, glob];

  user.write('work/note', 'text');
  savePermissions(user, 'limits: {tool_calls: 6}\nrules: [{tool: bash, failures: 2}, {tool: "rea*", calls: 1}]');

  const results = await turnWithAnswers(user, { ...calls.map((call) => [call]) });
  assert.deepEqual(
    Object.values(results).map(({ text }) => /its limit \((.*)\)/.exec(text)?.[1] ?? ''),
    ['', '', '', '', 'tool_calls, 2 failures in a row for bash', '', 'tool_calls=1 for rea*', '', 'tool_calls=6'],
  );
  assert.equal(recordsWith(user.records(), { event: 'limit', limit: 'tool_calls' }).length, 3);
  assert.ok(!existsSync(join(user.workspace, 'ran')));
});

test("only the user's own message starts the count of calls again", async () => {
  const { apply } = await import('../../launcher/dsh/plugins/tool-limits.mjs');
  const hooks = {};
  const call = (agent, name = 'read') => hooks['tools/pre-execute']({ name, agent }, () => ({ kind: 'allow' }));
  const step = (agent, kind) => hooks['agent/pre-step']({ agent, messages: [{ source: { kind } }] }, () => ({ kind: 'enter' })).kind;
  const main = { session: { header: { id: 'main' } } };
  const child = { session: { header: { id: 'child', origin: 'subagent', parentSession: 'main' } } };
  const tools = { execute: async ({ name }) => ({ content: await call(undefined, name) }) };

  await apply({ on: (event, hook) => (hooks[event] = hook), tools, provide() {} }, { calls: 1, rules: [] });
  assert.equal((await call(main)).kind, 'allow');
  assert.deepEqual([step(child, 'user'), step(main, 'plugin')], ['enter', 'enter']);
  for (let count = 0; count < 10; count++) assert.equal((await call(child)).kind, 'deny');
  assert.deepEqual([step(main, 'plugin'), step(main, 'user'), (await call(main)).kind], ['reject', 'enter', 'allow']);
});
