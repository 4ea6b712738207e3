import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { polygonsOf } from '../../../../src/io/read/gis/rings.ts';
import { tempFile } from '../../../support/files.ts';
import { expectRefused, fixture, read, readSource } from '../read.ts';
import { CELLS, geometries, HOLED, ISLAND, line, partsOf, point, SHAPES, zip } from './samples.ts';

const layer = (sheet?: string) => read(fixture('gis/shapefiles.shp.zip'), { sheet });

function readParts(parts: Record<string, Buffer | string | undefined>, options = {}) {
  const files = Object.entries(parts).flatMap(([extension, bytes]) => (bytes ? [[`a.${extension}`, bytes]] : []));
  return read(zip(Object.fromEntries(files)), options);
}

test('the first of several layers is read, with its cells as they were, and the others are named', async () => {
  const table = await layer();
  expect(table).toMatchObject({ format: 'shapefile', encoding: 'UTF-8', crs: expect.stringContaining('WGS_1984') });
  expect(table.columns).toEqual(['name', 'zip', 'big', 'real', 'open', 'day', 'geometry']);
  expect(table.cells).toEqual([[...CELLS, SHAPES[0]], Array(7).fill(null), [...Array(6).fill(null), point(7.5, 47)]]);
  expect(table.notes).toEqual([expect.stringMatching(/"points.shp".*`sheet` for "heights.shp", "measures.shp"/)]);
});

test.each([
  ['heights', [point(1, 2, 3)]],
  ['measures.shp', SHAPES.slice(3, 5)],
  ['multipoints', [{ type: 'MultiPoint', coordinates: line('1 2 3,4 5 6') }]],
  ['POLYGONS', SHAPES.slice(5, 7)],
  [
    'patches',
    [{ type: 'MultiPolygon', coordinates: [[line('0 0 1,0 1 1,1 0 1,0 0 1')], [line('0 1 1,1 0 1,1 1 1,0 1 1')]] }],
  ],
])('the shapes of %s, with or without their index', async (sheet, shapes) => {
  expect(geometries(await layer(sheet))).toEqual(shapes);
  expect(geometries(await readParts({ ...partsOf(sheet.toLowerCase().replace('.shp', '')), shx: undefined }))).toEqual(
    shapes,
  );
});

test('the coordinate system is the text of the .prj, if there is one', async () => {
  expect((await layer('heights')).crs).toMatch(/^GEOGCS.*North_American_1983/);
  expect((await layer('polygons')).crs).toBeUndefined();
});

test('loose files are found in any letter case, gzipped too, and so are those in a folder of a zip', async () => {
  const { shp, shx, dbf, prj, cpg } = partsOf('points');
  const { cells, crs } = await layer();
  const path = tempFile('My.Shops.SHP', shp);
  const others = {
    'my.shops.shx': shx,
    'My.Shops.DBF.gz': gzipSync(dbf),
    'MY.SHOPS.prj': `\ufeff${prj}\r\n`,
    'My.Shops.Cpg': cpg,
  };
  for (const [name, bytes] of Object.entries(others)) writeFileSync(join(dirname(path), name), bytes);
  expect(await readSource(path)).toMatchObject({ cells, crs, notes: [] });
  await expectRefused(readSource(join(dirname(path), 'my.shops.shx')), /only a part of a shapefile. Name its .shp/);

  const files = { 'a.dbf': 'other', 'in/a.shp': shp, 'in/A.DBF': dbf, 'in/a.prj': prj, '__MACOSX/in/._a.shp': 'x' };
  expect(await read(zip(files))).toMatchObject({ cells, crs });
});

test('a .shp alone has only shapes, and says so', async () => {
  const table = await read(partsOf('polygons').shp, {}, 7);
  expect(table.cells).toEqual([[SHAPES[5]], [SHAPES[6]]]);
  expect(table.notes.join()).toMatch(/without its .dbf/);
});

test('deleted records are left out, and the index finds shapes that an editor moved', async () => {
  const parts = partsOf('points');
  parts.dbf[parts.dbf.readUInt16LE(8) + parts.dbf.readUInt16LE(10)] = '*'.charCodeAt(0);
  const [first, third] = [100, 116].map((at) => parts.shx.readUInt32BE(at));
  parts.shx.writeUInt32BE(third, 100);
  parts.shx.writeUInt32BE(first, 116);
  const table = await readParts(parts);
  expect(table.lines).toEqual([1, 3]);
  expect(geometries(table)).toEqual([point(7.5, 47), SHAPES[0]]);
});

test('text is decoded by the option, the .cpg, its own validity as UTF-8, or the language byte', async () => {
  const russian = partsOf('russian');
  expect(await readParts(russian)).toMatchObject({ columns: ['имя', 'geometry'], cells: [['Москва', SHAPES[0]]] });
  russian.dbf[29] = 0x57;
  for (const cpg of ['1251', 'ANSI 1251\r\n', 'CP1251', 'windows-1251']) {
    expect((await readParts({ ...russian, cpg })).cells[0][0]).toBe('Москва');
  }
  expect((await readParts({ ...russian, cpg: '88591' })).cells[0][0]).toBe('Ìîñêâà');
  expect((await readParts({ ...russian, cpg: 'UTF-8' }, { encoding: 'cp1251' })).cells[0][0]).toBe('Москва');
  await expectRefused(readParts({ ...russian, cpg: 'UTF-8' }), /"a.dbf" in file.* is not valid UTF-8.*`encoding`/);
  await expectRefused(readParts(russian, { encoding: 'klingon' }), /"klingon" is unknown/);

  const western = partsOf('points');
  western.dbf[29] = 0x57;
  expect((await readParts({ ...western, cpg: undefined })).cells[0][0]).toBe('Zürich €');
  // As when a writer cuts a cell to the width of its field.
  western.dbf[western.dbf.indexOf('€') + 2] = 0x20;
  expect((await readParts(western)).cells[0][0]).toBe('Zürich ');
});

test('files that are cut short, or belong to different layers, are refused', async () => {
  const parts = partsOf('points');
  const cut = (extension: string) => readParts({ ...parts, [extension]: parts[extension].subarray(0, -6) });
  await expectRefused(cut('shp'), /file is cut short, in shape 3/);
  await expectRefused(cut('dbf'), /"a.dbf" in file is cut short, in record 3 of 3/);
  await expectRefused(cut('shx'), /"a.shx" in file is cut short/);
  const shx = Buffer.concat([parts.shx.subarray(0, 100), ...Array(3).fill(parts.shx.subarray(100, 108))]);
  const polygons = partsOf('polygons');
  await expectRefused(readParts({ shp: polygons.shp, shx }), /several shapes the same bytes/);
  const { dbf } = polygons;
  await expectRefused(readParts({ ...parts, dbf }), /has 3 shapes, but its .dbf has 2 records/);
  await expectRefused(readParts({ ...parts, dbf, shx: undefined }), /over 2 shapes, but its .dbf has 2 records/);
  await expectRefused(
    readParts({ ...parts, dbf: Buffer.alloc(99_999) }, { maxBytes: 9999 }),
    /"a.dbf" in file unpacks to over/,
  );
});

test('a damaged shape is a fault of its row', async () => {
  const parts = partsOf('polygons');
  parts.shp.writeUInt32LE(2e9, 148);
  const table = await readParts(parts);
  expect(table.faults).toEqual([[1, 'its shape is damaged: it is cut short']]);
  expect(geometries(table)).toEqual([null, SHAPES[6]]);
});

test('a hole goes to the smallest shell that holds it, however the rings are ordered and wound', () => {
  expect(polygonsOf([ISLAND[1], HOLED[1], HOLED[0], ISLAND[0]])).toEqual([HOLED, ISLAND]);
  const backwards = [HOLED, ISLAND].map((rings) => rings.map((ring) => ring.toReversed()));
  expect(polygonsOf(backwards.flat())).toEqual(backwards);

  // The box of the smaller shell, an L, holds the hole, which touches the square in its corner.
  const [corner, square] = [line('0 0,0 9,1 9,1 1,9 1,9 0,0 0'), line('2 2,2 12,12 12,12 2,2 2')];
  const hole = line('2 3,4 3,4 4,2 3');
  expect(polygonsOf([corner, square, hole])).toEqual([[corner], [square, hole]]);
  expect(polygonsOf([corner, hole])).toEqual([[corner], [hole]]);

  const circle = Array.from({ length: 1001 }, (_, i) =>
    [Math.sin, Math.cos].map((f) => 9 * f(((i % 1000) * Math.PI) / 500)),
  );
  const outside = line('7 7,8 7,8 8,7 7');
  expect(polygonsOf([outside, circle, hole])).toEqual([[circle, hole], [outside]]);
});

test('a shell that jumps across 180° gets its lakes on either side, and no island from the rest of the map', () => {
  const shell = line('175 0,179 0,-179 0,-175 0,-175 9,-179 9,179 9,175 9,175 0');
  const lakes = ['176 1,177 1,177 2,176 1', '-177 1,-176 1,-176 2,-177 1', '179 4,-179 4,-179.5 5,179.5 5,179 4'].map(
    line,
  );
  const island = line('170 1,171 1,171 2,170 1');
  // As GDAL winds them, which takes no account of the jump.
  lakes[2].reverse();
  expect(polygonsOf([shell, island, ...lakes])).toEqual([[shell, ...lakes], [island]]);
});
