import type { Mask } from './selection.ts';

/** Leaves one group of rows out of a search, a run of positions at a time, so that a large group costs no scan. */
export class GroupMask implements Mask {
  readonly isChanging = true;
  /** The group to leave out. */
  excluded = -1;
  private readonly groupAt: Int32Array;
  /** For each position, the first past it that holds another group. */
  private readonly runEnds: Int32Array;

  constructor(groupOfRow: Int32Array, rowAt: Int32Array) {
    const groupAt = rowAt.map((row) => groupOfRow[row]);
    const runEnds = new Int32Array(rowAt.length);
    for (let at = rowAt.length - 1; at >= 0; at--)
      runEnds[at] = groupAt[at + 1] === groupAt[at] ? runEnds[at + 1] : at + 1;
    this.groupAt = groupAt;
    this.runEnds = runEnds;
  }

  /** The first position from this one on that is not left out. */
  next(position: number): number {
    return this.groupAt[position] === this.excluded ? this.runEnds[position] : position;
  }

  excludes(_node: number, start: number, end: number): boolean {
    return this.next(start) >= end;
  }
}
