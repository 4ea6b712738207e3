// Every engine and metric against brute force: the same rows, and the same distances to the last bit.
import { deepStrictEqual } from 'node:assert';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { geodesic } from '../../src/geo/geodesic.ts';
import { rankAll, rowsOf, select } from '../support/brute-force.ts';
import { pick, seeded, times } from '../support/generators.ts';
import { spaces } from '../support/spaces.ts';

/** A longer hunt: SEED=7 RUNS=5000 npx vitest run test/search */
const SETTINGS = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 250) };
/** Around each default leaf size, and enough for a deep tree. */
const SIZES = [0, 1, 2, 3, 15, 16, 17, 31, 32, 33, 47, 48, 49, 127, 128, 129, 300, 300, 700];
/** The shortlist changes method past 12. */
const KS = [1, 2, 3, 10, 12, 13, 26, 60, 200, 1000];
const FILTERS = [(row) => row % 2 === 1, (row) => row % 17 === 3, (row) => row > 40, () => false];

/** Limits are distances that a search reports, since those are the ones that rounding can lose. */
function drawOptions(random, ranked) {
  const near = () => ranked[Math.floor(random() ** 2 * ranked.length)];
  const sometimes = (value) => (random() < 0.35 ? value : undefined);
  return {
    k: pick(random, KS),
    maxDistance: sometimes(pick(random, ranked)?.distance),
    minDistance: sometimes(near()?.distance),
    filter: sometimes(pick(random, FILTERS)),
    after: sometimes(near()),
  };
}

describe.each(spaces)('$name', (space) => {
  function forAllScenes(check) {
    const scenes = fc.record({
      shape: fc.constantFrom(...space.shapes),
      size: fc.constantFrom(...SIZES),
      leafSize: fc.constantFrom(undefined, undefined, 1, 4),
      seed: fc.noShrink(fc.integer()),
    });
    const property = fc.property(scenes, ({ shape, size, leafSize, seed }) => {
      const random = seeded(seed);
      const { centre, next } = space.source(shape, random);
      const points = times(size, next);
      const queries = [centre, next(), pick(random, points) ?? next()];
      const rankings = queries.map((query) => rankAll(points, query, space.distance));
      check({ index: space.build(points, leafSize), points, queries, rankings, random });
    });
    fc.assert(property, SETTINGS);
  }

  test('nearest and within, with any options, built or loaded', () => {
    forAllScenes(({ index, queries, rankings, random }) => {
      const loaded = space.load(index.save({ shared: random() < 0.5 }));
      for (const [q, query] of queries.entries()) {
        deepStrictEqual(index.nearest(query), select(rankings[q]));
        for (const searched of [index, index, loaded]) {
          const options = { ...drawOptions(random, rankings[q]), ties: random() < 0.3 };
          deepStrictEqual(searched.nearest(query, options), select(rankings[q], options));
          const { k, ties, maxDistance = Infinity, ...rest } = options;
          const inRange = select(rankings[q], { ...options, k: Infinity });
          deepStrictEqual(searched.within(query, maxDistance, rest), inRange);
        }
      }
    });
  });

  test('nearestMany fills k slots a query, from lists and from flat arrays', () => {
    forAllScenes(({ index, points, queries, rankings, random }) => {
      const options = drawOptions(random, rankings[0]);
      const slots = rankings.flatMap((ranked) => {
        const found = select(ranked, options);
        return times(options.k, (i) => found[i] ?? { index: -1, distance: Infinity });
      });
      const table = {
        indices: Int32Array.from(slots.map((slot) => slot.index)),
        distances: Float64Array.from(slots.map((slot) => slot.distance)),
      };
      deepStrictEqual(index.nearestMany(queries, options), table);
      if (points.length === 0) return;
      deepStrictEqual(space.build(space.flat(points)).nearestMany(space.flat(queries), options), table);
    });
  });

  test.runIf(space.shapes.includes('poles'))('the geodesic metric keeps its own exact order', () => {
    forAllScenes(({ index, points, queries, random }) => {
      const query = pick(random, queries);
      const ranked = rankAll(points, query, geodesic);
      for (const drawn of times(3, () => drawOptions(random, ranked))) {
        const options = { ...drawn, ties: random() < 0.3, metric: 'geodesic' };
        deepStrictEqual(index.nearest(query, options), select(ranked, options));
        index.forEachNearest([...queries, query], options, (at, rows, _, count) => {
          if (at === 3) deepStrictEqual([...rows.subarray(0, count)], rowsOf(select(ranked, options)));
        });
      }
    });
  });

  test('pages join up, with no row lost or repeated', () => {
    forAllScenes(({ index, queries, rankings, random }) => {
      const k = pick(random, [1, 7, 24, 25, 90]);
      const q = pick(random, [0, 1, 2]);
      const seen = [];
      for (let page = 0; page < 6; page++) seen.push(...index.nearest(queries[q], { k, after: seen.at(-1) }));
      deepStrictEqual(seen, rankings[q].slice(0, 6 * k));
    });
  });

  describe.each(['clusters', 'stacks'])('among %s', (shape) => {
    const { next } = space.source(shape, seeded(5));
    const points = times(300, next);
    const index = space.build(points);
    const ranked = rankAll(points, points[0], space.distance);

    test('a large batch answers in query order', () => {
      const queries = times(400, next);
      const singly = queries.flatMap((query) => index.nearest(query, { k: 2 }).map((found) => found.index));
      expect([...index.nearestMany(queries, { k: 2 }).indices]).toEqual(singly);
      expect(index.nearestMany([]).indices).toHaveLength(0);
    });

    test.each([5, 40])('a filter may search the same index, k = %i', (k) => {
      const filter = (row) => (index.nearest(points[row], { k: 2 })[1].index + row) % 3 > 0;
      const expected = select(ranked, { k, filter });
      expect(expected).toHaveLength(k);
      expect(index.nearest(points[0], { k, filter })).toEqual(expected);
      expect([...index.nearestMany([points[0]], { k, filter }).indices]).toEqual(expected.map((row) => row.index));
    });

    test('a filter that throws leaves the index as it was', () => {
      let calls = 0;
      const filter = () => {
        if (++calls > 3) throw new RangeError('from the filter');
        return true;
      };
      expect(() => index.nearest(points[1], { filter })).toThrow(RangeError);
      expect(() => index.nearestMany(points, { filter })).toThrow(RangeError);
      expect(index.nearest(points[0])).toEqual(select(ranked));
    });
  });
});
