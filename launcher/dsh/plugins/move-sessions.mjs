// node move-sessions.mjs FROM TO: moves the sessions that were started in the current folder from one of dsh's
// homes to another, with their images and their rows in dsh's lists. Earlier boxes wrote all that it reads, so it
// runs in a box. A file is removed only once its copy is on disk, so it can be killed, and run again.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { zstdDecompressSync } from 'node:zlib';

const [from, to] = process.argv.slice(2);
const workspace = process.cwd();

const HEADER_LIMIT = 64 * 1024;
const LOG_NAME = /^session\.jsonl(\.zstd)?$/;

/**
 * What is damaged or missing is passed over, and stays where it is.
 * @template T
 * @param {() => T} read
 */
function orNothing(read) {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** @param {string} folder a path within `from`, like those that are returned */
function entriesOf(folder) {
  const entries = orNothing(() => fs.readdirSync(join(from, folder), { withFileTypes: true })) ?? [];
  return entries.map((entry) => Object.assign(entry, { place: join(folder, entry.name) }));
}

/** @param {string} folder */
const foldersIn = (folder) => entriesOf(folder).flatMap((entry) => (entry.isDirectory() ? [entry.place] : []));

/**
 * A compressed log is a row of frames, of which the first is its header. The last may be torn.
 * @param {string} log
 * @param {Buffer} bytes
 * @returns {Generator<string, void, void>}
 */
function* piecesOf(log, bytes) {
  if (!log.endsWith('.zstd')) return yield bytes.toString();
  while (bytes.length) {
    /** @type {any} */
    const frame = orNothing(() => zstdDecompressSync(bytes, /** @type {object} */ ({ info: true })));
    if (!frame?.engine.bytesWritten) return;
    yield frame.buffer.toString();
    bytes = bytes.subarray(frame.engine.bytesWritten);
  }
}

/**
 * @param {string} log
 * @returns {{id: string, cwd: string}}
 */
function headerOf(log) {
  const file = fs.openSync(join(from, log), 'r');
  const start = Buffer.alloc(HEADER_LIMIT);
  const size = fs.readSync(file, start);
  fs.closeSync(file);
  const [first] = piecesOf(log, start.subarray(0, size));
  return JSON.parse(first.split('\n')[0]);
}

/** @param {string} path */
function sync(path) {
  const file = fs.openSync(path, 'r');
  fs.fsyncSync(file);
  fs.closeSync(file);
}

/**
 * Never replaces a file: dsh may have added to it since.
 * @param {string} place
 * @param {string | Buffer} content
 */
function put(place, content) {
  const [path, draft] = [join(to, place), join(to, `${place}.moving`)];
  if (fs.existsSync(path)) return;

  const { atime, mtime } = fs.statSync(join(from, place));
  fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  fs.writeFileSync(draft, content, { mode: 0o600 });
  fs.utimesSync(draft, atime, mtime);
  sync(draft);
  fs.renameSync(draft, path);
  for (let folder = dirname(path); folder !== to; folder = dirname(folder)) sync(folder);
}

/**
 * @param {string} name
 * @param {(list: any) => any} narrow
 */
function putList(name, narrow) {
  const place = `storages/${name}.json`;
  const list = orNothing(() => narrow(JSON.parse(fs.readFileSync(join(from, place), 'utf8'))));
  if (list) put(place, JSON.stringify(list));
}

/** @param {Set<string>} ids */
function putLists(ids) {
  putList('session_projcache', ({ unit, tables }) => {
    const rows = Object.entries(tables.sessions).filter(([id]) => ids.has(id));
    return { unit, global: null, tables: { sessions: Object.fromEntries(rows) } };
  });
  putList('workspace', ({ unit, global, tables }) => {
    const rows = Object.entries(tables.workspaces).filter(([, { path }]) => path === workspace);
    const archivedSessionIds = [...ids].filter((id) => global.archivedSessionIds?.includes(id));
    return {
      unit,
      global: { initialized: true, workspaceIds: rows.map(([id]) => id), archivedSessionIds },
      tables: { workspaces: Object.fromEntries(rows) },
    };
  });
}

/**
 * Images are copied, since a session of another workspace may show the same one.
 * @param {string} log
 */
function move(log) {
  const bytes = fs.readFileSync(join(from, log));

  for (const piece of piecesOf(log, bytes)) {
    for (const [, hash] of piece.matchAll(/"attachmentId":"sha256:([0-9a-f]{64})"/g)) {
      const place = `attachments/v1/objects/${hash.slice(0, 2)}/${hash}`;
      if (fs.existsSync(join(from, place))) put(place, fs.readFileSync(join(from, place)));
    }
  }
  put(log, bytes);
  if (fs.readFileSync(join(to, log)).subarray(0, bytes.length).equals(bytes)) fs.unlinkSync(join(from, log));
}

// A project's folder is named after a workspace, but two can have the same name. Only the header tells.
const projects = foldersIn('sessions');
const folders = projects.flatMap(foldersIn);
const sessions = folders
  .flatMap(entriesOf)
  .filter((entry) => entry.isFile() && LOG_NAME.test(entry.name))
  .map(({ place }) => ({ log: place, header: orNothing(() => headerOf(place)) }))
  .flatMap(({ log, header }) => (header?.cwd === workspace ? [{ log, id: header.id }] : []));

try {
  if (sessions.length) putLists(new Set(sessions.map(({ id }) => id)));
  for (const { log } of sessions) move(log);
  for (const folder of [...folders, ...projects]) orNothing(() => fs.rmdirSync(join(from, folder)));
} catch (error) {
  console.error(`${error}`);
  process.exitCode = 1;
}
