import { formatCount } from '../../../core/counts.ts';
import { limitError } from '../../../core/errors.ts';
import type { Cell, ColumnType } from '../../../table/cell.ts';
import { isBlank } from '../../detect/header.ts';
import type { RowBatch } from '../reader.ts';
import { exactNumber } from '../values.ts';
import { fromCode } from './codes.ts';
import { fromIsoDate, fromSerial } from './dates.ts';
import { CellText, type Sheet, type Workbook } from './workbook.ts';

/** Every row is as wide as the widest, so one stray cell far away costs as much as a full sheet. */
const MOST_CELLS = 50_000_000;

/** The column of a reference such as `AB12`, from 0. */
function columnOf(reference: string): number {
  let column = 0;
  for (let i = 0; reference.charCodeAt(i) > 64; i++) column = 26 * column + (reference.charCodeAt(i) % 32);
  return column - 1;
}

/** A cell's attribute `t` is its type, and `s` its style. */
function cellValue(text: string, { t = 'n', s = '0' }: Record<string, string>, workbook: Workbook): Cell {
  if (text === '' || t === 'e') return null;
  if (t === 'b') return text === '1' || text === 'true';
  if (t === 'd') return fromIsoDate(text);
  if (t === 's') {
    const shared = workbook.strings[Number(text)];
    if (shared === undefined) throw new Error(`its shared string ${text} is missing`);
    return shared || null;
  }
  if (t !== 'n') return text;
  const value = exactNumber(text);
  if (typeof value !== 'number') return value;
  const date = workbook.dateFormats[Number(s)];
  const code = workbook.codeFormats[Number(s)];
  return date ? fromSerial(value, date, workbook.is1904) : code ? fromCode(value, code) : value;
}

export interface SheetRows extends RowBatch {
  /** Set for each column that has a date or a time. */
  types: (ColumnType | undefined)[];
}

function isDateTime({ t = 'n', s = '0' }: Record<string, string>, { dateFormats }: Workbook): boolean {
  return t === 'd' || (t === 'n' && (dateFormats[Number(s)]?.kind ?? 'duration') !== 'duration');
}

/** The rows that hold anything, all of one width. Reading may stop once it has `enough` of them. */
export async function readSheet(workbook: Workbook, sheet: Sheet, enough = Infinity): Promise<SheetRows> {
  const { archive } = workbook;
  const rows: SheetRows = { cells: [], lines: [], types: [] };
  const content = new CellText();
  let row: Cell[] = [];
  let cell: Record<string, string> = {};
  let [line, column, width] = [0, -1, 0];

  function put(value: Cell): void {
    if (value === null) return;
    width = Math.max(width, column + 1);
    if (width * Math.max(line, rows.cells.length + 1) > MOST_CELLS) {
      throw limitError(
        `${archive.name} spans over the limit of ${formatCount(MOST_CELLS)} cells. Delete stray cells far from the data, or save it as CSV.`,
      );
    }
    while (row.length < column) row.push(null);
    row[column] = value;
    if (typeof value === 'string' && isDateTime(cell, workbook)) rows.types[column] = 'datetime';
  }

  await archive.parse(sheet.path, {
    // A row or a cell with no reference `r` follows the one before it.
    open(element, attributes) {
      content.open(element);
      if (element === 'c') {
        cell = attributes;
        column = attributes.r ? columnOf(attributes.r) : column + 1;
      } else if (element === 'row') {
        line = Number(attributes.r) || line + 1;
        column = -1;
        row = [];
      }
    },
    text: (text) => content.add(text),
    close(element) {
      content.close(element);
      if (element === 'c') put(cellValue(content.take(), cell, workbook));
      else if (element === 'row' && !isBlank(row)) {
        rows.cells.push(row);
        rows.lines.push(line);
      }
    },
    isDone: () => rows.cells.length >= enough,
  });
  for (const cells of rows.cells) while (cells.length < width) cells.push(null);
  return rows;
}
