// The few items that share a rare value, searched without a tree. Items lie all over the heap, so their places are
// copied side by side, and only the nearest items are ever touched.
import { type Place, wrapLongitude } from '../geo/places.ts';
import { haversine, metres, squaredChord, toUnitVector, toUnitVectors } from '../geo/sphere.ts';
import type { Item } from './item.ts';
import type { Hits } from './query.ts';

/** Up to this many matches, measuring each beats any search. */
export const FEW_MATCHES = 2048;
/** The nearest are picked out by insertion, which suits only a short list. */
const MOST_PICKED = 128;
/** Far more than a distance loses to rounding on its way back to a key. */
const SLACK = 1 + 1e-9;

export class Holders {
  private packed?: { items: Item[]; xyz: Float64Array };

  constructor(readonly items: Set<Item>) {}

  update(item: Item, isHeld: boolean): void {
    this.packed = undefined;
    if (isHeld) this.items.add(item);
    else this.items.delete(item);
  }

  pack(): { items: Item[]; xyz: Float64Array } {
    if (this.packed) return this.packed;
    const items = [...this.items];
    const lat = new Float64Array(items.map((item) => item.lat));
    const lon = new Float64Array(items.map((item) => wrapLongitude(item.lon)));
    this.packed = { items, xyz: toUnitVectors(lat, lon, new Float64Array(3 * items.length)) };
    return this.packed;
  }
}

/** A value that one item has stands for that item, which halves the memory for unique values. */
export type Group = Item | Holders;

export function itemsOf(groups: Group[]): Set<Item> {
  return new Set(groups.flatMap((group) => (group instanceof Holders ? [...group.items] : group)));
}

const origin = new Float64Array(3);
const keys = new Float64Array(FEW_MATCHES);
const distances = new Float64Array(FEW_MATCHES);
const picked = new Int32Array(MOST_PICKED + 1);

/** Fills `picked` with the slots of the `wanted` lowest of the first `count` keys, in order. */
function pick(count: number, wanted: number): void {
  let worst = Infinity;
  for (let slot = 0; slot < count; slot++) {
    const key = keys[slot];
    if (key >= worst) continue;
    let at = Math.min(slot, wanted);
    for (; at > 0 && keys[picked[at - 1]] > key; at--) picked[at] = picked[at - 1];
    picked[at] = slot;
    if (slot >= wanted - 1) worst = keys[picked[wanted - 1]];
  }
}

/** Offers every place of the groups that could be in the answer. They hold at most FEW_MATCHES, and may overlap. */
export function offerPlaces(groups: Group[], hits: Hits): void {
  if (groups.length === 0) return;
  const point = hits.point as Place;
  const offered = groups.length > 1 ? new Set<Item>() : undefined;
  const offer = (item: Item, distance: number) => {
    if (offered === undefined || offered.size < offered.add(item).size) hits.offer(item, distance);
  };
  let count = 0;
  const lists: Item[][] = [];
  toUnitVector(point, origin);
  for (const group of groups) {
    if (group instanceof Holders) {
      const { items, xyz } = group.pack();
      for (let at = 0; at < xyz.length; at += 3) keys[count++] = squaredChord(origin, 0, xyz, at);
      lists.push(items);
    } else offer(group, haversine(point, group));
  }
  const items = lists.length === 1 ? lists[0] : ([] as Item[]).concat(...lists);
  const offerSlot = (slot: number) => {
    metres.measure(keys, distances, slot, slot + 1);
    keys[slot] = Infinity;
    offer(items[slot], distances[slot]);
  };

  // The nearest k usually are the answer. Ties with the last, and stand-ins for any that were refused, lie within reach.
  const wanted = Math.min(hits.k, count, MOST_PICKED);
  pick(count, wanted);
  for (let i = 0; i < wanted; i++) offerSlot(picked[i]);
  hits.finish();
  let bound = metres.keyOf(hits.reach) * SLACK;
  for (let slot = 0, { reach } = hits; slot < count; slot++) {
    if (keys[slot] > bound) continue;
    offerSlot(slot);
    if (hits.reach === reach) continue;
    reach = hits.reach;
    bound = metres.keyOf(reach) * SLACK;
  }
}
