import { InputError, optionError } from '../core/errors.ts';
import { msg, setting } from '../core/message.ts';
import { checkValue } from '../core/options.ts';
import { type Steps, strides } from '../core/steps.ts';
import { type Gap, GapMask } from './gaps.ts';
import { GroupMask } from './group-mask.ts';
import { checkSearchOptions, DEFAULT_K, type Neighbor, type NeighborTable, type SearchOptions } from './options.ts';
import * as shared from './scratch.ts';
import { type Mask, type RowOrder, type Selection, treeSlotsOf } from './selection.ts';
import { type KeyScale, type Refinement, Shortlist } from './shortlist.ts';
import { Target } from './target.ts';

const { scratch, acquire, release } = shared;

/** Checked queries, to be taken in an order that puts each near the one before, whose nodes are still in the cache. */
export interface Batch {
  order: Int32Array;
  /** The coordinates of at most BLOCK queries, `order` from `first` on, in an array that the next call may overwrite. */
  coordinates(queries: Int32Array, first: number): Float64Array;
}

export const BLOCK = 256;

/** The candidates of a block of queries, one run after another. Each run is in order of key. */
export interface Proposals {
  /** By query. It is -1 for one that must be searched alone. */
  readonly lengths: Int32Array;
  readonly keys: Float64Array;
  readonly positions: Int32Array;
  /** How many of the keys are still to be turned into distances. */
  readonly total: number;
  /** Changes when the arrays are filled again, as by a visitor that searches too. */
  readonly generation: number;
}

/** Receives one query's neighbors: the first `count` slots of arrays that the next query overwrites. */
export type Visitor = (query: number, rows: Int32Array, distances: Float64Array, count: number) => void;

const MAX_TABLE_SLOTS = 2 ** 29;
const WITHIN_OPTIONS = ['minDistance', 'filter', 'after', 'metric'];
const TABLE_OPTIONS = ['k', 'maxDistance', ...WITHIN_OPTIONS];
/** By a count of 0 or 1, what to add to a distance, so that a slot is filled with no branch. */
const NONE_OR_ZERO = Float64Array.of(Infinity, 0);
const NO_OPTIONS = {};
/** Up to this many rows that serve one question are measured, and more are walked to. */
const MOST_MEASURED = 4096;

export const notBetweenPoints = () =>
  optionError(
    msg`${setting({ metric: 'geodesic' })} measures between points only, not lines, polygons or vectors. Leave it out.`,
    'metric',
    'geodesic',
  );

/** Lists are reused. A filter may itself search, so each running search holds its own. */
const idleLists: Shortlist[] = [];

/** The questions that every index answers. Answers are exact, and ordered by distance and then by row. */
export abstract class SearchIndex<Point = unknown, Points = unknown> {
  /** How many rows it holds. */
  readonly size: number;
  /** The inverse of `rowAt`, made when rows are first arranged. */
  private positionOf: Int32Array | undefined = undefined;

  protected constructor(
    /** @internal The row at each position of the index's own order. */
    readonly rowAt: Int32Array,
    private readonly scale: KeyScale,
  ) {
    this.size = rowAt.length;
  }

  /** Checks one point and returns its coordinates, in an array that the next call may overwrite. */
  protected abstract encode(point: Point): Float64Array;
  /** @internal Checks the points, and puts them in the order in which to search. */
  abstract batchOf(points: Points, maxDistance?: number): Batch;
  /** The stored points as a batch. */
  protected abstract encodeOwn(): Batch;
  /** The coordinates of the stored row at a position. */
  protected abstract encodeAt(position: number): Float64Array;
  /** Offers the list every row that could be among the nearest to the `query`-th point of `coordinates`. */
  protected abstract search(coordinates: Float64Array, query: number, list: Shortlist): void;
  /** Searches for a block of queries at once, if it can. No row may be refused, and none is wanted past `list.reach`. */
  protected propose(_coordinates: Float64Array, _count: number, _list: Shortlist): Proposals | undefined {
    return undefined;
  }
  /** The shape of its tree (see nodes.ts). */
  protected abstract get links(): Int32Array;
  /** What `measure` needs to know of the rows at these positions, by slot. */
  protected abstract pointsAt(positions: Int32Array): Steps<Float64Array>;
  /** As `search`, but offers the slots of a selection in place of positions, and uses no tree. */
  protected abstract measure(coordinates: Float64Array, query: number, selection: Selection, list: Shortlist): void;
  /** As `search` or, given a selection, as `measure`, from a shape. */
  protected searchFrom(_target: Target, _list: Shortlist, _selection?: Selection): void {
    throw new InputError('A shape can be the query only against points. Ask about a point, or search among points.');
  }
  /** What measures on the ellipsoid for one search. */
  protected geodesics(): Refinement {
    throw notBetweenPoints();
  }
  /** @internal How many rows are lines or polygons. */
  get shapeCount(): number {
    return 0;
  }
  /** How many points a batch holds. */
  abstract count(points: Points): number;

  /**
   * The `k` rows nearest to a point.
   * @example index.nearest({ lat: 48.85, lon: 2.35 }, { k: 3, maxDistance: 5000 })
   */
  nearest(point: Point | Target, options: SearchOptions = NO_OPTIONS): Neighbor[] {
    checkSearchOptions(options);
    return this.find(point, options.k ?? DEFAULT_K, options);
  }

  /** Every row at most `radius` from a point, nearest first. */
  within(
    point: Point | Target,
    radius: number,
    options: Omit<SearchOptions, 'k' | 'maxDistance'> = NO_OPTIONS,
  ): Neighbor[] {
    checkValue('radius', radius, 'distance');
    checkSearchOptions(options, WITHIN_OPTIONS);
    return this.find(point, Infinity, { ...options, maxDistance: radius });
  }

  /** `nearest` for many points at once, several times faster. Query `q` owns the slots from `q * k`. */
  nearestMany(points: Points, options: Omit<SearchOptions, 'ties'> = NO_OPTIONS): NeighborTable {
    checkSearchOptions(options, TABLE_OPTIONS);
    const k = options.k ?? DEFAULT_K;
    const slots = this.count(points) * k;
    if (slots > MAX_TABLE_SLOTS) {
      throw new InputError(
        `${slots / k} queries at k = ${k} need ${slots} slots, and a table holds ${MAX_TABLE_SLOTS}. ` +
          'Send fewer queries at a time, or use forEachNearest.',
      );
    }
    const table = { indices: new Int32Array(slots), distances: new Float64Array(slots) };
    this.forEachNearest(points, options, (query, rows, found, count) => {
      const { indices, distances } = table;
      if (k === 1) {
        indices[query] = rows[0] | (count - 1);
        distances[query] = found[0] + NONE_OR_ZERO[count];
        return;
      }
      const first = query * k;
      for (let i = 0; i < count; i++) {
        indices[first + i] = rows[i];
        distances[first + i] = found[i];
      }
      for (let i = count; i < k; i++) {
        indices[first + i] = -1;
        distances[first + i] = Infinity;
      }
    });
    return table;
  }

  /** Like `nearestMany`, but hands each query's neighbors to `visit`, in no set order, and keeps none. */
  forEachNearest(points: Points, options: SearchOptions, visit: Visitor): void {
    checkSearchOptions(options);
    const batch = this.batchOf(points, options.maxDistance);
    this.visitBatch(batch, 0, batch.order.length, options, undefined, visit);
  }

  /** @internal `forEachNearest` from each stored row, leaving out that row or, given each row's group, its group. */
  forEachOther({ groups, ...options }: SearchOptions & { groups?: Int32Array }, visit: Visitor): void {
    checkSearchOptions(options);
    const { k = DEFAULT_K } = options;
    const batch = this.encodeOwn();
    if (groups) {
      const list = this.borrowList(k, options, new GroupMask(groups, this.rowAt));
      this.runBatch(batch, 0, this.size, list, visit, undefined, groups);
      return;
    }
    this.runBatch(batch, 0, this.size, this.borrowList(k + 1, options), (row, rows, distances, count) => {
      // Rows on its spot may rank ahead of it, and even crowd it out.
      let own = 0;
      while (own < count && rows[own] !== row) own++;
      for (let i = own + 1; i < count; i++) {
        rows[i - 1] = rows[i];
        distances[i - 1] = distances[i];
      }
      visit(row, rows, distances, own < count ? count - 1 : Math.min(count, k));
    });
  }

  /** @internal Says that many batches will follow, so that the first already prepares what makes them faster. */
  expectManyQueries(): void {}

  /** @internal The same rows, in an index whose order is that of a tree. */
  asTree(): SearchIndex {
    return this;
  }

  /** @internal Searches from the rows of the gaps `from..to`, with checked options. A gap's number is its query. */
  visitAcross(gaps: readonly Gap[], from: number, to: number, options: SearchOptions, visit: Visitor): void {
    const mask = new GapMask();
    const list = this.borrowList(options.k ?? DEFAULT_K, options, mask);
    try {
      for (let at = from; at < to; at++) {
        mask.start = gaps[at].start;
        mask.end = gaps[at].end;
        const count = this.run(this.encodeAt(gaps[at].position), 0, list, undefined);
        visit(at, scratch.rows, scratch.distances, count);
      }
    } finally {
      returnList(list);
    }
  }

  /** @internal Searches for one point with checked options, among a selection if there is one. */
  visitNearest(point: Point | Target, options: SearchOptions, among: Selection | undefined, visit: Visitor): void {
    const { k = DEFAULT_K } = options;
    const measured = among?.isFew(k, this.size) ? among : undefined;
    const list = this.borrowList(k, options, measured ? undefined : among, measured);
    try {
      const count = this.runOne(point, list, measured);
      visit(0, scratch.rows, scratch.distances, count);
    } finally {
      returnList(list);
    }
  }

  /** @internal The same for the queries `from..to` of a batch's order. */
  visitBatch(
    batch: Batch,
    from: number,
    to: number,
    options: SearchOptions,
    among: Selection | undefined,
    visit: Visitor,
  ): void {
    const { k = DEFAULT_K } = options;
    const measured = among?.isFew(k, this.size) ? among : undefined;
    this.runBatch(
      batch,
      from,
      to,
      this.borrowList(k, options, measured ? undefined : among, measured),
      visit,
      measured,
    );
  }

  /**
   * @internal Prepares distinct rows, in an order of the caller's, for selections to be made from.
   * `both` serves runs of any length. `either` serves all the rows at once, and `measure` does where they are few.
   */
  *arrange(rows: Int32Array, ways: 'both' | 'either' | 'measure'): Steps<RowOrder> {
    const positionOf = yield* this.positions();
    const positions = new Int32Array(rows.length);
    yield* strides(rows.length, (from, to) => {
      for (let slot = from; slot < to; slot++) positions[slot] = positionOf[rows[slot]];
    });
    const isWalked = ways === 'both' || (ways === 'either' && rows.length > MOST_MEASURED);
    const points = ways === 'both' || !isWalked ? yield* this.pointsAt(positions) : undefined;
    return { rows, points, tree: isWalked ? yield* treeSlotsOf(positions, this.links, this.size) : undefined };
  }

  /** @internal Where each row stands in the index's own order. */
  *positions(): Steps<Int32Array> {
    if (this.positionOf) return this.positionOf;
    const { rowAt } = this;
    const positionOf = new Int32Array(rowAt.length);
    yield* strides(rowAt.length, (from, to) => {
      for (let position = from; position < to; position++) positionOf[rowAt[position]] = position;
    });
    this.positionOf = positionOf;
    return positionOf;
  }

  private runBatch(
    batch: Batch,
    from: number,
    to: number,
    list: Shortlist,
    visit: Visitor,
    measured?: Selection,
    groups?: Int32Array,
  ): void {
    try {
      for (let first = from; first < to; first += BLOCK) {
        this.runBlock(
          batch,
          batch.order.subarray(first, Math.min(first + BLOCK, to)),
          first,
          list,
          visit,
          measured,
          groups,
        );
      }
    } finally {
      returnList(list);
    }
  }

  private runBlock(
    batch: Batch,
    queries: Int32Array,
    first: number,
    list: Shortlist,
    visit: Visitor,
    measured?: Selection,
    groups?: Int32Array,
  ): void {
    const coordinates = batch.coordinates(queries, first);
    const proposals =
      list.mayRefuse || list.refinement || measured ? undefined : this.propose(coordinates, queries.length, list);
    let i = 0;
    if (proposals) {
      const { lengths, keys: distances, positions, generation } = proposals;
      this.scale.measure(distances, distances, 0, proposals.total);
      for (let from = 0; i < queries.length && proposals.generation === generation; i++) {
        const length = lengths[i];
        const count =
          length < 0 ? this.run(coordinates, i, list, undefined) : list.take(positions, distances, from, length);
        from += length & ~(length >> 31);
        visit(queries[i], scratch.rows, scratch.distances, count);
      }
    }
    for (; i < queries.length; i++) {
      if (groups !== undefined) (list.mask as GroupMask).excluded = groups[queries[i]];
      const count = this.run(coordinates, i, list, measured);
      visit(queries[i], scratch.rows, scratch.distances, count);
    }
  }

  private find(point: Point | Target, k: number, options: SearchOptions): Neighbor[] {
    const list = this.borrowList(k, options);
    try {
      const count = this.runOne(point, list, undefined);
      const { rows, distances } = scratch;
      const neighbors: Neighbor[] = new Array(count);
      for (let i = 0; i < count; i++) neighbors[i] = { index: rows[i], distance: distances[i] };
      return neighbors;
    } finally {
      returnList(list);
    }
  }

  private runOne(point: Point | Target, list: Shortlist, measured: Selection | undefined): number {
    if (point instanceof Target) {
      if (list.refinement) throw notBetweenPoints();
      list.clear();
      this.searchFrom(point, list, measured);
      return list.finish();
    }
    const coordinates = this.encode(point);
    // A filter may search too, which would overwrite them.
    return this.run(list.filter ? coordinates.slice() : coordinates, 0, list, measured);
  }

  private run(coordinates: Float64Array, query: number, list: Shortlist, measured: Selection | undefined): number {
    if (this.size === 0) return 0;
    list.clear();
    list.refinement?.from(coordinates, query);
    if (measured === undefined) this.search(coordinates, query, list);
    else if (measured.count > 0) this.measure(coordinates, query, measured, list);
    return list.finish();
  }

  private borrowList(k: number, options: SearchOptions, mask?: Mask, measured?: Selection): Shortlist {
    const refinement = options.metric === 'geodesic' ? this.geodesics() : undefined;
    const list = idleLists.pop() ?? new Shortlist();
    list.ask(
      this.scale,
      measured?.order.rows ?? this.rowAt,
      k > this.size ? this.size + 1 : k,
      options,
      mask,
      refinement,
    );
    acquire();
    return list;
  }
}

function returnList(list: Shortlist): void {
  list.forget();
  idleLists.push(list);
  release();
}
