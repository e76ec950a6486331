// The GitHub Action's steps and the docs' GitLab job, run as their runners would. CMake is a stand-in that
// installs the finished build.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { test } from 'node:test';

import { outputOf } from '../e2e/support/programs.mjs';
import { SOURCE, createMachine } from './machine.mjs';

const yaml = createRequire(join(process.env.DSH_AIRLOCK_ROOT, 'dsh/'))('yaml');
const action = yaml.parse(readFileSync(join(SOURCE, 'action.yml'), 'utf8'));
const pages = ['docs/egress-tests.md', 'docs/how-to/ci.md'].map((page) => readFileSync(join(SOURCE, page), 'utf8'));
const examples = [...pages.join('').matchAll(/```yaml\n([^]*?)```/g)];

function createRunner(t) {
  const machine = createMachine(t);
  const temp = join(machine.home, 'runner temp');
  mkdirSync(temp);
  for (const tool of ['apt-get', 'sudo', 'npm']) machine.provide(tool, 'exit 1');
  machine.provide('sysctl', 'echo 0');
  machine.provideCmake();
  const shell = (script, env) =>
    machine.run('/bin/bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', script], {
      PATH: `${machine.home}/bin:${process.env.PATH}`,
      ...env,
    });

  /** Resolves to the last step's result, with the job's `summary`. */
  async function useAction(inputs, RUNNER_ENVIRONMENT = 'github-hosted') {
    const fill = (text) => text.replace(/\$\{\{ inputs\.(\S+) }}/g, (_, name) => inputs[name] ?? action.inputs[name].default);
    const GITHUB_STEP_SUMMARY = machine.write('summary', '');
    const runner = { RUNNER_TEMP: temp, RUNNER_ENVIRONMENT, GITHUB_ACTION_PATH: SOURCE, GITHUB_PATH: machine.write('path', '') };
    let result = { status: 0 };
    for (const step of action.runs.steps) {
      if (result.status !== 0) break;
      const env = Object.fromEntries(Object.entries(step.env ?? {}).map(([name, value]) => [name, fill(value)]));
      const folder = fill(step['working-directory'] ?? '.');
      result = await shell(`cd "${folder}"\n${fill(step.run)}`, { ...runner, GITHUB_STEP_SUMMARY, ...env });
    }
    return { ...result, summary: readFileSync(GITHUB_STEP_SUMMARY, 'utf8') };
  }
  return { ...machine, temp, shell, useAction };
}

test('the action installs without dsh, passes or fails the job, and writes its summary', async (t) => {
  const runner = createRunner(t);
  const odd = { file: "it's $(touch ran).yaml", junit: 'the results.xml', 'working-directory': 'app' };
  const tools = [runner.write('my tools/one', ''), runner.write('my tools/two', '')];
  runner.write('work/egress.yaml', `tests: [{run: "cat '${tools.join("' '")}'", only: []}]`);
  runner.write(`work/app/${odd.file}`, `tests: [{run: "echo '##[error]x'; curl http://a.example/; no-such-tool", only: []}]`);

  const passed = await runner.useAction({ read: `${tools.join('\n')}\n` });
  outputOf(passed);
  assert.match(passed.summary, /^## Passed: 1 of 1 /);
  assert.equal(readFileSync(join(runner.home, 'path'), 'utf8'), `${runner.temp}/dsh-airlock/bin\n`);

  const failed = await runner.useAction(odd);
  assert.match(failed.summary, /^## Failed[^]*attempted a.example.*show its folder with --read/);
  assert.match(failed.stdout, /^::stop-commands::(\w{32})\n[^]*\| ##\[error]x\n[^]*^::\1::\n$/m);
  assert.match(readFileSync(join(runner.workspace, 'app', odd.junit), 'utf8'), /<failure /);
  assert.deepEqual([failed.status, existsSync(join(runner.workspace, 'app/ran'))], [1, false]);

  const bad = await runner.useAction({ file: 'gone.yaml' });
  assert.match(bad.summary, /could not be run\n\n {4}dsh-airlock: cannot read gone.yaml/);
  assert.equal(bad.status, 2);
  assert.deepEqual([runner.callsOf('cmake --install').length, runner.callsOf('npm')], [1, []]);
});

test("the action changes AppArmor on GitHub's machines alone", async (t) => {
  const runner = createRunner(t);
  runner.provide('sysctl', 'echo 1');
  for (const program of ['dsh-airlock', 'dsh-airlock-apparmor']) runner.provide(`${runner.temp}/dsh-airlock/bin/${program}`);

  outputOf(await runner.useAction({}, 'self-hosted'));
  assert.equal(runner.callsOf('dsh-airlock-apparmor').length, 0);
  outputOf(await runner.useAction({}));
  assert.equal(runner.callsOf('dsh-airlock-apparmor').length, 1);
});

test("the GitLab job runs the docs' first example, and leaves the report that it names", async (t) => {
  const runner = createRunner(t);
  const { script, artifacts } = examples.map(([, text]) => yaml.parse(text)).find((file) => file.egress).egress;
  runner.write('work/egress.yaml', examples[0][1]);
  runner.write('work/allowlist.yaml', 'presets: [anthropic]');
  runner.write('work/package.json', '{"scripts": {"test": "true"}}');
  runner.write('work/.npmrc', 'update-notifier=false');
  runner.write('work/Makefile', 'deps:\n\tcurl -s https://github.com/ || true\n');
  runner.remove('npm');
  mkdirSync(join(runner.workspace, 'tools'));
  symlinkSync(SOURCE, join(runner.workspace, 'tools/dsh-airlock'));

  assert.match(outputOf(await runner.shell(script.join('\n'))), /^3 passed, 0 failed$/m);
  assert.match(readFileSync(join(runner.workspace, artifacts.reports.junit), 'utf8'), /tests="3" failures="0"/);
});
