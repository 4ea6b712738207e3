import { createRequire } from 'node:module';
import type Papa from 'papaparse';
import type { List } from '../../../core/arrays.ts';
import type { Cell } from '../../../table/cell.ts';
import { isBlank, isNumeral } from '../../detect/header.ts';
import type { LazyRows, PieceSyntax, RowBatch, TextPiece } from '../reader.ts';
import { bufferOf } from '../values.ts';
import { countLineEnds, splitRecords, unpadQuotes } from './records.ts';
import { ScannedCells } from './scanned-cells.ts';
import { Mark } from './scanner.ts';

export interface TextRows extends RowBatch {
  cells: string[][];
}

let papa: typeof Papa | undefined;

/** Two stray quotes can pass for one cell of several lines. Then each line is a full row, with numbers in the same places. */
function rowsBetweenStrayQuotes(record: string, delimiter: string, columnCount: number): string[][] | undefined {
  const rows = record.split(/\r\n?|\n/).map((line) => line.split(delimiter));
  const filled = rows.filter((row) => !isBlank(row));
  if (!filled.every((row) => row.length === columnCount)) return undefined;
  const numeric = filled[0].filter((_, column) => filled.every((row) => isNumeral(row[column])));
  return numeric.length >= 2 ? rows : undefined;
}

/** The cells of text whose quotes leave no doubt. */
export function scanSound(
  bytes: Buffer,
  firstLine: number,
  delimiter: string,
  columnCount: number,
): ScannedCells | undefined {
  const cells = ScannedCells.scan(bytes, delimiter, firstLine);
  if (!cells || !(cells.allMarks & Mark.MULTILINE)) return cells;
  const hasStrays = (marks: number, row: number) =>
    marks & Mark.MULTILINE && rowsBetweenStrayQuotes(cells.record(row), delimiter, columnCount);
  return cells.rowMarks.some(hasStrays) ? undefined : cells;
}

export function decodeRows<Row extends Cell[]>({ cells, lines }: { cells: List<Row>; lines: ArrayLike<number> }) {
  const rows = { cells: [] as Row[], lines: [] as number[] };
  for (let row = 0; row < cells.length; row++) {
    rows.cells.push(cells.at(row) as Row);
    rows.lines.push(lines[row]);
  }
  return rows;
}

/** Every row of `text`, empty ones too, as long as it was written. `columnCount` helps to settle stray quotes. */
export function parseText(text: string, firstLine: number, delimiter: string, columnCount = 0): TextRows {
  const cells = scanSound(Buffer.from(text), firstLine, delimiter, columnCount);
  return cells ? decodeRows({ cells, lines: cells.lines }) : parseRecords(text, firstLine, delimiter, columnCount);
}

/** The same, one row at a time, for text with padded or stray quotes. */
export function parseRecords(text: string, firstLine: number, delimiter: string, columnCount: number): TextRows {
  papa ??= createRequire(import.meta.url)('papaparse') as typeof Papa;
  const parser = new papa.Parser({ delimiter, newline: '\n' });
  function parse(record: string): Papa.ParseResult<string[]> {
    // The parser passes over white space after a closing quote only where a separator or a line end follows.
    const isPadded = record !== record.trimEnd();
    const result: Papa.ParseResult<string[]> = parser.parse(isPadded ? `${record}\n` : record, 0, false);
    if (isPadded && result.data.length > 1) result.data.pop();
    return result;
  }
  const rows: TextRows = { cells: [], lines: [] };
  let line = firstLine;
  for (const record of splitRecords(text, delimiter)) {
    const lineEnds = countLineEnds(record);
    let found = lineEnds > 0 ? rowsBetweenStrayQuotes(record, delimiter, columnCount) : undefined;
    if (!found) {
      const { data, errors } = parse(unpadQuotes(record, delimiter));
      const [cells = []] = data;
      const sound = errors.length === 0 || (cells.length === columnCount && errors.every(isInnerQuote));
      found = [sound && data.length <= 1 ? cells : record.split(delimiter)];
    }
    for (const [offset, cells] of found.entries()) {
      rows.cells.push(cells);
      rows.lines.push(line + offset);
    }
    line += lineEnds + 1;
  }
  return rows;
}

function isInnerQuote(error: Papa.ParseError): boolean {
  return error.code === 'InvalidQuotes';
}

/** Drops a row's trailing separators, or says how its cells overflow the columns. */
function fitRow(row: string[], { columnCount, paddedCount = Infinity }: PieceSyntax): string | undefined {
  if (row.length <= columnCount) return undefined;
  if (row.length > paddedCount || !isBlank(row.slice(columnCount)))
    return `${row.length} cells for ${columnCount} columns; check its quotes and separators`;
  row.length = columnCount;
  return undefined;
}

/** Drops empty rows, and fits the others to the columns. */
export function fitRows({ cells, lines }: TextRows, syntax: PieceSyntax): RowBatch {
  const rows: RowBatch = { cells: [], lines: [] };
  for (let at = 0; at < cells.length; at++) {
    if (isBlank(cells[at])) continue;
    const fault = fitRow(cells[at], syntax);
    if (fault) {
      rows.faults ??= new Map();
      rows.faults.set(rows.cells.length, fault);
    }
    rows.cells.push(cells[at]);
    rows.lines.push(lines[at]);
  }
  return rows;
}

/** The same in place, decoding only the rows that may be empty or too long. */
function fitScanned(cells: ScannedCells, syntax: PieceSyntax): LazyRows {
  if (cells.widest <= syntax.columnCount && !(cells.allMarks & Mark.MAY_BE_BLANK)) return { cells, lines: cells.lines };
  let faults: RowBatch['faults'];
  let kept = 0;
  for (let at = 0; at < cells.length; at++) {
    let width = cells.widths[at];
    if (width > syntax.columnCount || cells.rowMarks[at] & Mark.MAY_BE_BLANK) {
      const row = cells.at(at);
      if (isBlank(row)) continue;
      const fault = fitRow(row, syntax);
      if (fault) faults = (faults ?? new Map()).set(kept, fault);
      width = row.length;
    }
    cells.move(at, kept++, width);
  }
  cells.length = kept;
  return { cells, lines: cells.lines, faults };
}

/** The rows of a piece of delimited text. They stay bytes, as `ScannedCells`, unless its quotes are in doubt. */
export function rowsOfText({ bytes: given, firstLine, syntax }: TextPiece): LazyRows {
  const { delimiter, columnCount } = syntax;
  const bytes = bufferOf(given);
  const cells = scanSound(bytes, firstLine, delimiter, columnCount);
  if (cells) return fitScanned(cells, syntax);
  return fitRows(parseRecords(bytes.toString(), firstLine, delimiter, columnCount), syntax);
}
