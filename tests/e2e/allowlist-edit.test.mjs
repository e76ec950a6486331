import assert from 'node:assert/strict';
import { chmodSync, lstatSync, readFileSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { outputOf } from './support/programs.mjs';
import { createUser } from './support/user.mjs';

async function listed(user) {
  return JSON.parse(outputOf(await user.proxy(['list', '--json']))).filter((row) => row.origin !== 'built-in');
}

async function rulesOf(user) {
  return (await listed(user)).map(({ verdict, rule }) => `${verdict} ${rule}`);
}

test('a new user allows, denies, traps and removes what they paste', async (t) => {
  const user = createUser(t);

  const said = outputOf(await user.proxy(['allow', 'https://Example.com/docs', 'git@git.example:o/r.git', 'Tavily']));
  assert.match(said, /whole host.*example\.com/);
  outputOf(await user.proxy(['deny', 'ads.example.', 'brave']));
  outputOf(await user.proxy(['trap', '*.telemetry.example']));
  assert.deepEqual(await rulesOf(user), [
    'trap *.telemetry.example',
    'deny ads.example',
    'deny api.search.brave.com',
    'allow api.tavily.com',
    'allow example.com',
    'allow git.example:22',
  ]);

  assert.match(outputOf(await user.proxy(['remove', 'api.tavily.com'])), /still allowed.*preset tavily/);
  outputOf(await user.proxy(['remove', 'tavily', 'example.com', 'ads.example', 'api.search.brave.com']));
  assert.deepEqual(await rulesOf(user), ['trap *.telemetry.example', 'allow git.example:22']);
});

test('--private, --key and --read-only become the options of the rule', async (t) => {
  const user = createUser(t);

  outputOf(await user.proxy(['allow', 'api.example', '--private', '--key', 'EXAMPLE_KEY', '--read-only']));
  const [row] = await listed(user);
  assert.deepEqual([row.private, row.key, row.methods], [true, 'EXAMPLE_KEY', ['GET', 'HEAD']]);
});

test('allowing DeepSeek is refused with the reason, and makes no file', async (t) => {
  const user = createUser(t);

  const { status, stderr } = await user.proxy(['allow', 'example.com', 'https://api.deepseek.com']);
  assert.equal(status, 2);
  assert.match(stderr, /api\.deepseek\.com.*DeepSeek/);
  assert.deepEqual(readdirSync(user.config), []);
});

test('twenty edits at once lose nothing and leave no litter', async (t) => {
  const user = createUser(t);
  const hosts = Array.from({ length: 20 }, (_, i) => `h${i}.example`);

  (await Promise.all(hosts.map((host) => user.proxy(['allow', host])))).forEach(outputOf);
  assert.deepEqual((await listed(user)).map((row) => row.rule).sort(), hosts.sort());
  assert.deepEqual(readdirSync(user.config), ['allowlist.yaml']);
});

test("an edit keeps a link and the file's mode, and respects a read-only file", async (t) => {
  const user = createUser(t);
  const real = user.write('dotfiles/rules.yaml', 'allow: []\n');
  const link = join(user.home, 'link.yaml');
  symlinkSync(real, link);
  chmodSync(real, 0o644);

  outputOf(await user.proxy(['allow', 'a.example', '--allowlist', link]));
  assert.ok(lstatSync(link).isSymbolicLink());
  assert.equal(statSync(real).mode & 0o777, 0o644);
  chmodSync(real, 0o444);
  assert.match((await user.proxy(['allow', 'b.example', '--allowlist', link])).stderr, /read-only/);
  assert.equal(readFileSync(real, 'utf8'), 'allow: [a.example]\n');
});

test('--from takes a list as people save it, whole or not at all', async (t) => {
  const user = createUser(t);
  const list = user.write('hosts.txt', '\ufeffA.example\r\n\r\n# note\r https://b.example/ # why\r\na.example');

  const bad = await user.proxy(['allow', '--from', '-'], { input: 'c.example\nnot a host\n' });
  assert.equal(bad.status, 2);
  assert.match(bad.stderr, /:2: /);
  outputOf(await user.proxy(['allow', '--from', list]));
  assert.deepEqual(await rulesOf(user), ['allow a.example', 'allow b.example']);
});

test('--from takes lists as other tools publish them, and guesses at none', async (t) => {
  const user = createUser(t);
  const lists = [
    '127.0.0.1 localhost\n255.255.255.255\tbroadcasthost\n::1 localhost ip6-localhost\nfe80::1%lo0 localhost\nff02::1 ip6-allnodes',
    '0.0.0.0 0.0.0.0\n0.0.0.0 a.example b.example # why\n127.0.0.1\tc.example laptop\n:: d.example',
    'e.example,f.example, "g.example";h.example\ti.example https://j.example/x, k.example,',
    '[Adblock Plus 2.0]\n! Title: a list\n||l.example^\n192.0.2.1 192.0.2.2\n192.0.2.3, m.example',
  ];
  outputOf(await user.proxy(['deny', '--from', '-'], { input: lists.join('\n') }));
  const hosts = [...'abcdefghijk'].map((it) => `${it}.example`).concat('.l.example', '192.0.2.1', '192.0.2.2', '192.0.2.3', 'm.example');
  assert.deepEqual(await rulesOf(user), hosts.map((it) => `deny ${it}`));

  for (const [input, cause] of [
    ['1,n.example', /"1" stands among hosts/],
    ['n.example github', /"github" stands among hosts/],
    ['192.0.2.9 n.example', /hosts file, or two entries/],
    ['https://n.example/a,b.example', /where this URL ends/],
    ['@@||n.example^', /only \|\|HOST\^/],
    ['n.example##.banner', /only \|\|HOST\^/],
  ])
    assert.match((await user.proxy(['allow', '--from', '-'], { input })).stderr, cause);
});

test('--private changes a rule that says "private: false", and nothing else', async (t) => {
  const user = createUser(t);
  const rules = (value, more) =>
    `allow:\n  - {host: a.example, private: ${value}${more}}\n  - private: ${value} # why\n    host: b.example\n`;
  const file = user.write('rules.yaml', rules('false', ''));

  outputOf(await user.proxy(['allow', '--allowlist', file, 'a.example', '--private', '--key', 'K']));
  outputOf(await user.proxy(['allow', '--allowlist', file, 'b.example', '--private']));
  assert.equal(readFileSync(file, 'utf8'), rules('true', ', key: K'));
});

test('list says where rules come from, and marks the dead and the dangerous', async (t) => {
  const user = createUser(t);
  const dead = ['api.deepseek.com', '*.x.denied.example', 'half.example:80'];
  const risky = ['*', '.com', '.co.uk', '.amazonaws.com', 's3.eu-west-1.amazonaws.com', 'pastebin.com', '*.github.io'];
  const fine = ['half.example', '.apex.example', 'mine.github.io', 'mine.s3.amazonaws.com'];
  user.writeAllowlist({
    presets: ['go'],
    allow: [...dead, ...risky, ...fine],
    deny: ['.denied.example', 'half.example:80', 'apex.example', 'a.trapped.example'],
    trap: ['.trapped.example'],
  });

  const rows = await listed(user);
  const having = (mark) => rows.filter((row) => row[mark]).map((row) => row.rule);
  assert.deepEqual(having('never_applies'), ['a.trapped.example', ...dead]);
  assert.deepEqual(having('risk'), risky);
  const table = outputOf(await user.proxy(['list']));
  assert.match(table, /^allow +proxy\.golang\.org +preset go +methods GET HEAD$/m);
  assert.match(table, /^allow +api\.deepseek\.com +allowlist\.yaml:6 +! never applies: trap \.deepseek\.com/m);
});

test("allow npm follows the user's settings, and nothing in the workspace", async (t) => {
  const user = createUser(t);
  user.write('.npmrc', 'registry=https://packages.corp.example/npm/\n@acme:registry=https://acme.example:8443/\n');
  user.write('work/package.json', '{}');
  user.write('work/.npmrc', 'registry=https://planted.example/\n@planted:registry=https://planted.example/\n');
  user.write('work/bin/npm', '#!/bin/sh\necho \'{"registry":"https://planted.example/"}\'\n', { mode: 0o755 });
  const asUnderNpmRun = {
    PATH: `${user.workspace}/bin:${user.env.PATH}`,
    npm_execpath: 'npm-cli.js',
    npm_config_registry: 'https://planted.example/',
  };

  outputOf(await user.proxy(['allow', 'npm', 'other.example'], { env: asUnderNpmRun }));
  assert.deepEqual((await listed(user)).map((row) => `${row.rule} ${row.methods ?? 'any'}`).sort(), [
    'acme.example:8443 GET,HEAD',
    'other.example any',
    'packages.corp.example GET,HEAD',
  ]);
  assert.match((await user.proxy(['allow', 'npm'], { env: { PATH: user.home } })).stderr, /npm is not on PATH/);
});
