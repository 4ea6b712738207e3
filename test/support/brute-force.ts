import type { Neighbor, SearchOptions } from '../../src/search/options.ts';

/** Every row, in the order of the answers: by distance, then by row. */
export function rankAll<Point>(points: Point[], query: Point, distance: (a: Point, b: Point) => number): Neighbor[] {
  return points
    .map((point, index) => ({ index, distance: distance(query, point) }))
    .sort((a, b) => a.distance - b.distance || a.index - b.index);
}

/** What a search must answer, given `rankAll`. */
export function select(ranked: Neighbor[], options: SearchOptions = {}): Neighbor[] {
  const { k = 10, minDistance = 0, maxDistance = Infinity, filter = () => true, after } = options;
  const isBehind = ({ index, distance }: Neighbor) =>
    !after || distance > after.distance || (distance === after.distance && index > after.index);
  const passed = ranked.filter(
    (row) => row.distance >= minDistance && row.distance <= maxDistance && filter(row.index) && isBehind(row),
  );
  return passed.filter(({ distance }, rank) => rank < k || (options.ties && distance === passed[k - 1].distance));
}

export const rowsOf = (neighbors: Neighbor[]) => neighbors.map(({ index }) => index);
