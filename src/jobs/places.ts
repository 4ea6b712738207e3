import { finish } from '../core/steps.ts';
import { GeoIndex } from '../geo/geo-index.ts';
import { prepare } from '../query/ask.ts';
import type { Geometry, Points } from '../table/geometry.ts';
import { segmentOf } from '../table/segment.ts';
import type { Table } from '../table/table.ts';
import type { JobAnswers, JobQuestion } from './answers.ts';
import { kindsOf, type PlaceKinds } from './shapes.ts';
import { findSwap, type Swap } from './swapped.ts';

/** Whoever answers a job's question: a table in this process, or the server that an upload was sent to. */
export interface PlaceSearch {
  /** Where there is one, worker threads can share it. */
  table?: Table;
  round: Geometry['round'];
  answer(points: Points, count: number): JobAnswers | Promise<JobAnswers>;
  kinds(): PlaceKinds | Promise<PlaceKinds>;
  findSwap(points: Points): Swap | undefined | Promise<Swap | undefined>;
}

export function swapBeside({ geometry }: Table, points: Points): Swap | undefined {
  if (!('lat' in points) || !('lat' in geometry.points)) return undefined;
  return findSwap(points, geometry.points, geometry.recent ? GeoIndex.from(geometry.points) : geometry.index);
}

export function placesIn(table: Table, question: JobQuestion): PlaceSearch {
  const answer = finish(prepare([segmentOf(table)], question));
  return {
    table,
    round: table.geometry.round,
    answer: (points, count) => finish(answer({ points, count })),
    kinds: () => finish(kindsOf([segmentOf(table)])),
    findSwap: (points) => swapBeside(table, points),
  };
}
