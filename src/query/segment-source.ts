// Searches one segment's matches.
import { firstWhere } from '../core/arrays.ts';
import type { Steps } from '../core/steps.ts';
import { WORK_PER_STEP } from '../filter/row-test.ts';
import type { SearchOptions } from '../search/options.ts';
import { BLOCK, type Visitor } from '../search/search-index.ts';
import { Target } from '../search/target.ts';
import type { Point, Points, RecentRows } from '../table/geometry.ts';
import type { Source } from './answer.ts';
import { searchFromShape } from './from-shape.ts';
import type { Matches } from './matches.ts';
import { countOf, type Queries, type Search } from './question.ts';

/**
 * A search can't be paused, so a filter may do only this much work in one. That is enough wherever matches lie near.
 * Where they don't, every candidate is tested in slices, and the search is made among those that passed.
 */
const MOST_WORK = 8 * WORK_PER_STEP;
/** A step of a batch finds about this many neighbors, or a tenth as many under a filter. */
const NEIGHBORS_PER_STEP = 2560;

const oneRow = new Int32Array(1);
const oneDistance = new Float64Array(1);

export class SegmentSource implements Source<Point, Points> {
  readonly size: number;
  readonly visitsOnce: boolean;
  /** The work of the filter at which the running search is given up. */
  private workLimit = Infinity;

  constructor(
    private readonly matches: Matches,
    private readonly question: Search,
    readonly targetOf: (row: number) => number,
    private readonly keepsTies: boolean,
  ) {
    this.size = matches.size;
    this.visitsOnce = matches.segment.table.geometry.recent === undefined;
  }

  rankOf(row: number): number {
    return this.matches.segment.table.rank(row);
  }

  search(queries: Queries<Point, Points>, k: number, visit: Visitor, reach: (query: number) => number): Steps {
    const { recent } = this.matches.segment.table.geometry;
    const hasShapes =
      'point' in queries ? queries.point instanceof Target : 'shapes' in queries.points && queries.points.shapes?.size;
    if (hasShapes) return this.searchEach(queries, k, visit, reach);
    if (recent) return this.searchRecent(recent, queries, visit, reach);
    return 'point' in queries
      ? this.searchOne(queries.point, k, visit, reach(0))
      : this.searchMany(queries.points, k, visit);
  }

  private *searchEach(
    queries: Queries<Point, Points>,
    k: number,
    visit: Visitor,
    reach: (query: number) => number,
  ): Steps {
    const { geometry } = this.matches.segment.table;
    for (let query = 0; query < countOf(queries); query++) {
      const point = 'point' in queries ? queries.point : geometry.pointIn(queries.points, query);
      if (point instanceof Target) {
        const wanted = { shape: point, k, reach: reach(query), except: queries.except?.[query] };
        const found = yield* searchFromShape(this.matches, this.question, wanted);
        visit(
          query,
          Int32Array.from(found, ({ row }) => row),
          Float64Array.from(found, ({ distance }) => distance),
          found.length,
        );
      } else {
        const own: Visitor = (_, rows, distances, found) => visit(query, rows, distances, found);
        yield* this.search({ point }, k, own, () => reach(query));
      }
      yield;
    }
  }

  private *searchOne(point: Point, k: number, visit: Visitor, reach: number): Steps {
    const { matches } = this;
    const { index } = matches.segment.table.geometry;
    index.visitNearest(point, this.options(k, reach), matches.selection, this.unlessGivenUp(visit));
    if (!this.isGivenUp()) return;
    yield* matches.resolve();
    index.visitNearest(point, this.options(k, reach), matches.selection, visit);
  }

  private *searchMany(points: Points, k: number, visit: Visitor): Steps {
    const { matches } = this;
    const { index } = matches.segment.table.geometry;
    const batch = index.batchOf(points, this.question.maxDistance);
    const count = batch.order.length;
    const isFiltered = matches.test !== undefined || matches.selection !== undefined;
    const length = Math.min(BLOCK, Math.ceil(NEIGHBORS_PER_STEP / k / (isFiltered ? 10 : 1)));
    // Each query tests several times `k` rows, so a large batch would test most rows more than once.
    if (matches.test && 8 * k * count > matches.size) yield* matches.resolve();
    for (let first = 0; first < count; ) {
      const end = Math.min(first + length, count);
      const from = first;
      const counting: Visitor = (query, rows, distances, found) => {
        first++;
        visit(query, rows, distances, found);
      };
      index.visitBatch(batch, from, end, this.options(k, Infinity), matches.selection, this.unlessGivenUp(counting));
      if (this.isGivenUp()) yield* matches.resolve();
      yield;
    }
  }

  private *searchRecent(
    recent: RecentRows,
    queries: Queries<Point, Points>,
    visit: Visitor,
    reach: (query: number) => number,
  ): Steps {
    const { segment, test } = this.matches;
    const { maxDistance = Infinity, minDistance = 0, after } = this.question;
    let { accepts } = this.matches;
    // Rows are few here, but their cells may be long.
    if (test && (!('point' in queries) || segment.table.cells.textLength > WORK_PER_STEP * 4)) {
      const rows = new Set(yield* this.matches.rows());
      accepts = (row) => rows.has(row);
    }
    for (let query = 0; query < countOf(queries); query++) {
      const point = 'point' in queries ? queries.point : segment.table.geometry.pointIn(queries.points, query);
      recent.search(point, segment.size, Math.min(maxDistance, reach(query)), (row, distance) => {
        const isSeen =
          after && (distance < after.distance || (distance === after.distance && this.rankOf(row) <= after.rank));
        if (distance >= minDistance && !isSeen && (accepts === undefined || accepts(row))) {
          oneRow[0] = row;
          oneDistance[0] = distance;
          visit(query, oneRow, oneDistance, 1);
        }
        return Math.min(maxDistance, reach(query));
      });
      if (query % 32 === 31) yield;
    }
  }

  /** Starts the count of a search's work. Once that is past the limit every row passes, which ends the search soon. */
  private options(k: number, reach: number): SearchOptions {
    const { segment, accepts, test } = this.matches;
    const { maxDistance = Infinity, minDistance, after } = this.question;
    this.workLimit = test ? test.work + MOST_WORK : Infinity;
    const filter = test && accepts ? (row: number) => test.work > this.workLimit || accepts(row) : accepts;
    const seen = after && firstWhere(0, segment.size, (row) => this.rankOf(row) > after.rank);
    const from = after && { distance: after.distance, index: (seen as number) - 1 };
    return { k, maxDistance: Math.min(maxDistance, reach), minDistance, filter, after: from, ties: this.keepsTies };
  }

  private isGivenUp(): boolean {
    const { test } = this.matches;
    return test !== undefined && test.work > this.workLimit;
  }

  private unlessGivenUp(visit: Visitor): Visitor {
    if (this.matches.test === undefined) return visit;
    return (query, rows, distances, count) => this.isGivenUp() || visit(query, rows, distances, count);
  }
}
