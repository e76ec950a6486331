// Buttons that change what the box may reach. The box decides when they appear and move, and could slip one
// under a click that was meant for another; so each does nothing until it has stood still for a moment.
import { call } from './api.mjs';
import { element, printable } from './dom.mjs';

/** @typedef {'answer' | 'edit' | 'revoke'} Path */

const SETTLE_MS = 500;

/** @type {WeakMap<HTMLElement, {place: string, timer: number}>} */
const places = new WeakMap();

/** Call it after any change to the page. */
export function disarmMovedChoices() {
  for (const button of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll('.choice'))) {
    const place = `${button.offsetLeft},${button.offsetTop}`;
    const before = places.get(button);
    if (before?.place === place) continue;
    clearTimeout(before?.timer);
    button.ariaDisabled = 'true';
    places.set(button, { place, timer: window.setTimeout(() => (button.ariaDisabled = null), SETTLE_MS) });
  }
}

/**
 * Asks the proxy for a change. What it says goes to the document as an "outcome" event, whose detail is
 * {notes, isFailure, edit}, the last being the parameters of an edit that was made.
 * @param {Path} path
 * @param {Record<string, string>} parameters
 * @returns {Promise<boolean>} Whether it was done.
 */
export async function submit(path, parameters) {
  const detail = await call('POST', path, parameters).catch((error) => ({
    notes: [error.cause ? error.message : 'the proxy does not answer; the run may have ended'],
    isFailure: true,
  }));
  if (path === 'edit' && !detail.isFailure) detail.edit = parameters;
  document.dispatchEvent(new CustomEvent('outcome', { detail }));
  return !detail.isFailure;
}

/**
 * @param {string} label
 * @param {string} description For a tooltip and a screen reader.
 * @param {Path} path
 * @param {Record<string, string>} parameters
 */
export function choice(label, description, path, parameters) {
  const button = element('button.choice', label);
  button.title = button.ariaLabel = printable(`${label}: ${description}`);
  button.ariaDisabled = 'true';
  button.addEventListener('click', async () => {
    if (button.ariaDisabled || button.ariaBusy) return;
    button.ariaBusy = 'true';
    await submit(path, parameters);
    button.ariaBusy = null;
  });
  return button;
}
