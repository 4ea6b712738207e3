// Well-known binary, as ISO and as PostGIS (EWKB) write it, to GeoJSON.
import { InputError } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { curveError, GEOMETRY_TYPES, MOST_NESTING, nestingError, type ParsedGeometry } from '../../shape/wkt.ts';
import { checkVertices, PIECE_VERTICES } from './vertices.ts';

/** The types that follow GeoJSON's seven, from 8. */
export const OTHER_TYPES =
  'CircularString CompoundCurve CurvePolygon MultiCurve MultiSurface Curve Surface PolyhedralSurface TIN Triangle'.split(
    ' ',
  );
/** Types that may hold arcs but seldom do, and what each is without them. Layers that came from ArcGIS often have these. */
const STRAIGHT_TYPES: Record<string, string> = {
  CompoundCurve: 'LineString',
  CurvePolygon: 'Polygon',
  MultiCurve: 'MultiLineString',
  MultiSurface: 'MultiPolygon',
};
const HAS_Z = 0x8000_0000;
const HAS_M = 0x4000_0000;
const HAS_SRID = 0x2000_0000;
const TYPE_BITS = 0x0fff_ffff;
/** A byte order, a type and a count. */
const SMALLEST_GEOMETRY = 9;

const damage = (cause: string) => new InputError(`the WKB is damaged: ${cause}`);

class WkbParser {
  srid: number | undefined;
  private readonly view: DataView;
  private at = 0;
  private isLittleEndian = true;
  private hasZ = false;
  private positionBytes = 16;

  constructor(bytes: Uint8Array) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  geometry(depth: number): JsonObject {
    const type = this.header();
    if (type === 'Point') {
      const position = this.position();
      // WKB has no empty point, so writers put NaN in one.
      return { type, coordinates: position.every(Number.isNaN) ? [] : position };
    }
    if (type === 'LineString') return { type, coordinates: this.line() };
    if (type === 'Polygon') return { type, coordinates: this.list(4, () => this.line()) };
    if (depth > MOST_NESTING) throw nestingError();
    const parts = this.list(SMALLEST_GEOMETRY, () => this.geometry(depth + 1));
    if (type === 'GeometryCollection') return { type, geometries: parts };
    const straight = STRAIGHT_TYPES[type] ?? type;
    const partType = straight.startsWith('Multi') ? straight.slice('Multi'.length) : 'LineString';
    const stray = parts.find((part) => part.type !== partType);
    if (stray) throw damage(`a ${type} holds a ${stray.type}`);
    const lists = parts.map((part) => part.coordinates as number[][]).filter(({ length }) => length > 0);
    // Each piece of a compound curve starts where the one before it ends.
    const coordinates = straight === 'LineString' ? lists.flatMap((line, at) => line.slice(at > 0 ? 1 : 0)) : lists;
    return { type: straight, coordinates };
  }

  estimateVertices(): number {
    this.header();
    return Math.floor((this.view.byteLength - this.at) / this.positionBytes);
  }

  private header(): string {
    const order = this.view.getUint8(this.advance(1));
    if (order > 1) throw damage(`its byte order is ${order}, not 0 or 1`);
    this.isLittleEndian = order === 1;
    const word = this.integer();
    // ISO adds 1000 for Z, 2000 for M and 3000 for both.
    const code = (word & TYPE_BITS) % 1000;
    const thousands = Math.floor((word & TYPE_BITS) / 1000);
    const type = GEOMETRY_TYPES[code - 1];
    const other = OTHER_TYPES[code - 1 - GEOMETRY_TYPES.length];
    if (thousands > 3 || !(type ?? other)) throw damage(`${word} is no type of geometry`);
    if (!type && !STRAIGHT_TYPES[other]) throw curveError(other);
    this.hasZ = (word & HAS_Z) !== 0 || thousands % 2 === 1;
    const hasM = (word & HAS_M) !== 0 || thousands >= 2;
    this.positionBytes = 8 * (2 + Number(this.hasZ) + Number(hasM));
    const srid = word & HAS_SRID ? this.integer() | 0 : 0;
    if (srid > 0) this.srid ??= srid;
    return type ?? other;
  }

  private advance(bytes: number): number {
    if (this.at + bytes > this.view.byteLength) throw damage('it is cut short');
    this.at += bytes;
    return this.at - bytes;
  }

  private integer(): number {
    return this.view.getUint32(this.advance(4), this.isLittleEndian);
  }

  private position(): number[] {
    const { view, isLittleEndian } = this;
    const at = this.advance(this.positionBytes);
    const x = view.getFloat64(at, isLittleEndian);
    const y = view.getFloat64(at + 8, isLittleEndian);
    const z = this.hasZ ? view.getFloat64(at + 16, isLittleEndian) : Number.NaN;
    return Number.isNaN(z) ? [x, y] : [x, y, z];
  }

  private line(): number[][] {
    return this.list(this.positionBytes, () => this.position());
  }

  /** A count and then that many items, each of at least `itemBytes`. */
  private list<T>(itemBytes: number, read: () => T): T[] {
    const count = this.integer();
    if (count * itemBytes > this.view.byteLength - this.at) throw damage('it is cut short');
    const items: T[] = [];
    while (items.length < count) items.push(read());
    return items;
  }
}

/** About how many vertices there are, without building any. */
export function verticesInWkb(bytes: Uint8Array): number {
  return new WkbParser(bytes).estimateVertices();
}

/** Call before parsing a feature's WKB, which takes five times its size once parsed. */
export function checkWkbSize(file: string, feature: number | undefined, bytes: Uint8Array): void {
  // Points are spared the count.
  if (bytes.length > PIECE_VERTICES) checkVertices(file, feature, verticesInWkb(bytes));
}

/** Heights are kept and measures dropped. An error's message is a cause alone, for the caller to put after a place. */
export function parseWkb(bytes: Uint8Array): ParsedGeometry {
  const parser = new WkbParser(bytes);
  const geometry = parser.geometry(1);
  return parser.srid === undefined ? { geometry } : { geometry, srid: parser.srid };
}
