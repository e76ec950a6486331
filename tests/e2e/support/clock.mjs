// Clocks that a test sets, on Linux, for the programs that it starts with `env`. See shifted-clock.c.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { wholeFile } from './cleanup.mjs';
import { ON_SEATBELT } from './platform.mjs';
import { outputOf, run } from './programs.mjs';
import { temporaryFolder } from './user.mjs';

const LIBRARY = join(temporaryFolder(wholeFile), 'shifted-clock.so');
const SOURCE = join(import.meta.dirname, 'shifted-clock.c');
export const CAN_SET_CLOCKS = process.platform === 'linux';
if (CAN_SET_CLOCKS) outputOf(await run('cc', ['-shared', '-fPIC', '-o', LIBRARY, SOURCE]));

export function createClock(t) {
  const file = join(temporaryFolder(t), 'shift');
  const shift = new BigInt64Array(2);
  const save = () => writeFileSync(file, shift, { flag: 'r+' });
  writeFileSync(file, shift);

  return {
    env: {
      LD_PRELOAD: LIBRARY,
      CLOCK_SHIFT: file,
      ASAN_OPTIONS: `${process.env.ASAN_OPTIONS ?? ''}:verify_asan_link_order=0`,
    },
    shiftWall(seconds) {
      shift[0] = BigInt(seconds);
      save();
    },
    /** Moves the clock of time-outs, which from then on stands still. A program sees it when it next wakes. */
    advance(milliseconds) {
      shift[1] += BigInt(milliseconds);
      save();
    },
  };
}

/** One on which no time-out passes until the test says so. */
export function createStoppedClock(t) {
  const clock = createClock(t);
  clock.advance(1000);
  return clock;
}

/** For tests that run on macOS too. There, and under the stand-in, the clock is the real one, and `advance` must be awaited. */
export const createStoppedClockIfPossible = (t) =>
  CAN_SET_CLOCKS && !ON_SEATBELT
    ? createStoppedClock(t)
    : { env: {}, advance: (milliseconds) => sleep(milliseconds) };
