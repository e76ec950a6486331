// The user's programs, registries and roots in the box. tests/toolchains/ tries the real tools.
import assert from 'node:assert/strict';
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';

import { createBoxUser } from './support/box.mjs';
import { createAuthority } from './support/certificates.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { ON_SEATBELT } from './support/platform.mjs';
import { installTool, startWithBroker } from './support/broker.mjs';

const SECRET = 'hunter2';
const script = (user, path, text) => user.write(path, text, { mode: 0o755 });
const link = (user, path, target) => {
  mkdirSync(dirname(join(user.home, path)), { recursive: true });
  symlinkSync(target, join(user.home, path));
};

test('what installers have put on PATH runs, and a script of the user says why it does not', async (t) => {
  const user = createBoxUser(t);
  const python = script(user, '.local/share/pipx/venvs/fmt/bin/python', '#!/bin/sh\ncat "${0%/*}/../lib/word"\n');
  user.write('.local/share/pipx/venvs/fmt/lib/word', 'pipx\n');
  link(user, '.local/bin/format', script(user, '.local/share/pipx/venvs/fmt/bin/format', `#!/bin/sh\nexec ${python}\n`));
  user.write('.npm-global/lib/node_modules/other/word', 'npm\n');
  link(user, '.npm-global/bin/lint', script(user, '.npm-global/lib/node_modules/lint/cli', `#!/bin/sh\ncat ${user.home}/.npm-global/lib/node_modules/other/word\n`));
  copyFileSync('/bin/echo', script(user, 'go/bin/compiled', ''));

  const real = (await user.outside(`python3 -c 'import sys, site; print(sys.executable, site.USER_SITE)'`)).trim().split(' ');
  user.write(`${real[1]}/mine.py`, 'def main(): print("pip")');
  const entry = `#!${real[0]}\nimport sys\nfrom mine import main\nif __name__ == '__main__':\n    sys.exit(main())\n`;
  script(user, '.local/bin/mine', entry);

  const hidden = [
    script(user, '.local/bin/deploy', entry.replace('import sys', `import sys\nTOKEN = "${SECRET}"`)),
    script(user, '.local/bin/expr', `#!/bin/sh\necho ${SECRET}\n`),
    user.write('go/bin/.env', SECRET),
    user.write('go/src/client/main.go', SECRET),
    user.write('.local/share/pipx/logs/install.log', SECRET),
    user.write('.npm-global/etc/npmrc', SECRET),
  ];
  const folders = ['.local/bin', 'go/bin', '.npm-global/bin'].map((name) => join(user.home, name));
  user.env.PATH = `${folders.join(':')}:${user.env.PATH}`;

  const { stdout, stderr } = await user.box('format; lint; compiled go; mine; deploy; echo $?; expr 1 + 1');
  assert.equal(stdout, 'pipx\nnpm\ngo\npip\n127\n2\n', stderr);
  assert.match(stderr, /bin\/deploy stays outside the box.* start with --read '.*\/deploy'/);
  assert.match(stderr, /bin\/expr stays outside the box.*; running .*bin\/expr\./);
  await user.assertRefused(hidden.map((path) => `cat ${path}`));
  assert.equal(await user.inBox('expr', { flags: ['--read', hidden[1]] }), `${SECRET}\n`);
});

test("logins, databases and other projects' work stay hidden among the user's tools", async (t) => {
  const user = createBoxUser(t);
  const login = '//npm.test/:_authToken=Zx81hunter2Qp7Lm3Nv';
  const told = [
    user.write('.local/share/mise/installs/node/22.0.0/etc/npmrc', login),
    user.write('.asdf/installs/nodejs/22.0.0/etc/npmrc', login),
    user.write('.volta/tools/image/node/22.0.0/etc/npmrc', login),
    user.write('.pyenv/versions/3.12.1/pip.conf', `[global]\nindex-url = https://me:${SECRET}@py.test/simple`),
  ];
  link(user, '.local/share/mise/installs/node/22', '22.0.0');
  script(user, '.pyenv/shims/pyenv', '');
  await user.outside('python3 -m venv --without-pip ~/venv');
  for (const name of ['contracts', 'checkout', 'installed']) copyFileSync('/bin/echo', script(user, `${name}/bin/${name}`, ''));
  user.write('checkout/.git/HEAD', '');

  const hidden = [
    ...told,
    join(user.home, '.local/share/mise/installs/node/22/etc/npmrc'),
    user.write('.asdf/installs/postgres/16.1/data/base/1', SECRET),
    user.write('venv/bin/postactivate', 'export DJANGO_SECRET_KEY=Zx81hunter2Qp7Lm3Nv'),
    user.write('contracts/lib/Token.sol', SECRET),
    user.write('checkout/lib/libwork.so', SECRET),
  ];
  const shown = [
    user.write('.asdf/installs/nodejs/20.0.0/etc/npmrc', 'registry=https://npm.test/'),
    user.write('installed/lib/libtool.so.1', ''),
    join(user.home, 'venv/bin/activate'),
  ];
  const folders = ['.pyenv/shims', 'venv/bin', 'contracts/bin', 'checkout/bin', 'installed/bin'];
  user.env.PATH = `${folders.map((name) => join(user.home, name)).join(':')}:${user.env.PATH}`;

  const { stdout, stderr } = await user.box(`grep -ls ${SECRET} ${hidden.join(' ')}; cat ${shown.join(' ')} >/dev/null && echo shown`);
  assert.equal(stdout, 'shown\n', stderr);
  assert.deepEqual(stderr.match(/\S+(?= holds a login)/g).sort(), told.toSorted());
  assert.equal(await user.inBox(`cat ${told[0]}`, { flags: ['--read', told[0]] }), login);
});

test('past the limit, a program says how to show it', async (t) => {
  const user = createBoxUser(t);
  for (let i = 0; i < 258; i++) script(user, `many/p${i}`, '\x7fELF');
  user.write('many/notes', SECRET);
  user.env.PATH = `${user.home}/many:${user.env.PATH}`;
  const count = `for i in $(seq 0 257); do head -c 4 "$(command -v p$i)"; echo; done | grep -c ELF; ! cat ${user.home}/many/notes`;
  assert.equal(await user.inBox(count), '256\n');

  for (let i = 258; i < 1024; i++) user.write(`many/p${i}`, '');
  await user.assertRefused(['command -v p0']);
});

test('registries come in with no credential, however it is written', async (t) => {
  const user = createBoxUser(t);
  const token = 'a1b2c3d4e5f6a1b2';
  const files = {
    '.npmrc': [
      `\ufeffregistry = "https://me:${SECRET}@npm.test/" ; ${SECRET}\r\n@a:registry=https://npm.test/${token}/a\r\n_auth=${SECRET}\r\n`,
      'registry="https://npm.test/"\n@a:registry=https://npm.test/withheld/a\n',
    ],
    '.config/pip/pip.conf': [
      `[global]\nproxy = http://me:${SECRET}@p.test\nindex_url: https://me:a/#@,${SECRET}@py.test/simple\n` +
        `extra-index-url =\n  https://${SECRET}@b.test/?key=${SECRET}\n  https://c.test/\n[other]\nx = ${SECRET}\n`,
      '[global]\nindex_url=https://py.test/simple\nextra-index-url=https://b.test/ https://c.test/\n',
    ],
    '.config/uv/uv.toml': [
      `index = [\n  { name = "a", url = "https://me:${SECRET}@uv.test/" }, # ${SECRET}\n]\nnote = """\nindex-url = "${SECRET}"\n"""\n`,
      'index=[{ name = "a", url = "https://uv.test/" }]\n',
    ],
    '.config/pnpm/rc': [
      '@a:registry=https://dl.cloudsmith.io/AbcdEfghIjklMnop/corp/\n@b:registry=https://npm-proxy.fury.io/1Ab2c-xYzabcDEfghi/corp/\n' +
        '@c:registry=https://www.myget.org/F/a/auth/0b1c2d3e-4f5a-6b7c-8d9e-0a1b2c3d4e5f/npm/\n@d:registry=https://npm.fury.io/a-long-company-name/',
      '@a:registry=https://dl.cloudsmith.io/withheld/corp/\n@b:registry=https://npm-proxy.fury.io/withheld/corp/\n' +
        '@c:registry=https://www.myget.org/F/a/auth/withheld/npm/\n@d:registry=https://npm.fury.io/a-long-company-name/\n',
    ],
    '.config/go/env': [`GOPROXY=me:${SECRET}@go.test\nGOFLAGS=${SECRET}`, 'GOPROXY=go.test\n'],
    '.yarnrc': [
      `registry "https://me:${SECRET}/@y.test"\n"@a:registry" "https://y.test:8/@a/"`,
      'registry "https://y.test"\n"@a:registry" "https://y.test:8/@a/"\n',
    ],
    '.config/mise/config.toml': [
      `[tools]\ngo = { version = "1", install_env = { A = "${SECRET}" } }`,
      '[tools]\ngo={ version = "1" }\n',
    ],
    '.cargo/config.toml': [
      `[env]\nKEY = "${SECRET}"\n[registries."a"] # ${SECRET}\nindex = 'sparse+https://rs.test/'\ntoken = "${SECRET}"\n`,
      `[registries."a"]\nindex='sparse+https://rs.test/'\n`,
    ],
  };
  for (const [name, [outside]] of Object.entries(files)) user.write(name, outside);
  const env = { PIP_CONFIG_FILE: '', GOPROXY: `https://me:${SECRET}@go.test,https://you:${SECRET}@b.test|direct`, UV_INDEX_A_PASSWORD: SECRET };

  const { stdout, stderr } = await user.box('env', { env });
  assert.match(stdout, /^GOPROXY=https:\/\/go.test,https:\/\/b.test\|direct$/m);
  assert.doesNotMatch(stdout + stderr, RegExp(SECRET));
  for (const [name, [, inside]] of Object.entries(files)) assert.equal(readFileSync(join(user.ownHome, name), 'utf8'), inside);
});

test("the box's copy follows the user's file, yields to the fake home's, and loses nothing", async (t) => {
  const user = createBoxUser(t);
  user.write('.npmrc', 'registry=https://a.test/');
  await user.inBox('echo fund=false >>~/.npmrc');
  assert.match(await user.inBox('cat ~/.npmrc'), /a.test.*\nfund/);

  user.write('.npmrc', 'registry=https://b.test/');
  assert.match(await user.inBox('cat ~/.npmrc ~/.npmrc.old'), /^registry=https:..b.test.\n.*a.test.*\nfund/);
  const own = user.write('.dsh-airlock/.npmrc', 'registry=https://c.test/');
  assert.equal(await user.inBox('cat ~/.npmrc'), 'registry=https://c.test/');
  rmSync(own);
  assert.match(await user.inBox('cat ~/.npmrc'), /b.test/);
  rmSync(join(user.home, '.npmrc'));
  await user.inBox(`test ! -e ~/.npmrc; ln -s ${user.home}/.ssh ~/.cargo`);

  mkdirSync(join(user.home, '.ssh'));
  user.write('.cargo/config.toml', '[registry]\ndefault = "a"');
  assert.match((await user.box('true')).stderr, /cannot write your tools' settings to .*; remove what is in the way/);
  assert.ok(!existsSync(join(user.home, '.ssh/config.toml')));
});

test("dsh's commands log in to a registry and run what they install, and dsh does not run that", async (t) => {
  const user = createBoxUser(t);
  const registry = await startHttpOrigin(t);
  user.writeAllowlist({ allow: [{ host: registry.address, key: 'CORP_TOKEN' }] });
  await user.storeKey('CORP_TOKEN', SECRET);
  user.write('.npmrc', `registry=http://${registry.address}/\n//${registry.address}/:_auth=${btoa(`dana:${SECRET}`)}`);
  script(user, join(user.ownHome, '.local/bin/installed'), '#!/bin/sh\necho installed');
  const boxes = startWithBroker(user, installTool(user));

  assert.match(await boxes.succeeds('npm ping --no-update-notifier || :; installed'), /^installed$/m);
  assert.equal(registry.requests[0].headers.authorization, `Basic ${btoa(`dana:${SECRET}`)}`);
  assert.equal((await boxes.inFirstBox('installed')).status, 127);
  await boxes.end();
});

test('nobody is advised to allow the public registry whose place a private one takes', async (t) => {
  const user = createBoxUser(t);
  const ask = () => user.box('curl -s http://any.npmjs.org/private-name');

  user.write('.npmrc', '@corp:registry=https://npm.test/');
  assert.match((await ask()).stderr, /allow any.npmjs.org/);
  user.write('.npmrc', 'registry=https://any.npmjs.org/');
  assert.match((await ask()).stderr, /allow any.npmjs.org/);
  user.write('.npmrc', 'registry=https://npm.test/repository/any.npmjs.org/');
  assert.doesNotMatch((await ask()).stderr, /allow any/);
  user.write('.npmrc', '');
  delete user.env.NPM_CONFIG_GLOBALCONFIG;
  user.write('node/etc/npmrc', 'registry=https://npm.test/');
  user.env.PATH = `${dirname(script(user, 'node/bin/node', ''))}:${user.env.PATH}`;
  const { stdout, stderr } = await ask();
  assert.match(stdout, /the user has a private one/);
  assert.doesNotMatch(stdout + stderr, /allow any/);
  assert.equal(user.lastRecords().find(({ host }) => host).reason, 'public_registry');
});

test('a company root is trusted wherever the user names it, unless the box could have written it', async (t) => {
  const user = createBoxUser(t);
  const authority = createAuthority(t);
  const certificate = authority.issue(['inspected.test', 'plain.test']);
  const { address: to } = await startHttpOrigin(t, { certificate });
  user.writeAllowlist({ allow: [{ host: 'inspected.test', to, methods: ['GET'] }, { host: 'plain.test', to }] });
  const file = user.write('roots/corp.pem', `${certificate.key}${authority.pem.replaceAll('\n', '\r\n')}`);
  const both = 'curl -fs https://inspected.test; curl -fs https://plain.test; cat $SSL_CERT_FILE $NODE_EXTRA_CA_CERTS | grep PRIVATE';
  const fetch = async (env) => (await user.box(both, { env })).stdout;

  for (const name of ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE', 'NPM_CONFIG_CAFILE'])
    assert.equal(await fetch({ [name]: file }), 'hellohello', name);
  assert.equal(await fetch({ SSL_CERT_DIR: `/etc/ssl/certs:${dirname(file)}` }), 'hellohello');

  writeFileSync(join(user.workspace, 'root.pem'), authority.pem);
  assert.equal(await fetch({ SSL_CERT_FILE: join(user.workspace, 'root.pem') }), '');
  user.write('work/.npmrc', `cafile=${file}`);
  assert.equal(await fetch(), '');
  // The project's own is for npm alone, as it is outside, and only its certificates are copied.
  user.write('work/root.pem', `${certificate.key}${authority.pem}`);
  user.write('work/.npmrc', 'save-prefix=~\ncafile = "root.pem"\n');
  assert.equal(await fetch(), '');
  const ofNpm = await user.inBox('echo $NPM_CONFIG_PREFIX; cat $NPM_CONFIG_CAFILE');
  assert.ok(ofNpm.startsWith(`${user.ownHome}/.local\n`) && ofNpm.includes(authority.pem.trim()) && !ofNpm.includes('PRIVATE'));
  user.write('work/.npmrc', 'prefix=tools\n');
  assert.equal(await user.inBox('echo "$NPM_CONFIG_PREFIX$NPM_CONFIG_CAFILE"'), '\n');
  user.write('.npmrc', 'cafile=~/roots/corp.pem');
  assert.equal(await fetch(), 'hellohello');
});

test("pnpm finds its own store under the name that node_modules records", async (t) => {
  const user = createBoxUser(t);
  const store = join(user.home, 'store');
  // It stands for pnpm's own check.
  const pnpm = `#!/bin/sh\ngrep -F "$(sed -n 's/^store-dir=//p' ~/.config/pnpm/rc ~/Library/Preferences/pnpm/rc 2>/dev/null)/v10" node_modules/.modules.yaml`;
  user.env.PATH = `${dirname(script(user, 'bin/pnpm', pnpm))}:${user.env.PATH}`;
  user.write('.npmrc', 'store-dir=~/store');
  const record = user.write('work/node_modules/.modules.yaml', `storeDir: ${store}/v10\nx: y\n`);

  assert.equal(await user.inBox('pnpm add a'), `storeDir: ${ON_SEATBELT ? `${user.ownHome}/.local/share/pnpm/store` : store}/v10\n`);
  assert.equal(readFileSync(record, 'utf8'), `storeDir: ${store}/v10\nx: y\n`);
});
