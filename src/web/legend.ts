import { formatCount } from '../report/words.ts';
import { byId, element, tinted } from './dom.ts';
import { GRAY, type Palette } from './palette.ts';

const MOST_ENTRIES = 8;
let shown = '';

/** `labels` are those in view. Pointing at one, or focusing it, calls `spotlight`. */
export function showLegend(
  title: string,
  labels: string[],
  palette: Palette,
  spotlight: (label?: string) => void,
): void {
  const colored = labels
    .filter((label) => palette.colorOf(label) !== GRAY)
    .slice(0, MOST_ENTRIES)
    .sort();
  const others = labels.length - colored.length;
  // Drawing the same again would take the focus from an entry.
  const content = JSON.stringify([title, others, colored.map((label) => [label, palette.colorOf(label)])]);
  if (content === shown) return;
  shown = content;
  spotlight();
  const swatch = (color: string) => tinted(element('span', { className: 'swatch' }), color);
  const entries = colored.map((label) => {
    const [on, off] = [() => spotlight(label), () => spotlight()];
    const events = { onmouseenter: on, onfocus: on, onmouseleave: off, onblur: off };
    return element(
      'li',
      { tabIndex: 0, title: label, ...events },
      swatch(palette.colorOf(label)),
      element('span', { className: 'clipped' }, label),
    );
  });
  if (others > 0) entries.push(element('li', { className: 'muted' }, swatch(GRAY), `${formatCount(others)} more`));
  byId('legend').hidden = labels.length === 0;
  byId('legend-title').textContent = `${title} in view`;
  byId('legend-labels').replaceChildren(...entries);
}
