// A developer at a company: a private registry that wants a token, under the company's own root certificate.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

import { createBoxUser } from '../e2e/support/box.mjs';
import { createAuthority } from '../e2e/support/certificates.mjs';
import { wholeFile } from '../e2e/support/cleanup.mjs';
import { startHttpOrigin } from '../e2e/support/origins.mjs';
import { outputOf } from '../e2e/support/programs.mjs';
import { temporaryFolder } from '../e2e/support/user.mjs';

export const HOST = 'packages.corp.test';
export const SITE = `https://${HOST}`;
export const TOKEN = 'real-7f3a9c1e5b2d48f6a0c4';
export const authority = createAuthority(wholeFile);
const certificate = authority.issue(HOST);

export const digest = (bytes, hash = 'sha256', form = 'hex') => createHash(hash).update(bytes).digest(form);

export function writeAll(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: String(content).startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** The bytes of an archive of `files`, a map from names to contents. `kind` is 'tgz' or 'zip'. */
export function pack(t, kind, files) {
  const cwd = temporaryFolder(t);
  const zip = 'import sys, zipfile\nwith zipfile.ZipFile("out", "w") as z: [z.write(n) for n in sys.argv[1:]]';
  const [program, ...first] = kind === 'zip' ? ['python3', '-c', zip] : ['tar', 'czf', 'out'];
  writeAll(cwd, files);
  execFileSync(program, [...first, ...Object.keys(files)], { cwd });
  return readFileSync(join(cwd, 'out'));
}

/** What a registry of npm's kind serves for one package. */
export function npmPackage(t, name, site = `${SITE}/npm`) {
  const manifest = { name, version: '1.0.0', bin: { greet: 'greet' } };
  const tarball = pack(t, 'tgz', {
    'package/package.json': JSON.stringify(manifest),
    'package/index.js': 'module.exports = 42;',
    'package/greet': '#!/usr/bin/env node\nconsole.log(require("./index.js"));',
  });
  const dist = { tarball: `${site}/${name}/-/1.0.0.tgz`, shasum: digest(tarball, 'sha1') };
  const time = { '1.0.0': '2020-01-01T00:00:00.000Z' };
  const index = { name, time, 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': { ...manifest, dist } } };
  return { [`/npm/${name}`]: JSON.stringify(index), [`/npm/${name}/-/1.0.0.tgz`]: tarball };
}

export function serveFiles(served, { url }, response) {
  const content = served[decodeURIComponent(url)];
  if (String(content).startsWith('<')) response.setHeader('content-type', 'text/html');
  response.writeHead(content === undefined ? 404 : 200).end(content);
}

/**
 * `served` maps the registry's paths to contents. `home` and `project` are files. With a `login`, the registry takes
 * only that Authorization header, and the token is imported from `home`. Either way the proxy inspects each request.
 */
export async function createDeveloper(t, { served, login, home = {}, project = {}, env = {} }) {
  const respond = (request, response) =>
    login && request.headers.authorization !== login
      ? response.writeHead(401, { 'www-authenticate': 'Basic realm="corp"' }).end()
      : serveFiles(served, request, response);
  const registry = await startHttpOrigin(t, { certificate, respond });
  const user = createBoxUser(t);
  const rule = { host: HOST, to: registry.address, methods: ['GET', 'HEAD'] };

  Object.assign(user.env, { NODE_EXTRA_CA_CERTS: user.write('corp-root.pem', authority.pem), ...env });
  user.writeAllowlist({ allow: [rule] });
  writeAll(user.home, home);
  writeAll(user.workspace, project);
  if (login) outputOf(await user.launcher(['--import-key', HOST]));

  /** Runs a script in the box, which must print `expected`, ask no other host, and not find the token. */
  async function passes(script, expected) {
    const search = `! { env; grep -rsa '' "$HOME"/.[a-z]*rc* "$HOME"/.config "$HOME"/.m2/*.xml "$HOME"/.cargo/*.toml "$NETRC"; } | grep ${TOKEN.slice(1)}`;
    assert.match(await user.inBox(`{\n${script}\n} 2>&1\n${search}`), expected);
    assert.deepEqual([...new Set(user.lastRecords().flatMap(({ host }) => host ?? []))], [HOST]);
  }
  return Object.assign(user, { registry, passes });
}

export const basic = (name) => `Basic ${btoa(`${name}:${TOKEN}`)}`;
