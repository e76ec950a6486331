// What a project's tests expect of any Linux machine.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { test } from 'node:test';

import { createBoxUser } from './support/box.mjs';

test("/var/tmp is the box's own, and the machine's name leads to the box", async (t) => {
  const server = `const s = require("http").createServer((_, r) => r.end("own")).listen(0, () =>
    require("child_process").exec("curl -s $(uname -n):" + s.address().port, (_, out) => s.close(console.log(out))))`;
  const [file, answer] = (await createBoxUser(t).inBox(`mktemp -p /var/tmp; node -e '${server}'`)).split('\n');

  assert.match(file, /^\/var\/tmp\//);
  assert.ok(!existsSync(file));
  assert.equal(answer, 'own');
});
