import { setImmediate } from 'node:timers/promises';
import type { Settings } from '../../collection/collection.ts';
import type { Item } from '../../collection/item.ts';
import type { Reader } from '../reader.ts';
import { decodeItem } from '../record.ts';
import { CLOCK_KEY, itemRange, openDatabase, SETTINGS_RANGE } from './layout.ts';

const BATCH = 1024;

/** A checked folder as it is at this moment, whatever is written later. It needs no lock. */
export function openReader(folder: string): Reader {
  const database = openDatabase(folder, { readOnly: true });
  const transaction = database.useReadTransaction();
  const collections = new Map<string, Settings>();
  for (const { key, value } of database.getRange({ ...SETTINGS_RANGE, transaction })) {
    collections.set((key as string[])[1], JSON.parse(value));
  }
  return {
    clock: Number(database.get(CLOCK_KEY, { transaction }) ?? 0),
    collections,
    async *items(collection) {
      const batch: Item[] = [];
      for (const { key, value } of database.getRange({ ...itemRange(collection), transaction })) {
        if (batch.push(decodeItem((key as number[])[1], value)) < BATCH) continue;
        yield batch.splice(0);
        await setImmediate();
      }
      yield batch;
    },
    close() {
      transaction.done();
      return database.close();
    },
  };
}
