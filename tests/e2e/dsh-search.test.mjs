// Search and fetch in a real turn. The proof runs a turn through each search service.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { calling, createDshUser } from './support/dsh.mjs';
import { outputOf } from './support/programs.mjs';

const SEARCH = ['web_search', { queries: ['airlocks'] }];

test('the agent searches and fetches, and learns why a page is refused', async (t) => {
  const user = await createDshUser(t);
  user.writeAllowlist(user.fakes.allowlist('docs.example'));
  outputOf(await user.launcher(['--search', 'searxng', `http://localhost:${user.fakes.port}/`]));

  const pages = ['https://docs.example/page', 'https://unlisted.example/', 'http://plain.example/', 'https://searxng.result.example/airlocks'];
  const task = calling(SEARCH, ...pages.map((url) => ['web_fetch', { url }]));
  const reply = outputOf(await user.turn(task, user.localModel));
  assert.match(reply, /searxng\.result\.example.*Found by the fake SearXNG/s);
  assert.match(reply, /# Airlocks\s+One door is always shut/);
  assert.match(reply, /HTTP 403.*allow unlisted\.example.*HTTP 403.*allow plain\.example/s);
  assert.match(reply, /HTTP 403\)\s+.*searxng\.result\.example.*dsh-airlock allow search-results/);
});

test('the default service asks for its key, and opens no host without one', async (t) => {
  const user = await createDshUser(t);
  const reply = outputOf(await user.turn(calling(SEARCH), user.localModel));
  assert.match(reply, /api\.search\.brave\.com.*--set-key BRAVE_SEARCH_API_KEY/);

  const { stderr } = await user.launcher(['--exec', 'curl', '-sS', 'https://api.search.brave.com/']);
  assert.match(stderr, /refused.*api\.search\.brave\.com/i);
});
