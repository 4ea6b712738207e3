// The answer in words: the verdict, the vote as bars, and the neighbors.
import { formatDistance, formatPercent } from '../report/words.ts';
import type { Answer, Neighbor } from './answers.ts';
import { byId, element, tinted } from './dom.ts';
import type { Palette } from './palette.ts';
import type { View } from './view.ts';

const MOST_BARS = 8;
/** The characters that fit on a line of the verdict's large type, and on one of properties. */
const [HEADLINE, LINE] = [14, 44];

const textOf = (value: unknown) => (typeof value === 'object' ? JSON.stringify(value) : String(value));

/** A neighbor's rank, ringed in its label's color. */
export function pinOf({ label }: Neighbor, at: number, palette: Palette): HTMLElement {
  return tinted(element('span', { className: 'pin' }, String(at + 1)), palette.colorOf(label));
}

function verdictOf({ label, confidence = 0, tie, neighbors }: Answer, view: View): [headline: string, reason: string] {
  const count = neighbors.length;
  if (count === 0 && view.maxDistance !== undefined) {
    return [
      'Nothing in range',
      `No ${view.filter && 'matching '}place within ${formatDistance(view.maxDistance, 'metres')}. Widen the range or move the marker.`,
    ];
  }
  if (count === 0)
    return [
      'No neighbors',
      view.label ? `No ${view.filter && 'matching '}place has a ${view.label}.` : 'No place matches.',
    ];
  const few = count < view.k ? ` No more ${view.maxDistance === undefined ? 'qualify' : 'are in range'}.` : '';
  if (label == null)
    return [
      formatDistance(neighbors[0].distance, 'metres'),
      `to the nearest place. Choose a label to see a vote.${few}`,
    ];
  if (count === 1 && neighbors[0].geometry.type !== 'Point') {
    const { distance } = neighbors[0];
    return [label, distance === 0 ? 'is at the marker.' : `is nearest, ${formatDistance(distance, 'metres')} away.`];
  }
  if (tie) return [label, `wins by being nearer.${few}`];
  if (view.weights !== 'uniform') return [label, `has ${formatPercent(confidence)} of the weight.${few}`];
  return [
    label,
    count === 1 ? `has the only vote.${few}` : `wins with ${Math.round(confidence * count)} of ${count} votes.${few}`,
  ];
}

function barOf(label: string, share: number, color: string): HTMLElement {
  const bar = tinted(element('span', { className: 'bar' }), color);
  bar.style.setProperty('--share', `${100 * share}%`);
  return element(
    'li',
    {},
    element('span', { className: 'clipped', title: label }, label),
    bar,
    element('span', {}, formatPercent(share)),
  );
}

/** One line, which opens to all of them if they don't fit. */
function propertiesOf(entries: [name: string, value: unknown][]): HTMLElement {
  const line = entries.map(([name, value]) => `${name} ${textOf(value)}`).join(' · ');
  if (line.length <= LINE) return element('small', {}, line);
  const list = element('dl');
  const ontoggle = () =>
    list.replaceChildren(
      ...entries.flatMap(([name, value]) => [element('dt', {}, name), element('dd', {}, textOf(value))]),
    );
  return element('details', { ontoggle }, element('summary', { className: 'clipped' }, line.slice(0, 2 * LINE)), list);
}

function rowOf(neighbor: Neighbor, at: number, view: View, palette: Palette): HTMLElement {
  const { id, properties, distance } = neighbor;
  const title = ['name', 'Name', 'NAME', 'title'].find((name) => properties[name] && name !== view.label);
  const details = Object.entries(title ? { ...properties, id } : properties).filter(
    ([name, value]) => value !== null && name !== title && name !== view.label,
  );
  const row = element(
    'li',
    {},
    pinOf(neighbor, at, palette),
    element('b', { className: 'clipped' }, title ? textOf(properties[title]) : `Item ${id}`),
    element('span', { className: 'clipped tag' }, view.label && String(neighbor.label)),
    element('span', { className: 'distance' }, formatDistance(distance, 'metres')),
    propertiesOf(details),
  );
  row.dataset.id = id;
  return row;
}

export function showAnswer(answer: Answer, view: View, palette: Palette): void {
  const { votes = [], neighbors, tie } = answer;
  const [headline, reason] = verdictOf(answer, view);
  const verdict = [
    element('strong', { className: votes.length > 0 && headline.length > HEADLINE ? 'long' : '' }, headline),
    tie ? element('mark', {}, 'Tie') : '',
    element('span', {}, reason),
  ];
  // A screen reader says it again whenever it is replaced.
  if (byId('verdict').textContent !== headline + (tie ? 'Tie' : '') + reason)
    byId('verdict').replaceChildren(...verdict);
  const bars = votes.slice(0, MOST_BARS).map(({ label, share }) => barOf(label, share, palette.colorOf(label)));
  const rest = votes.slice(MOST_BARS);
  if (rest.length > 0)
    bars.push(
      barOf(
        `${rest.length} more`,
        rest.reduce((sum, { share }) => sum + share, 0),
        palette.colorOf(null),
      ),
    );
  byId('votes').replaceChildren(...bars);
  byId('neighbors').replaceChildren(...neighbors.map((neighbor, at) => rowOf(neighbor, at, view, palette)));
  byId('answer').hidden = byId('request').hidden = false;
  byId('found').hidden = neighbors.length === 0;
}

export function hideAnswer(): void {
  for (const id of ['answer', 'found', 'request']) byId(id).hidden = true;
}
