// --setup: what it lets the user change, and what it keeps.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';

import { startBrowser } from './support/browser.mjs';
import { OFFERED } from './support/catalogue.mjs';
import { choose } from './support/console.mjs';
import { GREETING, createDshUser } from './support/dsh.mjs';
import { EDITS_ROWS, laterRelease, nestsKeys } from './support/later-release.mjs';
import { startHttpOrigin } from './support/origins.mjs';
import { LAUNCHER, outputOf } from './support/programs.mjs';
import { setupHomeOf } from './support/user.mjs';
import { waitFor } from './support/wait.mjs';
import { SIGN_IN_URL, enter, signIn, startWeb } from './support/web.mjs';

const read = (...path) => readFileSync(join(...path), 'utf8');
const NUMBER = Symbol('the number that the prompt shows');

/** --setup on a terminal. `finish(...answers)` presses Ctrl+C, answers each prompt, and gives the output. */
async function startOnTerminal(user, { flags = [], env } = {}) {
  const onTerminal = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))';
  const program = user.start('python3', ['-c', onTerminal, LAUNCHER, ...flags, '--setup'], { env });
  const [url] = await program.printed('stdout', SIGN_IN_URL);

  async function finish(...answers) {
    program.child.stdin.write('\x03y\n');
    for (const [index, answer] of answers.entries()) {
      const [, number] = await program.printed('stdout', new RegExp(`(?:Type (\\d+) to (?:allow|store)[^]*?){${index + 1}}`));
      program.child.stdin.write(`${answer === NUMBER ? number : answer}\n`);
    }
    return outputOf(await program.ended());
  }
  return { url, finish };
}

/** Stands for whatever a box may leave. */
function leave(user, files) {
  for (const [name, value] of Object.entries(files)) user.write(join(setupHomeOf(user), name), JSON.stringify(value));
}

const custom = (baseURL) => ({ api: 'openai-completions', baseURL, models: [{ id: 'big' }] });

test('a provider added in the browser works after a yes, and its key is in the store alone', async (t) => {
  const user = await createDshUser(t);
  const setup = await startOnTerminal(user);
  const browser = await startBrowser(t);
  const { page, dsh } = await signIn(browser, setup.url);
  await dsh.getByRole('button', { name: 'Settings' }).click();
  await dsh.getByRole('button', { name: 'Models' }).click();
  await dsh.getByRole('button', { name: 'Add a custom provider' }).click();
  await dsh.getByLabel('Provider ID').fill('my-gw');

  // A server on this machine is asked about, and then lists its models.
  const local = await startHttpOrigin(t, { respond: (_, response) => response.end('{"data": [{"id": "listed"}]}') });
  await dsh.getByLabel('Base URL').fill(`http://localhost:${local.port}/v1`);
  await dsh.getByRole('button', { name: 'Fetch available models' }).click();
  await choose(page.frameLocator('#bar').getByRole('button', { name: /^Once/ }));
  await dsh.getByText('listed', { exact: true }).waitFor();
  await dsh.getByRole('dialog', { name: 'Choose models' }).getByRole('button', { name: 'Cancel' }).last().click();

  await dsh.getByLabel('Base URL').fill(`http://localhost:${user.fakes.port}`);
  await dsh.getByLabel('API protocol').selectOption('anthropic-messages');
  await dsh.getByLabel('API key').fill('typed-in-the-browser');
  await dsh.getByRole('button', { name: 'Add model' }).click();
  await dsh.getByLabel('Model ID').fill('bgi');
  await dsh.getByRole('button', { name: 'Create provider' }).click();
  await waitFor('the key', () => existsSync(join(setupHomeOf(user), 'credentials.yaml')));

  assert.match(
    await setup.finish(NUMBER, NUMBER),
    /left the key MY_GW_API_KEY[^]*allow my-gw at http:\/\/localhost:\d+ .* MY_GW_API_KEY\?[^]*the model is now my-gw\/bgi/,
  );
  await page.close();

  // The second time, the model's name is corrected, and two providers are added.
  const again = await startOnTerminal(user);
  const { dsh: form } = await signIn(browser, again.url);
  await form.getByRole('button', { name: 'Settings' }).click();
  await form.getByRole('button', { name: 'Models' }).click();
  await form.getByRole('button', { name: /^Edit my-gw/ }).click();
  await form.getByPlaceholder('dsh-airlock --set-key MY_GW_API_KEY').waitFor();
  const { call } = await enter(t, again.url);
  const change = (providers) => call('settings.update', { ns: 'llm-pi-ai', patch: { providers } });
  const offered = (await call('llm.providers')).value.providers.map(({ provider }) => provider);
  assert.deepEqual(offered, [...OFFERED.map(({ id }) => id), 'my-gw']);
  assert.match((await change({ 'azure-openai-responses': {} })).error.message, /enter it as Base URL/);
  await change({ 'my-gw': { models: [{ id: 'big' }] }, cerebras: {}, keyless: custom(`http://localhost:${local.port}/v1`) });
  await change({ twin: custom(`http://localhost:${local.port}/v2`) });
  assert.match(
    await again.finish(NUMBER, NUMBER),
    /model is now my-gw\/big[^]*--set-key CEREBRAS_API_KEY[^]*models of keyless[^]*twin is not kept: keyless is on the same/,
  );
  assert.deepEqual(JSON.parse(read(user.config, 'providers.json')), [
    { name: 'cerebras/NAME' },
    { name: 'keyless/NAME', url: `http://localhost:${local.port}/v1` },
  ]);
  assert.match(read(user.fakeHome, '.dsh/settings.yaml'), /KEYLESS_API_KEY/);

  assert.match(outputOf(await user.turn('hello')), new RegExp(GREETING));
  const [{ headers, body }] = user.fakes.received();
  assert.deepEqual([headers['x-api-key'], JSON.parse(body).model], ['typed-in-the-browser', 'big']);
  assert.equal(
    outputOf(await user.run('grep', ['-rl', 'typed-in-the-browser', user.home])),
    `${user.config}/keys/MY_GW_API_KEY\n`,
  );
});

test("the agent has no tools and none of the user's work, and a kill loses nothing", async (t) => {
  const user = await createDshUser(t);
  user.write(join(user.fakeHome, 'earlier'), '');
  const web = await startWeb(t, user, [...user.localModel, '--setup']);
  const { call } = await enter(t, web.url);
  for (const path of [user.workspace, user.fakeHome])
    assert.equal((await call('host.listDirectory', { path })).ok, false);

  const { sessionId } = (await call('session.create', {})).value;
  await call('session.prompt', { sessionId, mode: 'queue', content: [{ type: 'text', text: 'hello' }] });
  await waitFor('the reply', async () =>
    JSON.stringify(await call('session.history', { sessionId })).includes(GREETING),
  );
  for (const { body } of user.fakes.received()) assert.deepEqual(JSON.parse(body).tools ?? [], []);

  await call('settings.update', { ns: 'llm-pi-ai', patch: { providers: { gw: custom('https://gw.example/v1') } } });
  await call('session.selectModel', { sessionId, provider: 'gw', model: 'big' });
  await call('session.prompt', { sessionId, mode: 'queue', content: [{ type: 'text', text: 'hello' }] });
  await waitFor('the cure', async () => JSON.stringify(await call('session.history', { sessionId })).includes('--setup has ended'));

  assert.match((await user.launcher(['--setup'])).stderr, /another --setup is running/);

  await call('settings.update', { ns: 'ui-theme', patch: { preference: 'dark' } });
  await call('credentials.set', { ref: 'GW_API_KEY', value: 'typed-before-the-crash' });
  await web.program.stop('SIGKILL');

  const { stderr } = await (await startWeb(t, user, [...user.localModel, '--setup'])).program.stop();
  assert.match(stderr, /did not finish[^]*provider gw is not kept: there is no terminal/);
  assert.match(read(user.fakeHome, '.dsh/settings.yaml'), /"dark"/);
  assert.match(stderr, /GW_API_KEY is not stored: there is no terminal/);
  assert.ok(!existsSync(join(user.config, 'keys/GW_API_KEY')));
  assert.match(read(stderr.match(/the file is now (.*)/)[1]), /typed-before-the-crash/);
  assert.ok(!existsSync(join(user.config, 'model.json')) && !existsSync(join(user.state, 'setup')));
});

test('only what is valid is kept, each new key and host is asked about, and DeepSeek never', async (t) => {
  const user = await createDshUser(t);
  const earlier = '# mine\nmy-plugin: {level: 3}\nlocale: {preference: en}\n';
  user.write(join(user.fakeHome, '.dsh/settings.yaml'), earlier);
  await user.storeKey('OPENAI_API_KEY', 'the-users-own');
  const setup = await startOnTerminal(user);
  leave(user, {
    'credentials.yaml': {
      OPENAI_API_KEY: 'planted',
      GITHUB_TOKEN: 'planted',
      'A_KEY, which you typed': 'planted',
      YES_API_KEY: 'for-yes',
      GOOGLE_API_KEY: 'for-gemini',
    },
    'settings.json': {
      'my-plugin': { level: 3 },
      locale: { preference: '\x1b[2J' },
      'ui-theme': { preference: 'dark' },
      'llm-deepseek': { apiKeyEnv: 'DEEPSEEK_API_KEY' },
      'agent-default-model': { provider: 'google', model: 'gemini-pro' },
      'llm-pi-ai': {
        providers: {
          deepseek: {},
          disguised: custom('https://API.DeepSeek.com./v1'),
          no: custom('https://no.example/v1'),
          yes: { ...custom('https://yes.example/v1'), headers: { 'x-extra': 'planted' } },
          google: { apiKeyEnv: 'GOOGLE_API_KEY' },
        },
      },
    },
  });
  // A box can have the terminal send a late reply, so no fixed word is a yes.
  const said = await setup.finish('', NUMBER, NUMBER, NUMBER, 'y', '', NUMBER);
  assert.deepEqual(said.match(/(?<=left the key ).*(?=\. Did)/g), ['GITHUB_TOKEN', 'YES_API_KEY', 'GEMINI_API_KEY']);
  assert.ok(!existsSync(join(user.config, 'keys/GITHUB_TOKEN')));
  assert.match(said, /provider no is not kept[^]*--model 'no\/\w+' --base-url 'https:\/\/no.example\/v1'/);
  assert.match(said, /\x1b\[0m[^]*allow no at/);
  assert.doesNotMatch(said, /\x1b\[2J/);

  const kept = read(user.fakeHome, '.dsh/settings.yaml');
  assert.doesNotMatch(kept, /deepseek|no\.example|planted/i);
  for (const part of ['level: 3', 'preference: "en"', 'preference: "dark"', 'yes.example', 'GEMINI_API_KEY'])
    assert.ok(kept.includes(part), part);
  assert.equal(read(user.config, 'settings-before-setup.yaml'), earlier);
  assert.equal(JSON.parse(read(user.config, 'model.json')).name, 'gemini/gemini-pro');
  assert.equal(read(user.config, 'keys/OPENAI_API_KEY').trim(), 'the-users-own');
  assert.equal(read(user.config, 'keys/GEMINI_API_KEY').trim(), 'for-gemini');
  assert.deepEqual(JSON.parse(read(user.config, 'providers.json')), [{ name: 'yes/NAME', url: 'https://yes.example/v1' }]);
});

const LATER_RELEASES = {
  '0.1.1': nestsKeys(),
  0.2: [...nestsKeys({ 'client-connection/browser-session': { kind: 'grant' } }), ...EDITS_ROWS],
};

for (const [release, edits] of Object.entries(LATER_RELEASES)) {
  test(`with a stand-in for dsh ${release}, a new provider and its key are kept beside the earlier ones`, async (t) => {
    const user = await createDshUser(t);
    outputOf(await user.launcher(user.localModel));
    user.write(join(user.fakeHome, '.dsh/settings.yaml'), 'llm-pi-ai: {providers: {groq: {apiKeyEnv: GROQ_API_KEY}}}');
    const setup = await startOnTerminal(user, laterRelease(user, edits));
    const { call } = await enter(t, setup.url);
    const change = (providers) => call('settings.update', { ns: 'llm-pi-ai', patch: { providers } });
    assert.equal((await change({ empty: { baseURL: 'https://empty.example' } })).ok, false);
    assert.match((await change({ 'azure-openai-responses': {} })).error.message, /enter it as Base URL/);
    await change({ gw: custom('https://gw.example/v1'), local: { models: [{ id: 'renamed' }] } });
    await call('credentials.set', { ref: 'GW_API_KEY', value: 'typed' });

    const said = await setup.finish(NUMBER, NUMBER);
    assert.match(said, /model is now local\/renamed[^]*allow gw at/);
    assert.doesNotMatch(said, /not all of|not kept|allow local/);
    assert.equal(read(user.config, 'keys/GW_API_KEY').trim(), 'typed');
    assert.match(read(user.fakeHome, '.dsh/settings.yaml'), /^(?=[^]*GROQ_API_KEY)(?=[^]*gw\.example)/);
  });
}

test('links that the box leaves in place of its files are not followed', async (t) => {
  const user = await createDshUser(t);
  const secret = user.write('private.json', '{"STOLEN_API_KEY": "private", "ui-theme": {"preference": "dark"}}');
  const web = await startWeb(t, user, ['--setup']);
  await t.test("meanwhile: a user with no model gets one of the first provider's that the proxy passes", async () => {
    const { call } = await enter(t, web.url);
    await call('settings.update', { ns: 'llm-pi-ai', patch: { providers: { google: {} } } });
    const { provider, model } = JSON.parse(read(setupHomeOf(user), 'settings.json'))['agent-default-model'];
    assert.match(`${provider}/${model}`, /^google\/gemini/);
  });
  for (const name of ['settings.json', 'credentials.yaml']) {
    rmSync(join(setupHomeOf(user), name), { force: true });
    symlinkSync(secret, join(setupHomeOf(user), name));
  }
  const { status, stderr } = await web.program.stop();
  assert.match(stderr, /yours are as they were.*is a link/);
  assert.equal(status, 2);
  assert.ok(existsSync(secret) && !existsSync(join(user.config, 'keys/STOLEN_API_KEY')));
});
