// GeoJSON geometries as callers give them, and the checks that they must pass.
import { formatCount } from '../core/counts.ts';
import { show } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import { type Place, wrapLongitude } from '../geo/places.ts';
import { ambiguousEdge } from './antimeridian.ts';

/** Longitude, latitude, and perhaps a height and a measure, which are kept but play no part in a distance. */
export type Position = number[];

export type GeoJsonGeometry =
  | { type: 'Point'; coordinates: Position }
  | { type: 'MultiPoint' | 'LineString'; coordinates: Position[] }
  | { type: 'MultiLineString' | 'Polygon'; coordinates: Position[][] }
  | { type: 'MultiPolygon'; coordinates: Position[][][] }
  | { type: 'GeometryCollection'; geometries: GeoJsonGeometry[] };

export const SHAPE_LIMITS = {
  /** In one shape. The most detailed borders in common use, such as Canada's coast in GADM, have about 4 million. */
  vertices: 10_000_000,
  /** Of GeometryCollections inside each other. */
  nesting: 8,
};

/** By type: what each of its parts is, and whether it has several. */
const TYPES = {
  Point: ['point', false],
  MultiPoint: ['point', true],
  LineString: ['line', false],
  MultiLineString: ['line', true],
  Polygon: ['polygon', false],
  MultiPolygon: ['polygon', true],
} as const;

export type PartKind = (typeof TYPES)[keyof typeof TYPES][0];

/** Programs that project and round leave a pole this far out of range. */
const POLE_OVERSHOOT = 1e-9;

/** Shows each point, line and polygon of a checked geometry, as its paths: one, or a polygon's rings. */
export function forEachPart(geometry: GeoJsonGeometry, visit: (kind: PartKind, paths: Position[][]) => void): void {
  if (geometry.type === 'GeometryCollection') {
    for (const member of geometry.geometries) forEachPart(member, visit);
    return;
  }
  const [kind, isMulti] = TYPES[geometry.type];
  for (const part of (isMulti ? geometry.coordinates : [geometry.coordinates]) as unknown[][]) {
    if (part.length > 0) visit(kind, (kind === 'point' ? [[part]] : kind === 'line' ? [part] : part) as Position[][]);
  }
}

/** Of a checked geometry, or 0 if there is none. */
export function countVertices(geometry: GeoJsonGeometry | undefined): number {
  let count = 0;
  if (geometry === undefined) return count;
  forEachPart(geometry, (_, paths) => {
    for (const path of paths) count += path.length;
  });
  return count;
}

export const clampLatitude = (lat: number) => (lat > 90 ? 90 : lat < -90 ? -90 : lat);

/** The first vertex of a checked geometry. */
export function firstPlace(geometry: GeoJsonGeometry): Place {
  let first: Position | undefined;
  forEachPart(geometry, (_, paths) => {
    first ??= paths[0][0];
  });
  const [lon, lat] = first as Position;
  return { lat: clampLatitude(lat), lon: wrapLongitude(lon) };
}

function positionFault(position: unknown): string | undefined {
  if (!Array.isArray(position) || position.length < 2 || position.length > 4) return 'is not [longitude, latitude]';
  for (let axis = 0; axis < position.length; axis++) {
    if (!Number.isFinite(position[axis])) return `holds ${show(position[axis])}, which is not a number`;
  }
  const lon = Math.abs(position[0]);
  const lat = Math.abs(position[1]);
  if (lon <= 360 && lat <= 90 + POLE_OVERSHOOT) return undefined;
  const hint = lon <= 90 && lat <= 360 ? ' (are the two swapped?)' : ', so the coordinates are not degrees';
  return lon > 360
    ? `has longitude ${position[0]}, outside -360 to 360${hint}`
    : `has latitude ${position[1]}, outside -90 to 90${hint}`;
}

class Checker {
  vertices = 0;

  geometry(geometry: unknown, name: string, depth: number): string | undefined {
    if (!isObject(geometry)) return `${name} is ${show(geometry)}, not a GeoJSON geometry`;
    const { type, coordinates, geometries } = geometry;
    if (type === 'GeometryCollection') {
      if (depth >= SHAPE_LIMITS.nesting) return `the geometry nests collections past ${SHAPE_LIMITS.nesting} levels`;
      if (!Array.isArray(geometries)) return `${name} is a GeometryCollection with no list of geometries`;
      return firstFault(geometries, (member, at) => this.geometry(member, `member ${at + 1} of ${name}`, depth + 1));
    }
    if (typeof type !== 'string' || !Object.hasOwn(TYPES, type)) {
      return `${name} has the type ${show(type)}, not one of ${Object.keys(TYPES).join(', ')} and GeometryCollection`;
    }
    const [kind, isMulti] = TYPES[type as keyof typeof TYPES];
    const whole = depth === 0 ? `the ${type}` : name;
    if (!Array.isArray(coordinates)) return `${whole} has no list of coordinates`;
    if (!isMulti) return this.part(kind, coordinates, whole);
    return firstFault(coordinates, (part, at) => this.part(kind, part, `${kind} ${at + 1} of ${whole}`));
  }

  private part(kind: PartKind, part: unknown, name: string): string | undefined {
    if (!Array.isArray(part)) return `${name} is ${show(part)}, not a list`;
    if (part.length === 0) return undefined;
    if (kind === 'polygon') return firstFault(part, (ring, at) => this.path(ring, `ring ${at + 1} of ${name}`, true));
    if (kind === 'line') return this.path(part, name, false);
    const fault = positionFault(part);
    return this.count(1) ?? (fault && `${name} ${fault}`);
  }

  private path(path: unknown, name: string, isRing: boolean): string | undefined {
    if (!Array.isArray(path)) return `${name} is ${show(path)}, not a list of positions`;
    const tooMany = this.count(path.length);
    if (tooMany) return tooMany;
    for (let at = 0; at < path.length; at++) {
      const fault = positionFault(path[at]);
      if (fault) return `position ${at + 1} of ${name} ${fault}`;
    }
    if (path.length < (isRing ? 4 : 2)) {
      const needed = isRing ? 'at least 4, of which the last repeats the first' : 'at least 2';
      return `${name} has ${path.length} ${path.length === 1 ? 'position' : 'positions'}, and needs ${needed}`;
    }
    const last = path[path.length - 1];
    if (isRing && (path[0][0] !== last[0] || path[0][1] !== last[1])) {
      return `${name} is not closed: end it with its first position, ${path[0].slice(0, 2).join(' ')}`;
    }
    const edge = ambiguousEdge(path, isRing);
    if (edge < 0) return undefined;
    return (
      `${name} has an edge from longitude ${path[edge][0]} to ${path[edge + 1][0]}, which could go either way round the globe: ` +
      'to cross 180°, cut the shape there or count on past it (190 for -170), and to go the long way, add a position in between'
    );
  }

  private count(vertices: number): string | undefined {
    this.vertices += vertices;
    if (this.vertices <= SHAPE_LIMITS.vertices) return undefined;
    return `the geometry has more than ${formatCount(SHAPE_LIMITS.vertices)} vertices: simplify it, or split it into several`;
  }
}

function firstFault(list: unknown[], faultOf: (member: unknown, at: number) => string | undefined): string | undefined {
  for (let at = 0; at < list.length; at++) {
    const fault = faultOf(list[at], at);
    if (fault !== undefined) return fault;
  }
  return undefined;
}

export const EMPTY_GEOMETRY = 'the geometry is empty';

/** Why this is no geometry that can be measured to, or undefined if it is one. */
export function shapeFault(geometry: unknown): string | undefined {
  const checker = new Checker();
  return checker.geometry(geometry, 'the geometry', 0) ?? (checker.vertices === 0 ? EMPTY_GEOMETRY : undefined);
}
