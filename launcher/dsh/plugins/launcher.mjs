// One question to the launcher, and its reply. launcher/approvals/approval_requests.h has the messages.
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';

const HEAD_SIZE = Uint32Array.BYTES_PER_ELEMENT;

/**
 * Aborting withdraws the question.
 * @param {Record<string, string | boolean>} message
 * @param {AbortSignal} [signal]
 * @returns {Promise<{refusal?: string, read?: string}>}
 */
export async function askLauncher(message, signal) {
  const body = Buffer.from(JSON.stringify(message, (_, it) => (typeof it === 'string' ? it.toWellFormed() : it)));
  const socket = connect({ path: join(tmpdir(), 'airlock.sock'), signal });
  socket.write(Buffer.concat([new Uint8Array(Uint32Array.of(body.length).buffer), body]));
  const reply = JSON.parse((await buffer(socket)).subarray(HEAD_SIZE).toString(), (_, it) =>
    typeof it?.base64 === 'string' ? Buffer.from(it.base64, 'base64').toString() : it,
  );
  return reply.type === 'reply' ? reply : { refusal: reply.text, read: 'deny' };
}
