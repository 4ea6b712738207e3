// The range that holds nine in ten true values. A model predicts how large an estimate's error tends to be. The errors of
// the trials, in units of that, then give how many such units the range reaches down and up.
import { forEach, type Steps, strides } from '../../core/steps.ts';
import { type DistanceAxis, distanceAxisOf, PIECES, stageOf, writePieces } from './distance-axis.ts';
import { dot, fitScale } from './regression.ts';
import { ANSWER, FARTHEST, MEAN_OFFSET, NEAR_SPREAD, NEAREST, SIGNALS, WIDE_SPREAD } from './signals.ts';
import type { Trials } from './trials.ts';

/** Plain data. */
export interface IntervalModel extends DistanceAxis {
  kind: 'values';
  /** The mean of the values, their mean distance from it, and the range that holds nine in ten of them. */
  centre: number;
  unit: number;
  base: [low: number, high: number];
  /** The least value and the greatest. */
  bounds: [least: number, most: number];
  /** From this stage on, the trials are too few to rely on, so the range grows until it holds `base`. */
  sparseFrom: number;
  coefficients: number[];
  /** How many units of error the range reaches down and up, at the start of each piece of the axis and at its end. */
  reaches: [down: number, up: number][];
}

export interface Intervals {
  lows: Float64Array;
  highs: Float64Array;
}

const TAIL = 0.05;
const PREDICTORS = 5;
const WIDTH = 1 + PIECES + 2 * PREDICTORS;
const PENALTY = 2;
/** In units of the values' own spread, what stands for no spread at all. */
const LEAST_SPREAD = 0.01;
const FEWEST_FOR_TAILS = 400;
/** This share of the trials, the farthest, come from only a few places. */
const SPARSE = 0.05;

type Frame = DistanceAxis & Pick<IntervalModel, 'centre' | 'unit'>;

function writeTerms(frame: Frame, signals: Float64Array, from: number, terms: Float64Array, at: number): number {
  const { floor, centre, unit } = frame;
  const stage = stageOf(frame, signals[from + NEAREST]);
  const offset = (signals[from + ANSWER] - centre) / unit;
  terms[at] = 1;
  writePieces(stage, terms, at + 1);
  const first = at + 1 + PIECES;
  terms[first] = Math.log(signals[from + NEAR_SPREAD] / unit + LEAST_SPREAD) / 2;
  terms[first + 1] = Math.log(signals[from + WIDE_SPREAD] / unit + LEAST_SPREAD) / 2;
  terms[first + 2] = Math.sqrt(1 - (signals[from + NEAREST] + floor) / (signals[from + FARTHEST] + floor));
  terms[first + 3] = Math.log1p(Math.abs(offset));
  terms[first + 4] = Math.log1p(Math.abs(signals[from + MEAN_OFFSET]) / unit);
  for (let predictor = 0; predictor < PREDICTORS; predictor++)
    terms[first + PREDICTORS + predictor] = terms[first + predictor] * (2 * Math.min(1, stage) - 1);
  return stage;
}

/** The numbers that leave a TAIL of new ones below and above, which lie a little further out than among few known ones. */
function tailsOf(numbers: Float64Array): [number, number] {
  const rank = Math.max(0, Math.floor(TAIL * (numbers.length + 1)) - 1);
  numbers.sort();
  return [numbers[rank], numbers[numbers.length - 1 - rank]];
}

export function* learnInterval(trials: Trials): Steps<IntervalModel> {
  const { signals, outcomes: values } = trials;
  const { length } = values;
  const centre = values.reduce((sum, value) => sum + value / length, 0);
  const unit = values.reduce((sum, value) => sum + Math.abs(value - centre) / length, 0) || 1;
  yield;
  const frame = { ...distanceAxisOf(trials), centre, unit };
  yield;
  const terms = new Float64Array(WIDTH * length);
  const stages = new Float64Array(length);
  yield* forEach(length, (trial) => {
    stages[trial] = writeTerms(frame, signals, SIGNALS * trial, terms, WIDTH * trial);
  });
  const errors = values.map((value, trial) => (value - signals[SIGNALS * trial + ANSWER]) / unit);
  const outcomes = errors.map((error) => Math.abs(error) + LEAST_SPREAD / 10);
  const coefficients = yield* fitScale({ terms, width: WIDTH, outcomes }, PENALTY);
  const fitted = Float64Array.from(coefficients);
  const scaled = errors.map((error, trial) => error * Math.exp(-dot(fitted, terms, WIDTH * trial)));
  const reaches: IntervalModel['reaches'] = [];
  for (let knot = 0; knot <= PIECES; knot++) {
    yield;
    const offsets = stages.map((stage) => Math.abs(PIECES * stage - knot));
    const window = Math.max(0.75, offsets.slice().sort()[Math.min(FEWEST_FOR_TAILS, length - 1)]);
    const [down, up] = tailsOf(scaled.filter((_, trial) => offsets[trial] <= window));
    reaches.push([Math.min(0, down), Math.max(0, up)]);
  }
  yield;
  const sorted = values.slice();
  const base = tailsOf(sorted);
  yield;
  const sparseFrom = Math.min(1 - SPARSE, stages.sort()[Math.floor((1 - SPARSE) * length)]);
  return { kind: 'values', ...frame, base, bounds: [sorted[0], sorted[length - 1]], sparseFrom, coefficients, reaches };
}

/** For each answer whose signals these are; NaN where there is no estimate. A range always holds its estimate. */
export function* intervalsOf(model: IntervalModel, signals: Float64Array): Steps<Intervals> {
  const { unit, sparseFrom } = model;
  const [baseLow, baseHigh] = model.base;
  const [least, most] = model.bounds;
  const [downs, ups] = [0, 1].map((side) => Float64Array.from(model.reaches, (reach) => reach[side]));
  const [lows, highs] = [0, 1].map(() => new Float64Array(signals.length / SIGNALS).fill(Number.NaN));
  const terms = new Float64Array(WIDTH);
  const coefficients = Float64Array.from(model.coefficients);
  const run = (from: number, to: number) => {
    for (let answer = from; answer < to; answer++) {
      const stage = writeTerms(model, signals, SIGNALS * answer, terms, 0);
      if (Number.isNaN(stage)) continue;
      const estimate = signals[SIGNALS * answer + ANSWER];
      const scale = unit * Math.exp(dot(coefficients, terms));
      const growth = Math.min(1, Math.max(0, (stage - sparseFrom) / (1 - sparseFrom)));
      const piece = Math.min(PIECES - 1, Math.floor(PIECES * stage));
      const along = terms[1 + piece];
      const low = estimate + scale * ((1 - along) * downs[piece] + along * downs[piece + 1]);
      const high = estimate + scale * ((1 - along) * ups[piece] + along * ups[piece + 1]);
      lows[answer] = Math.min(estimate, Math.max(least, low - growth * Math.max(0, low - baseLow)));
      highs[answer] = Math.max(estimate, Math.min(most, high + growth * Math.max(0, baseHigh - high)));
    }
  };
  yield* strides(lows.length, run, 512);
  return { lows, highs };
}
