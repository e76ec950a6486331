// Remakes docs/console.png: the real page and questions, over invented traffic. docs/development.md says how.
import { join } from 'node:path';
import { test } from 'node:test';

import { startBrowser } from '../e2e/support/browser.mjs';
import { findConsole, openPage } from '../e2e/support/console.mjs';
import { launch } from '../e2e/support/launcher-link.mjs';
import { httpRequest } from '../e2e/support/peer.mjs';
import { outputOf, run } from '../e2e/support/programs.mjs';

const PICTURE = join(import.meta.dirname, '../../docs/console.png');
const NOW = Date.parse('2027-01-12T14:32:10Z');

const model = { source: 'dsh', host: 'api.anthropic.com', request: { method: 'POST', path: '/v1/messages' } };
const search = { source: 'dsh', host: 'api.search.brave.com', request: { method: 'GET', path: '/res/v1/web/search' } };
const command = (host, more) => ({ source: 'command', host, ...more });
const trapped = command('api.deepseek.com', {
  verdict: 'trap',
  reason: 'deepseek',
  request: {
    method: 'POST',
    path: '/chat/completions',
    body_bytes: 18_400,
    fields: ['model', 'messages', 'stream'],
    headers: ['authorization', 'content-type'],
  },
});

/** Each is [seconds ago, connection, bytes sent, bytes received, milliseconds]. */
function inventConnections() {
  const earlier = Array.from({ length: 150 }, (_, step) => {
    const connection = step % 50 > 30 ? command('codeload.github.com') : model;
    return [560 - 3.2 * step - 14 * Math.sin(step / 5), connection, 9000, 52_000, 900];
  });
  return [
    ...earlier,
    [82, search, 612, 48_300, 420],
    [77, model, 58_100, 7400, 6100],
    [69, command('github.com'), 3900, 4_200_000, 2300],
    [61, command('api.github.com'), 1800, 96_000, 180],
    [60, command('codeload.github.com'), 2100, 12_600_000, 1700],
    [52, command('telemetry.example.net', { verdict: 'deny', reason: 'declined' }), 0, 0, 2],
    [41, model, 64_800, 11_900, 9400],
    [27, trapped, 0, 0, 14],
    [19, search, 640, 51_700, 380],
    [12, model, 71_200, 5300, 7200],
  ];
}

function recordsOf([secondsAgo, { request, ...connection }, sent, received, ms], id) {
  const time = new Date(NOW - secondsAgo * 1000).toISOString();
  const verdict = { time, id, verdict: 'allow', reason: 'allowed', port: 443, ...connection };
  return [
    { ...verdict, event: 'connect' },
    ...(request ? [{ ...verdict, event: 'request', ...request }] : []),
    { time, id, event: 'close', sent, received, ms },
  ];
}

test('the picture of the console is made', async (t) => {
  const setup = { ask: true, console: true, reload: true, model: 'anthropic/claude-sonnet-4-5', workspace: '~/work/acme' };
  const allow = ['github.com', 'api.github.com', 'codeload.github.com'];
  const { user, proxy, send } = await launch(t, { allow, setup: { ...setup, rules: 'presets: [anthropic, brave]' } });
  const api = await findConsole(user);
  const browser = await startBrowser(t, { viewport: { width: 1280, height: 840 }, deviceScaleFactor: 1.5, timezoneId: 'UTC' });
  const page = await openPage(t, browser);
  const connections = inventConnections();
  const sum = (column) => connections.reduce((total, connection) => total + connection[column], 0);
  const overview = {
    totals: { allow: connections.length - 2, failed: 0, deny: 1, trap: 1, sent: sum(2), received: sum(3) },
    refused: [{ rule: 'telemetry.example.net', count: 1, reason: 'declined' }],
    trapped: [{ count: 1, host: trapped.host, ...trapped.request, total_bytes: trapped.request.body_bytes }],
  };

  await page.clock.setFixedTime(NOW);
  await page.route('**/api/state?*', async (route) => {
    const state = await (await route.fetch().catch(() => undefined))?.json().catch(() => undefined);
    const records = route.request().url().endsWith('from=0') ? connections.flatMap(recordsOf) : [];
    await route.fulfill({ json: { ...state, ...overview, records } }).catch(() => {});
  });
  await page.goto(api.url);
  (await proxy.connect()).send(httpRequest('CONNECT docs.python.org:443'));
  await api.asked('docs.python.org');
  send({
    type: 'ask',
    id: 1,
    action: 'delete',
    subject: './build',
    command: 'rm -rf build && python -m build',
    always: 'allow delete in ./build',
  });
  await page.locator('.permission .once').click({ trial: true });
  await page.mouse.move(0, 0);
  await page.screenshot({ path: PICTURE, animations: 'disabled' });
  outputOf(await run('pngquant', ['--force', '--strip', '--nofs', '--output', PICTURE, PICTURE]));
});
