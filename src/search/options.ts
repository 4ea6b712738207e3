import { optionError, show } from '../core/errors.ts';
import { checkChoice, checkOptionNames, checkValue } from '../core/options.ts';

/** A stored row, by its position in the input, and how far it is from the query. */
export interface Neighbor {
  index: number;
  distance: number;
}

/** `k` slots a query, in query order. Slots that no row fills hold -1 and Infinity. */
export interface NeighborTable {
  indices: Int32Array;
  distances: Float64Array;
}

export const PLACE_METRICS = ['haversine', 'geodesic'] as const;
export type PlaceMetric = (typeof PLACE_METRICS)[number];

export interface SearchOptions {
  /** How many rows to find. 10 by default. */
  k?: number;
  /** Inclusive, and judged by the distance that is reported. */
  maxDistance?: number;
  /** Inclusive, and judged by the distance that is reported. */
  minDistance?: number;
  /** Acts during the search, so `k` matches come back whenever `k` exist. */
  filter?: (row: number) => boolean;
  /** The last neighbor of the previous page: only rows that rank behind it are found. */
  after?: Neighbor;
  /** Also find every row that is as near as the k-th. `nearestMany` has no room for those. */
  ties?: boolean;
  /** Between points: 'geodesic' measures on the WGS 84 ellipsoid, in place of the sphere. */
  metric?: PlaceMetric;
}

export const DEFAULT_K = 10;
export const SEARCH_OPTIONS: readonly string[] = [
  'k',
  'maxDistance',
  'minDistance',
  'filter',
  'after',
  'ties',
  'metric',
];

export function checkSearchOptions(options: SearchOptions, known = SEARCH_OPTIONS): void {
  checkOptionNames(options, known);
  const { k, maxDistance, minDistance, filter, after, ties, metric } = options;
  if (k !== undefined) checkValue('k', k, 'count');
  if (maxDistance !== undefined) checkValue('maxDistance', maxDistance, 'distance');
  if (minDistance !== undefined) checkValue('minDistance', minDistance, 'distance');
  if (ties !== undefined) checkValue('ties', ties, 'switch');
  if (metric !== undefined) checkChoice('metric', metric, PLACE_METRICS);
  if (filter !== undefined && typeof filter !== 'function') {
    throw optionError(
      `filter must be a function from a row number to true or false, but got ${show(filter)}.`,
      'filter',
      filter,
    );
  }
  if (after !== undefined) {
    checkValue('after.distance', after?.distance, 'distance');
    if (!Number.isInteger(after.index)) {
      throw optionError(`after.index must be a row number, but got ${show(after.index)}.`, 'after', after);
    }
  }
}
