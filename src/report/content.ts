// Everything that the page's script draws from. It travels in the page as JSON.
import type { Band, Setting } from '../learn/evaluation/types.ts';
import { type LabelScore, listLabels, type Matrix, matrixOf } from './confusion.ts';
import { shorten } from './html.ts';
import { binErrors, type ErrorBin, type Outcomes, outcomesOf, type Scored } from './rows.ts';
import type { Context, Unit } from './words.ts';

/** Accuracy for labels, RMSE for values. */
type Score = number | null;
export type Result = Setting & { score: Score; interval?: [number, number] };

export type Content = Outcomes & {
  target: string;
  unit: Unit;
  results: Result[];
  best: Result;
  baseline: Score;
  bands: (Band & { score: Score })[];
} & ({ kind: 'labels'; matrix: Matrix; labels: LabelScore[] } | { kind: 'values'; bins: ErrorBin[] });

const scoreOf = (scores: { accuracy: Score } | { rmse: Score }) =>
  'accuracy' in scores ? scores.accuracy : scores.rmse;

export function contentOf(scored: Scored, { target, unit }: Context): Content {
  const { evaluation } = scored;
  const resultOf = (result: typeof evaluation.best): Result => ({
    k: result.k,
    weights: result.weights,
    score: scoreOf(result),
    ...('interval' in result && { interval: result.interval }),
  });
  const common = {
    target: shorten(target),
    unit,
    results: evaluation.results.map(resultOf),
    best: resultOf(evaluation.best),
    baseline: scoreOf(evaluation.baseline),
    bands: evaluation.byDistance.map((band) => ({ ...band, score: scoreOf(band) })),
    ...outcomesOf(scored),
  };
  return evaluation.kind === 'labels'
    ? { ...common, kind: 'labels', matrix: matrixOf(evaluation), labels: listLabels(evaluation) }
    : { ...common, kind: 'values', bins: binErrors(evaluation.errors) };
}
