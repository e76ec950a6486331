// Waits for the user's answer, and the time limits of dsh's tools. web-chat.test.mjs has the shell's.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { findConsole } from './support/console.mjs';
import { calling, createDshUser } from './support/dsh.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { outputOf } from './support/programs.mjs';
import { waitFor } from './support/wait.mjs';

// Gives web_fetch 2 s in place of 30.
const SHORT_LIMIT = `
  export const inject = ['tools'];
  export function apply(context) {
    context.on('tools/pre-execute', ({ name, agent }, next) => {
      if (name === 'web_fetch') context.tools.get(name, agent).timeoutMs = 2000;
      return next();
    });
  }`;

test("a wait for the user does not count against a fetch's limit, and a slow server does", async (t) => {
  const user = await createDshUser(t);
  const origin = await startHttpOrigin(t, { respond: ({ url }, response) => url === '/' && response.end('hello') });
  const rows = [{ insert: [{ id: 'short', name: user.write(`${user.fakeHome}/.dsh/short.mjs`, SHORT_LIMIT) }] }];
  user.write(`${user.fakeHome}/.dsh/cordis.patch.yml`, JSON.stringify(rows));

  const pages = ['/', '/never'].map((path) => ['web_fetch', { url: `http://docs.example${path}` }]);
  const turn = user.turn(calling(...pages), [...user.localModel, '--ask']);
  const api = await findConsole(user);
  await waitFor('the limit to pass', async () => (await api.asked('docs.example')).left_ms < 57_000);
  user.writeAllowlist({ allow: [{ host: 'docs.example', to: origin.address }] });
  assert.match(outputOf(await turn), /a wait for the user's approval[^]*hello[^]*timed out after 2000ms/);
});
