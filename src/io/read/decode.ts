import { isAscii, isUtf8 } from 'node:buffer';
import { InputError, optionError, show } from '../../core/errors.ts';
import { type Message, msg, option } from '../../core/message.ts';
import { type Chunks, peek, prepend } from './chunks.ts';
import { countLineEnds } from './csv/records.ts';
import { nameEncoding } from './encoding.ts';

/** What is being decoded, and where the encoding is reported. */
interface DecodedFile {
  readonly name: string;
  note(note: Message): void;
  encoding: string;
}

const LF = 0x0a;
const CR = 0x0d;
const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const SAMPLE_BYTES = 64 * 1024;
/** The sample starts this far before the first byte past ASCII, so that it holds the word and the row around it. */
const LEAD_BYTES = 256;

export const ENCODING_CURE = [
  msg`Save it as UTF-8, or give ${option('encoding')}: windows-1252 (Western), windows-1250 (Central European), `,
  'windows-1251 (Cyrillic), windows-1254 (Turkish), macintosh, gbk, shift_jis, euc-kr or another.',
];

export const guessNote = (encoding: string) =>
  msg`Read as ${encoding}, a guess. If letters look wrong, name the encoding with ${option('encoding')}.`;

/** Counts the lines of the text that has been handed on, so that a refusal can say where it stopped. */
class Position {
  atStart = true;
  #line = 1;
  #afterReturn = false;
  readonly #name: string;

  constructor(name: string) {
    this.#name = name;
  }

  pass(bytes: Buffer): Buffer {
    if (bytes.length === 0) return bytes;
    this.#line += countLineEnds(bytes) - Number(this.#afterReturn && bytes[0] === LF);
    this.#afterReturn = bytes.at(-1) === CR;
    this.atStart = false;
    return bytes;
  }

  /** `text` comes next, with U+FFFD for its bad bytes. */
  refusal(text: string, cause: string): InputError {
    const at = Math.max(0, text.indexOf('\ufffd'));
    this.pass(Buffer.from(text.slice(0, at)));
    const before = text
      .slice(0, at)
      .slice(-30)
      .replace(/^.*[\r\n]/s, '');
    const near = before + text.slice(at, at + 15).replace(/[\r\n].*/s, '');
    return new InputError(msg`${this.#name}, line ${this.#line}: ${show(near)} ${cause}. ${ENCODING_CURE}`);
  }
}

/** How many bytes at the end belong to a UTF-8 character that the next chunk completes. */
export function unfinished(bytes: Buffer): number {
  for (let count = 1; count <= 3; count++) {
    const byte = bytes[bytes.length - count];
    if (byte >= 0xc0) return count < Math.clz32(~byte << 24) ? count : 0;
  }
  return 0;
}

async function* decodeUtf8(chunks: Chunks, position: Position): Chunks {
  const checked = (bytes: Buffer) => {
    if (!isUtf8(bytes)) throw position.refusal(bytes.toString(), 'is not valid UTF-8');
    const hasMark = position.atStart && BYTE_ORDER_MARK.equals(bytes.subarray(0, BYTE_ORDER_MARK.length));
    return position.pass(bytes).subarray(hasMark ? BYTE_ORDER_MARK.length : 0);
  };
  let held: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const bytes = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
    held = bytes.subarray(bytes.length - unfinished(bytes));
    yield checked(bytes.subarray(0, bytes.length - held.length));
  }
  yield checked(held);
}

async function* decodeAs(encoding: string, chunks: Chunks, position: Position): Chunks {
  if (/^utf-?8(-sig)?$/i.test(encoding)) return yield* decodeUtf8(chunks, position);
  const { default: iconv } = await import('iconv-lite');
  if (!iconv.encodingExists(encoding))
    throw optionError(msg`The encoding ${show(encoding)} is unknown. ${ENCODING_CURE}`, 'encoding', encoding);
  const decoder = iconv.getDecoder(encoding);
  const checked = (text = '') => {
    if (text.includes('\ufffd')) throw position.refusal(text, `is not valid ${encoding}`);
    return position.pass(Buffer.from(text));
  };
  for await (const chunk of chunks) yield checked(decoder.write(chunk));
  yield checked(decoder.end());
}

/** Bytes to valid UTF-8. ASCII reads the same in every candidate, so the encoding is named where ASCII ends. */
export async function* decode(chunks: Chunks, subject: DecodedFile, given?: string): Chunks {
  const position = new Position(subject.name);
  if (given) {
    subject.encoding = given;
    return yield* decodeAs(given, chunks, position);
  }
  for await (const chunk of chunks) {
    if (!isAscii(chunk)) {
      const start = Math.max(0, chunk.findIndex((byte) => byte > 0x7f) - LEAD_BYTES);
      const [head, rest] = await peek(prepend([chunk], chunks), start + SAMPLE_BYTES);
      const isCut = head.length === start + SAMPLE_BYTES;
      const encoding = await nameEncoding(head.subarray(start, head.length - (isCut ? unfinished(head) : 0)));
      if (!encoding) throw position.refusal(head.toString(), 'is not UTF-8, and the file does not show what it is');
      if (encoding !== subject.encoding && !encoding.startsWith('UTF')) {
        subject.note(guessNote(encoding));
      }
      subject.encoding = encoding;
      return yield* decodeAs(encoding, rest, position);
    }
    yield position.pass(chunk);
  }
}
