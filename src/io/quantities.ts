// A column of amounts. Unlike coordinates, they may group their thousands, and only the whole column can tell how.
import { show } from '../search/errors.ts';
import { numberOf, textOf, tidy, usesDecimalComma } from './cells.ts';
import type { Cell } from './table.ts';

const POINT_GROUPS = /^[+-]?[1-9]\d{0,2}(\.\d{3})+$/;
const COMMA_GROUPS = /^[+-]?[1-9]\d{0,2}(,\d{3})+$/;
const SPACE_GROUPS = /^[+-]?[1-9]\d{0,2}([ '’]\d{3})+([.,]\d+)?$/;

/** What the rest of a file shows of how it writes numbers. */
export interface Notation {
  delimiter?: string;
  decimalComma?: boolean;
}

export const isGroupedByPoints = (cell: Cell) => typeof cell === 'string' && POINT_GROUPS.test(tidy(cell));

/** Reads the cells of one column. It gives NaN for what is no number, and for a `1.234` that could be either. */
export function quantityReader(cells: readonly Cell[], notation: Notation) {
  const has = (test: (text: string) => boolean) => cells.some((cell) => typeof cell === 'string' && test(cell));
  const hasDecimalComma = usesDecimalComma(cells, notation);
  const decimalComma = notation.decimalComma || hasDecimalComma;
  const pointsAreDecimal = !decimalComma || has((text) => /^[^,]*\d\.\d[^,]*$/.test(text) && !isGroupedByPoints(text));
  const pointsGroup = !pointsAreDecimal && (hasDecimalComma || has((text) => /\d\.\d{3}\.\d/.test(text)));
  const commasGroup = !decimalComma && has((text) => /\d,\d{3}[,.]\d/.test(text));
  return (cell: Cell): number => {
    if (typeof cell !== 'string') return numberOf(cell);
    if (!pointsAreDecimal && isGroupedByPoints(cell)) return pointsGroup ? numberOf(cell.replaceAll('.', '')) : NaN;
    const value = numberOf(cell, decimalComma);
    if (!Number.isNaN(value)) return value;
    const text = tidy(cell);
    if (commasGroup && COMMA_GROUPS.test(text)) return numberOf(text.replaceAll(',', ''));
    return SPACE_GROUPS.test(text) ? numberOf(text.replace(/[ '’]/g, ''), true) : NaN;
  };
}

/** The cause and the cure for a cell that is neither a quantity nor missing. */
export function notAQuantity(column: string, cell: Cell, option: string): string {
  const cure = isGroupedByPoints(cell)
    ? 'Its point could mark decimals or thousands. Save the column without thousands separators.'
    : 'Mend or empty the cell, or name another column.';
  return `${show(column)} is ${show(textOf(cell))}, but ${option} needs plain numbers. ${cure}`;
}
