// Reads the records of a run from their UTF-8. runs.ts has checked the text, so nothing is checked here.
import { type Json, type JsonObject, setMember } from '../../../core/json.ts';
import type { PlaceColumns } from '../../../geo/places.ts';
import type { Cell } from '../../../table/cell.ts';
import { POWERS_OF_TEN } from '../../../table/numbers.ts';
import { CellTexts } from '../cell-texts.ts';
import type { RowBatch } from '../reader.ts';
import { exactNumber } from '../values.ts';
import type { RecordColumns } from './rows.ts';
import type { FeatureMember, RecordRun, RecordSchema } from './runs.ts';

const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const NINE = 0x39;
const COLON = 0x3a;
const OPEN_LIST = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_LIST = 0x5d;
const LETTER_N = 0x6e;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** This many digits and their power of ten are both exact doubles, so one division rounds just as `Number` does. */
const EXACT_DIGITS = 15;
/** Below a millionth, `String` writes an exponent. */
const TINY_START = Buffer.from('0.000000');
const WORDS: Record<string, Json> = { true: true, false: false, NaN: null, Infinity: null, '-Infinity': null };
const POINT_TOKENS = ['"type"', '"Point"', '"coordinates"'].map((token) => Buffer.from(token));

const endsWord = (code: number) => code <= SPACE || code === COMMA || code === CLOSE_LIST || code === CLOSE_OBJECT;

/** Is told the column of the value at which the reader stands, and has to read it or skip it. */
type CellVisitor = (column: number) => void;

export class RunReader {
  /** The position of the next byte. */
  at = 0;
  private readonly texts: CellTexts;
  private readonly keys: Uint8Array[];
  private readonly columns: number[];
  /** The position in `keys` of the key that came after each last time, and at the end, of the one that came first. */
  private readonly followers: Int32Array;
  private readonly positions: Map<string, number>;

  constructor(
    private readonly bytes: Buffer,
    private readonly schema: RecordSchema,
    private readonly growing?: RecordColumns,
  ) {
    const { keys = [] } = schema;
    this.texts = new CellTexts(bytes);
    this.keys = keys.map(([key]) => Buffer.from(key));
    this.columns = keys.map(([, column]) => column);
    this.followers = new Int32Array(this.keys.length + 1);
    this.positions = new Map(keys.map(([key], position) => [key, position]));
  }

  /** Visits the cells of the next record. */
  record(visit: CellVisitor): void {
    const { members } = this.schema;
    this.next();
    if (members) this.feature(members, visit);
    else this.properties(visit);
  }

  cell(column: number): Json {
    if (column === this.schema.geometryColumn && this.enterPoint())
      return this.addMembers({ type: 'Point', coordinates: this.value(this.next()) });
    return this.value(this.next());
  }

  /** Passes over a value. */
  skip(): void {
    let depth = 0;
    do {
      const code = this.next();
      if (code === QUOTE) this.at = this.stringEnd();
      else if (code === OPEN_LIST || code === OPEN_OBJECT) {
        depth++;
        this.at++;
      } else if (code === CLOSE_LIST || code === CLOSE_OBJECT) {
        depth--;
        this.at++;
      } else this.at = this.wordEnd();
    } while (depth > 0);
  }

  /** Reads a value if it is a number, and otherwise returns NaN. */
  amount(): number {
    const code = this.next();
    const value = code !== QUOTE && code <= NINE ? this.number() : null;
    return typeof value === 'number' ? value : Number.NaN;
  }

  /** Passes over a geometry. If it is a Point with two numbers and nothing else, they are put in a row of the columns. */
  plainPoint({ lat, lon }: PlaceColumns, row: number): void {
    const start = this.at;
    if (this.enterPoint() && this.passes(OPEN_LIST)) {
      const x = this.amount();
      const y = this.amount();
      if (!Number.isNaN(x + y) && this.passes(CLOSE_LIST) && this.passes(CLOSE_OBJECT)) {
        lon[row] = x;
        lat[row] = y;
        return;
      }
    }
    this.at = start;
    this.skip();
  }

  /** If the value is a number that `String` spells with its first bytes, returns where those end, and otherwise 0. */
  numeralEnd(): number {
    const { bytes } = this;
    const isNegative = bytes[this.at] === MINUS;
    const start = isNegative ? this.at + 1 : this.at;
    let end = start;
    let hasPoint = false;
    for (let code = bytes[end]; code >= POINT && code <= NINE; code = bytes[++end]) hasPoint ||= code === POINT;
    if (!endsWord(bytes[end]) || end - start > EXACT_DIGITS + +hasPoint) return 0;
    while (hasPoint && bytes[end - 1] === ZERO) end--;
    if (bytes[end - 1] === POINT) end--;
    if (bytes[start] !== ZERO) return end;
    return (isNegative && end === start + 1) || this.isAt(TINY_START, start) ? 0 : end;
  }

  /** Passes over what stands between tokens, and returns the first character of the next. */
  private next(): number {
    const { bytes } = this;
    let { at } = this;
    let code = bytes[at];
    while (code <= SPACE || code === COMMA || code === COLON) code = bytes[++at];
    this.at = at;
    return code;
  }

  /** Passes over the next token if it is this bracket, and says whether it was. */
  private passes(bracket: number): boolean {
    if (this.next() !== bracket) return false;
    this.at++;
    return true;
  }

  private feature(members: FeatureMember[], visit: CellVisitor): void {
    const { idColumn, geometryColumn } = this.schema;
    this.at++;
    for (const name of members) {
      this.next();
      this.at += name.length + 2;
      const code = this.next();
      if (name === 'type') this.at += '"Feature"'.length;
      else if (code === LETTER_N) this.at += 'null'.length;
      else if (name === 'properties') this.properties(visit);
      else visit((name === 'id' ? idColumn : geometryColumn) as number);
    }
    this.next();
    this.at++;
  }

  /** Moves to the coordinates of a geometry that starts as a Point usually does. Says whether it did. */
  private enterPoint(): boolean {
    const start = this.at++;
    for (const token of POINT_TOKENS) {
      this.next();
      if (!this.isAt(token, this.at)) {
        this.at = start;
        return false;
      }
      this.at += token.length;
    }
    return true;
  }

  /** Visits each value of an object with its key's column. */
  private properties(visit: CellVisitor): void {
    const { keys, followers, growing } = this;
    this.at++;
    for (let previous = keys.length; this.next() !== CLOSE_OBJECT; ) {
      if (growing) {
        visit(growing.columnFor(this.string()));
        continue;
      }
      let position = followers[previous];
      if (!this.isAt(keys[position], this.at)) {
        position = this.positions.get(this.text(this.at, this.stringEnd())) as number;
        followers[previous] = position;
      }
      this.at += keys[position].length;
      this.next();
      visit(this.columns[position]);
      previous = position;
    }
    this.at++;
  }

  private isAt(token: Uint8Array, at: number): boolean {
    const { bytes } = this;
    for (let i = 0; i < token.length; i++) if (bytes[at + i] !== token[i]) return false;
    return true;
  }

  private value(code: number): Json {
    if (code === QUOTE) return this.string();
    if (code <= NINE) return this.number();
    if (code === OPEN_LIST) return this.list();
    if (code === OPEN_OBJECT) {
      this.at++;
      return this.addMembers({});
    }
    if (code !== LETTER_N) return this.word();
    this.at += 'null'.length;
    return null;
  }

  private list(): Json[] {
    const items: Json[] = [];
    this.at++;
    for (let code = this.next(); code !== CLOSE_LIST; code = this.next()) items.push(this.value(code));
    this.at++;
    return items;
  }

  /** Reads the rest of an open object. */
  private addMembers(object: JsonObject): JsonObject {
    while (this.next() !== CLOSE_OBJECT) setMember(object, this.string(), this.value(this.next()));
    this.at++;
    return object;
  }

  private stringEnd(): number {
    const { bytes } = this;
    let at = this.at + 1;
    for (let code = bytes[at]; code !== QUOTE; code = bytes[at]) at += code === BACKSLASH ? 2 : 1;
    return at + 1;
  }

  private wordEnd(): number {
    const { bytes } = this;
    let { at } = this;
    while (!endsWord(bytes[at])) at++;
    return at;
  }

  private text(from: number, to: number): string {
    const { bytes } = this;
    let allBits = 0;
    for (let at = from; at < to; at++) allBits |= bytes[at];
    return this.texts.slice(from, to, allBits < 0x80);
  }

  private string(): string {
    const { bytes, at: start } = this;
    let at = start + 1;
    let code = bytes[at];
    while (code !== QUOTE && code !== BACKSLASH) code = bytes[++at];
    this.at = code === QUOTE ? at + 1 : this.stringEnd();
    return code === QUOTE ? this.text(start + 1, at) : JSON.parse(this.text(start, this.at));
  }

  private number(): Json {
    const { bytes } = this;
    const isNegative = bytes[this.at] === MINUS;
    const start = isNegative ? this.at + 1 : this.at;
    let at = start;
    let digits = 0;
    let point = -1;
    let code = bytes[at];
    for (; ; code = bytes[++at]) {
      if (code >= ZERO && code <= NINE) digits = digits * 10 + (code - ZERO);
      else if (code === POINT) point = at;
      else break;
    }
    const isLetterNext = code > NINE && code !== CLOSE_LIST && code !== CLOSE_OBJECT;
    if (isLetterNext || at - start > EXACT_DIGITS + (point < 0 ? 0 : 1)) return this.word();
    this.at = at;
    const size = point < 0 ? digits : digits / POWERS_OF_TEN[at - 1 - point];
    return isNegative ? -size : size;
  }

  /** A word, or a number that is long or has an exponent. */
  private word(): Json {
    const start = this.at;
    this.at = this.wordEnd();
    const word = this.texts.slice(start, this.at, true);
    return this.bytes[this.at - 1] <= NINE ? exactNumber(word) : WORDS[word];
  }
}

/** Reads a run whose schema lists no keys. It may add to the columns. */
export function readRun({ json, count, firstLine, schema }: RecordRun, growing: RecordColumns): RowBatch {
  const reader = new RunReader(Buffer.from(json), schema, growing);
  const rows: RowBatch = { cells: [], lines: [] };
  let cells: Cell[];
  const read = (column: number) => {
    cells[column] = reader.cell(column);
  };
  for (let row = 0; row < count; row++) {
    cells = growing.newRow();
    reader.record(read);
    if (schema.geometryColumn !== undefined) cells[schema.geometryColumn] ??= null;
    rows.cells.push(growing.endRow(cells));
    rows.lines.push(firstLine + row);
  }
  return rows;
}
