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
const LEVELS = 30;

export const Tag = { EMPTY, ROW, LIST, SPLIT };
export const TAG_BITS = 2;
export const Flag = { BASE, STARTS_ABOVE, ENDS_ABOVE, ENDS_POLYGON };
export const FLAG_BITS = 4;
export const DEPTH = LEVELS;

/** The rows that cover places, one place after another. */
export class Covers {
  rows = new Int32Array(16);
  length = 0;

  push(row: number): void {
    if (this.length === this.rows.length) this.rows = withRoom(this.rows, this.length + 1);
    this.rows[this.length++] = row;
  }

  /** Sorts the rows from `first` on, and keeps one of each. */
  sortFrom(first: number): void {
    const { rows, length } = this;
    let at = first + 1;
    while (at < length && rows[at - 1] < rows[at]) at++;
    if (at >= length) return;
    rows.subarray(first, length).sort();
    this.length = first + 1;
    for (at = first + 1; at < length; at++) if (rows[at] !== rows[at - 1]) rows[this.length++] = rows[at];
  }
}

export class Quadtree {
  private readonly cells: Int32Array;
  private readonly tableLevels: number;
  /** The box, and then the cells of the last level to a degree of longitude and of latitude. */
  private readonly frame: Float64Array;

  constructor(
    { cells, box, tableLevels }: QuadtreeParts,
    private readonly xy: Float64Array,
  ) {
    this.cells = cells;
    this.tableLevels = tableLevels;
    this.frame = Float64Array.of(...box, 2 ** LEVELS / (box[2] - box[0]), 2 ** LEVELS / (box[3] - box[1]));
  }

  /**
   * Adds the rows whose polygons cover a place, in rising order. `at` is where its longitude and latitude stand.
   * On 180° and at a pole, it may miss a polygon that only touches the place under another spelling.
   */
  cover(place: Float64Array, at: number, covers: Covers): void {
    const { cells, frame, tableLevels } = this;
    const x = place[at] === 180 ? -180 : place[at];
    const y = place[at + 1];
    if (!(x > frame[0] && y > frame[1] && x < frame[2] && y < frame[3])) return;
    const column = Math.min((x - frame[0]) * frame[4], 2 ** LEVELS - 1) | 0;
    const line = Math.min((y - frame[1]) * frame[5], 2 ** LEVELS - 1) | 0;
    let shift = LEVELS - tableLevels;
    let entry = cells[((line >> shift) << tableLevels) | (column >> shift)];
    while ((entry & 3) === SPLIT) {
      shift--;
      entry = cells[(entry >> 2) + (((column >> shift) & 1) | (((line >> shift) & 1) << 1))];
    }
    if ((entry & 3) === ROW) covers.push(entry >> 2);
    else if (entry !== EMPTY) this.count(entry >> 2, place, at, covers);
  }

  private count(list: number, place: Float64Array, placeAt: number, covers: Covers): void {
    const { cells, xy } = this;
    const x = place[placeAt] === 180 ? -180 : place[placeAt];
    const y = place[placeAt + 1];
    const start = covers.length;
    // Bit 0 says that the count is odd, and bit 1 that the place is on an edge.
    let inside = 0;
    for (let at = list; at !== 0; ) {
      const first = cells[at + 1];
      const flags = cells[at + 2];
      const last = first + (flags >> 4);
      let east = xy[2 * first] - x;
      inside ^= (flags & BASE) ^ (+(east > 0) & (flags >> 1));
      for (let vertex = first; vertex < last; vertex++) {
        const nextEast = xy[2 * vertex + 2] - x;
        if (east * nextEast <= 0) {
          const meeting = meetRay(xy, vertex, x, y);
          inside = meeting === TOUCHES ? inside | 2 : inside ^ meeting;
        }
        east = nextEast;
      }
      inside ^= +(east > 0) & (flags >> 2);
      if (flags & ENDS_POLYGON) {
        if (inside !== 0) covers.push(cells[at]);
        inside = 0;
      }
      at += 3;
      if (cells[at] < 0) at = ~cells[at];
    }
    if (covers.length > start + 1) covers.sortFrom(start);
  }
}
