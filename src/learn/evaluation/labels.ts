// The evaluation of a classifier.
import { checkValues } from '../../core/options.ts';
import type { SearchIndex } from '../../search/search-index.ts';
import { NO_LABEL } from '../ballot.ts';
import { codeLabels, type Label, type Labels } from '../labels.ts';
import { classFactors, countLabels, VOTE_RULES } from '../rules.ts';
import { Votes, voteRulesOf } from '../tally.ts';
import { calibrateLabels } from './calibration.ts';
import { choose, Z } from './choose.ts';
import { LabelScorer } from './label-scorer.ts';
import { type Matching, matchQueries, withExpectation } from './matching.ts';
import { measureRange, NO_BAND } from './range.ts';
import { scoreRows, searchFor, type Task } from './scoring.ts';
import { labelSuspicion, rankSuspects } from './suspects.ts';
import type { LabelEvaluation, LabelOptions, LabelScores } from './types.ts';

/** The best setting never scores more than this below the top one. */
const MOST_SHORTFALL = 0.02;

const ratio = (part: number, whole: number) => (whole > 0 ? part / whole : null);
const sum = (values: ArrayLike<number> & Iterable<number>) => [...values].reduce((a, b) => a + b, 0);

function wilson(right: number, rows: number): [number, number] {
  const centre = (right + (Z * Z) / 2) / (rows + Z * Z);
  const half = (Z * Math.sqrt((right * (rows - right)) / rows + (Z * Z) / 4)) / (rows + Z * Z);
  return [right === 0 ? 0 : centre - half, right === rows ? 1 : centre + half];
}

/** For each label: how many scored rows have it, were given it, and both. */
interface Outcomes {
  actual: Float64Array;
  given: Float64Array;
  right: Float64Array;
}

const f1 = ({ actual, given, right }: Outcomes, code: number) => (2 * right[code]) / (actual[code] + given[code]);
const seenCodes = ({ actual, given }: Outcomes) => [...actual.keys()].filter((code) => actual[code] + given[code] > 0);

/** `distinct` is how many different rows the outcomes stand for, where some are counted more than once. */
function scoresOf(outcomes: Outcomes, distinct?: number): LabelScores {
  const [rows, answered, right] = [outcomes.actual, outcomes.given, outcomes.right].map(sum);
  const seen = seenCodes(outcomes);
  const recalls = seen
    .filter((code) => outcomes.actual[code] > 0)
    .map((code) => outcomes.right[code] / outcomes.actual[code]);
  return {
    accuracy: right / rows,
    interval: distinct ? wilson((right / rows) * distinct, distinct) : wilson(right, rows),
    balancedAccuracy: sum(recalls) / recalls.length,
    macroF1: sum(seen.map((code) => f1(outcomes, code))) / seen.length,
    coverage: answered / rows,
    accuracyWhenAnswered: ratio(right, answered),
  };
}

export function evaluateLabels<Points, L extends Label>(
  index: SearchIndex<unknown, Points>,
  labels: Labels<L>,
  options: LabelOptions<Points, L>,
): LabelEvaluation<L> {
  checkValues(VOTE_RULES, options);
  const { test, classWeights, minConfidence = 0 } = options;
  // Coded together, because the test set may hold labels that the index lacks.
  const all = codeLabels(test ? [...Array.from(labels), ...Array.from(test.labels)] : labels);
  const { names } = all;
  const codes = all.codes.subarray(0, labels.length);
  const truths = test ? all.codes.subarray(labels.length) : codes;
  const factors = classFactors({ names, codes }, classWeights);
  const task: Task = {
    canVote: codes.includes(NO_LABEL) ? (row) => codes[row] !== NO_LABEL : undefined,
    isScored: (row) => truths[row] !== NO_LABEL,
  };
  const totals = countLabels({ names, codes });
  const commonest = totals.reduce((most, count, code, counts) => (count > counts[most] ? code : most), 0);

  function score(matching?: Matching) {
    const scored = { names, codes: matching ? Int32Array.from(matching.gaps, ({ row }) => codes[row]) : truths };
    const actual = countLabels(scored);
    const missCosts = classFactors(scored, classWeights);
    const rules = { codes, truths: matching ? codes : truths, factors, missCosts, minConfidence };
    const scoring = scoreRows(index, task, options, (ks, rows) => new LabelScorer(rules, ks, rows), matching);
    const bySetting = scoring.scorer.counts().map((counts): Outcomes => ({ actual, ...counts }));
    const worstLoss = sum(actual.map((count, code) => (count > 0 ? count * missCosts[code] : 0)));
    const trivial = { actual, given: new Float64Array(names.length), right: new Float64Array(names.length) };
    trivial.given[commonest] = scoring.rows.length;
    trivial.right[commonest] = actual[commonest];
    const distinct = matching && new Set(scoring.rows).size;
    return {
      scoring,
      bySetting,
      results: scoring.settings.map((setting, i) => ({ ...setting, ...scoresOf(bySetting[i], distinct) })),
      baseline: scoresOf(trivial, distinct),
      ...choose(scoring.scorer, scoring.rows.length, (least) => least + MOST_SHORTFALL * worstLoss),
    };
  }

  const own = score();
  const { scoring, bySetting, results } = own;
  const { rows, scorer } = scoring;
  const matching = matchQueries(index, task.canVote, options);
  const matched = matching && score(matching);
  const { top, best } = matched && !test ? matched : own;
  const given = scorer.answersAt(best);
  const outcomes = bySetting[best];
  const { actual } = outcomes;

  const { bands, bandAt, ...range } = measureRange(index, task, scoring, options);
  const rightInBand = new Int32Array(bands.length);
  const nameOf = (code: number) => (code === NO_LABEL ? null : names[code]);
  const predictions = new Array<L | null>(scoring.size).fill(null);
  /** How many rows each cell of the confusion matrix has. */
  const cells = new Map<number, number>();
  const columns = names.length + 1;
  outcomes.right.forEach((count, code) => {
    if (count > 0) cells.set(code * columns + code + 1, count);
  });
  for (let i = 0; i < rows.length; i++) {
    const truth = truths[rows[i]];
    predictions[rows[i]] = nameOf(given[i]);
    if (given[i] !== truth) {
      const cell = truth * columns + given[i] + 1;
      cells.set(cell, (cells.get(cell) ?? 0) + 1);
    } else if (bandAt[i] !== NO_BAND) rightInBand[bandAt[i]]++;
  }

  function calibrate() {
    const choices = { weights: results[best].weights, classWeights, uncertainty: true };
    const rules = voteRulesOf(choices, { of: (code) => totals[code], total: sum(totals) });
    const search = searchFor(results[best], task, options);
    return calibrateLabels({ index, targets: codes, search, newTally: (count) => new Votes(count, rules) }, matching);
  }

  return {
    kind: 'labels',
    scheme: scoring.scheme,
    rows: rows.length,
    results,
    best: results[best],
    top: results[top],
    baseline: { label: names[commonest], ...own.baseline },
    ...range,
    ...withExpectation(range, matching, matched, best),
    ...(options.suspects && {
      suspects: rankSuspects(index, task, options, { targets: codes, truths, suspicion: labelSuspicion }),
    }),
    byDistance: bands.map((band, i) => ({ ...band, accuracy: ratio(rightInBand[i], band.rows) })),
    labels: seenCodes(outcomes)
      .sort((a, b) => actual[b] - actual[a])
      .map((code) => ({
        label: names[code],
        rows: actual[code],
        precision: ratio(outcomes.right[code], outcomes.given[code]),
        recall: ratio(outcomes.right[code], actual[code]),
        f1: f1(outcomes, code),
      })),
    confusion: [...cells]
      .sort((a, b) => b[1] - a[1] || a[0] - b[0])
      .map(([cell, rows]) => ({
        actual: names[Math.floor(cell / columns)],
        predicted: nameOf((cell % columns) - 1),
        rows,
      })),
    predictions,
    ...(options.calibration && { calibration: calibrate() }),
  };
}
