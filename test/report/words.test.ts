import { expect, test } from 'vitest';
import { evaluate, GeoIndex } from '../../src/index.ts';
import { formatDistance, formatNumber, formatPercent, verdict } from '../../src/report/words.ts';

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
  expect(said).toContain("scores 100.0% to the baseline's 50.0%");
  expect(said).toContain('no answer counted as 0.3 of a mistake');
});
