// A workbook as a stream of zip. Node's zlib packs each block of the sheet in another thread while the next is made.
import { promisify } from 'node:util';
import { constants, crc32, deflateRaw } from 'node:zlib';
import { Zip, ZipDeflate, type ZipInputFile } from 'fflate';
import { utf8 } from '../../../core/bytes.ts';
import type { OutputSpec } from '../format.ts';
import type { Summary } from './records.ts';
import { SheetWriter } from './sheet.ts';
import { sheetError } from './sheet-limits.ts';
import { SHEET_PATH, SPREADSHEET_XMLNS, STRINGS_PATH, WORKBOOK_PARTS, XML_START } from './workbook-parts.ts';

const DEFLATE = 8;
/** A zip counts bytes in 32 bits. */
const MOST_BYTES = 4e9;
const BLOCKS_AT_ONCE = 3;
/** A fixed time, so that the same rows give the same bytes. */
const MODIFIED = new Date(2000, 0, 1);

/** Blocks that end in a sync flush join into one stream. */
const pack = (xml: Uint8Array, isLast: boolean) =>
  promisify(deflateRaw)(xml, {
    level: 2,
    chunkSize: 2 ** 20,
    finishFlush: isLast ? constants.Z_FINISH : constants.Z_SYNC_FLUSH,
  });

export async function* xlsxBytes(spec: OutputSpec, total: Summary, blocks: AsyncIterable<Buffer>) {
  const ready: Uint8Array[] = [];
  const zip = new Zip((error, bytes) => {
    if (error) throw error;
    ready.push(bytes);
  });
  function startPart(path: string, xml: string): ZipDeflate {
    const part = Object.assign(new ZipDeflate(path), { mtime: MODIFIED });
    zip.add(part);
    part.push(utf8(XML_START + xml));
    return part;
  }
  for (const [path, xml] of Object.entries(WORKBOOK_PARTS)) startPart(path, xml).push(new Uint8Array(0), true);

  const entry: ZipInputFile = { filename: SHEET_PATH, size: 0, crc: 0, compression: DEFLATE, mtime: MODIFIED };
  zip.add(entry);
  // The zip holds these, packed, until the sheet has ended.
  const strings = startPart(STRINGS_PATH, `<sst xmlns="${SPREADSHEET_XMLNS}">`);
  const sheet = new SheetWriter(spec, total);
  let size = 0;
  const packing: Promise<Uint8Array<ArrayBuffer>>[] = [];
  function add(xml: Uint8Array, isLast = false): void {
    entry.size += xml.length;
    size += xml.length + sheet.shared.length;
    if (size > MOST_BYTES) throw sheetError('the sheet would be over 4 GB once unpacked');
    entry.crc = crc32(xml, entry.crc);
    packing.push(pack(xml, isLast));
    if (sheet.shared.length > 0) strings.push(sheet.shared.take());
  }

  add(sheet.head());
  for await (const block of blocks) {
    add(sheet.rows(block));
    for (const packed of packing.splice(0, packing.length - BLOCKS_AT_ONCE)) entry.ondata?.(null, await packed, false);
    yield* ready.splice(0);
  }
  add(sheet.tail, true);
  for (const packed of packing) entry.ondata?.(null, await packed, packed === packing.at(-1));
  strings.push(utf8('</sst>'), true);
  zip.end();
  yield* ready;
}
