import { isUtf8 } from 'node:buffer';
import type { ParquetParsers, SchemaElement } from 'hyparquet';
import type { Json } from '../table.ts';
import { parseValue } from './json-values.ts';
import { isoText } from './values.ts';

const DAY = 86_400_000;
/** A double holds every decimal of this many digits. */
const SURE_DIGITS = 15;
const DIGITS_PAST_MILLIS = { MILLIS: 0, MICROS: 3, NANOS: 6 };

function timestamp(ticks: bigint, digits: number): string {
  const perMilli = 10n ** BigInt(digits);
  const finer = ((ticks % perMilli) + perMilli) % perMilli;
  return isoText(Number((ticks - finer) / perMilli), String(finer).padStart(digits, '0'));
}

const bufferOf = (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** The library's own make Dates, which drop microseconds, and round large integers in JSON columns. */
export const PARSERS: Partial<ParquetParsers> = {
  timestampFromMilliseconds: (ticks) => timestamp(ticks, DIGITS_PAST_MILLIS.MILLIS),
  timestampFromMicroseconds: (ticks) => timestamp(ticks, DIGITS_PAST_MILLIS.MICROS),
  timestampFromNanoseconds: (ticks) => timestamp(ticks, DIGITS_PAST_MILLIS.NANOS),
  dateFromDays: (days) => isoText(days * DAY).split('T')[0],
  jsonFromBytes: (bytes) => bytes && parseValue(bufferOf(bytes).toString()),
};

/** Older writers store text as plain binary. Anything else becomes hexadecimal. */
function binaryCell(bytes: Buffer): string {
  const isText = isUtf8(bytes) && bytes.every((byte) => byte >= 0x20 || (byte >= 0x09 && byte <= 0x0d));
  return bytes.toString(isText ? 'utf8' : 'hex');
}

function toCell(value: unknown): Json {
  if (typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number') return Number.isFinite(value) ? value : Number.isNaN(value) ? null : String(value);
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value == null) return null;
  if (value instanceof Uint8Array) return binaryCell(bufferOf(value));
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return Array.from(value as unknown[], toCell);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, toCell(member)]));
}

function decimalCell(stored: unknown, scale: number): Json {
  const unscaled =
    stored instanceof Uint8Array
      ? BigInt.asIntN(8 * stored.length, BigInt(`0x0${bufferOf(stored).toString('hex')}`))
      : BigInt(stored as number | bigint);
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0');
  const point = digits.length - scale;
  const text = `${unscaled < 0n ? '-' : ''}${digits.slice(0, point)}.${digits.slice(point)}`.replace(/\.?0*$/, '');
  return text.replace(/^[-0.]+|\./g, '').length <= SURE_DIGITS ? Number(text) : text;
}

/** What turns a column's values into cells. It takes a decimal's annotation away, so that the library won't round it. */
export function claimColumn(element: SchemaElement): (value: unknown) => Json {
  const type = element.logical_type;
  const unlessNull = (convert: (value: unknown) => Json) => (value: unknown) => (value == null ? null : convert(value));
  if (element.converted_type === 'DECIMAL' || type?.type === 'DECIMAL') {
    const scale = type?.type === 'DECIMAL' ? type.scale : (element.scale ?? 0);
    element.converted_type = element.logical_type = undefined;
    return unlessNull((value) => decimalCell(value, scale));
  }
  if (type?.type === 'TIMESTAMP' && type.isAdjustedToUTC) return unlessNull((value) => `${value}Z`);
  if (type?.type === 'TIME') {
    return unlessNull((ticks) => timestamp(BigInt(ticks as bigint), DIGITS_PAST_MILLIS[type.unit]).split('T')[1]);
  }
  return toCell;
}
