import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BallTree, evaluate, GeoIndex, KnnClassifier, KnnRegressor } from '../../../src/index.ts';
import { rankAll } from '../../support/brute-force.ts';
import { pick, seeded, times } from '../../support/generators.ts';
import { spaces } from '../../support/spaces.ts';

const line = (xs) => BallTree.from(xs.map((x) => [x]));

/** Each voter with its weight, by the rules alone. */
function weigh(voters, weights) {
  const byDistance = (distance) => (voters[0].distance === 0 ? +(distance === 0) : voters[0].distance / distance);
  return voters.map(({ index, distance }) => [
    index,
    byDistance(distance) ** ['uniform', 'distance', 'inverse-square'].indexOf(weights),
  ]);
}

describe.each(spaces)('$name', (space) => {
  test('scores every setting as brute force does', () => {
    const property = fc.property(fc.constantFrom(...space.shapes), fc.noShrink(fc.integer()), (shape, seed) => {
      const random = seeded(seed);
      const { next } = space.source(shape, random);
      const points = times(pick(random, [2, 20, 120]), next);
      const draw = (_, i) => (i > 0 && random() < 0.1 ? null : Math.floor(random() ** 2 * 4));
      const targets = points.map(draw);
      const scheme = pick(random, ['leave-one-out', 'group', 'test']);
      const groups = scheme === 'group' ? points.map((_, i) => pick(random, [null, 'a', 'a', 'a', i >> 4])) : undefined;
      const scored = scheme === 'test' ? times(15, next) : points;
      const truths = scheme === 'test' ? scored.map(draw) : targets;
      const buffer = pick(random, [0, 0, space.distance(points[0], points[1])]);
      const options = { k: [1, 2, 5, 14], buffer, groups };
      const index = space.build(points, pick(random, [undefined, 2]));
      const held = (name) => (scheme === 'test' ? { test: { points: scored, [name]: truths } } : {});
      const byLabel = evaluate(index, targets, { ...options, ...held('labels') });
      const byValue = evaluate(index, { values: targets }, { ...options, ...held('values') });

      const rows = [...scored.keys()].filter((row) => truths[row] !== null);
      const isApart = (a, b) => scheme === 'test' || (a !== b && (groups?.[a] ?? -1 - a) !== groups?.[b]);
      const ranked = rows.map((row) =>
        rankAll(points, scored[row], space.distance).filter(
          ({ index, distance }) => targets[index] !== null && distance >= buffer && isApart(row, index),
        ),
      );
      expect(byLabel).toMatchObject({ rows: rows.length, unanswered: ranked.filter((all) => all.length === 0).length });
      byLabel.results.forEach(({ k, weights, accuracy }, setting) => {
        let right = 0;
        const errors = [];
        rows.forEach((row, i) => {
          const sums = new Map();
          for (const [index, weight] of weigh(ranked[i].slice(0, k), weights)) {
            sums.set(targets[index], (sums.get(targets[index]) ?? 0) + weight);
          }
          const most = Math.max(...sums.values());
          const total = [...sums.values()].reduce((a, b) => a + b, 0);
          right += +([...sums].find(([, sum]) => sum >= most * (1 - 1e-12))?.[0] === truths[row]);
          if (total > 0)
            errors.push([...sums].reduce((all, [value, sum]) => all + value * (sum / total), 0) - truths[row]);
        });
        expect(accuracy).toBe(right / rows.length);
        const { rmse } = byValue.results[setting];
        if (errors.length === 0) expect(rmse).toBeNull();
        else expect(rmse).toBeCloseTo(Math.hypot(...errors) / Math.sqrt(errors.length), 9);
      });
    });
    fc.assert(property, { seed: 1, numRuns: 60 });
  });
});

test('gives the scores of a known confusion', () => {
  const held = { points: [[0], [0], [0], [10], [10], [99]], labels: ['a', 'a', 'b', 'b', 'c', 'a'] };
  const report = evaluate(line([0, 10, 11]), ['a', 'b', 'b'], { k: 1, maxDistance: 5, test: held });
  expect(report.best).toMatchObject({ accuracy: 3 / 6, coverage: 5 / 6, accuracyWhenAnswered: 3 / 5 });
  expect(report.best.balancedAccuracy).toBeCloseTo((2 / 3 + 1 / 2 + 0) / 3, 12);
  expect(report.best.macroF1).toBeCloseTo((2 / 3 + 1 / 2 + 0) / 3, 12);
  expect(report.best.interval.map((end) => end.toFixed(4))).toEqual(['0.1876', '0.8124']);
  expect(report.baseline).toMatchObject({ label: 'b', accuracy: 2 / 6 });
  expect(report.labels.at(-1)).toEqual({ label: 'c', rows: 1, precision: null, recall: 0, f1: 0 });
  expect(report.confusion).toContainEqual({ actual: 'a', predicted: null, rows: 1 });
  expect(report.predictions).toEqual(['a', 'a', 'a', 'b', 'b', null]);
});

test('gives RMSE, MAE and R² beside those of the mean', () => {
  const report = evaluate(line([0, 1, 3]), { values: [0, 2, 7] }, { k: 1 });
  expect(report.best).toMatchObject({ rmse: Math.sqrt(11), mae: 3, r2: 1 - 33 / 26 });
  expect(report.baseline).toMatchObject({ value: 3, r2: 0 });
});

test('prefers the simpler setting unless the data tell them apart', () => {
  const random = seeded(3);
  const xs = times(2000, random);
  const clean = evaluate(
    line(xs),
    xs.map((x) => x < 0.5),
  );
  expect(clean.best).toMatchObject({ k: 1, weights: 'uniform' });
  const noisy = evaluate(
    line(xs),
    xs.map((x) => x < 0.5 !== random() < 0.25),
  );
  expect(noisy.best.k).toBeGreaterThan(4);
  expect(noisy.best.k).toBeLessThanOrEqual(noisy.top.k);
});

test('says when the queries lie farther off than the scored rows did', () => {
  const index = GeoIndex.from(times(200, (i) => ({ lat: 0, lon: i / 1000 })));
  const at = (lat) =>
    evaluate(
      index,
      times(200, (i) => i < 100),
      { queries: times(50, (i) => ({ lat, lon: i / 500 })) },
    );
  expect(at(0.0001).queries).toMatchObject({ count: 50, isShorter: false });
  const { queries, byDistance } = at(0.1);
  expect(queries).toMatchObject({ beyond: 1, isShorter: true });
  expect(byDistance.at(-1)).toMatchObject({ rows: 0, queries: 50, accuracy: null });
});

test('agrees with the models on class weights and abstaining', () => {
  const tree = line([1, 2, 3, 50, 51]);
  const labels = ['many', 'many', 'few', 'many', 'many'];
  for (const [rules, label] of [
    [{}, 'many'],
    [{ classWeights: 'balanced' }, 'few'],
    [{ minConfidence: 0.7 }, null],
  ]) {
    const model = new KnnClassifier(tree, labels, { k: 3, ...rules });
    expect([model.predict([2.4]).label, model.predictMany([[2.4]]).labels[0]]).toEqual([label, label]);
    const { results } = evaluate(tree, labels, { k: 3, ...rules, test: { points: [[2.4]], labels: ['few'] } });
    expect(results[0]).toMatchObject({ accuracy: +(label === 'few'), coverage: +(label !== null) });
  }
  expect(() => new KnnRegressor(tree, [1, 2, 3, 4, 5], { minConfidence: 0.5 })).toThrow(/Unknown option/);
});

test.each([
  ['a group', { groups: times(4000, (i) => i < 3990) }, (i) => i],
  ['a buffer', { buffer: 5000 }, (i) => (i < 3990 ? i : 9000 + i)],
  ['a spot and a group', { groups: times(4000, (i) => i < 3990) }, () => 0],
])('thousands of rows in %s cost no scan', (_, options, xOf) => {
  let measured = 0;
  const metric = (a, b) => ++measured && Math.abs(a[0] - b[0]);
  const tree = BallTree.from(
    times(4000, (i) => [xOf(i)]),
    { metric },
  );
  evaluate(
    tree,
    times(4000, (i) => i % 2),
    { k: 3, ...options },
  );
  expect(measured).toBeLessThan(4000 * 200);
});

test('shares out distances that a buffer has crowded together', () => {
  const random = seeded(5);
  const xs = times(1000, () => 5000 * random());
  const { byDistance } = evaluate(
    line(xs),
    xs.map((x) => x < 2500),
    { buffer: 500 },
  );
  expect(byDistance.reduce((sum, { rows }) => sum + rows, 0)).toBe(1000);
  expect(Math.max(...byDistance.map(({ rows }) => rows))).toBeLessThan(400);
});

test('a few huge values do not make a far worse setting pass for as good', () => {
  const random = seeded(2);
  const { best, top, results } = evaluate(line(times(400, random)), { values: times(400, () => random() ** -2) });
  expect(results[0].rmse).toBeGreaterThan(1.2 * top.rmse);
  expect(best.rmse).toBeLessThanOrEqual(1.05 * top.rmse);
});
