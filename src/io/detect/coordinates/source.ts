// Where a row keeps its place, as plain data, and the reading of one row.

import { show } from '../../../core/errors.ts';
import type { JsonObject } from '../../../core/json.ts';
import { msg, option } from '../../../core/message.ts';
import type { Place } from '../../../geo/places.ts';
import { EMPTY_GEOMETRY, firstPlace, type GeoJsonGeometry, shapeFault } from '../../../shape/geometry.ts';
import { type Cell, isMissing, textOf } from '../../../table/cell.ts';
import { type Axis, degreesOf, hemisphereOf, parseAngle, type SignOfO } from '../../../table/degrees.ts';
import { amountOf, type NumberStyle, numberOf } from '../../../table/numbers.ts';
import { convertGeometry, firstPosition } from '../../crs/convert.ts';
import { findCrs } from '../../crs/crs.ts';
import type { AxisOrder } from '../../options.ts';
import { cellOf, type Field } from '../fields.ts';
import { NO_COORDINATES, parsePoint } from './point-cell.ts';

export interface AxisSource {
  field: Field;
  /** What the header says of the unit: -1 for degrees west or south, 1e7 for `latitudeE7`, else 1. */
  divisor: number;
  /** The rest of an angle that is spread over several columns. */
  parts?: { minutes?: Field; seconds?: Field; hemisphere?: Field };
}

/** `crs` is the system that the user named. In a projection, `lat` is the northing and `lon` the easting. */
export type CoordinateSource = {
  signOfO: SignOfO;
  crs?: string;
} /** With `lengths`, the cells are not angles but plain numbers in that style. */ & (
  | { kind: 'columns'; lat: AxisSource; lon: AxisSource; lengths?: NumberStyle }
  /** `order` applies to bare pairs only. `holds` is what the sample shows, if it is one of these. */
  | { kind: 'cell'; field: Field; order?: AxisOrder; holds?: 'pairs' | 'geometries' }
);

/** Endings of faults that, when many rows share them, tell what is wrong with the whole file. */
export const SWAPPED = '(are the two swapped?)';
export const NOT_DEGREES = 'are not degrees';
export const NO_ORDER = 'does not say which is the latitude';

/** Whether a row's fault is only that a coordinate is left empty, which says nothing against the file. */
export const isEmptyFault = (cause: string) => /^no (coordinates|latitude|longitude|northing|easting)$/.test(cause);

/** GPS receivers write degrees and minutes as one number of fixed width, with the hemisphere in the next cell. */
const NMEA = { lat: /^\d{4}\.\d+$/, lon: /^\d{5}\.\d+$/ };
const WORDS = { lat: 'latitude', lon: 'longitude' };

export function fieldsOfSource(source: CoordinateSource): Field[] {
  if (source.kind === 'cell') return [source.field];
  return [source.lat, source.lon].flatMap(({ field, parts }) => [field, ...Object.values(parts ?? {}).filter(Boolean)]);
}

function sixtieths(row: Cell[], field: Field | undefined): number {
  const cell = field && cellOf(row, field);
  const value = isMissing(cell) ? 0 : numberOf(cell, true);
  return value >= 0 && value <= 60 ? value / 60 : Number.NaN;
}

function readAxis(row: Cell[], { field, divisor, parts }: AxisSource, axis: Axis, signOfO: SignOfO): number {
  const cell = cellOf(row, field);
  if (parts?.hemisphere && !parts.minutes && typeof cell === 'string' && NMEA[axis].test(cell)) {
    return degreesOf(`${cell} ${textOf(cellOf(row, parts.hemisphere)) ?? '?'}`, axis, signOfO);
  }
  const degrees = degreesOf(cell, axis, signOfO);
  if (!parts) return divisor === 1 ? degrees : degrees / divisor;
  const size = Math.abs(degrees) + sixtieths(row, parts.minutes) + sixtieths(row, parts.seconds) / 60;
  const isNegative = degrees < 0 || Object.is(degrees, -0);
  if (!parts.hemisphere) return (isNegative ? -size : size) / divisor;
  const hemisphere = hemisphereOf(textOf(cellOf(row, parts.hemisphere)) ?? '', signOfO);
  return hemisphere?.axis === axis && !(isNegative && hemisphere.sign > 0) ? size * hemisphere.sign : Number.NaN;
}

function unreadable(row: Cell[], { field, parts }: AxisSource, axis: Axis): string {
  const cell = cellOf(row, field);
  if (isMissing(cell)) return `no ${WORDS[axis]}`;
  const written = [field, ...Object.values(parts ?? {})].map((part) => part && textOf(cellOf(row, part)));
  const quoted = `${WORDS[axis]} ${show(written.filter(Boolean).join(' '))}`;
  const angle = parseAngle(String(cell), 1);
  if (angle.axis && angle.axis !== axis) return `${quoted} is a ${WORDS[angle.axis]} ${SWAPPED}`;
  if (angle.axis) return `${quoted} may be east (Ost) or west (Ouest, Oeste): write E or W`;
  return `${quoted} is not a number of degrees`;
}

export const isInRange = (lat: number, lon: number) => lat >= -90 && lat <= 90 && lon >= -180 && lon <= 360;

function rangeFault({ lat, lon }: Place): string | undefined {
  if (isInRange(lat, lon)) return undefined;
  if (Number.isNaN(lat + lon)) return 'the coordinates are not numbers';
  if (Math.abs(lat) <= 90) return `longitude ${lon} is outside -180 to 360, so the coordinates ${NOT_DEGREES}`;
  const beyond = `latitude ${lat} is outside -90 to 90`;
  return lat >= -180 && lat <= 360 && Math.abs(lon) <= 90
    ? `${beyond} ${SWAPPED}`
    : `${beyond}, so the coordinates ${NOT_DEGREES}`;
}

/** A row's place. For a shape, `lat` and `lon` are its first vertex. A row that has no place leaves what it could read. */
export interface RowPlace extends Place {
  height?: number;
  shape?: GeoJsonGeometry;
}

/** Turns a position as the file has it into WGS 84, or returns why it is no place. */
export function settlePoint(place: Place, system: string | undefined): string | undefined {
  const crs = findCrs(system);
  if (typeof crs === 'string') return crs;
  if (crs === undefined || Number.isNaN(place.lat + place.lon)) return rangeFault(place);
  const degrees = (crs.unit === undefined && rangeFault(place)) || crs.toDegrees(place.lon, place.lat);
  if (typeof degrees === 'string') return degrees;
  [place.lon, place.lat] = degrees;
  return undefined;
}

function settleShape(given: JsonObject, system: string | undefined, place: RowPlace): string | undefined {
  const crs = findCrs(system);
  const shape = typeof crs === 'object' ? convertGeometry(given, crs) : (crs ?? given);
  if (typeof shape === 'string') return shape;
  [place.lon, place.lat] = firstPosition(shape) ?? [Number.NaN, Number.NaN];
  const fault = shapeFault(shape);
  if (fault !== undefined) return fault === EMPTY_GEOMETRY ? NO_COORDINATES : fault;
  place.shape = shape as GeoJsonGeometry;
  Object.assign(place, firstPlace(place.shape));
  return undefined;
}

function readLength(row: Cell[], { field }: AxisSource, style: NumberStyle): number {
  const cell = cellOf(row, field);
  return typeof cell === 'string' ? amountOf(cell, style) : numberOf(cell);
}

function readColumns(row: Cell[], source: CoordinateSource & { kind: 'columns' }, place: Place): string | undefined {
  const { lat, lon, lengths, signOfO } = source;
  place.lat = lengths ? readLength(row, lat, lengths) : readAxis(row, lat, 'lat', signOfO);
  place.lon = lengths ? readLength(row, lon, lengths) : readAxis(row, lon, 'lon', signOfO);
  if (!Number.isNaN(place.lat + place.lon)) return settlePoint(place, source.crs);
  if (isMissing(cellOf(row, lat.field)) && isMissing(cellOf(row, lon.field))) return NO_COORDINATES;
  if (!lengths) return Number.isNaN(place.lat) ? unreadable(row, lat, 'lat') : unreadable(row, lon, 'lon');
  const [axis, { field }] = Number.isNaN(place.lat) ? ['northing', lat] : ['easting', lon];
  const cell = cellOf(row, field);
  return isMissing(cell) ? `no ${axis}` : `${axis} ${show(textOf(cell))} is not a number`;
}

/** Writes a row's place into `place`, or returns why it has none. */
export function readPlace(row: Cell[], source: CoordinateSource, place: RowPlace): string | undefined {
  if (source.kind === 'columns') return readColumns(row, source, place);
  const cell = cellOf(row, source.field);
  const point = parsePoint(cell, source.signOfO);
  if (!point)
    return isMissing(cell) || (Array.isArray(cell) && cell.every(isMissing))
      ? NO_COORDINATES
      : `${show(textOf(cell))} is not a point`;
  if ('fault' in point) return point.fault;
  if ('shape' in point) return settleShape(point.shape, source.crs ?? point.crs, place);
  place.height = point.height;
  if ('pair' in point) {
    if (!source.order) return `${show(textOf(cell))} ${NO_ORDER}`;
    const first = source.order === 'lat,lon' ? 0 : 1;
    place.lat = point.pair[first];
    place.lon = point.pair[1 - first];
  } else {
    place.lat = point.lat;
    place.lon = point.lon;
  }
  return settlePoint(place, source.crs ?? point.crs);
}

/** The larger of two places' differences in latitude and in longitude. */
export function degreesApart(a: Place, b: Place): number {
  const across = Math.abs(a.lon - b.lon) % 360;
  return Math.max(Math.abs(a.lat - b.lat), Math.min(across, 360 - across));
}

/** The options that choose these columns. */
export function optionsFor(source: CoordinateSource): Record<string, string> {
  if (source.kind === 'cell') return { pointColumn: source.field.name };
  return { latColumn: source.lat.field.name, lonColumn: source.lon.field.name };
}

export const BOTH_COLUMNS = msg`${option('latColumn')} and ${option('lonColumn')}`;

/** The options that read these columns the other way round. A geometry has only one order. */
export function swappedOptionsFor(source: CoordinateSource): Record<string, string> | undefined {
  if (source.kind === 'columns') return optionsFor({ ...source, lat: source.lon, lon: source.lat });
  if (source.order === undefined || source.holds === 'geometries') return undefined;
  return { ...optionsFor(source), axisOrder: source.order === 'lat,lon' ? 'lon,lat' : 'lat,lon' };
}

/** The columns, as messages name them. */
export function nameSource(source: CoordinateSource): string {
  const names = fieldsOfSource(source).map(({ name }) => show(name));
  return names.join(names.length === 2 ? ' and ' : ', ');
}
