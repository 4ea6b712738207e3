import { readFile } from 'node:fs/promises';
import Papa from 'papaparse';
import { type PlaceColumns, placeFault } from '../geo/places.ts';
import { InputError, show } from '../search/errors.ts';
import { parseNumber } from './numbers.ts';

/** A file of places. Cells stay text, and an empty one is null. */
export interface PlaceTable {
  columns: string[];
  rows: (string | null)[][];
  points: PlaceColumns;
}

export function columnValues({ columns, rows }: PlaceTable, name: string): (string | null)[] {
  const column = columns.indexOf(name);
  if (column < 0) throw new InputError(`There is no column ${show(name)}. Use one of ${columns.map(show).join(', ')}.`);
  return rows.map((row) => row[column]);
}

async function readText(path: string): Promise<string> {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path));
  } catch (error) {
    throw new InputError(`Can't read ${path} as a UTF-8 file: ${(error as Error).message}.`, { cause: error });
  }
}

/** Reads a UTF-8 CSV file whose header names the columns `lat` and `lon`. Messages count rows from 1, after the header. */
export async function readPlaces(path: string): Promise<PlaceTable> {
  const { data, errors } = Papa.parse<string[]>(await readText(path), { delimiter: ',', skipEmptyLines: true });
  if (errors.length > 0) throw new InputError(`${path}, row ${errors[0].row}: ${errors[0].message}. Check its quotes.`);

  const [columns = [], ...records] = data;
  const [latColumn, lonColumn] = ['lat', 'lon'].map((name) => {
    const column = columns.findIndex((header) => header.trim().toLowerCase() === name);
    if (column < 0) throw new InputError(`${path} has no column "${name}". Name the coordinates lat and lon.`);
    return column;
  });

  const points = { lat: new Float64Array(records.length), lon: new Float64Array(records.length) };
  const rows = records.map((cells, row) => {
    const refuse = (fault: string) => new InputError(`${path}, row ${row + 1}: ${fault}.`);
    if (cells.length !== columns.length) throw refuse(`${cells.length} cells, but the header has ${columns.length}`);
    const lat = parseNumber(cells[latColumn]) ?? cells[latColumn];
    const lon = parseNumber(cells[lonColumn]) ?? cells[lonColumn];
    const fault = placeFault(lat, lon, true);
    if (fault) throw refuse(fault);
    points.lat[row] = lat as number;
    points.lon[row] = lon as number;
    return cells.map((cell) => cell || null);
  });
  return { columns, rows, points };
}

/** CSV text, with `'` before any text that a spreadsheet would run. Negative numbers stay numbers. */
export function formatCsv(rows: (string | number | boolean | null)[][]): string {
  const runsAsFormula = /^(?!-\d+(\.\d+)?$)[=+\-@\t\r]/;
  return `${Papa.unparse(rows, { newline: '\n', escapeFormulae: runsAsFormula })}\n`;
}
