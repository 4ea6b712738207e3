// A table's points, sorted along a Morton curve on the Mercator square. Every square of the quadtree, be it a tile or
// a cell of one, is then a run of slots, and its four quarters follow each other within that run.
import { firstWhere, passing, sortByKey } from '../core/arrays.ts';
import { forEach, type Steps, strides } from '../core/steps.ts';
import { NO_LABEL } from '../learn/ballot.ts';
import { LabelCodes } from '../learn/labels.ts';
import { checkRoomForLabels } from '../query/label-counts.ts';
import { allRows } from '../search/nodes.ts';
import type { PlaceGeometry } from '../table/places.ts';
import type { Table } from '../table/table.ts';
import { BUFFER, EXTENT } from './layer.ts';
import { type Address, WORLD, WORLD_BITS, xOf, yOf } from './mercator.ts';

/** By slot. */
export interface Curve {
  x: Uint32Array;
  y: Uint32Array;
  rows: Int32Array;
}

/** A 16-bit number with a zero put before each bit. */
function spread(bits: number): number {
  let spaced = (bits | (bits << 8)) & 0x00ff00ff;
  spaced = (spaced | (spaced << 4)) & 0x0f0f0f0f;
  spaced = (spaced | (spaced << 2)) & 0x33333333;
  return (spaced | (spaced << 1)) & 0x55555555;
}

function* sortedCurve(table: Table): Steps<Curve> {
  const { lat, lon, shapes } = table.geometry as PlaceGeometry;
  const byRow = { x: new Uint32Array(table.size), y: new Uint32Array(table.size) };
  const rows = shapes.count === 0 ? allRows(table.size) : yield* passing(table.size, (row) => !shapes.has(row));
  const size = rows.length;
  const keys = new Float64Array(size);
  yield* forEach(size, (slot) => {
    const row = rows[slot];
    byRow.x[row] = xOf(lon[row]);
    byRow.y[row] = yOf(lat[row]);
  });
  // A key holds half of each coordinate, so the low halves are sorted first and the high ones after.
  for (const shift of [0, 16]) {
    yield* strides(size, (from, to) => {
      for (let slot = from; slot < to; slot++) {
        keys[slot] =
          spread((byRow.x[rows[slot]] >>> shift) & 0xffff) + 2 * spread((byRow.y[rows[slot]] >>> shift) & 0xffff);
      }
    });
    yield* sortByKey(keys, rows);
  }
  const curve = { x: new Uint32Array(size), y: new Uint32Array(size), rows };
  yield* strides(size, (from, to) => {
    for (let slot = from; slot < to; slot++) {
      curve.x[slot] = byRow.x[rows[slot]];
      curve.y[slot] = byRow.y[rows[slot]];
    }
  });
  return curve;
}

/** A table of recent writes is small and still grows, so nothing is kept for it. */
export const curveOf = (table: Table) =>
  table.geometry.recent ? sortedCurve(table) : table.derive('curve', sortedCurve);

export interface CurveLabels {
  labels: LabelCodes<string>;
  /** By slot. */
  codes: Int32Array;
}

function* codedLabels(table: Table, { rows }: Curve, name: string): Steps<CurveLabels> {
  const column = yield* table.column(name);
  const labels = new LabelCodes<string>();
  const byEntry = new Int32Array(column.entryCount);
  yield* forEach(byEntry.length, (entry) => {
    checkRoomForLabels(entry + 1);
    const label = column.label(entry);
    byEntry[entry] = label === null ? NO_LABEL : labels.codeOf(label);
  });
  const codes = new Int32Array(rows.length);
  yield* strides(rows.length, (from, to) => {
    for (let slot = from; slot < to; slot++) codes[slot] = byEntry[column.entryOf(rows[slot])];
  });
  return { labels, codes };
}

export function labelsAlong(table: Table, curve: Curve, name: string): Steps<CurveLabels> {
  return table.geometry.recent
    ? codedLabels(table, curve, name)
    : table.derive(`curve labels ${name}`, derivation(name));
}

const derivation = (name: string) =>
  function* (table: Table) {
    return yield* codedLabels(table, yield* curveOf(table), name);
  };

/** The slots `from..to`, which lie in a square 2^bits wide. `west` is off the world for a square seen across 180°. */
export interface GridCell {
  west: number;
  north: number;
  bits: number;
  from: number;
  to: number;
}

/** The cells in and just around a tile that hold places, on a grid 2^depth cells across. They come in one fixed order. */
export function* cellsOf({ x, y }: Curve, tile: Address, depth: number): Generator<GridCell, undefined> {
  const width = WORLD / 2 ** tile.z;
  const margin = (width * BUFFER) / EXTENT;
  const touches = (start: number, size: number, at: number) =>
    start + size > at * width - margin && start < (at + 1) * width + margin;
  const pending: GridCell[] = [];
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
    const south = firstWhere(from, to, (slot) => ((y[slot] >>> bits) & 1) === 1);
    const isEast = (slot: number) => ((x[slot] >>> bits) & 1) === 1;
    const northEast = firstWhere(from, south, isEast);
    const southEast = firstWhere(south, to, isEast);
    offer(west, north, bits, from, northEast);
    offer(west + half, north, bits, northEast, south);
    offer(west, north + half, bits, south, southEast);
    offer(west + half, north + half, bits, southEast, to);
  }
}

/** Whether `cellsOf` gives cell `a` before cell `b`, on the same grid. */
export function comesBefore(a: GridCell, b: GridCell): boolean {
  if (Math.floor(a.west / WORLD) !== Math.floor(b.west / WORLD)) return a.west > b.west;
  // The highest bit in which they differ decides, and north's counts before west's.
  return Math.clz32(a.north ^ b.north) <= Math.clz32(a.west ^ b.west) ? a.north > b.north : a.west > b.west;
}
