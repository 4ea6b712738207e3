// The edits that turn one answer into the next.
import type { Steps } from '../../core/steps.ts';
import type { Found } from './reach.ts';

/** What a watch remembers of an item that it has sent. */
export interface Sent {
  id: string;
  rank: number;
  version: number;
  distance: number | undefined;
  /** Of all that the client sees of it. */
  digest: string;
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

const PER_STEP = 64;

/** With `recheckAll`, an item may have changed and kept its version. */
export function* editsBetween(before: readonly Sent[], answer: Answer, recheckAll: boolean) {
  const positions = new Map<string, number>();
  for (let at = 0; at < before.length; at++) {
    positions.set(before[at].id, at);
    if (at % PER_STEP === PER_STEP - 1) yield;
  }

  // An unchanged item keeps its object, which leaves less for the garbage collector.
  const after: Sent[] = [];
  const oldPositions: number[] = [];
  const states = new Array<'kept' | 'stale' | 'replaced' | undefined>(before.length);
  for (const { table, row, distance } of answer.rows) {
    const id = table.ids.at(row);
    const rank = table.rank(row);
    const version = table.history?.versions[row] ?? Number.NaN;
    const position = positions.get(id) ?? -1;
    const old = position < 0 ? undefined : before[position];
    const isInPlace = old !== undefined && old.rank === rank && old.distance === distance;
    const digest =
      isInPlace && old.version === version && !recheckAll ? old.digest : yield* answer.digest(after.length);
    const isKept = isInPlace && digest === old.digest;
    if (old) states[position] = isKept ? 'kept' : 'stale';
    oldPositions.push(position);
    after.push(isKept && old.version === version ? old : { id, rank, version, distance, digest });
    if (after.length % PER_STEP === 0) yield;
  }

  const edits: Edit[] = [];
  for (let at = 0; at < before.length; at++) if (!states[at]) edits.push({ type: 'exit', id: before[at].id });
  // Kept items stay in order, and each other one goes right after the item before it. Stale versions that are still to be
  // replaced push it further down if they stand before the last kept item, which is at `passed`.
  let passed = 0;
  let stale = 0;
  for (let at = 0; at < after.length; at++) {
    const position = oldPositions[at];
    if (position >= 0 && states[position] === 'kept') {
      for (; passed < position; passed++) if (states[passed] === 'stale') stale++;
      continue;
    }
    if (position >= 0) states[position] = 'replaced';
    if (position >= 0 && position < passed) stale--;
    edits.push({ type: position < 0 ? 'enter' : 'update', id: after[at].id, at, index: at + stale });
  }
  return { edits, after };
}
