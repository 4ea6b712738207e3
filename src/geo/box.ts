import { InputError, show } from '../core/errors.ts';
import { wrapLongitude } from './places.ts';
import { EARTH_RADIUS, RADIANS } from './sphere.ts';

/** Degrees, edges included. With west > east it crosses 180°. */
export type Box = readonly [west: number, south: number, east: number, north: number];

/** Checks a box, and cuts it into boxes within ±180 that share no point and that cover both spellings of 180°. */
export function splitBox(box: Box): Box[] {
  if (!Array.isArray(box) || box.length !== 4 || ![...box].every(Number.isFinite)) {
    const given = Array.isArray(box) ? `[${box.slice(0, 8).map(show).join(', ')}]` : show(box);
    throw new InputError(`A box is four finite numbers, [west, south, east, north], but got ${given}.`);
  }
  const [, south, , north] = box;
  if (south < -90 || north > 90 || south > north) {
    throw new InputError(
      `A box needs -90 ≤ south ≤ north ≤ 90, but south is ${south} and north is ${north}. ` +
        'The order is west, south, east, north.',
    );
  }
  const between = (west: number, east: number): Box => [west, south, east, north];
  const west = wrapLongitude(box[0]);
  const east = wrapLongitude(box[2]);
  if (box[2] - box[0] >= 360) return [between(-180, 180)];
  if (west > east) return [between(west, 180), between(-180, east)];
  // Both edges lie on 180°, and the box is no full turn wide.
  if (west === -180 && east === 180) return [between(-180, -180), between(180, 180)];
  if (west === -180) return [between(west, east), between(180, 180)];
  return east === 180 ? [between(west, east), between(-180, -180)] : [between(west, east)];
}

/** In radians: more than the error of any reported distance, and of the arcsine below near its steep end. */
const MARGIN = 1e-7;

/** A box around everything within `radius` metres of a box with west ≤ east. It may run past 180°. */
export function boxAround(box: Box, radius: number): Box {
  const angle = radius / EARTH_RADIUS + MARGIN;
  const south = box[1] - angle / RADIANS;
  const north = box[3] + angle / RADIANS;
  if (south <= -90 || north >= 90) return [-180, Math.max(south, -90), 180, Math.min(north, 90)];
  const cosLat = Math.cos(Math.max(-box[1], box[3]) * RADIANS);
  const halfWidth = (Math.asin(Math.min(1, Math.sin(angle) / cosLat)) + MARGIN) / RADIANS;
  const west = wrapLongitude(box[0]);
  return [west - halfWidth, south, west + (box[2] - box[0]) + halfWidth, north];
}

/** Whether one of the boxes from `splitBox` holds a place. */
export function boxHolds(box: Box, lat: number, lon: number): boolean {
  return lon >= box[0] && lat >= box[1] && lon <= box[2] && lat <= box[3];
}

/** Whether any of the boxes from `splitBox` holds a place whose longitude is within ±180. */
export function boxesHold(boxes: Box[], lat: number, lon: number): boolean {
  return boxHolds(boxes[0], lat, lon) || (boxes.length > 1 && boxHolds(boxes[1], lat, lon));
}

export type Range = [least: number, most: number];

/** The ranges of x, y and z over a box with west ≤ east, which may run past 180°. */
export function enclosingRanges([west, south, east, north]: Box): Range[] {
  const cosLat = cosineRange(south, north);
  const scaled = (range: Range): Range => {
    const products = range.flatMap((factor) => [factor * cosLat[0], factor * cosLat[1]]);
    return [Math.min(...products), Math.max(...products)];
  };
  return [
    scaled(cosineRange(west, east)),
    scaled(cosineRange(west - 90, east - 90)),
    cosineRange(south - 90, north - 90),
  ];
}

/** From one angle to another, in degrees. */
function cosineRange(from: number, to: number): Range {
  const ends = [Math.cos(from * RADIANS), Math.cos(to * RADIANS)];
  const passes = (angle: number) => Math.ceil((from - angle) / 360) <= Math.floor((to - angle) / 360);
  return [passes(180) ? -1 : Math.min(...ends), passes(0) ? 1 : Math.max(...ends)];
}
