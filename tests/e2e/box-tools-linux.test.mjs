// What a project's tests expect of any Linux machine.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { test } from 'node:test';

import { createBoxUser } from './support/box.mjs';
import { LAUNCHER } from './support/programs.mjs';

test("/var/tmp is the box's own, and the machine's name leads to the box", async (t) => {
  const server = `const s = require("http").createServer((_, r) => r.end("own")).listen(0, () =>
    require("child_process").exec("curl -s $(uname -n):" + s.address().port, (_, out) => s.close(console.log(out))))`;
  const [file, answer] = (await createBoxUser(t).inBox(`mktemp -p /var/tmp; node -e '${server}'`)).split('\n');

  assert.match(file, /^\/var\/tmp\//);
  assert.ok(!existsSync(file));
  assert.equal(answer, 'own');
});

test("the machine's npmrc comes in without its token, and what lies beside it still shows", async (t) => {
  const setUp = `mount -t tmpfs none /usr/local/etc; cd /usr/local/etc; echo other >other
    printf 'registry=https://npm.test/\\n_authToken=secret\\n' >npmrc; cd "$OLDPWD"; exec "$@"`;
  const user = createBoxUser(t, ['unshare', '--map-root-user', '--mount', 'sh', '-ec', setUp, 'sh', LAUNCHER]);
  user.env.NPM_CONFIG_GLOBALCONFIG = '/usr/local/etc/npmrc';

  assert.equal(await user.inBox('cat /usr/local/etc/* ~/.npmrc'), 'other\nregistry=https://npm.test/\n');
});
