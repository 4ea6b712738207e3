import { expect, test, vi } from 'vitest';
import { BallTree, euclidean, manhattan } from '../../src/index.ts';
import { FEWEST_SWEPT, Sweep } from '../../src/vector/sweep.ts';
import { rankAll, rowsOf } from '../support/brute-force.ts';
import { seeded, times } from '../support/generators.ts';

const DIMENSIONS = 255;

test.each([
  ['euclidean', euclidean],
  ['manhattan', manhattan],
])('a swept batch of tied and repeated vectors agrees with brute force: %s', (metric, distance) => {
  const random = seeded(5);
  const bits = () => times(DIMENSIONS, () => +(random() < 0.5));
  const [stacked, crowded] = [bits(), bits()];
  // More rows tie as the neighbors of `crowded` than a sweep will hold.
  const crowd = times(700, (i) => crowded.map((bit, j) => (j === i % DIMENSIONS ? bit + (i % 2 ? 1 : -1) : bit)));
  const vectors = [...times(Math.ceil(FEWEST_SWEPT / DIMENSIONS), bits), ...times(300, () => stacked), ...crowd];
  const queries = [...times(20, bits), stacked, crowded];
  const tree = BallTree.from(vectors, { metric, leafSize: 200 });
  const rankings = queries.map((query) => rankAll(vectors, query, distance));
  const offer = vi.spyOn(Sweep.prototype, 'offer');

  for (const options of [
    { k: 1 },
    { k: 40 },
    { k: 9, maxDistance: rankings[0][3].distance },
    { k: 5, minDistance: 2 },
  ]) {
    const { k, maxDistance = Infinity, minDistance = 0 } = options;
    let count = 0;
    tree.forEachNearest(queries, options, (query, rows, _, found) => {
      const inRange = rankings[query].filter((it) => it.distance >= minDistance && it.distance <= maxDistance);
      expect([...rows.subarray(0, found)]).toEqual(rowsOf(inRange.slice(0, k)));
      if (++count === 15) expect(tree.nearestMany([stacked], { k: 1 }).distances[0]).toBe(0);
    });
  }
  expect(offer).toHaveReturnedWith(true);
  offer.mockRestore();
});
