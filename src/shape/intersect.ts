// Which rows share a point with a shape: two do if their edges meet, or if one holds a vertex of the other.
import type { Steps } from '../core/steps.ts';
import { asFloats, type EdgeTreeParts, leavesMeeting, NODE } from './edge-tree.ts';
import type { ShapeParts } from './indexed.ts';
import type { Shape } from './shape.ts';
import { edgesMeet } from './sides.ts';

const WHOLE_GLOBE = [0, 0, 0, 2, 2, 2];
const LEAVES_PER_STEP = 256;

const firstVertex = ({ nodes }: EdgeTreeParts, leaf: number) => ~nodes[NODE * leaf + 6];

/** Shows a leaf's first vertex, and those on 180° or a pole, which edges that are spelled otherwise may touch. */
function someVertex(parts: ShapeParts, leaf: number, test: (lat: number, lon: number) => boolean): boolean {
  const first = firstVertex(parts, leaf);
  for (let vertex = first; vertex <= first + parts.edgeCounts[leaf]; vertex++) {
    const [lon, lat] = [parts.xy[2 * vertex], parts.xy[2 * vertex + 1]];
    if ((vertex === first || Math.abs(lon) === 180 || Math.abs(lat) === 90) && test(lat, lon)) return true;
  }
  return false;
}

function leavesMeet(parts: ShapeParts, leaf: number, others: ShapeParts, other: number): boolean {
  const [first, otherFirst] = [firstVertex(parts, leaf), firstVertex(others, other)];
  for (let vertex = first; vertex < first + parts.edgeCounts[leaf]; vertex++) {
    for (let at = otherFirst; at < otherFirst + others.edgeCounts[other]; at++) {
      if (edgesMeet(parts.xy, vertex, others.xy, at)) return true;
    }
  }
  return false;
}

/** `rowsAt` gives the rows that a place is inside or on. */
export function* rowsMeeting(
  parts: ShapeParts,
  shape: Shape,
  rowsAt: (lat: number, lon: number) => number[],
): Steps<Set<number>> {
  const rows = new Set<number>();
  const boxes = asFloats(parts.nodes);
  let leaves = 0;
  for (const leaf of leavesMeeting(shape.parts, WHOLE_GLOBE)) {
    someVertex(shape.parts, leaf, (lat, lon) => {
      for (const row of rowsAt(lat, lon)) rows.add(row);
      return false;
    });
    if (++leaves % LEAVES_PER_STEP === 0) yield;
  }
  for (const leaf of leavesMeeting(parts, shape.box, (row) => rows.has(row))) {
    let meets = someVertex(parts, leaf, (lat, lon) => shape.covers(lat, lon));
    for (const other of meets ? [] : leavesMeeting(shape.parts, boxes.subarray(NODE * leaf))) {
      meets = leavesMeet(parts, leaf, shape.parts, other);
      if (meets) break;
      if (++leaves % LEAVES_PER_STEP === 0) yield;
    }
    if (meets) rows.add(parts.nodes[NODE * leaf + 7]);
    if (++leaves % LEAVES_PER_STEP === 0) yield;
  }
  return rows;
}
