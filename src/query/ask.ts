// A table of places, a question, an answer. The command, a request, an upload and a catalog's caller all come here.
import type { Steps } from '../core/steps.ts';
import { LabelCodes } from '../learn/labels.ts';
import { marksTies } from '../learn/model.ts';
import { Means, Votes } from '../learn/tally.ts';
import type { Point, Points } from '../table/geometry.ts';
import type { Row, Segment } from '../table/segment.ts';
import type { Table } from '../table/table.ts';
import { answer, type Found } from './answer.ts';
import { countLabels } from './label-counts.ts';
import { Matches } from './matches.ts';
import { type Classify, countOf, type Queries, type Question } from './question.ts';
import { SegmentSource } from './segment-source.ts';
import { hasLiveShape } from './shapes.ts';
import { propertyFor, targetReader } from './targets.ts';

/** By column, with a slot for each query. */
export interface Answers extends Found {
  /** Those of `neighbors.sources`. */
  segments: readonly Segment[];
  votes?: Votes;
  /** By the codes in `votes`. */
  labels: readonly string[];
  means?: Means;
  /** The label's code, or the value, of a row of one of the segments. */
  targetOf(segment: number, row: number): number;
}

/** What a vote or an estimate keeps beside its result. */
export interface Details {
  neighbors?: boolean;
  shares?: boolean;
}

/** Answers one question about any number of points, all from the same moment. */
export type Answerer = (queries: Queries<Point, Points>, details?: Details) => Steps<Answers>;

const MOST_PREFETCHED = 256;
const NO_TARGET = () => Number.NaN;

/** Returns what a vote for each label is multiplied by, so that every label has the same weight in all. */
function* balance(segments: readonly Segment[], { label, filter }: Classify, { names }: LabelCodes<string>) {
  const parts = yield* countLabels(segments, label, filter);
  const factors: number[] = [];
  return (code: number) => {
    factors[code] ??= 1 / parts.reduce((sum, counts) => sum + (counts.get(names[code]) ?? 0), 0);
    return factors[code];
  };
}

/** Does once what all the points of a question share. */
export function* prepare(segments: readonly Segment[], question: Question): Steps<Answerer> {
  const target = question.kind === 'nearest' ? undefined : question;
  const labels = new LabelCodes<string>();
  const sources: SegmentSource[] = [];
  const hasTies = question.kind === 'classify' && marksTies(question.k, segments.some(hasLiveShape));
  for (const segment of segments) {
    const matches = yield* Matches.of(segment, question.filter, target);
    const targetOf = target
      ? targetReader(yield* segment.table.column(propertyFor(target)), target, labels)
      : NO_TARGET;
    sources.push(new SegmentSource(matches, question, targetOf, hasTies));
  }
  const isBalanced = question.kind === 'classify' && question.classWeights === 'balanced';
  const factorOf = isBalanced ? yield* balance(segments, question, labels) : undefined;

  const targetOf = (segment: number, row: number) => sources[segment].targetOf(row);

  return function* (queries, details = {}) {
    const count = countOf(queries);
    const votes =
      question.kind === 'classify'
        ? new Votes(count, {
            weights: question.weights,
            minConfidence: question.minConfidence,
            factorOf,
            keepsShares: details.shares,
          })
        : undefined;
    const means = question.kind === 'estimate' ? new Means(count, question.weights) : undefined;
    const options = { tally: votes ?? means, keepsNeighbors: details.neighbors === true, hasTies };
    const { counts, nearest, neighbors } = yield* answer(sources, queries, question.k, options);
    return { counts, nearest, neighbors, segments, votes, labels: labels.names, means, targetOf };
  };
}

export function* ask(
  segments: readonly Segment[],
  question: Question,
  queries: Queries<Point, Points>,
  details?: Details,
): Steps<Answers> {
  return yield* (yield* prepare(segments, question))(queries, details);
}

/** Brings the rows of a query's first neighbors into the cache, for a caller who is about to read them. */
export function prefetchNeighbors(
  { neighbors, counts, segments }: Answers,
  query: number,
  prefetch = (table: Table, row: number) => table.prefetch(row),
): void {
  const { starts, sources, rows } = neighbors as NonNullable<typeof neighbors>;
  const end = starts[query] + Math.min(counts[query], MOST_PREFETCHED);
  for (let slot = starts[query]; slot < end; slot++) prefetch(segments[sources[slot]].table, rows[slot]);
}

/** A query's neighbors, nearest first. The answers must have kept them. */
export function neighborsOf({ neighbors, counts, segments }: Answers, query: number): (Row & { distance: number })[] {
  const { starts, sources, rows, distances } = neighbors as NonNullable<typeof neighbors>;
  const found = new Array(counts[query]);
  for (let i = 0, slot = starts[query]; i < found.length; i++, slot++) {
    found[i] = { table: segments[sources[slot]].table, row: rows[slot], distance: distances[slot] };
  }
  return found;
}
