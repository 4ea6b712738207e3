import { formatCount } from '../report/words.ts';
import { byId, element, tinted } from './dom.ts';
import { GRAY, type Palette } from './palette.ts';

/** How many of the labels that share a color are named in its tooltip. */
const MOST_SHARERS = 40;
let shown = '';

/** One entry a color, named for the first of `labels` that has it. Pointing at one, or focusing it, calls `spotlight`. */
export function showLegend(
  title: string,
  labels: string[],
  palette: Palette,
  spotlight: (label?: string) => void,
): void {
  const byColor = new Map<string, string[]>();
  for (const label of labels) {
    const color = palette.colorOf(label);
    if (!byColor.has(color)) byColor.set(color, []);
    byColor.get(color)?.push(label);
  }
  const gray = byColor.get(GRAY)?.length ?? 0;
  byColor.delete(GRAY);
  const groups = [...byColor].sort(([, [a]], [, [b]]) => a.localeCompare(b, 'en', { numeric: true }));
  // Drawing the same again would take the focus from an entry.
  const content = JSON.stringify([title, gray, groups]);
  if (content === shown) return;
  shown = content;
  spotlight();
  const swatch = (color: string) => tinted(element('span', { className: 'swatch' }), color);
  const entries = groups.map(([color, sharers]) => {
    const [label, { length }] = [sharers[0], sharers];
    const [on, off] = [() => spotlight(label), () => spotlight()];
    const events = { onmouseenter: on, onfocus: on, onmouseleave: off, onblur: off };
    return element(
      'li',
      {
        tabIndex: 0,
        title: sharers.slice(0, MOST_SHARERS).join(', ') + (length > MOST_SHARERS ? ', …' : ''),
        ...events,
      },
      swatch(color),
      element('span', { className: 'clipped' }, label),
      length > 1 ? element('small', { className: 'muted' }, `+${length - 1}`) : '',
    );
  });
  if (gray > 0) entries.push(element('li', { className: 'muted' }, swatch(GRAY), `${formatCount(gray)} more`));
  byId('legend-shared').hidden = groups.every(([, sharers]) => sharers.length === 1);
  byId('legend').hidden = labels.length === 0;
  byId('legend-title').textContent = `${title} in view`;
  byId('legend-labels').replaceChildren(...entries);
}
