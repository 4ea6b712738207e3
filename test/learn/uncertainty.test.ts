import { describe, expect, test } from 'vitest';
import { finish } from '../../src/core/steps.ts';
import { BallTree, evaluate, GeoIndex, KnnClassifier, KnnRegressor, ShapeIndex } from '../../src/index.ts';
import { drawGaps } from '../../src/learn/gaps.ts';
import { Votes } from '../../src/learn/tally.ts';
import { ANSWER, SIGNALS } from '../../src/learn/uncertainty/signals.ts';
import { runTrials } from '../../src/learn/uncertainty/trials.ts';
import { rankAll, rowsOf } from '../support/brute-force.ts';
import { seeded, times } from '../support/generators.ts';
import { box } from '../support/shapes.ts';
import { spaces } from '../support/spaces.ts';

const mean = (numbers) => [...numbers].reduce((sum, number) => sum + number, 0) / numbers.length;

// A square of 10°, in 150 districts, on hilly ground. A tenth of the labels are noise.
const random = seeded(4);
const anywhere = () => ({ lat: 10 * random(), lon: 10 * random() });
const centres = GeoIndex.from(times(150, anywhere));
const world = times(9000, anywhere).map((place) => ({
  ...place,
  district: random() < 0.1 ? Math.floor(150 * random()) : centres.nearest(place, { k: 1 })[0].index,
  height: 100 * Math.sin(2 * place.lat) * Math.cos(3 * place.lon) + 20 * random(),
}));
const isInBlock = ({ lat, lon }) => (3 * Math.floor(lat * 1.1) + Math.floor(lon * 1.1)) % 5 === 0;
const splits = { 'whole blocks': isInBlock, 'scattered rows': (_, row) => row % 5 === 0 };

function calibrationError(probabilities, outcomes) {
  const gaps = new Float64Array(10);
  for (const [row, outcome] of outcomes.entries())
    gaps[Math.min(9, Math.floor(10 * probabilities[row]))] += probabilities[row] - outcome;
  return mean(gaps.map(Math.abs)) * (10 / outcomes.length);
}

describe.each(Object.entries(splits))('with %s held out', (name, isHeld) => {
  const held = world.filter(isHeld);
  const places = world.filter((place, row) => !isHeld(place, row));
  const index = GeoIndex.from(places);
  const [districts, heights] = ['district', 'height'].map((key) => places.map((place) => place[key]));

  test('a probability is calibrated, and says more than the share of the vote', () => {
    const { labels, probabilities, confidences } = new KnnClassifier(index, districts, {
      uncertainty: true,
    }).predictMany(held);
    const outcomes = held.map(({ district }, row) => +(labels[row] === district));
    const brier = (chances) => mean(outcomes.map((outcome, row) => (chances[row] - outcome) ** 2));
    // The blocks are only two dozen, and the rows of each err together.
    expect(calibrationError(probabilities, outcomes)).toBeLessThan(name === 'whole blocks' ? 0.08 : 0.05);
    expect(brier(probabilities)).toBeLessThan(brier(confidences));
  });

  test('a range holds nine in ten true values', () => {
    const { lows, highs } = new KnnRegressor(index, heights, { uncertainty: true }).predictMany(held);
    expect(
      Math.abs(mean(held.map(({ height }, row) => +(height >= lows[row] && height <= highs[row]))) - 0.9),
    ).toBeLessThan(0.03);
  });

  test('the expected score is what the queries get, and the best setting is chosen there', () => {
    const { best, queries, results } = evaluate(index, districts, { queries: held, k: [1, 5, 15] });
    const { labels } = new KnnClassifier(index, districts, { k: best.k, weights: best.weights }).predictMany(held);
    const actual = mean(held.map(({ district }, row) => +(labels[row] === district)));
    expect(Math.abs(queries.expected.accuracy - actual)).toBeLessThan(0.03);
    expect(best.accuracy - actual > 0.1).toBe(name === 'whole blocks');
    expect(queries.expected).toBe(queries.results[results.indexOf(best)]);
    expect(Math.max(...queries.results.map(({ accuracy }) => accuracy)) - queries.expected.accuracy).toBeLessThan(0.02);
    expect(queries.unmatched).toBe(0);

    const byValue = evaluate(index, { values: heights }, { queries: held, k: 5 });
    const { values } = new KnnRegressor(index, heights, { weights: byValue.best.weights }).predictMany(held);
    const error = mean(held.map(({ height }, row) => Math.abs(height - values[row])));
    expect(Math.abs(byValue.queries.expected.mae / error - 1)).toBeLessThan(0.15);
  });
});

describe('uncertainty', () => {
  const index = GeoIndex.from(world);
  const [districts, heights] = ['district', 'height'].map((key) => world.map((place) => place[key]));
  const classifier = new KnnClassifier(index, districts, { uncertainty: true });
  const regressor = new KnnRegressor(index, heights, { uncertainty: true });
  const east = (lon) => ({ lat: 5, lon });

  test('falls to the base rate far beyond what it learned from', () => {
    const { label, probability } = classifier.predict(east(120));
    expect(probability).toBe(mean(districts.map((district) => +(district === label))));
    const { low, high } = regressor.predict(east(120));
    expect(mean(heights.map((height) => +(height >= low && height <= high)))).toBeGreaterThan(0.89);
    expect(evaluate(index, districts, { k: 1, queries: [east(120), east(5)] }).queries.unmatched).toBe(0.5);
  });

  test('widens with distance', () => {
    const widths = [9.9, 10.2, 10.8].map((lon) => {
      const { lows, highs } = regressor.predictMany(times(50, (row) => ({ lat: row / 5, lon })));
      return mean(highs) - mean(lows);
    });
    expect(widths).toEqual(widths.toSorted((a, b) => a - b));
  });

  test('a range stays wide far from a region whose values vary more than most', () => {
    const noise = seeded(5);
    const values = world.map(({ lon }) => (noise() - 0.5) * (lon > 9 ? 100 : 1));
    const model = new KnnRegressor(index, values, { uncertainty: true });
    const [near, far] = [10, 60].map((lon) => {
      const { lows, highs } = model.predictMany(times(50, (row) => ({ lat: row / 5, lon })));
      return mean(highs) - mean(lows);
    });
    expect(far).toBeGreaterThan(near / 2);
  });

  test('a range holds heavy-tailed values at the edge of what it learned from', () => {
    const held = times(6, (seed) => {
      const next = seeded(seed);
      const draw = () => next() ** -1.25;
      const model = new KnnRegressor(index, times(world.length, draw), { uncertainty: true });
      const { lows, highs } = model.predictMany(times(500, () => ({ lat: 10 * next(), lon: 14 + 2 * next() })));
      return mean(times(500, draw).map((value, row) => +(value >= lows[row] && value <= highs[row])));
    });
    expect(Math.min(...held)).toBeGreaterThan(0.8);
  });

  test('a trial is not told which labels its gap holds', () => {
    const filter = (row) => row % 3 > 0;
    const { gaps } = finish(drawGaps(index, filter, { alone: 5, wider: 40 }));
    const votes = new Votes(gaps.length, { baseRateOf: () => 0 });
    const training = { index, targets: districts, search: { k: 5, filter }, newTally: () => votes };
    const { signals } = finish(runTrials(training, gaps));
    for (const [trial, { start, end }] of gaps.entries()) {
      const outside = index.rowAt.filter((row, position) => filter(row) && (position < start || position >= end));
      const alike = outside.filter((row) => districts[row] === votes.winners[trial]);
      expect(signals[SIGNALS * trial + ANSWER]).toBe(alike.length / outside.length);
    }
  });

  test('a query that is out of range is expected to get no answer, and is not called unmatched', () => {
    const { queries } = evaluate(index, districts, { k: 1, maxDistance: 50_000, queries: [east(120), east(5)] });
    expect([queries.expected.coverage, queries.unmatched]).toEqual([0.5, 0]);
  });

  test('is the same alone, in a batch, on every run and in either engine, and changes no answer', () => {
    const queries = times(2000, anywhere);
    const { probabilities, labels } = classifier.predictMany(queries);
    expect(queries.slice(0, 20).map((query) => classifier.predict(query).probability)).toEqual([
      ...probabilities.subarray(0, 20),
    ]);
    expect(labels).toEqual(new KnnClassifier(index, districts).predictMany(queries).labels);
    expect(classifier.predict(queries[0]).neighbors).toHaveLength(5);
    const again = new KnnClassifier(GeoIndex.from(world, { engine: 'geokdbush' }), districts, { uncertainty: true });
    expect(again.predict(queries[0]).probability).toBe(probabilities[0]);
  });

  test('is null where there is no answer', () => {
    const options = { uncertainty: true, within: 30_000 };
    expect(new KnnClassifier(index, districts, options).predict(east(20))).toMatchObject({
      label: null,
      probability: null,
    });
    expect(new KnnRegressor(index, heights, options).predict(east(20))).toMatchObject({
      value: null,
      low: null,
      high: null,
    });
  });

  test('works on vectors, on one label, on one value and on one spot', () => {
    const tree = BallTree.from(world.slice(0, 500).map(({ lat, lon }) => [lat, lon]));
    const sides = world.slice(0, 500).map(({ lon }) => lon > 5);
    const model = new KnnClassifier(tree, sides, { uncertainty: true });
    expect(model.predict([5, 9]).probability).toBeGreaterThan(0.95);
    expect(
      new KnnClassifier(
        tree,
        sides.map(() => 'a'),
        { uncertainty: true },
      ).predict([5, 5]).probability,
    ).toBeGreaterThan(0.99);
    expect(
      new KnnRegressor(
        tree,
        sides.map(() => 7),
        { uncertainty: true },
      ).predict([5, 5]),
    ).toMatchObject({ low: 7, high: 7 });
    const stack = new KnnClassifier(GeoIndex.from(sides.map(() => east(0))), sides, { uncertainty: true });
    expect(stack.predict(east(0)).probability).toBeCloseTo(0.5, 0);
  });

  test('says when there is too little to learn from', () => {
    const few = districts.map((district, row) => (row < 29 ? district : null));
    expect(() => new KnnClassifier(index, few, { uncertainty: true })).toThrow(
      'needs 30, but there are only 29 places',
    );
    expect(() => new KnnRegressor(index, heights, { uncertainty: true, maxDistance: 1 })).toThrow(
      'that have another in range',
    );
    expect(() => new KnnClassifier(ShapeIndex.from([box(0, 0, 1, 1)]), ['a'], { uncertainty: true })).toThrow(
      'is exact',
    );
  });
});

test.each(spaces)('a search across a gap finds the nearest rows outside it: $name', (space) => {
  const points = times(200, space.source('clusters', seeded(2)).next);
  const index = space.build(points, 4).asTree();
  const { gaps } = finish(drawGaps(index, undefined, { alone: 20, wider: 80 }));
  expect(gaps).toHaveLength(100);
  index.visitAcross(gaps, 0, gaps.length, { k: 3 }, (at, rows, _, count) => {
    const { row, start, end } = gaps[at];
    const left = new Set(index.rowAt.subarray(start, end));
    expect(left.has(row)).toBe(true);
    const others = rankAll(points, points[row], space.distance).filter(({ index }) => !left.has(index));
    expect([...rows.subarray(0, count)]).toEqual(rowsOf(others.slice(0, 3)));
  });
});

describe('suspects', () => {
  const places = world.slice(0, 3000);
  const changed = new Set(times(30, (i) => 97 * i));
  const found = (suspects) => [...changed].filter((row) => suspects[row] <= 45).length;

  test('labels that were changed rank first, and a row with none has no rank', () => {
    const zones = GeoIndex.from(times(25, anywhere));
    const labels = places.map(
      (place, row) => (zones.nearest(place, { k: 1 })[0].index + (changed.has(row) ? 1 + (row % 24) : 0)) % 25,
    );
    const { suspects } = evaluate(GeoIndex.from(places), labels.with(1, null), { suspects: true, buffer: 50_000 });
    expect(found(suspects)).toBeGreaterThanOrEqual(29);
    expect([suspects[1], suspects.toSorted()]).toEqual([0, Int32Array.from(places.keys())]);
  });

  test('so do values', () => {
    const values = places.map(({ height }, row) => height + (changed.has(row) ? 300 : 0));
    expect(found(evaluate(GeoIndex.from(places), { values }, { suspects: true }).suspects)).toBe(30);
  });
});

test('the best setting is never far below the top, however few rows a label has', () => {
  const places = world.slice(0, 1500);
  const labels = places.map(({ district }, row) => (row < 8 ? `rare ${row >> 1}` : district % 2));
  const paired = places.map((place, row) => (row < 8 ? { lat: 1 + (row >> 1), lon: 5 + 0.3 * (row & 1) } : place));
  const { best, top } = evaluate(GeoIndex.from(paired), labels, { classWeights: 'balanced' });
  expect(top.balancedAccuracy - best.balancedAccuracy).toBeLessThanOrEqual(0.02);
  expect(top.k).toBeGreaterThan(1);
});
