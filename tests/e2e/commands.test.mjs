// The boxes of dsh's commands, with a shell in dsh's place. One run serves all tests, and the last ends it.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { dirname, join } from 'node:path';
import { test } from 'node:test';

import { createBoxUser, dial } from './support/box.mjs';
import { createAuthority } from './support/certificates.mjs';
import { wholeFile } from './support/cleanup.mjs';
import { startGitHost } from './support/git-host.mjs';
import { assertRecord } from './support/log.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { outputOf } from './support/programs.mjs';
import { asCommand, installTool, startWithBroker } from './support/broker.mjs';
import { temporaryFolder } from './support/user.mjs';

const user = createBoxUser(wholeFile);
const authority = createAuthority(wholeFile);
const certificate = authority.issue(['github.com', 'model.example', 'tool.example']);
const github = await startGitHost(wholeFile, { certificate, token: 'real-github-token' });
const keyed = await startHttpOrigin(wholeFile, { certificate });
user.writeAllowlist({
  presets: ['github'],
  allow: [
    { host: 'github.com', to: `127.0.0.1:${github.port}` },
    { host: 'model.example', to: `127.0.0.1:${keyed.port}`, key: 'MODEL_API_KEY' },
    { host: 'tool.example', to: `127.0.0.1:${keyed.port}`, key: 'TOOL_API_KEY' },
  ],
  upstream: { ca: authority.file },
});
await user.storeKey('GITHUB_TOKEN', 'real-github-token');
await user.storeKey('MODEL_API_KEY', 'real-model-key');
await user.storeKey('TOOL_API_KEY', 'real-tool-key');
user.write(join(user.ownHome, '.dsh/sessions/one'), 'a session');
user.write(join(user.fakeHome, '.dsh/skills/script'), 'a skill');

const run = startWithBroker(user, installTool(user), ['env:TOOL_API_KEY', 'env:DSH_MINE=1', 'env:MY_SECRET=2']);
const { inFirstBox, command, succeeds, refuses } = run;
const until = (condition) => `until ${condition}; do sleep 0.02; done`;

test("a command has the client's streams, folder and status", async () => {
  const script = 'cat; pwd; echo "é\t$0" >&2; exit 7';
  const result = await inFirstBox(`mkdir sub; (cd sub; echo in | ${asCommand(script)} 2>../errors)`);
  assert.deepEqual(result, { status: 7, output: `in\n${user.workspace}/sub\n` });
  assert.equal(readFileSync(join(user.workspace, 'errors'), 'utf8'), 'é\tbash\n');
  assert.equal((await inFirstBox('"$CLIENT" --command -- no-such-program')).status, 127);
});

test('the client dies of the signal that its command died of, and passes signals on', async () => {
  const signalOf = 'python3 -c "import subprocess, sys; print(subprocess.call(sys.argv[1:]))"';
  assert.equal((await inFirstBox(`${signalOf} ${asCommand('kill -USR2 $$')}`)).output, `-${constants.signals.SIGUSR2}\n`);

  const trapping = asCommand('trap "echo told; exit 3" TERM; sleep 100 & : >trapping; wait');
  const result = await inFirstBox(`${trapping} & ${until('[ -e trapping ]')}; kill $!; wait $!`);
  assert.deepEqual(result, { status: 3, output: 'told\n' });
});

test("a time-out ends the command's whole group, even what ignores SIGTERM", async () => {
  for (const signal of ['KILL', 'TERM']) {
    const stubborn = asCommand(`sh -c 'trap "" TERM; echo $$ >${signal}; exec sleep 100' & wait`);
    await inFirstBox(`${stubborn} >/dev/null & ${until(`[ -s ${signal} ]`)}; kill -${signal} $!; wait $!`);
    await succeeds(until(`! kill -0 $(cat ${signal}) 2>/dev/null`));
  }
});

test('one command starts a server in the temp folder, and the next calls it and stops it', async () => {
  const server = 'require("http").createServer((_, r) => r.end("served")).listen(process.argv[1])';
  await succeeds(`node -e '${server}' "$TMPDIR/s" >/dev/null 2>&1 & echo $! >"$TMPDIR/pid"`);
  const call = 'curl -s --noproxy "*" --unix-socket "$TMPDIR/s" http://localhost';
  assert.equal(await succeeds(until(call)), 'served');
  await succeeds(`kill $(cat "$TMPDIR/pid"); ${until(`! ${call} >/dev/null`)}`);
});

test('a command in another box reaches such a socket too, where the workspace is not under /tmp', async (t) => {
  const other = createBoxUser(t);
  const home = temporaryFolder(t, '/var/tmp');
  const cwd = dirname(other.write(join(home, 'work/file'), ''));
  const env = { HOME: home, PATH: '/usr/bin:/bin', DSH_AIRLOCK_ROOT: '' }; // our tools may be under /tmp too
  const run = startWithBroker(other, installTool(other), [], { cwd, env });
  const listen = `python3 -c 'import os, socket, time
s = socket.socket(socket.AF_UNIX); s.bind(os.environ["TMPDIR"] + "/s"); s.listen(); os.fork() or time.sleep(99)'`;
  await run.succeeds(`${listen} >/dev/null 2>&1`);
  await run.succeeds(`cd "$TMPDIR"; ${dial('s')} #granted`);
  await run.end();
});

test("dsh's files, processes and socket to the launcher are out of a command's reach", async () => {
  const script = 'cat ~/.dsh/sessions/one; echo x >"$TMPDIR/own"; test -S "$TMPDIR/airlock.sock" && echo " $TMPDIR"';
  const [, temp] = /^a session (.*)\n$/.exec((await inFirstBox(script)).output);
  await inFirstBox('sleep 87654321 >/dev/null 2>&1 & echo $! >sleeper');
  await refuses([
    'cat ~/.dsh/sessions/one',
    'touch ~/.dsh/sessions/two',
    'mv ~/.dsh ~/moved',
    `cat ${user.write(join(user.fakeHome, '.dsh/settings.yaml'), '{}')}`,
    'touch ~/.dsh/skills/new',
    `cat ${temp}/own`,
    `TMPDIR=${temp} "$(dirname "$GIT_CONFIG_SYSTEM")/dsh-airlock" --command -- true`,
    'grep -a "8765432[1]" /proc/[0-9]*/cmdline',
    'kill -0 $(cat sleeper) && grep -a "8765432[1]" /proc/$(cat sleeper)/cmdline',
  ]);
  assert.equal(await succeeds('cat ~/.dsh/skills/script; touch ~/mine'), 'a skill');
  await inFirstBox('kill $(cat sleeper)');
});

test('only what the user passed reaches a command of the keys and DSH_ variables, and dsh cannot add any', async () => {
  const { output } = await inFirstBox(`DSH_SHELL=1 BASH_ENV=/x A_TOKEN=1 PAGER=rm TERM=dumb ${asCommand('env')}`);
  const suspects = output.match(/^(DSH_\w*|\w*(KEY|TOKEN|SECRET|PASSWORD|BASH_ENV|PAGER)\w*)(?==)/gm);
  assert.deepEqual(suspects.sort(), ['DSH_MINE', 'MY_SECRET', 'TOOL_API_KEY']);
  assert.match(output, /^TERM=dumb$/m);
});

test("dsh's placeholder is useless to a command, while a passed key and git's login work", async () => {
  const call = (host, key) => `curl -so /dev/null -w '%{http_code}' -H "x-api-key: ${key}" https://${host}`;
  assert.equal((await inFirstBox(`echo $MODEL_API_KEY >leaked; ${call('model.example', '$(cat leaked)')}`)).output, '200');
  assert.equal(await succeeds(call('model.example', '$(cat leaked)')), '403');
  assert.equal(await succeeds(call('tool.example', '$TOOL_API_KEY')), '200');
  assert.deepEqual(keyed.requests.map(({ headers }) => headers['x-api-key']), ['real-model-key', 'real-tool-key']);
  await succeeds('git clone -q https://github.com/acme/private.git; git -C private push -q origin main:copy');
  assert.match(github.git('private', 'branch'), /copy/);
});

test('in read-only mode a command can change only the temp folder', async () => {
  await succeeds('echo kept >kept');
  await refuses(['echo x >kept', 'touch new', 'chmod 600 kept', 'rm kept', 'touch ~/new'], { readOnly: true });
  assert.equal(await succeeds('cp kept "$TMPDIR"; cat "$TMPDIR/kept"', { readOnly: true }), 'kept\n');
});

test('a command that waits for the authorizer holds up no other, and one that is refused does not run', async () => {
  const others = until(`${asCommand('true')} && [ -e released ]`);
  assert.equal((await inFirstBox(`${asCommand('touch released #held')} & ${others}; wait $!`)).status, 0);
  assert.deepEqual(await command('touch ran #refused'), { status: 126, output: 'shell_with_broker: the authorizer said no\n' });
  assert.ok(!existsSync(join(user.workspace, 'ran')));
});

test('bad requests are refused, and neither they nor a silent caller harm the next command', async () => {
  user.write(
    join(user.workspace, 'knock.py'),
    `import json, os, socket, struct
def call(data):
    s = socket.socket(socket.AF_UNIX); s.connect(os.environ['TMPDIR'] + '/airlock.sock'); s.sendall(data); return s
frame = lambda body: struct.pack('I', len(body)) + body
silent = call(b'\\x10')
for data in [struct.pack('I', (2 << 20) + 1), frame(b'[]'), frame(b'{"type":"path","path":"/"}'),
             frame(b'{"type":"command","command":["ls"],"folder":".","environment":[],"is_read_only":false}')]:
    print(json.loads(call(data).makefile('rb').read()[4:])['text'])`,
  );
  const { output } = await inFirstBox('python3 knock.py');
  assert.match(output, /^.*too long.*\n.*malformed\n.*not for a command\n.*malformed\n$/);
  assert.notEqual((await inFirstBox(`${asCommand('touch through-a-folder')} <"$TMPDIR"`)).status, 0);
  assert.ok(!existsSync(join(user.workspace, 'through-a-folder')));
  assert.match((await inFirstBox(`(cd ~/.dsh/sessions; ${asCommand('ls')})`)).output, /cannot start in/);
});

test('the log and its report say who made each connection', async () => {
  outputOf(await run.end());
  const records = user.lastRecords();
  assertRecord(records, { event: 'connect', host: 'model.example', source: 'dsh' });
  assertRecord(records, { event: 'request', host: 'model.example', source: 'command', reason: 'credential' });
  assert.match(outputOf(await user.proxy(['log'])), /github\.com .*from command/);
  assert.match(outputOf(await user.proxy(['report'])), /Refused attempts[^]*model\.example .* command\n[^]*Where traffic went[^]*model\.example .* dsh\n/);
});
