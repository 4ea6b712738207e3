// Picks the one reading of a table that its names and values support, or refuses with the option that settles it.

import { InputError, show } from '../../../core/errors.ts';
import { cure, msg, option, setting, word } from '../../../core/message.ts';
import { listNames } from '../../../core/names.ts';
import type { Place } from '../../../geo/places.ts';
import { textOf } from '../../../table/cell.ts';
import { degreesOf, parseAngle } from '../../../table/degrees.ts';
import { numberStyleOf } from '../../../table/numbers.ts';
import type { ReadOptions } from '../../options.ts';
import type { TableReader } from '../../read/reader.ts';
import { cellOf, type Field, fieldsOf, findField } from '../fields.ts';
import { withoutJoined } from '../joined.ts';
import {
  angleColumns,
  cellSource,
  columnsSource,
  filledCells,
  holdsShapes,
  namedPairs,
  pointColumns,
  possibleOrder,
} from './candidates.ts';

import { holdsDegreesInstead, inCrs } from './named-crs.ts';
import { axisName, isPointName } from './names.ts';
import {
  BOTH_COLUMNS,
  type CoordinateSource,
  degreesApart,
  fieldsOfSource,
  isEmptyFault,
  nameSource,
  optionsFor,
  readPlace,
} from './source.ts';

/** Other columns that hold the same place as the chosen ones, within `tolerance` degrees, throughout the sample. */
interface Twin {
  source: CoordinateSource;
  tolerance: number;
}

export interface Choice {
  source: CoordinateSource;
  twins: Twin[];
  /** Where a row keeps its place when `source` is empty. No row of the sample fills two of them. */
  fallbacks: CoordinateSource[];
  /** Whether the user named the columns. */
  isNamed: boolean;
}

interface Attempt {
  source: CoordinateSource;
  /** One for each row of the sample. */
  places: (Place | undefined)[];
  usable: number;
  filled: number;
  /** The degrees to which the values are rounded. */
  step: number;
  /** 0 for columns of decimals, 1 for points in one cell, 2 for degrees and minutes. */
  notation: number;
}

const ARC_MINUTE = 1 / 60;
/** A little over one second of arc. */
const FINEST_STEP = 3e-4;

function attempt(table: TableReader, source: CoordinateSource): Attempt {
  let filled = 0;
  const places = table.sample.cells.map((row) => {
    const place = { lat: 0, lon: 0 };
    const fault = readPlace(row, source, place);
    if (!fault || !isEmptyFault(fault)) filled++;
    return fault ? undefined : place;
  });
  const found = places.filter((place) => place !== undefined);
  const isWhole = (value: number) => Math.abs(value - Math.round(value)) < 1e-6;
  const isMultiple = (step: number) => found.every(({ lat, lon }) => isWhole(lat / step) && isWhole(lon / step));
  const step = [ARC_MINUTE, 0.01, 0.001].find(isMultiple) ?? FINEST_STEP;
  const hasMinutes =
    source.kind === 'columns' &&
    (source.lat.parts?.minutes || /\d\D+\d+\D+\d|\d ?[°º: ] ?\d/.test(String(filledCells(table, source.lat.field, 1))));
  const notation = hasMinutes ? 2 : source.kind === 'cell' ? 1 : 0;
  return { source, places, usable: found.length, filled, step, notation };
}

const lacksOrder = (source: CoordinateSource) => source.kind === 'cell' && source.holds === 'pairs' && !source.order;

function refuseOrder(table: TableReader, sources: CoordinateSource[]): never {
  const columns = sources.map((source) => {
    const [cell] = filledCells(table, fieldsOfSource(source)[0], 1);
    return `${nameSource(source)} (${show(textOf(cell))})`;
  });
  throw new InputError([
    `${table.name}: the pairs in ${columns.join(' and ')} could be latitude first or longitude first. `,
    msg`Give ${setting(optionsFor(sources[0]))} with ${setting({ axisOrder: 'lat,lon' })} or ${setting({ axisOrder: 'lon,lat' })}.`,
  ]);
}

/** The best of several readings, provided that they all give the same places. */
function reconcile(table: TableReader, attempts: Attempt[]): Choice {
  const mostUsable = Math.max(...attempts.map(({ usable }) => usable));
  const isSparse = ({ usable }: Attempt) => Number(usable < mostUsable * 0.9);
  const [best, ...others] = attempts.toSorted(
    (a, b) => isSparse(a) - isSparse(b) || a.notation - b.notation || a.step - b.step || b.usable - a.usable,
  );
  if (best.places.every((_, row) => attempts.filter(({ places }) => places[row]).length < 2)) {
    const [source, ...fallbacks] = attempts.map((tried) => tried.source);
    return {
      source,
      twins: fallbacks.map((it) => ({ source: it, tolerance: FINEST_STEP })),
      fallbacks,
      isNamed: false,
    };
  }
  const twins = others.flatMap(({ source, places, step, notation }) => {
    // Another notation of the same place may hold slips of its own, and the plainer one is trusted.
    const isRestated = notation !== best.notation;
    const tolerance = step === best.step && !isRestated ? FINEST_STEP : Math.max(step, best.step) * 1.001;
    const gaps = places.flatMap((place, row) => {
      const chosen = best.places[row];
      return place && chosen ? degreesApart(place, chosen) : [];
    });
    const differing = gaps.filter((gap) => gap > tolerance).length;
    if (gaps.length > 0 && differing <= (isRestated ? gaps.length / 10 : 0))
      return isRestated ? [] : { source, tolerance };
    const choices = attempts.map((tried, at) => [at > 0 ? ', or ' : '', setting(optionsFor(tried.source))]);
    throw new InputError(
      msg`${table.name} has several sets of coordinates that hold different places. Choose ${choices}.`,
    );
  });
  return { source: best.source, twins, fallbacks: [], isNamed: false };
}

function fromOptions(table: TableReader, fields: Field[], options: ReadOptions): CoordinateSource | undefined {
  const find = (name: string | undefined, optionName: string) =>
    name === undefined ? undefined : findField(table, name, optionName, fields);
  const lat = find(options.latColumn, 'latColumn');
  const lon = find(options.lonColumn, 'lonColumn');
  const point = find(options.pointColumn, 'pointColumn');
  if (point && (lat || lon)) throw new InputError(msg`Give ${option('pointColumn')} or ${BOTH_COLUMNS}, not both.`);
  const isShared = lat && lon && lat.column === lon.column && lat.name === lon.name;
  const whole = point ?? (isShared ? lat : undefined);
  if (whole) return cellSource(table, whole, options.axisOrder);
  if (lat && lon) return columnsSource(table, fields, lat, lon);
  const given = lat ?? lon;
  if (!given) return undefined;
  const [axis, missing] = lat ? ['lon', 'lonColumn'] : ['lat', 'latColumn'];
  const others = fields.filter(({ name }) => name !== given.name);
  let partners = others.filter(({ name }) => axisName(name)?.axis === axis);
  const rest = (field: Field) => axisName(field.name)?.rest.join(' ');
  if (partners.length > 1) partners = partners.filter((field) => rest(field) === rest(given));
  if (!table.hasHeader) partners = angleColumns(table, others).map(({ field }) => field);
  if (partners.length !== 1)
    throw new InputError(msg`${table.name}: give ${option(missing)} too. The columns are ${listNames(fields)}.`);
  return columnsSource(table, fields, lat ?? partners[0], lon ?? partners[0]);
}

/** With no names to go by: hemisphere letters or, in a file with no header, two neighbors that fit only one way. */
function fromValues(table: TableReader, fields: Field[]): CoordinateSource | undefined {
  const columns = angleColumns(table, fields);
  const [lats, lons] = ['lat', 'lon'].map((it) => columns.filter(({ axis }) => axis === it));
  if (lats.length === 1 && lons.length === 1) return columnsSource(table, fields, lats[0].field, lons[0].field);
  if (table.hasHeader) return undefined;
  const neighbors = columns.slice(1).flatMap(({ field }, i) => {
    return field.column === columns[i].field.column + 1 ? [[columns[i].field, field]] : [];
  });
  if (neighbors.length !== 1) return undefined;
  const [a, b] = neighbors[0];
  const order = possibleOrder(
    table.sample.cells.map((row) => [degreesOf(cellOf(row, a), 'lat', 0), degreesOf(cellOf(row, b), 'lon', 0)]),
  );
  if (order) return order === 'lat,lon' ? columnsSource(table, fields, a, b) : columnsSource(table, fields, b, a);
  throw new InputError([
    `${table.name} has no header, and either of columns ${a.name} and ${b.name} could be the latitude. `,
    msg`Give ${setting({ latColumn: a.name, lonColumn: b.name })}, or the reverse.`,
  ]);
}

/** Whether columns named like `X` and `Y` hold numbers at all, as `north` and `east` may not. */
function holdsAngles(table: TableReader, source: CoordinateSource): boolean {
  const isNumber = (text: string) =>
    !Number.isNaN(parseAngle(text, 1).degrees) || !!numberStyleOf([text], false, table);
  return fieldsOfSource(source).every((field) => {
    const cells = filledCells(table, field, 50);
    return cells.length === 0 || cells.map(String).some(isNumber);
  });
}

/** A table of zones may give each a point too, and only its user knows which is meant. */
function noteShapes(table: TableReader, [shapes]: CoordinateSource[]): void {
  if (!shapes) return;
  const note = word(
    msg`${nameSource(shapes)} holds shapes, which are not used${cure`: to measure to them, give ${setting(optionsFor(shapes))}`}`,
    table.wording,
  );
  if (!table.notes.includes(note)) table.notes.push(note);
}

export function chooseSource(table: TableReader, options: ReadOptions): Choice {
  const every = fieldsOf(table);
  const fields = withoutJoined(table, every);
  const only = (source: CoordinateSource, isNamed = false): Choice =>
    lacksOrder(source)
      ? refuseOrder(table, [source])
      : { source: inCrs(table, source, options.crs), twins: [], fallbacks: [], isNamed };
  const named = fromOptions(table, every, options);
  if (named) return only(named, true);

  const geometry = fields.find(({ column }) => column === table.geometryColumn);
  let found: CoordinateSource[] | undefined;
  const cells = (areShapes: boolean) => {
    found ??= pointColumns(table, fields, false, options.axisOrder);
    return found.filter((source) => holdsShapes(table, source) === areShapes);
  };
  const tiers: (() => CoordinateSource[])[] = [
    () => (geometry ? [{ kind: 'cell', field: geometry, signOfO: 0 }] : []),
    () => [...namedPairs(table, fields, false), ...cells(false)],
    () => namedPairs(table, fields, true).filter((source) => holdsAngles(table, source)),
    () => cells(true),
    () => pointColumns(table, fields, true, options.axisOrder),
  ];
  const inDegrees: CoordinateSource[] = [];
  const failed: Attempt[] = [];
  const unordered: CoordinateSource[] = [];
  for (const tier of tiers) {
    const all = tier().map((source) => inCrs(table, source, options.crs));
    inDegrees.push(...all.filter((source) => holdsDegreesInstead(table, source)));
    const sources = all.filter((source) => !inDegrees.includes(source));
    unordered.push(...sources.filter((source) => lacksOrder(source)));
    const attempts = sources.filter((source) => !unordered.includes(source)).map((source) => attempt(table, source));
    const sound = attempts.filter(({ usable, filled }) => usable > 0 && usable * 2 >= filled);
    if (sound.length > 0) {
      const choice = reconcile(table, sound);
      if (found && !holdsShapes(table, choice.source)) noteShapes(table, cells(true));
      // Columns that are empty throughout the sample may hold other places further on.
      for (const { source, filled } of attempts) if (filled === 0) choice.twins.push({ source, tolerance: ARC_MINUTE });
      return choice;
    }
    failed.push(...attempts);
    // Columns that hold some places never give way to weaker evidence for being swapped or mistyped.
    if (unordered.length === 0 && attempts.some(({ usable }) => usable > 0)) break;
  }
  if (unordered.length > 0) refuseOrder(table, unordered);
  // The sample may be the file's worst part, so these columns are judged once all rows are read.
  if (failed.length > 0) return only((failed.find(({ filled }) => filled > 0) ?? failed[0]).source);
  const source = inDegrees[0] ?? fromValues(table, fields);
  if (source) return only(source);
  if (table.sample.cells.length === 0) throw new InputError(`${table.name} has no rows.`);
  // Like an empty `lat` and `lon`, a column that is named for points may hold them further on.
  const unfilled = fields.filter((field) => isPointName(field.name) && filledCells(table, field, 1).length === 0);
  if (unfilled.length > 0) {
    const [first, ...fallbacks] = unfilled.map((field) => cellSource(table, field, options.axisOrder));
    return { ...only(first), fallbacks };
  }
  if (table.format === 'csv' && fields.length === 1) {
    throw new InputError([
      `${table.name}: found no latitude and longitude, and only one column. If a character separates its cells, `,
      msg`name it with ${option('delimiter')}. If it is fixed-width text, open it in a spreadsheet and save it as CSV.`,
    ]);
  }
  const columns = table.hasHeader ? listNames(every) : `its ${fields.length} columns, which have no header`;
  throw new InputError([
    `${table.name}: found no latitude and longitude among ${columns}. `,
    msg`Name them with ${BOTH_COLUMNS}${cure`, or give ${option('features')} for vectors`}.`,
  ]);
}
