// The proxy as a launcher starts it, with no box.
import assert from 'node:assert/strict';
import { join } from 'node:path';

import { defer } from './cleanup.mjs';
import { startDns } from './dns.mjs';
import { readLog } from './log.mjs';
import { PROXY, outputOf } from './programs.mjs';
import { RunningProxy } from './proxy.mjs';
import { createUser } from './user.mjs';

const STAND_IN = join(import.meta.dirname, '../clients/launcher.py');

/**
 * `ports` maps each role to the port to listen on, or 0. `args` and `shell` are as for startProxy(). Unless `seals` is
 * false, the proxy must end cleanly when the test does.
 */
export async function launch(t, options = {}) {
  const { user = createUser(t), allow = [], upstream, setup = {}, ports = { proxy: 0 }, args = [], shell = ':' } = options;
  const dns = await startDns(t);
  user.writeAllowlist({ allow, upstream: { dns: [dns.address], ...upstream } });
  const listeners = Object.entries(ports).map((pair) => pair.join(':'));
  const words = [STAND_IN, PROXY, JSON.stringify({ type: 'setup', ...setup }), ...listeners, '--', ...args];
  const program = user.start('sh', ['-c', `${shell}; exec python3 "$@"`, 'sh', ...words]);
  const ready = JSON.parse(await program.printed('stdout', /.*\n/));

  const send = (message) => program.child.stdin.write(`${JSON.stringify(message)}\n`);
  const answerTo = async (id) => (await program.printed('stdout', RegExp(`"id": ${id}, "answer": "(\\w+)"`)))[1];
  /** Resolves to the log's records. */
  const end = async () => {
    program.child.stdin.end();
    outputOf(await program.ended());
    return readLog(ready.log);
  };

  if (options.seals ?? true) defer(t, async () => assert.equal((await end()).at(-1).event, 'stop'));
  const proxy = new RunningProxy(t, { log: ready.log, port: ready.ports.proxy });
  return { user, program, ready, dns, proxy, send, answerTo, end };
}
