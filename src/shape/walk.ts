// Gives the shapes around a place one at a time, nearest first: those that cover it, and then by their nearest edges.
//
// A heap holds what is still to do, each with the least key that it could lead to: a node to open, a leaf that has been
// sifted by its chords and waits to be solved, or an edge's exact key. The first key of a row to come up is its distance.
import { withRoom } from '../core/arrays.ts';
import type { Mask } from '../search/selection.ts';
import { edgeKey, LAT, LON, setVertex, VERTEX } from './edge.ts';
import { asFloats, type EdgeTreeParts, ROOT } from './edge-tree.ts';
import { Covers, type Quadtree } from './quadtree.ts';

/** What all the walks over some shapes share. */
export interface IndexedShapes {
  xy: Float64Array;
  tree: EdgeTreeParts;
  quadtree: Quadtree;
  /** Whether any row has a line or a point, which the quadtree knows nothing of. */
  hasLines: boolean;
}

/** A task is one of these plus four times a node. */
const OPEN = 0;
const SOLVE = 1;
const GIVE = 2;

/** The slots of `limits`. Doubles that are kept in an array are never boxed. */
const BOUND = 0;
const KEY = 1;

const { abs } = Math;
const square = (t: number) => t * t;
/** The square of max(t, 0), with no branch. */
const outside = (t: number) => square(t + abs(t)) / 4;

/** Squared distances to the chords of the leaf that was sifted last. */
const chords = new Float64Array(256);

/** Whether the quadtree finds every row at the distance 0 from this place. */
export const isQuadtreeEnough = ({ hasLines }: IndexedShapes, lon: number, lat: number) =>
  !hasLines && abs(lon) !== 180 && abs(lat) !== 90;

export class Walk {
  /** Rows that it refuses are not measured, and never given. */
  filter: ((row: number) => boolean) | undefined = undefined;
  mask: Mask | undefined = undefined;
  /** Set if only the first row, and any that ties with it, will be asked for. */
  wantsOne = false;
  readonly covers = new Covers();

  private readonly query = new Float64Array(VERTEX);
  private readonly limits = new Float64Array(2);
  private readonly nodes: Int32Array;
  private readonly boxes: Float32Array;
  private readonly xyz: Float32Array;
  private readonly slacks: Float32Array;
  private keys = new Float64Array(64);
  private tasks = new Int32Array(64);
  private size = 0;
  /** By row: `stamp` once it has passed the filter in this walk, and `stamp + 1` once it is given or refused. */
  private readonly marks: Int32Array;
  private stamp = 0;
  private slots: Int32Array | undefined = undefined;
  /** The leaf of the first row that the last walk gave. In a sorted batch it bounds the next walk tightly. */
  private lastLeaf = 0;

  constructor(private readonly shapes: IndexedShapes) {
    const { nodes, xyz, slacks, rowStarts } = shapes.tree;
    this.nodes = nodes;
    this.boxes = asFloats(nodes);
    this.xyz = asFloats(xyz);
    this.slacks = asFloats(slacks);
    this.marks = new Int32Array(rowStarts.length - 1);
  }

  /** The key of the row that `next` gave last. */
  get key(): number {
    return this.limits[KEY];
  }

  /** Moves to the `query`-th of some longitudes and latitudes, and finds its `covers`. `next` gives none of those. */
  start(places: Float64Array, query: number): void {
    const { covers, marks } = this;
    if (this.stamp >= 2 ** 30) this.stamp = marks.fill(0)[0];
    this.stamp += 2;
    this.size = 0;
    this.query[LON] = places[2 * query];
    this.query[LAT] = places[2 * query + 1];
    this.shapes.quadtree.cover(places, query, covers);
    for (let i = 0; i < covers.length; i++) marks[covers.rows[i]] = this.stamp + 1;
  }

  /** Whether a row is among the `covers`. It holds until `next` is called. */
  isCovering(row: number): boolean {
    return this.marks[row] === this.stamp + 1;
  }

  /** Prepares to give rows whose keys are at most `bound`. Returns false if there can be none. */
  limitTo(bound: number): boolean {
    const { query } = this;
    if (bound < 2 ** -900 && isQuadtreeEnough(this.shapes, query[LON], query[LAT])) return false;
    setVertex(query, 0, query[LON], query[LAT]);
    this.limits[BOUND] = bound;
    return true;
  }

  includeAll(): void {
    if (this.wantsOne && this.lastLeaf > 0) this.sift(this.lastLeaf);
    this.push(0, 4 * ROOT + OPEN);
  }

  /** Includes one row, which `slotOf` then knows by a number of the caller's. */
  includeRow(row: number, slot: number): void {
    const { rowStarts, clusterNodes } = this.shapes.tree;
    this.slots ??= new Int32Array(this.marks.length);
    this.slots[row] = slot;
    for (let at = rowStarts[row]; at < rowStarts[row + 1]; at++) {
      const key = this.keyOfBox(clusterNodes[at]);
      if (key <= this.limits[BOUND]) this.push(key, 4 * clusterNodes[at] + OPEN);
    }
  }

  slotOf(row: number): number {
    return (this.slots as Int32Array)[row];
  }

  /** The next row, or -1 if there is none whose key is at most `bound`. */
  next(bound: number): number {
    const { limits, nodes, marks } = this;
    if (bound < limits[BOUND]) limits[BOUND] = bound;
    while (this.size > 0 && this.keys[0] <= limits[BOUND]) {
      limits[KEY] = this.keys[0];
      const task = this.pop();
      const node = task >> 2;
      const row = nodes[(node << 3) | 7];
      if (row >= 0 && marks[row] === this.stamp + 1) continue;
      if ((task & 3) === OPEN) this.open(node);
      else if ((task & 3) === SOLVE) this.solve(node);
      else {
        marks[row] = this.stamp + 1;
        this.lastLeaf = node;
        return row;
      }
    }
    return -1;
  }

  private keyOfBox(node: number): number {
    const { boxes, query } = this;
    const at = node << 3;
    return (
      outside(abs(query[0] - boxes[at]) - boxes[at + 3]) +
      outside(abs(query[1] - boxes[at + 1]) - boxes[at + 4]) +
      outside(abs(query[2] - boxes[at + 2]) - boxes[at + 5])
    );
  }

  private isRefused(node: number): boolean {
    const { marks, stamp, filter } = this;
    const row = this.nodes[(node << 3) | 7];
    if (this.mask?.excludes(node, Math.max(row, 0), row < 0 ? marks.length : row + 1)) return true;
    if (row < 0 || marks[row] === stamp || filter === undefined) return false;
    if (marks[row] !== stamp + 1) marks[row] = filter(row) ? stamp : stamp + 1;
    return marks[row] !== stamp;
  }

  /** Goes down to the nearest leaf, and leaves the other ways on the heap. */
  private open(top: number): void {
    const { nodes, boxes, query, limits } = this;
    const mayRefuse = this.mask !== undefined || this.filter !== undefined;
    const x = query[0];
    const y = query[1];
    const z = query[2];
    const bound = limits[BOUND];
    for (let node = top; !(mayRefuse && this.isRefused(node)); ) {
      const child = nodes[(node << 3) | 6];
      if (child < 0) {
        this.sift(node);
        if (limits[KEY] <= limits[BOUND]) this.push(limits[KEY], 4 * node + SOLVE);
        return;
      }
      const at = child << 3;
      const a =
        outside(abs(x - boxes[at]) - boxes[at + 3]) +
        outside(abs(y - boxes[at + 1]) - boxes[at + 4]) +
        outside(abs(z - boxes[at + 2]) - boxes[at + 5]);
      const b =
        outside(abs(x - boxes[at + 8]) - boxes[at + 11]) +
        outside(abs(y - boxes[at + 9]) - boxes[at + 12]) +
        outside(abs(z - boxes[at + 10]) - boxes[at + 13]);
      const near = +(b < a);
      if (a > bound && b > bound) return;
      if (a <= bound && b <= bound) this.push(near ? a : b, 4 * (child + 1 - near) + OPEN);
      node = child + near;
    }
  }

  /** Fills `chords` for a leaf, and leaves the least key that it could hold in `limits`. Returns its nearest edge. */
  private sift(leaf: number): number {
    const { xyz, query, limits } = this;
    const edges = this.shapes.tree.edgeCounts[leaf];
    let at = 3 * ~this.nodes[(leaf << 3) | 6];
    const x = query[0];
    const y = query[1];
    const z = query[2];
    let ax = xyz[at] - x;
    let ay = xyz[at + 1] - y;
    let az = xyz[at + 2] - z;
    let least = Infinity;
    let nearest = 0;
    for (let edge = 0; edge < edges; edge++) {
      at += 3;
      const bx = xyz[at] - x;
      const by = xyz[at + 1] - y;
      const bz = xyz[at + 2] - z;
      const dx = bx - ax;
      const dy = by - ay;
      const dz = bz - az;
      const along = -(ax * dx + ay * dy + az * dz) / (dx * dx + dy * dy + dz * dz + 1e-60);
      const share = along > 0 ? (along < 1 ? along : 1) : 0;
      const key = square(ax + share * dx) + square(ay + share * dy) + square(az + share * dz);
      chords[edge] = key;
      if (key < least) {
        least = key;
        nearest = edge;
      }
      ax = bx;
      ay = by;
      az = bz;
    }
    const chord = Math.sqrt(least);
    const slack = this.slacks[leaf];
    limits[KEY] = outside(chord - slack);
    if (this.wantsOne && square(chord + slack) < limits[BOUND]) limits[BOUND] = square(chord + slack);
    return nearest;
  }

  private solve(leaf: number): void {
    const { query, limits } = this;
    const { xy, tree } = this.shapes;
    const first = ~this.nodes[(leaf << 3) | 6];
    const nearest = this.sift(leaf);
    let least = edgeKey(xy, first + nearest, query, limits[BOUND]);
    const doubtful = square(Math.sqrt(least) + this.slacks[leaf]);
    for (let edge = 0; edge < tree.edgeCounts[leaf]; edge++) {
      if (edge === nearest || chords[edge] > doubtful) continue;
      least = Math.min(least, edgeKey(xy, first + edge, query, limits[BOUND]));
    }
    if (least <= limits[BOUND]) this.push(least, 4 * leaf + GIVE);
  }

  private push(key: number, task: number): void {
    if (this.size === this.keys.length) {
      this.keys = withRoom(this.keys, this.size + 1);
      this.tasks = withRoom(this.tasks, this.size + 1);
    }
    const { keys, tasks } = this;
    let slot = this.size++;
    for (let parent = (slot - 1) >> 1; slot > 0 && keys[parent] > key; parent = (slot - 1) >> 1) {
      keys[slot] = keys[parent];
      tasks[slot] = tasks[parent];
      slot = parent;
    }
    keys[slot] = key;
    tasks[slot] = task;
  }

  private pop(): number {
    const { keys, tasks } = this;
    const first = tasks[0];
    const size = --this.size;
    const key = keys[size];
    let slot = 0;
    for (let child = 1; child < size; child = 2 * slot + 1) {
      // The slot past the end still holds `key`, so it never wins.
      child += +(keys[child + 1] < keys[child]);
      if (keys[child] >= key) break;
      keys[slot] = keys[child];
      tasks[slot] = tasks[child];
      slot = child;
    }
    keys[slot] = key;
    tasks[slot] = tasks[size];
    return first;
  }
}
