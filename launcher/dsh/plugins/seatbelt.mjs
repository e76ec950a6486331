// What dsh needs under Seatbelt. Node loads this before dsh, which then mounts it as a plugin.
import { constants } from 'node:fs';
import fs from 'node:fs/promises';
import http from 'node:http';
import https from 'node:https';
import { syncBuiltinESMExports } from 'node:module';

export const name = 'airlock-seatbelt';
export const inject = ['sandbox'];

/**
 * A client with an agent of its own, such as dsh's telemetry exporter, ignores the proxy's variables. Seatbelt
 * would refuse it without telling its host, so every agent is made to use the proxy.
 * @param {{Agent: typeof http.Agent}} module
 */
function proxyEveryAgent(module) {
  const withProxy = (/** @type {object} */ options) => ({ proxyEnv: process.env, ...options });

  module.Agent = new Proxy(module.Agent, {
    construct: (Agent, [options], target) => Reflect.construct(Agent, [withProxy(options)], target),
    apply: (Agent, self, [options]) => Reflect.apply(Agent, self, [withProxy(options)]),
  });
}

/**
 * Before it stores an image, dsh opens and syncs each folder above its home. To open one is to list it, which
 * the box may not. The launcher made them, and dsh has changed none.
 * @param {string} home
 */
function skipFoldersAbove(home) {
  const { open } = fs;
  const nothingToSync = /** @type {any} */ ({ async sync() {}, async close() {} });

  fs.open = (path, flags, mode) =>
    flags === constants.O_RDONLY && home.startsWith(`${path}/`)
      ? open(path, flags, mode).catch(() => nothingToSync)
      : open(path, flags, mode);
}

/**
 * dsh tells the agent of a denial when a command fails with Linux's words for one.
 * @param {{sandbox: object}} context
 */
export function apply({ sandbox }) {
  const prototype = Object.getPrototypeOf(sandbox);
  const { confine } = prototype;

  /** @param {...unknown} given */
  prototype.confine = function (...given) {
    const confined = confine.apply(this, given);
    const widen = (/** @type {any} */ it) => ({ ...it, denialSignatures: [...it.denialSignatures, 'operation not permitted'] });
    // Since 0.2 it is a promise.
    return confined instanceof Promise ? confined.then(widen) : widen(confined);
  };
}

[http, https].forEach(proxyEveryAgent);
skipFoldersAbove(`${process.env.DSH_HOME}`);
syncBuiltinESMExports();
