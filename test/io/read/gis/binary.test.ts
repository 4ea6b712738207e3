import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import sqlite from 'node-sqlite3-wasm';
import { describe, expect, test } from 'vitest';
import { InputError } from '../../../../src/core/errors.ts';
import { tempFile } from '../../../support/files.ts';
import { expectRefused, fixture, read, readSource } from '../read.ts';
import { CELLS, geometries, MORE_CELLS, partsOf, point, SHAPES, zip } from './samples.ts';

const GEOPACKAGE = gunzipSync(fixture('gis/layers.gpkg.gz'));

describe('GeoPackage', () => {
  test('the first layer with rows is read, and a curve is a fault of its row', async () => {
    const table = await read(GEOPACKAGE);
    expect(table).toMatchObject({ format: 'geopackage', crs: 'EPSG:4326', idColumn: 0 });
    expect(table.cells[0]).toEqual([1, ...CELLS, ...MORE_CELLS, SHAPES[0]]);
    expect(table.cells[8]).toEqual([9, ...Array(10).fill(null)]);
    expect(geometries(table)).toEqual([...SHAPES, null, null]);
    expect(table.faults).toEqual([[10, expect.stringMatching(/CircularString.*CONVERT_TO_LINEAR/)]]);
    expect(table.notes).toEqual([expect.stringMatching(/layer "shapes" of file. Use `sheet` for .*"named"/)]);
  });

  test('the option chooses a layer, a view or a plain table', async () => {
    const layer = (sheet: string) => read(GEOPACKAGE, { sheet });
    expect(await layer('GRID "gb"')).toMatchObject({
      crs: 'EPSG:27700',
      cells: [[1, { type: 'Point', coordinates: [expect.closeTo(-3.44308, 4), expect.closeTo(51.71506, 4)] }]],
    });
    expect((await layer('unknown')).crs).toBeUndefined();
    expect((await layer('named')).cells).toEqual([[CELLS[0], SHAPES[0]]]);
    expect(await layer('6')).toMatchObject({ columns: ['fid', 'lat', 'lon'], cells: [[1, 1.5, 2.5]] });
    await expectRefused(layer('roads'), /no layer "roads". Give `sheet` one of "shapes"/);
  });

  test('it reads the same from a path, gzipped or zipped, and nothing is left beside it', async () => {
    const { cells } = await read(GEOPACKAGE);
    const path = tempFile('a.gpkg', GEOPACKAGE);
    const before = readdirSync(dirname(path));
    expect((await readSource(path)).cells).toEqual(cells);
    expect(readdirSync(dirname(path))).toEqual(before);
    expect((await read(gzipSync(GEOPACKAGE))).cells).toEqual(cells);
    const two = zip({ 'a.gpkg': GEOPACKAGE, 'b.csv': 'a,b' });
    expect((await read(two)).notes.join()).toContain('"a.gpkg/named"');
    expect((await read(two, { sheet: 'a.gpkg/named' })).cells).toHaveLength(1);
  });

  test('what another program has saved to the write-ahead log is read', async () => {
    const path = tempFile('open.gpkg', GEOPACKAGE);
    const editor = new sqlite.Database(path);
    editor.exec('PRAGMA locking_mode = EXCLUSIVE; DELETE FROM unknown');
    const { cells } = await readSource(path, { sheet: 'unknown' }).finally(() => editor.close());
    expect(cells).toEqual([]);
  });

  test.each([
    ['rows without end', 'SELECT n AS lat, n AS lon FROM counter'],
    ['no row ever', 'SELECT n AS lat, n AS lon FROM counter WHERE n < 0'],
    ['a cell that never comes', 'SELECT 1 AS lat, (SELECT max(n) FROM counter) AS lon'],
  ])('a view with %s is refused, and the other layers are read', async (_, rows) => {
    const path = tempFile('endless.gpkg', GEOPACKAGE);
    const editor = new sqlite.Database(path);
    editor.exec(`PRAGMA locking_mode = EXCLUSIVE;
      CREATE VIEW counter AS WITH c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c;
      CREATE VIEW endless AS ${rows};
      INSERT INTO gpkg_contents (table_name, data_type) VALUES ('endless', 'attributes')`);
    editor.close();
    await expectRefused(readSource(path, { sheet: 'endless' }), /recursive view, which may never end/);
    expect((await readSource(path)).cells).toHaveLength(10);
  });

  test('one that is cut short or too large, or is another database, is refused', async () => {
    await expectRefused(read(GEOPACKAGE.subarray(0, 50_000)), /Can't read file as a GeoPackage \(.*malformed/);
    await expectRefused(
      readSource(tempFile('a.gpkg', GEOPACKAGE), { maxBytes: 9999 }),
      /over the limit of 9,999 bytes/,
    );
    const path = tempFile('a.db', '');
    const database = new sqlite.Database(path);
    database.exec('CREATE TABLE shops (name)');
    database.close();
    await expectRefused(readSource(path), /an SQLite database but not a GeoPackage/);
  });
});

describe('FlatGeobuf', () => {
  test('every type of cell and geometry, in chunks of any size', async () => {
    const table = await read(fixture('gis/shapes.fgb'), {}, 5);
    expect(table).toMatchObject({ format: 'flatgeobuf', crs: 'EPSG:4326' });
    // The format has no type for a date alone.
    expect(table.cells[0]).toEqual([...CELLS.with(5, '2024-05-31T00:00:00'), ...MORE_CELLS, SHAPES[0]]);
    expect(geometries(table)).toEqual([...SHAPES.toSpliced(1, 1), null, null]);
    expect(table.faults).toEqual([[9, expect.stringMatching(/CircularString/)]]);
  });

  test('the index is passed over, and heights are kept without measures', async () => {
    const table = await read(gzipSync(fixture('gis/indexed.fgb')));
    expect(table.crs).toBe('EPSG:4258');
    const sorted = geometries(table).sort((a, b) => a.coordinates[0] - b.coordinates[0]);
    expect(sorted).toEqual(Array.from({ length: 20 }, (_, x) => point(x, 2, 3)));
  });

  test('a file is refused wherever it is cut', async () => {
    const bytes = fixture('gis/indexed.fgb');
    for (let length = 8; length < bytes.length; length += 24) {
      await expectRefused(read(bytes.subarray(0, length)), /is cut short/);
    }
  });
});

test.each([
  ['shapes.fgb', fixture('gis/shapes.fgb'), {}],
  ['a.shp', partsOf('polygons').shp, { 'a.dbf': partsOf('polygons').dbf }],
  ['a.shp', partsOf('patches').shp, {}],
  ['a.shx', partsOf('points').shx, { 'a.shp': partsOf('points').shp }],
  ['a.dbf', partsOf('points').dbf, { 'a.shp': partsOf('points').shp }],
])('a wrong byte in %s gives rows or a message, and never a crash', async (name, bytes, others) => {
  const property = fc.asyncProperty(fc.nat(bytes.length - 1), fc.nat(255), async (at, byte) => {
    const changed = Buffer.from(bytes);
    changed[at] = byte;
    await read(zip({ ...others, [name]: changed })).catch((error) => expect(error).toBeInstanceOf(InputError));
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
