// A condition as a test of a table's rows.
import { withRoom } from '../core/arrays.ts';
import type { Steps } from '../core/steps.ts';
import type { Column } from '../table/column.ts';
import type { Table } from '../table/table.ts';
import { type Intersection, type Intersections, intersectionsOf } from './spatial.ts';
import { type Condition, propertiesOf, soleProperty } from './tree.ts';
import { type Truth, truthOf } from './truth.ts';

/** A column with no more entries than this has each one judged once, however many rows share it. */
const MOST_REMEMBERED = 1024;
/** Judging a cell counts as this many rows of work, and one more for each `CHARS_PER_WORK` of its text. */
const CELL_WORK = 16;
const CHARS_PER_WORK = 4;
/** Testing whether a shape covers a point. */
const COVER_WORK = 64;
/** About 100 µs. */
export const WORK_PER_STEP = 16_384;

export type Columns = Map<string, Column>;

export const filterColumn = (table: Table, name: string) => table.column(name, name === 'id');

export function* columnsOf(table: Table, condition: Condition): Steps<Columns> {
  const columns: Columns = new Map();
  for (const name of propertiesOf(condition)) columns.set(name, yield* filterColumn(table, name));
  return columns;
}

/** Counts the work that it does, so that its caller can pause or give up after so much, whatever the cells hold. */
export class RowTest {
  work = 0;
  private readonly truth: Truth<number>;

  static *of(table: Table, condition: Condition): Steps<RowTest> {
    return new RowTest(
      condition,
      yield* columnsOf(table, condition),
      yield* intersectionsOf(table.geometry, condition),
    );
  }

  constructor(condition: Condition, columns: Columns, intersections: Intersections) {
    const columnOf = (name: string) => columns.get(name) as Column;
    this.truth = truthOf(condition, {
      reader: (name) => {
        const column = columnOf(name);
        return (row) => this.read(column, column.entryOf(row));
      },
      intersects: (part) => {
        const { has, rows } = intersections.get(part) as Intersection;
        return (row) => {
          if (rows === undefined) this.work += COVER_WORK;
          return has(row);
        };
      },
      shortcut: (part) => {
        const name = soleProperty(part);
        const column = name === undefined ? undefined : columnOf(name);
        return column && column.entryCount <= MOST_REMEMBERED ? this.remembering(part, column) : undefined;
      },
    });
  }

  passes(row: number): boolean {
    this.work++;
    return this.truth(row) === true;
  }

  private read(column: Column, entry: number) {
    const cell = column.reading(entry);
    this.work += CELL_WORK + column.lengthOf(entry) / CHARS_PER_WORK;
    return cell;
  }

  private remembering(condition: Condition, column: Column): Truth<number> {
    const truth = truthOf(condition, { reader: () => (entry: number) => this.read(column, entry) });
    const known: (boolean | null | undefined)[] = new Array(column.entryCount);
    return (row) => {
      const entry = column.entryOf(row);
      if (known[entry] === undefined) known[entry] = truth(entry);
      return known[entry];
    };
  }
}

/** The first `most` rows that pass, from `rows` or else from `0..count`. `meter` counts what `passes` costs. */
export function* scan(
  rows: Int32Array | number,
  passes: (row: number) => boolean,
  meter?: { work: number },
  { from = 0, most = Infinity } = {},
): Steps<Int32Array> {
  const count = typeof rows === 'number' ? rows : rows.length;
  let found = new Int32Array(16);
  let length = 0;
  let at = from;
  const step = () => {
    const pause = (meter?.work ?? 0) + WORK_PER_STEP;
    for (const end = Math.min(at + WORK_PER_STEP / 2, count); at < end && length < most; ) {
      const row = typeof rows === 'number' ? at++ : rows[at++];
      if (passes(row)) {
        found = withRoom(found, length + 1);
        found[length++] = row;
      }
      if (meter !== undefined && meter.work > pause) return;
    }
  };
  for (step(); at < count && length < most; step()) yield;
  return found.subarray(0, length);
}
