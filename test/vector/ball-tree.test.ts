import { describe, expect, test } from 'vitest';
import { BallTree, euclidean } from '../../src/index.ts';
import { rankAll, rowsOf } from '../support/brute-force.ts';
import { seeded, times } from '../support/generators.ts';
import { expectRefusal } from '../support/refusal.ts';

describe.each([
  [0, undefined],
  [0, 1],
  [2000, 2],
  [2000, undefined],
])('hard cases, among %i other vectors, at leaf size %s', (padding, leafSize) => {
  /** The other vectors shape the tree, and are filtered from the answers. */
  function treeOf(vectors, metric = 'euclidean') {
    const random = seeded(3);
    const others = times(padding, () => vectors[0].map((value) => value + 20 * random() - 10));
    const tree = BallTree.from([...vectors, ...others], { metric, leafSize });
    const filter = (row) => row < vectors.length;
    return {
      nearest: (query, k) => tree.nearest(query, { k, filter }),
      within: (query, radius) => tree.within(query, radius, { filter }),
    };
  }

  test('large numbers keep their small differences', () => {
    const found = treeOf([[1700000001], [1699999998], [1700000003]]).nearest([1700000000], 3);
    expect(found).toEqual(times(3, (index) => ({ index, distance: index + 1 })));
  });

  test("a ball's rounded bound loses no row", () => {
    expect(treeOf([[0.1], [2.1]]).within([0], 0.1)).toEqual([{ index: 0, distance: 0.1 }]);
  });

  // biome-ignore format: a vector reads best on one line
  test('cosine goes by direction', () => {
    const found = treeOf([[1, 1], [-1, 1], [3, -4]], 'cosine').nearest([1, 0], 1);
    expect(found).toEqual([{ index: 0, distance: expect.closeTo(0.292893, 6) }]);
    expect(treeOf([[1, 1, 1]], 'cosine').nearest([1, 1, 1], 1)).toEqual([{ index: 0, distance: 0 }]);
  });

  // biome-ignore format: a vector reads best on one line
  test('ties go to the first rows', () => {
    expect(rowsOf(treeOf([[1, 0], [0, 1], [-1, 0], [0, -1]]).nearest([0, 0], 2))).toEqual([0, 1]);
  });
});

test.each([
  ['one spot', () => [4, 2]],
  ['a sorted grid', (i) => [Math.floor(i / 250), i % 250]],
  ['one line', (i) => [i, 2]],
])('50,000 rows on %s', (_, vector) => {
  const vectors = times(50_000, vector);
  let visits = 0;
  const found = BallTree.from(vectors).nearest([10, 3], { k: 3, filter: () => ++visits > 0 });
  expect(found).toEqual(rankAll(vectors, [10, 3], euclidean).slice(0, 3));
  expect(visits).toBeLessThan(2000);
});

test("leaves the caller's numbers as they were", () => {
  const data = Float64Array.of(9, 1, 2, 7, 8, 1, 1, 5);
  const copy = data.slice();
  BallTree.from({ data, dimensions: 2 }, { metric: 'cosine', leafSize: 1 }).nearestMany({ data, dimensions: 2 });
  expect(data).toEqual(copy);
});

const tree = BallTree.from([[1, 2]], { metric: 'cosine' });
const line = times(100, (i) => [i]);
test.each([
  [/Row 1 has 1 numbers.* 2/, () => BallTree.from([[1, 2], [3]])],
  [/Row 1: NaN, at position 0/, () => BallTree.from([[1], [Number.NaN]])],
  [/Row 0: "1", at position 0/, () => BallTree.from([['1']])],
  [/Row 0: 1e\+200/, () => BallTree.from([[1e200]])],
  [/Row 0 is empty/, () => BallTree.from([[]])],
  [/Row 0 is 1\./, () => BallTree.from([1, 2])],
  [/Row 1 is a zero vector/, () => BallTree.from([[1], [0]], { metric: 'cosine' })],
  [/3 numbers.*2-number/, () => BallTree.from({ data: [1, 2, 3], dimensions: 2 })],
  [/dimensions must .* 0/, () => BallTree.from({ data: [], dimensions: 0 })],
  [/Give vectors as/, () => BallTree.from(null)],
  [/Unknown metric "hamming".*euclidean/, () => BallTree.from(line, { metric: 'hamming' })],
  [/metric returned NaN/, () => BallTree.from(line, { metric: () => Number.NaN })],
  [/metric returned -\d/, () => BallTree.from(line, { metric: (a, b) => a[0] - b[0] })],
  [/triangle inequality/, () => BallTree.from(line, { metric: (a, b) => (a[0] - b[0]) ** 2 })],
  [/The point has 3 numbers.* 2/, () => tree.nearest([1, 2, 3])],
  [/The point is a zero vector/, () => tree.nearest([0, 0])],
  [/Query 1: Infinity/, () => tree.nearestMany({ data: [1, 1, 1, Infinity], dimensions: 2 })],
])('refuses bad input with %s', (message, action) => expectRefusal(action, message));
