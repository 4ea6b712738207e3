import { describe, expect, test } from 'vitest';
import { finish } from '../../src/core/steps.ts';
import { GeoIndex, Shape, ShapeIndex } from '../../src/index.ts';
import { Selection } from '../../src/search/selection.ts';
import { edgesMeet } from '../../src/shape/sides.ts';
import { rowsOf, select } from '../support/brute-force.ts';
import { anywhere, pick, seeded, times } from '../support/generators.ts';
import { box, circle, covers, edgesOf, metresTo, partsOf, placeAt, randomShape, scenes } from '../support/shapes.ts';

const ROUNDS = Number(process.env.ROUNDS ?? 1);
const cases = Object.keys(scenes).flatMap((name) => times(2 * ROUNDS, (seed) => [name, seed]));

function setUp(name, seed, count) {
  const random = seeded(seed + 1000 * name.length);
  const position = scenes[name](random);
  const shapes = times(count, () => randomShape(random, position, seed % 2 === 0));
  const middle = () => [position(), position()].reduce((a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2]);
  const opposite = () => placeAt([(position()[0] + 180) % 360, -position()[1]]);
  const near = () => placeAt(pick(random, [position, middle])());
  const query = () => pick(random, [near, near, near, () => anywhere(random), opposite])();
  return { random, position, shapes, near, query };
}

const ranked = (distances) =>
  distances
    .map((distance, index) => ({ index, distance }))
    .sort((a, b) => a.distance - b.distance || a.index - b.index);

function randomOptions(random, all) {
  const some = () => pick(random, all);
  const options = { k: pick(random, [1, 1, 2, 5, 13, 100]) };
  if (random() < 0.4) options.maxDistance = pick(random, [0, some().distance]);
  if (random() < 0.2) options.minDistance = some().distance;
  if (random() < 0.2) options.after = some();
  if (random() < 0.3) options.filter = (row) => row % 3 === 1;
  if (random() < 0.3) options.ties = true;
  return options;
}

describe.each(cases)('%s, seed %i', (name, seed) => {
  test('each distance is right to a millimetre, and is 0 exactly where the shape covers the place', () => {
    const { shapes, query } = setUp(name, seed, 12);
    const index = ShapeIndex.from(shapes);
    for (const place of times(25, query)) {
      const found = index.nearest(place, { k: shapes.length });
      expect(found.length).toBe(shapes.length);
      for (const { index: row, distance } of found) {
        const expected = metresTo(shapes[row], place);
        expect(distance === 0, JSON.stringify([shapes[row], place])).toBe(covers(shapes[row], place));
        expect(Math.abs(distance - expected)).toBeLessThan(Math.max(0.001, 2e-8 * expected));
      }
    }
  });

  test('the polygons that cover a place are those of a count over every edge', () => {
    const { shapes, near } = setUp(name, seed, 60);
    const index = ShapeIndex.from(shapes);
    const places = times(300, near);
    const found = [];
    index.forEachNearest(places, { k: 60, maxDistance: 0 }, (query, rows, _, count) => {
      found[query] = [...rows.subarray(0, count)];
    });
    expect(found).toEqual(places.map((place) => shapes.flatMap((shape, row) => (covers(shape, place) ? row : []))));
  });

  test('any question gives what the shapes give one by one, to the last bit', () => {
    const { random, shapes, query } = setUp(name, seed, 40);
    const index = ShapeIndex.load(ShapeIndex.from(shapes).save());
    const alone = shapes.map((shape) => ShapeIndex.from([shape]));
    const rows = Int32Array.from({ length: 14 }, (_, slot) => 39 - 3 * slot);
    const selections = ['measure', 'both'].map((ways) => finish(index.arrange(rows, ways)));
    selections[1].points = undefined;
    for (const place of times(60, query)) {
      const all = ranked(alone.map((one) => one.nearest(place)[0].distance));
      const options = randomOptions(random, all);
      const expected = select(all, options);
      expect(index.nearest(place, options)).toEqual(expected);
      index.forEachNearest([query(), place], options, (at, found, _, count) => {
        if (at === 1) expect([...found.subarray(0, count)]).toEqual(rowsOf(expected));
      });
      const among = all.filter(({ index }) => rows.includes(index));
      index.visitNearest(place, options, new Selection(pick(random, selections)), (_, found, __, count) => {
        expect([...found.subarray(0, count)]).toEqual(rowsOf(select(among, options)));
      });
    }
  });

  test('a shape as the query finds the points that are nearest to it', () => {
    const { random, shapes, query } = setUp(name, seed, 12);
    const places = times(200, query);
    const index = GeoIndex.from(places, { leafSize: 3 });
    for (const geometry of shapes) {
      const { distances } = ShapeIndex.from([geometry]).nearestMany(places, { k: 1 });
      const all = ranked([...distances]);
      for (const options of times(4, () => randomOptions(random, all))) {
        expect(index.nearest(Shape.from(geometry), options)).toEqual(select(all, options));
      }
    }
  });

  test('shapes intersect where their edges meet, or where one holds a vertex of the other', () => {
    const { shapes } = setUp(name, seed, 25);
    const index = ShapeIndex.from(shapes);
    const edges = (shape) => partsOf(shape).flatMap(({ paths }) => edgesOf(paths));
    const holds = (a, b) => edges(b).some((edge) => edge.some((end) => covers(a, placeAt(end))));
    const crosses = (a, b) =>
      edges(a).some((one) =>
        edges(b).some((other) => edgesMeet(Float64Array.from(one.flat()), 0, Float64Array.from(other.flat()), 0)),
      );
    for (const other of shapes.slice(0, 8)) {
      const meets = (shape) => holds(shape, other) || holds(other, shape) || crosses(shape, other);
      expect(index.intersecting(other)).toEqual(shapes.flatMap((shape, row) => (meets(shape) ? row : [])));
    }
  });
});

test('a point among shapes is exactly as far as it is in a GeoIndex', () => {
  const random = seeded(5);
  const places = times(300, () => anywhere(random));
  const [points, mixed] = [GeoIndex.from(places), ShapeIndex.from([...places, box(0, 0, 1, 1)])];
  for (const place of times(50, () => anywhere(random))) {
    expect(mixed.nearest(place, { filter: (row) => row < 300 })).toEqual(points.nearest(place));
  }
});

test('a filter and a visitor may search the same index', () => {
  const index = ShapeIndex.from(times(30, (i) => box(i, 0, i + 1, 1)));
  const filter = (row) => index.nearest({ lat: 0.5, lon: row + 0.5 }, { k: 1 })[0].index % 2 === 1;
  expect(rowsOf(index.nearest({ lat: 2, lon: 10.4 }, { k: 3, filter }))).toEqual([9, 11, 7]);
  const found = [];
  const places = times(5, (i) => ({ lat: 0.5, lon: i + 0.5 }));
  index.forEachNearest(places, { k: 1, maxDistance: 0 }, (_, rows) => {
    index.nearestMany([{ lat: 0.5, lon: 20.5 }], { k: 1, maxDistance: 0 });
    found.push(rows[0]);
  });
  expect(found).toEqual([0, 1, 2, 3, 4]);
});

test.each([
  [
    'a country of 100,000 vertices among 1,000 small zones',
    () => [circle(0, 0, 40, 100_000), ...times(1000, (i) => circle(i % 40, i / 40, 0.3, 8))],
  ],
  ['10,000 circles on one spot', () => times(10_000, () => circle(5, 5, 1, 32))],
  ['10,000 circles around one spot', () => times(10_000, (i) => circle(5, 5, 1 + i / 1000, 32))],
  ['5,000 bands round the globe', () => times(5000, (i) => box(-180, 0, 180, 6 + i / 100))],
])('%s take memory in proportion to their vertices', (_, make) => {
  const shapes = make();
  const vertices = shapes.reduce((sum, { coordinates }) => sum + coordinates[0].length, 0);
  const index = ShapeIndex.from(shapes);
  expect(index.save().length).toBeLessThan(150 * vertices + 30e6);
  const place = { lat: 5.01, lon: 5.2 };
  expect(rowsOf(index.within(place, 0))).toEqual(shapes.flatMap((shape, row) => (covers(shape, place) ? row : [])));
});
