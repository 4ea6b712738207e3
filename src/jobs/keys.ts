// What names a place in a join. A row number does so only where no reader would take it for the file's own key.
import { show } from '../core/errors.ts';
import { type Message, msg, option } from '../core/message.ts';
import type { Dataset } from '../io/dataset.ts';
import { wordsOf } from '../io/detect/coordinates/names.ts';
import type { Field } from '../io/detect/fields.ts';
import { withoutJoined } from '../io/detect/joined.ts';
import { textOf } from '../table/cell.ts';
import type { Column } from '../table/column.ts';
import type { Ids } from '../table/ids.ts';
import { Texts } from '../table/texts.ts';

const ID_WORD =
  /^(id|identifier|key|pk|[fgopu]id|[gu]uid|(object|geo|geoname|osm|store|shop|site|station|stop|place|row)id)$/;
/** These also name postcodes and house numbers, so they count only over whole numbers that all differ. */
const NUMBER_WORD = /^(no|nr|num|number|nummer|numero|code|ref)$/;

export interface Key {
  /** Without it, the ids are row numbers. */
  column?: Column;
  heading: 'id' | 'row';
  note?: Message;
}

function isNamed({ name }: Field, word: RegExp): boolean {
  const words = wordsOf(name);
  return word.test(words[0] ?? '') || word.test(words.at(-1) ?? '');
}

/** Whether most rows have a cell, and no two the same. */
function tellsApart(column: Column, size: number): boolean {
  if (2 * column.entryCount <= size) return false;
  const seen = new Texts();
  for (let row = 0; row < size; row++) {
    const text = textOf(column.written(column.entryOf(row)));
    if (text === null) continue;
    if (seen.find(text) >= 0) return false;
    seen.push(text);
  }
  return 2 * seen.size > size;
}

function isWhole(column: Column): boolean {
  for (let entry = 1; entry < column.entryCount; entry++)
    if (textOf(column.value(entry)) !== null && !Number.isInteger(column.amount(entry))) return false;
  return true;
}

/** The file's id, or else the first column that is named like one and tells the rows apart. */
export function findKey(places: Dataset): Key {
  const { idField, size } = places;
  if (idField) return { column: places.column(idField), heading: 'id' };
  const fields = withoutJoined(places.file, places.fields);
  const named = fields.filter((field) => isNamed(field, ID_WORD));
  const numbered = fields.filter((field) => isNamed(field, NUMBER_WORD) && isWhole(places.column(field)));
  const key = [...named, ...numbered].find((field) => tellsApart(places.column(field), size));
  const cure = msg`${option('id')} names another column`;
  if (key) return { column: places.column(key), heading: 'id', note: msg`ids from ${show(key.name)}; ${cure}` };
  if (named.length === 0) return { heading: 'id' };
  return {
    heading: 'row',
    note: msg`${show(named[0].name)} does not tell the places apart, so they go by row number; ${option('id')} names a column to go by`,
  };
}

/** Those of these rows, or of all. A row whose cell is empty has the empty text. */
export function idsOf(places: Dataset, { column }: Key, rows?: Int32Array): Ids {
  if (column === undefined) return places.ids(rows);
  const ids = new Texts();
  const count = rows?.length ?? places.size;
  ids.reserve(count, column.texts.length);
  for (let at = 0; at < count; at++) ids.push(textOf(column.written(column.entryOf(rows ? rows[at] : at))) ?? '');
  return ids;
}
