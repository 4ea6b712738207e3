// The queries may spell a number or a time differently from the places. So each `query.NAME` in a filter gets the type of
// what it is compared with, and its cells are read as that type.
import { touch } from '../core/cache.ts';
import { InputError, show } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import { msg, option } from '../core/message.ts';
import { forEach, type Steps } from '../core/steps.ts';
import type { Condition } from '../filter/tree.ts';
import { instantOf } from '../filter/values.ts';
import { type Cell, isMissing, textOf } from '../table/cell.ts';
import { type Column, Kind } from '../table/column.ts';
import { amountOf, type NumberStyle } from '../table/numbers.ts';
import type { Segment } from '../table/segment.ts';

/**
 * - `number`, `time`: it must be one. A time is in ISO 8601.
 * - `numeral`: a number where it looks like one, and otherwise text.
 * - `padded text`: as it is, because the places' has spaces around it too. Any other text is trimmed.
 * - `local date`: text, to equal dates such as 31/12/2024.
 */
export type CellType = (typeof BY_STRICTNESS)[number];
const BY_STRICTNESS = ['text', 'padded text', 'local date', 'numeral', 'number', 'time'] as const;

type Compare = Extract<Condition, { type: 'compare' }>;

/** A column is judged by this many of its different cells. */
const CELLS_JUDGED = 1000;
/** The types of the last few properties, for as long as the segments stay as they are. */
const judged = new WeakMap<readonly Segment[], Map<string, CellType>>();
const MOST_KEPT = 16;
const MONTH = String.raw`\p{L}{3,9}\.?`;
const LOCAL_DATE = new RegExp(
  String.raw`^(\d{4}([./-])\d\d?\2\d\d?|\d\d?([./-])\d\d?\3\d{4}|\d\d?/\d\d?/\d\d|\d\d([.-])\d\d\4\d\d|\d\d?\.?[ -]${MONTH}[ -](\d\d){1,2}|${MONTH} \d\d?, \d{4})([ T,]|$)`,
  'u',
);

const isTime = (cell: Cell) => typeof cell === 'string' && !Number.isNaN(instantOf(cell));

export const isPadded = (cell: Cell) => typeof cell === 'string' && cell !== cell.trim();

function typeOfEntry(column: Column, entry: number): CellType {
  const cell = column.value(entry);
  if (!Number.isNaN(column.amount(entry))) return 'number';
  if (isTime(cell)) return 'time';
  if (typeof cell === 'string' && LOCAL_DATE.test(cell.trim())) return 'local date';
  return isPadded(cell) ? 'padded text' : 'text';
}

/** What most of the cells are, and one of those. */
function judge(columns: Column[]): { type: CellType; example?: Cell } {
  const found = new Map<CellType, Cell[]>();
  let count = 0;
  for (const column of columns) {
    for (let entry = 1; entry < Math.min(column.entryCount, CELLS_JUDGED); entry++) {
      const cell = column.written(entry);
      if (isMissing(cell)) continue;
      const type = typeOfEntry(column, entry);
      found.get(type)?.push(cell) ?? found.set(type, [cell]);
      count++;
    }
  }
  const [type = 'text', cells] = [...found].find(([, { length }]) => 2 * length > count) ?? [];
  return { type, example: cells?.[0] };
}

/** Whether its numbers are codes, whose spelling tells them apart: 007 from 7, or 1.10 from 1.1. */
function* holdsCodes(column: Column): Steps<boolean> {
  if (!(column.kindSet & Kind.SPELLED)) return (column.kindSet & (Kind.NUMBER | Kind.TEXT)) === Kind.TEXT;
  const spellings = new Map<number, Cell>();
  let differ = false;
  yield* forEach(Math.min(column.entryCount, 100 * CELLS_JUDGED), (entry) => {
    if (column.kind(entry) !== Kind.SPELLED) return;
    const spelling = column.written(entry);
    differ ||= (spellings.get(column.amount(entry)) ?? spelling) !== spelling;
    spellings.set(column.amount(entry), spelling);
  });
  return differ;
}

function* typeFor(segments: readonly Segment[], { subject, comparison, other, lens }: Compare): Steps<CellType> {
  if (lens) return lens === 'DATE' || lens === 'TIMESTAMP' ? 'time' : 'text';
  const { property, value } = subject.query === undefined ? subject : other;
  const isEquality = comparison === '=';
  if (property === undefined) {
    if (typeof value === 'number') return isEquality ? 'numeral' : 'number';
    return isTime(value) ? 'time' : 'text';
  }
  const known = judged.get(segments) ?? new Map<string, CellType>();
  const key = `${isEquality} ${property}`;
  const type = known.get(key) ?? (yield* typeOfProperty(segments, property, isEquality));
  touch(known, key, type, MOST_KEPT);
  judged.set(segments, known);
  return type;
}

function* typeOfProperty(segments: readonly Segment[], property: string, isEquality: boolean): Steps<CellType> {
  const columns: Column[] = [];
  for (const { table } of segments) columns.push(yield* table.column(property));
  const { type, example } = judge(columns);
  if (type === 'local date' && !isEquality) {
    throw new InputError(
      msg`${option('filter')} can't tell which date is earlier, since the places' ${show(property)} has dates such as ${show(example)}. Write them as 2024-12-31, in the places and the queries.`,
    );
  }
  if (type !== 'number' || !isEquality) return type;
  for (const column of columns) if (yield* holdsCodes(column)) return 'text';
  return 'numeral';
}

/** A cell that is compared several times gets the strictest of its types. */
function addType(cellTypes: Map<string, CellType>, name: string | undefined, type: CellType): void {
  if (name === undefined) return;
  if (BY_STRICTNESS.indexOf(type) >= BY_STRICTNESS.indexOf(cellTypes.get(name) ?? 'text')) cellTypes.set(name, type);
}

function* typed(
  segments: readonly Segment[],
  condition: Condition,
  cellTypes: Map<string, CellType>,
): Steps<Condition> {
  if ('part' in condition) return { ...condition, part: yield* typed(segments, condition.part, cellTypes) };
  if ('parts' in condition) {
    const parts: Condition[] = [];
    for (const part of condition.parts) parts.push(yield* typed(segments, part, cellTypes));
    return { ...condition, parts };
  }
  if (condition.type !== 'compare') {
    if ('subject' in condition) addType(cellTypes, condition.subject.query, 'text');
    return condition;
  }
  const names = [condition.subject.query, condition.other.query].filter((name) => name !== undefined);
  if (names.length === 0) return condition;
  const type = yield* typeFor(segments, condition);
  for (const name of names) addType(cellTypes, name, type);
  return type === 'time' ? { ...condition, lens: condition.lens ?? 'TIMESTAMP' } : condition;
}

/** The same condition, with times compared as instants, and the type of each of the query's cells in it. */
export function* typeComparisons(segments: readonly Segment[], whole: Condition) {
  const cellTypes = new Map<string, CellType>();
  return { condition: yield* typed(segments, whole, cellTypes), cellTypes };
}

const NUMERAL_SIGNS = /^[\s+-]*\d[\d\s.,]*$/;

/** Undefined for a cell that can't be compared. */
export function readAs(type: CellType, given: Cell, style?: NumberStyle): Json | undefined {
  const cell = typeof given === 'string' && type !== 'padded text' ? given.trim() : given;
  if (cell === undefined || cell === null || cell === '') return null;
  if (type === 'text' || type === 'padded text') return cell;
  if (type === 'local date') return isTime(cell) ? undefined : cell;
  if (type === 'time') return isTime(cell) ? cell : isMissing(cell) ? null : undefined;
  const amount = typeof cell === 'string' ? amountOf(cell, style) : typeof cell === 'number' ? cell : Number.NaN;
  if (!Number.isNaN(amount)) return amount;
  if (isMissing(cell)) return null;
  return type === 'numeral' && !NUMERAL_SIGNS.test(String(cell)) ? cell : undefined;
}

/** Why `readAs` gave undefined. */
export function mismatchOf(name: string, type: CellType, cell: Cell): string {
  const need =
    type === 'time'
      ? 'a date such as 2024-12-31, or a time such as 2024-12-31T18:30'
      : type === 'local date'
        ? "a date spelled as the places' are"
        : 'a plain number, with no thousands separator';
  return `${show(name)} is ${show(textOf(cell))}, but the filter needs ${need}`;
}
