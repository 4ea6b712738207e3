// The k best rows so far, during one search.
//
// Trees compare *keys*: a cheap stand-in that rises with distance, such as a squared chord. Answers are ordered by the
// reported distance and then by row, and two unequal keys can round to one distance. So everything within SLACK of the
// k-th key stays on the list, and only `finish` decides.
//
// A tree appends a leaf's candidates to the scratch `keys` and `positions` without branching, then calls `accept`:
//
//   [ kept so far | just appended | free ]
//   0           count
import { firstWhere } from '../core/arrays.ts';
import type { SearchOptions } from './options.ts';
import { rank, rankAnswer, roughKth } from './rank.ts';
import * as shared from './scratch.ts';
import type { Mask } from './selection.ts';

const { scratch } = shared;

/** How a space turns its keys into the distances that it reports. */
export interface KeyScale {
  keyOf(distance: number): number;
  /** Writes the distance of `keys[i]` to `distances[i]`, for i in `from..to`. */
  measure(keys: Float64Array, distances: Float64Array, from: number, to: number): void;
}

/** A distance that is too dear to search by. It is always within two ratios of the one that the keys give. */
export interface Refinement {
  readonly leastRatio: number;
  readonly mostRatio: number;
  /** Moves to the `query`-th point of some coordinates. */
  from(coordinates: Float64Array, query: number): void;
  distanceTo(row: number, key: number): number;
}

/** Far more than the few roundings between a key and its distance. */
const SLACK = 1 + 2 ** -40;
/** Subnormal keys round by a fixed step, which no factor covers. */
const TINY = 2 ** -1000;
/** Up to this k each candidate is inserted as it comes; above it they pile up and are culled now and then. */
const INSERTED_K = 12;
/** How many candidates may tie with the k-th before the ties are settled by row. */
const SPARE_TIES = 32;

const NO_ROWS = new Int32Array(0);

/** Past every key that could be reported as the same distance. */
const widen = (key: number) => key * SLACK + TINY;
/** Exported under a second name, because V8 reads even a module's own exports from memory. */
export const widenKey = widen;

export class Shortlist {
  count = 0;
  k = 0;
  /** No row with a larger key can be in the answer. */
  bound = Infinity;
  /** The bound that each search starts with. */
  reach = Infinity;
  /** No row with a smaller key can be in the answer. */
  floor = 0;
  /** How many of the first `positions` are known to qualify, because they answered the same question last time. */
  previousNeighbors = 0;
  /** Only the nearest row is wanted and none can be refused, so a tree may replace the list with a clear winner. */
  wantsOne = false;
  /** Every row that is as near as the k-th is in the answer. */
  keepsTies = false;
  /** Whether a row within the bound may yet be refused. */
  mayRefuse = false;
  /** The list applies it, but an engine may also use it to propose fewer rows. */
  filter: ((row: number) => boolean) | undefined = undefined;
  /** A tree may skip a node whose positions are all left out. */
  mask: Mask | undefined = undefined;

  /** With it, the list keeps every candidate that could rank among the k by this distance, and reports that. */
  refinement: Refinement | undefined = undefined;

  private scale!: KeyScale;
  /** What the k-th key is multiplied by before it bounds the search. It is 1 without a refinement. */
  private stretch = 1;
  /** Up to this key, a row may be too near. */
  private nearKey = 0;
  private rowAt!: Int32Array;
  private maxDistance = Infinity;
  private minDistance = 0;
  /** Rows at exactly `minDistance` must be past this one. */
  private afterRow = -1;
  private cullAt = 0;
  private isInserted = false;

  /** Sets the question. It holds for every search until the next call. */
  ask(
    scale: KeyScale,
    rowAt: Int32Array,
    k: number,
    options: SearchOptions,
    mask?: Mask,
    refinement?: Refinement,
  ): void {
    const { maxDistance = Infinity, minDistance = 0, filter, after, ties = false } = options;
    const isPaging = after !== undefined && after.distance >= minDistance;
    const leastRatio = refinement ? refinement.leastRatio : 1;
    const mostRatio = refinement ? refinement.mostRatio : 1;
    this.scale = scale;
    this.refinement = refinement;
    this.stretch = (mostRatio / leastRatio) * (mostRatio / leastRatio);
    this.rowAt = rowAt;
    this.k = k;
    this.count = 0;
    this.filter = filter;
    this.mask = mask;
    this.maxDistance = maxDistance;
    this.minDistance = isPaging ? after.distance : minDistance;
    this.afterRow = isPaging ? after.index : -1;
    this.reach = maxDistance === Infinity ? Infinity : widen(scale.keyOf(maxDistance / leastRatio));
    this.floor = this.minDistance === 0 ? 0 : scale.keyOf(this.minDistance / mostRatio) / SLACK - TINY;
    this.nearKey = widen(this.minDistance === 0 ? 0 : scale.keyOf(this.minDistance / leastRatio));
    this.mayRefuse = filter !== undefined || isPaging || minDistance > 0 || mask !== undefined;
    this.keepsTies = ties;
    this.isInserted = k <= INSERTED_K && refinement === undefined;
    this.wantsOne = k === 1 && !this.mayRefuse && refinement === undefined;
  }

  /** Whether only rows at the distance 0 are wanted. */
  get isAtPlaceOnly(): boolean {
    return this.maxDistance === 0;
  }

  /** Lets go of the index and the filter, which an idle list would otherwise keep in memory. */
  forget(): void {
    this.rowAt = NO_ROWS;
    this.filter = undefined;
    this.mask = undefined;
    this.refinement = undefined;
  }

  /** Starts a search. */
  clear(): void {
    const stillQualify = this.minDistance === 0 && this.afterRow < 0 && this.mask?.isChanging !== true;
    this.previousNeighbors = stillQualify && this.count >= this.k ? this.k : 0;
    this.count = 0;
    this.bound = this.reach;
    this.cullAt = this.k;
  }

  /** Takes the largest key of the `previousNeighbors`. In a sorted batch they lie near, so this is a tight first bound. */
  startWithin(key: number): void {
    if (widen(key * this.stretch) < this.bound) this.bound = widen(key * this.stretch);
    this.cullAt = 2 * this.k;
  }

  /** Makes room for a walk down a tree of this depth. */
  reserveDepth(depth: number): void {
    if (scratch.pendingNodes.length <= depth) shared.growPending(depth + 1);
  }

  /** Makes room to append this many. It may replace `keys` and `positions`. */
  reserve(more: number): void {
    if (this.count + more > scratch.keys.length) shared.growList(2 * (this.count + more));
  }

  /** Takes in the candidates that were appended up to slot `end`. */
  accept(end: number): void {
    this.keep(this.mayRefuse ? this.sift(end) : end);
  }

  /** Offers one candidate. */
  offer(key: number, position: number): void {
    if (key > this.bound) return;
    this.reserve(1);
    scratch.keys[this.count] = key;
    scratch.positions[this.count] = position;
    this.accept(this.count + 1);
  }

  /** Offers a run of positions that share one key and whose rows rise, and stops after the k that could matter. */
  offerStack(key: number, from: number, to: number): void {
    if (key > this.bound || key < this.floor) return;
    const most = this.keepsTies ? to - from : Math.min(this.k, to - from);
    this.reserve(most);
    let end = this.count;
    scratch.keys[end] = key;
    scratch.positions[end] = from;
    this.measure(end, end + 1);
    const distance = scratch.distances[end];
    if (distance < this.minDistance) return;
    let next = distance === this.minDistance ? this.firstPastAfter(from, to) : from;
    for (const full = end + most; next < to && end < full; next++) {
      while (this.mask !== undefined && next < to && this.mask.next(next) > next) next = this.mask.next(next);
      if (next >= to) break;
      if (this.filter !== undefined && !this.filter(this.rowAt[next])) continue;
      scratch.keys[end] = key;
      scratch.positions[end++] = next;
    }
    this.keep(end);
  }

  /** Ends the search. Returns how many were found; they stand first in `rows` and `distances`, nearest first. */
  finish(): number {
    if (!this.isInserted) {
      if (this.count > 1.5 * this.k) this.cull();
      this.sort();
    }
    this.measure(0, this.count);
    return this.take(scratch.positions, scratch.distances, 0, this.count);
  }

  /** As `finish`, for `count` measured candidates from slot `from`, which are in order of key. */
  take(positions: Int32Array, measured: Float64Array, from: number, count: number): number {
    if (count > 1) return this.takeSeveral(positions, measured, from, count);
    // With no branch, since whether a place is in any polygon can't be predicted. A slot that isn't there is read as 0.
    const slot = from & -count;
    const distance = measured[slot];
    scratch.rows[0] = this.rowAt[positions[slot] & -count];
    scratch.distances[0] = distance;
    return count & +(distance <= this.maxDistance);
  }

  private takeSeveral(positions: Int32Array, measured: Float64Array, from: number, count: number): number {
    this.rankRows(positions, measured, from, count);
    let found = count < this.k ? count : this.k;
    while (this.keepsTies && found < count && scratch.distances[found] === scratch.distances[found - 1]) found++;
    while (found > 0 && scratch.distances[found - 1] > this.maxDistance) found--;
    return found;
  }

  /** Fills `distances` for the candidates in the slots `from..to`. */
  private measure(from: number, to: number): void {
    const { keys, positions, distances } = scratch;
    const { refinement } = this;
    if (refinement === undefined) this.scale.measure(keys, distances, from, to);
    else for (let i = from; i < to; i++) distances[i] = refinement.distanceTo(this.rowAt[positions[i]], keys[i]);
  }

  /** The first of the positions `from..to`, whose rows rise, that is past the previous page. */
  private firstPastAfter(from: number, to: number): number {
    return firstWhere(from, to, (position) => this.rowAt[position] > this.afterRow);
  }

  /** Drops the new candidates that are too near or that the filter refuses. */
  private sift(end: number): number {
    const { keys, positions, distances } = scratch;
    const { filter, floor, mask, nearKey } = this;
    let kept = this.count;
    for (let i = kept; i < end; i++) {
      const key = keys[i];
      if (key < floor || (mask !== undefined && mask.next(positions[i]) > positions[i])) continue;
      const row = this.rowAt[positions[i]];
      if (key <= nearKey) {
        this.measure(i, i + 1);
        if (distances[i] < this.minDistance || (distances[i] === this.minDistance && row <= this.afterRow)) continue;
      }
      if (filter !== undefined && !filter(row)) continue;
      keys[kept] = key;
      positions[kept++] = positions[i];
    }
    return kept;
  }

  private keep(end: number): void {
    if (this.isInserted) this.insert(end);
    else {
      this.count = end;
      if (end >= this.cullAt) this.cull();
    }
  }

  /** Moves each new candidate to its place in the sorted list. */
  private insert(end: number): void {
    const { keys, positions } = scratch;
    const { k } = this;
    let { count, bound } = this;
    for (let i = count; i < end; i++) {
      const key = keys[i];
      if (key > bound) continue;
      const position = positions[i];
      let slot = count++;
      for (; slot > 0 && keys[slot - 1] > key; slot--) {
        keys[slot] = keys[slot - 1];
        positions[slot] = positions[slot - 1];
      }
      keys[slot] = key;
      positions[slot] = position;
      if (count < k) continue;
      bound = widen(keys[k - 1]);
      while (keys[count - 1] > bound) count--;
    }
    this.bound = bound;
    this.cutTo(count);
  }

  /** Drops most of the pile that lies past the k-th, without sorting it. */
  private cull(): void {
    const { keys, positions } = scratch;
    const { k, count } = this;
    const bound = Math.min(this.bound, widen(roughKth(count, k) * this.stretch));
    let kept = 0;
    for (let i = 0; i < count; i++) {
      const key = keys[i];
      keys[kept] = key;
      positions[kept] = positions[i];
      kept = (kept + +(key <= bound)) | 0;
    }
    this.count = kept;
    this.bound = bound;
    if (kept > 1.5 * k || bound === Infinity) this.sort();
    this.cullAt = 2 * Math.max(k, this.keepsAll ? this.count : 0);
  }

  /** Sorts the pile by key, and drops what lies past the k-th. */
  private sort(): void {
    const { keys } = scratch;
    const { k, count } = this;
    rank(count);
    let kept = count;
    if (count >= k) {
      const bound = Math.min(this.bound, widen(keys[k - 1] * this.stretch));
      for (kept = k; kept < count && keys[kept] <= bound; ) kept++;
      this.bound = bound;
    }
    this.cutTo(kept);
  }

  /** Whether the list may hold any number of candidates past the k-th. */
  private get keepsAll(): boolean {
    return this.keepsTies || this.refinement !== undefined;
  }

  private cutTo(count: number): void {
    this.count = count;
    if (count > this.k + SPARE_TIES && !this.keepsAll) this.settleTies();
  }

  /** Keeps exactly the k that rank first, so that the list stays short however many rows are equally far. */
  private settleTies(): void {
    const { keys, positions, rows, distances } = scratch;
    const { count, k } = this;
    this.scale.measure(keys, distances, 0, count);
    this.rankRows(positions, distances, 0, count);
    const lastDistance = distances[k - 1];
    const lastRow = rows[k - 1];
    this.scale.measure(keys, distances, 0, count);
    let kept = 0;
    for (let i = 0; i < count; i++) {
      if (distances[i] > lastDistance || (distances[i] === lastDistance && this.rowAt[positions[i]] > lastRow))
        continue;
      keys[kept] = keys[i];
      positions[kept++] = positions[i];
    }
    this.count = kept;
  }

  /** Fills `rows` and `distances` from a sorted list, in the order of the answer. */
  private rankRows(positions: Int32Array, measured: Float64Array, from: number, count: number): void {
    const { rows, distances } = scratch;
    const { rowAt } = this;
    let isRising = true;
    for (let i = 0, before = -1; i < count; i++) {
      const distance = measured[(from + i) | 0];
      rows[i] = rowAt[positions[(from + i) | 0]];
      distances[i] = distance;
      if (distance <= before) isRising = false;
      before = distance;
    }
    if (!isRising) rankAnswer(count);
  }
}
