import { expect, test } from 'vitest';
import { expectRefused, fixture, read } from './read.ts';

test('reads every row group, and loses no digit', async () => {
  const table = await read(fixture('types.parquet'));
  expect(table.columns).toEqual(['id', 'lat', 'price', 'day', 'seen', 'at', 'raw', 'nested']);
  expect(table.lines).toEqual([1, 2, 3]);
  expect(table.cells).toEqual([
    ['9007199254740993', 48.25, -0.05, '2024-02-29', '2024-02-29T12:30:00.123456Z', '12:30:00', '00ff', { n: [1, 2] }],
    [7, null, '12345678901234567890.12', null, null, null, 'text', null],
    [null, -1.5, 100, null, '1969-12-31T23:59:50Z', null, null, { n: [] }],
  ]);
});

test.each([
  ['wkb.parquet', 'EPSG:4326'],
  ['native.parquet', undefined],
])('reads the points of %s', async (name, crs) => {
  const cells = [
    ['a', { type: 'Point', coordinates: [11.5, 48.25] }],
    ['b', null],
  ];
  expect(await read(fixture(name))).toMatchObject({ geometryColumn: 1, crs, cells });
});

test('refuses a file that is cut short', async () => {
  await expectRefused(read(fixture('types.parquet').subarray(0, 500)), /as Parquet/);
});
