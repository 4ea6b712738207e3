// The feed of changes: which items each commit touched, told once memory has it. Both stores and every replica feed it.
// An item that expires is hidden at once, but comes up here only when it is deleted.
import { SetMap } from '../core/set-map.ts';
import type { Change } from './store.ts';

/** Past this many items, looking at each costs a listener more than starting afresh. */
const MOST_IDS = 20_000;

/** The ids that were written or deleted. Undefined if anything may have changed, the settings and the collection too. */
export type FeedListener = (ids: string[] | undefined) => void;

function idsOf(change: Change): string[] | undefined {
  if ((change.type !== 'put' && change.type !== 'remove') || change.items.length > MOST_IDS) return undefined;
  const { items } = change;
  return Array.from({ length: items.length }, (_, at) => (items.at(at) as { id: string }).id);
}

export class Feed {
  private readonly listeners = new SetMap<string, FeedListener>();

  /** Returns what ends the subscription. */
  subscribe(collection: string, listener: FeedListener): () => void {
    this.listeners.add(collection, listener);
    return () => this.listeners.remove(collection, listener);
  }

  publish(changes: readonly Change[]): void {
    if (this.listeners.size === 0) return;
    for (const change of changes) {
      const listeners = this.listeners.get(change.collection);
      if (listeners === undefined) continue;
      const ids = idsOf(change);
      for (const listener of listeners) listener(ids);
    }
  }

  /** Every collection has been loaded again. */
  publishReset(): void {
    for (const listeners of this.listeners.values()) for (const listener of listeners) listener(undefined);
  }
}
