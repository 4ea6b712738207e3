// The columns of the places that `nearest` writes.
import { columnTypesOf } from '../io/column-types.ts';
import type { Dataset } from '../io/dataset.ts';
import type { Field } from '../io/detect/fields.ts';
import type { Cell, ColumnType } from '../table/cell.ts';
import { type Column, Kind } from '../table/column.ts';
import type { NumberStyle } from '../table/numbers.ts';
import type { Table } from '../table/table.ts';
import { shapesOf } from './shapes.ts';

export interface PlaceColumn {
  heading: string;
  /** Its name in the table. */
  name: string;
  /** Among the file's columns. A value inside one has none. */
  position?: number;
  /** Set if its numbers are kept as they are spelled. */
  style?: NumberStyle;
  type?: ColumnType;
  /** What stands in for the cell of a shape: its type, or its geometry. */
  forShapes?: 'type' | 'geometry';
}

/** A field that the user chose, and its name in the table. */
export interface Kept {
  field: Field;
  name: string;
}

/** Then `10001` is text in a typed file even if `00501` is not among the rows written. A column of booleans is not meant. */
const holdsText = (column: Column) =>
  (column.kindSet & ~Kind.NULL) === Kind.TEXT && column.value(1) !== 'true' && column.value(1) !== 'false';

/** All of the file's columns, or those that are kept. */
export function placeColumnsOf({ file, layout, names, table }: Dataset, kept?: Kept[]): PlaceColumn[] {
  const types = columnTypesOf(file, layout);
  const all = file.columns.map((heading, position): PlaceColumn => {
    const name = names[position] as string;
    const column = table.cells.dense(name);
    const holdsShapes = position === file.geometryColumn && position === layout.fields[0].column;
    return {
      heading,
      name,
      position,
      style: column && column.kindSet & Kind.SPELLED ? column.style : undefined,
      type: types[position] === 'untyped' && column && holdsText(column) ? 'text' : types[position],
      forShapes: holdsShapes ? 'geometry' : undefined,
    };
  });
  return (
    kept?.map(({ field, name }) => (field.path.length > 0 ? { heading: field.name, name } : all[field.column])) ?? all
  );
}

/** A join writes a place many times, so it leaves out the coordinates of shapes unless they are asked for. */
export function joinedColumnsOf(places: Dataset, kept?: Kept[]): PlaceColumn[] {
  const { layout, shapeCount, size } = places;
  const columns = placeColumnsOf(places, kept);
  if (kept || shapeCount === 0 || layout.kind !== 'places') return columns;
  const holders = [layout.source, ...layout.fallbacks].flatMap((source) =>
    source.kind === 'cell' ? source.field.column : [],
  );
  return columns.flatMap((column, position): PlaceColumn | never[] => {
    if (!holders.includes(position)) return column;
    return shapeCount === size ? [] : { ...column, forShapes: 'type' };
  });
}

/** Returns what puts a place's cells, as its file has them, into `cells`. */
export function placeReader(table: Table, columns: PlaceColumn[]) {
  const positions = new Map(columns.map(({ name }, position) => [name, position]));
  const dense = columns.map(({ name }) => table.cells.dense(name));
  const shapes = shapesOf(table);
  return (row: number, cells: Cell[]): void => {
    for (let position = 0; position < dense.length; position++) {
      const { forShapes } = columns[position];
      const shape = forShapes && (forShapes === 'type' ? shapes?.typeOf(row) : shapes?.at(row));
      cells[position] = shape ?? dense[position]?.written(dense[position]?.entryOf(row) as number) ?? null;
    }
    if (!table.cells.hasSparse) return;
    table.cells.forEach(row, (name, column, entry) => {
      const position = positions.get(name);
      if (position !== undefined && !dense[position]) cells[position] = column.written(entry);
    });
  };
}
