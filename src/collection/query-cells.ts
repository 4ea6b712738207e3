// What `query.NAME` stands for in a filter on a collection: a property of an item, or one that came with the point.
import { optionError, show } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import type { Filter } from '../filter/filter.ts';
import { type Properties, propertyOf } from '../table/item.ts';
import type { Row } from '../table/segment.ts';

export type QueryRow = Row | { properties: Properties; id?: Json };

/** Names are read as on the other side of a comparison, so `id` is the row's own unless it has such a property. */
export function cellOf(source: QueryRow, name: string): Json {
  if ('properties' in source) return propertyOf(source.properties, name) ?? (name === 'id' ? source.id : null) ?? null;
  const { table, row } = source;
  const found = table.cells.find(row, name);
  const cell = found ? found[0].value(found[1]) : name.includes('.') ? nestedCell(source, name) : null;
  return cell ?? (name === 'id' ? table.ids.at(row) : null);
}

const nestedCell = ({ table, row }: Row, name: string) => propertyOf(table.item(row, false).properties, name);

/** For a place that has no row to read: refuses a filter that needs one. `why` ends the sentence and gives the cure. */
export function refuseQueryNames(filter: Filter | undefined, why: string): void {
  const name = filter?.queryProperties[0];
  if (name !== undefined) throw optionError(`The filter names ${show(`query.${name}`)}, but ${why}.`, 'filter');
}

export const NO_QUERY = 'there is no point or item to take it from. Write its value';
