// A dsh plugin for permissions.yaml and --strict: asks before the tools that the rules name, and tells the
// agent how to ask for what the kernel refused. It enforces no path rule; the kernel does.
import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';

import { folderOf, routeFileTools } from './file-tools.mjs';
import { PROBE, probeTool, prove } from './guard.mjs';
import { askLauncher } from './launcher.mjs';

export const name = 'airlock-permissions';
export const inject = ['tools', 'fs', 'sandbox', 'sandboxPolicy', 'systemPrompt'];

const HOW_TO_ASK =
  'To ask the user for a right, run the command again with a first line such as "# ask: delete PATH". ' +
  'The rights are read, write, create, delete and execute, each with one path and on a line of its own, and ' +
  '"# ask: network". Renaming a file needs delete. sandbox_permissions does not help. ' +
  'If it is refused again, that is final.';
const REFUSED =
  /permission denied|not permitted|read-only file system|\bE(ACCES|PERM|ROFS)\b|\b403\b|dsh-airlock.*network/i;
const ESCALATION_HINT = /^\[sandbox: escalation available.*\n?/m;

/**
 * @typedef {{name: string, arguments: any, signal: AbortSignal, agent?: any}} Call
 * @typedef {{type: string, text?: string}} Block
 */

/**
 * What the launcher is to judge. The bash tool without a description is the one that keeps a shell running.
 * @param {Call} call
 * @returns {Generator<Record<string, string | boolean>>}
 */
function* messagesFor(call) {
  const { name, arguments: given } = call;
  yield { type: 'tool', name, arguments: JSON.stringify(given ?? {}) };
  if (name === 'bash' && typeof given?.command === 'string') {
    const named = resolve(folderOf(call), `${given.workdir ?? ''}`);
    const folder = existsSync(named) ? realpathSync(named) : named;
    yield { type: 'line', line: given.command, folder, is_typed: !('description' in given) };
  }
}

/**
 * dsh's own verdict comes first, and its refusal stands.
 * @param {Call} call
 * @param {() => Promise<{kind: string}>} next
 */
async function beforeTool(call, next) {
  const own = await next();
  if (call.name.startsWith(PROBE)) return call.name === `${PROBE}_rule` ? { kind: 'deny', reason: 'a rule denies it' } : own;
  for (const message of own.kind === 'deny' ? [] : messagesFor(call)) {
    const { refusal } = await askLauncher(message, call.signal);
    if (refusal) return { kind: 'deny', reason: `dsh-airlock: ${refusal}` };
  }
  return own;
}

/**
 * Whatever the exit status: some programs report a refusal and exit with 0.
 * @param {Call} call
 * @param {{content: Block[], isError?: boolean}} result
 * @param {() => Promise<{kind: string, content?: Block[], value?: unknown}>} next
 */
async function afterTool({ name }, result, next) {
  const decision = await next();
  const content = decision.content ?? result.content;
  const hasRun = ['bash', 'job_output'].includes(name) && !result.isError;
  const isRefused = hasRun && content.some(({ text }) => REFUSED.test(text ?? ''));
  if (!isRefused || decision.kind !== 'accept' || 'value' in decision) return decision;

  // dsh's page reads the exit status from the last line, so the note goes first.
  const note = `[dsh-airlock: if the sandbox refused something here: ${HOW_TO_ASK}]\n`;
  const noted = content.map((block, index) =>
    block.text === undefined
      ? block
      : { ...block, text: (index ? '' : note) + block.text.replace(ESCALATION_HINT, '') },
  );
  return { ...decision, content: noted };
}

/** @param {any} context */
export async function apply(context) {
  context.systemPrompt.section({
    name: 'airlock:permissions',
    order: 106,
    text: `The kernel holds commands to the user's permissions. Many commands ask the user by themselves. ${HOW_TO_ASK}`,
  });
  context.on('tools/pre-execute', beforeTool);
  context.on('tools/post-execute', afterTool);
  routeFileTools(context);
  await prove(context, name, {
    'apply rules to tools': [() => probeTool(context, `${PROBE}_rule`), 'a rule denies it'],
    'apply rules to file tools': [() => probeTool(context, `${PROBE}_file`), 'cannot follow'],
  });
}
