// Large transfers run in constant memory, because a slow reader slows the writer.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import test from 'node:test';
import { crc32 } from 'node:zlib';

import { createStoppedClockIfPossible } from './support/clock.mjs';
import { HOST, keyedRequest, startKeyedHost } from './support/keyed-host.mjs';
import { startRawOrigin } from './support/origins.mjs';
import { hasStoppedReading, sendUntilBlocked } from './support/vitals.mjs';
import { waitFor } from './support/wait.mjs';

const BLOCK = Buffer.concat([Buffer.of(0), randomBytes(999_999)]);
const BLOCKS = 200;
const SIZE = BLOCK.length * BLOCKS;
const CHECKSUM = Array(BLOCKS)
  .fill(BLOCK)
  .reduce((sum, block) => crc32(block, sum), 0);

// AddressSanitizer would hold on to what is freed.
const env = { ASAN_OPTIONS: `${process.env.ASAN_OPTIONS ?? ''}:quarantine_size_mb=1` };

/** Sends SIZE bytes to a reader that at first reads nothing. */
async function assertFlowsInConstantMemory(proxy, writer, reader) {
  const before = await proxy.residentMegabytes();
  const assertNoGrowth = async () =>
    assert.ok((await proxy.residentMegabytes()) < before + 20, 'the proxy grew');
  let [written, received, checksum] = [0, 0, 0];

  reader.socket.removeAllListeners('data').pause();
  reader.socket.on('data', (bytes) => {
    received += bytes.length;
    checksum = crc32(bytes, checksum);
  });
  const writing = (async () => {
    for (; written < BLOCKS; written++) await writer.send(BLOCK);
  })();

  await waitFor('the proxy to stop reading', () => written === BLOCKS || hasStoppedReading(proxy, writer));
  assert.ok(written < BLOCKS / 2, `${written} MB were taken while none was read`);
  await assertNoGrowth();

  reader.socket.resume();
  await writing;
  await waitFor('the last byte', () => received >= SIZE);
  assert.deepEqual({ received, checksum }, { received: SIZE, checksum: CHECKSUM });
  await assertNoGrowth();
}

test('200 MB each way through a tunnel', async (t) => {
  const rule = { host: `${HOST}:22`, key: undefined };
  const { origin, proxy } = await startKeyedHost(t, {
    env,
    rule,
    startOrigin: startRawOrigin,
    origin: { certificate: undefined },
  });
  const client = await proxy.tunnel(`${HOST}:22`);
  const server = await origin.accept();

  await assertFlowsInConstantMemory(proxy, client, server);
  await assertFlowsInConstantMemory(proxy, server, client);
});

test('a 200 MB upload and download on a host with a key', async (t) => {
  const { origin, proxy, open } = await startKeyedHost(t, { env, startOrigin: startRawOrigin });
  const client = await open();

  client.send(`${keyedRequest('PUT /', { 'Content-Length': SIZE + 1 })}!`);
  const server = await origin.accept();
  await server.readThrough('\r\n\r\n!');
  await assertFlowsInConstantMemory(proxy, client, server);

  server.send(`HTTP/1.1 200 OK\r\nContent-Length: ${SIZE}\r\n\r\n`);
  await client.readHead();
  await assertFlowsInConstantMemory(proxy, server, client);
});

test('what a client pipelines while it waits for a response is not hoarded', async (t) => {
  const { proxy, open } = await startKeyedHost(t, { startOrigin: startRawOrigin });
  const client = await open();

  client.send(keyedRequest('GET /'));
  assert.ok((await sendUntilBlocked(proxy, client, BLOCK)) < 100);
});

test('a JSON body is not held back without limit', async (t) => {
  const { env } = createStoppedClockIfPossible(t); // a pause would end the holding too
  const { origin, proxy, open } = await startKeyedHost(t, { env, startOrigin: startRawOrigin });
  const client = await open();

  client.send(`${keyedRequest('POST /', { 'Content-Length': SIZE })}{"messages":"`);
  (await origin.accept()).socket.removeAllListeners('data').pause();
  assert.ok((await sendUntilBlocked(proxy, client, 'x'.repeat(BLOCK.length), 60)) < 60);
});
