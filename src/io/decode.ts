import { isAscii, isUtf8 } from 'node:buffer';
import { InputError, show } from '../search/errors.ts';
import { type Chunks, peek, prepend } from './chunks.ts';

/** What is being decoded, and where the encoding is reported. */
interface Subject {
  readonly name: string;
  readonly notes: string[];
  encoding: string;
}

/** How far past the first non-ASCII byte the sample is drawn from. */
const WINDOW_BYTES = 1024 * 1024;
const SAMPLE_BYTES = 16 * 1024;
const CURE = 'Name its encoding, as in --encoding windows-1252, or save it as UTF-8.';

/** The lines' stretches of text that hold bytes past ASCII. Numbers and separators would drown them. */
function sampleOf(window: Buffer): Buffer {
  const phrases = window.toString('latin1').split(/[\r\n\t,;"]+/);
  const telling = new Set(phrases.filter((phrase) => /[\x80-\xff]/.test(phrase)));
  return Buffer.from(`${[...telling].join(' ')} `.slice(0, SAMPLE_BYTES), 'latin1');
}

async function nameEncoding(window: Buffer): Promise<string> {
  // The window may end inside a character, which is at most three bytes short.
  const cuts = window.length < WINDOW_BYTES ? [0] : [0, 1, 2, 3];
  if (cuts.some((cut) => isUtf8(window.subarray(0, window.length - cut)))) return 'UTF-8';
  const { analyse } = await import('chardet');
  return analyse(window.includes(0) ? window.subarray(0, SAMPLE_BYTES) : sampleOf(window))[0]?.name ?? 'UTF-8';
}

async function* decodeAs(encoding: string, chunks: Chunks, name: string, atStart: boolean): AsyncGenerator<string> {
  const refusal = (place = '') => new InputError(`${name} is not valid ${encoding} text${place}. ${CURE}`);
  if (/^utf-?8$/i.test(encoding)) {
    const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: !atStart });
    try {
      for await (const chunk of chunks) yield decoder.decode(chunk, { stream: true });
      yield decoder.decode();
    } catch (error) {
      throw (error as NodeJS.ErrnoException).code === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? refusal() : error;
    }
    return;
  }
  const { default: iconv } = await import('iconv-lite');
  if (!iconv.encodingExists(encoding)) throw new InputError(`The encoding ${show(encoding)} is unknown. ${CURE}`);
  const decoder = iconv.getDecoder(encoding);
  const checked = (text = '') => {
    const at = text.indexOf('\ufffd');
    if (at >= 0) throw refusal(` near ${show(text.slice(Math.max(0, at - 30), at + 10))}`);
    return text;
  };
  for await (const chunk of chunks) yield checked(decoder.write(chunk));
  yield checked(decoder.end());
}

/** Bytes to text. ASCII reads the same in every candidate, so the encoding is named where ASCII ends. */
export async function* decode(chunks: Chunks, subject: Subject, given?: string): AsyncGenerator<string> {
  if (given) {
    subject.encoding = given;
    return yield* decodeAs(given, chunks, subject.name, true);
  }
  let atStart = true;
  for await (const chunk of chunks) {
    if (!isAscii(chunk)) {
      const [window, rest] = await peek(prepend([chunk], chunks), WINDOW_BYTES);
      const encoding = await nameEncoding(window);
      if (encoding !== subject.encoding && !encoding.startsWith('UTF')) {
        subject.notes.push(`Read as ${encoding}, a guess. If letters look wrong, name the encoding with --encoding.`);
      }
      subject.encoding = encoding;
      return yield* decodeAs(encoding, rest, subject.name, atStart);
    }
    atStart &&= chunk.length === 0;
    yield chunk.toString('latin1');
  }
}
