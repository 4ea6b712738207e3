// The chance that a label is right: a logistic model of the signs of its vote.
import { forEach, type Steps, strides } from '../../core/steps.ts';
import { fadeAt, PIECES, type Reach, reachOf, stageOf, writePieces } from './reach.ts';
import { dot, fitLogistic, logistic } from './regression.ts';
import { ANSWER, FARTHEST, NEAREST, RIVAL, RIVAL_RANK, SIGNS, VOTE_SHARE, WIDE_SHARE, WITNESSES } from './signs.ts';
import type { Trials } from './trials.ts';

/** Plain data. */
export interface ProbabilityModel extends Reach {
  kind: 'labels';
  coefficients: number[];
}

const CLUES = 7;
const WIDTH = 1 + PIECES + 2 * CLUES;
const PENALTY = 4;

/** Each clue counts by itself, and again in proportion to the stage, since it means less from afar. Returns the stage. */
function writeTerms(reach: Reach, signs: Float64Array, from: number, terms: Float64Array, at: number): number {
  const nearest = signs[from + NEAREST] + reach.floor;
  const stage = stageOf(reach, signs[from + NEAREST]);
  const hasRival = signs[from + RIVAL] < Infinity;
  const rival = signs[from + (hasRival ? RIVAL : FARTHEST)] + reach.floor;
  const farthest = signs[from + FARTHEST] + reach.floor;
  const share = signs[from + ANSWER];
  terms[at] = 1;
  writePieces(stage, terms, at + 1);
  const clues = at + 1 + PIECES;
  terms[clues] = signs[from + VOTE_SHARE];
  terms[clues + 1] = signs[from + WIDE_SHARE];
  terms[clues + 2] = (2 * (rival - nearest)) / (rival + nearest);
  terms[clues + 3] = Math.sqrt(1 - nearest / farthest);
  terms[clues + 4] = +!hasRival;
  terms[clues + 5] = hasRival ? signs[from + RIVAL_RANK] / WITNESSES : Math.sqrt(1 - nearest / farthest);
  terms[clues + 6] = Math.log((share + 1e-4) / (1 + 1e-4 - share)) / 2;
  for (let clue = 0; clue < CLUES; clue++)
    terms[clues + CLUES + clue] = terms[clues + clue] * (2 * Math.min(1, stage) - 1);
  return stage;
}

export function* learnProbability(trials: Trials): Steps<ProbabilityModel> {
  const { signs, outcomes } = trials;
  yield;
  const reach = reachOf(trials);
  yield;
  const terms = new Float64Array(WIDTH * outcomes.length);
  yield* forEach(outcomes.length, (trial) => writeTerms(reach, signs, SIGNS * trial, terms, WIDTH * trial));
  return { kind: 'labels', ...reach, coefficients: yield* fitLogistic({ terms, width: WIDTH, outcomes }, PENALTY) };
}

/** For each answer whose signs these are; NaN where there is no label. */
export function* probabilitiesOf(model: ProbabilityModel, signs: Float64Array): Steps<Float64Array> {
  const probabilities = new Float64Array(signs.length / SIGNS);
  const terms = new Float64Array(WIDTH);
  const coefficients = Float64Array.from(model.coefficients);
  const run = (from: number, to: number) => {
    for (let answer = from; answer < to; answer++) {
      const fade = fadeAt(model, writeTerms(model, signs, SIGNS * answer, terms, 0));
      probabilities[answer] = (1 - fade) * logistic(dot(coefficients, terms)) + fade * signs[SIGNS * answer + ANSWER];
    }
  };
  yield* strides(probabilities.length, run, 512);
  return probabilities;
}
