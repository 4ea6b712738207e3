// Everything that the page's script draws from. It travels in the page as JSON.
import type { Band, LabelCalibration, Setting, ValueCalibration } from '../learn/evaluation/types.ts';
import { type LabelScore, listLabels, type Matrix, matrixOf } from './confusion.ts';
import { shorten } from './html.ts';
import { MEASURES, measureOf, rankingOf, scoreIn } from './measure.ts';
import { binErrors, type ErrorBin, type Outcomes, outcomesOf, type Scored } from './rows.ts';
import type { Context, Unit } from './words.ts';

type Score = number | null;
export type Result = Setting & { score: Score; interval?: [number, number] };

export type Content = Outcomes & {
  target: string;
  unit: Unit;
  /** The scores that chose the best setting, and their name. */
  measure: string;
  results: Result[];
  best: Result;
  baseline: Score;
  /** The accuracy or the average error of the scored rows, by distance and over all. */
  bands: (Band & { score: Score })[];
  overall: Score;
} & (
    | { kind: 'labels'; matrix: Matrix; labels: LabelScore[]; calibration?: LabelCalibration | null }
    | { kind: 'values'; bins: ErrorBin[]; calibration?: ValueCalibration | null }
  );

const plainScore = (scores: { accuracy: Score } | { mae: Score }) =>
  'accuracy' in scores ? scores.accuracy : scores.mae;

export function contentOf(scored: Scored, context: Context): Content {
  const { evaluation } = scored;
  const { results, best, baseline, isExpected } = rankingOf(evaluation);
  const measure = evaluation.kind === 'values' ? 'rmse' : measureOf(evaluation, context);
  const resultOf = (result: typeof best): Result => ({
    k: result.k,
    weights: result.weights,
    score: scoreIn(result, measure),
    ...('interval' in result && measure === 'accuracy' && !isExpected && { interval: result.interval }),
  });
  const common = {
    target: shorten(context.target),
    unit: context.unit,
    measure: MEASURES[measure].name,
    results: results.map(resultOf),
    best: resultOf(best),
    baseline: scoreIn(baseline, measure),
    bands: evaluation.byDistance.map((band) => ({ ...band, score: plainScore(band) })),
    overall: plainScore(evaluation.best),
    ...outcomesOf(scored),
  };
  return evaluation.kind === 'labels'
    ? {
        ...common,
        kind: 'labels',
        matrix: matrixOf(evaluation),
        labels: listLabels(evaluation),
        calibration: evaluation.calibration,
      }
    : { ...common, kind: 'values', bins: binErrors(evaluation.errors), calibration: evaluation.calibration };
}
