// A whole place in one cell: GeoJSON, WKT, hexadecimal WKB, or a pair of coordinates.

import { InputError } from '../../../core/errors.ts';
import { isObject, type JsonObject } from '../../../core/json.ts';
import { isWkt, type ParsedGeometry, parseWkt } from '../../../shape/wkt.ts';
import { type Cell, isMissing, tidy } from '../../../table/cell.ts';
import type { SignOfO } from '../../../table/degrees.ts';
import { numberOf } from '../../../table/numbers.ts';
import { parsePair } from '../../../table/pair.ts';
import { crsMemberOf } from '../../crs/convert.ts';
import { parseWkb } from '../../read/wkb.ts';

/**
 * A point that says which number is which, a bare pair that doesn't, any other geometry, still unchecked, or why the
 * cell can't be used. `crs` is the system that the cell itself names.
 */
export type ParsedPoint =
  | { lat: number; lon: number; height?: number; crs?: string }
  | { pair: [number, number]; height?: number; crs?: undefined }
  | { shape: JsonObject; crs?: string }
  | { fault: string };

/** A geometry longer than this is no point. */
const LONGEST_POINT = 2000;
/** The usual point, which needs no parser. */
const WKT_POINT = /^(?:SRID=([1-9]\d*); ?)?POINT ?\( ?([^ (),]+) ([^ (),]+) ?\)$/i;
/** A byte order and a type, little-endian or big, and at least a position. */
const WKB =
  /^(?:\\x|0x)?(?=01(?:0[1-9a-f]00|e[9a-f]03|d[1-7]07|b[9a-f]0b)00[02468ace]0|00[02468ace]000(?:000[1-7]|03e[9a-f]|07d[1-7]|0bb[9a-f]))(?=[\da-f]{42})/i;

export const NO_COORDINATES = 'no coordinates';

function fromGeoJson(cell: JsonObject, crs = crsMemberOf(cell)): ParsedPoint | undefined {
  const { type, coordinates, geometry } = cell;
  if (type === 'Feature' && isObject(geometry) && geometry.type !== type) return fromGeoJson(geometry, crs);
  if (typeof type !== 'string' || (coordinates === undefined && type !== 'GeometryCollection')) return undefined;
  const isSingle = type === 'MultiPoint' && Array.isArray(coordinates) && coordinates.length === 1;
  if (!isSingle && type !== 'Point' && type !== 'point') {
    const parts = coordinates ?? cell.geometries;
    return !parts || (Array.isArray(parts) && parts.length === 0) ? { fault: NO_COORDINATES } : { shape: cell, crs };
  }
  const position = isSingle ? coordinates[0] : coordinates;
  if (!Array.isArray(position) || position.length < 2 || position.every(isMissing)) return { fault: NO_COORDINATES };
  return { lat: numberOf(position[1]), lon: numberOf(position[0]), height: numberOf(position[2]), crs };
}

function fromWellKnown<T>(parse: (written: T) => ParsedGeometry, written: T): ParsedPoint | undefined {
  try {
    const { geometry, srid } = parse(written);
    return fromGeoJson(geometry, srid === undefined ? undefined : `EPSG:${srid}`);
  } catch (error) {
    if (error instanceof InputError) return { fault: error.message };
    throw error;
  }
}

function fromJsonText(text: string): ParsedPoint | undefined {
  try {
    // Python writes its dictionaries with single quotes.
    return fromGeoJson(JSON.parse(text.includes('"') ? text : text.replaceAll("'", '"')));
  } catch {
    return undefined;
  }
}

/** Tidying takes several passes, too many for a shape of megabytes. */
const cleaned = (cell: string) => (cell.length > LONGEST_POINT ? cell.trim() : tidy(cell));

/** Whether a cell is WKT, WKB or GeoJSON, which all put the longitude first. */
export function isGeometry(cell: Cell): boolean {
  if (typeof cell !== 'string') return isObject(cell);
  const text = cleaned(cell);
  return isWkt(text) || WKB.test(text) || (text.startsWith('{') && text.includes('coordinates'));
}

/** What a cell holds, or undefined if it is nothing like a point. */
export function parsePoint(cell: Cell, signOfO: SignOfO): ParsedPoint | undefined {
  if (isObject(cell)) return fromGeoJson(cell);
  if (Array.isArray(cell)) {
    const pair: [number, number] = [numberOf(cell[0]), numberOf(cell[1])];
    return cell.length > 3 || Number.isNaN(pair[0] + pair[1]) ? undefined : { pair, height: numberOf(cell[2]) };
  }
  if (typeof cell !== 'string') return undefined;
  const text = cleaned(cell);
  const plain = WKT_POINT.exec(text);
  if (plain) return { lat: numberOf(plain[3]), lon: numberOf(plain[2]), crs: plain[1] && `EPSG:${plain[1]}` };
  if (isWkt(text)) return fromWellKnown(parseWkt, text);
  if (WKB.test(text)) return fromWellKnown(parseWkb, Buffer.from(text.replace(/^[\\0]x/i, ''), 'hex'));
  if (text.startsWith('{') && text.includes('coordinates')) return fromJsonText(text);
  return parsePair(text, signOfO);
}

/** As `parsePoint`, to tell what kind of column this is. A long shape is left unread. */
export function glanceAt(cell: Cell): ParsedPoint | undefined {
  return typeof cell === 'string' && cell.length > LONGEST_POINT && isGeometry(cell)
    ? { shape: {} }
    : parsePoint(cell, 1);
}
