// A dsh plugin for the limit tool_calls, and for `calls` and `failures` in a tool's rule. It counts from one message
// of the user's to the next. A subagent's calls count for the session that started it.
import { PROBE, probeTool, prove } from './guard.mjs';
import { askProxy } from './refusals.mjs';

export const name = 'airlock-tool-limits';
export const inject = ['tools'];

// A model that goes on calling after this many refusals would only spend tokens.
const REFUSAL_LIMIT = 10;
const FAILED_COMMAND = /\[(exit code: [1-9]\d*|killed by signal.*|timed out.*)\]\s*$/;

/**
 * @typedef {{tool: string, calls?: number, failures?: number}} Rule
 * @typedef {{calls: number, failures: number, refusal?: string}} Count
 * @typedef {{calls: number, refusals: number, byRule: Count[], told: Set<string>}} Turn
 * @typedef {{name: string, agent?: any}} Call
 */

/** @param {string} pattern in which * matches anything */
const toRegExp = (pattern) => new RegExp(`^${pattern.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*')}$`, 's');

/**
 * @param {any} context
 * @param {{calls?: number, rules: Rule[]}} config
 */
export async function apply(context, { calls = Infinity, rules }) {
  const patterns = rules.map(({ tool }) => toRegExp(tool));
  /** @type {Map<string, string>} From a subagent's session to the user's. */
  const roots = new Map();
  /** @type {Map<string, Turn>} */
  const turns = new Map();
  /** @type {WeakSet<Call>} */
  const admitted = new WeakSet();

  /** @param {any} agent */
  function rootOf(agent) {
    const { id, origin, parentSession } = agent.session.header;
    if (origin === 'subagent') roots.set(id, roots.get(parentSession) ?? parentSession);
    return roots.get(id) ?? id;
  }

  /** @param {any} agent */
  function turnOf(agent) {
    const root = rootOf(agent);
    const turn = turns.get(root) ?? { calls: 0, refusals: 0, byRule: rules.map(() => ({ calls: 0, failures: 0 })), told: new Set() };
    turns.set(root, turn);
    return turn;
  }

  /** @type {(turn: Turn, tool: string) => [Rule, Count][]} */
  const countsFor = (turn, tool) => rules.flatMap((rule, index) => (patterns[index].test(tool) ? [[rule, turn.byRule[index]]] : []));

  /** @type {(turn: Turn, tool: string) => string | undefined} */
  function findLimit(turn, tool) {
    if (turn.calls >= calls) return `tool_calls=${calls}`;
    for (const [rule, count] of countsFor(turn, tool)) {
      if (count.calls >= (rule.calls ?? Infinity)) count.refusal ??= `tool_calls=${rule.calls} for ${rule.tool}`;
      if (count.refusal) return count.refusal;
    }
  }

  context.on('agent/pre-step', (/** @type {{agent: any, messages: any[]}} */ { agent, messages }, /** @type {() => unknown} */ next) => {
    const { id } = agent.session.header;
    if (rootOf(agent) === id && messages.some(({ source }) => source.kind === 'user')) turns.delete(id);
    return turnOf(agent).refusals >= REFUSAL_LIMIT ? { kind: 'reject' } : next();
  });

  // Before the others, so that the user is not asked about a call that would be refused.
  context.on('tools/pre-execute', async (/** @type {Call} */ call, /** @type {() => unknown} */ next) => {
    if (call.name === `${PROBE}_count`) return { kind: 'deny', reason: 'it is counted' };
    if (!call.agent) return next();

    const turn = turnOf(call.agent);
    const limit = findLimit(turn, call.name);
    if (!limit) {
      turn.calls++;
      for (const [, count] of countsFor(turn, call.name)) count.calls++;
      admitted.add(call);
      return next();
    }
    turn.refusals++;
    if (turn.told.size < turn.told.add(limit).size) {
      await askProxy('/tool-limit', { limit: `${limit}: calls were refused until the next message`.replace(/[^ -~]/g, '?') });
    }
    return { kind: 'deny', reason: `dsh-airlock: this turn has hit its limit (${limit}), so the call is refused until the user's next message. Tell the user how far you got.` };
  }, { prepend: true });

  context.on('tools/post-execute', (/** @type {Call} */ call, /** @type {{content: {text?: string}[], isError?: boolean}} */ result, /** @type {() => unknown} */ next) => {
    const hasFailed = result.isError || (call.name === 'bash' && FAILED_COMMAND.test(result.content.at(-1)?.text?.slice(-200) ?? ''));
    for (const [rule, count] of admitted.has(call) ? countsFor(turnOf(call.agent), call.name) : []) {
      count.failures = hasFailed ? count.failures + 1 : 0;
      if (count.failures >= (rule.failures ?? Infinity)) count.refusal ??= `tool_calls, ${rule.failures} failures in a row for ${rule.tool}`;
    }
    return next();
  });

  await prove(context, name, { 'count tool calls': [() => probeTool(context, `${PROBE}_count`), 'it is counted'] });
}
