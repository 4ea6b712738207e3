import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { feature } from 'topojson-client';
import { describe, expect, test } from 'vitest';
import { evaluate, GeoIndex, KnnClassifier, KnnRegressor, Shape, ShapeIndex } from '../../src/index.ts';
import { rowsOf } from '../support/brute-force.ts';
import { seeded, times } from '../support/generators.ts';
import { box, circle, corners, line, polygon } from '../support/shapes.ts';

/** Far from every example, and enough of them that the trees have something to prune. */
const PADDING = times(300, (i) => circle(60 + (i % 20), -50 + i / 20, 0.3, 12));
const at = (lat, lon) => ({ lat, lon });
const distanceTo = (geometry, place) =>
  ShapeIndex.from([geometry, ...PADDING]).nearest(place, { filter: (row) => row === 0 })[0].distance;
const holed = polygon(corners(0, 0, 10, 10), corners(4, 4, 6, 6));
const reversed = { type: 'Polygon', coordinates: holed.coordinates.map((ring) => ring.toReversed()) };
const bowTie = polygon([
  [0, 0],
  [4, 4],
  [4, 0],
  [0, 4],
]);
const star = polygon(times(5, (i) => [Math.sin(0.8 * Math.PI * i), Math.cos(0.8 * Math.PI * i)]));
const spiked = polygon([
  [0, 0],
  [2, 0],
  [2, 0],
  [2, 1],
  [5, 1],
  [2, 1],
  [2, 2],
  [0, 2],
]);
const overlapping = { type: 'MultiPolygon', coordinates: [box(0, 0, 2, 2).coordinates, box(1, 1, 3, 3).coordinates] };

test.each([
  ['the edge of a line, not a vertex', line([0, 0], [1, 0]), at(0.01, 0.5), 1111.951],
  ['a long edge that is straight in degrees', line([0, 60], [40, 70]), at(65, 10), 241_312.47],
  ['a border along a parallel', box(-123, 40, -95, 49), at(49.1, -109), 11_119.508],
  ['the rim of a hole', holed, at(5, 5), 110_771.91],
  ['the same with every ring reversed', reversed, at(5, 5), 110_771.91],
  [
    'the nearer of two points',
    {
      type: 'MultiPoint',
      coordinates: [
        [20, 10],
        [30, 10],
      ],
    },
    at(10, 29.9),
    10_950.578,
  ],
  ['a wing of a bow tie', bowTie, at(2, 0.5), 0],
  ['a polygon with a spike and a repeated vertex', spiked, at(1, 1), 0],
  ['the side of that polygon, level with the spike', spiked, at(1, -1), 111_178.143],
  ['the overlap of two parts', overlapping, at(1.5, 1.5), 0],
  ['a band round the globe', box(-180, -10, 180, 10), at(0, 33), 0],
  ['that band from the north', box(-180, -10, 180, 10), at(11, 33), 111_195.08],
  ['a line round the globe', line([-180, 0], [180, 0]), at(0, 33), 0],
  [
    'a pole, under another longitude',
    polygon([
      [0, 80],
      [10, 80],
      [5, 90],
    ]),
    at(90, -120),
    0,
  ],
  ['a side on 180°, spelled -180', box(170, 0, 180, 5), at(2, -180), 0],
  ['a ring round the north pole', polygon(times(72, (i) => [5 * i - 177, 80])), at(88, 100), 0],
  ['that ring from the south', polygon(times(72, (i) => [5 * i - 177, 80])), at(79, 179), 111_195.08],
])('the distance to %s', (_, geometry, place, metres) => {
  expect(distanceTo(geometry, place)).toBeCloseTo(metres, metres === 0 ? 20 : 2);
});

test('a ring that crosses itself is read even-odd', () => {
  expect(distanceTo(bowTie, at(0.5, 2))).toBeGreaterThan(0);
  expect(distanceTo(star, at(0, 0))).toBeGreaterThan(0);
  expect(distanceTo(star, at(0.8, 0))).toBe(0);
});

test('zones that share an edge both hold a place on it, and tie from outside, in row order', () => {
  const index = ShapeIndex.from([box(1, 0, 2, 1), box(0, 0, 1, 1), ...PADDING]);
  for (const lat of [0.5, 0, 1]) expect(rowsOf(index.within(at(lat, 1), 0))).toEqual([0, 1]);
  expect(rowsOf(index.within(at(1, 0.5), 0))).toEqual([1]);
  const [first, second] = index.nearest(at(-0.5, 1), { k: 2 });
  expect([first.index, second]).toEqual([0, { index: 1, distance: first.distance }]);
});

test('no place near a slanted border is in neither zone', () => {
  const [a, b] = [
    [0.1, 0.3],
    [7.7, 9.1],
  ];
  const index = ShapeIndex.from([polygon([a, b, [0, 10]]), polygon([b, a, [10, 0]])]);
  const random = seeded(1);
  const places = times(2000, random).map((share) => at(a[1] + share * (b[1] - a[1]), a[0] + share * (b[0] - a[0])));
  expect(new Set(index.nearestMany(places, { k: 1, maxDistance: 0 }).indices)).toEqual(new Set([0, 1]));
});

describe('across 180°', () => {
  const jumping = polygon([
    [178, 0],
    [179, 0],
    [-179, 0],
    [-178, 0],
    [-178, 4],
    [-179, 4],
    [179, 4],
    [178, 4],
  ]);
  test.each([
    [
      'cut in two',
      {
        type: 'MultiPolygon',
        coordinates: [box(178, 0, 180, 4), box(-180, 0, -178, 4)].map((part) => part.coordinates),
      },
    ],
    ['running past 180', box(178, 0, 182, 4)],
    ['running past -180', box(-182, 0, -178, 4)],
    ['jumping', jumping],
  ])('a box %s', (_, geometry) => {
    for (const lon of [179, 180, -180, -179, 181, 540]) expect(distanceTo(geometry, at(2, lon))).toBe(0);
    expect(distanceTo(geometry, at(5, 180))).toBeCloseTo(111_195.08, 2);
    expect(distanceTo(geometry, at(0, 0))).toBeGreaterThan(19e6);
    expect(ShapeIndex.from([geometry, ...PADDING]).inBox([-179, 1, -178.5, 2])).toEqual([0]);
  });

  test.each(['10m', '50m', '110m'])('the countries of world-atlas at %s', (scale) => {
    const atlas = createRequire(import.meta.url)(`world-atlas/countries-${scale}.json`);
    const countries = feature(atlas, atlas.objects.countries);
    const index = ShapeIndex.from(countries);
    const namesAt = (lat, lon) =>
      index.within(at(lat, lon), 0).map(({ index }) => countries.features[index].properties.name);
    if (scale === '10m') expect([namesAt(-16.87, 179.98), namesAt(-16.85, -179.95)]).toEqual([['Fiji'], ['Fiji']]);
    expect([namesAt(66.5, -175.5), namesAt(67, 180), namesAt(-89, 0), namesAt(-86, 180), namesAt(67, -100)]).toEqual([
      ['Russia'],
      ['Russia'],
      ['Antarctica'],
      ['Antarctica'],
      ['Canada'],
    ]);
    expect([namesAt(66, -175), namesAt(-16.5, 0), namesAt(71.2, -5), namesAt(89, 0)]).toEqual([['Russia'], [], [], []]);
  });
});

test.each([
  [
    { type: 'Polygon', coordinates: [corners(0, 0, 1, 1)] },
    'ring 1 of the Polygon is not closed: end it with its first position, 0 0',
  ],
  [
    polygon(corners(0, 0, 9, 9), [
      [1, 1],
      [2, 2],
    ]),
    'ring 2 of the Polygon has 3 positions, and needs at least 4',
  ],
  [line([0, 0]), 'the LineString has 1 position, and needs at least 2'],
  [{ type: 'MultiPolygon', coordinates: [] }, 'the geometry is empty'],
  [{ type: 'GeometryCollection', geometries: [] }, 'the geometry is empty'],
  [{ type: 'Feature', geometry: null }, 'the geometry is null'],
  [{ type: 'Circle', coordinates: [0, 0] }, 'the geometry has the type "Circle"'],
  [line([0, 0], [48, 120]), 'position 2 of the LineString has latitude 120, outside -90 to 90 (are the two swapped?)'],
  [line([0, 0], [3e5, 2e5]), 'position 2 of the LineString has longitude 300000'],
  [line([0, 0], ['1', 2]), 'position 2 of the LineString holds "1", which is not a number'],
  [
    box(170, 0, -170, 5),
    'ring 1 of the Polygon has an edge from longitude 170 to -170, which could go either way round',
  ],
  [box(-179, -80, 179, 80), 'ring 1 of the Polygon has an edge from longitude -179 to 179'],
  [
    times(9, () => 0).reduce((inner) => ({ type: 'GeometryCollection', geometries: [inner] }), bowTie),
    'the geometry nests collections past 8 levels',
  ],
  [{ type: 'LineString', coordinates: new Array(10_000_001) }, 'the geometry has more than 10,000,000 vertices'],
])('a bad geometry is refused by row: case %#', (geometry, message) => {
  expect(() => ShapeIndex.from([bowTie, geometry])).toThrow(`Row 1: ${message}`);
});

// Users have such files, so this one is never written again.
test('a file of version 1 loads', () => {
  const index = ShapeIndex.load(readFileSync(new URL('../fixtures/shapes.v1.bin', import.meta.url)));
  const fresh = ShapeIndex.from([holed, bowTie, line([0, 0], [3, 1])]);
  for (const place of times(144, (i) => at((i % 12) - 0.5, Math.floor(i / 12)))) {
    expect(index.nearest(place)).toEqual(fresh.nearest(place));
  }
});

test('an index of nothing finds nothing, and can be saved', () => {
  const index = ShapeIndex.load(ShapeIndex.from({ type: 'FeatureCollection', features: [] }).save({ shared: true }));
  expect([index.nearest(at(0, 0)), index.inBox([-180, -90, 180, 90])]).toEqual([[], []]);
  expect([...index.nearestMany([at(0, 0)], { k: 1, maxDistance: 0 }).indices]).toEqual([-1]);
});

test('a box finds the shapes that it touches, holds, or lies in, and not those that only surround it', () => {
  const index = ShapeIndex.from([
    holed,
    line([-5, 5], [20, 5]),
    box(4.4, 4.4, 4.5, 4.5),
    box(-50, -50, 50, 50),
    ...PADDING,
  ]);
  expect(index.inBox([4.2, 4.2, 5.5, 5.5])).toEqual([1, 2, 3]);
  expect(index.inBox([5.5, 5.5, 6, 5.9])).toEqual([0, 3]);
  expect(index.inBox([5, 5, 5, 5])).toEqual([1, 3]);
  expect(index.inBox([-180, -90, 180, 90]).length).toBe(index.size);
});

test('the zone that holds a place labels it alone, and a border between labels is a tie', () => {
  const index = ShapeIndex.from([box(0, 0, 1, 1), box(1, 0, 2, 1), box(0, 1, 1, 2), box(1, 1, 2, 2)]);
  const model = new KnnClassifier(index, ['a', 'a', 'a', 'b']);
  expect(model.predict(at(1.5, 1.5))).toMatchObject({ label: 'b', confidence: 1, tie: false });
  expect(model.predict(at(0.5, 1))).toMatchObject({ label: 'a', tie: false });
  expect(model.predict(at(1, 1))).toMatchObject({ label: 'a', tie: true, neighbors: [{ index: 0 }] });
  expect(model.predictMany([at(1, 1), at(3, 3)]).labels).toEqual(['a', 'b']);
  expect(new KnnRegressor(index, [1, 2, 3, 4]).predict(at(1, 1)).value).toBe(1);
  expect(() => evaluate(index, ['a', 'a', 'a', 'b'])).toThrow(/nothing to score/);
});

test('a shape is a query against points only', () => {
  const district = Shape.from({ type: 'Feature', geometry: holed });
  expect(rowsOf(GeoIndex.from([at(5, 5), at(1, 1), at(0, 3)]).within(district, 0))).toEqual([1, 2]);
  expect(() => ShapeIndex.from([holed]).nearest(district)).toThrow('A shape can be the query only against points');
});

test('a GeoIndex takes GeoJSON, and the places of map libraries', () => {
  const point = { type: 'Point', coordinates: [20, 10] };
  const features = [{ type: 'Feature', geometry: point }, point, { lat: 10, lng: 20 }, { latitude: 10, longitude: 20 }];
  for (const given of [features, { type: 'FeatureCollection', features }]) {
    expect(rowsOf(GeoIndex.from(given).within(at(10, 20), 0))).toEqual([0, 1, 2, 3]);
  }
  for (const index of [GeoIndex.from([point]), ShapeIndex.from([point])]) {
    expect(features.map((place) => index.nearest(place)[0].distance)).toEqual([0, 0, 0, 0]);
    expect([...index.nearestMany({ features }, { k: 1 }).distances]).toEqual([0, 0, 0, 0]);
    expect(() => index.nearest(holed)).toThrow('The point is a "Polygon", not a Point');
  }
  expect(() => GeoIndex.from([point, holed])).toThrow('Row 1 is a "Polygon", not a Point. Use ShapeIndex');
  expect(() => GeoIndex.from([{ type: 'Feature', geometry: null }])).toThrow('Row 0 has no geometry');
});
