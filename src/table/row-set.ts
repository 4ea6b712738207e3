import { type Steps, strides } from '../core/steps.ts';

const PAGE_BITS = 13;
const PAGE_WORDS = 2 ** PAGE_BITS / 32;

/**
 * A set of rows that never changes: a bitmap in pages of 8,192 rows. A set made by `with` shares the pages that stayed
 * the same, so a write costs by what it touches, and a query that began earlier goes on seeing the earlier set.
 */
export class RowSet {
  static readonly EMPTY = new RowSet([], 0);

  private constructor(
    private readonly pages: (Int32Array | undefined)[],
    readonly size: number,
  ) {}

  /** The rows `0..size` without these, which differ. */
  static *allBut(rows: Int32Array, size: number): Steps<RowSet> {
    const count = Math.ceil(size / 2 ** PAGE_BITS);
    const words = new Int32Array(count * PAGE_WORDS).fill(-1, 0, size >>> 5);
    if (size % 32 > 0) words[size >>> 5] = ~(-1 << size);
    yield* strides(rows.length, (from, to) => {
      for (let at = from; at < to; at++) words[rows[at] >>> 5] &= ~(1 << rows[at]);
    });
    const pages = Array.from({ length: count }, (_, page) =>
      words.subarray(page * PAGE_WORDS, (page + 1) * PAGE_WORDS),
    );
    return new RowSet(pages, size - rows.length);
  }

  has(row: number): boolean {
    const number = row >>> PAGE_BITS;
    const page = number < this.pages.length ? this.pages[number] : undefined;
    return page !== undefined && ((page[(row >>> 5) & (PAGE_WORDS - 1)] >>> row) & 1) === 1;
  }

  with(rows: ArrayLike<number>): RowSet {
    if (rows.length === 0) return this;
    const pages = this.pages.slice();
    let { size } = this;
    for (let at = 0; at < rows.length; at++) {
      const row = rows[at];
      const number = row >>> PAGE_BITS;
      while (pages.length <= number) pages.push(undefined);
      let page = pages[number];
      if (page === undefined || page === this.pages[number]) {
        page = page?.slice() ?? new Int32Array(PAGE_WORDS);
        pages[number] = page;
      }
      const word = (row >>> 5) & (PAGE_WORDS - 1);
      size += 1 - ((page[word] >>> row) & 1);
      page[word] |= 1 << row;
    }
    return new RowSet(pages, size);
  }

  /** The first `most` of its rows that the other lacks, rising. Shared pages are passed over. */
  minus(other: RowSet, most = Infinity): number[] {
    const rows: number[] = [];
    for (const [number, page] of this.pages.entries()) {
      const theirs = other.pages[number];
      if (page === undefined || page === theirs) continue;
      for (let word = 0; word < PAGE_WORDS; word++) {
        for (let bits = page[word] & ~(theirs?.[word] ?? 0); bits !== 0; bits &= bits - 1) {
          if (rows.push((number << PAGE_BITS) + 32 * word + 31 - Math.clz32(bits & -bits)) === most) return rows;
        }
      }
    }
    return rows;
  }
}
