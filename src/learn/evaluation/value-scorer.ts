// The error that every setting makes in each row's value.
import { Mean } from '../mean.ts';
import { WEIGHTINGS, Weigher } from '../weights.ts';
import type { Losses } from './choose.ts';
import type { Scorer } from './scoring.ts';

/** A row with no voter has none at any setting, so it costs nothing and can't sway the choice. */
const lossOf = (error: number) => (Number.isNaN(error) ? 0 : error * error);

export class ValueScorer implements Scorer, Losses {
  /** By setting, over the rows that have a voter: the sums of the squared errors, and of the absolute ones. */
  readonly totals: Float64Array;
  readonly absolutes: Float64Array;
  /** For each row, an error for each setting. */
  private readonly errors: Float64Array;
  private used = 0;
  private readonly weigher = new Weigher('distance');

  constructor(
    private readonly values: Float64Array,
    private readonly truths: Float64Array,
    private readonly ks: Int32Array,
    rows: number,
  ) {
    this.totals = new Float64Array(WEIGHTINGS.length * ks.length);
    this.absolutes = new Float64Array(this.totals.length);
    this.errors = new Float64Array(rows * this.totals.length);
  }

  add(row: number, voters: Int32Array, distances: Float64Array, count: number): void {
    const { values, ks, errors, totals, absolutes, used } = this;
    this.used += totals.length;
    if (count === 0) {
      errors.fill(Number.NaN, used, this.used);
      return;
    }
    const truth = this.truths[row];
    const weights = this.weigher.weigh(voters, distances, count);
    // They never leave this function, so V8 keeps their fields in registers.
    const uniform = new Mean();
    const byDistance = new Mean();
    const bySquare = new Mean();
    for (let i = 0, added = 0, setting = 0; i < ks.length; i++, setting += 3) {
      for (const end = Math.min(ks[i], count); added < end; added++) {
        const value = values[voters[added]];
        uniform.add(value, 1);
        byDistance.add(value, weights[added]);
        bySquare.add(value, weights[added] * weights[added]);
      }
      errors[used + setting] = uniform.value - truth;
      errors[used + setting + 1] = byDistance.value - truth;
      errors[used + setting + 2] = bySquare.value - truth;
    }
    for (let setting = 0; setting < totals.length; setting++) {
      totals[setting] += errors[used + setting] * errors[used + setting];
      absolutes[setting] += Math.abs(errors[used + setting]);
    }
  }

  /** Of the `i`-th scored row. NaN if it got no answer. */
  errorAt(i: number, setting: number): number {
    return this.errors[i * this.totals.length + setting];
  }

  addSquaredDifferences(from: number, top: number, squares: Float64Array): void {
    const { errors } = this;
    for (let line = 0; line < errors.length; line += this.totals.length) {
      const least = lossOf(errors[line + top]);
      for (let setting = from; setting < top; setting++) {
        const excess = lossOf(errors[line + setting]) - least;
        squares[setting] += excess * excess;
      }
    }
  }
}
