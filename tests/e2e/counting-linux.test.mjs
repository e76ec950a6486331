// What only a Linux box shows, as the summary and a report count it.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import test from 'node:test';

import { createBoxUser } from './support/box.mjs';
import { mountDisk } from './support/disk.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { LAUNCHER } from './support/programs.mjs';

test("a lookup of DeepSeek's host, or a direct attempt on any port, is one attempt to reach it", async (t) => {
  const user = createBoxUser(t);
  user.writeAllowlist({ trap: ['own.example'] });
  const { stderr } = await user.box(
    `getent ahosts chat.deepseek.com; getent ahosts own.example
    for url in http://api.deepseek.com:8080/ http://www.deepseek.com/; do curl -s --noproxy '*' $url; done`,
  );
  assert.match(stderr, /0 refused, 4 trapped\n +trapped +api\.deepseek\.com:8080, chat\.deepseek\.com \(only looked up\), www/);

  const { status, stdout } = await user.proxy(['report', '--json', '--fail-on', 'trap']);
  const { totals, verdict } = JSON.parse(stdout);
  assert.deepEqual([status, verdict, totals.deepseek, totals.trap.attempts], [1, 'contained', 3, 4]);
});

test('the summary counts what a disk refused that is full to the end', async (t) => {
  const [disk, site] = [await mountDisk(t), await startHttpOrigin(t)];
  const user = createBoxUser(t, ['sh', '-c', `exec ${disk.enter.join(' ')} env -C "$PWD" "$@"`, 'sh', LAUNCHER]);
  user.writeAllowlist({ allow: [{ host: 'site.test', to: site.address }] });
  const script = 'echo ready; read go; curl -s -o /dev/null -w "%{http_code}\\n" "http://site.test/[1-60]"';
  const box = user.startBox(script, { flags: ['--log', join(disk.folder, 'run.jsonl')] });
  await box.printed('stdout', /ready/);
  disk.fill();
  box.child.stdin.end('\n');

  const [, counted] = await box.printed('stderr', /refused +site\.test:80 \((\d+) times, the log could not be written\)/);
  assert.equal(Number(counted), box.stdout.match(/^503$/gm).length);
});
