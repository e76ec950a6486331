import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { outputOf } from './support/programs.mjs';
import { createUser } from './support/user.mjs';

const SCRIPT = join(import.meta.dirname, '../../launcher/dsh/review-release.mjs');

test('the review of a release lists new rows, lost rows and new hosts', async (t) => {
  const user = createUser(t);
  const review = (...folders) => user.run(SCRIPT, folders, { cwd: user.home });
  for (const [version, modules, row, code] of [
    ['1', '1/node_modules', 'lost', ''],
    ['2', '2/lib/node_modules', 'uplink', 'post("wss://Up.example/v1")'],
  ]) {
    const write = (name, text) => user.write(`${modules}/@deepseek-ai/dsh/${name}`, text);
    write('package.json', JSON.stringify({ version }));
    write('presets/standard.patch.yml', `- insert:\n    - id: kept\n      name: a\n    - id: ${row}\n      name: b\n`);
    write('lib/index.js', `get("https://old.example"); ${code}`);
  }

  const { status, stdout } = await review('2', '1');
  assert.equal(status, 1);
  assert.match(stdout, /New rows: 1\n {2}uplink \(b\)/);
  assert.match(stdout, /gone: 1\n {2}lost \(b\)/);
  assert.match(stdout, /New host names: 1\n {2}up\.example {2}@deepseek-ai\/dsh\/lib\/index\.js/);
  outputOf(await review('1', '1'));
  // An installed dsh that is not the pinned one is nothing to compare with.
  symlinkSync('2/lib', join(user.home, 'dsh'));
  const withItself = await user.run(SCRIPT, ['2'], { cwd: user.home, env: { DSH_AIRLOCK_ROOT: user.home } });
  assert.match(withItself.stderr, /installed dsh is 2\. Install 0\./);
  assert.match((await review('3', '1')).stderr, /no dsh in 3/);
});
