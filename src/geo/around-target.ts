// Searches a k-d tree from a shape. A node is no nearer to the shape than its centre is, less its radius.
import { LEAF, LINK, STACK } from '../search/nodes.ts';
import type { Selection } from '../search/selection.ts';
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

export function searchAround(target: Target, tree: KdParts, { lat, lon }: PlaceColumns, list: Shortlist): void {
  const { links, bounds, xyz, rows } = tree;
  const keyAt = (at: number) =>
    keyBetween(target, xyz, 3 * at, false) > list.bound
      ? Infinity
      : target.keyTo(lat[rows[at]], lon[rows[at]], list.bound);

  function visit(node: number, key: number): void {
    const child = links[node * LINK];
    const start = links[node * LINK + 1];
    const end = links[node * LINK + 2];
    if (key > list.bound || list.mask?.excludes(node, start, end)) return;
    if (child === STACK) list.offerStack(keyAt(start), start, end);
    else if (child === LEAF) for (let at = start; at < end; at++) list.offer(keyAt(at), at);
    else {
      const keys = [leastKey(target, bounds, child, list.bound), leastKey(target, bounds, child + 1, list.bound)];
      const near = +(keys[1] < keys[0]);
      visit(child + near, keys[near]);
      visit(child + 1 - near, keys[1 - near]);
    }
  }
  visit(0, 0);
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
