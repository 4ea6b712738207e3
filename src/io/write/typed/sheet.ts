// The XML of a sheet. Nearly all text is written inline, so that no table of strings has to be held.
import { asciiExcept, Bytes, utf8 } from '../../../core/bytes.ts';
import type { OutputSpec } from '../format.ts';
import { hasTwoSpellings, RecordReader, Seen, type Summary, Tag } from './records.ts';
import { headingsOf, LONG_INTEGER, SHEET_LIMITS } from './sheet-limits.ts';
import { MILLISECONDS_PER_DAY, timeOf } from './times.ts';
import { SPREADSHEET_XMLNS, type Style, styleIndex, XML_START } from './workbook-parts.ts';

const SPACE = 0x20;
const PLAIN = asciiExcept(/[&<>_\p{Cc}]/u);
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that XML forbids.
const SPECIAL = /[&<>\r\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '\r': '&#13;' };
/** Within what a reader would take for an escape, such as `_x0041_`. */
const INSIDE_ESCAPE = /(?<=_)(?=x[\da-f]{1,4}[_\p{C}])/iu;
/** By default, a longer integer is shown as 1.23457E+11. */
const LONGEST_SHOWN = 1e11;
const DAYS_BEFORE_1970 = 25_569;
/** Spreadsheets disagree on the days before this one. */
const FIRST_DATE = Date.UTC(1900, 2, 1);
const TIMES = Seen.DATE | Seen.TIME | Seen.TIMESTAMP;
const WIDTH = { least: 12, most: 50, margin: 2 };

/** Constant XML, which is copied faster than it is spelled out. */
const fragment = (xml: string) => new DataView(utf8(xml).buffer);
const NUMBER_START = fragment('"><v>');
const NUMBER_END = fragment('</v></c>');
const TEXT_START = fragment('" t="inlineStr"><is><t>');
const TEXT_END = fragment('</t></is></c>');

const escapeMark = (mark: string) =>
  ENTITIES[mark] ?? `_x${mark.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`;

const runXml = (run: string) => `<t xml:space="preserve">${run.replace(SPECIAL, escapeMark)}</t>`;

const lettersOf = (column: number): string =>
  (column < 26 ? '' : lettersOf(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26));

export class SheetWriter {
  readonly tail = utf8('</sheetData></worksheet>');
  /** The XML of shared strings, for the caller to take. */
  readonly shared = new Bytes();
  private sharedCount = 0;
  private readonly bytes = new Bytes();
  /** By column, a cell's XML up to the number of its row. */
  private readonly starts: DataView[];
  /** By column, whether its numerals are text, as `10001` is beside `00501`. */
  private readonly holdsCodes: boolean[];
  private readonly rowNumber = new Bytes();
  private row = 0;

  constructor(
    private readonly spec: OutputSpec,
    private readonly total: Summary,
  ) {
    this.starts = spec.columns.map((_, column) => fragment(`<c r="${lettersOf(column)}`));
    this.holdsCodes = total.seen.map(
      (seen, column) =>
        spec.types?.[column] === 'untyped' && ((seen & (Seen.CODE | Seen.LONG_INTEGER)) !== 0 || hasTwoSpellings(seen)),
    );
  }

  /** Up to the end of the header, which stays in view. */
  head(): Uint8Array {
    const { rows, widths, seen } = this.total;
    const headings = headingsOf(this.spec);
    const columns = headings.map(({ length }, at) => {
      const longest = Math.max(
        length,
        widths[at],
        seen[at] & Seen.LONG_INTEGER ? SHEET_LIMITS.digits + 2 : WIDTH.least,
      );
      return `<col min="${at + 1}" max="${at + 1}" width="${Math.min(longest + WIDTH.margin, WIDTH.most)}" customWidth="1"/>`;
    });
    this.bytes.text(
      `${XML_START}<worksheet xmlns="${SPREADSHEET_XMLNS}"><dimension ref="A1:${lettersOf(headings.length - 1)}${rows + 1}"/>` +
        '<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>' +
        `</sheetView></sheetViews><cols>${columns.join('')}</cols><sheetData>`,
    );
    this.startRow();
    for (const [column, heading] of headings.entries()) {
      this.startCell(column, 'heading');
      this.text(heading);
    }
    this.bytes.ascii('</row>');
    return this.bytes.take();
  }

  rows(records: Buffer): Uint8Array {
    for (const cells = new RecordReader(records); !cells.isDone; ) {
      this.startRow();
      for (let column = 0; column < this.starts.length; column++) this.cell(cells, column);
      this.bytes.ascii('</row>');
    }
    return this.bytes.take();
  }

  private cell(cells: RecordReader, column: number): void {
    const tag = cells.next();
    if (tag === Tag.NULL) return;
    const { number } = cells;
    const seen = this.total.seen[column];
    if (tag <= Tag.TRUE && (seen === Seen.BOOLEAN || this.spec.types?.[column] !== 'untyped')) {
      this.startCell(column);
      this.bytes.ascii(`" t="b"><v>${tag === Tag.TRUE ? 1 : 0}</v></c>`);
    } else if ((tag === Tag.NUMBER || tag === Tag.SPELLED) && !this.holdsCodes[column] && fitsSheet(number)) {
      const isWhole = Number.isSafeInteger(number);
      const style = seen & Seen.POINT_ZERO ? 'pointZero' : Math.abs(number) >= LONGEST_SHOWN ? 'integer' : undefined;
      this.number(column, number, isWhole ? style : undefined);
    } else if (!(seen & TIMES && this.time(column, cells.text(tag)))) {
      this.startCell(column);
      if (tag < Tag.SPELLED || !this.plainText(cells)) this.text(cells.text(tag));
    }
  }

  private startRow(): void {
    const { bytes, rowNumber } = this;
    rowNumber.length = 0;
    rowNumber.number(++this.row);
    bytes.ascii('<row r="');
    bytes.copy(rowNumber.view, 0, rowNumber.length);
    bytes.ascii('">');
  }

  /** Leaves its last attribute open. */
  private startCell(column: number, style?: Style): void {
    this.put(this.starts[column]);
    this.bytes.copy(this.rowNumber.view, 0, this.rowNumber.length);
    if (style) this.bytes.ascii(`" s="${styleIndex(style)}`);
  }

  private number(column: number, number: number, style?: Style): void {
    this.startCell(column, style);
    this.put(NUMBER_START);
    this.bytes.number(number);
    this.put(NUMBER_END);
  }

  /** Writes a date or a time if a sheet can hold it, which has no zones and nothing below a millisecond. Says whether it did. */
  private time(column: number, text: string): boolean {
    const time = timeOf(text);
    if (!time || !(time.kind & TIMES) || time.nanoseconds > 0 || time.milliseconds < FIRST_DATE) return false;
    const { kind, milliseconds } = time;
    const days = milliseconds / MILLISECONDS_PER_DAY + (kind === Seen.TIME ? 0 : DAYS_BEFORE_1970);
    const clock = kind === Seen.TIME ? 'time' : 'timestamp';
    this.number(column, days, kind === Seen.DATE ? 'date' : milliseconds % 1000 === 0 ? clock : `${clock}Fraction`);
    return true;
  }

  /** Copies text that needs no escape. Says whether it did. */
  private plainText({ bytes, view, from, to }: RecordReader): boolean {
    if (bytes[from] === SPACE || bytes[to - 1] === SPACE) return false;
    // 0xef starts U+FFFE and U+FFFF, which XML forbids.
    for (let at = from; at < to; at++) if (bytes[at] < 0x80 ? PLAIN[bytes[at]] === 0 : bytes[at] === 0xef) return false;
    this.put(TEXT_START);
    this.bytes.copy(view, from, to);
    this.put(TEXT_END);
    return true;
  }

  /**
   * Text that looks like an escape is cut into runs, since escaping its `_` would do for Excel, but not for GDAL. That
   * reads all the runs only of a shared string.
   */
  private text(text: string): void {
    const runs = (text.includes('_') ? text.split(INSIDE_ESCAPE) : [text]).map(runXml);
    if (runs.length === 1) this.bytes.text(`" t="inlineStr"><is>${runs[0]}</is></c>`);
    else {
      this.shared.text(`<si><r>${runs.join('</r><r>')}</r></si>`);
      this.bytes.ascii(`" t="s"><v>${this.sharedCount++}</v></c>`);
    }
  }

  private put(xml: DataView): void {
    this.bytes.copy(xml, 0, xml.byteLength);
  }
}

function fitsSheet(number: number): boolean {
  return Number.isSafeInteger(number) ? Math.abs(number) < LONG_INTEGER : Number.isFinite(number);
}
