import { InputError, show } from '../../search/errors.ts';
import { commonest, isBlank, isNumeral } from '../header.ts';
import { parseText } from '../pieces.ts';

/** In the order that settles a tie: a comma is the likeliest to be part of a cell. */
const DELIMITERS = ['\t', ';', '|', ','];
const NAMES: Record<string, string> = { tab: '\t', '\\t': '\t', comma: ',', semicolon: ';', pipe: '|', space: ' ' };
const SAMPLE_LINES = 250;
const PAIR = /^[([ ]*-?\d+\.\d+, ?-?\d+\.\d+[)\] ]*$/;

export function checkDelimiter(given: string): string {
  const delimiter = Object.hasOwn(NAMES, given) ? NAMES[given] : given;
  if (delimiter.length === 1 && !/["\r\n]/.test(delimiter)) return delimiter;
  throw new InputError(`${show(given)} can't separate cells. Give --delimiter one character, or "tab".`);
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

export function findDelimiter(text: string): string {
  const sample = text.split(/\r\n?|\n/, SAMPLE_LINES).join('\n');
  const scores = DELIMITERS.map((delimiter) => score(sample, delimiter));
  const best = Math.max(...scores);
  return best > 0 ? DELIMITERS[scores.indexOf(best)] : ',';
}
