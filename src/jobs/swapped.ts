// Latitude and longitude that are swapped but still in range can only be told by comparing the points with the places.
import type { Place, PlaceColumns } from '../geo/places.ts';
import { haversine } from '../geo/sphere.ts';
import type { SearchIndex } from '../search/search-index.ts';

export interface Swap {
  /** A typical swapped point, as it was read. */
  point: Place;
  /** Metres to the nearest place: as read, and the other way round. */
  distance: number;
  swappedDistance: number;
}

const SAMPLE_SIZE = 200;
/** Places that cover the world have seas and deserts between them. Few of those reach this many metres from any. */
const WIDEST_GAP = 1_000_000;
/** Shapes are known here by one vertex each, which says little of how wide a few of them are. */
const LEAST_SHAPES_WIDTH = 100_000;

function evenSample({ lat, lon }: PlaceColumns): Place[] {
  const length = Math.min(lat.length, SAMPLE_SIZE);
  return Array.from({ length }, (_, i) => {
    const row = Math.floor((i * lat.length) / length);
    return { lat: lat[row], lon: lon[row] };
  });
}

/** How far apart the places lie around one of them. Those on the same spot don't count. */
function spacingAt(index: SearchIndex, { lat, lon }: PlaceColumns, row: number): number {
  const place = { lat: lat[row], lon: lon[row] };
  return index.nearest(place, { k: 3, minDistance: 1 }).at(-1)?.distance ?? 0;
}

/**
 * Finds whether most of the points lie outside the places as they are, and among them once swapped.
 *
 * Outside is farther from every place than the places are wide, or than WIDEST_GAP. Among is 10 times nearer and
 * within the places' own spacing, or else 100 times nearer, which serves where they are few or tightly clustered.
 */
export function findSwap(points: PlaceColumns, indexed: PlaceColumns, index: SearchIndex): Swap | undefined {
  if (index.size === 0) return undefined;
  const places = evenSample(indexed);
  const width = Math.max(
    index.shapeCount > 0 ? LEAST_SHAPES_WIDTH : 0,
    ...places.map((place) => haversine(places[0], place)),
  );
  const outside = Math.min(WIDEST_GAP, width);
  const sample = evenSample(points);
  const swaps = sample.flatMap((point) => {
    const [{ distance }] = index.nearest(point, { k: 1 });
    if (distance <= outside || Math.abs(point.lon) > 90) return [];
    const [swapped] = index.nearest({ lat: point.lon, lon: point.lat }, { k: 1 });
    const among = Math.max(Math.min(distance / 10, spacingAt(index, indexed, swapped.index)), distance / 100);
    return swapped.distance <= among ? { point, distance, swappedDistance: swapped.distance } : [];
  });
  if (swaps.length * 2 <= sample.length) return undefined;
  return swaps.sort((a, b) => a.swappedDistance - b.swappedDistance)[swaps.length >> 1];
}
