import type { Settings } from '../collection/collection.ts';
import type { Item } from '../collection/item.ts';
import type { Snapshot } from '../collection/store.ts';

/** What a store holds at one moment, whatever is written later. It keeps no writer waiting. */
export interface Reader {
  clock: number;
  collections: Map<string, Settings>;
  /** In order of rank, a few thousand at a time, and expired ones too. */
  items(collection: string): AsyncIterable<Item[]>;
  close(): Promise<void>;
}

export async function readSnapshot(reader: Omit<Reader, 'close'>): Promise<Snapshot> {
  const collections: Snapshot['collections'] = [];
  for (const [name, settings] of reader.collections) {
    const items: Item[] = [];
    for await (const batch of reader.items(name)) items.push(...batch);
    collections.push({ name, settings, items });
  }
  return { clock: reader.clock, collections };
}
