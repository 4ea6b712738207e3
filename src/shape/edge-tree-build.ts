// Builds the tree of boxes that finds the nearest edges (see edge-tree.ts).
//
// A leaf is a few edges in a row. The leaves of one shape that lie near each other form a *cluster* with a subtree of its
// own, so that a search passes over the rest of a shape once it has its distance. Above those, the tree mixes shapes.
import { withRoom } from '../core/arrays.ts';
import { toUnitVectors } from '../geo/sphere.ts';
import { allRows } from '../search/nodes.ts';
import { bowOf, setVertex, VERTEX } from './edge.ts';
import { type EdgeTreeParts, MANY_ROWS, NODE } from './edge-tree.ts';
import type { Outlines } from './outlines.ts';

const LEAF_EDGES = 8;
/** In degrees of longitude plus latitude. A longer edge is alone in its leaf, and has one for each piece of this length. */
const LONGEST_PIECE = 1;
/** Pieces grow longer where they would outnumber both this and the edges. */
const FREE_PIECES = 65_536;
/** More than the rounding of a unit vector, or of a box's centre and half-width, to 32 bits. */
const PADDING = 2e-7;

const BLOCK = 1024;
const block = { lat: new Float64Array(BLOCK), lon: new Float64Array(BLOCK), xyz: new Float64Array(3 * BLOCK) };
const ends = new Float64Array(2 * VERTEX);

function unitVectorsOf(xy: Float64Array): Float32Array {
  const xyz = new Float32Array((3 * xy.length) / 2);
  for (let first = 0; 2 * first < xy.length; first += BLOCK) {
    const count = Math.min(BLOCK, xy.length / 2 - first);
    for (let i = 0; i < count; i++) {
      block.lon[i] = xy[2 * (first + i)];
      block.lat[i] = xy[2 * (first + i) + 1];
    }
    xyz.set(toUnitVectors(block.lat.subarray(0, count), block.lon, block.xyz).subarray(0, 3 * count), 3 * first);
  }
  return xyz;
}

/** Boxes, each as its least corner and its greatest, which can be put in order of place. */
class Boxes {
  corners = new Float64Array(6);
  count = 0;

  add(): number {
    const at = 6 * this.count;
    if (at === this.corners.length) this.corners = withRoom(this.corners, at + 6);
    for (let axis = 0; axis < 3; axis++) {
      this.corners[at + axis] = Infinity;
      this.corners[at + axis + 3] = -Infinity;
    }
    return this.count++;
  }

  include(box: number, xyz: ArrayLike<number>, at: number, padding: number): void {
    const { corners } = this;
    for (let axis = 0, slot = 6 * box; axis < 3; axis++, slot++) {
      if (xyz[at + axis] - padding < corners[slot]) corners[slot] = xyz[at + axis] - padding;
      if (xyz[at + axis] + padding > corners[slot + 3]) corners[slot + 3] = xyz[at + axis] + padding;
    }
  }

  /** Writes the bounds of the centres, doubled, of the boxes `order[from..to]`, and returns their widest axis. */
  spread(order: Int32Array, from: number, to: number, bounds: Float64Array): number {
    const { corners } = this;
    let widest = 0;
    for (let axis = 0; axis < 3; axis++) {
      let least = Infinity;
      let most = -Infinity;
      for (let at = from; at < to; at++) {
        const centre = corners[6 * order[at] + axis] + corners[6 * order[at] + axis + 3];
        if (centre < least) least = centre;
        if (centre > most) most = centre;
      }
      bounds[axis] = least;
      bounds[axis + 3] = most;
      if (most - least > bounds[widest + 3] - bounds[widest]) widest = axis;
    }
    return widest;
  }

  /** Parts `order[from..to]` at the middle of the widest axis, and returns where. It returns -1 if that is under `width`. */
  divide(order: Int32Array, from: number, to: number, width = 0): number {
    const { corners } = this;
    const axis = this.spread(order, from, to, spread);
    if (spread[axis + 3] - spread[axis] < 2 * width) return -1;
    const plane = (spread[axis] + spread[axis + 3]) / 2;
    let middle = from;
    for (let at = from; at < to; at++) {
      const box = order[at];
      if (corners[6 * box + axis] + corners[6 * box + axis + 3] >= plane) continue;
      order[at] = order[middle];
      order[middle++] = box;
    }
    return middle === from ? (from + to) >> 1 : middle;
  }
}

const spread = new Float64Array(6);

class Leaves extends Boxes {
  /** For each: its row, its first vertex and its count of edges. */
  runs = new Int32Array(3);
  /** How far its edges can be from the chords between their rounded ends. */
  slacks = new Float64Array(1);

  constructor(
    private readonly xy: Float64Array,
    private readonly xyz: Float32Array,
  ) {
    super();
  }

  lengthOf(vertex: number): number {
    const { xy } = this;
    return Math.abs(xy[2 * vertex + 2] - xy[2 * vertex]) + Math.abs(xy[2 * vertex + 3] - xy[2 * vertex + 1]);
  }

  addShort(row: number, first: number, edges: number): void {
    const leaf = this.addRun(row, first, edges);
    for (let vertex = first; vertex <= first + edges; vertex++)
      this.include(leaf, this.xyz, 3 * vertex, this.slacks[leaf]);
  }

  addLong(row: number, vertex: number, pieces: number): void {
    const [x, y, lastX, lastY] = this.xy.subarray(2 * vertex, 2 * vertex + 4);
    const [width, height] = [(lastX - x) / pieces, (lastY - y) / pieces];
    const padding = bowOf(width, height, 1) + PADDING;
    for (let piece = 0; piece < pieces; piece++) {
      const leaf = this.addRun(row, vertex, 1);
      for (let end = 0; end < 2; end++) {
        setVertex(ends, 0, x + (piece + end) * width, y + (piece + end) * height);
        this.include(leaf, ends, 0, padding);
      }
    }
  }

  private addRun(row: number, first: number, edges: number): number {
    const { xy } = this;
    const leaf = this.add();
    if (leaf === this.slacks.length) {
      this.runs = withRoom(this.runs, 3 * this.count);
      this.slacks = withRoom(this.slacks, this.count);
    }
    this.runs[3 * leaf] = row;
    this.runs[3 * leaf + 1] = first;
    this.runs[3 * leaf + 2] = edges;
    let bow = 0;
    for (let at = 2 * first; at < 2 * (first + edges); at += 2) {
      bow = Math.max(bow, bowOf(xy[at + 2] - xy[at], xy[at + 3] - xy[at + 1], 1));
    }
    this.slacks[leaf] = bow * (1 + PADDING) + PADDING;
    return leaf;
  }
}

function leavesOf({ xy, paths }: Outlines, xyz: Float32Array): Leaves {
  const leaves = new Leaves(xy, xyz);
  let length = 0;
  for (const { first, last } of paths)
    for (let vertex = first; vertex < last; vertex++) length += leaves.lengthOf(vertex);
  const vertices = xy.length / 2;
  const longest = Math.max(LONGEST_PIECE, length / Math.max(vertices, Math.min(FREE_PIECES, 16 * vertices)));
  for (const { row, first, last } of paths) {
    for (let vertex = first, end = first; vertex < last; vertex = end) {
      while (end < last && end < vertex + LEAF_EDGES && leaves.lengthOf(end) <= longest) end++;
      if (end > vertex) leaves.addShort(row, vertex, end - vertex);
      else leaves.addLong(row, end++, Math.ceil(leaves.lengthOf(vertex) / longest));
    }
  }
  return leaves;
}

/** Puts each row's leaves into clusters about as wide as a row would be if the rows shared the whole space evenly. */
function clustersOf(leaves: Leaves, order: Int32Array, rowCount: number) {
  const clusters = new Boxes();
  const starts = [0];
  const rowStarts = new Int32Array(rowCount + 1);
  const axis = leaves.spread(order, 0, leaves.count, spread);
  const width = (spread[axis + 3] - spread[axis]) / Math.sqrt(rowCount);
  function add(from: number, to: number): void {
    const middle = to - from > 1 && rowCount > 1 && width > 0 ? leaves.divide(order, from, to, width) : -1;
    if (middle >= 0) {
      add(from, middle);
      add(middle, to);
      return;
    }
    const cluster = clusters.add();
    for (let at = from; at < to; at++) {
      clusters.include(cluster, leaves.corners, 6 * order[at], 0);
      clusters.include(cluster, leaves.corners, 6 * order[at] + 3, 0);
    }
    starts.push(to);
  }
  for (let row = 0, from = 0, to = 0; row < rowCount; from = to) {
    while (to < leaves.count && leaves.runs[3 * to] === row) to++;
    add(from, to);
    rowStarts[++row] = clusters.count;
  }
  return { clusters, starts, rowStarts };
}

export function buildEdgeTree(outlines: Outlines): EdgeTreeParts {
  const xyz = unitVectorsOf(outlines.xy);
  const leaves = leavesOf(outlines, xyz);
  const order = allRows(leaves.count);
  const { clusters, starts, rowStarts } = clustersOf(leaves, order, outlines.rowCount);
  const clusterOrder = allRows(clusters.count);
  const clusterNodes = new Int32Array(clusters.count);

  // The root is node 1, so that two children share a line of the cache.
  const nodeCount = Math.max(2, 2 * leaves.count);
  const nodes = new Int32Array(NODE * nodeCount);
  const boxes = new Float32Array(nodes.buffer);
  const edgeCounts = new Uint8Array(nodeCount);
  const slacks = new Float32Array(nodeCount);
  let nextNode = 2;

  function setSpan(node: number, axis: number, least: number, most: number): void {
    const at = NODE * node + axis;
    boxes[at] = (least + most) / 2;
    boxes[at + 3] = Math.max(most - boxes[at], boxes[at] - least) * (1 + PADDING);
  }

  function addChildren(node: number, from: number, middle: number, to: number, add: typeof addLeaves): void {
    const child = nextNode;
    nextNode += 2;
    add(child, from, middle);
    add(child + 1, middle, to);
    for (let axis = 0, a = NODE * child, b = a + NODE; axis < 3; axis++, a++, b++) {
      const least = Math.min(boxes[a] - boxes[a + 3], boxes[b] - boxes[b + 3]);
      setSpan(node, axis, least, Math.max(boxes[a] + boxes[a + 3], boxes[b] + boxes[b + 3]));
    }
    const row = nodes[NODE * child + 7];
    nodes[NODE * node + 6] = child;
    nodes[NODE * node + 7] = row === nodes[NODE * child + NODE + 7] ? row : MANY_ROWS;
  }

  function addLeaves(node: number, from: number, to: number): void {
    if (to - from > 1) {
      addChildren(node, from, leaves.divide(order, from, to), to, addLeaves);
      return;
    }
    const leaf = order[from];
    for (let axis = 0; axis < 3; axis++)
      setSpan(node, axis, leaves.corners[6 * leaf + axis], leaves.corners[6 * leaf + axis + 3]);
    nodes[NODE * node + 6] = ~leaves.runs[3 * leaf + 1];
    nodes[NODE * node + 7] = leaves.runs[3 * leaf];
    edgeCounts[node] = leaves.runs[3 * leaf + 2];
    slacks[node] = leaves.slacks[leaf];
  }

  function addClusters(node: number, from: number, to: number): void {
    if (to - from > 1) {
      addChildren(node, from, clusters.divide(clusterOrder, from, to), to, addClusters);
      return;
    }
    const cluster = clusterOrder[from];
    clusterNodes[cluster] = node;
    addLeaves(node, starts[cluster], starts[cluster + 1]);
  }

  if (clusters.count > 0) addClusters(1, 0, clusters.count);
  return {
    nodes,
    edgeCounts,
    slacks: new Int32Array(slacks.buffer),
    xyz: new Int32Array(xyz.buffer),
    clusterNodes,
    rowStarts,
  };
}
