import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { readPoints } from '../../../src/io/detect/extract.ts';
import type { Layout } from '../../../src/io/detect/layout.ts';
import { nullForNaN } from '../../../src/io/read/json/nan.ts';
import { RecordColumns } from '../../../src/io/read/json/rows.ts';
import { RunCells } from '../../../src/io/read/json/run-cells.ts';
import { type RecordRun, type RecordSchema, runFinder } from '../../../src/io/read/json/runs.ts';
import { parseValue } from '../../../src/io/read/json/values.ts';
import { openTable } from '../../../src/io/read/open.ts';
import { parsePiece } from '../../../src/io/read/pieces.ts';
import type { Piece } from '../../../src/io/read/reader.ts';
import { CsvEncoder } from '../../../src/io/write/csv.ts';
import { pick, type Random, seeded, times } from '../../support/generators.ts';
import { read } from './read.ts';

const SCALARS = String.raw`0 -0 -0.0 1e5 1E-7 -2.5e+3 1e999 999999999999999 9007199254740991 9007199254740993
  0.30000000000000004 99999999.9999999 0.000000000000001 null true false NaN Infinity -Infinity
  "" "NaN" "Köln😀" "},{\"a\":" "\\" "\u00e9\n" "a,b:c]" "a;b" "=1" "-1" "é=" 0.0 100 100.00 -0.50 0.000001 0.0000009 123456789012.345`.split(
  /\s+/,
);
const KEYS = ['"a"', '"ab"', '"7"', '""', '"__proto__"', '"x.(y"', String.raw`"q\"é"`, '"type"'];

function writer(random: Random, spaces: string[]) {
  const _ = () => pick(random, spaces);
  const some = (make: () => string) => times(Math.floor(random() * 4), () => _() + make() + _()).join(',');
  const number = () => (360 * random() - 180).toFixed(Math.floor(random() * 18));
  const object = (depth: number) => `{${some(() => `${pick(random, KEYS)}${_()}:${_()}${value(depth)}`)}}`;
  function value(depth: number): string {
    if (depth === 0 || random() < 0.8) return random() < 0.5 ? number() : pick(random, SCALARS);
    return random() < 0.5 ? object(depth - 1) : `[${some(() => value(depth - 1))}]`;
  }
  const geometry = () =>
    pick(random, [
      `{${_()}"type":${_()}"Point",${_()}"coordinates":[${some(number)}]${_()}}`,
      `{"coordinates":[${number()},${number()}],"type":"Point"}`,
      `{"type":"Point","coordinates":[${number()},1e1]${pick(random, ['', ',"type":"Line"'])}}`,
      '{}',
      'null',
    ]);
  const id = () => pick(random, ['"7"', '12', 'null']);
  const properties = () => (random() < 0.1 ? 'null' : object(3));
  return {
    record: () => object(3),
    feature: () => `{${_()}"type":${_()}"Feature","id":${id()},"geometry":${geometry()},"properties":${properties()}}`,
  };
}

const parse = (text: string) => parseValue(nullForNaN(text));
const layOut = (columns: RecordColumns, texts: string[]) =>
  columns.rows({ records: texts.map(parse), lines: texts.map((_, i) => i + 1), sequence: true });
const pieceOf = (run: RecordRun) => ({ ...run, json: Buffer.from(run.json) });
/** Tells -0 from 0, and one order of keys from another. */
const spell = (value: unknown) =>
  JSON.stringify(value, (_, it) => (Object.is(it, -0) ? '-0' : it === undefined ? '?' : it));

test.each(['record', 'feature'] as const)('a %s that is taken for a run reads as the parser reads it', (kind) => {
  const random = seeded(1);
  const texts = times(1500, writer(random, ['', '', ' ', '\t\r'])[kind]);
  const columns = new RecordColumns('file', texts.map(parse));
  layOut(columns, texts);
  const names = [...columns.names];
  const findRun = runFinder(columns.schemaOf(parse(texts[0])) as RecordSchema, true);
  expect(findRun(`${texts.join('\n')}\n`, 1)?.count).toBe(texts.length);

  const slips = texts.flatMap((text) =>
    times(8, () => {
      const at = Math.floor(random() * text.length);
      return text.slice(0, at) + pick(random, ['', ...',:"\\[]{}0.-e\t']) + text.slice(at + pick(random, [0, 1]));
    }),
  );
  // Text that was decoded from UTF-8 never holds half of a surrogate pair.
  for (const text of [...texts, ...slips].map((it) => Buffer.from(it).toString())) {
    const run = findRun(`${text}\n`, 1);
    if (run) expect(spell(parsePiece(pieceOf(run))), text).toBe(spell(layOut(columns, [text])));
  }
  expect(columns.names).toEqual(names);
});

test.each(['record', 'feature'] as const)(
  'the bytes of a %s give the CSV and the point that its cells give',
  (kind) => {
    const texts = times(4000, writer(seeded(4), ['', '', ' '])[kind]);
    const columns = new RecordColumns('file', texts.map(parse));
    const parsed = layOut(columns, texts);
    const findRun = runFinder(columns.schemaOf(parse(texts[0])) as RecordSchema, true);
    const cells = new RunCells(pieceOf(findRun(`${texts.join('\n')}\n`, 1) as RecordRun));
    expect(cells.length).toBe(texts.length);

    const names = [...columns.names, 'late'];
    const [fromBytes, fromCells] = times(2, () => new CsvEncoder({ format: 'csv', columns: names }));
    for (const [row, expected] of parsed.cells.entries()) {
      fromBytes.startRunRow(cells, row, names.length);
      fromBytes.endRow();
      fromCells.row(expected);
    }
    const written = (encoder: CsvEncoder) => {
      const { bytes, guarded } = encoder.take();
      return { lines: Buffer.from(bytes).toString().split('\n'), guarded };
    };
    expect(written(fromBytes)).toEqual(written(fromCells));

    const field = (name: string) => ({ name, column: names.indexOf(name), path: [] });
    const source =
      kind === 'feature'
        ? { kind: 'cell', field: field('geometry') }
        : { kind: 'columns', lat: { field: field('a'), divisor: 1 }, lon: { field: field('ab'), divisor: 1 } };
    const layout = { kind: 'places', source, twins: [], fallbacks: [] } as unknown as Layout;
    const points = readPoints({ cells, lines: parsed.lines }, layout);
    expect(points).toEqual(readPoints(parsed, layout));
    expect(points.usable.length).toBeGreaterThan(10);
  },
);

test.each([
  (tags: string) => tags,
  (tags: string) => `{"type":"Feature","properties":${tags},"geometry":{"type":"Point","coordinates":[1,2]}}`,
])('a few tags each, out of many and ever new ones, get their columns in order (%#)', async (wrap) => {
  const random = seeded(3);
  const key = (row: number) => `"${random() < 0.001 ? '' : 'k'}${Math.floor(random() * (300 + row / 4))}"`;
  const texts = times(2500, (row) => wrap(`{${times(3, (i) => `${key(row)}:${i}`)}}`));
  texts[2200] = wrap('{"type":"way","center":{"lat":1,"lon":2}}');
  const entries = (cells: unknown[][]) => JSON.stringify(cells.map((row) => Object.entries(row)));
  for (const allColumns of [false, true]) {
    const table = await read(texts.join('\n'), { allColumns }, 4099);
    const columns = new RecordColumns('file', texts.slice(0, table.sample.cells.length).map(parse));
    expect(entries(table.cells)).toBe(entries(layOut(columns, texts).cells));
    expect(allColumns ? table.columnsAtFirst : table.columns).toEqual(columns.names);
  }
});

const ODD_RECORDS = [
  '{"late":1}',
  '{"a":[[[[1]]]]}',
  '{"type":"Point","coordinates":[1,2]}',
  '{"type":"way","center":{"lat":1,"lon":2}}',
  '{"type":"way","center":{"lat":3,"lon":4}}',
  '{"type":"Feature","geometry":{"type":"LineString","coordinates":[[1,2]]},"properties":{"later":2},"own":1}',
  '5',
];

test.each([
  ['lines of records', 'record', (texts: string[]) => texts.join('\r\n')],
  ['lines of Features', 'feature', (texts: string[]) => `${texts.join('\n')}\n`],
  ['a list', 'record', (texts: string[]) => `[${texts.join(',')}]`],
  ['a collection', 'feature', (texts: string[]) => `{"bbox":[1],"features":[${texts.join(' ,\n')}],"more":[{},{}]}`],
] as const)('runs are found in %s, and odd records are parsed in their places', async (_, kind, join) => {
  const random = seeded(2);
  const texts = times(10_000, writer(random, ['', ' '.repeat(40)])[kind]);
  for (const [i, odd] of ODD_RECORDS.entries()) texts[7000 + 250 * i] = odd;
  const columns = new RecordColumns('file', texts.slice(0, 1000).map(parse));
  const expected = layOut(columns, texts);
  const bytes = Buffer.from(join(texts));

  for (const [step, allColumns] of [
    [4099, false],
    [262_144, true],
  ] as const) {
    const chunks = times(Math.ceil(bytes.length / step), (i) => bytes.subarray(i * step, (i + 1) * step));
    const table = await openTable({ name: 'file', stream: Readable.from(chunks) }, { allColumns });
    const pieces: Piece[] = [];
    for await (const piece of table.pieces()) pieces.push(piece);
    await table.close();
    const batches = pieces.map(parsePiece);
    expect(spell(batches.flatMap(({ cells }) => cells))).toBe(spell(expected.cells));
    expect(batches.flatMap(({ lines }) => lines)).toEqual(expected.lines);
    expect(table.columns).toEqual(columns.names);
    expect(pieces.some((piece) => 'json' in piece)).toBe(true);
  }
});
