// Sums up the rows in range of each query, or in a box, without keeping them.
import { firstWhere } from '../core/arrays.ts';
import { forEach, type Steps, strides } from '../core/steps.ts';
import { GeoIndex } from '../geo/geo-index.ts';
import { markOmitted, type Omitted, RangeTotals, type TreeColumn, treeColumn } from '../geo/totals.ts';
import { LINK } from '../search/nodes.ts';
import { BLOCK, type Visitor } from '../search/search-index.ts';
import { RowSet } from '../table/row-set.ts';
import type { Segment } from '../table/segment.ts';
import type { Table } from '../table/table.ts';
import { type AnswerOf, NO_REACH, tooMany } from './answer.ts';
import { Groups, MOST_GROUPS, NO_GROUP } from './groups.ts';
import { type ListQuery, rowsListed } from './list.ts';
import { countOf, hasShapes, type Queries, type Summarize } from './question.ts';
import { batchFor, type MatchingTable, type SegmentSource } from './segment-source.ts';
import { Summaries } from './summaries.ts';

/** Where rows have to be visited, they are taken this many at a time, since a search can't be paused. */
const PAGE = 2048;
const QUERIES_PER_STEP = 64;

const treeColumns = new WeakMap<Table, Map<string, TreeColumn>>();

const marked = new WeakMap<Table, { gone: RowSet; nodes: Uint8Array }>();

/** Rows never come back, so marks are only added, and those of a later moment serve an earlier one too. */
function* omittedOf(table: Table, gone: RowSet): Steps<Omitted> {
  const index = table.geometry.index as GeoIndex;
  const tree = index.treeParts;
  const known = marked.get(table) ?? { gone: RowSet.EMPTY, nodes: new Uint8Array(tree.links.length / LINK) };
  marked.set(table, known);
  const positions = yield* index.positions();
  const since = gone.minus(known.gone);
  yield* forEach(since.length, (at) => markOmitted(tree, known.nodes, positions[since[at]]));
  if (gone.size > known.gone.size) known.gone = gone;
  return { has: (row) => gone.has(row), nodes: known.nodes };
}

export interface RangeOptions {
  /** By segment, a row's group, if the sources mix the groups. Each query then has `width` answers. */
  groupReaders?: ((row: number) => number)[];
  width: number;
  mayBlock: boolean;
  /** The most rows to visit one by one. */
  most: number;
}

export class RangeSummer {
  private visited = 0;

  constructor(
    private readonly summaries: Summaries,
    private readonly question: Summarize,
    private readonly options: RangeOptions,
  ) {}

  *gather(sources: SegmentSource[], queries: Queries, answerOf: AnswerOf): Steps {
    const hasTotals =
      this.options.groupReaders === undefined && this.question.metric !== 'geodesic' && !hasShapes(queries);
    for (const [segment, source] of sources.entries()) {
      const part = hasTotals ? yield* source.unfiltered(countOf(queries)) : undefined;
      const { table, gone } = source.matches.segment;
      const lacksOnlyGone =
        hasTotals && !this.question.filter && this.question.per === undefined && !table.geometry.recent;
      if (part?.table.geometry.index instanceof GeoIndex) yield* this.addTotals(segment, part, queries, answerOf);
      else if (lacksOnlyGone && table.geometry.index instanceof GeoIndex) {
        yield* this.addTotals(segment, { table }, queries, answerOf, yield* omittedOf(table, gone));
      } else yield* this.addRows(segment, source, queries, answerOf);
    }
  }

  private *addTotals(
    segment: number,
    { table, rows }: MatchingTable,
    queries: Queries,
    answerOf: AnswerOf,
    omitted?: Omitted,
  ): Steps {
    const { summaries } = this;
    const { minDistance = 0, maxDistance = Infinity } = this.question;
    const index = table.geometry.index as GeoIndex;
    const known = treeColumns.get(table.origin) ?? new Map<string, TreeColumn>();
    treeColumns.set(table.origin, known);
    const columns: TreeColumn[] = [];
    for (const [at, property] of summaries.properties.entries()) {
      const read = summaries.readers[segment][at];
      const column = known.get(property) ?? (yield* treeColumn(index.treeParts, (row) => read(rows ? rows[row] : row)));
      if (known.size < MOST_TREE_COLUMNS) known.set(property, column);
      columns.push(column);
    }

    const { except } = queries;
    const positions = except && (yield* index.positions());
    const ownRow = (query: number) => {
      const row = except ? firstWhere(0, table.size, (row) => table.rank(row) >= except[query]) : table.size;
      return row < table.size && table.rank(row) === except?.[query] ? row : -1;
    };
    const nearest: Visitor = (query, found, distances, count) => {
      const first = except && count > 0 && table.rank(found[0]) === except[query] ? 1 : 0;
      const answer = answerOf(query);
      if (first < count && distances[first] < summaries.nearest[answer]) summaries.nearest[answer] = distances[first];
    };
    const batch = batchFor(queries, table.geometry);
    const inRange = new RangeTotals(index.treeParts, columns, minDistance, maxDistance, omitted);
    const search = {
      k: except ? 2 : 1,
      minDistance,
      maxDistance,
      filter: omitted && ((row: number) => !omitted.has(row)),
    };
    const addBlock = (from: number, to: number) => {
      index.visitBatch(batch, from, to, search, undefined, nearest);
      const block = batch.order.subarray(from, to);
      const xyz = batch.coordinates(block, from);
      for (let i = 0; i < block.length; i++) {
        const answer = answerOf(block[i]);
        if (summaries.nearest[answer] === Infinity) continue;
        const own = positions ? ownRow(block[i]) : -1;
        const position = own < 0 ? -1 : (positions as Int32Array)[own];
        summaries.counts[answer] += inRange.sum(xyz, i, position, summaries.totals, summaries.firstOf(answer));
      }
    };
    yield* strides(batch.order.length, addBlock, this.options.mayBlock ? BLOCK : QUERIES_PER_STEP);
  }

  private *addRows(segment: number, source: SegmentSource, queries: Queries, answerOf: AnswerOf): Steps {
    const { summaries } = this;
    const { groupReaders, width, mayBlock, most } = this.options;
    const groupOf = groupReaders?.[segment];
    const { table, size } = source.matches.segment;
    const { except } = queries;
    // A search from a shape, or among recent rows, pauses by itself.
    const page = mayBlock || hasShapes(queries) || table.geometry.recent ? size + 1 : PAGE;
    const unfinished: { query: number; distance: number; rank: number }[] = [];
    const visit: Visitor = (query, rows, distances, found) => {
      this.visited += found;
      if (this.visited > most) throw tooMany('places to sum up', most);
      const answer = answerOf(query);
      for (let i = 0; i < found; i++) {
        if (except && table.rank(rows[i]) === except[query]) continue;
        summaries.add(groupOf ? answer * width + groupOf(rows[i]) : answer, segment, rows[i], distances[i]);
      }
      if (found === page) unfinished.push({ query, distance: distances[found - 1], rank: table.rank(rows[found - 1]) });
    };
    yield* source.search(queries, page, visit, NO_REACH);
    for (let after = unfinished.pop(); after; after = unfinished.pop()) {
      const { query } = after;
      const point = 'point' in queries ? queries.point : table.geometry.pointIn(queries.points, query);
      yield;
      yield* source.after(after).search({ point }, page, (_, ...found) => visit(query, ...found), NO_REACH);
    }
  }
}

/** Kept for one index. */
const MOST_TREE_COLUMNS = 8;

/** One answer or, with `per`, one for each of the `groups`, beside that of the `whole`. No answer has a distance. */
export function* summarizeListed(
  segments: readonly Segment[],
  listed: Pick<ListQuery, 'box' | 'heights' | 'filter'>,
  question: Pick<Summarize, 'per' | 'mean' | 'sum' | 'min' | 'max'>,
  mostGroups = MOST_GROUPS,
): Steps<{ summaries: Summaries; whole: Summaries; groups?: string[] }> {
  const { per } = question;
  const groups = per === undefined ? undefined : yield* Groups.of(segments, per, listed.filter, mostGroups);
  const summaries = yield* Summaries.of(segments, question, groups?.values.length ?? 1);
  const whole = groups ? yield* Summaries.of(segments, question, 1) : summaries;
  for (const [position, segment] of segments.entries()) {
    const rows = yield* rowsListed(segment, listed);
    const groupOf = groups ? yield* groups.reader(segment.table) : () => 0;
    yield* strides(rows.length, (from, to) => {
      for (let at = from; at < to; at++) {
        const group = groupOf(rows[at]);
        if (group !== NO_GROUP) summaries.add(group, position, rows[at], Infinity);
        if (groups) whole.add(0, position, rows[at], Infinity);
      }
    });
  }
  return { summaries, whole, groups: groups?.values };
}
