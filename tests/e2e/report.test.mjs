// Reports on a real run, and on runs with made-up dates, gaps and hostile names.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';

import { startBrowser } from './support/browser.mjs';
import { wholeFile } from './support/cleanup.mjs';
import { createConsultant, visit } from './support/consultant.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { httpRequest } from './support/peer.mjs';
import { outputOf } from './support/programs.mjs';
import { startProxy } from './support/proxy.mjs';

const FORMATS = ['text', 'markdown', 'html', 'json'];

const origin = await startHttpOrigin(wholeFile);
const rules = { allow: [{ host: 'site.test', to: origin.address }] };
const proxy = await startProxy(wholeFile, { allowlist: rules });
const post = (url, body) =>
  proxy.exchange(
    httpRequest(`POST ${url}`, { Host: new URL(url).host, 'Content-Type': 'application/json' }, JSON.stringify(body)),
  );
await proxy.get('http://site.test/');
await proxy.get('http://site.test/');
await proxy.get('http://unlisted.test/');
await post('http://api.deepseek.com/chat/completions', { model: 'deepseek-chat', messages: [] });
proxy.user.writeAllowlist({ ...rules, deny: ['other.test'] });
await proxy.record({ event: 'reload' });
const records = await proxy.stop();

const jsonOf = async (user, ...args) => JSON.parse(outputOf(await user.proxy(['report', '--json', ...args])));

test('the figures are those of the run', async () => {
  const report = await jsonOf(proxy.user, proxy.log);
  const sum = (name) => records.reduce((total, record) => total + (record[name] ?? 0), 0);
  assert.equal(report.verdict, 'contained');
  assert.deepEqual(
    report.hosts.map(({ verdict, host, attempts }) => `${verdict} ${host} ${attempts}`),
    ['trap api.deepseek.com 1', 'deny unlisted.test 1', 'allow site.test 2'],
  );
  assert.ok(sum('received') > 0);
  assert.deepEqual(report.totals.allow, { hosts: 1, attempts: 2, unnamed: 0, sent: sum('sent'), received: sum('received') });
  assert.equal(report.models[0].model, 'deepseek-chat');
  assert.deepEqual(report.trapped_requests[0].fields, ['model', 'messages']);
  assert.equal(report.rule_changes[0].event, 'reload');
  assert.equal(report.timeline.steps.reduce((total, step) => total + step.allow, 0), 2);
});

for (const format of FORMATS) {
  test(`the ${format} report gives the verdict, then the evidence, and what it does not prove`, async () => {
    const text = outputOf(await proxy.user.proxy(['report', '--format', format, proxy.log]));
    assert.match(text, /Nothing reached DeepSeek\. 1 attempt was stopped.*\/chat\/completions.*messages/s);
    assert.match(text, /site\.test.*deepseek-chat/s);
    assert.match(text, /unlisted\.test.*own machine.*covers only what ran in the sandbox/s);
  });

  test(`the ${format} report on a changed log says so first`, async () => {
    const changed = readFileSync(proxy.log, 'utf8').replace('site.test', 'else.test');
    const file = proxy.user.write('changed.jsonl', changed);
    const text = outputOf(await proxy.user.proxy(['report', '--format', format, file]));
    assert.match(text, /Not verified: .*record 2 was changed.*else\.test/s);
    assert.ok(text.indexOf('Not verified') < text.indexOf('else.test'));
  });
}

test("the user's answers about a host are in plain words", async (t) => {
  const answers = ['run', 'read_only', 'revoked', 'later'].map((answer) => ({ event: 'ask', host: 'a.test', port: 443, answer }));
  const { user, logOf } = createConsultant(t, { 1: answers });
  const text = outputOf(await user.proxy(['report', logOf(1)]));
  assert.match(text, /allowed it for this run.*for reading only.*took an answer back.*was asked: later/s);
});

test('a column that several tables have is explained above the first', async (t) => {
  const { user } = createConsultant(t, { 1: visit('deny', 'a.test', { reason: 'denied', rule: '.test' }) });
  const text = outputOf(await user.proxy(['report', '--project', 'acme', '--format', 'markdown']));
  assert.deepEqual(text.match(/A (rule|run) is|\| (Rule|Run) /g), ['A rule is', '| Rule ', 'A run is', '| Run ']);
});

test('--fail-on decides the exit status', async (t) => {
  const { user, logOf } = createConsultant(t, {
    1: visit('allow', 'a.test'),
    2: visit('deny', 'b.test'),
    3: visit('trap', 'c.test'),
    4: [{ event: 'direct', host: '192.0.2.1', port: 22 }],
  });
  const statuses = async (what, logs) => {
    const results = await Promise.all(logs.map((log) => user.proxy(['report', '--fail-on', what, log])));
    return results.map(({ status }) => status);
  };
  const logs = [1, 2, 3, 4].map(logOf);
  assert.deepEqual(await statuses('trap', logs), [0, 0, 1, 0]);
  assert.deepEqual(await statuses('deny', logs), [0, 1, 1, 1]);
  assert.deepEqual(await statuses('unverified', [logs[0], proxy.log]), [0, 1]);
});

test('--since takes the runs from a day on, and a gap shows wherever it is', async (t) => {
  const runs = Object.fromEntries([1, 2, 3, 4, 5, 6].map((run) => [run, visit('allow', `day${run}.test`)]));
  const { user, logOf } = createConsultant(t, runs);
  const since = () => jsonOf(user, '--project', 'acme', '--since', '2027-01-02');
  rmSync(logOf(6));
  rmSync(logOf(4));
  const report = await since();
  assert.deepEqual(report.logs.map(({ run }) => run), [2, 3, 5]);
  assert.deepEqual(report.gaps, ['run 4', 'run 6']);
  assert.equal(report.verdict, 'incomplete');
  rmSync(logOf(2));
  assert.deepEqual((await since()).gaps, ['run 2', 'run 4', 'run 6']);
  assert.deepEqual((await jsonOf(user, '--project', 'acme')).logs.map(({ run }) => run), [5]);
});

test('what matters comes first in every format, and the page fits a phone', async (t) => {
  const many = Array.from({ length: 204 }, (_, i) => visit('allow', `${'long-'.repeat(i % 12)}host${i}.test`)[0]);
  const stopped = [
    ...visit('trap', 'own.test', { reason: 'trapped' }),
    ...visit('trap', 'api.deepseek.com', { reason: 'deepseek' }),
    { event: 'direct', host: 'db.test', port: 5432, protocol: 'tcp' },
  ];
  const { user, logOf } = createConsultant(t, { 1: [...many, ...stopped].map((record, i) => ({ ...record, id: i + 1 })) });
  const printed = {};
  for (const format of ['text', 'markdown', 'html']) {
    printed[format] = outputOf(await user.proxy(['report', '--format', format, logOf(1)]));
    const [before, after] = printed[format].split('Where traffic went');
    assert.match(before, /Nothing reached DeepSeek\. 1 attempt was stopped on this machine\..*api\.deepseek\.com.*own traps.*own\.test.*db\.test/s);
    assert.doesNotMatch(after, /api\.deepseek\.com|own\.test|db\.test/);
    assert.doesNotMatch(printed[format], /round the proxy/);
  }

  const page = await (await startBrowser(t, { viewport: { width: 390, height: 844 } })).newPage();
  await page.setContent(printed.html);
  const seen = await page.evaluate(() => {
    const shown = [...document.querySelectorAll('body *')].filter((it) => it.checkVisibility());
    return {
      right: Math.max(...shown.map((it) => it.getBoundingClientRect().right)),
      smallest: Math.min(...shown.map((it) => parseFloat(getComputedStyle(it).fontSize))),
      deepseek: shown.find((it) => it.textContent === 'api.deepseek.com').getBoundingClientRect().bottom,
    };
  });
  assert.ok(seen.right <= 390 && seen.smallest >= 12 && seen.deepseek < 1.5 * 844, JSON.stringify(seen));
});

test("a bundle holds the project's chosen runs and nothing else", async (t) => {
  const { user } = createConsultant(t, { 1: [], 2: [], 3: [] });
  const args = ['report', '--project', 'acme', '--since', '2027-01-02 08:00', '--bundle', 'out'];
  user.write(join(user.state, 'logs/run-000001.jsonl'), readFileSync(proxy.log));
  outputOf(await user.proxy(args));
  assert.deepEqual(readdirSync(join(user.workspace, 'out/logs')), ['run-000002.jsonl', 'run-000003.jsonl']);
  const again = await user.proxy(args);
  assert.match(again.stderr, /out is not empty/);
  assert.equal(again.status, 2);
});

test('hostile names stay text in every format', async (t) => {
  const name = '<img src=x>`|\n![a](//x)\u001b[2J"\u202e';
  const { user, logOf } = createConsultant(t, {
    1: [
      { event: 'connect', id: 1, verdict: 'deny', host: name, reason: name, rule: name },
      { event: 'request', id: 2, verdict: 'trap', host: name, method: name, path: name, fields: [name], model: name },
    ],
  });
  const printed = {};
  for (const format of FORMATS) {
    printed[format] = outputOf(await user.proxy(['report', '--format', format, logOf(1)]));
    assert.ok(!printed[format].includes('\u001b') && !printed[format].includes('\u202e'), format);
  }
  assert.equal(JSON.parse(printed.json).models[0].model, name);
  assert.match(printed.html, /&#60;img src=x&#62;/);
  assert.doesNotMatch(printed.html, /<(img|script|link)|href=|url\(|@import/);
  assert.doesNotMatch(printed.markdown.replaceAll(/`[^`|\n]+`/g, ''), /<img|!\[/);
});

test('bad options are refused with the remedy', async () => {
  const cases = [
    [['--format', 'pdf'], /use text, json, markdown or html/],
    [['--fail-on', 'allow'], /takes trap, deny or unverified/],
    [['--since', '01/02/2027'], /such as 2027-01-31/],
    [['--since', '2027-02-30'], /such as 2027-01-31/],
    [['--since', '2999-01-01'], /try an earlier date/],
  ];
  for (const [args, remedy] of cases) {
    const { status, stderr } = await proxy.user.proxy(['report', proxy.log, ...args]);
    assert.match(stderr, remedy);
    assert.equal(status, 2);
  }
});
