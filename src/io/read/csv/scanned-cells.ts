// Rows of delimited text that are still bytes, so that a caller pays only for the cells that it reads.
import type { List } from '../../../core/arrays.ts';
import { CellTexts } from '../cell-texts.ts';
import { Mark, type Scan, scannerFor } from './scanner.ts';

const { QUOTED, HAS_QUOTE, NOT_ASCII } = Mark;
const RECENT_CELLS = 4096;

export class ScannedCells implements Scan, List<string[]> {
  length: number;
  readonly bytes: Buffer;
  readonly view: DataView;
  readonly firsts: Int32Array;
  readonly widths: Int32Array;
  readonly rowMarks: Uint8Array;
  readonly lines: Float64Array;
  readonly edges: Int32Array;
  readonly marks: Uint8Array;
  readonly widest: number;
  readonly allMarks: number;
  private readonly texts: CellTexts;

  private constructor(
    scan: Scan,
    readonly delimiter: number,
    private readonly scanner: NonNullable<ReturnType<typeof scannerFor>>,
  ) {
    this.length = scan.length;
    this.bytes = scan.bytes;
    this.view = new DataView(scan.bytes.buffer, scan.bytes.byteOffset, scan.bytes.length);
    this.texts = new CellTexts(scan.bytes);
    this.firsts = scan.firsts;
    this.widths = scan.widths;
    this.rowMarks = scan.rowMarks;
    this.lines = scan.lines;
    this.edges = scan.edges;
    this.marks = scan.marks;
    this.widest = scan.widest;
    this.allMarks = scan.allMarks;
  }

  /** Every row, empty ones too. Undefined if a quote is in doubt, the delimiter is not ASCII, or there is no scanner. */
  static scan(bytes: Buffer, delimiter: string, firstLine: number): ScannedCells | undefined {
    const code = delimiter.charCodeAt(0);
    const scanner = code < 0x80 ? scannerFor(bytes) : undefined;
    const scan = scanner?.scan(bytes, code, firstLine);
    return scanner && scan && new ScannedCells(scan, code, scanner);
  }

  /** Decodes one row. */
  at(row: number): string[] {
    const cells = new Array<string>(this.widths[row]);
    for (let column = 0; column < cells.length; column++) cells[column] = this.text(this.firsts[row] + column);
    return cells;
  }

  text(cell: number): string {
    const marks = this.marks[cell];
    const from = this.edges[cell] + (marks & QUOTED);
    const to = this.edges[cell + 1] - 1 - (marks & QUOTED);
    const text = this.texts.slice(from, to, (marks & NOT_ASCII) === 0);
    return marks & QUOTED && marks & HAS_QUOTE ? text.replaceAll('""', '"') : text;
  }

  /** A row as it was written, without its line end. */
  record(row: number): string {
    const first = this.firsts[row];
    return this.bytes.toString('utf8', this.edges[first], this.edges[first + this.widths[row]] - 1);
  }

  /** Makes an earlier row, which is no longer needed, the first `width` cells of `row`. */
  move(row: number, earlier: number, width: number): void {
    this.firsts[earlier] = this.firsts[row];
    this.widths[earlier] = width;
    this.rowMarks[earlier] = this.rowMarks[row];
    this.lines[earlier] = this.lines[row];
  }

  /** What `plainDecimal` gives for each cell of these columns, by column. */
  decimals(columns: number[]): Float64Array[] {
    return Array.from(this.scanner.decimals(this, columns), (found, at) => {
      const values = found.slice();
      for (let row = values.indexOf(Infinity); row >= 0; row = values.indexOf(Infinity, row + 1))
        values[row] = Number(this.text(this.firsts[row] + columns[at]));
      return values;
    });
  }

  /** For each of `rows`, the position among them of an earlier one with the same bytes in a column, or -1 if none is found. */
  repeats(column: number, rows: Int32Array): Int32Array {
    const { bytes, edges, firsts, widths } = this;
    const repeats = new Int32Array(rows.length).fill(-1);
    const recent = new Int32Array(RECENT_CELLS).fill(-1);
    for (let i = 0; i < rows.length; i++) {
      if (column >= widths[rows[i]]) continue;
      const cell = firsts[rows[i]] + column;
      const from = edges[cell];
      const length = edges[cell + 1] - 1 - from;
      let hash = 0;
      for (let at = 0; at < length; at++) hash = (Math.imul(hash, 31) + bytes[from + at]) & (RECENT_CELLS - 1);
      const earlier = recent[hash];
      recent[hash] = i;
      if (earlier < 0) continue;
      const other = firsts[rows[earlier]] + column;
      if (edges[other + 1] - 1 - edges[other] !== length) continue;
      let same = 0;
      while (same < length && bytes[from + same] === bytes[edges[other] + same]) same++;
      if (same === length) repeats[i] = earlier;
    }
    return repeats;
  }
}
