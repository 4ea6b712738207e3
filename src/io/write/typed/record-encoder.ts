// Turns rows into records, in any thread, and notes what each column's cells could be.
import { Bytes } from '../../../core/bytes.ts';
import { isObject } from '../../../core/json.ts';
import { wrapLongitude } from '../../../geo/places.ts';
import { type GeoJsonGeometry, shapeFault } from '../../../shape/geometry.ts';
import type { Cell } from '../../../table/cell.ts';
import { amountOf, isCode, plainDecimal } from '../../../table/numbers.ts';
import type { Chunk, Encoder, OutputSpec } from '../format.ts';
import { emptySummary, Seen, type Summary, Tag } from './records.ts';
import { LONG_INTEGER, SHEET_LIMITS } from './sheet-limits.ts';
import { timeOf } from './times.ts';
import { fitsWkb, WkbWriter } from './wkb.ts';

/** No sign but a minus, no padding, no exponent, and no trailing zero in the decimals. */
const SHORTEST_NUMERAL = /^(?!-0$)-?(?:0|[1-9]\d*)(?:\.\d*[1-9])?$/;
/** How most programs write a whole float. */
const POINT_ZERO = /^-?(?:0|[1-9]\d{0,14})\.0$/;
const INTEGER = /^-?[1-9]\d{0,18}$/;
const INFINITY = /^-?Infinity$/;
const DIGIT = /\d/;
/** `String` writes smaller numbers with an exponent. */
const SMALLEST_PLAIN = 1e-6;

function kindOfNumber(number: number): number {
  if (!Number.isSafeInteger(number) || Object.is(number, -0)) return Seen.FRACTION;
  return Math.abs(number) < LONG_INTEGER ? Seen.INTEGER : Seen.INTEGER | Seen.LONG_INTEGER;
}

/** Each method that writes a cell returns its bits of `Seen`. */
export class RecordEncoder implements Encoder {
  readonly between = '';
  readonly tail = '';
  private readonly bytes = new Bytes();
  private wkb = new WkbWriter(this.bytes);
  private summary: Summary;

  constructor(private readonly spec: OutputSpec) {
    this.summary = emptySummary(spec.columns.length);
  }

  head(): Chunk {
    return this.take();
  }

  /** For Parquet, a row has its WKB as one more cell. */
  row(cells: readonly Cell[], lat = Number.NaN, lon = Number.NaN, shape?: GeoJsonGeometry): void {
    const { format, geometryColumn } = this.spec;
    const { seen } = this.summary;
    const given = format === 'parquet' && geometryColumn !== undefined ? cells[geometryColumn] : undefined;
    const own = isObject(given) && !shapeFault(given) ? (given as GeoJsonGeometry) : undefined;
    // A geometry stays a cell too, unless its WKB says all of it.
    const moved = own && fitsWkb(own) ? geometryColumn : -1;
    for (let column = 0; column < seen.length; column++)
      seen[column] |= this.cell(column === moved ? null : cells[column], column);
    if (format === 'parquet') this.geometry(own ?? shape, lat, lon);
    this.summary.rows++;
  }

  take(): Chunk {
    const { bytes, summary } = this;
    if (summary.rows > 0) {
      const start = bytes.length;
      bytes.json({ ...summary, ...this.wkb.describe() });
      bytes.uint32(bytes.length - start);
      this.summary = emptySummary(summary.seen.length);
      this.wkb = new WkbWriter(bytes);
    }
    return { bytes: bytes.take(), guarded: 0 };
  }

  private cell(cell: Cell, column: number): number {
    if (typeof cell === 'string') return this.string(cell, column);
    if (typeof cell === 'number' && !Number.isNaN(cell)) return this.number(cell);
    if (typeof cell === 'boolean') return this.boolean(cell);
    if (typeof cell === 'object' && cell !== null) {
      this.bytes.byte(Tag.JSON);
      this.text(JSON.stringify(cell), column);
      return Seen.NESTED;
    }
    this.bytes.byte(Tag.NULL);
    return 0;
  }

  private number(number: number): number {
    this.bytes.byte(Tag.NUMBER);
    this.bytes.float64(number);
    return kindOfNumber(number);
  }

  private boolean(value: boolean): number {
    this.bytes.byte(value ? Tag.TRUE : Tag.FALSE);
    return Seen.BOOLEAN;
  }

  /** Text is read only as far as its column's type allows. */
  private string(text: string, column: number): number {
    const type = this.spec.types?.[column];
    const kind = type === 'untyped' ? this.untyped(text, column) : type === 'number' ? this.amount(text, column) : 0;
    if (kind !== 0) return kind;
    this.bytes.byte(Tag.TEXT);
    this.text(text, column);
    const time = type === 'datetime' ? timeOf(text) : undefined;
    if (time) return time.kind | (time.nanoseconds % 1000 === 0 ? 0 : Seen.NANOSECONDS);
    const isInteger = type === 'integer' && INTEGER.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text);
    if (isInteger) return Seen.INTEGER | Seen.LONG_INTEGER;
    return DIGIT.test(text) ? Seen.CODE : Seen.WORD;
  }

  /** Writes text as a number or a boolean if that would be printed as the same text. Otherwise it returns 0. */
  private untyped(text: string, column: number): number {
    if (text === 'true' || text === 'false') return this.boolean(text === 'true');
    const number = plainDecimal(text);
    const size = Math.abs(number);
    if (!(size <= Number.MAX_SAFE_INTEGER)) return 0;
    // Beside decimal commas, 1.234 may be a thousand and more.
    if ((this.spec.numberStyles?.[column]?.point ?? 'decimals') !== 'decimals' && text.includes('.')) return 0;
    if (!SHORTEST_NUMERAL.test(text))
      return POINT_ZERO.test(text) ? this.spelled(number, text, column, Seen.POINT_ZERO) : 0;
    if (text.length > SHEET_LIMITS.digits && String(number) !== text) return 0;
    return size > 0 && size < SMALLEST_PLAIN ? this.spelled(number, text, column, Seen.FRACTION) : this.number(number);
  }

  /** Writes text as the number that it spells in any way. Otherwise it returns 0. */
  private amount(text: string, column: number): number {
    const amount = amountOf(text, this.spec.numberStyles?.[column]);
    if (Number.isNaN(amount)) return INFINITY.test(text) ? this.number(Number(text)) : 0;
    if (Math.abs(amount) > Number.MAX_SAFE_INTEGER && isCode(text)) return 0;
    return this.spelled(amount, text, column, Seen.FRACTION);
  }

  /** The text is kept in case the column turns out to be one of text. */
  private spelled(number: number, text: string, column: number, kind: number): number {
    this.bytes.byte(Tag.SPELLED);
    this.bytes.float64(number);
    this.text(text, column);
    return kind;
  }

  private text(text: string, column: number): void {
    const { summary } = this;
    const { length } = text;
    if (length > summary.widths[column]) {
      summary.widths[column] = length;
      if (length > SHEET_LIMITS.characters) summary.overlong ??= { row: summary.rows, column, length };
    }
    const start = this.startBytes();
    this.bytes.text(text);
    this.endBytes(start);
  }

  private geometry(shape: GeoJsonGeometry | undefined, lat: number, lon: number): void {
    const isMissing = !shape && Number.isNaN(lat);
    this.bytes.byte(isMissing ? Tag.NULL : Tag.TEXT);
    if (isMissing) return;
    const start = this.startBytes();
    if (shape) this.wkb.shape(shape);
    else this.wkb.point(wrapLongitude(lon), lat);
    this.endBytes(start);
  }

  /** Leaves room for a length, which `endBytes` fills in. */
  private startBytes(): number {
    this.bytes.uint32(0);
    return this.bytes.length;
  }

  private endBytes(start: number): void {
    this.bytes.view.setUint32(start - 4, this.bytes.length - start, true);
  }
}
