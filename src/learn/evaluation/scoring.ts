// The one search a row that an evaluation makes.

import { InputError } from '../../core/errors.ts';
import { checkValue } from '../../core/options.ts';
import type { SearchOptions } from '../../search/options.ts';
import type { SearchIndex, Visitor } from '../../search/search-index.ts';
import { NO_LABEL } from '../ballot.ts';
import { codeLabels } from '../labels.ts';
import { checkTargets } from '../model.ts';
import { WEIGHTINGS } from '../weights.ts';
import type { Matching } from './matching.ts';
import type { EvaluateOptions, Evaluation, Setting } from './types.ts';

const DEFAULT_KS = Array.from({ length: 25 }, (_, i) => i + 1);
const MAX_OUTCOMES = 2 ** 30;
const PROGRESS_ROWS = 1024;

/** What is being predicted: labels or values. */
export interface Task {
  /** Left out when every row of the index can. */
  canVote?: (row: number) => boolean;
  /** Whether a row of the index, or of the test set, has a truth to be scored against. */
  isScored(row: number): boolean;
}

/** Works out what every setting says of a row, and keeps it. */
export interface Scorer {
  /** Takes the next scored row and its `count` voters, nearest first. */
  add(row: number, voters: Int32Array, distances: Float64Array, count: number): void;
}

export interface Scoring<Scores extends Scorer = Scorer> {
  scheme: Evaluation['scheme'];
  /** For each k, each weighting in turn. */
  settings: Setting[];
  /** How many rows the index, or the test set, has. */
  size: number;
  /** The scored rows, in the order in which `scorer` took them. */
  rows: Int32Array;
  /** To each row's nearest voter; Infinity if it has none. */
  distances: Float64Array;
  scorer: Scores;
}

function toKs(k: number | readonly number[] = DEFAULT_KS): number[] {
  const ks = Array.isArray(k) ? k : [k];
  if (ks.length === 0) throw new InputError('k is an empty list. Give at least one k.');
  for (const one of ks) checkValue('k', one, 'count');
  return [...new Set<number>(ks)].sort((a, b) => a - b);
}

function groupCodes(index: SearchIndex, groups: EvaluateOptions<unknown>['groups']): Int32Array | undefined {
  if (groups === undefined) return undefined;
  checkTargets(index, groups, 'groups');
  const { names, codes } = codeLabels(groups);
  return codes.map((code, row) => (code === NO_LABEL ? names.length + row : code));
}

/** A row's own group stays out, as it does without gaps. */
function scoreAcross({ index, gaps }: Matching, search: SearchOptions, groups: Int32Array | undefined, score: Visitor) {
  const { filter: canVote } = search;
  let own = 0;
  const filter = groups ? (row: number) => groups[row] !== groups[own] && (canVote?.(row) ?? true) : canVote;
  const options = { ...search, filter };
  const visit: Visitor = (_, voters, distances, count) => score(own, voters, distances, count);
  for (let gap = 0; gap < gaps.length; gap++) {
    own = gaps[gap].row;
    index.visitAcross(gaps, gap, gap + 1, options, visit);
  }
}

/** The search that a model with this setting makes. */
export const searchFor = ({ k }: Setting, { canVote }: Task, { maxDistance, metric }: EvaluateOptions<unknown>) => ({
  k,
  maxDistance,
  metric,
  filter: canVote,
});

export function scoreRows<Points, Scores extends Scorer>(
  index: SearchIndex<unknown, Points>,
  task: Task,
  options: EvaluateOptions<Points> & { test?: { points: Points } },
  newScorer: (ks: Int32Array, rows: number) => Scores,
  /** Scores across these gaps, in place of the rows, a buffer or a test set. */
  matching?: Matching,
): Scoring<Scores> {
  const { buffer = 0, maxDistance, metric, test } = options;
  const onProgress = matching ? undefined : options.onProgress;
  checkValue('buffer', buffer, 'distance');
  if (test && options.groups) throw new InputError('Groups part the rows of the index. Give groups or test, not both.');
  const groups = groupCodes(index, options.groups);
  const ks = toKs(options.k);
  const settings = ks.flatMap((k) => WEIGHTINGS.map((weights) => ({ k, weights })));
  const size = test ? index.count(test.points) : index.size;
  let total = matching?.gaps.length ?? 0;
  for (let row = 0; !matching && row < size; row++) total += +task.isScored(row);
  if (total === 0) throw new InputError('No row has a label or value to be scored against.');
  if (total * settings.length > MAX_OUTCOMES) {
    throw new InputError(`${total} rows at ${ks.length} values of k are too many to score at once. Try fewer k.`);
  }

  const rows = new Int32Array(total);
  const nearest = new Float64Array(total);
  // No row has more voters than the index has rows.
  const scorer = newScorer(
    Int32Array.from(ks, (k) => Math.min(k, index.size + 1)),
    total,
  );
  let done = 0;
  const score: Visitor = (row, voters, distances, count) => {
    if (!matching && !task.isScored(row)) return;
    scorer.add(row, voters, distances, count);
    nearest[done] = count > 0 ? distances[0] : Infinity;
    rows[done++] = row;
    if (done % PROGRESS_ROWS === 0 || done === total) onProgress?.(done, total);
  };

  const search = { k: ks[ks.length - 1], maxDistance, metric, minDistance: buffer, filter: task.canVote };
  if (matching) scoreAcross(matching, { ...search, minDistance: 0 }, groups, score);
  else if (test) index.forEachNearest(test.points, search, score);
  else index.forEachOther({ ...search, groups }, score);
  const apart = buffer > 0 ? 'buffer' : 'leave-one-out';
  const scheme = test ? 'test' : groups ? (buffer > 0 ? 'group and buffer' : 'group') : apart;
  return { scheme, settings, size, rows, distances: nearest, scorer };
}
