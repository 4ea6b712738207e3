import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readDataset } from '../../src/io/load.ts';
import { ShapeIndex } from '../../src/shape/shape-index.ts';
import { nearmost, ROOT } from '../support/cli.ts';
import { tempDirectory, tempFile } from '../support/files.ts';
import { times } from '../support/generators.ts';

const ring = (west: number, south: number, side = 1) =>
  [
    [0, 0],
    [1, 0],
    [1, 1],
    [0, 1],
    [0, 0],
  ].map(([x, y]) => [west + x * side, south + y * side]);
const square = (west: number, south: number, side = 1) => ({ type: 'Polygon', coordinates: [ring(west, south, side)] });
const point = (lon: number, lat: number) => ({ type: 'Point', coordinates: [lon, lat] });
const wktOf = (path: number[][]) => `POLYGON ((${path.map((position) => position.join(' ')).join(', ')}))`;

function geojson(named: Record<string, object>, crs?: string): string {
  const features = Object.entries(named).map(([name, geometry]) => ({
    type: 'Feature',
    properties: { name },
    geometry,
  }));
  return tempFile('places.geojson', JSON.stringify({ type: 'FeatureCollection', crs, features }));
}
const csv = (...lines: string[]) => tempFile('rows.csv', `${lines.join('\n')}\n`);
const zones = () => geojson({ a: square(10, 50), b: square(11, 50), c: square(20, 50) });
const zonesAsWkt = () => csv('name,wkt', `a,"${wktOf(ring(10, 50))}"`, `b,"${wktOf(ring(11, 50))}"`);
const gps = () => csv('lat,lon', '50.5,10.5', '50.5,11.5', '50.5,11', '50.5,12.5');

async function run(...args: string[]) {
  const { code, stdout, stderr } = await nearmost([...args, '--format', 'json']);
  return { code, stderr, rows: code === 0 ? JSON.parse(stdout) : undefined };
}

describe('reading', () => {
  test('a shape is the same in GeoJSON, WKT and WKB', async () => {
    const line = {
      type: 'LineString',
      coordinates: [
        [0, 0],
        [1, 2],
      ],
    };
    const hex = `010200000002000000${'0'.repeat(32)}000000000000F03F0000000000000040`;
    const path = csv(
      'n,geom',
      'a,"LINESTRING (0 0, 1 2)"',
      `b,${hex}`,
      `c,"${JSON.stringify(line).replaceAll('"', '""')}"`,
    );
    expect((await readDataset(path)).geometries()).toEqual([line, line, line]);
  });

  test.each(['zones-wkb.parquet', 'zones-native.parquet'])('%s gives a ShapeIndex', async (name) => {
    const places = await readDataset(join(ROOT, 'test/fixtures/formats', name));
    const found = ShapeIndex.from(places.geometries()).within({ lat: 51.71506, lon: -3.44308 }, 0);
    expect(found.map(({ index }) => places.labels('name')[index])).toEqual(['west']);
    expect(() => places.points).toThrow(/holds shapes.*ShapeIndex/);
  });

  test('a cell may be megabytes long', async () => {
    const circle = times(200_000, (n) => [Math.cos(n / 31_831), Math.sin(n / 31_831)]);
    const places = await readDataset(csv('name,wkt', `a,"${wktOf([...circle, circle[0]])}"`));
    expect(ShapeIndex.from(places.geometries()).within({ lat: 0, lon: 0 }, 0)).toHaveLength(1);
  });

  test('a bad shape is reported by row', async () => {
    const good = times(5, (n) => `g,"${wktOf(ring(n, 0))}"`);
    const bad = ['POLYGON ((0 0, 1 0, 1 1, 0 1))', 'POLYGON ((0 0, 0 0))', 'POLYGON EMPTY', 'POLYGON ((0 0, 1'];
    const { skipped } = await readDataset(csv('name,wkt', ...good, ...bad.map((text) => `b,"${text}"`)));
    expect(skipped.summary()).toMatch(/7: ring 1.*not closed.*8: .*2 positions.*9: no coordinates.*10: .*cut short/s);
  });

  test('shapes that are projected or swapped are refused as points are', async () => {
    await expect(readDataset(geojson({ a: square(300_000, 200_000) }))).rejects.toThrow(/projected.*crs/);
    await expect(readDataset(geojson({ a: square(35, 139) }))).rejects.toThrow(/swapped/);
  });

  test('a long edge stays where it was drawn on the map', async () => {
    const grid = await readDataset(geojson({ a: square(300_000, 200_000, 100_000) }, 'EPSG:27700'));
    const { points } = await readDataset(csv('x,y', '350000,200005', '350000,199995'), { crs: 'EPSG:27700' });
    const [inside, outside] = ShapeIndex.from(grid.geometries()).nearestMany(points, { k: 1 }).distances;
    expect(inside).toBe(0);
    expect(Math.abs(outside - 5)).toBeLessThan(1.2);
  });

  test('points beside shapes are taken, with the way to the shapes', async () => {
    const { shapeCount, notes } = await readDataset(csv('lat,lon,wkt', `50.5,10.5,"${wktOf(ring(10, 50))}"`));
    expect([shapeCount, notes[1]]).toEqual([0, expect.stringContaining('pointColumn: "wkt"')]);
  });

  test('inspect counts points and shapes, and bounds them all', async () => {
    const { rows } = await run('inspect', geojson({ a: square(-1, 50, 2), b: point(3, 4) }));
    expect(rows).toMatchObject({ points: 1, shapes: 1, first: { lat: 4, lon: 3 }, bounds: [-1, 4, 3, 52] });
  });
});

describe('shapes as places', () => {
  test.each([
    [[], ['a', 'b', 'a', 'b'], /1 row lay outside every polygon, and went by the nearest/],
    [['--max-distance', '0'], ['a', 'b', 'a', null], /1 row lay outside every polygon\n/],
  ])('the polygon that holds a point labels it, with %j', async (flags, labels, note) => {
    const { rows, stderr } = await run('classify', zones(), gps(), '--label', 'name', '--ties', ...flags);
    expect(rows.map((row) => row.knn_label)).toEqual(labels);
    expect(rows.map((row) => row.knn_tie === true)).toEqual([false, false, true, false]);
    expect(stderr).toMatch(note);
    expect(stderr).toContain('-k is 1');
  });

  test('worker threads give the same labels', async () => {
    const queries = csv('lat,lon,pad', times(50_000, (n) => `50.5,${10.5 + (n % 3)},${'x'.repeat(90)}`).join('\n'));
    const { rows, stderr } = await run(
      'classify',
      zones(),
      queries,
      '--label',
      'name',
      '--max-distance',
      '0',
      '--threads',
      '2',
    );
    expect(rows.every((row, n) => row.knn_label === ['a', 'b', null][n % 3])).toBe(true);
    expect(stderr).toContain('16,666 rows lay outside');
  });

  test.each([zones, zonesAsWkt])('a join leaves the coordinates out, and one point gets them %#', async (places) => {
    const { stdout } = await nearmost(['nearest', places(), gps(), '-k', '1']);
    expect(stdout).toMatch(/^lat,lon,knn_rank,knn_id,knn_distance,place_name,knn_note\n50.5,10.5,1,1,0,a,\n/);
    const one = await nearmost(['nearest', places(), '--lat', '50.5', '--lon', '11.5', '--format', 'geojson']);
    expect(JSON.parse(one.stdout).features[0].geometry).toEqual(square(11, 50));
  });

  test('among points, a join gives a shape by its type', async () => {
    const { rows } = await run('nearest', geojson({ a: square(10, 50), b: point(3, 4) }), csv('lat,lon', '50,10'));
    expect(rows.map((row) => row.place_geometry)).toEqual(['Polygon', point(3, 4)]);
  });

  test('swapped queries are refused', async () => {
    expect((await run('nearest', zones(), csv('lat,lon', '10.5,50.5'))).stderr).toMatch(/look swapped/);
  });

  test('evaluate scores them only against test points', async () => {
    expect((await run('evaluate', zones(), '--label', 'name')).stderr).toMatch(/nothing to score.*--test/);
    const report = join(tempDirectory(), 'report.html');
    const truths = csv('lat,lon,name', '50.5,10.5,a', '50.5,11.5,a');
    const { rows } = await run('evaluate', zones(), '--label', 'name', '--test', truths, '--report', report);
    expect(rows.best).toMatchObject({ k: 1, accuracy: 0.5 });
    expect(readFileSync(report, 'utf8')).toContain('50.0%');
  });

  test('evaluate leaves out a stray shape among points', async () => {
    const places = csv('name,wkt', `b,"${wktOf(ring(0, 0, 5))}"`, 'a,POINT (1 1)', 'a,POINT (2 2)');
    const { rows, stderr } = await run('evaluate', places, '--label', 'name');
    expect([rows.best.accuracy, stderr]).toEqual([1, expect.stringContaining('left out 1 shape')]);
  });
});

describe('shapes as queries', () => {
  test('find the points in them, and keep their geometry', async () => {
    const { stdout } = await nearmost(['nearest', gps(), zonesAsWkt(), '--max-distance', '0', '--format', 'geojson']);
    const { features } = JSON.parse(stdout);
    expect(features.map(({ properties }) => properties.name + properties.knn_id)).toEqual(['a1', 'a3', 'b2', 'b3']);
    expect(features[0].geometry).toEqual(square(10, 50));
  });

  test('are refused against shapes: by row, or whole if they are most', async () => {
    const { rows } = await run(
      'nearest',
      zones(),
      geojson({ p: point(10, 50), q: point(11, 50), r: square(0, 0) }),
      '-k1',
    );
    expect(rows.map((row) => row.knn_note)).toEqual([
      null,
      null,
      expect.stringContaining("can't be measured to a shape"),
    ]);
    expect(await run('nearest', zones(), zones())).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('most rows'),
    });
  });
});

test('inspect quotes only the start of a long shape', async () => {
  const wkt = `LINESTRING (${times(1000, (at) => `${at / 100} 1`)})`;
  const { stdout } = await nearmost(['inspect', csv('wkt', `"${wkt}"`), '--format', 'json']);
  expect(JSON.parse(stdout).columns[0].commonest).toEqual([{ value: `${wkt.slice(0, 200)}…`, count: 1 }]);
});
