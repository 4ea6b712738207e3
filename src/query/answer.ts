// Finds each query's neighbors among one or more sources, and tallies them. Every search for the nearest ends up here.
import { withRoom } from '../core/arrays.ts';
import { formatCount } from '../core/counts.ts';
import { limitError } from '../core/errors.ts';
import { msg, option } from '../core/message.ts';
import { type Steps, strides } from '../core/steps.ts';
import type { Tally } from '../learn/tally.ts';
import { SIGNAL_NEIGHBORS } from '../learn/uncertainty/signals.ts';
import type { Visitor } from '../search/search-index.ts';
import { Neighbors } from './neighbors.ts';
import type { Queries } from './question.ts';

/** The rows that may answer: of a segment under the question's filter, or of a caller's own index. */
export interface Source<Point = unknown, Points = unknown> {
  /** It need not show a query any row that is farther than `reach` says at that time. */
  search(queries: Queries<Point, Points>, k: number, visit: Visitor, reach: (query: number) => number): Steps;
}

/** What is known of a source's rows, whatever the filter. */
export interface Rows {
  /** It has at most this many. */
  readonly size: number;
  /** Whether a query is shown all of its `k` nearest in one visit. Otherwise they come in any number of visits. */
  readonly visitsOnce: boolean;
  rankOf(row: number): number;
  /** A row's label code, or its value. */
  targetOf(row: number): number;
}

/** By answer. */
export interface Found {
  /** How many neighbors it has. */
  counts: Int32Array;
  /** The distance to the first; Infinity where there is none. */
  nearest: Float64Array;
  /** With `flagsMore`: 1 where `k` left out a row that is in range. */
  more?: Uint8Array;
  neighbors?: Neighbors;
}

export interface AnswerOptions {
  k: number;
  tally?: Tally;
  keepsNeighbors: boolean;
  /** Set if the sources also show every row that is as near as the k-th. Those are not tallied, but may make a tie. */
  hasTies?: boolean;
  /** Set if any query has a row to leave out. */
  hasExcept?: boolean;
  flagsMore?: boolean;
  /** The most neighbors to hold in all. */
  most?: number;
  /** The most neighbors of one answer. */
  mostEach?: number;
}

/** Which answer each of some queries is for. */
export type AnswerOf = (query: number) => number;

const FEWER_NEIGHBORS = msg`use a shorter range or a ${option('filter')}, or give a small ${option('k')}`;

export const tooMany = (what: string, most: number, cure = FEWER_NEIGHBORS) =>
  limitError(msg`The answer would take more than ${formatCount(most)} ${what}. Ask about fewer points, ${cure}.`);

/** For a search that nothing found so far can shorten. */
export const NO_REACH = () => Infinity;

/** Collects a number of answers, in any order, from any number of searches. */
export class Collector<Point, Points> implements Found {
  readonly counts: Int32Array;
  readonly nearest: Float64Array;
  readonly more: Uint8Array | undefined;
  /** With one source and nothing to keep, each query is tallied while its neighbors are still in the cache. */
  readonly neighbors: Neighbors | undefined;
  /** How many rows a search is asked for. */
  private readonly k: number;
  /** By answer, the rank of the row to leave out. */
  private readonly except: Float64Array | undefined;
  private targets = new Float64Array(0);
  private readonly mostEach: number;
  /** How many more neighbors the answers may have in all. */
  private room: number;

  constructor(
    private readonly rows: Rows[],
    count: number,
    private readonly options: AnswerOptions,
  ) {
    const { k, tally, keepsNeighbors, hasTies = false, hasExcept, flagsMore, most = Infinity } = options;
    let size = 0;
    for (const source of rows) size += source.size;
    this.room = most;
    this.mostEach = Math.min(most, options.mostEach ?? most);
    const wanted = Math.max(
      Math.min(k, this.mostEach + 1) + (flagsMore ? 1 : 0),
      tally?.signals ? SIGNAL_NEIGHBORS : 0,
    );
    this.k = Math.max(1, Math.min(wanted + (hasExcept ? 1 : 0), size));
    this.counts = new Int32Array(count);
    this.nearest = new Float64Array(count);
    this.more = flagsMore ? new Uint8Array(count) : undefined;
    const isDirect = tally && !keepsNeighbors && rows.length === 1 && rows[0].visitsOnce;
    this.except = hasExcept && !isDirect ? new Float64Array(count) : undefined;
    this.neighbors = isDirect ? undefined : new Neighbors(count, this.k, hasTies, (at, row) => rows[at].rankOf(row));
  }

  /** Searches the sources, one for each of the `rows`. */
  *gather(sources: Source<Point, Points>[], queries: Queries<Point, Points>, answerOf: AnswerOf): Steps {
    const { neighbors, k } = this;
    const { except } = queries;
    if (neighbors === undefined) {
      const visit: Visitor = (query, rows, distances, found) =>
        this.tallyNow(
          answerOf(query),
          rows,
          distances,
          except ? this.without(except[query], rows, distances, found) : found,
        );
      yield* sources[0].search(queries, k, visit, NO_REACH);
      return;
    }
    for (let query = 0; this.except && except && query < except.length; query++)
      this.except[answerOf(query)] = except[query];
    const { most = Infinity } = this.options;
    // The rows that are sought only to be left out again don't count.
    const room = most + this.counts.length * Math.max(0, k - Math.min(this.options.k, this.mostEach + 1));
    const reach = (query: number) => neighbors.reach(answerOf(query));
    for (let source = 0; source < sources.length; source++) {
      const visit: Visitor = (query, rows, distances, found) => {
        neighbors.merge(answerOf(query), source, rows, distances, found);
        if (neighbors.total > room) throw tooMany('neighbors', most);
      };
      yield* sources[source].search(queries, k, visit, reach);
    }
  }

  /** Call this once every answer has been gathered. */
  *conclude(): Steps<Found> {
    const { neighbors, counts, nearest, more } = this;
    if (neighbors && counts.length === 1) this.concludeOne(0, neighbors);
    else if (neighbors) {
      const run = (from: number, to: number) => {
        for (let answer = from; answer < to; answer++) this.concludeOne(answer, neighbors);
      };
      yield* strides(counts.length, run, Math.ceil(2048 / (1 + neighbors.total / counts.length)));
    }
    return { counts, nearest, more, neighbors };
  }

  private concludeOne(answer: number, neighbors: Neighbors): void {
    const { k, tally } = this.options;
    if (this.except) neighbors.leaveOut(answer, this.except[answer]);
    const found = neighbors.counts[answer];
    const tied = neighbors.cut(answer, k);
    const { sources, rows, distances } = neighbors;
    const first = neighbors.starts[answer];
    const count = tally ? Math.min(tied, k) : tied;
    this.record(answer, count, found, distances[first]);
    if (tally === undefined) return;
    neighbors.counts[answer] = count;
    const seen = tally.signals ? Math.max(tied, Math.min(found, SIGNAL_NEIGHBORS)) : tied;
    const targets = this.targetsFor(seen);
    for (let i = 0; i < seen; i++) targets[i] = this.rows[sources[first + i]].targetOf(rows[first + i]);
    tally.add(
      answer,
      targets,
      first ? rows.subarray(first) : rows,
      first ? distances.subarray(first) : distances,
      count,
    );
    if (tied > count) tally.addTies?.(answer, targets, tied);
    if (tally.signals) tally.addSignals(answer, targets, distances.subarray(first), seen);
  }

  private tallyNow(answer: number, rows: Int32Array, distances: Float64Array, found: number): void {
    const { k, hasTies, most = Infinity } = this.options;
    const tally = this.options.tally as Tally;
    const source = this.rows[0];
    const count = found < k ? found : k;
    if (count > most) throw tooMany('neighbors', most);
    let tied = count;
    while (hasTies && tied < found && distances[tied] === distances[count - 1]) tied++;
    const seen = tally.signals ? Math.max(tied, Math.min(found, SIGNAL_NEIGHBORS)) : tied;
    const targets = this.targetsFor(seen);
    for (let i = 0; i < seen; i++) targets[i] = source.targetOf(rows[i]);
    this.record(answer, count, found, distances[0]);
    tally.add(answer, targets, rows, distances, count);
    if (tied > count) tally.addTies?.(answer, targets, tied);
    if (tally.signals) tally.addSignals(answer, targets, distances, seen);
  }

  private record(answer: number, count: number, found: number, nearest: number): void {
    this.room -= count;
    if (count > this.mostEach) throw tooMany('neighbors of one point', this.mostEach);
    if (this.room < 0) throw tooMany('neighbors', this.options.most as number);
    this.counts[answer] = count;
    this.nearest[answer] = count > 0 ? nearest : Infinity;
    if (this.more) this.more[answer] = +(found > count);
  }

  private targetsFor(count: number): Float64Array {
    if (count > this.targets.length) this.targets = withRoom(this.targets, count);
    return this.targets;
  }

  /** Takes the row of a rank out of a visit's arrays, and returns how many remain. */
  private without(rank: number, rows: Int32Array, distances: Float64Array, found: number): number {
    let kept = 0;
    for (let i = 0; i < found; i++) {
      if (this.rows[0].rankOf(rows[i]) === rank) continue;
      rows[kept] = rows[i];
      distances[kept++] = distances[i];
    }
    return kept;
  }
}
