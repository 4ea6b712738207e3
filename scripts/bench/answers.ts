import { haversine } from 'nearmost';
import type { Columns } from './workloads.ts';

/** `k` slots a query. Some peers report no distances. */
export interface Answers {
  indices: ArrayLike<number>;
  distances?: ArrayLike<number>;
}

export interface Comparison {
  peer: string;
  k: number;
  tolerance: number;
  distanceTo(query: number, row: number): number;
}

/** Peers break ties in their own way, so two rows in a slot agree when they are equally far from the query. */
export function compareAnswers(ours: Answers, theirs: Answers, { peer, k, tolerance, distanceTo }: Comparison): void {
  const slots = ours.indices.length;
  if (slots === 0 || slots !== theirs.indices.length) {
    throw new Error(`Nearmost gave ${slots} neighbors and ${peer} gave ${theirs.indices.length}.`);
  }
  for (let slot = 0; slot < slots; slot++) {
    const query = Math.floor(slot / k);
    const ourRow = ours.indices[slot];
    const theirRow = theirs.indices[slot];
    let gap = ourRow === theirRow ? 0 : Math.abs(distanceTo(query, ourRow) - distanceTo(query, theirRow));
    if (ours.distances && theirs.distances) {
      gap = Math.max(gap, Math.abs(ours.distances[slot] - theirs.distances[slot]));
    }
    if (!(gap <= tolerance)) {
      throw new Error(
        `Query ${query}, neighbor ${(slot % k) + 1} of ${k}: Nearmost found row ${ourRow} ` +
          `and ${peer} row ${theirRow}, and their distances differ by ${gap}.`,
      );
    }
  }
}

export function metresBetween(queries: Columns, places: Columns): Comparison['distanceTo'] {
  return (query, row) =>
    haversine({ lat: queries.lat[query], lon: queries.lon[query] }, { lat: places.lat[row], lon: places.lon[row] });
}
