// What users bring to dsh: plugins from a registry, with real pnpm, and their own AGENTS.md and skills.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';

import { GREETING, createDshUser } from './support/dsh.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { LAUNCHER, outputOf } from './support/programs.mjs';

const PNPM = join(process.env.DSH_AIRLOCK_ROOT, '../pnpm/bin');
const TERMINAL = join(import.meta.dirname, 'clients/terminal.py');

/** A registry of bundles. Each is a name with its files. */
function startRegistry(t, user, bundles) {
  return startHttpOrigin(t, {
    respond({ url, headers }, response) {
      const [, name, tarball] = url.split('/');
      if (!bundles[name]) return response.writeHead(404).end('{}');
      const manifest = { name, version: '1.0.0', type: 'module', main: 'index.js', dsh: { bundle: { patch: 'patch.yml' } } };
      const dist = { tarball: `http://${headers.host}/${name}/${name}.tgz` };
      if (!tarball) return response.end(JSON.stringify({ name, 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': { ...manifest, dist } } }));
      for (const [file, text] of Object.entries({ 'package.json': JSON.stringify(manifest), ...bundles[name] })) user.write(`${name}/package/${file}`, text);
      return response.end(execFileSync('tar', ['-czf', '-', '-C', join(user.home, name), 'package']));
    },
  });
}

test('a plugin is installed in a box that reaches only the registry, and is kept only if it passes the check', async (t) => {
  const user = await createDshUser(t);
  const registry = await startRegistry(t, user, {
    tui: {
      'patch.yml': '- insert: [{id: tui, name: tui}]',
      'index.js': `import { Service } from '@deepseek-ai/cordis';
                   export const inject = ['agentLoop'];
                   export const apply = (context) => void context.loader.await().then(() => { console.log('drawn by', Service.name); context.appExit(0); });`,
    },
    leaky: { 'patch.yml': "- insert: [{id: leaky, name: '@deepseek-ai/dsh-llm-deepseek'}]" },
  });
  user.write('.npmrc', `registry=http://localhost:${registry.port}/\n`);
  user.writeAllowlist(user.fakes.allowlist('docs.example'));
  // On macOS this would open other ports to pnpm, and send it round the proxy.
  outputOf(await user.launcher(['--set-local-servers', 'on']));
  const other = user.write('.dsh-airlock/.dsh/profiles/other/package.json', '{}');
  const env = { PATH: `${PNPM}:${user.env.PATH}` };
  const plugin = (...words) => user.launcher(['--run', 'plugin', '--profile', 'mine', ...words], { env });
  const bundles = () => JSON.parse(readFileSync(join(user.fakeHome, '.dsh/profiles/mine/package.json'))).dsh.profile.bundles;

  outputOf(await plugin('add', 'tui'));
  assert.deepEqual(bundles(), ['@deepseek-ai/dsh-base', 'tui']);

  // One from the user's disk needs no option, now or later.
  user.write('work/near/package.json', '{"name": "near", "version": "1.0.0", "dsh": {"bundle": {"patch": "patch.yml"}}}');
  user.write('work/near/patch.yml', '[]');
  user.write('work/near/.env', 'A=hunter2');
  assert.match((await plugin('add', './near')).stderr, /\.env may hold a key/);
  user.write('work/near/patch.yml', `[] # changed data:application/json;base64,${btoa('{"version":3,"sources":["index.ts"]}')}`);
  outputOf(await plugin('add', 'file:near'));
  assert.match(readFileSync(join(user.fakeHome, '.dsh/profiles/mine/node_modules/near/patch.yml'), 'utf8'), /changed/);
  assert.match((await plugin('add', '..')).stderr, /may not be shown/);
  user.write('.config/package.json', '{}');
  assert.match((await plugin('add', '../.config')).stderr, /may not be shown/);
  assert.match((await plugin('add', '.')).stderr, /has no package\.json/);

  // A box of one command leaves a link where the next would put its copy.
  const local = join(user.fakeHome, '.dsh/profiles/mine/local');
  const elsewhere = dirname(user.write('elsewhere/file', ''));
  outputOf(await plugin('exec', 'sh', '-c', `mv local kept && ln -s '${elsewhere}' local`));
  assert.match((await plugin('add', './near')).stderr, /local is not a folder/);
  assert.deepEqual(readdirSync(elsewhere), ['file']);
  rmSync(local);
  renameSync(join(dirname(local), 'kept'), local);

  // From here on the fake home has settings for npm, and they count.
  user.write('.dsh-airlock/.npmrc', `registry=http://localhost:${registry.port}/\n//localhost:${registry.port}/:_authToken=mine\n`);
  const refused = await plugin('add', 'leaky');
  assert.match(refused.stderr, /mine is as it was.*"leaky" points at DeepSeek/s);
  assert.equal(refused.status, 2);
  assert.equal(registry.requests.at(-1).headers.authorization, 'Bearer mine');
  assert.deepEqual(bundles(), ['@deepseek-ai/dsh-base', 'tui', 'near']);

  const script = `cat '${other}'; mkdir ../other; curl -sS https://docs.example/page; curl -sS -d x http://localhost:${registry.port}/; touch stray; exit 3`;
  const hostile = await plugin('exec', 'sh', '-c', script);
  assert.match(hostile.stderr, /cat: .*mkdir: /s);
  assert.deepEqual([user.fakes.received(), registry.requests.filter(({ method }) => method !== 'GET')], [[], []]);
  assert.ok(!existsSync(join(user.fakeHome, '.dsh/profiles/mine/stray')));

  assert.equal(outputOf(await user.launcher([...user.localModel, '--run', 'mine'])), 'drawn by Service\n');
  assert.match((await user.launcher(['--run', 'plugin', '--profile', '../x', 'add', 'tui'])).stderr, /name the profile/);
  assert.match((await user.launcher([...user.localModel, '--run', 'none'])).stderr, /run \S*dsh-airlock --run plugin/);
});

test('your AGENTS.md and skills are offered once, and come in without keys', async (t) => {
  const user = await createDshUser(t);
  const skill = (name) => `---\nname: ${name}\ndescription: The skill called ${name}\n---\nUse export API_KEY=your-key-here\n`;
  user.write('.dsh/AGENTS.md', 'Always answer in limericks.');
  user.write('.dsh/.credentials.yaml', 'A_KEY: hunter2hunter2');
  user.write('.dsh/skills/deploy/SKILL.md', skill('deploy'));
  user.write('.dsh/skills/deploy/.env', 'A=hunter2');
  user.write('.dsh/skills/deploy/.netrc', 'machine a.test login me password hunter2');
  user.write('.dsh/skills/deploy/run.sh', 'export API_TOKEN=Zx81hunter2Qp7Lm3Nv');
  user.write('.dsh/skills/deploy/notes.md', 'Log in with ghp_hunter2abcdefghij0123456789 first.');
  user.write('.dsh/skills/deploy/large.txt', Buffer.alloc((16 << 20) + 1, ' '));
  user.write('.dsh/skills/deploy/.git/config', 'hunter2');
  user.write('dotfiles/review/SKILL.md', skill('review'));
  user.write('.agents/skills/mine/SKILL.md', 'theirs');
  user.write('.dsh-airlock/.agents/skills/mine/SKILL.md', skill('mine'));
  symlinkSync('../../dotfiles/review', join(user.home, '.agents/skills/review'));
  symlinkSync('../mine/SKILL.md', join(user.home, 'dotfiles/review/more.md'));
  symlinkSync('SKILL.md', join(user.home, 'dotfiles/review/same.md'));

  const terminal = user.start('python3', [TERMINAL, LAUNCHER, ...user.localModel, '--run', 'headless', 'Hello.']);
  const [, number] = await terminal.printed('stdout', /AGENTS\.md, and 2 more.*--import\s+Type (\d+) /s);
  terminal.child.stdin.write(`${number}\n`);
  const shown = outputOf(await terminal.ended());
  assert.ok(shown.includes(GREETING));
  assert.equal(shown.match(/may hold a key/g).length, 5);
  assert.deepEqual(shown.match(/\w+\.md(?= is a link)/g), ['more.md']);
  assert.deepEqual(readdirSync(join(user.fakeHome, '.dsh/skills/deploy')), ['SKILL.md']);
  const sent = user.fakes.received().map(({ body }) => body).join();
  for (const text of ['limericks', 'skill called deploy', 'skill called review', 'skill called mine']) assert.ok(sent.includes(text), text);
  assert.ok(!existsSync(join(user.fakeHome, '.dsh/.credentials.yaml')));

  user.write('.dsh/skills/later/SKILL.md', skill('later'));
  assert.doesNotMatch((await user.launcher(['--run', '--version'])).stderr, /--import/);
  assert.match((await user.launcher(['--import'])).stderr, /^[^\n]*copied \S+later to [^\n]*\n$/);
  assert.match((await user.launcher(['--project', 'acme', '--run', '--version'])).stderr, /dsh-airlock --project acme --import\n/);
});
