// Memory's copy of the store. It applies each commit to the collections and the fences, and then tells the feed.
import { indexItems, indexTable } from '../collection/build.ts';
import { Collection, type Settings } from '../collection/collection.ts';
import type { Feed } from '../collection/feed.ts';
import type { Commit, Follower, Snapshot } from '../collection/store.ts';
import { show } from '../core/errors.ts';
import { isFenceKey } from '../live/fences/fence.ts';
import type { Registry } from '../live/fences/registry.ts';

export class StoredCollections implements Follower {
  collections = new Map<string, Collection>();
  /** That of the last commit. */
  clock = 0;
  /** Until then, an index may be built on this thread. */
  isServing = false;
  /** From when the collections were let go, for lack of memory, until they have been loaded again. */
  isReleased = false;

  constructor(
    private readonly fences: Registry,
    private readonly feed: Feed,
  ) {}

  release(): void {
    this.collections = new Map();
    this.isReleased = true;
  }

  async reset({ clock, collections }: Snapshot): Promise<void> {
    const isIdle = !this.isServing || this.isReleased;
    const stored = new Map<string, Collection>();
    for (const { name, settings, table } of collections) {
      if (isFenceKey(name)) continue;
      stored.set(name, await Collection.of(name, settings, table && (await indexTable(table, isIdle))));
    }
    await this.fences.reset(collections.filter(({ name }) => isFenceKey(name)));
    this.isReleased = false;
    this.collections = stored;
    this.clock = clock;
    this.feed.publishReset();
  }

  async apply({ clock, changes }: Commit): Promise<void> {
    // Settings wait for the items that follow them, so that no read sees half of a batch that creates or configures.
    let staged: { collection: Collection; settings: Settings } | undefined;
    for (const [position, change] of changes.entries()) {
      const name = change.collection;
      if (isFenceKey(name)) {
        await this.fences.apply(change);
        continue;
      }
      let collection = staged?.collection ?? this.collections.get(name);
      if (change.type === 'configure') {
        collection ??= await Collection.of(name, change.settings);
        staged = { collection, settings: change.settings };
      } else if (change.type === 'drop') collection = undefined;
      else if (collection === undefined) throw new Error(`The store changed ${show(name)}, which it never created.`);
      else if (change.type === 'put') await collection.rows.put(change.items);
      else if (change.type === 'remove') await collection.rows.remove(change.items);
      else collection = await Collection.of(name, collection.settings, await indexItems(change.items));

      const isLeading = change.type === 'configure' || change.type === 'remove';
      if (staged && isLeading && changes[position + 1]?.collection === name) continue;
      if (collection && staged) collection.settings = staged.settings;
      staged = undefined;
      if (collection) this.collections.set(name, collection);
      else this.collections.delete(name);
    }
    this.clock = clock;
    this.feed.publish(changes);
  }
}
