import { isUtf8 } from 'node:buffer';
import type { Json, JsonObject } from '../../core/json.ts';

export function isRecord(value: Json | undefined): value is JsonObject | Json[] {
  return typeof value === 'object' && value !== null;
}

/** A number, or its own text where a double would lose an integer's digits or overflow. */
export function exactNumber(text: string): number | string {
  const value = Number(text);
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
  return Number.isFinite(value) && /[.e]/i.test(text) ? value : text;
}

/** An instant as ISO 8601 text with no zone, and no fraction of a second unless there is one. */
export function isoText(milliseconds: number, finerDigits = ''): string {
  const date = new Date(milliseconds);
  if (Number.isNaN(date.getTime())) return String(milliseconds);
  return (date.toISOString().slice(0, -1) + finerDigits).replace(/\.?0*$/, '');
}

export const bufferOf = (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** Older writers store text as plain binary. Anything else becomes hexadecimal. */
function binaryCell(bytes: Buffer): string {
  const isText = isUtf8(bytes) && bytes.every((byte) => byte >= 0x20 || (byte >= 0x09 && byte <= 0x0d));
  return bytes.toString(isText ? 'utf8' : 'hex');
}

export type Scalar = string | boolean | number | bigint | Uint8Array | null | undefined;

/** A value of a binary format as a cell. What JSON has no number for becomes text, and NaN is no value. */
export function scalarCell(value: Scalar): Json {
  if (typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number') return Number.isFinite(value) ? value : Number.isNaN(value) ? null : String(value);
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  return value == null ? null : binaryCell(bufferOf(value));
}
