import type { Settings } from '../collection/collection.ts';
import type { Follower, Snapshot } from '../collection/store.ts';
import { checkMemory, hasRoom } from '../core/memory.ts';
import { TableBuilder } from '../table/builder.ts';
import type { Item } from '../table/item.ts';
import { INDEX_BYTES_PER_ROW, INDEXED_SHAPE_GROWTH } from '../table/places.ts';

/** What a store holds at one moment, whatever is written later. It keeps no writer waiting. */
export interface Reader {
  clock: number;
  collections: Map<string, Settings>;
  /** In order of rank, a few thousand at a time, and expired ones too. */
  items(collection: string): AsyncIterable<Item[]>;
  close(): Promise<void>;
}

/** Where memory is short, the follower gives up what it has, so that there need not be room for both. */
export async function readSnapshot(reader: Omit<Reader, 'close'>, follower: Follower): Promise<Snapshot> {
  const collections: Snapshot['collections'] = [];
  const need = { arrays: 0 };
  for (const [name, settings] of reader.collections) {
    const builder = new TableBuilder();
    for await (const batch of reader.items(name)) {
      const before = builder.places.shapes.bytes;
      for (const item of batch) builder.push(item);
      need.arrays += (builder.places.shapes.bytes - before) * (INDEXED_SHAPE_GROWTH - 1);
      need.arrays += batch.length * INDEX_BYTES_PER_ROW;
      if (!hasRoom(need)) follower.release();
      checkMemory('the stored items', { ...need, isUpkeep: true }, 'Export them into smaller stores');
    }
    builder.seal();
    collections.push({ name, settings, table: builder.table });
  }
  return { clock: reader.clock, collections };
}
