// Dates and times, from the ISO 8601 text that the readers make of them.
import { Seen } from './records.ts';

export const MILLISECONDS_PER_DAY = 86_400_000;
const ISO = /^(\d{4}-\d\d-\d\d)?(?:(?:^|(?<!^)T)([01]\d|2[0-3]):([0-5]\d):([0-5]\d)(?:\.(\d{1,9}))?(Z)?)?$/;

export interface Time {
  /** One of DATE, TIME, TIMESTAMP and UTC_TIMESTAMP in `Seen`. */
  kind: number;
  /** Since 1970, or since midnight. */
  milliseconds: number;
  /** Past that millisecond. */
  nanoseconds: number;
}

export function timeOf(text: string): Time | undefined {
  const [match, date, hours, minutes = 0, seconds = 0, fraction = '', zone] = ISO.exec(text) ?? [];
  if (!match || (zone && !date)) return undefined;
  const midnight = date ? Date.parse(date) : 0;
  // `Date.parse` takes 30 February for a day in March.
  if (date && new Date(midnight).getUTCDate() !== Number(date.slice(8))) return undefined;
  const nanoseconds = Number(fraction.padEnd(9, '0'));
  const clock = (Number(hours ?? 0) * 60 + Number(minutes)) * 60 + Number(seconds);
  return {
    kind: !hours ? Seen.DATE : !date ? Seen.TIME : zone ? Seen.UTC_TIMESTAMP : Seen.TIMESTAMP,
    milliseconds: midnight + 1000 * clock + Math.floor(nanoseconds / 1e6),
    nanoseconds: nanoseconds % 1e6,
  };
}
