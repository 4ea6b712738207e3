// A table's shapes, ready to be drawn at any zoom. Each vertex has a *weight*: how far its path would stray on the map
// without it, by Douglas and Peucker's method. To simplify a path is then to pass over its light vertices.
//
//   row ─ rowStarts → parts ─ partStarts → paths ─ pathStarts → vertices
import { withRoom } from '../core/arrays.ts';
import { checkMemory } from '../core/memory.ts';
import type { Steps } from '../core/steps.ts';
import { RADIANS } from '../geo/sphere.ts';
import { boxOfPath, type FlatPath, forEachFlatPart } from '../shape/flat.ts';
import type { Table } from '../table/table.ts';
import type { Kind } from './layer.ts';
import { onMap, shareDown } from './mercator.ts';

export const KINDS: readonly Kind[] = ['point', 'line', 'polygon'];
const BYTES_PER_VERTEX = 32;
const VERTICES_PER_STEP = 8192;
/** Past this depth a run is cut in the middle, or a spiral would take quadratic time. */
const DEEPEST_FREE_CUT = 32;

/** Lengths on the map are in degrees of longitude. */
export class Outlines {
  readonly rowStarts: Int32Array;
  /** By row: the longer side of the box around its parts. */
  readonly sizes: Float64Array;
  partStarts = new Int32Array(1);
  /** By part: its place in KINDS, and its west, south, east and north. */
  kinds = new Uint8Array(0);
  boxes = new Float64Array(0);
  pathStarts = new Int32Array(1);
  xy: Float64Array;
  weights: Float64Array;
  private parts = 0;
  private paths = 0;
  private work = 0;

  private constructor(table: Table) {
    this.rowStarts = new Int32Array(table.size + 1);
    this.sizes = new Float64Array(table.size);
    this.xy = new Float64Array(2 * table.vertices());
    this.weights = new Float64Array(table.vertices());
  }

  static of(table: Table): Steps<Outlines> {
    return table.derive('outlines', Outlines.build);
  }

  private static *build(table: Table): Steps<Outlines> {
    checkMemory('tiles of these shapes', { arrays: BYTES_PER_VERTEX * table.vertices() }, 'Simplify them');
    const outlines = new Outlines(table);
    for (let row = 0; row < table.size; row++) {
      const shape = table.geometry.shape(row);
      const parts: [Kind, FlatPath[]][] = [];
      if (shape) forEachFlatPart(shape, (kind, paths) => parts.push([kind, paths]));
      for (const [kind, paths] of parts) yield* outlines.addPart(kind, paths);
      outlines.endRow(row);
      if (outlines.isPauseDue(shape ? 16 * table.vertices(row) : 1)) yield;
    }
    return outlines;
  }

  private isPauseDue(work: number): boolean {
    this.work += work;
    if (this.work < VERTICES_PER_STEP) return false;
    this.work = 0;
    return true;
  }

  private *addPart(kind: Kind, paths: FlatPath[]): Steps {
    const part = this.parts++;
    this.kinds = withRoom(this.kinds, part + 1);
    this.kinds[part] = KINDS.indexOf(kind);
    this.boxes = withRoom(this.boxes, 4 * part + 4);
    this.boxes.set(boxOfPath(paths[0]), 4 * part);
    for (const path of paths) {
      const first = this.pathStarts[this.paths++];
      const end = first + path.length / 2;
      this.pathStarts = withRoom(this.pathStarts, this.paths + 1);
      this.pathStarts[this.paths] = end;
      this.xy = withRoom(this.xy, 2 * end);
      this.xy.set(path, 2 * first);
      this.weights = withRoom(this.weights, end);
      yield* this.weigh(first, end - 1);
    }
    this.partStarts = withRoom(this.partStarts, part + 2);
    this.partStarts[part + 1] = this.paths;
  }

  private endRow(row: number): void {
    const { boxes, rowStarts } = this;
    rowStarts[row + 1] = this.parts;
    if (rowStarts[row] === this.parts) return;
    let [west, south, east, north] = [Infinity, Infinity, -Infinity, -Infinity];
    for (let at = 4 * rowStarts[row]; at < 4 * this.parts; at += 4) {
      west = Math.min(west, boxes[at]);
      south = Math.min(south, boxes[at + 1]);
      east = Math.max(east, boxes[at + 2]);
      north = Math.max(north, boxes[at + 3]);
    }
    this.sizes[row] = Math.max(east - west, 360 * (shareDown(onMap(south)) - shareDown(onMap(north))));
  }

  private *weigh(first: number, last: number): Steps {
    const { xy, weights } = this;
    weights[first] = weights[last] = Infinity;
    const pending = [{ from: first, to: last, most: Infinity, depth: 0 }];
    for (let run = pending.pop(); run; run = pending.pop()) {
      const { from, to, most, depth } = run;
      if (to - from < 2) continue;
      const farthest = farthestBetween(xy, from, to);
      const cut = depth < DEEPEST_FREE_CUT ? farthest : (from + to) >> 1;
      // The map stretches a degree of latitude by this much.
      const stretch = 1 / Math.cos(onMap(xy[2 * farthest + 1]) * RADIANS);
      const weight = Math.min(most, stretch * Math.sqrt(squaredGap(xy, farthest, from, to)));
      weights[cut] = weight;
      pending.push(
        { from, to: cut, most: weight, depth: depth + 1 },
        { from: cut, to, most: weight, depth: depth + 1 },
      );
      if (this.isPauseDue(to - from + 8)) yield;
    }
  }
}

/** From a vertex to the edge between two others. */
function squaredGap(xy: Float64Array, vertex: number, from: number, to: number): number {
  const x = xy[2 * vertex] - xy[2 * from];
  const y = xy[2 * vertex + 1] - xy[2 * from + 1];
  const across = xy[2 * to] - xy[2 * from];
  const up = xy[2 * to + 1] - xy[2 * from + 1];
  const along = Math.min(Math.max((x * across + y * up) / (across * across + up * up) || 0, 0), 1);
  return (x - along * across) ** 2 + (y - along * up) ** 2;
}

function farthestBetween(xy: Float64Array, from: number, to: number): number {
  let farthest = (from + to) >> 1;
  let most = 0;
  for (let vertex = from + 1; vertex < to; vertex++) {
    const gap = squaredGap(xy, vertex, from, to);
    if (gap > most) {
      most = gap;
      farthest = vertex;
    }
  }
  return farthest;
}
