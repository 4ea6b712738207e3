// Ranks the scored rows by how likely their own label or value is to be a mistake.
import { passing, sortByKey } from '../../core/arrays.ts';
import { finish } from '../../core/steps.ts';
import type { SearchIndex, Visitor } from '../../search/search-index.ts';
import type { Task } from './scoring.ts';
import type { EvaluateOptions } from './types.ts';

/** A row is judged by this many neighbors. */
const NEIGHBORS = 24;
/** This share of the neighbors' weight is added to the row's own label, so that its odds stay finite. */
const SMOOTHING = 0.01;

/** How suspect a row is, given its truth and the targets of its neighbors, nearest first. Higher is more. */
export type Suspicion = (truth: number, targets: Float64Array, count: number) => number;

/** The nearer a neighbor ranks, the more it counts. */
const weightOf = (rank: number) => 1 / (rank + 2);

/** The odds of the neighbors' own label against the row's. At a border both have some support, and a mistake has none. */
export const labelSuspicion: Suspicion = (truth, codes, count) => {
  const support = new Map<number, number>();
  let total = 0;
  for (let rank = 0; rank < count; rank++) {
    support.set(codes[rank], (support.get(codes[rank]) ?? 0) + weightOf(rank));
    total += weightOf(rank);
  }
  const own = support.get(truth) ?? 0;
  support.delete(truth);
  return Math.max(0, ...support.values()) / (own + SMOOTHING * total);
};

/** How far a value is from its neighbors' median, in units of how far they are from it. Both medians resist other mistakes. */
export function valueSuspicion(values: Float64Array): Suspicion {
  const medianOf = (numbers: Float64Array) => numbers.sort()[numbers.length >> 1];
  const known = values.filter((value) => !Number.isNaN(value));
  const middle = medianOf(known);
  // Where the neighbors all agree, a small difference is still no mistake.
  const leastSpread = known.reduce((sum, value) => sum + Math.abs(value - middle) / known.length, 0) / 10 || 1;
  return (truth, targets, count) => {
    const nearest = targets.slice(0, Math.min(count, NEIGHBORS / 2));
    const median = medianOf(nearest);
    return Math.abs(truth - median) / (medianOf(nearest.map((value) => Math.abs(value - median))) + leastSpread);
  };
}

/**
 * By row, its rank from 1, or 0 if it is not scored. A row is judged by its nearest neighbors, whatever the evaluation
 * leaves out around it. Equal ranks go in row order.
 */
export function rankSuspects<Points>(
  index: SearchIndex<unknown, Points>,
  { canVote, isScored }: Task,
  { test, metric }: EvaluateOptions<Points> & { test?: { points: Points } },
  { targets, truths, suspicion }: { targets: ArrayLike<number>; truths: ArrayLike<number>; suspicion: Suspicion },
): Int32Array {
  const scores = new Float64Array(truths.length);
  const seen = new Float64Array(NEIGHBORS);
  const judge: Visitor = (row, neighbors, _, count) => {
    for (let i = 0; i < count; i++) seen[i] = targets[neighbors[i]];
    if (count > 0 && isScored(row)) scores[row] = suspicion(truths[row], seen, count) || 0;
  };
  const search = { k: NEIGHBORS, metric, filter: canVote };
  if (test) index.forEachNearest(test.points, search, judge);
  else index.forEachOther(search, judge);

  const rows = finish(passing(truths.length, isScored));
  finish(
    sortByKey(
      Float64Array.from(rows, (row) => -scores[row]),
      rows,
    ),
  );
  const ranks = new Int32Array(truths.length);
  for (const [at, row] of rows.entries()) ranks[row] = at + 1;
  return ranks;
}
