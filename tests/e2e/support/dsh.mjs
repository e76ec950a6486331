// Real dsh turns against the fake services that the proof uses.
import { join, resolve } from 'node:path';

import { readLog } from './log.mjs';
import { start } from './programs.mjs';
import { createUser, temporaryFolder } from './user.mjs';

export const GREETING = 'The fake model is done.';

/** One loopback port that is each fake service, over HTTP and TLS. See launcher/checks/fakes/replies.h. */
async function startFakes(t) {
  const folder = temporaryFolder(t);
  const program = start(t, resolve(process.env.AIRLOCK_BIN, '../tests/fake_services'), [folder]);
  const port = Number((await program.printed('stdout', /^port (\d+)\n/))[1]);
  return {
    port,
    /** Each request so far: {host, method, target, headers, body, tls}. */
    received: () => readLog(join(folder, 'fakes-received.jsonl')),
    /** An allowlist that trusts the fakes, and sends these hosts to them. */
    allowlist: (...hosts) => ({
      allow: hosts.map((host) => ({ host, to: `127.0.0.1:${port}` })),
      upstream: { ca: join(folder, 'fakes-root.pem') },
    }),
  };
}

/** A task that has the fake model call tools, each [name, arguments], and reply with their results. */
export function calling(...calls) {
  return `Call these tools: ${JSON.stringify(calls.map(([name, it]) => ({ name, arguments: it })))}`;
}

export const shell = (command) => ['bash', { command, description: 'Run a command' }];

/** A user, with `fakes`, the options that choose the fake model, and `turn(task, options)`. */
export async function createDshUser(t) {
  const user = createUser(t);
  const fakes = await startFakes(t);
  const log = join(user.home, 'turn.jsonl');
  return {
    ...user,
    fakes,
    localModel: ['--model', 'local/fake', '--base-url', `http://localhost:${fakes.port}/v1`],
    turn: (task, options = []) =>
      user.launcher([...options, '--workspace', user.workspace, '--log', log, '--run', 'headless', task]),
    /** Of the last turn. */
    records: () => readLog(log),
  };
}
