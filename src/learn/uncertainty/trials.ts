// Makes the examples that uncertainty is learned from: places that are predicted from the others, across gaps.
import { counted, formatCount } from '../../core/counts.ts';
import { optionError } from '../../core/errors.ts';
import { msg, option } from '../../core/message.ts';
import { type Steps, strides } from '../../core/steps.ts';
import type { Gap } from '../../search/gaps.ts';
import type { SearchOptions } from '../../search/options.ts';
import type { SearchIndex, Visitor } from '../../search/search-index.ts';
import { drawGaps } from '../gaps.ts';
import type { Means, Votes } from '../tally.ts';
import { baseRatesOf } from './base-rates.ts';
import { ANSWER, NEAREST, SIGNAL_NEIGHBORS, SIGNALS } from './signals.ts';

/** Places with their signals, and an outcome for each: 1 for a right label and 0 for a wrong one, or the true value. */
export interface Trials {
  signals: Float64Array;
  outcomes: Float64Array;
  /** Of each place in the tree. */
  positions: Int32Array;
}

export interface TrainingSet {
  index: SearchIndex;
  /** By row, its label's code or its value. */
  targets: ArrayLike<number>;
  /** The search of a vote or an estimate. Its filter says which rows take part. */
  search: SearchOptions & { k: number };
  /** The most places that may take part in one vote. The time to learn grows with them. */
  mostVoters?: number;
  /** Gives a tally for so many answers, which keeps their signals. */
  newTally(count: number): Votes | Means;
}

export const FEWEST_PLACES = 30;
const TRIALS = { alone: 2000, wider: 6000 };
/** A place that is tried more often than this teaches nothing more, and would only make the model too sure. */
const MOST_TRIALS_PER_PLACE = 5;

const tooFew = (count: number, which: string) =>
  optionError(
    msg`${option('uncertainty')} is learned from the places, and needs ${FEWEST_PLACES}${which}, but there ${count === 1 ? 'is' : 'are'} only ${counted(count, 'place')}. Add more, or leave it out.`,
    'uncertainty',
    true,
  );

export function checkPlaceCount(count: number): void {
  if (count < FEWEST_PLACES) throw tooFew(count, '');
}

const tooMany = (most: number) =>
  optionError(
    msg`${option('uncertainty')} is learned from answers of at most ${formatCount(most)} neighbors, and these have more. Give a smaller ${option('k')} or a shorter range, or leave it out.`,
    'uncertainty',
    true,
  );

export const notFromShapes = () =>
  optionError(
    msg`${option('uncertainty')} is learned from points. The label of a line or a polygon is exact, so leave it out.`,
    'uncertainty',
    true,
  );

/** Across the `chosen` gaps, or else a draw of its own. */
export function* runTrials(
  { index: given, targets, search, mostVoters = Infinity, newTally }: TrainingSet,
  chosen?: Gap[],
): Steps<Trials> {
  if (given.shapeCount > 0) throw notFromShapes();
  const index = given.asTree();
  const wider = Math.min(TRIALS.wider, MOST_TRIALS_PER_PLACE * index.size);
  const { gaps: drawn, positions: places } = yield* drawGaps(index, search.filter, { alone: TRIALS.alone, wider });
  checkPlaceCount(places.length);

  const gaps = chosen ?? drawn;
  const tally = newTally(gaps.length);
  const signals = tally.signals as Float64Array;
  const winners = 'winners' in tally ? tally.winners : undefined;
  const baseRateOf = winners && (yield* baseRatesOf(places, (position) => targets[index.rowAt[position]]));
  const seen = new Float64Array(Math.min(index.size, Math.max(Math.min(search.k, mostVoters + 1), SIGNAL_NEIGHBORS)));
  const outcomes: number[] = [];
  const positions: number[] = [];
  const answered = new Set<number>();
  // A trial that gets no answer leaves its slot to the next.
  const visit: Visitor = (at, rows, distances, found) => {
    if (found > mostVoters) throw tooMany(mostVoters);
    const slot = outcomes.length;
    for (let i = 0; i < found; i++) seen[i] = targets[rows[i]];
    tally.add(slot, seen, rows, distances, Math.min(found, search.k));
    tally.addSignals(slot, seen, distances, found);
    if (Number.isNaN(signals[SIGNALS * slot + NEAREST])) return;
    const truth = targets[gaps[at].row];
    if (baseRateOf) signals[SIGNALS * slot + ANSWER] = baseRateOf(winners[slot], gaps[at]);
    outcomes.push(winners ? +(winners[slot] === truth) : truth);
    positions.push(gaps[at].position);
    answered.add(gaps[at].row);
  };
  const options = { ...search, k: seen.length };
  yield* strides(gaps.length, (from, to) => index.visitAcross(gaps, from, to, options, visit), 1);
  if (!chosen && answered.size < FEWEST_PLACES) throw tooFew(answered.size, ' that have another in range');
  return {
    signals: signals.subarray(0, SIGNALS * outcomes.length),
    outcomes: Float64Array.from(outcomes),
    positions: Int32Array.from(positions),
  };
}
