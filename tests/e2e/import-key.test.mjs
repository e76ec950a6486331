// --import-key. tests/toolchains logs each real tool in with it.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';

import { createBoxUser } from './support/box.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { outputOf } from './support/programs.mjs';

const TOKEN = 'Zx81hunter2Qp7Lm3Nv';

/** Each stored key's value, by its name. */
function keysOf(user) {
  const folder = join(user.config, 'keys');
  return Object.fromEntries((existsSync(folder) ? readdirSync(folder) : []).map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
}

test('a run that fails names the command, and after it the registry takes the login, for reading only', async (t) => {
  const wanted = `Basic ${btoa(`__token__:${TOKEN}`)}`;
  const respond = ({ headers }, response) => response.writeHead(headers.authorization === wanted ? 200 : 401).end();
  const { address } = await startHttpOrigin(t, { respond });
  const user = createBoxUser(t);
  user.writeAllowlist({ allow: [address] });
  user.write('.config/pip/pip.conf', `[global]\nindex-url = http://__token__:${TOKEN}@${address}/simple`);
  user.write('.netrc', 'machine unused.test login a password hunter2');
  user.env.PIP_CONFIG_FILE = '';
  const ask = `curl -fs --netrc-file "\${NETRC:-/dev/null}" --noproxy '' http://${address}/`;

  const { stderr } = await user.box(ask);
  assert.deepEqual(keysOf(user), {});
  const [[, host], ...others] = stderr.matchAll(/login in \S+ stayed outside.*dsh-airlock --import-key (\S+)/g);
  assert.deepEqual([host, others], [address, []]);

  const imported = await user.launcher(['--import-key', host]);
  assert.doesNotMatch(outputOf(imported) + imported.stderr, RegExp(TOKEN));
  const after = await user.box(`${ask} && ! ${ask} -X PUT && ! grep ${TOKEN} "$NETRC" && echo passed; exit 1`);
  assert.equal(after.stdout, 'passed\n', after.stderr);
  assert.doesNotMatch(after.stderr, /--import-key/);
});

test("each host gets the token that its tool would send, and no other host's", async (t) => {
  const user = createBoxUser(t);
  user.write(
    '.npmrc',
    '\ufeff//a-b.test/:_authToken=stale\r\n//a-b.test/:_authToken="${CORP_TOKEN}"\r\n//a.b.test/npm/:_authToken=${UNSET:-t-default}\r\n' +
      `//auth.test/:_auth=${btoa('dana:t-auth')}\n//password.test/:username=dana\n//password.test/:_password=${btoa('t-password')}\n` +
      '//unset.test/:_authToken=${UNSET}\n//port.test:8443/:_authToken=t-port\n',
  );
  user.write('.yarnrc.yml', 'npmRegistryServer: https://yarn.test\nnpmRegistries:\n  //yarn.test: {npmAuthToken: t-yarn}\n  //yarn.test.other: {npmAuthToken: other}');
  user.write('.config/uv/uv.toml', 'index-url = "https://dana@netrc.test/simple"');
  user.write('.cargo/config.toml', '[registries]\nmy-corp.index = "sparse+https://cargo.test/"');
  user.write('.cargo/credentials.toml', '[registries.my-corp]\ntoken = "Bearer t-cargo"\n[registry]\ntoken = "other"');
  user.write('.netrc', '# machine old.test password other\nmachine netrc.test\n login dana password "t-netrc"\ndefault login a password other');
  user.write('.m2/settings.xml', `<settings><servers><server><id>a</id><password>{c2VjcmV0}</password></server></servers>
    <mirrors><mirror><id>a</id><url>https://maven.test</url></mirror></mirrors></settings>`);
  const env = { CORP_TOKEN: 't-variable', PIP_INDEX_URL: 'https://dana:t%2Fpip@pip.test/simple' };
  const take = (host) => user.launcher(['--import-key', host], { env });

  const hosts = { 'a-b.test': 't-variable', 'a.b.test': 't-default', 'auth.test': 't-auth', 'password.test': 't-password', 'port.test:8443': 't-port',
    'yarn.test': 't-yarn', 'https://pip.test/simple': 't/pip', 'cargo.test': 't-cargo', 'netrc.test': 't-netrc' };
  const names = [];
  for (const host of Object.keys(hosts)) names.push(/ as (\w+);/.exec((await take(host)).stderr)?.[1]);
  for (const [host, cause] of [['unset.test', /variable that is not set/], ['maven.test', /encrypted/], ['port.test', /no token/], ['old.test', /no token/]])
    assert.match((await take(host)).stderr, cause);
  assert.deepEqual(keysOf(user), Object.fromEntries(Object.values(hosts).map((token, i) => [names[i], token])));

  const inside = await user.inBox('cat ~/.npmrc "$NETRC"; env', { env });
  assert.match(inside, /^\/\/a.b.test\/npm\/:_authToken=\$\{\w+\}$[^]*^machine netrc.test login dana [^]*^CARGO_REGISTRIES_MY_CORP_TOKEN=Bearer /m);
  assert.doesNotMatch(inside, /\bt[-/](variable|default|auth|password|port|yarn|pip|cargo|netrc)|unset.test/);
});

test("a key of the user's own naming is filled but not replaced, and .netrc does not lend it to commands", async (t) => {
  const user = createBoxUser(t);
  user.writeAllowlist({ allow: [{ host: 'api.test', key: 'OWN' }] });
  user.write('.netrc', `machine api.test login dana password ${TOKEN}`);
  outputOf(await user.launcher(['--import-key', 'api.test']));
  assert.equal(await user.inBox('echo "$NETRC"'), '\n');

  user.write('.netrc', 'machine api.test login dana password another');
  assert.match((await user.launcher(['--import-key', 'api.test'])).stderr, /stored already.*key remove OWN/);
  assert.deepEqual(keysOf(user), { OWN: TOKEN });
});

for (const [kind, rule] of Object.entries({ '"*"': { host: '*', methods: ['GET', 'HEAD'] }, 'a rule with a key': { host: 'npm.example.com', key: 'OWN' } }))
  test(`a host that ${kind} allowed is read-only once it has the token`, async (t) => {
    const user = createBoxUser(t);
    user.writeAllowlist({ allow: [rule] });
    user.write('.npmrc', `//npm.example.com/:_authToken=${TOKEN}`);
    outputOf(await user.launcher(['--import-key', 'npm.example.com']));

    assert.match(outputOf(await user.proxy(['check', 'npm.example.com'])), /key \w+; methods GET HEAD$/m);
  });

test('a token does not become a key that other hosts get', async (t) => {
  const user = createBoxUser(t);
  user.writeAllowlist({ presets: ['github'], allow: [{ host: 'a.test', key: 'OWN' }, { host: 'b.test', key: 'OWN' }] });
  user.write('.netrc', `machine github.com login dana password ${TOKEN}\nmachine a.test login dana password ${TOKEN}`);

  assert.match((await user.launcher(['--import-key', 'github.com'])).stderr, /GITHUB_TOKEN, is that of the rule .*--set-key GITHUB_TOKEN/);
  assert.match((await user.launcher(['--import-key', 'a.test'])).stderr, /OWN, is that of the rule b\.test/);
  assert.deepEqual(keysOf(user), {});
});

test('a login is found whatever the order of its parts', async (t) => {
  const user = createBoxUser(t);
  const server = (id) => `<server><username>u-${id}</username><password>t-${id}</password><id>${id}</id></server>`;
  user.write('.m2/settings.xml', `<settings><servers>${server('a')}${server('b')}</servers><mirrors><mirror><url>https://none.test</url></mirror>
    <mirror><url>https://a.test</url><id>a</id></mirror><mirror><id>b</id><url>https://b.test</url></mirror></mirrors></settings>`);
  user.write('.yarnrc.yml', 'npmAuthToken: other\nnpmRegistryServer: https://yarn.test\nnpmRegistries: {//yarn.test: {npmAuthToken: t-yarn}}');
  user.write('.netrc', `machine back.test password t-back login dana\nmachine user.test login ${TOKEN} password x-oauth-basic`);

  for (const [host, token] of Object.entries({ 'a.test': 't-a', 'b.test': 't-b', 'yarn.test': 't-yarn', 'back.test': 't-back', 'user.test': TOKEN })) {
    const { stderr } = await user.launcher(['--import-key', host]);
    assert.equal(keysOf(user)[/ as (\w+);/.exec(stderr)?.[1]], token, stderr);
  }
  assert.match((await user.launcher(['--import-key', 'none.test'])).stderr, /no token/);

  const inside = await user.inBox('cat ~/.m2/settings.xml "$NETRC"');
  assert.match(inside, /<id>a<\/id><username>u-a<[^]*<id>b<\/id><username>u-b<[^]*back\.test login dana /);
  assert.doesNotMatch(inside, RegExp(TOKEN));
});

test("a file that an earlier box could write gets none of the user's variables into a user name", async (t) => {
  const user = createBoxUser(t);
  const env = { SECRET: 'hunter2' };
  const logins = () => user.inBox('echo "$AIRLOCK_REGISTRY_BASIC_0" | base64 -d', { env });
  await user.storeKey('NPM', TOKEN);
  user.writeAllowlist({ allow: [{ host: 'npm.test', key: 'NPM' }] });
  symlinkSync(user.write('dotfiles/npmrc', 'registry=https://${SECRET}:password@npm.test/'), join(user.home, '.npmrc'));

  assert.match(await logins(), /^hunter2:/);
  await user.inBox('true', { flags: ['--workspace', join(user.home, 'dotfiles')] });
  assert.match(await logins(), /^\$\{SECRET\}:/);
});

test("nothing is taken from a folder that has been any project's workspace", async (t) => {
  const user = createBoxUser(t);
  await user.inBox(`echo '//npm.test/:_authToken=\${OTHER_SECRET}' >npmrc`, { flags: ['--project', 'acme'] });
  symlinkSync(join(user.workspace, 'npmrc'), join(user.home, '.npmrc'));

  const { status, stderr } = await user.launcher(['--import-key', 'npm.test'], { env: { OTHER_SECRET: TOKEN }, cwd: user.home });
  assert.match(stderr, /\.npmrc is passed over, since a box could have written it/);
  assert.deepEqual([status, keysOf(user)], [2, {}]);
});
