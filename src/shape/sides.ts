// Which side of an edge a point lies on, in the plane of longitude and latitude. Every answer here is exact.
import { orient2d } from 'robust-predicates';

const MISSES = 0;
export const CROSSES = 1;
export const TOUCHES = 2;

/**
 * How the edge from a vertex meets the ray that runs north from a point. It TOUCHES if the point is on it. The ray
 * counts as passing just east of any vertex on it, so that of two edges which meet there, the right number cross.
 */
export function meetRay(xy: Float64Array, vertex: number, x: number, y: number): number {
  const ax = xy[2 * vertex];
  const ay = xy[2 * vertex + 1];
  const bx = xy[2 * vertex + 2];
  const by = xy[2 * vertex + 3];
  if (ay < y && by < y) return MISSES;
  const spans = ax > x !== bx > x;
  if (ay > y && by > y) return spans ? CROSSES : MISSES;
  if (!spans && ax !== x && bx !== x) return MISSES;
  const side = orient2d(ax, ay, bx, by, x, y);
  if (side === 0) return TOUCHES;
  return spans && side > 0 === bx > ax ? CROSSES : MISSES;
}

/** Whether the edges from two vertices share a point. */
export function edgesMeet(xy: Float64Array, vertex: number, otherXy: Float64Array, other: number): boolean {
  const [ax, ay, bx, by] = xy.subarray(2 * vertex, 2 * vertex + 4);
  const [cx, cy, dx, dy] = otherXy.subarray(2 * other, 2 * other + 4);
  if (Math.max(ax, bx) < Math.min(cx, dx) || Math.max(cx, dx) < Math.min(ax, bx)) return false;
  if (Math.max(ay, by) < Math.min(cy, dy) || Math.max(cy, dy) < Math.min(ay, by)) return false;
  return (
    Math.sign(orient2d(ax, ay, bx, by, cx, cy)) * Math.sign(orient2d(ax, ay, bx, by, dx, dy)) <= 0 &&
    Math.sign(orient2d(cx, cy, dx, dy, ax, ay)) * Math.sign(orient2d(cx, cy, dx, dy, bx, by)) <= 0
  );
}
