// A key that a host sends back is masked before the client sees it.
import assert from 'node:assert/strict';
import test from 'node:test';
import { gzipSync } from 'node:zlib';

import { KEY, PLACEHOLDER, keyedRequest, startKeyedHost, user } from './support/keyed-host.mjs';
import { startRawOrigin } from './support/origins.mjs';
import { CHUNKED_OK, chunk, okWith } from './support/peer.mjs';
import { refusalOf } from './support/proxy.mjs';

const MASK = '*'.repeat(KEY.length);

/** `begin(headers)` sends a request, and resolves once the origin has it. */
async function startEchoingHost(t) {
  const { origin, proxy, open } = await startKeyedHost(t, { startOrigin: startRawOrigin });
  async function begin(headers) {
    const client = await open();
    client.send(keyedRequest('GET /', headers));
    const server = await origin.accept();
    return { client, server, head: await server.readHead() };
  }
  return { proxy, begin };
}

test('in a body, however it is framed, and wherever the key stands', async (t) => {
  const { begin } = await startEchoingHost(t);
  const body = `${KEY}${KEY} ${KEY.slice(0, 9)}${KEY} s${KEY}${'x'.repeat(16_300)}${KEY.repeat(3000)} ${KEY.slice(0, -1)}`;

  for (const response of [
    okWith(body),
    CHUNKED_OK + chunk(body) + chunk(''),
    `HTTP/1.1 200 OK\r\n\r\n${body}`,
  ]) {
    const { client, server } = await begin();
    server.socket.end(response);
    assert.ok((await client.readResponse()).body === body.replaceAll(KEY, MASK), response.slice(0, 40));
  }
});

test('but a key that is ordinary text, such as EMPTY, changes no reply', async (t) => {
  const code = 'if (state == EMPTY) return "not-needed";';
  const { origin, proxy, ask } = await startKeyedHost(t, {
    rule: { key: 'LOCAL_API_KEY' },
    origin: { respond: (request, response) => response.end(code) },
  });

  for (const key of ['EMPTY', 'not-needed']) {
    await user.storeKey('LOCAL_API_KEY', key);
    const Authorization = `Bearer ${(await proxy.clientEnvironment()).LOCAL_API_KEY}`;
    assert.equal((await ask('GET /', { Authorization })).body, code);
    assert.equal(origin.requests.at(-1).headers.authorization, `Bearer ${key}`);
  }
});

test('across chunks and packets, cut at every byte', async (t) => {
  const { client, server } = await (await startEchoingHost(t)).begin();

  server.send(CHUNKED_OK);
  for (let cut = 1; cut < KEY.length; cut++) {
    await server.sendAlone(chunk(`<${KEY.slice(0, cut)}`));
    server.send(chunk(`${KEY.slice(cut)}>`));
  }
  for (const byte of KEY) await server.sendAlone(chunk(byte));
  server.send(chunk(''));
  assert.equal((await client.readResponse()).body, `<${MASK}>`.repeat(KEY.length - 1) + MASK);
});

test('in the status line, headers, interim responses, chunk extensions and trailers', async (t) => {
  const { client, server } = await (await startEchoingHost(t)).begin({ Connection: 'close' });

  server.socket.end(
    `HTTP/1.1 103 Early Hints\r\nLink: ${KEY}\r\n\r\n` +
      `HTTP/1.1 401 Bad ${KEY}\r\nX-Got: ${KEY}\r\n${KEY}: 1\r\nTransfer-Encoding: chunked\r\n\r\n` +
      `1;got=${KEY}\r\na\r\n0\r\nX-Late: ${KEY}\r\n\r\n`,
  );
  const received = await client.readToEnd();
  assert.ok(received.includes(`X-Got: ${MASK}`), received);
  assert.ok(!received.includes(KEY), received);
});

test('in the Base64 of Basic authentication', async (t) => {
  const { begin } = await startEchoingHost(t);

  for (const name of ['a', 'ab', 'abc']) {
    const { client, server, head } = await begin({
      Authorization: `Basic ${btoa(`${name}:${PLACEHOLDER}`)}`,
    });
    server.send(okWith(head.headers.authorization));
    const { body } = await client.readResponse();
    assert.ok(!body.includes(head.headers.authorization.slice(-20, -4)), body);
  }
});

test('in the answer to a later request that carried no key', async (t) => {
  const { client, server } = await (await startEchoingHost(t)).begin({ Authorization: undefined });

  server.send(okWith(`the last caller sent ${KEY}`));
  assert.equal((await client.readResponse()).body, `the last caller sent ${MASK}`);
});

test('in WebSocket frames, which may not be compressed', async (t) => {
  const upgrade = {
    Connection: 'Upgrade',
    Upgrade: 'websocket',
    'Sec-WebSocket-Extensions': 'permessage-deflate',
  };
  const { client, server, head } = await (await startEchoingHost(t)).begin(upgrade);
  const [WHOLE, PING, FIRST_PART, LAST_PART] = [0x81, 0x89, 0x01, 0x80];
  const frame = (text, kind = WHOLE) => String.fromCharCode(kind, text.length) + text;

  assert.equal(head.headers['sec-websocket-extensions'], undefined);
  server.send(
    `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n${frame(KEY)}`,
  );
  await client.readHead();
  assert.equal(await client.read(frame(KEY).length), frame(MASK));
  server.send(frame(KEY, PING));
  assert.equal(await client.read(frame(KEY).length), frame(MASK, PING));

  server.socket.end(frame(`got ${KEY.slice(0, 9)}`, FIRST_PART) + frame(KEY.slice(9), LAST_PART), 'latin1');
  assert.equal(await client.readToEnd(), frame('got ', FIRST_PART) + frame(MASK, LAST_PART));
});

test('an unencoded response is asked for, and an encoded one is a 502', async (t) => {
  const { begin } = await startEchoingHost(t);
  const zipped = chunk(gzipSync(KEY).toString('latin1')) + chunk('');

  for (const coding of [
    'Content-Encoding: gzip\r\nTransfer-Encoding: chunked',
    'Content-Encoding: identity\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked',
    'Transfer-Encoding: gzip, chunked',
  ]) {
    const { client, server, head } = await begin({ 'Accept-Encoding': 'gzip, br', TE: 'gzip' });
    assert.deepEqual([head.headers['accept-encoding'], head.headers.te], ['identity', undefined]);
    server.send(`HTTP/1.1 200 OK\r\n${coding}\r\n\r\n${zipped}`);
    refusalOf(await client.readResponse(), 502);
  }
});

test('a malformed response is not quoted, to the client or in the log', async (t) => {
  const { proxy, begin } = await startEchoingHost(t);

  for (const response of [
    `${KEY}\r\n\r\n`,
    ...['Content-Length', 'Content-Encoding', 'Transfer-Encoding'].map(
      (name) => `HTTP/1.1 200 OK\r\n${name}: ${KEY}\r\n\r\n`,
    ),
  ]) {
    const { client, server } = await begin();
    server.socket.end(response);
    assert.ok(!refusalOf(await client.readResponse(), 502).includes(KEY));
  }
  assert.ok(!JSON.stringify(await proxy.stop()).includes(KEY));
});

test('what is held back does not tell a right guess at the key from a wrong one', async (t) => {
  const { begin } = await startEchoingHost(t);
  const firstChunks = new Set();

  for (const guess of [KEY.slice(0, 12), `${KEY.slice(0, 11)}Z`]) {
    const { client, server } = await begin();
    server.send(CHUNKED_OK + chunk(`no such model: ${guess}`));
    await client.readHead();
    firstChunks.add((await client.readChunk()).length);
  }
  assert.equal(firstChunks.size, 1);
});
