// The rules for writing a file's rows over a collection that exists. `import` and uploads share them.

import { InputError, show } from '../core/errors.ts';
import { cure, msg, option, setting, word } from '../core/message.ts';
import { runToEnd } from '../core/scheduler.ts';
import { forEach } from '../core/steps.ts';
import type { Dataset } from '../io/dataset.ts';
import type { Table } from '../table/table.ts';
import type { Collection, Settings } from './collection.ts';
import { placesOf } from './file.ts';

interface Labels {
  /** The column that was named. */
  label?: string;
  /** The collection's label, which stays if no column is named. */
  currentLabel?: string;
}

/** A file's places, and whether their ids are its own and not row numbers. */
export function fileUpdate(dataset: Dataset, { label, currentLabel }: Labels, warn: (note: string) => void) {
  const kept = dataset.fields.find(({ name }) => name === currentLabel)?.name;
  if (label === undefined && currentLabel !== undefined && kept === undefined) {
    const note = msg`The label is still ${show(currentLabel)}, but the file has no such column.${cure` Name another with ${option('label')}.`}`;
    warn(word(note, dataset.file.wording));
  }
  let hasIds = dataset.idSource !== 'row';
  function onRepeatedId(note: string): void {
    warn(note);
    hasIds = false;
  }
  const table = placesOf(dataset, onRepeatedId, label ?? kept);
  return { table, hasIds };
}

/** As a batch's `create`. The collection keeps any setting that the file doesn't bring. */
export function settingsToWrite(settings: Settings): Settings | true {
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  return given.length > 0 ? Object.fromEntries(given) : true;
}

/** Row numbers say nothing of which item is meant: with one row fewer, each later id would pass to another place. */
export async function checkRowNumbers(table: Table, collection: Collection | undefined): Promise<void> {
  if (collection === undefined) return;
  const checking = forEach(table.size, (row) => {
    const { id, lat, lon } = table.item(row);
    const old = collection.get(id);
    if (old === undefined || (old.lat === lat && old.lon === lon)) return;
    throw new InputError([
      `The file's ids are its row numbers, and ${show(collection.name)} already has an item ${show(id)} at another place.`,
      cure` Name a column of ids with ${option('id')}, or add ${setting({ replace: true })}.`,
      ' Nothing was written.',
    ]);
  });
  await runToEnd(checking);
}
