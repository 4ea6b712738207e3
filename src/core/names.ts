// Names of columns and properties as people type them, and as messages offer them.
import { createRequire } from 'node:module';
import { show } from './errors.ts';

type Named = { name: string };

const MOST_NAMES_LISTED = 30;
const LONGEST_COMPARED = 64;
const WORD_START = /(?<=[^\p{L}\d])(?=[\p{L}\d])|(?<=\p{Ll})(?=\p{Lu})/u;

/** A name without its case, spacing and accents. */
export const loosely = (name: string) =>
  name
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\s_\-\p{Cf}]|[\u0300-\u036f]/gu, '');

export function listNames(fields: Named[]): string {
  const names = fields.slice(0, MOST_NAMES_LISTED).map(({ name }) => show(name));
  return names.join(', ') + (fields.length > names.length ? ` and ${fields.length - names.length} more` : '');
}

/** The stretches of a name that begin with a word and are about this long. */
function stretchesOf(name: string, length: number): string[] {
  const words = name.split(WORD_START).map(loosely);
  return words.flatMap((_, first) => {
    const rest = words.slice(first).join('');
    return [-1, 0, 1].map((more) => rest.slice(0, length + more));
  });
}

/**
 * A sentence, with a space before it, that offers the name nearest to a mistyped one. Empty if none is near. A part of
 * a name counts for less than the whole: `contry` finds `country_code`, unless there is a `country`.
 */
export function didYouMean(wanted: string, fields: Named[]): string {
  const { distance }: typeof import('fastest-levenshtein') = createRequire(import.meta.url)('fastest-levenshtein');
  const key = loosely(wanted.slice(0, LONGEST_COMPARED));
  const allowed = Math.floor(key.length / 3);
  function slipsTo(name: string): number {
    const whole = loosely(name);
    const edits = distance(key, whole);
    const holds = whole.includes(key) || (whole.length > 2 && key.includes(whole));
    const partly = holds ? 0 : Math.min(...stretchesOf(name, key.length).map((part) => distance(key, part)));
    return Math.min(edits <= Math.max(2, allowed) ? edits : Infinity, partly <= allowed ? partly + 1.5 : Infinity);
  }
  const [nearest] = fields
    .map(({ name }) => ({ name, slips: slipsTo(name.slice(0, LONGEST_COMPARED)) }))
    .filter(({ slips }) => slips < Infinity)
    .sort((a, b) => a.slips - b.slips || Math.abs(a.name.length - key.length) - Math.abs(b.name.length - key.length));
  return nearest ? ` Did you mean ${show(nearest.name)}?` : '';
}

/** Takes a name for a column. One that is blank or taken gets the column's number, so that no column hides another. */
export function takeName(given: string, column: number, taken: Set<string>): string {
  let name = given || String(column + 1);
  while (taken.has(name)) name += `_${column + 1}`;
  taken.add(name);
  return name;
}
