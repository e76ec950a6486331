// Questions about permissions, which the launcher puts over its link to the proxy.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { findConsole } from './support/console.mjs';
import { launch } from './support/launcher-link.mjs';
import { assertRecord, recordsWith } from './support/log.mjs';
import { outputOf } from './support/programs.mjs';
import { refusalOf } from './support/proxy.mjs';

const ASKING = { setup: { ask: true, console: true } };
const asking = (id, more) => ({ type: 'ask', id, action: 'delete', subject: `./${id}`, command: 'rm it', ...more });

test('the user answers in the console, and the log has each answer first, but never the command', async (t) => {
  const { user, ready, proxy, program, send, answerTo, end } = await launch(t, ASKING);
  const api = await findConsole(user);
  const command = 'TOKEN=hunter2 make clean';

  for (const [id, reply] of [[1, 'deny'], [2, 'once'], [3, 'always'], [4, 'once']]) {
    send(asking(id, { subject: './build', command, always: 'allow delete in ./build' }));
    assert.equal((await api.asked('./build')).command, command);
    const answering = api.answer('./build', reply);
    if (reply === 'always') await program.printed('stdout', /"remember"/).then(() => send({ type: 'remembered', id }));
    assert.equal((await answering).status, 200);
    assert.equal(await answerTo(id), reply);
    assert.equal(proxy.records().at(-1).answer, reply);
  }
  await end();
  assert.doesNotMatch(readFileSync(ready.log, 'utf8'), /hunter2|make clean/);

  assert.match(outputOf(await user.proxy(['log'])), /ask +refused: the user said no; delete \.\/build/);
  assert.match(outputOf(await user.proxy(['report'])), /Permissions asked for.*granted once +delete +\.\/build +2/s);
  const report = JSON.parse(outputOf(await user.proxy(['report', '--format', 'json'])));
  assert.deepEqual([report.totals.granted_permissions, report.totals.refused_permissions], [3, 1]);
  assert.deepEqual([report.refused_permissions[0].subject, report.rule_changes, report.hosts], ['./build', [], []]);
});

test('only what is offered can be answered, and no rule for hosts answers it', async (t) => {
  const { user, send, answerTo } = await launch(t, { setup: { ...ASKING.setup, reload: true } });
  const api = await findConsole(user);

  send(asking(1));
  for (const reply of ['run', 'always', 'withdrawn']) assert.equal((await api.answer('./1', reply)).status, 400);
  assert.equal((await api.edit('deny', '*')).status, 200);
  await api.answer('./1', 'deny');
  assert.equal(await answerTo(1), 'deny');
});

test('a question can be withdrawn, and a late answer lands on no other', async (t) => {
  const { user, send, answerTo, end } = await launch(t, ASKING);
  const api = await findConsole(user);

  for (const message of [asking(1), asking(2)]) send(message);
  const { id } = await api.asked('./1');
  for (const withdrawn of [1, 1, 99]) send({ type: 'withdraw', id: withdrawn });
  assert.equal(await answerTo(1), 'withdrawn');
  send(asking(3, { subject: './1' }));
  await api.asked('./1');
  assert.equal((await api.call('POST', 'answer', { id, reply: 'once' })).status, 409);
  assert.equal((await api.state()).questions.length, 2);
  assert.equal(recordsWith(await end(), { answer: 'withdrawn' }).length, 3);
});

test('with asking off the answer is no at once, and no answer in time is no too', async (t) => {
  for (const [options, answer] of [[{}, 'unasked'], [{ ...ASKING, args: ['--patience', '0.05'] }, 'timeout']]) {
    const { proxy, send, answerTo } = await launch(t, options);
    send(asking(1));
    assert.equal(await answerTo(1), answer);
    assertRecord(proxy.records(), { event: 'ask', action: 'delete', subject: './1', answer });
  }
});

test('what is too long to show whole is refused, and hosts and permissions share one cap', async (t) => {
  const { user, proxy, send, answerTo } = await launch(t, ASKING);
  const limits = { command: 16384, action: 1024, subject: 1024, always: 1024 };
  const filled = (name, more) => ({ [name]: 'x'.repeat(limits[name] + more) });

  for (const [index, name] of Object.keys(limits).entries()) {
    send(asking(100 + index, filled(name, 1)));
    assert.equal(await answerTo(100 + index), 'too_long');
  }
  for (let id = 1; id <= 33; id++) send(asking(id, filled('command', 0)));
  assert.equal(await answerTo(33), 'flood');
  refusalOf(await proxy.tryTunnel('one-more.test:443'));

  const { questions } = await (await findConsole(user)).state();
  assert.deepEqual([questions.length, questions[31].command.length], [32, limits.command]);
});

test('a yes that cannot be logged is a no', async (t) => {
  const { user, proxy, send, answerTo } = await launch(t, { ...ASKING, shell: 'ulimit -f 16', seals: false });
  const api = await findConsole(user);
  const subject = 'x'.repeat(1000);
  let granted = 0;

  for (; granted < 20; granted++) {
    send(asking(granted + 1, { subject }));
    await api.answer(subject, 'once');
    if ((await answerTo(granted + 1)) !== 'once') break;
  }
  assert.equal(await answerTo(granted + 1), 'log_failed');
  assert.equal(recordsWith(proxy.records(), { answer: 'once' }).length, granted);
});

test('a message that is no question closes the channel and withdraws the rest, and the run goes on', async (t) => {
  for (const message of [asking(0), asking(1, { action: '' }), { type: 'answer', id: 1, answer: 'once' }]) {
    const { proxy, program, send, answerTo } = await launch(t, ASKING);
    send(asking(7));
    send(message);
    assert.equal(await answerTo(7), 'withdrawn');
    await program.printed('stdout', /^closed$/m);
    refusalOf(await proxy.get('http://api.deepseek.com/'));
  }
});
