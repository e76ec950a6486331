// Commands share one loopback, but only one that was granted the network has it, with or without the proxy's variables.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'node:test';

import { createBoxUser } from './support/box.mjs';
import { installTool, startWithBroker } from './support/broker.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { outputOf } from './support/programs.mjs';

test('a granted command gets out without a ticket, and one beside it does not', async (t) => {
  const user = createBoxUser(t);
  const { address: to, port, requests } = await startHttpOrigin(t);
  user.writeAllowlist({ allow: [{ host: 'site.example', to }, { host: 'db.example:5432', to }, `localhost:${port}`] });
  const ways = ['site.example', 'db.example:5432', `127.0.0.1:${port}`, `[::1]:${port}`].map((place) => `--noproxy '*' http://${place}`);
  ways.push('--proxy 127.0.0.1:3081 http://site.example');
  const tryAll = (path) => ways.map((way) => `curl -sf ${way}/${path} && echo;`).join(' ');
  const boxes = startWithBroker(user, installTool(user), ['offline', 'granted']);

  await boxes.succeeds(`(until [ -e started ]; do sleep 0.02; done; { ${tryAll('beside')} } >gained; touch tried) >/dev/null 2>&1 &`);
  const output = await boxes.succeeds(`touch started; until [ -e tried ]; do sleep 0.02; done; ${tryAll('granted')} #granted`);
  assert.equal(output, 'hello\n'.repeat(ways.length));
  assert.equal(readFileSync(join(user.workspace, 'gained'), 'utf8'), '');
  outputOf(await boxes.end());
  assert.deepEqual(requests.map(({ url }) => url), ways.map(() => '/granted'));
});
