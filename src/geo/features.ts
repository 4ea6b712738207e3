// The forms in which callers have their places: GeoJSON, and the objects of map libraries.
import { InputError, type Role, show, where } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import type { Place, Places } from './places.ts';

/** A GeoJSON geometry, or a Feature that has one. The types are wide, so that those of any GeoJSON package fit. */
export type GeoJson = { type: string } | { geometry: object | null };

export type AnyPlace = Place | { lat: number; lng: number } | { latitude: number; longitude: number } | GeoJson;

/** A list, or a FeatureCollection of its members. */
export type Listed<Member> = readonly Member[] | { features: readonly Member[] };

export type AnyPlaces = Places | Listed<AnyPlace>;

export const membersOf = (given: unknown): unknown => (isObject(given) && 'features' in given ? given.features : given);

/** The geometry of a Feature, a Point for any spelling of a place, and anything else as it is. */
export function geometryOf(member: unknown): unknown {
  if (!isObject(member)) return member;
  const lat = member.lat ?? member.latitude;
  if (lat === undefined) return 'geometry' in member ? member.geometry : member;
  return { type: 'Point', coordinates: [member.lon ?? member.lng ?? member.longitude, lat] };
}

function placeOf(member: unknown, role: Role, position: number): Place {
  const geometry = geometryOf(member);
  const subject = where(role, position);
  if (geometry === null && member !== null) throw new InputError(`${subject} has no geometry. Leave it out.`);
  if (!isObject(geometry) || !('coordinates' in geometry || 'geometries' in geometry)) return member as Place;
  if (geometry.type !== 'Point') {
    const cure =
      role === 'Row' ? 'Use ShapeIndex for lines and polygons' : 'Ask about one shape at a time, as Shape.from(it)';
    throw new InputError(`${subject} is a ${show(geometry.type)}, not a Point. ${cure}.`);
  }
  const [lon, lat] = Array.isArray(geometry.coordinates) ? geometry.coordinates : [];
  return { lat, lon } as Place;
}

const isPlain = (member: unknown) => (member as Place | null)?.lon !== undefined;

/** A place that is still to be checked. */
export const toPlace = (given: AnyPlace) => (isPlain(given) ? (given as Place) : placeOf(given, 'Point', 0));

/** Places that are still to be checked. */
export function toPlaces(given: AnyPlaces, role: Role): Places {
  const members = membersOf(given);
  if (!Array.isArray(members) || members.every(isPlain)) return members as Places;
  return members.map((member, position) => placeOf(member, role, position));
}
