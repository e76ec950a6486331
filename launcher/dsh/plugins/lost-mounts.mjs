// On Linux a mount hides or protects a path in dsh's box. It is lost when the user replaces or moves that path
// from outside, as editors and git do, and the box cannot be built again while dsh runs.
import { readFileSync } from 'node:fs';

const MOUNT_POINT_COLUMN = 4;

function mountPoints() {
  const lines = process.platform === 'linux' ? readFileSync('/proc/self/mountinfo', 'utf8').trim().split('\n') : [];
  const unescape = (/** @type {string} */ path) =>
    path.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(parseInt(octal, 8)));
  return new Set(lines.map((line) => unescape(line.split(' ')[MOUNT_POINT_COLUMN])));
}

const atStart = mountPoints();

/** The paths that were mounts when dsh started, and are no longer. */
export function lostMounts() {
  const now = mountPoints();
  return [...atStart].filter((path) => !now.has(path));
}
