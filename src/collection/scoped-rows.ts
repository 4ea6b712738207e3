// A collection's segments with only what some scopes hold. A search of them can't tell that there is more.
//
// A table's rows are sorted once into *parts*, one for each set of properties that a row may show. A part of a few rows
// is a copy, with a tree of its own. Any other shares the table and its indexes, and has the rows outside it marked as gone.
import { firstWhere } from '../core/arrays.ts';
import { touch } from '../core/cache.ts';
import { finish, forEach, type Steps, strides } from '../core/steps.ts';
import { Matches } from '../query/matches.ts';
import { Cells } from '../table/cells.ts';
import type { Ids } from '../table/ids.ts';
import { RowSet } from '../table/row-set.ts';
import { type Segment, segmentOf } from '../table/segment.ts';
import { Table } from '../table/table.ts';
import { hasAllItems, propertiesIn, type Scope } from './scope.ts';

interface Part {
  table: Table;
  /** Of a copy: the row that each of its own was copied from, rising. */
  sources?: Int32Array;
  /** Of a shared table: the rows that are not in the part. */
  outside: RowSet;
  bytes: number;
  /** The last segment that was made of it, and the rows that were gone from the whole table then. */
  last?: { segment: Segment; gone: RowSet };
}

/** A copy is made in one step, so it has at most this many points, or as much work in vertices or dimensions. */
const MOST_COPIED = 2048;
/** Where this share of the rows are in a part, a search of the whole table soon finds them. */
const SHARED_FROM = 1 / 8;
/** What a table takes before it has rows. */
const TABLE_BYTES = 8192;
/** For each table. */
const MOST_PROPERTY_LISTS = 16;

const narrowed = new WeakMap<Table, Map<string, Table>>();

/** Scopes with the same properties share one table, and so its indexes. */
function tableWith(table: Table, names: ReadonlySet<string> | undefined): Table {
  if (names === undefined) return table;
  if (table.geometry.recent) return table.only(names);
  const known = narrowed.get(table) ?? new Map<string, Table>();
  narrowed.set(table, known);
  const key = JSON.stringify([...names].sort());
  return touch(known, key, known.get(key) ?? table.only(names), MOST_PROPERTY_LISTS);
}

function idsAt(ids: Ids, sources: Int32Array): Ids {
  return {
    at: (row) => ids.at(sources[row]),
    touch: (row) => ids.touch(sources[row]),
    writeJson: (row, bytes) => ids.writeJson(sources[row], bytes),
    find(id) {
      const source = ids.find(id);
      const row = firstWhere(0, sources.length, (at) => sources[at] >= source);
      return sources[row] === source ? row : -1;
    },
  };
}

function* copyOf(table: Table, sources: Int32Array): Steps<Table> {
  const { length } = sources;
  const copy = new Table(
    length,
    idsAt(table.ids, sources),
    table.geometry.select(sources),
    new Cells(table.cells.names),
  );
  const history = { ranks: new Float64Array(length), versions: new Float64Array(length) };
  copy.history = history;
  for (const [at, column] of copy.cells.columns.entries()) column.style = table.cells.columns[at].style;
  yield* forEach(length, (row) => {
    const item = table.item(sources[row], false);
    history.ranks[row] = item.rank;
    history.versions[row] = item.version;
    copy.cells.set(row, item.properties, item.spellings);
    copy.expires.set(row, item.expires);
    copy.members.set(row, item.members);
  });
  return copy;
}

function suitsCopy(table: Table, rows: Int32Array): boolean {
  const { recent, dimensions = 1 } = table.geometry;
  if (recent || rows.length >= SHARED_FROM * table.size || rows.length > MOST_COPIED) return false;
  return rows.reduce((sum, row) => sum + dimensions + table.vertices(row), 0) <= MOST_COPIED;
}

function* partOf(table: Table, rows: Int32Array): Steps<Part> {
  if (suitsCopy(table, rows)) {
    const copy = yield* copyOf(table, rows.sort());
    return { table: copy, sources: rows, outside: RowSet.EMPTY, bytes: TABLE_BYTES + copy.bytes };
  }
  // It comes to hold two bitmaps, and what is worked out from them.
  return { table, outside: yield* RowSet.allBut(rows, table.size), bytes: TABLE_BYTES + table.size / 2 };
}

/** In no set order, and whether they are gone or not. */
function* rowsIn(table: Table, { ids, filter }: Scope): Steps<Int32Array> {
  if (ids === undefined) return yield* (yield* Matches.of(segmentOf(table), filter)).rows();
  const accepts = filter && (yield* Matches.of(segmentOf(table), filter, undefined, false)).accepts;
  const rows: number[] = [];
  const listed = ids.size > table.size ? undefined : [...ids];
  yield* forEach(listed?.length ?? table.size, (at) => {
    const row = listed ? table.ids.find(listed[at]) : ids.has(table.ids.at(at)) ? at : -1;
    if (row >= 0 && accepts?.(row) !== false) rows.push(row);
  });
  return Int32Array.from(rows);
}

/** Rows only go, unless the last segment was a preview's. Caches rely on that, so a part then starts over as another table. */
function segmentOfPart(part: Part, { gone }: Segment): Segment {
  const { sources } = part;
  let { last } = part;
  if (last?.gone === gone) return last.segment;
  const hasReturned = (before: Segment, wasGone: RowSet) =>
    sources
      ? before.gone.minus(RowSet.EMPTY).some((row) => !gone.has(sources[row]))
      : wasGone.minus(gone, 1).length > 0;
  if (last === undefined || hasReturned(last.segment, last.gone)) {
    last = { segment: { ...segmentOf(part.table.alias()), gone: part.outside }, gone: RowSet.EMPTY };
  }
  const before = last.segment.gone;
  const rows = sources ? [] : gone.minus(last.gone).filter((row) => !before.has(row));
  for (let row = 0; sources && row < sources.length; row++)
    if (gone.has(sources[row]) && !before.has(row)) rows.push(row);
  part.last = { segment: rows.length === 0 ? last.segment : { ...last.segment, gone: before.with(rows) }, gone };
  return part.last.segment;
}

/** It keeps no table alive, so one that is idle holds up nothing that has been merged away. */
export class ScopedRows {
  /** Roughly what its last answer takes. */
  bytes = TABLE_BYTES;
  private readonly parts = new WeakMap<Table, { size: number; parts: Part[] }>();
  private readonly answers = new WeakMap<readonly Segment[], readonly Segment[]>();

  /** There are at most 32 `scopes`. With `required`, a row must be in one of those too. */
  constructor(
    private readonly scopes: readonly Scope[],
    private readonly required?: readonly Scope[],
  ) {}

  /** Does in steps what `of` would do at once for a table that it has not met. Undefined if there is none. */
  prepare(segments: readonly Segment[]): Steps | undefined {
    const tables = segments.filter(({ table }) => !table.geometry.recent && !this.parts.has(table));
    return tables.length === 0 ? undefined : this.sortAll(tables);
  }

  of(segments: readonly Segment[]): readonly Segment[] {
    const known = this.answers.get(segments);
    if (known) return known;
    const answer: Segment[] = [];
    this.bytes = TABLE_BYTES;
    for (const whole of segments) {
      for (const part of finish(this.partsOf(whole.table))) {
        const segment = segmentOfPart(part, whole);
        if (segment.gone.size < segment.size) answer.push(segment);
        this.bytes += part.bytes;
      }
    }
    this.answers.set(segments, answer);
    return answer;
  }

  private *sortAll(segments: Segment[]): Steps {
    for (const { table } of segments) yield* this.partsOf(table);
  }

  /** A table of recent writes is sorted again when it has grown. */
  private *partsOf(table: Table): Steps<Part[]> {
    const known = this.parts.get(table);
    if (known?.size === table.size) return known.parts;
    const parts: Part[] = [];
    if (this.required === undefined && this.scopes.length > 0 && this.scopes.every(hasAllItems)) {
      parts.push({ table: tableWith(table, propertiesIn(this.scopes)), outside: RowSet.EMPTY, bytes: TABLE_BYTES });
    } else {
      for (const [names, rows] of yield* this.rowsByProperties(table)) {
        if (rows.length > 0) parts.push(yield* partOf(tableWith(table, names), rows));
      }
    }
    this.parts.set(table, { size: table.size, parts });
    return parts;
  }

  /** Each row is listed once, under the properties of all the scopes that it is in. */
  private *rowsByProperties(table: Table): Steps<[ReadonlySet<string> | undefined, Int32Array][]> {
    const { scopes, required } = this;
    if (scopes.length === 1 && !required) return [[scopes[0].properties, yield* rowsIn(table, scopes[0])]];
    const memberships = yield* membershipsOf(table, scopes);
    const requirements = required && (yield* membershipsOf(table, required));
    const groups = new Map<string, { names: ReadonlySet<string> | undefined; rows: number[] }>();
    const byMembership = new Map<number, number[]>();
    const rowsFor = (bits: number) => {
      const names = propertiesIn(scopes.filter((_, at) => bits & (1 << at)));
      const key = JSON.stringify(names ? [...names].sort() : null);
      const group = groups.get(key) ?? { names, rows: [] };
      groups.set(key, group);
      byMembership.set(bits, group.rows);
      return group.rows;
    };
    for (const [position, rows] of memberships.lists.entries()) {
      yield* strides(rows.length, (from, to) => {
        for (let at = from; at < to; at++) {
          const bits = memberships.bitsOf(rows[at]);
          const isFirstMention = (bits & -bits) === 1 << position;
          if (isFirstMention && requirements?.bitsOf(rows[at]) !== 0)
            (byMembership.get(bits) ?? rowsFor(bits)).push(rows[at]);
        }
      });
    }
    return Array.from(groups.values(), ({ names, rows }) => [names, Int32Array.from(rows)]);
  }
}

/** Each scope's rows, and for a row a bit for each scope that it is in. A few rows cost nothing by the table's size. */
function* membershipsOf(table: Table, scopes: readonly Scope[]) {
  const lists: Int32Array[] = [];
  for (const scope of scopes) lists.push(yield* rowsIn(table, scope));
  const isFew = lists.reduce((sum, { length }) => sum + length, 0) <= MOST_COPIED;
  const bits: Record<number, number> = isFew ? {} : new Int32Array(table.size);
  for (const [position, rows] of lists.entries()) {
    yield* strides(rows.length, (from, to) => {
      for (let at = from; at < to; at++) bits[rows[at]] |= 1 << position;
    });
  }
  return { lists, bitsOf: (row: number) => bits[row] ?? 0 };
}
