// Rows on their way to a typed file. A column's type is known only after its last cell, so rows wait as records that
// lose nothing. A chunk is its rows' cells, one after another, then a summary as JSON, then that summary's length.
//
//   cell = tag | NUMBER float64 | TEXT length bytes | JSON length bytes | SPELLED float64 length bytes

export const Tag = { NULL: 0, FALSE: 1, TRUE: 2, NUMBER: 3, SPELLED: 4, TEXT: 5, JSON: 6 } as const;

/** What a column's cells have been, as bits. */
export const Seen = {
  INTEGER: 1,
  FRACTION: 2,
  /** A whole number spelled as `4.0`. */
  POINT_ZERO: 4,
  /** An integer of more digits than a spreadsheet keeps. */
  LONG_INTEGER: 8,
  BOOLEAN: 16,
  /** Text without a digit, such as `NA`. */
  WORD: 32,
  /** Text with one, such as `00501`. */
  CODE: 64,
  NESTED: 128,
  DATE: 256,
  TIME: 512,
  TIMESTAMP: 1024,
  UTC_TIMESTAMP: 2048,
  NANOSECONDS: 4096,
} as const;

/** Whether `4` and `4.0` both occur, which as numbers could not be told apart. */
export const hasTwoSpellings = (seen: number) => (seen & Seen.INTEGER) !== 0 && (seen & Seen.POINT_ZERO) !== 0;

export interface Summary {
  rows: number;
  /** By column: its bits of `Seen`, and the length of its longest text. */
  seen: number[];
  widths: number[];
  /** As GeoParquet names them. */
  geometryTypes: string[];
  /** West, south, east and north. Empty if there is no geometry. */
  bbox: number[];
  /** The first cell that is too long for a spreadsheet. */
  overlong?: { row: number; column: number; length: number };
}

export function emptySummary(columns: number): Summary {
  const zeros = () => new Array<number>(columns).fill(0);
  return { rows: 0, seen: zeros(), widths: zeros(), geometryTypes: [], bbox: [] };
}

export function addSummary(total: Summary, { rows, seen, widths, geometryTypes, bbox }: Summary): void {
  total.rows += rows;
  for (let column = 0; column < seen.length; column++) {
    total.seen[column] |= seen[column];
    total.widths[column] = Math.max(total.widths[column], widths[column]);
  }
  total.geometryTypes = [...new Set([...total.geometryTypes, ...geometryTypes])];
  for (const [at, edge] of bbox.entries())
    total.bbox[at] = (at < 2 ? Math.min : Math.max)(edge, total.bbox[at] ?? edge);
}

export function splitChunk(chunk: Uint8Array): { records: Buffer; summary: Summary } {
  const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
  const end = bytes.length - 4;
  const start = end - bytes.readUInt32LE(end);
  return { records: bytes.subarray(0, start), summary: JSON.parse(bytes.toString('utf8', start, end)) };
}

/** Steps through the cells of whole rows. */
export class RecordReader {
  /** Of the last cell, as far as its tag has them: its number, and where its bytes lie. */
  number = 0;
  from = 0;
  to = 0;
  readonly view: DataView;
  /** Of `bytes`, kept here because its getters are slow. */
  readonly buffer: ArrayBufferLike;
  readonly offset: number;
  private at = 0;

  constructor(readonly bytes: Buffer) {
    this.buffer = bytes.buffer;
    this.offset = bytes.byteOffset;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get isDone(): boolean {
    return this.at === this.bytes.length;
  }

  /** Moves to the next cell, and returns its tag. */
  next(): number {
    const tag = this.bytes[this.at++];
    if (tag === Tag.NUMBER || tag === Tag.SPELLED) {
      this.number = this.view.getFloat64(this.at, true);
      this.at += 8;
    }
    if (tag >= Tag.SPELLED) {
      this.from = this.at + 4;
      this.at = this.to = this.from + this.view.getUint32(this.at, true);
    }
    return tag;
  }

  /** The last cell as it was spelled. */
  text(tag: number): string {
    if (tag >= Tag.SPELLED) return this.bytes.toString('utf8', this.from, this.to);
    return String(tag === Tag.NUMBER ? this.number : tag === Tag.TRUE);
  }
}
