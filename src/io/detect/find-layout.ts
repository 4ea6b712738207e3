// Decides, from a table's header and sample, how its rows become points.

import { optionError, show } from '../../core/errors.ts';
import { cure, type Message, msg, option, setting, word } from '../../core/message.ts';
import { listNames } from '../../core/names.ts';
import { usesDecimalComma } from '../../table/numbers.ts';
import { METRICS } from '../../vector/metrics.ts';
import { convertedNote, requireCrs } from '../crs/check.ts';
import { findCrs } from '../crs/crs.ts';
import type { ReadOptions } from '../options.ts';
import type { TableReader } from '../read/reader.ts';
import { filledCells, holdsShapes } from './coordinates/candidates.ts';
import { chooseSource } from './coordinates/choose.ts';
import { checkNamedCrs } from './coordinates/named-crs.ts';
import { parsePoint } from './coordinates/point-cell.ts';
import { type CoordinateSource, fieldsOfSource } from './coordinates/source.ts';
import { listOf, readPoints } from './extract.ts';
import { cellOf, type Field, fieldsOf, findField, lookUpField } from './fields.ts';
import type { Layout, PlacesLayout, VectorsLayout } from './layout.ts';
import { Skips } from './skips.ts';

const FEATURES = option('features');

function hasDecimalComma(table: TableReader, fields: Field[]): boolean {
  const cellsOf = (field: Field) => table.sample.cells.map((row) => cellOf(row, field));
  return fields.some((field) => usesDecimalComma(cellsOf(field), table));
}

function describe(table: TableReader, source: CoordinateSource): string {
  const name = (field: Field) => (table.hasHeader ? show(field.name) : `column ${field.column + 1}`);
  if (source.kind === 'cell') {
    const first = source.holds === 'pairs' && source.order === 'lat,lon' ? 'latitude' : 'longitude';
    const order = source.holds ? `, ${first} first` : '';
    return `${holdsShapes(table, source) ? 'shapes' : 'points'} from ${name(source.field)}${order}`;
  }
  const [lat, lon] = [source.lat, source.lon].map(({ field, parts, divisor }) => {
    const names = [field, ...Object.values(parts ?? {})].filter(Boolean).map(name).join(' + ');
    return names + (divisor === 1 ? '' : divisor < 0 ? ' (negated)' : ` (divided by ${divisor})`);
  });
  return source.lengths ? `easting from ${lon}, northing from ${lat}` : `latitude from ${lat}, longitude from ${lon}`;
}

/** Names the system that the user gave or, failing that, the one that the first cell does. */
function noteConversion(table: TableReader, source: CoordinateSource): void {
  const first = source.kind === 'cell' ? parsePoint(filledCells(table, source.field, 1)[0], 0) : undefined;
  const crs = findCrs(source.crs ?? (first && 'crs' in first ? first.crs : undefined));
  const note = typeof crs === 'object' && convertedNote(crs);
  if (note && !table.notes.includes(note)) table.notes.push(note);
}

function placesLayout(table: TableReader, options: ReadOptions): PlacesLayout {
  requireCrs(table.name, options.crs, true);
  const choice = chooseSource(table, options);
  const { source } = choice;
  checkNamedCrs(table, source);
  noteConversion(table, source);
  const fields = fieldsOfSource(source);
  const decimalComma = source.kind === 'columns' && hasDecimalComma(table, fields);
  const description = [source, ...choice.fallbacks].map((it) => describe(table, it)).join('; where those are empty, ');
  const orderCure = word(cure`: give ${option('axisOrder')}`, table.wording);
  return { kind: 'places', ...choice, fields, decimalComma, description, orderCure };
}

function findFeatures(table: TableReader, features: string | string[]): Field[] {
  const all = fieldsOf(table);
  const refusal = (message: Message) => optionError(message, 'features', features);
  const lookUp = (name: string) => lookUpField(table, name, 'features', all);
  const find = (name: string) => findField(table, name, 'features', all);
  const names = typeof features !== 'string' ? features : lookUp(features) ? [features] : features.split(',');
  const fields = names.flatMap((name) => {
    const range = /^ *(\d+) *(?:-|\.\.) *(\d+) *$/.exec(name);
    if (!range || lookUp(name)) return find(name.trim());
    const [first, last] = [Number(range[1]), Number(range[2])];
    if (first < 1 || first > last || last > table.columns.length) {
      throw refusal(
        msg`${table.name}: ${setting({ features: name })} must be a rising range within 1-${table.columns.length}.`,
      );
    }
    return all.filter(({ column }) => column >= first - 1 && column < last);
  });
  const keys = new Set<string>();
  for (const { column, name } of fields) {
    if (keys.has(`${column} ${name}`)) throw refusal(msg`${FEATURES} names ${show(name)} twice. Name it once.`);
    keys.add(`${column} ${name}`);
  }
  if (fields.length === 0) throw refusal(msg`${FEATURES} names no column. Give at least one.`);
  return fields;
}

function vectorsLayout(table: TableReader, features: string | string[], options: ReadOptions): VectorsLayout {
  const { metric = 'euclidean' } = options;
  if (metric === 'haversine' || !METRICS.includes(metric)) {
    throw optionError(msg`${FEATURES} takes the metrics ${METRICS.join(', ')}, not ${show(metric)}.`, 'metric', metric);
  }
  if (options.latColumn ?? options.lonColumn ?? options.pointColumn) {
    throw optionError(msg`Give ${FEATURES} for vectors or coordinate columns for places, not both.`);
  }
  const fields = findFeatures(table, features);
  const listed = fields.length === 1 && table.sample.cells.find((row) => listOf(cellOf(row, fields[0]))?.length);
  const dimensions = (listed && listOf(cellOf(listed, fields[0]))?.length) || fields.length;
  return {
    kind: 'vectors',
    metric,
    origin: metric === 'cosine' && !options.scale ? new Float64Array(dimensions) : undefined,
    fields,
    dimensions,
    isList: Boolean(listed),
    decimalComma: hasDecimalComma(table, fields),
    description: `vectors of ${dimensions} from ${listNames(fields)}, by ${metric} distance`,
  };
}

/** Throws an `InputError` if the table is ambiguous, projected or swapped. */
export function findLayout(table: TableReader, options: ReadOptions = {}): Layout {
  const { features, metric } = options;
  if (features !== undefined) return vectorsLayout(table, features, options);
  if (metric && metric !== 'haversine') {
    throw optionError(
      msg`${setting({ metric })} is for vectors. Name their columns with ${FEATURES}, such as a,b,c or 1-64.`,
      'metric',
      metric,
    );
  }
  const layout = placesLayout(table, options);
  // A job that streams should learn of a swap or a projection before it writes anything.
  const skips = new Skips(table);
  for (const [row, cause] of readPoints(table.sample, layout).faults) skips.add(table.sample.lines[row], cause);
  skips.checkDegrees(table.sample.cells.length, layout);
  return layout;
}
