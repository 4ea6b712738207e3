// The marker's place, from text in any form that a file may give a point in.
import { InputError } from '../core/errors.ts';
import { isWkt, parseWkt } from '../shape/wkt.ts';
import { tidy } from '../table/cell.ts';
import { parsePair } from '../table/pair.ts';

function latLonOf(text: string): number[] {
  if (isWkt(text)) {
    const { geometry, srid = 4326 } = parseWkt(text);
    return geometry.type === 'Point' && srid === 4326 ? (geometry.coordinates as number[]).slice(0, 2).reverse() : [];
  }
  // In a file `48,2` is one number, but here there must be two.
  const point = parsePair(text.replace(/^(-?\d+),(\d+)$/, '$1, $2'), 0);
  return point === undefined ? [] : 'pair' in point ? point.pair : [point.lat, point.lon];
}

/** A bare pair has its latitude first. */
export function readPlace(text: string): { lat: number; lon: number } | undefined {
  try {
    const [lat, lon] = latLonOf(tidy(text));
    return Math.abs(lat) <= 90 && Math.abs(lon) <= 180 ? { lat, lon } : undefined;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
