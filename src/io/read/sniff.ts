import { InputError, show } from '../../core/errors.ts';
import { type Message, msg, setting } from '../../core/message.ts';
import type { Input } from './input.ts';

export type Family = 'csv' | 'json' | 'xlsx' | 'parquet' | 'shapefile' | 'geopackage' | 'flatgeobuf' | 'kml' | 'gpx';

const CONVERT = 'Export it as CSV or GeoJSON';

/** Files that people bring and that can't be read, by their first bytes in hex. */
const REFUSED: [magic: string, what: string, cure: string][] = [
  ['d0cf11e0', 'an old .xls workbook, or one with a password', 'Save it as .xlsx or CSV, with no password'],
  ['255044462d', 'a PDF', 'Get its data as CSV'],
  ['28b52ffd', 'compressed with zstd', 'Unpack it first'],
  ['fd377a585a', 'compressed with xz', 'Unpack it first'],
  ['425a6839314159', 'compressed with bzip2', 'Unpack it first'],
  ['377abcaf', 'a 7z archive', 'Unpack it first'],
];

/** An object's first key, or an array's first element. `[id],[lat]` and `{guid},1,2` start CSV files. */
const JSON_START = /^(\{\s*("|\}|$)|\[\s*([[\]{"]|$|null\b|-?\d[-+.\deE]*\s*[,\]]))/;
const WRAPPED_JSON = /^((```|\/\/|\/\*|#).*[\r\n]+)+[[\s]*\{\s*"/;
const XML_COMMENT = /<!--.*?-->/gs;
/** The first element, after any declaration or document type. Some KML lacks its outermost element. */
const XML_ROOT = /^\s*(?:<[?!][^<]*)*<(?:\w+:)?(kml|gpx|Document|Folder|Placemark)[\s>/]/;
const SHAPEFILE_PART = /\.(dbf|shx|sbn|sbx|prj|cpg)$/i;
const RECORD_SEPARATOR = '\x1e';
const WIDE_MARK = /^(\xff\xfe|\xfe\xff|\0\0\xfe\xff)/;
const WIDE_ASCII = /^\0?([ -~]\0){4}/;

/** Text may hold the odd zero byte, and GPS loggers pad cells with them. Binary data is full of control codes. */
function isBinary(head: Buffer): boolean {
  const unpadded = Buffer.from(head.toString('latin1').replace(/(?<=[ -~])\0+(?=[,\r\n])/g, ''), 'latin1');
  const controls = unpadded.filter((byte) => byte < 9 || (byte > 13 && byte < 28)).length;
  return controls > 2 + unpadded.length / 50;
}

/** Tells the format from the content. `encodingGiven` vouches that zero bytes are part of text. */
export function sniff({ head, name, member }: Input, encodingGiven: boolean): Family {
  const refusal = (what: string, cure: Message) =>
    new InputError(
      member
        ? msg`${show(member.path)} in ${name} is ${what}. Unpack the archive. ${cure}.`
        : msg`${name} is ${what}. ${cure}.`,
    );
  const bytes = head.toString('latin1');
  if (bytes.startsWith('PAR1')) return 'parquet';
  if (bytes.startsWith('SQLite format 3\0')) return 'geopackage';
  if (bytes.startsWith('fgb') && bytes.startsWith('fgb', 4) && head[3] < 9) return 'flatgeobuf';
  if (SHAPEFILE_PART.test(member?.path ?? name)) throw refusal('only a part of a shapefile', 'Name its .shp file');
  if (bytes.startsWith('\0\0\x27\x0a')) return 'shapefile';
  if (bytes.startsWith('PK\x03\x04')) {
    if (bytes.includes('opendocument')) throw refusal('an OpenDocument file', 'Save it as .xlsx or CSV');
    return 'xlsx';
  }
  const hex = head.toString('hex', 0, 16);
  const known = REFUSED.find(([magic]) => hex.startsWith(magic));
  if (known) throw refusal(known[1], known[2]);
  if (bytes.startsWith('ustar', 257)) throw refusal('a tar archive', 'Unpack it, and name a file in it');
  if (isBinary(head) && !encodingGiven && !WIDE_MARK.test(bytes)) {
    const wide = WIDE_ASCII.test(bytes) && (head[0] === 0 ? 'utf-16be' : 'utf-16le');
    if (wide) throw refusal('UTF-16 with no byte-order mark', msg`Give ${setting({ encoding: wide })}`);
    throw refusal('not text, nor a binary format that can be read', CONVERT);
  }

  // Without its marks and zero bytes, the ASCII of any encoding reads the same.
  const text = bytes.replaceAll('\0', '').replace(/^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*/, '');
  const root = XML_ROOT.exec(text.replace(XML_COMMENT, ''))?.[1];
  if (root) return root === 'gpx' ? 'gpx' : 'kml';
  if (/^<(\?xml|!doctype|html)/i.test(text)) throw refusal('XML or HTML, and not KML or GPX', CONVERT);
  if (WRAPPED_JSON.test(text))
    throw refusal('JSON below a comment or a code fence', 'Delete the lines around the JSON');
  return text.startsWith(RECORD_SEPARATOR) || JSON_START.test(text) ? 'json' : 'csv';
}
