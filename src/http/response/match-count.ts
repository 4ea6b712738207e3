// `numberMatched`. Every page of a listing has it, so a table's count is kept, and later pages only take off the rows
// that have gone since.
import { touch } from '../../core/cache.ts';
import type { Steps } from '../../core/steps.ts';
import { countListed, type ListQuery } from '../../query/list.ts';
import type { RowSet } from '../../table/row-set.ts';
import type { Segment } from '../../table/segment.ts';
import type { Table } from '../../table/table.ts';

/** For each table. */
const MOST_KEPT = 32;

const counts = new WeakMap<Table, Map<string, { gone: RowSet; count: number }>>();

/** `key` is the same for queries that have the same matches. */
export function* countMatches(segments: readonly Segment[], query: ListQuery, key: string): Steps<number> {
  let total = 0;
  for (const segment of segments) {
    const { table, gone } = segment;
    const kept = counts.get(table) ?? new Map();
    const known = kept.get(key);
    // A table's set of gone rows only grows, so a smaller one is older.
    const count =
      known && known.gone.size <= gone.size
        ? known.count - (yield* countListed(segment, query, gone.minus(known.gone)))
        : yield* countListed(segment, query);
    if (table.geometry.recent === undefined) touch(kept, key, { gone, count }, MOST_KEPT);
    counts.set(table, kept);
    total += count;
  }
  return total;
}
