// A collection as NDJSON: a GeoJSON Feature on each line, in order of rank.
// Every line carries the format's version and the collection's settings, so any selection of lines is a backup too:
//
//   {"type":"Feature","nearmost":{"version":1,"label":"kind"},"id":"a","geometry":…,"properties":…,"expires":…}
//
// A collection with no items is one line, so that it can be told from an export that failed:
//
//   {"type":"FeatureCollection","nearmost":{"version":1,"label":"kind"},"features":[]}
import type { Settings } from '../collection/collection.ts';
import { draftOf, featureOf } from '../collection/feature.ts';
import type { Draft, Item } from '../collection/item.ts';
import { isObject } from '../io/cells.ts';
import { lineBatches } from '../io/formats/json-lines.ts';
import type { Input } from '../io/input.ts';
import { checkMemory } from '../io/memory.ts';
import { InputError, show } from '../search/errors.ts';

const VERSION = 1;
const START = /^\s*\{\s*"type"\s*:\s*"Feature(Collection)?"\s*,\s*"nearmost"\s*:/;

export function backupLine(item: Item, settings: Settings): string {
  return `${JSON.stringify({ type: 'Feature', nearmost: { version: VERSION, ...settings }, ...featureOf(item) })}\n`;
}

export function emptyBackup(settings: Settings): string {
  return `${JSON.stringify({ type: 'FeatureCollection', nearmost: { version: VERSION, ...settings }, features: [] })}\n`;
}

const isEmpty = (record: unknown) => isObject(record) && Array.isArray(record.features) && record.features.length === 0;

export const isBackup = (input: Input) => START.test(input.head.toString());

/** Reads every value as it was written, which a table would not. Any bad line refuses the whole. */
export async function readBackup(input: Input): Promise<{ drafts: Draft[]; settings: Settings }> {
  const drafts: Draft[] = [];
  const settings: Settings = {};
  for await (const { records, lines, faults } of lineBatches(input.name, input.text(), '\n', JSON.parse)) {
    checkMemory(input.name);
    for (const [i, record] of records.entries()) {
      try {
        if (faults?.has(i)) throw new InputError('it is not valid JSON. Is the export cut short? Nothing was written.');
        const { version = VERSION, label } = isObject(record) && isObject(record.nearmost) ? record.nearmost : {};
        if (version !== VERSION) {
          throw new InputError(
            `it is in format ${show(version)}, and this Nearmost reads ${VERSION}. Upgrade Nearmost.`,
          );
        }
        if (typeof label === 'string') settings.label ??= label;
        if (!isEmpty(record)) drafts.push(draftOf(record));
      } catch (error) {
        throw error instanceof InputError ? new InputError(`${input.name}, line ${lines[i]}: ${error.message}`) : error;
      }
    }
  }
  return { drafts, settings };
}
