import { InputError, show } from '../../core/errors.ts';
import { checkOptionNames } from '../../core/options.ts';
import type { SearchIndex } from '../../search/search-index.ts';
import type { Label, Labels } from '../labels.ts';
import type { Values } from '../mean.ts';
import { checkTargets } from '../model.ts';
import { VOTE_RULES } from '../rules.ts';
import { evaluateLabels } from './labels.ts';
import type { Evaluation, LabelEvaluation, LabelOptions, ValueEvaluation, ValueOptions } from './types.ts';
import { evaluateValues } from './values.ts';

const OPTIONS = [
  'k',
  'maxDistance',
  'metric',
  'buffer',
  'groups',
  'test',
  'queries',
  'suspects',
  'calibration',
  'onProgress',
];

function checkTest<Points>(
  index: SearchIndex<unknown, Points>,
  points: Points,
  truths: ArrayLike<unknown>,
  noun: string,
) {
  const count = index.count(points);
  if (truths?.length === count) return;
  throw new InputError(
    `test has ${count} points, so test.${noun} must be a list of ${count}, not ${truths?.length ?? show(truths)}.`,
  );
}

/**
 * Scores every k under each weighting, with one search a row. By default each row is left out in turn.
 * @example
 * evaluate(index, labels, { buffer: 500 }).best; // { k, weights, accuracy, … }
 * evaluate(index, { values: depths }).best;      // { k, weights, rmse, … }
 */
export function evaluate<Points, L extends Label>(
  index: SearchIndex<unknown, Points>,
  labels: Labels<L>,
  options?: LabelOptions<Points, L>,
): LabelEvaluation<L>;
export function evaluate<Points>(
  index: SearchIndex<unknown, Points>,
  targets: { values: Values },
  options?: ValueOptions<Points>,
): ValueEvaluation;
export function evaluate<Points>(
  index: SearchIndex<unknown, Points>,
  targets: Labels | { values: Values },
  options: LabelOptions<Points, Label> | ValueOptions<Points> = {},
): Evaluation {
  if (typeof targets === 'object' && targets !== null && !('length' in targets)) {
    const { test } = options as ValueOptions<Points>;
    checkTargets(index, targets.values, 'values');
    checkOptionNames(options, OPTIONS);
    if (test) checkTest(index, test.points, test.values, 'values');
    return evaluateValues(index, targets.values, { ...options, test });
  }
  const { test } = options as LabelOptions<Points, Label>;
  checkTargets(index, targets, 'labels');
  checkOptionNames(options, [...OPTIONS, ...Object.keys(VOTE_RULES)]);
  if (test) checkTest(index, test.points, test.labels, 'labels');
  return evaluateLabels(index, targets, { ...options, test });
}
