// The writes of one commit were all under way at once, so they may be taken together, as long as each item's own come
// in order. A round is a run of changes that touches no item twice.
import { LIMITS } from '../../collection/limits.ts';
import type { Change } from '../../collection/store.ts';
import { forEach, type Steps } from '../../core/steps.ts';
import type { Item } from '../../table/item.ts';

/** A change that may touch anything gets a round of its own. */
const isSweeping = (change: Change) =>
  (change.type !== 'put' && change.type !== 'remove') || change.items.length >= LIMITS.commitItems;

export function* roundsOf(changes: Change[]): Steps<Change[][]> {
  if (changes.length === 1) return [changes];
  const rounds: Change[][] = [];
  /** Undefined while the last round takes no more. */
  let touched: Set<string> | undefined;
  for (const change of changes) {
    const keys: string[] = [];
    if ('items' in change && !isSweeping(change)) {
      const { collection, items } = change;
      yield* forEach(items.length, (at) => keys.push(`${collection}/${(items.at(at) as Item).id}`));
    }
    if (touched === undefined || isSweeping(change) || keys.some((key) => touched?.has(key))) {
      rounds.push([]);
      touched = isSweeping(change) ? undefined : new Set();
    }
    for (const key of keys) touched?.add(key);
    rounds[rounds.length - 1].push(change);
  }
  return rounds;
}
