// A shapefile lists a polygon's rings in any order, and tells a hole from a shell only by which way it winds.
import RBush from 'rbush';

type Ring = number[][];

/** Edges are passed over by the block, so that a country's coast isn't walked whole for each of its lakes. */
const BLOCK_EDGES = 128;

interface MeasuredRing {
  ring: Ring;
  /** Twice the area, with a sign for the winding. */
  area: number;
  minX: number;
  minY: number;
  maxX: number;
  maxY: number;
  spans?: number[];
}

function measure(ring: Ring): MeasuredRing {
  const box = { ring, area: 0, minX: Infinity, minY: Infinity, maxX: -Infinity, maxY: -Infinity };
  for (let i = 0; i < ring.length; i++) {
    const [x, y] = ring[i];
    // From the first vertex, so that a small ring far from the origin keeps its digits.
    if (i > 0) box.area += (x - ring[i - 1][0]) * (y - ring[0][1] + (ring[i - 1][1] - ring[0][1]));
    box.minX = Math.min(box.minX, x);
    box.minY = Math.min(box.minY, y);
    box.maxX = Math.max(box.maxX, x);
    box.maxY = Math.max(box.maxY, y);
  }
  return box;
}

/** The least and the greatest y of each block of edges. */
function blockSpans(ring: Ring): number[] {
  const spans: number[] = [];
  for (let first = 0; first < ring.length; first += BLOCK_EDGES) {
    const ys = ring.slice(first, first + BLOCK_EDGES + 1).map(([, y]) => y);
    spans.push(Math.min(...ys), Math.max(...ys));
  }
  return spans;
}

/** 1 if the point is inside the shell, -1 if outside, and 0 on it. */
function sideOf(shell: MeasuredRing, [x, y]: number[]): number {
  shell.spans ??= blockSpans(shell.ring);
  const { ring, spans } = shell;
  let side = -1;
  for (let block = 0; 2 * block < spans.length; block++) {
    if (y < spans[2 * block] || y > spans[2 * block + 1]) continue;
    const end = Math.min(ring.length - 1, (block + 1) * BLOCK_EDGES);
    for (let i = block * BLOCK_EDGES; i < end; i++) {
      const [ax, ay, bx, by] = [ring[i][0] - x, ring[i][1] - y, ring[i + 1][0] - x, ring[i + 1][1] - y];
      const cross = ax * by - bx * ay;
      if (cross === 0 && ax * bx <= 0 && ay * by <= 0) return 0;
      if (ay > 0 !== by > 0 && cross > 0 === by > 0) side = -side;
    }
  }
  return side;
}

/** A hole may touch its shell, so the first vertex that doesn't decides. */
function holds(shell: MeasuredRing, hole: Ring): boolean {
  for (const vertex of hole) {
    const side = sideOf(shell, vertex);
    if (side !== 0) return side > 0;
  }
  return true;
}

const covers = (a: MeasuredRing, b: MeasuredRing) =>
  a.minX <= b.minX && a.minY <= b.minY && a.maxX >= b.maxX && a.maxY >= b.maxY;

/**
 * Groups rings as polygons, each a shell and its holes. Some writers wind every ring backwards, so shells are the rings
 * that wind as the largest does. A hole belongs to the smallest shell around it, and is a shell if there is none.
 */
export function polygonsOf(rings: Ring[]): Ring[][] {
  if (rings.length === 1) return [rings];
  const all = rings.map(measure);
  const largest = all.reduce((a, b) => (Math.abs(b.area) > Math.abs(a.area) ? b : a));
  const isShell = ({ area }: MeasuredRing) => area * largest.area > 0;
  const shells = all.filter(isShell);
  const polygons = new Map(shells.map((shell) => [shell, [shell.ring]]));
  const tree = new RBush<MeasuredRing>().load(shells);
  for (const hole of all.filter((ring) => !isShell(ring))) {
    const around = tree.search(hole).filter((shell) => covers(shell, hole));
    around.sort((a, b) => Math.abs(a.area) - Math.abs(b.area));
    const shell = around.find((candidate) => holds(candidate, hole.ring));
    if (shell) polygons.get(shell)?.push(hole.ring);
    else polygons.set(hole, [hole.ring]);
  }
  return [...polygons.values()];
}
