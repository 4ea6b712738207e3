// What CASEI and ACCENTI make of a text.

export type Fold = 'CASEI' | 'ACCENTI' | 'ACCENTI CASEI';

const NOT_ASCII = /\P{ASCII}/u;
/** Accents, and the optional vowel points of Hebrew and Arabic. The marks of Japanese or Hindi make other letters. */
const ACCENTS = /(?=\p{Mn})(?:[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]|\u0670|[\u1dc0-\u1dff])/gu;
/** Letters that Unicode doesn't take apart, as they are typed on a keyboard that lacks them. */
const PLAIN: Record<string, string> = Object.fromEntries(
  'øo ØO łl ŁL đd ĐD ðd ÐD ħh ĦH ŧt ŦT ŀl ĿL ıi əe ƏE ŋn ŊN æae ÆAE œoe ŒOE ĳij ĲIJ þth ÞTH ßss ẞSS'
    .split(' ')
    .map((pair) => [pair[0], pair.slice(1)]),
);
const LETTERS = new RegExp(`[${Object.keys(PLAIN).join('')}]`, 'g');

function foldAccents(text: string): string {
  if (!NOT_ASCII.test(text)) return text;
  return text
    .normalize('NFD')
    .replace(ACCENTS, '')
    .replace(LETTERS, (letter) => PLAIN[letter])
    .normalize();
}

/** Lower case alone would keep ß from ss, and ς from σ. */
const foldCase = (text: string) => text.toLowerCase().toUpperCase().normalize();

export const isFold = (lens: string | undefined): lens is Fold =>
  lens === 'CASEI' || lens === 'ACCENTI' || lens === 'ACCENTI CASEI';

/** Any other lens leaves a text as it is. */
export function fold(lens: string | undefined, text: string): string {
  if (lens === 'CASEI') return foldCase(text);
  if (lens === 'ACCENTI') return foldAccents(text);
  return lens === 'ACCENTI CASEI' ? foldCase(foldAccents(text)) : text;
}
