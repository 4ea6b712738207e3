import { expect, test } from 'vitest';
import { evaluate, GeoIndex } from '../../src/index.ts';
import { describeRange, verdict } from '../../src/report/verdict.ts';
import { formatDistance, formatNumber, formatPercent, wordsOf } from '../../src/report/words.ts';

test('rounding never makes a score look perfect, or a number look like nothing', () => {
  expect([0, 1e-5, 0.98, 0.99999, 1].map(formatPercent)).toEqual(['0.0%', '0.1%', '98.0%', '99.9%', '100.0%']);
  expect([66.1512, 180796.06, 1.5e-9].map((value) => formatNumber(value))).toEqual(['66.15', '180,796', '1.5e-9']);
  expect([0.25, 500, 1234].map((metres) => formatDistance(metres, 'metres'))).toEqual(['0.25 m', '500 m', '1.23 km']);
});

test('the verdict owns up to a model that is no use', () => {
  const index = GeoIndex.from({ lat: [0, 0, 0, 0], lon: [0, 1, 2, 3] });
  const said = (targets, options) => verdict(evaluate(index, targets, { k: 1, ...options })).join(' ');
  expect(said(['a', 'b', 'a', 'b'])).toContain('no better than always answering "a"');
  expect(said({ values: [0, 9, 0, 9] })).toContain('no better than always answering the mean, 4.5');
  expect(said(['a', 'b', 'a', 'b'], { maxDistance: 1 })).toContain('no setting can be recommended');
});

test('the verdict says what a setting was chosen by, where that is not accuracy', () => {
  const index = GeoIndex.from({ lat: [0, 0, 0, 0], lon: [0, 1, 5, 6] });
  const rules = { classWeights: 'balanced', minConfidence: 0.7 } as const;
  const said = verdict(evaluate(index, ['a', 'a', 'b', 'b'], rules), rules).join(' ');
  expect(said).toMatch(
    /^100.0% of the rows .* every label counts equally. That beats always answering "a", which scores 50.0%/,
  );
  expect(said).toContain('no answer counted as 0.3 of a mistake');
});

test('with a least confidence, the verdict leads with the answers that are right, and how many there are', () => {
  const index = GeoIndex.from({ lat: [0, 0, 0, 0, 0], lon: [0, 1, 2, 3.1, 50] });
  const rules = { minConfidence: 0.9 };
  const [lead] = verdict(evaluate(index, ['a', 'a', 'a', 'b', 'b'], { k: 2, ...rules }), rules);
  expect(lead).toBe('66.7% of the answers are right, and 60.0% of the rows get one.');
});

test('an expected score is said to be an average', () => {
  const points = { lat: [0, 0, 0, 0], lon: [0, 1, 5, 6] };
  const evaluation = evaluate(GeoIndex.from(points), ['a', 'a', 'b', 'b'], { k: 1, queries: points });
  expect(describeRange(evaluation, { target: 'zone', unit: 'metres' })).toContain('may do much better or worse');
});

test('an average error stands beside an average error', () => {
  const index = GeoIndex.from({ lat: [0, 0, 0, 0], lon: [0, 1, 5, 6] });
  expect(verdict(evaluate(index, { values: [0, 2, 10, 12] }, { k: 1 })).slice(0, 3)).toEqual([
    'The estimates are off by 2 on average.',
    'That beats always answering the mean, 6, which is off by 5.',
    'When large misses count for more (RMSE), the two are off by 2 and 5.099.',
  ]);
});

test('a long label may break between its words', () => {
  expect(wordsOf('Residential_Low_Density')).toEqual(['Residential_', 'Low_', 'Density']);
  expect(wordsOf('MixedUse/RM_2')).toEqual(['Mixed', 'Use/', 'RM_2']);
});
