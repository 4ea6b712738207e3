import { Readable } from 'node:stream';
import fc from 'fast-check';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { readPoints } from '../../../src/io/detect/extract.ts';
import { findLayout } from '../../../src/io/detect/find-layout.ts';
import { readDataset } from '../../../src/io/load.ts';
import { BlockReader } from '../../../src/io/read/csv/blocks.ts';
import { countLineEnds } from '../../../src/io/read/csv/records.ts';
import { fitRows, parseRecords } from '../../../src/io/read/csv/rows.ts';
import { ScannedCells } from '../../../src/io/read/csv/scanned-cells.ts';
import { openTable } from '../../../src/io/read/open.ts';
import { openPiece, parsePiece } from '../../../src/io/read/pieces.ts';
import { CsvEncoder } from '../../../src/io/write/csv.ts';
import { plainDecimal } from '../../../src/table/numbers.ts';

const RUNS = { seed: 7, numRuns: 1500 };
const PARTS = [...'0179..--+=@e%x ,;|\t"é東😀\u00a0\r\n', '\r\n', '""', '123456789012345', '48.25', '-9.5'];
const delimiters = fc.constantFrom(',', ',', ';', '\t', ' ', '-', '§');
const soup = (maxLength) => fc.array(fc.constantFrom(...PARTS), { maxLength, size: 'max' }).map((it) => it.join(''));
const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
const cell = fc.oneof(
  soup(4).map(quoted),
  soup(4).map((text) => text.replace(/^[ "]+|[\r\n]/g, '')),
  fc.constantFrom('', '12.5', '-0', '-7.25', '200', '-.5', '5.', '0.1234567890123456789'),
);
const lineEnd = fc.constantFrom('\n', '\r\n', '\r');
const table = fc
  .tuple(fc.array(fc.tuple(fc.array(cell, { maxLength: 5 }), lineEnd), { maxLength: 6 }), delimiters, fc.boolean())
  .map(([rows, delimiter, isCut]) => {
    const text = rows.map(([cells, end]) => cells.join(delimiter) + end).join('');
    return { text: isCut ? text.replace(/[\r\n]+$/, '') : text, delimiter };
  });
const texts = fc.oneof(table, table, fc.record({ text: soup(30), delimiter: delimiters }));
const pieceOf = ({ text, delimiter }) => ({
  bytes: new Uint8Array(Buffer.from(text)),
  firstLine: 3,
  syntax: { delimiter, columnCount: 3, paddedCount: 4 },
});
const check = (property) => fc.assert(fc.property(texts, property), RUNS);
const sourceOf = (text) => ({ name: 'rows.csv', stream: Readable.from([Buffer.from(text)]) });

test('a piece has the rows, lines and faults that papaparse gives for one row at a time', () => {
  let scanned = 0;
  check(({ text, delimiter }) => {
    const piece = pieceOf({ text, delimiter });
    scanned += +(openPiece(piece).cells instanceof ScannedCells);
    expect(parsePiece(piece)).toEqual(fitRows(parseRecords(text, 3, delimiter, 3), piece.syntax));
  });
  expect(scanned).toBeGreaterThan(RUNS.numRuns / 2);
});

test.each([
  [',', '1,2,"Paris, France"\t\n', ['1', '2', 'Paris, France']],
  [',', '1,2,"Paris, France" \u00a0\r\n', ['1', '2', 'Paris, France']],
  [',', '"1" ,2,pipe 5" \n', ['1', '2', 'pipe 5" ']],
  ['\t', '"1" \t"2"\t\n', ['1', '2', '']],
])('white space at the end of a row is padding only after a quoted cell: %j, %j', (delimiter, text, cells) => {
  expect(parsePiece(pieceOf({ text, delimiter }))).toEqual({ cells: [cells], lines: [3] });
});

test('the cells that papaparse writes are read back, however many', () => {
  const rows = fc.array(fc.array(soup(3), { minLength: 2, maxLength: 90, size: 'max' }), {
    minLength: 1,
    maxLength: 40,
  });
  const property = fc.property(rows, lineEnd, (cells, newline) => {
    const scanned = ScannedCells.scan(Buffer.from(cells.map((row) => Papa.unparse([row])).join(newline)), ',', 1);
    expect(Array.from({ length: scanned.length }, (_, row) => scanned.at(row))).toEqual(cells);
  });
  fc.assert(property, { ...RUNS, numRuns: 50 });
  expect(ScannedCells.scan(Buffer.from(',\n'.repeat(999)), ',', 1).at(998)).toEqual(['', '']);
});

test('decimals are those of the decoded cells', () => {
  check((input) => {
    const { cells } = openPiece(pieceOf(input));
    if (!(cells instanceof ScannedCells)) return;
    const [, values] = cells.decimals([0, 1]);
    expect([...values]).toEqual([...values].map((_, row) => plainDecimal(cells.at(row)[1] ?? '')));
  });
});

test.each([{}, { features: 'lat,lon' }])('points are those of the decoded rows, with %o', async (options) => {
  const layout = findLayout(await openTable(sourceOf('lat,lon,name\n1.5,2.5,a\n')), options);
  check((input) => {
    expect(readPoints(openPiece(pieceOf(input)), layout)).toEqual(readPoints(parsePiece(pieceOf(input)), layout));
  });
});

test.each([{ format: 'csv' }, { format: 'tsv' }, { format: 'csv', raw: true }])(
  'a row that stays bytes is written as its decoded cells are, as %o',
  (options) => {
    const spec = { ...options, columns: ['a', 'b', 'c', 'added'] };
    const [copying, plain] = [new CsvEncoder(spec), new CsvEncoder(spec)];
    check((input) => {
      const { cells } = openPiece(pieceOf(input));
      for (let row = 0; cells instanceof ScannedCells && row < cells.length; row++) {
        const [a, b, c] = cells.at(row);
        plain.row([a, b, c, 1]);
        copying.startScannedRow(cells, row, 3);
        copying.nextNumber(1);
        copying.endRow();
      }
      expect(copying.take()).toEqual(plain.take());
    });
  },
);

test('cells that are kept by key are written as new ones are, also once keys share a slot or the room runs out', () => {
  const spec = { format: 'csv', columns: ['a', 'b', 'c'] };
  const [keeping, plain] = [new CsvEncoder(spec), new CsvEncoder(spec)];
  const read = (key) => [key % 3 ? key : `=${key}`, key % 5 ? null : 'é,'.repeat(40_000)];
  const write = keeping.cellsByKey(read);
  for (let i = 0; i < 1500; i++) {
    const key = (i % 2 ? i % 7 : i) + (i % 11 ? 0 : 2 ** 18);
    plain.row([i, ...read(key)]);
    keeping.startRow([i], 1);
    write(key);
    keeping.endRow();
    const [ours, theirs] = [keeping.take(), plain.take()];
    expect([Buffer.compare(ours.bytes, theirs.bytes), ours.guarded]).toEqual([0, theirs.guarded]);
  }
});

test.each([1100 * 1024, 1100 * 1024 + 1])('%i bytes that are all rows fit in a scanner', (length) => {
  const bytes = Buffer.alloc(length, '\n').fill('7', length - 1);
  const cells = ScannedCells.scan(bytes, ',', 1);
  expect([cells.length, cells.at(length - 1), cells.decimals([0])[0].at(-1)]).toEqual([length, ['7'], 7]);
  expect(countLineEnds(bytes)).toBe(length - 1);
});

test('line ends count the same in bytes as in text', () => {
  check(({ text }) => countLineEnds(Buffer.from(text)) === countLineEnds(text));
});

test.each([',', '§'])('blocks of any size hold whole rows, between %s', async (delimiter) => {
  const row = (i) => [i, i % 700 < 350 ? quoted(`é\r\n${'x'.repeat(i % 97 ? 9 : 9000)}`) : 'ü', 'end'].join(delimiter);
  const text = Array.from({ length: 2000 }, (_, i) => (i < 1500 ? row(i) : i % 10)).join('\r\n');
  const whole = parsePiece({ ...pieceOf({ text, delimiter }), firstLine: 1 });
  for (const size of [
    { bytes: 100, rows: Infinity },
    { bytes: 5000, rows: Infinity },
    { bytes: 1e6, rows: 20 },
  ]) {
    const chunks = (async function* () {
      for (let at = 0; at < text.length; at += 1001) yield Buffer.from(text.slice(at, at + 1001));
    })();
    const blocks = new BlockReader(chunks, delimiter, 'rows.csv');
    const batches = [];
    for (let block = await blocks.next(size); block; block = await blocks.next(size))
      batches.push(parsePiece({ ...pieceOf({ text: '', delimiter }), ...block }));
    expect(batches.flatMap(({ cells }) => cells)).toEqual(whole.cells);
    expect(batches.flatMap(({ lines }) => lines)).toEqual(whole.lines);
    expect(Math.max(...batches.map(({ cells }) => cells.length))).toBeLessThanOrEqual(2 * size.rows + 1);
  }
});

test('cells past the sample are loaded as they were written, whether or not they repeat', async () => {
  const labels = Array.from({ length: 30_000 }, (_, i) => (i % 11 ? `é${(i * 7919) % (i % 2 ? 5 : 9000)}` : null));
  const rows = labels.map((label, i) => `1.5,2.5${label ? `,${i % 3 ? label : quoted(label)}` : ''}`);
  expect((await readDataset(sourceOf(['lat,lon,zone', ...rows].join('\n')))).labels('zone')).toEqual(labels);
});
