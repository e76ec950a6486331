// Checks a bundle in the browser, as check.sh does.

/**
 * @typedef {Uint8Array<ArrayBuffer>} Bytes
 * @typedef {{name: string, project: string, run: number, part: number, prev?: string, hash: string, next?: string}} Log
 * @typedef {{hashes: Map<string, string>, project: string, first: number, last: number, missing: string[]}} Manifest
 */

const LITTER = /^\.|^((eh)?thumbs\.db|desktop\.ini|__macosx|icon\r)$|Zone\.Identifier$/i;
const NEWLINE = 10;
const NUMBER_SIZE = 32;

/** @type {(bytes: Bytes) => string} */
const textOf = (bytes) => new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes);
/** @type {(file: File) => Promise<Bytes>} */
const bytesOf = async (file) => new Uint8Array(await file.arrayBuffer());
/** @type {(first: number, last: number) => string} */
const runs = (first, last) => (first === last ? `run ${first}` : `runs ${first} to ${last}`);

/** @param {Bytes} bytes */
async function sha256(bytes) {
  const hash = new Uint8Array(await crypto.subtle.digest('SHA-256', bytes));
  return Array.from(hash, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** @param {File | undefined} file */
async function readKey(file) {
  try {
    const pem = (await file?.text()) ?? '';
    const der = Uint8Array.from(atob(pem.replace(/-----.*?-----/g, '')), (byte) => byte.charCodeAt(0));
    const key = await crypto.subtle.importKey('spki', der, { name: 'ECDSA', namedCurve: 'P-256' }, true, ['verify']);
    return { key, fingerprint: await sha256(new Uint8Array(await crypto.subtle.exportKey('spki', key))) };
  } catch {
    throw new Error('public-key.pem: it is missing, or holds no key. Choose the folder that holds report.html');
  }
}

/**
 * The signature is two numbers in DER. The browser wants them side by side.
 * @type {(key: CryptoKey, message: Bytes, der: Bytes) => Promise<boolean>}
 */
async function isSigned(key, message, der) {
  const pair = new Uint8Array(2 * NUMBER_SIZE);
  let at = 2;
  for (const end of [NUMBER_SIZE, 2 * NUMBER_SIZE]) {
    let number = der.subarray(at + 2, at + 2 + der[at + 1]);
    if (der[at] !== 2) return false;
    at += 2 + number.length;
    if (number[0] === 0) number = number.subarray(1);
    if (number.length > NUMBER_SIZE) return false;
    pair.set(number, end - number.length);
  }
  const isWhole = der[0] === 0x30 && der[1] === at - 2 && at === der.length;
  return isWhole && crypto.subtle.verify({ name: 'ECDSA', hash: 'SHA-256' }, key, pair, message);
}

/** @type {(files: Map<string, File>, key: CryptoKey) => Promise<Manifest>} */
async function readManifest(files, key) {
  const [list, signature] = [files.get('manifest.txt'), files.get('manifest.sig')];
  if (!list || !signature) throw new Error('manifest.txt: it or its signature is missing');

  const bytes = await bytesOf(list);
  const text = textOf(bytes);
  if (!(await isSigned(key, bytes, await bytesOf(signature))))
    throw new Error('manifest.txt: it was changed, or is not signed by this key');
  if (!text.startsWith('# dsh-airlock bundle 1\n')) throw new Error('manifest.txt: its format is unknown');

  const [, first, last] = /^# runs: (\d+) to (\d+)$/m.exec(text) ?? [];
  return {
    hashes: new Map(Array.from(text.matchAll(/^([0-9a-f]{64}) {2}(.+)$/gm), ([, hash, name]) => [name, hash])),
    project: /^# project: (.+)$/m.exec(text)?.[1] ?? '',
    first: Number(first),
    last: Number(last),
    missing: Array.from(text.matchAll(/^# missing: (.+)$/gm), ([, gap]) => gap),
  };
}

/**
 * Follows a log's chain of hashes to its seal. Resolves to where the log belongs, or to what is wrong with it.
 * @type {(name: string, bytes: Bytes, key: CryptoKey) => Promise<Log | string>}
 */
async function readLog(name, bytes, key) {
  let [start, hash, line] = ['', '', bytes];
  for (let at = 0, number = 1; at < bytes.length; at += line.length + 1, number++) {
    const end = bytes.indexOf(NEWLINE, at);
    if (end < 0) return 'it is cut off';
    line = bytes.subarray(at, end);
    if (number === 1) start = textOf(line);
    else if (!textOf(line).includes(`,"prev":"${hash}"`)) return `its chain of hashes breaks at record ${number}`;
    hash = await sha256(line);
  }
  if (!start.includes('"event":"start"')) return 'its start is missing';

  const [, stop, seal, hex] = /^(.*"event":"stop".*)(,"signature":"([0-9a-f]+)"\})$/s.exec(textOf(line)) ?? [];
  if (!seal) return 'it is not sealed';
  const signature = Uint8Array.from(hex.match(/../g) ?? [], (digits) => parseInt(digits, 16));
  if (!(await isSigned(key, line.subarray(0, -seal.length), signature))) return 'it is not sealed by this key';

  const { project = '', run, part, prev } = JSON.parse(start);
  return { name, project, run, part, prev, hash, next: JSON.parse(`${stop}}`).next };
}

/** @type {(files: Map<string, File>, manifest: Manifest, key: CryptoKey, problems: string[]) => Promise<Log[]>} */
async function checkFiles(files, { hashes }, key, problems) {
  const logs = [];
  for (const [name, file] of files) {
    if (!hashes.has(name)) {
      if (!/^manifest\.(txt|sig)$/.test(name)) problems.push(`${name}: it was added`);
      continue;
    }
    const bytes = await bytesOf(file);
    if ((await sha256(bytes)) !== hashes.get(name)) {
      problems.push(`${name}: it was changed`);
    } else if (name.startsWith('logs/')) {
      const log = await readLog(name, bytes, key);
      if (typeof log === 'string') problems.push(`${name}: ${log}`);
      else logs.push(log);
    }
  }
  for (const name of hashes.keys()) if (!files.has(name)) problems.push(`${name}: it is missing`);
  return logs;
}

/** @type {(logs: Log[], manifest: Manifest, problems: string[]) => void} */
function checkRuns(logs, { project, first, last, missing }, problems) {
  const byName = new Map(logs.map((log) => [log.name, log]));
  const gaps = [];
  let before = { run: first - 1, part: 0 };
  for (const log of logs.sort((a, b) => a.run - b.run || a.part - b.part || (a.name < b.name ? -1 : 1))) {
    const { name, run, part, next } = log;
    const partBefore = before.run === run ? before.part : 0;
    if (log.project !== project || !(run >= first && run <= last))
      problems.push(`${name}: it is of another project or period`);
    if (part === partBefore) problems.push(`${name}: it repeats run ${run}`);
    if (next && byName.get(`logs/${next}`)?.prev !== log.hash) problems.push(`${name}: its next part is missing`);
    if (run > before.run + 1) gaps.push(runs(before.run + 1, run - 1));
    if (part > partBefore + 1) gaps.push(`part ${part - 1} of run ${run}`);
    before = log;
  }
  if (last > before.run) gaps.push(runs(before.run + 1, last));
  for (const gap of gaps) if (!missing.includes(gap)) problems.push(`${gap}: missing, and the list does not say so`);
}

/** @param {File[]} chosen */
async function check(chosen) {
  const found = { fingerprint: '', problems: /** @type {string[]} */ ([]), scope: '' };
  const files = new Map();
  for (const file of chosen) {
    const names = file.webkitRelativePath.split('/').slice(1);
    if (!names.some((name) => LITTER.test(name))) files.set(names.join('/'), file);
  }
  try {
    const { key, fingerprint } = await readKey(files.get('public-key.pem'));
    found.fingerprint = fingerprint;
    const manifest = await readManifest(files, key);
    const logs = await checkFiles(files, manifest, key, found.problems);
    if (!found.problems.length) checkRuns(logs, manifest, found.problems);
    found.scope = runs(manifest.first, manifest.last) + (manifest.project && ` of the project ${manifest.project}`);
    if (manifest.missing.length) found.scope += `, but the sender left out ${manifest.missing.join(', ')}`;
  } catch (error) {
    found.problems.push(/** @type {Error} */ (error).message);
  }
  return found;
}

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
/** @type {Awaited<ReturnType<typeof check>> | undefined} */
let latest;
let checks = 0;

function show() {
  element('result').hidden = !latest;
  if (!latest) return;

  const expected = element('expected').value.toLowerCase().replace(/[\s:]/g, '');
  const problems = [...latest.problems];
  if (expected && expected !== latest.fingerprint)
    problems.unshift('public-key.pem: it is not the key whose fingerprint you gave');
  element('result').className = `verdict ${problems.length ? 'failed' : expected ? 'passed' : 'contained'}`;
  element('key').textContent = latest.fingerprint && `Key: ${latest.fingerprint}`;
  element('compare').hidden = Boolean(expected || problems.length);
  element('problems').replaceChildren(
    ...problems.map((textContent) => Object.assign(document.createElement('li'), { textContent })),
  );
  element('verdict').textContent = problems.length
    ? 'FAILED: do not rely on this bundle. The lines above say why.'
    : `OK: nothing has changed since this key signed the bundle. It covers ${latest.scope}.`;
}

element('expected').addEventListener('input', show);
element('folder').addEventListener('change', async () => {
  const [chosen, number] = [[...(element('folder').files ?? [])], ++checks];
  element('folder').value = ''; // so that choosing the same folder again checks it again
  latest = undefined;
  show();
  if (chosen.some((file) => !file.webkitRelativePath)) {
    element('chosen').textContent = 'Not checked: this browser cannot choose a folder. Use another, or run check.sh.';
    return;
  }
  element('chosen').textContent = 'Checking…';

  const found = await check(chosen);
  if (number !== checks) return;
  element('chosen').textContent = chosen[0]?.webkitRelativePath.split('/')[0] ?? '';
  latest = found;
  show();
});
