// A file's table as plain data, for another thread or process.
import { Cells } from './cells.ts';
import { Column } from './column.ts';
import type { Geometry, GeometryParts } from './geometry.ts';
import { type Ids, RowNumbers } from './ids.ts';
import { PlaceGeometry } from './places.ts';
import { Table } from './table.ts';
import { Texts } from './texts.ts';

/** Posting it drops the classes and keeps their fields. */
export interface TableParts extends Pick<Table, 'size' | 'ids' | 'members' | 'expires'> {
  geometry: GeometryParts;
  cells: Pick<Cells, 'names' | 'columns' | 'sparse'>;
}

export function partsOf({ size, ids, geometry, cells, members, expires }: Table): TableParts {
  const { names, columns, sparse } = cells;
  return { size, ids, geometry: geometry.parts(), cells: { names, columns, sparse }, members, expires };
}

/** A copy whose typed arrays lie in shared memory, so that posting it to any number of threads copies nothing more. */
export function inSharedMemory<Value>(value: Value): Value {
  if (value instanceof Map || typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(inSharedMemory) as Value;
  if (!ArrayBuffer.isView(value)) {
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, inSharedMemory(member)])) as Value;
  }
  const buffer = new SharedArrayBuffer(value.byteLength);
  new Uint8Array(buffer).set(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
  return new (value.constructor as new (buffer: SharedArrayBuffer) => Value)(buffer);
}

const openTexts = (fields: object) => Object.assign(new Texts(), fields);
const openColumn = (fields: Column) => Object.assign(new Column(), fields, { texts: openTexts(fields.texts) });

export const openIds = (ids: Ids): Ids =>
  'numbers' in ids ? new RowNumbers(ids.numbers as Int32Array) : openTexts(ids);

async function openGeometry(parts: GeometryParts): Promise<Geometry> {
  if (parts.metric === 'haversine') return PlaceGeometry.open(parts);
  return (await import('./vectors.ts')).VectorGeometry.open(parts);
}

export async function tableOf(parts: TableParts): Promise<Table> {
  const { names, columns, sparse } = parts.cells;
  const cells = new Cells();
  for (const [position, name] of names.entries()) cells.addColumn(name, openColumn(columns[position]));
  cells.sparse = { ...sparse, names: openColumn(sparse.names), values: openColumn(sparse.values) };
  const table = new Table(parts.size, openIds(parts.ids), await openGeometry(parts.geometry), cells);
  return Object.assign(table, { members: openColumn(parts.members), expires: openColumn(parts.expires) });
}
