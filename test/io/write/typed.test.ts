import { readdirSync } from 'node:fs';
import fc from 'fast-check';
import { strFromU8, unzipSync } from 'fflate';
import { parquetMetadata } from 'hyparquet';
import { describe, expect, test } from 'vitest';
import type { OutputSpec } from '../../../src/io/write/format.ts';
import { Writer } from '../../../src/io/write/writer.ts';
import type { Cell, ColumnType } from '../../../src/table/cell.ts';
import { tempDirectory } from '../../support/files.ts';
import { read } from '../read/read.ts';

function start(spec: OutputSpec, folder?: string) {
  const written: Uint8Array[] = [];
  const nothing = async () => {};
  const writer = new Writer(spec, {
    folder,
    write: async (b) => void written.push(b),
    commit: nothing,
    discard: nothing,
  });
  return { writer, written, end: () => writer.end().then(() => Buffer.concat(written)) };
}

const metadataOf = (bytes: Buffer) => parquetMetadata(new Uint8Array(bytes).buffer, { geoparquet: false });
const geoOf = (bytes: Buffer) => JSON.parse(metadataOf(bytes).key_value_metadata?.[0].value ?? 'null');

/** Writes a column, each cell in a chunk of its own, and reads it back. */
async function roundTrip(format: 'parquet' | 'xlsx', cells: Cell[], type?: ColumnType) {
  const { writer, end } = start({ format, columns: ['row', 'cell'], types: ['integer', type] });
  for (const [row, cell] of cells.entries()) await writer.rows([[row, cell]]);
  const bytes = await end();
  return { bytes, cells: (await read(bytes, { header: true })).cells.map((row) => row[1]) };
}

const TEXTS = [
  ...['00501', '1.10', '1e5', '9007199254740993', '0.1234567890123456789', '-0', '+1', '.5', '5.', '1,5', ' 7', 'NA'],
  ...['=1+1', '+33 1', '@a', 'TRUE', '2024-01-05', '<b>&amp;</b>', 'a\r\nb\tc ', '\0\x01\x1f\x7f\uffff', '😀 Köln'],
  ...['_x0041_', '_x005F_x0041_', '_x0041\x01'],
];

describe.each(['parquet', 'xlsx'] as const)('%s', (format) => {
  test.each(TEXTS)('%j stays as it is', async (text) => {
    expect((await roundTrip(format, [text], 'untyped')).cells).toEqual([text]);
  });

  test.each<[ColumnType | undefined, Cell[], Cell[]?]>([
    ['untyped', ['1', '-2.5', null, '0.0000001'], [1, -2.5, null, 1e-7]],
    ['untyped', ['4.0', '4.5'], [4, 4.5]],
    ['untyped', ['4.0', '4']],
    ['untyped', ['10001', '0.0000001', '00501']],
    ['untyped', ['true', null, 'false'], [true, null, false]],
    ['untyped', ['true', 'maybe']],
    ['number', ['50.10', '6,96', '1e3'], [50.1, 6.96, 1000]],
    [undefined, ['1', '2']],
    [undefined, [0.1 + 0.2, 1e300, 5, null]],
    [undefined, [true, false]],
    ['integer', [1, '-9223372036854775808']],
    ['datetime', ['2024-02-29', '1850-01-01', null]],
    ['datetime', ['2024-02-29T10:30:00.25', '1969-12-31T23:59:59.123456789']],
    ['datetime', ['2024-02-29T10:30:00Z']],
    ['datetime', ['10:30:00', '23:59:59.999']],
    ['datetime', ['2024-02-29', '2023-02-29', 'soon']],
  ])('a column declared %s: %j', async (type, cells, expected = cells) => {
    expect((await roundTrip(format, cells, type)).cells).toEqual(expected);
  });

  test('any text is printed as it went in', async () => {
    const text = fc.oneof(fc.string({ unit: 'binary', minLength: 1 }), fc.stringMatching(/^-?\d{1,18}(\.\d?[1-9])?$/));
    const property = fc.asyncProperty(fc.array(text, { minLength: 1, maxLength: 3 }), async (texts) => {
      expect((await roundTrip(format, texts, 'untyped')).cells.map(String)).toEqual(texts);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test('text after many numbers is kept, and the spool leaves no file', async () => {
    const folder = tempDirectory();
    const { writer, end } = start({ format, columns: ['code', 'text'], types: ['untyped'] }, folder);
    const rows = Array.from({ length: 70_000 }, (_, row) => [row === 69_000 ? '007' : `${row}`, 'x'.repeat(60)]);
    for (let at = 0; at < rows.length; at += 9000) await writer.rows(rows.slice(at, at + 9000));
    expect(readdirSync(folder)).toEqual([]);
    expect((await read(await end(), { header: true })).cells.join()).toBe(rows.join());
  });
});

describe('Parquet', () => {
  test.each<[string, Cell[], ColumnType?]>([
    ['INT64', ['1', '9007199254740991'], 'untyped'],
    ['INT64', [1, '9007199254740993'], 'integer'],
    ['DOUBLE', [1, 2], 'number'],
    ['DOUBLE', [1, 'Infinity'], 'number'],
    ['DOUBLE', [null], 'number'],
    ['STRING', ['50.10', 'north'], 'number'],
    ['STRING', [null]],
    ['JSON', [{ a: [1] }, 'text', '1', 2, true]],
    ['DATE', ['2024-01-05'], 'datetime'],
    ['TIME', ['10:30:00'], 'datetime'],
    ['TIMESTAMP', ['2024-01-05T10:30:00Z'], 'datetime'],
  ])('%s holds %j', async (name, given, type) => {
    const { bytes, cells } = await roundTrip('parquet', given, type);
    const element = metadataOf(bytes).schema[2];
    expect(element.logical_type?.type ?? element.type).toBe(name);
    expect(cells.map(String)).toEqual(given.map(String));
    expect(geoOf(bytes)).toBeNull();
  });

  test('a row is at its own geometry, its place or nowhere, and a geometry that WKB would change stays a cell', async () => {
    const line = {
      type: 'MultiLineString',
      coordinates: [
        [
          [0, 0],
          [3, -4],
        ],
      ],
    };
    const [broken, measured] = [
      { type: 'Polygon', coordinates: 7 },
      { type: 'Point', coordinates: [1, 2, 3, 4] },
    ];
    const point = (...coordinates: number[]) => ({ type: 'Point', coordinates });
    const write = async (...others: Cell[]) => {
      const { writer, end } = start({ format: 'parquet', columns: ['geometry'], geometryColumn: 0 });
      writer.encoder.row([null], 10, 190);
      await writer.rows([[line], [null], ...others.map((cell) => [cell])]);
      const bytes = await end();
      return { geo: geoOf(bytes), cells: (await read(bytes)).cells };
    };
    const geometry = { encoding: 'WKB', geometry_types: ['MultiLineString', 'Point'], bbox: [-170, -4, 3, 10] };
    expect(await write()).toEqual({
      geo: { version: '1.1.0', primary_column: 'geometry', columns: { geometry } },
      cells: [[point(-170, 10)], [line], [null]],
    });
    const { geo, cells } = await write(broken, measured);
    expect(geo.columns.geometry_2.geometry_types).toContain('Point Z');
    expect(cells.slice(3)).toEqual([
      [broken, null],
      [measured, point(1, 2, 3)],
    ]);
  });

  test('no rows still make GeoParquet', async () => {
    const bytes = await start({ format: 'parquet', columns: ['a', 'a'], hasPlaces: true }).end();
    expect(metadataOf(bytes).schema.map(({ name }) => name)).toEqual(['schema', 'a', 'a_2', 'geometry']);
    expect(geoOf(bytes).columns.geometry.geometry_types).toEqual([]);
  });
});

describe('xlsx', () => {
  test('numbers stay numbers beside a word, unless they have over 15 digits', async () => {
    expect((await roundTrip('xlsx', ['1.5', 'NA'], 'untyped')).cells).toEqual([1.5, 'NA']);
    expect((await roundTrip('xlsx', [1e15 - 1, 1e15 + 1, [1]])).cells).toEqual([1e15 - 1, '1000000000000001', '[1]']);
  });

  test('a date is a number of days', async () => {
    const { bytes } = await roundTrip('xlsx', ['2024-01-05T12:00:00'], 'datetime');
    expect(strFromU8(unzipSync(bytes)['xl/worksheets/sheet1.xml'])).toContain('<v>45296.5</v>');
  });

  test('too much is refused as soon as it comes, with nothing written', async () => {
    expect(() => start({ format: 'xlsx', columns: new Array(16_385).fill('a') })).toThrow(/16,385 columns/);
    const { writer, written } = start({ format: 'xlsx', columns: ['a'] });
    await writer.rows([['x'.repeat(32_767)]]);
    await expect(writer.rows([[1], ['x'.repeat(32_768)]])).rejects.toThrow(/"a" in row 4 .* 32,768 characters/);
    await writer.rows(new Array(1_048_574).fill([null]));
    await expect(writer.rows([[1]])).rejects.toThrow(/1,048,576 rows/);
    await writer.discard();
    expect(written).toEqual([]);
  });
});
