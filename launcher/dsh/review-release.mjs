#!/usr/bin/env node
// Lists the rows and host names that a new dsh release has and the pinned one lacks, and the rows that it
// drops. It only reads files: nothing of either release is run. Exits 1 if there is anything to review.
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, relative } from 'node:path';

const USAGE = `Usage: review-release.mjs NEW [PINNED]

Each is a project, an npm prefix or dsh's own package. PINNED defaults to the installed dsh, if that is the pinned
release. To get a release:
  npm install --prefix NEW --ignore-scripts --legacy-peer-deps @deepseek-ai/dsh@VERSION`;

const ROW_FILE = /(cordis|\.patch)\.ya?ml$/;
const ROW = /^[ \t]*- id: *['"]?([\w./-]+)['"]?\s*\n(?:\s*#.*\n)*[ \t]*name: *['"]?([^\s'"]+)/gm;
const CODE_FILE = /(?<!package)\.([cm]?js|json|ya?ml|html)$/;
const HOST = /\b(?:https?|wss?):\/\/((?:[a-z0-9-]+\.)+[a-z]{2,})/gi;
const PIN = new URL('pin/package.json', import.meta.url);

/**
 * The places are those that the installer's --dsh tries.
 * @param {string} folder
 */
const modulesIn = (folder) =>
  ['node_modules', 'lib/node_modules', '.', '../..'].map((it) => join(folder, it)).find((it) => existsSync(join(it, '@deepseek-ai/dsh/package.json')));

/**
 * Maps each row and each host name of an install to the first file that has it.
 * @param {string} folder
 */
function inspect(folder) {
  const modules = `${modulesIn(folder)}`;
  const { version } = JSON.parse(readFileSync(join(modules, '@deepseek-ai/dsh/package.json'), 'utf8'));
  /** @type {Record<'rows' | 'hosts', Map<string, string>>} */
  const { rows, hosts } = { rows: new Map(), hosts: new Map() };
  const files = readdirSync(modules, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && CODE_FILE.test(entry.name))
    .map((entry) => relative(modules, join(entry.parentPath, entry.name)));

  // Backwards, so that the first file is the one that stays.
  for (const file of files.sort().reverse()) {
    const text = readFileSync(join(modules, file), 'latin1');
    for (const [, host] of text.matchAll(HOST)) hosts.set(host.toLowerCase(), file);
    if (ROW_FILE.test(file)) for (const [, id, name] of text.matchAll(ROW)) rows.set(`${id} (${name})`, file);
  }
  return { version, rows, hosts };
}

/**
 * Prints what only `these` has, and returns how many.
 * @param {string} title
 * @param {Map<string, string>} these
 * @param {Map<string, string>} those
 */
function printOnly(title, these, those) {
  const lines = [...these].filter(([name]) => !those.has(name)).map(([name, file]) => `  ${name}  ${file}`);
  console.log([`\n${title}: ${lines.length}`, ...lines.sort()].join('\n').replace(/[^\n -~]/g, '?'));
  return lines.length;
}

/** @param {string[]} words */
function main(words) {
  const root = process.env.DSH_AIRLOCK_ROOT || join(homedir(), '.local/share/dsh-airlock');
  const folders = [words[0], words[1] ?? join(root, 'dsh')];
  if (words.includes('--help')) {
    console.log(USAGE);
    return 0;
  }
  const missing = folders.find((it) => it && !modulesIn(it));
  if (missing || words.length < 1 || words.length > 2) {
    console.error(missing ? `There is no dsh in ${missing}.\n\n${USAGE}` : USAGE);
    return 2;
  }

  const [next, pinned] = folders.map(inspect);
  const wanted = JSON.parse(readFileSync(PIN, 'utf8')).dependencies['@deepseek-ai/dsh'];
  if (!words[1] && pinned.version !== wanted) {
    console.error(`The installed dsh is ${pinned.version}. Install ${wanted} in a folder, and give that as PINNED.\n\n${USAGE}`);
    return 2;
  }
  console.log(`dsh ${next.version} against ${pinned.version}`);
  const count =
    printOnly('New rows', next.rows, pinned.rows) +
    printOnly('Rows that are gone', pinned.rows, next.rows) +
    printOnly('New host names', next.hosts, pinned.hosts);
  return count > 0 ? 1 : 0;
}

process.exitCode = main(process.argv.slice(2));
