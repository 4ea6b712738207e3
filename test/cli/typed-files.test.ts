import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { fileSink } from '../../src/io/write/sink.ts';
import { Writer } from '../../src/io/write/writer.ts';
import { fixture, read } from '../io/read/read.ts';
import { nearmost } from '../support/cli.ts';
import { tempDirectory, tempFile } from '../support/files.ts';

const places = () => tempFile('places.csv', 'id,zip,rooms,lat,lon\na,00501,3,10.50,20\nb,10001,4,30,40\n');
const point = (lon: number, lat: number) => ({ type: 'Point', coordinates: [lon, lat] });

describe.each(['parquet', 'xlsx'])('-o out.%s', (format) => {
  async function written(args: string[], input?: string) {
    const path = join(tempDirectory(), `out.${format}`);
    expect(await nearmost([...args, '-o', path], { input })).toMatchObject({ code: 0 });
    const { columns, cells, types } = await read(readFileSync(path));
    return { types, rows: cells.map((row) => Object.fromEntries(columns.map((name, at) => [name, row[at]]))) };
  }
  const at = (lon: number, lat: number) => (format === 'parquet' ? { geometry: point(lon, lat) } : {});

  test('a join has numbers as numbers and codes as text', async () => {
    const { rows } = await written(['nearest', places(), '-', '-k', '1'], 'v,n,lat,lon\n1.10,7,10.50,20\n2,,30,40\n');
    expect(rows).toMatchObject([
      { v: '1.10', n: 7, lat: 10.5, knn_rank: 1, place_zip: '00501', place_lat: 10.5, knn_note: null, ...at(20, 10.5) },
      { v: '2', n: null, knn_distance: 0, place_zip: '10001', place_rooms: 4, ...at(40, 30) },
    ]);
  });

  test('one point', async () => {
    const asked = [places(), '--lat', '30', '--lon', '41', '-k', '1'];
    expect((await written(['nearest', ...asked])).rows).toMatchObject([{ rooms: 4, ...at(40, 30) }]);
    const { rows } = await written(['classify', ...asked, '--label', 'zip']);
    expect(rows).toMatchObject([{ knn_label: '10001', knn_tie: false, ...at(41, 30) }]);
  });

  test.each(['parquet', 'xlsx'] as const)('what came typed in %s keeps its type', async (source) => {
    const path = join(tempDirectory(), `in.${source}`);
    const columns = ['day', 'text', 'lat', 'lon'];
    const writer = new Writer({ format: source, columns, types: ['datetime'] }, await fileSink(path));
    await writer.rows([['2024-02-29', '12', 1, 2]]);
    await writer.end();
    const { rows, types } = await written(['estimate', places(), path, '--value', 'rooms', '-k', '1']);
    expect(types?.[0]).toBe('datetime');
    expect(rows).toMatchObject([{ day: '2024-02-29', text: '12', knn_value: 3 }]);
  });

  test("a place's code stays text where no written row shows that it is one", async () => {
    const shops = tempFile('shops.csv', 'zip,open,lat,lon\n00501,true,0,0\n10001,false,5,5\n');
    const { rows } = await written(['nearest', shops, '-', '-k', '1'], 'lat,lon\n5,5\n');
    expect(rows).toMatchObject([{ place_zip: '10001', place_open: false }]);
  });

  test.each(['layers.gpkg.gz', 'shapes.fgb', 'shapefiles.shp.zip'])('the dates of %s are dates', async (name) => {
    const bytes = fixture(`gis/${name}`);
    const path = tempFile(name.replace('.gz', ''), name.endsWith('.gz') ? gunzipSync(bytes) : bytes);
    const { rows, types } = await written(['nearest', path, '--lat', '0', '--lon', '0', '-k', '99']);
    const columns = rows.map((row) => Object.values(row).findIndex((cell) => String(cell).startsWith('2024-05-31')));
    expect(types?.[Math.max(...columns)]).toBe('datetime');
  });

  test('export', async () => {
    const store = ['--collection', 'shops', '--data-dir', tempDirectory()];
    await nearmost(['import', places(), ...store]);
    expect((await written(['export', ...store])).rows[0]).toMatchObject({ zip: '00501', rooms: 3, ...at(20, 10.5) });
  });
});

test.each(['csv', 'parquet', 'xlsx'])('an export of shapes to %s imports as the same shapes', async (format) => {
  const run = (collection: string, ...args: string[]) => nearmost([...args, '--collection', collection], { cwd });
  const cwd = dirname(tempFile('a.csv', 'id,wkt\na,"LINESTRING(1 2, 3 4)"\nb,POINT(5 6)\n'));
  await run('a', 'import', 'a.csv');
  await run('a', 'export', '-o', `b.${format}`);
  await run('b', 'import', `b.${format}`);
  const { features } = JSON.parse((await run('b', 'export', '--format', 'geojson')).stdout);
  const line = {
    type: 'LineString',
    coordinates: [
      [1, 2],
      [3, 4],
    ],
  };
  expect(features).toMatchObject([{ geometry: line }, { geometry: point(5, 6) }]);
});

test('workers give the rows in order, and a late code makes its column text', async () => {
  const codes = Array.from({ length: 200_000 }, (_, row) => (row === 190_000 ? '1e5' : `${row}`));
  const queries = tempFile('q.csv', `code,lat,lon\n${codes.map((code) => `${code},10.123456,20.123456\n`).join('')}`);
  const path = join(dirname(queries), 'out.parquet');
  await nearmost(['classify', places(), queries, '--label', 'zip', '--threads', '2', '-o', path]);
  expect((await read(readFileSync(path))).cells.map((row) => row[0])).toEqual(codes);
});

test('a refused workbook leaves the old one', async () => {
  const path = tempFile('out.xlsx', 'old');
  const input = `note,lat,lon\n${'x'.repeat(40_000)},1,2\n`;
  const result = await nearmost(['nearest', places(), '-', '-o', path], { input });
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('Write Parquet or CSV instead') });
  expect([readdirSync(dirname(path)), readFileSync(path, 'utf8')]).toEqual([['out.xlsx'], 'old']);
});
