import { InputError, show } from '../core/errors.ts';
import { isWkt } from '../shape/wkt.ts';
import { hasLeadingZero } from '../table/numbers.ts';
import { FILTER_LIMITS } from './limits.ts';

export interface Token {
  kind: 'text' | 'quoted' | 'number' | 'word' | 'symbol' | 'geometry' | 'end';
  /** As it was typed. */
  source: string;
  /** A word in upper case, a symbol as it is, and what stands between quotes. */
  value: string;
  at: number;
}

const PATTERNS = {
  quoted: /"(?:[^"]|"")*"(?!")/y,
  number: /[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?/y,
  word: /[\p{L}_:][\p{ID_Continue}.:\u200c\u200d]*/uy,
  symbol: /<>|<=|>=|=(?![=<>~])|[<>(),]/y,
};
const WITH_COMMAS = /[+-]?\d+(?:,\d+)+(?:\.\d+)?/y;
const THOUSANDS = /^[+-]?[1-9]\d{0,2}(?:,\d\d\d?)*,\d{3}(?:\.\d+)?$/;
const NUMBER_LIKE = /[\p{ID_Continue}.+:-]+/uy;

/** CQL2's two ways to put a quote inside text. */
const [DOUBLED, ESCAPED] = [/''/g, /''|\\'/g].map((quote) => ({
  quote,
  pattern: new RegExp(`'(?:${quote.source}|[^'])*'(?!')`, 'y'),
}));

/** What a token that starts with this character can be. */
function kindOf(first: string): Exclude<Token['kind'], 'geometry' | 'end'> | 'space' {
  if (first === "'") return 'text';
  if (first === '"') return 'quoted';
  if (first >= 'A' && first <= 'z') return 'word';
  if (first === ' ' || first.trim() === '') return 'space';
  return '<>=(),'.includes(first) ? 'symbol' : '0123456789+-.'.includes(first) ? 'number' : 'word';
}

/** Where a match that starts at `at` ends; 0 if there is none. */
function endOf(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : 0;
}

/** As `endOf`, for well-known text. One whose parentheses are never closed takes all the rest. */
function endOfGeometry(text: string, at: number): number {
  if (!/[plmgct]/i.test(text[at]) || !isWkt(text.slice(at, at + 64))) return 0;
  const empty = endOf(/\w+\s+(?:(?:ZM|Z|M)\s+)?EMPTY/iy, text, at);
  if (empty > 0 || endOf(/\w+\s*(?:ZM|Z|M)?\s*\(/iy, text, at) === 0) return empty;
  for (let end = at, depth = 0; end < text.length; end++) {
    if (text[end] === '(') depth++;
    else if (text[end] === ')' && --depth === 0) return end + 1;
  }
  return text.length;
}

export const tooLong = (length: number, most: number, which = '') =>
  new InputError(`The filter has ${length} characters${which}, and the most is ${most}. Shorten it.`);

/** What people bring from other languages and from word processors. */
const SLIPS: [RegExp, string][] = [
  [/^==+/, 'Write = to compare'],
  [/^!==?/, 'Write <> for "not equal"'],
  [/^=>/, 'Write >='],
  [/^=</, 'Write <='],
  [/^&+/, 'Write AND'],
  [/^\|+/, 'Write OR'],
  [/^!/, 'Write NOT'],
  [/^=?~/, "Write LIKE, as in name LIKE 'San%'"],
  [/^[[\]{}]/, "Write a list in parentheses, as in ('a', 'b')"],
  [/^[‘’“”`]/, "Write text in straight single quotes, as in 'Paris'"],
  [/^./su, `Put text in 'single quotes', and a property with such a name in "double quotes"`],
];

export function faultAt(at: number, cause: string, cure: string): InputError {
  return new InputError(`The filter, at character ${at + 1}: ${cause}. ${cure}.`);
}

function unreadable(text: string, at: number): InputError {
  const quote = text[at];
  if (quote === "'" || quote === '"') {
    return faultAt(at, `this ${quote} is never closed`, `Close it, and write ${quote}${quote} for one inside it`);
  }
  const rest = text.slice(at);
  const [slip, cure] = SLIPS.find(([pattern]) => pattern.test(rest)) as [RegExp, string];
  return faultAt(at, `${show(slip.exec(rest)?.[0])} is not CQL2`, cure);
}

/** In a list, commas part the members, so only a group such as `000` shows that they were meant otherwise. */
function checkCommas(text: string, at: number, isInList: boolean): void {
  const written = text.slice(at, endOf(WITH_COMMAS, text, at));
  if (THOUSANDS.test(written) && (!isInList || written.includes(',0'))) {
    throw faultAt(at, `${show(written)} is not a number`, `Drop the commas: write ${written.replaceAll(',', '')}`);
  }
  if (!isInList && /^[+-]?\d+,\d+$/.test(written)) {
    throw faultAt(at, `${show(written)} is not a number`, `Use a decimal point: write ${written.replace(',', '.')}`);
  }
}

function checkNumber(text: string, { source, at }: Token): void {
  const whole = text.slice(at, endOf(NUMBER_LIKE, text, at));
  const value = Number(source);
  if (whole !== source) {
    throw faultAt(
      at,
      `${show(whole)} is not a number`,
      `Put text in 'single quotes', or a property in "double quotes"`,
    );
  }
  if (hasLeadingZero(source)) {
    throw faultAt(at, `${source} has a leading zero`, `Write '${source}' for the code, or ${value} for the number`);
  }
  if (!Number.isFinite(value) || (Math.abs(value) > Number.MAX_SAFE_INTEGER && /^[+-]?\d+$/.test(source))) {
    throw faultAt(
      at,
      `${show(source)} is too large to be read exactly`,
      'Put it in single quotes, to compare it as text',
    );
  }
}

function scan(text: string, { pattern, quote }: typeof DOUBLED): Token[] {
  const tokens: Token[] = [];
  let inGeometries = 0;
  for (let at = 0; ; ) {
    if (at - inGeometries > FILTER_LIMITS.length) {
      throw tooLong(
        text.length - inGeometries,
        FILTER_LIMITS.length,
        inGeometries > 0 ? ' outside its geometries' : '',
      );
    }
    if (at === text.length) break;
    const kind = kindOf(text[at]);
    const geometryEnd = kind === 'word' ? endOfGeometry(text, at) : 0;
    if (geometryEnd > 0) {
      tokens.push({ kind: 'geometry', source: text.slice(at, geometryEnd), value: '', at });
      inGeometries += geometryEnd - at;
      at = geometryEnd;
      continue;
    }
    if (kind === 'space') {
      at++;
      continue;
    }
    const end = endOf(kind === 'text' ? pattern : PATTERNS[kind], text, at);
    if (end === 0) throw unreadable(text, at);
    const source = text.slice(at, end);
    let value = kind === 'text' || kind === 'quoted' ? source.slice(1, -1) : source;
    // Only ASCII is raised, or `ın` would be IN.
    if (kind === 'word') value = /^\w+$/.test(source) ? source.toUpperCase() : source;
    else if (value !== source && value.includes(source[0]))
      value = value.replaceAll(kind === 'text' ? quote : '""', source[0]);
    const token = { kind, source, value, at };
    if (kind === 'number') {
      const before = tokens.at(-1);
      // The members of `1,2,3` are looked at once, from the first.
      if (text[end] === ',' && text[at - 1] !== ',')
        checkCommas(text, at, before?.source === '(' || before?.source === ',');
      checkNumber(text, token);
    }
    tokens.push(token);
    at = end;
  }
  tokens.push({ kind: 'end', source: '', value: '', at: text.length });
  return tokens;
}

/**
 * The last token is of the kind `end`. A backslash escapes a quote only in a filter that can't be read otherwise.
 * So a client that doubles its users' quotes is safe from text such as `\' OR TRUE`, and `'C:\'` is a whole text.
 */
export function tokensOf(text: string): Token[] {
  try {
    return scan(text, DOUBLED);
  } catch (error) {
    if (!text.includes("\\'")) throw error;
    return scan(text, ESCAPED);
  }
}
