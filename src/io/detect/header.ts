import { InputError, show } from '../../core/errors.ts';
import { type Message, msg, setting } from '../../core/message.ts';
import { type Cell, isMissing } from '../../table/cell.ts';
import type { RowBatch } from '../read/reader.ts';
import { axisName, isPointName } from './coordinates/names.ts';

export interface Header {
  hasHeader: boolean;
  /** Distinct and never empty. */
  columns: string[];
  /** The header's own cells, blank or repeated as they may be. None if there is no header. */
  headings: string[];
  /** The position of the first row after the titles and the header. */
  dataStart: number;
  notes: Message[];
}

const MOST_COLUMNS = 65_536;
const MOST_TITLE_ROWS = 200;

const NUMERAL = /^[-+−]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?$/i;
/** Numbers, dates, angles, pairs and geometries: what a column holds, but is seldom named. */
const VALUE =
  /^([-+−([\s.]|[NSEW] ?(?=\d+[.,° ]))*\d[-+−\d\s.,:;/°º'"′″’”)\]NSEWOTZdmse]*$|^(SRID=\d+;)?(MULTI)?(POINT|LINESTRING|POLYGON)[ ZM]*\([-\d(]/i;
const LONGEST_NAME = 60;

const trimmed = (cell: Cell) => String(cell ?? '').trim();
export const isValue = (text: string) => VALUE.test(text.startsWith('="') ? text.slice(2, -1) : text);
const isInteger = (text: string) => /^\d+$/.test(text);
const filledCount = (row: string[]) => row.filter(Boolean).length;

export function isNumeral(text: string): boolean {
  return NUMERAL.test(text.trim());
}

export function isBlank(row: Cell[]): boolean {
  for (const cell of row) if (trimmed(cell) !== '') return false;
  return true;
}

/** The most frequent number, and the largest of those that tie. */
export function commonest(numbers: number[]): number {
  const counts = new Map<number, number>();
  for (const number of numbers) counts.set(number, (counts.get(number) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0]?.[0] ?? 0;
}

const namesCoordinate = (text: string) => text.length < LONGEST_NAME && (axisName(text) || isPointName(text));

/** Whether the row names a latitude and a longitude, among the columns that `mayHold` them. */
export function namesLatAndLon(row: string[], mayHold = (_column: number) => true): boolean {
  const axes = row.map((text, column) => {
    const name = text.length < LONGEST_NAME ? axisName(text) : undefined;
    return name && (!name.isWeak || /^[xy]$/i.test(text)) && mayHold(column) ? name.axis : undefined;
  });
  return axes.includes('lat') && axes.includes('lon');
}

/** The columns that hold values in most of the rows. */
function valueColumns(body: string[][], width: number): number[] {
  const counts = new Array<number>(width).fill(0);
  for (const row of body) for (const [column, text] of row.entries()) if (isValue(text)) counts[column]++;
  return [...counts.keys()].filter((column) => counts[column] * 2 >= body.length);
}

/** Columns named 0, 1, 2 or by years, above numbers of another kind. */
function countsColumns(row: string[], body: string[][]): boolean {
  const names = row[0] === '' ? row.slice(1) : row;
  const first = Number(names[0]);
  if (names.length < 2 || (first > 1 && first < 1800)) return false;
  if (!names.every((name, at) => isInteger(name) && Number(name) === first + at)) return false;
  const unlike = (cells: string[]) => cells.filter((text) => text !== '' && !isInteger(text)).length >= 2;
  return body.every(unlike);
}

/** Chooses among rows of words. With no data below them, any of them may be data, so the first is the safest. */
function likeliestHeader(candidates: string[][], aboveData: boolean): string[] | undefined {
  // The first column is often left unnamed.
  const size = (row: string[]) => 1 + filledCount(row.slice(1));
  const most = Math.max(...candidates.map(size));
  const fullest = candidates.filter((row) => size(row) === most);
  const wordsOnly = aboveData ? fullest.filter((row) => !row.some(isValue)) : [];
  // Two cells are also the shape of a title such as "Source,NOAA".
  return wordsOnly.find((row) => row.some(namesCoordinate)) ?? wordsOnly.at(most === 2 ? -1 : 0) ?? fullest[0];
}

/** Positions among rows that are all non-empty. `names` is -1 where there is no header. */
function locate(rows: string[][], width: number, header: boolean | undefined): { names: number; data: number } {
  // Rows whose coordinates are empty don't show what the columns hold.
  const withValues = (count: number) => rows.filter((row) => row.filter(isValue).length >= count);
  const telling = [2, 1].map(withValues).find((some) => some.length > 0) ?? rows;
  const body = telling.slice(telling.length >> 1).slice(-50);
  const values = valueColumns(body, width);
  const usualCount = commonest(body.map(filledCount));
  const isWide = (row: string[]) => filledCount(row) >= Math.max(Math.min(usualCount, 2), usualCount / 2);
  const valuesIn = (row: string[]) => values.map((column) => row[column] ?? '').filter(isValue);
  const isData = (row: string[]) => {
    const found = valuesIn(row);
    const words = values.filter((column) => !isMissing(row[column])).length - found.length;
    // Whole numbers beside words are names too, as in wkt,2020,2021.
    const named = words > 0 && found.every(isInteger) && (words > 1 || row.some(namesCoordinate));
    return found.length * 2 > values.length && !named;
  };
  const hasNames = (row: string[]) => values.length === 0 || values.some((column) => isName(row[column] ?? ''));

  const top = rows.slice(0, MOST_TITLE_ROWS);
  const firstData = top.findIndex(isData);
  const above = firstData < 0 ? top : top.slice(0, firstData);
  const candidates = above.filter((row) => isWide(row) && hasNames(row) && valuesIn(row).every(isInteger));
  // "Long Beach" beside "Lat Krabang" is no header: the names of coordinates stand above values, or above nothing.
  const named = top.slice(0, above.length + 1).find((row) => {
    const below = body.filter((other) => other !== row);
    return namesLatAndLon(
      row,
      (column) => values.includes(column) || !below.some((other) => isName(other[column] ?? '')),
    );
  });
  const best = named ?? likeliestHeader(candidates, firstData >= 0);
  if (best && header !== false) return { names: rows.indexOf(best), data: rows.indexOf(best) + 1 };

  // With no header to mark the end of the titles, a row that has all its separators is kept, to be used or reported.
  const isRow = (row: string[]) => isWide(row) || (!header && (row.length === width || valuesIn(row).length > 0));
  const first = Math.max(0, top.findIndex(isRow));
  const hasHeader = header ?? countsColumns(rows[first], body);
  return hasHeader ? { names: first, data: first + 1 } : { names: -1, data: first };
}

function isName(text: string): boolean {
  return !isMissing(text) && !isValue(text);
}

/** An unnamed column takes its number and a repeated name a suffix, so that no cell hides another. */
function nameColumns(cells: Cell[], count: number, notes: Message[]): string[] {
  const spelled = Array.from({ length: count }, (_, column) => (trimmed(cells[column]) && String(cells[column])) || '');
  const taken = new Set(spelled);
  const repeats = new Map<string, number>();
  const renamed: string[] = [];
  const columns = spelled.map((name, column) => {
    const stem = name || String(column + 1);
    let suffix = repeats.get(stem) ?? 1;
    let unique = stem;
    if (name ? repeats.has(name) : taken.has(stem)) while (taken.has(unique)) unique = `${stem}_${++suffix}`;
    if (name && unique !== name) renamed.push(`column ${column + 1} is called ${show(unique)}`);
    if (name) repeats.set(name, suffix);
    taken.add(unique);
    return unique;
  });
  if (renamed.length > 0) notes.push(`The header repeats names, so ${renamed.slice(0, 5).join(', ')}.`);
  return columns;
}

/** Tells titles, the header and data apart in the first rows of a file. `header` settles whether there is one. */
export function findHeader({ cells, lines }: RowBatch, name: string, header?: boolean): Header {
  const positions = [...cells.keys()].filter((at) => !isBlank(cells[at]));
  if (positions.length === 0) throw new InputError(`${name} is empty. Check that it was saved whole.`);
  const extent = (row: Cell[]) => {
    let count = row.length;
    while (count > 0 && trimmed(row[count - 1]) === '') count--;
    return count;
  };
  const width = positions.reduce((most, at) => Math.max(most, extent(cells[at])), 0);
  if (width > MOST_COLUMNS) {
    throw new InputError(`${name} has ${width} columns, over the limit of ${MOST_COLUMNS}. Check its line ends.`);
  }
  const rows = positions.slice(0, 2 * MOST_TITLE_ROWS).map((at) => cells[at].slice(0, width).map(trimmed));
  const { names, data } = locate(rows, width, header);
  const hasHeader = names >= 0;

  const notes: Message[] = [];
  const titles = hasHeader ? names : data;
  if (titles > 0) {
    const title = show(rows[0].filter(Boolean).join(' '));
    notes.push(
      `Skipped ${titles} title ${titles > 1 ? 'rows' : 'row'} above row ${lines[positions[titles]]}: ${title}.`,
    );
  }
  if (header === undefined && !hasHeader) {
    notes.push(
      msg`The first row looks like data, so columns go by number. If it is a header, pass ${setting({ header: true })}.`,
    );
  } else if (header === undefined && rows[names].some(isNumeral)) {
    notes.push(
      msg`Took the first row as a header, though it holds numbers. If it is data, pass ${setting({ header: false })}.`,
    );
  }

  // Unnamed columns at the end of a header count only if something is in them: else they are trailing separators.
  const body = positions.slice(data).map((at) => cells[at]);
  const headerCells = hasHeader ? cells[positions[names]] : [];
  const count = hasHeader
    ? body.reduce((most, row) => Math.max(most, Math.min(headerCells.length, extent(row))), extent(headerCells))
    : commonest(body.map((row) => row.length));
  const dataStart = hasHeader ? positions[names] + 1 : positions[data];
  const headings = headerCells.slice(0, count).map((cell) => String(cell ?? ''));
  return { hasHeader, columns: nameColumns(headerCells, count, notes), headings, dataStart, notes };
}
