import { withRoom } from '../core/arrays.ts';
import { type Steps, strides } from '../core/steps.ts';
import type { Table } from '../table/table.ts';

const BLOCK = 256;

/** Finds a table's rows as they expire, by keeping the earliest time that is still to come in each block of rows. */
export class Expiry {
  /** No row expires before this. */
  next = Infinity;
  private earliest = new Float64Array(0);
  private tracked = 0;

  constructor(private readonly table: Table) {}

  /** Takes in the rows that the table has gained. */
  *addNewRows(): Steps {
    const { table, tracked } = this;
    if (table.expires.size <= tracked) return;
    this.tracked = table.expires.size;
    const blocks = Math.ceil(tracked / BLOCK);
    this.earliest = withRoom(this.earliest, Math.ceil(this.tracked / BLOCK)).fill(Infinity, blocks);
    yield* strides(this.tracked - tracked, (from, to) => {
      for (let row = tracked + from; row < tracked + to; row++) this.track(row, table.expiry(row));
    });
  }

  /** The rows that have expired since the last call, and perhaps some that had before. */
  due(now: number): number[] {
    const rows: number[] = [];
    this.next = Infinity;
    for (let block = 0; block * BLOCK < this.tracked; block++) {
      if (this.earliest[block] > now) {
        this.next = Math.min(this.next, this.earliest[block]);
        continue;
      }
      this.earliest[block] = Infinity;
      for (let row = block * BLOCK, end = Math.min(row + BLOCK, this.tracked); row < end; row++) {
        const time = this.table.expiry(row);
        if (time <= now) rows.push(row);
        else this.track(row, time);
      }
    }
    return rows;
  }

  private track(row: number, time: number): void {
    const block = Math.floor(row / BLOCK);
    if (time < this.earliest[block]) this.earliest[block] = time;
    if (time < this.next) this.next = time;
  }
}
