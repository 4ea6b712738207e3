import { newDoubles, withRoom } from '../core/arrays.ts';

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
    this.cut(query, kept, this.k);
  }

  /** Takes the row of this rank out of a query's neighbors, and keeps `k` of the others. */
  leaveOut(query: number, rank: number, k: number): void {
    const { sources, rows, distances } = this;
    const first = this.starts[query];
    const end = first + this.counts[query];
    let slot = first;
    while (slot < end && this.rankOf(sources[slot], rows[slot]) !== rank) slot++;
    if (slot < end) for (const column of [sources, rows, distances]) column.copyWithin(slot, slot + 1, end);
    this.cut(query, end - first - +(slot < end), k);
  }

  private cut(query: number, count: number, k: number): void {
    const first = this.starts[query];
    let kept = Math.min(count, k);
    while (this.keepsTies && kept < count && this.distances[first + kept] === this.distances[first + k - 1]) kept++;
    this.counts[query] = kept;
  }

  /** Gives a query new slots past all the others. One that has outgrown its first gets some to spare. */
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
