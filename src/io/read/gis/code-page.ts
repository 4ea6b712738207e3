// The encoding of a shapefile's text.
import { isUtf8 } from 'node:buffer';
import iconv from 'iconv-lite';
import { optionError, show } from '../../../core/errors.ts';
import { msg } from '../../../core/message.ts';
import { ENCODING_CURE, guessNote, unfinished } from '../decode.ts';
import { nameEncoding } from '../encoding.ts';
import type { Input } from '../input.ts';

/** For each code page, the values of a .dbf's language byte that stand for it. */
const LANGUAGE_BYTES: Record<string, number[]> = {
  cp437: [0x01, 0x09, 0x0b, 0x0d, 0x0f, 0x11, 0x15, 0x18, 0x19, 0x1b],
  cp737: [0x6a, 0x86],
  cp850: [0x02, 0x0a, 0x0e, 0x10, 0x12, 0x14, 0x16, 0x1a, 0x1d, 0x25, 0x37],
  cp852: [0x1f, 0x22, 0x23, 0x40, 0x64, 0x87],
  cp857: [0x6b, 0x88],
  cp860: [0x24],
  cp861: [0x67],
  cp863: [0x1c, 0x6c],
  cp865: [0x08, 0x17, 0x66],
  cp866: [0x26, 0x65],
  'windows-874': [0x50, 0x7c],
  shift_jis: [0x13, 0x7b],
  gbk: [0x4d, 0x7a],
  'euc-kr': [0x4e, 0x79],
  big5: [0x4f, 0x78],
  'windows-1250': [0xc8],
  'windows-1251': [0xc9],
  'windows-1252': [0x03, 0x57, 0x58, 0x59],
  'windows-1253': [0xcb],
  'windows-1254': [0xca],
  'windows-1255': [0x7d],
  'windows-1256': [0x7e],
  'windows-1257': [0xcc],
  macintosh: [0x04],
};

const isUtf8Name = (name: string) => /^(utf-?8(-sig)?|65001)$/i.test(name);

/** A .cpg says `UTF-8`, `1252`, `ANSI 1251`, `OEM 866`, `88591` or the like. */
function encodingInCpg(text: string): string | undefined {
  const name = text
    .trim()
    .replace(/^(ANSI|OEM)\s*/i, '')
    .replace(/^(?:ISO\s*)?8859[-_]?(\d+)$/i, 'ISO-8859-$1')
    .replace(/^125\d$/, 'windows-$&');
  if (isUtf8Name(name)) return 'UTF-8';
  return iconv.encodingExists(name) ? name : undefined;
}

export interface EncodingEvidence {
  /** The option. */
  given?: string;
  cpg?: string;
  languageByte: number;
  /** Some of the cells that are not ASCII. */
  sample(): Promise<Buffer[]>;
}

/** A writer that cuts a cell to its field's width may cut a character. */
const wholeUtf8 = (bytes: Buffer) => bytes.subarray(0, bytes.length - unfinished(bytes));

export async function encodingOf(input: Input, evidence: EncodingEvidence): Promise<string> {
  const { given, cpg, languageByte } = evidence;
  if (given !== undefined) {
    if (isUtf8Name(given) || iconv.encodingExists(given)) return given;
    throw optionError(msg`The encoding ${show(given)} is unknown. ${ENCODING_CURE}`, 'encoding', given);
  }
  const declared = encodingInCpg(cpg ?? '');
  if (declared) return declared;
  const cells = await evidence.sample();
  // Many writers of UTF-8 leave the language byte at its default, and other text is almost never valid UTF-8.
  const isValid = cells.every((cell) => isUtf8(wholeUtf8(cell))) && cells.some((cell) => isUtf8(cell));
  if (isValid || cells.length === 0) return 'UTF-8';
  const stated = Object.keys(LANGUAGE_BYTES).find((name) => LANGUAGE_BYTES[name].includes(languageByte));
  if (stated) return stated;
  const guess = await nameEncoding(Buffer.concat(cells.flatMap((cell) => [cell, Buffer.from(' ')])));
  if (guess && guess !== 'UTF-8') input.note(guessNote(guess));
  return guess ?? 'UTF-8';
}

/** The decoder gives undefined for bytes that are not valid. */
export function decoderFor(encoding: string): (bytes: Buffer) => string | undefined {
  if (isUtf8Name(encoding)) return (bytes) => (isUtf8(wholeUtf8(bytes)) ? wholeUtf8(bytes).toString() : undefined);
  return (bytes) => {
    // Only the last character may be cut, and the decoder keeps that back.
    const text = iconv.getDecoder(encoding).write(bytes);
    return text.includes('\ufffd') ? undefined : text;
  };
}
