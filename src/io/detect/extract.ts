// Rows to points. Workers load this, and it runs once a row: keep it light.

import { show } from '../../core/errors.ts';
import { type Place, wrapLongitude } from '../../geo/places.ts';
import type { GeoJsonGeometry } from '../../shape/geometry.ts';
import { type Cell, isMissing, textOf } from '../../table/cell.ts';
import type { PlaceBatch } from '../../table/geometry.ts';
import { isGroupedByPoints, numberOf } from '../../table/numbers.ts';
import { type FlatVectors, LARGEST_VALUE } from '../../vector/vectors.ts';
import { ScannedCells } from '../read/csv/scanned-cells.ts';
import { RunCells } from '../read/json/run-cells.ts';
import type { LazyRows } from '../read/reader.ts';
import { NO_COORDINATES } from './coordinates/point-cell.ts';
import {
  type AxisSource,
  type CoordinateSource,
  degreesApart,
  isInRange,
  NO_ORDER,
  nameSource,
  type RowPlace,
  readPlace,
  settlePoint,
} from './coordinates/source.ts';
import { cellOf } from './fields.ts';
import type { Layout, PlacesLayout, VectorsLayout } from './layout.ts';

export interface Extracted {
  /** The usable rows only. */
  points: PlaceBatch | FlatVectors;
  /** The third coordinates, by position among the points. */
  heights?: Map<number, number>;
  /** Their positions in the rows. */
  usable: Int32Array;
  /** Why each of the other positions has no point, in order. */
  faults: Map<number, string>;
}

/** The items of a cell that holds a list, as JSON or as text such as `[1, 2]`. */
export function listOf(cell: Cell): Cell[] | undefined {
  if (Array.isArray(cell)) return cell;
  if (typeof cell !== 'string' || !/^[[{].*[\]}]$/s.test(cell)) return undefined;
  return cell
    .slice(1, -1)
    .trim()
    .split(/\s*,\s*|\s+/);
}

/** Columns that agreed throughout the sample may still part ways later in the file. */
function twinFault(row: Cell[], { source, twins }: PlacesLayout, place: Place): string | undefined {
  const other = { lat: 0, lon: 0 };
  const twin = twins.find((it) => !readPlace(row, it.source, other) && degreesApart(place, other) > it.tolerance);
  return twin && `${nameSource(source)} hold one place and ${nameSource(twin.source)} another: name the columns to use`;
}

function readVector(row: Cell[], layout: VectorsLayout, data: Float64Array, start: number): string | undefined {
  const { fields, dimensions, decimalComma, origin } = layout;
  const list = layout.isList ? (listOf(cellOf(row, fields[0])) ?? []) : undefined;
  if (list && list.length !== dimensions)
    return `${show(fields[0].name)} has ${list.length} numbers, not ${dimensions}`;
  let isZero = origin !== undefined;
  for (let i = 0; i < dimensions; i++) {
    const cell = list ? list[i] : cellOf(row, fields[i]);
    const value = numberOf(cell, decimalComma);
    if (!(Math.abs(value) <= LARGEST_VALUE)) {
      const name = `feature ${show(fields[list ? 0 : i].name)}`;
      if (isMissing(cell)) return `${name} has no value`;
      return `${name} is ${show(textOf(cell))}, which is ${Number.isNaN(value) ? 'not a number' : 'too large'}`;
    }
    if (decimalComma && !list && isGroupedByPoints(cell)) {
      return `feature ${show(fields[i].name)} is ${show(cell)}, whose point could mark decimals or thousands`;
    }
    if (isZero && value !== origin?.[i]) isZero = false;
    data[start + i] = value;
  }
  if (!isZero) return undefined;
  return `a vector ${origin?.some(Boolean) ? 'that scales to' : 'of'} zeros has no cosine distance`;
}

/** Reads the cells that are plain decimals straight from their bytes. Returns whether it did: any other cell is then NaN. */
function scanVectors({ cells }: LazyRows, layout: VectorsLayout, data: Float64Array): boolean {
  const { fields, dimensions, isList, decimalComma, origin } = layout;
  if (!(cells instanceof ScannedCells) || isList || decimalComma || origin) return false;
  if (fields.some(({ path }) => path.length > 0)) return false;
  for (const [axis, values] of cells.decimals(fields.map(({ column }) => column)).entries()) {
    for (let row = 0; row < values.length; row++) data[row * dimensions + axis] = values[row];
  }
  return true;
}

function readVectors(rows: LazyRows, layout: VectorsLayout): Extracted {
  const { cells, faults: broken } = rows;
  const { dimensions } = layout;
  const usable = new Int32Array(cells.length);
  const faults = new Map<number, string>();
  const data = new Float64Array(cells.length * dimensions);
  const isScanned = scanVectors(rows, layout, data);
  let count = 0;
  for (let i = 0; i < cells.length; i++) {
    let read = 0;
    for (; isScanned && read < dimensions && Math.abs(data[i * dimensions + read]) <= LARGEST_VALUE; read++)
      data[count * dimensions + read] = data[i * dimensions + read];
    let fault = broken?.get(i);
    if (read < dimensions) fault ??= readVector(cells.at(i) as Cell[], layout, data, count * dimensions);
    if (fault === undefined) usable[count++] = i;
    else faults.set(i, fault);
  }
  const points = { data: data.subarray(0, count * dimensions), dimensions };
  return { points, usable: usable.subarray(0, count), faults };
}

const holdsDegrees = ({ field, divisor, parts }: AxisSource) => field.path.length === 0 && divisor === 1 && !parts;

/** A position that is no place becomes NaN. */
function convertAll(lat: Float64Array, lon: Float64Array, crs: string): void {
  const place = { lat: 0, lon: 0 };
  for (let row = 0; row < lat.length; row++) {
    place.lat = lat[row];
    place.lon = lon[row];
    lat[row] = settlePoint(place, crs) === undefined ? place.lat : Number.NaN;
    lon[row] = place.lon;
  }
}

/** The positions that are plain numbers or plain points, straight from their bytes. Any other is NaN. */
function scanPositions({ cells }: LazyRows, source: CoordinateSource): Float64Array[] | undefined {
  if (source.kind === 'cell') {
    const { column, path } = source.field;
    const isScanned = cells instanceof RunCells && column === cells.geometryColumn && path.length === 0;
    return isScanned ? [cells.points.lat.slice(), cells.points.lon.slice()] : undefined;
  }
  const { lat, lon, lengths } = source;
  if (!holdsDegrees(lat) || !holdsDegrees(lon) || (lengths && lengths.point !== 'decimals')) return undefined;
  if (cells instanceof ScannedCells) return cells.decimals([lat.field.column, lon.field.column]);
  return cells instanceof RunCells ? [lat, lon].map(({ field }) => cells.numbers(field.column)) : undefined;
}

function scanPlaces(rows: LazyRows, { source, twins }: PlacesLayout): Float64Array[] {
  const scanned = twins.length === 0 ? scanPositions(rows, source) : undefined;
  if (scanned && source.crs !== undefined) convertAll(scanned[0], scanned[1], source.crs);
  return scanned ?? [0, 1].map(() => new Float64Array(rows.cells.length).fill(Number.NaN));
}

/** How many of the first points can be used as they are. */
function countReady(lat: Float64Array, lon: Float64Array, usable: Int32Array): number {
  let count = 0;
  for (; count < lat.length && Math.abs(lat[count]) <= 90 && Math.abs(lon[count]) <= 180; count++)
    usable[count] = count;
  return count;
}

/** Writes a row's place into `place`, from the first source that has one, or returns why it has none. */
function findPlace(row: Cell[], layout: PlacesLayout, place: RowPlace): string | undefined {
  place.height = place.shape = undefined;
  let fault = readPlace(row, layout.source, place);
  for (let next = 0; fault === NO_COORDINATES && next < layout.fallbacks.length; next++) {
    fault = readPlace(row, layout.fallbacks[next], place);
  }
  return layout.twins.length > 0 ? (fault ?? twinFault(row, layout, place)) : fault;
}

function readPlaces(rows: LazyRows, layout: PlacesLayout): Extracted {
  const { cells, faults: broken } = rows;
  const usable = new Int32Array(cells.length);
  const faults = new Map<number, string>();
  const [lat, lon] = scanPlaces(rows, layout);
  const place: RowPlace = { lat: Number.NaN, lon: Number.NaN, height: undefined, shape: undefined };
  const shapes = new Map<number, GeoJsonGeometry>();
  const heights = new Map<number, number>();
  let count = broken?.size ? 0 : countReady(lat, lon, usable);
  for (let i = count; i < cells.length; i++) {
    let fault = broken?.get(i);
    if (fault === undefined && !isInRange(lat[i], lon[i])) {
      fault = findPlace(cells.at(i) as Cell[], layout, place);
      if (place.shape) fault ??= layout.shapeRefusal;
      if (fault === undefined && place.shape) shapes.set(count, place.shape);
      if (fault === undefined && Number.isFinite(place.height)) heights.set(count, place.height as number);
      lat[i] = place.lat;
      lon[i] = place.lon;
    }
    if (fault !== undefined) {
      faults.set(i, fault.endsWith(NO_ORDER) ? fault + layout.orderCure : fault);
      continue;
    }
    lat[count] = lat[i];
    lon[count] = wrapLongitude(lon[i]);
    usable[count++] = i;
  }
  const points: PlaceBatch = { lat: lat.subarray(0, count), lon: lon.subarray(0, count) };
  if (shapes.size > 0) points.shapes = shapes;
  return { points, heights: heights.size > 0 ? heights : undefined, usable: usable.subarray(0, count), faults };
}

export function readPoints(rows: LazyRows, layout: Layout): Extracted {
  return layout.kind === 'vectors' ? readVectors(rows, layout) : readPlaces(rows, layout);
}
