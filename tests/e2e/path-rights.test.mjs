// The kernel's enforcement of rules on paths, with a shell in dsh's place.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { createBoxUser } from './support/box.mjs';
import { wholeFile } from './support/cleanup.mjs';
import { assertRecord } from './support/log.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { outputOf } from './support/programs.mjs';
import { installTool, startWithBroker } from './support/broker.mjs';

const user = createBoxUser(wholeFile);
const tool = installTool(user);
const { home, workspace: work } = user;
const origin = await startHttpOrigin(wholeFile);
user.writeAllowlist({ allow: [{ host: 'site.example', to: `127.0.0.1:${origin.port}` }] });

const program = '#!/bin/sh\necho ran\n';
for (const path of ['reference/a', 'unlisted/a', 'out/a', 'work/secrets/a', 'work/secrets/open/a', 'work/token', 'work/frozen/a', 'work/deep/data/a', 'work/deep/data/sub/b', 'work/single'])
  user.write(path, 'text');
for (const path of ['work/bin/no', 'work/bin/yes', 'work/barred/a', 'reference/run']) user.write(path, program, { mode: 0o755 });
await user.outside('git init -q; git add barred; git -c user.name=a -c user.email=a@b.test commit -qm first');

const rules = [
  `+r:${home}/reference`,
  `+rwcd:${home}/out`,
  `+rwcd:${work}`,
  `-rwcd:${work}/secrets`,
  `+r:${work}/secrets/open`,
  `-r:${work}/barred`,
  `-r:${work}/token`,
  `-w:${work}/frozen`,
  `-d:${work}/deep/data`,
  `-d:${work}/single`,
  `-d:${work}/later/kept`,
  `-x:${work}/bin`,
  `+x:${work}/bin/yes`,
  '-x:/usr/bin/uniq',
];
const python = (code) => `python3 -IS -c "import os; ${code}"`;
// mv would fall back on copying.
const rename = (from, to) => `perl -e 'rename "${from}", "${to}" or die'`;

for (const [where, words] of Object.entries({ 'for commands': rules, 'under --exec': [...rules, 'alone'] })) {
  test(`rules bind every process, and take no more than they say, ${where}`, async () => {
    const { succeeds, refuses, end } = startWithBroker(user, tool, words);

    await succeeds('mkdir -p later/kept; touch later/kept/a; echo 1 >top');
    await refuses([
      ...['../unlisted/a', 'secrets/a', 'token', 'barred/a'].map((path) => `cat ${path}`),
      ...['../reference/a', 'secrets/new', 'secrets/open/a', 'token', 'frozen/a', 'frozen/new', '.git/hooks/new'].map((path) => `echo x >${path}`),
      ...['secrets', 'token', 'frozen/a', 'single', 'deep/data/a', 'deep/data/sub', 'deep/data', 'deep', 'later/kept/a', 'later'].flatMap((path) => [`rm -r ${path}`, rename(path, `${path}.moved`)]),
      rename('top', 'deep/data/a'),
      python("os.unlink('a', dir_fd=os.open('deep/data', 0))"),
      'ln -sfn deep/data way && rm way/a',
      'cd deep/data/sub && rm ../a',
      'touch later/b && mv later/b later/kept/a',
      'bin/no',
      '../reference/run',
      'env uniq /dev/null',
    ]);
    assert.equal(await succeeds('cat ../reference/a secrets/open/a; bin/yes; sh bin/no'), 'texttextran\nran\n');
    await succeeds(`echo 2 >>deep/data/a; echo 2 >>single; touch deep/data/new ../out/b; rm ../out/b
      sed -i.old s/1/2/ top; rm top.old; mv top renamed; mkdir -p made/x deep/beside; mv renamed made/x/; rm -r made/ deep/beside way
      touch "$TMPDIR/a"; rm "$TMPDIR/a"; git status --short 2>/dev/null | { ! grep barred; }`);
    assert.match(await succeeds('rm no-such-file 2>&1 || true'), /No such file/);
    outputOf(await end());
    assert.equal(readFileSync(join(work, 'later/kept/a'), 'utf8'), '');
  });
}

const tools = (await user.outside('for name in bash sh cat rm mkdir touch sleep git curl env cp; do command -v $name; done')).match(/^\/.*/gm);
const strict = ['-dx:/', `+d:${work}/.git`, ...[...tools, '/usr/lib', '/usr/libexec', '/Library', '/Applications'].map((path) => `+x:${path}`)];

test('under strict rights only a granted command deletes, runs more or goes online, and nothing of it stays', async () => {
  const granted = [...strict, `+d:${work}/build`, '+x:/usr/bin/uniq', `+r:${home}/reference`];
  const { succeeds, refuses, end } = startWithBroker(user, tool, [...strict, 'offline', 'granted', ...granted]);
  const fetch = 'curl -sf http://site.example';
  const beyond = ['rm -r build', 'uniq /dev/null', 'cat ../reference/a', fetch];

  await succeeds(`mkdir -p build/sub; touch build/sub/a notes "$TMPDIR/a"; rm "$TMPDIR/a"
    git add notes; git -c user.name=a -c user.email=a@b.test commit -qm second`);
  await refuses([...beyond, 'rm notes', `${fetch} --noproxy '*'`, 'cp /usr/bin/uniq "$TMPDIR"; "$TMPDIR/uniq" /dev/null']);
  assert.match(await succeeds('curl -s http://site.example'), /no network until the user approves/);

  // A job from before tries its luck while the granted command runs.
  await succeeds(`(until [ -e started ]; do sleep 0.02; done
    for step in ${beyond.map((step) => `'${step}'`).join(' ')}; do $step && echo $step; done >gained; touch tried) >/dev/null 2>&1 &`);
  await succeeds(`touch started; until [ -e tried ]; do sleep 0.02; done; ${beyond.join('; ')}; ! rm notes
    echo $http_proxy >ticket #granted`);
  assert.equal(readFileSync(join(work, 'gained'), 'utf8'), '');
  assert.ok(!existsSync(join(work, 'build')) && existsSync(join(work, 'notes')));

  await succeeds(`while ${fetch} --proxy $(cat ticket); do sleep 0.02; done`);
  await refuses(beyond.slice(1));
  outputOf(await end());
  assertRecord(user.lastRecords(), { host: 'site.example', verdict: 'deny', reason: 'offline', source: 'command' });
});

test('what must stay closed cannot be granted, and nothing runs', async () => {
  mkdirSync(join(home, 'logs-and-tools/bin'), { recursive: true });
  symlinkSync(join(home, 'unlisted'), join(work, 'planted'));
  const env = { PATH: `${user.env.PATH}:${home}/logs-and-tools/bin` };
  const cases = {
    '+rw:/usr/share': /read-only in every box/,
    '+rw:/var/log': /a system folder/,
    [`+r:${home}`]: /cannot be shown/,
    [`+r:${user.config}/allowlist.yaml`]: /hidden in every box/,
    [`+rwcd:${home}/.local`]: /no rule can make .* writable, because/,
    [`+rwcd:${home}/tool`]: /no rule can make .* writable, because/,
    [`+rwcd:${home}/logs-and-tools`]: /no rule can make .* writable, because/,
    [`+w:${work}/.git/hooks`]: /read-only in every box/,
    [`+w:${home}/out`]: /needs read too/,
    [`+r:${work}/planted`]: /a link that the box could have made/,
  };
  for (const [rule, cause] of Object.entries(cases)) {
    const { status, stdout, stderr } = await user.run(tool, ['echo ran', rule, 'alone'], { env });
    assert.deepEqual([status, stdout], [2, ''], rule + stderr);
    assert.ok(stderr.includes(`${rule}: `) && cause.test(stderr), stderr);
  }
});
