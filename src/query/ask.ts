// A table of places, a question, an answer. The command, a request, an upload and a catalog's caller all come here.
import { msg, option } from '../core/message.ts';
import { forEach, type Steps } from '../core/steps.ts';
import { Filter } from '../filter/filter.ts';
import { LabelCodes } from '../learn/labels.ts';
import { marksTies } from '../learn/model.ts';
import { type LabelTotals, Means, needsTotals, Votes, voteRulesOf } from '../learn/tally.ts';
import { type Uncertainty, uncertaintyOf } from '../learn/uncertainty/uncertainty.ts';
import type { Point, Points } from '../table/geometry.ts';
import type { Row, Segment } from '../table/segment.ts';
import type { Table } from '../table/table.ts';
import { Collector, type Found, type Rows, tooMany } from './answer.ts';
import { Cases } from './cases.ts';
import { typeComparisons } from './comparisons.ts';
import { Groups, MOST_GROUPS } from './groups.ts';
import { countLabels } from './label-counts.ts';
import type { Neighbors } from './neighbors.ts';
import { type Classify, countOf, type Queries, type Question, type Summarize } from './question.ts';
import { hasLiveShape } from './shapes.ts';
import { Summaries } from './summaries.ts';
import { RangeSummer } from './summarize.ts';
import { propertyFor, targetIn, targetReader } from './targets.ts';

/**
 * By column, with a slot for each answer. A query has one answer, or with `per` one for each group, at
 * `query × groups.length + group`. `nearest` always has one: the neighbors of all the groups, with their `ranks`.
 */
export interface Answers extends Found {
  /** Those of `neighbors.sources`. */
  segments: readonly Segment[];
  /** With `per`, the values that it found. */
  groups?: readonly string[];
  votes?: Votes;
  /** By the codes in `votes`. */
  labels: readonly string[];
  means?: Means;
  summaries?: Summaries;
  /** Given if the question has a `model`. */
  uncertainty?: Uncertainty;
  /** The label's code, or the value, of a row of one of the segments. */
  targetOf(segment: number, row: number): number;
}

export interface Details {
  /** What a vote or an estimate keeps beside its result. */
  neighbors?: boolean;
  shares?: boolean;
  /** Fill `more`, if the question has a `maxDistance` and a `k`, and keeps no ties. */
  more?: boolean;
}

export interface Limits {
  /** Set if nothing else waits for this thread, so that work which can't be paused may be done where it pays. */
  mayBlock?: boolean;
  /** The most values of `per`. */
  groups?: number;
  /** For one call: the most neighbors to hold, and the most pairs of a query and a group. */
  neighbors?: number;
  /** In place of `neighbors`, for those pairs. */
  pairs?: number;
  /** The most neighbors of one answer. Its search can't be paused. */
  neighborsEach?: number;
  /** For one call: the most rows that `summarize` visits one by one. */
  summed?: number;
}

/** Answers one question about any number of points, all from the same moment. */
export type Answerer = (queries: Queries, details?: Details) => Steps<Answers>;

const MOST_PREFETCHED = 256;
const NO_TARGET = () => Number.NaN;
/** Up to this many groups, a search for each is quicker than telling the rows of one search apart. */
const FEW_GROUPS = 32;
/** Indexes of the rows that pass a filter may hold this many times the places, and this many more. */
const ISOLATED = { times: 2, more: 1_000_000 };

function* labelTotals(segments: readonly Segment[], { label, filter }: Classify, { names }: LabelCodes<string>) {
  const parts = yield* countLabels(segments, label, filter?.fixed);
  const known: number[] = [];
  let total = 0;
  let seen = 0;
  for (const counts of parts) {
    for (const [name, count] of counts) {
      if (name !== null) total += count;
      if (++seen % 4096 === 0) yield;
    }
  }
  const of = (code: number) => {
    known[code] ??= parts.reduce((sum, counts) => sum + (counts.get(names[code]) ?? 0), 0);
    return known[code];
  };
  return { of, total };
}

function* rowsOf(segments: readonly Segment[], question: Question, labels: LabelCodes<string>): Steps<Rows[]> {
  const target = targetIn(question);
  const rows: Rows[] = [];
  for (const { table, size } of segments) {
    const targetOf = target ? targetReader(yield* table.column(propertyFor(target)), target, labels) : NO_TARGET;
    rows.push({ size, visitsOnce: table.geometry.recent === undefined, rankOf: (row) => table.rank(row), targetOf });
  }
  return rows;
}

/** Whether each group is searched by itself. Where every row in range is wanted, one search may serve them all. */
function isSplit({ kind, k }: Question, groups: Groups, mayBlock: boolean): boolean {
  if (k < Infinity || kind === 'classify' || kind === 'estimate') return true;
  return kind === 'summarize' && mayBlock && groups.values.length <= FEW_GROUPS;
}

function* summariesOf(segments: readonly Segment[], question: Summarize, neighbors: Neighbors): Steps<Summaries> {
  const { starts, counts, sources, rows, distances } = neighbors;
  const summaries = yield* Summaries.of(segments, question, counts.length);
  yield* forEach(counts.length, (answer) => {
    for (let slot = starts[answer]; slot < starts[answer] + counts[answer]; slot++) {
      summaries.add(answer, sources[slot], rows[slot], distances[slot]);
    }
  });
  return summaries;
}

/** Makes one answer of each query's `width`. */
function* joinGroups(found: Found, queries: number, width: number): Steps<Found> {
  const neighbors = yield* (found.neighbors as Neighbors).joined(queries, width);
  const { counts, starts, distances } = neighbors;
  const nearest = Float64Array.from(counts, (count, query) => (count > 0 ? distances[starts[query]] : Infinity));
  const { more: byGroup } = found;
  const more =
    byGroup && Uint8Array.from(counts, (_, query) => +byGroup.subarray(query * width, (query + 1) * width).includes(1));
  return { counts, nearest, more, neighbors };
}

/** What all the points of a question share. */
interface Shared extends Pick<Answers, 'segments' | 'targetOf'> {
  question: Question;
  limits: Limits;
  labels: LabelCodes<string>;
  rows: Rows[];
  groups: Groups | undefined;
  groupReaders: ((row: number) => number)[];
  split: boolean;
  hasTies: boolean;
  cases: Cases;
  totals: LabelTotals | undefined;
  width: number;
}

/** It stands outside `prepare`, since V8 makes a new prototype and map for each generator function that it creates. */
function* answer(shared: Shared, queries: Queries, details: Details): Steps<Answers> {
  const { segments, question, limits, labels, rows, groups, groupReaders, split, hasTies, cases } = shared;
  const { totals, width, targetOf } = shared;
  const { kind, k } = question;
  const { mayBlock = false, neighbors: most = Infinity, pairs = most } = limits;
  const count = countOf(queries) * width;
  if (count > pairs)
    throw tooMany('pairs of a point and a group', pairs, msg`or give ${option('per')} a property with fewer values`);
  let votes: Votes | undefined;
  let means: Means | undefined;
  let summaries: Summaries | undefined;
  let found: Found;
  if (kind === 'summarize' && k === Infinity) {
    summaries = yield* Summaries.of(segments, question, count);
    const options = {
      groupReaders: groups && !split ? groupReaders : undefined,
      width,
      mayBlock,
      most: limits.summed ?? Infinity,
    };
    const summer = new RangeSummer(summaries, question, options);
    yield* cases.forEach(queries, (sources, some, answerOf) => summer.gather(sources, some, answerOf));
    found = summaries;
  } else {
    if (kind === 'classify') votes = new Votes(count, voteRulesOf(question, totals, details.shares));
    else if (kind === 'estimate') means = new Means(count, question.weights, question.uncertainty);
    const isCut = question.maxDistance !== undefined && k < Infinity && !(kind === 'nearest' && hasTies);
    const collector = new Collector<Point, Points>(rows, count, {
      k,
      tally: votes ?? means,
      keepsNeighbors: details.neighbors === true,
      hasTies,
      hasExcept: queries.except !== undefined,
      flagsMore: details.more && isCut,
      most,
      mostEach: limits.neighborsEach,
    });
    yield* cases.forEach(queries, (sources, some, answerOf) => collector.gather(sources, some, answerOf));
    found = yield* collector.conclude();
    if (kind === 'summarize') summaries = yield* summariesOf(segments, question, found.neighbors as Neighbors);
  }
  if (kind === 'nearest' && groups) {
    if (split) found = yield* joinGroups(found, countOf(queries), width);
    yield* (found.neighbors as Neighbors).rankInGroups(groups.values.length, (at, row) => groupReaders[at](row));
  }
  const signals = (votes ?? means)?.signals;
  const uncertainty = signals && question.model && (yield* uncertaintyOf(question.model, signals));
  const { counts, nearest, more, neighbors } = found;
  return {
    counts,
    nearest,
    more,
    neighbors,
    segments,
    groups: groups?.values,
    votes,
    labels: labels.names,
    means,
    summaries,
    uncertainty,
    targetOf,
  };
}

function* withCellTypes(segments: readonly Segment[], question: Question): Steps<Question> {
  const { condition, cellTypes } = yield* typeComparisons(segments, (question.filter as Filter).condition);
  return { ...question, filter: new Filter(condition), cellTypes };
}

/** Does once what all the points of a question share. */
export function* prepare(segments: readonly Segment[], given: Question, limits: Limits = {}): Steps<Answerer> {
  const needsTypes = given.filter?.queryProperties.length && !given.cellTypes;
  const question = needsTypes ? yield* withCellTypes(segments, given) : given;
  const { kind, k, per, filter } = question;
  const { mayBlock = false } = limits;
  const labels = new LabelCodes<string>();
  const rows = yield* rowsOf(segments, question, labels);
  const groups =
    per === undefined ? undefined : yield* Groups.of(segments, per, filter?.fixed, limits.groups ?? MOST_GROUPS);
  const groupReaders: ((row: number) => number)[] = [];
  for (const { table } of groups ? segments : []) groupReaders.push(yield* (groups as Groups).reader(table));
  const split = groups !== undefined && isSplit(question, groups, mayBlock);
  const hasTies =
    kind === 'nearest' ? question.ties === true : kind === 'classify' && marksTies(k, segments.some(hasLiveShape));
  const indexBudget = mayBlock
    ? { rows: rows.reduce((sum, { size }) => sum + ISOLATED.times * size, ISOLATED.more) }
    : undefined;
  const cases = new Cases(segments, question, { groups, isSplit: split, keepsTies: hasTies, indexBudget });
  const totals =
    kind === 'classify' && needsTotals(question) ? yield* labelTotals(segments, question, labels) : undefined;
  const width = kind === 'nearest' ? cases.width : (groups?.values.length ?? 1);
  const targetOf = (segment: number, row: number) => rows[segment].targetOf(row);

  const shared = {
    segments,
    question,
    limits,
    labels,
    rows,
    groups,
    groupReaders,
    split,
    hasTies,
    cases,
    totals,
    width,
    targetOf,
  };
  return (queries, details = {}) => answer(shared, queries, details);
}

export function* ask(
  segments: readonly Segment[],
  question: Question,
  queries: Queries,
  details?: Details,
  limits?: Limits,
): Steps<Answers> {
  return yield* (yield* prepare(segments, question, limits))(queries, details);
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
