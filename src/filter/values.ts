// How values compare. Files blur types: an id column is text, and so is a column of numbers with one `007` in it.
// So text that meets a number or a boolean is read as what it spells, while two texts always compare as text.
import type { Json } from '../core/json.ts';
import type { Reading } from '../table/column.ts';
import { amountOf, hasLeadingZero } from '../table/numbers.ts';
import { type Fold, fold, isFold } from './fold.ts';

export type Scalar = string | number | boolean;

/** What CASEI, ACCENTI, DATE and TIMESTAMP do to a value. One on either side of a condition applies to both. */
export type Lens = Fold | 'DATE' | 'TIMESTAMP';

const BOOLEAN = /^(true|false)$/i;
const TIME =
  /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:\.(\d{1,3})\d*)?)? ?(?:Z|([+-])(\d\d)(?::?(\d\d))?)?)?$/i;
export const DAY = 86_400_000;
const DAYS_IN_400_YEARS = 146_097;

export const isScalar = (value: Json): value is Scalar => typeof value !== 'object';

/** The number that a cell is or spells, or NaN. */
export function amountIn({ value, style }: Reading): number {
  return typeof value === 'number' ? value : typeof value === 'string' ? amountOf(value, style) : Number.NaN;
}

/** The number or boolean that text spells, or else the value itself. Values that are equal have one meaning. */
export function meaningOf(cell: Reading): Json {
  const { value } = cell;
  if (typeof value !== 'string') return value;
  const amount = amountIn(cell);
  if (!Number.isNaN(amount)) return hasLeadingZero(value) ? value : amount;
  return value.length <= 5 && BOOLEAN.test(value) ? value.length === 4 : value;
}

/** Text, or a number that keeps its spelling, so that `'1.10'` finds the zone `1.10` and not `1.1`. */
const textIn = ({ value, spelling }: Reading) => spelling ?? (typeof value === 'string' ? value : undefined);

export function areEqual(a: Reading, b: Reading): boolean {
  const areTexts =
    (typeof a.value === 'string' && textIn(b) !== undefined) ||
    (typeof b.value === 'string' && textIn(a) !== undefined);
  return areTexts ? textIn(a) === textIn(b) : meaningOf(a) === meaningOf(b);
}

/** Whether a cell equals any of these, as `areEqual` has it, in constant time. */
export function memberTest(values: Scalar[]): (cell: Reading) => boolean {
  const texts = new Set(values.filter((value) => typeof value === 'string'));
  const others = new Set<Json>(values.filter((value) => typeof value !== 'string'));
  const spelled = new Set([...texts].map((value) => meaningOf({ value })));
  return (cell) => {
    const text = textIn(cell);
    return (
      (text === undefined ? spelled.has(cell.value) : texts.has(text)) ||
      (others.size > 0 && others.has(meaningOf(cell)))
    );
  };
}

/** Negative, zero or positive; NaN for values that have no order. */
export function orderOf(a: Reading, b: Reading): number {
  if (typeof a.value === 'string' && typeof b.value === 'string') return a.value < b.value ? -1 : +(a.value > b.value);
  return amountIn(a) - amountIn(b);
}

/** Milliseconds since 1970 for an ISO 8601 date or time, which is in UTC unless it says otherwise. Or NaN. */
export function instantOf(value: Json): number {
  const parts = typeof value === 'string' ? TIME.exec(value) : null;
  if (parts === null) return Number.NaN;
  const [
    ,
    year,
    month,
    day,
    hours = '0',
    minutes = '0',
    seconds = '0',
    fraction = '0',
    sign,
    zoneHours,
    zoneMinutes = '0',
  ] = parts;
  // The calendar repeats after 400 years, and Date.UTC would take a year below 100 for one of the 1900s.
  const midnight = Date.UTC(+year + 400, +month - 1, +day);
  const time = 1000 * (3600 * +hours + 60 * +minutes + +seconds) + +fraction.padEnd(3, '0');
  const isDate = +month >= 1 && +month <= 12 && +day >= 1 && (+day <= 28 || midnight < Date.UTC(+year + 400, +month));
  if (!isDate || time > DAY || +minutes > 59 || +seconds > 59 || +zoneHours > 23 || +zoneMinutes > 59)
    return Number.NaN;
  const offset = sign === undefined ? 0 : (sign === '+' ? 60_000 : -60_000) * (60 * +zoneHours + +zoneMinutes);
  return midnight - DAYS_IN_400_YEARS * DAY + time - offset;
}

/** A cell as a lens shows it. A time becomes its instant or its day in UTC, and anything else is then null. */
export function through(lens: Lens | undefined, cell: Reading): Reading {
  const { value, spelling, style } = cell;
  if (lens === undefined) return cell;
  if (isFold(lens)) {
    return {
      value: typeof value === 'string' ? fold(lens, value) : value,
      spelling: spelling && fold(lens, spelling),
      style,
    };
  }
  const instant = instantOf(value);
  return { value: Number.isNaN(instant) ? null : lens === 'DATE' ? Math.floor(instant / DAY) : instant };
}
