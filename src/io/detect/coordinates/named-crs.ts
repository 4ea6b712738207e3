// The columns of a table in a coordinate system that the user named.
import { msg, setting } from '../../../core/message.ts';
import { numberStyleOf, PLAIN_STYLE } from '../../../table/numbers.ts';
import { checkArea, checkNotDegrees, lookLikeDegrees, type Position } from '../../crs/check.ts';
import { type Crs, findCrs } from '../../crs/crs.ts';
import type { TableReader } from '../../read/reader.ts';
import { filledCells } from './candidates.ts';
import { type CoordinateSource, fieldsOfSource, readPlace, swappedOptionsFor } from './source.ts';

const isConverted = (table: TableReader, source: CoordinateSource) =>
  table.isInWgs84 && source.kind === 'cell' && source.field.column === table.geometryColumn;

function projectionOf({ crs }: CoordinateSource): Crs | undefined {
  const found = findCrs(crs);
  return typeof found === 'object' && found.unit !== undefined ? found : undefined;
}

/** The same columns, read in that system. */
export function inCrs(table: TableReader, source: CoordinateSource, crs: string | undefined): CoordinateSource {
  if (crs === undefined || isConverted(table, source)) return source;
  const named = { ...source, crs };
  if (named.kind === 'cell' || !projectionOf(named)) return named;
  const [lat, lon] = [named.lat, named.lon].map(({ field }) => ({ field, divisor: 1 }));
  const texts = fieldsOfSource(source).flatMap((field) => filledCells(table, field).map(String));
  const numerals = texts.filter((text) => numberStyleOf([text], false, table));
  return { ...named, lat, lon, lengths: numberStyleOf(numerals, false, table)?.style ?? PLAIN_STYLE };
}

/** The sample's positions as they are written. */
function positionsOf(table: TableReader, source: CoordinateSource): Position[] {
  const unconverted = { ...source, crs: 'EPSG:4326' };
  return table.sample.cells.flatMap((row): Position[] => {
    const place = { lat: Number.NaN, lon: Number.NaN };
    readPlace(row, unconverted, place);
    return Number.isNaN(place.lat + place.lon) ? [] : [[place.lon, place.lat]];
  });
}

/** Whether columns that should be projected hold degrees, as a file's `lat` and `lon` do beside its `x` and `y`. */
export const holdsDegreesInstead = (table: TableReader, source: CoordinateSource) =>
  projectionOf(source) !== undefined && lookLikeDegrees(positionsOf(table, source));

/** Throws if the sample shows that the columns are not in their system. */
export function checkNamedCrs(table: TableReader, source: CoordinateSource): void {
  const crs = projectionOf(source);
  if (!crs) return;
  const positions = positionsOf(table, source);
  const reversed = swappedOptionsFor(source);
  checkNotDegrees(table.name, crs, positions);
  checkArea(table.name, crs, positions, reversed && msg`Give ${setting(reversed)}.`);
}
