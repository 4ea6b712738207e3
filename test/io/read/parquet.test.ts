import { expect, test } from 'vitest';
import { readDataset } from '../../../src/node.ts';
import { tempFile } from '../../support/files.ts';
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
  ['wkb.parquet', expect.stringContaining('4326')],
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

test('gives floats, times and decimals their written values at any depth, beside a column of nulls in LZ4', async () => {
  const value = { at: '12:30:00', seen: '2024-05-31T12:30:00Z', price: 19.99, sum: '12345678901234567890.12' };
  expect((await read(fixture('nested-lz4.parquet'))).cells).toEqual([
    [48.1, 11.5, 0.1, value, [value, null], { a: [0.1] }, null],
    [48.2, 11.6, 19.98, null, [], null, null],
  ]);
});

test('reads intervals', async () => {
  expect((await read(fixture('interval.parquet'))).cells).toEqual([[48.25, 11.5, 'P14M2DT1H30M1.5S', ['P0D']]]);
});

test("reads Arrow's durations in any unit and at any depth", async () => {
  expect((await read(fixture('durations.parquet'))).cells).toEqual([
    ['a', 'PT36H30M', 5, '-PT1M0.000000001S', { x: { n: 1, took: ['PT1.5S'] } }],
    ['b', 'PT0S', 6, null, null],
  ]);
});

const inSystem = (name) => readDataset(tempFile('places.parquet', fixture(`crs-${name}.parquet`)));

test.each(['compound', '9057', 'bound', 'key'])('reads the system %s as degrees', async (name) => {
  const { points } = await inSystem(name);
  expect([...points.lat, ...points.lon]).toEqual([48.25, 11.5]);
});

test('shifts a bound system on an old ellipsoid', async () => {
  const { points } = await inSystem('bound-old');
  expect([...points.lat, ...points.lon]).toEqual([expect.closeTo(48.24916, 5), expect.closeTo(11.49894, 5)]);
});

test.each([
  ['paris', /within 5 m.*Clarke 1880/],
  ['compound-grid', /look like degrees/],
  ['key-grid', /look like degrees/],
  ['nad27', /not known to 5 m/],
])('refuses the system %s', (name, message) => expectRefused(inSystem(name), message));

test.each([
  ['EPSG:4326+5773', true],
  ['urn:ogc:def:crs,crs:EPSG::4258,crs:EPSG::5783', true],
  ['urn:ogc:def:crs:EPSG::9057', true],
  // Greece's datum has the ellipsoid of ETRS89, but lies far from it.
  ['EPSG:4121', false],
])('GeoJSON in %s is read as it stands: %s', async (name, isKept) => {
  const features = [{ type: 'Feature', geometry: { type: 'Point', coordinates: [23.5, 38.25] }, properties: {} }];
  const text = JSON.stringify({ type: 'FeatureCollection', crs: { type: 'name', properties: { name } }, features });
  const { points } = await readDataset(tempFile('places.geojson', text));
  expect(points.lat[0] === 38.25).toBe(isKept);
});
