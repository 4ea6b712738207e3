import { formatCount } from '../core/counts.ts';
import { InputError, show } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { placeFault } from '../geo/places.ts';
import { countVertices, firstPlace, type GeoJsonGeometry, shapeFault } from '../shape/geometry.ts';
import type { AnyDraft, Draft, Properties } from '../table/item.ts';
import { BYTES_PER_VERTEX } from '../table/places.ts';
import { LIMITS } from './limits.ts';

/** Control characters and halves of surrogate pairs survive neither a URL nor a database's text. */
const UNSTORABLE = /[\p{Cc}\p{Cs}]/u;

function idFault(id: unknown): string | undefined {
  if (typeof id !== 'string' || id === '') return `its id is ${show(id)}, but an id is text that is not empty`;
  if (id === '.' || id === '..') return `its id is ${show(id)}, which a URL takes for a folder`;
  if (UNSTORABLE.test(id)) return `its id ${show(id)} holds a control character or half a surrogate pair`;
  const isLong = id.length > LIMITS.idBytes / 3 && Buffer.byteLength(id) > LIMITS.idBytes;
  return isLong ? `its id is longer than ${LIMITS.idBytes} bytes` : undefined;
}

/** Roughly the length of a value as JSON. Throws a description of whatever JSON would not bring back whole. */
function measure(value: unknown, depth: number): number {
  if (typeof value === 'string') return value.length + 3;
  if (value === null || typeof value === 'boolean' || Number.isFinite(value)) return 6;
  const prototype = typeof value === 'object' ? Object.getPrototypeOf(value) : undefined;
  if (prototype !== Object.prototype && prototype !== Array.prototype && prototype !== null) {
    throw new InputError(`its properties hold ${show(value)}, which is not plain JSON`);
  }
  if (depth > LIMITS.propertyDepth) throw new InputError(`its properties nest past ${LIMITS.propertyDepth} levels`);
  let length = 2;
  if (Array.isArray(value)) for (const member of value) length += measure(member, depth + 1);
  else for (const key in value as Properties) length += key.length + 3 + measure((value as Properties)[key], depth + 1);
  return length;
}

/** Roughly their length as JSON, or what is wrong with them. */
function measureAll(properties: unknown = {}): number | string {
  if (!isObject(properties)) return `its properties are ${show(properties)}, not an object`;
  try {
    const length = measure(properties, 1);
    return length > LIMITS.propertyLength
      ? `its properties are longer than ${LIMITS.propertyLength} characters`
      : length;
  } catch (error) {
    return (error as Error).message;
  }
}

function extrasFault({ height, members, spellings }: Draft): string | undefined {
  if (height !== undefined && !Number.isFinite(height)) return `its height ${show(height)} is not a number`;
  const measured = members === undefined ? 0 : measureAll(members);
  if (typeof measured === 'string') return measured.replace('properties', 'other members');
  const areTexts =
    spellings === undefined ||
    (isObject(spellings) && Object.values(spellings).every((text) => typeof text === 'string' && text !== ''));
  return areTexts ? undefined : 'its spellings are not an object of texts';
}

/** Without `bbox` or any other member that a table doesn't keep. */
function bare(geometry: GeoJsonGeometry): GeoJsonGeometry {
  if (geometry.type === 'GeometryCollection') return { type: geometry.type, geometries: geometry.geometries.map(bare) };
  return { type: geometry.type, coordinates: geometry.coordinates } as GeoJsonGeometry;
}

/** The draft with its `lat` and `lon`, and with a geometry only if that is more than a Point. Or what is wrong with it. */
function placed(draft: AnyDraft): Draft | string {
  const geometry = draft?.geometry as GeoJsonGeometry | undefined;
  if (geometry === undefined) return draft as Draft;
  if (geometry?.type === 'Point') {
    const { coordinates } = geometry;
    if (!Array.isArray(coordinates) || coordinates.length < 2 || coordinates.length > 3) {
      return 'its coordinates are not [longitude, latitude]';
    }
    const [lon, lat, height] = coordinates;
    // An object that is spread and then added to gets a hidden class of its own, which makes every later read slow.
    const { id, properties, expires, members, spellings } = draft;
    return { id, lat, lon, height: height ?? undefined, properties, expires, members, spellings };
  }
  const fault = shapeFault(geometry);
  if (fault !== undefined) return fault;
  if (countVertices(geometry) > LIMITS.vertices) {
    return `its geometry has more than ${formatCount(LIMITS.vertices)} vertices: simplify it, or split it into several`;
  }
  return { ...draft, ...firstPlace(geometry), height: undefined, geometry: bare(geometry) };
}

/**
 * Returns the draft as a table takes it, and roughly the bytes of its properties and its shape.
 * `position` is the draft's place in its batch, from 0.
 */
export function checkDraft(given: AnyDraft, position?: number): { draft: Draft; length: number } {
  const found = placed(given);
  const draft = typeof found === 'string' ? (given as Draft) : found;
  const { id, lat, lon, properties, expires } = draft ?? {};
  const measured = measureAll(properties);
  const fault =
    (id === undefined ? undefined : idFault(id)) ??
    (typeof found === 'string' ? found : placeFault(lat, lon, true)) ??
    (typeof measured === 'string' ? measured : undefined) ??
    extrasFault(draft) ??
    (expires == null || Number.isSafeInteger(expires) ? undefined : `it expires at ${show(expires)}, not a time`);
  if (fault === undefined)
    return { draft, length: (measured as number) + BYTES_PER_VERTEX * countVertices(draft.geometry) };
  const place = position === undefined ? 'The item' : `Item ${position}`;
  throw new InputError(`${place}${typeof id === 'string' ? ` (${show(id)})` : ''}: ${fault}. Nothing was written.`);
}
