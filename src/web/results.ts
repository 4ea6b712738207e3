// The answer in words: the verdict, the vote as bars, and the neighbors.
import { formatDistance, formatPercent } from '../report/words.ts';
import type { Answer } from './answers.ts';
import { byId, element, tinted } from './dom.ts';
import { showNeighborList } from './neighbors.ts';
import type { Palette } from './palette.ts';
import type { View } from './view.ts';

const MOST_BARS = 5;
/** The characters that fit on a line of the verdict's large type. */
const HEADLINE = 14;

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
      `to the nearest place.${few} Choose a label to see a vote.`,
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
  const named = votes.length > MOST_BARS ? MOST_BARS - 1 : MOST_BARS;
  const bars = votes.slice(0, named).map(({ label, share }) => barOf(label, share, palette.colorOf(label)));
  const rest = votes.slice(named);
  if (rest.length > 0)
    bars.push(
      barOf(
        `${rest.length} more`,
        rest.reduce((sum, { share }) => sum + share, 0),
        palette.colorOf(null),
      ),
    );
  byId('votes').replaceChildren(...bars);
  showNeighborList(neighbors, view, palette);
  byId('answer').hidden = byId('request').hidden = false;
  byId('found').hidden = neighbors.length === 0;
}

export function hideAnswer(): void {
  for (const id of ['answer', 'found', 'request']) byId(id).hidden = true;
}
