// What the system shows of a running proxy.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

import { unreadAtOtherEnd } from './queues.mjs';
import { waitFor } from './wait.mjs';

function isAsleep(proxy) {
  const { pid } = proxy.program.child;
  return process.platform === 'darwin'
    ? /^\s*[SI]/.test(execFileSync('ps', ['-o', 'state=', '-p', String(pid)], { encoding: 'utf8' }))
    : /\) S /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
}

/** Fails if the proxy is in a busy loop: such a process is never seen asleep, however loaded the machine. */
export function assertRests(proxy) {
  let inARow = 0;
  return waitFor('the proxy to rest', () => {
    inARow = isAsleep(proxy) ? inARow + 1 : 0;
    return inARow === 5;
  });
}

/** True if the proxy sleeps while bytes from `peer` lie unread, which would wake it if it wanted them. */
export function hasStoppedReading(proxy, peer) {
  const unread = unreadAtOtherEnd(peer.socket);
  return unread > 0 && isAsleep(proxy) && unreadAtOtherEnd(peer.socket) === unread;
}

/** Sends `bytes` again and again, until the proxy stops reading or `most` times. Resolves to the count. */
export async function sendUntilBlocked(proxy, peer, bytes, most = 100) {
  for (let count = 0; count < most; count++) {
    let isTaken = false;
    peer.send(bytes).then(() => (isTaken = true));
    await waitFor('the proxy to read on, or to stop', () => isTaken || hasStoppedReading(proxy, peer));
    if (!isTaken) return count;
  }
  return most;
}
