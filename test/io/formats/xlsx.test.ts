import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { expectRefused, fixture, read } from './read.ts';

test('reads the first sheet with data, below its title', async () => {
  const table = await read(fixture('survey.xlsx'));
  expect(table).toMatchObject({ format: 'xlsx', columns: ['id', 'lat', 'lon', 'seen'], lines: [4, 6, 7] });
  expect(table.cells).toEqual([
    ['007', 48.123456789012, 11.5, '2024-02-29'],
    [7, -1.5, 1e-7, '2024-02-29T12:31:07'],
    [' c ', 0, 0, '08:10:00'],
  ]);
  expect(table.notes.join()).toMatch(/"Sites".*--sheet.*"More"/);
});

test('takes a sheet by name or number', async () => {
  for (const sheet of ['more', '3']) expect((await read(fixture('survey.xlsx'), { sheet })).cells).toEqual([[1, 2]]);
  await expectRefused(read(fixture('survey.xlsx'), { sheet: 'Site' }), /no sheet "Site".*"Sites"/);
});

test('refuses what is too large, damaged or no workbook', async () => {
  await expectRefused(read(fixture('survey.xlsx'), { maxBytes: 10_000 }), /unpacks to over the limit/);
  await expectRefused(read(fixture('stray-cell.xlsx')), /stray cells/);
  await expectRefused(read(fixture('survey.xlsx').subarray(0, 3000)), /as xlsx/);
  await expectRefused(read(Buffer.from(zipSync({ 'docProps/app.xml': new Uint8Array(9) }))), /Unzip it/);
});
