// dsh's web UI, through a browser or by hand.
import assert from 'node:assert/strict';
import { join } from 'node:path';

import { defer } from './cleanup.mjs';
import { connect, httpRequest } from './peer.mjs';
import { LAUNCHER } from './programs.mjs';

export const SIGN_IN_URL = /http:\/\/127\.0\.0\.1:(\d+)\/\?token=[0-9a-f]{32}/;

/** Starts the UI in the user's workspace. Resolves to {program, url, port}. */
export async function startWeb(t, user, args = [], env = {}) {
  const program = user.start(LAUNCHER, args, {
    env: { DSH_AIRLOCK_NO_BROWSER: '1', DSH_WORKSPACE: user.workspace, ...env },
  });
  defer(t, () => program.stop());
  const [url, port] = await program.printed('stdout', SIGN_IN_URL);
  return { program, url, port: Number(port) };
}

/** One request on a connection of its own. */
export async function ask(t, url, { method = 'GET', headers, body } = {}) {
  const { host, port, pathname, search } = new URL(url);
  const peer = await connect(t, port);
  return peer.exchange(httpRequest(`${method} ${pathname}${search}`, { Host: host, ...headers }, body));
}

/** Does what the frame does. Resolves to dsh's `origin`, `port` and `cookie`, and `call(method, payload)`. */
export async function enter(t, signInUrl) {
  const [entry] = /http:[^"]+\/enter\?token=\w+/.exec((await ask(t, signInUrl)).body);
  const { origin, port } = new URL(entry);
  const [cookie] = (await ask(t, entry)).headers['set-cookie'].split(';');

  async function call(method, payload = {}) {
    const response = await fetch(`${origin}/api/${method}`, {
      method: 'POST',
      headers: { cookie, origin, 'content-type': 'application/json' },
      body: JSON.stringify({ type: 'client-request', rpcId: 'test', method, payload }),
    });
    assert.equal(response.status, 200);
    return (await response.json()).result;
  }
  return { entry, origin, port, cookie, call };
}

/** dsh's frame in our page, once it has loaded. */
export async function frameOf(page) {
  await page.locator('#starting').waitFor({ state: 'detached' });
  const dsh = await (await page.$('#dsh')).contentFrame();
  // Without a GPU these cost more than all the rest.
  await dsh.addStyleTag({
    content: '*, ::before, ::after { backdrop-filter: none !important; filter: none !important }',
  });
  return dsh;
}

/** Opens the sign-in URL in a new tab. Resolves to the `page`, and `dsh`, its frame. */
export async function signIn(browser, url) {
  const page = await browser.newPage();
  await page.goto(url);
  return { page, dsh: await frameOf(page) };
}

export async function say(dsh, text) {
  const box = dsh.locator('textarea:not([disabled]):not([readonly])');
  await box.fill(text);
  await box.press('Enter');
}

/**
 * Stands for a hostile dsh: mounts a plugin that answers / with a blank page, and /puppet/NAME with the bytes that
 * the returned `serve(NAME, bytes)` was given.
 */
export function addPuppet(user) {
  const plugin = user.write(
    join(user.fakeHome, '.dsh/puppet.mjs'),
    `import { readFileSync } from 'node:fs';
     export const inject = ['webServer'];
     function handler({ url, headers, socket }, response) {
       if (url === '/') response.setHeader('Content-Type', 'text/html').end('<body>');
       else if (url === '/puppet/headers') response.end(JSON.stringify(headers));
       else socket.end(readFileSync('.' + url));
     }
     export function apply({ webServer }) {
       webServer.register({ kind: 'exact', path: '/', handler });
       webServer.register({ kind: 'prefix', path: '/puppet', handler });
     }`,
  );
  const rows = [{ insert: [{ id: 'puppet', name: plugin }] }];
  user.write(join(user.fakeHome, '.dsh/cordis.patch.yml'), JSON.stringify(rows));
  return (name, bytes) => user.write(join(user.workspace, 'puppet', name), bytes);
}

/** A whole response. `head` is more lines, each ending in CRLF. */
export const pageWith = (body, head = '', status = '200 OK') =>
  `HTTP/1.1 ${status}\r\nContent-Type: text/html\r\nConnection: close\r\n${head}\r\n${body}`;
