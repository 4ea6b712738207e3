// The k best rows so far, during one search.
//
// Trees compare *keys*: a cheap stand-in that rises with distance, such as a squared chord. Answers are ordered by the
// reported distance and then by row, and two unequal keys can round to one distance. So everything within SLACK of the
// k-th key stays on the list, and only `finish` decides.
//
// A tree appends a leaf's candidates to `keys` and `rows` without branching, then calls `accept`:
//
//   [ kept so far | just appended | free ]
//   0           count
import type { SearchOptions } from './options.ts';
import { rank } from './rank.ts';

/** How a space turns its keys into the distances that it reports. */
export interface Scale {
  keyOf(distance: number): number;
  /** Writes the distance of `keys[i]` to `distances[i]`, for i in `from..to`. */
  measure(keys: Float64Array, distances: Float64Array, from: number, to: number): void;
}

/** Far more than the few roundings between a key and its distance. */
const SLACK = 1 + 2 ** -40;
/** Subnormal keys round by a fixed step, which no factor covers. */
const TINY = 2 ** -1000;
/** Up to this k the list is kept sorted; above it, it is left unsorted and culled now and then. */
const SORTED_K = 24;
/** How many candidates may tie with the k-th before the ties are settled by row. */
const SPARE_TIES = 32;
const BUCKETS = 64;
const histogram = new Int32Array(BUCKETS + 1);

/** Past every key that could be reported as the same distance. */
function widen(key: number): number {
  return key * SLACK + TINY;
}

export class Shortlist {
  keys = new Float64Array(256);
  rows = new Int32Array(256);
  distances = new Float64Array(256);
  count = 0;
  k = 0;
  /** No row with a larger key can be in the answer. */
  bound = Infinity;
  /** No row with a smaller key can be in the answer. */
  floor = 0;
  /** A tree's nodes still to visit, and the least key that each could hold. */
  pendingNodes = new Int32Array(64);
  pendingKeys = new Float64Array(64);

  private scale!: Scale;
  private filter: ((row: number) => boolean) | undefined = undefined;
  private maxDistance = Infinity;
  private minDistance = 0;
  /** Rows at exactly `minDistance` must be past this one. */
  private afterRow = -1;
  private firstBound = Infinity;
  private isPicky = false;
  private cullAt = 0;

  /** Sets the question. It holds for every search until the next call. */
  ask(scale: Scale, k: number, { maxDistance = Infinity, minDistance = 0, filter, after }: SearchOptions): void {
    const isPaging = after !== undefined && after.distance >= minDistance;
    this.scale = scale;
    this.k = k;
    this.filter = filter;
    this.maxDistance = maxDistance;
    this.minDistance = isPaging ? after.distance : minDistance;
    this.afterRow = isPaging ? after.index : -1;
    this.firstBound = maxDistance === Infinity ? Infinity : widen(scale.keyOf(maxDistance));
    this.floor = this.minDistance === 0 ? 0 : scale.keyOf(this.minDistance) / SLACK - TINY;
    this.isPicky = filter !== undefined || isPaging || minDistance > 0;
  }

  /** Starts a search. */
  clear(): void {
    this.count = 0;
    this.bound = this.firstBound;
    this.cullAt = this.k;
  }

  /** Makes room for a walk down a tree of this depth. */
  reserveDepth(depth: number): void {
    if (this.pendingNodes.length > depth) return;
    this.pendingNodes = new Int32Array(depth + 1);
    this.pendingKeys = new Float64Array(depth + 1);
  }

  /** Makes room to append this many. It may replace `keys` and `rows`. */
  reserve(more: number): void {
    if (this.count + more > this.keys.length) this.grow(2 * (this.count + more));
  }

  /** Takes in the candidates that were appended up to slot `end`. */
  accept(end: number): void {
    this.keep(this.isPicky ? this.sift(end) : end);
  }

  /** Offers rows that share one key, in rising order, and stops after the k that could matter. */
  offerStack(key: number, rows: Int32Array, from: number, to: number): void {
    if (key > this.bound || key < this.floor) return;
    this.reserve(Math.min(this.k, to - from));
    let end = this.count;
    this.keys[end] = key;
    this.scale.measure(this.keys, this.distances, end, end + 1);
    const distance = this.distances[end];
    if (distance < this.minDistance) return;
    let next = distance === this.minDistance ? firstPast(this.afterRow, rows, from, to) : from;
    for (const full = end + this.k; next < to && end < full; next++) {
      if (this.filter !== undefined && !this.filter(rows[next])) continue;
      this.keys[end] = key;
      this.rows[end++] = rows[next];
    }
    this.keep(end);
  }

  /** Ends the search. Returns how many were found; they stand first in `rows` and `distances`, nearest first. */
  finish(): number {
    if (this.count > this.k + SPARE_TIES) this.cull(this.count);
    const { distances, count } = this;
    this.scale.measure(this.keys, distances, 0, count);
    if (count > 1) rank(distances, this.rows, 0, count);
    let found = count < this.k ? count : this.k;
    while (found > 0 && distances[found - 1] > this.maxDistance) found--;
    return found;
  }

  private keep(end: number): void {
    if (this.k <= SORTED_K) this.insert(end);
    else if (end >= this.cullAt) this.cull(end);
    else this.count = end;
  }

  /** Drops the new candidates that are too near or that the filter refuses. */
  private sift(end: number): number {
    const { keys, rows, distances, filter, floor } = this;
    const surelyFar = widen(widen(floor));
    let kept = this.count;
    for (let i = kept; i < end; i++) {
      const key = keys[i];
      const row = rows[i];
      if (key < floor) continue;
      if (key <= surelyFar) {
        this.scale.measure(keys, distances, i, i + 1);
        if (distances[i] < this.minDistance || (distances[i] === this.minDistance && row <= this.afterRow)) continue;
      }
      if (filter !== undefined && !filter(row)) continue;
      keys[kept] = key;
      rows[kept++] = row;
    }
    return kept;
  }

  /** For a small k: moves each new candidate to its place in the sorted list. */
  private insert(end: number): void {
    const { keys, rows, k } = this;
    let { count, bound } = this;
    for (let i = count; i < end; i++) {
      const key = keys[i];
      if (key > bound) continue;
      const row = rows[i];
      let slot = count++;
      for (; slot > 0 && keys[slot - 1] > key; slot--) {
        keys[slot] = keys[slot - 1];
        rows[slot] = rows[slot - 1];
      }
      keys[slot] = key;
      rows[slot] = row;
      if (count < k) continue;
      bound = widen(keys[k - 1]);
      while (keys[count - 1] > bound) count--;
    }
    this.count = count;
    this.bound = bound;
    if (count > k + SPARE_TIES) this.keepExactlyK();
  }

  /** For a large k: finds roughly the k-th key with a histogram, and drops all that lies past it. */
  private cull(end: number): void {
    const { keys, rows, k } = this;
    let least = Infinity;
    let most = 0;
    for (let i = 0; i < end; i++) {
      const key = keys[i];
      if (key < least) least = key;
      if (key > most) most = key;
    }
    let edge = most;
    const perUnit = BUCKETS / (most - least);
    if (perUnit < Infinity) {
      histogram.fill(0);
      for (let i = 0; i < end; i++) histogram[((keys[i] - least) * perUnit) | 0]++;
      let full = 0;
      for (let seen = 0; seen < k; full++) seen += histogram[full];
      if (full < BUCKETS) edge = (least + full / perUnit) * SLACK;
    }
    const bound = widen(edge);
    let kept = 0;
    for (let i = 0; i < end; i++) {
      const key = keys[i];
      keys[kept] = key;
      rows[kept] = rows[i];
      kept += +(key <= bound);
    }
    this.count = kept;
    if (bound < this.bound) this.bound = bound;
    if (kept > k + (k >> 1) + SPARE_TIES) this.keepExactlyK();
    this.cullAt = this.count + (k >> 1);
  }

  /** Settles ties by distance and row, which keeps the list short however many rows are equally far. */
  private keepExactlyK(): void {
    const { keys, rows, distances, count, k } = this;
    this.scale.measure(keys, distances, 0, count);
    const rankedDistances = distances.slice(0, count);
    const rankedRows = rows.slice(0, count);
    rank(rankedDistances, rankedRows, 0, count);
    const lastDistance = rankedDistances[k - 1];
    const lastRow = rankedRows[k - 1];
    let kept = 0;
    let most = 0;
    for (let i = 0; i < count; i++) {
      if (distances[i] > lastDistance || (distances[i] === lastDistance && rows[i] > lastRow)) continue;
      most = Math.max(most, keys[i]);
      keys[kept] = keys[i];
      rows[kept++] = rows[i];
    }
    this.count = kept;
    this.bound = Math.min(this.bound, widen(most));
  }

  private grow(capacity: number): void {
    const { keys, rows } = this;
    this.keys = new Float64Array(capacity);
    this.rows = new Int32Array(capacity);
    this.distances = new Float64Array(capacity);
    this.keys.set(keys);
    this.rows.set(rows);
  }
}

/** The first slot in `from..to` whose row is past `row`, where the rows rise. */
function firstPast(row: number, rows: Int32Array, from: number, to: number): number {
  let low = from;
  for (let high = to; low < high; ) {
    const middle = (low + high) >>> 1;
    if (rows[middle] > row) high = middle;
    else low = middle + 1;
  }
  return low;
}
