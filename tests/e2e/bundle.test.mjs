// A bundle in a client's hands. `verify`, check.sh and check.html must agree on each.
import assert from 'node:assert/strict';
import { createHash, createPublicKey, sign } from 'node:crypto';
import { appendFileSync, copyFileSync, cpSync, mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'node:test';
import { pathToFileURL } from 'node:url';

import { startBrowser } from './support/browser.mjs';
import { wholeFile } from './support/cleanup.mjs';
import { createConsultant, visit } from './support/consultant.mjs';
import { outputOf } from './support/programs.mjs';
import { startProxy } from './support/proxy.mjs';
import { createKey, sealedLog } from './support/sealed-log.mjs';
import { createUser, temporaryFolder } from './support/user.mjs';
import { waitFor } from './support/wait.mjs';

const FAILED = 'FAILED: do not rely on this bundle. The lines above say why.';
const OK = 'OK: nothing has changed since this key signed the bundle. It covers';
const LACK = 'A removed log or an edited report would not show.';
const LOGS_ONLY = `Only logs were checked. ${LACK}`;
const UNSIGNED = `UNSIGNED: each log verifies, but this bundle has no signed list, as in earlier releases. ${LACK}`;
const LONGEST_SIGNATURE = 72;
const STORED = join(import.meta.dirname, 'stored');
const RUNS = { 1: visit('allow', 'a.test'), 2: visit('trap', 'api.deepseek.com', { reason: 'deepseek' }), 3: [] };

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const logName = (run) => `logs/run-00000${run}.jsonl`;

async function bundleOf(user, ...args) {
  const folder = join(temporaryFolder(wholeFile), 'for the client');
  outputOf(await user.proxy(['report', '--bundle', folder, ...args]));
  return folder;
}

const sender = createConsultant(wholeFile, RUNS);
const fingerprint = sha256(createPublicKey(sender.key.publicPem).export({ type: 'spki', format: 'der' }));
const original = await bundleOf(sender.user, '--project', 'acme');
const client = createUser(wholeFile);
const page = await (await startBrowser(wholeFile, { offline: true })).newPage();
await page.goto(pathToFileURL(join(original, 'check.html')).href);

async function checkInBrowser(folder) {
  await page.evaluate(() => (document.getElementById('result').hidden = true));
  await page.setInputFiles('#folder', folder);
  await page.waitForSelector('#result');
  return { stdout: await page.innerText('#result') };
}

/** Each checker, from outside the bundle, must end with `verdict` and say something that matches `finding`. */
async function assertChecked(folder, verdict, finding = /Key: [0-9a-f]{64}/) {
  const results = await Promise.all([
    client.proxy(['verify', '--key', join(folder, 'public-key.pem'), folder]),
    client.run('sh', [join(original, 'check.sh'), folder]),
    checkInBrowser(folder),
  ]);
  for (const { stdout, stderr = '', status } of results) {
    assert.equal(stdout.trim().split('\n').at(-1), verdict, stdout + stderr);
    assert.match(stdout, finding);
    assert.equal(stderr, '');
    if (status !== undefined) assert.equal(status, verdict === FAILED ? 1 : 0);
  }
}

function copyOf(t, source = original) {
  const folder = join(temporaryFolder(t), 'copy');
  const at = (name) => join(folder, name);
  const write = (name, content) => (mkdirSync(dirname(at(name)), { recursive: true }), writeFileSync(at(name), content));
  /** Lists the logs that are there now, as only the key's holder can. */
  const signAgain = (key = sender.key) => {
    const kept = readFileSync(at('manifest.txt'), 'utf8').match(/^#.*\n/gm);
    const names = readdirSync(folder, { recursive: true }).filter((name) => !/^(manifest\..*|logs)$/.test(name));
    const list = [...kept, ...names.map((name) => `${sha256(readFileSync(at(name)))}  ${name}\n`)].join('');
    write('manifest.txt', list);
    write('manifest.sig', sign('sha256', Buffer.from(list), key.privatePem));
  };
  cpSync(source, folder, { recursive: true });
  return { folder, at, write, signAgain, remove: (...names) => names.forEach((name) => rmSync(at(name), { recursive: true })) };
}

test('an untouched bundle holds, whatever a file manager has left in it', async (t) => {
  const { folder, write } = copyOf(t);
  for (const name of ['Thumbs.db', 'logs/desktop.ini', 'logs/.DS_Store', 'logs/._run-000001.jsonl', '__MACOSX/a']) write(name, 'x');
  await assertChecked(folder, `${OK} runs 1 to 3 of the project acme.`, new RegExp(`Key: ${fingerprint}`));
  assert.doesNotMatch(readFileSync(join(folder, 'public-key.pem'), 'utf8'), /PRIVATE/);

  const commands = readFileSync(join(folder, 'README.txt'), 'utf8').match(/^ {2}(openssl|shasum) .*/gm);
  const printed = outputOf(await client.run('sh', ['-ec', commands.join('\n')], { cwd: folder }));
  assert.match(printed, new RegExp(`${fingerprint}\nVerified OK\n[^]*report.html: OK`));
});

const CHANGES = {
  'the last log is deleted': [({ remove }) => remove(logName(3)), /000003.jsonl: it is missing/],
  'every log is deleted': [({ remove }) => remove('logs'), /000001.jsonl: it is missing/],
  'run 1 is copied over run 2': [({ at }) => copyFileSync(at(logName(1)), at(logName(2))), /000002.jsonl: it was changed/],
  'the report is edited': [({ at }) => appendFileSync(at('report.html'), ' '), /report.html: it was changed/],
  'a second report is added': [({ write }) => write('report 2.html', ''), /report 2.html: it was added/],
  'the list is edited': [({ at }) => appendFileSync(at('manifest.txt'), '# missing: run 2\n'), /manifest.txt: it was changed/],
  'its signature is added to': [
    (it) => {
      do it.signAgain();
      while (readFileSync(it.at('manifest.sig')).length < LONGEST_SIGNATURE);
      appendFileSync(it.at('manifest.sig'), 'x');
    },
    /manifest.txt: it was changed/,
  ],
  'it is made to look like an earlier release\'s': [
    ({ remove }) => remove('manifest.txt', 'manifest.sig', 'check.html', logName(2)),
    /manifest.txt: it or its signature is missing/,
  ],
  'it is made to look like loose logs': [
    ({ at, remove }) => (copyFileSync(at(logName(1)), at('1.jsonl')), remove('manifest.txt', 'manifest.sig', 'check.html', 'logs')),
    /manifest.txt: it or its signature is missing/,
  ],
  'a signed list has an undeclared gap': [(it) => (it.remove(logName(2)), it.signAgain()), /run 2: missing, and the list does not/],
  'a signed list lacks its last run': [(it) => (it.remove(logName(3)), it.signAgain()), /run 3: missing, and the list does not/],
  "a signed list has another project's run": [
    (it) => (it.write(logName(2), sender.textOf(2, [], 'beta')), it.signAgain()),
    /000002.jsonl: it is of another project/,
  ],
  "a signed list has another key's run": [
    (it, t) => (it.write(logName(2), createConsultant(t, {}).textOf(2, [])), it.signAgain()),
    /000002.jsonl: .*by this key/,
  ],
  'a signed list has a log that was edited': [
    (it) => (it.write(logName(2), readFileSync(it.at(logName(2)), 'utf8').replace('"trap"', '"deny"')), it.signAgain()),
    /000002.jsonl: .*record 3/,
  ],
};
for (const [name, [change, finding]] of Object.entries(CHANGES)) {
  test(`the check fails when ${name}`, async (t) => {
    const copy = copyOf(t);
    change(copy, t);
    await assertChecked(copy.folder, FAILED, finding);
  });
}

test('verify on the logs of a bundle checks the whole bundle, and on logs beside a key only those', async (t) => {
  const { folder, at, remove } = copyOf(t);
  const verify = () => client.proxy(['verify', '--key', 'public-key.pem', 'logs'], { cwd: folder });
  appendFileSync(at('report.html'), ' ');
  assert.equal((await verify()).status, 1);
  remove(...readdirSync(folder).filter((name) => !['logs', 'public-key.pem'].includes(name)));
  assert.doesNotMatch(outputOf(await verify()), /OK/);
});

test('verify passes nothing that is left of a bundle but bare logs, and says so of those', async (t) => {
  const key = client.write('sender.pem', sender.key.publicPem);
  for (const kept of [...readdirSync(original).filter((name) => name !== 'logs'), 'Summary.HTM', null]) {
    const { folder, at, write, remove } = copyOf(t);
    remove(...readdirSync(folder).filter((name) => name !== kept));
    if (kept === 'Summary.HTM') write(kept, 'Nothing reached DeepSeek.');
    copyFileSync(join(original, logName(1)), at('1.jsonl'));
    const { status, stdout } = await client.proxy(['verify', '--key', key, folder]);
    assert.deepEqual([kept, status, stdout.trim().split('\n').at(-1)], [kept, ...(kept ? [1, FAILED] : [0, LOGS_ONLY])]);
  }
  const several = await client.proxy(['verify', '--key', key, join(original, logName(1)), original]);
  assert.deepEqual([several.status, several.stdout], [2, '']);
});

test("a proof's folder passes without a list, and a proof's log does not excuse a bundle", async (t) => {
  const { folder, at, write, remove } = copyOf(t);
  const verify = async () => (await client.proxy(['verify', '--key', at('public-key.pem'), folder])).status;
  const key = createKey();
  const logOf = (run, workspace) => sealedLog([{ event: 'start', version: 1, run, part: 1, workspace }, { event: 'stop' }], key);
  remove('manifest.txt', 'manifest.sig', 'check.html', 'check.sh', 'README.txt', 'logs');
  write('model.jsonl', logOf(1, '/tmp/dsh-airlock-proof-abcdef/work'));
  write('other.jsonl', sender.textOf(1, []));
  assert.equal(await verify(), 1);
  write('other.jsonl', logOf(2, '/tmp/elsewhere'));
  write('public-key.pem', key.publicPem);
  assert.equal(await verify(), 0);
});

test("a bundle that is cut down to an earlier release's logs does not pass", async (t) => {
  const { user, key, logOf } = createConsultant(t, RUNS);
  const start = { event: 'start', version: 1, run: 1, part: 1, project: 'acme' };
  writeFileSync(logOf(1), sealedLog([start, { event: 'stop' }], key));
  const whole = await bundleOf(user, '--project', 'acme');
  const verify = async (cwd, path) => {
    const { status, stdout } = await client.proxy(['verify', '--key', 'public-key.pem', path], { cwd });
    return [status, stdout.trim().split('\n').at(-1)];
  };
  assert.deepEqual(await verify(whole, '.'), [0, `${OK} runs 1 to 3 of the project acme.`]);

  for (const kept of ['README.txt', 'check.sh', null]) {
    const { folder, at, remove } = copyOf(t, whole);
    remove('manifest.txt', 'manifest.sig', 'check.html', logName(2), logName(3));
    for (const name of ['README.txt', 'check.sh']) if (name !== kept) copyFileSync(join(STORED, 'bundle-0.1.0', name), at(name));
    assert.deepEqual(await verify(folder, '.'), [1, kept ? FAILED : UNSIGNED]);
    assert.deepEqual(await verify(folder, 'logs'), kept ? [1, FAILED] : [0, LOGS_ONLY]);
  }
});

test('a browser that can choose only files is told so, and not that the bundle has failed', async () => {
  await page.$eval('#folder', (input) => (input.webkitdirectory = false));
  await page.setInputFiles('#folder', join(original, 'report.html'));
  await page.getByText('this browser cannot choose a folder').waitFor();
  assert.ok(await page.isHidden('#result'));
  await page.reload();
});

test('a bundle that someone else has signed fails against the fingerprint', async (t) => {
  const forged = await bundleOf(createConsultant(t, { 1: [] }).user, '--project', 'acme');
  const script = (folder) => client.run('sh', [join(folder, 'check.sh'), fingerprint.toUpperCase()]);
  assert.deepEqual([(await script(original)).status, (await script(forged)).status], [0, 1]);
  const mistyped = await client.run('sh', [join(original, 'check.sh'), `${original}x`]);
  assert.match(mistyped.stdout, /clientx: it is neither a folder nor a whole fingerprint\nFAILED/);

  await page.fill('#expected', ` ${fingerprint}`);
  assert.match((await checkInBrowser(forged)).stdout, /not the key whose fingerprint you gave\s+FAILED/);
  assert.match((await checkInBrowser(original)).stdout, /OK: /);
  await page.fill('#expected', '');
});

test('what was done to the logs before they were bundled shows too', async (t) => {
  const { user, logOf, textOf } = createConsultant(t, RUNS);
  rmSync(logOf(2));
  await assertChecked(await bundleOf(user, '--project', 'acme'), `${OK} runs 1 to 3 of the project acme, but the sender left out run 2.`);
  copyFileSync(logOf(1), logOf(2));
  await assertChecked(await bundleOf(user, '--project', 'acme'), FAILED, /000002.jsonl: .*it repeats run 1/);

  writeFileSync(logOf(2), textOf(2, [], 'beta'));
  const mixed = await user.proxy(['report', '--project', 'acme', '--bundle', 'out']);
  assert.match(mixed.stderr, /are of different projects/);
  const keyless = await user.proxy(['report', '--bundle', 'out', '--key', user.write('key.pem', createKey().publicPem), logOf(1)]);
  assert.match(keyless.stderr, /signed with the private key/);
  assert.deepEqual([mixed.status, keyless.status, readdirSync(user.workspace)], [2, 2, []]);
});

test('a real run in two parts holds, and not without either of them', async (t) => {
  const proxy = await startProxy(t, { log: join(temporaryFolder(t), 'a b.jsonl') });
  proxy.program.child.kill('SIGUSR1');
  await waitFor('the second part', () => readdirSync(dirname(proxy.log)).length === 2);
  await proxy.stop();
  const folder = await bundleOf(proxy.user, proxy.log);
  await assertChecked(folder, `${OK} run 1.`);

  const key = { privatePem: readFileSync(join(proxy.user.state, 'log-signing-key.pem')) };
  for (const [name, finding] of [['a b.jsonl', /part 1 of run 1: missing/], ['a b.run-000001.2.jsonl', /its next part.* is missing/]]) {
    const copy = copyOf(t, folder);
    copy.remove(`logs/${name}`);
    copy.signAgain(key);
    await assertChecked(copy.folder, FAILED, finding);
  }
  const bare = copyOf(t, folder);
  bare.remove('manifest.txt', 'manifest.sig', 'check.html');
  await assertChecked(bare.folder, FAILED);
});

for (const name of ['bundle-0.1.0', 'bundle-without-manifest']) {
  test(`the stored ${name} still verifies as its README says, and its logs are read as they were meant`, async () => {
    const cwd = join(STORED, name);
    const run = async (...args) => outputOf(await client.proxy([...args, '--key', 'public-key.pem'], { cwd }));
    assert.ok((await run('verify', 'logs')).endsWith(`records\n${LOGS_ONLY}\n`));
    outputOf(await client.run('sh', ['check.sh'], { cwd }));
    assert.match(await run('verify', logName(1)), /^logs\/run-000001.jsonl: intact and sealed, 14 records\n$/);
    assert.match(await run('report', logName(1)), /^Nothing reached DeepSeek\. 3 attempts were stopped on this machine\./);
    assert.match(await run('report', 'logs'), /^Uncertain: 1 request to site\.test asked for a DeepSeek model/);
  });
}
