import type { Settings } from '../collection/collection.ts';
import type { Item } from '../collection/item.ts';
import { CLOCK_KEY, itemRange, openDatabase, SETTINGS_RANGE } from './layout.ts';
import { decodeItem } from './record.ts';

export interface Reader {
  clock: number;
  collections: Map<string, Settings>;
  /** In order of rank, decoded one at a time, and expired ones too. */
  items(collection: string): Iterable<Item>;
  close(): Promise<void>;
}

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
    *items(collection) {
      for (const { key, value } of database.getRange({ ...itemRange(collection), transaction })) {
        yield decodeItem((key as number[])[1], value);
      }
    },
    close() {
      transaction.done();
      return database.close();
    },
  };
}
