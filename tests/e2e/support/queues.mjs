// What the kernel holds for a TCP connection over loopback.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

/** How many bytes have reached the other end of `socket`, and have not been read there. */
export function unreadAtOtherEnd({ localPort, remotePort }) {
  if (!localPort || !remotePort) return 0; // it has closed
  if (process.platform === 'darwin') {
    const row = RegExp(`^tcp\\S* +(\\d+) +\\d+ +\\S+\\.${remotePort} +\\S+\\.${localPort} `, 'm');
    return Number(row.exec(execFileSync('/usr/sbin/netstat', ['-an', '-p', 'tcp'], { encoding: 'utf8' }))?.[1] ?? 0);
  }
  const hex = (port) => port.toString(16).padStart(4, '0');
  const row = RegExp(`:${hex(remotePort)} \\w+:${hex(localPort)} \\w+ \\w+:(\\w+)`, 'i');
  return parseInt(row.exec(readFileSync('/proc/net/tcp', 'utf8'))?.[1] ?? 0, 16);
}
