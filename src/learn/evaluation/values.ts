// The evaluation of a regressor.
import type { SearchIndex } from '../../search/search-index.ts';
import { Mean, toValues, type Values } from '../mean.ts';
import { Means } from '../tally.ts';
import { calibrateValues } from './calibration.ts';
import { choose } from './choose.ts';
import { type Matching, matchQueries, withExpectation } from './matching.ts';
import { measureRange, NO_BAND } from './range.ts';
import { scoreRows, searchFor, type Task } from './scoring.ts';
import { rankSuspects, valueSuspicion } from './suspects.ts';
import type { ValueEvaluation, ValueOptions, ValueScores } from './types.ts';
import { ValueScorer } from './value-scorer.ts';

/** The best setting never has more than this times the RMSE of the top one. */
const MOST_RMSE_RATIO = 1.05;

/** Sums up errors, beside Welford's running spread of the true values. */
class Errors {
  squares = 0;
  private rows = 0;
  private answered = 0;
  private absolutes = 0;
  private mean = 0;
  private spread = 0;

  add(error: number, truth: number): void {
    this.rows++;
    if (Number.isNaN(error)) return;
    this.squares += error * error;
    this.absolutes += Math.abs(error);
    const step = truth - this.mean;
    this.mean += step / ++this.answered;
    this.spread += step * (truth - this.mean);
  }

  /** Other errors of the same answered rows may be given by their sums. */
  scores(squares = this.squares, absolutes = this.absolutes): ValueScores {
    const { rows, answered, spread } = this;
    if (answered === 0) return { rmse: null, mae: null, r2: null, coverage: 0 };
    const r2 = spread > 0 ? 1 - squares / spread : null;
    return { rmse: Math.sqrt(squares / answered), mae: absolutes / answered, r2, coverage: answered / rows };
  }
}

export function evaluateValues<Points>(
  index: SearchIndex<unknown, Points>,
  given: Values,
  options: ValueOptions<Points>,
): ValueEvaluation {
  const values = toValues(given);
  const truths = options.test ? toValues(options.test.values) : values;
  const task: Task = {
    canVote: values.includes(Number.NaN) ? (row) => !Number.isNaN(values[row]) : undefined,
    isScored: (row) => !Number.isNaN(truths[row]),
  };
  const overall = new Mean();
  for (let row = 0; row < values.length; row++) if (!Number.isNaN(values[row])) overall.add(values[row], 1);

  function score(matching?: Matching) {
    const actual = matching ? values : truths;
    const scoring = scoreRows(index, task, options, (ks, rows) => new ValueScorer(values, actual, ks, rows), matching);
    const { rows, scorer, settings } = scoring;
    const sumUp = (errorAt: (i: number, truth: number) => number) => {
      const sums = new Errors();
      for (let i = 0; i < rows.length; i++) sums.add(errorAt(i, actual[rows[i]]), actual[rows[i]]);
      return sums;
    };
    // Every setting answers the rows that have a voter, unless a mean overflowed. Then its sums are NaN.
    const answered = sumUp((i) => (scoring.distances[i] < Infinity ? 0 : Number.NaN));
    const results = settings.map((setting, at) => {
      if (!Number.isNaN(scorer.totals[at]))
        return { ...setting, ...answered.scores(scorer.totals[at], scorer.absolutes[at]) };
      const sums = sumUp((i) => scorer.errorAt(i, at));
      scorer.totals[at] = sums.squares;
      return { ...setting, ...sums.scores() };
    });
    const baseline = sumUp((_, truth) => overall.value - truth).scores();
    return { scoring, results, baseline, ...choose(scorer, rows.length, (least) => least * MOST_RMSE_RATIO ** 2) };
  }

  const own = score();
  const { scoring, results } = own;
  const { rows, scorer } = scoring;
  const matching = matchQueries(index, task.canVote, options);
  const matched = matching && score(matching);
  const { top, best } = matched && !options.test ? matched : own;
  const { bands, bandAt, ...range } = measureRange(index, task, scoring, options);
  const inBands = bands.map(() => new Errors());
  const errors = new Float64Array(scoring.size).fill(Number.NaN);
  for (let i = 0; i < rows.length; i++) errors[rows[i]] = scorer.errorAt(i, best);
  for (let i = 0; i < rows.length; i++)
    if (bandAt[i] !== NO_BAND) inBands[bandAt[i]].add(errors[rows[i]], truths[rows[i]]);

  function calibrate() {
    const newTally = (count: number) => new Means(count, results[best].weights, true);
    return calibrateValues(
      { index, targets: values, search: searchFor(results[best], task, options), newTally },
      matching,
    );
  }

  return {
    kind: 'values',
    scheme: scoring.scheme,
    rows: rows.length,
    results,
    best: results[best],
    top: results[top],
    baseline: { value: overall.value, ...own.baseline },
    ...range,
    ...withExpectation(range, matching, matched, best),
    ...(options.suspects && {
      suspects: rankSuspects(index, task, options, { targets: values, truths, suspicion: valueSuspicion(values) }),
    }),
    byDistance: bands.map((band, i) => {
      const { rmse, mae } = inBands[i].scores();
      return { ...band, rmse, mae };
    }),
    errors,
    ...(options.calibration && { calibration: calibrate() }),
  };
}
