// Searches a k-d tree from a shape. A node is no nearer to the shape than its centre is, less its radius.
import { LEAF, LINK, STACK } from '../search/nodes.ts';
import type { Mask, Selection } from '../search/selection.ts';
import type { Shortlist } from '../search/shortlist.ts';
import type { Target } from '../search/target.ts';
import { BOX, type KdParts } from './kd-build.ts';
import type { PlaceColumns } from './places.ts';
import { RADIANS } from './sphere.ts';

/** As a chord: more than the error of a target's key. */
const TOLERANCE = 1e-7;

/** The least key between the target's box and the point at `at` or, given its half-widths, the box around that. */
function keyBetween({ box }: Target, centres: Float64Array, at: number, hasWidths: boolean): number {
  let key = 0;
  for (let axis = 0; axis < 3; axis++) {
    const gap = Math.abs(centres[at + axis] - box[axis]) - box[axis + 3] - (hasWidths ? centres[at + axis + 3] : 0);
    if (gap > 0) key += gap * gap;
  }
  return key;
}

function leastKey(target: Target, bounds: Float64Array, node: number, bound: number): number {
  const at = node * BOX;
  const boxKey = keyBetween(target, bounds, at, true);
  const [x, y, z] = [bounds[at], bounds[at + 1], bounds[at + 2]];
  const depth = Math.abs(1 - Math.sqrt(x * x + y * y + z * z));
  const radius = Math.sqrt(bounds[at + 3] ** 2 + bounds[at + 4] ** 2 + bounds[at + 5] ** 2) + depth + TOLERANCE;
  // The box alone says as much for a node that is far larger than the target.
  if (boxKey > bound || radius > 2 * (target.box[3] + target.box[4] + target.box[5])) return boxKey;
  const lat = Math.atan2(z, Math.sqrt(x * x + y * y)) / RADIANS;
  const key = target.keyTo(lat, Math.atan2(y, x) / RADIANS, (Math.sqrt(bound) + radius) ** 2);
  return Math.max(boxKey, Math.max(0, Math.sqrt(key) - radius) ** 2);
}

/** The least key between the target and the point at a position of the tree. */
export const leastKeyAt = (target: Target, { xyz }: KdParts, at: number) => keyBetween(target, xyz, 3 * at, false);

/** The leaves and stacks that may hold a place within `limit.bound`, which may shrink meanwhile. Nearer ones tend to come first. */
export function* leavesAround(target: Target, { links, bounds }: KdParts, limit: { bound: number; mask?: Mask }) {
  const pending = [{ node: 0, key: 0 }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    const child = links[next.node * LINK];
    const start = links[next.node * LINK + 1];
    const end = links[next.node * LINK + 2];
    if (next.key > limit.bound || limit.mask?.excludes(next.node, start, end)) continue;
    if (child === STACK || child === LEAF) yield { start, end, isStack: child === STACK };
    else {
      const [a, b] = [child, child + 1].map((node) => ({ node, key: leastKey(target, bounds, node, limit.bound) }));
      pending.push(...(b.key < a.key ? [a, b] : [b, a]));
    }
  }
}

export function searchAround(target: Target, tree: KdParts, { lat, lon }: PlaceColumns, list: Shortlist): void {
  const { rows } = tree;
  const keyAt = (at: number) =>
    leastKeyAt(target, tree, at) > list.bound ? Infinity : target.keyTo(lat[rows[at]], lon[rows[at]], list.bound);
  for (const { start, end, isStack } of leavesAround(target, tree, list)) {
    if (isStack) list.offerStack(keyAt(start), start, end);
    else for (let at = start; at < end; at++) list.offer(keyAt(at), at);
  }
}

/** As `searchAround`, but offers the slots of a selection. */
export function measureAround(target: Target, { order, runs }: Selection, { lat, lon }: PlaceColumns, list: Shortlist) {
  for (let run = 0; run < runs.length; run += 2) {
    for (let slot = runs[run]; slot < runs[run + 1]; slot++) {
      if (keyBetween(target, order.points as Float64Array, 3 * slot, false) > list.bound) continue;
      list.offer(target.keyTo(lat[order.rows[slot]], lon[order.rows[slot]], list.bound), slot);
    }
  }
}
