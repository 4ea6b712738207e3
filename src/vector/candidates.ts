// One query's candidates during a sweep. Of each, only the least and the greatest key that it could have are known.
import { widenKey } from '../search/shortlist.ts';

/** Room for ties, beyond twice k. A query that needs more goes down the tree. */
const SPARE_CANDIDATES = 512;

interface Candidate {
  position: number;
  least: number;
}

export class Candidates {
  /** No vector with a larger key can be in the answer. */
  readonly limit = new Float64Array(1);
  isAbandoned = false;
  private candidates: Candidate[] = [];
  /** The k smallest of the greatest keys, as a heap with the largest first. */
  private readonly heap: number[];

  constructor(
    readonly query: Float64Array,
    k: number,
    bound: number,
  ) {
    this.limit[0] = bound;
    this.heap = new Array(k).fill(Infinity);
  }

  /** `bracket` holds the vector's least and greatest key. */
  add(position: number, bracket: Float64Array): void {
    const { heap, limit } = this;
    if (bracket[0] > limit[0] || this.isAbandoned) return;
    const greatest = bracket[1];
    if (greatest < heap[0]) {
      let slot = 0;
      for (let child = 1; child < heap.length; slot = child, child = 2 * child + 1) {
        if (child + 1 < heap.length) child += +(heap[child + 1] > heap[child]);
        if (heap[child] <= greatest) break;
        heap[slot] = heap[child];
      }
      heap[slot] = greatest;
      limit[0] = Math.min(limit[0], widenKey(heap[0]));
    }
    const mostKept = 2 * heap.length + SPARE_CANDIDATES;
    if (this.candidates.push({ position, least: bracket[0] }) <= mostKept + SPARE_CANDIDATES / 4) return;
    this.candidates = this.withinLimit();
    this.isAbandoned = this.candidates.length > mostKept;
  }

  /** The candidates that could be in the answer, by their least keys. */
  ranked(): Candidate[] {
    return this.withinLimit().sort((a, b) => a.least - b.least);
  }

  private withinLimit(): Candidate[] {
    return this.candidates.filter(({ least }) => least <= this.limit[0]);
  }
}
