import { asciiExcept, Bytes, utf8 } from '../../core/bytes.ts';
import { isObject } from '../../core/json.ts';
import type { Cell } from '../../table/cell.ts';
import type { ScannedCells } from '../read/csv/scanned-cells.ts';
import { FORMULA_START, Mark } from '../read/csv/scanner.ts';
import { NO_CELL, type RunCells } from '../read/json/run-cells.ts';
import { EncodedCells } from './encoded-cells.ts';
import { type CellWriter, type Chunk, cellText, type Encoder, type OutputSpec } from './format.ts';

/** Every usual separator is quoted, since a spreadsheet may split at one that we don't use. */
const NEEDS_QUOTES = /[",;\t\r\n]/;
const PLAIN = asciiExcept(NEEDS_QUOTES);
const HARMLESS_START = asciiExcept(FORMULA_START);
/** A signed number, with a decimal point or comma, or a sign alone. A spreadsheet runs neither. */
const SIGNED_NUMBER = /^[+-](?:[.,]?\d[\d.,]*(?:e[+-]?\d+)?%? *)?$/i;
const NEWLINE = 0x0a;
const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;
const POINT_START = new DataView(utf8('"{""type"":""Point"",""coordinates"":[').buffer);
const { QUOTED, HAS_QUOTE, HAS_SEPARATOR, MAY_BE_FORMULA, NOT_ASCII } = Mark;

export class CsvEncoder implements Encoder, CellWriter {
  readonly between = '';
  readonly tail = '';
  private readonly bytes = new Bytes();
  private readonly separator: number;
  private guarded = 0;

  constructor(private readonly spec: OutputSpec) {
    this.separator = (spec.format === 'tsv' ? '\t' : ',').charCodeAt(0);
  }

  head(): Chunk {
    const { columns, headings } = this.spec;
    this.row(columns.map((name, column) => headings?.[column] ?? name));
    return this.take();
  }

  row(cells: readonly Cell[]): void {
    this.startRow(cells, this.spec.columns.length);
    this.endRow();
  }

  /** Starts a row with its first `count` cells. */
  startRow(cells: readonly Cell[], count: number): void {
    if (count > 0) this.cell(cells[0]);
    for (let column = 1; column < count; column++) this.nextCell(cells[column]);
  }

  /** The same from a scanned row, whose cells stay bytes unless their text has to change. */
  startScannedRow(cells: ScannedCells, row: number, count: number): void {
    const { bytes, separator } = this;
    const first = cells.firsts[row];
    const width = Math.min(count, cells.widths[row]);
    if ((cells.rowMarks[row] & ~NOT_ASCII) === 0 && cells.delimiter === separator) {
      bytes.copy(cells.view, cells.edges[first], cells.edges[first + width] - 1);
    } else this.scannedCells(cells, first, first + width);
    for (let column = width; column < count; column++) bytes.byte(separator);
  }

  /** The same from a record of JSON. */
  startRunRow(cells: RunCells, row: number, count: number): void {
    for (let column = 0; column < count; column++) {
      if (column > 0) this.bytes.byte(this.separator);
      if (cells.isPlainPoint(row, column)) this.plainPoint(cells.points.lon[row], cells.points.lat[row]);
      else if (!this.copyJson(cells, row, column)) this.cell(cells.cell(row, column));
    }
  }

  nextCell(cell: Cell): void {
    this.bytes.byte(this.separator);
    this.cell(cell);
  }

  nextNumber(number: number): void {
    this.bytes.byte(this.separator);
    this.bytes.number(number);
  }

  cellsByKey(read: (key: number) => readonly Cell[]): (key: number) => void {
    const { bytes } = this;
    const encoded = new EncodedCells();
    return (key) => {
      const guarded = encoded.copy(key, bytes);
      if (guarded >= 0) {
        this.guarded += guarded;
        return;
      }
      const [start, guardedBefore] = [bytes.length, this.guarded];
      for (const cell of read(key)) this.nextCell(cell);
      encoded.keep(key, bytes, start, this.guarded - guardedBefore);
    };
  }

  endRow(): void {
    this.bytes.byte(NEWLINE);
  }

  take(): Chunk {
    const { guarded } = this;
    this.guarded = 0;
    return { bytes: this.bytes.take(), guarded };
  }

  private scannedCells(cells: ScannedCells, first: number, end: number): void {
    const { bytes } = this;
    const { view, edges } = cells;
    for (let cell = first; cell < end; cell++) {
      if (cell > first) bytes.byte(this.separator);
      const marks = cells.marks[cell];
      const quotes = marks & QUOTED;
      const needsQuotes = (marks & (HAS_QUOTE | HAS_SEPARATOR)) !== 0;
      // Inside a quoted cell, quotes are doubled already.
      if (marks & MAY_BE_FORMULA || (marks & HAS_QUOTE && !quotes)) this.field(cells.text(cell));
      else {
        if (needsQuotes) bytes.byte(QUOTE);
        bytes.copy(view, edges[cell] + quotes, edges[cell + 1] - 1 - quotes);
        if (needsQuotes) bytes.byte(QUOTE);
      }
    }
  }

  /** Copies a string or a number whose JSON holds the very bytes that `cell` would write. Says whether it is done. */
  private copyJson(cells: RunCells, row: number, column: number): boolean {
    const json = cells.bytes;
    let from = cells.start(row, column);
    if (from === NO_CELL) return true;
    let to: number;
    if (json[from] === QUOTE) {
      to = ++from;
      for (let code = json[to]; code > 0x7f || (PLAIN[code] === 1 && code !== BACKSLASH); ) code = json[++to];
      if (json[to] !== QUOTE || (json[from] <= 0x7f && HARMLESS_START[json[from]] === 0)) return false;
    } else to = cells.numeralEnd(row, column);
    if (to > 0) this.bytes.copy(cells.view, from, to);
    return to > 0;
  }

  private cell(cell: Cell): void {
    if (typeof cell === 'string') this.field(cell);
    else if (typeof cell === 'number') this.bytes.number(cell);
    else if (cell !== null && !this.point(cell)) this.field(cellText(cell));
  }

  /** Writes a plain GeoJSON point as `field` would write its JSON, but several times faster. Says whether it was one. */
  private point(cell: Cell): boolean {
    if (!isObject(cell) || cell.type !== 'Point') return false;
    const { coordinates } = cell;
    if (!Array.isArray(coordinates) || coordinates.length !== 2) return false;
    const [lon, lat] = [coordinates[0], coordinates[1]];
    const keys = Object.keys(cell);
    if (keys.length !== 2 || keys[0] !== 'type' || !Number.isFinite(lon) || !Number.isFinite(lat)) return false;
    this.plainPoint(lon as number, lat as number);
    return true;
  }

  private plainPoint(lon: number, lat: number): void {
    const { bytes } = this;
    bytes.copy(POINT_START, 0, POINT_START.byteLength);
    bytes.number(lon);
    bytes.byte(COMMA);
    bytes.number(lat);
    bytes.ascii(']}"');
  }

  private field(cell: string): void {
    if (cell === '') return;
    let text = cell;
    const first = text.charCodeAt(0);
    if (first <= 0x7f && HARMLESS_START[first] === 0 && !this.spec.raw && !SIGNED_NUMBER.test(text)) {
      text = `'${text}`;
      this.guarded++;
    }
    if (this.bytes.plainText(text, PLAIN)) return;
    this.bytes.text(NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  }
}
