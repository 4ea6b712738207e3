// A spreadsheet often stores a postcode as a number, and only its format, such as `00000`, puts the leading zeros back.
import { format } from 'numfmt';

/** Two or more zeros, perhaps in groups, as in `00000\-0000`. */
const PADDED = /^0[0\\ -]*0$/;

export const isCodeFormat = (pattern: string) => PADDED.test(pattern);

/** The code as the sheet shows it. A number that the format would round or give a sign is no code, and stays. */
export const fromCode = (value: number, pattern: string): string | number =>
  Number.isSafeInteger(value) && value >= 0 ? format(pattern, value) : value;
