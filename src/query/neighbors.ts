import { newDoubles, sortByKey, withRoom } from '../core/arrays.ts';
import type { Steps } from '../core/steps.ts';

/** Room for this many neighbors a query is made at once. More is made as they are found. */
const USUAL_COUNT = 32;

/**
 * The `k` nearest rows of each query so far, among several sources, by distance and then by rank.
 * With `keepsTies`, also every row that is as near as the k-th.
 */
export class Neighbors {
  /** By query: its first slot, and how many it fills. */
  readonly starts: Int32Array;
  readonly counts: Int32Array;
  /** By slot. */
  sources: Int32Array;
  rows: Int32Array;
  distances: Float64Array;
  /** By query, how many slots it owns. */
  private readonly rooms: Int32Array;
  private slots = 0;
  /** How many neighbors there are in all. */
  total = 0;
  /** By slot, with `per`: how many of the query's neighbors in the same group come before it. */
  ranks: Int32Array | undefined = undefined;

  constructor(
    queries: number,
    private readonly k: number,
    private readonly keepsTies: boolean,
    private readonly rankOf: (source: number, row: number) => number,
  ) {
    const slots = queries * Math.min(k, USUAL_COUNT);
    this.starts = new Int32Array(queries);
    this.counts = new Int32Array(queries);
    this.rooms = new Int32Array(queries);
    this.sources = new Int32Array(slots);
    this.rows = new Int32Array(slots);
    this.distances = newDoubles(slots);
  }

  /** Nothing farther than this can join a query's neighbors. */
  reach(query: number): number {
    return this.counts[query] < this.k ? Infinity : this.distances[this.starts[query] + this.k - 1];
  }

  /** Merges in the first `count` rows of a list that is in order itself. It works from the far end, and so in place. */
  merge(query: number, source: number, added: Int32Array, addedDistances: Float64Array, count: number): void {
    const total = this.counts[query] + count;
    const kept = this.keepsTies ? total : Math.min(total, this.k);
    if (kept > this.rooms[query]) this.move(query, kept);
    const { sources, rows, distances } = this;
    const first = this.starts[query];
    let old = first + this.counts[query] - 1;
    for (let next = count - 1, slot = old + count; next >= 0; slot--) {
      const distance = addedDistances[next];
      const isOldLast =
        old >= first &&
        (distances[old] > distance ||
          (distances[old] === distance && this.rankOf(sources[old], rows[old]) > this.rankOf(source, added[next])));
      if (slot < first + kept) {
        sources[slot] = isOldLast ? sources[old] : source;
        rows[slot] = isOldLast ? rows[old] : added[next];
        distances[slot] = isOldLast ? distances[old] : distance;
      }
      if (isOldLast) old--;
      else next--;
    }
    this.total += kept - this.counts[query];
    this.counts[query] = kept;
    if (kept > this.k) this.cut(query, this.k);
  }

  /** Takes the row of this rank out of a query's neighbors. */
  leaveOut(query: number, rank: number): void {
    const { sources, rows, distances } = this;
    const end = this.starts[query] + this.counts[query];
    let slot = this.starts[query];
    while (slot < end && this.rankOf(sources[slot], rows[slot]) !== rank) slot++;
    if (slot === end) return;
    for (slot++; slot < end; slot++) {
      sources[slot - 1] = sources[slot];
      rows[slot - 1] = rows[slot];
      distances[slot - 1] = distances[slot];
    }
    this.counts[query]--;
    this.total--;
  }

  /** Keeps a query's first `k`, with their ties, and returns how many that is. */
  cut(query: number, k: number): number {
    const first = this.starts[query];
    const count = this.counts[query];
    let kept = Math.min(count, k);
    while (this.keepsTies && kept < count && this.distances[first + kept] === this.distances[first + k - 1]) kept++;
    this.total -= count - kept;
    this.counts[query] = kept;
    return kept;
  }

  /** The same neighbors, with those of every `width` lists in a row put together in one, in order. */
  *joined(queries: number, width: number): Steps<Neighbors> {
    const joined = new Neighbors(queries, 0, false, this.rankOf);
    const keys = new Float64Array(this.total);
    const slots = new Int32Array(this.total);
    const rankAt = (slot: number) => this.rankOf(this.sources[slot], this.rows[slot]);
    for (let query = 0, end = 0; query < queries; query++) {
      const first = end;
      for (let list = query * width; list < (query + 1) * width; list++) {
        for (let slot = this.starts[list]; slot < this.starts[list] + this.counts[list]; slot++) {
          keys[end] = this.distances[slot];
          slots[end++] = slot;
        }
      }
      yield* sortByKey(keys.subarray(first, end), slots.subarray(first, end));
      for (let from = first, to = first; from < end; from = to) {
        while (to < end && keys[to] === keys[from]) to++;
        if (to - from > 1) slots.subarray(from, to).sort((a, b) => rankAt(a) - rankAt(b));
      }
      joined.starts[query] = first;
      joined.counts[query] = end - first;
      if (query % 64 === 63) yield;
    }
    const [sources, rows] = [this.sources, this.rows].map((column) => slots.map((slot) => column[slot]));
    return Object.assign(joined, { sources, rows, distances: keys, total: this.total });
  }

  /** Fills `ranks`, given the group of each row, from 0 to `groups`. */
  *rankInGroups(groups: number, groupOf: (source: number, row: number) => number): Steps {
    const ranks = new Int32Array(this.rows.length);
    const seen = new Int32Array(groups);
    const seenBy = new Int32Array(groups).fill(-1);
    for (let query = 0, done = 0; query < this.counts.length; query++) {
      for (let slot = this.starts[query]; slot < this.starts[query] + this.counts[query]; slot++) {
        const group = groupOf(this.sources[slot], this.rows[slot]);
        if (seenBy[group] !== query) seen[group] = 0;
        seenBy[group] = query;
        ranks[slot] = seen[group]++;
        if (++done % 4096 === 0) yield;
      }
    }
    this.ranks = ranks;
  }

  /** Gives a query new slots past all the others. One that has been moved before gets extra room, so that it moves seldom. */
  private move(query: number, needed: number): void {
    const [from, to] = [this.starts[query], this.slots];
    const count = this.counts[query];
    this.rooms[query] = count === 0 ? needed : Math.max(needed, Math.min(2 * needed, this.k));
    this.starts[query] = to;
    this.slots += this.rooms[query];
    if (this.slots > this.rows.length) {
      this.sources = withRoom(this.sources, this.slots);
      this.rows = withRoom(this.rows, this.slots);
      this.distances = withRoom(this.distances, this.slots);
    }
    if (count > 0)
      for (const column of [this.sources, this.rows, this.distances]) column.copyWithin(to, from, from + count);
  }
}
