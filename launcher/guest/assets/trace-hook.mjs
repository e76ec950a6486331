// Loaded into dsh before any code of its own. Reports each connection, lookup and request on standard error,
// as "trace KIND WHAT", so that the proof can compare dsh's view with the proxy's and the fakes'.
import dgram from 'node:dgram';
import { subscribe } from 'node:diagnostics_channel';
import dns from 'node:dns';
import { writeSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import net from 'node:net';

const proxy = URL.parse(process.env.HTTPS_PROXY ?? '')?.host;

/**
 * @param {string} kind
 * @param {string} what
 */
function report(kind, what) {
  writeSync(2, `\ntrace ${kind} ${what}\n`);
}

/**
 * Has `observe` see the arguments of each call to the owner's functions whose names match.
 * @param {any} owner
 * @param {RegExp} names
 * @param {(...given: any[]) => void} observe
 */
function watch(owner, names, observe) {
  for (const name of Object.getOwnPropertyNames(owner).filter((it) => names.test(it))) {
    owner[name] = new Proxy(owner[name], {
      apply(original, self, given) {
        observe(...given);
        return Reflect.apply(original, self, given);
      },
    });
  }
}

/**
 * @param {string} method
 * @param {string} host
 * @param {string} target
 */
function reportRequest(method, host, target) {
  if (method !== 'CONNECT') report('request', `${method} ${host} ${target.split('?')[0]}`);
}

watch(net.Socket.prototype, /^connect$/, (...given) => {
  const [first, second] = given.flat();
  const options = typeof first === 'object' ? first : { port: first, host: second };
  const { host = 'localhost', port, path } = options;
  const place = path && !port ? path : `${host}:${port}`;
  report('connection', place === proxy ? 'proxy' : place);
});
watch(dgram.Socket.prototype, /^(connect|send)$/, () => report('connection', 'UDP'));
for (const owner of [dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype]) {
  watch(owner, /^(lookup|resolve|reverse)/, (name) => net.isIP(name) || report('lookup', name));
}
syncBuiltinESMExports();

subscribe('undici:request:create', (/** @type {any} */ { request }) =>
  reportRequest(request.method, new URL(request.origin).hostname, request.path),
);
subscribe('http.client.request.start', (/** @type {any} */ { request }) =>
  reportRequest(request.method, request.host, request.path),
);

report('node', process.versions.node);
// dsh withholds keys from the agent's shell, so only here can its own environment be searched for one.
report('environment', JSON.stringify(process.env));
