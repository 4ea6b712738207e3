// What a Catalog asks of a store. The store orders commits and keeps them; memory follows it, and never runs ahead.
import type { List } from '../core/arrays.ts';
import type { Item } from '../table/item.ts';
import type { Table } from '../table/table.ts';
import type { Settings } from './collection.ts';

export type Change =
  /** Creates the collection if need be. Its items are kept. */
  | { type: 'configure'; collection: string; settings: Settings }
  | { type: 'drop'; collection: string }
  /** These become all its items. They are in order of rank. */
  | { type: 'replace'; collection: string; items: List<Item> }
  /** Each item takes the place of the one with its rank, if there is one. That one has the same id. */
  | { type: 'put'; collection: string; items: List<Item> }
  | { type: 'remove'; collection: string; items: { id: string; rank: number }[] };

/** Changes that are kept together or not at all, in this order. */
export interface Commit {
  /** The highest rank or version given out so far, in the whole store. */
  clock: number;
  changes: Change[];
}

export interface Snapshot {
  clock: number;
  collections: { name: string; settings: Settings /** In order of rank. */; table?: Table }[];
}

/** Memory's side. A store waits for each call to end before it makes the next. */
export interface Follower {
  /** Lets go of all that it has, to make room for the `reset` that is to come. */
  release(): void;
  reset(snapshot: Snapshot): Promise<void>;
  apply(commit: Commit): Promise<void>;
}

export interface StoreHealth {
  /** Whether writes can be expected to succeed. */
  isWritable: boolean;
  /** For how long memory may have been missing other processes' commits. */
  lagSeconds: number;
}

export interface Store {
  /** Whether other processes may write to it too. */
  readonly isShared?: boolean;
  /** Resets the follower to what is stored, then hands it every later commit, in order. */
  follow(follower: Follower): Promise<void>;
  /**
   * Calls `plan` when the follower has every earlier commit and no other can come between. Resolves once the planned
   * commit is on disk and the follower has it. A commit with no changes is not stored. One call at a time.
   */
  commit(plan: () => Promise<Commit>): Promise<void>;
  /** Throws a Refusal if the store may hold collections that the follower has not been told of. */
  checkCurrent?(): void;
  health(): StoreHealth;
  close(): Promise<void>;
}
