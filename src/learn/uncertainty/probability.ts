// The chance that a label is right: a logistic model of the signals of its vote.
import { forEach, type Steps, strides } from '../../core/steps.ts';
import { type DistanceAxis, distanceAxisOf, fadeAt, PIECES, stageOf, writePieces } from './distance-axis.ts';
import { dot, fitLogistic, logistic } from './regression.ts';
import {
  ANSWER,
  FARTHEST,
  NEAREST,
  RIVAL,
  RIVAL_RANK,
  SIGNAL_NEIGHBORS,
  SIGNALS,
  VOTE_SHARE,
  WIDE_SHARE,
} from './signals.ts';
import type { Trials } from './trials.ts';

/** Plain data. */
export interface ProbabilityModel extends DistanceAxis {
  kind: 'labels';
  coefficients: number[];
}

const PREDICTORS = 7;
const WIDTH = 1 + PIECES + 2 * PREDICTORS;
const PENALTY = 4;

/** Each predictor counts by itself, and again in proportion to the stage, since it means less from afar. Returns the stage. */
function writeTerms(axis: DistanceAxis, signals: Float64Array, from: number, terms: Float64Array, at: number): number {
  const nearest = signals[from + NEAREST] + axis.floor;
  const stage = stageOf(axis, signals[from + NEAREST]);
  const hasRival = signals[from + RIVAL] < Infinity;
  const rival = signals[from + (hasRival ? RIVAL : FARTHEST)] + axis.floor;
  const farthest = signals[from + FARTHEST] + axis.floor;
  const share = signals[from + ANSWER];
  terms[at] = 1;
  writePieces(stage, terms, at + 1);
  const first = at + 1 + PIECES;
  terms[first] = signals[from + VOTE_SHARE];
  terms[first + 1] = signals[from + WIDE_SHARE];
  terms[first + 2] = (2 * (rival - nearest)) / (rival + nearest);
  terms[first + 3] = Math.sqrt(1 - nearest / farthest);
  terms[first + 4] = +!hasRival;
  terms[first + 5] = hasRival ? signals[from + RIVAL_RANK] / SIGNAL_NEIGHBORS : Math.sqrt(1 - nearest / farthest);
  terms[first + 6] = Math.log((share + 1e-4) / (1 + 1e-4 - share)) / 2;
  for (let predictor = 0; predictor < PREDICTORS; predictor++)
    terms[first + PREDICTORS + predictor] = terms[first + predictor] * (2 * Math.min(1, stage) - 1);
  return stage;
}

export function* learnProbability(trials: Trials): Steps<ProbabilityModel> {
  const { signals, outcomes } = trials;
  yield;
  const axis = distanceAxisOf(trials);
  yield;
  const terms = new Float64Array(WIDTH * outcomes.length);
  yield* forEach(outcomes.length, (trial) => writeTerms(axis, signals, SIGNALS * trial, terms, WIDTH * trial));
  return { kind: 'labels', ...axis, coefficients: yield* fitLogistic({ terms, width: WIDTH, outcomes }, PENALTY) };
}

/** For each answer whose signals these are; NaN where there is no label. */
export function* probabilitiesOf(model: ProbabilityModel, signals: Float64Array): Steps<Float64Array> {
  const probabilities = new Float64Array(signals.length / SIGNALS);
  const terms = new Float64Array(WIDTH);
  const coefficients = Float64Array.from(model.coefficients);
  const run = (from: number, to: number) => {
    for (let answer = from; answer < to; answer++) {
      const fade = fadeAt(model, writeTerms(model, signals, SIGNALS * answer, terms, 0));
      probabilities[answer] =
        (1 - fade) * logistic(dot(coefficients, terms)) + fade * signals[SIGNALS * answer + ANSWER];
    }
  };
  yield* strides(probabilities.length, run, 512);
  return probabilities;
}
