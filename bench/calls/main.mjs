// main.mjs [proxies] [turns]: prints those tables, or both. calls.sh runs this in a fresh network namespace.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';

import { createAuthority } from '../../tests/e2e/support/certificates.mjs';
import { GREETING, calling, createDshUser, shell } from '../../tests/e2e/support/dsh.mjs';
import { outputOf } from '../../tests/e2e/support/programs.mjs';
import { waitFor } from '../../tests/e2e/support/wait.mjs';
import { call, conversation } from './client.mjs';
import { FAR, NEAR, PROXIES } from './proxies.mjs';

const ROUNDS = Number(process.env.ROUNDS);
const MODEL_HOST = 'model.bench.test';
const TEXT = readFileSync(import.meta.filename, 'utf8');
const [SMALL, LARGE] = [conversation(2e3, TEXT), conversation(200e3, TEXT)];

const cleanups = [];
const context = { after: (cleanup) => cleanups.push(cleanup) };
const user = await createDshUser(context);
const authority = createAuthority(context);

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[(values.length - 1) >> 1];
/** @param {number} value */
const rounded = (value) => (Number.isNaN(value) ? '–' : value.toFixed(value < 10 ? 2 : 0));
/** @param {(string | number)[]} cells */
const printRow = (cells) => console.log(`| ${cells.map((it) => (typeof it === 'number' ? rounded(it) : it)).join(' | ')} |`);
/** @param {string[]} names */
const printHeading = (names) => console.log(`\n| | ${names.join(' | ')} |\n|---|${'--:|'.repeat(names.length)}`);

/** @template T @param {number} count @param {() => Promise<T>} act */
async function repeat(count, act) {
  const results = [];
  while (results.length < count) results.push(await act());
  return results;
}

/** Milliseconds of a process's CPU, in all its threads, while `act` runs. @param {number | undefined} pid */
async function cpuDuring(pid, act) {
  if (!pid) return NaN;
  const ofThread = (thread) => parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')) / 1e6;
  const spent = () => readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + ofThread(thread), 0);
  const before = spent();
  await act();
  return spent() - before;
}

/** Each gets a way to the host that has had one call, and its proxy's pid. */
const MEASURES = {
  'First byte of a call (ms)': async (way) => median(await repeat(5, async () => (await call(way, FAR, { body: SMALL })).firstByteMs)),
  'First token of 200 streams at once (ms)': async (way) => {
    const stream = async () => (await call(way, FAR, { body: SMALL, resumes: false, lastsMs: 1000 })).firstByteMs;
    return median(await Promise.all(Array.from({ length: 200 }, stream)));
  },
  'CPU for a call of 200 KB (ms)': async (way, pid) => (await cpuDuring(pid, () => repeat(40, () => call(way, NEAR, { body: LARGE })))) / 40,
  'The same, if the client resumes no session': async (way, pid) =>
    (await cpuDuring(pid, () => repeat(40, () => call(way, NEAR, { body: LARGE, resumes: false })))) / 40,
  'CPU for a gigabyte down (s)': async (way, pid) =>
    (await cpuDuring(pid, async () => assert.equal((await call(way, NEAR, { path: '/megabytes/100' })).size, 100e6))) / 100,
};

/** Starts the proxy afresh on its own core, and resolves to each measure's value. */
async function measure(prepare) {
  const { command, listens, root = () => authority.pem, key = 'none', ...rest } = await prepare(user);
  // A system's own OpenSSL settings may name slow curves, which would cost the others CPU and a round trip.
  const env = { ...process.env, ...user.env, OPENSSL_CONF: '/dev/null' };
  const child = command && spawn('taskset', ['-c', '1', ...command.split(' ')], { cwd: user.workspace, env, stdio: 'ignore' });
  try {
    if (child) await waitFor(command, () => execFileSync('ss', ['-Hltn', `sport = ${listens}`]).length);
    const way = { ...rest, key, secureContext: tls.createSecureContext({ ca: root() }), sessions: new Map() };
    for (const port of [NEAR, FAR]) await call(way, port, { body: SMALL });
    const values = [];
    for (const take of Object.values(MEASURES)) values.push(await take(way, child?.pid));
    return values;
  } finally {
    if (child?.kill()) await once(child, 'exit');
  }
}

async function compareProxies(pids) {
  const pin = (cores) => pids.forEach((pid) => execFileSync('taskset', ['-apc', cores, String(pid)]));
  pin('0');
  const rounds = await repeat(ROUNDS, async () => {
    const columns = [];
    for (const prepare of Object.values(PROXIES)) columns.push(await measure(prepare));
    return columns;
  });
  pin('0,1');
  printHeading(Object.keys(PROXIES));
  Object.keys(MEASURES).forEach((title, row) =>
    printRow([title, ...Object.keys(PROXIES).map((_, column) => median(rounds.map((it) => it[column][row])))]),
  );
}

/** Outside the box, dsh has only the rows that choose the model, and its own sandbox for commands. */
async function compareTurns() {
  const root = process.env.DSH_AIRLOCK_ROOT;
  const local = { api: 'openai-completions', baseURL: `https://localhost:${FAR}/v1`, apiKeyEnv: 'LOCAL_API_KEY', models: [{ id: 'fake' }] };
  const patch = user.write('model.yaml', JSON.stringify([
    { id: 'llm-pi-ai', config: { providers: { local } } },
    { id: 'agent-default-model', config: { provider: 'local', model: 'fake' } },
  ]));
  user.writeAllowlist({ allow: [{ host: MODEL_HOST, to: `127.0.0.1:${FAR}` }], upstream: { ca: authority.file } });
  const dsh = [realpathSync(join(root, 'dsh/node_modules/.bin/dsh')), '--profile', 'headless', '--patch', patch];
  const outside = (task) => user.run(join(root, 'node'), [...dsh, task], { env: { LOCAL_API_KEY: 'none', NODE_EXTRA_CA_CERTS: authority.file } });
  const inside = (task) => user.turn(task, ['--model', 'local/fake', '--base-url', `https://${MODEL_HOST}/v1`]);
  const time = async (run, command) => {
    const start = performance.now();
    const output = outputOf(await run(calling(...Array.from({ length: 10 }, (_, step) => shell(`${command} step-$((${step} + 1))`)))));
    assert.ok(output.includes(GREETING) && output.includes('step-10'), output);
    return performance.now() - start;
  };

  printHeading(['Outside (ms)', 'In the box (ms)', 'In the box ÷ outside']);
  const print = (title, [unboxed, boxed]) => printRow([title, unboxed, boxed, boxed / unboxed]);
  const quick = (await repeat(ROUNDS + 3, async () => [await time(outside, 'echo'), await time(inside, 'echo')])).slice(1);
  print('A turn of ten commands that end at once', [0, 1].map((column) => median(quick.map((it) => it[column]))));
  // Both mostly sleep, so they share the time, out of step.
  const slow = 'sleep 5; echo';
  print('A turn of ten commands of 5 s', await Promise.all([time(outside, slow), sleep(2000).then(() => time(inside, slow))]));
}

try {
  const { key, cert } = authority.issue(['localhost', MODEL_HOST]);
  user.write('work/host.pem', cert + key);
  user.write('work/root.pem', authority.pem);
  const host = user.start(process.execPath, [join(import.meta.dirname, 'host.mjs'), NEAR, FAR, user.fakes.port].map(String));
  await host.printed('stdout', /ready/);

  const wants = (table) => process.argv.length === 2 || process.argv.includes(table);
  if (wants('proxies')) await compareProxies([process.pid, host.child.pid]);
  if (wants('turns')) await compareTurns();
} finally {
  for (const cleanup of cleanups.reverse()) await cleanup();
}
