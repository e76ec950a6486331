// The ways to the host. Each proxy ends TLS on both sides, checks the host's certificate, and logs each request.
import { readFileSync } from 'node:fs';

import { outputOf } from '../../tests/e2e/support/programs.mjs';

export const [NEAR, FAR, PROXY_PORT] = [8443, 9443, 3128];

/** @param {string} reuse */
const haproxy = (reuse) => (user) => {
  const listen = (port) => `
listen to-${port}
    bind 127.0.0.1:${port + 1} ssl crt host.pem alpn http/1.1
    http-request set-header Authorization "Bearer the-real-key"
    server host 127.0.0.1:${port} ssl verify required ca-file root.pem verifyhost localhost`;
  user.write('work/haproxy.conf', `
global
    nbthread 1
    maxconn 450
    log stdout format raw local0
defaults
    mode http
    log global
    option httplog
    http-reuse ${reuse}
    timeout connect 30s
    timeout client 10m
    timeout server 10m${listen(NEAR)}${listen(FAR)}
`);
  return { command: 'haproxy -db -f haproxy.conf', listens: FAR + 1, entry: (port) => port + 1 };
};

const asProxy = { listens: PROXY_PORT, entry: () => PROXY_PORT, connects: true };

/** Each prepares the user's folders. `root` reads the certificate that clients must trust, once it has started. */
export const PROXIES = {
  'No proxy': () => ({}),
  'airlock-proxy': async (user) => {
    const allow = [NEAR, FAR].map((port) => ({ host: `localhost:${port}`, key: 'BENCH_API_KEY', model_api: true }));
    user.writeAllowlist({ allow, upstream: { ca: `${user.workspace}/root.pem` } });
    await user.storeKey('BENCH_API_KEY', 'bench-key-0123456789abcdefghijklmnopqrstuvwxyz');
    const root = outputOf(await user.proxy(['ca']));
    const [, key] = /BENCH_API_KEY='?([\w-]+)/.exec(outputOf(await user.proxy(['env'])));
    return { ...asProxy, command: `airlock-proxy serve --listen 127.0.0.1:${PROXY_PORT}`, root: () => root, key };
  },
  HAProxy: haproxy('safe'),
  'HAProxy, `http-reuse always`': haproxy('always'),
  mitmproxy: (user) => ({
    ...asProxy,
    command:
      `mitmdump --listen-host 127.0.0.1 --listen-port ${PROXY_PORT} --set confdir=mitm --set stream_large_bodies=1` +
      ' --set ssl_verify_upstream_trusted_ca=root.pem',
    root: () => readFileSync(`${user.workspace}/mitm/mitmproxy-ca-cert.pem`),
  }),
};
