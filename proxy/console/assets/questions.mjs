// Waiting questions, for the console and the bar alike.
import { choice } from './choice.mjs';
import { element, fill, hostName, keepFocus, showItems } from './dom.mjs';
import { permissionText, plural } from './format.mjs';
import { verbatim } from './verbatim.mjs';

/** @import { HostQuestion, PermissionQuestion, Question, State } from './api.mjs' */

/** @type {Record<string, string>} */
const LABELS = {
  once: 'Once',
  run: 'This run',
  results: 'Search results',
  read_only: 'Read only',
  always: 'Always',
  deny: 'Deny',
};

/**
 * @param {number} id
 * @param {Record<string, string | false | undefined>} meanings Of the replies that are offered.
 */
function createReplies(id, meanings) {
  const buttons = Object.entries(meanings).flatMap(([reply, meaning]) => {
    if (!meaning) return [];
    const button = choice(LABELS[reply], meaning, 'answer', { id: String(id), reply });
    button.classList.add(reply);
    return button;
  });
  return element('div.replies', ...buttons);
}

/** @type {(question: HostQuestion, editable: boolean) => HTMLElement} */
function createHostQuestion({ id, rule, risk, is_local, offers_results, offers_read_only }, editable) {
  const warning = is_local ? 'This is a program on your own machine' : risk && `Anyone can receive data: ${risk}`;
  return element(
    'li.question',
    element('div.subject', hostName(rule), element('span.wait'), warning && element('span.warning', warning)),
    createReplies(id, {
      once: `allow the connections that wait for ${rule}`,
      run: `until this run ends, allow ${rule}`,
      results: offers_results && `until this run ends, let dsh read the pages that its searches find, here ${rule}`,
      read_only: editable && offers_read_only && `add to the allowlist, for GET and HEAD alone, ${rule}`,
      always: editable && `add to the allowlist ${rule}`,
      deny: `until this run ends, refuse ${rule}`,
    }),
    element('div.fuse'),
  );
}

/** @type {(question: HTMLElement, isRead: boolean) => void} */
function lockUnless(question, isRead) {
  question.classList.toggle('unread', !isRead);
  for (const button of question.querySelectorAll('button')) button.disabled = !isRead && !button.matches('.deny');
}

/**
 * No host can be allowed while its name is cut off, or its warning is out of sight.
 * @param {HTMLElement} question
 */
function lockUnlessInView(question) {
  question.classList.remove('unread'); // the bar's remark on that takes room itself
  const { scrollWidth, clientWidth } = /** @type {HTMLElement} */ (question.querySelector('.host'));
  const subject = /** @type {HTMLElement} */ (question.querySelector('.subject'));
  lockUnless(question, clientWidth > 0 && scrollWidth <= clientWidth && subject.scrollWidth <= subject.clientWidth);
}

/**
 * Nothing can be granted while its text is cut off, or before its end has been in sight.
 * @param {HTMLElement} question
 */
function lockUnlessRead(question) {
  const text = /** @type {HTMLElement} */ (question.querySelector('.text'));
  const { scrollTop, clientHeight, scrollHeight, clientWidth, scrollWidth } = text;
  if (clientHeight && scrollTop + clientHeight > scrollHeight - 2) text.classList.add('ended');

  lockUnless(question, text.matches('.ended') && scrollWidth <= clientWidth && !question.querySelector('.cut'));
}

/** @param {PermissionQuestion} question */
function createPermissionQuestion(question) {
  const { id, action, subject = '', command, always } = question;
  const what = permissionText(question);
  const heading = element('p.wish', verbatim('b', action), verbatim('span', subject));
  const text = element('div.text', heading, command && verbatim('code.command', command));
  const replies = createReplies(id, {
    once: `for this command, allow ${what}`,
    always,
    deny: `refuse ${what}`,
  });
  const warning = text.querySelector('.unseen')
    ? 'Holds invisible characters'
    : !!text.querySelector('.foreign') && 'What is underlined is not ASCII';
  const remarks = element(
    'div.subject',
    element('span.wait'),
    warning && element('span.warning', warning),
    element('span.more', text.querySelector('.cut') ? 'It cannot be shown whole, or allowed' : 'Scroll to the end to allow it'),
    always && element('span.remark.rule', 'Always means: ', verbatim('span', always)),
  );
  const node = element('li.question.permission', text, remarks, replies, element('div.fuse'));

  text.tabIndex = 0;
  text.addEventListener('scroll', () => lockUnlessRead(node));
  return node;
}

/** @type {(question: HTMLElement, isOffered: boolean) => void} */
function offerOnce(question, isOffered) {
  const once = /** @type {HTMLElement} */ (question.querySelector('.once'));
  if (!isOffered && once.matches(':focus-visible')) keepFocus(question);
  once.hidden = !isOffered;
}

/** @param {Question} question */
function whoWaits(question) {
  if ('action' in question) return 'the agent is waiting';
  return question.connections ? `${plural(question.connections, 'connection')} waiting` : 'the client has stopped waiting';
}

/**
 * @param {HTMLElement} list
 * @param {Question[]} questions
 * @param {State} state
 */
export function showQuestions(list, questions, { editable, patience_ms }) {
  showItems(
    list,
    questions,
    (question) => String(question.id),
    (question) => ('action' in question ? createPermissionQuestion(question) : createHostQuestion(question, editable)),
    (node, question) => {
      const seconds = Math.ceil(question.left_ms / 1000);
      fill(node.getElementsByClassName('wait')[0], `${whoWaits(question)} · ${seconds} s to answer`);
      node.style.setProperty('--left', String(question.left_ms / patience_ms));
      if ('action' in question) return lockUnlessRead(node);
      offerOnce(node, question.connections > 0);
      lockUnlessInView(node);
    },
  );
}
