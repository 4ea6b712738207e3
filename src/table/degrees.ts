// One coordinate as people write it: `48,25`, `37.8°N`, `W 122 25.3`, `-0°30′00″`.
import dms from 'geographiclib-dms';
import { type Cell, tidy } from './cell.ts';
import { numberOf, plainDecimal } from './numbers.ts';

export type Axis = 'lat' | 'lon';

/** The sign of the letter O: east in German and Dutch, west in French, Spanish and Italian. 0 when unknown. */
export type SignOfO = 1 | -1 | 0;

const HEMISPHERES: [Axis, 1 | -1, RegExp][] = [
  ['lat', 1, /^(n|north|nord|norte|noord|nb|с|сш|北|北纬|北緯|북위)$/],
  ['lat', -1, /^(s|south|sud|süd|sur|sul|z|zuid|zb|ю|юш|南|南纬|南緯|남위)$/],
  ['lon', 1, /^(e|east|est|este|l|leste|ost|oost|ol|ö|ø|в|вд|东|東|东经|東經|東経|동경)$/],
  ['lon', -1, /^(w|west|ouest|oeste|ovest|v|wl|з|зд|西|西经|西經|西経|서경)$/],
];
const LONGEST_ANGLE = 60;
const NUMBER = String.raw`(\d+(?:[.,]\d+)?)`;
const ANGLE = new RegExp(
  `^([+-]?) ?${NUMBER}(?:(?: ?[°:] ?|[ -])${NUMBER}(?:(?: ?[':] ?|[ -])${NUMBER}(?: ?["'])?| ?')?| ?°)?$`,
);
/** Aviation and NMEA run the parts together, as in `402646N` and `07958.93W`. Only the degrees vary in width. */
const PACKED = { lat: /^(\d\d)(\d\d)?(\d\d(?:[.,]\d+)?)$/, lon: /^([01]?\d\d)(\d\d)?(\d\d(?:[.,]\d+)?)$/ };
const LETTERS_AROUND = /^(\p{L}[\p{L}. ]*)?(\P{L}+?)(\p{L}[\p{L}. ]*)?$/u;

export function hemisphereOf(word: string, signOfO: SignOfO): { axis: Axis; sign: number } | undefined {
  const key = word.toLowerCase().replace(/[. ]/g, '');
  if (key === 'o') return { axis: 'lon', sign: signOfO || Number.NaN };
  const found = HEMISPHERES.find(([, , words]) => words.test(key));
  return found && { axis: found[0], sign: found[1] };
}

/** Spells the many marks for degrees, minutes and seconds as ° ' and ". */
export function plainMarks(text: string): string {
  return tidy(text)
    .replace(/^'(?=[+-]?\d)/, '')
    .replace(/(?<=\d) ?d ?(\d[\d.,]*) ?m ?(\d[\d.,]*) ?s(?= ?[nsew]$)/i, `°$1'$2"`)
    .replace(/[º˚⁰∘*度도]|(?<=\d) ?(deg(rees?)?|d(?= ?\d))/gi, '°')
    .replace(/[′’‘´`ʹʼ分분]/g, "'")
    .replace(/[″”“ʺ秒초]|''/g, '"');
}

function sexagesimal(parts: string[]): number {
  try {
    return dms.Decode(parts.join(':').replaceAll(',', '.')).val;
  } catch {
    return Number.NaN;
  }
}

/** An angle in any notation, with the axis that its hemisphere names. `degrees` is NaN if the text is none. */
export function parseAngle(written: string, signOfO: SignOfO): { degrees: number; axis?: Axis } {
  const none = { degrees: Number.NaN };
  if (written.length > LONGEST_ANGLE) return none;
  const number = numberOf(written, true);
  if (!Number.isNaN(number)) return { degrees: number };
  const [, before, middle, after] = LETTERS_AROUND.exec(plainMarks(written)) ?? [];
  const angle = middle && ANGLE.exec(middle.trim());
  if (!angle || (before && after)) return none;
  let parts = angle.slice(2).filter(Boolean);
  // Without marks or a letter, `12-34` or `12 34` is as likely a range or a pair.
  if (parts.length === 2 && !before && !after && !/[°:']/.test(middle)) return none;
  const hemisphere = before || after ? hemisphereOf(before ?? after, signOfO) : undefined;
  const packed = hemisphere && parts.length === 1 && PACKED[hemisphere.axis].exec(parts[0]);
  if (packed) parts = packed.slice(1).filter(Boolean);
  const size = parts.length === 1 ? numberOf(parts[0], true) : sexagesimal(parts);
  const isNegative = angle[1] === '-';
  if (!before && !after) return { degrees: isNegative ? -size : size };
  // `-33 S` says south twice, but `-33 N` contradicts itself.
  if (!hemisphere || !(size <= 360) || (isNegative && hemisphere.sign > 0)) return none;
  return { degrees: size * (isNegative ? -1 : hemisphere.sign), axis: hemisphere.axis };
}

/** A cell's degrees on one axis, or NaN. */
export function degreesOf(cell: Cell, axis: Axis, signOfO: SignOfO): number {
  if (typeof cell !== 'string') return typeof cell === 'number' ? cell : Number.NaN;
  const plain = plainDecimal(cell);
  if (!Number.isNaN(plain)) return plain;
  const angle = parseAngle(cell, signOfO);
  return (angle.axis ?? axis) === axis ? angle.degrees : Number.NaN;
}
