// One forwarder serves plain and inspected requests, so every test here runs on both.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { HOST, keyedRequest, startKeyedHost } from './support/keyed-host.mjs';
import { startRawOrigin } from './support/origins.mjs';
import { CHUNKED_OK, chunk, okWith } from './support/peer.mjs';
import { refusalOf } from './support/proxy.mjs';
import { waitFor } from './support/wait.mjs';

const UPGRADE = { Connection: 'Upgrade', Upgrade: 'websocket' };
const SWITCHING = 'HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n';

const ROUTES = {
  async plain(t) {
    const options = {
      startOrigin: startRawOrigin,
      origin: { certificate: undefined },
      rule: { key: undefined },
    };
    const site = await startKeyedHost(t, options);
    return { ...site, open: () => site.proxy.tunnel(`${HOST}:80`) };
  },
  inspected: (t) => startKeyedHost(t, { startOrigin: startRawOrigin }),
};

/** Sends the start of a request, and resolves once the origin has its head. */
async function begin(site, request = keyedRequest('GET /')) {
  const client = await site.open();
  client.send(request);
  const server = await site.origin.accept();
  return { client, server, head: await server.readHead() };
}

for (const [route, start] of Object.entries(ROUTES)) {
  describe(route, () => {
    test('both connections are kept alive, through responses that have no body', async (t) => {
      const { client, server } = await begin(await start(t), keyedRequest('HEAD /'));

      for (const status of ['200 OK', '304 Not Modified', '204 No Content']) {
        server.send(`HTTP/1.1 ${status}\r\n${status.startsWith('204') ? '' : 'Content-Length: 5\r\n'}\r\n`);
        assert.equal((await client.readHead()).line, `HTTP/1.1 ${status}`);
        client.send(keyedRequest('GET /'));
        await server.readHead();
      }
      server.send(okWith('last'));
      assert.equal((await client.readResponse()).body, 'last');
    });

    test('a request after the origin closed its idle connection is served or cleanly closed', async (t) => {
      const site = await start(t);
      const { client, server } = await begin(site);
      server.socket.end(okWith('first'));
      await client.readResponse();
      await server.readToEnd();

      client.send(keyedRequest('GET /second'));
      await waitFor('a new connection or the end', () => site.origin.peers[1] || client.hasEnded);
      if (client.hasEnded) return assert.equal(client.unread, '');
      await site.origin.peers[1].readHead();
      site.origin.peers[1].send(okWith('second'));
      assert.equal((await client.readResponse()).body, 'second');
    });

    test('pipelined requests are answered in order', async (t) => {
      const requests = keyedRequest('POST /1', {}, 'body') + keyedRequest('GET /2');
      const { client, server, head } = await begin(await start(t), requests);

      assert.equal(await server.readBody(head), 'body');
      server.send(okWith('one'));
      assert.equal((await server.readHead()).line, 'GET /2 HTTP/1.1');
      server.send(okWith('two'));
      assert.deepEqual(
        [(await client.readResponse()).body, (await client.readResponse()).body],
        ['one', 'two'],
      );
    });

    test('a client that half-closes after its request gets the response', async (t) => {
      const { client, server } = await begin(await start(t));

      await new Promise((resolve) => client.socket.end(resolve));
      await server.sendAlone(CHUNKED_OK);
      server.send(chunk('late') + chunk(''));
      assert.equal((await client.readResponse()).body, 'late');
    });

    test('Expect: 100-continue and other interim responses work', async (t) => {
      const request = keyedRequest('PUT /', { Expect: '100-continue', 'Content-Length': 4 });
      const { client, server, head } = await begin(await start(t), request);

      if (head.headers.expect) server.send('HTTP/1.1 100 Continue\r\n\r\n');
      assert.equal((await client.readHead()).status, 100);
      client.send('body');
      assert.equal(await server.readBody(head), 'body');
      server.send(`HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n${okWith('done')}`);
      assert.equal((await client.readHead()).status, 103);
      assert.equal((await client.readResponse()).body, 'done');
    });

    test('a chunked body arrives whole, however it is cut', async (t) => {
      const site = await start(t);
      const client = await site.open();

      client.send(keyedRequest('POST /', { 'Transfer-Encoding': 'Chunked' }));
      for (const byte of `3;note=x\r\none\r\n00A\r\n0123456789\r\n${chunk('')}`)
        await client.sendAlone(byte);
      const server = await site.origin.accept();
      assert.equal(await server.readBody(await server.readHead()), 'one0123456789');
    });

    test('each server-sent event is passed on before the next is written', async (t) => {
      const { client, server } = await begin(await start(t));

      server.send(CHUNKED_OK);
      await client.readHead();
      for (const event of ['data: 1\n\n', 'data: sk-\n\n', ': ping\n\n']) {
        server.send(chunk(event));
        assert.equal(await client.readChunks(event.length), event);
      }
      server.send(chunk(''));
      assert.equal(await client.readChunk(), '');
    });

    test('a response that ends with its connection arrives whole', async (t) => {
      const { client, server } = await begin(await start(t));

      server.socket.end('HTTP/1.0 200 OK\r\n\r\nends as a key begins: sk-');
      assert.equal((await client.readResponse()).body, 'ends as a key begins: sk-');
    });

    test('a response that is cut short does not look whole', async (t) => {
      const site = await start(t);

      for (const cut of [CHUNKED_OK + chunk('half'), okWith('half and more').slice(0, -9)]) {
        const { client, server } = await begin(site);
        server.socket.end(cut);
        await assert.rejects(client.readResponse(), /the connection ended/);
      }
    });

    test('an early answer to a large upload arrives, whether the origin then stalls or closes', async (t) => {
      const site = await start(t);

      for (const then of ['pause', 'destroy']) {
        const { client, server } = await begin(site, keyedRequest('PUT /', {}, 'x'.repeat(20_000_000)));
        server.socket.pause();
        await site.proxy.whileStopped(async () => {
          await server.send('HTTP/1.1 413 Too Large\r\nContent-Length: 7\r\n\r\ntoo big');
          server.socket[then]();
        });
        const { status, body } = await client.readResponse();
        assert.deepEqual({ status, body }, { status: 413, body: 'too big' }, then);
      }
    });

    test('an upload goes on while its response streams', async (t) => {
      const request = keyedRequest('POST /', { 'Transfer-Encoding': 'chunked' }) + chunk('first');
      const { client, server } = await begin(await start(t), request);

      server.send(CHUNKED_OK + chunk('go on'));
      await client.readHead();
      client.send(chunk('second') + chunk(''));
      assert.equal(await server.readChunks(11), 'firstsecond');
    });

    test('a client that leaves in mid-stream ends the stream at the origin', async (t) => {
      const site = await start(t);
      const { client, server } = await begin(site);

      server.send(CHUNKED_OK);
      await client.readHead();
      client.socket.destroy();
      await waitFor('the origin to notice', () => server.send(chunk('tick')).then(() => server.hasEnded));
      await site.proxy.record({ event: 'close' });
    });

    test('a WebSocket carries frames both ways, the first with the 101', async (t) => {
      const { client, server, head } = await begin(await start(t), keyedRequest('GET /', UPGRADE));
      assert.deepEqual(
        [head.headers.upgrade, head.headers.connection.toLowerCase()],
        ['websocket', 'upgrade'],
      );

      server.send(`${SWITCHING}\x81\x02hi`);
      const { status, headers } = await client.readHead();
      assert.deepEqual([status, headers.upgrade, await client.read(4)], [101, 'websocket', '\x81\x02hi']);
      client.send('\x81\x82\0\0\0\0yo');
      assert.equal(await server.read(8), '\x81\x82\0\0\0\0yo');
      server.socket.end('\x88\x00', 'latin1');
      assert.equal(await client.readToEnd(), '\x88\x00');
    });

    test('an upgrade that the origin declines opens no unchecked way', async (t) => {
      const stray = keyedRequest('GET /stray', { Host: 'evil.test' });
      const { client, server } = await begin(await start(t), keyedRequest('GET /', UPGRADE) + stray);

      server.send(okWith('no'));
      await client.readResponse();
      refusalOf(await client.readResponse());
      assert.equal(server.unread, '');
    });

    test('an upgrade to HTTP/2 is not offered to the origin', async (t) => {
      const headers = { Connection: 'Upgrade, HTTP2-Settings', Upgrade: 'h2c', 'HTTP2-Settings': '' };
      const { head } = await begin(await start(t), keyedRequest('GET /', headers));
      assert.equal(head.headers.upgrade, undefined);
    });

    test('a response that is malformed, ambiguous or missing is a 502', async (t) => {
      const site = await start(t);

      for (const response of [
        '',
        'SSH-2.0-server\r\n\r\n',
        SWITCHING,
        'HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nab',
        'HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n',
        `HTTP/1.1 200 OK\r\nX: ${'x'.repeat(70_000)}\r\n\r\n`,
      ]) {
        const { client, server } = await begin(site);
        server.socket.end(response);
        assert.equal((await client.readResponse()).status, 502, response.slice(0, 80));
      }
    });

    test('bytes that follow a response are not taken for the next one', async (t) => {
      const site = await start(t);
      const { client, server } = await begin(site);

      server.send(okWith('first') + okWith('planted'));
      await client.readResponse();
      client.send(keyedRequest('GET /second'));
      await waitFor(
        'a new connection or the end',
        () => site.origin.peers[1] || client.hasEnded || client.unread,
      );
      assert.doesNotMatch(client.received, /planted/);
    });
  });
}
