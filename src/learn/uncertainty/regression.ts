// Two linear models, each fitted by least squares that are weighted anew until they settle.
import { type Steps, strides } from '../../core/steps.ts';

/** `width` terms for each example, of which the first is always 1, and what each should predict. */
export interface Examples {
  terms: Float64Array;
  width: number;
  outcomes: Float64Array;
}

const EXAMPLES_PER_STEP = 256;
const MOST_ROUNDS = 12;

export function dot(coefficients: Float64Array, terms: Float64Array, at = 0): number {
  let sum = 0;
  for (let i = 0; i < coefficients.length; i++) sum += coefficients[i] * terms[at + i];
  return sum;
}

export const logistic = (odds: number) => 1 / (1 + Math.exp(-odds));

/** Solves a system whose matrix is positive definite, and given by its lower half. Both arguments are overwritten. */
function solve(matrix: Float64Array, vector: Float64Array): Float64Array {
  const width = vector.length;
  for (let i = 0; i < width; i++) {
    for (let j = 0; j <= i; j++) {
      let rest = matrix[i * width + j];
      for (let m = 0; m < j; m++) rest -= matrix[i * width + m] * matrix[j * width + m];
      matrix[i * width + j] = i === j ? Math.sqrt(Math.max(rest, 1e-12)) : rest / matrix[j * width + j];
    }
    for (let m = 0; m < i; m++) vector[i] -= matrix[i * width + m] * vector[m];
    vector[i] /= matrix[i * width + i];
  }
  for (let i = width - 1; i >= 0; i--) {
    for (let m = i + 1; m < width; m++) vector[i] -= matrix[m * width + i] * vector[m];
    vector[i] /= matrix[i * width + i];
  }
  return vector;
}

/**
 * Newton's method. `loss` writes the slope and the curvature of one example's loss at a prediction.
 * `penalty` pulls every coefficient but the first toward 0, so that few examples give a plain model.
 */
function* fit(
  { terms, width, outcomes }: Examples,
  penalty: number,
  loss: (prediction: number, outcome: number, derivatives: Float64Array) => void,
): Steps<number[]> {
  const coefficients = new Float64Array(width);
  const derivatives = new Float64Array(2);
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const matrix = new Float64Array(width * width);
    const slopes = new Float64Array(width);
    const add = (from: number, to: number) => {
      for (let example = from, at = from * width; example < to; example++, at += width) {
        loss(dot(coefficients, terms, at), outcomes[example], derivatives);
        for (let i = 0; i < width; i++) {
          const weighted = derivatives[1] * terms[at + i];
          slopes[i] += derivatives[0] * terms[at + i];
          for (let j = 0; weighted !== 0 && j <= i; j++) matrix[i * width + j] += weighted * terms[at + j];
        }
      }
    };
    yield* strides(outcomes.length, add, EXAMPLES_PER_STEP);
    for (let i = 0; i < width; i++) {
      const pull = i === 0 ? penalty / 10 : penalty;
      matrix[i * width + i] += pull;
      slopes[i] += pull * coefficients[i];
    }
    const step = solve(matrix, slopes);
    const longest = Math.max(...step.map(Math.abs));
    for (let i = 0; i < width; i++) coefficients[i] -= step[i] / Math.max(1, longest / 4);
    if (longest < 0.02) break;
  }
  return [...coefficients];
}

/** Predicts the log odds of an outcome of 1, as against 0. */
export const fitLogistic = (examples: Examples, penalty: number) =>
  fit(examples, penalty, (prediction, outcome, derivatives) => {
    const chance = logistic(prediction);
    derivatives[0] = chance - outcome;
    derivatives[1] = chance * (1 - chance);
  });

/** Predicts the logarithm of the mean of outcomes that are never negative, and that vary in proportion to it. */
export const fitScale = (examples: Examples, penalty: number) =>
  fit(examples, penalty, (prediction, outcome, derivatives) => {
    const ratio = outcome * Math.exp(-prediction);
    derivatives[0] = 1 - ratio;
    derivatives[1] = Math.max(1, ratio);
  });
