// Makes tables that can be searched, without keeping requests waiting.
import type { Piscina } from 'piscina';
import { firstWhere, type List, sortByKey } from '../core/arrays.ts';
import { runToEnd } from '../core/scheduler.ts';
import { forEach, forEachWeighed, type Steps, strides } from '../core/steps.ts';
import { allRows } from '../search/nodes.ts';
import type { SearchIndex } from '../search/search-index.ts';
import { TableBuilder } from '../table/builder.ts';
import { type Item, workOf, workOfVertices } from '../table/item.ts';
import type { PlaceGeometry } from '../table/places.ts';
import type { RowSet } from '../table/row-set.ts';
import type { Table } from '../table/table.ts';
import { Texts } from '../table/texts.ts';
import type { VectorGeometry } from '../table/vectors.ts';
import { BallTree } from '../vector/ball-tree.ts';

/** Up to this many places, a tree is built in about a millisecond. */
const MOST_BUILT_HERE = 8192;
/** Where there are shapes, each row and each vertex takes as long as this many places. */
const VERTEX_COST = 8;
/** From this many stored rows, building the tree beside the index of ids repays a worker's start. */
const FEWEST_BUILT_IN_PARALLEL = 2_000_000;
let workers: Promise<Piscina> | undefined;

async function startWorkers(): Promise<Piscina> {
  const { Piscina } = await import('piscina');
  const filename = new URL('../../dist/collection/build-worker.js', import.meta.url).href;
  // Two, so that a small tree never waits for a large one.
  return new Piscina({ filename, minThreads: 0, maxThreads: 2, idleTimeout: 30_000, execArgv: [] });
}

async function buildTree(places: PlaceGeometry): Promise<void> {
  const { points, size } = places;
  const copy = { lat: new Float64Array(size), lon: new Float64Array(size) };
  await runToEnd(
    strides(size, (from, to) => {
      for (const axis of ['lat', 'lon'] as const) copy[axis].set(points[axis].subarray(from, to), from);
    }),
  );
  const shapes = await runToEnd(places.shapes.clone());
  const parts = { metric: places.metric, points: copy, heights: new Float64Array(0), shapes };
  const transferList = [copy.lat.buffer, copy.lon.buffer, ...shapes.buffers] as never;
  workers ??= startWorkers();
  places.useTree(await (await workers).run(parts, { transferList }));
}

/** The index of some places that belong to no table. */
export async function indexPlaces(places: PlaceGeometry): Promise<SearchIndex> {
  if (places.size > MOST_BUILT_HERE) await buildTree(places);
  return places.index;
}

/** The index of some vectors that belong to no table. Their array passes to the thread that builds it. */
export async function indexVectors({ points, metric, scale }: VectorGeometry): Promise<SearchIndex> {
  if (points.data.length <= MOST_BUILT_HERE) return BallTree.from(points, { metric, scale });
  workers ??= startWorkers();
  const transferList = [points.data.buffer] as never;
  return BallTree.load(await (await workers).run({ points, metric, scale }, { transferList }));
}

/** Builds the index of a complete table, and that of its ids. While nothing is served yet, `isIdle`, it may take this thread. */
export async function indexTable(table: Table, isIdle = false): Promise<Table> {
  const { geometry, ids } = table;
  const hasManyIds = ids instanceof Texts && table.history !== undefined && table.size >= FEWEST_BUILT_IN_PARALLEL;
  const cost = geometry.shapeCount === 0 ? table.size : VERTEX_COST * (table.size + table.vertices());
  const isHere = (isIdle && !hasManyIds) || cost <= MOST_BUILT_HERE || geometry.dimensions !== undefined;
  await Promise.all([
    isHere ? geometry.index : buildTree(geometry as PlaceGeometry),
    ids instanceof Texts && runToEnd(ids.prepareFind()),
  ]);
  return table;
}

/** The positions `0..count` in order of rank. */
export function* byRank(count: number, rankAt: (position: number) => number): Steps<Int32Array> {
  const ranks = new Float64Array(count);
  let isSorted = true;
  yield* forEach(count, (at) => {
    ranks[at] = rankAt(at);
    if (at > 0 && ranks[at] < ranks[at - 1]) isSorted = false;
  });
  const order = allRows(count);
  if (!isSorted) yield* sortByKey(ranks, order);
  return order;
}

/** An indexed table of items that are in order of rank. */
export async function indexItems(items: List<Item>, like?: Table): Promise<Table> {
  return indexTable(await runToEnd(tableOfItems(items, like)));
}

/** The same, with no index. */
export function* tableOfItems(items: List<Item>, like?: Table): Steps<Table> {
  const builder = new TableBuilder(like);
  builder.reserve(items.length, []);
  yield* forEachWeighed(items.length, (at) => {
    const item = items.at(at) as Item;
    builder.push(item);
    return workOf(item);
  });
  builder.seal();
  return builder.table;
}

/** Goes through a table in order of rank. */
interface Cursor {
  at: number;
  /** Infinity at the end. */
  rank: number;
  removed: RowSet;
  rowAt(at: number): number;
  rankAt(at: number): number;
  copy(row: number): void;
  table: Table;
}

/** One table, in order of rank, of the rows of several that are still stored. The largest comes first. */
export function* mergeTables(sources: readonly { table: Table; size: number; removed: RowSet }[]): Steps<Table> {
  const builder = new TableBuilder(sources[0].table);
  builder.reserve(
    sources.reduce((sum, { size, removed }) => sum + size - removed.size, 0),
    sources.map(({ table }) => table),
  );
  const cursors: Cursor[] = [];
  for (const { table, size, removed } of sources) {
    const order = table.geometry.recent ? yield* byRank(size, (row) => table.rank(row)) : undefined;
    const rowAt = (at: number) => (order ? order[at] : at);
    const rankAt = (at: number) => (at < size ? table.rank(rowAt(at)) : Infinity);
    cursors.push({ at: 0, rank: rankAt(0), removed, rowAt, rankAt, copy: builder.copier(table), table });
    yield;
  }
  const copyNext = () => {
    let lowest = cursors[0];
    for (let at = 1; at < cursors.length; at++) if (cursors[at].rank < lowest.rank) lowest = cursors[at];
    const row = lowest.rowAt(lowest.at++);
    if (!lowest.removed.has(row)) lowest.copy(row);
    lowest.rank = lowest.rankAt(lowest.at);
    return workOfVertices(lowest.table.vertices(row));
  };
  yield* forEachWeighed(
    sources.reduce((sum, { size }) => sum + size, 0),
    copyNext,
  );
  builder.seal();
  return builder.table;
}

/** The row of a rank that a table in order of rank holds. */
export const rowOfRank = (table: Table, rank: number) => firstWhere(0, table.size, (row) => table.rank(row) >= rank);
