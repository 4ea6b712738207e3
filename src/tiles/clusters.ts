// A cluster is the items in one cell of a grid. It is drawn where one of its members lies, picked by a hash of its place:
// centroids of well-filled cells would line up in rows, and could fall in the sea.
import { withRoom } from '../core/arrays.ts';
import type { Steps } from '../core/steps.ts';
import type { Filter } from '../filter/filter.ts';
import { RowTest, WORK_PER_STEP } from '../filter/row-test.ts';
import { NO_LABEL } from '../learn/ballot.ts';
import { LabelCodes } from '../learn/labels.ts';
import type { Segment } from '../table/segment.ts';
import { type Curve, type CurveLabels, cellsOf, comesBefore, curveOf, type GridCell, labelsAlong } from './curve.ts';
import { EXTENT, type Summary, shareOf } from './layer.ts';
import { shorten } from './legend.ts';
import { type Address, WORLD } from './mercator.ts';

export interface Cluster extends Summary {
  x: number;
  y: number;
}

/** The items that tiles show, and the property that colors them. */
export interface TileQuery {
  label?: string;
  filter?: Filter;
}

interface Part {
  segment: Segment;
  curve: Curve;
  test?: RowTest;
  labels?: CurveLabels;
  /** From its own label codes to those of the whole, filled in as they are met. The first part's are the same. */
  recoded?: number[];
}

const SLOTS_PER_STEP = 4096;

/** It depends on the place alone, so a dot tends to stay where it is through zooms and writes. */
function hashOf(x: number, y: number): number {
  const mixed = Math.imul(x ^ Math.imul(y ^ (y >>> 15), 0x9e3779b1), 0x85ebca6b);
  return Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35);
}

export class Clusterer {
  private readonly parts: Part[] = [];
  /** The labels that the first part lacks. Their codes follow its own. */
  private readonly others = new LabelCodes<string>();
  /** Four numbers for each label's code + 1, so far in this cell: its votes, and the hash, part and slot of its pick. */
  private tallies = new Int32Array(0);
  private readonly seen: number[] = [];
  private readonly shown: string[] = [];

  static *of(segments: readonly Segment[], { label, filter }: TileQuery): Steps<Clusterer> {
    const clusterer = new Clusterer();
    for (const segment of segments) {
      const { table } = segment;
      const curve = yield* curveOf(table);
      const labels = label === undefined ? undefined : yield* labelsAlong(table, curve, label);
      const test = filter && (yield* RowTest.of(table, filter.condition));
      clusterer.parts.push({ segment, curve, labels, test, recoded: clusterer.parts.length > 0 ? [] : undefined });
    }
    return clusterer;
  }

  /**
   * Yields nothing at the pauses within a large cell. Clusters come one at a time because thousands that outlive a
   * garbage collection make it long enough to delay other requests.
   */
  *clusters(tile: Address, depth: number): Generator<Cluster | undefined> {
    const walks = this.parts.map(({ curve }) => cellsOf(curve, tile, depth));
    const heads = walks.map((walk) => walk.next().value);
    for (;;) {
      let first: GridCell | undefined;
      for (const head of heads) if (head && (first === undefined || comesBefore(head, first))) first = head;
      if (first === undefined) return;
      for (let part = 0; part < heads.length; part++) {
        const cell = heads[part];
        if (cell?.west !== first.west || cell.north !== first.north) continue;
        for (let slot = this.count(part, cell.from, cell.to); slot < cell.to; slot = this.count(part, slot, cell.to))
          yield;
        heads[part] = walks[part].next().value;
      }
      yield this.finishCell(first, tile);
    }
  }

  /** Counts one step's worth of the slots `from..to` of a part, and returns where it stopped. */
  private count(position: number, from: number, to: number): number {
    const part = this.parts[position];
    const { segment, curve, test, labels } = part;
    const { gone, size } = segment;
    const isWhole = gone.size === 0 && test === undefined && size === curve.rows.length;
    const pause = (test?.work ?? 0) + WORK_PER_STEP;
    let slot = from;
    for (
      const end = Math.min(to, from + SLOTS_PER_STEP);
      slot < end && (test === undefined || test.work < pause);
      slot++
    ) {
      const row = curve.rows[slot];
      if (!isWhole && (row >= size || gone.has(row) || test?.passes(row) === false)) continue;
      const at = 4 * (1 + (labels ? this.codeOf(part, labels.codes[slot]) : NO_LABEL));
      if (at >= this.tallies.length) this.tallies = withRoom(this.tallies, at + 4);
      const { tallies } = this;
      const hash = hashOf(curve.x[slot], curve.y[slot]);
      if (tallies[at]++ === 0) this.seen.push(at);
      else if (hash >= tallies[at + 1]) continue;
      tallies[at + 1] = hash;
      tallies[at + 2] = position;
      tallies[at + 3] = slot;
    }
    return slot;
  }

  private codeOf({ labels, recoded }: Part, own: number): number {
    if (recoded === undefined || own === NO_LABEL) return own;
    const first = (this.parts[0].labels as CurveLabels).labels;
    const name = (labels as CurveLabels).labels.names[own];
    recoded[own] ??= first.find(name) ?? first.names.length + this.others.codeOf(name);
    return recoded[own];
  }

  /** The label of a tally that has one. */
  private labelOf(at: number): string {
    const { labels, codes } = this.parts[this.tallies[at + 2]].labels as CurveLabels;
    return labels.names[codes[this.tallies[at + 3]]];
  }

  private shownLabel(at: number): string {
    this.shown[at / 4] ??= shorten(this.labelOf(at));
    return this.shown[at / 4];
  }

  /** The cell's commonest label, at a member that has it. Of equally common labels, the hash decides. */
  private finishCell({ west }: GridCell, tile: Address): Cluster | undefined {
    const { tallies, seen } = this;
    if (seen.length === 0) return undefined;
    const votesAt = (at: number) => (at === 0 ? 0 : tallies[at]);
    let best = seen[0];
    let count = 0;
    for (const at of seen) {
      count += tallies[at];
      const lead = votesAt(at) - votesAt(best) || tallies[best + 1] - tallies[at + 1];
      // Items on one spot share a hash, and the order in which they are met changes with every merge.
      if (lead > 0 || (lead === 0 && at !== best && this.labelOf(at) < this.labelOf(best))) best = at;
    }
    const votes = votesAt(best);
    for (const at of seen) tallies[at] = 0;
    seen.length = 0;
    const { segment, curve } = this.parts[tallies[best + 2]];
    const slot = tallies[best + 3];
    const scale = (EXTENT * 2 ** tile.z) / WORLD;
    return {
      x: Math.floor((curve.x[slot] + Math.floor(west / WORLD) * WORLD) * scale) - tile.x * EXTENT,
      y: Math.floor(curve.y[slot] * scale) - tile.y * EXTENT,
      count,
      label: votes > 0 ? this.shownLabel(best) : undefined,
      share: votes > 0 ? shareOf(votes, count) : undefined,
      id: count === 1 ? segment.table.ids.at(curve.rows[slot]) : undefined,
    };
  }
}
