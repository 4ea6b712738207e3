import { wrapLongitude } from '../geo/places.ts';
import { RADIANS } from '../geo/sphere.ts';

export const WORLD_BITS = 32;
export const WORLD = 2 ** WORLD_BITS;
export const MAX_ZOOM = 22;

export interface Address {
  z: number;
  x: number;
  y: number;
}

const toUnits = (share: number) => Math.min(Math.max(Math.floor(share * WORLD), 0), WORLD - 1);
export const latitudeAt = (share: number) => Math.atan(Math.sinh(Math.PI * (1 - 2 * share))) / RADIANS;

const MAX_LATITUDE = latitudeAt(0);

/** The nearest latitude that the square holds. */
export const onMap = (lat: number) => Math.min(Math.max(lat, -MAX_LATITUDE), MAX_LATITUDE);

export const xOf = (lon: number) => toUnits(wrapLongitude(lon) / 360 + 0.5);

/** From 0 at the top of the square to 1 at its bottom. */
export const shareDown = (lat: number) => 0.5 - Math.atanh(Math.sin(lat * RADIANS)) / (2 * Math.PI);

/** A place beyond the square, near a pole, lies on its edge. */
export const yOf = (lat: number) => toUnits(shareDown(lat));
