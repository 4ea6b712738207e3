// A part of a collection: some of its items, and some of their properties.
import type { Filter } from '../filter/filter.ts';
import type { Item } from '../table/item.ts';

/** What is left out sets no limit. */
export interface Scope {
  ids?: ReadonlySet<string>;
  /** It sees every property, also those outside `properties`. */
  filter?: Filter;
  properties?: ReadonlySet<string>;
}

export const hasAllItems = ({ ids, filter }: Scope) => ids === undefined && filter === undefined;

export const isWhole = (scope: Scope) => hasAllItems(scope) && scope.properties === undefined;

/** Whether its `ids` let the item in. Its filter may still keep it out. */
export const allowsId = ({ ids }: Scope, id: string) => ids === undefined || ids.has(id);

export function covers(scope: Scope, item: Item): boolean {
  return allowsId(scope, item.id) && (scope.filter === undefined || scope.filter.testItem(item));
}

/** The properties that any of them has. Undefined stands for all. */
export function propertiesIn(scopes: readonly Scope[]): ReadonlySet<string> | undefined {
  if (scopes.length === 1) return scopes[0].properties;
  if (scopes.some(({ properties }) => properties === undefined)) return undefined;
  return new Set(scopes.flatMap(({ properties = [] }) => [...properties]));
}

const only = <Value>(record: Record<string, Value>, names: ReadonlySet<string>) =>
  Object.fromEntries(Object.entries(record).filter(([name]) => names.has(name)));

/** A list of properties hides foreign members too. */
export function withProperties(item: Item, names: ReadonlySet<string> | undefined): Item {
  if (names === undefined) return item;
  const { members: _, spellings, ...shown } = item;
  shown.properties = only(item.properties, names);
  return spellings ? { ...shown, spellings: only(spellings, names) } : shown;
}

/** The item with the properties of the scopes that cover it. Undefined if none does. */
export function seenThrough(scopes: readonly Scope[], item: Item): Item | undefined {
  const covering = scopes.filter((scope) => covers(scope, item));
  return covering.length === 0 ? undefined : withProperties(item, propertiesIn(covering));
}
