// Builds the page from nodes and text. Nothing here parses markup.

/** @typedef {Node | string | false | undefined} Content */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Shows as escapes the characters that could hide or reorder their neighbours.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (it) => `\\u{${it.codePointAt(0)?.toString(16)}}`);
}

/**
 * @param {Element} parent
 * @param {Content[]} contents
 */
export function fill(parent, ...contents) {
  const nodes = contents.flatMap((it) => (typeof it === 'string' ? printable(it) : it || []));
  const isSameText = nodes.every((it) => typeof it === 'string') && nodes.join('') === parent.textContent;
  if (!isSameText) parent.replaceChildren(...nodes);
}

/**
 * @param {string} selector A tag and its classes: "span.chip.deny".
 * @param {Content[]} contents
 */
export function element(selector, ...contents) {
  const [tag, ...classes] = selector.split('.');
  const node = document.createElement(tag);
  node.classList.add(...classes);
  fill(node, ...contents);
  return node;
}

/**
 * A name that is too long loses its start, since its end says whose it is.
 * @param {string} name
 */
export function hostName(name) {
  const node = element('span.host', element('bdi', name));
  node.title = printable(name);
  return node;
}

/**
 * Keeps a keyboard user's place when the node with the focus goes. No button gets it, or a second Enter would
 * answer something else.
 * @param {Element | null} heir Without one, the traffic gets it.
 */
export function keepFocus(heir) {
  const target = heir ?? document.getElementById('viewport');
  if (!(target instanceof HTMLElement)) return;
  if (!target.hasAttribute('tabindex')) target.tabIndex = -1;
  target.focus({ preventScroll: true });
}

/**
 * Makes a list show these items. An item keeps its node, and so its focus, for as long as its key is there.
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items In an order that does not change.
 * @param {(item: Item) => string} keyOf
 * @param {(item: Item) => HTMLElement} create
 * @param {(node: HTMLElement, item: Item) => void} [update]
 */
export function showItems(list, items, keyOf, create, update) {
  const keys = new Set(items.map(keyOf));
  /** @type {Map<string, HTMLElement>} */
  const kept = new Map();
  let focusedAt = -1;
  for (const node of /** @type {HTMLElement[]} */ ([...list.children])) {
    if (keys.has(node.dataset.key ?? '')) {
      kept.set(node.dataset.key ?? '', node);
    } else {
      if (node.querySelector(':focus-visible') || node.matches(':focus-visible')) focusedAt = kept.size;
      node.remove();
    }
  }
  items.forEach((item, index) => {
    const node = kept.get(keyOf(item)) ?? create(item);
    node.dataset.key = keyOf(item);
    if (list.children[index] !== node) list.insertBefore(node, list.children[index] ?? null);
    update?.(node, item);
  });
  if (focusedAt >= 0) keepFocus(list.children[focusedAt] ?? list.lastElementChild);
}
