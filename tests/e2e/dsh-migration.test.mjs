// The fake home that the shell launcher of the same name leaves behind.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { outputOf } from './support/programs.mjs';
import { createUser } from './support/user.mjs';

function createOldUser(t, files) {
  const user = createUser(t);
  for (const [name, text] of Object.entries(files)) user.write(join('.dsh-airlock', name), text);
  return {
    ...user,
    read: (name) => readFileSync(join(user.config, name), 'utf8'),
    has: (name) => existsSync(join(user.config, name)),
    inBox: (script) => user.launcher(['--exec', 'sh', '-c', script]),
  };
}

test('keys move to the store before the first box, choices are kept, and sessions stay', async (t) => {
  const user = createOldUser(t, {
    'airlock.conf': 'SEARCH_BACKEND=brave\r\nSEARXNG_URL="http://s.example/"\r\nSEARCH_BACKEND=searxng\r\n',
    '.dsh/.env':
      '\ufeff# keys\nTAVILY_API_KEY=secret-0\nexport TAVILY_API_KEY = secret-1 # new\nB_KEY="secret=2"',
    '.dsh/.credentials.yaml': 'GEMINI_API_KEY: secret-3\n',
    '.dsh/settings.yaml': 'agent-default-model: {provider: google, model: pro}\n',
    '.dsh/sessions/one.jsonl': 'old session',
  });
  const seen = outputOf(await user.inBox('env; grep -R secret ~ ~/../..; true'));
  assert.equal(readFileSync(join(user.fakeHome, '.dsh/sessions/one.jsonl'), 'utf8'), 'old session');
  assert.doesNotMatch(seen, /secret/);

  const keys = ['TAVILY_API_KEY', 'B_KEY', 'GEMINI_API_KEY'].map((name) => user.read(`keys/${name}`));
  assert.deepEqual(keys, ['secret-1', 'secret=2', 'secret-3']);
  assert.deepEqual(JSON.parse(user.read('search.json')), { name: 'searxng', url: 'http://s.example' });
  assert.deepEqual(JSON.parse(user.read('model.json')), { name: 'gemini/pro' });
  assert.ok(!user.has('taken-over'));
});

test('what the user has stored since wins, and what cannot be stored is kept outside the box', async (t) => {
  const files = { '.dsh/.env': 'A_KEY=old\n', '.dsh/.credentials.yaml': 'B_KEY: [broken\n' };
  const user = createOldUser(t, { ...files, 'airlock.conf': 'SEARCH_BACKEND=tavily\n' });
  await user.storeKey('A_KEY', 'new');
  outputOf(await user.launcher(['--search', 'off']));
  outputOf(await user.inBox('! test -e ~/.dsh/.env && ! test -e ~/.dsh/.credentials.yaml'));

  assert.equal(user.read('keys/A_KEY'), 'new');
  assert.match(user.read('search.json'), /off/);
  const kept = readdirSync(join(user.config, 'taken-over')).map((name) => user.read(`taken-over/${name}`));
  assert.deepEqual(kept.sort(), Object.values(files));
});

test('keys are also taken from the layout of dsh 0.1.1', async (t) => {
  const user = createOldUser(t, { '.dsh/.credentials.yaml': 'version: 1\nrefs: {GOOGLE_API_KEY: secret}\nrecords: {}\n' });
  outputOf(await user.inBox('true'));
  assert.equal(user.read('keys/GEMINI_API_KEY'), 'secret');
  assert.ok(!user.has('taken-over'));
});

test('a variable that is no key gets no placeholder, and is not lost', async (t) => {
  const variables = 'EDITOR=vim\nA_TOKEN=secret\n';
  const user = createOldUser(t, { '.dsh/.env': variables });
  assert.doesNotMatch(outputOf(await user.inBox('env')), /^EDITOR=/m);
  assert.equal(user.read('keys/A_TOKEN'), 'secret');
  assert.equal(user.read(`taken-over/${readdirSync(join(user.config, 'taken-over'))[0]}`), variables);
});

test('a migration that cannot finish starts no box, loses no key, and is finished later', async (t) => {
  const user = createOldUser(t, { '.dsh/.env': 'A_KEY=secret\n' });
  const obstacles = ['keys', 'taken-over'].map((name) => user.write(join(user.config, name), ''));
  const { status, stdout } = await user.inBox('echo ran');
  assert.deepEqual([status, stdout], [2, '']);

  for (const obstacle of obstacles) rmSync(obstacle);
  outputOf(await user.inBox('true'));
  assert.equal(user.read('keys/A_KEY'), 'secret');
});

test('nothing that a box plants is imported', async (t) => {
  const user = createOldUser(t, {});
  outputOf(await user.inBox('echo SEARCH_BACKEND=tavily > ~/airlock.conf; ! rm ~/../../.dsh/.taken-over'));
  outputOf(await user.inBox('true'));
  assert.ok(!user.has('search.json'));
});

test('a link in the old home is not followed', async (t) => {
  const user = createOldUser(t, { '.dsh/AGENTS.md': '' });
  const target = user.write('private.env', 'A_KEY=secret\nSEARCH_BACKEND=tavily\n');
  for (const name of ['.dsh/.env', 'airlock.conf']) {
    symlinkSync(target, join(user.home, '.dsh-airlock', name));
  }
  outputOf(await user.inBox('true'));
  assert.deepEqual([user.has('keys/A_KEY'), user.has('search.json')], [false, false]);
});
