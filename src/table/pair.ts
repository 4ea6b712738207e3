// Two coordinates in one text, as people write them: `48.85, 2.35`, `22.5°S 17.1°E`, `lat: 48.85, lng: 2.35`.
import { parseAngle, plainMarks, type SignOfO } from './degrees.ts';
import { numberOf } from './numbers.ts';

/** A place that says which number is which, or a bare pair that doesn't. */
export type Pair = { lat: number; lon: number } | { pair: [number, number]; height?: number };

const LONGEST_PAIR = 200;
const NAMED_LAT = /\blat(?:itude)?["']? ?[:=] ?["']?(-?[\d.]+(?:e-?\d+)?)(?!,?\d)/i;
const NAMED_LON = /\b(?:lng|lon|long|longitude)["']? ?[:=] ?["']?(-?[\d.]+(?:e-?\d+)?)(?!,?\d)/i;
/** Tried in turn: the first that cuts the text into two angles wins. */
const PAIR_SEPARATORS = [/[;|/]/, /, /, /,/, / /, /(?<=[NS]) ?(?=\d)/, /(?<=[EW]) ?(?=\d)/, / (?=[NSEW] ?\d)/];

function fromAngles(text: string, signOfO: SignOfO): Pair | undefined {
  // An address may stand before a bracketed pair.
  const inner = plainMarks(/[([{]([^()[\]{}]*)[)\]}]$/.exec(text)?.[1] ?? text.replace(/^geo:/i, ''));
  for (const separator of PAIR_SEPARATORS) {
    let parts = inner.split(separator);
    const hasHeight = parts.length === 3 && parts.slice(0, 2).every((part) => /^ ?-?\d+\.\d+$/.test(part));
    const height = hasHeight ? numberOf(parts[2]) : undefined;
    if (hasHeight) parts = parts.slice(0, 2);
    else if (parts.length === 4 && /^-?\d+,\d+,-?\d+,\d+$/.test(inner)) {
      parts = [`${parts[0]}.${parts[1]}`, `${parts[2]}.${parts[3]}`];
    }
    // `48,25` is one number, and `48° 15'` one angle.
    if (parts.length !== 2 || /^-?\d+,\d+$/.test(text) || /^[^°]*'/.test(parts[1])) continue;
    const [a, b] = parts.map((part) => parseAngle(part, signOfO));
    if (Number.isNaN(a.degrees + b.degrees) || !a.axis !== !b.axis) continue;
    if (!a.axis) return { pair: [a.degrees, b.degrees], height };
    if (a.axis === b.axis) return undefined;
    return a.axis === 'lat' ? { lat: a.degrees, lon: b.degrees } : { lat: b.degrees, lon: a.degrees };
  }
  return undefined;
}

/** `text` has been through `tidy`. */
export function parsePair(text: string, signOfO: SignOfO): Pair | undefined {
  if (text.length > LONGEST_PAIR) return undefined;
  const lat = NAMED_LAT.exec(text);
  const lon = lat && NAMED_LON.exec(text);
  return lat && lon ? { lat: numberOf(lat[1]), lon: numberOf(lon[1]) } : fromAngles(text, signOfO);
}
