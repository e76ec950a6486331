// A dsh plugin. It adds to a command's result what the box refused it, and what cures that. The proxy knows of hosts
// and ports (proxy/session/refusal_notes.h). A missing path leaves no trace, so there we go by the command's words.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { get } from 'node:http';
import { homedir, tmpdir } from 'node:os';
import { json } from 'node:stream/consumers';

export const name = 'airlock-refusals';
export const inject = ['tools'];

const COMMAND_TOOLS = ['bash', 'job_output'];
const TIMEOUT_MS = 2000;
const LINES_READ = 200;
const LINE_LIMIT = 1000;
const PATH = /(?<![\w.:/~-])\/[\w.@+-]+(\/[\w.@+-]+)+/g;
const SOCKET = /\.s\.PGSQL\.\d+$|\.sock(et)?$/;
const LOCAL_PORT = /(?:localhost|127\.0\.0\.1|::1)\D{0,30}?(?:\(.*?\), )?(?::|port )(\d{2,5})\b/;
const LISTENING = /\b(listen|bind)\b|SocketException/i;
const SHARED_TEMP = /^(\/private)?(\/var)?\/tmp\//;

/** @typedef {{notes: string[], allowLocal?: string}} Answer */

/** @param {string} line */
function foreignPaths(line) {
  const own = [process.cwd(), homedir(), tmpdir(), '/proc', '/dev'];
  return (line.match(PATH) ?? []).filter((path) => !own.some((folder) => path.startsWith(`${folder}/`)));
}

/**
 * For a line of a failed command's output that matches, each may give a hint.
 * @type {[RegExp, (line: string, answer: Answer) => string | undefined][]}
 */
const HINTS = [
  [
    /No such file or directory|ENOENT|Operation not permitted|EPERM|Permission denied|EACCES|Cannot connect|Can't connect/i,
    (line) => {
      const socket = foreignPaths(line).find((path) => SOCKET.test(path));
      if (socket) return `The box has none of this machine's sockets. If ${socket} is one, the user can start dsh-airlock with --socket ${socket}`;
      if (/not permitted|EPERM/.test(line) && foreignPaths(line).some((it) => SHARED_TEMP.test(it))) return 'On macOS the box cannot use /tmp or /var/tmp, which other programs share. Use $TMPDIR.';
      const path = foreignPaths(line).findLast((it) => !/^\/(tmp|usr|s?bin|lib\d*)\//.test(it) && !existsSync(it));
      return path && `The box sees little beyond the workspace. If ${path} exists outside it, the user can start dsh-airlock with --read ${path}`;
    },
  ],
  [
    /Read-only file system|EROFS/,
    (line) => {
      const path = foreignPaths(line).at(-1);
      return path && `The box cannot write ${path}. Write in the workspace instead, or the user can allow write for its folder in permissions.yaml.`;
    },
  ],
  [
    /Permission denied \(publickey|connection to your authentication agent/,
    () => "The box has none of the user's ssh keys. To lend it their agent, the user can start dsh-airlock with --ssh-agent",
  ],
  [
    // The proxy learns of this too, but from Seatbelt's reports, which may come late or never.
    /Operation not permitted|EPERM/i,
    (line, { notes }) =>
      LISTENING.test(line) && !notes.some((note) => note.includes('--local-servers'))
        ? 'On macOS a command can listen on a free port only if the user starts dsh-airlock with --local-servers'
        : undefined,
  ],
  [
    /Connection refused|ECONNREFUSED|(Couldn't|Could not) connect to server|Operation not permitted|EPERM/,
    (line, { allowLocal }) => {
      const port = LISTENING.test(line) ? undefined : LOCAL_PORT.exec(line)?.[1];
      const command = port && allowLocal?.replace('PORT', port);
      return command && `If the server on port ${port} runs outside the box, the user can run this there: ${command}`;
    },
  ],
  [
    /\bE401\b|ERR_PNPM_FETCH_401|401 (Unauthorized|Client Error)|(status code|HTTP error|got):? 401|User for \S+: /i,
    () => "The user's registry logins stay outside the box. To lend one from the next run, they can run dsh-airlock --import-key HOST, with this run's --project",
  ],
  [/MachPortRendezvousServer/, () => 'On macOS only a headless Chromium for testing can start, with --no-sandbox, and only if the user starts dsh-airlock with --local-servers'],
  [
    /ERR_CERT_AUTHORITY_INVALID/,
    () => "On macOS Chromium trusts only the keychain, and so not the proxy, which inspects this host and checks its real certificate. Use ignoreHTTPSErrors, or --ignore-certificate-errors",
  ],
];

/**
 * @param {Record<string, string>} [more] headers
 * @returns {Promise<Answer>}
 */
export async function askProxy(path = '/refusals', more = {}) {
  try {
    const { hostname, port, username, password } = new URL(`${process.env.HTTPS_PROXY}`);
    const headers = username ? { 'proxy-authorization': `Basic ${btoa(`${username}:${password}`)}` } : {};
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    // This agent dials the proxy as a server, and does not go through it.
    const [response] = await once(get({ hostname, port, path, headers: { ...headers, ...more }, signal, agent: false }), 'response');
    return { notes: [], .../** @type {object} */ (await json(response)) };
  } catch {
    return { notes: [] }; // The result must not be lost for want of a note.
  }
}

/**
 * @param {string} output
 * @param {Answer} answer
 */
export function hintsFor(output, answer) {
  const lines = output.split('\n').slice(-LINES_READ).map((line) => line.slice(0, LINE_LIMIT));
  return HINTS.flatMap(([sign, hint]) => lines.map((line) => sign.test(line) && hint(line, answer)).find(Boolean) || []);
}

/** @param {any} context */
export function apply(context) {
  /** @type {Map<unknown, Set<string>>} Commands run side by side, and each gets the notes of its time. */
  const running = new Map();

  context.on('tools/pre-execute', (/** @type {{name: string, token: unknown}} */ call, /** @type {() => unknown} */ next) => {
    if (COMMAND_TOOLS.includes(call.name)) running.set(call.token, new Set());
    return next();
  });
  context.on('tools/post-execute', async (/** @type {{name: string, token: unknown}} */ call, /** @type {{content: {text?: string}[]}} */ result, /** @type {() => Promise<any>} */ next) => {
    const notes = running.get(call.token);
    if (!notes) return next();

    const answer = await askProxy();
    for (const theirs of running.values()) answer.notes.forEach((note) => theirs.add(note));
    running.delete(call.token);

    const output = result.content.map(({ text }) => text ?? '').join('\n');
    const lines = [...notes, ...(/exit code: [1-9]/.test(output) ? hintsFor(output, answer) : [])];
    const decision = await next();
    if (!lines.length || decision.kind !== 'accept' || 'value' in decision) return decision;

    // Before the output, since dsh looks for the exit code at its end.
    const text = lines.map((line) => `[dsh-airlock] ${line}\n`).join('');
    const [first, ...rest] = decision.content ?? result.content;
    return { ...decision, content: [{ type: 'text', text: text + (first?.text ?? '') }, ...rest] };
  });
}
