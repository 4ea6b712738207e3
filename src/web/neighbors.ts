// The list of neighbors. A row stays the same element while its item is listed, so it stays unfolded and keeps the focus.
import { formatDistance } from '../report/words.ts';
import type { Neighbor } from './answers.ts';
import { byId, element, tinted } from './dom.ts';
import type { Palette } from './palette.ts';
import type { View } from './view.ts';

/** The characters that fit on a line of properties. */
const LINE = 44;

type Entries = [name: string, value: unknown][];

const textOf = (value: unknown) => (typeof value === 'object' ? JSON.stringify(value) : String(value));

/** A neighbor's rank, ringed in its label's color. */
export function pinOf({ label }: Neighbor, at: number, palette: Palette): HTMLElement {
  return tinted(element('span', { className: 'pin' }, String(at + 1)), palette.colorOf(label));
}

/** One line, which opens to all of them if they don't fit. `before` is what the row had. */
function propertiesOf(entries: Entries, before: Element | null): HTMLElement {
  const line = entries.map(([name, value]) => `${name} ${textOf(value)}`).join(' · ');
  const kept = before instanceof HTMLDetailsElement ? before : undefined;
  if (line.length <= LINE && !kept?.open) return element('small', {}, line);
  const details = kept ?? element('details', {}, element('summary', { className: 'clipped' }), element('dl'));
  const [summary, list] = details.children;
  const fill = () => {
    const terms = entries.flatMap(([name, value]) => [element('dt', {}, name), element('dd', {}, textOf(value))]);
    if (list.textContent !== terms.map(({ textContent }) => textContent).join('')) list.replaceChildren(...terms);
  };
  summary.textContent = line.slice(0, 2 * LINE);
  details.ontoggle = fill;
  if (details.open) fill();
  return details;
}

function fillRow(row: HTMLElement, neighbor: Neighbor, at: number, view: View, palette: Palette): void {
  const { id, properties, distance } = neighbor;
  const title = ['name', 'Name', 'NAME', 'title'].find((name) => properties[name] && name !== view.label);
  const entries = Object.entries(title ? { ...properties, id } : properties).filter(
    ([name, value]) => value !== null && name !== title && name !== view.label,
  );
  const cells = [
    pinOf(neighbor, at, palette),
    element('b', { className: 'clipped' }, title ? textOf(properties[title]) : `Item ${id}`),
    element('span', { className: 'clipped tag' }, view.label && String(neighbor.label)),
    element('span', { className: 'distance' }, formatDistance(distance, 'metres')),
    propertiesOf(entries, row.lastElementChild),
  ];
  for (const [column, cell] of cells.entries()) {
    const before = row.children[column];
    if (!before) row.append(cell);
    else if (!before.isEqualNode(cell)) before.replaceWith(cell);
  }
  row.dataset.id = id;
}

export function showNeighborList(neighbors: Neighbor[], view: View, palette: Palette): void {
  const list = byId('neighbors');
  const focused = document.activeElement as HTMLElement;
  const rows = new Map(Array.from(list.children as Iterable<HTMLElement>, (row) => [row.dataset.id, row]));
  const ids = new Set(neighbors.map(({ id }) => id));
  for (const [id, row] of rows) if (!ids.has(id as string)) row.remove();
  for (const [at, neighbor] of neighbors.entries()) {
    const row = rows.get(neighbor.id) ?? element('li');
    fillRow(row, neighbor, at, view, palette);
    if (list.children[at] !== row) list.insertBefore(row, list.children[at] ?? null);
  }
  // A row that changes its rank loses the focus on the way.
  if (list.contains(focused) && focused !== document.activeElement) focused.focus({ preventScroll: true });
}
