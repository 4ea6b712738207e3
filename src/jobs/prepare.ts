// The places as a job needs them: a table of those that take part, with only the cells that it reads.

import { InputError, optionError, show } from '../core/errors.ts';
import { msg, option } from '../core/message.ts';
import { listNames } from '../core/names.ts';
import { finish } from '../core/steps.ts';
import { queryNamesOf } from '../filter/bind.ts';
import { Filter } from '../filter/filter.ts';
import { RowTest, scan } from '../filter/row-test.ts';
import { intersectionsOf } from '../filter/spatial.ts';
import { type Condition, joined, type Operand } from '../filter/tree.ts';
import type { Dataset } from '../io/dataset.ts';
import { type Field, findField, lookUpField } from '../io/detect/fields.ts';
import { isPadded } from '../query/comparisons.ts';
import type { Question } from '../query/question.ts';
import { propertyFor, rowsWith, targetIn } from '../query/targets.ts';
import { allRows } from '../search/nodes.ts';
import { STATISTICS } from '../search/totals.ts';
import { Cells } from '../table/cells.ts';
import { Column, Kind } from '../table/column.ts';
import { RowNumbers } from '../table/ids.ts';
import type { Table } from '../table/table.ts';
import type { FittedScale, Scaling } from '../vector/scale.ts';
import { idsOf, type Key } from './keys.ts';
import type { Kept } from './place-columns.ts';
import { scaledGeometry } from './scaling.ts';

const NO_IDS = new RowNumbers(new Int32Array(0));

type Names = string | string[];

export interface PrepareOptions {
  scale?: Scaling;
  /** For a join: the columns to write, if not all, and what names a place. */
  keep?: Names;
  key?: Key;
}

export interface Prepared {
  table: Table;
  /** With the table's names for its columns, and only the part of its filter that differs from query to query. */
  question: Question;
  kept?: Kept[];
  /** The dataset's row for each row of the table. */
  rows: Int32Array;
  /** How many passed the filter, those that have no label or value included. */
  passed: number;
  scale?: FittedScale;
}

const split = (list: string) => list.split(',').flatMap((name) => name.trim() || []);

/** Whatever may name a column that a question reads. */
export function namesIn(question: Question): string[] {
  const target = targetIn(question);
  const lists = question.kind === 'summarize' ? STATISTICS.flatMap((statistic) => question[statistic] ?? []) : [];
  const named = [target && propertyFor(target), question.per].filter((name) => name !== undefined);
  return [...named, ...(question.filter?.properties ?? []), ...lists, ...lists.flatMap(split)];
}

/** Each of `lists` is the name of a column, or else several with commas between them. */
function fieldsIn({ file, fields }: Dataset, lists: Names, optionName: string): Field[] {
  const names = [lists].flat().flatMap((list) => (lookUpField(file, list, optionName, fields) ? list : split(list)));
  return names.map((name) => findField(file, name, optionName, fields));
}

function fieldFor({ file, fields }: Dataset, name: string, filter: Filter): Field {
  const quoting = filter.quotingCure(name);
  if (quoting && !lookUpField(file, name, 'filter', fields)) {
    const cause = msg`${file.name} has no column ${show(name)} for ${option('filter')}`;
    throw optionError(msg`${cause}. ${quoting} The columns are ${listNames(fields)}.`, 'filter', name);
  }
  return findField(file, name, 'filter', fields);
}

/** A filter names columns as other options do, ids and coordinates included. */
function rowsPassing(places: Dataset, filter: Filter | undefined): Int32Array {
  if (!filter) return allRows(places.size);
  const columns = new Map(filter.properties.map((name) => [name, places.column(fieldFor(places, name, filter))]));
  const test = new RowTest(filter.condition, columns, finish(intersectionsOf(places.table.geometry, filter.condition)));
  return finish(scan(places.size, (row) => test.passes(row)));
}

/** The parts of the outermost AND that name a cell of the query. */
function varyingParts(condition: Condition): Condition[] {
  if (condition.type === 'and') return condition.parts.flatMap(varyingParts);
  return queryNamesOf(condition).length > 0 ? [condition] : [];
}

function renamed(condition: Condition, rename: (property: string) => string): Condition {
  const operand = (own: Operand) => (own.property === undefined ? own : { property: rename(own.property) });
  if ('parts' in condition) return { ...condition, parts: condition.parts.map((part) => renamed(part, rename)) };
  if ('part' in condition) return { ...condition, part: renamed(condition.part, rename) };
  if ('other' in condition)
    return { ...condition, subject: operand(condition.subject), other: operand(condition.other) };
  return 'subject' in condition ? { ...condition, subject: operand(condition.subject) } : condition;
}

/** A query's cells are trimmed, so those that they are compared with must be too. */
function trimmed(column: Column): Column {
  let entry = column.kindSet & Kind.TEXT ? column.entryCount - 1 : 0;
  while (entry > 0 && !isPadded(column.value(entry))) entry--;
  if (entry === 0) return column;
  const copy = Object.assign(new Column(), { style: column.style });
  for (let row = 0; row < column.size; row++) {
    const { value, spelling } = column.reading(column.entryOf(row));
    copy.set(row, typeof value === 'string' ? value.trim() || null : value, spelling);
  }
  return copy;
}

/** The cells that a job reads, with any label or value first, and the question in their names. */
function cellsFor(places: Dataset, asked: Question, keep?: Names) {
  const cells = asked.kind === 'nearest' ? places.table.cells.map((column) => column) : new Cells();
  const added = new Map<string, string>();
  function add(field: Field, isCompared = false): string {
    const id = JSON.stringify([field.column, field.path, isCompared]);
    if (added.has(id)) return added.get(id) as string;
    const column = isCompared ? trimmed(places.column(field)) : places.column(field);
    // In a table's filter, `id` would fall back on the row's own id. A trimmed copy must not hide a sparse column.
    let name = isCompared && (field.name === 'id' || cells.hasSparse) ? `${field.name} ` : field.name;
    while ((cells.dense(name) ?? column) !== column) name += ' ';
    if (!cells.dense(name)) cells.addColumn(name, column);
    added.set(id, name);
    return name;
  }
  function addNumbers(field: Field, optionName: string): string {
    places.numbersIn(field, optionName);
    return add(field);
  }

  const question = { ...asked };
  if (question.kind === 'classify') question.label = add(places.target(question.label, 'label'));
  if (question.kind === 'estimate') question.value = addNumbers(places.target(question.value, 'value'), 'value');
  if (question.kind === 'summarize') {
    for (const name of STATISTICS)
      question[name] = fieldsIn(places, question[name] ?? [], name).map((field) => addNumbers(field, name));
  }
  const per = asked.per === undefined ? [] : [findField(places.file, asked.per, 'per', places.fields)];
  question.per = per.map((field) => add(field)).at(0);

  // A pair's rank means nothing without its group.
  const chosen = keep === undefined ? undefined : [...fieldsIn(places, keep, 'keep'), ...per];
  const kept = chosen && new Map(chosen.map((field) => [add(field), field]));

  const parts = asked.filter ? varyingParts(asked.filter.condition) : [];
  const rename = (name: string) => add(fieldFor(places, name, asked.filter as Filter), true);
  question.filter = parts.length > 0 ? new Filter(renamed(joined('and', parts), rename)) : undefined;
  return { cells, question, kept: kept && Array.from(kept, ([name, field]) => ({ name, field })) };
}

/**
 * Applies as much of the filter as is the same for every query, so that no search has to step over the places that can't
 * answer. A scale is fitted on all that have a label or a value, so that a filter changes no distance.
 */
export async function prepare(places: Dataset, asked: Question, options: PrepareOptions = {}): Promise<Prepared> {
  const { scale: scaling, keep, key } = options;
  const fixed = asked.filter?.fixed;
  const passed = rowsPassing(places, fixed);
  const { cells, question, kept } = cellsFor(places, asked, keep);
  const target = targetIn(question);
  const voters = target && finish(rowsWith(places.table.with({ cells }), target));
  const canAnswer = voters?.has ?? (() => true);
  const rows = fixed ? finish(scan(passed, canAnswer)) : (voters?.rows ?? passed);
  if (rows.length === 0 && target) {
    const which = fixed ? ' that passes the filter' : '';
    throw new InputError(
      `${places.file.name}: no place${which} has anything in ${show(propertyFor(target))}. Name another column.`,
    );
  }
  const isAll = rows.length === places.size;
  const searched = scaling && !isAll ? new Set(rows) : undefined;
  const { geometry, scale } = await scaledGeometry(places, scaling, canAnswer, (row) => searched?.has(row) ?? true);
  const ids = key ? idsOf(places, key, isAll ? undefined : rows) : NO_IDS;
  const whole = places.table.with({ ids, geometry, cells });
  const table = isAll ? whole : finish(whole.select(rows, ids));
  return { table, question, kept, rows, passed: passed.length, scale };
}
