// Finds each query's neighbors among one or more sources, and tallies them. Every question ends up here.
import { withRoom } from '../core/arrays.ts';
import { type Steps, strides } from '../core/steps.ts';
import type { Tally } from '../learn/tally.ts';
import type { Visitor } from '../search/search-index.ts';
import { Neighbors } from './neighbors.ts';
import { countOf, type Queries } from './question.ts';

/** Rows that may answer a question: a segment under the question's filter, or a caller's own index. */
export interface Source<Point = unknown, Points = unknown> {
  /** It has at most this many. */
  readonly size: number;
  /** Whether it shows each query all of its `k` nearest in one visit. Otherwise they come in any number of visits. */
  readonly visitsOnce: boolean;
  rankOf(row: number): number;
  /** A row's label code, or its value. */
  targetOf(row: number): number;
  /** It need not show a query any row that is farther than `reach` says at that time. */
  search(queries: Queries<Point, Points>, k: number, visit: Visitor, reach: (query: number) => number): Steps;
}

/** By query. */
export interface Found {
  /** How many neighbors it has. */
  counts: Int32Array;
  /** The distance to the first; Infinity where there is none. */
  nearest: Float64Array;
  neighbors?: Neighbors;
}

const NO_REACH = () => Infinity;

export interface AnswerOptions {
  tally?: Tally;
  keepsNeighbors: boolean;
  /** Set if the sources also show every row that is as near as the k-th. Those are not tallied, but may make a tie. */
  hasTies?: boolean;
}

export function* answer<Point, Points>(
  sources: Source<Point, Points>[],
  queries: Queries<Point, Points>,
  wanted: number,
  { tally, keepsNeighbors, hasTies = false }: AnswerOptions,
): Steps<Found> {
  const count = countOf(queries);
  const { except } = queries;
  const k = Math.max(
    1,
    Math.min(
      wanted + (except ? 1 : 0),
      sources.reduce((sum, { size }) => sum + size, 0),
    ),
  );
  const nearest = new Float64Array(count);
  let targets = new Float64Array(0);

  // With one source and nothing to keep, each query is tallied while its neighbors are still in the cache.
  if (tally && !keepsNeighbors && !except && sources.length === 1 && sources[0].visitsOnce) {
    const [source] = sources;
    const counts = new Int32Array(count);
    const visit: Visitor = (query, rows, distances, found) => {
      targets = withRoom(targets, found);
      for (let i = 0; i < found; i++) targets[i] = source.targetOf(rows[i]);
      counts[query] = found < wanted ? found : wanted;
      nearest[query] = found > 0 ? distances[0] : Infinity;
      tally.add(query, targets, rows, distances, counts[query]);
      if (found > wanted) tally.addTies?.(query, targets, found);
    };
    yield* source.search(queries, k, visit, NO_REACH);
    return { counts, nearest };
  }

  const neighbors = new Neighbors(count, k, hasTies, (source, row) => sources[source].rankOf(row));
  const reach = (query: number) => neighbors.reach(query);
  for (let source = 0; source < sources.length; source++) {
    const visit: Visitor = (query, rows, distances, found) => neighbors.merge(query, source, rows, distances, found);
    yield* sources[source].search(queries, k, visit, reach);
  }
  const { counts, rows, distances } = neighbors;
  const conclude = (from: number, to: number) => {
    for (let query = from; query < to; query++) {
      if (except) neighbors.leaveOut(query, except[query], wanted);
      const first = neighbors.starts[query];
      const found = counts[query];
      nearest[query] = found > 0 ? distances[first] : Infinity;
      if (tally === undefined) continue;
      targets = withRoom(targets, found);
      for (let i = 0; i < found; i++) targets[i] = sources[neighbors.sources[first + i]].targetOf(rows[first + i]);
      counts[query] = Math.min(found, wanted);
      tally.add(
        query,
        targets,
        first ? rows.subarray(first) : rows,
        first ? distances.subarray(first) : distances,
        counts[query],
      );
      if (found > wanted) tally.addTies?.(query, targets, found);
    }
  };
  if (count === 1) conclude(0, 1);
  else yield* strides(count, conclude, Math.ceil(2048 / k));
  return { counts, nearest, neighbors };
}
