// What a classifier and a regressor share: their options, and the search for the rows that may vote.
import { InputError, optionError, show } from '../core/errors.ts';
import { msg, option } from '../core/message.ts';
import { checkValue } from '../core/options.ts';
import { checkSearchOptions, SEARCH_OPTIONS, type SearchOptions } from '../search/options.ts';
import { SearchIndex } from '../search/search-index.ts';
import { checkWeights, type Weights } from './weights.ts';

export interface ModelOptions extends Omit<SearchOptions, 'after' | 'k' | 'ties'> {
  /** How many neighbors vote. 5 by default, and 1 where most rows are lines or polygons. */
  k?: number;
  /** Every row at most this far votes, in place of `k` and `maxDistance`. */
  within?: number;
  /** Learn from the rows how far to trust each answer: a label gains a `probability`, and an estimate a `low` and a `high`. */
  uncertainty?: boolean;
  /** 'uniform' by default. */
  weights?: Weights;
}

export const DEFAULT_VOTERS = 5;

/** The zones around the one that holds a point would outvote it. */
export const votersFor = (shapes: number, rows: number) => (2 * shapes > rows ? 1 : DEFAULT_VOTERS);

/** A point on the border of two zones goes to the first, so a vote of one says whether another label was as near. */
export const marksTies = (k: number, hasShapes: boolean) => k === 1 && hasShapes;

export const MODEL_OPTIONS = [
  ...SEARCH_OPTIONS.filter((name) => name !== 'after' && name !== 'ties'),
  'within',
  'weights',
  'uncertainty',
];

/** Checks that there is one label or value for each row of an index. */
export function checkTargets(index: unknown, targets: ArrayLike<unknown>, noun: string): void {
  if (!(index instanceof SearchIndex)) {
    throw new InputError(`The first argument must be a GeoIndex, a ShapeIndex or a BallTree, but got ${show(index)}.`);
  }
  if (typeof targets !== 'object' || targets?.length === undefined) {
    throw new InputError(`Give the ${noun} as a list with one for each row, not ${show(targets)}.`);
  }
  if (targets.length !== index.size) {
    throw new InputError(
      `The index has ${index.size} rows, but there are ${targets.length} ${noun}. Give one a row, or null for none.`,
    );
  }
}

/** `within` means every row in range, so it stands for both `k` and `maxDistance`. */
export function rangeOf({ k, maxDistance, within }: { k?: number; maxDistance?: number; within?: number }) {
  if (within === undefined) return { k, maxDistance };
  checkValue('within', within, 'distance');
  if (k === undefined && maxDistance === undefined) return { k: Infinity, maxDistance: within };
  throw optionError(
    msg`${option('within')} takes every place in range, so it can't go with ${option(k === undefined ? 'maxDistance' : 'k')}. For the nearest few in range, give ${option('k')} and ${option('maxDistance')}.`,
    'within',
    within,
  );
}

/** Checks a model's options, and returns its search. `canVote` is left out when every row can. */
export function voterSearch(
  { shapeCount, size }: { shapeCount: number; size: number },
  options: ModelOptions,
  canVote: ((row: number) => boolean) | undefined,
  known = MODEL_OPTIONS,
): SearchOptions {
  checkSearchOptions(options, known);
  const { weights = 'uniform', minDistance, filter, metric } = options;
  const { k = votersFor(shapeCount, size), maxDistance } = rangeOf(options);
  checkWeights(weights);
  if (options.uncertainty !== undefined) checkValue('uncertainty', options.uncertainty, 'switch');
  const both = canVote && filter && ((row: number) => canVote(row) && filter(row));
  return {
    k: Math.min(k, size + 1),
    maxDistance,
    minDistance,
    metric,
    filter: both ?? canVote ?? filter,
    ties: marksTies(k, shapeCount > 0),
  };
}
