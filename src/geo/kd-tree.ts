// The default engine: a k-d tree over unit vectors, in flat arrays (see search/nodes.ts).
//
// Each node has a tight box, so a query in mid-ocean skips whole continents. A search goes depth first, nearer child
// first. Mispredicted branches are its main cost, so box distances and leaf scans are written to have none.
import { LEAF, LINK } from '../search/nodes.ts';
import type { Shortlist } from '../search/shortlist.ts';
import { type Box, boxHolds } from './box.ts';
import type { Engine } from './engine.ts';
import { BOX, type KdParts } from './kd-build.ts';
import type { PlaceColumns } from './places.ts';
import { RADIANS, squaredChord } from './sphere.ts';

/** The least squared distance from a point to a node's box. t + |t| is twice max(t, 0), with no branch. */
function nearestKey(bounds: Float64Array, box: number, x: number, y: number, z: number): number {
  const tx = Math.abs(x - bounds[box]) - bounds[(box + 3) | 0];
  const ty = Math.abs(y - bounds[(box + 1) | 0]) - bounds[(box + 4) | 0];
  const tz = Math.abs(z - bounds[(box + 2) | 0]) - bounds[(box + 5) | 0];
  const dx = tx + Math.abs(tx);
  const dy = ty + Math.abs(ty);
  const dz = tz + Math.abs(tz);
  return 0.25 * (dx * dx + dy * dy + dz * dz);
}

function farthestKey(bounds: Float64Array, box: number, xyz: Float64Array, offset: number): number {
  const dx = Math.abs(xyz[offset] - bounds[box]) + bounds[box + 3];
  const dy = Math.abs(xyz[offset + 1] - bounds[box + 1]) + bounds[box + 4];
  const dz = Math.abs(xyz[offset + 2] - bounds[box + 2]) + bounds[box + 5];
  return dx * dx + dy * dy + dz * dz;
}

export class KdTree implements Engine {
  constructor(
    readonly parts: KdParts,
    private readonly places: PlaceColumns,
  ) {}

  get rowAt(): Int32Array {
    return this.parts.rows;
  }

  search(queries: Float64Array, query: number, list: Shortlist): void {
    const { links, bounds, planes, xyz, depth } = this.parts;
    const x = queries[3 * query];
    const y = queries[3 * query + 1];
    const z = queries[3 * query + 2];
    if (list.veterans > 0) {
      const { positions, veterans } = list;
      let farthest = 0;
      for (let i = veterans - 1; i >= 0; i--) {
        const key = squaredChord(xyz, 3 * positions[i], queries, 3 * query);
        if (key > farthest) farthest = key;
      }
      list.startWithin(farthest);
    }
    list.reserveDepth(depth);
    const { pendingNodes, pendingKeys, floor } = list;
    let { bound } = list;
    let pending = 0;

    for (let node = 0; ; ) {
      let child = links[node * LINK];
      while (child > LEAF) {
        const offset = queries[(3 * query + (planes[(2 * node + 1) | 0] | 0)) | 0] - planes[(2 * node) | 0];
        if (offset * offset <= bound) break;
        node = offset < 0 ? child : (child + 1) | 0;
        child = links[Math.imul(node, LINK)];
      }
      if (floor > 0 && farthestKey(bounds, node * BOX, queries, 3 * query) < floor) {
        // All of it is too near.
      } else if (child > LEAF) {
        const leftKey = nearestKey(bounds, child * BOX, x, y, z);
        const rightKey = nearestKey(bounds, child * BOX + BOX, x, y, z);
        if (leftKey <= rightKey) {
          pendingNodes[pending] = child + 1;
          pendingKeys[pending] = rightKey;
          pending += +(rightKey <= bound);
          node = child;
          if (leftKey <= bound) continue;
        } else {
          pendingNodes[pending] = child;
          pendingKeys[pending] = leftKey;
          pending += +(leftKey <= bound);
          node = child + 1;
          if (rightKey <= bound) continue;
        }
      } else {
        const start = links[node * LINK + 1];
        const end = links[node * LINK + 2];
        if (child === LEAF) {
          list.reserve(end - start);
          const { keys, positions } = list;
          let { count } = list;
          for (let i = start, at = 3 * start; i < end; i++, at = (at + 3) | 0) {
            const dx = xyz[at] - x;
            const dy = xyz[(at + 1) | 0] - y;
            const dz = xyz[(at + 2) | 0] - z;
            const key = dx * dx + dy * dy + dz * dz;
            keys[count] = key;
            positions[count] = i;
            count = (count + +(key <= bound)) | 0;
          }
          if (count > list.count) list.accept(count);
        } else list.offerStack(squaredChord(xyz, 3 * start, queries, 3 * query), start, end);
        bound = list.bound;
      }

      do if (pending-- === 0) return;
      while (pendingKeys[pending] > bound);
      node = pendingNodes[pending];
    }
  }

  collect(box: Box, found: number[]): void {
    const { links, bounds, rows } = this.parts;
    const { lat, lon } = this.places;
    const ranges = enclosingRanges(box);
    const pending = [0];
    for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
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

type Range = [least: number, most: number];
/** More than the difference between Math.cos and the sphere's own cosine. */
const MARGIN = 1e-14;

function overlaps(bounds: Float64Array, box: number, ranges: Range[]): boolean {
  for (let axis = 0; axis < 3; axis++) {
    const reach = bounds[box + axis + 3] + MARGIN;
    if (bounds[box + axis] + reach < ranges[axis][0] || bounds[box + axis] - reach > ranges[axis][1]) return false;
  }
  return true;
}

/** The ranges of x, y and z over a box of degrees. */
function enclosingRanges([west, south, east, north]: Box): Range[] {
  const cosLat = cosineRange(south, north);
  const scaled = (range: Range): Range => {
    const products = range.flatMap((factor) => [factor * cosLat[0], factor * cosLat[1]]);
    return [Math.min(...products), Math.max(...products)];
  };
  return [
    scaled(cosineRange(west, east)),
    scaled(cosineRange(west - 90, east - 90)),
    cosineRange(south - 90, north - 90),
  ];
}

function cosineRange(from: number, to: number): Range {
  const turns = [-180, 0, 180].filter((angle) => angle > from && angle < to);
  const cosines = [from, to, ...turns].map((angle) => Math.cos(angle * RADIANS));
  return [Math.min(...cosines), Math.max(...cosines)];
}
