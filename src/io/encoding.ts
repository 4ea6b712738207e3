// chardet names an encoding. On a list of place names its scores follow the ASCII around them, so its word is checked.
import { isUtf8 } from 'node:buffer';

/** How far past the first non-ASCII byte the sample is drawn from. */
export const WINDOW_BYTES = 1024 * 1024;
const SAMPLE_BYTES = 16 * 1024;
const WESTERN = 'windows-1252';

/** A sample can't tell these from their Windows supersets, whose € and curly quotes may come later. */
const SUPERSETS: Record<string, string> = { 'ISO-8859-1': WESTERN, 'ISO-8859-9': 'windows-1254' };
const LATIN = /^windows-125[02478]$|^ISO-8859-2$/;
/** The bytes past ASCII, and the lead over a different reading, that a guess needs unless chardet is certain. */
const ENOUGH_BYTES = 100;
const ENOUGH_LEAD = 1.25;

/** Spellings that Western languages hardly have, and that other encodings give when read as Windows-1252. */
const MISREAD = [
  /[\ufffd\x80-\x9f]/u, // unassigned
  /\p{L}[¡-¬¯±-³¶¸-¿‡ˆ‰‹˜÷](?<!º)\p{Ll}|[£¥¯]\p{Ll}{2}|\p{Ll}[¹³¿¾](?<!m³)|\p{Ll}º\p{Ll}/u, // Wroc³aw, Braºov
  /\p{Ll}[ÃÂŸŽ]|Ÿ|[ÃÂ][^\p{L}\p{ASCII}]/u, // ZŸrich, ZÃ¼rich
  /[šžŠŽ]|iæ(?!\p{L})/u, // Šibenik, Gospiæ: right or nearly so, but the č beside them would read as è
  /ñ(?![aeiouáéíóúü])|ì\p{L}|õ(?!e)|È[aeiou]|[aeiou]ò(?!\p{L})|œ[cćlmnw]|œæ/u, // Gdañsk, Budìjovice, Gyõr
];
/** Turkish ı, ş and ğ read as Icelandic letters, but Icelandic has acute accents beside them. */
const isTurkish = (text: string) => /[ýþðÝÞ]/.test(text) && !/[áíóúæÁÍÓÚÆø]/.test(text);

const countIn = (text: string, pattern: RegExp) => text.match(pattern)?.join('').length ?? 0;

/** The first line, and those with bytes past ASCII, which the others would drown. */
function sampleOf(window: Buffer): string {
  const lines = window.toString('latin1').split(/[\r\n]+/);
  const telling = lines.filter((line, at) => at === 0 || /[\x80-\xff]/.test(line));
  return `${telling.join('\n')}\n`.slice(0, SAMPLE_BYTES);
}

/** One odd word in twenty is allowed: a long list holds foreign names and slips. */
function readsAsWestern(text: string): boolean {
  const words = text.split(/[^a-zA-Z\P{ASCII}]+/u).filter((word) => /\P{ASCII}/u.test(word));
  const odd = words.filter((word) => MISREAD.some((pattern) => pattern.test(word)));
  return odd.length * 20 <= words.length && !isTurkish(text);
}

/** The encoding of text that begins with `window`, or undefined where a guess could garble it. */
export async function nameEncoding(window: Buffer): Promise<string | undefined> {
  // A full window may end inside a character, with at most three of its bytes.
  const cuts = window.length < WINDOW_BYTES ? [0] : [0, 1, 2, 3];
  if (cuts.some((cut) => isUtf8(window.subarray(0, window.length - cut)))) return 'UTF-8';

  const [{ analyse }, { default: iconv }] = await Promise.all([import('chardet'), import('iconv-lite')]);
  const sample = sampleOf(window);
  const bytes = Buffer.from(sample, 'latin1');
  const matches = analyse(bytes)
    .map(({ name, confidence }) => ({ name: SUPERSETS[name] ?? name, confidence }))
    .filter(({ name }) => name !== 'ASCII' && iconv.encodingExists(name));
  // chardet lists UTF-8 when nearly all of it is valid: that is a damaged file, not another encoding.
  if (matches.some(({ name }) => name === 'UTF-8')) return 'UTF-8';
  const [best] = matches;
  if (!best) return undefined;
  const isLatin = LATIN.test(best.name);
  if (!isLatin && best.confidence === 100) return best.name;

  const telling = countIn(sample, /[\x80-\xff]/g);
  // A few words of another script pass for Latin, though accents seldom come in runs.
  const hasRuns = countIn(sample, /[\x80-\xff]{3,}|(?<![a-z])[\x80-\xff]{2}(?![a-z])/gi) * 2 > telling;
  if (isLatin && hasRuns) return undefined;
  if (!hasRuns && readsAsWestern(iconv.decode(bytes, WESTERN))) return WESTERN;
  const reading = iconv.decode(bytes, best.name);
  const rival = matches.find(({ name }) => iconv.decode(bytes, name) !== reading);
  const isClear = telling >= ENOUGH_BYTES && best.confidence >= ENOUGH_LEAD * (rival?.confidence ?? 0);
  return isClear && best.name !== WESTERN ? best.name : undefined;
}
