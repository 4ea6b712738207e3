// The one rule for which number a text spells. Coordinates, filters, averages, typed output and `inspect` all use it.
//
// Most texts can be read alone. `1,234` and `1.234` can't, since the mark may part thousands or decimals, so the rest of
// their column decides. Where nothing does, they are no number.
import { type Cell, isMissing, tidy } from './cell.ts';

export const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const JSON_NUMERAL = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;
const COMMA_DECIMAL = /^[+-]?(\d*|\d{1,3}(\.\d{3})+),\d+(e[+-]?\d+)?$/i;
const COMMA_GROUPS = /^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/;
const POINT_GROUPS = /^[+-]?[1-9]\d{0,2}(\.\d{3})+$/;
const SPACE_GROUPS = /^[+-]?[1-9]\d{0,2}([ '’]\d{3})+([.,]\d+)?$/;
/** Rules out words, dates and times at a glance. */
const NO_NUMBER = /[a-df-z:/]|\d-\d/i;
/** Postcodes, phone numbers and the like. */
const CODE = /^-?0\d|^\+|[ '’]/;
/** Exporters write `="48.5"` so that Excel leaves the digits alone. */
const EXCEL_TEXT = /^="([^"]*)"$/;
/** Spreadsheets and ledgers may write -12.5 as `(12.5)` or `12.5-`. */
const ACCOUNTING_MINUS = /^\((\d[\d.,]*)\)$|^(\d[\d.,]*)-$/;
export const POWERS_OF_TEN = Float64Array.from({ length: 16 }, (_, power) => Number(`1e${power}`));
const [MINUS, POINT, ZERO] = ['-', '.', '0'].map((mark) => mark.charCodeAt(0));

/** What the rest of a file shows of how it writes numbers. */
export interface Notation {
  delimiter?: string;
  decimalComma?: boolean;
}

/** What the marks in `1,234` and `1.234` stand for in one column. */
export interface NumberStyle {
  comma: 'decimals' | 'thousands' | 'unknown';
  point: 'decimals' | 'thousands' | 'unknown';
}

export const PLAIN_STYLE: NumberStyle = { comma: 'unknown', point: 'decimals' };

const bare = (text: string) => tidy(text).replace(EXCEL_TEXT, '$1').replace(ACCOUNTING_MINUS, '-$1$2');

/** Whether digits would be spoiled as a number. */
export function isCode(cell: string): boolean {
  const text = Number.isNaN(plainDecimal(cell)) ? bare(cell) : cell;
  const isTooLong =
    text.length > 15 && Math.abs(Number(text)) > (/[.e]/i.test(text) ? Number.MAX_VALUE : Number.MAX_SAFE_INTEGER);
  return isTooLong || CODE.test(text) || cell.includes('(');
}

/** Whether JSON would read the text as this number. */
export const isNumeralOf = (number: number, text: string) => JSON_NUMERAL.test(text) && numberOf(text) === number;

export const isGroupedByPoints = (cell: Cell) => typeof cell === 'string' && POINT_GROUPS.test(tidy(cell));
/** Whether a numeral has a leading zero, which makes it a code. */
export const hasLeadingZero = (numeral: string) => /^\s*[+-]?0\d/.test(numeral);

/** The number that an option or a parameter spells, if any. `Number` alone would read '' as 0 and '0x10' as 16. */
export function parseNumber(text: string): number | undefined {
  return DECIMAL.test(text.trim()) ? Number(text) : undefined;
}

/**
 * The short path for text such as `-12.345`; NaN for anything else. Up to 15 digits and their power of ten are both
 * exact doubles, so one division rounds just as `Number` does.
 */
export function plainDecimal(text: string): number {
  const start = text.charCodeAt(0) === 45 ? 1 : 0;
  let whole = 0;
  let point = -1;
  for (let i = start; i < text.length; i++) {
    const digit = text.charCodeAt(i) - 48;
    if (digit >= 0 && digit <= 9) whole = whole * 10 + digit;
    else if (digit === -2 && point < 0) point = i;
    else return Number.NaN;
  }
  const digits = text.length - start - (point < 0 ? 0 : 1);
  if (digits === 0) return Number.NaN;
  if (digits > 15) return Number(text);
  const value = point < 0 ? whole : whole / POWERS_OF_TEN[text.length - 1 - point];
  return start ? -value : value;
}

/** The number that `String` would write as this very text, and that no column could read otherwise. Or NaN. */
export function plainNumeral(text: string): number {
  const value = plainDecimal(text);
  const size = Math.abs(value);
  if (!(size <= Number.MAX_SAFE_INTEGER)) return Number.NaN;
  if (text.length > 15 || size < 1) return String(value) === text ? value : Number.NaN;
  const last = text.charCodeAt(text.length - 1);
  const startsWithZero = text.charCodeAt(text.charCodeAt(0) === MINUS ? 1 : 0) === ZERO;
  const hasTrailingZeroOrPoint = last === POINT || (last === ZERO && text.includes('.'));
  const mayBeGrouped = size < 1000 && text.charCodeAt(text.length - 4) === POINT;
  return startsWithZero || hasTrailingZeroOrPoint || mayBeGrouped ? Number.NaN : value;
}

/** The number that a cell holds, or NaN. `decimalComma` says how to read `1,234`, which is otherwise no number. */
export function numberOf(cell: Cell, decimalComma = false): number {
  if (typeof cell === 'number') return cell;
  if (typeof cell !== 'string') return Number.NaN;
  const plain = plainDecimal(cell);
  if (!Number.isNaN(plain) || NO_NUMBER.test(cell)) return plain;
  let text = bare(cell);
  if (decimalComma && COMMA_DECIMAL.test(text)) text = text.replaceAll('.', '').replace(',', '.');
  else if (!decimalComma && provesCommaGroups(text)) text = text.replaceAll(',', '');
  return parseNumber(text) ?? Number.NaN;
}

/** It takes a point or a second comma to prove thousands. */
const provesCommaGroups = (text: string) => COMMA_GROUPS.test(text) && /,.*[,.]/.test(text);
/** `1,234` is evidence only in a file of semicolons. */
const provesDecimalComma = (text: string, delimiter?: string) =>
  COMMA_DECIMAL.test(text) && (delimiter === ';' || !COMMA_GROUPS.test(text));

/** Whether these cells write decimals with a comma. */
export function usesDecimalComma(cells: readonly Cell[], { delimiter }: Notation): boolean {
  return cells.some(
    (cell) => typeof cell === 'string' && cell.includes(',') && provesDecimalComma(bare(cell), delimiter),
  );
}

/** The finite number that a text spells in a column of this style or, with none, by itself. Or NaN. */
export function amountOf(cell: string, style?: NumberStyle): number {
  let amount = style === undefined || style.point === 'decimals' ? plainDecimal(cell) : Number.NaN;
  if (Number.isNaN(amount) && !NO_NUMBER.test(cell)) {
    const text = bare(cell);
    if (style && style.point !== 'decimals' && POINT_GROUPS.test(text)) {
      amount = style.point === 'thousands' ? Number(text.replaceAll('.', '')) : Number.NaN;
    } else if (SPACE_GROUPS.test(text)) amount = numberOf(text.replace(/[ '’]/g, ''), true);
    else if (style?.comma === 'thousands' && COMMA_GROUPS.test(text)) amount = Number(text.replaceAll(',', ''));
    else amount = numberOf(text, style?.comma === 'decimals' || provesDecimalComma(text));
  }
  return Number.isFinite(amount) ? amount : Number.NaN;
}

/**
 * Judges a column by its texts. Undefined unless each looks like a number or is a placeholder such as `NA`.
 * `hasFraction` says that it also holds numbers with a decimal point.
 */
export function numberStyleOf(texts: Iterable<string>, hasFraction: boolean, notation: Notation) {
  const proven = { decimalPoint: hasFraction, decimalComma: false, pointGroups: false, commaGroups: false };
  let hasCodes = false;
  let hasPointGroups = false;
  let hasCommaGroups = false;
  let isSpelled = false;
  for (const cell of texts) {
    const plain = plainDecimal(cell);
    if (Number.isNaN(plain) && isMissing(cell)) continue;
    const text = Number.isNaN(plain) ? bare(cell) : cell;
    if (POINT_GROUPS.test(text)) {
      hasPointGroups = true;
      proven.pointGroups ||= /\..*\./.test(text);
    } else if (DECIMAL.test(text)) proven.decimalPoint ||= /\d\.\d/.test(text);
    else if (provesDecimalComma(text, notation.delimiter)) proven.decimalComma = true;
    else if (COMMA_GROUPS.test(text)) proven.commaGroups ||= provesCommaGroups(text);
    else if (!SPACE_GROUPS.test(text)) return undefined;
    hasCommaGroups ||= COMMA_GROUPS.test(text);
    hasCodes ||= isCode(cell);
    isSpelled ||= String(plain) !== cell;
  }
  const decimalComma = notation.decimalComma || proven.decimalComma;
  const pointsGroup = proven.decimalComma || proven.pointGroups;
  const style: NumberStyle = {
    comma: decimalComma ? 'decimals' : proven.commaGroups ? 'thousands' : 'unknown',
    point: !decimalComma || proven.decimalPoint ? 'decimals' : pointsGroup ? 'thousands' : 'unknown',
  };
  // A cell that only its column can read must become a number, since a store keeps each cell by itself.
  const needsStyle = (hasPointGroups && style.point === 'thousands') || (hasCommaGroups && style.comma !== 'unknown');
  return { style, hasCodes: hasCodes && !needsStyle, isSpelled: isSpelled || needsStyle };
}
