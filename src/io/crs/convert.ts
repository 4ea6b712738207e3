// GeoJSON geometries from a coordinate system to WGS 84. One that is ill formed stays so, for its reader to report.
import { InputError } from '../../core/errors.ts';
import { isObject, type Json, type JsonObject } from '../../core/json.ts';
import { wrapLongitude } from '../../geo/places.ts';
import { MOST_NESTING, nestingError } from '../../shape/wkt.ts';
import { numberOf } from '../../table/numbers.ts';
import type { Crs } from './crs.ts';

// An edge that is straight on a map is bent in degrees: by 2 m over 10 km, and by 200 m over 100 km. So a long one is
// halved until its middle is within about a metre of where it was drawn.
const SHORT_EDGE_METRES = 500;
const TOLERANCE_DEGREES = 1e-5;
const MOST_HALVINGS = 10;
const MOST_ADDED_VERTICES = 1_000_000;

type Position = [x: Json, y: Json, ...others: Json[]];

const isPosition = (value: Json): value is Position =>
  Array.isArray(value) && value.length > 1 && !Array.isArray(value[0]);

/** The name in a `crs` member, in any of the forms that GeoJSON had for it before RFC 7946. */
export function crsMemberOf(holder: Json | undefined): string | undefined {
  const crs = isObject(holder) ? holder.crs : undefined;
  if (typeof crs === 'string') return crs;
  if (!isObject(crs) || !isObject(crs.properties)) return undefined;
  const { name, code, href } = crs.properties;
  return code == null ? (name ?? href)?.toString() : `EPSG:${code}`;
}

/** A vertex as the file has it, and in degrees. */
interface Vertex {
  x: number;
  y: number;
  degrees: number[];
}

class Converter {
  private added = 0;

  constructor(private readonly crs: Crs) {}

  geometry({ crs, bbox, ...geometry }: JsonObject, depth: number): JsonObject {
    const { type, coordinates, geometries } = geometry;
    if (depth > MOST_NESTING + 1) throw nestingError();
    if (Array.isArray(geometries)) {
      geometry.geometries = geometries.map((part) => (isObject(part) ? this.geometry(part, depth + 1) : part));
    }
    if (coordinates !== undefined) geometry.coordinates = this.coordinates(coordinates, type !== 'MultiPoint', 0);
    return geometry;
  }

  private coordinates(list: Json, hasEdges: boolean, depth: number): Json {
    if (!Array.isArray(list) || depth > 3) return list;
    if (isPosition(list)) return list[0] === null ? list : this.vertex(list).degrees;
    if (hasEdges && list.every(isPosition)) return this.line(list);
    return list.map((part) => this.coordinates(part, hasEdges, depth + 1));
  }

  private vertex(position: Json[]): Vertex {
    const [x, y] = [numberOf(position[0]), numberOf(position[1])];
    if (Number.isNaN(x + y)) throw new InputError('the coordinates are not numbers');
    const degrees = this.crs.toDegrees(x, y);
    if (typeof degrees === 'string') throw new InputError(degrees);
    return { x, y, degrees: typeof position[2] === 'number' ? [...degrees, position[2]] : degrees };
  }

  private line(positions: Json[][]): number[][] {
    const line: number[][] = [];
    let last: Vertex | undefined;
    for (const position of positions) {
      const vertex = this.vertex(position);
      if (last) this.bend(last, vertex, line, MOST_HALVINGS);
      line.push(vertex.degrees);
      last = vertex;
    }
    return line;
  }

  /** Adds the vertices between two. They are the same from either end, so zones that shared the edge still do. */
  private bend(a: Vertex, b: Vertex, line: number[][], halvings: number): void {
    if (halvings === 0 || Math.hypot(a.x - b.x, a.y - b.y) * (this.crs.unit ?? 0) < SHORT_EDGE_METRES) return;
    const middle = this.vertex([(a.x + b.x) / 2, (a.y + b.y) / 2]);
    const [lon, lat] = middle.degrees;
    const [[ax, ay], [bx, by]] = [a, b].map(({ degrees }) => [wrapLongitude(degrees[0] - lon), degrees[1] - lat]);
    const offLine = Math.abs(ax * by - ay * bx) / Math.hypot(ax - bx, ay - by);
    // Of an edge that seems to span half the world, only more vertices tell which way round it goes.
    if (!(offLine > TOLERANCE_DEGREES) && Math.abs(a.degrees[0] - b.degrees[0]) <= 180) return;
    if (++this.added > MOST_ADDED_VERTICES) throw new InputError('the geometry has too many long edges to convert');
    if (a.degrees.length > 2 && b.degrees.length > 2) middle.degrees.push((a.degrees[2] + b.degrees[2]) / 2);
    this.bend(a, middle, line, halvings - 1);
    line.push(middle.degrees);
    this.bend(middle, b, line, halvings - 1);
  }
}

/** A copy in WGS 84, or why there is none. */
export function convertGeometry(geometry: JsonObject, crs: Crs): JsonObject | string {
  try {
    return new Converter(crs).geometry(geometry, 1);
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

/** The first position of a geometry that has not been checked. */
export function firstPosition(geometry: Json | undefined): [x: number, y: number] | undefined {
  let at = geometry;
  for (let depth = 0; at && depth < 2 * MOST_NESTING; depth++) {
    if (isPosition(at)) return [numberOf(at[0]), numberOf(at[1])];
    at = isObject(at) ? (at.coordinates ?? at.geometries) : Array.isArray(at) ? at[0] : undefined;
  }
  return undefined;
}
