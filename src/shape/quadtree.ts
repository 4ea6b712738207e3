// Which polygons cover a place, exactly: a quadtree over longitude and latitude, whose top levels are one flat table.
//
// A place is in a polygon if the ray north from it crosses the rings an odd number of times. A cell lists only the runs
// of edges that touch it. What all the others add is known without them, if the ray turns east at the cell's top:
//
//         ╲ run                 count = the crossings of the ray with the cell's runs
//      ┌───╲──┬──→                    + the ends of those runs that lie above the cell and east of the place
//      │    ╲ │                       + the cell's *base*, which is the same for every place in it
//      │  •──╲┼─ …
//      └──────╲
//
// An entry of `cells` is a tag and a number. A list has three numbers for each run (its row, its first vertex, and its
// count of edges with flags), and ends in the complement of where another list goes on, or of 0.
import { withRoom } from '../core/arrays.ts';
import { BLOCK } from '../search/search-index.ts';
import { meetRay, TOUCHES } from './sides.ts';

export type QuadtreeParts = {
  cells: Int32Array;
  /** West, south, east and north. */
  box: Float64Array;
  tableLevels: number;
};

// V8 folds a module's own constants into its code, but reads an export from memory at each use.
const EMPTY = 0;
/** The cell lies inside the one row that the entry names. */
const ROW = 1;
const LIST = 2;
/** The entry says where those of its four quarters are. */
const SPLIT = 3;
const BASE = 1;
const STARTS_ABOVE = 2;
const ENDS_ABOVE = 4;
const ENDS_POLYGON = 8;
/** More than the error of a cross product of differences, relative to its terms and where they underflow. */
const ROUNDING = 4 * Number.EPSILON;
const TINY = 1e-300;
const LEVELS = 30;
const SIDE = 1 << LEVELS;

export const Tag = { EMPTY, ROW, LIST, SPLIT };
export const TAG_BITS = 2;
export const Flag = { BASE, STARTS_ABOVE, ENDS_ABOVE, ENDS_POLYGON };
export const FLAG_BITS = 4;
export const DEPTH = LEVELS;
const NO_ROW = -1;
export const SEVERAL_ROWS = -2;

const entries = new Int32Array(BLOCK);
const columns = new Int32Array(BLOCK);
const lines = new Int32Array(BLOCK);
const waiting = new Int32Array(BLOCK + 1);

/** The rows that cover a place. */
export class Covers {
  rows = new Int32Array(16);
  length = 0;

  push(row: number): void {
    if (this.length === this.rows.length) this.rows = withRoom(this.rows, this.length + 1);
    this.rows[this.length++] = row;
  }

  /** Sorts the rows, and keeps one of each. */
  sort(): void {
    const { rows, length } = this;
    let at = 1;
    while (at < length && rows[at - 1] < rows[at]) at++;
    if (at >= length) return;
    rows.subarray(0, length).sort();
    this.length = 1;
    for (at = 1; at < length; at++) if (rows[at] !== rows[at - 1]) rows[this.length++] = rows[at];
  }
}

const found = new Covers();

export class Quadtree {
  private readonly cells: Int32Array;
  private readonly tableLevels: number;
  /** West, south, and then the cells of the last level to a degree of longitude and of latitude. */
  private readonly frame: Float64Array;

  constructor(
    { cells, box, tableLevels }: QuadtreeParts,
    private readonly xy: Float64Array,
  ) {
    this.cells = cells;
    this.tableLevels = tableLevels;
    this.frame = Float64Array.of(box[0], box[1], SIDE / (box[2] - box[0]), SIDE / (box[3] - box[1]));
  }

  /**
   * Finds the cells of up to BLOCK places, each a longitude and a latitude, from the `first`. It leaves them in `entries`.
   * All go down a level together, so that their waits for memory overlap.
   */
  private locate(places: Float64Array, first: number, count: number): void {
    const { cells, frame, tableLevels } = this;
    const west = frame[0];
    const south = frame[1];
    const across = frame[2];
    const up = frame[3];
    let shift = LEVELS - tableLevels;
    let pending = 0;
    for (let i = 0, at = 2 * first; i < count; i++, at += 2) {
      const column = ((places[at] === 180 ? -180 : places[at]) - west) * across;
      const line = (places[at + 1] - south) * up;
      const isInside = -(+(column >= 0) & +(column < SIDE) & +(line >= 0) & +(line < SIDE));
      const x = (column | 0) & isInside;
      const y = (line | 0) & isInside;
      const entry = cells[((y >> shift) << tableLevels) | (x >> shift)] & isInside;
      columns[i] = x;
      lines[i] = y;
      entries[i] = entry;
      waiting[pending] = i;
      pending += +((entry & 3) === SPLIT);
    }
    while (pending > 0) {
      const going = pending;
      pending = 0;
      shift--;
      for (let slot = 0; slot < going; slot++) {
        const i = waiting[slot];
        const entry = cells[(entries[i] >> 2) + (((columns[i] >> shift) & 1) | (((lines[i] >> shift) & 1) << 1))];
        entries[i] = entry;
        waiting[pending] = i;
        pending += +((entry & 3) === SPLIT);
      }
    }
  }

  /**
   * Finds the rows whose polygons cover the `query`-th of some places, in rising order.
   * On 180° and at a pole, it may miss a polygon that only touches the place under another spelling.
   */
  cover(places: Float64Array, query: number, covers: Covers): void {
    covers.length = 0;
    this.locate(places, query, 1);
    if ((entries[0] & 3) === ROW) covers.push(entries[0] >> 2);
    else if (entries[0] !== EMPTY) this.count(entries[0] >> 2, places, 2 * query, covers);
  }

  /** As `cover` for the first `count` places, but gives each one's only row, NO_ROW, or SEVERAL_ROWS. */
  coverEach(places: Float64Array, count: number, rows: Int32Array): void {
    const { cells, xy } = this;
    this.locate(places, 0, count);
    let pending = 0;
    for (let i = 0; i < count; i++) {
      rows[i] = (entries[i] >> 2) - +(entries[i] === EMPTY);
      waiting[pending] = i;
      pending += +((entries[i] & 3) === LIST);
    }
    // These bring each list, and then its first vertex, into the cache.
    for (let slot = 0; slot < pending; slot++) columns[slot] = cells[rows[waiting[slot]] + 1];
    for (let slot = 0; slot < pending; slot++) lines[slot] = +(xy[2 * columns[slot]] > 0);
    for (let slot = 0; slot < pending; slot++) {
      const i = waiting[slot];
      found.length = 0;
      found.rows[0] = NO_ROW;
      this.count(rows[i], places, 2 * i, found);
      rows[i] = found.length > 1 ? SEVERAL_ROWS : found.rows[0];
    }
  }

  private count(list: number, place: Float64Array, placeAt: number, covers: Covers): void {
    const { cells, xy } = this;
    const x = place[placeAt] === 180 ? -180 : place[placeAt];
    const y = place[placeAt + 1];
    // Bit 0 says that the count is odd, and bit 1 that the place is on an edge.
    let inside = 0;
    for (let at = list; at !== 0; ) {
      const first = cells[at + 1];
      const flags = cells[at + 2];
      const last = first + (flags >> 4);
      let ax = xy[2 * first] - x;
      let ay = xy[2 * first + 1] - y;
      inside ^= (flags & BASE) ^ (+(ax > 0) & (flags >> 1));
      for (let vertex = first; vertex < last; vertex++) {
        const bx = xy[2 * vertex + 2] - x;
        const by = xy[2 * vertex + 3] - y;
        // Rounding decides the side only very near the edge's line. Elsewhere this needs no branch.
        const side = ay * bx - ax * by;
        if (Math.abs(side) > ROUNDING * (Math.abs(ay * bx) + Math.abs(ax * by)) + TINY) {
          inside ^= (+(ax > 0) ^ +(bx > 0)) & (+(side > 0) ^ +(ax > 0));
        } else if (ax * bx <= 0) {
          const meeting = meetRay(xy, vertex, x, y);
          inside = meeting === TOUCHES ? inside | 2 : inside ^ meeting;
        }
        ax = bx;
        ay = by;
      }
      inside ^= +(ax > 0) & (flags >> 2);
      if (flags & ENDS_POLYGON) {
        if (inside !== 0) covers.push(cells[at]);
        inside = 0;
      }
      at += 3;
      if (cells[at] < 0) at = ~cells[at];
    }
    if (covers.length > 1) covers.sort();
  }
}
