// Servers on free loopback ports. Each has `port`, `address` (what a rule's `to` takes) and `connections`.
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { buffer } from 'node:stream/consumers';
import tls from 'node:tls';
import { Worker } from 'node:worker_threads';

import { defer } from './cleanup.mjs';
import { Peer, connect } from './peer.mjs';
import { waitFor } from './wait.mjs';

/** Makes any node:net server an origin that lasts as long as the test. */
export async function serve(t, server, { host = '127.0.0.1', port = 0 } = {}) {
  const connections = [];
  server.on('connection', (socket) => connections.push(socket.on('error', () => {})));
  await once(server.listen(port, host), 'listening');
  defer(t, () => {
    server.close();
    for (const socket of connections) socket.destroy();
  });
  const chosen = server.address().port;
  return { server, connections, port: chosen, address: `${net.isIPv6(host) ? `[${host}]` : host}:${chosen}` };
}

/** A server that the test drives by hand: `accept()` resolves to the next Peer. TLS with a `certificate`. */
export async function startRawOrigin(t, { certificate, ...where } = {}) {
  const peers = [];
  const options = { allowHalfOpen: true, noDelay: true, ...certificate };
  const server = (certificate ? tls : net).createServer(options, (socket) => peers.push(new Peer(socket)));
  let accepted = 0;
  return {
    ...(await serve(t, server, where)),
    peers,
    accept: () => waitFor('a connection to the origin', () => peers[accepted] && peers[accepted++]),
    /** All that has arrived, on every connection. */
    received: () => peers.map((peer) => peer.received).join(''),
  };
}

export function startEchoOrigin(t, where = {}) {
  const server = net.createServer({ allowHalfOpen: true, noDelay: true }, (socket) => socket.pipe(socket));
  return serve(t, server, where);
}

/**
 * An HTTP server, or HTTPS with a `certificate`. Each whole request is added to `requests` as
 * {method, url, headers, body}, and passed to `respond(request, response)`, which by default answers "hello".
 */
export async function startHttpOrigin(t, { certificate, respond = sayHello, ...where } = {}) {
  const requests = [];
  const options = { maxHeaderSize: 1 << 20, keepAliveTimeout: 0, ...certificate };
  const server = (certificate ? https : http).createServer(options, async (incoming, response) => {
    const body = await buffer(incoming).catch(() => null);
    if (body === null) return;
    requests.push({ method: incoming.method, url: incoming.url, headers: incoming.headers, body });
    respond(requests.at(-1), response);
  });
  return { ...(await serve(t, server, where)), requests };
}

function sayHello(request, response) {
  response.end('hello');
}

/** A port where connecting neither succeeds nor fails: its queue is full, and its thread never accepts. */
export async function startDeadOrigin(t, { host = '127.0.0.1', port = 0 } = {}) {
  const worker = new Worker(new URL('never-accept.mjs', import.meta.url), { workerData: { host, port } });
  defer(t, () => worker.terminate());
  const [{ chosen, queueLength }] = await once(worker, 'message');
  for (let queued = 0; queued < queueLength; queued++) await connect(t, chosen, host);
  return { port: chosen };
}

/** Resolves to a server that does not keep the process alive, or to null if the port is taken. */
function tryListening(port) {
  const server = net.createServer().listen(port, '127.0.0.1').unref();
  return once(server, 'listening').then(
    () => server,
    (error) => (error.code === 'EADDRINUSE' ? null : Promise.reject(error)),
  );
}

/**
 * A loopback port that stays unused until the test uses it. It lies below those that the kernel hands out, and
 * holding the next one up keeps it from the files that run meanwhile.
 */
export async function freePort() {
  for (let port = 20_000; ; port += 2) {
    const listener = (await tryListening(port + 1)) && (await tryListening(port));
    if (listener) return once(listener.close(), 'close').then(() => port);
  }
}
