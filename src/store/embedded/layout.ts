// The layout in LMDB. Keys are in lmdb's ordered-binary encoding, where numbers come before text. Values are UTF-8.
//
//   0              the clock: the highest rank or version given out
//   [1, name]      a collection's settings, as JSON
//   [name, rank]   an item (record.ts), so a collection is one run of keys, in order of rank
import { type Key, open, type RootDatabase } from 'lmdb';

export type Database = RootDatabase<string, Key>;

export const CLOCK_KEY = 0;
export const SETTINGS_RANGE = { start: [1], end: [2] };
export const settingsKey = (name: string) => [1, name];
export const itemKey = (name: string, rank: number) => [name, rank];
export const itemRange = (name: string, fromRank = 0) => ({
  start: [name, fromRank],
  end: [name, Number.MAX_SAFE_INTEGER],
});

export function openDatabase(path: string, { readOnly }: { readOnly: boolean }): Database {
  // Left to itself, lmdb takes a path with a dot for a file, and ends a commit before it is on disk.
  return open({ path, readOnly, noSubdir: false, overlappingSync: false, encoding: 'string' });
}
