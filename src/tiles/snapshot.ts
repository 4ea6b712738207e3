// Items in columns, sorted along a Morton curve on the Mercator square. Every square of the quadtree, be it a tile or
// a cell of one, is then a run of rows, and its four quarters follow each other within that run.
import type { Item } from '../collection/item.ts';
import { labelOf } from '../collection/targets.ts';
import { allRows } from '../search/nodes.ts';
import { type LabelCount, Labels } from './labels.ts';
import { WORLD_BITS, xOf, yOf } from './mercator.ts';
import { type Steps, strides } from './steps.ts';

export interface Snapshot {
  x: Uint32Array;
  y: Uint32Array;
  /** Each row's place in `labels`, or NO_LABEL. */
  codes: Int32Array;
  /** Each row's place in `items`. */
  sources: Int32Array;
  items: Item[];
  labels: string[];
  legend: LabelCount[];
}

/** One pass of the sort takes this many bits of each axis. */
const PASS_BITS = 6;
const MASK = 2 ** PASS_BITS - 1;
/** A number with a zero put before each bit. */
const SPREAD = Int32Array.from({ length: MASK + 1 }, (_, n) => Number.parseInt(n.toString(2), 4));

type Columns = Pick<Snapshot, 'x' | 'y' | 'sources'>;

const columnsFor = (count: number): Columns => ({
  x: new Uint32Array(count),
  y: new Uint32Array(count),
  sources: new Int32Array(count),
});

const digitOf = (x: number, y: number, shift: number) =>
  SPREAD[(x >>> shift) & MASK] | (SPREAD[(y >>> shift) & MASK] << 1);

function* radixPass({ x, y, sources }: Columns, into: Columns, shift: number): Steps {
  const starts = new Int32Array(4 ** PASS_BITS + 1);
  yield* strides(0, x.length, (from, to) => {
    for (let row = from; row < to; row++) starts[digitOf(x[row], y[row], shift) + 1]++;
  });
  for (let digit = 1; digit < starts.length; digit++) starts[digit] += starts[digit - 1];
  yield* strides(0, x.length, (from, to) => {
    for (let row = from; row < to; row++) {
      const slot = starts[digitOf(x[row], y[row], shift)]++;
      into.x[slot] = x[row];
      into.y[slot] = y[row];
      into.sources[slot] = sources[row];
    }
  });
}

/** `label` names the property that colors the items. */
export function* snapshotOf(items: Item[], label: string | undefined): Steps<Snapshot> {
  const count = items.length;
  const labels = new Labels();
  const itemCodes = new Int32Array(count);
  let columns: Columns = { ...columnsFor(count), sources: allRows(count) };
  for (let row = 0; row < count; row++) {
    const { lat, lon, properties } = items[row];
    columns.x[row] = xOf(lon);
    columns.y[row] = yOf(lat);
    itemCodes[row] = labels.add(label === undefined ? null : labelOf(properties, label));
    if (row % 16 === 0) yield;
  }
  let spare = columnsFor(count);
  for (let shift = 0; shift < WORLD_BITS; shift += PASS_BITS) {
    yield* radixPass(columns, spare, shift);
    [columns, spare] = [spare, columns];
  }
  const { sources } = columns;
  const codes = spare.sources;
  yield* strides(0, count, (from, to) => {
    for (let row = from; row < to; row++) codes[row] = itemCodes[sources[row]];
  });
  return { ...columns, codes, items, labels: labels.names, legend: yield* labels.legend() };
}

/** The first of the rows `from..to` that has the bit set, where those that lack it come first. */
export function firstWithBit(values: Uint32Array, bit: number, from: number, to: number): number {
  let low = from;
  for (let high = to; low < high; ) {
    const middle = (low + high) >>> 1;
    if ((values[middle] >>> bit) & 1) high = middle;
    else low = middle + 1;
  }
  return low;
}
