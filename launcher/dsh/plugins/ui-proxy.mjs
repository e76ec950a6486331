// Has dsh's web server take its connections from the UI proxy, and listen nowhere: its API has no
// authentication, and the agent's shell could call any port or socket. proxy/ui_proxy/connection_pool.h has the protocol.
//
// Node loads this before dsh, to connect while nothing else runs in the box. dsh then mounts it as a
// plugin.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread } from 'node:worker_threads';

import { connectToService } from './proxy-service.mjs';

/** @import net from 'node:net' */

export const name = 'airlock-ui-proxy';
export const inject = [
  'loader',
  'sessionPersistence',
  'sessionProjectionCache',
  'webServer',
  'workspaceRegistry',
];

const SPARE_CONNECTIONS = 6;
const RETRY_MS = 250;
const FIRST_TRIES = 4;
const secret = randomBytes(16).toString('hex');
const settled = /** @type {PromiseWithResolvers<void>} */ (Promise.withResolvers());

async function openConnection() {
  const { response, socket } = await connectToService('ui', { 'ui-secret': secret });
  if (response.headers.ui !== 'open') {
    socket.destroy();
    throw new Error("dsh-airlock's UI proxy did not accept dsh");
  }
  return socket;
}

/** Seatbelt now and then refuses a connection that its rules allow. */
async function openFirst() {
  for (let tries = 1; ; tries++) {
    try {
      return await openConnection();
    } catch (error) {
      if (/** @type {any} */ (error).code !== 'EPERM' || tries === FIRST_TRIES) throw error;
    }
  }
}

/**
 * Holds one connection ready, and opens the next when the UI proxy has used it.
 * @param {http.Server} server
 * @param {net.Socket} [socket]
 */
async function keepSpare(server, socket) {
  for (; ; socket = undefined) {
    try {
      socket ??= await openConnection();
      await once(socket, 'readable');
      // A socket that has been read from here must go on being read as a stream.
      server.emit('connection', socket);
      socket.resume();
    } catch {
      await sleep(RETRY_MS);
    }
  }
}

/** @param {net.Socket} first */
function divertFirstServer(first) {
  const { prototype } = http.Server;

  /** @this {http.Server} @param {...any} parameters */
  prototype.listen = function (...parameters) {
    Reflect.deleteProperty(prototype, 'listen');
    this.address = () => ({ address: '127.0.0.1', family: 'IPv4', port: 0 });
    this.keepAliveTimeout = 0; // or a request could cross the closing of its connection
    this.once('listening', parameters.at(-1));
    process.nextTick(() => this.emit('listening'));
    // Until all of dsh is mounted, its server answers 404.
    settled.promise.then(() => {
      for (let i = 0; i < SPARE_CONNECTIONS; i++) keepSpare(this, i ? undefined : first);
    });
    return this;
  };
}

/**
 * Each dsh writes its whole list of chats and of their titles. So what a run beside the last one has added is
 * found again in the sessions' own files.
 * @param {any} context
 * @param {{path: string, sessionIds: string[], attachSession(id: string): Promise<void>}} workspace
 */
async function listEveryChat({ sessionPersistence, sessionProjectionCache: titles }, workspace) {
  /** @type {{id: string, cwd?: string, agentPreset?: string, origin?: string, createdAt: number}[]} */
  const headers = await sessionPersistence.list();
  const listed = new Set(workspace.sessionIds);

  for (const header of headers.sort((a, b) => a.createdAt - b.createdAt)) {
    if (header.cwd !== workspace.path || !header.agentPreset || header.origin) continue;
    if (!listed.has(header.id)) await workspace.attachSession(header.id);
    // A damaged one must not keep the others from their titles.
    if (!titles.cachedSnapshot(header)) await titles.coldSnapshot(header.id).catch(() => {});
  }
}

/**
 * @param {{loader: {await(): Promise<void>},
 *          workspaceRegistry: {create(path: string, title?: string): Promise<any>}}} context
 * @param {{title?: string}} config
 */
export async function apply(context, { title }) {
  const workspace = await context.workspaceRegistry.create(process.cwd(), title);
  context.loader
    .await()
    .then(() => listEveryChat(context, workspace).catch(console.error))
    .then(settled.resolve, () => {});
}

// A worker or a forked child would load this again.
process.execArgv = process.execArgv.filter((option) => !option.endsWith('/ui-proxy.mjs'));
if (isMainThread) divertFirstServer(await openFirst());
