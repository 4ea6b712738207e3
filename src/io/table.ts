import type { PlaceColumns } from '../geo/places.ts';
import { InputError, show } from '../search/errors.ts';

/** A file of places. Cells stay text, and an empty one is null. */
export interface PlaceTable {
  columns: string[];
  rows: (string | null)[][];
  points: PlaceColumns;
}

export function columnValues({ columns, rows }: PlaceTable, name: string): (string | null)[] {
  const column = columns.indexOf(name);
  if (column < 0) throw new InputError(`There is no column ${show(name)}. Use one of ${columns.map(show).join(', ')}.`);
  return rows.map((row) => row[column]);
}
