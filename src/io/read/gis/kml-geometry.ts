import { InputError, show } from '../../../core/errors.ts';
import type { JsonObject } from '../../../core/json.ts';
import { MOST_NESTING, nestingError } from '../../../shape/wkt.ts';
import { PIECE_VERTICES } from '../vertices.ts';
import { childOf, childrenOf, textIn, type XmlElement } from './xml.ts';

/** Numbers with commas between them. People type spaces around the commas too. */
const TUPLE = /[^\s,]+(?:\s*,\s*[^\s,]+){0,3}/g;
const COLLECTIONS = new Set(['MultiGeometry', 'MultiTrack', 'GeometryCollection']);
const SIMPLE = new Set(['Point', 'LineString', 'LinearRing', 'Polygon', 'Track', 'Model']);

export const isGeometry = ({ name }: XmlElement) => SIMPLE.has(name) || COLLECTIONS.has(name);

/** Reads the geometry of one Placemark. */
export class KmlGeometry {
  #vertices = 0;

  /** @param checkCount Hears now and then how many vertices there are so far. */
  constructor(private readonly checkCount: (vertices: number) => void) {}

  /** Several geometries as one: a Multi- type if they are of one kind. Null if all are empty. */
  join(elements: XmlElement[], depth = 0): JsonObject | null {
    if (depth > MOST_NESTING) throw nestingError();
    const parts = elements.map((element) => this.#geometry(element, depth)).filter((part) => part !== null);
    if (parts.length === 0 || (parts.length === 1 && depth === 0)) return parts[0] ?? null;
    const { type } = parts[0];
    if (!SIMPLE.has(type as string) || parts.some((part) => part.type !== type)) {
      return { type: 'GeometryCollection', geometries: parts };
    }
    return { type: `Multi${type}`, coordinates: parts.map(({ coordinates }) => coordinates) };
  }

  #geometry(element: XmlElement, depth: number): JsonObject | null {
    const { name } = element;
    if (COLLECTIONS.has(name)) return this.join(element.children.filter(isGeometry), depth + 1);
    if (name === 'Polygon') {
      const ringsIn = (side: string) =>
        childrenOf(element, side)
          .flatMap((boundary) => childrenOf(boundary, 'LinearRing'))
          .map((ring) => this.#positions(ring))
          .filter(({ length }) => length > 0);
      const shells = ringsIn('outerBoundaryIs');
      return shells.length === 0 ? null : { type: name, coordinates: shells.concat(ringsIn('innerBoundaryIs')) };
    }
    const positions = this.#positions(element);
    if (positions.length === 0) return null;
    if (name === 'Point' && positions.length > 1) {
      throw new InputError(`its Point has ${positions.length} positions: ${show(textIn(element, 'coordinates'))}`);
    }
    const isPoint = name === 'Point' || name === 'Model' || (name === 'Track' && positions.length === 1);
    return isPoint ? { type: 'Point', coordinates: positions[0] } : { type: 'LineString', coordinates: positions };
  }

  #positions(element: XmlElement): number[][] {
    if (element.name === 'Track') {
      const tuples = childrenOf(element, 'coord').map(({ text }) => text.trim());
      return tuples.filter(Boolean).map((tuple) => this.#position(tuple, /[\s,]+/));
    }
    if (element.name === 'Model') {
      const location = childOf(element, 'Location');
      return location ? [this.#position(`${textIn(location, 'longitude')} ${textIn(location, 'latitude')}`, ' ')] : [];
    }
    return Array.from(textIn(element, 'coordinates').matchAll(TUPLE), ([tuple]) => this.#position(tuple, ','));
  }

  #position(tuple: string, separator: string | RegExp): number[] {
    if (++this.#vertices % PIECE_VERTICES === 0) this.checkCount(this.#vertices);
    const position = tuple.split(separator).map((text) => (text === '' ? Number.NaN : Number(text)));
    if (position.length >= 2 && position.length <= 3 && position.every(Number.isFinite)) return position;
    throw new InputError(`its coordinates ${show(tuple)} are not longitude,latitude or longitude,latitude,height`);
  }
}
