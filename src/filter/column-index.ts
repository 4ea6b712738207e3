// A column's rows in the order of their cells, so that a value, a range or a prefix is one run of slots.
//
//   keys     by place in the order   4.5   7     12          numbers, instants or texts, rising
//   starts   by place in the order   0     2     3     6     the first slot of the rows that have it
//   order    by slot                 8 31  5     2 9 40      the rows (see search/selection.ts)
import { firstWhere, passing, sortByKey, withRoom } from '../core/arrays.ts';
import { forEach, type Steps, strides } from '../core/steps.ts';
import { allRows } from '../search/nodes.ts';
import type { RowOrder } from '../search/selection.ts';
import { type Column, Kind } from '../table/column.ts';
import type { Table } from '../table/table.ts';
import { Texts } from '../table/texts.ts';
import { fold } from './fold.ts';
import { filterColumn } from './row-test.ts';
import { membersOf } from './truth.ts';
import { instantOf, isScalar, type Lens, meaningOf } from './values.ts';

/** Longer texts are indexed by their start. */
export const KEY_LENGTH = 100;

export interface Postings {
  starts: Int32Array;
  order: RowOrder;
}

export interface Keys<Key> {
  /** The first place whose key is at least this or, with `isPast`, greater. */
  place(key: Key, isPast: boolean, isPrefix?: boolean): number;
  count: number;
}

export type ColumnIndex<Key> = Postings & Keys<Key>;

/** Groups the rows by their entries, in the order of `entries`. Rows with any other entry are left out. */
function* postingsOf(table: Table, column: Column, entries: Int32Array): Steps<Postings> {
  const next = new Int32Array(column.entryCount);
  const isListed = new Uint8Array(column.entryCount);
  const starts = new Int32Array(entries.length + 1);
  yield* strides(table.size, (from, to) => {
    for (let row = from; row < to; row++) next[column.entryOf(row)]++;
  });
  yield* strides(entries.length, (from, to) => {
    for (let place = from; place < to; place++) {
      starts[place + 1] = starts[place] + next[entries[place]];
      next[entries[place]] = starts[place];
      isListed[entries[place]] = 1;
    }
  });
  const rows = new Int32Array(starts[entries.length]);
  yield* strides(table.size, (from, to) => {
    for (let row = from; row < to; row++) {
      const entry = column.entryOf(row);
      if (isListed[entry] === 1) rows[next[entry]++] = row;
    }
  });
  return { starts, order: yield* table.geometry.index.arrange(rows, 'both') };
}

function* numberIndex(
  table: Table,
  name: string,
  keyOf: (column: Column, entry: number) => number,
): Steps<ColumnIndex<number>> {
  const column = yield* filterColumn(table, name);
  const byEntry = new Float64Array(column.entryCount);
  // Adding 0 turns -0 into 0.
  yield* forEach(column.entryCount, (entry) => {
    byEntry[entry] = keyOf(column, entry) + 0;
  });
  const entries = yield* passing(column.entryCount, (entry) => !Number.isNaN(byEntry[entry]));
  const keys = byEntry.subarray(0, entries.length);
  yield* strides(entries.length, (from, to) => {
    for (let place = from; place < to; place++) keys[place] = byEntry[entries[place]];
  });
  yield* sortByKey(keys, entries);
  const place = (key: number, isPast: boolean) =>
    firstWhere(0, keys.length, (at) => (isPast ? keys[at] > key : keys[at] >= key));
  return { ...(yield* postingsOf(table, column, entries)), place, count: keys.length };
}

/** Sorts the texts that `textsOf` gives for each entry, and keeps each one's entry beside it. */
function* sortedTexts(
  column: Column,
  textsOf: (entry: number) => string[],
): Steps<Keys<string> & { entries: Int32Array }> {
  const unsorted = new Texts();
  let owners = new Int32Array(column.entryCount);
  for (let entry = 0, work = 0; entry < column.entryCount; entry++) {
    for (const text of textsOf(entry)) {
      owners = withRoom(owners, unsorted.size + 1);
      owners[unsorted.size] = entry;
      unsorted.push(text.slice(0, KEY_LENGTH));
    }
    work += 16 + column.lengthOf(entry);
    if (work < 16_384) continue;
    work = 0;
    yield;
  }
  const entries = allRows(unsorted.size);
  yield* unsorted.sort(entries);
  const keys = new Texts();
  keys.reserve(unsorted.size, unsorted.length);
  yield* forEach(entries.length, (place) => {
    keys.push(unsorted, entries[place]);
    entries[place] = owners[entries[place]];
  });
  return { entries, ...textKeys(keys) };
}

function textKeys(keys: Texts): Keys<string> {
  const place = (key: string, isPast: boolean, isPrefix = false) =>
    firstWhere(0, keys.size, (at) => keys.compare(at, key, isPrefix) >= +isPast);
  return { place, count: keys.size };
}

function* textIndex(table: Table, name: string, lens?: Lens): Steps<ColumnIndex<string>> {
  const column = yield* filterColumn(table, name);
  const { entries, ...keys } = yield* sortedTexts(column, (entry) => {
    if (column.kind(entry) === Kind.NUMBER) return [String(column.value(entry))];
    if (!(column.kind(entry) & (Kind.TEXT | Kind.SPELLED))) return [];
    const text = column.written(entry) as string;
    return [fold(lens, text)];
  });
  return { ...(yield* postingsOf(table, column, entries)), ...keys };
}

/** By the number that a cell is or spells. */
export const byAmount = (table: Table, name: string) =>
  table.derive(`amount ${name}`, (table) => numberIndex(table, name, (column, entry) => column.amount(entry)));

/** By the instant that a text spells. */
export const byInstant = (table: Table, name: string) =>
  table.derive(`instant ${name}`, (table) =>
    numberIndex(table, name, (column, entry) =>
      column.kind(entry) === Kind.TEXT ? instantOf(column.value(entry) as string) : Number.NaN,
    ),
  );

/** Texts and numbers, by their spelling. */
export const byText = (table: Table, name: string, lens?: Lens) =>
  table.derive(`text ${lens ?? 'plain'}: ${name}`, (table) => textIndex(table, name, lens));

/** The rows that have no value. */
export const withoutValue = (table: Table, name: string) =>
  table.derive(`null ${name}`, function* (table) {
    const column = yield* filterColumn(table, name);
    return yield* postingsOf(
      table,
      column,
      yield* passing(column.entryCount, (entry) => column.kind(entry) <= Kind.NULL),
    );
  });

/** Every row, by its entry. With `orId`, the column is as a filter reads it. */
export const byEntry = (table: Table, name: string, orId = name === 'id') =>
  table.derive(`${orId ? 'id' : 'entry'} ${name}`, function* (table) {
    const column = yield* table.column(name, orId);
    return yield* postingsOf(table, column, allRows(column.entryCount));
  });

/** Values that are equal have one key. A few that are not equal do too. */
export const memberKey = (cell: Parameters<typeof meaningOf>[0]) => String(meaningOf(cell)).slice(0, KEY_LENGTH);

/** The entries whose lists hold each value. */
export const byMember = (table: Table, name: string) =>
  table.derive(`member ${name}`, function* (table) {
    const column = yield* filterColumn(table, name);
    const keysOf = (entry: number) => {
      const members = (membersOf(column.reading(entry)) ?? []).filter(({ value }) => isScalar(value));
      // A quoted value meets a cell by its text, which alone may spell another number than it does in its column.
      return members.flatMap((member) => [
        ...new Set([memberKey(member), memberKey({ value: member.spelling ?? member.value })]),
      ]);
    };
    return yield* sortedTexts(column, keysOf);
  });
