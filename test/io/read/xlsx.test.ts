import { strFromU8, strToU8, unzipSync, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { nearmost } from '../../support/cli.ts';
import { expectRefused, fixture, read } from './read.ts';

test('reads the first sheet with data, below its title', async () => {
  const table = await read(fixture('survey.xlsx'));
  expect(table).toMatchObject({ format: 'xlsx', columns: ['id', 'lat', 'lon', 'seen'], lines: [4, 6, 7] });
  expect(table.cells).toEqual([
    ['007', 48.123456789012, 11.5, '2024-02-29'],
    [7, -1.5, 1e-7, '2024-02-29T12:31:07'],
    [' c ', 0, 0, '08:10:00'],
  ]);
  expect(table.notes.join()).toMatch(/"Sites".*`sheet`.*"More"/);
});

test('reads a workbook that LibreOffice saved, as it shows its codes, dates and formulas', async () => {
  const table = await read(fixture('libreoffice.xlsx'));
  expect(table.columns).toEqual(['code', 'zip', 'lat', 'lon', 'opened', 'read', 'due', 'tag', 'north']);
  expect(table.cells).toEqual([
    ['007', '01067', 51.05, 13.74, '1999-12-31', '2024-03-31T02:30:00', '2000-01-01', 'S-007', true],
    ['010', '04109', 51.34, 12.37, '2024-02-29', '2024-10-27T23:59:59', '2024-03-01', 'S-010', true],
    ['123', '80331', 48.14, 11.58, '1950-01-01', '2024-01-01T12:00:00', '1950-01-02', 'S-123', false],
  ]);
  expect((await read(fixture('libreoffice.xlsx'), { sheet: 'Dépôts' })).cells).toEqual([['Süd', 48.14, 11.58]]);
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

/** A fixture as other writers would spell it. */
function respelled(name, edit) {
  const parts = Object.entries(unzipSync(fixture(name))).map(([path, xml]) => [path, strToU8(edit(strFromU8(xml)))]);
  return Buffer.from(zipSync(Object.fromEntries(parts)));
}

test.each([
  ['as written', (xml) => xml],
  ['with date1904="true"', (xml) => xml.replace('date1904="1"', 'date1904="true"')],
  ['with no references', (xml) => xml.replace(/ r="\w+"/g, '')],
  ['with prefixes', (xml) => xml.replace(/<(\/?)(?=\w)/g, '<$1x:').replace('xmlns=', 'xmlns:x=')],
  ['indented', (xml) => xml.replace(/></g, '>\n  <')],
  ['with absolute paths', (xml) => xml.replace(/Target="(?=worksheets|styles|shared)/g, 'Target="/xl/')],
  ['with entities', (xml) => xml.replace('😀', '&#128512;')],
  ['with pronunciations', (xml) => xml.replaceAll('</si>', '<rPh sb="0" eb="1"><t>ア</t></rPh></si>')],
])('reads the dates and durations of the first visible sheet, %s', async (_, edit) => {
  const { cells, notes } = await read(respelled('formats.xlsx', edit));
  expect(cells.map(([format, , , value]) => [format, value])).toEqual([
    ['yyyymmdd', '2024-05-31'],
    ['14', '2024-05-31'],
    ['31', '2024-05-31'],
    ['[$-411]ggge"年"m"月"d"日"', '2024-05-31'],
    ['d/m/yy h:mm', '2024-05-31T12:30:00'],
    ['h:mm AM/PM', '08:10:00'],
    ['h:mm', '30:00:00'],
    ['[h]:mm', '36:30'],
    ['[hh]:mm', '36:00:15'],
    ['46', '-6:00:00'],
    ['0.0 "days"', 2.5],
    ['[Red]0\\m', 7],
    ['yyyy-mm-dd', 20240531],
    ['@', 'a\r_x0041_'],
    ['rich', 'a & 😀'],
  ]);
  expect(notes.join()).toMatch(/"Data".*`sheet` for "Old" \(hidden\)\./);
});

test('a hidden sheet is read when named, and a chart is not', async () => {
  expect((await read(fixture('formats.xlsx'), { sheet: 'Old' })).cells).toEqual([[1, 2]]);
  await expectRefused(read(fixture('formats.xlsx'), { sheet: '1' }), /no cells on the sheet "Chart"/);
});

test('dates stored as text keep their clock in any time zone', async () => {
  const args = 'nearest - --lat 0 --lon 0 --format json'.split(' ');
  const { stdout } = await nearmost(args, { input: fixture('iso-dates.xlsx'), env: { TZ: 'America/New_York' } });
  expect(JSON.parse(stdout)).toMatchObject([
    { seen: '2024-05-31T12:30:00', day: '2024-05-31', at: '08:10:00', open: true },
  ]);
});
