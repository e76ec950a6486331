// One end of a connection, for tests that speak a protocol by hand. Bytes are read as latin1 strings.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import tls from 'node:tls';

import { defer } from './cleanup.mjs';
import { unreadAtOtherEnd } from './queues.mjs';
import { PROXY_SECONDS, waitFor } from './wait.mjs';

export class Peer {
  /** All that has arrived, read or not. */
  received = '';
  /** The other end will send no more. */
  hasEnded = false;
  #position = 0;

  constructor(socket) {
    this.socket = socket;
    socket.on('data', (bytes) => (this.received += bytes.toString('latin1')));
    socket.on('error', (error) => (this.error = error));
    for (const event of ['end', 'close']) socket.on(event, () => (this.hasEnded = true));
  }

  get unread() {
    return this.received.slice(this.#position);
  }

  /** Resolves once the kernel has the bytes, or has refused them. */
  send(bytes) {
    return new Promise((resolve) => this.socket.write(bytes, 'latin1', resolve));
  }

  /** Resolves once the other end has read these bytes, so that it meets the next by themselves. */
  async sendAlone(bytes) {
    await this.send(bytes);
    await waitFor('the other end to read', () => unreadAtOtherEnd(this.socket) === 0, PROXY_SECONDS);
  }

  async #waitFor(what, hasArrived) {
    const wanted = () => `${what}; unread: ${JSON.stringify(this.unread.slice(0, 600))}`;
    await waitFor(wanted, () => hasArrived() || this.hasEnded, PROXY_SECONDS);
    assert.ok(hasArrived(), `the connection ended before ${wanted()}`);
  }

  async read(count) {
    await this.#waitFor(`${count} bytes`, () => this.received.length - this.#position >= count);
    return this.received.slice(this.#position, (this.#position += count));
  }

  async readThrough(marker) {
    await this.#waitFor(JSON.stringify(marker), () => this.unread.includes(marker));
    return this.read(this.unread.indexOf(marker) + marker.length);
  }

  async readToEnd() {
    await this.#waitFor('the end of the connection', () => this.hasEnded);
    return this.read(this.unread.length);
  }

  /** An HTTP head: its first `line`, `headers` by lower-case name, and a response's `status`. */
  async readHead() {
    const [line, ...fields] = (await this.readThrough('\r\n\r\n')).trimEnd().split('\r\n');
    const headers = {};
    for (const field of fields) {
      const [, name, value] = /^([^:]+):\s*(.*)$/s.exec(field);
      const earlier = headers[name.toLowerCase()];
      headers[name.toLowerCase()] = earlier === undefined ? value : `${earlier}, ${value}`;
    }
    return { line, headers, status: Number(/^HTTP\/1\.[01] (\d{3})/.exec(line)?.[1]) };
  }

  /** The data of one chunk; the last is empty, and its trailers are skipped. */
  async readChunk() {
    const data = await this.read(parseInt(await this.readThrough('\r\n'), 16));
    while ((await this.readThrough('\r\n')) !== '\r\n') assert.equal(data, '', 'a chunk outran its size');
    return data;
  }

  async readBody({ headers }) {
    if (headers['transfer-encoding'] === undefined) {
      return 'content-length' in headers ? this.read(Number(headers['content-length'])) : this.readToEnd();
    }
    let body = '';
    for (let data; (data = await this.readChunk());) body += data;
    return body;
  }

  async readResponse() {
    const head = await this.readHead();
    return { ...head, body: await this.readBody(head) };
  }

  /** Joins chunks until they hold `count` bytes, for a stream that may be cut differently on its way. */
  async readChunks(count) {
    let data = '';
    while (data.length < count)
      data += (await this.readChunk()) || assert.fail(`the body ended after "${data}"`);
    return data;
  }

  /** Asserts that `text` comes back. */
  async assertEchoes(text = 'ping') {
    this.send(text);
    assert.equal(await this.read(text.length), text);
  }

  /** Sends a request and reads the response. */
  exchange(request) {
    this.send(request);
    return this.readResponse();
  }

  /** Resolves to the peer inside TLS. Options are those of tls.connect(). */
  async startTls(options) {
    const inner = new Peer(tls.connect({ socket: this.socket, ...options }));
    await once(inner.socket, 'secureConnect');
    return inner;
  }
}

export async function connect(t, port, host = '127.0.0.1') {
  const peer = new Peer(net.connect({ port, host, noDelay: true, allowHalfOpen: true }));
  defer(t, () => peer.socket.destroy());
  await once(peer.socket, 'connect');
  return peer;
}

/** An HTTP/1.1 request. Undefined headers are left out, and a `body` gets its Content-Length. */
export function httpRequest(methodAndTarget, headers = {}, body = undefined) {
  const all = body === undefined ? headers : { ...headers, 'Content-Length': body.length };
  const fields = Object.entries(all).map(([name, value]) =>
    value === undefined ? '' : `${name}: ${value}\r\n`,
  );
  return `${methodAndTarget} HTTP/1.1\r\n${fields.join('')}\r\n${body ?? ''}`;
}

/** One chunk of a chunked body; the empty one ends it. */
export const chunk = (data) => `${data.length.toString(16)}\r\n${data}\r\n`;

export const CHUNKED_OK = 'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n';

export const okWith = (body) => `HTTP/1.1 200 OK\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
