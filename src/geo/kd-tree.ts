// The default engine: a k-d tree over unit vectors, in flat arrays (see search/nodes.ts).
//
// Each node has a tight box, so a query in mid-ocean skips whole continents. A search goes depth first, nearer child
// first. Mispredicted branches are its main cost, so box distances and leaf scans are written to have none.
// `| 0` tells V8 that an index needs no overflow check, and `<< 3` is × BOX.
import * as nodes from '../search/nodes.ts';
import * as shared from '../search/scratch.ts';
import { type Shortlist, widenKey } from '../search/shortlist.ts';
import { type Box, boxHolds, enclosingRanges, type Range } from './box.ts';
import type { Engine } from './engine.ts';
import { BOX, type KdParts, waysOf } from './kd-build.ts';
import { LARGEST_K, Packets } from './packets.ts';
import type { PlaceColumns } from './places.ts';

// V8 folds a module's own constants into its code, but reads an import from memory at each use.
const { LEAF, LINK } = nodes;
const { scratch } = shared;
const widen = widenKey;

export const FEWEST_IN_PACKETS = 1024;
/** Each thread moves the tree into a memory of its own, in one step. For more rows, that takes too much of both. */
const MOST_ROWS_FOR_PACKETS = 2 ** 22;

/** The query, where it can be read by axis and handed on without boxing its numbers. */
const here = new Float64Array(3);
const four = new Float64Array(4);

// V8 always inlines functions as small as these. A larger one may be called instead, which boxes its result, so the
// distance to a box is spelt out where it is needed.
const { abs } = Math;
const square = (t: number) => t * t;
/** Four times the square of max(t, 0), with no branch. */
const outside = (t: number) => square(t + abs(t));

function farthestKey(bounds: Float64Array, box: number): number {
  const dx = Math.abs(here[0] - bounds[box]) + bounds[box + 3];
  const dy = Math.abs(here[1] - bounds[box + 1]) + bounds[box + 4];
  const dz = Math.abs(here[2] - bounds[box + 2]) + bounds[box + 5];
  return dx * dx + dy * dy + dz * dz;
}

function keyAt(xyz: Float64Array, at: number, x: number, y: number, z: number): number {
  const dx = xyz[at] - x;
  const dy = xyz[(at + 1) | 0] - y;
  const dz = xyz[(at + 2) | 0] - z;
  return dx * dx + dy * dy + dz * dz;
}

function startNearPrevious(xyz: Float64Array, list: Shortlist): void {
  const { positions } = scratch;
  const { previousNeighbors } = list;
  const x = here[0];
  const y = here[1];
  const z = here[2];
  let farthest = 0;
  for (let i = previousNeighbors - 1; i >= 0; i--) {
    const key = keyAt(xyz, Math.imul(3, positions[i]), x, y, z);
    if (key > farthest) farthest = key;
  }
  list.startWithin(farthest);
}

/** Appends a leaf's points that are in range. V8 checks each array once an iteration, so each takes four points. */
function scan(xyz: Float64Array, start: number, end: number, list: Shortlist): void {
  list.reserve(end - start + 3);
  const { keys, positions } = scratch;
  const { bound } = list;
  const x = here[0];
  const y = here[1];
  const z = here[2];
  let { count } = list;
  for (let i = start; i < end; i = (i + 4) | 0) {
    const at = Math.imul(3, i);
    const a = keyAt(xyz, at, x, y, z);
    const b = keyAt(xyz, (at + 3) | 0, x, y, z);
    const c = keyAt(xyz, (at + 6) | 0, x, y, z);
    const d = keyAt(xyz, (at + 9) | 0, x, y, z);
    const left = (end - i) | 0;
    keys[count] = a;
    positions[count] = i;
    count = (count + +(a <= bound)) | 0;
    keys[count] = b;
    positions[count] = (i + 1) | 0;
    count = (count + (+(b <= bound) & +(left > 1))) | 0;
    keys[count] = c;
    positions[count] = (i + 2) | 0;
    count = (count + (+(c <= bound) & +(left > 2))) | 0;
    keys[count] = d;
    positions[count] = (i + 3) | 0;
    count = (count + (+(d <= bound) & +(left > 3))) | 0;
  }
  if (count > list.count) list.accept(count);
}

/** `scan` for when only the nearest counts. Few points beat the best so far, so most iterations store nothing. */
function scanForOne(xyz: Float64Array, start: number, end: number, list: Shortlist): void {
  const x = here[0];
  const y = here[1];
  const z = here[2];
  let { bound } = list;
  for (let i = start; i < end; i = (i + 4) | 0) {
    const at = Math.imul(3, i);
    const a = keyAt(xyz, at, x, y, z);
    const b = keyAt(xyz, (at + 3) | 0, x, y, z);
    const c = keyAt(xyz, (at + 6) | 0, x, y, z);
    const d = keyAt(xyz, (at + 9) | 0, x, y, z);
    if ((+(a <= bound) | +(b <= bound) | +(c <= bound) | +(d <= bound)) === 0) continue;
    four[0] = a;
    four[1] = b;
    four[2] = c;
    four[3] = d;
    // The least of those that are in the leaf, with no branch.
    const left = (end - i) | 0;
    const first = +(b < a) & +(left > 1);
    const second = 2 + (+(d < c) & +(left > 3));
    const best = first + ((second - first) & -(+(four[second] < four[first]) & +(left > 2)));
    if (four[best] > bound) continue;
    const past = widen(four[best]);
    const contenders = +(a <= past) + +(b <= past) + +(c <= past) + +(d <= past);
    if (contenders === 1 && (list.count === 0 || past < scratch.keys[0])) {
      // Nothing could tie with it, so it is the whole list.
      scratch.keys[0] = four[best];
      scratch.positions[0] = i + best;
      list.count = 1;
      list.bound = past;
    } else scan(xyz, i, Math.min(end, i + 4), list);
    bound = list.bound;
  }
}

export class KdTree implements Engine {
  private ways: Int32Array;
  private packets: Packets | undefined = undefined;
  /** How many more queries of batches it takes to repay moving the tree into a kernel's memory. */
  private queriesToWait: number;

  constructor(
    public parts: KdParts,
    private readonly places: PlaceColumns,
  ) {
    this.ways = waysOf(parts.bounds);
    const { length } = parts.rows;
    const isSuited = length > 0 && length <= MOST_ROWS_FOR_PACKETS;
    this.queriesToWait = isSuited ? Math.max(FEWEST_IN_PACKETS, length / 32) : Infinity;
  }

  get rowAt(): Int32Array {
    return this.parts.rows;
  }

  search(queries: Float64Array, query: number, list: Shortlist): void {
    const { links, bounds, xyz, depth } = this.parts;
    const { ways } = this;
    const x = queries[3 * query];
    const y = queries[3 * query + 1];
    const z = queries[3 * query + 2];
    here[0] = x;
    here[1] = y;
    here[2] = z;
    if (list.previousNeighbors > 0) startNearPrevious(xyz, list);
    list.reserveDepth(depth);
    const { pendingNodes, pendingKeys } = scratch;
    const { floor, mask } = list;
    let { bound } = list;
    let pending = 0;

    for (let node = 0; ; ) {
      // While the far side of a plane is out of range, no box is needed to choose the way.
      let way = ways[(node << 4) | 14];
      while (way >> 2 > LEAF) {
        const offset = here[way & 3] - bounds[(node << 3) | 6];
        if (offset * offset <= bound) break;
        node = offset < 0 ? way >> 2 : (way >> 2) + 1;
        way = ways[(node << 4) | 14];
      }
      const child = way >> 2;
      if (floor > 0 && farthestKey(bounds, node << 3) < floor) {
        // All of it is too near.
      } else if (mask?.excludes(node, links[node * LINK + 1], links[node * LINK + 2])) {
        // All of it is left out.
      } else if (child > LEAF) {
        const left = child << 3;
        const right = (child + 1) << 3;
        const leftKey =
          0.25 *
          (outside(abs(x - bounds[left]) - bounds[left | 3]) +
            outside(abs(y - bounds[left | 1]) - bounds[left | 4]) +
            outside(abs(z - bounds[left | 2]) - bounds[left | 5]));
        const rightKey =
          0.25 *
          (outside(abs(x - bounds[right]) - bounds[right | 3]) +
            outside(abs(y - bounds[right | 1]) - bounds[right | 4]) +
            outside(abs(z - bounds[right | 2]) - bounds[right | 5]));
        if (leftKey <= rightKey) {
          if (rightKey <= bound) {
            pendingNodes[pending] = child + 1;
            pendingKeys[pending++] = rightKey;
          }
          node = child;
          if (leftKey <= bound) continue;
        } else {
          if (leftKey <= bound) {
            pendingNodes[pending] = child;
            pendingKeys[pending++] = leftKey;
          }
          node = child + 1;
          if (rightKey <= bound) continue;
        }
      } else {
        const start = links[node * LINK + 1];
        const end = links[node * LINK + 2];
        if (child !== LEAF) list.offerStack(keyAt(xyz, 3 * start, x, y, z), start, end);
        else if (list.wantsOne) scanForOne(xyz, start, end, list);
        else scan(xyz, start, end, list);
        bound = list.bound;
        // A filter may have run a search of its own.
        here[0] = x;
        here[1] = y;
        here[2] = z;
      }

      do if (pending-- === 0) return;
      while (pendingKeys[pending] > bound);
      node = pendingNodes[pending];
    }
  }

  propose(queries: Float64Array, count: number, list: Shortlist): Packets | undefined {
    if (list.k > LARGEST_K) return undefined;
    this.queriesToWait -= count;
    if (this.packets === undefined && this.queriesToWait < 0) this.startPackets();
    this.packets?.search(queries, count, list.k, list.reach);
    return this.packets;
  }

  expectManyQueries(): void {
    if (this.queriesToWait < Infinity) this.queriesToWait = 0;
  }

  private startPackets(): void {
    try {
      this.packets = new Packets(this.parts);
      this.parts = this.packets.parts;
      this.ways = waysOf(this.parts.bounds);
    } catch {
      // The host has refused WebAssembly or its memory, so each query is searched alone.
      this.queriesToWait = Infinity;
    }
  }

  /** Offers the list some runs of slots, whose unit vectors are `points`. */
  measure(queries: Float64Array, query: number, points: Float64Array, runs: number[], list: Shortlist): void {
    for (let axis = 0; axis < 3; axis++) here[axis] = queries[3 * query + axis];
    if (list.previousNeighbors > 0) startNearPrevious(points, list);
    // Each piece tightens the bound for the next, so the first are short.
    for (let at = 0, length = 32; at < runs.length; at += 2) {
      for (let from = runs[at], to = from; from < runs[at + 1]; from = to) {
        to = Math.min(from + length, runs[at + 1]);
        scan(points, from, to, list);
        if (length < 1024) length *= 2;
      }
    }
  }

  collect(box: Box, found: number[], most = Infinity): void {
    const { links, bounds, rows } = this.parts;
    const { lat, lon } = this.places;
    const ranges = enclosingRanges(box);
    const pending = [0];
    for (let node = pending.pop(); node !== undefined && found.length <= most; node = pending.pop()) {
      if (!overlaps(bounds, node * BOX, ranges)) continue;
      const child = links[node * LINK];
      if (child > LEAF) pending.push(child, child + 1);
      else {
        for (let i = links[node * LINK + 1]; i < links[node * LINK + 2]; i++) {
          if (boxHolds(box, lat[rows[i]], lon[rows[i]])) found.push(rows[i]);
        }
      }
    }
  }
}

/** More than the difference between Math.cos and the sphere's own cosine. */
const MARGIN = 1e-14;

function overlaps(bounds: Float64Array, box: number, ranges: Range[]): boolean {
  for (let axis = 0; axis < 3; axis++) {
    const reach = bounds[box + axis + 3] + MARGIN;
    if (bounds[box + axis] + reach < ranges[axis][0] || bounds[box + axis] - reach > ranges[axis][1]) return false;
  }
  return true;
}
