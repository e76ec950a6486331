// --socket, --ssh-agent and --forward: ways to the user's servers for programs that know no proxy.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import test from 'node:test';

import { createBoxUser, dial } from './support/box.mjs';
import { calling, createDshUser, shell } from './support/dsh.mjs';
import { assertRecord } from './support/log.mjs';
import { freePort } from './support/origins.mjs';
import { outputOf } from './support/programs.mjs';
import { temporaryFolder } from './support/user.mjs';

/** A server that speaks first, on a socket's path or on a free port. */
async function startGreeter(t, path) {
  const server = createServer((client) => client.on('error', () => {}).end('greetings\n'));
  await once(server.listen(path ?? { host: '127.0.0.1', port: 0 }), 'listening');
  t.after(() => server.close());
  return path ?? server.address().port;
}

const hear = (place) => `node -e 'require("net").connect(${JSON.stringify(place)}).pipe(process.stdout)'`;

test('a socket is reached only when it is given, alone, and the log and the report show it', async (t) => {
  const user = createBoxUser(t);
  const folder = temporaryFolder(t);
  const [given, other] = [await startGreeter(t, join(folder, 'db')), await startGreeter(t, join(folder, 'other'))];
  const inWorkspace = await startGreeter(t, join(user.workspace, 's'));
  symlinkSync(given, join(folder, 'link'));

  const { stderr } = await user.box(dial(given));
  assert.ok(stderr.includes(`add --socket ${given}\n`), stderr);
  await user.assertRefused([dial(other), dial(inWorkspace)], { flags: ['--socket', given, '--read', folder] });

  const flags = ['--socket', join(folder, 'link'), '--socket', 's'];
  assert.equal(await user.inBox(`${hear(join(folder, 'link'))}; ${hear('s')}`, { flags }), 'greetings\n'.repeat(2));
  assert.deepEqual(user.lastRecords()[0].sockets, [given, inWorkspace]);
  assert.ok((await user.proxy(['report'])).stdout.replace(/\s+/g, ' ').includes(`could use the Unix socket ${given}.`));
});

test('a bad socket or forward stops the run, with the cause', async (t) => {
  const user = createBoxUser(t);
  const folder = temporaryFolder(t);
  symlinkSync(await startGreeter(t, join(folder, 'db')), join(user.workspace, 'planted'));

  for (const [flags, cause] of [
    [['--socket', folder], /not a Unix socket; name the socket itself, such as .*\/db/],
    [['--socket', join(folder, 'gone')], /start its server first/],
    [['--socket', 'planted'], /link/],
    [Array(17).fill(['--socket', 'a']).flat(), /at most 16/],
    [Array(257).fill(['--forward', 'a']).flat(), /at most 256/],
    [['--ssh-agent'], /SSH_AUTH_SOCK names none/],
    [['--forward', '5432:5432'], /takes HOST:PORT/],
    [['--forward', 'a.test:5432', '--forward', 'b.test:5432'], /two hosts/],
  ]) {
    const { status, stderr } = await user.box('true', { flags, env: { SSH_AUTH_SOCK: '' } });
    assert.match(stderr, cause);
    assert.equal(status, 2);
  }
});

test('a forwarded port is judged and logged as its host', async (t) => {
  const user = createBoxUser(t);
  const [open, shut] = [await freePort(), await freePort()];
  user.writeAllowlist({ allow: [{ host: 'db.test:5432', to: `127.0.0.1:${await startGreeter(t)}` }] });

  const flags = ['--forward', `${open}:db.test:5432`, '--forward', `other.test:${shut}`];
  const result = await user.box(`${hear(open)}; ${hear(shut)}`, { flags });
  assert.equal(outputOf(result), 'greetings\n');
  assert.match(result.stderr, RegExp(`to allow dsh-airlock allow other.test:${shut}\n`));
  assertRecord(user.lastRecords(), { verdict: 'allow', host: 'db.test', port: 5432, via: 'listener' });
});

test("dsh's commands get the ssh agent, sockets and forwards, and dsh says where it works", async (t) => {
  const user = await createDshUser(t);
  const folder = temporaryFolder(t);
  const [socket, port] = [await startGreeter(t, join(folder, 'db')), await freePort()];
  const env = { SSH_AUTH_SOCK: join(folder, 'agent') };
  await user.start('ssh-agent', ['-D', '-a', env.SSH_AUTH_SOCK]).printed('stdout', /pid/);
  outputOf(await user.run('sh', ['-ec', `ssh-keygen -qt ed25519 -N '' -C my-key -f ${folder}/key; ssh-add ${folder}/key`], { env }));
  user.writeAllowlist({ allow: [{ host: 'db.test:5432', to: `127.0.0.1:${await startGreeter(t)}` }] });

  const task = calling(shell(`ssh-add -l; ${hear(socket)}; ${hear(port)}; cat ${folder}/key`));
  const flags = ['--ssh-agent', '--socket', socket, '--forward', `${port}:db.test:5432`];
  const { stdout, stderr } = await user.launcher([...flags, ...user.localModel, '--run', 'headless', task], { env });
  assert.match(stdout, /my-key \(ED25519\)\ngreetings\ngreetings\n/, stderr);
  assert.doesNotMatch(stdout, /PRIVATE KEY/);
  assert.match(stderr, /working in .*\/Documents\/dsh-workspace; to work in this folder instead, add --workspace \.\n/);
  assert.match((await user.proxy(['report'])).stdout, /sign with the keys in the user's ssh agent/);
});
