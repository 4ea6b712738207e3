import { expect, test } from 'vitest';
import { formatCsv, readPlaces } from '../../src/io/csv.ts';
import { tempFile } from '../support/files.ts';

test('cells stay text, and empty ones are null', async () => {
  const table = await readPlaces(
    tempFile('a.csv', '\ufeffid,name,Lat,lon\r\n007,"Zürich, CH",1.15E1,-8\r\nNA,,0,0\r\n'),
  );
  expect(table.columns).toEqual(['id', 'name', 'Lat', 'lon']);
  expect(table.rows).toEqual([
    ['007', 'Zürich, CH', '1.15E1', '-8'],
    ['NA', null, '0', '0'],
  ]);
  expect(table.points).toEqual({ lat: Float64Array.of(11.5, 0), lon: Float64Array.of(-8, 0) });
});

test.each([
  ['x,y\n1,2', 'no column "lat"'],
  ['lat,lon\n1,2\n91,2', 'row 2: latitude 91'],
  ['lat,lon\n1,', 'row 1: longitude ""'],
  ['lat,lon\n1,2,3', 'row 1: 3 cells'],
  ['lat,lon\n1,"2', 'quotes'],
])('refuses %j', async (text, message) => {
  await expect(readPlaces(tempFile('a.csv', text))).rejects.toThrow(message);
});

test('output disarms formulas, but not negative numbers', () => {
  expect(formatCsv([['=1+1', '-1+1', '-33.9', null]])).toBe(`"'=1+1","'-1+1",-33.9,\n`);
});
