// What a sheet of xlsx can hold.
import { formatCount } from '../../../core/counts.ts';
import { limitError, show } from '../../../core/errors.ts';
import type { OutputSpec } from '../format.ts';
import type { Summary } from './records.ts';

export const SHEET_LIMITS = { rows: 1_048_576, columns: 16_384, characters: 32_767, digits: 15 };

/** A spreadsheet would turn the last digits of an integer this large into zeros. */
export const LONG_INTEGER = 10 ** SHEET_LIMITS.digits;

export const sheetError = (fault: string) => limitError(`Can't write xlsx: ${fault}. Write Parquet or CSV instead.`);

const overlongError = (cell: string, length: number) =>
  sheetError(
    `${cell} has ${formatCount(length)} characters, and a cell holds at most ${formatCount(SHEET_LIMITS.characters)}`,
  );

export const headingsOf = ({ columns, headings }: OutputSpec) => columns.map((name, at) => headings?.[at] ?? name);

export function checkSheetHeader(spec: OutputSpec): void {
  const headings = headingsOf(spec);
  if (headings.length > SHEET_LIMITS.columns) {
    throw sheetError(
      `there are ${formatCount(headings.length)} columns, and a sheet holds at most ${formatCount(SHEET_LIMITS.columns)}`,
    );
  }
  const column = headings.findIndex(({ length }) => length > SHEET_LIMITS.characters);
  if (column >= 0) throw overlongError(`the heading of column ${column + 1}`, headings[column].length);
}

/** Checks a chunk that follows the header and `rowsBefore` other rows. */
export function checkSheetRows({ columns }: OutputSpec, { rows, overlong }: Summary, rowsBefore: number): void {
  if (overlong) {
    const row = formatCount(rowsBefore + overlong.row + 2);
    throw overlongError(`${show(columns[overlong.column])} in row ${row} of the output`, overlong.length);
  }
  if (1 + rowsBefore + rows > SHEET_LIMITS.rows)
    throw sheetError(
      `the output is over the ${formatCount(SHEET_LIMITS.rows)} rows that a sheet holds, with its header`,
    );
}
