// One tree for every metric (see search/nodes.ts for the layout). Each node is a ball: by the triangle inequality,
// nothing in it is nearer to a query than its centre is, less its radius. Sibling balls overlap, so for the built-in
// metrics the plane between them prunes too, and in a leaf the sieve picks the vectors worth measuring.

import { InputError } from '../core/errors.ts';
import { checkOptionNames, checkValue } from '../core/options.ts';
import { type Steps, strides } from '../core/steps.ts';
import { allRows, LEAF, LINK, STACK } from '../search/nodes.ts';
import { loadParts, type SavedIndex, type SaveOptions, saveParts } from '../search/saved.ts';
import { scratch } from '../search/scratch.ts';
import { type Batch, BLOCK, SearchIndex } from '../search/search-index.ts';
import type { Selection } from '../search/selection.ts';
import type { Shortlist } from '../search/shortlist.ts';
import { type BallParts, buildBallTree, ROUNDING, UNDERFLOW } from './ball-build.ts';
import { offsetFrom } from './kernels.ts';
import {
  type DistanceFunction,
  lengthOf,
  type Metric,
  type MetricName,
  NO_LIMIT,
  prepare,
  toMetric,
} from './metrics.ts';
import { type FittedScale, type Scaling, toScale } from './scale.ts';
import { FEWEST_ROWS, GROUP, Sieve } from './sieve.ts';
import { largestSweptK, Sweep } from './sweep.ts';
import { countVectors, type FlatVectors, type Vector, type Vectors } from './vectors.ts';

export interface BallTreeOptions {
  /** 'euclidean' by default. A function is given arrays that are reused: it must not keep or change them. */
  metric?: MetricName | DistanceFunction;
  /** Scales each feature of the rows and of every query. A name is fitted on all the rows; see `fitScale` for others. */
  scale?: Scaling | FittedScale;
  /** The most vectors in a leaf. It changes speed and size, never an answer. */
  leafSize?: number;
}

/** The cheaper a scan, and the more dimensions keep a small ball from pruning, the larger a leaf should be. */
function leafSizeFor({ data, dimensions }: FlatVectors, metric: Metric): number {
  if (metric.name === 'custom') return 16;
  if (data.length < FEWEST_ROWS * dimensions) return 32;
  return dimensions <= 4 ? 128 : dimensions <= 24 ? 512 : 1024;
}

/**
 * An unchanging set of vectors, searched exactly.
 * @example
 * const tree = BallTree.from([[0, 0], [3, 4]], { metric: 'manhattan' });
 * tree.nearest([3, 3], { k: 1 }); // [{ index: 1, distance: 1 }]
 */
export class BallTree extends SearchIndex<Vector, Vectors> {
  /** How many numbers each vector has. */
  readonly dimensions: number;
  private readonly keys: Float64Array;
  private readonly limit = new Float64Array(1);
  private readonly sieve: Sieve | undefined;
  /** Of the block that was begun last. A search that its filter or visitor starts has other coordinates. */
  private sweep: Sweep | undefined = undefined;

  private constructor(
    private readonly parts: BallParts,
    private readonly space: Metric,
    private readonly featureScale: FittedScale | undefined,
  ) {
    super(parts.rows, space);
    this.dimensions = parts.dimensions;
    let longestScan = 2;
    for (let link = 0; link < parts.links.length; link += LINK) {
      if (parts.links[link] === LEAF)
        longestScan = Math.max(longestScan, parts.links[link + 2] - parts.links[link + 1]);
    }
    this.keys = new Float64Array(longestScan);
    this.sieve = Sieve.for(parts, space, longestScan);
  }

  static from(vectors: Vectors, options: BallTreeOptions = {}): BallTree {
    checkOptionNames(options, ['metric', 'scale', 'leafSize']);
    const metric = toMetric(options.metric ?? 'euclidean');
    const scale = toScale(options.scale, vectors);
    const flat = prepare(metric, vectors, 'Row', undefined, scale);
    const { leafSize = leafSizeFor(flat, metric) } = options;
    checkValue('leafSize', leafSize, 'count');
    return new BallTree(buildBallTree(flat, metric, leafSize), metric, scale);
  }

  /**
   * Opens what `save` returned, with no rebuild. The tree reads from that buffer, so leave it unchanged.
   * A tree that was built with the caller's function needs the same function again.
   */
  static load(saved: SavedIndex, options: Pick<BallTreeOptions, 'metric'> = {}): BallTree {
    checkOptionNames(options, ['metric']);
    const parts = loadParts<BallParts & Partial<FittedScale> & { metric: Metric['name'] }>('BallTree', saved);
    const metric = toMetric(options.metric ?? (parts.metric === 'custom' ? 'euclidean' : parts.metric));
    if (metric.name !== parts.metric) {
      const cure = parts.metric === 'custom' ? 'Pass the same function as { metric }' : 'Leave out the metric option';
      throw new InputError(`This tree was built with the ${parts.metric} metric. ${cure}.`);
    }
    const { links, bounds, depth, data, dimensions, rows, planes, radii, offsets, spans } = parts;
    const scale = offsets && spans && { offsets, spans };
    return new BallTree({ links, bounds, depth, data, dimensions, rows, planes, radii }, metric, scale);
  }

  /** The whole tree as one versioned buffer. */
  save(options?: SaveOptions): Uint8Array {
    return saveParts('BallTree', { metric: this.metric, ...this.parts, ...this.featureScale }, options);
  }

  get metric(): MetricName | 'custom' {
    return this.space.name;
  }

  count(vectors: Vectors): number {
    return countVectors(vectors);
  }

  protected encode(vector: Vector): Float64Array {
    return prepare(this.space, [vector], 'Point', this.dimensions, this.featureScale).data;
  }

  /** @internal */
  batchOf(vectors: Vectors): Batch {
    const { data, dimensions } = prepare(this.space, vectors, 'Query', this.dimensions, this.featureScale);
    const order = allRows(countVectors(vectors));
    const homes = order.map((query) => this.home(data, query));
    order.sort((a, b) => homes[a] - homes[b]);
    const block = new Float64Array(Math.min(BLOCK * dimensions, data.length));
    const coordinates = (queries: Int32Array) => {
      for (let i = 0, to = 0; i < queries.length; i++) {
        for (let j = 0, from = queries[i] * dimensions; j < dimensions; j++) block[to++] = data[from + j];
      }
      return this.beginBlock(block, queries.length);
    };
    return { order, coordinates };
  }

  protected encodeAt(position: number): Float64Array {
    const { data, dimensions } = this.parts;
    return data.subarray(position * dimensions, (position + 1) * dimensions);
  }

  protected encodeOwn(): Batch {
    const { data, dimensions, rows } = this.parts;
    return {
      order: rows,
      coordinates: (queries, first) => this.beginBlock(data.subarray(first * dimensions), queries.length),
    };
  }

  private beginBlock(coordinates: Float64Array, count: number): Float64Array {
    const { parts, sieve } = this;
    if (sieve && largestSweptK(parts) > 0) this.sweep = new Sweep(parts, this.space, sieve, coordinates, count);
    return coordinates;
  }

  /** Where the leaf starts that a query reaches by always taking the nearer child. */
  private home(queries: Float64Array, query: number): number {
    const { links, bounds, planes, dimensions } = this.parts;
    let node = 0;
    for (let child = links[0]; child > LEAF; child = links[node * LINK]) {
      if (planes.length > 0) node = child + +(offsetFrom(planes, node, queries, query, dimensions) > 0);
      else {
        const vector = queries.subarray(query * dimensions, (query + 1) * dimensions);
        this.space.keys(vector, bounds, child, child + 2, this.keys, NO_LIMIT);
        node = child + +(this.keys[1] < this.keys[0]);
      }
    }
    return links[node * LINK + 1];
  }

  protected search(coordinates: Float64Array, position: number, list: Shortlist): void {
    const { links, bounds, radii, planes, depth, dimensions } = this.parts;
    const { keys, space } = this;
    const { isSquared } = space;
    const query = coordinates.subarray(position * dimensions, (position + 1) * dimensions);
    const sweep = this.sweep?.coordinates === coordinates ? this.sweep : undefined;
    if (sweep?.offer(position, list)) {
      for (const stack of sweep.stacks) this.visit(query, stack, list);
      return;
    }
    list.reserveDepth(depth + 1);
    // Balls are compared by length, so that is what `pendingKeys` holds here.
    const { pendingNodes, pendingKeys } = scratch;
    const floor = lengthOf(Math.max(list.floor, 0), isSquared);
    let bound = lengthOf(list.bound, isSquared);
    const { mask } = list;
    let pending = 0;

    for (let node = 0; ; ) {
      const child = links[Math.imul(node, LINK)];
      if (mask?.excludes(node, links[node * LINK + 1], links[node * LINK + 2])) {
        // All of it is left out.
      } else if (child > LEAF) {
        const offset = planes.length > 0 ? offsetFrom(planes, node, query, 0, dimensions) : 0;
        // Nothing across the plane is nearer than this. An offset's rounding grows with the distance from the plane's
        // point, which for a vector of the ball and a query within `bound` of it is a few radii more than `bound`.
        const across = Math.abs(offset) * (1 - ROUNDING) - radii[node] * ROUNDING - UNDERFLOW;
        if (across > bound) {
          node = (child + +(offset > 0)) | 0;
          continue;
        }
        space.keys(query, bounds, child, (child + 2) | 0, keys, NO_LIMIT);
        // The nearer child goes on top.
        const nearer = +(offset === 0 ? keys[1] < keys[0] : offset > 0);
        for (let turn = 1; turn >= 0; turn--) {
          const side = nearer ^ turn;
          const toCentre = lengthOf(keys[side], isSquared);
          const radius = radii[(child + side) | 0];
          const reach = radius + (toCentre + radius) * ROUNDING + UNDERFLOW;
          const nearest = turn === 1 && across > toCentre - reach ? across : toCentre - reach;
          pendingNodes[pending] = child + side;
          pendingKeys[pending] = nearest;
          pending = (pending + (+(nearest <= bound) & +(toCentre + reach >= floor))) | 0;
        }
      } else {
        this.visit(query, node, list);
        if (sweep !== undefined) sweep.scanned += links[node * LINK + 2] - links[node * LINK + 1];
        bound = lengthOf(list.bound, isSquared);
      }

      do if (pending-- === 0) return;
      while (pendingKeys[pending] > bound);
      node = pendingNodes[pending];
    }
  }

  protected get links(): Int32Array {
    return this.parts.links;
  }

  /** Vectors are long enough to be read where they lie, so only their positions are kept. */
  protected *pointsAt(positions: Int32Array): Steps<Float64Array> {
    const points = new Float64Array(positions.length);
    yield* strides(positions.length, (from, to) => points.set(positions.subarray(from, to), from));
    return points;
  }

  protected measure(coordinates: Float64Array, at: number, { order, runs }: Selection, list: Shortlist): void {
    const { keys, limit, space, dimensions } = this;
    const query = coordinates.subarray(at * dimensions, (at + 1) * dimensions);
    for (let run = 0; run < runs.length; run += 2) {
      for (let slot = runs[run]; slot < runs[run + 1]; slot++) {
        const position = (order.points as Float64Array)[slot];
        limit[0] = list.bound;
        space.keys(query, this.parts.data, position, position + 1, keys, limit);
        list.offerStack(keys[0], slot, slot + 1);
      }
    }
  }

  private visit(query: Float64Array, leaf: number, list: Shortlist): void {
    const { links, data } = this.parts;
    const start = links[leaf * LINK + 1];
    const end = links[leaf * LINK + 2];
    if (links[leaf * LINK] === STACK) {
      this.space.keys(query, data, start, start + 1, this.keys, NO_LIMIT);
      list.offerStack(this.keys[0], start, end);
      return;
    }
    // With no bound yet the sieve stops nothing, so a first leaf goes in growing runs, each tightening the bound.
    let run = list.bound === Infinity ? GROUP : end - start;
    for (let from = start; from < end; from += run, run = from - start) {
      this.scan(query, leaf, from, Math.min(from + run, end), list);
    }
  }

  /** Offers the list the positions `from..to` of a leaf. */
  private scan(query: Float64Array, leaf: number, from: number, to: number, list: Shortlist): void {
    const { keys, limit, space, sieve } = this;
    const { data } = this.parts;
    const { bound } = list;
    limit[0] = bound;
    sieve?.aim(sieve.first, query, leaf, limit);
    const passed = sieve === undefined ? to - from : sieve.sift(from, to, false);
    if (passed === 0) return;
    list.reserve(passed);
    const { keys: candidateKeys, positions } = scratch;
    let { count } = list;
    const isWhole = sieve === undefined || passed === to - from;
    if (isWhole) space.keys(query, data, from, to, keys, limit);
    for (let i = 0; i < passed; i++) {
      const position = isWhole ? from + i : sieve.first.passed[i];
      if (!isWhole) space.keys(query, data, position, position + 1, keys, limit);
      const key = keys[isWhole ? i : 0];
      candidateKeys[count] = key;
      positions[count] = position;
      count += +(key <= bound);
    }
    if (count > list.count) list.accept(count);
  }
}
