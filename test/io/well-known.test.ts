import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseWkb } from '../../src/io/read/wkb.ts';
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
