// Real toolchains, set up as they are outside the box. Each fetches from a mock behind an inspected rule, and runs a
// test. docs/tools.md has this table.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { existsSync, readFileSync, readdirSync, realpathSync } from 'node:fs';
import { machine } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, test } from 'node:test';

import { createBoxUser } from '../e2e/support/box.mjs';
import { startHttpOrigin } from '../e2e/support/origins.mjs';
import { temporaryFolder } from '../e2e/support/user.mjs';
import { waitFor } from '../e2e/support/wait.mjs';
import { HOST, SITE, TOKEN, authority, basic, createDeveloper, digest, npmPackage, pack, serveFiles, writeAll } from './company.mjs';

const output = (line, cwd) => execFileSync('sh', ['-ec', line], { cwd, encoding: 'utf8' }).trim();

const NPMRC = `registry=${SITE}/npm/\n//${HOST}/npm/:_authToken=${TOKEN}\nalways-auth=true\naudit=false\n`;
const NODE_PROJECT = {
  'package.json': JSON.stringify({ name: 'app', dependencies: { '@corp/lib': '1.0.0' }, scripts: { test: 'node t.js' } }),
  't.js': 'console.log("answer", require("@corp/lib"));',
};
const nodeDeveloper = (t, home, project) =>
  createDeveloper(t, { served: npmPackage(t, '@corp/lib'), login: `Bearer ${TOKEN}`, home, project: { ...NODE_PROJECT, ...project } });

function pythonIndex(t) {
  const info = 'corplib-1.0.dist-info';
  const wheel = pack(t, 'zip', {
    'corplib.py': 'ANSWER = 42\ndef main(): print("answer", ANSWER)\n',
    [`${info}/METADATA`]: 'Metadata-Version: 2.1\nName: corplib\nVersion: 1.0\n',
    [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    [`${info}/entry_points.txt`]: '[console_scripts]\ncorp = corplib:main\n',
    [`${info}/RECORD`]: '',
  });
  const name = 'corplib-1.0-py3-none-any.whl';
  return { '/simple/corplib/': `<a href="/${name}">${name}</a>`, [`/${name}`]: wheel };
}
const PYTHON_TEST = {
  'test_app.py': 'import corplib, unittest\nclass T(unittest.TestCase):\n  def test(self): assert corplib.ANSWER == 42\n',
};

/** The files of one artifact in a Maven repository. */
function artifact(group, name, version, jar) {
  const path = `/maven/${group.replaceAll('.', '/')}/${name}/${version}/${name}-${version}`;
  const pom = `<project><modelVersion>4.0.0</modelVersion><groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version></project>`;
  return { [`${path}.pom`]: pom, [`${path}.jar`]: jar };
}

function compileJar(t, name, source, more = {}, classPath = '.') {
  const cwd = temporaryFolder(t);
  writeAll(cwd, { [`${name}.java`]: source });
  output(`javac -cp '${classPath}' ${name}.java`, cwd);
  return pack(t, 'zip', { [`${name}.class`]: readFileSync(join(cwd, `${name}.class`)), ...more });
}

/** What rustup's server has for a toolchain whose rustc only prints its name. */
function rustRelease(t, version) {
  const target = `${machine()}-unknown-linux-gnu`;
  const archive = pack(t, 'tgz', {
    'rustc/rust-installer-version': '3\n',
    'rustc/components': 'rustc\n',
    'rustc/rustc/manifest.in': 'file:bin/rustc\n',
    'rustc/rustc/bin/rustc': `#!/bin/sh\necho rustc ${version} of the mock\n`,
  });
  const entry = (name) =>
    `[pkg.${name}]\nversion = "${version}"\n[pkg.${name}.target.${target}]\navailable = true\n` +
    `url = "${SITE}/rustc.tar.gz"\nhash = "${digest(archive)}"\n`;
  const manifest =
    `manifest-version = "2"\ndate = "2020-01-01"\n${entry('rustc')}${entry('rust')}` +
    `[[pkg.rust.target.${target}.components]]\npkg = "rustc"\ntarget = "${target}"\n`;
  const path = `/dist/channel-rust-${version}.toml`;
  return { [path]: manifest, [`${path}.sha256`]: digest(manifest), '/rustc.tar.gz': archive };
}

// The slowest come first.
describe('in the box', { concurrency: 3 }, () => {
  test('Gradle', async (t) => {
    const library = compileJar(t, 'Lib', 'public class Lib { public static int answer() { return 42; } }');
    const user = await createDeveloper(t, {
      served: artifact('corp', 'lib', '1.0', library),
      project: {
        'settings.gradle': '',
        'build.gradle': `plugins { id 'application' }\nrepositories { maven { url = '${SITE}/maven' } }
          dependencies { implementation 'corp:lib:1.0' }\napplication { mainClass = 'Check' }`,
        'gradle.properties': 'org.gradle.jvmargs=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC',
        'src/main/java/Check.java': 'class Check { public static void main(String[] a) { System.out.println("answer " + Lib.answer()); } }',
      },
    });
    await user.passes('gradle --quiet run', /answer 42/);
  });

  test('Go', async (t) => {
    const module = 'corp.test/lib';
    const zip = pack(t, 'zip', { [`${module}@v1.0.0/lib.go`]: 'package lib\nconst Answer = 42\n' });
    const user = await createDeveloper(t, {
      served: {
        [`/go/${module}/@v/v1.0.0.info`]: '{"Version":"v1.0.0"}',
        [`/go/${module}/@v/v1.0.0.mod`]: `module ${module}\n`,
        [`/go/${module}/@v/v1.0.0.zip`]: zip,
      },
      login: basic('dana'),
      home: {
        '.config/go/env': `GOPROXY=${SITE}/go\nGONOSUMDB=corp.test\n`,
        '.netrc': `machine other.test login nobody password x\nmachine ${HOST}\n  login dana\n  password ${TOKEN}\n`,
      },
      // Package testing would take half a minute to compile.
      project: {
        'go.mod': `module check\ngo 1.19\nrequire ${module} v1.0.0\n`,
        'main.go': `package main\nimport "${module}"\nfunc main() { println("answer", lib.Answer) }\n`,
      },
    });
    await user.passes('CGO_ENABLED=0 go install -modcacherw -mod=mod -gcflags=all="-N -l" .; check', /answer 42/);
  });

  test('Maven', async (t) => {
    const coordinates = '<groupId>corp</groupId><artifactId>check</artifactId><version>1.0</version>';
    const plugin = compileJar(
      t,
      'Check',
      'public class Check extends org.apache.maven.plugin.AbstractMojo { public void execute() { System.out.println("answer 42"); } }',
      {
        'META-INF/maven/plugin.xml': `<plugin>${coordinates}<goalPrefix>check</goalPrefix><mojos><mojo><goal>test</goal>
          <implementation>Check</implementation><language>java</language><instantiationStrategy>per-lookup</instantiationStrategy></mojo></mojos></plugin>`,
      },
      join(dirname(realpathSync(output('command -v mvn'))), '../lib/*'),
    );
    const user = await createDeveloper(t, {
      served: {
        ...artifact('corp', 'check', '1.0', plugin),
        ...artifact('org.codehaus.plexus', 'plexus-utils', '1.1', pack(t, 'zip', { empty: '' })),
      },
      login: basic('dana'),
      home: {
        '.m2/settings.xml': `<?xml version="1.0"?>\n<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
          <!-- <mirror> ${TOKEN} -->
          <servers><server><id>corp</id><username>dana</username><password>${TOKEN}</password></server></servers>
          <mirrors><mirror><url>${SITE}/maven</url><id>corp</id><mirrorOf>*</mirrorOf></mirror></mirrors></settings>`,
      },
      project: {
        'pom.xml': `<project><modelVersion>4.0.0</modelVersion><groupId>corp</groupId><artifactId>app</artifactId>
          <version>1</version><packaging>pom</packaging><build><plugins><plugin>${coordinates}<executions><execution>
          <phase>test</phase><goals><goal>test</goal></goals></execution></executions></plugin></plugins></build></project>`,
      },
    });
    await user.passes('mvn --batch-mode --quiet test', /answer 42/);
  });

  test("Java, with the system's roots too", async (t) => {
    const source = `class Get { public static void main(String[] a) throws Exception {
      var url = new java.net.URL("${SITE}/answer");
      var roots = java.security.KeyStore.getInstance(new java.io.File(System.getProperty("javax.net.ssl.trustStore")), "changeit".toCharArray());
      System.out.println(new String(url.openStream().readAllBytes()) + " " + java.net.ProxySelector.getDefault().select(url.toURI()).get(0).type() + " " + roots.size());
    } }`;
    const user = await createDeveloper(t, { served: { '/answer': '42' }, project: { 'Get.java': source } });
    await user.passes('java Get.java; grep -c "BEGIN CERT" "$SSL_CERT_FILE"', /^42 HTTP (\d\d+)\n\1$/m);
  });

  test('headless Chromium', async (t) => {
    const user = await createDeveloper(t, { served: { '/': '<script>document.write("answer " + 6 * 7)</script>' } });
    const load = () => user.inBox(`chromium --headless --disable-gpu --dump-dom ${SITE}/`);
    assert.match(await load(), /answer 42/);

    // Uninspected, it meets the company's own certificate, here the last of the 200 roots that it can take.
    const others = (count) => {
      const der = Buffer.from(new X509Certificate(authority.issue('other.test').cert).raw);
      return Array.from({ length: count }, (_, i) => `-----BEGIN CERTIFICATE-----\n${Buffer.concat([der.subarray(0, -1), Buffer.of(i)]).toString('base64')}\n-----END CERTIFICATE-----\n`);
    };
    user.write('corp-root.pem', others(198).join('') + authority.pem);
    user.writeAllowlist({ allow: [{ host: HOST, to: user.registry.address }] });
    assert.match(await load(), /answer 42/);
  });

  test('npm, with a cafile, and npm install --global', async (t) => {
    const user = await nodeDeveloper(t, { '.npmrc': NPMRC }, { '.npmrc': 'cafile=root.pem', 'root.pem': authority.pem });
    await user.passes('npm install; npm test; npm install --global @corp/lib; greet', /answer 42[^]*^42$/m);
    assert.ok(existsSync(join(user.ownHome, '.local/bin/greet')));
  });

  test('pnpm', async (t) => {
    const user = await nodeDeveloper(t, { '.npmrc': NPMRC });
    await user.passes('pnpm install --config.update-notifier=false; pnpm test', /answer 42/);
  });

  // Where a link leads to the user's store, the box does as it does on macOS.
  for (const [way, setup] of [
    ['under the same name', ':'],
    ['through the wrapper', 'cd; mkdir -p data .local; ln -s ../data .local/share'],
  ]) {
    test(`pnpm works on what the other side has installed, with a store of its own, ${way}`, async (t) => {
      const served = {};
      const registry = await startHttpOrigin(t, { respond: (...exchange) => serveFiles(served, ...exchange) });
      const site = `http://${registry.address}/npm`;
      const user = createBoxUser(t);
      for (const name of ['a', 'b', 'c']) Object.assign(served, npmPackage(t, name, site));
      writeAll(user.home, { '.npmrc': `registry=${site}/\nupdate-notifier=false`, 'work/package.json': '{}' });
      await user.outside(setup);
      user.writeAllowlist({ allow: [registry.address] });

      await user.outside('pnpm add a');
      const mark = user.write('.local/share/pnpm/store/mark', '');
      await user.inBox(`echo // from the box >>node_modules/a/index.js; pnpm add b 2>&1; test ! -e ${mark}`);
      assert.equal(await user.outside('grep -rl "from the box" ~/.local/share/pnpm/ || :'), '');
      assert.match(await user.outside(`pnpm add c; node -p 'require("a") + require("b") + require("c")'`), /^126$/m);
      assert.deepEqual(readdirSync(user.workspace).sort(), ['node_modules', 'package.json', 'pnpm-lock.yaml']);
    });
  }

  test('Yarn', async (t) => {
    const settings = `enableTelemetry: false\nnpmScopes:\n  corp:\n    npmRegistryServer: "${SITE}/npm"\n    npmAuthToken: ${TOKEN}\n`;
    const user = await nodeDeveloper(t, { '.yarnrc.yml': settings });
    await user.passes('yarn install; yarn test', /answer 42/);
  });

  test('Yarn 1', async (t) => {
    const user = await nodeDeveloper(t, { '.npmrc': NPMRC, '.yarnrc': `registry "${SITE}/npm/"\n` });
    user.env.PATH = `${process.env.AIRLOCK_YARN_1}:${user.env.PATH}`;
    await user.passes('yarn install; yarn test', /yarn install v1[^]*answer 42/);
  });

  test('pip', async (t) => {
    const user = await createDeveloper(t, {
      served: pythonIndex(t),
      login: basic('dana@corp.test'),
      env: { PIP_CONFIG_FILE: '' },
      home: { '.config/pip/pip.conf': `[global]\nindex-url = https://dana%40corp.test:${TOKEN}@${HOST}/simple\n` },
      project: PYTHON_TEST,
    });
    await user.passes('python3 -m pip install --target . corplib; python3 -m unittest', /Ran 1 test[^]*OK/);
  });

  test('uv, and a tool that it has installed outside', async (t) => {
    const served = pythonIndex(t);
    const user = await createDeveloper(t, {
      served,
      login: basic('dana'),
      home: { '.config/uv/uv.toml': `[[index]]\nurl = "https://dana:${TOKEN}@${HOST}/simple"\ndefault = true\n` },
      project: { ...PYTHON_TEST, 'pyproject.toml': '[project]\nname = "app"\nversion = "1"\ndependencies = ["corplib"]\n' },
    });
    const [path, wheel] = Object.entries(served)[1];
    await user.outside(`uv tool install --offline ${user.write(path.slice(1), wheel)}`);
    user.env.PATH = `${user.home}/.local/bin:${user.env.PATH}`;
    await user.passes('uv run python -m unittest; corp', /Ran 1 test[^]*OK\nanswer 42/);
  });

  test('cargo', async (t) => {
    const manifest = (name) => `[package]\nname = "${name}"\nversion = "1.0.0"\nedition = "2021"\n`;
    const crate = pack(t, 'tgz', {
      'corplib-1.0.0/Cargo.toml': manifest('corplib'),
      'corplib-1.0.0/src/lib.rs': 'pub const ANSWER: u8 = 42;',
    });
    const user = await createDeveloper(t, {
      served: {
        '/cargo/config.json': JSON.stringify({ dl: `${SITE}/crates`, 'auth-required': true }),
        '/cargo/co/rp/corplib': JSON.stringify({ name: 'corplib', vers: '1.0.0', deps: [], features: {}, cksum: digest(crate) }),
        '/crates/corplib/1.0.0/download': crate,
      },
      login: TOKEN,
      home: {
        '.cargo/config.toml': `[registries]\nmy-corp = { index = "sparse+${SITE}/cargo/", token = "${TOKEN}" }
          [source.crates-io]\nreplace-with = "my-corp"\n`,
      },
      project: {
        'Cargo.toml': `${manifest('app')}[dependencies]\ncorplib = "1"\n`,
        'src/lib.rs': '#[test] fn answer() { assert_eq!(corplib::ANSWER, 42); }',
      },
    });
    user.env.PATH = `${output('rustc --print sysroot')}/bin:${user.env.PATH}`;
    await user.passes('cargo test --lib', /1 passed/);
  });

  test("rustup runs the user's toolchain, and installs a pinned one in the box's home", async (t) => {
    const user = await createDeveloper(t, {
      served: rustRelease(t, '1.60.0'),
      env: { RUSTUP_DIST_SERVER: SITE },
      home: {
        '.rustup/settings.toml': 'version = "12"\ndefault_toolchain = "stable"\n[overrides]\n"/clients/other" = "beta"\n',
        [`.rustup/toolchains/stable-${machine()}-unknown-linux-gnu/bin/rustc`]: '#!/bin/sh\necho rustc of the user\n',
      },
      project: { 'pinned/rust-toolchain.toml': '[toolchain]\nchannel = "1.60.0"\n' },
    });
    await user.outside('mkdir -p ~/.cargo/bin; cp "$(command -v rustup)" ~/.cargo/bin; ln -s rustup ~/.cargo/bin/rustc');
    user.env.PATH = `${user.home}/.cargo/bin:${user.env.PATH}`;
    await user.passes('rustc; cd pinned; rustc; ! grep clients ~/.rustup/*.toml || exit', /of the user[^]*1.60.0 of the mock/);
    assert.equal(readdirSync(join(user.home, '.rustup/toolchains')).length, 1);
  });

  test("mise's shims choose the same version as outside", async (t) => {
    const user = createBoxUser(t);
    const node = (version) => ({ [`.local/share/mise/installs/node/${version}/bin/node`]: `#!/bin/sh\necho ${version} $SECRET\n` });
    writeAll(user.home, {
      ...node('20.0.0'),
      ...node('22.0.0'),
      '.config/mise/config.toml': '[tools]\nnode = "20.0.0"\n[env]\nSECRET = "secret"\n',
      'work/new/mise.toml': '[tools]\nnode = "22.0.0"\n',
    });
    await user.outside('mise trust new; mise reshim');
    user.env.PATH = `${user.home}/.local/share/mise/shims:${user.env.PATH}`;
    assert.equal(await user.outside('node; cd new; node'), '20.0.0 secret\n22.0.0 secret\n');
    assert.equal(await user.inBox('node; cd new; node'), '20.0.0\n22.0.0\n');
  });

  // Postgres refuses to run as root.
  const asUser = process.getuid() === 0 ? ['unshare', '--map-user=1000', '--map-group=1000'] : ['env'];

  test('Postgres and Redis, started in the box or allowed outside it', async (t) => {
    const user = createBoxUser(t);
    const run = (start, words) => user[start](asUser[0], [...asUser.slice(1), ...words]);
    const servers = `initdb --no-sync --auth trust --username dana data >&2
      pg_ctl start --wait --pgdata data --options "-k $PWD/data" >&2
      trap 'pg_ctl stop --pgdata data --mode immediate >&2' EXIT
      redis-server --save '' --protected-mode no >&2 &
      until redis-cli ping >&2; do sleep 0.05; done`;
    const queries = (host) => `psql -At -h ${host} -U dana -c 'select 6 * 7' postgres; redis-cli -h ${host} incr n`;

    const launcher = [join(process.env.AIRLOCK_BIN, 'dsh-airlock'), '--exec', 'sh', '-ec'];
    const inside = await run('run', [...launcher, `${servers}\n${queries('localhost')}; rm -r data; trap - EXIT`]);
    assert.equal(inside.stdout, '42\n1\n', inside.stderr);

    const outside = run('start', ['sh', '-ec', `cd ~; ${servers}; echo up; cat; redis-cli shutdown`]);
    await waitFor('the servers', () => outside.stdout || outside.hasEnded);
    user.writeAllowlist({ allow: [5432, 6379].map((port) => ({ host: `db.corp.test:${port}`, to: `127.0.0.1:${port}` })) });
    const answers = await user.box(queries('db.corp.test'));
    outside.child.stdin.end();
    await outside.ended();
    assert.equal(answers.stdout, '42\n1\n', answers.stderr);
  });
});
