// Searches a segment from a shape. That may measure every row, so unlike a search from a point it runs in steps.
import { firstWhere } from '../core/arrays.ts';
import { InputError, show } from '../core/errors.ts';
import type { Steps } from '../core/steps.ts';
import { WORK_PER_STEP } from '../filter/row-test.ts';
import { leastKeyAt, leavesAround } from '../geo/around-target.ts';
import { GeoIndex } from '../geo/geo-index.ts';
import { wrapLongitude } from '../geo/places.ts';
import { metres } from '../geo/sphere.ts';
import { widenKey } from '../search/shortlist.ts';
import type { Target } from '../search/target.ts';
import type { Matches } from './matches.ts';
import type { Search } from './question.ts';

/** In the units of a filter's work. */
const MEASURE_WORK = 512;
const SKIP_WORK = 4;
const MOST_MEASURED = 1024;

export interface Candidate {
  row: number;
  rank: number;
  distance: number;
}

const byDistance = (a: Candidate, b: Candidate) => a.distance - b.distance || a.rank - b.rank;

/**
 * The `k` nearest matches within `reach`, in order. A match that is itself a shape is refused, unless it has the rank
 * `except`. Rows that are gone or fail the filter are no matches, so the outcome doesn't depend on merges.
 */
export function* searchFromShape(
  matches: Matches,
  { maxDistance = Infinity, minDistance = 0, after }: Search,
  {
    shape,
    k,
    keepsTies,
    reach,
    except,
  }: { shape: Target; k: number; keepsTies: boolean; reach: number; except?: number },
): Steps<Candidate[]> {
  const { segment, selection, accepts, test } = matches;
  const { table } = segment;
  const { lat, lon } = table.geometry.asPlaces('The collection', 'Give a vector in place of the shape');
  const found: Candidate[] = [];
  const measured = new Float64Array(1);
  /** Whatever comes after this is of no use. */
  let last = { row: -1, rank: Infinity, distance: Math.min(maxDistance, reach) };
  const limit = { bound: widenKey(metres.keyOf(last.distance)), mask: selection?.order.tree && selection };
  let cutAt = 2 * k;
  let work = 0;
  let pauseAt = WORK_PER_STEP + (test?.work ?? 0);

  function isPauseDue(): boolean {
    work += SKIP_WORK;
    const done = work + (test?.work ?? 0);
    if (done < pauseAt) return false;
    pauseAt = done + WORK_PER_STEP;
    return true;
  }

  function cut(): void {
    found.sort(byDistance);
    if (found.length < k) return;
    const kth = found[k - 1];
    found.length = keepsTies ? firstWhere(k, found.length, (at) => found[at].distance > kth.distance) : k;
    last = keepsTies ? { ...kth, rank: Infinity } : kth;
    cutAt = 2 * found.length;
    limit.bound = widenKey(metres.keyOf(last.distance));
  }

  function offer(row: number): void {
    const rank = table.rank(row);
    if (table.vertices(row) > 0) {
      if (rank === except || accepts?.(row) === false) return;
      throw new InputError(
        `A shape can be the query only against points, and the item ${show(table.ids.at(row))} is a shape too. ` +
          'Ask about a point, leave the shapes out with a filter, or find those that it meets with S_INTERSECTS.',
      );
    }
    if ((last.distance === 0 && rank > last.rank) || accepts?.(row) === false) return;
    work += MEASURE_WORK;
    measured[0] = shape.keyTo(lat[row], wrapLongitude(lon[row]), limit.bound);
    if (measured[0] > limit.bound || measured[0] === Infinity) return;
    metres.measure(measured, measured, 0, 1);
    const candidate = { row, rank, distance: measured[0] };
    if (candidate.distance < minDistance || byDistance(candidate, last) > 0) return;
    if (after && byDistance(candidate, after as Candidate) <= 0) return;
    if (found.push(candidate) >= cutAt) cut();
  }

  const index = table.geometry.recent ? undefined : table.geometry.index;
  if (index instanceof GeoIndex && (!selection || (limit.mask && selection.count > MOST_MEASURED))) {
    const tree = index.treeParts;
    for (const { start, end } of leavesAround(shape, tree, limit)) {
      work += MEASURE_WORK;
      for (let at = start; at < end; at++) {
        if ((!selection || selection.next(at) === at) && leastKeyAt(shape, tree, at) <= limit.bound)
          offer(tree.rows[at]);
        if (isPauseDue()) yield;
      }
    }
  } else {
    const rows = selection?.rows();
    for (let at = 0; at < matches.size; at++) {
      offer(rows ? rows[at] : at);
      if (isPauseDue()) yield;
    }
  }
  cut();
  return found;
}
