// A cluster is the items in one cell of a grid. It is drawn where one of its members lies, picked as if by lot:
// centroids of well-filled cells would line up in rows, and could fall in the sea.
import { NO_LABEL } from '../learn/ballot.ts';
import { type Address, WORLD, WORLD_BITS } from './mercator.ts';
import { firstWithBit, type Snapshot } from './snapshot.ts';
import { STRIDE, strides } from './steps.ts';

/** The width of a tile in its own units. */
export const EXTENT = 4096;
/** A tile repeats its neighbors' clusters this far past its edges, so that circles are drawn whole. */
const BUFFER = 64;

export interface Cluster {
  x: number;
  y: number;
  count: number;
  label?: string;
  share?: number;
  id?: string;
}

/** The rows `from..to`, which lie in a square 2^bits wide. `west` is off the world for a square seen across 180°. */
interface Cell {
  west: number;
  north: number;
  bits: number;
  from: number;
  to: number;
}

/** The cells in and just around a tile that hold items, on a grid 2^depth cells across. */
export function* cellsOf({ x, y }: Snapshot, tile: Address, depth: number): Generator<Cell> {
  const width = WORLD / 2 ** tile.z;
  const margin = (width * BUFFER) / EXTENT;
  const touches = (start: number, size: number, at: number) =>
    start + size > at * width - margin && start < (at + 1) * width + margin;
  const pending: Cell[] = [];
  function offer(west: number, north: number, bits: number, from: number, to: number): void {
    if (from === to) return;
    const size = 2 ** bits;
    if (touches(west, size, tile.x) && touches(north, size, tile.y)) pending.push({ west, north, bits, from, to });
  }
  for (const west of [-WORLD, 0, WORLD]) offer(west, 0, WORLD_BITS, 0, x.length);
  for (let cell = pending.pop(); cell; cell = pending.pop()) {
    if (cell.bits === WORLD_BITS - tile.z - depth) {
      yield cell;
      continue;
    }
    const { west, north, from, to } = cell;
    const bits = cell.bits - 1;
    const half = 2 ** bits;
    const south = firstWithBit(y, bits, from, to);
    const northEast = firstWithBit(x, bits, from, south);
    const southEast = firstWithBit(x, bits, south, to);
    offer(west, north, bits, from, northEast);
    offer(west + half, north, bits, northEast, south);
    offer(west, north + half, bits, south, southEast);
    offer(west + half, north + half, bits, southEast, to);
  }
}

/** It depends on the place alone, so a dot tends to stay where it is through zooms and writes. */
function lotOf(x: number, y: number): number {
  const mixed = Math.imul(x ^ Math.imul(y ^ (y >>> 15), 0x9e3779b1), 0x85ebca6b);
  return Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35);
}

/** Finds a cell's commonest label, and a member that has it. Of equally common labels, the lot decides. */
class Election {
  row = 0;
  votes = 0;
  private lot = 0;
  private readonly tally: Int32Array;

  constructor(private readonly snapshot: Snapshot) {
    this.tally = new Int32Array(snapshot.labels.length);
  }

  /** Each pass covers the whole cell before the next begins. */
  readonly passes = [this.count, this.choose, this.clear].map((pass) => pass.bind(this));

  private count(from: number, to: number): void {
    const { codes } = this.snapshot;
    for (let row = from; row < to; row++) if (codes[row] !== NO_LABEL) this.tally[codes[row]]++;
    this.votes = -1;
  }

  private choose(from: number, to: number): void {
    const { x, y, codes } = this.snapshot;
    for (let row = from; row < to; row++) {
      const votes = codes[row] === NO_LABEL ? 0 : this.tally[codes[row]];
      if (votes < this.votes) continue;
      const lot = lotOf(x[row], y[row]);
      if (votes === this.votes && lot >= this.lot) continue;
      this.row = row;
      this.votes = votes;
      this.lot = lot;
    }
  }

  private clear(from: number, to: number): void {
    const { codes } = this.snapshot;
    for (let row = from; row < to; row++) if (codes[row] !== NO_LABEL) this.tally[codes[row]] = 0;
  }
}

/**
 * Yields nothing at the pauses within a large cell. Clusters come one at a time because thousands that outlive a
 * garbage collection make it long enough to delay other requests.
 */
export function* clustersOf(snapshot: Snapshot, tile: Address, depth: number): Generator<Cluster | undefined> {
  const { x, y, codes, labels, items, sources } = snapshot;
  const scale = (EXTENT * 2 ** tile.z) / WORLD;
  const election = new Election(snapshot);
  for (const { west, from, to } of cellsOf(snapshot, tile, depth)) {
    const count = to - from;
    for (const pass of election.passes) {
      if (count <= STRIDE) pass(from, to);
      else yield* strides(from, to, pass);
    }
    const { row, votes } = election;
    yield {
      x: Math.floor((x[row] + Math.floor(west / WORLD) * WORLD) * scale) - tile.x * EXTENT,
      y: Math.floor(y[row] * scale) - tile.y * EXTENT,
      count,
      label: votes > 0 ? labels[codes[row]] : undefined,
      // Two decimals keep the tile's table of values short.
      share: votes > 0 ? Math.max(Math.round((100 * votes) / count), 1) / 100 : undefined,
      id: count === 1 ? items[sources[row]].id : undefined,
    };
  }
}
