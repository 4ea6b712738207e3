// A shapefile lists a polygon's rings in any order, and tells a hole from a shell only by which way it winds.
import RBush from 'rbush';
import { turnsOf } from '../../../shape/antimeridian.ts';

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

/** Where a ring lies. One in degrees that jumps across 180° is drawn without the jump, and a turn to either side too. */
function outlinesOf(written: MeasuredRing): MeasuredRing[] {
  const { ring, minX, maxX } = written;
  const turns = maxX - minX > 180 && minX >= -360 && maxX <= 360 ? turnsOf(ring, true) : undefined;
  if (turns?.at(-1) !== 0) return [written];
  return [0, -1, 1].map((shift) => measure(ring.map(([x, y], at) => [x + 360 * (turns[at] + shift), y])));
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
  const polygons: Ring[][] = [];
  const shells = all.filter(isShell).flatMap((shell) => {
    const polygon = [shell.ring];
    polygons.push(polygon);
    return outlinesOf(shell).map((outline) => ({ ...outline, polygon }));
  });
  const tree = new RBush<(typeof shells)[number]>().load(shells);
  for (const hole of all.filter((ring) => !isShell(ring))) {
    const [outline] = outlinesOf(hole);
    const around = tree.search(outline).filter((shell) => covers(shell, outline));
    around.sort((a, b) => Math.abs(a.area) - Math.abs(b.area));
    const shell = around.find((candidate) => holds(candidate, outline.ring));
    if (shell) shell.polygon.push(hole.ring);
    else polygons.push([hole.ring]);
  }
  return polygons;
}
