// Records of JSON that are still bytes, so that a caller pays only for the cells that it reads. No object is kept for a
// row, which lets a piece be large without work for the garbage collector.
import type { List } from '../../../core/arrays.ts';
import type { PlaceColumns } from '../../../geo/places.ts';
import type { Cell } from '../../../table/cell.ts';
import { linesFrom } from '../columns.ts';
import type { LazyRows } from '../reader.ts';
import { bufferOf } from '../values.ts';
import { RunReader } from './run-reader.ts';
import type { RunPiece } from './runs.ts';

/** No value starts at the first byte, since a record's bracket comes before it. */
export const NO_CELL = 0;

export class RunCells implements List<Cell[]> {
  readonly length: number;
  readonly bytes: Buffer;
  readonly view: DataView;
  readonly geometryColumn: number | undefined;
  /** By row, the geometries that are a Point with two numbers and nothing else. Any other is NaN. */
  readonly points: PlaceColumns;
  private readonly width: number;
  /** Where each value starts, row after row. */
  private readonly starts: Int32Array;
  private readonly reader: RunReader;

  constructor({ json, count, schema }: RunPiece) {
    const { keys = [], idColumn = 0, geometryColumn } = schema;
    this.length = count;
    this.bytes = bufferOf(json);
    this.view = new DataView(json.buffer, json.byteOffset, json.length);
    this.geometryColumn = geometryColumn;
    this.points = { lat: new Float64Array(count).fill(Number.NaN), lon: new Float64Array(count).fill(Number.NaN) };
    this.width = Math.max(...keys.map(([, column]) => column), idColumn, geometryColumn ?? 0) + 1;
    this.starts = new Int32Array(count * this.width);
    this.reader = new RunReader(this.bytes, schema);
    this.scan();
  }

  /** Decodes one row. It ends with its last cell, as one from the parser does. */
  at(row: number): Cell[] {
    let { width } = this;
    while (width > 0 && this.start(row, width - 1) === NO_CELL && width - 1 !== this.geometryColumn) width--;
    const cells = new Array<Cell>(width);
    for (let column = 0; column < width; column++) {
      const cell = this.cell(row, column);
      if (cell !== undefined) cells[column] = cell;
    }
    return cells;
  }

  cell(row: number, column: number): Cell {
    if (this.isPlainPoint(row, column))
      return { type: 'Point', coordinates: [this.points.lon[row], this.points.lat[row]] };
    if (this.seek(row, column)) return this.reader.cell(column);
    return column === this.geometryColumn ? null : undefined;
  }

  isPlainPoint(row: number, column: number): boolean {
    return column === this.geometryColumn && !Number.isNaN(this.points.lat[row]);
  }

  /** The position of a cell's JSON among the bytes, or NO_CELL. */
  start(row: number, column: number): number {
    return column < this.width ? this.starts[row * this.width + column] : NO_CELL;
  }

  /** If a cell is a number that `String` spells with its first bytes, where those end, and otherwise 0. */
  numeralEnd(row: number, column: number): number {
    return this.seek(row, column) ? this.reader.numeralEnd() : 0;
  }

  /** The numbers of a column. Any other cell is NaN. */
  numbers(column: number): Float64Array {
    const numbers = new Float64Array(this.length);
    for (let row = 0; row < numbers.length; row++)
      numbers[row] = this.seek(row, column) ? this.reader.amount() : Number.NaN;
    return numbers;
  }

  /** Puts the reader at a cell, and says whether the row has it. */
  private seek(row: number, column: number): boolean {
    this.reader.at = this.start(row, column);
    return this.reader.at !== NO_CELL;
  }

  private scan(): void {
    const { reader, starts, width, geometryColumn, points } = this;
    let row = 0;
    const note = (column: number) => {
      starts[row * width + column] = reader.at;
      if (column === geometryColumn) reader.plainPoint(points, row);
      else reader.skip();
    };
    for (; row < this.length; row++) reader.record(note);
  }
}

export function rowsOfRun(piece: RunPiece): LazyRows {
  return { cells: new RunCells(piece), lines: linesFrom(piece.firstLine, piece.count) };
}
