// Learns a question's model of uncertainty from a collection's rows, without keeping requests waiting.
//
// The gaps that it learns across follow the order of a tree. So the tree holds only the rows that may vote, in order of
// rank, as the command's does, and the same items give the same model however they were written.
import { checkMemory } from '../core/memory.ts';
import { runToEnd } from '../core/scheduler.ts';
import { forEach, type Steps } from '../core/steps.ts';
import { LabelCodes } from '../learn/labels.ts';
import { checkPlaceCount, notFromShapes } from '../learn/uncertainty/trials.ts';
import type { UncertaintyModel } from '../learn/uncertainty/uncertainty.ts';
import { Matches } from '../query/matches.ts';
import type { Classify, Estimate } from '../query/question.ts';
import { bulkTargetReader, propertyFor } from '../query/targets.ts';
import { learnAmong, learnFrom } from '../query/uncertainty.ts';
import type { Geometry } from '../table/geometry.ts';
import { INDEX_BYTES_PER_ROW, PlaceGeometry } from '../table/places.ts';
import type { Segment } from '../table/segment.ts';
import { VectorGeometry } from '../table/vectors.ts';
import { byRank, indexPlaces, indexVectors } from './build.ts';
import { MODEL_LIMITS } from './limits.ts';

/** Among many voters, a segment's own tree will do if it has this share of them, and they are this share of its rows. */
const NEARLY_ALL = 0.95;
const MANY_VOTERS = 50_000;
/** What a voter takes beside its place in the index: its coordinates, its target and its rank, some of them twice. */
const BYTES_PER_VOTER = 60;
/** A vector is copied, and then held by the tree as it is built and as it is saved. */
const BYTES_PER_DIMENSION = 24;

/** The rows of a segment that may vote. */
export interface Voters {
  segment: Segment;
  rows: Int32Array;
}

export const countVoters = (voters: Voters[]) => voters.reduce((sum, { rows }) => sum + rows.length, 0);

export function* findVoters(segments: readonly Segment[], question: Classify | Estimate): Steps<Voters[]> {
  const voters: Voters[] = [];
  for (const segment of segments) {
    voters.push({ segment, rows: yield* (yield* Matches.of(segment, question.filter, question)).rows() });
  }
  return voters;
}

function canLearnInPlace({ segment: { table, size, gone }, rows }: Voters, count: number): boolean {
  const { recent, shapeCount } = table.geometry;
  if (recent || shapeCount > 0 || rows.length < size - gone.size) return false;
  return rows.length >= (count < MANY_VOTERS ? 1 : NEARLY_ALL) * Math.max(count, size);
}

/** Calls `visit` for each voter, with its segment's position and its own place in the order of rank. */
function* inOrderOfRank(voters: Voters[], visit: (source: number, row: number, slot: number) => void): Steps {
  const count = countVoters(voters);
  const [sources, allRows] = [new Int32Array(count), new Int32Array(count)];
  let filled = 0;
  for (const [source, { rows }] of voters.entries()) {
    yield* forEach(rows.length, (at) => {
      sources[filled] = source;
      allRows[filled++] = rows[at];
    });
  }
  const order = yield* byRank(count, (at) => voters[sources[at]].segment.table.rank(allRows[at]));
  yield* forEach(count, (slot) => visit(sources[order[slot]], allRows[order[slot]], slot));
}

/** Room for the voters' points, with what copies one in and what then builds their index. */
function newPoints(like: Geometry | undefined, count: number) {
  const need = count * (INDEX_BYTES_PER_ROW + BYTES_PER_VOTER + BYTES_PER_DIMENSION * (like?.dimensions ?? 0));
  checkMemory('learning uncertainty', { arrays: need }, 'Add a filter');
  if (like instanceof VectorGeometry) {
    const { dimensions, metric, scale } = like;
    const data = new Float64Array(count * dimensions);
    return {
      copy: (_: Geometry, row: number, slot: number) => data.set(like.point(row), slot * dimensions),
      index: () => indexVectors(new VectorGeometry({ data, dimensions }, metric, scale)),
    };
  }
  const [lat, lon] = [new Float64Array(count), new Float64Array(count)];
  return {
    copy(from: Geometry, row: number, slot: number) {
      const places = from as PlaceGeometry;
      if (places.shapes.has(row)) throw notFromShapes();
      lat[slot] = places.lat[row];
      lon[slot] = places.lon[row];
    },
    index: () => indexPlaces(new PlaceGeometry({ lat, lon })),
  };
}

/** Copies the voters' points and targets, in order of rank. */
function* gather(voters: Voters[], question: Classify | Estimate) {
  const tables = voters.map(({ segment }) => segment.table);
  const targets = new Float64Array(countVoters(voters));
  const points = newPoints(tables[0]?.geometry, targets.length);
  const labels = new LabelCodes<string>();
  const readers: ((row: number) => number)[] = [];
  for (const table of tables)
    readers.push(bulkTargetReader(yield* table.column(propertyFor(question)), question, labels));
  yield* inOrderOfRank(voters, (source, row, slot) => {
    points.copy(tables[source].geometry, row, slot);
    targets[slot] = readers[source](row);
  });
  return { points, targets };
}

export async function learnModel(voters: Voters[], question: Classify | Estimate): Promise<UncertaintyModel> {
  const count = countVoters(voters);
  const whole = voters.find((some) => canLearnInPlace(some, count));
  if (whole) return runToEnd(learnFrom(whole.segment, question, MODEL_LIMITS.voters));
  const { points, targets } = await runToEnd(gather(voters, question));
  checkPlaceCount(count);
  return runToEnd(learnAmong(await points.index(), targets, question, MODEL_LIMITS.voters));
}
