import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { outputOf } from './support/programs.mjs';
import { createUser, temporaryFolder } from './support/user.mjs';

test('the proof holds, and leaves only a report that can be checked', async (t) => {
  const user = createUser(t);
  const out = join(user.state, 'proof');
  const read = (name) => readFileSync(join(out, name), 'utf8');
  const env = { TMPDIR: temporaryFolder(t), HTTPS_PROXY: 'http://127.0.0.1:1' };

  const output = outputOf(await user.launcher(['--prove'], { env, seconds: 300 }));
  assert.match(output, /^allowed (.|\n )*api\.anthropic\.com/m);
  assert.match(output, /ok +every self-test probe held +(\d{3}|[6-9]\d) held, 0 failed/);
  assert.match(output, /ok +dsh in another workspace found none of it[^]*ok +the control: dsh in that workspace/);
  assert.match(read('selftest.txt'), /ok +git hooks /);
  assert.match(output, /^refused (.|\n )*unlisted\.example/m);
  assert.match(output, /^trapped (.|\n )*api\.deepseek\.com/m);
  assert.deepEqual([readdirSync(env.TMPDIR), readdirSync(user.state)], [[], ['proof']]);
  assert.match(output, /does not cover the real[^]*\nNothing reached DeepSeek\. Passed: \d+ of \d+ checks held\.\n/);
  assert.ok(output.endsWith(`The report is ${out}/report.html\n`));
  assert.match(read('report.html'), /It does not cover the real services/);
  assert.doesNotMatch(read('report.html'), /\b(ENOENT|EPERM|ECONNREFUSED|canary|rows|round the proxy|real keys)\b/);

  assert.equal(JSON.parse(read('report.json')).verdict, 'passed');
  assert.match(read('junit.xml'), /failures="0"/);
  assert.match(read('report.html'), /x-deepseek-harness-user-id/);
  assert.ok(read('report.html').includes(createHash('sha256').update(read('profile.txt')).digest('hex')));
  assert.doesNotMatch(readdirSync(out).map(read).join(), /proof-key-/);
  outputOf(await user.proxy(['verify', '--key', join(out, 'public-key.pem'), out]));
});

test('a folder that cannot be made stops the proof before it starts', async (t) => {
  const user = createUser(t);
  const { status, stdout, stderr } = await user.launcher(['--prove', '--out', user.write('file', '')]);
  assert.deepEqual([status, stdout], [2, '']);
  assert.match(stderr, /in the way/);
});
