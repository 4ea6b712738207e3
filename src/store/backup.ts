// A collection as NDJSON: a GeoJSON Feature on each line, in order of rank. Its member `nearmost` holds:
//
//   on every line    the format's `version`, the collection's `label`, and any `spellings` of the item's numbers
//   on the first     `collection`, the name, and `settings`
//   on the last      `end: true`, and the `count` of items
//
// A whole store is one such part after another, for each collection and each fence. Their first lines count the `parts`.
// A collection with no items is one line, both first and last: a FeatureCollection with no features.
// Version 1 has only what is on every line, so any selection of its lines is a backup.

import { randomUUID } from 'node:crypto';
import type { Stored } from '../catalog/restore.ts';
import { checkDraft } from '../collection/check-draft.ts';
import type { Settings } from '../collection/collection.ts';
import { draftOf, featureOf } from '../collection/feature.ts';
import { InputError, show } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { checkMemory } from '../core/memory.ts';
import { msg, option } from '../core/message.ts';
import type { Input } from '../io/read/input.ts';
import { lineBatches } from '../io/read/json/lines.ts';
import { isFenceKey } from '../live/fences/fence.ts';
import { TableBuilder } from '../table/builder.ts';
import type { Item } from '../table/item.ts';

const VERSION = 2;
const START = /^\s*\{\s*"type"\s*:\s*"Feature(Collection)?"\s*,\s*"nearmost"\s*:/;
const CURE =
  'Nothing was written. Export or copy it again. To import only the lines that it has, set nearmost.version to 1 on each.';

export async function* backupLines(collection: string, settings: Settings, items: AsyncIterable<Item>, parts?: number) {
  const common = { version: VERSION, label: settings.label };
  const lineOf = (item: Item | undefined, nearmost: object) => {
    const record = item
      ? { type: 'Feature', nearmost: { ...nearmost, spellings: item.spellings }, ...featureOf(item) }
      : { type: 'FeatureCollection', nearmost, features: [] };
    return `${JSON.stringify(record)}\n`;
  };
  let marks: object = { ...common, collection, settings, parts };
  let count = 0;
  // An item waits for the next, since only then is it known not to be the last.
  let waiting: Item | undefined;
  for await (const item of items) {
    if (waiting) {
      yield lineOf(waiting, marks);
      marks = common;
    }
    waiting = item;
    count++;
  }
  yield lineOf(waiting, { ...marks, end: true, count });
}

export const isBackup = (input: Input) => START.test(input.head.toString());

const isEmpty = (record: unknown) => isObject(record) && Array.isArray(record.features) && record.features.length === 0;

/** Gathers a backup's lines, in order. */
class Restore {
  /** Those before the one that is being read. */
  private readonly earlier: Stored[] = [];
  private name = '';
  private builder = new TableBuilder();
  private settings: Settings = {};
  /** How many a whole store has. */
  parts: number | undefined;
  /** `open` is from the first line of version 2 until the end mark. */
  state: 'unmarked' | 'open' | 'ended' = 'unmarked';

  get read(): Stored[] {
    return [...this.earlier, this.current];
  }

  private get current(): Stored {
    return { name: this.name, settings: this.settings, table: this.builder.table };
  }

  add(record: unknown): void {
    const marks = isObject(record) && isObject(record.nearmost) ? record.nearmost : {};
    const { version = 1, label, collection, settings, spellings, end, count, parts } = marks;
    if (version !== 1 && version !== VERSION) {
      throw new InputError(
        `it is in format ${show(version)}, and this Nearmost reads formats up to ${VERSION}. Upgrade Nearmost.`,
      );
    }
    const isFirst = version === VERSION && collection !== undefined;
    if (isFirst && this.state === 'ended' && this.earlier.length + 1 < (this.parts ?? 0)) {
      this.earlier.push(this.current);
      this.builder = new TableBuilder();
    } else if (this.state === 'ended' || (isFirst && (this.state === 'open' || this.builder.table.size > 0))) {
      throw new InputError('it is not part of the backup before it. Nothing was written. Import each backup alone.');
    }
    if (isFirst) {
      this.state = 'open';
      this.name = String(collection);
      this.settings = isObject(settings) ? settings : {};
      if (typeof parts === 'number') this.parts = parts;
    } else if (version === VERSION && this.state !== 'open') {
      throw new InputError(`the backup's first line is missing. ${CURE}`);
    }
    if (typeof label === 'string') this.settings.label ??= label;
    if (isFenceKey(this.name) && !isEmpty(record)) {
      // A fence's records may be larger than an item may.
      const { id, properties } = record as Item;
      this.builder.push({ id, lat: 0, lon: 0, properties, rank: 0, version: 0 });
    } else if (!isEmpty(record)) {
      const { draft } = checkDraft({ ...draftOf(record), spellings: spellings as Item['spellings'] });
      const { id = randomUUID(), properties = {}, expires } = draft;
      this.builder.push({ ...draft, id, properties, expires: expires ?? undefined, rank: 0, version: 0 });
    }
    if (version !== VERSION || end !== true) return;
    this.state = 'ended';
    if (count !== this.builder.table.size) {
      throw new InputError(
        `the backup was written with ${show(count)} items, but holds ${this.builder.table.size}. ${CURE}`,
      );
    }
  }
}

/** Reads every value as it was written, which the reader of any other JSON would not. Any bad or missing line refuses the whole. */
async function readParts(input: Input): Promise<Restore> {
  const restore = new Restore();
  for await (const { records, lines, faults } of lineBatches(input.name, input.text(), '\n', {
    parseRecord: JSON.parse,
  })) {
    checkMemory(input.name);
    for (const [i, record] of records.entries()) {
      try {
        if (faults?.has(i)) {
          throw new InputError(
            'it is not valid JSON, so the backup is cut short or damaged. Nothing was written. Export or copy it again.',
          );
        }
        restore.add(record);
      } catch (error) {
        throw error instanceof InputError ? new InputError(msg`${input.name}, line ${lines[i]}: ${error.text}`) : error;
      }
    }
  }
  if (restore.state === 'open' || restore.read.length < (restore.parts ?? 0))
    throw new InputError(`${input.name} is cut short: the backup's last line is missing. ${CURE}`);
  return restore;
}

/** The backup of one collection. */
export async function readBackup(input: Input): Promise<Stored> {
  const { read } = await readParts(input);
  if (read.length === 1) return read[0];
  throw new InputError(
    msg`${input.name} is the backup of a whole store. Restore it with the command, as import ${option('all')}.`,
  );
}

/** The backup of a whole store. */
export async function readWholeBackup(input: Input): Promise<Stored[]> {
  const restore = isBackup(input) ? await readParts(input) : undefined;
  if (restore?.parts !== undefined) return restore.read;
  throw new InputError(msg`${input.name} is not the backup of a whole store. Import it with ${option('collection')}.`);
}

/** Refuses a backup that is not whole, and leaves one that is to be read as an ordinary table. */
export async function checkBackup(input: Input): Promise<void> {
  try {
    await input.allowRereading();
    await readBackup(input);
  } catch (error) {
    await input.close();
    throw error;
  }
}
