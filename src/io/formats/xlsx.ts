import readWorkbook from 'read-excel-file/node';
import { InputError, show } from '../../search/errors.ts';
import { isBlank } from '../header.ts';
import type { Input } from '../input.ts';
import { OptionError } from '../option-error.ts';
import type { Cell, Rows, Table, TableOptions } from '../table.ts';
import { Grid } from './grid.ts';
import { rowsPerPiece, tableOfRows } from './parsed-table.ts';
import { exactNumber, isoText } from './values.ts';
import { checkedWorkbook } from './xlsx-archive.ts';

interface Sheet {
  name: string;
  rows: Rows;
}

/** Where a time of day with no date lands, being day 0 of a spreadsheet's calendar. */
const DAY_ZERO = '1899-12-30T';

function toCell(value: unknown): Cell {
  if (!(value instanceof Date)) return value as Cell;
  // A time is stored as a fraction of a day, which the library rounds down: 12:30 may arrive a millisecond early.
  const time = value.getTime();
  return isoText((time + 1) % 1000 === 0 ? time + 1 : time)
    .replace(DAY_ZERO, '')
    .replace('T00:00:00', '');
}

async function readSheets(input: Input, options: TableOptions): Promise<Sheet[]> {
  const bytes = await input.bytes();
  try {
    const workbook = checkedWorkbook(input.name, bytes, options.maxBytes);
    const sheets = await readWorkbook(workbook, { trim: false, parseNumber: exactNumber });
    return sheets.map(({ sheet, data }) => {
      const rows: Rows = { cells: [], lines: [] };
      for (const [i, row] of data.entries()) {
        const cells = row.map(toCell);
        if (isBlank(cells)) continue;
        rows.cells.push(cells);
        rows.lines.push(i + 1);
      }
      return { name: sheet, rows };
    });
  } catch (error) {
    if (error instanceof InputError) throw error;
    const message = `Can't read ${input.name} as xlsx (${(error as Error).message}). Save it again, as xlsx or CSV.`;
    throw new InputError(message, { cause: error });
  }
}

/** A cover sheet of notes has no row with two cells and a digit. */
function holdsData({ rows }: Sheet): boolean {
  const isData = (row: Cell[]) =>
    row.filter((cell) => cell !== null).length > 1 && row.some((cell) => /\d/.test(`${cell}`));
  return rows.cells.some(isData);
}

function chooseSheet(input: Input, sheets: Sheet[], wanted: string | undefined): Sheet {
  const names = (some: Sheet[]) => some.map(({ name }) => show(name)).join(', ');
  if (wanted !== undefined) {
    const sheet = sheets.find(({ name }) => name.toLowerCase() === wanted.toLowerCase()) ?? sheets[Number(wanted) - 1];
    if (sheet) return sheet;
    throw new OptionError(`${input.name} has no sheet ${show(wanted)}. Give --sheet one of ${names(sheets)}.`);
  }
  const filled = sheets.filter(({ rows }) => rows.cells.length > 0);
  const sheet = filled.find(holdsData) ?? filled[0];
  if (!sheet) throw new InputError(`${input.name} has no cells on any sheet. Check that it is the right file.`);
  const others = filled.filter((other) => other !== sheet);
  if (others.length > 0) {
    input.notes.push(`Read the sheet ${show(sheet.name)} of ${input.name}. Use --sheet for ${names(others)}.`);
  }
  return sheet;
}

export async function openXlsx(input: Input, options: TableOptions = {}): Promise<Table> {
  const { cells, lines } = chooseSheet(input, await readSheets(input, options), options.sheet).rows;
  const slice = (start: number, end: number) => ({ cells: cells.slice(start, end), lines: lines.slice(start, end) });
  const grid = new Grid(input, { cells, lines }, options);

  let done = 0;
  async function* batches(): AsyncGenerator<Rows> {
    while (done < cells.length) {
      const start = done;
      done = Math.min(cells.length, start + rowsPerPiece(grid.names.length));
      yield grid.rows(slice(start, done));
    }
  }
  return tableOfRows(input, batches(), {
    format: 'xlsx',
    unit: 'row',
    hasHeader: grid.hasHeader,
    headings: grid.headings,
    columns: grid.names,
    progress: () => done / Math.max(1, cells.length),
  });
}
