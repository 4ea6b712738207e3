// The Web Mercator square, as whole numbers from its north-west corner. One unit is under a centimetre.
import type { Box } from '../geo/box.ts';
import { wrapLongitude } from '../geo/places.ts';

export const WORLD_BITS = 32;
export const WORLD = 2 ** WORLD_BITS;
export const MAX_ZOOM = 22;
const RADIANS = Math.PI / 180;

export interface Address {
  z: number;
  x: number;
  y: number;
}

const toUnits = (share: number) => Math.min(Math.max(Math.floor(share * WORLD), 0), WORLD - 1);
const latitudeAt = (share: number) => Math.atan(Math.sinh(Math.PI * (1 - 2 * share))) / RADIANS;

export const MAX_LATITUDE = latitudeAt(0);

export const xOf = (lon: number) => toUnits(wrapLongitude(lon) / 360 + 0.5);

/** A place beyond the square, near a pole, lies on its edge. */
export const yOf = (lat: number) => toUnits(0.5 - Math.atanh(Math.sin(lat * RADIANS)) / (2 * Math.PI));

/** The degrees of a tile and of a margin around it, which is given in tiles. */
export function boxOf({ z, x, y }: Address, margin: number): Box {
  const [west, north, east, south] = [x - margin, y - margin, x + 1 + margin, y + 1 + margin].map((at) => at / 2 ** z);
  return [
    360 * west - 180,
    south >= 1 ? -90 : latitudeAt(south),
    360 * east - 180,
    north <= 0 ? 90 : latitudeAt(north),
  ];
}
