// Places as callers give them, and the checks that they must pass.
import { InputError, type Role, show, where } from '../core/errors.ts';

/** Degrees. */
export interface Place {
  lat: number;
  lon: number;
}

/** A list of places, or their two columns. */
export type Places = readonly Place[] | { lat: ArrayLike<number>; lon: ArrayLike<number> };

/** Checked places, with longitudes within ±180. */
export type PlaceColumns = { lat: Float64Array; lon: Float64Array };

export function wrapLongitude(lon: number): number {
  if (lon >= -180 && lon <= 180) return lon;
  const turn = lon % 360;
  return turn > 180 ? turn - 360 : turn < -180 ? turn + 360 : turn;
}

const isLatitude = (lat: unknown) => typeof lat === 'number' && lat >= -90 && lat <= 90;
const isLongitude = (lon: unknown, isStored: boolean) =>
  typeof lon === 'number' && (isStored ? lon >= -180 && lon <= 360 : Number.isFinite(lon));

/** Why these are no place, or undefined if they are one. Only a query's longitude may lie outside -180..360. */
export function placeFault(lat: unknown, lon: unknown, isStored: boolean): string | undefined {
  if (!isLatitude(lat)) {
    const hint = typeof lat === 'number' && Math.abs(lat) <= 180 && isLatitude(lon) ? ' (are the two swapped?)' : '';
    return `latitude ${show(lat)} is not a number from -90 to 90${hint}`;
  }
  if (isLongitude(lon, isStored)) return undefined;
  return `longitude ${show(lon)} is not ${isStored ? 'a number from -180 to 360' : 'a finite number'}`;
}

export function checkPlace(place: Place, role: Role, position: number): void {
  if (isLatitude(place?.lat) && isLongitude(place.lon, role === 'Row')) return;
  if (typeof place !== 'object' || place === null || Array.isArray(place)) {
    throw new InputError(`${where(role, position)} is ${show(place)}. Give a place as { lat, lon }, in degrees.`);
  }
  throw new InputError(`${where(role, position)}: ${placeFault(place.lat, place.lon, role === 'Row')}.`);
}

export function countPlaces(places: Places): number {
  if (Array.isArray(places)) return places.length;
  const { lat, lon } = (places ?? {}) as Partial<PlaceColumns>;
  if (typeof lat !== 'object' || typeof lon !== 'object' || lat?.length === undefined || lon?.length === undefined) {
    throw new InputError(`Give places as a list of { lat, lon } or as columns { lat, lon }, not ${show(places)}.`);
  }
  if (lat.length === lon.length) return lat.length;
  throw new InputError(`There are ${lat.length} latitudes but ${lon.length} longitudes. Give one of each a place.`);
}

/** A checked copy. */
export function toColumns(places: Places, role: Role): PlaceColumns {
  const count = countPlaces(places);
  const lat = new Float64Array(count);
  const lon = new Float64Array(count);
  if ('lat' in places) {
    const isStored = role === 'Row';
    for (let i = 0; i < count; i++) {
      const north = places.lat[i];
      const east = places.lon[i];
      if (!isLatitude(north) || !isLongitude(east, isStored)) checkPlace({ lat: north, lon: east }, role, i);
      lat[i] = north;
      lon[i] = wrapLongitude(east);
    }
  } else {
    for (let i = 0; i < count; i++) {
      const place = places[i];
      checkPlace(place, role, i);
      lat[i] = place.lat;
      lon[i] = wrapLongitude(place.lon);
    }
  }
  return { lat, lon };
}

/** Checked queries. Columns that need no change are not copied. */
export function queryColumns(places: Places): PlaceColumns {
  const count = countPlaces(places);
  const { lat, lon } = places as PlaceColumns;
  if (!(lat instanceof Float64Array && lon instanceof Float64Array)) return toColumns(places, 'Query');
  let ready = 0;
  while (ready < count && Math.abs(lat[ready]) <= 90 && Math.abs(lon[ready]) <= 180) ready++;
  return ready === count ? { lat, lon } : toColumns(places, 'Query');
}
