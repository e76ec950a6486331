// Connections over time, as stacked columns that end now.
import { byId, element, fill } from './dom.mjs';
import { countText, durationText, timeText } from './format.mjs';
import { toneOf } from './traffic.mjs';

/** @import { Row } from './traffic.mjs' */

const COLUMNS = 60;
const STEP_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 3 * 3600, 6 * 3600, 24 * 3600];
const VERDICTS = /** @type {const} */ (['trap', 'deny', 'failed', 'allow']);

const columns = Array.from({ length: COLUMNS }, () => element('div', ...VERDICTS.map((it) => element(`i.${it}`))));
fill(byId('columns'), ...columns);

/** @type {(rows: Row[], now: number) => void} */
export function showTimeline(rows, now) {
  const span = now - (rows[0]?.time ?? now);
  const step = 1000 * (STEP_SECONDS.find((seconds) => seconds * 1000 * (COLUMNS - 1) >= span) ?? 7 * 24 * 3600);
  const start = (Math.floor(now / step) - COLUMNS + 1) * step;
  const counts = columns.map(() => ({ allow: 0, failed: 0, deny: 0, trap: 0, note: 0 }));

  for (const row of rows) {
    const count = counts[Math.floor((row.time - start) / step)];
    if (count) count[toneOf(row)]++;
  }

  const most = Math.max(1, ...counts.map(({ allow, failed, deny, trap }) => allow + failed + deny + trap));
  counts.forEach((count, index) => {
    const { allow, failed, deny, trap } = count;
    columns[index].title =
      `${timeText(start + index * step)}: ` +
      `${countText(allow + failed)} allowed, ${countText(failed)} failed, ${countText(deny)} refused, ${countText(trap)} trapped`;
    VERDICTS.forEach((verdict, layer) => {
      const { style } = /** @type {HTMLElement} */ (columns[index].children[layer]);
      style.height = count[verdict] ? `max(3px, ${(100 * count[verdict]) / most}%)` : '0';
    });
  });
  fill(byId('timeline-start'), timeText(start));
  fill(byId('timeline-scale'), `up to ${countText(most)} in ${durationText(step).replace('.0', '')}`);
}
