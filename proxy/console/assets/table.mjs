// The list of traffic, newest first. Only the rows in sight have nodes, however many there are.
import { byId, element, fill, hostName, showItems } from './dom.mjs';
import { countText, durationText, plural, sizeText, timeText } from './format.mjs';
import { toneOf } from './traffic.mjs';

/** @import { Row } from './traffic.mjs' */

const ROW_HEIGHT = 34;
const SPARE_ROWS = 4;
/** The bars' scale is logarithmic, from 1 ms to this. */
const LONGEST_BAR_MS = 600_000;

/** @type {(node: HTMLElement, row: Row, ms: number | undefined) => void} */
function fillRow(node, row, ms) {
  const bar = element('span.length');
  const size = (/** @type {number} */ bytes) => element('span.size', bytes ? sizeText(bytes) : '');
  bar.style.setProperty('--share', String(Math.min(1, Math.log1p(ms ?? 0) / Math.log(LONGEST_BAR_MS))));
  node.className = `row ${toneOf(row)}${row.isOpen ? ' open' : ''}`;
  fill(
    node,
    element('span.time', timeText(row.time)),
    element('span.chip', row.label),
    element('span.source', row.source),
    hostName(row.host),
    element('span.summary', row.requests > 1 && element('span.count', `${countText(row.requests)}×`), row.found ?? row.summary),
    size(row.sent),
    size(row.received),
    element('span.duration', ms !== undefined && bar, ms !== undefined && durationText(ms)),
  );
}

export class Table {
  /** @type {Row[]} Oldest first, so that arrivals move no index. */
  #rows = [];
  /** @type {Row | undefined} */
  #selected;
  /** @type {WeakMap<HTMLElement, string>} What each node shows. */
  #shown = new WeakMap();
  #viewport = byId('viewport');
  #list = byId('rows');
  #onOpen;

  /** @param {(row: Row) => void} onOpen */
  constructor(onOpen) {
    this.#onOpen = onOpen;
    this.#list.style.setProperty('--row-height', `${ROW_HEIGHT}px`);
    this.#viewport.addEventListener('scroll', () => this.#draw());
    this.#viewport.addEventListener('keydown', (event) => this.#onKey(event));
    new ResizeObserver(() => this.#draw()).observe(this.#viewport);
    byId('newest').addEventListener('click', () => this.toTop());
  }

  toTop() {
    this.#selected = undefined;
    this.#viewport.scrollTop = 0;
    this.#draw();
  }

  /**
   * Once the reader has scrolled or chosen a row, arrivals gather above what is in sight.
   * @param {Row[]} rows
   */
  show(rows) {
    const { scrollTop } = this.#viewport;
    const newest = this.#rows.at(-1)?.number ?? Infinity;
    const arrivals = rows.length - 1 - rows.findLastIndex((row) => row.number <= newest);
    const isReading = scrollTop > 0 || (this.#selected && this.#viewport.matches(':focus-visible'));

    this.#rows = rows;
    this.#list.style.height = `${rows.length * ROW_HEIGHT}px`;
    if (isReading && arrivals) this.#viewport.scrollTop = scrollTop + arrivals * ROW_HEIGHT;
    this.#draw();
  }

  #draw() {
    const { scrollTop, clientHeight } = this.#viewport;
    const count = this.#rows.length;
    const above = Math.floor(scrollTop / ROW_HEIGHT);
    const first = Math.max(0, above - SPARE_ROWS);
    const last = Math.min(count, above + Math.ceil(clientHeight / ROW_HEIGHT) + SPARE_ROWS);
    const inSight = this.#rows.slice(count - last, count - first).reverse();

    this.#list.style.paddingTop = `${first * ROW_HEIGHT}px`;
    showItems(
      this.#list,
      inSight,
      (row) => String(row.number),
      (row) => this.#createRow(row),
      (node, row) => this.#updateRow(node, row),
    );
    this.#viewport.setAttribute('aria-activedescendant', this.#selected ? `row-${this.#selected.number}` : '');
    byId('newest').hidden = above === 0;
    fill(byId('newest'), `↑ ${plural(above, 'newer row')}`);
  }

  /** @param {Row} row */
  #createRow(row) {
    const node = Object.assign(element('div'), { id: `row-${row.number}`, role: 'option' });
    node.addEventListener('click', () => {
      this.#selected = row;
      this.#draw();
      this.#onOpen(row);
    });
    return node;
  }

  /** @type {(node: HTMLElement, row: Row) => void} */
  #updateRow(node, row) {
    const ms = row.isOpen ? Math.max(0, Date.now() - row.time) : row.ms;
    const content = [row.label, row.host, row.found ?? row.summary, row.requests, row.sent, row.received, row.isOpen, ms].join();
    if (this.#shown.get(node) !== content) fillRow(node, row, ms);
    this.#shown.set(node, content);
    node.ariaSelected = String(row === this.#selected);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { clientHeight, scrollTop } = this.#viewport;
    const count = this.#rows.length;
    const page = Math.floor(clientHeight / ROW_HEIGHT);
    /** @type {Record<string, number | undefined>} */
    const steps = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: page, PageUp: -page, Home: -count, End: count };
    const step = steps[event.key];
    const index = this.#selected ? this.#rows.lastIndexOf(this.#selected) : -1;

    if (event.key === 'Escape') this.toTop();
    if (event.key === 'Enter' && this.#selected) this.#onOpen(this.#selected);
    if (event.key === 'Enter' || step) event.preventDefault();
    if (!step || count === 0) return;

    const from = index < 0 ? Math.floor(scrollTop / ROW_HEIGHT) - 1 : count - 1 - index;
    const position = Math.max(0, Math.min(count - 1, from + step));
    const top = position * ROW_HEIGHT;
    this.#selected = this.#rows[count - 1 - position];
    this.#viewport.scrollTop = Math.min(top, Math.max(scrollTop, top + ROW_HEIGHT - clientHeight));
    this.#draw();
  }
}
