import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseWkb, verticesInWkb } from '../../src/io/read/wkb.ts';
import { parseWkt } from '../../src/shape/wkt.ts';

/** Written by Shapely: `iso` is big-endian, and `ewkb` little-endian with an SRID. */
const CASES: { wkt: string; iso: string; ewkb: string; geometry: object }[] = JSON.parse(
  readFileSync(new URL('../fixtures/formats/well-known.json', import.meta.url), 'utf8'),
);
const fromHex = (hex: string) => parseWkb(Buffer.from(hex, 'hex'));

test.each(CASES)('reads $wkt in each notation', ({ wkt, iso, ewkb, geometry }) => {
  expect(parseWkt(wkt)).toEqual({ geometry });
  expect(parseWkt(`SRID=27700;${wkt.toLowerCase().replace(/ ?([(,]) ?/g, '$1\n')}`)).toEqual({ geometry, srid: 27700 });
  expect(fromHex(iso)).toEqual({ geometry });
  expect(fromHex(ewkb)).toEqual({ geometry, srid: 27700 });
  for (let end = 0; end < iso.length; end += 2) expect(() => fromHex(iso.slice(0, end))).toThrow('cut short');
});

test('reads the points of a MULTIPOINT without brackets, and leaves out empty parts', () => {
  expect(parseWkt('MULTIPOINT(20 10, EMPTY, 3e1 +.5)').geometry.coordinates).toEqual([
    [20, 10],
    [30, 0.5],
  ]);
});

test.each([
  ['POLYGON((0 0, 1 0, 1 1', 'cut short after 22 characters'],
  ['LINESTRING(0 0, 1 x)', 'should have a number at character 19'],
  ['POINT(1 2) 3', 'nothing more'],
  ['CIRCULARSTRING(0 0, 1 1, 2 0)', 'CONVERT_TO_LINEAR'],
  ['GEOMETRYCOLLECTION('.repeat(10_000), 'more than 32 deep'],
])('names the fault in WKT %#', (text, cause) => expect(() => parseWkt(text)).toThrow(cause));

test.each([
  ['0102000000ffffffff', 'cut short'],
  ['0701000000', 'byte order is 7'],
  ['0163000000', '99 is no type'],
  ['010800000000000000', 'a CircularString'],
  ['010400000001000000010200000000000000', 'a MultiPoint holds a LineString'],
  ['010700000001000000'.repeat(10_000), 'more than 32 deep'],
])('names the fault in WKB %#', (hex, cause) => expect(() => fromHex(hex)).toThrow(cause));

test('reads the types for curves as GDAL writes them, unless they hold an arc', () => {
  const doubles = (...values: number[]) => Buffer.from(Float64Array.from(values).buffer).toString('hex');
  const head = (type: string, count: number) => `01${type}0000000${count}000000`;
  const edge = head('02', 2) + doubles(0, 0, 1, 0);
  const ring = head('09', 2) + edge + head('02', 3) + doubles(1, 0, 1, 1, 0, 0);
  expect(fromHex(head('0c', 1) + head('0a', 1) + ring)).toEqual(parseWkt('MULTIPOLYGON(((0 0, 1 0, 1 1, 0 0)))'));
  expect(fromHex(head('0b', 1) + edge)).toEqual(parseWkt('MULTILINESTRING((0 0, 1 0))'));
  expect(() => fromHex(head('0b', 1) + head('08', 3) + doubles(0, 0, 1, 1, 2, 0))).toThrow('a CircularString');
});

test.each([
  ['02000000', 2],
  ['ea030000', 3],
  ['ba0b0000', 4],
])('counts the vertices of a line of type %s by its own dimensions', (type, dimensions) => {
  expect(verticesInWkb(Buffer.from(`01${type}64000000${'00'.repeat(100 * 8 * dimensions)}`, 'hex'))).toBe(100);
});
