// The rules and answers in force, with a form to add a rule and a button to remove each of the user's own.
import { call } from './api.mjs';
import { choice, submit } from './choice.mjs';
import { byId, element, fill, hostName, keepFocus, showItems } from './dom.mjs';
import { countText, plural } from './format.mjs';

/** @import { RunAnswer, State, Verdict } from './api.mjs' */

/**
 * @typedef {object} Rule As `airlock-proxy list --json` gives it.
 * @property {Verdict} verdict
 * @property {string} rule
 * @property {'answer' | 'file' | 'preset' | 'run' | 'built-in'} origin An answer is the page's addition, as are the last two.
 * @property {string} source
 * @property {boolean} [private]
 * @property {string} [to]
 * @property {string} [key]
 * @property {string[]} [methods]
 * @property {string[]} [paths]
 * @property {string} [never_applies]
 * @property {string} [risk]
 * @property {number} [occurrence] Which of its list's entries for this rule it is, from 1.
 * @property {number} [siblings] How many rules its preset has.
 */

const SHOWN_LIMIT = 200;
const ORIGINS = ['file', 'preset', 'run', 'built-in'];

/** @param {Rule} rule */
function remarkOn(rule) {
  const origins = {
    answer: 'your answer, for this run',
    file: '',
    preset: `preset ${rule.source}`,
    run: 'for this run',
    'built-in': 'built in',
  };
  const remarks = [
    origins[rule.origin],
    rule.private && 'may be private',
    rule.to && `to ${rule.to}`,
    rule.key,
    rule.methods?.join(' '),
    rule.paths && plural(rule.paths.length, 'path'),
  ];
  return remarks.filter(Boolean).join(' · ');
}

/** @param {Rule} rule */
function createRemover({ origin, verdict, rule, source, occurrence, siblings = 0 }) {
  if (origin === 'answer') return choice('Remove', `your answer about ${rule}`, 'revoke', { rule });
  if (origin === 'preset') {
    const what = `the whole preset ${source}, with its ${plural(siblings, 'rule')}`;
    return choice('Remove preset', what, 'edit', { action: 'remove', rule: source, list: 'presets' });
  }
  // Without a dot, a host could be taken for the preset of that name.
  const name = rule.replace(/^[\w-]+$/, '$&.');
  const row = { rule: name, list: verdict, occurrence: String(occurrence) };
  return choice('Remove', `${rule}, from ${verdict}`, 'edit', { action: 'remove', ...row });
}

/** @type {(answer: RunAnswer) => Rule} */
function ruleOf({ rule, verdict, overruled_by }) {
  const never_applies = overruled_by && `does not apply while the rule ${overruled_by} decides`;
  return { rule, verdict, origin: 'answer', source: '', never_applies };
}

/** @param {Rule[]} rules In the file's order. */
function numberRules(rules) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  const keyOf = (/** @type {Rule} */ it) => (it.origin === 'file' ? `${it.verdict} ${it.rule}` : it.source);
  for (const rule of rules) counts.set(keyOf(rule), (rule.occurrence = (counts.get(keyOf(rule)) ?? 0) + 1));
  for (const rule of rules) if (rule.origin === 'preset') rule.siblings = counts.get(rule.source);
}

/** @param {{action: string, rule: string, list?: string}} edit The last one. */
function offerUndo({ action, rule, list }) {
  const what = list === 'presets' ? `the whole preset ${rule}` : `${rule} from ${list}`;
  const hadFocus = byId('undo').querySelector(':focus-visible');
  const undo = choice('Undo', `put back ${rule}`, 'edit', { action: 'undo', rule });
  byId('undo').replaceChildren(...(action === 'remove' ? [element('span.subject', `Removed ${what}.`), undo] : []));
  if (hadFocus) keepFocus(byId('rules').firstElementChild);
}

export class Allowlist {
  /** @type {Rule[]} */
  #rules = [];
  /** @type {RunAnswer[]} */
  #answers = [];
  #hash = '';
  #editable = false;
  #input = /** @type {HTMLInputElement} */ (byId('new-rule'));
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    document.addEventListener('outcome', (event) => {
      const { edit } = /** @type {CustomEvent} */ (event).detail;
      if (edit) offerUndo(edit);
      onChange();
    });
    this.#input.addEventListener('input', () => this.#draw());
    byId('add-rule').addEventListener('submit', async (event) => {
      event.preventDefault();
      const action = /** @type {HTMLSelectElement} */ (byId('new-action')).value;
      if (await submit('edit', { action, rule: this.#input.value })) this.#input.value = '';
      this.#draw();
    });
  }

  /** @param {State} state */
  async follow({ rules: hash, editable, allowlist, answers, records }) {
    const hasNewAnswers = JSON.stringify(answers) !== JSON.stringify(this.#answers);
    this.#answers = answers;
    if (hasNewAnswers) this.#draw();
    // The hash leaves out the order, by which a row is removed.
    if (hash === this.#hash && !records.some(({ event }) => event === 'reload')) return;
    this.#hash = hash;
    this.#editable = editable;
    byId('add-rule').hidden = !editable;
    byId('read-once').hidden = editable;
    fill(byId('allowlist-path'), allowlist.split('/').at(-1));
    byId('allowlist-path').title = allowlist;

    /** @type {Rule[] | undefined} */
    const rules = await call('GET', 'rules').catch(() => undefined);
    if (!rules) this.#hash = '';
    if (!rules || hash !== this.#hash) return;
    numberRules(rules);
    this.#rules = rules.sort((a, b) => ORIGINS.indexOf(a.origin) - ORIGINS.indexOf(b.origin));
    this.#draw();
  }

  /** @param {Rule} rule */
  #createRule(rule) {
    const warning = rule.never_applies ?? rule.risk;
    const remark = remarkOn(rule);
    const isSaved = rule.origin === 'file' || rule.origin === 'preset';
    return element(
      `li.item.${rule.verdict}`,
      element('span.chip', rule.verdict),
      element(
        'div.subject',
        hostName(rule.rule),
        remark && element('span.remark', remark),
        warning && element('span.warning', warning),
      ),
      (isSaved ? this.#editable : rule.origin === 'answer') && createRemover(rule),
    );
  }

  // What is typed also narrows the list, so that any of a long one can be found.
  #draw() {
    const typed = this.#input.value.trim().toLowerCase();
    const matches = [...this.#answers.map(ruleOf), ...this.#rules].filter(({ rule }) => rule.includes(typed));
    const shown = new Map(matches.slice(0, SHOWN_LIMIT).map((rule) => [JSON.stringify({ ...rule, line: 0 }), rule]));
    const rest = matches.length - SHOWN_LIMIT;
    showItems(
      byId('rules'),
      [...shown],
      ([key]) => key,
      ([, rule]) => this.#createRule(rule),
    );
    fill(byId('more-rules'), rest > 0 ? `and ${countText(rest)} more; type above to find one` : '');
    this.#onChange();
  }
}
