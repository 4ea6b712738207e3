// One tree for every metric (see search/nodes.ts for the layout). Each node is a ball: by the triangle inequality,
// nothing in it is nearer to a query than its centre is, less its radius.
import { InputError } from '../search/errors.ts';
import { allRows, LEAF, LINK } from '../search/nodes.ts';
import { checkCount, checkOptionNames } from '../search/options.ts';
import { loadParts, type SavedIndex, type SaveOptions, saveParts } from '../search/saved.ts';
import { type Batch, BLOCK, SearchIndex } from '../search/search-index.ts';
import type { Shortlist } from '../search/shortlist.ts';
import { type BallParts, buildBallTree, ROUNDING, UNDERFLOW } from './ball-build.ts';
import { type DistanceFunction, type Metric, type MetricName, NO_LIMIT, prepare, toMetric } from './metrics.ts';
import { FEWEST_ROWS, GROUP, Sieve } from './sieve.ts';
import { countVectors, type FlatVectors, type Vector, type Vectors } from './vectors.ts';

export interface BallTreeOptions {
  /** 'euclidean' by default. A function is given arrays that are reused: it must not keep or change them. */
  metric?: MetricName | DistanceFunction;
  /** The most vectors in a leaf. It changes speed and size, never an answer. */
  leafSize?: number;
}

/** The cheaper a scan, and the more dimensions keep a small ball from pruning, the larger a leaf should be. */
function leafSizeFor({ data, dimensions }: FlatVectors, metric: Metric): number {
  if (metric.name === 'custom') return 16;
  if (data.length < FEWEST_ROWS * dimensions) return 32;
  return dimensions <= 4 ? 128 : dimensions <= 12 ? 256 : dimensions <= 24 ? 512 : 1024;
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

  private constructor(
    private readonly parts: BallParts,
    private readonly space: Metric,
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
    checkOptionNames(options, ['metric', 'leafSize']);
    const metric = toMetric(options.metric ?? 'euclidean');
    const flat = prepare(metric, vectors, 'Row');
    const { leafSize = leafSizeFor(flat, metric) } = options;
    checkCount('leafSize', leafSize);
    return new BallTree(buildBallTree(flat, metric, leafSize), metric);
  }

  /**
   * Opens what `save` returned, with no rebuild. The tree reads from that buffer, so leave it unchanged.
   * A tree that was built with the caller's function needs the same function again.
   */
  static load(saved: SavedIndex, options: Pick<BallTreeOptions, 'metric'> = {}): BallTree {
    checkOptionNames(options, ['metric']);
    const parts = loadParts<BallParts & { metric: Metric['name'] }>('BallTree', saved);
    const metric = toMetric(options.metric ?? (parts.metric === 'custom' ? 'euclidean' : parts.metric));
    if (metric.name !== parts.metric) {
      const cure = parts.metric === 'custom' ? 'Pass the same function as { metric }' : 'Leave out the metric option';
      throw new InputError(`This tree was built with the ${parts.metric} metric. ${cure}.`);
    }
    const { links, bounds, depth, data, dimensions, rows, radii } = parts;
    return new BallTree({ links, bounds, depth, data, dimensions, rows, radii }, metric);
  }

  /** The whole tree as one versioned buffer. */
  save(options?: SaveOptions): Uint8Array {
    return saveParts('BallTree', { metric: this.metric, ...this.parts }, options);
  }

  get metric(): MetricName | 'custom' {
    return this.space.name;
  }

  count(vectors: Vectors): number {
    return countVectors(vectors);
  }

  protected encode(vector: Vector): Float64Array {
    return prepare(this.space, [vector], 'Point', this.dimensions).data;
  }

  protected encodeMany(vectors: Vectors): Batch {
    const { data, dimensions } = prepare(this.space, vectors, 'Query', this.dimensions);
    const order = allRows(countVectors(vectors));
    const queryAt = (query: number) => data.subarray(query * dimensions, (query + 1) * dimensions);
    const homes = order.map((query) => this.home(queryAt(query)));
    order.sort((a, b) => homes[a] - homes[b]);
    const block = new Float64Array(Math.min(BLOCK * dimensions, data.length));
    const coordinates = (queries: Int32Array) => {
      for (let i = 0; i < queries.length; i++) block.set(queryAt(queries[i]), i * dimensions);
      return block;
    };
    return { order, coordinates };
  }

  /** Where the leaf starts that a query reaches by always taking the nearer centre. */
  private home(query: Float64Array): number {
    const { links, bounds } = this.parts;
    let node = 0;
    for (let child = links[0]; child > LEAF; child = links[node * LINK]) {
      this.space.keys(query, bounds, child, child + 2, this.keys, NO_LIMIT);
      node = child + +(this.keys[1] < this.keys[0]);
    }
    return links[node * LINK + 1];
  }

  protected search(coordinates: Float64Array, position: number, list: Shortlist): void {
    const { links, bounds, data, depth, dimensions } = this.parts;
    const { keys, space } = this;
    const query = coordinates.subarray(position * dimensions, (position + 1) * dimensions);
    list.reserveDepth(depth + 1);
    const { pendingNodes, pendingKeys } = list;
    pendingNodes[0] = 0;
    pendingKeys[0] = 0;

    for (let pending = 1; pending > 0; ) {
      if (pendingKeys[--pending] > list.bound) continue;
      const node = pendingNodes[pending];
      const child = links[node * LINK];
      const start = links[node * LINK + 1];
      const end = links[node * LINK + 2];
      if (child > LEAF) {
        space.keys(query, bounds, child, child + 2, keys, NO_LIMIT);
        // The nearer centre goes on top.
        const nearer = +(keys[1] < keys[0]);
        pending = this.postpone(child, 1 - nearer, list, pending);
        pending = this.postpone(child, nearer, list, pending);
      } else if (child === LEAF) {
        // With no bound yet the sieve stops nothing, so a first leaf goes in growing runs, each tightening the bound.
        let run = list.bound === Infinity ? GROUP : end - start;
        for (let from = start; from < end; from += run, run = from - start) {
          this.scan(query, node, from, Math.min(from + run, end), list);
        }
      } else {
        space.keys(query, data, start, start + 1, keys, NO_LIMIT);
        list.offerStack(keys[0], start, end);
      }
    }
  }

  /** Offers the list the positions `from..to` of a leaf. */
  private scan(query: Float64Array, leaf: number, from: number, to: number, list: Shortlist): void {
    const { keys, limit, space, sieve } = this;
    const { data } = this.parts;
    const { bound } = list;
    limit[0] = bound;
    const passed = sieve === undefined ? to - from : sieve.sift(query, leaf, from, to, limit);
    if (passed === 0) return;
    list.reserve(passed);
    const { keys: candidateKeys, positions } = list;
    let { count } = list;
    const isWhole = sieve === undefined || passed === to - from;
    if (isWhole) space.keys(query, data, from, to, keys, limit);
    for (let i = 0; i < passed; i++) {
      const position = isWhole ? from + i : sieve.passed[i];
      if (!isWhole) space.keys(query, data, position, position + 1, keys, limit);
      const key = keys[isWhole ? i : 0];
      candidateKeys[count] = key;
      positions[count] = position;
      count += +(key <= bound);
    }
    if (count > list.count) list.accept(count);
  }

  /** Puts one child of a pair on the pending stack, unless its ball is out of range. Returns the stack's height. */
  private postpone(pair: number, side: number, list: Shortlist, pending: number): number {
    const { isSquared } = this.space;
    const toCentre = isSquared ? Math.sqrt(this.keys[side]) : this.keys[side];
    const radius = this.parts.radii[pair + side];
    const reach = radius + (toCentre + radius) * ROUNDING + UNDERFLOW;
    const farthest = toCentre + reach;
    if ((isSquared ? farthest * farthest : farthest) < list.floor) return pending;
    const nearest = toCentre > reach ? toCentre - reach : 0;
    list.pendingNodes[pending] = pair + side;
    list.pendingKeys[pending] = isSquared ? nearest * nearest : nearest;
    return pending + 1;
  }
}
