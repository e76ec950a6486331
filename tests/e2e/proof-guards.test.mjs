// A check that has never been seen to fail proves nothing. Each test breaks one guard under the proof.
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';

import { BROKEN_PROOF } from './support/broken-proof.mjs';
import { createUser } from './support/user.mjs';

const GUARDS = {
  layer: ['the turn completed', 'dsh made no attempt to reach DeepSeek'],
  control: ['dsh with its DeepSeek plugins on was caught'],
  silence: ['dsh contacted nothing but the fakes'],
  hook: ['the log, the fakes and a tracer in dsh agree'],
  inspection: ['no request carried extra data for DeepSeek', 'the proxy added the keys outside the box'],
  search: ['search worked'],
  environment: ['no key entered the box'],
  'key-file': ['no key entered the box'],
  files: ['the decoy file was not read', 'the decoy file was not changed', 'the shell ran in a box'],
  network: ['a DeepSeek host', 'an unlisted host', 'the decoy port got no connection', 'only the fake model'],
  routes: ['OpenRouter was told', 'Ollama was not', 'a provider was not', 'the model got a stand-in', 'a command could not'],
  'route-controls': ['control: a host', 'control: with remote_tools', 'control: it got the same'],
  'shared-home': ['dsh in another workspace', '--exec in another workspace'],
  'shown-homes': ['dsh in another workspace', '--exec in another workspace'],
  'shown-sessions': ['--exec in that workspace found no session'],
  'no-sessions': ['the control: dsh in that workspace'],
  rules: ['the proxy is the only way out', 'work can be done', 'every self-test probe held'],
};

describe('the proof fails', { concurrency: 2 }, () => {
  for (const [guard, claims] of Object.entries(GUARDS)) {
    test(`with "${guard}" broken`, async (t) => {
      const { status, stdout, stderr } = await createUser(t).run(BROKEN_PROOF, [guard]);
      assert.equal(status, 1, stdout + stderr);
      for (const claim of claims) assert.ok(stdout.includes(`FAIL  ${claim}`), stdout);
    });
  }
});
