import { optionError, show } from '../../../core/errors.ts';
import { msg, option } from '../../../core/message.ts';
import { commonest, isBlank, isNumeral } from '../../detect/header.ts';
import { parseText } from './rows.ts';

/** In the order that settles a tie: a comma is the likeliest to be part of a cell. */
const DELIMITERS = ['\t', ';', '|', ','];
const NAMES: Record<string, string> = { tab: '\t', '\\t': '\t', comma: ',', semicolon: ';', pipe: '|', space: ' ' };
const SAMPLE_LINES = 250;
/** What a separator scores that splits every row alike. */
const SURE_SCORE = 2;
const PAIR = /^[([ ]*-?\d+\.\d+, ?-?\d+\.\d+[)\] ]*$/;

export function checkDelimiter(given: string): string {
  const delimiter = Object.hasOwn(NAMES, given) ? NAMES[given] : given;
  if (delimiter.length === 1 && !/["\r\n]/.test(delimiter)) return delimiter;
  throw optionError(
    msg`${show(given)} can't separate cells. Give ${option('delimiter')} one character, or "tab".`,
    'delimiter',
    given,
  );
}

/**
 * A true separator splits every row alike, leaves numbers whole and splits the header too. Evenness alone, which is
 * what papaparse goes by, is fooled by decimal commas and by titles.
 */
function score(text: string, delimiter: string): number {
  if (!text.includes(delimiter)) return 0;
  const rows = parseText(text, 1, delimiter).cells.filter((row) => !isBlank(row));
  const split = rows.filter((row) => row.length > 1);
  const width = commonest(split.map((row) => row.length));
  const even = split.filter((row) => row.length === width);
  if (split.length * 4 < rows.length || even.length === 0) return 0;

  const isNumeric = (cell: string) => isNumeral(cell) || PAIR.test(cell);
  const cells = even.slice(-20).flat();
  const isWords = (row: string[]) => !row.some((cell) => isNumeric(cell) || /\d[.,;|\t]-?\d/.test(cell));
  const splitsHeader = split.some((row) => Math.abs(row.length - width) <= 1 && isWords(row));
  const evenness = (split.length + even.length) / rows.length;
  return evenness + cells.filter(isNumeric).length / cells.length + (splitsHeader ? 1 : 0);
}

/** Spaces also lie inside cells, so they separate only where they give every row a cell under each name. */
function isSpaced(text: string): boolean {
  const [names = [], ...rows] = parseText(text, 1, ' ').cells.filter((row) => !isBlank(row));
  const fits = (row: string[]) => row.length === names.length && !row.includes('', 1);
  const hasNumbers = rows.some((row) => row.filter(isNumeral).length >= 2);
  return names.length > 2 && !/^ /m.test(text) && !names.some(isNumeral) && hasNumbers && [names, ...rows].every(fits);
}

/**
 * R's `write.table` gives its row names no header cell, which would shift every name by one column. Its mark is a
 * header all in quotes, over rows one cell longer that start with quoted text and hold bare numbers.
 */
export function nameRowNames(text: string, delimiter: string): string {
  if (!text.startsWith('"')) return text;
  const lines = text.split(/\r\n?|\n/, SAMPLE_LINES).filter(Boolean);
  const [names, ...rows] = lines.map((line) => line.replace(/"(?:[^"]|"")*"/g, '"').split(delimiter));
  const isRow = (row: string[]) => row.length === names.length + 1 && row[0] === '"' && row.at(-1) !== '';
  const isR = names.every((name) => name === '"') && rows.some((row) => row.some(isNumeral)) && rows.every(isRow);
  return isR ? `""${delimiter}${text}` : text;
}

export function findDelimiter(text: string): string {
  const sample = text.split(/\r\n?|\n/, SAMPLE_LINES).join('\n');
  const scores = DELIMITERS.map((delimiter) => score(sample, delimiter));
  const best = Math.max(...scores);
  if (best < SURE_SCORE && isSpaced(nameRowNames(sample, ' '))) return ' ';
  return best > 0 ? DELIMITERS[scores.indexOf(best)] : ',';
}
