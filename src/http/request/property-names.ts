// A file never gains a property, so a name that it lacks is a mistake. A live collection may just not have it yet.
import type { Collection } from '../../collection/collection.ts';
import { propertyTypes } from '../../collection/describe.ts';
import { InputError, show } from '../../core/errors.ts';
import { didYouMean, listNames } from '../../core/names.ts';
import type { Steps } from '../../core/steps.ts';
import type { Filter } from '../../filter/filter.ts';
import type { Summarize } from '../../query/question.ts';
import { statisticsOf } from '../../query/summaries.ts';
import type { Statistic } from '../../search/totals.ts';
import { Kind } from '../../table/column.ts';
import type { Table } from '../../table/table.ts';

const COORDINATE = /^(lat|lon|lng|latitude|longitude|geometry)$/i;

function* refuse(collection: Collection, name: string, filter: Filter | undefined): Steps {
  const types = yield* propertyTypes(collection.segments);
  if (types.has(name)) return;
  const known = Array.from(types.keys(), (name) => ({ name }));
  const quoting = filter?.quotingCure(name);
  let cure = quoting ? ` ${quoting}` : didYouMean(name, known);
  if (filter && COORDINATE.test(name)) cure = ' To choose by place, use bbox, maxDistance or S_INTERSECTS.';
  else if (filter) cure ||= ' If it is text, put it in single quotes.';
  throw new InputError(
    `No item of ${show(collection.name)} has the property ${show(name)}.${cure} Its items have ${listNames(known) || 'none'}.`,
  );
}

interface Names extends Pick<Summarize, Statistic | 'per' | 'filter'> {
  label?: string;
  value?: string;
}

export interface MoreNames {
  /** The properties to give back. */
  shown?: string[];
  /** Whether the filter's `query.NAME` is an item's property. */
  readsItems?: boolean;
}

/** Checks the names in a request, and then runs it. */
export function withNamesChecked<Result>(
  collection: Collection,
  names: Names,
  steps: Steps<Result>,
  more: MoreNames = {},
): Steps<Result> {
  const { filter, label, value, per, mean, sum, min, max } = names;
  const hasNames = (filter ?? label ?? value ?? per ?? mean ?? sum ?? min ?? max ?? more.shown) !== undefined;
  return hasNames && collection.file ? checkThen(collection, names, more, steps) : steps;
}

function* checkThen<Result>(
  collection: Collection,
  names: Names,
  { shown, readsItems }: MoreNames,
  steps: Steps<Result>,
): Steps<Result> {
  const { filter, label, value, per } = names;
  const statistics = (names.mean ?? names.sum ?? names.min ?? names.max) === undefined ? [] : statisticsOf(names);
  const inFilter = filter?.properties ?? [];
  const all = inFilter.concat(shown ?? [], (readsItems && filter?.queryProperties) || []);
  // An item's own id is no property, but is always given back, and a filter can name it.
  const checked: (string | undefined)[] = all.filter((name) => name !== 'id');
  checked.push(label ?? value, per, ...statistics.map(({ property }) => property));
  for (const name of checked) {
    if (name === undefined) continue;
    const { kindSet } = yield* (collection.file as Table).column(name);
    if ((kindSet & ~Kind.NULL) === 0) yield* refuse(collection, name, inFilter.includes(name) ? filter : undefined);
  }
  if (value !== undefined) yield* collection.checkNumbers(value);
  for (const { statistic, property } of statistics) yield* collection.checkNumbers(property, statistic);
  return yield* steps;
}
