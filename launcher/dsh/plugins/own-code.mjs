// A dsh plugin that keeps the model's code out of dsh's own process. Code there could spend the model's key,
// rewrite sessions, and send the user's browser any page. dsh runs it in node:vm, which confines nothing.
import { PROBE, probeTool, prove } from './guard.mjs';

export const name = 'airlock-own-code';
export const inject = ['tools'];

/** The tools that take such code, and what to do instead. */
const ALTERNATIVES = new Map([
  ['workflow', 'Use the subagent tool, or run the script with the shell.'],
  ['run_code', 'Tell the user to start a session in Standard mode.'],
  ['cordis_run', 'The user can mount a plugin in cordis.patch.yml, from outside.'],
  ['plugin_manager', "The user can add a plugin from outside, with dsh-airlock, this run's --project if any, and --run plugin."],
  [`${PROBE}_code`, 'It is only a probe.'],
]);

/**
 * @param {{tools: {guard(refusal: (call: {name: string}) => string | undefined): void}}} context
 * @param {{isSetup: boolean}} config
 */
export async function apply(context, { isSetup }) {
  context.tools.guard(({ name: tool }) => {
    // --setup turns off the rows that give the agent tools, but a release may have renamed them.
    if (isSetup && !tool.startsWith(PROBE)) return 'dsh-airlock refuses every tool under --setup.';
    const alternative = ALTERNATIVES.get(tool);
    return alternative && `dsh-airlock refuses ${tool}, which would run your code inside dsh. ${alternative}`;
  });
  await prove(context, name, { 'refuse a tool': [() => probeTool(context, `${PROBE}_code`), 'dsh-airlock refuses'] });
}
