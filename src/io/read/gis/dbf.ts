// A shapefile's attributes: a dBASE table, whose records are of one length and hold text padded with spaces.
import { isAscii } from 'node:buffer';
import { InputError, show } from '../../../core/errors.ts';
import { msg } from '../../../core/message.ts';
import type { Cell, ColumnType } from '../../../table/cell.ts';
import { DECIMAL } from '../../../table/numbers.ts';
import { ENCODING_CURE } from '../decode.ts';
import type { Input } from '../input.ts';
import { exactNumber } from '../values.ts';
import { ByteWindow } from './byte-window.ts';
import { decoderFor, type EncodingEvidence, encodingOf } from './code-page.ts';
import { damaged } from './features.ts';

const HEADER_BYTES = 32;
const FIELD_BYTES = 32;
const NAME_BYTES = 11;
const END_OF_FIELDS = 0x0d;
const DELETED = 0x2a;
const SPACE = 0x20;
const SAMPLE_CELLS = 2000;

interface Field {
  name: Buffer;
  type: string;
  start: number;
  end: number;
}

function numberCell(text: string): Cell {
  if (DECIMAL.test(text)) return exactNumber(text);
  if (/^\*+$|^-?nan$/i.test(text)) return null;
  return /^-?\d+,\d+$/.test(text) ? exactNumber(text.replace(',', '.')) : text;
}

/** By a field's type, what its text means. Any other is text. */
const CONVERTERS: Record<string, (text: string) => Cell> = {
  N: numberCell,
  F: numberCell,
  D: (text) => (/^0+$/.test(text) ? null : text.replace(/^(\d{4})(\d\d)(\d\d)$/, '$1-$2-$3')),
  L: (text) => (/^[TY1]/i.test(text) ? true : /^[FN0]/i.test(text) ? false : null),
};

/** The types whose bytes are not text: memos, which lie in another file, and FoxPro's and dBASE 7's binary values. */
const UNREAD_TYPES = 'MGPBIOTY@+0';

function unpadded(bytes: Buffer): Buffer {
  const zero = bytes.indexOf(0);
  let end = zero < 0 ? bytes.length : zero;
  while (end > 0 && bytes[end - 1] === SPACE) end--;
  return bytes.subarray(0, end);
}

export class Dbf {
  count = 0;
  names: string[] = [];
  encoding = 'UTF-8';
  readonly #name: string;
  #window: ByteWindow;
  #fields: Field[] = [];
  #headerLength = 0;
  #recordLength = 0;
  #decode = decoderFor('UTF-8');

  private constructor(file: Input) {
    this.#name = file.name;
    this.#window = new ByteWindow(file);
  }

  /** @param shp Takes the notes. */
  static async open(file: Input, shp: Input, evidence: Pick<EncodingEvidence, 'given' | 'cpg'>): Promise<Dbf> {
    const dbf = new Dbf(file);
    const languageByte = await dbf.#readHeader();
    const unread = dbf.#fields.filter(({ type }) => UNREAD_TYPES.includes(type));
    dbf.#fields = dbf.#fields.filter(({ type }) => !UNREAD_TYPES.includes(type));
    dbf.encoding = await encodingOf(shp, { ...evidence, languageByte, sample: () => dbf.#sample(file) });
    dbf.#decode = decoderFor(dbf.encoding);
    const nameOf = ({ name }: Field) => dbf.#text(name, 'header');
    dbf.names = dbf.#fields.map(nameOf);
    for (const field of unread) shp.note(`Left out ${show(nameOf(field))} of ${file.name}, a memo or binary field.`);
    return dbf;
  }

  get types(): (ColumnType | undefined)[] {
    return this.#fields.map(({ type }) => (type === 'D' ? 'datetime' : undefined));
  }

  /** A record's bytes, if they have been read ahead. Records count from 0, and are asked for in order. */
  held(record: number): Buffer | undefined {
    return this.#window.held(this.#headerLength + record * this.#recordLength, this.#recordLength);
  }

  read(record: number): Promise<Buffer> {
    const start = this.#headerLength + record * this.#recordLength;
    return this.#window.read(start, this.#recordLength, `record ${record + 1} of ${this.count}`);
  }

  finish(): Promise<void> {
    return this.#window.finish();
  }

  /** Undefined for a record that is marked as deleted. */
  cells(bytes: Buffer, record: number): Cell[] | undefined {
    if (bytes[0] === DELETED) return undefined;
    return this.#fields.map((field) => {
      let { start } = field;
      while (start < field.end && bytes[start] === SPACE) start++;
      let end = start;
      let bits = 0;
      for (let at = start; at < field.end && bytes[at] !== 0; at++) {
        bits |= bytes[at];
        if (bytes[at] !== SPACE) end = at + 1;
      }
      if (end === start) return null;
      if (bits > 0x7f) return this.#text(bytes.subarray(start, end), `record ${record + 1}`);
      const text = bytes.toString('latin1', start, end);
      const convert = CONVERTERS[field.type];
      return convert ? convert(text) : text;
    });
  }

  #text(bytes: Buffer, where: string): string {
    const text = this.#decode(bytes);
    if (text !== undefined) return text;
    const cause = `${show(bytes.toString())} is not valid ${this.encoding}`;
    throw new InputError(msg`${this.#name}, ${where}: ${cause}. ${ENCODING_CURE}`);
  }

  /** Returns the language byte. */
  async #readHeader(): Promise<number> {
    const top = await this.#window.read(0, HEADER_BYTES, 'its header');
    this.count = top.readUInt32LE(4);
    this.#headerLength = top.readUInt16LE(8);
    this.#recordLength = top.readUInt16LE(10);
    const header = await this.#window.read(0, this.#headerLength, 'its header');
    // A record starts with its mark of deletion.
    let end = 1;
    for (let at = HEADER_BYTES; at + FIELD_BYTES <= header.length && header[at] !== END_OF_FIELDS; at += FIELD_BYTES) {
      const name = unpadded(header.subarray(at, at + NAME_BYTES));
      const start = end;
      end += header[at + 16];
      this.#fields.push({ name, type: String.fromCharCode(header[at + NAME_BYTES]), start, end });
    }
    if (header.length < HEADER_BYTES || end > this.#recordLength) {
      throw damaged(this.#name, 'its fields do not fit its records');
    }
    return top[29];
  }

  /** Reads ahead for text that is not ASCII, and then goes back to the start. */
  async #sample(file: Input): Promise<Buffer[]> {
    const cells = this.#fields.map(({ name }) => name).filter((name) => !isAscii(name));
    for (let record = 0; record < this.count && cells.length < SAMPLE_CELLS; record++) {
      const bytes = this.held(record) ?? (await this.read(record));
      if (isAscii(bytes) || bytes[0] === DELETED) continue;
      for (const { start, end } of this.#fields) {
        const cell = unpadded(bytes.subarray(start, end));
        if (!isAscii(cell)) cells.push(Buffer.from(cell));
      }
    }
    this.#window = new ByteWindow(file);
    return cells;
  }
}
