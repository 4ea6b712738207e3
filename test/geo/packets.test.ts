// Batches that are large enough to go down the tree in packets, against brute force.
import { deepStrictEqual } from 'node:assert';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { FEWEST_IN_PACKETS, KdTree } from '../../src/geo/kd-tree.ts';
import { LARGEST_K } from '../../src/geo/packets.ts';
import { GeoIndex, haversine } from '../../src/index.ts';
import { rankAll, select } from '../support/brute-force.ts';
import { anywhere, pick, placeShapes, seeded, times } from '../support/generators.ts';

/** A longer hunt: SEED=7 RUNS=5000 npx vitest run test/geo/packets */
const SETTINGS = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 80) };
/** Around the four marks that are sorted in together, the change of method, and the largest. */
const KS = [1, 2, 3, 4, 5, 10, 16, 17, 26, 100, LARGEST_K, LARGEST_K + 1];
/** Around a packet and a block. */
const COUNTS = [1, 2, 3, 4, 5, 7, 255, 256, 257, 515];

afterEach(() => vi.restoreAllMocks());

function warmIndex(points, options) {
  const index = GeoIndex.from(points, options);
  index.nearestMany(
    times(FEWEST_IN_PACKETS + 1, (i) => points[i % points.length]),
    { k: 1 },
  );
  return index;
}

function answersOf(index, queries, options) {
  const answers = [];
  index.forEachNearest(queries, options, (query, rows, distances, count) => {
    answers[query] = times(count, (i) => ({ index: rows[i], distance: distances[i] }));
  });
  return answers;
}

function scene(size, count, seed = 3) {
  const random = seeded(seed);
  return [size, count].map((length) => times(length, () => anywhere(random)));
}

const bruteForce = (points, queries, options) =>
  queries.map((query) => select(rankAll(points, query, haversine), options));

test('an index that expects many queries takes even its first batch in packets', () => {
  const [points, queries] = scene(300, 7);
  const index = GeoIndex.from(points);
  const search = vi.spyOn(KdTree.prototype, 'search');
  index.expectManyQueries();
  deepStrictEqual(answersOf(index, queries, { k: 5 }), bruteForce(points, queries, { k: 5 }));
  expect(search).not.toHaveBeenCalled();
});

test('packets give the rows and the distances of brute force', () => {
  const scenes = fc.record({
    shape: fc.constantFrom(...Object.keys(placeShapes)),
    size: fc.constantFrom(1, 3, 17, 49, 130, 300, 700, 2500),
    leafSize: fc.constantFrom(undefined, undefined, 1, 4, 600, 3000),
    seed: fc.noShrink(fc.integer()),
  });
  const property = fc.property(scenes, ({ shape, size, leafSize, seed }) => {
    const random = seeded(seed);
    const { centre, next } = placeShapes[shape](random);
    const points = times(size, next);
    const index = warmIndex(points, { leafSize });
    const spots = times(24, () => pick(random, [centre, next(), next(), anywhere(random), pick(random, points)]));
    const rankings = new Map(spots.map((spot) => [spot, rankAll(points, spot, haversine)]));
    for (let round = 0; round < 4; round++) {
      const queries = times(pick(random, COUNTS), () => pick(random, spots));
      const maxDistance = random() < 0.3 ? pick(random, rankings.get(queries[0]).slice(0, 20)).distance : undefined;
      const options = { k: pick(random, KS), maxDistance };
      deepStrictEqual(
        answersOf(index, queries, options),
        queries.map((query) => select(rankings.get(query), options)),
      );
    }
  });
  fc.assert(property, SETTINGS);
});

test.each([1, 10, 100])('at k = %i, hardly a query is handed back', (k) => {
  const [points, queries] = scene(5000, 2000);
  const index = warmIndex(points);
  const alone = vi.spyOn(KdTree.prototype, 'search');
  const answers = answersOf(index, queries, { k });
  expect(alone.mock.calls.length).toBeLessThan(20);
  deepStrictEqual(
    answers,
    queries.map((query) => index.nearest(query, { k })),
  );
});

test('a visitor may run a batch of its own on the same index', () => {
  const [points, queries] = scene(200, 300);
  const index = warmIndex(points);
  const answers = [];
  index.forEachNearest(queries, { k: 3 }, (query, rows, distances, count) => {
    if (query % 50 === 0) index.nearestMany(points, { k: 20 });
    answers[query] = times(count, (i) => ({ index: rows[i], distance: distances[i] }));
  });
  deepStrictEqual(answers, bruteForce(points, queries, { k: 3 }));
});

test('an index saves the same bytes after its tree has moved', () => {
  const [points] = scene(500, 0);
  deepStrictEqual(warmIndex(points).save(), GeoIndex.from(points).save());
});

test('where WebAssembly is refused, the answers are the same', () => {
  const [points, queries] = scene(200, 30);
  const refusal = vi.spyOn(WebAssembly, 'Memory').mockImplementation(
    class {
      constructor() {
        throw new RangeError('No memory');
      }
    },
  );
  deepStrictEqual(answersOf(warmIndex(points), queries, { k: 3 }), bruteForce(points, queries, { k: 3 }));
  expect(refusal).toHaveBeenCalledOnce();
});

test('a batch that is sorted in parts answers each query once', () => {
  const [points, spots] = scene(100, 1001);
  const length = 2 ** 20 + 3;
  const [lat, lon] = ['lat', 'lon'].map((axis) => new Float64Array(length).map((_, i) => spots[i % 1001][axis]));
  const expected = bruteForce(points, spots, { k: 1 });
  const { indices } = GeoIndex.from(points).nearestMany({ lat, lon }, { k: 1 });
  expect(indices.findIndex((row, i) => row !== expected[i % 1001][0].index)).toBe(-1);
});
