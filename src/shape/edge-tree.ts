// A tree of boxes in three dimensions around the edges of many shapes. A node has eight slots of 32 bits:
//
//   0..2  the centre of its box      6  its first child, or the complement of a leaf's first vertex
//   3..5  the box's half-widths      7  the row that all its edges belong to, or MANY_ROWS
import { LEAF, LINK } from '../search/nodes.ts';

export const NODE = 8;
export const ROOT = 1;
export const MANY_ROWS = -1;

/** Numbers of 32 bits are all kept as integers, which is how they are saved. */
export type EdgeTreeParts = {
  nodes: Int32Array;
  /** By node, for a leaf: how many edges it has, and how far they can be from the chords that `xyz` gives. */
  edgeCounts: Uint8Array;
  slacks: Int32Array;
  /** The unit vector of each vertex. */
  xyz: Int32Array;
  /** Row `r` is the subtrees `clusterNodes[rowStarts[r]..rowStarts[r + 1]]`. */
  clusterNodes: Int32Array;
  rowStarts: Int32Array;
};

export const asFloats = ({ buffer, byteOffset, length }: Int32Array) => new Float32Array(buffer, byteOffset, length);

/** The tree as a selection takes it (see search/nodes.ts). A position is a row, which any number of leaves may hold. */
export function linksOf({ nodes, rowStarts }: EdgeTreeParts): Int32Array {
  const links = new Int32Array((LINK * nodes.length) / NODE);
  for (let node = ROOT; rowStarts.length > 1 && node < nodes.length / NODE; node++) {
    const row = nodes[NODE * node + 7];
    links[LINK * node] = Math.max(LEAF, nodes[NODE * node + 6]);
    links[LINK * node + 1] = row === MANY_ROWS ? 0 : row;
    links[LINK * node + 2] = row === MANY_ROWS ? rowStarts.length - 1 : row + 1;
  }
  return links;
}

/** The leaves whose boxes meet a box, which is a centre and half-widths. It passes over the rows that `skips` names. */
export function* leavesMeeting(
  { nodes }: EdgeTreeParts,
  box: ArrayLike<number>,
  skips?: (row: number) => boolean,
): Generator<number> {
  const boxes = asFloats(nodes);
  const pending = [ROOT];
  for (let node = pending.pop(); node !== undefined; node = pending.pop()) {
    let meets = true;
    for (let axis = 0, at = NODE * node; axis < 3 && meets; axis++, at++) {
      meets = Math.abs(boxes[at] - box[axis]) <= boxes[at + 3] + box[axis + 3];
    }
    if (!meets || skips?.(nodes[NODE * node + 7])) continue;
    const child = nodes[NODE * node + 6];
    if (child > 0) pending.push(child, child + 1);
    else yield node;
  }
}
