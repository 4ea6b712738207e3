// Takes the sorted queries of a batch down the k-d tree four at a time, one in each SIMD lane. Like any tree it only
// proposes candidates, and the shortlist decides.
//
// Keys are worked out in float64, just as in kd-tree.ts, and compared by their top words, which rise with them. A *mark*
// is the first bits of a top word and then the number of its candidate, so that integer min and max keep each lane's
// candidates in order with no branch. A query whose k-th mark ties with too many others is handed back.
//
//   memory   [ work space | pending nodes | queries | lengths | keys | positions | links | bounds | xyz ]
import { aligned, instantiate } from '../core/wasm.ts';
import { BLOCK, type Proposals } from '../search/search-index.ts';
import type { KdParts } from './kd-build.ts';
import { BINARY } from './packets-binary.ts';

interface Kernel {
  locate(links: number, bounds: number, xyz: number): void;
  search(
    queries: number,
    count: number,
    k: number,
    slots: number,
    numberMask: number,
    reach: number,
    lengths: number,
    keys: number,
    positions: number,
  ): number;
}

/** Each candidate passes every slot, so past this a pile that is sorted once is faster. */
export const LARGEST_K = 128;
/** Room for ties with the k-th. */
const SPARE_SLOTS = 2;
/** Where packets.as keeps the pending nodes. */
const PENDING = 0x15000;

const oneKey = new Float64Array(1);
const itsWords = new Int32Array(oneKey.buffer);

export class Packets implements Proposals {
  /** The tree, read from the kernel's memory, so that it need not be held twice. */
  readonly parts: KdParts;
  readonly lengths: Int32Array;
  readonly keys: Float64Array;
  readonly positions: Int32Array;
  total = 0;
  generation = 0;
  private readonly queries: Float64Array;
  private readonly kernel: Kernel;

  /** It throws where the host refuses WebAssembly or its memory. */
  constructor(parts: KdParts) {
    const most = BLOCK * (LARGEST_K + SPARE_SLOTS);
    const { links, bounds, xyz } = parts;
    let end = PENDING + aligned(32 * (parts.depth + 2));
    const [queriesAt, lengthsAt, keysAt, positionsAt, linksAt, boundsAt, xyzAt] = [
      24 * BLOCK,
      4 * BLOCK,
      8 * most,
      4 * most,
      links.byteLength,
      bounds.byteLength,
      xyz.byteLength,
    ].map((bytes) => {
      end += aligned(bytes);
      return end - aligned(bytes);
    });
    const { exports, buffer } = instantiate<Kernel>(BINARY, end);
    this.kernel = exports;
    this.queries = new Float64Array(buffer, queriesAt, 3 * BLOCK);
    this.lengths = new Int32Array(buffer, lengthsAt, BLOCK);
    this.keys = new Float64Array(buffer, keysAt, most);
    this.positions = new Int32Array(buffer, positionsAt, most);
    this.parts = {
      ...parts,
      links: new Int32Array(buffer, linksAt, links.length),
      bounds: new Float64Array(buffer, boundsAt, bounds.length),
      xyz: new Float64Array(buffer, xyzAt, xyz.length),
    };
    for (const name of ['links', 'bounds', 'xyz'] as const) this.parts[name].set(parts[name]);
    exports.locate(linksAt, boundsAt, xyzAt);
  }

  /** Finds the candidates, with keys up to `bound`, of the first `count` unit vectors. */
  search(xyz: Float64Array, count: number, k: number, bound: number): void {
    const { queries, lengths, keys, positions } = this;
    queries.set(xyz.subarray(0, 3 * count));
    oneKey[0] = bound;
    // More bits for the numbers of candidates leave fewer to tell their keys apart.
    const numberMask = k <= 16 ? 511 : 2047;
    this.generation++;
    this.total = this.kernel.search(
      queries.byteOffset,
      count,
      k,
      k + SPARE_SLOTS,
      numberMask,
      itsWords[1],
      lengths.byteOffset,
      keys.byteOffset,
      positions.byteOffset,
    );
  }
}
