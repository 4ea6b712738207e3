import type { ParquetParsers, SchemaTree } from 'hyparquet';
import { isListLike, isMapLike } from 'hyparquet/src/schema.js';
import { InputError } from '../../../core/errors.ts';
import type { Json } from '../../../core/json.ts';
import type { ColumnType } from '../../../table/cell.ts';
import { shortestFloat16, shortestFloat32 } from '../floats.ts';
import { parseValue } from '../json/values.ts';
import { bufferOf, isoText, type Scalar, scalarCell } from '../values.ts';
import { checkWkbSize, parseWkb } from '../wkb.ts';
import type { Leaf } from './durations.ts';

export type Converter = (value: unknown) => Json;

const DAY = 86_400_000;
/** A double holds every decimal of this many digits. */
const SURE_DIGITS = 15;
const DIGITS_PAST_MILLIS = { MILLIS: 0, MICROS: 3, NANOS: 6 };

function timestamp(ticks: bigint, digits: number): string {
  const perMilli = 10n ** BigInt(digits);
  const finer = ((ticks % perMilli) + perMilli) % perMilli;
  return isoText(Number((ticks - finer) / perMilli), String(finer).padStart(digits, '0'));
}

/** WKB that can't be read becomes hexadecimal, whose fault is then reported with its row. */
function geometryOf(file: string, bytes: Uint8Array | undefined): unknown {
  try {
    if (bytes) checkWkbSize(file, undefined, bytes);
    return bytes && parseWkb(bytes).geometry;
  } catch (error) {
    if (error instanceof InputError && error.code === 'invalid-input')
      return bufferOf(bytes as Uint8Array).toString('hex');
    throw error;
  }
}

/** The library's own make Dates, which drop microseconds, and round large integers in JSON columns. */
export const parsersFor = (file: string): Partial<ParquetParsers> => ({
  timestampFromMilliseconds: (ticks) => timestamp(ticks, DIGITS_PAST_MILLIS.MILLIS),
  timestampFromMicroseconds: (ticks) => timestamp(ticks, DIGITS_PAST_MILLIS.MICROS),
  timestampFromNanoseconds: (ticks) => timestamp(ticks, DIGITS_PAST_MILLIS.NANOS),
  dateFromDays: (days) => isoText(days * DAY).split('T')[0],
  geometryFromBytes: (bytes) => geometryOf(file, bytes),
  geographyFromBytes: (bytes) => geometryOf(file, bytes),
  jsonFromBytes: (bytes) => bytes && parseValue(bufferOf(bytes).toString()),
});

function toCell(value: unknown): Json {
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return scalarCell(value as Scalar);
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return Array.from(value as unknown[], toCell);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, toCell(member)]));
}

function decimalText(unscaled: bigint, scale: number): string {
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  const point = digits.length - scale;
  return `${unscaled < 0n ? '-' : ''}${digits.slice(0, point)}.${digits.slice(point)}`.replace(/\.?0*$/, '');
}

function decimalCell(stored: unknown, scale: number): Json {
  const unscaled =
    stored instanceof Uint8Array
      ? BigInt.asIntN(8 * stored.length, BigInt(`0x0${bufferOf(stored).toString('hex')}`))
      : BigInt(stored as number | bigint);
  const text = decimalText(unscaled, scale);
  return text.replace(/^[-0.]+|\./g, '').length <= SURE_DIGITS ? Number(text) : text;
}

const part = (count: number | bigint, unit: string) => (count > 0 ? count + unit : '');

/** The time part of an ISO 8601 duration, as in T36H30M1.5S. A tick is a second's last of `digits` decimals. */
function timePart(ticks: bigint, digits: number): string {
  const perMinute = 60n * 10n ** BigInt(digits);
  const [minutes, rest] = [ticks / perMinute, ticks % perMinute];
  const seconds = rest > 0n ? `${decimalText(rest, digits)}S` : '';
  return ticks > 0n ? `T${part(minutes / 60n, 'H')}${part(minutes % 60n, 'M')}${seconds}` : '';
}

/** Three little-endian counts, of months, days and milliseconds. */
function intervalCell(stored: unknown): string {
  const [months, days, millis] = [0, 4, 8].map((at) => bufferOf(stored as Uint8Array).readUInt32LE(at));
  return `P${part(months, 'M') + part(days, 'D') + timePart(BigInt(millis), 3) || '0D'}`;
}

function durationCell(ticks: bigint, digits: number): string {
  return ticks < 0n ? `-P${timePart(-ticks, digits)}` : `P${timePart(ticks, digits) || 'T0S'}`;
}

/** It takes away the annotations that the library would round by, or refuse. */
function leafConverter(element: Leaf): Converter {
  const { logical_type: type, converted_type: legacy, durationDigits } = element;
  if (durationDigits !== undefined) return (ticks) => durationCell(ticks as bigint, durationDigits);
  if (legacy === 'DECIMAL' || type?.type === 'DECIMAL') {
    const scale = type?.type === 'DECIMAL' ? type.scale : (element.scale ?? 0);
    element.converted_type = element.logical_type = undefined;
    return (value) => decimalCell(value, scale);
  }
  if (legacy === 'INTERVAL' || legacy === 'BSON') {
    element.converted_type = element.logical_type = undefined;
    return legacy === 'INTERVAL' ? intervalCell : toCell;
  }
  // The annotations of older writers always mean UTC.
  const isUtc = type?.type === 'TIMESTAMP' ? type.isAdjustedToUTC : legacy?.startsWith('TIMESTAMP_');
  if (isUtc) return (value) => `${value}Z`;
  if (type?.type === 'TIME' || legacy?.startsWith('TIME_')) {
    const unit = type?.type === 'TIME' ? type.unit : legacy === 'TIME_MILLIS' ? 'MILLIS' : 'MICROS';
    return (ticks) => timestamp(BigInt(ticks as bigint), DIGITS_PAST_MILLIS[unit]).split('T')[1];
  }
  if (type?.type === 'GEOMETRY' || type?.type === 'GEOGRAPHY') return (geometry) => geometry as Json;
  if (element.type === 'FLOAT') return (value) => toCell(shortestFloat32(value as number));
  if (type?.type === 'FLOAT16') return (value) => toCell(shortestFloat16(value as number));
  return toCell;
}

/** Ask before `claimColumn`, which takes annotations away. */
export function columnTypeOf({ type, logical_type, converted_type, durationDigits }: Leaf): ColumnType | undefined {
  const annotation = logical_type?.type ?? converted_type ?? '';
  if (type === 'INT96' || /^(DATE|TIME)/.test(annotation)) return 'datetime';
  if (type === 'FLOAT' || type === 'DOUBLE' || annotation === 'FLOAT16') return 'number';
  if (type === 'BOOLEAN') return 'boolean';
  const isInteger = (type === 'INT32' || type === 'INT64') && annotation !== 'DECIMAL' && durationDigits === undefined;
  return isInteger ? 'integer' : undefined;
}

function objectConverter(converterFor: (key: string) => Converter): Converter {
  return (object) =>
    Object.fromEntries(Object.entries(object as object).map(([key, member]) => [key, converterFor(key)(member)]));
}

/** Follows the shapes that the library assembles. `isListItem` marks the group that only wraps a list's item. */
function valueConverter(node: SchemaTree, isListItem: boolean): Converter {
  const { element, children } = node;
  if (children.length === 0) return leafConverter(element);
  if (element.logical_type?.type === 'VARIANT') return toCell;
  if (isListItem) return claimColumn(children[0]);
  if (isListLike(node)) return claimColumn(children[0], true);
  if (isMapLike(node)) {
    const convert = claimColumn(children[0].children[1]);
    return objectConverter(() => convert);
  }
  const members = new Map(children.map((child) => [child.element.name, claimColumn(child)]));
  return objectConverter((key) => members.get(key) ?? toCell);
}

/** What turns a column's values into cells, at any depth. Call it once, before reading: it changes the schema. */
export function claimColumn(node: SchemaTree, isListItem = false): Converter {
  const convert = valueConverter(node, isListItem);
  const one: Converter = (value) => (value == null ? null : convert(value));
  if (node.element.repetition_type !== 'REPEATED') return one;
  return (values) => (values == null ? null : Array.from(values as unknown[], one));
}
