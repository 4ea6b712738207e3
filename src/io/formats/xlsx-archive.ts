import { unzipSync, zipSync } from 'fflate';
import { InputError } from '../../search/errors.ts';
import { LimitError } from '../limit-error.ts';
import { checkMemory } from '../memory.ts';

const MOST_UNPACKED_BYTES = 500_000_000;
/** A sheet is parsed in one call, which takes about this many times its XML of the heap. */
const HEAP_A_BYTE = 4;
/** Sheets are read into full rectangles, so one stray cell far away costs as much as a full sheet. */
const MOST_CELLS = 50_000_000;
const FILLED_CELL = /<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]+)(\d+)["'][^<>]*(?<!\/)>/g;
const ROW = /<(?:\w+:)?row\s[^<>]*?\br=["'](\d+)/g;

const isXml = (name: string) => /\.xml(\.rels)?$/.test(name);

function cellsSpanned(part: Uint8Array): number {
  const xml = Buffer.from(part.buffer, part.byteOffset, part.length).toString('latin1');
  let [width, height, lastRow] = [0, 0, 0];
  for (const [, letters, row] of xml.matchAll(FILLED_CELL)) {
    let column = 0;
    for (let i = 0; i < letters.length; i++) column = 26 * column + letters.charCodeAt(i) - 64;
    width = Math.max(width, column);
    height = Math.max(height, Number(row));
  }
  for (const [, row] of xml.matchAll(ROW)) lastRow = Math.max(lastRow, Number(row));
  return width * height + lastRow;
}

/** The workbook's XML as an uncompressed archive, known to be within the limits. */
export function checkedWorkbook(name: string, bytes: Uint8Array, maxBytes = Infinity): Buffer {
  const limit = Math.min(maxBytes, MOST_UNPACKED_BYTES);
  let total = 0;
  let isWorkbook = false;
  // Nothing is unpacked in this pass. The next unpacks each part into a buffer of its declared size, and no more.
  unzipSync(bytes, {
    filter(part) {
      if (isXml(part.name)) total += Math.max(part.size, part.originalSize);
      isWorkbook ||= part.name === 'xl/workbook.xml';
      return false;
    },
  });
  if (!isWorkbook) {
    throw new InputError(`${name} is a zip archive but not an xlsx workbook. Unzip it, or save it as xlsx or CSV.`);
  }
  if (total > limit) {
    throw new LimitError(`${name} unpacks to over the limit of ${limit.toLocaleString('en')} bytes. Save it as CSV.`);
  }
  checkMemory(name, total * HEAP_A_BYTE);
  const parts = unzipSync(bytes, { filter: (part) => isXml(part.name) });
  if (Object.values(parts).reduce((sum, part) => sum + cellsSpanned(part), 0) > MOST_CELLS) {
    throw new LimitError(
      `${name} spans over the limit of ${MOST_CELLS.toLocaleString('en')} cells. Delete stray cells far from the data, or save it as CSV.`,
    );
  }
  const stored = zipSync(parts, { level: 0 });
  return Buffer.from(stored.buffer, stored.byteOffset, stored.length);
}
