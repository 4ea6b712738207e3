// A piece's queries are answered in runs, short enough that their answers fit in memory. One query may have a million.
import type { Points } from '../table/geometry.ts';
import { type JobAnswers, widthOf } from './answers.ts';
import type { PlaceSearch, QueryBatch } from './places.ts';
import type { JobQuestion } from './question.ts';

/** A run should hold about this many neighbors or results. */
const HELD_PER_RUN = 400_000;
/** Where a query may have any number of neighbors, runs start this short, and grow as they turn out to be light. */
const FIRST_LENGTH = 16;
const GROWTH = 4;
/** The room that is made for a list of neighbors before any is found. */
const ROOM_PER_LIST = 32;

function slicePoints(points: Points, from: number, to: number): Points {
  if ('data' in points)
    return { data: points.data.slice(from * points.dimensions, to * points.dimensions), dimensions: points.dimensions };
  const some = { lat: points.lat.slice(from, to), lon: points.lon.slice(from, to) };
  const shapes = new Map();
  for (let query = from; points.shapes && query < to; query++)
    if (points.shapes.has(query)) shapes.set(query - from, points.shapes.get(query));
  return shapes.size > 0 ? { ...some, shapes } : some;
}

function slice(batch: QueryBatch, from: number, to: number): QueryBatch {
  if (to - from === batch.count) return batch;
  const { points, except, cells } = batch;
  return {
    points: slicePoints(points, from, to),
    count: to - from,
    except: except?.subarray(from, to),
    cells: cells && new Map(Array.from(cells, ([name, values]) => [name, values.slice(from, to)])),
  };
}

export class Runs {
  /** Whether only the search can tell how much a query holds. */
  private readonly isOpenEnded: boolean;
  private readonly longest: number;
  private length: number;

  constructor(
    private readonly places: PlaceSearch,
    question: JobQuestion,
  ) {
    const { kind, k, groups, shareLabels } = question;
    // One table's votes, means and sums in a range are tallied as they are found.
    const holdsNeighbors = kind === 'nearest' || (kind === 'summarize' && k < Infinity) || places.table === undefined;
    const neighbors = k === Infinity ? ROOM_PER_LIST : Math.min(k, places.table?.size ?? k);
    const lists = kind === 'nearest' && k < Infinity ? (groups?.length ?? 1) : widthOf(question);
    const held = Math.max(1, holdsNeighbors ? neighbors : 0, Math.min(k, shareLabels?.length ?? 0));
    this.isOpenEnded = holdsNeighbors && (k === Infinity || (kind === 'nearest' && question.ties === true));
    this.longest = Math.ceil(HELD_PER_RUN / (lists * held));
    this.length = this.isOpenEnded ? Math.min(FIRST_LENGTH, this.longest) : this.longest;
  }

  /** Answers the queries from `first` up to `end`, which is as far as it sees fit. */
  async answer(batch: QueryBatch, first: number): Promise<{ answers: JobAnswers; end: number }> {
    for (;;) {
      const count = Math.min(this.length, batch.count - first);
      const answers = await this.places.answer(slice(batch, first, first + count));
      if (answers === undefined) {
        this.length = Math.ceil(count / GROWTH ** 2);
        continue;
      }
      const held = this.isOpenEnded ? answers.counts.reduce((sum, found) => sum + found, 1) : 0;
      const fitting = Math.ceil((HELD_PER_RUN * count) / held);
      if (this.isOpenEnded && count > 0) this.length = Math.min(this.longest, GROWTH * this.length, fitting);
      return { answers, end: first + count };
    }
  }
}
