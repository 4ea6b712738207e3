// What a question needs to know of the shapes among the places. Rows that are gone don't count, so replicas agree.
import { votersFor } from '../learn/model.ts';
import { RowSet } from '../table/row-set.ts';
import { liveCount, type Segment } from '../table/segment.ts';

const counts = new WeakMap<Segment, number>();

/** How many of a segment's rows are lines or polygons. */
function countShapes(segment: Segment): number {
  const { table, size, gone } = segment;
  if (table.geometry.shapeCount === 0) return 0;
  let count = counts.get(segment);
  if (count === undefined) {
    count = table.geometry.index.shapeCount;
    for (const row of gone.minus(RowSet.EMPTY, size)) if (table.geometry.hasEdges(row)) count--;
    counts.set(segment, count);
  }
  return count;
}

export const hasLiveShape = (segment: Segment) => countShapes(segment) > 0;

/** The `k` of a vote or an estimate that names none. */
export function defaultVoters(segments: readonly Segment[]): number {
  return votersFor(
    segments.reduce((sum, segment) => sum + countShapes(segment), 0),
    liveCount(segments),
  );
}
