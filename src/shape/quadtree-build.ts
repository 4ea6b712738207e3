// Builds the quadtree that says which polygons cover a place (see quadtree.ts).
import { withRoom } from '../core/arrays.ts';
import { NO_POLYGON, type Outlines, type Path } from './outlines.ts';
import { DEPTH, FLAG_BITS, Flag, type QuadtreeParts, TAG_BITS, Tag } from './quadtree.ts';
import { CROSSES, meetRay } from './sides.ts';

/** In degrees. A cell takes every edge that comes this near, which is far more than any rounding here or in a search. */
const MARGIN = 1e-11;
const SMALLEST_CELL = 100 * MARGIN;
const MOST_TABLE_LEVELS = 9;
const FEW_EDGES = 24;
/** By level from the table's on, the most edges in a cell that is not split. A larger cell gets more of the queries. */
const MOST_EDGES = [1, 2, 4, 12, FEW_EDGES];
/** Where edges overlap, splitting only copies them. So they may be copied this many times, or up to `FREE_COPIES` in all. */
const COPIES_PER_EDGE = 4;
const FREE_COPIES = 1_000_000;

const RUN = 4;

/** The runs of edges in one cell, by polygon: the number of a path, the first vertex, the last, and a part of the base. */
class Runs {
  data = new Int32Array(4 * RUN);
  length = 0;
  edges = 0;

  push(path: number, first: number, last: number, base: number): void {
    const at = this.length;
    this.length += RUN;
    this.edges += last - first;
    if (this.length > this.data.length) this.data = withRoom(this.data, this.length);
    this.data[at] = path;
    this.data[at + 1] = first;
    this.data[at + 2] = last;
    this.data[at + 3] = base;
  }

  /** Moves the end of the latest run. */
  endAt(last: number): void {
    this.edges += last - this.data[this.length - 2];
    this.data[this.length - 2] = last;
  }
}

/** A cell's quarters are numbered 1 for east plus 2 for north, and a set of them is a mask of four bits. */
const WEST = 0b0101;
const EAST = 0b1010;
const SOUTH = 0b0011;
const NORTH = 0b1100;
const WHOLE = 0b10000;

class Builder {
  private cells: Int32Array;
  private length: number;
  private readonly xy: Float64Array;
  private readonly paths: Path[];
  /** By level, the runs of the four quarters of the cell that is being split there. */
  private readonly quarters: Runs[][] = [];
  private readonly starts = new Int32Array(4);

  constructor(
    { xy, paths }: Outlines,
    private readonly box: Float64Array,
    private readonly tableLevels: number,
  ) {
    this.xy = xy;
    this.paths = paths;
    this.length = 4 ** tableLevels;
    this.cells = new Int32Array(2 * this.length);
  }

  finish(): Int32Array {
    return this.cells.slice(0, this.length);
  }

  /**
   * Returns the cell's entry. `outer` is the list of the polygons that cover a cell around it, or 0.
   * `copies` is how many times its edges may yet be multiplied.
   */
  add(runs: Runs, level: number, column: number, line: number, outer: number, copies: number): number {
    const { box, tableLevels } = this;
    const width = (box[2] - box[0]) / (1 << level);
    const height = (box[3] - box[1]) / (1 << level);
    const y = box[1] + (line + 0.5) * height;
    const mostEdges = level < tableLevels ? 0 : MOST_EDGES[Math.min(level - tableLevels, MOST_EDGES.length - 1)];
    let growth = Infinity;
    if (runs.edges > mostEdges && level < DEPTH && Math.min(width, height) > SMALLEST_CELL) {
      growth = this.split(runs, level, box[0] + (column + 0.5) * width, y, width / 2, height / 2) / runs.edges;
    }
    if (growth > (runs.edges > FEW_EDGES ? copies : 4)) {
      const entry = this.entryOf(runs, y + height / 2 + MARGIN / 2, outer);
      if (level <= tableLevels) this.fillTable(level, column, line, entry);
      return entry;
    }
    const quarters = this.quarters[level];
    const covering = this.writeList(runs, undefined, outer);
    const first = level < tableLevels ? 0 : this.reserve(4);
    for (let quarter = 0; quarter < 4; quarter++) {
      const east = 2 * column + (quarter & 1);
      const entry = this.add(quarters[quarter], level + 1, east, 2 * line + (quarter >> 1), covering, copies / growth);
      if (first > 0) this.cells[first + quarter] = entry;
    }
    const entry = (first << TAG_BITS) | Tag.SPLIT;
    if (level === tableLevels) this.fillTable(level, column, line, entry);
    return entry;
  }

  /**
   * Shares out the runs among the quarters around `x, y`, each of which is `width` by `height`. All four hold that
   * centre, so a quarter's base is whatever makes its own count there agree with the whole cell's.
   * Returns how many edges they have in all.
   */
  private split({ data, length }: Runs, level: number, x: number, y: number, width: number, height: number): number {
    const { xy, starts } = this;
    this.quarters[level] ??= [new Runs(), new Runs(), new Runs(), new Runs()];
    const quarters = this.quarters[level];
    for (const quarter of quarters) quarter.length = quarter.edges = 0;
    const southTop = y + MARGIN / 2;
    const top = y + height + MARGIN / 2;
    for (let at = 0; at < length; ) {
      const path = data[at];
      if (data[at + 1] === data[at + 2]) {
        at += RUN;
        continue;
      }
      // A bit for each quarter, and one for the whole cell: whether its count at the centre is odd.
      let odd = 0;
      for (let quarter = 0; quarter < 4; quarter++) starts[quarter] = quarters[quarter].length;
      for (; at < length && data[at] === path; at += RUN) {
        const last = data[at + 2];
        if (data[at + 3]) odd ^= WHOLE;
        for (let vertex = data[at + 1], open = 0; vertex <= last; vertex++) {
          const ax = xy[2 * vertex];
          const ay = xy[2 * vertex + 1];
          let mask = 0;
          if (vertex < last) {
            const bx = xy[2 * vertex + 2];
            const by = xy[2 * vertex + 3];
            mask =
              ((ax <= x + MARGIN || bx <= x + MARGIN ? WEST : 0) | (ax >= x - MARGIN || bx >= x - MARGIN ? EAST : 0)) &
              ((ay <= y + MARGIN || by <= y + MARGIN ? SOUTH : 0) | (ay >= y - MARGIN || by >= y - MARGIN ? NORTH : 0));
            if (mask & (mask - 1)) mask &= quartersOnLine(bx - ax, by - ay, x - ax, y - ay, width, height);
            mask |= WHOLE;
            if (ax > x !== bx > x && meetRay(xy, vertex, x, y) === CROSSES) odd ^= mask;
          }
          const changed = mask ^ open;
          if (changed === 0) continue;
          open = mask;
          if (ax > x) odd ^= changed & ((ay > southTop ? SOUTH : 0) | (ay > top ? NORTH | WHOLE : 0));
          for (let quarter = 0; quarter < 4; quarter++) {
            if (changed & mask & (1 << quarter)) quarters[quarter].push(path, vertex, vertex, 0);
            else if (changed & (1 << quarter)) quarters[quarter].endAt(vertex);
          }
        }
      }
      for (let quarter = 0; quarter < 4; quarter++) {
        const base = ((odd >> 4) ^ (odd >> quarter)) & 1;
        if (quarters[quarter].length > starts[quarter]) quarters[quarter].data[starts[quarter] + 3] = base;
        else if (base) quarters[quarter].push(path, 0, 0, 1);
      }
    }
    return quarters[0].edges + quarters[1].edges + quarters[2].edges + quarters[3].edges;
  }

  private entryOf(runs: Runs, top: number, outer: number): number {
    if (outer === 0 && runs.length === 0) return Tag.EMPTY;
    if (outer === 0 && runs.length === RUN && runs.edges === 0) {
      return (this.paths[runs.data[0]].row << TAG_BITS) | Tag.ROW;
    }
    return (this.writeList(runs, top, outer) << TAG_BITS) | Tag.LIST;
  }

  /** With no `top`, it lists only the polygons that cover the whole cell. Returns `outer` if that leaves nothing. */
  private writeList({ data, length }: Runs, top: number | undefined, outer: number): number {
    const start = this.length;
    for (let at = 0; at < length; at += RUN) {
      const first = data[at + 1];
      const last = data[at + 2];
      if (top === undefined && first < last) continue;
      let flags = data[at + 3] ? Flag.BASE : 0;
      if (first < last && this.xy[2 * first + 1] > (top as number)) flags |= Flag.STARTS_ABOVE;
      if (first < last && this.xy[2 * last + 1] > (top as number)) flags |= Flag.ENDS_ABOVE;
      if (at + RUN === length || data[at + RUN] !== data[at]) flags |= Flag.ENDS_POLYGON;
      const slot = this.reserve(3);
      this.cells[slot] = this.paths[data[at]].row;
      this.cells[slot + 1] = first;
      this.cells[slot + 2] = ((last - first) << FLAG_BITS) | flags;
    }
    if (this.length === start) return outer;
    const end = this.reserve(1);
    this.cells[end] = ~outer;
    return start;
  }

  private reserve(count: number): number {
    this.length += count;
    if (this.length > this.cells.length) this.cells = withRoom(this.cells, this.length);
    return this.length - count;
  }

  private fillTable(level: number, column: number, line: number, entry: number): void {
    const side = 1 << (this.tableLevels - level);
    for (let at = line * side; entry !== Tag.EMPTY && at < (line + 1) * side; at++) {
      const first = (at << this.tableLevels) + column * side;
      for (let slot = first; slot < first + side; slot++) this.cells[slot] = entry;
    }
  }
}

/** The quarters that a line may pass through. It has the direction `dx, dy`, and the centre is `x, y` from a point on it. */
function quartersOnLine(dx: number, dy: number, x: number, y: number, width: number, height: number): number {
  const reach = Math.abs(dx) * (height / 2 + MARGIN) + Math.abs(dy) * (width / 2 + MARGIN);
  const centre = dx * y - dy * x;
  const east = (-dy * width) / 2;
  const north = (dx * height) / 2;
  return (
    +(Math.abs(centre - east - north) <= reach) |
    (+(Math.abs(centre + east - north) <= reach) << 1) |
    (+(Math.abs(centre - east + north) <= reach) << 2) |
    (+(Math.abs(centre + east + north) <= reach) << 3)
  );
}

export function buildQuadtree(outlines: Outlines): QuadtreeParts {
  const { xy, paths } = outlines;
  const runs = new Runs();
  const box = Float64Array.of(Infinity, Infinity, -Infinity, -Infinity);
  let polygonPath = 0;
  let previous = NO_POLYGON;
  for (const [number, { first, last, polygon, pole }] of paths.entries()) {
    if (polygon === NO_POLYGON) continue;
    if (polygon !== previous) polygonPath = number;
    previous = polygon;
    runs.push(polygonPath, first, last, +(pole > 0));
    for (let at = 2 * first; at < 2 * last + 2; at++) {
      if (xy[at] < box[at & 1]) box[at & 1] = xy[at];
      if (xy[at] > box[2 + (at & 1)]) box[2 + (at & 1)] = xy[at];
    }
    if (pole !== 0) box[pole > 0 ? 3 : 1] = pole;
  }
  const { edges } = runs;
  if (edges === 0) return { cells: new Int32Array(1), box, tableLevels: 0 };
  // Every place in a polygon is then strictly inside the box, which has some size.
  for (let side = 0; side < 4; side++) box[side] += side < 2 ? -1e-6 : 1e-6;
  const tableLevels = Math.min(MOST_TABLE_LEVELS, Math.round(Math.log2(edges) / 2) + 1);
  const builder = new Builder(outlines, box, tableLevels);
  builder.add(runs, 0, 0, 0, 0, Math.max(COPIES_PER_EDGE, Math.min(edges, FREE_COPIES / edges)));
  return { cells: builder.finish(), box, tableLevels };
}
