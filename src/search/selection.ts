// Some of an index's rows, in a form that a search can use without asking about each row.
//
// A RowOrder lists rows in an order of the caller's, such as by price. A row's place in that list is its *slot*, so
// "price from 10 to 20" is one run of slots. A search then takes whichever way is shorter:
//
//   few rows    measure each, from coordinates that were copied into slot order and so lie side by side
//   many rows   walk the tree, pass over each node whose slots miss the runs, and test a leaf's slots
import { firstWhere } from '../core/arrays.ts';
import { type Steps, strides } from '../core/steps.ts';
import { LEAF, LINK } from './nodes.ts';

/** Leaves positions of a tree out of a search. */
export interface Mask {
  /** Set if it differs from one query of a batch to the next. */
  readonly isChanging?: boolean;
  /** This position if it is in. Otherwise a later one, before which none is. */
  next(position: number): number;
  /** Whether all of a node, which holds the positions `start..end`, is left out. It may say no when in doubt. */
  excludes(node: number, start: number, end: number): boolean;
}

export interface RowOrder {
  /** By slot. */
  rows: Int32Array;
  /** What the index needs to measure a run of slots. Without it, the tree is always walked. */
  points?: Float64Array;
  /** Without it, the rows are always measured. */
  tree?: TreeSlots;
}

interface TreeSlots {
  /** The slot at each position of the tree, or -1. */
  slots: Int32Array;
  /** For each node, SPAN numbers: its least slot, its greatest, and two words with a bit for each band that it has a slot in. */
  spans: Int32Array;
}

const NO_SLOT = -1;
const LAST_SLOT = 2 ** 31 - 1;
const SPAN = 4;

/**
 * Which of 64 equal bands a slot is in. Values that are neighbors on the map, such as countries, lie anywhere in the
 * order, so a node's least and greatest slot alone would rule out little.
 */
const bandOf = (slot: number, slots: number) => Math.floor((64 * slot) / slots);

/** `positions` are those of the rows, by slot, in a tree of `size` rows. */
export function* treeSlotsOf(positions: Int32Array, links: Int32Array, size: number): Steps<TreeSlots> {
  const slots = new Int32Array(size);
  yield* strides(size, (from, to) => slots.fill(NO_SLOT, from, to));
  yield* strides(positions.length, (from, to) => {
    for (let slot = from; slot < to; slot++) slots[positions[slot]] = slot;
  });
  const nodes = links.length / LINK;
  const spans = new Int32Array(SPAN * nodes);
  // Children come after their parent, so going backwards finds them done.
  const fillSpans = (from: number, to: number) => {
    for (let node = nodes - 1 - from; node >= nodes - to; node--) {
      const child = links[node * LINK];
      let least = LAST_SLOT;
      let most = NO_SLOT;
      const own = SPAN * node;
      if (child > LEAF) {
        const left = SPAN * child;
        const right = left + SPAN;
        least = Math.min(spans[left], spans[right]);
        most = Math.max(spans[left + 1], spans[right + 1]);
        spans[own + 2] = spans[left + 2] | spans[right + 2];
        spans[own + 3] = spans[left + 3] | spans[right + 3];
      } else {
        for (let at = links[node * LINK + 1]; at < links[node * LINK + 2]; at++) {
          const slot = slots[at];
          if (slot === NO_SLOT) continue;
          if (slot > most) most = slot;
          if (slot < least) least = slot;
          const band = bandOf(slot, positions.length);
          spans[own + 2 + (band >> 5)] |= 1 << band;
        }
      }
      spans[own] = least;
      spans[own + 1] = most;
    }
  };
  yield* strides(nodes, fillSpans, 512);
  return { slots, spans };
}

/** Walking costs about `k × size / count` rows and measuring costs `count`. A walked row costs this many measured ones. */
const WALK_COST = 12;

export class Selection implements Mask {
  readonly count: number;
  /** The bands that its runs reach into, as in a node's two words. */
  private lowBands = 0;
  private highBands = 0;

  constructor(
    readonly order: RowOrder,
    /** Slots as `from, to, from, to, …`, rising, with each `to` left out. */
    readonly runs: number[] = [0, order.rows.length],
  ) {
    let count = 0;
    for (let at = 0; at < runs.length; at += 2) {
      count += runs[at + 1] - runs[at];
      const last = order.tree && runs[at] < runs[at + 1] ? bandOf(runs[at + 1] - 1, order.rows.length) : -1;
      for (let band = bandOf(runs[at], order.rows.length); band <= last; band++) {
        if (band < 32) this.lowBands |= 1 << band;
        else this.highBands |= 1 << band;
      }
    }
    this.count = count;
  }

  /** Whether measuring all of it beats a walk, to find `k` among an index's `size` rows. */
  isFew(k: number, size: number): boolean {
    const { points, tree } = this.order;
    return tree === undefined || (points !== undefined && this.count * this.count <= WALK_COST * k * size);
  }

  /** Its rows, in the order's order. The caller must not change them. */
  rows(): Int32Array {
    const { runs, order } = this;
    if (runs.length === 2) return order.rows.subarray(runs[0], runs[1]);
    const rows = new Int32Array(this.count);
    for (let at = 0, filled = 0; at < runs.length; filled += runs[at + 1] - runs[at], at += 2) {
      rows.set(order.rows.subarray(runs[at], runs[at + 1]), filled);
    }
    return rows;
  }

  next(position: number): number {
    const slot = (this.order.tree as TreeSlots).slots[position];
    return this.meets(slot, slot) ? position : position + 1;
  }

  excludes(node: number): boolean {
    const { spans } = this.order.tree as TreeSlots;
    const at = SPAN * node;
    const sharesBand = ((spans[at + 2] & this.lowBands) | (spans[at + 3] & this.highBands)) !== 0;
    return !sharesBand || !this.meets(spans[at], spans[at + 1]);
  }

  /** Whether a run holds any slot from `least` to `most`. */
  private meets(least: number, most: number): boolean {
    const { runs } = this;
    if (runs.length === 2) return (+(most >= runs[0]) & +(least < runs[1])) === 1;
    return meetsAny(runs, least, most);
  }
}

function meetsAny(runs: number[], least: number, most: number): boolean {
  // Trying a few runs in turn has no branch to mispredict.
  let meets = 0;
  for (let at = 0; runs.length <= 16 && at < runs.length; at += 2)
    meets |= +(most >= runs[at]) & +(least < runs[at + 1]);
  return runs.length <= 16 ? meets === 1 : meetsAnyOfMany(runs, least, most);
}

function meetsAnyOfMany(runs: number[], least: number, most: number): boolean {
  const run = firstWhere(0, runs.length / 2, (run) => runs[2 * run + 1] > least);
  return 2 * run < runs.length && runs[2 * run] <= most;
}

/** The slots that at least `needed` of the lists of runs hold: 1 for their union, and all for their intersection. */
export function combineRuns(lists: number[][], needed: number): number[] {
  if (lists.length === 1) return lists[0];
  // An end is an even number and a start an odd one, so at one slot the ends come first.
  const edges: number[] = [];
  for (const runs of lists) {
    for (let at = 0; at < runs.length; at += 2)
      if (runs[at] < runs[at + 1]) edges.push(2 * runs[at] + 1, 2 * runs[at + 1]);
  }
  edges.sort((a, b) => a - b);
  const runs: number[] = [];
  let depth = 0;
  for (const edge of edges) {
    const slot = Math.floor(edge / 2);
    if ((edge % 2 === 1 ? ++depth : depth--) !== needed) continue;
    if (runs.at(-1) === slot) runs.pop();
    else runs.push(slot);
  }
  return runs;
}
