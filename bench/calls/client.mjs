// A client that makes each call on a new connection.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import tls from 'node:tls';

/**
 * @typedef {object} Way How a client gets to the host.
 * @property {(port: number) => number} [entry] The port to dial in place of the host's.
 * @property {boolean} [connects] Whether it sends CONNECT there.
 * @property {tls.SecureContext} secureContext
 * @property {string} key
 * @property {Map<number, Buffer>} sessions
 */

/** A conversation of about that size. @param {number} bytes @param {string} text */
export function conversation(bytes, text) {
  const message = { role: 'user', content: text.slice(0, 1800) };
  const messages = Array(Math.ceil(bytes / JSON.stringify(message).length)).fill(message);
  return Buffer.from(JSON.stringify({ model: 'fake', stream: true, messages }));
}

/** @param {Way} way @param {number} port @param {boolean} resumes */
async function connect(way, port, resumes) {
  const socket = net.connect({ host: '127.0.0.1', port: way.entry?.(port) ?? port, noDelay: true });
  if (way.connects) {
    socket.write(`CONNECT localhost:${port} HTTP/1.1\r\nHost: localhost:${port}\r\n\r\n`);
    assert.match(String(await once(socket, 'data')), /^HTTP\/1\.1 200/);
  }
  const session = resumes ? way.sessions.get(port) : undefined;
  const secure = tls.connect({ socket, servername: 'localhost', secureContext: way.secureContext, session });
  return secure.on('session', (it) => way.sessions.set(port, it));
}

/**
 * Resolves, once the answer is whole, to its size and to the milliseconds until the first byte of its body.
 * @param {Way} way @param {number} port
 * @param {{path?: string, body?: Buffer, resumes?: boolean, lastsMs?: number}} options
 */
export async function call(way, port, { path = '/v1/messages', body, resumes = true, lastsMs = 0 }) {
  const start = performance.now();
  const socket = await connect(way, port, resumes);
  const headers = {
    host: `localhost:${port}`,
    connection: 'keep-alive',
    authorization: `Bearer ${way.key}`,
    'content-type': 'application/json',
    'x-lasts-ms': lastsMs,
  };
  const request = http.request({ createConnection: () => socket, method: body ? 'POST' : 'GET', path, headers });
  const [response] = await once(request.end(body), 'response');
  let [firstByteMs, size] = [0, 0];
  for await (const piece of response) {
    firstByteMs ||= performance.now() - start;
    size += piece.length;
  }
  assert.equal(response.statusCode, 200);
  if (!socket.closed) await once(socket.end(), 'close');
  return { firstByteMs, size };
}
