// What `query.NAME` stands for in a filter on a collection: a property of an item, or one that came with the point.
import { optionError, show } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import type { Filter } from '../filter/filter.ts';
import { type CellType, mismatchOf, readAs } from '../query/comparisons.ts';
import type { Cell } from '../table/cell.ts';
import { type Properties, propertyOf } from '../table/item.ts';
import type { Row } from '../table/segment.ts';

export type QueryRow = Row | { properties: Properties; id?: Json };

/**
 * Names are read as on the other side of a comparison, so `id` is the row's own unless it has such a property.
 * A property that came with the point is refused if it is not of the type. An item's is then null.
 */
export function cellOf(source: QueryRow, name: string, type: CellType): Json {
  // A collection's text is compared with the spaces around it, so the query's keeps its own.
  const read = (cell: Cell) => readAs(type === 'text' ? 'padded text' : type, cell);
  if (!('properties' in source)) return read(itemCell(source, name, type)) ?? null;
  const given = propertyOf(source.properties, name) ?? (name === 'id' ? source.id : null);
  const value = read(given);
  if (value !== undefined) return value;
  throw optionError(`A point's property ${mismatchOf(name, type, given)}. Write it that way.`, 'properties');
}

function itemCell(source: Row, name: string, type: CellType): Cell {
  const { table, row } = source;
  const [column, entry = 0] = table.cells.find(row, name) ?? [];
  if (!column || column.value(entry) === null)
    return name === 'id' ? table.ids.at(row) : name.includes('.') ? nestedCell(source, name) : null;
  // A code is told by its spelling, and a number by what that means in its own column.
  if (type === 'text') return column.written(entry);
  const amount = type === 'number' || type === 'numeral' ? column.amount(entry) : Number.NaN;
  return Number.isNaN(amount) ? column.value(entry) : amount;
}

export const nestedCell = ({ table, row }: Row, name: string) =>
  propertyOf(table.item(row, false).properties, name) ?? null;

/** For a place that has no row to read: refuses a filter that needs one. `why` ends the sentence and gives the cure. */
export function refuseQueryNames(filter: Filter | undefined, why: string): void {
  const name = filter?.queryProperties[0];
  if (name !== undefined) throw optionError(`The filter names ${show(`query.${name}`)}, but ${why}.`, 'filter');
}

export const NO_QUERY = 'there is no point or item to take it from. Write its value';
