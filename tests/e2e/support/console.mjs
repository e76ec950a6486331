// A proxy with a console, and the console's API.
import assert from 'node:assert/strict';

import { defer } from './cleanup.mjs';
import { startProxy } from './proxy.mjs';
import { waitFor } from './wait.mjs';

/** The API behind a sign-in URL. Calls resolve to the answer's members, and its `status`. */
export function consoleAt(url) {
  const { origin, port, hash } = new URL(url);
  const token = hash.slice(1);
  const call = async (method, path, parameters = {}) => {
    const query = Object.entries(parameters).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
    const headers = { Authorization: `Bearer ${token}` };
    const response = await fetch(`${origin}/api/${path}?${query.join('&')}`, { method, headers });
    return Object.assign(await response.json(), { status: response.status });
  };
  const state = (parameters) => call('GET', 'state', parameters);
  /** Resolves to the question about a host's rule, or a permission's subject. */
  const asked = (about) =>
    waitFor(`a question about ${about}`, async () =>
      (await state()).questions.find(({ rule, subject }) => (rule ?? subject) === about),
    );
  return {
    url,
    origin,
    port: Number(port),
    token,
    call,
    state,
    asked,
    edit: (action, rule) => call('POST', 'edit', { action, rule }),
    /** Waits for the question first. */
    answer: (about, reply) => asked(about).then(({ id }) => call('POST', 'answer', { id, reply })),
  };
}

/** Takes startProxy()'s options, and resolves to {proxy, api}. */
export async function startConsole(t, { args = [], ...options } = {}) {
  const proxy = await startProxy(t, { ...options, args: ['--console', '0', ...args] });
  const [, url] = await proxy.program.printed('stderr', /the console is at (\S+)/);
  return { proxy, api: consoleAt(url) };
}

/** The console of the user's one run, once it is up. */
export async function findConsole(user, options = []) {
  const list = async () => JSON.parse((await user.proxy(['console', '--json', ...options])).stdout);
  return consoleAt((await waitFor('a console', async () => (await list())[0])).url);
}

/** Opens a URL in a new tab. A script's error, or a breach of the page's own policy, fails the test. */
export async function openPage(t, browser, url) {
  const page = await browser.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  defer(t, () => page.close().then(() => assert.deepEqual(faults, [])));
  if (url) await page.goto(url);
  return page;
}

/** Clicks a choice. The page ignores a click if the button moved while it was on its way, and a user clicks again. */
export async function choose(button) {
  const clicks = await button.evaluateHandle(() => {
    const wereArmed = [];
    addEventListener('click', ({ target }) => wereArmed.push(target.matches('.choice:not([aria-disabled])')), true);
    return wereArmed;
  });
  do await button.click();
  while (!(await clicks.evaluate((wereArmed) => wereArmed.includes(true))));
}
