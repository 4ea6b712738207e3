// A row as an object: on its way into a table, or out of one.
import { isObject, type Json } from '../core/json.ts';
import { countVertices, type GeoJsonGeometry } from '../shape/geometry.ts';

export type Properties = Record<string, Json>;

/** What few items have. It is kept and given back. */
export interface Extras {
  /** A line, a polygon, or several points. `lat` and `lon` are then those of its first vertex. */
  geometry?: GeoJsonGeometry;
  /** A Point's third coordinate. */
  height?: number;
  /** A Feature's foreign members, such as `title`. */
  members?: Properties;
  /** By property, how a file wrote its number, such as `1.10`. A label or a quoted value in a filter goes by this. */
  spellings?: Record<string, string>;
}

/** A place to write. Without an id it is given one. */
export interface Draft extends Extras {
  id?: string;
  lat: number;
  lon: number;
  properties?: Properties;
  /** When it expires, in milliseconds since 1970. In a patch, null takes the expiry away. */
  expires?: number | null;
}

/** A draft that gives a GeoJSON geometry of any type. Any `lat`, `lon` and `height` beside it are passed over. */
export type GeometryDraft = Omit<Draft, 'lat' | 'lon' | 'geometry'> & { geometry: { type: string } };

export type AnyDraft = Draft | GeometryDraft;

/** Roughly the microseconds that it takes to check, copy or encode so many vertices and their item. */
export const workOfVertices = (vertices: number) => 1 + (vertices >> 3);

export const workOf = ({ geometry }: Extras) => (geometry === undefined ? 1 : workOfVertices(countVertices(geometry)));

/** A copy of one version of a row. Changing it changes nothing else. */
export interface Item extends Extras {
  id: string;
  /** NaN in a collection of vectors. */
  lat: number;
  lon: number;
  properties: Properties;
  /** Breaks ties: lower was added first. It outlives moves and patches. */
  rank: number;
  /** Rises with every change to the item, and is the same on every replica. */
  version: number;
  /** Milliseconds since 1970. */
  expires?: number;
}

/** The members of a Feature that an item is made from, or that Nearmost adds on the way out. `bbox` restates the point. */
const OWN_MEMBERS = new Set('type id geometry properties expires bbox links distance nearmost'.split(' '));

export function foreignMembers(feature: Properties): Properties | undefined {
  let foreign: [string, Json][] | undefined;
  for (const name in feature) {
    if (OWN_MEMBERS.has(name)) continue;
    foreign ??= [];
    foreign.push([name, feature[name]]);
  }
  return foreign && Object.fromEntries(foreign);
}

export function extrasOf({ geometry, height, members, spellings }: Extras): Extras | undefined {
  return (geometry ?? height ?? members ?? spellings) === undefined
    ? undefined
    : { geometry, height, members, spellings };
}

/** A property by name; null if it is missing. `a.b` is the property of that name or, failing that, `b` inside `a`. */
export function propertyOf(properties: Properties, name: string): Json {
  if (Object.hasOwn(properties, name)) return properties[name];
  const dot = name.indexOf('.');
  const outer = dot < 0 ? null : propertyOf(properties, name.slice(0, dot));
  return isObject(outer) ? propertyOf(outer, name.slice(dot + 1)) : null;
}

export function spellingOf(spellings: Extras['spellings'], name: string): string | undefined {
  return spellings !== undefined && Object.hasOwn(spellings, name) ? spellings[name] : undefined;
}
