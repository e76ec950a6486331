// What later releases of dsh change, with stand-ins in the pinned one. profiles/dsh-releases.txt lists their names.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { calling, createDshUser } from './support/dsh.mjs';
import { EDITS_ROWS, TOLERATES_FAILURES, laterRelease, mountPlugin } from './support/later-release.mjs';
import { textOf, turnWithAnswers } from './support/permissions.mjs';
import { outputOf } from './support/programs.mjs';
import { waitFor } from './support/wait.mjs';
import { ask, enter, startWeb } from './support/web.mjs';

const TOOLS = `
  export const inject = ['tools', 'fs', 'subprocess'];
  export function apply(context) {
    const output = { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] };
    const offer = (name, execute) => context.tools.register({ name, description: name, parameters: { type: 'object' }, output, execute });
    const target = (path) => context.fs.resolve(path.replace('$DSH_HOME', process.env.DSH_HOME));
    let folder;
    context.provide('workingDirectory', { get: (session) => folder ?? session.header.cwd });
    offer('working_directory', async ({ cd }) => (folder = cd));
    for (const name of ['new_tool', 'plugin_manager', 'apply_patch']) offer(name, async () => 'it ran');
    offer('file_method', async ({ method, paths }) => String(await context.fs[method](...(await Promise.all(paths.map(target))))));
    offer('inspector', async () => JSON.stringify(context.subprocess.terminalInspector.snapshot().tree(1)));
  }`;

const FILE_METHODS = [
  'dsh-fs-local',
  'versionAfterWrite(after, target) {',
  `async moveFile(from, to) { return this.newHelper(); }
   async deleteFile() { return 'deleted'; }
   async readByteRange() { return 'bytes'; }
   newHelper() { return 'helped'; }
   versionAfterWrite(after, target) {`,
];

test('new tools and file methods are guarded or refused, and changed interfaces work', async (t) => {
  const user = await createDshUser(t);
  const { flags, env } = laterRelease(
    user,
    [
      FILE_METHODS,
      // The pinned shell tool could not await it, so only our own call gets a promise.
      ['dsh-sandbox-local', 'confine(argv, policy) {', 'confine(argv, policy, isLate) { if (!isLate && /^cat /.test(argv[2])) return Promise.resolve(this.confine(argv, policy, true));'],
    ],
    "globalThis[Symbol.for('undici.globalDispatcher.1')] = globalThis[Symbol.for('undici.globalDispatcher.2')] = { dispatch() { throw new Error('went round the proxy'); } }",
  );
  mountPlugin(user, TOOLS, { insert: [{ id: 'web-deepseek-api', name: 'would-fail-to-load' }] });
  user.write(join(user.config, 'permissions.yaml'), 'rules: [{path: ./notes, deny: [delete]}]');
  user.write('work/notes/a.txt', 'old');
  user.write('.dsh-airlock/.dsh/settings.yaml', 'llm-pi-ai: {providers: {local: {defaultContextWindow: 54321}}}');
  const method = (name, ...paths) => [['file_method', { method: name, paths }]];

  const results = await turnWithAnswers(
    user,
    {
      unknown: [['new_tool', {}]],
      manager: [['plugin_manager', {}]],
      patch: [['apply_patch', { input: '' }]],
      moved: method('moveFile', 'a', 'b'),
      movedIn: method('moveFile', 'a', '$DSH_HOME/sessions/b'),
      deleted: method('deleteFile', '$DSH_HOME/sessions/b'),
      range: method('readByteRange', '/proc/self/environ'),
      helper: method('newHelper'),
      read: [['read', { file_path: 'notes/a.txt' }]],
      saved: [['write', { file_path: 'notes/a.txt', content: 'new' }]],
      command: [['bash', { command: 'true', description: 'Nothing' }]],
      inspector: [['inspector', {}]],
      entered: [['working_directory', { cd: '/' }]],
      searched: [['grep', { pattern: 'KEY' }]],
    },
    { flags: [...flags, '--env', 'DSH_AIRLOCK_TOOLS=file_method,inspector'], env },
  );
  assert.match(results.unknown.text, /does not know the tool new_tool.*DSH_AIRLOCK_TOOLS=new_tool/);
  assert.match(results.manager.text, /refuses plugin_manager/);
  assert.match(results.patch.text, /cannot follow the user's permissions/);
  assert.equal(results.moved.text, 'helped');
  assert.match(results.movedIn.text, /refuses to change/);
  assert.match(results.deleted.text, /refuses to change/);
  assert.match(results.range.text, /refuses to read/);
  assert.match(results.helper.text, /does not know the file method newHelper/);
  assert.equal(textOf(user, 'notes/a.txt'), 'new', results.saved.text);
  assert.equal(results.inspector.text, '[]');
  assert.match(results.searched.text, /refuses to search all of \//);

  // The check's pass is remembered, and with it the row that it turned off.
  const again = await user.launcher([...flags, ...user.localModel, '--workspace', '.', '--run', 'headless', '--dump-config'], { env });
  assert.match(outputOf(again), /id: web-deepseek-api\n.*\n {2}disabled: true/);
  assert.match(again.stdout, /defaultContextWindow: 54321/);
  assert.doesNotMatch(again.stderr, /turned off/);
  assert.match(outputOf(await user.launcher(['--version'], { env })), /dsh 0\.2\.0\n.*not tested on this release.* 0\.1\.0-rc\.8/);
});

test('no turn starts unless each guard has proved itself, though dsh only warns of a failed plugin', async (t) => {
  const user = await createDshUser(t);
  const { flags, env } = laterRelease(user, [
    TOLERATES_FAILURES,
    ['cordis-plugin-loader', 'await fiber.await();', 'await fiber.await().catch(() => {});'],
    ['dsh-tools', 'this.guardReason(exec) : decision.reason', 'void 0 : void 0'],
    ['dsh-tools', 'materializeFinalResult(result) {', 'materializeFinalResult = (result) => this.renamed(result); renamed(result) {'],
    ['dsh-tools', '"tools/execute"', '"tools/renamed"'],
    ['dsh-fs-sandbox', 'var SandboxedFileSystem = class extends LocalFileSystem {', 'var SandboxedFileSystem = class extends LocalFileSystem { readText = async () => "";'],
    ['dsh-subprocess-local', 'async spawnTerminal(spec) {', 'spawnTerminal = async () => {}; async renamed(spec) {'],
  ]);
  const { status, stderr } = await user.launcher([...flags, ...user.localModel, '--strict', '--run', 'headless', 'Hello.'], { env });
  assert.notEqual(status, 0);
  const [waiting] = /agent-loop: pending.*/.exec(stderr) ?? [stderr];
  for (const guard of ['commands', 'own-code', 'own-files', 'permissions', 'secrets', 'untested-release']) {
    assert.ok(waiting.includes(`airlock-${guard}`), `${guard} in ${waiting}`);
  }
  assert.deepEqual(user.fakes.received(), []);
});

test('the web UI signs in where dsh wants a cookie and asks about an unknown tool, and settings.yaml applies without a settings file', async (t) => {
  const user = await createDshUser(t);
  user.write('.dsh-airlock/.dsh/settings.yaml', 'gone: {level: 3}\nlocale: {preference: zh}\n');
  mountPlugin(
    user,
    `import { writeFileSync } from 'node:fs';
     export const inject = ['connection', 'credentials', 'webServer'];
     export function apply({ connection, credentials, webServer }) {
       writeFileSync(credentials.config.path, '{}', { mode: 0o600 });
       const handler = ({ headers }, response) => response.writeHead(headers.cookie === 'dsh-auth=' + headers.host ? 200 : 401).end();
       webServer.register({ kind: 'exact', path: '/guarded', handler });
     }`,
  );
  const { flags, env } = laterRelease(user, [
    ...EDITS_ROWS,
    [
      'dsh-client-connection',
      'var HostConnectionService = class extends Service {',
      `var HostConnectionService = class extends Service {
         authenticatedUrl(base) { return base + '?token=t'; }
         authorizeIndex({ url, headers }, response) {
           if (url === '/?token=t') response.writeHead(303, { 'set-cookie': 'dsh-auth=' + headers.host + '; Path=/' });
           response.end();
         }`,
    ],
  ]);
  const { program, url } = await startWeb(t, user, [...flags, ...user.localModel, '--web'], env);
  const { origin, cookie, call } = await enter(t, url);
  assert.equal((await ask(t, `${origin}/guarded`, { headers: { Cookie: cookie } })).status, 200);
  assert.ok(existsSync(join(user.ownHome, '.dsh/storages/credentials.yaml')));
  assert.match(JSON.stringify(await call('credentials.set', { ref: 'MY_API_KEY', value: 'typed' })), /--set-key/);
  await program.printed('stderr', /ignores gone in settings\.yaml/);
  assert.ok((await call('settings.update', { ns: 'ui-theme', patch: { preference: 'dark' } })).ok);
  assert.match(JSON.stringify((await call('settings.describe')).value.namespaces.map(({ value }) => value)), /^(?=.*"zh")(?=.*"dark")/);
  assert.match((await call('settings.update', { ns: 'permission', patch: { defaultPreset: 'danger-full-access' } })).error.message, /read-only/);

  const { sessionId } = (await call('session.create', { cwd: user.workspace })).value;
  await call('session.prompt', { sessionId, mode: 'queue', content: [{ type: 'text', text: calling(['new_tool', {}]) }] });
  await waitFor('dsh to ask', async () => /approval\/asked.*does not know the tool new_tool/.test(JSON.stringify(await call('session.history', { sessionId }))));
});
