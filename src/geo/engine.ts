import type { Parts } from '../search/saved.ts';
import type { Proposals } from '../search/search-index.ts';
import type { Shortlist } from '../search/shortlist.ts';
import type { Box } from './box.ts';

/** What finds the candidates for a GeoIndex. The index checks the input, and the shortlist decides the answer. */
export interface Engine {
  /** All that it needs to start again without a rebuild. */
  readonly parts: Parts;
  /** The row at each of the positions that it offers. */
  readonly rowAt: Int32Array;
  /** Offers the list every row that could be among the nearest to the `query`-th unit vector of `xyz`. */
  search(xyz: Float64Array, query: number, list: Shortlist): void;
  /** See `SearchIndex.propose`. */
  propose?(xyz: Float64Array, count: number, list: Shortlist): Proposals | undefined;
  /** See `SearchIndex.expectManyQueries`. */
  expectManyQueries?(): void;
  /** Adds the rows inside one of the boxes from `splitBox`, in any order. */
  collect(box: Box, found: number[]): void;
}
