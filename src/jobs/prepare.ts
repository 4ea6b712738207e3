// The places as a job needs them: a table of those that take part, with only the cells that it reads.

import { InputError, show } from '../core/errors.ts';
import { msg, setting } from '../core/message.ts';
import { finish } from '../core/steps.ts';
import type { Filter } from '../filter/filter.ts';
import { RowTest, scan } from '../filter/row-test.ts';
import { meetingsOf } from '../filter/spatial.ts';
import type { Dataset } from '../io/dataset.ts';
import { findField } from '../io/detect/fields.ts';
import type { Question } from '../query/question.ts';
import { propertyFor, rowsWith, type Target } from '../query/targets.ts';
import { allRows } from '../search/nodes.ts';
import { Cells } from '../table/cells.ts';
import { RowNumbers } from '../table/ids.ts';
import type { Table } from '../table/table.ts';
import type { FittedScale, Scaling } from '../vector/scale.ts';
import { scaledGeometry } from './scaling.ts';

const NO_IDS = new RowNumbers(new Int32Array(0));

export interface Prepared {
  table: Table;
  /** The dataset's row for each row of the table. */
  rows: Int32Array;
  /** How many passed the filter, those that have no label or value included. */
  passed: number;
  scale?: FittedScale;
}

/** A shell removes the quotes of the filter `country='FR'`, and what is left reads as a column. */
function fieldFor(places: Dataset, name: string) {
  try {
    return findField(places.file, name, 'filter', places.fields);
  } catch (error) {
    if (error instanceof InputError) {
      error.text = msg`${error.text} If it is text, put it in single quotes: ${setting({ filter: `column = '${name}'` })}.`;
    }
    throw error;
  }
}

/** A filter names columns as other options do, ids and coordinates included. */
function rowsPassing(places: Dataset, filter: Filter | undefined): Int32Array {
  if (!filter) return allRows(places.size);
  const columns = new Map(filter.properties.map((name) => [name, places.column(fieldFor(places, name))]));
  const test = new RowTest(filter.condition, columns, finish(meetingsOf(places.table.geometry, filter.condition)));
  return finish(scan(places.size, (row) => test.passes(row)));
}

/** The label or the value alone, under the name that the question has for it. */
function targetCells(places: Dataset, question: Target): Cells {
  const cells = new Cells();
  const name = propertyFor(question);
  cells.addColumn(
    name,
    question.kind === 'classify' ? places.column(places.target(name, 'label')) : places.numberColumn(name),
  );
  return cells;
}

/**
 * Applies the question's filter, so that no search has to step over the places that can't answer.
 * A scale is fitted on all that have a label or a value, so that a filter changes no distance.
 */
export async function prepare(places: Dataset, question: Question, scaling?: Scaling): Promise<Prepared> {
  const passed = rowsPassing(places, question.filter);
  const isJoin = question.kind === 'nearest' || question.kind === 'summarize';
  const cells = isJoin ? places.table.cells : targetCells(places, question);
  const voters = isJoin ? undefined : finish(rowsWith(places.table.with({ cells }), question));
  const canAnswer = voters?.has ?? (() => true);
  const rows = question.filter ? finish(scan(passed, canAnswer)) : (voters?.rows ?? passed);
  if (rows.length === 0 && !isJoin) {
    const which = question.filter ? ' that passes the filter' : '';
    throw new InputError(
      `${places.file.name}: no place${which} has anything in ${show(propertyFor(question))}. Name another column.`,
    );
  }
  const isAll = rows.length === places.size;
  const searched = scaling && !isAll ? new Set(rows) : undefined;
  const { geometry, scale } = await scaledGeometry(places, scaling, canAnswer, (row) => searched?.has(row) ?? true);
  const ids = isJoin ? places.ids(isAll ? undefined : rows) : NO_IDS;
  const whole = places.table.with({ ids, geometry, cells });
  return { table: isAll ? whole : finish(whole.select(rows, ids)), rows, passed: passed.length, scale };
}
