import type { ColumnType } from '../table/cell.ts';
import type { Layout } from './detect/layout.ts';
import type { TableReader } from './read/reader.ts';

/** What is known of a file's columns. Delimited text has no types, but its coordinates and features are numbers. */
export function columnTypesOf(file: TableReader, layout: Layout): (ColumnType | undefined)[] {
  if (file.format !== 'csv') return file.columns.map((_, column) => file.types?.[column]);
  const fields = layout.kind === 'places' && layout.source.kind === 'cell' ? [] : layout.fields;
  const numeric = new Set(fields.map(({ column }) => column));
  return file.columns.map((_, column) => (numeric.has(column) ? 'number' : 'untyped'));
}
