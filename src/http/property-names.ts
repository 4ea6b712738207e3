// A file never gains a property, so a name that it lacks is a mistake. A live collection may just not have it yet.
import type { Collection } from '../collection/collection.ts';
import { propertyTypes } from '../collection/describe.ts';
import { InputError, show } from '../core/errors.ts';
import { didYouMean, listNames } from '../core/names.ts';
import type { Steps } from '../core/steps.ts';
import type { Filter } from '../filter/filter.ts';
import { Kind } from '../table/column.ts';

const COORDINATE = /^(lat|lon|lng|latitude|longitude|geometry)$/i;

function* refuse(collection: Collection, name: string, isInFilter: boolean): Steps {
  const types = yield* propertyTypes(collection.segments);
  if (types.has(name)) return;
  const known = Array.from(types.keys(), (name) => ({ name }));
  let cure = didYouMean(name, known);
  if (isInFilter && COORDINATE.test(name)) cure = ' To choose by place, use bbox, maxDistance or S_INTERSECTS.';
  else if (isInFilter) cure ||= ' If it is text, put it in single quotes.';
  throw new InputError(
    `No item of ${show(collection.name)} has the property ${show(name)}.${cure} They have ${listNames(known) || 'none'}.`,
  );
}

/** Checks the names in a request, and then runs it. */
export function* withNamesChecked<Result>(
  collection: Collection,
  { filter, label, value }: { filter?: Filter; label?: string; value?: string },
  steps: Steps<Result>,
): Steps<Result> {
  const { file } = collection;
  if (file === undefined) return yield* steps;
  const target = label ?? value;
  const names = filter?.properties.filter((name) => name !== 'id') ?? [];
  for (const name of target === undefined ? names : [...names, target]) {
    const { kindSet } = yield* file.column(name);
    if ((kindSet & ~Kind.NULL) === 0) yield* refuse(collection, name, name !== target);
  }
  if (value !== undefined) yield* collection.checkNumbers(value);
  return yield* steps;
}
