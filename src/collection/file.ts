// A file's rows as a collection's items.

import { InputError, show } from '../core/errors.ts';
import { msg, option } from '../core/message.ts';
import { finish } from '../core/steps.ts';
import { instantOf } from '../filter/values.ts';
import type { Dataset } from '../io/dataset.ts';
import { findField } from '../io/detect/fields.ts';
import { coordinateColumns } from '../io/load.ts';
import { scaledGeometry } from '../jobs/scaling.ts';
import type { Ids } from '../table/ids.ts';
import type { Draft } from '../table/item.ts';
import type { Table } from '../table/table.ts';
import { Texts } from '../table/texts.ts';
import type { Scaling } from '../vector/scale.ts';
import { indexTable } from './build.ts';
import { Collection, type Settings } from './collection.ts';

export interface FileSettings extends Settings {
  /** For vectors. It is fitted on the rows that have the label, or on all if there is none. */
  scale?: Scaling;
}

type Warn = (note: string) => void;

/** An id for each row. A repeat in a column that the user named is an error; a guessed column gives way to row numbers. */
function uniqueIds(dataset: Dataset, warn: Warn): Ids {
  const { file, lines, idSource, idField } = dataset;
  const ids = dataset.ids();
  if (!(ids instanceof Texts)) return ids;
  finish(ids.prepareFind());
  const repeat = ids.firstRepeat;
  if (repeat < 0) return ids;
  const id = ids.at(repeat);
  let first = 0;
  while (ids.compare(first, id) !== 0) first++;
  const cause = `${file.name}: ${file.unit}s ${lines[first]} and ${lines[repeat]} both have the id ${show(id)}`;
  if (idSource === 'option')
    throw new InputError(msg`${cause}. Give ${option('id')} a column that never repeats, or leave it out.`);
  warn(`${cause}, so the ids are row numbers and not ${show(idField?.name)}.`);
  return dataset.table.ids;
}

/** The property that a column of the file becomes, given its name in any case or its number. */
export function propertyName(dataset: Dataset, column: string): string {
  return findField(dataset.file, column, 'label', dataset.fields).name;
}

/** The file's table with ids that differ, and its properties alone. The label is text where it keeps a spelling. */
function itemTable(dataset: Dataset, warn: Warn, label?: string): Table {
  const { file, layout, table, names } = dataset;
  const hidden = [...coordinateColumns(file, layout), file.idColumn].map((column) => names[column ?? -1]);
  const labelName = label === undefined ? undefined : propertyName(dataset, label);
  const cells = table.cells.map((column, name) => {
    return hidden.includes(name) ? undefined : name === labelName ? column.spelledAsText() : column;
  });
  return table.with({ ids: uniqueIds(dataset, warn), cells });
}

/** A file's places, ready to write. `label` names the column that will vote. */
export function placesOf(dataset: Dataset, warn: Warn = () => {}, label?: string): Table {
  dataset.table.geometry.asPlaces(
    dataset.file.name,
    msg`Only places can be stored. Serve it as it is: nearmost serve FILE with ${option('features')}`,
  );
  return itemTable(dataset, warn, label);
}

/** A file's places as objects, for a Catalog's `upsert` or `replace`. */
export function draftsOf(dataset: Dataset, warn?: Warn, label?: string): Draft[] {
  const table = placesOf(dataset, warn, label);
  return Array.from({ length: table.size }, (_, row) => {
    const { rank, version, ...draft } = table.item(row);
    return draft;
  });
}

/** A cell that is no time would drop out of every `datetime` in silence, so it is refused here. */
function timeProperty({ file, fields, lines }: Dataset, table: Table, given: string): string {
  const { name } = findField(file, given, 'time', fields);
  const column = finish(table.column(name));
  for (let row = 0, seen = 0; row < table.size; row++) {
    // Entries are numbered in order of appearance.
    if (column.entryOf(row) <= seen) continue;
    seen = column.entryOf(row);
    const cell = column.value(seen) ?? null;
    if (cell === null || !Number.isNaN(instantOf(cell))) continue;
    throw new InputError(
      msg`${file.name}, ${file.unit} ${lines[row]}: ${show(name)} is ${show(cell)}, but ${option('time')} needs dates or times such as 2024-05-31 or 2024-05-31T12:00:00Z. Mend or empty the cell.`,
    );
  }
  return name;
}

/**
 * A file of places or vectors as a read-only collection, for a Catalog's `files`.
 * @example await fileCollection('shops', await readDataset('shops.csv'), { label: 'brand' })
 */
export async function fileCollection(
  name: string,
  dataset: Dataset,
  { label, time, scale }: FileSettings = {},
  warn: Warn = () => {},
) {
  const settings: Settings = label === undefined ? {} : { label: propertyName(dataset, label) };
  const table = itemTable(dataset, warn, label);
  if (time !== undefined) settings.time = timeProperty(dataset, table, time);
  const labels = scale && settings.label !== undefined ? finish(table.column(settings.label)) : undefined;
  const isLabeled = (row: number) => labels?.label(labels.entryOf(row)) !== null;
  const { geometry } = await scaledGeometry(dataset, scale, isLabeled);
  return Collection.of(name, settings, await indexTable(table.with({ geometry }), true));
}
