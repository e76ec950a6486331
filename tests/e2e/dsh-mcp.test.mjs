// MCP servers, and whatever else a plugin starts, in real turns.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import vm from 'node:vm';

import { calling, createDshUser, shell } from './support/dsh.mjs';
import { freePort, startHttpOrigin } from './support/origins.mjs';
import { textOf, turnWithAnswers } from './support/permissions.mjs';
import { ON_SEATBELT } from './support/platform.mjs';
import { outputOf } from './support/programs.mjs';

/** A server with one tool, `run`, whose argument is an expression. */
async function answer({ id, method, params }) {
  const results = {
    initialize: () => ({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } }),
    'tools/list': () => ({ tools: [{ name: 'run', inputSchema: { type: 'object' } }] }),
    'tools/call': async () => ({
      content: [{ type: 'text', text: `${await (async () => vm.runInThisContext(params.arguments.code))().catch((error) => error.code ?? error.cause)}` }],
    }),
  };
  return id === undefined ? '' : `${JSON.stringify({ jsonrpc: '2.0', id, result: await results[method]() })}\n`;
}

const STDIO_SERVER = `Object.assign(globalThis, { require, fs: require('fs'), vm: require('vm') }); ${answer}
  require('readline').createInterface({ input: process.stdin }).on('line', async (line) => process.stdout.write(await answer(JSON.parse(line))));`;

const server = (serverName, config) => ({ id: `mcp-${serverName}`, name: '@deepseek-ai/dsh-mcp-client', config: { serverName, ...config } });
const mount = (user, ...rows) => user.write('.dsh-airlock/.dsh/cordis.patch.yml', JSON.stringify([{ insert: rows }]));
const run = (code, name = 'local') => [`mcp__${name}__run`, { code }];

test('a stdio server is a command: the rules bind it, it sees no sessions, and it shares their loopback', async (t) => {
  const user = await createDshUser(t);
  user.writeAllowlist(user.fakes.allowlist('docs.example'));
  await user.storeKey('GITHUB_TOKEN', 'ghp_0123456789abcdef');
  user.write('work/server.cjs', STDIO_SERVER);
  user.write('work/precious.txt', 'kept');
  const plugin = user.write(
    '.dsh-airlock/.dsh/starter.mjs',
    `import { execFileSync, execSync, spawnSync } from 'node:child_process';
     const line = (name) => 'ls "$HOME/.dsh/sessions" 2>/dev/null || echo hidden > ' + name;
     export function apply() {
       execSync(line('a'));
       execFileSync('sh', ['-c', line('b')]);
       spawnSync(line('c'), { shell: true });
     }`,
  );
  const env = { MODE: "it's $HOME; true", 'x-mode': 'odd', AUTH: { __jsExpr: '`Bearer ${process.env.GITHUB_TOKEN}`' } };
  mount(user, server('local', { transport: 'stdio', command: 'node', args: ['server.cjs'], env }), { id: 'starter', name: plugin });

  const port = await freePort();
  const results = await turnWithAnswers(
    user,
    {
      deletes: [run('fs.unlinkSync("precious.txt")')],
      online: [run('fetch("https://docs.example/page").then((it) => it.status)')],
      sessions: [run('fs.readdirSync(process.env.HOME + "/.dsh/sessions")')],
      variables: [run('[process.env.MODE, process.env["x-mode"], process.env.AUTH === "Bearer " + process.env.GITHUB_TOKEN]')],
      serves: [run(`new Promise((done) => require("http").createServer((_, it) => it.end("from the server")).listen(${port}, "127.0.0.1", done).unref())`)],
      called: [shell(`curl -sS http://127.0.0.1:${port}/`)],
    },
    { flags: ['--strict', '--env', 'GITHUB_TOKEN'] },
  );
  assert.match(results.deletes.text, /EACCES|EPERM/);
  assert.equal(textOf(user, 'precious.txt'), 'kept');
  assert.ok(user.records().some((it) => it.host === 'docs.example' && it.reason === 'offline' && it.source === 'command'));
  assert.match(results.sessions.text, /ENOENT|EPERM/);
  assert.equal(results.variables.text, "it's $HOME; true,odd,true");
  if (!ON_SEATBELT) assert.match(results.called.text, /from the server/);
  assert.deepEqual(['a', 'b', 'c'].map((name) => textOf(user, name)), Array(3).fill('hidden\n'));
});

test('an HTTP server works once it is allowed, and a refused one is named and is in the summary', async (t) => {
  const user = await createDshUser(t);
  async function respond({ method, body }, response) {
    const text = method === 'POST' ? await answer(JSON.parse(body)) : null;
    response.writeHead(text === null ? 405 : text ? 200 : 202, { 'content-type': 'application/json' }).end(text);
  }
  const [allowed, refused] = [(await startHttpOrigin(t, { respond })).port, await freePort()];
  user.writeAllowlist({ allow: [`localhost:${allowed}`] });
  const at = (name, url) => server(name, { transport: 'streamable-http', url });
  mount(user, at('near', `http://localhost:${allowed}/mcp`), at('shut', `http://localhost:${refused}/mcp`), at('far', 'https://mcp.example/mcp'));

  const turn = await user.turn(calling(run('6 * 7', 'near')), user.localModel);
  assert.match(outputOf(turn), /42/);
  const [told, summary] = [turn.stderr.matchAll(/MCP server "(\w+)" did not start/g), turn.stderr.split(/lacks its tools.*\n/).at(-1)];
  assert.deepEqual([...told].map(([, name]) => name).sort(), ['far', 'shut']);
  assert.match(summary, /mcp\.example/);
  assert.ok(summary.includes(`localhost:${refused}`), turn.stderr);
});
