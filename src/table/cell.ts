// What one cell says: as text or as a label. numbers.ts reads it as a number.
import type { Json } from '../core/json.ts';

/** CSV cells are always strings, untouched. `undefined` means the row has no such cell. Nested JSON stays nested. */
export type Cell = Json | undefined;

/**
 * What a column is meant to hold. A cell that doesn't fit is still kept, and the column gets a wider type.
 * - `integer`, `number`: text that spells one counts as it, as `50.10` does in a column of latitudes.
 * - `datetime`: dates, times or both, as ISO 8601 text.
 * - `untyped`: text from a format without types. It counts as a number or a boolean only if that is printed the same.
 */
export type ColumnType = 'text' | 'integer' | 'number' | 'boolean' | 'datetime' | 'untyped';

const PLACEHOLDER = /^(|[-–—.?]+|#?n\/?[ad]|n\.[ad]\.|nan|null|\(null\)|nil|none|<na>|\\n|undefined|unknown|missing)$/i;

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

/** A value as a label: trimmed and in Unicode's composed form, so that its votes aren't split. A list or an object is none. */
export function labelIn(cell: Cell): string | null {
  return cell === undefined || typeof cell === 'object' ? null : String(cell).trim().normalize() || null;
}

/** A cell as text. An empty one is null. */
export function textOf(cell: Cell): string | null {
  if (typeof cell === 'string') return cell === '' ? null : cell;
  if (cell === null || cell === undefined) return null;
  return typeof cell === 'object' ? JSON.stringify(cell) : String(cell);
}
