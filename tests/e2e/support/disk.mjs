// A disk that can really be full: a small tmpfs, in a mount namespace that the programs under test enter.
import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { start } from './programs.mjs';
import { temporaryFolder } from './user.mjs';

/** `enter` goes before a command that is to see the disk, and `reach()` gives the test a path into it. */
export async function mountDisk(t, folder = temporaryFolder(t), size = '256k') {
  const script = `mount -t tmpfs -o size=${size} tmpfs "$0" && echo mounted && exec cat`;
  const holder = start(t, 'unshare', ['--map-root-user', '--mount', 'sh', '-c', script, folder]);
  const reach = (path) => join(`/proc/${holder.child.pid}/root`, path);
  const filler = reach(join(folder, 'filler'));

  await holder.printed('stdout', /mounted/);
  return {
    folder,
    reach,
    enter: ['nsenter', `--target=${holder.child.pid}`, '--user', '--mount', '--preserve-credentials'],
    fill: () => assert.throws(() => writeFileSync(filler, Buffer.alloc(1 << 20)), { code: 'ENOSPC' }),
    empty: () => rmSync(filler),
  };
}
