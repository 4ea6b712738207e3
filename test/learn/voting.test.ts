import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BallTree, GeoIndex, KnnClassifier, KnnRegressor } from '../../src/index.ts';

const line = (...xs) => BallTree.from(xs.map((x) => [x]));

describe('KnnClassifier', () => {
  test.each([2, 3])('takes the largest count, not the largest label, at k = %i', (k) => {
    const tree = BallTree.from([
      [1, 0.9],
      [1, 1],
      [0.1, 0.2],
      [0, 0.1],
    ]);
    expect(new KnnClassifier(tree, ['A', 'A', 'B', 'B'], { k }).predict([1, 1]).label).toBe('A');
  });

  test('changes its mind as k grows', () => {
    const shapes = ['triangle', 'triangle', 'square', 'square', 'square'];
    const at = (k) => new KnnClassifier(line(1, 2, 3, 4, 5), shapes, { k }).predict([0]);
    expect(at(3)).toMatchObject({ label: 'triangle', confidence: 2 / 3, tie: false });
    expect(at(5).votes).toEqual([
      { label: 'square', share: 0.6 },
      { label: 'triangle', share: 0.4 },
    ]);
  });

  test.each([
    ['zebra', 'ant'],
    ['ant', 'zebra'],
  ])('gives a tie to the nearest member, %s', (near, far) => {
    const tied = { label: near, confidence: 0.5, tie: true };
    expect(new KnnClassifier(line(1, 2), [near, far], { k: 2 }).predict([0])).toMatchObject(tied);
    expect(new KnnClassifier(line(1, 2, 3, 4), [near, far, far, near], { k: 4 }).predict([0])).toMatchObject(tied);
  });

  test('gives neighbors at distance 0 all the weight', () => {
    const model = new KnnClassifier(line(0, 0.1, -0.1), ['x', 'y', 'y'], { k: 3, weights: 'distance' });
    expect(model.predict([0])).toMatchObject({ label: 'x', confidence: 1, votes: [{ label: 'x', share: 1 }] });
  });

  test('keeps awkward labels apart', () => {
    const labels = ['__proto__', 'NA', 'constructor', 'null', 'constructor'];
    const { votes } = new KnnClassifier(line(1, 2, 3, 4, 5), labels).predict([0]);
    expect(votes.map(({ label }) => label)).toEqual(['constructor', '__proto__', 'NA', 'null']);
  });

  test('skips rows with no label, and answers null when nothing is in range', () => {
    const index = GeoIndex.from([0, 1, 2].map((lon) => ({ lat: 0, lon })));
    const from = { lat: 0, lon: 0 };
    expect(new KnnClassifier(index, [null, undefined, 'c'], { k: 1 }).predict(from).label).toBe('c');
    const nothing = { label: null, confidence: 0, tie: false, votes: [], neighbors: [] };
    expect(new KnnClassifier(index, [null, 'b', 'c'], { maxDistance: 1000 }).predict(from)).toEqual(nothing);
  });

  test('names what is wrong', () => {
    expect(() => new KnnClassifier(line(1, 2), ['a'])).toThrow(/2 rows, but there are 1 labels/);
    expect(() => new KnnClassifier(line(1), ['a'], { k: 0 })).toThrow(/k must be .* got 0/);
    expect(() => new KnnClassifier(line(1), ['a'], { weights: 'far' })).toThrow(/"far". Use uniform, distance/);
    expect(() => new KnnClassifier(line(1), ['a'], { weights: () => -1 }).predict([0])).toThrow(/-1 for row 0/);
    expect(() => new KnnRegressor(line(1, 2), [1, '2'])).toThrow(/Row 1: its value is "2"/);
  });
});

test('single and batch calls equal a vote by brute force', () => {
  const x = fc.integer({ min: -12, max: 12 });
  const rows = fc.array(fc.tuple(x, fc.option(fc.integer({ min: 0, max: 3 }))), { minLength: 1, maxLength: 80 });
  const weights = fc.constantFrom('uniform', 'distance', (distance) => 2 ** -distance);
  const options = fc.record({ k: fc.integer({ min: 1, max: 40 }), weights, maxDistance: fc.constantFrom(1, Infinity) });
  const property = fc.property(rows, fc.array(x), options, (rows, queries, options) => {
    const tree = line(...rows.map(([at]) => at));
    const targets = rows.map(([, target]) => target);
    const classifier = new KnnClassifier(tree, targets, options);
    const regressor = new KnnRegressor(tree, targets, options);
    const { labels, confidences } = classifier.predictMany(queries.map((query) => [query]));
    const { values } = regressor.predictMany(queries.map((query) => [query]));
    queries.forEach((query, i) => {
      const voters = rows
        .map(([at, target]) => ({ target, distance: Math.abs(at - query) }))
        .filter(({ target, distance }) => target !== null && distance <= options.maxDistance)
        .sort((a, b) => a.distance - b.distance)
        .slice(0, options.k);
      const byDistance = (distance) => (voters[0].distance === 0 ? +(distance === 0) : 1 / distance);
      const weigh = { uniform: () => 1, distance: byDistance }[options.weights] ?? options.weights;
      const sums = new Map();
      for (const { target, distance } of voters) sums.set(target, (sums.get(target) ?? 0) + weigh(distance));
      const total = [...sums.values()].reduce((a, b) => a + b, 0);
      const most = Math.max(...sums.values());
      const leaders = [...sums].filter(([, sum]) => sum > most - 1e-11);

      expect(labels[i]).toBe(leaders[0]?.[0] ?? null);
      expect(confidences[i]).toBeCloseTo(total && most / total, 10);
      const single = { label: labels[i], confidence: confidences[i], tie: leaders.length > 1 };
      expect(classifier.predict([query])).toMatchObject(single);
      expect(regressor.predict([query]).value).toBe(values[i]);
      if (total === 0) expect(values[i]).toBeNull();
      else expect(values[i]).toBeCloseTo([...sums].reduce((all, [value, sum]) => all + value * sum, 0) / total, 10);
    });
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
