// One property of every row. Rows point to *entries*, which equal cells share:
//
//   codes     by row     1 2 1 0 3          0 is no cell
//   kinds     by entry   - NUMBER SPELLED TEXT
//   numbers   by entry   - 1.1    1.1
//   texts     by entry   -        "1.10"  "NA"
//
// Whatever depends on a cell alone, such as its label or whether it passes a condition, is worked out for its entry.
import { withRoom } from '../core/arrays.ts';
import type { Bytes } from '../core/bytes.ts';
import type { Json } from '../core/json.ts';
import { type Cell, labelIn } from './cell.ts';
import { amountOf, isNumeralOf, type Notation, type NumberStyle, numberStyleOf, plainNumeral } from './numbers.ts';
import { Texts } from './texts.ts';

/** Each is a bit, so that a number can hold a set of them. */
export const Kind = {
  ABSENT: 0,
  NULL: 1,
  FALSE: 2,
  TRUE: 4,
  NUMBER: 8,
  /** A number that keeps its text, in a column where some numbers are not written as `String` would write them. */
  SPELLED: 16,
  TEXT: 32,
  /** A list or an object, as JSON text. */
  NESTED: 64,
} as const;
const { ABSENT, NULL, FALSE, TRUE, NUMBER, SPELLED, TEXT, NESTED } = Kind;

/** A cell, with what its column knows about it. */
export interface Reading {
  value: Json;
  spelling?: string;
  style?: NumberStyle;
}

/** Once there are this many entries, and one for every other row, looking for an equal cell is no longer worth it. */
const FEWEST_UNSHARED = 65_536;
const isUnshared = (entries: number, rows: number) => entries >= FEWEST_UNSHARED && 2 * entries > rows;

export class Column {
  /** One past the last row that has been set. */
  size = 0;
  entryCount = 1;
  /** The kinds that its entries have. */
  kindSet = 0;
  /** How its text writes numbers, if it is a file's column and all of it looks like numbers. */
  style: NumberStyle | undefined = undefined;
  texts = new Texts();
  private codes = new Int32Array(0);
  private kinds = new Uint8Array(8);
  private numbers = new Float64Array(0);
  /** The entries of the values that have no text. Undefined once cells are no longer shared. */
  private known: Map<Json, number> | undefined = new Map();

  entryOf(row: number): number {
    return row < this.size ? this.codes[row] : ABSENT;
  }

  /** Reads what a row's cell is made of, to bring it into the cache. */
  touch(row: number): number {
    const entry = this.entryOf(row);
    return this.kinds[entry] + this.texts.touch(entry) + (entry < this.numbers.length ? +(this.numbers[entry] > 0) : 0);
  }

  kind(entry: number): number {
    return this.kinds[entry];
  }

  value(entry: number): Cell {
    const kind = this.kinds[entry];
    if (kind === TEXT) return this.text(entry);
    if (kind & (NUMBER | SPELLED)) return this.numbers[entry];
    if (kind === NESTED) return JSON.parse(this.texts.at(entry));
    return kind === ABSENT ? undefined : kind === NULL ? null : kind === TRUE;
  }

  /** The cell as its file has it: text where a number would lose its spelling. */
  written(entry: number): Cell {
    return this.kinds[entry] === SPELLED ? this.text(entry) : this.value(entry);
  }

  reading(entry: number): Reading {
    const spelling = this.kinds[entry] === SPELLED ? this.text(entry) : undefined;
    return { value: this.value(entry) ?? null, spelling, style: this.style };
  }

  label(entry: number): string | null {
    return this.kinds[entry] === NESTED ? null : labelIn(this.written(entry));
  }

  /** How many UTF-16 units of text it holds. */
  lengthOf(entry: number): number {
    return entry < this.texts.size ? this.texts.lengthOf(entry) : 0;
  }

  isText(entry: number, text: string): boolean {
    return this.hasText(entry) ? this.texts.compare(entry, text) === 0 : this.text(entry) === text;
  }

  /** The number that it is or spells, or NaN. */
  amount(entry: number): number {
    const kind = this.kinds[entry];
    if (kind & (NUMBER | SPELLED)) return this.numbers[entry];
    return kind === TEXT ? amountOf(this.text(entry), this.style) : Number.NaN;
  }

  /** A spelled number is written with its own digits, if JSON allows them. */
  writeJson(entry: number, bytes: Bytes): void {
    const kind = this.kinds[entry];
    if (kind === NUMBER) bytes.number(this.numbers[entry]);
    else if (kind === TEXT && this.hasText(entry)) this.texts.writeJson(entry, bytes);
    else if (kind === NESTED || (kind === SPELLED && isNumeralOf(this.numbers[entry], this.text(entry))))
      bytes.text(this.text(entry));
    else bytes.json(this.value(entry) ?? null);
  }

  /** Makes room for the rows of these columns, so that copying them in never has to move what is there. The largest comes first. */
  reserve(rows: number, sources: Column[]): void {
    const total = (count: (column: Column) => number) => sources.reduce((sum, column) => sum + count(column), 1);
    if (sources.length > 0 && isUnshared(sources[0].entryCount, sources[0].size)) this.seal();
    this.codes = withRoom(this.codes, rows);
    this.kinds = withRoom(
      this.kinds,
      total(({ entryCount }) => entryCount),
    );
    this.numbers = withRoom(
      this.numbers,
      total(({ entryCount, kindSet }) => (kindSet & (NUMBER | SPELLED) ? entryCount : 0)),
    );
    this.texts.reserve(
      total(({ texts }) => texts.size),
      total(({ texts }) => texts.length),
    );
  }

  /** Rows are set in rising order. `spelling` is that of a number. */
  set(row: number, cell: Cell, spelling?: string): void {
    if (cell === undefined) return;
    let entry: number;
    if (typeof cell === 'string') entry = this.textEntry(TEXT, cell);
    else if (typeof cell === 'object' && cell !== null) entry = this.textEntry(NESTED, JSON.stringify(cell));
    else if (spelling === undefined || typeof cell !== 'number') entry = this.plainEntry(cell);
    else entry = this.textEntry(SPELLED, spelling, 0, cell);
    this.point(row, entry);
  }

  /** Sets a cell of a text file. `settle` decides, once all are in, whether the column is numbers. */
  setText(row: number, text: Cell): void {
    const number = typeof text === 'string' ? plainNumeral(text) : Number.NaN;
    this.set(row, Number.isNaN(number) ? text || null : number);
  }

  /** Gives a row the cell that an earlier one has. */
  repeat(row: number, earlier: number): void {
    this.point(row, this.codes[earlier]);
  }

  /** Returns what copies a row of `source` to a row of this column. */
  copier(source: Column): (row: number, sourceRow: number) => void {
    const entries = new Int32Array(source.entryCount);
    this.style ??= source.style;
    return (row, sourceRow) => {
      const entry = source.entryOf(sourceRow);
      if (entry === ABSENT) return;
      entries[entry] ||= this.copyEntry(source, entry);
      this.point(row, entries[entry]);
    };
  }

  /**
   * Applies the rule for numbers to a whole column of a file. With `isUntyped`, as in CSV, the cells become numbers if
   * all can, unless `keepsText`.
   */
  settle(notation: Notation, isUntyped: boolean, keepsText = false): void {
    this.seal();
    if (!(this.kindSet & TEXT) && !(isUntyped && keepsText)) return;
    const hasFraction = this.numbers.subarray(0, this.entryCount).some((number) => number % 1 > 0 || number % 1 < 0);
    const found = numberStyleOf(this.textsOfKind(TEXT), hasFraction, notation);
    this.style = found?.style;
    if (!isUntyped) return;
    const staysText = !found || found.hasCodes || keepsText;
    const numberKind = staysText ? TEXT : found.isSpelled ? SPELLED : NUMBER;
    this.kindSet = 0;
    for (let entry = 1; entry < this.entryCount; entry++) {
      // A placeholder such as `NA` has no amount, and stays text.
      const amount = staysText && this.kinds[entry] === TEXT ? Number.NaN : this.amount(entry);
      if (!Number.isNaN(amount)) {
        this.setNumber(entry, amount);
        this.kinds[entry] = numberKind;
      }
      this.kindSet |= this.kinds[entry];
    }
  }

  /** The same cells, with the numbers that keep their spelling as text, except those that a text alone would not spell. */
  spelledAsText(): Column {
    if (!(this.kindSet & SPELLED)) return this;
    const kinds = this.kinds.map((kind, entry) =>
      kind === SPELLED && amountOf(this.text(entry)) === this.numbers[entry] ? TEXT : kind,
    );
    return Object.assign(new Column(), this, { kinds, kindSet: kinds.reduce((set, kind) => set | kind) });
  }

  /** Frees what only adding rows needs. */
  seal(): void {
    this.known = undefined;
    this.texts.forgetHashes();
  }

  private *textsOfKind(kind: number): Iterable<string> {
    for (let entry = 1; entry < this.entryCount; entry++) if (this.kinds[entry] === kind) yield this.text(entry);
  }

  private hasText(entry: number): boolean {
    return this.lengthOf(entry) > 0;
  }

  /** An entry with no text of its own is a plain numeral, which only its number holds, or else the empty text. */
  private text(entry: number): string {
    if (this.hasText(entry)) return this.texts.at(entry);
    return Number.isNaN(this.numbers[entry]) ? '' : String(this.numbers[entry]);
  }

  private point(row: number, entry: number): void {
    this.codes = withRoom(this.codes, row + 1);
    this.codes[row] = entry;
    this.size = row + 1;
  }

  private copyEntry(source: Column, entry: number): number {
    const kind = source.kinds[entry];
    if (!(kind & (TEXT | SPELLED | NESTED))) return this.plainEntry(source.value(entry) as Json);
    const number = kind === SPELLED ? source.numbers[entry] : undefined;
    return this.textEntry(kind, source.hasText(entry) ? source.texts : source.text(entry), entry, number);
  }

  private plainEntry(value: Json): number {
    let entry = this.known?.get(value);
    if (entry !== undefined) return entry;
    const isNumber = typeof value === 'number';
    entry = this.addEntry(isNumber ? NUMBER : value === '' ? TEXT : value === null ? NULL : value ? TRUE : FALSE);
    // `known` takes -0 for 0, so the entry that they share holds 0.
    if (isNumber || value === '') this.setNumber(entry, isNumber ? value + 0 : Number.NaN);
    this.known?.set(value, entry);
    return entry;
  }

  private textEntry(kind: number, source: string | Texts, index = 0, number?: number): number {
    if (source === '') return this.plainEntry(source);
    const equal = this.known ? this.texts.find(source, index) : -1;
    if (equal >= 0 && this.kinds[equal] === kind && (number === undefined || number === this.numbers[equal]))
      return equal;
    const entry = this.addEntry(kind);
    this.texts.padTo(entry);
    this.texts.push(source, index);
    if (number !== undefined) this.setNumber(entry, number);
    return entry;
  }

  private setNumber(entry: number, number: number): void {
    this.numbers = withRoom(this.numbers, entry + 1);
    this.numbers[entry] = number;
  }

  private addEntry(kind: number): number {
    const entry = this.entryCount++;
    if (this.known && isUnshared(entry, this.size)) this.seal();
    this.kinds = withRoom(this.kinds, entry + 1);
    this.kinds[entry] = kind;
    this.kindSet |= kind;
    return entry;
  }
}
