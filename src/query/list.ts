// Rows in the order in which they were added, a page at a time.
import { firstWhere } from '../core/arrays.ts';
import type { Steps } from '../core/steps.ts';
import type { Filter } from '../filter/filter.ts';
import { planFilter } from '../filter/plan.ts';
import { RowTest, scan } from '../filter/row-test.ts';
import { type Box, boxesHold, splitBox } from '../geo/box.ts';
import { wrapLongitude } from '../geo/places.ts';
import type { Row, Segment } from '../table/segment.ts';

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

/** A segment's rows that meet the query, rising. */
export function* rowsListed(
  { table, size, gone }: Segment,
  { box, heights, filter, limit = Infinity, after = -1 }: ListQuery,
): Steps<Int32Array> {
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
  const passes = (row: number) => isInBox(row) && !gone.has(row) && (test === undefined || test.passes(row));
  if (geometry.recent) return yield* scan(size, (row) => table.rank(row) > after && passes(row), test);

  const first = firstWhere(0, size, (row) => table.rank(row) > after);
  const selection = filter && (yield* planFilter(table, filter.condition)).selection;
  const few =
    selection && selection.count <= MOST_SORTED
      ? selection.rows()
      : meeting
        ? [...meeting]
        : places && (yield* places.rowsIn(boxes, MOST_SORTED));
  if (few === undefined) return yield* scan(size, passes, test, { from: first, most: limit });
  const rows = new Int32Array(few).sort();
  return yield* scan(rows, passes, test, { from: firstWhere(0, rows.length, (at) => rows[at] >= first), most: limit });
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
