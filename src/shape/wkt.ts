// Well-known text, with or without PostGIS's `SRID=n;`, to GeoJSON.
import { InputError, show } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';

export interface ParsedGeometry {
  /** Well formed, but not checked: it may be empty, or have an open ring. */
  geometry: JsonObject;
  srid?: number;
}

/** In the order of their numbers in WKB, from 1. */
export const GEOMETRY_TYPES = [
  'Point',
  'LineString',
  'Polygon',
  'MultiPoint',
  'MultiLineString',
  'MultiPolygon',
  'GeometryCollection',
];
export const MOST_NESTING = 32;

const TYPES = new Map(GEOMETRY_TYPES.map((type) => [type.toUpperCase(), type]));
const OTHER_TYPES = 'CIRCULARSTRING|(?:COMPOUND|MULTI)CURVE|CURVEPOLYGON|(?:MULTI|POLYHEDRAL)SURFACE|TIN|TRIANGLE';
const HEAD = `(${[...TYPES.keys()].join('|')}|${OTHER_TYPES})\\s*(ZM|Z|M)?\\s*(?=\\(|EMPTY)`;
const SRID = 'SRID=(-?\\d+)\\s*;';
const START = new RegExp(`^\\s*(?:${SRID}\\s*)?${HEAD}`, 'i');
const TOKENS = {
  srid: new RegExp(SRID, 'iy'),
  head: new RegExp(HEAD, 'iy'),
  empty: /EMPTY/iy,
  number: /[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?(?=[\s,)])|nan/iy,
};
const SPACE = 32;

export const curveError = (type: string) =>
  new InputError(
    `the geometry is a ${type}, and only points, lines and polygons can be read: convert it, as ogr2ogr -nlt CONVERT_TO_LINEAR does`,
  );

export const nestingError = () => new InputError(`the geometry has collections more than ${MOST_NESTING} deep`);

class WktParser {
  private at = 0;
  private hasOnlyM = false;

  constructor(private readonly text: string) {}

  parse(): ParsedGeometry {
    const srid = Number(this.match(TOKENS.srid)?.[1]);
    const geometry = this.geometry(1);
    this.skipSpace();
    if (this.at < this.text.length) this.fail('nothing more');
    return srid > 0 ? { geometry, srid } : { geometry };
  }

  private geometry(depth: number): JsonObject {
    const [, name, axes] = this.match(TOKENS.head) ?? this.fail('a type such as POINT or POLYGON');
    const type = TYPES.get(name.toUpperCase());
    if (!type) throw curveError(name);
    this.hasOnlyM = axes?.toUpperCase() === 'M';
    if (type !== 'GeometryCollection') return { type, coordinates: this.coordinates(type) };
    if (depth > MOST_NESTING) throw nestingError();
    return { type, geometries: this.list(() => this.geometry(depth + 1)) };
  }

  private coordinates(type: string): JsonObject[string] {
    const line = () => this.list(() => this.position());
    const polygon = () => this.list(line);
    const parts = <T>(read: () => T[]) => this.list(read).filter(({ length }) => length > 0);
    if (type === 'Point') return this.point();
    if (type === 'LineString') return line();
    if (type === 'Polygon') return polygon();
    if (type === 'MultiLineString') return parts(line);
    if (type === 'MultiPolygon') return parts(polygon);
    // The points of a MULTIPOINT are written with brackets or without.
    return parts(() => (/[(e]/i.test(this.peek()) ? this.point() : this.position()));
  }

  private point(): number[] {
    if (this.match(TOKENS.empty)) return [];
    this.expect('(');
    const position = this.position();
    this.expect(')');
    return position;
  }

  private position(): number[] {
    const x = this.number() ?? this.fail('a number');
    const y = this.number() ?? this.fail('a number');
    const z = this.number();
    if (z === undefined) return [x, y];
    this.number();
    return this.hasOnlyM || Number.isNaN(z) ? [x, y] : [x, y, z];
  }

  private list<T>(read: () => T): T[] {
    if (this.match(TOKENS.empty)) return [];
    this.expect('(');
    const items = [read()];
    while (this.take(',')) items.push(read());
    if (!this.take(')')) this.fail('"," or ")"');
    return items;
  }

  private number(): number | undefined {
    this.skipSpace();
    const start = this.at;
    TOKENS.number.lastIndex = start;
    if (!TOKENS.number.test(this.text)) return undefined;
    this.at = TOKENS.number.lastIndex;
    return Number(this.text.slice(start, this.at));
  }

  private skipSpace(): void {
    while (this.text.charCodeAt(this.at) <= SPACE) this.at++;
  }

  private peek(): string {
    this.skipSpace();
    return this.text.charAt(this.at);
  }

  private take(mark: string): boolean {
    const isNext = this.peek() === mark;
    if (isNext) this.at++;
    return isNext;
  }

  private expect(mark: string): void {
    if (!this.take(mark)) this.fail(`"${mark}"`);
  }

  private match(token: RegExp): RegExpExecArray | null {
    this.skipSpace();
    token.lastIndex = this.at;
    const found = token.exec(this.text);
    if (found) this.at = token.lastIndex;
    return found;
  }

  private fail(wanted: string): never {
    const { text, at } = this;
    if (!text.includes(')', at) && text.lastIndexOf('(', at) >= 0 && wanted !== 'nothing more') {
      throw new InputError(`the WKT is cut short after ${text.length} characters`);
    }
    throw new InputError(`the WKT should have ${wanted} at character ${at + 1}, not ${show(text.slice(at, at + 20))}`);
  }
}

/** Whether a text begins as WKT does. */
export const isWkt = (text: string) => START.test(text);

/** Heights are kept and measures dropped. An error's message is a cause alone, for the caller to put after a place. */
export const parseWkt = (text: string): ParsedGeometry => new WktParser(text).parse();
