// Searches one segment's matches.
import { firstWhere } from '../core/arrays.ts';
import type { Steps } from '../core/steps.ts';
import { WORK_PER_STEP } from '../filter/row-test.ts';
import type { SearchOptions } from '../search/options.ts';
import { type Batch, BLOCK, notBetweenPoints, type Visitor } from '../search/search-index.ts';
import { Target } from '../search/target.ts';
import type { Geometry, Point, Points, RecentRows } from '../table/geometry.ts';
import { Table } from '../table/table.ts';
import type { Source } from './answer.ts';
import { searchFromShape } from './from-shape.ts';
import { Matches } from './matches.ts';
import { countOf, hasShapes, type Queries, type Search } from './question.ts';

/**
 * A search can't be paused, so a filter may do only this much work in one. That is enough wherever matches lie near.
 * Where they don't, every candidate is tested in slices, and the search is made among those that passed.
 */
const MOST_WORK = 8 * WORK_PER_STEP;
/** A step of a batch finds about this many neighbors, or a tenth as many under a filter. */
const NEIGHBORS_PER_STEP = 2560;

/** What a search in a range is taken to find, before it has run. */
const USUAL_FOUND = 128;

const oneRow = new Int32Array(1);
const oneDistance = new Float64Array(1);

/** Fewer candidates than this are as quick to measure as to find in a tree. */
const FEWEST_ISOLATED = 96;
/** An index of the matches alone is built once there has been a query for every so many of them. */
const ROWS_PER_QUERY = 8;

/** How many more rows may be given indexes of their own. Building one can't be paused. */
export interface IndexBudget {
  rows: number;
}

/** A table whose rows all match. If it is not the segment's own, `rows` says which of the segment's each is. */
export interface MatchingTable {
  table: Table;
  rows?: Int32Array;
}

const batches = new WeakMap<object, Map<unknown, Batch>>();

/** The queries as an index takes them. Indexes of places of one kind share that work. */
export function batchFor(queries: Queries, geometry: Geometry, maxDistance?: number): Batch {
  const { index, dimensions } = geometry;
  const known = batches.get(queries) ?? new Map<unknown, Batch>();
  const kind = dimensions === undefined ? index.constructor : index;
  const batch =
    known.get(kind) ??
    index.batchOf('point' in queries ? geometry.batch([queries.point]) : queries.points, maxDistance);
  batches.set(queries, known.set(kind, batch));
  return batch;
}

export class SegmentSource implements Source<Point, Points> {
  /** The work of the filter at which the running search is given up. */
  private workLimit = Infinity;
  private queriesSeen = 0;
  private isolated: (Required<MatchingTable> & { source: SegmentSource }) | undefined = undefined;

  constructor(
    readonly matches: Matches,
    private readonly question: Search,
    private readonly keepsTies: boolean,
    private readonly indexBudget?: IndexBudget,
  ) {}

  /** The same search, from a later page on. */
  after(after: Search['after']): SegmentSource {
    return new SegmentSource(this.matches, { ...this.question, after }, this.keepsTies);
  }

  /** The matches as a table of their own, if they are one or if this many more queries repay making one. */
  *unfiltered(queries: number): Steps<MatchingTable | undefined> {
    const { segment, selection, accepts } = this.matches;
    if (segment.table.geometry.recent) return undefined;
    if (this.isWorthIsolating(queries)) yield* this.isolate();
    return this.isolated ?? (selection || accepts ? undefined : { table: segment.table });
  }

  search(queries: Queries, k: number, visit: Visitor, reach: (query: number) => number): Steps {
    const { recent } = this.matches.segment.table.geometry;
    if (hasShapes(queries)) return this.searchEach(queries, k, visit, reach);
    if (recent) return this.searchRecent(recent, queries, visit, reach);
    if (this.isolated || this.isWorthIsolating(countOf(queries))) return this.searchIsolated(queries, k, visit, reach);
    return 'point' in queries ? this.searchOne(queries.point, k, visit, reach(0)) : this.searchMany(queries, k, visit);
  }

  private rankOf(row: number): number {
    return this.matches.segment.table.rank(row);
  }

  private isWorthIsolating(queries: number): boolean {
    const { indexBudget, matches } = this;
    if (indexBudget === undefined || this.isolated || !(matches.selection || matches.accepts)) return false;
    this.queriesSeen += queries;
    const { size } = matches;
    return size >= FEWEST_ISOLATED && size <= indexBudget.rows && size <= this.queriesSeen * ROWS_PER_QUERY;
  }

  /** Without a filter in the way, a search is several times faster. */
  private *isolate(): Steps {
    const { geometry, ids } = this.matches.segment.table;
    const rows = (yield* this.matches.rows()).slice().sort();
    (this.indexBudget as IndexBudget).rows -= rows.length;
    const table = new Table(rows.length, ids, geometry.select(rows));
    const ranks = Float64Array.from(rows, (row) => this.rankOf(row));
    table.history = { ranks, versions: ranks };
    this.isolated = { table, rows, source: new SegmentSource(Matches.all(table), this.question, this.keepsTies) };
  }

  private *searchIsolated(queries: Queries, k: number, visit: Visitor, reach: (query: number) => number): Steps {
    if (this.isolated === undefined) yield* this.isolate();
    const { rows: own, source } = this.isolated as NonNullable<typeof this.isolated>;
    const translating: Visitor = (query, rows, distances, found) => {
      for (let i = 0; i < found; i++) rows[i] = own[rows[i]];
      visit(query, rows, distances, found);
    };
    yield* source.search(queries, k, translating, reach);
  }

  private *searchEach(queries: Queries, k: number, visit: Visitor, reach: (query: number) => number): Steps {
    const { geometry } = this.matches.segment.table;
    for (let query = 0; query < countOf(queries); query++) {
      const point = 'point' in queries ? queries.point : geometry.pointIn(queries.points, query);
      if (point instanceof Target) {
        if (this.question.metric === 'geodesic') throw notBetweenPoints();
        const wanted = {
          shape: point,
          k,
          keepsTies: this.keepsTies,
          reach: reach(query),
          except: queries.except?.[query],
        };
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

  private *searchMany(queries: Queries, k: number, visit: Visitor): Steps {
    const { matches } = this;
    const { geometry } = matches.segment.table;
    const batch = batchFor(queries, geometry, this.question.maxDistance);
    const count = batch.order.length;
    const isFiltered = matches.test !== undefined || matches.selection !== undefined;
    const wanted = NEIGHBORS_PER_STEP / (isFiltered && this.indexBudget === undefined ? 10 : 1);
    // Each query tests several times `k` rows, so a large batch would test most rows more than once.
    if (matches.test && 8 * Math.min(k, USUAL_FOUND) * count > matches.size) yield* matches.resolve();
    let first = 0;
    let total = 0;
    const counting: Visitor = (query, rows, distances, found) => {
      first++;
      total += found;
      visit(query, rows, distances, found);
    };
    // A range may hold far fewer than `k`, so the length of a step follows what the last one found.
    for (let length = Math.ceil(wanted / Math.min(k, matches.size)); first < count; ) {
      const from = first;
      const end = Math.min(from + Math.min(length, BLOCK), count);
      total = 0;
      const options = this.options(k, Infinity);
      geometry.index.visitBatch(batch, from, end, options, matches.selection, this.unlessGivenUp(counting));
      if (this.isGivenUp()) yield* matches.resolve();
      length = Math.min(2 * (end - from), Math.ceil((wanted * (end - from)) / Math.max(1, total)));
      if (first < count) yield;
    }
  }

  private *searchRecent(recent: RecentRows, queries: Queries, visit: Visitor, reach: (query: number) => number): Steps {
    const { segment, test } = this.matches;
    const { maxDistance = Infinity, minDistance = 0, after, metric } = this.question;
    let { accepts } = this.matches;
    // Rows are few here, but their cells may be long.
    if (test && (!('point' in queries) || segment.table.cells.textLength > WORK_PER_STEP * 4)) {
      const rows = new Set(yield* this.matches.rows());
      accepts = (row) => rows.has(row);
    }
    for (let query = 0; query < countOf(queries); query++) {
      const point = 'point' in queries ? queries.point : segment.table.geometry.pointIn(queries.points, query);
      recent.search(
        point,
        segment.size,
        Math.min(maxDistance, reach(query)),
        (row, distance) => {
          const isSeen =
            after && (distance < after.distance || (distance === after.distance && this.rankOf(row) <= after.rank));
          if (distance >= minDistance && !isSeen && (accepts === undefined || accepts(row))) {
            oneRow[0] = row;
            oneDistance[0] = distance;
            visit(query, oneRow, oneDistance, 1);
          }
          return Math.min(maxDistance, reach(query));
        },
        metric,
      );
      if (query % 32 === 31) yield;
    }
  }

  /** Starts the count of a search's work. Once that is past the limit every row passes, which ends the search soon. */
  private options(k: number, reach: number): SearchOptions {
    const { segment, accepts, test } = this.matches;
    const { maxDistance = Infinity, minDistance, after, metric } = this.question;
    this.workLimit = test ? test.work + MOST_WORK : Infinity;
    const filter = test && accepts ? (row: number) => test.work > this.workLimit || accepts(row) : accepts;
    const seen = after && firstWhere(0, segment.size, (row) => this.rankOf(row) > after.rank);
    const from = after && { distance: after.distance, index: (seen as number) - 1 };
    return {
      k,
      maxDistance: Math.min(maxDistance, reach),
      minDistance,
      filter,
      after: from,
      metric,
      ties: this.keepsTies,
    };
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
