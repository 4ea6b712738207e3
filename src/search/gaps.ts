// A tree keeps rows that are near each other at positions that are near each other. So a run of positions is a block of
// the map, or a few that touch, and leaving it out makes a *gap* such as real data has.
import type { Mask } from './selection.ts';

/** A stored row, to be searched from without the positions `start..end`, among which is its own. */
export interface Gap {
  row: number;
  position: number;
  start: number;
  end: number;
}

export class GapMask implements Mask {
  readonly isChanging = true;
  start = 0;
  end = 0;

  next(position: number): number {
    return position >= this.start && position < this.end ? this.end : position;
  }

  excludes(_node: number, start: number, end: number): boolean {
    return start >= this.start && end <= this.end;
  }
}
