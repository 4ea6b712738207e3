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
const CURE = 'Name its encoding, as in --encoding windows-1252 or --encoding gbk, or save it as UTF-8.';

/** A sample can't tell these from their Windows supersets, whose € and curly quotes may come later. */
const SUPERSETS: Record<string, string> = { 'ISO-8859-1': 'windows-1252', 'ISO-8859-9': 'windows-1254' };
const LATIN = /^windows-125[02478]$|^ISO-8859-2$/;

/** The first line, and those with bytes past ASCII, which the others would drown. */
function sampleOf(window: Buffer): string {
  const lines = window.toString('latin1').split(/[\r\n]+/);
  const telling = lines.filter((line, at) => at === 0 || /[\x80-\xff]/.test(line));
  return `${telling.join('\n')}\n`.slice(0, SAMPLE_BYTES);
}

async function nameEncoding(window: Buffer, name: string): Promise<string> {
  // A full window may end inside a character, with at most three of its bytes.
  const cuts = window.length < WINDOW_BYTES ? [0] : [0, 1, 2, 3];
  if (cuts.some((cut) => isUtf8(window.subarray(0, window.length - cut)))) return 'UTF-8';

  const { analyse } = await import('chardet');
  const sample = sampleOf(window);
  const matches = analyse(Buffer.from(sample, 'latin1'));
  // chardet lists UTF-8 when nearly all of it is valid: that is a damaged file, not another encoding.
  const best = (matches.find((match) => match.name === 'UTF-8') ?? matches[0]).name;
  const encoding = SUPERSETS[best] ?? best;
  // A few words of another script pass for Latin, though accents never come in long runs.
  const bytesIn = (runs: RegExp) => sample.match(runs)?.join('').length ?? 0;
  if (best === 'ASCII' || (LATIN.test(encoding) && bytesIn(/[\x80-\xff]{4,}/g) * 2 > bytesIn(/[\x80-\xff]/g))) {
    throw new InputError(`${name} is not UTF-8, and holds too little text to tell what it is. ${CURE}`);
  }
  return encoding;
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
      const encoding = await nameEncoding(window, subject.name);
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
