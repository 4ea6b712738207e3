import { InputError } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import { finish, type Steps } from '../core/steps.ts';
import { GeoIndex } from '../geo/geo-index.ts';
import { type Answerer, type Answers, prepare } from '../query/ask.ts';
import type { Geometry, Points } from '../table/geometry.ts';
import { segmentOf } from '../table/segment.ts';
import type { Table } from '../table/table.ts';
import type { JobAnswers } from './answers.ts';
import { type JobQuestion, toAsked } from './question.ts';
import { kindsOf, type PlaceKinds } from './shapes.ts';
import { findSwap, type Swap } from './swapped.ts';

/** Plain data. */
export interface QueryBatch {
  points: Points;
  count: number;
  /** For each, the row to leave out, or -1. */
  except?: Int32Array;
  /** By name, what `query.NAME` stands for with each. */
  cells?: Map<string, Json[]>;
}

/** Whoever answers a job's question: a table in this process, or the server that an upload was sent to. */
export interface PlaceSearch {
  /** Where there is one, worker threads can share it. */
  table?: Table;
  round: Geometry['round'];
  /** Undefined if the answers are too large to hold, and fewer queries should be asked at once. */
  answer(batch: QueryBatch): JobAnswers | undefined | Promise<JobAnswers | undefined>;
  kinds(): PlaceKinds | Promise<PlaceKinds>;
  findSwap(points: Points): Swap | undefined | Promise<Swap | undefined>;
}

/** The most neighbors that a run may hold, unless there are more places: one query must always fit. */
const MOST_NEIGHBORS = 1_000_000;

export function swapBeside({ geometry }: Table, points: Points): Swap | undefined {
  if (!('lat' in points) || !('lat' in geometry.points)) return undefined;
  return findSwap(points, geometry.points, geometry.recent ? GeoIndex.from(geometry.points) : geometry.index);
}

/** As `PlaceSearch.answer`. */
export function* answerBatch(
  answerer: Answerer,
  { countsCuts, shareLabels }: JobQuestion,
  { points, count, except, cells }: QueryBatch,
): Steps<Answers | undefined> {
  try {
    const queries = { points, count, except, cells: cells && ((at: number, name: string) => cells.get(name)?.[at]) };
    return yield* answerer(queries, { more: countsCuts, shares: shareLabels !== undefined });
  } catch (error) {
    if (count > 1 && error instanceof InputError && error.code === 'too-large') return undefined;
    throw error;
  }
}

export function placesIn(table: Table, question: JobQuestion): PlaceSearch {
  const limits = { mayBlock: true, neighbors: Math.max(MOST_NEIGHBORS, table.size) };
  const answerer = finish(prepare([segmentOf(table)], toAsked(question), limits));
  return {
    table,
    round: table.geometry.round,
    answer: (batch) => finish(answerBatch(answerer, question, batch)),
    kinds: () => finish(kindsOf([segmentOf(table)])),
    findSwap: (points) => swapBeside(table, points),
  };
}
