// Every way in which a table's sample could be read as places, by its names and by its values.

import { type Cell, isMissing, textOf } from '../../../table/cell.ts';
import { type Axis, hemisphereOf, parseAngle, type SignOfO } from '../../../table/degrees.ts';
import { numberOf } from '../../../table/numbers.ts';
import type { AxisOrder } from '../../options.ts';
import type { TableReader } from '../../read/reader.ts';
import { cellOf, type Field } from '../fields.ts';
import { axisName, isPointName, orderName, wordsOf } from './names.ts';
import { glanceAt, isGeometry } from './point-cell.ts';
import type { AxisSource, CoordinateSource } from './source.ts';

/** Enough filled cells to tell what kind of column this is. */
const CELLS_JUDGED = 50;
const DEGREE_WORD = /^(d|deg|degrees?|grad|grados?|degres?)$/;
const MINUTE_WORD = /^(m|min|mins|minutes?|minuten|minutos?)$/;
const SECOND_WORD = /^(s|sec|secs|seconds?|secondes?|sek|sekunden|seg|segundos?)$/;
const HEMISPHERE_WORD = /^(ns|ew|we|dir|direction|hem|hemi|hemisphere|ref)$/;
/** `lat_error` is in degrees, but is no place. */
const SPREAD_WORD = /^(err|error|accuracy|precision|uncertainty|unc|sd|std|stdev|sigma|delta|diff|offset|span)$/;
/** Words that differ between the two headers of one pair: `Lat (°N)` and `Lon (°E)`, `Y_LAT` and `X_LON`. */
const AXIS_WORD = /^([nsewoxy]|north|south|east|west|nord|norte|sur|sud|oeste|ouest)$/;

export function filledCells(table: TableReader, field: Field, most = Number.POSITIVE_INFINITY): Cell[] {
  const cells: Cell[] = [];
  for (const row of table.sample.cells) {
    const cell = cellOf(row, field);
    if (!isMissing(cell) && cells.push(cell) >= most) break;
  }
  return cells;
}

const most = <T>(items: T[], test: (item: T) => boolean) => items.filter(test).length * 2 > items.length;

/** The letter O is the opposite of an E or W in the same column; failing that, the header's language tells. */
function signOfO(table: TableReader, field: Field): SignOfO {
  const text = table.sample.cells.map((row) => textOf(cellOf(row, field))).join(' ');
  // Patterns of all the world's letters take milliseconds to compile.
  const hasEast = /[EL]/.test(text) && /(?<!\p{L})[EL](?!\p{L}|[+-]\d)/u.test(text);
  const hasWest = text.includes('W') && /(?<!\p{L})W(?!\p{L})/u.test(text);
  if (hasEast !== hasWest) return hasEast ? -1 : 1;
  const name = wordsOf(field.name).join(' ');
  if (/\b(lae?nge|lengte|koordinaten)/.test(name)) return 1;
  return /\b(longitud|longitudine|coordenadas|coordonnees|ubicacion)\b/.test(name) ? -1 : 0;
}

function axisSource(table: TableReader, fields: Field[], field: Field, axis: Axis): AxisSource {
  function areAll(test: (value: number) => boolean): boolean {
    const numberIn = (row: Cell[]) => numberOf(cellOf(row, field), true);
    const hasNumber = (row: Cell[]) => Number.isFinite(numberIn(row));
    const { cells } = table.sample;
    return cells.some(hasNumber) && cells.every((row) => !hasNumber(row) || test(numberIn(row)));
  }
  const rest = axisName(field.name)?.rest ?? [];
  const unit = axis === 'lat' ? /\b(s|south|sur|sud)$/ : /\b(w|west|oeste|ouest)$/;
  // `lat_south` may be the edge of a box, so only a unit counts: `Longitude (W)`, `degrees_west`, `Latitud Sur`.
  const isUnit = /[(°º[]|deg|latitud |longitud /i.test(field.name) && unit.test(rest.join(' '));
  const isReversed = isUnit && areAll((value) => value >= 0);
  const divisor = rest.join(' ').endsWith('e 7') ? 1e7 : isReversed ? -1 : 1;

  const stem = (words: string[], part: RegExp) => words.filter((word) => !part.test(word)).join(' ');
  const sibling = (part: RegExp) =>
    fields.find((other) => {
      const name = axisName(other.name);
      const isPart = other.name !== field.name && name?.axis === axis && name.rest.some((word) => part.test(word));
      return isPart && stem(name.rest, part) === stem(rest, DEGREE_WORD);
    });
  const minutes = areAll(Number.isInteger) ? sibling(MINUTE_WORD) : undefined;
  const bare = axis === 'lat' ? /^ns(indicator)?$/ : /^(ew|we)(indicator)?$/;
  const hemisphere = [sibling(HEMISPHERE_WORD), fields.find(({ name }) => bare.test(wordsOf(name).join('')))].find(
    (other) =>
      other && most(filledCells(table, other, CELLS_JUDGED), (cell) => hemisphereOf(String(cell), 1)?.axis === axis),
  );
  if (!minutes && !hemisphere) return { field, divisor };
  return { field, divisor, parts: { minutes, seconds: minutes && sibling(SECOND_WORD), hemisphere } };
}

export function columnsSource(table: TableReader, fields: Field[], latField: Field, lonField: Field): CoordinateSource {
  const [lat, lon] = [axisSource(table, fields, latField, 'lat'), axisSource(table, fields, lonField, 'lon')];
  return { kind: 'columns', lat, lon, signOfO: signOfO(table, lon.parts?.hemisphere ?? lonField) };
}

/** The only order in which these pairs are all places, give or take a stray row. */
export function possibleOrder(pairs: [number, number][]): AxisOrder | undefined {
  const [first, second] = [0, 1].map((i) => pairs.filter((pair) => Math.abs(pair[i]) > 90).length);
  const filled = pairs.filter(([a, b]) => !Number.isNaN(a + b)).length;
  // A few typing errors in a long file prove nothing.
  if (Math.max(first, second) < Math.max(filled / 20, 10 * Math.min(first, second), 1)) return undefined;
  return second > first ? 'lat,lon' : 'lon,lat';
}

function barePairs(table: TableReader, field: Field): [number, number][] {
  return filledCells(table, field).flatMap((cell) => {
    const point = glanceAt(cell);
    return point && 'pair' in point ? [point.pair] : [];
  });
}

export function cellSource(table: TableReader, field: Field, order?: AxisOrder): CoordinateSource {
  const named = orderName(field.name);
  const pairs = barePairs(table, field);
  const holds =
    pairs.length > 0 ? 'pairs' : filledCells(table, field, CELLS_JUDGED).some(isGeometry) ? 'geometries' : undefined;
  // Headers such as `coordinates_xy` often stand over latitudes first, so the values outrank them.
  return {
    kind: 'cell',
    field,
    order: order ?? possibleOrder(pairs) ?? named,
    holds,
    signOfO: holds === 'geometries' ? 0 : signOfO(table, field),
  };
}

/** Whether most of a column's first cells are lines, polygons or the like. */
export function holdsShapes(table: TableReader, source: CoordinateSource): boolean {
  if (source.kind !== 'cell') return false;
  return most(
    filledCells(table, source.field, CELLS_JUDGED).map(glanceAt),
    (point) => point !== undefined && 'shape' in point,
  );
}

/** Latitude and longitude columns whose headers match, such as `pickup_lat` and `pickup_lng`. */
export function namedPairs(table: TableReader, fields: Field[], isWeak: boolean): CoordinateSource[] {
  const named = fields.flatMap((field) => {
    const name = axisName(field.name);
    return name?.isWeak === isWeak && !name.rest.some((word) => SPREAD_WORD.test(word)) ? { field, ...name } : [];
  });
  const [lats, lons] = (['lat', 'lon'] as const).map((axis) => named.filter((name) => name.axis === axis));
  const key = (rest: string[]) => rest.filter((word) => !AXIS_WORD.test(word)).join(' ');
  let pairs = lats.flatMap((lat) => {
    const exact = lons.filter(({ rest }) => rest.join(' ') === lat.rest.join(' '));
    const matches = exact.length > 0 ? exact : lons.filter(({ rest }) => key(rest) === key(lat.rest));
    return matches.map((lon) => [lat.field, lon.field]);
  });
  if (pairs.length === 0 && !isWeak) pairs = lats.flatMap((lat) => lons.map((lon) => [lat.field, lon.field]));
  const sources = pairs.slice(0, CELLS_JUDGED).map(([lat, lon]) => columnsSource(table, fields, lat, lon));
  const parts = sources.flatMap((source) => (source.kind === 'columns' ? Object.values(source.lat.parts ?? {}) : []));
  return sources.filter((source) => source.kind !== 'columns' || !parts.includes(source.lat.field));
}

/** Columns of whole points. A bare pair of numbers is `isWeak` unless its header speaks of a place. */
export function pointColumns(
  table: TableReader,
  fields: Field[],
  isWeak: boolean,
  order?: AxisOrder,
): CoordinateSource[] {
  const holdsPoints = (field: Field) => {
    const points = filledCells(table, field, CELLS_JUDGED).map(glanceAt);
    if (!most(points, (point) => point !== undefined)) return false;
    const pairs = points.flatMap((point) => (point && 'pair' in point ? [point.pair] : []));
    if (pairs.length === 0 || isPointName(field.name)) return !isWeak;
    return isWeak && most(pairs, (pair) => !pair.some(Number.isInteger));
  };
  return fields.filter(holdsPoints).map((field) => cellSource(table, field, order));
}

/** The columns whose values look like degrees, with the axis that their hemisphere letters name. */
export function angleColumns(table: TableReader, fields: Field[]): { field: Field; axis?: Axis }[] {
  return fields.flatMap((field) => {
    const angles = filledCells(table, field, CELLS_JUDGED).map((cell) => parseAngle(String(cell), 1));
    const isAngle = most(angles, ({ degrees }) => degrees >= -180 && degrees <= 360);
    const isClock = most(filledCells(table, field, CELLS_JUDGED), (cell) =>
      /^\d+[:-]\d+([:-]\d+)?$/.test(String(cell)),
    );
    if (!isAngle || isClock || angles.every(({ degrees }) => !(degrees % 1))) return [];
    return { field, axis: (['lat', 'lon'] as const).find((it) => most(angles, ({ axis }) => axis === it)) };
  });
}
