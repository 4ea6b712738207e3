// Finds the file to read in a zip archive, and unpacks it as a stream.

import { text } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { type Entry, fromBufferPromise, type ZipFile } from 'yauzl';
import { formatCount } from '../../core/counts.ts';
import { InputError, limitError, optionError, show } from '../../core/errors.ts';
import { type Message, msg, option } from '../../core/message.ts';
import { listNames } from '../../core/names.ts';
import type { Chunks } from './chunks.ts';
import type { TableOptions } from './reader.ts';

const MOST_UNPACKED_BYTES = 4_000_000_000;
const MOST_ENTRIES = 10_000;

/** Workbooks and other office documents are zip archives too. */
const OFFICE_PART = /^(\[Content_Types\]\.xml|mimetype|xl\/workbook\.xml|docProps\/app\.xml)$/;
/** Folders, and what macOS adds. */
const HIDDEN = /\/$|(^|\/)(__MACOSX\/|\.[^/]*$)/;
/** With .xls, so that its refusal names the format. */
const DATA = /\.([ct]sv|tab|txt|dat|(geo|nd)?json[ls]?|xlsx?|(geo)?parquet|shp|gpkg|fgb|km[lz]|gpx|topojson)(\.gz)?$/i;
/** Where an archive has several files, the first of these is read, like the first layer of one. */
const LAYER = /\.(shp|gpkg|fgb|km[lz]|gpx|topojson)$/i;
/** What a KMZ opens with. */
const KMZ_ROOT = 'doc.kml';
const MOST_LINKING_BYTES = 100_000;
const NOTICE = /(^|\/)(read_?me|licen[cs]e)[^/]*$/i;

export interface Unpacked {
  size: number;
  chunks(): Chunks;
}

export interface Member extends Unpacked {
  path: string;
  /** What is left of the `sheet` option, for a workbook or a JSON document in the archive. */
  sheet?: string;
  /** What stands before the name of such a sheet, where the archive holds other files too. */
  sheetPrefix: string;
  notes: Message[];
  /** All the files of the archive. */
  paths: string[];
  open(path: string): Unpacked;
}

const named = ({ fileName }: Entry) => ({ name: fileName });
const listOf = (entries: Entry[]) => listNames(entries.map(named));

function choicesAmong(files: Entry[]): Entry[] {
  const data = files.filter(({ fileName }) => DATA.test(fileName) && !NOTICE.test(fileName));
  return data.length > 0 ? data : files;
}

function choose(name: string, files: Entry[], wanted?: string): { entry: Entry; sheet?: string; others?: Entry[] } {
  const choices = choicesAmong(files);
  if (choices.length === 0)
    throw new InputError(`${name} is a zip archive with no files. Check that it is the right one.`);
  if (wanted !== undefined) {
    const path = wanted.toLowerCase();
    const outer = files.find(({ fileName }) => `${path}/`.startsWith(`${fileName.toLowerCase()}/`));
    if (outer) return { entry: outer, sheet: wanted.slice(outer.fileName.length + 1) || undefined };
    const ending = files.filter(({ fileName }) => fileName.toLowerCase().endsWith(`/${path}`));
    if (ending.length === 1) return { entry: ending[0] };
    // A shapefile goes by its name alone, as a layer does.
    const layers = choices.filter(({ fileName }) => `/${fileName.toLowerCase()}`.endsWith(`/${path}.shp`));
    if (layers.length === 1) return { entry: layers[0] };
  }
  if (choices.length === 1) return { entry: choices[0], sheet: wanted };
  const numbered = choices[Number(wanted) - 1];
  if (numbered) return { entry: numbered };
  const layer = wanted === undefined && choices.find(({ fileName }) => LAYER.test(fileName));
  if (layer) return { entry: layer, others: choices.filter((entry) => entry !== layer) };
  const list = listOf(choices);
  const cure = msg`Choose one with ${option('sheet')}, by its name or its number from 1.`;
  if (wanted === undefined) throw new InputError(msg`${name} holds several files: ${list}. ${cure}`);
  throw optionError(msg`${name} has no one file ${show(wanted)} among ${list}. ${cure}`, 'sheet', wanted);
}

function damaged(name: string, error: unknown): InputError {
  if (error instanceof InputError) return error;
  const message = `Can't read ${name} as xlsx or zip (${(error as Error).message}). Copy it again, or unpack it.`;
  return new InputError(message, { cause: error });
}

function unpack(name: string, archive: ZipFile, entry: Entry, maxBytes = Infinity): Unpacked {
  const subject = `${show(entry.fileName)} in ${name}`;
  if (!entry.canDecodeFileData()) {
    throw new InputError(`${subject} has a password, or is packed by a method other than deflate. Unpack it first.`);
  }
  // yauzl fails a stream that runs past the size that its entry declares.
  const limit = Math.min(maxBytes, MOST_UNPACKED_BYTES);
  if (entry.uncompressedSize > limit) {
    throw limitError(`${subject} unpacks to over the limit of ${formatCount(limit)} bytes. Unpack and split it.`);
  }
  async function* chunks(): Chunks {
    try {
      let checksum = 0;
      for await (const chunk of await archive.openReadStreamPromise(entry)) {
        checksum = crc32(chunk, checksum);
        yield chunk;
      }
      if (checksum !== entry.crc32) throw new Error('its checksum is wrong');
    } catch (error) {
      throw damaged(name, error);
    }
  }
  return { size: entry.uncompressedSize, chunks };
}

/** The file to read, or undefined if the archive is itself one document. */
export async function openZip(
  name: string,
  bytes: Buffer,
  options: TableOptions,
  offer: (files: { name: string }[], chosen?: { name: string }) => void,
): Promise<Member | undefined> {
  const entries: Entry[] = [];
  const archive = await fromBufferPromise(bytes).catch((error) => Promise.reject(damaged(name, error)));
  if (archive.entryCount > MOST_ENTRIES) {
    throw limitError(`${name} holds over ${formatCount(MOST_ENTRIES)} files. Unpack it, and name one of them.`);
  }
  try {
    for await (const entry of archive.eachEntry()) entries.push(entry);
  } catch (error) {
    throw damaged(name, error);
  }
  if (entries.some(({ fileName }) => OFFICE_PART.test(fileName))) return undefined;

  const open = (entry: Entry) => unpack(name, archive, entry, options.maxBytes);

  // GDAL puts each layer of a KMZ in a file of its own, to which the root only links.
  const root = entries.find(({ fileName }) => fileName === KMZ_ROOT);
  const mayOnlyLink =
    root &&
    root.uncompressedSize < MOST_LINKING_BYTES &&
    entries.some((entry) => entry !== root && /\.kml$/i.test(entry.fileName));
  const onlyLinks = mayOnlyLink && !(await text(open(root).chunks())).includes('Placemark');
  const files = entries.filter((entry) => !HIDDEN.test(entry.fileName) && !(onlyLinks && entry === root));
  const offered = choicesAmong(files).map(named);
  offer(offered);
  const { entry, sheet, others } = choose(name, files, options.sheet);
  offer(offered, named(entry));
  const isObvious = entry === root || entry.fileName === name;
  const read = `Read the file ${show(entry.fileName)} of ${name}.`;
  const paths = entries.map(({ fileName }) => fileName);
  return {
    ...open(entry),
    path: entry.fileName,
    sheet,
    sheetPrefix: sheet === options.sheet && !others ? '' : `${entry.fileName}/`,
    notes: others ? [msg`${read} Use ${option('sheet')} for ${listOf(others)}.`] : isObvious ? [] : [read],
    paths,
    open: (path) => open(entries[paths.indexOf(path)]),
  };
}
