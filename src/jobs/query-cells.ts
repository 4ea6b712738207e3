// The cells of each query's row that a filter names as `query.NAME`.
import { InputError, show } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import { cellOf, descend, type Field, findField } from '../io/detect/fields.ts';
import type { Layout } from '../io/detect/layout.ts';
import { ScannedCells } from '../io/read/csv/scanned-cells.ts';
import { RunCells } from '../io/read/json/run-cells.ts';
import type { LazyRows, TableReader } from '../io/read/reader.ts';
import { type CellType, mismatchOf, readAs } from '../query/comparisons.ts';
import type { Cell } from '../table/cell.ts';
import { type NumberStyle, numberStyleOf } from '../table/numbers.ts';

/** Plain data. */
export interface QueryField {
  /** As the filter has it. */
  name: string;
  field: Field;
  type: CellType;
  /** How the first rows write numbers. */
  style?: NumberStyle;
}

const compared = (cell: Cell, { type, style }: QueryField) => readAs(type, cell, style);
const faultOf = (cell: Cell, { field, type }: QueryField) => mismatchOf(field.name, type, cell);

function fieldFor(queries: TableReader, name: string): Field {
  try {
    return findField(queries, name, 'filter');
  } catch (error) {
    if (error instanceof InputError)
      error.text = [`${show(`query.${name}`)} names a column of the queries. `, error.text];
    throw error;
  }
}

/** Throws if a column is missing, or if most of its first cells can't be compared. */
export function findQueryFields(queries: TableReader, layout: Layout, types: Map<string, CellType>): QueryField[] {
  const notation = { delimiter: queries.delimiter, decimalComma: layout.decimalComma };
  const { cells: rows, lines } = queries.sample;
  return Array.from(types, ([name, type]) => {
    const field = fieldFor(queries, name);
    const cells = rows.map((row) => cellOf(row, field));
    const numerals = cells.filter((cell) => typeof cell === 'string' && numberStyleOf([cell], false, notation));
    const found = { name, field, type, style: numberStyleOf(numerals as string[], false, notation)?.style };
    const values = cells.map((cell) => compared(cell, found));
    const faulty = values.filter((value) => value === undefined).length;
    if (2 * faulty <= values.filter((value) => value !== null).length) return found;
    const first = values.indexOf(undefined);
    throw new InputError(
      `${queries.name}, ${queries.unit} ${lines[first]}: ${faultOf(cells[first], found)}. Most rows are like it. Write the column that way.`,
    );
  });
}

function cellAt({ cells }: LazyRows, row: number, { column, path }: Field): Cell {
  if (cells instanceof ScannedCells)
    return column < cells.widths[row] ? cells.text(cells.firsts[row] + column) : undefined;
  return descend(cells instanceof RunCells ? cells.cell(row, column) : (cells.at(row) as Cell[])[column], path);
}

/** By name, the value for each usable row. `refused` says, by position among the rows, why one can't be compared. */
export function readQueryCells(rows: LazyRows, usable: Int32Array, fields: QueryField[]) {
  const refused = new Map<number, string>();
  const cells = new Map<string, Json[]>();
  for (const field of fields) {
    const values = new Array<Json>(usable.length);
    for (let query = 0; query < usable.length; query++) {
      const cell = cellAt(rows, usable[query], field.field);
      const value = compared(cell, field);
      if (value === undefined) refused.set(usable[query], faultOf(cell, field));
      values[query] = value ?? null;
    }
    cells.set(field.name, values);
  }
  return { cells, refused };
}
