// A fence's kept events, in pages of JSON lines that lie outside V8's heap.
import { firstWhere } from '../../core/arrays.ts';

export interface Page {
  /** The seq of its first event. The others follow without a gap. */
  first: number;
  count: number;
  /** When it was planned, in milliseconds since 1970. */
  time: number;
  /** Of its record in the store. */
  rank: number;
  lines: Uint8Array;
}

/** What a page takes beside its lines. */
const PAGE_BYTES = 300;

const decoder = new TextDecoder();

export const bytesOf = ({ lines }: Page) => PAGE_BYTES + lines.length;

export class EventLog {
  readonly pages: Page[] = [];
  /** The last event that is no longer kept, or 0. */
  dropped = 0;
  bytes = 0;

  /** The latest event, or 0. */
  get seq(): number {
    const last = this.pages.at(-1);
    return last ? last.first + last.count - 1 : this.dropped;
  }

  add(page: Page): void {
    this.pages.push(page);
    this.bytes += bytesOf(page);
  }

  dropThrough(seq: number): void {
    this.dropped = seq;
    for (const page of this.pages.splice(0, this.pageAfter(seq))) this.bytes -= bytesOf(page);
  }

  /** When the event after this one took place. */
  timeAfter(seq: number): number | undefined {
    return this.pages[this.pageAfter(seq)]?.time;
  }

  /** The JSON of up to `limit` events after one that is not before `dropped`. Only a lone one is longer than `length`. */
  read(after: number, limit: number, length: number): string[] {
    const found: string[] = [];
    let room = length;
    for (let at = this.pageAfter(after); at < this.pages.length; at++) {
      const { first, lines } = this.pages[at];
      for (const line of decoder
        .decode(lines)
        .split('\n')
        .slice(Math.max(0, after + 1 - first))) {
        room -= line.length + 1;
        if (found.length === limit || (room < 0 && found.length > 0)) return found;
        found.push(line);
      }
    }
    return found;
  }

  private pageAfter(seq: number): number {
    const { pages } = this;
    return firstWhere(0, pages.length, (at) => pages[at].first + pages[at].count - 1 > seq);
  }
}
