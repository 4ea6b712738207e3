import { InputError, optionError, show } from '../../../core/errors.ts';
import { msg, option } from '../../../core/message.ts';
import type { Cell } from '../../../table/cell.ts';
import { Grid } from '../grid.ts';
import type { Input } from '../input.ts';
import { rowsPerPiece, tableOfRows } from '../parsed-rows.ts';
import type { RowBatch, TableOptions, TableReader } from '../reader.ts';
import { Archive } from './archive.ts';
import { readSheet, type SheetRows } from './sheet.ts';
import { readWorkbook, type Sheet, type Workbook } from './workbook.ts';

/** A sheet is judged by this many of its rows, since a header must lie within them. */
const PREVIEW_ROWS = 200;

const namesOf = ({ member }: Input, sheets: Sheet[]) =>
  sheets
    .map(({ name, isHidden }) => show((member?.sheetPrefix ?? '') + name) + (isHidden ? ' (hidden)' : ''))
    .join(', ');

/** A cover sheet of notes has no row with two cells and a digit. */
const isData = (row: Cell[]) =>
  row.filter((cell) => cell !== null).length > 1 && row.some((cell) => /\d/.test(`${cell}`));

/** The first visible sheet with data. Failing that, one with any cells, and a hidden one last. */
async function chooseSheet(input: Input, workbook: Workbook): Promise<Sheet> {
  if (workbook.sheets.length === 1) return workbook.sheets[0];
  const filled: (Sheet & { hasData: boolean })[] = [];
  for (const sheet of workbook.sheets) {
    const { cells } = await readSheet(workbook, sheet, PREVIEW_ROWS);
    if (cells.length > 0) filled.push({ ...sheet, hasData: cells.some(isData) });
  }
  const [sheet, ...others] = filled.sort((a, b) => +a.isHidden - +b.isHidden || +b.hasData - +a.hasData);
  if (!sheet) throw new InputError(`${input.name} has no cells on any sheet. Check that it is the right file.`);
  if (others.length > 0) {
    input.note(
      msg`Read the sheet ${namesOf(input, [sheet])} of ${input.name}. Use ${option('sheet')} for ${namesOf(input, others)}.`,
    );
  }
  return sheet;
}

function findSheet(input: Input, { sheets }: Workbook, wanted: string): Sheet {
  const sheet = sheets.find(({ name }) => name.toLowerCase() === wanted.toLowerCase()) ?? sheets[Number(wanted) - 1];
  if (sheet) return sheet;
  throw optionError(
    msg`${input.name} has no sheet ${show(wanted)}. Give ${option('sheet')} one of ${namesOf(input, sheets)}.`,
    'sheet',
    wanted,
  );
}

async function readRows(input: Input, { sheet, maxBytes }: TableOptions): Promise<SheetRows> {
  const bytes = await input.bytes();
  try {
    const workbook = await readWorkbook(new Archive(input.name, bytes, maxBytes));
    input.offerSheets(workbook.sheets);
    const chosen = sheet === undefined ? await chooseSheet(input, workbook) : findSheet(input, workbook, sheet);
    input.offerSheets(workbook.sheets, chosen);
    const rows = await readSheet(workbook, chosen);
    if (rows.cells.length > 0) return rows;
    throw new InputError(`${input.name} has no cells on the sheet ${show(chosen.name)}. Check the file and the sheet.`);
  } catch (error) {
    if (error instanceof InputError) throw error;
    const message = `Can't read ${input.name} as xlsx (${(error as Error).message}). Save it again, as xlsx or CSV.`;
    throw new InputError(message, { cause: error });
  }
}

export async function openXlsx(input: Input, options: TableOptions): Promise<TableReader> {
  const { cells, lines, types } = await readRows(input, options);
  const slice = (start: number, end: number) => ({ cells: cells.slice(start, end), lines: lines.slice(start, end) });
  const grid = new Grid(input, { cells, lines }, options);

  let done = 0;
  async function* batches(): AsyncGenerator<RowBatch> {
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
    types,
    progress: () => done / Math.max(1, cells.length),
  });
}
