// How a guard proves that it is in force. The layer makes dsh's agent loop wait for a service named after each guard's
// row, so no turn starts without them all: not even on a release that only warns when a plugin fails.
import { randomUUID } from 'node:crypto';

/** No tool has a name that starts so, and the model cannot guess one. */
export const PROBE = `airlock_probe_${randomUUID().slice(0, 8)}`;

/**
 * Calls a tool as the agent would, and resolves to the text that the model would get.
 * @param {any} context
 * @param {string} name
 * @returns {Promise<string>}
 */
export async function probeTool(context, name) {
  const { content } = await context.tools.execute({ name, arguments: {}, callId: PROBE, signal: new AbortController().signal });
  return JSON.stringify(content);
}

/**
 * Offers the guard's service if each probe resolves to, or fails with, a text that holds `wanted`.
 * @param {any} context
 * @param {string} guard the id of its row
 * @param {Record<string, [probe: () => unknown, wanted: string]>} probes by what they show
 */
export async function prove(context, guard, probes) {
  for (const [claim, [probe, wanted]] of Object.entries(probes)) {
    const outcome = String(await Promise.resolve().then(probe).catch(String));
    if (!outcome.includes(wanted)) {
      throw new Error(`dsh-airlock cannot ${claim} in this release of dsh (${outcome.slice(0, 200)}); install the pinned one with dsh-airlock-get-dsh`);
    }
  }
  context.provide(guard, true);
}
