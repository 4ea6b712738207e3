// Where the tree prunes nothing, every query reads every leaf, and in a large tree it waits on memory. A sweep turns
// the loops around: each leaf is read once for a whole block of queries, while it is in the cache. Like the tree it only
// proposes candidates, and the shortlist decides.
//
// Most vectors that are among the k nearest so far are pushed out later, and measuring one takes as long as sifting a
// hundred. So a sweep goes by the sieve's brackets, and measures only the candidates that are left at the end.
import { LEAF, LINK, STACK } from '../search/nodes.ts';
import type { Shortlist } from '../search/shortlist.ts';
import type { BallParts } from './ball-build.ts';
import { Candidates } from './candidates.ts';
import type { Metric } from './metrics.ts';
import { GROUP, type Probe, type Sieve } from './sieve.ts';

/** A tree of fewer numbers stays in the cache anyway. */
export const FEWEST_SWEPT = 2 ** 21;
/** Such a tree is still swept for a small k if its vectors are this long, since measuring fewer of them pays. */
const FEWEST_DIMENSIONS = 32;
/** A block's first few queries go down the tree, and the rest are swept if those read this share of it. */
const PROBES = 4;
const WORTHWHILE_SHARE = 0.85;
const LARGEST_K = 256;
/** Leaves are taken together until they hold this many numbers, whose codes fit in a second-level cache. */
const CACHED_NUMBERS = 2 ** 17;
/** A vector is measured at once if the greatest key that it could have is over this many times the least. */
const WIDEST_BRACKET = 1.03;

/** The largest k for which sweeping a tree could pay, or 0. */
export function largestSweptK({ data, dimensions }: BallParts): number {
  if (data.length >= FEWEST_SWEPT) return LARGEST_K;
  return dimensions >= FEWEST_DIMENSIONS ? Math.min(dimensions / 2, LARGEST_K) : 0;
}

/** Serves one block of a batch, whose queries are asked in order and all ask the same. */
export class Sweep {
  /** The leaves of equal vectors, which a sweep leaves to the tree. */
  readonly stacks: number[] = [];
  /** How many rows the tree has read for this block. */
  scanned = 0;
  private readonly byQuery: Candidates[] = [];
  private readonly keys = new Float64Array(2);

  constructor(
    private readonly parts: BallParts,
    private readonly space: Metric,
    private readonly sieve: Sieve,
    readonly coordinates: Float64Array,
    private readonly count: number,
  ) {}

  /** Offers the list a query's candidates outside `stacks`, or returns false to leave the query to the tree. */
  offer(query: number, list: Shortlist): boolean {
    const isWorthwhile = query === PROBES && this.scanned >= WORTHWHILE_SHARE * PROBES * this.parts.rows.length;
    if (isWorthwhile && !list.mayRefuse && list.k <= largestSweptK(this.parts)) this.run(list);
    const candidates: Candidates | undefined = this.byQuery[query - PROBES];
    if (candidates === undefined || candidates.isAbandoned) return false;
    const { keys } = this;
    for (const { position, least } of candidates.ranked()) {
      if (least > list.bound) break;
      this.space.keys(candidates.query, this.parts.data, position, position + 1, keys, candidates.limit);
      if (keys[0] <= candidates.limit[0]) list.offerStack(keys[0], position, position + 1);
    }
    return true;
  }

  private run({ k, bound }: Shortlist): void {
    const { links, dimensions } = this.parts;
    for (let query = PROBES; query < this.count; query++) {
      this.byQuery.push(
        new Candidates(this.coordinates.subarray(query * dimensions, (query + 1) * dimensions), k, bound),
      );
    }
    let leaves: number[] = [];
    let numbers = 0;
    for (let node = 0; node < links.length / LINK; node++) {
      if (links[node * LINK] === STACK) this.stacks.push(node);
      if (links[node * LINK] !== LEAF) continue;
      leaves.push(node);
      numbers += (links[node * LINK + 2] - links[node * LINK + 1]) * dimensions;
      if (numbers < CACHED_NUMBERS) continue;
      this.visitAll(leaves);
      [leaves, numbers] = [[], 0];
    }
    this.visitAll(leaves);
  }

  private visitAll(leaves: number[]): void {
    const byQuery = this.byQuery.filter((candidates) => !candidates.isAbandoned);
    for (let i = 0; i < byQuery.length; i += 2) for (const leaf of leaves) this.visit(leaf, byQuery[i], byQuery[i + 1]);
  }

  private visit(leaf: number, one: Candidates, other: Candidates | undefined): void {
    const { sieve } = this;
    const { links } = this.parts;
    const start = links[leaf * LINK + 1];
    const end = links[leaf * LINK + 2];
    // As in the tree, a first leaf goes in growing runs.
    let run = one.limit[0] === Infinity ? GROUP : end - start;
    for (let from = start; from < end; from += run, run = from - start) {
      sieve.aim(sieve.first, one.query, leaf, one.limit);
      if (other) sieve.aim(sieve.second, other.query, leaf, other.limit);
      sieve.sift(from, Math.min(from + run, end), other !== undefined);
      this.collect(sieve.first, from, one);
      if (other) this.collect(sieve.second, from, other);
    }
  }

  private collect(probe: Probe, from: number, candidates: Candidates): void {
    const { sieve, space, keys } = this;
    const { query, limit } = candidates;
    const { passed, count } = probe;
    for (let i = 0; i < count; i++) {
      const position = passed[i];
      sieve.bracket(probe, position - from, keys);
      if (keys[0] > limit[0]) continue;
      if (keys[1] > WIDEST_BRACKET * keys[0]) {
        space.keys(query, this.parts.data, position, position + 1, keys, limit);
        keys[1] = keys[0];
      }
      candidates.add(position, keys);
    }
  }
}
