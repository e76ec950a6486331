// --local-servers, which on Linux changes nothing.
import assert from 'node:assert/strict';
import test from 'node:test';

import { createBoxUser, dial } from './support/box.mjs';
import { calling, createDshUser, shell } from './support/dsh.mjs';
import { freePort, startEchoOrigin } from './support/origins.mjs';
import { ON_SEATBELT } from './support/platform.mjs';
import { outputOf } from './support/programs.mjs';

/** A test suite in small. Its server closes first, so the port lingers afterwards. */
const suite = (port = 0) => `node -e '
  const server = http.createServer((_, response) => response.setHeader("connection", "close").end("served"));
  server.listen(${port}, async () => {
    const response = await fetch("http://localhost:" + server.address().port);
    console.log(await response.text());
    server.close();
  })'`;

test("commands serve and dial free ports, and the machine's own servers stay closed unless allowed", async (t) => {
  const user = createBoxUser(t);
  const hosts = ['127.0.0.1', '0.0.0.0', '::1', '127.0.0.1'];
  const [one, all, six, allowed] = await Promise.all(hosts.map((host) => startEchoOrigin(t, { host })));
  const [lingering, checked] = [await freePort(), 19_999];
  await user.outside(suite(lingering));
  user.writeAllowlist({ allow: [`localhost:${allowed.port}`, { host: `localhost:${checked}`, methods: ['GET'] }] });

  const refused = [dial(one.port), dial(all.port), dial(six.port).replace('127.0.0.1', '::1'), suite(checked)];
  const script = [suite(), suite(lingering), dial(allowed.port), ...refused.map((it) => `${it} 2>/dev/null && exit 1`)];
  assert.equal(await user.inBox(`${script.join('\n')}\ntrue`, { flags: ['--local-servers'] }), 'served\nserved\n');
  assert.deepEqual([one, all, six].flatMap((it) => it.connections), []);

  assert.equal(user.lastRecords()[0].local_servers, ON_SEATBELT || undefined);
  assert.equal(/1 run had --local-servers[^]*power\s+manager/.test((await user.proxy(['report'])).stdout), ON_SEATBELT);
});

test('each project saves the option for itself', async (t) => {
  const user = createBoxUser(t);
  const save = (value) => user.launcher(['--project', 'acme', '--set-local-servers', value]);
  const serves = async (...flags) => (await user.box(suite(), { flags })).status === 0;

  assert.match((await save('yes')).stderr, /takes on or off/);
  outputOf(await save('on'));
  assert.ok(await serves('--project', 'acme'));
  assert.equal(await serves(), !ON_SEATBELT);
  outputOf(await save('off'));
  assert.equal(await serves('--project', 'acme'), !ON_SEATBELT);
});

test("dsh's commands get it, and without it the agent and the user are told of it", async (t) => {
  const user = await createDshUser(t);
  const task = calling(shell(suite()));

  assert.match(outputOf(await user.turn(task, [...user.localModel, '--local-servers'])), /served/);
  const { stdout, stderr } = await user.turn(task, user.localModel);
  for (const told of [stdout, stderr]) assert.equal(told.includes('--local-servers'), ON_SEATBELT, told);
});
