// The groups that `per` makes: one for each value of a column. Rows that have no value there are in none.

import { passing, sortByKey } from '../core/arrays.ts';
import { touch } from '../core/cache.ts';
import { formatCount } from '../core/counts.ts';
import { limitError, show } from '../core/errors.ts';
import { msg, option } from '../core/message.ts';
import { forEach, type Steps } from '../core/steps.ts';
import { byEntry } from '../filter/column-index.ts';
import type { Filter } from '../filter/filter.ts';
import { allRows } from '../search/nodes.ts';
import { Selection } from '../search/selection.ts';
import { amountOf } from '../table/numbers.ts';
import type { Segment } from '../table/segment.ts';
import type { Table } from '../table/table.ts';
import { Texts } from '../table/texts.ts';
import { addCount, countLabels, type LabelCounts } from './label-counts.ts';

export const MOST_GROUPS = 100_000;
export const NO_GROUP = -1;

/** The groups of the last few properties, for as long as the segments stay as they are. */
const unfiltered = new WeakMap<readonly Segment[], Map<string, Groups>>();
const MOST_KEPT = 4;

const tooManyGroups = (property: string, count: number, most: number) =>
  limitError(
    msg`${option('per')}: ${show(property)} has ${formatCount(count)} different values, and the most is ${formatCount(most)}. Name another, or keep fewer with ${option('filter')}.`,
  );

function* valuesOf(segments: readonly Segment[], property: string, filter: Filter | undefined, most: number) {
  // The first part is the largest, and the others are only corrections to it.
  const [first = new Map(), ...others] = yield* countLabels(segments, property, filter);
  const added: LabelCounts = new Map();
  let seen = 0;
  for (const counts of others) {
    for (const [value, count] of counts) {
      addCount(added, value, count);
      if (++seen % 512 === 0) yield;
    }
  }
  const values: string[] = [];
  for (const counts of [first, added]) {
    for (const [value, count] of counts) {
      const isThere = counts === first ? count + (added.get(value) ?? 0) > 0 : count > 0 && !first.has(value);
      if (value !== null && isThere) values.push(value);
      if (++seen % 512 === 0) yield;
    }
  }
  if (values.length > most) throw tooManyGroups(property, values.length, most);
  return yield* inOrder(values);
}

/** Numbers first and rising, and then texts. Equal numbers go by their spelling. */
function* inOrder(values: string[]): Steps<string[]> {
  const texts = new Texts();
  yield* forEach(values.length, (at) => texts.push(values[at]));
  const byText = allRows(values.length);
  yield* texts.sort(byText);
  const amounts = new Float64Array(values.length);
  // Adding 0 turns -0 into 0.
  yield* forEach(values.length, (place) => {
    amounts[place] = amountOf(values[byText[place]]) + 0;
  });
  const numerals = yield* passing(values.length, (place) => !Number.isNaN(amounts[place]));
  const others = yield* passing(values.length, (place) => Number.isNaN(amounts[place]));
  const keys = new Float64Array(numerals).map((place) => amounts[place]);
  yield* sortByKey(keys, numerals);
  const sorted: string[] = [];
  for (const places of [numerals, others])
    yield* forEach(places.length, (at) => sorted.push(values[byText[places[at]]]));
  return sorted;
}

export class Groups {
  private readonly numbers = new Map<string | null, number>();

  /** `values` are as labels spell them: numbers first and rising, and then texts in order. */
  private constructor(
    private readonly property: string,
    readonly values: string[],
  ) {}

  /** Those of the rows that pass a filter. */
  static *of(segments: readonly Segment[], property: string, filter: Filter | undefined, most: number): Steps<Groups> {
    const known = (filter ? undefined : unfiltered.get(segments)) ?? new Map<string, Groups>();
    const groups = known.get(property) ?? new Groups(property, yield* valuesOf(segments, property, filter, most));
    if (groups.values.length > most) throw tooManyGroups(property, groups.values.length, most);
    const { numbers, values } = groups;
    if (numbers.size < values.length) yield* forEach(values.length, (group) => numbers.set(values[group], group));
    if (!filter) unfiltered.set(segments, known);
    touch(known, property, groups, MOST_KEPT);
    return groups;
  }

  /** Returns what gives a row's group, or NO_GROUP. */
  *reader(table: Table): Steps<(row: number) => number> {
    const column = yield* table.column(this.property);
    const known: number[] = [];
    return (row) => {
      const entry = column.entryOf(row);
      known[entry] ??= this.numbers.get(column.label(entry)) ?? NO_GROUP;
      return known[entry];
    };
  }

  /** By group, its rows in a table that has an index. */
  *selections(table: Table): Steps<Selection[]> {
    const column = yield* table.column(this.property);
    const { starts, order } = yield* byEntry(table, this.property, false);
    const runs = this.values.map((): number[] => []);
    yield* forEach(column.entryCount, (entry) => {
      const group = this.numbers.get(column.label(entry));
      if (group !== undefined && starts[entry] < starts[entry + 1]) runs[group].push(starts[entry], starts[entry + 1]);
    });
    return runs.map((own) => new Selection(order, own));
  }
}
