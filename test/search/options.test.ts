import { describe, expect, test } from 'vitest';
import { seeded, times } from '../support/generators.ts';
import { expectRefusal } from '../support/refusal.ts';
import { spaces } from '../support/spaces.ts';

describe.each(spaces)('$name', (space) => {
  const { centre, next } = space.source('uniform', seeded(1), 3);
  const index = space.build(times(2, next));

  test('gives all the rows when there are fewer than k', () => {
    expect(space.build([]).nearest(centre)).toEqual([]);
    expect(index.nearest(centre, { k: 5 })).toHaveLength(2);
    expect(index.nearest(centre, { k: Number.MAX_SAFE_INTEGER })).toHaveLength(2);
    expect(index.nearest(centre, { minDistance: Infinity })).toEqual([]);
  });

  test('names a bad option and its value', () => {
    for (const [options, message] of [
      [{ k: 0 }, /^k must .* 0\./],
      [{ k: -1 }, /^k must .* -1\./],
      [{ k: 2.5 }, /^k must .* 2\.5/],
      [{ k: '3' }, /^k must .* "3"/],
      [{ maxDistance: Number.NaN }, /^maxDistance .* NaN/],
      [{ minDistance: -1 }, /^minDistance .* -1/],
      [{ filter: 'x' }, /^filter must be a function/],
      [{ after: null }, /^after\.distance/],
      [{ after: { distance: 1 } }, /^after\.index/],
      [{ maxdistance: 1 }, /Unknown option "maxdistance".*maxDistance/],
      [5, /Options must be an object.* 5/],
    ]) {
      expectRefusal(() => index.nearest(centre, options), message);
      expectRefusal(() => index.nearestMany([centre], options), message);
    }
    expectRefusal(() => index.within(centre, -1), /radius .* -1/);
    expectRefusal(() => index.within(centre, 1, { k: 1 }), /Unknown option "k"/);
    expectRefusal(() => index.nearestMany([centre], { k: 2 ** 40 }), /fewer queries/);
    expectRefusal(() => space.build([centre], 0), /^leafSize .* 0/);
  });
});
