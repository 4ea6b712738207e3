// Rows in the order in which they were added, a page at a time.
import { firstWhere } from '../core/arrays.ts';
import type { Steps } from '../core/steps.ts';
import type { Filter } from '../filter/filter.ts';
import { planFilter } from '../filter/plan.ts';
import { RowTest, scan } from '../filter/row-test.ts';
import { type Box, boxesHold, splitBox } from '../geo/box.ts';
import { wrapLongitude } from '../geo/places.ts';
import { RowSet } from '../table/row-set.ts';
import type { Row, Segment } from '../table/segment.ts';
import type { Table } from '../table/table.ts';

export interface ListQuery {
  box?: Box;
  /** With `box`: items that have a height outside these, both included, are left out. */
  heights?: [least: number, most: number];
  filter?: Filter;
  /** All, by default. */
  limit?: number;
  /** The rank of the last item of the previous page. */
  after?: number;
}

/** Up to this many candidates are sorted into order. More fill a page sooner by a walk through all the rows. */
const MOST_SORTED = 8192;

/** Where all the matches are wanted, a walk pays only once this share of the rows are candidates. */
const SORTED_SHARE = 1 / 32;

/** The query as a test of a table's rows, gone or not. */
function* testOf(table: Table, { box, heights, filter }: ListQuery) {
  const { geometry } = table;
  const places = box && geometry.asPlaces('The collection', 'Leave the box out');
  const boxes = box ? splitBox(box) : [];
  const test = filter && (yield* RowTest.of(table, filter.condition));
  // A point is quick to test, and a shape is not.
  const meeting = places && geometry.shapeCount > 0 ? new Set(yield* places.rowsIn(boxes, Infinity)) : undefined;
  const isInBox = (row: number) => {
    if (places === undefined) return true;
    const height = heights && places.height(row);
    const isOutside = heights !== undefined && height !== undefined && (height < heights[0] || height > heights[1]);
    return !isOutside && (meeting?.has(row) ?? boxesHold(boxes, places.lat[row], wrapLongitude(places.lon[row])));
  };
  const meets = (row: number) => isInBox(row) && (test === undefined || test.passes(row));
  return { places, boxes, test, meeting, meets };
}

/** A segment's rows that meet the query, rising. */
export function* rowsListed({ table, size, gone }: Segment, query: ListQuery): Steps<Int32Array> {
  const { filter, limit = Infinity, after = -1 } = query;
  const { places, boxes, test, meeting, meets } = yield* testOf(table, query);
  const passes = (row: number) => !gone.has(row) && meets(row);
  if (table.geometry.recent) return yield* scan(size, (row) => table.rank(row) > after && passes(row), test);

  const first = firstWhere(0, size, (row) => table.rank(row) > after);
  const selection = filter && (yield* planFilter(table, filter.condition)).selection;
  const mostSorted = Math.max(MOST_SORTED, limit === Infinity ? Math.min(size * SORTED_SHARE, 4 * MOST_SORTED) : 0);
  const few =
    selection && selection.count <= mostSorted
      ? selection.rows()
      : meeting
        ? [...meeting]
        : places && (yield* places.rowsIn(boxes, mostSorted));
  if (few === undefined) return yield* scan(size, passes, test, { from: first, most: limit });
  const rows = new Int32Array(few).sort();
  return yield* scan(rows, passes, test, { from: firstWhere(0, rows.length, (at) => rows[at] >= first), most: limit });
}

/** How many of a segment's rows meet the query on any page, or how many of these rows do, gone or not. */
export function* countListed(segment: Segment, { box, heights, filter }: ListQuery, among?: number[]): Steps<number> {
  const { table, size, gone } = segment;
  const query = { box, heights, filter };
  if (among?.length === 0) return 0;
  if (among) {
    const { meets, test } = yield* testOf(table, query);
    return (yield* scan(Int32Array.from(among), meets, test)).length;
  }
  if (box === undefined) {
    if (filter === undefined) return size - gone.size;
    const { selection, test } = yield* planFilter(table, filter.condition);
    if (selection && !test && gone.size <= selection.count)
      return selection.count - (yield* countListed(segment, query, gone.minus(RowSet.EMPTY)));
  }
  return (yield* rowsListed(segment, query)).length;
}

/** The first `limit` rows that meet the query, by rank. */
export function* list(segments: readonly Segment[], query: ListQuery): Steps<Row[]> {
  const found: Row[] = [];
  for (const segment of segments) {
    for (const row of yield* rowsListed(segment, query))
      if (found.push({ table: segment.table, row }) % 4096 === 0) yield;
  }
  return found.sort((a, b) => a.table.rank(a.row) - b.table.rank(b.row)).slice(0, query.limit);
}
