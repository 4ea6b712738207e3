// What the page shows of single rows, in a size that doesn't grow with their number.
import type { Evaluation } from '../learn/evaluation/types.ts';
import { isMissing, type Labels } from '../learn/labels.ts';
import { shorten } from './html.ts';

const MAX_MARKED = 6000;
const MAX_BACKGROUND = 10_000;
const ERROR_BINS = 50;

export interface Scored {
  evaluation: Evaluation;
  /** The true label or value of each row of the scored set. */
  truths: Labels;
  /** Of the scored set, by row. Vectors have none. */
  places?: { lat: ArrayLike<number>; lon: ArrayLike<number> };
  ids?: (row: number) => string;
}

export type Position = [lon: number, lat: number];

export interface Outcome {
  id: string;
  truth: string | number;
  answer: string | number | null;
  at?: Position;
}

export interface Outcomes {
  /** An even sample of the mistakes, or for values of all the scored rows. */
  marked: Outcome[];
  markedOf: number;
  /** An even sample of the places that were labeled right. */
  right: Position[];
  rightOf: number;
}

export interface ErrorBin {
  from: number;
  to: number;
  rows: number;
}

/** One row from each of `limit` equal runs. Its place in the run varies, so as not to beat with a grid's period. */
function sample(rows: number[], limit: number): number[] {
  if (rows.length <= limit) return rows;
  const start = (run: number) => Math.floor((run * rows.length) / limit);
  return Array.from({ length: limit }, (_, run) => {
    const offset = ((run * Math.SQRT2) % 1) * (start(run + 1) - start(run));
    return rows[start(run) + Math.floor(offset)];
  });
}

export function outcomesOf({ evaluation, truths, places, ids = (row) => String(row + 1) }: Scored): Outcomes {
  const marked: number[] = [];
  const right: number[] = [];
  for (let row = 0; row < truths.length; row++) {
    if (isMissing(truths[row])) continue;
    (evaluation.kind === 'labels' && evaluation.predictions[row] === truths[row] ? right : marked).push(row);
  }
  const round = (degrees: number) => Number(degrees.toFixed(6));
  const at = places && ((row: number): Position => [round(places.lon[row]), round(places.lat[row])]);
  const compare = (row: number) => {
    if (evaluation.kind === 'labels') {
      const answer = evaluation.predictions[row];
      return { truth: shorten(truths[row]), answer: answer === null ? null : shorten(answer) };
    }
    const [truth, error] = [truths[row] as number, evaluation.errors[row]];
    return { truth, answer: Number.isNaN(error) ? null : truth + error };
  };
  return {
    marked: sample(marked, MAX_MARKED).map((row) => ({ id: shorten(ids(row)), ...compare(row), at: at?.(row) })),
    markedOf: marked.length,
    right: at ? sample(right, MAX_BACKGROUND).map(at) : [],
    rightOf: right.length,
  };
}

/** Counts every error, in bins on both sides of 0. The outer two also take the largest hundredth. */
export function binErrors(errors: Float64Array): ErrorBin[] {
  const known = errors.filter(Number.isFinite);
  const sizes = known.map(Math.abs).sort();
  const reach = sizes[Math.floor(sizes.length * 0.99)] || sizes.at(-1) || 1;
  const half = ERROR_BINS / 2;
  const width = reach / half;
  const bins = Array.from({ length: ERROR_BINS + 1 }, (_, i) => ({
    from: (i - half - 0.5) * width,
    to: (i - half + 0.5) * width,
    rows: 0,
  }));
  for (const error of known) bins[half + Math.max(-half, Math.min(half, Math.round(error / width)))].rows++;
  return bins;
}
