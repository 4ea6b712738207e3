// Rows that are held by column, which a thread can post far faster than an array for each row.
import type { List } from '../../core/arrays.ts';
import type { Cell } from '../../table/cell.ts';
import type { LazyRows } from './reader.ts';

export interface ColumnPiece {
  columns: (Float64Array | Cell[])[];
  count: number;
  /** The first row's number. The others follow one by one. */
  firstLine: number;
}

/** Makes each row only when it is asked for. */
class ColumnCells implements List<Cell[]> {
  constructor(
    private readonly columns: ColumnPiece['columns'],
    readonly length: number,
  ) {}

  at(row: number): Cell[] {
    const { columns } = this;
    const cells = new Array<Cell>(columns.length);
    for (let column = 0; column < columns.length; column++) cells[column] = columns[column][row];
    return cells;
  }
}

export function linesFrom(firstLine: number, count: number): Float64Array {
  const lines = new Float64Array(count);
  for (let row = 0; row < count; row++) lines[row] = firstLine + row;
  return lines;
}

export function rowsOfColumns({ columns, count, firstLine }: ColumnPiece): LazyRows {
  return { cells: new ColumnCells(columns, count), lines: linesFrom(firstLine, count) };
}
