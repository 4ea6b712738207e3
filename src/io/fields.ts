// A table's values by name: its columns, and the leaves of the objects nested in them.

import { show } from '../search/errors.ts';
import { didYouMean, listNames, loosely } from './names.ts';
import { parseNumber } from './numbers.ts';
import { OptionError } from './option-error.ts';
import type { Cell, Json, Table } from './table.ts';

export interface Field {
  /** A nested leaf is named by its path, as in `location.latitude`. */
  name: string;
  column: number;
  path: string[];
}

const DEEPEST_PATH = 6;
const MOST_LEAVES = 1000;
const PLACEHOLDER = /^(|[-–—.?]+|#?n\/?[ad]|n\.[ad]\.|nan|null|\(null\)|nil|none|<na>|\\n|undefined|unknown|missing)$/i;
const COMMA_DECIMAL = /^[+-]?(\d*|\d{1,3}(\.\d{3})+),\d+(e[+-]?\d+)?$/i;
const THOUSANDS = /^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/;
/** Exporters write `="48.5"` so that Excel leaves the digits alone. */
const EXCEL_TEXT = /^="([^"]*)"$/;
const POWERS_OF_TEN = Float64Array.from({ length: 16 }, (_, power) => Number(`1e${power}`));

export function isObject(cell: Cell): cell is { [key: string]: Json } {
  return typeof cell === 'object' && cell !== null && !Array.isArray(cell);
}

/** Text without invisible marks, and with plain spaces, digits and minus signs. */
export function tidy(text: string): string {
  return text
    .replace(/[\p{Cf}\0]/gu, '')
    .replace(/[\u2010-\u2015\u2212\ufe63]/g, '-')
    .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize('NFKC'))
    .replace(/\s+/g, ' ')
    .trim();
}

/** Whether a cell that should hold a number says that there is none. Never asked of ids or labels: `NA` is Namibia. */
export function isMissing(cell: Cell): boolean {
  return (
    cell === null || cell === undefined || cell === '' || (typeof cell === 'string' && PLACEHOLDER.test(tidy(cell)))
  );
}

function leavesOf(field: Field, cells: Cell[]): Field[] {
  const members = new Map<string, Cell[]>();
  let isLeaf = false;
  for (const cell of cells) {
    if (cell === null || cell === undefined) continue;
    if (!isObject(cell) || ('type' in cell && 'coordinates' in cell)) isLeaf = true;
    else for (const [key, value] of Object.entries(cell)) members.get(key)?.push(value) ?? members.set(key, [value]);
  }
  if (members.size === 0 || members.size > MOST_LEAVES || field.path.length === DEEPEST_PATH) return [field];
  const leaves = [...members].flatMap(([key, values]) =>
    leavesOf({ name: `${field.name}.${key}`, column: field.column, path: [...field.path, key] }, values),
  );
  return isLeaf ? [field, ...leaves] : leaves;
}

/** The fields that the table's sample shows. A geometry or a list is one field. */
export function fieldsOf(table: Table): Field[] {
  return table.columns.flatMap((name, column) => {
    const field = { name, column, path: [] };
    if (table.format === 'csv' || column === table.geometryColumn) return field;
    const cells = table.sample.cells.map((row) => row[column]);
    return leavesOf(field, cells);
  });
}

/** The field with this name, else with this name in any case or spacing, else with this number from 1. */
export function lookUpField(table: Table, wanted: string, option: string, fields = fieldsOf(table)): Field | undefined {
  for (const spell of [(name: string) => name, loosely]) {
    let matches = fields.filter(({ name }) => spell(name) === spell(wanted));
    // A Feature's own id gives way to a property of the same name.
    if (matches.length > 1) matches = matches.filter(({ column }) => column !== table.idColumn);
    if (matches.length === 1) return matches[0];
    if (matches.length > 1) {
      const numbers = matches.map(({ column }) => column + 1).join(' and ');
      throw new OptionError(
        `${table.name}: columns ${numbers} are all named ${show(wanted)}. Give ${option} a number.`,
      );
    }
    // `1-2` is a range, and must not loosely match a column named `12`.
    if (/^[\d\s-]+$/.test(wanted)) break;
  }
  const column = /^\d+$/.test(wanted) ? Number(wanted) - 1 : table.columns.indexOf(wanted);
  return column in table.columns ? { name: table.columns[column], column, path: [] } : undefined;
}

/** As `lookUpField`, but an unknown name is an error that offers the nearest real one. */
export function findField(
  table: Table,
  nameOrNumber: string | number,
  option: string,
  fields = fieldsOf(table),
): Field {
  const wanted = String(nameOrNumber);
  const found = lookUpField(table, wanted, option, fields);
  if (found) return found;
  const guess = table.hasHeader ? didYouMean(wanted, fields) : '';
  const choices = table.hasHeader
    ? `The columns are ${listNames(fields)}.`
    : `The file has no header, so give a number from 1 to ${table.columns.length}.`;
  throw new OptionError(`${table.name} has no column ${show(wanted)} for ${option}.${guess} ${choices}`);
}

export function cellOf(row: Cell[], { column, path }: Field): Cell {
  return path.length === 0 ? row[column] : descend(row[column], path);
}

export function descend(cell: Cell, path: string[]): Cell {
  return path.reduce<Cell>((at, key) => (isObject(at) && Object.hasOwn(at, key) ? at[key] : undefined), cell);
}

/** A value as a label: text without the spaces around it, which would split its votes. A list or an object is none. */
export function labelIn(cell: Cell): string | null {
  return cell === undefined || typeof cell === 'object' ? null : String(cell).trim() || null;
}

/** A cell as text. An empty one is null. */
export function textOf(cell: Cell): string | null {
  if (typeof cell === 'string') return cell === '' ? null : cell;
  if (cell === null || cell === undefined) return null;
  return typeof cell === 'object' ? JSON.stringify(cell) : String(cell);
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

/** The number that a cell holds, or NaN. */
export function numberOf(cell: Cell, decimalComma = false): number {
  if (typeof cell === 'number') return cell;
  if (typeof cell !== 'string') return Number.NaN;
  const plain = plainDecimal(cell);
  if (!Number.isNaN(plain)) return plain;
  let text = tidy(cell).replace(EXCEL_TEXT, '$1');
  if (decimalComma && COMMA_DECIMAL.test(text)) text = text.replaceAll('.', '').replace(',', '.');
  // `1,234` alone could be either, so it takes a point or a second comma to prove thousands.
  else if (!decimalComma && THOUSANDS.test(text) && /,.*[,.]/.test(text)) text = text.replaceAll(',', '');
  return parseNumber(text) ?? Number.NaN;
}

/** Whether these cells write decimals with a comma. `1,234` is evidence only in a file of semicolons. */
export function usesDecimalComma(cells: readonly Cell[], { delimiter }: Pick<Table, 'delimiter'>): boolean {
  return cells.some((cell) => {
    if (typeof cell !== 'string' || !cell.includes(',')) return false;
    const text = tidy(cell).replace(EXCEL_TEXT, '$1');
    return COMMA_DECIMAL.test(text) && (delimiter === ';' || !THOUSANDS.test(text));
  });
}
