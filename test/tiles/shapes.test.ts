import { readFileSync } from 'node:fs';
import { VectorTile } from '@mapbox/vector-tile';
import { PbfReader } from 'pbf';
import { feature as featuresOf } from 'topojson-client';
import { expect, test } from 'vitest';
import { finish } from '../../src/core/steps.ts';
import { parseFilter } from '../../src/filter/parse.ts';
import { firstPlace } from '../../src/shape/geometry.ts';
import { tileOf } from '../../src/tiles/encode.ts';
import { collectionOf } from '../support/collections.ts';
import { seeded, times } from '../support/generators.ts';
import { box, circle, corners, covers, line, polygon } from '../support/shapes.ts';
import { tileAt } from '../support/tiles.ts';

const itemOf = (geometry, rank, name = `n${rank}`) => ({
  id: `s${rank}`,
  ...firstPlace(geometry),
  geometry,
  properties: { name },
  rank,
  version: rank,
});
const collect = (geometries) => collectionOf(geometries.map((geometry, rank) => itemOf(geometry, rank)));

function draw(collection, address, query = { label: 'name' }) {
  const bytes = finish(tileOf(collection.segments, query, address));
  const features = Object.entries(new VectorTile(new PbfReader(bytes)).layers).flatMap(([layer, all]) =>
    times(all.length, (at) => {
      const feature = all.feature(at);
      return {
        layer,
        ...feature.properties,
        paths: feature.loadGeometry().map((path) => path.map(({ x, y }) => [x, y])),
      };
    }),
  );
  return { bytes, features };
}

const areaOf = (ring) => ring.slice(1).reduce((sum, [x, y], at) => sum + ring[at][0] * y - x * ring[at][1], 0);

function unitsOf({ lat, lon }, { z, x, y }) {
  const down = 0.5 - Math.asinh(Math.tan((lat * Math.PI) / 180)) / (2 * Math.PI);
  return [4096 * ((lon / 360 + 0.5) * 2 ** z - x), 4096 * (down * 2 ** z - y)];
}

/** The labels that a renderer paints at a place, by the winding of the rings around it. */
function paintedAt(collection, place, z) {
  const address = tileAt(place, z);
  const [x, y] = unitsOf(place, address);
  const winding = (ring) =>
    ring.slice(1).reduce((sum, [bx, by], at) => {
      const [ax, ay] = ring[at];
      return ay > y !== by > y && x < ax + ((y - ay) / (by - ay)) * (bx - ax) ? sum + Math.sign(by - ay) : sum;
    }, 0);
  return draw(collection, address)
    .features.filter(
      ({ layer, paths }) => layer === 'polygons' && paths.reduce((sum, ring) => sum + winding(ring), 0) > 0,
    )
    .map(({ label }) => label);
}

test('each kind has its layer, rings wind as the format demands, and no shape is a point', async () => {
  const holed = (turn) => polygon(turn(corners(0, 0, 10, 10)), turn(corners(4, 4, 6, 6)));
  const dots = {
    type: 'MultiPoint',
    coordinates: [
      [20, 10],
      [30, 10],
    ],
  };
  const collection = await collect([
    holed((ring) => ring),
    holed((ring) => ring.reverse()),
    line([0, 0], [5, 0]),
    dots,
  ]);
  const { features } = draw(collection, { z: 0, x: 0, y: 0 });
  expect(features).toMatchObject([
    { layer: 'polygons', id: 's0', label: 'n0', count: 1, share: 1 },
    { layer: 'polygons', id: 's1' },
    {
      layer: 'lines',
      id: 's2',
      paths: [
        [
          [2048, 2048],
          [2105, 2048],
        ],
      ],
    },
    { layer: 'points', id: 's3', paths: [[[2275, 1933]], [[2389, 1933]]] },
  ]);
  for (const { paths } of features.slice(0, 2)) expect(paths.map((ring) => Math.sign(areaOf(ring)))).toEqual([1, -1]);
});

test('what is painted is what a shape covers, also along long edges that bend on the map', async () => {
  const random = seeded(1);
  const shapes = [
    polygon(
      [
        [-60, -70],
        [80, 75],
        [100, -60],
      ],
      corners(50, -20, 70, 10),
    ),
    circle(175, 50, 25, 5000),
  ];
  const collection = await collect(shapes);
  const labelsAt = (place) => shapes.flatMap((shape, at) => (covers(shape, place) ? [`n${at}`] : []));
  for (let round = 0; round < 400; round++) {
    const place = { lat: 160 * random() - 80, lon: 360 * random() - 180 };
    const isClear = corners(-0.4, -0.4, 0.4, 0.4).every(
      ([x, y]) => `${labelsAt({ lat: place.lat + y, lon: place.lon + x })}` === `${labelsAt(place)}`,
    );
    if (isClear) expect(paintedAt(collection, place, [0, 2, 5, 22][round % 4])).toEqual(labelsAt(place));
  }
});

test('Russia, Fiji and Antarctica are right across 180° and at the pole', async () => {
  const topology = JSON.parse(readFileSync('node_modules/world-atlas/countries-10m.json', 'utf8'));
  const countries = featuresOf(topology, topology.objects.countries).features.filter(({ properties }) =>
    /^(Russia|Fiji|Antarctica)$/.test(properties.name),
  );
  const collection = await collectionOf(
    countries.map(({ geometry, properties }, rank) => itemOf(geometry, rank, properties.name)),
  );
  for (const [lat, lon, z, names] of [
    [-16.87, 179.98, 7, ['Fiji']],
    [-16.85, -179.95, 7, ['Fiji']],
    [66.5, -177, 0, ['Russia']],
    [66, 100, 3, ['Russia']],
    [-84.9, 0, 0, ['Antarctica']],
    [-85, -179.9, 6, ['Antarctica']],
    [67, -100, 0, []],
    [-16.8, 0, 0, []],
    [-60, 100, 1, []],
  ]) {
    expect(paintedAt(collection, { lat, lon }, z), `${lat} ${lon}`).toEqual(names);
  }
});

test('filters and deletions are heeded, and merges change nothing', async () => {
  const collection = await collect(times(9, (at) => box(at, 0, at + 1, 1)));
  await collection.rows.remove([{ id: 's1' }]);
  await collection.rows.put([itemOf(box(0, 0, 1, 1), 0)]);
  const query = { filter: parseFilter("name <> 'n2' AND S_INTERSECTS(geometry, BBOX(0, 0, 4.5, 1))") };
  const { features, bytes } = draw(collection, { z: 0, x: 0, y: 0 }, query);
  expect(features.map(({ id }) => id)).toEqual(['s0', 's3', 's4']);
  await collection.fold();
  expect(draw(collection, { z: 0, x: 0, y: 0 }, query).bytes).toEqual(bytes);
});

test('a crowded tile stays small, and still counts every small shape', async () => {
  const random = seeded(2);
  const small = times(30_000, () => [170 * random() + 5, 75 * random() + 5]).map(([x, y]) =>
    box(x, y, x + 0.01, y + 0.01),
  );
  const { bytes, features } = draw(await collect(small), { z: 1, x: 1, y: 0 });
  expect(bytes.length).toBeLessThan(500_000);
  expect(features.reduce((sum, { count }) => sum + count, 0)).toBe(small.length);
  const stacked = draw(await collect(times(15_000, () => line([5, 5], [100, 5]))), { z: 1, x: 1, y: 0 });
  expect(stacked.bytes.length).toBeLessThan(500_000);
  expect(stacked.features.length).toBeGreaterThan(5000);
});
