// A dsh plugin that keeps the model's code out of dsh's own process. Code there could spend the model's key,
// rewrite sessions, and send the user's browser any page. dsh runs it in node:vm, which confines nothing.
export const name = 'airlock-own-code';
export const inject = ['tools'];

/** The tools that take such code, and what to do instead. */
const ALTERNATIVES = new Map([
  ['workflow', 'Use the subagent tool, or run the script with the shell.'],
  ['run_code', 'Tell the user to start a session in Standard mode.'],
  ['cordis_run', 'The user can mount a plugin in cordis.patch.yml, from outside.'],
]);

/** @param {{tools: {guard(refusal: (call: {name: string}) => string | undefined): void}}} context */
export function apply(context) {
  context.tools.guard(({ name: tool }) => {
    const alternative = ALTERNATIVES.get(tool);
    return alternative && `dsh-airlock refuses ${tool}, which would run your code inside dsh. ${alternative}`;
  });
}
