// The geometry of one record of a .shp file, as the ESRI Shapefile Technical Description lays it out:
//
//   point       type, x, y, [z]
//   multipoint  type, box, point count, points, [z range, zs]
//   the others  type, box, part count, point count, part starts, [part types], points, [z range, zs]
//
// Measures may follow, and are dropped.
import { InputError } from '../../../core/errors.ts';
import type { Json } from '../../../core/json.ts';
import { polygonsOf } from './rings.ts';

/** A type's last digit. Ten more is the same with heights, and twenty more with measures. */
const [POINT, POLYLINE, POLYGON, MULTIPOINT] = [1, 3, 5, 8];
const NULL_SHAPE = 0;
const MULTIPATCH = 31;
const TYPES = new Set([POINT, POLYLINE, POLYGON, MULTIPOINT].flatMap((type) => [type, type + 10, type + 20]));
const [TRIANGLE_STRIP, TRIANGLE_FAN, INNER_RING, FIRST_RING, RING] = [0, 1, 3, 4, 5];
const COUNTS_AT = 36;
/** A number below this means that there is none. */
const NO_DATA = -1e38;

type Line = number[][];

const damage = (cause: string) => new InputError(`its shape is damaged: ${cause}`);

function need(bytes: Buffer, length: number): void {
  if (length > bytes.length) throw damage('it is cut short');
}

function positions(bytes: Buffer, at: number, count: number, heightsAt?: number): Line {
  need(bytes, heightsAt === undefined ? at + 16 * count : heightsAt + 8 * count);
  const line: Line = new Array(count);
  for (let i = 0; i < count; i++) {
    const x = bytes.readDoubleLE(at + 16 * i);
    const y = bytes.readDoubleLE(at + 16 * i + 8);
    const z = heightsAt === undefined ? NO_DATA : bytes.readDoubleLE(heightsAt + 8 * i);
    line[i] = z > NO_DATA ? [x, y, z] : [x, y];
  }
  return line;
}

function patchPolygons(parts: Line[], typeOf: (part: number) => number): Line[][] {
  const polygons: Line[][] = [];
  let shellType: number | undefined;
  for (const [at, part] of parts.entries()) {
    const type = typeOf(at);
    if (type === TRIANGLE_STRIP || type === TRIANGLE_FAN) {
      for (let i = 2; i < part.length; i++) {
        const first = part[type === TRIANGLE_FAN ? 0 : i - 2];
        polygons.push([[first, part[i - 1], part[i], first]]);
      }
      shellType = undefined;
    } else if (type === INNER_RING ? shellType !== undefined : type === RING && shellType === FIRST_RING) {
      polygons[polygons.length - 1].push(part);
    } else {
      polygons.push([part]);
      shellType = type;
    }
  }
  return polygons;
}

const oneOrMany = (type: string, parts: Json[]) =>
  parts.length === 1 ? { type, coordinates: parts[0] } : { type: `Multi${type}`, coordinates: parts };

/** Null for a null or empty shape. `checkCount` hears of the vertices before they are built. */
export function parseShape(bytes: Buffer, checkCount: (vertices: number) => void): Json {
  const type = bytes.length < 4 ? NULL_SHAPE : bytes.readInt32LE(0);
  if (type === NULL_SHAPE) return null;
  const isPatch = type === MULTIPATCH;
  if (!isPatch && !TYPES.has(type)) throw damage(`${type} is no type of shape`);
  const kind = isPatch ? MULTIPATCH : type % 10;
  const hasZ = isPatch || (type > 10 && type < 20);
  if (kind === POINT) {
    const [coordinates] = positions(bytes, 4, 1, hasZ ? 20 : undefined);
    return coordinates[0] > NO_DATA ? { type: 'Point', coordinates } : null;
  }

  const startsAt = COUNTS_AT + (kind === MULTIPOINT ? 4 : 8);
  need(bytes, startsAt);
  const partCount = kind === MULTIPOINT ? 0 : bytes.readUInt32LE(COUNTS_AT);
  const count = bytes.readUInt32LE(startsAt - 4);
  const pointsAt = startsAt + (isPatch ? 8 : 4) * partCount;
  need(bytes, pointsAt + 16 * count);
  if (count === 0) return null;
  checkCount(count);
  const points = positions(bytes, pointsAt, count, hasZ ? pointsAt + 16 * count + 16 : undefined);
  if (kind === MULTIPOINT) return { type: 'MultiPoint', coordinates: points };

  if (partCount === 0 || partCount > count) throw damage(`it has ${partCount} parts of ${count} points`);
  const startOf = (part: number) => (part < partCount ? bytes.readUInt32LE(startsAt + 4 * part) : count);
  const parts = Array.from({ length: partCount }, (_, part) => {
    if (startOf(part) > startOf(part + 1)) throw damage('its parts are out of order');
    return points.slice(startOf(part), startOf(part + 1));
  });
  if (isPatch) {
    const typeOf = (part: number) => bytes.readUInt32LE(startsAt + 4 * (partCount + part));
    return { type: 'MultiPolygon', coordinates: patchPolygons(parts, typeOf) };
  }
  const filled = parts.filter(({ length }) => length > 0);
  if (filled.length === 0) return null;
  return kind === POLYGON ? oneOrMany('Polygon', polygonsOf(filled)) : oneOrMany('LineString', filled);
}
