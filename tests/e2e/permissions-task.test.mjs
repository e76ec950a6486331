// An everyday task under --strict, with every question answered Once. The tools do as husky, vite and cargo do.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { createBoxUser } from './support/box.mjs';
import { answerInTurn, textOf } from './support/permissions.mjs';
import { asCommand, installTool, startWithBroker } from './support/broker.mjs';

const PROGRAMS = {
  'tools/vite/cli': `#!/bin/sh -e
    mkdir -p node_modules/.vite-temp dist; touch node_modules/.vite-temp/config; rm node_modules/.vite-temp/config
    rm -f dist/*; cp main.js dist`,
  'tools/cargo': `#!/bin/sh -e
    [ -d target ] || mv "$(mktemp -d targetXXXXXX)" target
    cc -o target/draft hello.c; mv target/draft target/tests; target/tests`,
  '.husky/_/pre-commit': '#!/bin/sh\nnode_modules/.bin/vite-check',
  'tools/vite/check': '#!/bin/sh\ntouch checked',
};
const FILES = {
  'package.json': JSON.stringify({ scripts: { prepare: 'vite-check', test: 'vite-check' }, dependencies: { vite: 'file:tools/vite' } }),
  'tools/vite/package.json': JSON.stringify({ name: 'vite', version: '1.0.0', bin: { vite: 'cli', 'vite-check': 'check' } }),
  '.npmrc': 'offline=true\naudit=false\nupdate-notifier=false\ninstall-links=true\n',
  '.gitignore': 'node_modules\n',
  'Cargo.toml': '',
  'main.js': '',
  'hello.c': 'int main(void) { return 0; }',
  Makefile: 'all: hello\n\t./hello\n\tcp hello $$TMPDIR/it; $$TMPDIR/it\n\tcp hello ~/it; ~/it\n',
};
const STEPS = [
  'npm install',
  'npm test',
  'node_modules/.bin/vite build',
  'tools/cargo test',
  'tools/cargo test',
  'make',
  'node_modules/.bin/vite build',
  'rm -r dist target hello checked',
  'git add -A && git -c user.name=a -c user.email=a@b.test commit -qm work',
];

test('each step passes, in four questions', async (t) => {
  const user = createBoxUser(t);
  for (const [path, text] of Object.entries(PROGRAMS)) user.write(`work/${path}`, text, { mode: 0o755 });
  for (const [path, text] of Object.entries(FILES)) user.write(`work/${path}`, text);
  await user.outside('git init -q; git config core.hooksPath .husky/_');
  const { inFirstBox, end } = startWithBroker(user, installTool(user), ['strict']);

  const task = inFirstBox(STEPS.map((step) => asCommand(step)).join(' &&\n'));
  const questions = await answerInTurn(user, STEPS.map(() => 'once'), task);
  const { status, output } = await task;
  assert.equal(status, 0, output);
  assert.equal(textOf(user, 'checked'), '');
  assert.deepEqual(questions.map(({ command }) => command), [0, 3, 6, 7].map((index) => STEPS[index]));
  await end();
});
