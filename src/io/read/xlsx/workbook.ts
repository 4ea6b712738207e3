// What the sheets of a workbook share: their list, the calendar, the cell formats and the strings.
import { posix } from 'node:path';
import { getFormatFromId } from 'numfmt';
import { type Archive, localName, WORKBOOK_PART } from './archive.ts';
import { isCodeFormat } from './codes.ts';
import { type DateFormat, dateFormatOf } from './dates.ts';

export interface Sheet {
  name: string;
  path: string;
  isHidden: boolean;
}

export interface Workbook {
  archive: Archive;
  /** In the order of their tabs. A chart's sheet has no rows. */
  sheets: Sheet[];
  is1904: boolean;
  /** By a cell's style number. */
  dateFormats: (DateFormat | undefined)[];
  codeFormats: (string | undefined)[];
  strings: string[];
}

/** Gathers the text of a cell or a shared string, which may come in several runs. */
export class CellText {
  #text = '';
  #run = '';
  #isValue = false;
  /** Japanese text carries its pronunciation, which is no part of it. */
  #isPhonetic = false;

  open(element: string): void {
    if (element === 'rPh') this.#isPhonetic = true;
    this.#isValue = element === 'v' || (element === 't' && !this.#isPhonetic);
  }

  add(text: string): void {
    if (this.#isValue) this.#run += text;
  }

  close(element: string): void {
    if (element === 'rPh') this.#isPhonetic = false;
    this.#isValue = false;
    this.#text += unescaped(this.#run);
    this.#run = '';
  }

  take(): string {
    const text = this.#text;
    this.#text = '';
    return text;
  }
}

/** Characters that XML can't hold are written as in `_x000D_`. An escape never spans two runs of text. */
function unescaped(run: string): string {
  if (!run.includes('_x')) return run;
  return run.replace(/_x([\dA-Fa-f]{4})_/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
}

/** The paths of the workbook's parts, by their id and by their kind, such as `styles`. */
async function readRelationships(archive: Archive) {
  const byId = new Map<string, string>();
  const byKind = new Map<string, string>();
  await archive.parse('xl/_rels/workbook.xml.rels', {
    open(element, { Id, Type, Target }) {
      if (element !== 'Relationship') return;
      const path = posix.resolve('/xl', Target).slice(1);
      byId.set(Id, path);
      byKind.set(posix.basename(Type), path);
    },
  });
  return { byId, byKind };
}

/** By a cell's style number, the pattern of its format. */
async function readFormats(archive: Archive, path = 'xl/styles.xml'): Promise<string[]> {
  const patterns = new Map<string, string>();
  const ids: string[] = [];
  // Named styles and conditional formats hold the same elements, under other parents.
  const parents: string[] = [];
  await archive.parse(path, {
    open(element, { numFmtId = '0', formatCode }) {
      if (element === 'numFmt' && parents.at(-1) === 'numFmts') patterns.set(numFmtId, formatCode);
      if (element === 'xf' && parents.at(-1) === 'cellXfs') ids.push(numFmtId);
      parents.push(element);
    },
    close: () => parents.pop(),
  });
  return ids.map((id) => patterns.get(id) ?? getFormatFromId(Number(id)));
}

async function readStrings(archive: Archive, path = 'xl/sharedStrings.xml'): Promise<string[]> {
  const strings: string[] = [];
  const content = new CellText();
  await archive.parse(path, {
    open: (element) => content.open(element),
    text: (text) => content.add(text),
    close(element) {
      content.close(element);
      if (element === 'si') strings.push(content.take());
    },
  });
  return strings;
}

export async function readWorkbook(archive: Archive): Promise<Workbook> {
  const { byId, byKind } = await readRelationships(archive);
  const sheets: Sheet[] = [];
  let is1904 = false;
  await archive.parse(WORKBOOK_PART, {
    open(element, attributes) {
      const { name, state = 'visible', date1904 } = attributes;
      if (element === 'workbookPr') is1904 ||= date1904 === '1' || date1904 === 'true';
      if (element !== 'sheet') return;
      const [, id = ''] = Object.entries(attributes).find(([key]) => localName(key) === 'id') ?? [];
      sheets.push({ name, path: byId.get(id) ?? '', isHidden: state !== 'visible' });
    },
  });
  const formats = await readFormats(archive, byKind.get('styles'));
  const dateFormats = formats.map(dateFormatOf);
  const codeFormats = formats.map((pattern) => (isCodeFormat(pattern) ? pattern : undefined));
  return {
    archive,
    sheets,
    is1904,
    dateFormats,
    codeFormats,
    strings: await readStrings(archive, byKind.get('sharedStrings')),
  };
}
