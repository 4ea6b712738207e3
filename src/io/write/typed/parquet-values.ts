// One column of a row group, in the shapes that the library takes. An object for each cell is what costs most.
import type { ColumnSource } from 'hyparquet-writer';
import { type RecordReader, Tag } from './records.ts';

export interface Values {
  /** Adds the reader's last cell. */
  add(cells: RecordReader, tag: number): void;
  /** Those added since the last call. */
  take(): ColumnSource['data'];
}

const RECENT_TEXTS = 1024;
const LONGEST_RECENT = 32;
const POINT_BYTES = 21;

export class AnyValues implements Values {
  private readonly values: unknown[] = [];

  constructor(private readonly read: (cells: RecordReader, tag: number) => unknown) {}

  add(cells: RecordReader, tag: number): void {
    this.values.push(tag === Tag.NULL ? null : this.read(cells, tag));
  }

  take(): unknown[] {
    return this.values.splice(0);
  }
}

/** Doubles, or integers that a double holds. */
export class NumberValues implements Values {
  /** NaN stands for null. */
  private readonly numbers: number[] = [];
  private hasNull = false;

  constructor(private readonly areIntegers: boolean) {}

  add(cells: RecordReader, tag: number): void {
    this.hasNull ||= tag === Tag.NULL;
    this.numbers.push(tag === Tag.NULL ? Number.NaN : cells.number);
  }

  take(): ColumnSource['data'] {
    const { hasNull, areIntegers } = this;
    const numbers = this.numbers.splice(0);
    this.hasNull = false;
    if (hasNull) return numbers.map((number) => (Number.isNaN(number) ? null : areIntegers ? BigInt(number) : number));
    if (!areIntegers) return new Float64Array(numbers);
    const integers = new BigInt64Array(numbers.length);
    for (let row = 0; row < numbers.length; row++) integers[row] = BigInt(numbers[row]);
    return integers;
  }
}

/** A plain view, which is made faster than a Buffer. */
export const bytesOf = ({ buffer, offset, from, to }: RecordReader) => new Uint8Array(buffer, offset + from, to - from);

/** Text that repeats is mostly given as one object, which the library's dictionary knows at a glance. */
export class TextValues implements Values {
  private readonly values: (Uint8Array | null)[] = [];
  private recent: (Uint8Array | undefined)[] = [];

  add(cells: RecordReader, tag: number): void {
    this.values.push(tag === Tag.NULL ? null : tag < Tag.SPELLED ? Buffer.from(cells.text(tag)) : this.textOf(cells));
  }

  take(): unknown[] {
    this.recent = [];
    return this.values.splice(0);
  }

  private textOf(cells: RecordReader): Uint8Array {
    const { bytes, from, to } = cells;
    if (to - from > LONGEST_RECENT) return bytesOf(cells);
    if (this.recent.length === 0) this.recent = new Array(RECENT_TEXTS);
    let slot = 0;
    for (let at = from; at < to; at++) slot = (31 * slot + bytes[at]) & (RECENT_TEXTS - 1);
    const known = this.recent[slot];
    if (known?.length === to - from) {
      let same = 0;
      while (same < known.length && known[same] === bytes[from + same]) same++;
      if (same === known.length) return known;
    }
    const text = bytesOf(cells);
    this.recent[slot] = text;
    return text;
  }
}

/** Points are copied into arrays that serve one row group after another. */
export class WkbValues implements Values {
  private readonly values: (Uint8Array | null)[] = [];
  private readonly points: Uint8Array[] = [];

  add(cells: RecordReader, tag: number): void {
    const { values, points } = this;
    const { bytes, from, to } = cells;
    if (points.length === values.length) points.push(Buffer.allocUnsafe(POINT_BYTES));
    if (tag === Tag.NULL) values.push(null);
    else if (to - from !== POINT_BYTES) values.push(bytesOf(cells));
    else {
      const point = points[values.length];
      for (let at = 0; at < POINT_BYTES; at++) point[at] = bytes[from + at];
      values.push(point);
    }
  }

  take(): unknown[] {
    return this.values.splice(0);
  }
}
