import { describe, expect, test } from 'vitest';
import { BallTree, cosine, euclidean, fitScale, manhattan } from '../../src/index.ts';
import { dominantFeature } from '../../src/vector/scale.ts';
import { flatten } from '../../src/vector/vectors.ts';
import { times } from '../support/generators.ts';
import { expectRefusal } from '../support/refusal.ts';

const vectorAt = (i) => [Math.sin(i), 5000 + 900 * Math.sin(i * 2.3), 0.1, Math.cos(i * 0.7) / 100];
const rows = times(300, vectorAt);

function scalerBy(scale) {
  const fits = rows[0].map((_, j) => {
    const column = rows.map((row) => row[j]);
    const [min, max] = [Math.min(...column), Math.max(...column)];
    if (min === max || scale === 'minmax') return [min, max - min || 1];
    const mean = column.reduce((a, b) => a + b) / column.length;
    return [mean, Math.hypot(...column.map((value) => value - mean)) / Math.sqrt(column.length)];
  });
  return (vector) => vector.map((value, j) => (value - fits[j][0]) / fits[j][1]);
}

describe.each(['standard', 'minmax'])('%s', (scale) => {
  test.each(Object.entries({ euclidean, manhattan, cosine }))(
    '%s equals brute force, loaded too',
    (metric, measure) => {
      const scaled = scalerBy(scale);
      const tree = BallTree.from(rows, { metric, scale });
      const queries = times(10, (i) => vectorAt(i + 0.5).with(2, i / 10));
      const expected = queries.flatMap((query) =>
        rows
          .map((row, index) => ({ index, distance: measure(scaled(query), scaled(row)) }))
          .sort((a, b) => a.distance - b.distance)
          .slice(0, 3)
          .map(({ index, distance }) => ({ index, distance: expect.closeTo(distance, 10) })),
      );
      for (const index of [tree, BallTree.load(tree.save({ shared: true }))]) {
        expect(queries.flatMap((query) => index.nearest(query, { k: 3 }))).toEqual(expected);
        expect([...index.nearestMany(queries, { k: 3 }).indices]).toEqual(expected.map(({ index }) => index));
      }
    },
  );
});

test('fits on the rows that pass a filter, at any magnitude', () => {
  const scale = fitScale(
    [
      [0, 0],
      [1e9, 7],
      [4, 2e-200],
    ],
    'standard',
    (row) => row !== 1,
  );
  expect([...scale.offsets, ...scale.spans]).toEqual([2, 1e-200, 2, 1e-200]);
});

test('refuses what it cannot scale', () => {
  expectRefusal(() => BallTree.from(rows, { scale: 'z' }), /standard, minmax/);
  expectRefusal(() => BallTree.from(rows, { scale: true }), /fitScale/);
  expectRefusal(() => BallTree.from(rows, { scale: fitScale([[1]], 'minmax') }), /fitted on vectors of 1/);
  expectRefusal(() => fitScale(rows, 'minmax', () => false), /no vector/);
  expectRefusal(() => BallTree.from([[0], [1e-200]], { scale: 'minmax' }).nearest([1]), /once scaled/);
  expectRefusal(() => BallTree.from([[1], [2]], { scale: 'minmax', metric: 'cosine' }), /once scaled/);
});

test('finds a feature that drowns the others, and none once they are scaled', () => {
  expect(dominantFeature(flatten(rows, 'Row'))).toMatchObject({ position: 1 });
  expect(dominantFeature(flatten(rows.map(scalerBy('minmax')), 'Row'))).toBeUndefined();
  expect(
    dominantFeature(
      flatten(
        [
          [1, 5],
          [900, 5],
        ],
        'Row',
      ),
    ),
  ).toBeUndefined();
});
