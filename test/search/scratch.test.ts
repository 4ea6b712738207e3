import { expect, test } from 'vitest';
import { GeoIndex } from '../../src/geo/geo-index.ts';

// Along the equator, so that from the origin row i is the i-th nearest.
const COUNT = 70_000;
const index = GeoIndex.from(Array.from({ length: COUNT }, (_, row) => ({ lat: 0, lon: row / 1000 })));
const origin = { lat: 0, lon: 0 };
const elsewhere = { lat: 0, lon: 60 };
const isInOrder = (found, count) => found.length === count && found.every(({ index }, i) => index === i);

test('an answer may outgrow the usual arrays, and the next search is unharmed', () => {
  expect(isInOrder(index.within(origin, Infinity), COUNT)).toBe(true);
  expect(isInOrder(index.nearest(origin, { k: 20 }), 20)).toBe(true);
});

test('a filter may run searches that grow, nest or fail', () => {
  const fail = () => {
    throw new Error('refused');
  };
  const filter = () => {
    expect(() => index.nearest(elsewhere, { filter: fail })).toThrow('refused');
    const nested = () => index.nearest(elsewhere, { k: 1 })[0].index === 60_000;
    return isInOrder(index.nearest(origin, { k: 300, filter: nested }), 300);
  };
  expect(isInOrder(index.nearest(origin, { k: 20, filter }), 20)).toBe(true);
});

test('a visitor may search before it reads its neighbors', () => {
  const seen = [];
  index.forEachNearest([origin, origin], { k: 3 }, (_, rows, __, count) => {
    index.nearest(elsewhere);
    seen.push(...rows.subarray(0, count));
  });
  expect(seen).toEqual([0, 1, 2, 0, 1, 2]);
});
