// Counts the places in a circle, and sums up their values, without visiting each: a node of the k-d tree that lies wholly
// inside adds its own totals at once. So the work grows with the rim of the circle, not with what it holds.
import { withRoom } from '../core/arrays.ts';
import { type Steps, strides } from '../core/steps.ts';
import * as nodes from '../search/nodes.ts';
import { widenKey } from '../search/shortlist.ts';
import { addTotals, addValue, clearTotals, TOTALS } from '../search/totals.ts';
import { type KdParts, waysOf } from './kd-build.ts';
import { metres, squaredChord } from './sphere.ts';

const { LEAF, LINK, STACK } = nodes;
const { abs } = Math;
const square = (t: number) => t * t;

/** One value of each place, by its position in the tree, and their totals by node. */
export interface TreeColumn {
  values: Float64Array;
  totals: Float64Array;
}

/** `valueAt` gives NaN for a row that has none. */
export function* treeColumn({ links, rows }: KdParts, valueAt: (row: number) => number): Steps<TreeColumn> {
  const values = new Float64Array(rows.length);
  yield* strides(rows.length, (from, to) => {
    for (let at = from; at < to; at++) values[at] = valueAt(rows[at]);
  });
  const count = links.length / LINK;
  const totals = clearTotals(new Float64Array(TOTALS * count));
  // Children come after their parent, so going backwards finds them done.
  const fill = (from: number, to: number) => {
    for (let node = count - 1 - from; node >= count - to; node--) {
      const child = links[node * LINK];
      if (child > LEAF) for (const part of [child, child + 1]) addTotals(totals, TOTALS * node, totals, TOTALS * part);
      else
        for (let at = links[node * LINK + 1]; at < links[node * LINK + 2]; at++)
          addValue(totals, TOTALS * node, values[at]);
    }
  };
  yield* strides(count, fill, 256);
  return { values, totals };
}

/** Rows to leave out. */
export interface Omitted {
  has(row: number): boolean;
  /** By node, 1 if it may hold one of them, so that its totals can't be used. */
  nodes: Uint8Array;
}

/** Marks the nodes that hold the place at a position. */
export function markOmitted({ links }: KdParts, marks: Uint8Array, position: number): void {
  for (let node = 0; ; ) {
    marks[node] = 1;
    const child = links[node * LINK];
    if (child <= LEAF) return;
    node = position >= links[child * LINK + 1] && position < links[child * LINK + 2] ? child : child + 1;
  }
}

/** The places from `minDistance` to `maxDistance`, both included, around one query after another. */
export class RangeTotals {
  /** Every key outside the outer two is out of range, and every key between the inner two is in it. */
  private readonly keys: Float64Array;
  private readonly pending: Int32Array;
  private readonly ways: Int32Array;
  private inside = new Int32Array(64);
  private readonly measured = new Float64Array(1);

  constructor(
    private readonly tree: KdParts,
    private readonly columns: TreeColumn[],
    private readonly minDistance: number,
    private readonly maxDistance: number,
    private readonly omitted?: Omitted,
  ) {
    const [least, most] = [metres.keyOf(minDistance), metres.keyOf(maxDistance)];
    const narrow = (key: number) => 2 * key - widenKey(key);
    this.keys = Float64Array.of(narrow(least), minDistance > 0 ? widenKey(least) : 0, narrow(most), widenKey(most));
    this.ways = waysOf(tree.bounds);
    this.pending = new Int32Array(tree.depth + 2);
  }

  /**
   * Returns how many places are in range of the `query`-th unit vector, and adds each column's values to the totals from
   * `totals[first]` on. The place at the position `except`, if that is not -1, is left out.
   */
  sum(queries: Float64Array, query: number, except: number, totals: Float64Array, first: number): number {
    const { links, bounds, xyz } = this.tree;
    const { keys, pending, columns, omitted, ways } = this;
    const x = queries[3 * query];
    const y = queries[3 * query + 1];
    const z = queries[3 * query + 2];
    const [floor, surelyFar, surelyNear, reach] = [keys[0], keys[1], keys[2], keys[3]];
    let count = 0;
    pending[0] = 0;
    for (let top = 1; top > 0; ) {
      let node = pending[--top];
      // While the far side of a plane is out of range, no box is needed to choose the way.
      for (let way = ways[(node << 4) | 14]; way >> 2 > LEAF; way = ways[(node << 4) | 14]) {
        const offset = queries[3 * query + (way & 3)] - bounds[(node << 3) | 6];
        if (offset * offset <= reach) break;
        node = offset < 0 ? way >> 2 : (way >> 2) + 1;
      }
      const box = node << 3;
      const dx = abs(x - bounds[box]);
      const dy = abs(y - bounds[box | 1]);
      const dz = abs(z - bounds[box | 2]);
      const gapX = dx - bounds[box | 3];
      const gapY = dy - bounds[box | 4];
      const gapZ = dz - bounds[box | 5];
      const nearest = (square(gapX + abs(gapX)) + square(gapY + abs(gapY)) + square(gapZ + abs(gapZ))) / 4;
      if (nearest > reach) continue;
      const farthest = square(dx + bounds[box | 3]) + square(dy + bounds[box | 4]) + square(dz + bounds[box | 5]);
      if (farthest < floor) continue;
      const child = links[node * LINK];
      const start = links[node * LINK + 1];
      const end = links[node * LINK + 2];
      const isWhole =
        child === STACK
          ? this.isInRange(squaredChord(xyz, 3 * start, queries, 3 * query))
          : nearest >= surelyFar && farthest <= surelyNear;
      const hasExcept = except >= start && except < end;
      const hasOmitted = omitted !== undefined && omitted.nodes[node] === 1;
      if (isWhole && !hasOmitted && (!hasExcept || columns.length === 0)) {
        count += end - start - +hasExcept;
        for (let i = 0; i < columns.length; i++)
          addTotals(totals, first + TOTALS * i, columns[i].totals, TOTALS * node);
      } else if (child > LEAF) {
        pending[top++] = child;
        pending[top++] = child + 1;
      } else if (child === LEAF || isWhole) {
        const inRange = this.scan(queries, query, start, end, except);
        const found = hasOmitted ? this.dropOmitted(inRange, omitted) : inRange;
        count += found;
        for (let i = 0; i < columns.length; i++) {
          for (let slot = 0; slot < found; slot++)
            addValue(totals, first + TOTALS * i, columns[i].values[this.inside[slot]]);
        }
      }
    }
    return count;
  }

  /** Puts the positions that are in range first in `inside`, and returns how many they are. */
  private scan(queries: Float64Array, query: number, start: number, end: number, except: number): number {
    if (end - start >= this.inside.length) this.inside = withRoom(this.inside, end - start + 1);
    const { inside, keys } = this;
    const { xyz } = this.tree;
    const x = queries[3 * query];
    const y = queries[3 * query + 1];
    const z = queries[3 * query + 2];
    const reach = keys[3];
    const surelyNear = keys[2];
    let found = 0;
    let sure = 0;
    // V8 checks each array once an iteration, so each takes two places. The tree has room past its last.
    for (let at = start; at < end; at = (at + 2) | 0) {
      const i = Math.imul(3, at);
      const a = square(xyz[i] - x) + square(xyz[(i + 1) | 0] - y) + square(xyz[(i + 2) | 0] - z);
      const b = square(xyz[(i + 3) | 0] - x) + square(xyz[(i + 4) | 0] - y) + square(xyz[(i + 5) | 0] - z);
      const hasSecond = +(((at + 1) | 0) < end);
      inside[found] = at;
      found = (found + +(a <= reach)) | 0;
      inside[found] = (at + 1) | 0;
      found = (found + (+(b <= reach) & hasSecond)) | 0;
      sure = (sure + +(a <= surelyNear) + (+(b <= surelyNear) & hasSecond)) | 0;
    }
    if (sure === found && this.minDistance === 0 && (except < start || except >= end)) return found;
    let kept = 0;
    for (let slot = 0; slot < found; slot++) {
      const at = inside[slot];
      if (at !== except && this.isInRange(squaredChord(xyz, 3 * at, queries, 3 * query))) inside[kept++] = at;
    }
    return kept;
  }

  private dropOmitted(found: number, omitted: Omitted): number {
    const { inside } = this;
    const { rows } = this.tree;
    let kept = 0;
    for (let slot = 0; slot < found; slot++) if (!omitted.has(rows[inside[slot]])) inside[kept++] = inside[slot];
    return kept;
  }

  /** A key that is near an end of the range is judged by the distance that would be reported. */
  private isInRange(key: number): boolean {
    const { keys, measured } = this;
    if (key >= keys[1] && key <= keys[2]) return true;
    measured[0] = key;
    metres.measure(measured, measured, 0, 1);
    return measured[0] >= this.minDistance && measured[0] <= this.maxDistance;
  }
}
