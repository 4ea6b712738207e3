// What a row answers with: its label, or its value.
import { passing } from '../core/arrays.ts';
import { forEach, type Steps } from '../core/steps.ts';
import type { LabelCodes } from '../learn/labels.ts';
import { Selection } from '../search/selection.ts';
import type { Column } from '../table/column.ts';
import type { Table } from '../table/table.ts';
import type { Classify, Estimate, Question } from './question.ts';

export type TargetProperty = Pick<Classify, 'kind' | 'label'> | Pick<Estimate, 'kind' | 'value'>;

export const propertyFor = (target: TargetProperty) => (target.kind === 'classify' ? target.label : target.value);

/** What a question predicts, if it does. */
export const targetIn = (question: Question): TargetProperty | undefined =>
  question.kind === 'classify' || question.kind === 'estimate' ? question : undefined;

function entryTest(column: Column, { kind }: TargetProperty): (entry: number) => boolean {
  return kind === 'classify' ? (entry) => column.label(entry) !== null : (entry) => !Number.isNaN(column.amount(entry));
}

/** Returns what gives a row's label code or value. Each entry is read once, when a row first needs it. */
export function targetReader(
  column: Column,
  { kind }: TargetProperty,
  labels: LabelCodes<string>,
): (row: number) => number {
  const known: number[] = [];
  return (row) => {
    const entry = column.entryOf(row);
    known[entry] ??= kind === 'classify' ? labels.codeOf(column.label(entry) as string) : column.amount(entry);
    return known[entry];
  };
}

/** As `targetReader`, for one pass over many rows. Values seldom repeat, and a growing list of them would pause the thread. */
export function bulkTargetReader(
  column: Column,
  target: TargetProperty,
  labels: LabelCodes<string>,
): (row: number) => number {
  return target.kind === 'classify'
    ? targetReader(column, target, labels)
    : (row) => column.amount(column.entryOf(row));
}

/** The rows of a table that have a label or a value. Neither member is set if all have. */
export interface Voters {
  has?: (row: number) => boolean;
  /** Set where they are few, so that a search need not step over the others. */
  selection?: Selection;
}

const FEW_VOTERS = 1 / 8;

export function* rowsWith(
  table: Table,
  target: TargetProperty,
): Steps<{ rows: Int32Array; has: (row: number) => boolean }> {
  const column = yield* table.column(propertyFor(target));
  const test = entryTest(column, target);
  const isVoter = new Uint8Array(column.entryCount);
  yield* forEach(column.entryCount, (entry) => {
    isVoter[entry] = +test(entry);
  });
  const has = rowTest(column, isVoter);
  return { rows: yield* passing(table.size, has), has };
}

const rowTest = (column: Column, isVoter: Uint8Array) => (row: number) => isVoter[column.entryOf(row)] === 1;

export function* votersOf(table: Table, target: TargetProperty): Steps<Voters> {
  if (table.geometry.recent) {
    const column = yield* table.column(propertyFor(target));
    const test = entryTest(column, target);
    return { has: (row) => test(column.entryOf(row)) };
  }
  return yield* table.derive(`${target.kind} ${propertyFor(target)}`, function* (table): Steps<Voters> {
    const { rows, has } = yield* rowsWith(table, target);
    if (rows.length === table.size) return {};
    if (rows.length > FEW_VOTERS * table.size) return { has };
    return { has, selection: new Selection(yield* table.geometry.index.arrange(rows.slice(), 'either')) };
  });
}
