// Plans a filter for one table: the rows that its column indexes can pick out, and the test that is left for each.
import type { Steps } from '../core/steps.ts';
import { combineRuns, Selection } from '../search/selection.ts';
import { type Column, Kind } from '../table/column.ts';
import type { PlaceGeometry } from '../table/places.ts';
import type { Table } from '../table/table.ts';
import {
  byAmount,
  byEntry,
  byInstant,
  byMember,
  byText,
  type ColumnIndex,
  KEY_LENGTH,
  memberKey,
  type Postings,
  withoutValue,
} from './column-index.ts';
import { fold } from './fold.ts';
import { likePrefix } from './like.ts';
import { type Columns, columnsOf, RowTest } from './row-test.ts';
import { type Intersections, intersectionsOf, shapeOf } from './spatial.ts';
import { type Comparison, type Condition, joined, type Spatial, soleProperty } from './tree.ts';
import { truthOf } from './truth.ts';
import { amountIn, DAY, instantOf, type Lens, meaningOf, type Scalar } from './values.ts';

const { FALSE, TRUE, NUMBER, SPELLED, TEXT } = Kind;

/** A row passes if it is in the selection and passes the test. Either may be missing. */
export interface Plan {
  selection?: Selection;
  test?: RowTest;
}

/** Every row that passes a condition is in `selection`. `rest` is what remains to be tested of those. */
interface Candidates {
  selection: Selection;
  rest?: Condition;
}

/** In a smaller table, testing every row is about as quick as a look-up. */
const FEWEST_INDEXED = 128;
/** In a column with no more entries than this, and no long text, any condition is judged for each of them. */
const FEW_ENTRIES = 24;
const FEW_CHARS = 4096;
/** Up to this many candidates from different indexes are put together. */
const MOST_GATHERED = 16_384;
/** A filter looks up this many properties, so that one can't push all the others' indexes out of a table. */
const MOST_PROPERTIES = 6;

const NO_ROWS = new Selection({ rows: new Int32Array(0) }, []);

/** The places `from..to` of an index, as runs of slots. */
function placesOf({ starts, order }: Postings, from: number, to: number): Selection {
  return new Selection(order, from < to ? [starts[from], starts[to]] : []);
}

/** The cells that compare so with a key. `last` is the greatest key that counts as equal. */
function compared<Key>(index: ColumnIndex<Key>, comparison: Comparison, key: Key, last = key): Selection {
  const from = comparison === '>' ? index.place(last, true) : comparison[0] === '<' ? 0 : index.place(key, false);
  const to =
    comparison === '<' ? index.place(key, false) : comparison[0] === '>' ? index.count : index.place(last, true);
  return placesOf(index, from, to);
}

function entriesOf({ starts, order }: Postings, entries: number[]): Selection {
  return new Selection(
    order,
    combineRuns(
      entries.map((entry) => [starts[entry], starts[entry + 1]]),
      1,
    ),
  );
}

class Planner {
  constructor(
    private readonly table: Table,
    private readonly columns: Columns,
    private readonly intersections: Intersections,
  ) {}

  /** Undefined if no index helps. */
  *candidates(condition: Condition): Steps<Candidates | undefined> {
    if (condition.type === 'constant') return condition.value ? undefined : { selection: NO_ROWS };
    if (condition.type === 'intersects') return yield* this.intersecting(condition);
    const name = soleProperty(condition) as string;
    const column = name === undefined ? undefined : this.indexed(name);
    if (column && column.entryCount <= FEW_ENTRIES && column.texts.length <= FEW_CHARS) {
      return yield* this.judgeEntries(condition, name, column);
    }
    if (condition.type === 'and') return yield* this.all(condition.parts);
    if (condition.type === 'or') return yield* this.any(condition.parts, condition);
    if (column === undefined || !('subject' in condition)) return undefined;
    const { subject } = condition;
    if (condition.type === 'compare' && condition.other.value !== undefined) {
      const { comparison, other, lens } = condition;
      const found = yield* this.compare(name, column, comparison, other.value as Scalar, lens);
      return found && { selection: found.selection, rest: found.isExact ? undefined : condition };
    }
    if (condition.type === 'null' && subject.property !== undefined) {
      const postings = yield* withoutValue(this.table, name);
      return { selection: placesOf(postings, 0, postings.starts.length - 1) };
    }
    if (condition.type === 'in') {
      const { values, lens } = condition;
      return yield* this.any(
        values.map((value) => ({ type: 'compare', subject, comparison: '=', other: { value }, lens })),
        condition,
      );
    }
    if (condition.type === 'like') {
      const { prefix, isWhole } = likePrefix(fold(condition.lens, condition.pattern));
      if (prefix === '') return undefined;
      const index = yield* byText(this.table, name, condition.lens);
      const key = prefix.slice(0, KEY_LENGTH);
      const selection = placesOf(index, index.place(key, false, true), index.place(key, true, true));
      return { selection, rest: isWhole && key === prefix ? undefined : condition };
    }
    if (condition.type !== 'contains' && condition.type !== 'overlaps') return undefined;
    const selection = yield* this.rowsHolding(name, condition.values, condition.type === 'contains');
    return selection && { selection, rest: condition };
  }

  /** The shapes that meet a geometry, or else the points in its box if they are few. */
  private *intersecting(condition: Spatial): Steps<Candidates | undefined> {
    const places = this.table.geometry as PlaceGeometry;
    const exact = this.intersections.get(condition)?.rows;
    const rows = exact ?? (yield* places.rowsIn(shapeOf(condition).bounds(), MOST_GATHERED));
    if (rows === undefined) return undefined;
    const selection =
      rows.length === 0 ? NO_ROWS : new Selection(yield* places.index.arrange(Int32Array.from(rows), 'either'));
    return { selection, rest: exact ? undefined : condition };
  }

  private indexed(name: string): Column | undefined {
    const { columns } = this;
    return columns.size <= MOST_PROPERTIES || [...columns.keys()].indexOf(name) < MOST_PROPERTIES
      ? columns.get(name)
      : undefined;
  }

  private *judgeEntries(condition: Condition, name: string, column: Column): Steps<Candidates | undefined> {
    const truth = truthOf(condition, { reader: () => (entry: number) => column.reading(entry) });
    const entries: number[] = [];
    for (let entry = 0; entry < column.entryCount; entry++) if (truth(entry) === true) entries.push(entry);
    if (entries.length === column.entryCount) return undefined;
    return { selection: entries.length === 0 ? NO_ROWS : entriesOf(yield* byEntry(this.table, name), entries) };
  }

  /** Picks the index in which the column's kinds of cell compare with the value as values.ts has it. */
  private *compare(name: string, { kindSet }: Column, comparison: Comparison, value: Scalar, lens?: Lens) {
    const { table } = this;
    if (lens === 'DATE' || lens === 'TIMESTAMP') {
      const instant = instantOf(value);
      const first = lens === 'DATE' ? Math.floor(instant / DAY) * DAY : instant;
      const last = lens === 'DATE' ? first + DAY - 1 : first;
      return { selection: compared(yield* byInstant(table, name), comparison, first, last), isExact: true };
    }
    const isEquality = comparison === '=';
    const meaning = isEquality ? meaningOf({ value }) : amountIn({ value });
    const spellsNumber = typeof meaning === 'number' && !Number.isNaN(meaning);
    // The kinds that text is compared with as text. The text index holds every number, and no boolean.
    const textual = isEquality ? TEXT | SPELLED : TEXT;
    if (typeof value === 'string' && kindSet & textual) {
      const others = isEquality
        ? spellsNumber
          ? NUMBER
          : typeof meaning === 'boolean'
            ? FALSE | TRUE
            : 0
        : NUMBER | SPELLED;
      const key = fold(lens, value);
      if (kindSet & others || key.length >= KEY_LENGTH) return undefined;
      return {
        selection: compared(yield* byText(table, name, lens), comparison, key),
        isExact: !(kindSet & NUMBER),
      };
    }
    if (typeof meaning === 'boolean') return undefined;
    if (!spellsNumber) return { selection: NO_ROWS, isExact: true };
    // `007` is ordered by its amount, but equals no number.
    return {
      selection: compared(yield* byAmount(table, name), comparison, meaning),
      isExact: !(isEquality && kindSet & TEXT),
    };
  }

  /** The rows whose lists may hold any of the values or, where they need all, the rarest. Undefined if they are many. */
  private *rowsHolding(name: string, values: Scalar[], needsAll: boolean): Steps<Selection | undefined> {
    const index = yield* byMember(this.table, name);
    const lists = values.map((value) => {
      const key = memberKey({ value });
      return index.entries.subarray(index.place(key, false), index.place(key, true));
    });
    const taken = needsAll ? lists.sort((a, b) => a.length - b.length).slice(0, 1) : lists;
    if (values.length === 0 || taken.reduce((sum, { length }) => sum + length, 0) > MOST_GATHERED / 8) return undefined;
    return entriesOf(
      yield* byEntry(this.table, name),
      taken.flatMap((entries) => [...entries]),
    );
  }

  /** The fewest candidates that one index gives, by all the parts that it serves. */
  private *all(parts: Condition[]): Steps<Candidates | undefined> {
    const found: (Candidates | undefined)[] = [];
    for (const part of parts) found.push(yield* this.candidates(part));
    let best: Selection | undefined;
    for (const [position, candidates] of found.entries()) {
      const order = candidates?.selection.order;
      if (order === undefined || found.findIndex((other) => other?.selection.order === order) < position) continue;
      const lists: number[][] = [];
      for (const other of found) if (other?.selection.order === order) lists.push(other.selection.runs);
      const selection = new Selection(order, combineRuns(lists, lists.length));
      if (best === undefined || selection.count < best.count) best = selection;
    }
    const rest: Condition[] = [];
    for (const [position, candidates] of found.entries()) {
      const left = candidates && candidates.selection.order === best?.order ? candidates.rest : parts[position];
      if (left) rest.push(left);
    }
    return best && { selection: best, rest: rest.length > 0 ? joined('and', rest) : undefined };
  }

  private *any(parts: Condition[], whole: Condition): Steps<Candidates | undefined> {
    const selections: Selection[] = [];
    let rest: Condition | undefined;
    for (const [position, part] of parts.entries()) {
      const candidates = yield* this.candidates(part);
      if (candidates === undefined) return undefined;
      if (candidates.selection.count > 0) selections.push(candidates.selection);
      if (position % 32 === 31) yield;
      if (candidates.rest) rest = whole;
    }
    const { order } = selections[0] ?? NO_ROWS;
    if (selections.every((selection) => selection.order === order)) {
      return {
        selection: new Selection(
          order,
          combineRuns(
            selections.map(({ runs }) => runs),
            1,
          ),
        ),
        rest,
      };
    }
    if (selections.reduce((sum, { count }) => sum + count, 0) > MOST_GATHERED) return undefined;
    const rows = Int32Array.from(new Set(selections.flatMap((selection) => [...selection.rows()])));
    return { selection: new Selection(yield* this.table.geometry.index.arrange(rows, 'measure')), rest };
  }
}

export function* planFilter(table: Table, condition: Condition): Steps<Plan> {
  const columns = yield* columnsOf(table, condition);
  const intersections = yield* intersectionsOf(table.geometry, condition);
  const isIndexed = table.size >= FEWEST_INDEXED && table.geometry.recent === undefined;
  const found = isIndexed ? yield* new Planner(table, columns, intersections).candidates(condition) : undefined;
  const rest = found ? found.rest : condition;
  return { selection: found?.selection, test: rest && new RowTest(rest, columns, intersections) };
}
