// A running `airlock-proxy serve`, and the ways into it.
import assert from 'node:assert/strict';
import { join } from 'node:path';

import { defer } from './cleanup.mjs';
import { startDns } from './dns.mjs';
import { readLog, waitForRecord } from './log.mjs';
import { connect, httpRequest } from './peer.mjs';
import { PROXY, outputOf, start } from './programs.mjs';
import { createUser, temporaryFolder } from './user.mjs';

/**
 * Starts the proxy on a free port. When the test ends it is stopped, and must exit cleanly.
 * `allowlist` is YAML text, or an object, which gets the server `proxy.dns` that answers from `zone`. `keys` maps
 * names to values that are stored first. `shell` is a command, such as a ulimit, for the shell that then becomes
 * the proxy.
 */
export async function startProxy(t, options = {}) {
  const { user = createUser(t), listen = '127.0.0.1:0', args = [], keys = {} } = options;
  const { allowlist, zone, env, shell, log = join(temporaryFolder(t), 'run.jsonl') } = options;
  const dns = await startDns(t, zone);
  if (typeof allowlist === 'string') user.writeAllowlist(allowlist);
  else if (allowlist)
    user.writeAllowlist({ ...allowlist, upstream: { dns: [dns.address], ...allowlist.upstream } });
  for (const [name, value] of Object.entries(keys)) await user.storeKey(name, value);

  const serve = [PROXY, 'serve', '--listen', listen, '--log', log, ...args];
  const [command, ...words] = shell ? ['sh', '-c', `${shell}; exec "$@"`, 'sh', ...serve] : serve;
  const program = start(t, command, words, { cwd: user.workspace, env: { ...user.env, ...env } });
  const [, address, port] = await program.printed('stderr', /listening on (\S+):(\d+)/);

  const proxy = new RunningProxy(t, { user, program, dns, log, address, port: Number(port) });
  defer(t, () => proxy.stop());
  return proxy;
}

/** Asserts that a response is a refusal with this status, and returns its message. */
export function refusalOf(response, status = 403) {
  assert.equal(response.status, status, `${response.line}\n${response.body}`);
  return JSON.parse(response.body).error.message;
}

export class RunningProxy {
  #t;
  #stopped;
  #authority;

  constructor(t, members) {
    this.#t = t;
    Object.assign(this, members);
    this.url = `http://127.0.0.1:${this.port}`;
  }

  /** Resolves to the log's records. A test that expects an unclean end names its `status` or `signal`. */
  stop({ status = 0, signal } = {}) {
    this.#stopped ??= this.program.stop(signal).then((result) => {
      if (!signal) assert.equal(result.status, status, `ended with ${result.signal}:\n${result.stderr}`);
      return this.records();
    });
    return this.#stopped;
  }

  records() {
    return readLog(this.log);
  }

  /** Waits for a record that has all of `fields`. */
  record(fields) {
    return waitForRecord(this.log, fields);
  }

  /** The certificate that the proxy's own TLS chains to, as PEM. */
  authority() {
    return (this.#authority ??= this.user.proxy(['ca']).then(outputOf));
  }

  /** The variables that a shell has after evaluating `airlock-proxy env`. */
  async clientEnvironment() {
    const exports = outputOf(await this.user.proxy(['env', '--listen', `${this.address}:${this.port}`]));
    const names = [...exports.matchAll(/^export (\w+)=/gm)].map(([, name]) => name);
    const print = `printf '%s\\0' ${names.map((name) => `"$${name}"`).join(' ')}`;
    const values = outputOf(await this.user.run('sh', ['-ec', `${exports}\n${print}`])).split('\0');
    return Object.fromEntries(names.map((name, index) => [name, values[index]]));
  }

  async residentMegabytes() {
    return outputOf(await this.user.run('ps', ['-o', 'rss=', '-p', String(this.program.child.pid)])) / 1024;
  }

  connect() {
    return connect(this.#t, this.port);
  }

  /** The proxy finds all that `act` has done at once, as after a stall. */
  async whileStopped(act) {
    this.program.child.kill('SIGSTOP');
    try {
      return await act();
    } finally {
      this.program.child.kill('SIGCONT');
    }
  }

  /** Sends CONNECT to each target, in time for a proxy of any patience. Resolves to the connections. */
  queueTunnels(...targets) {
    const queue = async (target) => {
      const peer = await this.connect();
      await peer.send(httpRequest(`CONNECT ${target}`));
      return peer;
    };
    return this.whileStopped(() => Promise.all(targets.map(queue)));
  }

  /** Sends `request` on a new connection, and reads the response. */
  async exchange(request) {
    return (await this.connect()).exchange(request);
  }

  /** A plain HTTP request. */
  get(url, headers = {}) {
    return this.exchange(httpRequest(`GET ${url}`, { Host: new URL(url).host, ...headers }));
  }

  /** Once this is answered, the proxy has acted on the time, and on what it had been sent. */
  async wake() {
    assert.equal((await this.get('http://unlisted.test/')).status, 403);
  }

  /** Sends CONNECT. Resolves to the response, with the tunnel as `peer` after a 200 and else a `body`. */
  async tryTunnel(target, headers = {}) {
    const peer = await this.connect();
    peer.send(httpRequest(`CONNECT ${target}`, { Host: target, ...headers }));
    const head = await peer.readHead();
    return head.status === 200 ? { ...head, peer } : { ...head, body: await peer.readBody(head) };
  }

  async tunnel(target, headers = {}) {
    const { peer, line, body } = await this.tryTunnel(target, headers);
    return peer ?? assert.fail(`CONNECT ${target}: ${line}\n${body}`);
  }

  /** TLS in a tunnel to HOST:PORT. Unless `options.ca` says otherwise, only the proxy itself is trusted. */
  async secureTunnel(target, options = {}) {
    const ca = options.ca ?? (await this.authority());
    const peer = await this.tunnel(target);
    return peer.startTls({ servername: target.replace(/:\d+$/, ''), ca, ...options });
  }
}
