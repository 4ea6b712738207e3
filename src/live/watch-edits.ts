// The edits that turn one answer into the next.
import { forEach, type Steps } from '../core/steps.ts';
import type { Found } from './watch-reach.ts';

/** What a watch remembers of an item that it has sent. */
export interface Sent {
  id: string;
  rank: number;
  version: number;
  distance: number | undefined;
  /** Of all that the client sees of it. */
  digest: string;
  position: number;
}

/**
 * `at` is the item's position in the new answer. `index` is where it goes in the client's list, as that is after the edits
 * before this one, and with the item's old version taken out.
 */
export type Edit = { type: 'exit'; id: string } | { type: 'enter' | 'update'; id: string; at: number; index: number };

export interface Answer {
  rows: Found[];
  digest(at: number): Steps<string>;
}

/** Both maps are in the order of their answer. With `isWhole`, an item may have changed and kept its version. */
export function* editsBetween(before: Map<string, Sent>, answer: Answer, isWhole: boolean) {
  const after = new Map<string, Sent>();
  const changed = new Set<string>();
  const { rows } = answer;
  for (let position = 0; position < rows.length; position++) {
    const { table, row, distance } = rows[position];
    const id = table.ids.at(row);
    const rank = table.rank(row);
    const version = table.history?.versions[row] ?? Number.NaN;
    const old = before.get(id);
    const isInPlace = old !== undefined && old.rank === rank && old.distance === distance;
    const digest = isInPlace && old.version === version && !isWhole ? old.digest : yield* answer.digest(position);
    if (!isInPlace || digest !== old.digest) changed.add(id);
    after.set(id, { id, rank, version, distance, digest, position });
    if (position % 32 === 31) yield;
  }

  const edits: Edit[] = [];
  const olds = [...before.values()];
  const news = [...after.values()];
  yield* forEach(olds.length, (at) => after.has(olds[at].id) || edits.push({ type: 'exit', id: olds[at].id }));
  // Unchanged items keep their order, and each other one goes right after the item before it. Old versions that are still
  // to be replaced push it further down if they stand before the last unchanged item, which is at `passed`.
  let passed = 0;
  let stale = 0;
  yield* forEach(changed.size > 0 ? news.length : 0, (at) => {
    const { id } = news[at];
    const old = before.get(id);
    if (changed.delete(id)) {
      if (old && old.position < passed) stale--;
      edits.push({ type: old ? 'update' : 'enter', id, at, index: at + stale });
    } else for (; passed < (old as Sent).position; passed++) if (changed.has(olds[passed].id)) stale++;
  });
  return { edits, after };
}
