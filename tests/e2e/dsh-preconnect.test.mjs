// The connection that the proxy opens to the chosen model while dsh starts.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { GREETING, createDshUser } from './support/dsh.mjs';
import { logsIn, readLog, recordsWith } from './support/log.mjs';
import { outputOf } from './support/programs.mjs';

test('the model is dialled early for dsh, and never for --exec or --test', async (t) => {
  const user = await createDshUser(t);
  user.writeAllowlist(user.fakes.allowlist('model.example'));
  const model = ['--model', 'local/fake', '--base-url', 'https://model.example/v1'];
  assert.ok(outputOf(await user.turn('Hello', model)).includes(GREETING));
  const [first] = recordsWith(user.records(), { event: 'connect' });
  assert.deepEqual([first.host, first.via, first.verdict], ['model.example', 'preconnect', 'allow']);

  // The model is now the saved one.
  user.write('work/egress.yaml', JSON.stringify({ tests: [{ name: 'nothing', run: 'true', only: [] }] }));
  outputOf(await user.launcher(['--exec', 'true']));
  outputOf(await user.launcher(['--test', 'egress.yaml']));
  const logs = logsIn(user.state).map(readLog);
  assert.deepEqual(logs.map((records) => recordsWith(records, { event: 'connect' })), [[], []]);
});
