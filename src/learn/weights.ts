import { InputError, show } from '../core/errors.ts';
import { checkChoice } from '../core/options.ts';

export const WEIGHTINGS = ['uniform', 'distance', 'inverse-square'] as const;
export type Weighting = (typeof WEIGHTINGS)[number];

/** How much a neighbor counts: all alike, by 1 / distance or its square, or by the caller's function, which returns 0 or more. */
export type Weights = Weighting | ((distance: number, row: number) => number);

export function checkWeights(weights: unknown): void {
  if (typeof weights !== 'function') checkChoice('weights', weights, WEIGHTINGS);
}

/** Weighs one query's neighbors after another, into one array that it reuses. */
export class Weigher {
  private weights = new Float64Array(0);

  constructor(private readonly rule: Weights) {}

  /** Neighbors come nearest first. Those of infinite weight, as at distance 0, share all the weight between them. */
  weigh(rows: ArrayLike<number>, distances: ArrayLike<number>, count: number): Float64Array {
    if (this.weights.length < count) this.weights = new Float64Array(count).fill(1);
    const { rule, weights } = this;
    if (rule === 'uniform') return weights;
    if (typeof rule === 'string') {
      // In proportion to 1 / distance, but at most 1, so that no sum overflows.
      for (let i = 0; i < count; i++) weights[i] = distances[i] === 0 ? 1 : distances[0] / distances[i];
      for (let i = 0; rule === 'inverse-square' && i < count; i++) weights[i] *= weights[i];
      return weights;
    }
    let hasInfinite = false;
    for (let i = 0; i < count; i++) {
      const weight = rule(distances[i], rows[i]);
      if (typeof weight !== 'number' || !(weight >= 0)) {
        throw new InputError(
          `The weights function returned ${show(weight)} for row ${rows[i]}, at distance ${distances[i]}. ` +
            'It must return a number of 0 or more.',
        );
      }
      weights[i] = weight;
      hasInfinite ||= weight === Infinity;
    }
    for (let i = 0; hasInfinite && i < count; i++) weights[i] = +(weights[i] === Infinity);
    return weights;
  }
}
