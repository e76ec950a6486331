// A user with a history of signed runs.
import { join } from 'node:path';

import { createKey, sealedLog } from './sealed-log.mjs';
import { createUser } from './user.mjs';

/** A user whose project "acme" has a run for each entry of `runs`, on the day of January of its number. */
export function createConsultant(t, runs) {
  const user = createUser(t);
  const key = createKey();
  const state = join(user.state, 'projects/acme');
  const logOf = (run) => join(state, `logs/run-00000${run}.jsonl`);
  const textOf = (run, middle, project = 'acme') => {
    const start = { event: 'start', version: 1, run: Number(run), part: 1, project, needs_manifest: true };
    const all = [start, ...middle, { event: 'stop' }];
    return sealedLog(all.map((record) => ({ time: `2027-01-0${run}T09:00:00.000Z`, ...record })), key);
  };
  user.write(join(user.state, 'log-signing-key.pem'), key.privatePem);
  for (const [run, middle] of Object.entries(runs)) {
    user.write(logOf(run), textOf(run, middle));
    user.write(join(state, 'last-run'), `${run}\n`);
  }
  return { user, key, logOf, textOf };
}

export const visit = (verdict, host, more) => [{ event: 'connect', id: 1, verdict, host, port: 443, ...more }];
