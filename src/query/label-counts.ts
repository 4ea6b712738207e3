// How many rows have each label, for balanced votes and for legends.
import { checkMemory } from '../core/memory.ts';
import { forEach, type Steps, strides } from '../core/steps.ts';
import type { Filter } from '../filter/filter.ts';
import type { Column } from '../table/column.ts';
import { RowSet } from '../table/row-set.ts';
import type { Segment } from '../table/segment.ts';
import type { Table } from '../table/table.ts';
import { Matches } from './matches.ts';

/** Under null, the rows that have none. A label may stay listed with a count of 0. */
export type LabelCounts = Map<string | null, number>;

/** What a Map takes for each key while it doubles. */
const BYTES_PER_KEY = 96;

/** Labels are kept on the heap, and a property may have one for each row. Call this with the count of each new one. */
export function checkRoomForLabels(count: number): void {
  if (count % 4096 !== 0) return;
  checkMemory('so many different labels', { objects: BYTES_PER_KEY * count }, 'Name a property that has fewer');
}

/** Adds to a label's count. */
export function addCount(counts: LabelCounts, label: string | null, more: number): void {
  const before = counts.get(label);
  if (before === undefined) checkRoomForLabels(counts.size + 1);
  counts.set(label, (before ?? 0) + more);
}

/** Adds `step` to a label's count for each of these rows, or each of the first so many. */
function* count(counts: LabelCounts, column: Column, rows: ArrayLike<number> | number, step = 1): Steps<LabelCounts> {
  const length = typeof rows === 'number' ? rows : rows.length;
  const entryAt = (at: number) => column.entryOf(typeof rows === 'number' ? at : rows[at]);
  const add = (entry: number, rowCount: number) => addCount(counts, column.label(entry), step * rowCount);
  if (length < column.entryCount) yield* forEach(length, (at) => add(entryAt(at), 1));
  else {
    const byEntry = new Int32Array(column.entryCount);
    yield* strides(length, (from, to) => {
      for (let at = from; at < to; at++) byEntry[entryAt(at)]++;
    });
    yield* forEach(byEntry.length, (entry) => byEntry[entry] > 0 && add(entry, byEntry[entry]));
  }
  return counts;
}

const NONE_GONE = { gone: RowSet.EMPTY, counts: new Map() as LabelCounts };

/** A table's rows are counted once. Those that are gone are counted as they go, and taken off. */
function* countSegment({ table, gone }: Segment, label: string): Steps<LabelCounts[]> {
  const known = yield* table.derive(`label counts ${label}`, function* (table) {
    const column = yield* table.column(label);
    const all = yield* count(new Map(), column, table.size);
    return { column, all, latest: new WeakMap<Table, typeof NONE_GONE>() };
  });
  let latest = known.latest.get(table) ?? NONE_GONE;
  if (latest.gone !== gone) {
    // Sets of gone rows only grow, so a smaller one is older, and is counted from the start.
    const isNewer = gone.size >= latest.gone.size;
    const counts = yield* count(
      new Map(isNewer ? latest.counts : []),
      known.column,
      gone.minus(isNewer ? latest.gone : RowSet.EMPTY),
      -1,
    );
    latest = { gone, counts };
    if (gone.size >= (known.latest.get(table)?.gone.size ?? 0)) known.latest.set(table, latest);
  }
  return [known.all, latest.counts];
}

/** Counts that add up, label by label, to those of the rows that pass the filter. The caller must not change them. */
export function* countLabels(segments: readonly Segment[], label: string, filter?: Filter): Steps<LabelCounts[]> {
  const parts: LabelCounts[] = [];
  for (const segment of segments) {
    if (filter === undefined && segment.table.geometry.recent === undefined)
      parts.push(...(yield* countSegment(segment, label)));
    else {
      const rows = yield* (yield* Matches.of(segment, filter)).rows();
      parts.push(yield* count(new Map(), yield* segment.table.column(label), rows));
    }
  }
  return parts;
}
