// host.mjs NEAR FAR FAKES: a model's host on port NEAR, and the same host 80 ms away on port FAR. It passes
// dsh's requests to the fake model on port FAKES. Its certificate is in host.pem.
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { Readable } from 'node:stream';

const ROUND_TRIP_MS = 80;
const MEGABYTE = Buffer.alloc(1e6, 'some text\n');
const [near, far, fakes] = process.argv.slice(2).map(Number);

/** @type {http.RequestListener} */
function respond(request, response) {
  const { url, method, headers } = request;
  if (url === '/v1/chat/completions') {
    const passed = http.request({ host: '127.0.0.1', port: fakes, path: url, method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, { 'content-type': reply.headers['content-type'] })),
    );
    request.pipe(passed);
  } else if (url.startsWith('/megabytes/')) {
    Readable.from(Array(Number(url.split('/')[2])).fill(MEGABYTE)).pipe(response);
  } else {
    request.resume().on('end', () => {
      response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: {"token":"Hello"}\n\n');
      setTimeout(() => response.end('data: [DONE]\n\n'), Number(headers['x-lasts-ms'] ?? 0));
    });
  }
}

/**
 * Passes bytes on half a round trip late, and none that were sent before `opensAt`. Timers of different lengths
 * may fire out of order, so each takes the oldest piece.
 * @param {net.Socket} from @param {net.Socket} to @param {number} opensAt
 */
function delay(from, to, opensAt) {
  const pieces = [];
  const deliver = (piece = pieces.shift()) => (piece ? to.write(piece) : to.end());
  const send = (piece) => {
    pieces.push(piece);
    setTimeout(deliver, Math.max(0, Math.round(opensAt - performance.now())) + ROUND_TRIP_MS / 2);
  };
  from.on('data', send).on('close', () => send(null)).on('error', () => {});
}

/** Loopback connects at once, so the relay adds the round trip of TCP's handshake too. @param {net.Socket} client */
function relay(client) {
  const host = net.connect({ host: '127.0.0.1', port: near, noDelay: true });
  delay(client, host, performance.now() + ROUND_TRIP_MS);
  delay(host, client, 0);
}

const pem = readFileSync('host.pem');
https.createServer({ key: pem, cert: pem, keepAliveTimeout: 0 }, respond).listen(near, '127.0.0.1');
net.createServer({ noDelay: true }, relay).listen(far, '127.0.0.1', () => console.log('ready'));
