// A workbook is a zip archive of XML parts.

import { setImmediate } from 'node:timers/promises';
import { unzipSync } from 'fflate';
import { SaxesParser } from 'saxes';
import { formatCount } from '../../../core/counts.ts';
import { InputError, limitError } from '../../../core/errors.ts';
import { checkMemory } from '../../../core/memory.ts';

export const WORKBOOK_PART = 'xl/workbook.xml';

const MOST_UNPACKED_BYTES = 500_000_000;
/** A sheet's rows and strings take up to about this many times their XML of the heap. */
const HEAP_PER_XML_BYTE = 4;
const CHUNK_BYTES = 65_536;

/** Elements are named without their namespace prefix. */
export interface XmlVisitor {
  open(element: string, attributes: Record<string, string>): void;
  text?(text: string): void;
  close?(element: string): void;
  /** Asked now and then, to end the parse early. */
  isDone?(): boolean;
}

export const localName = (name: string) => name.slice(name.indexOf(':') + 1);

/** The names of parts ignore case, and some writers on Windows use backslashes. */
const partKey = (name: string) => name.toLowerCase().replaceAll('\\', '/');

export class Archive {
  /** Throws unless the bytes are a workbook within the limits. */
  constructor(
    readonly name: string,
    private readonly bytes: Uint8Array,
    maxBytes = Infinity,
  ) {
    const limit = Math.min(maxBytes, MOST_UNPACKED_BYTES);
    let total = 0;
    let isWorkbook = false;
    // Nothing is unpacked here. Later, each part is unpacked into a buffer of its declared size, and no more.
    unzipSync(bytes, {
      filter(part) {
        if (/\.(xml|rels)$/i.test(part.name)) total += Math.max(part.size, part.originalSize);
        isWorkbook ||= partKey(part.name) === WORKBOOK_PART;
        return false;
      },
    });
    if (!isWorkbook) {
      throw new InputError(`${name} is a zip archive but not an xlsx workbook. Unzip it, or save it as xlsx or CSV.`);
    }
    if (total > limit) {
      throw limitError(`${name} unpacks to over the limit of ${formatCount(limit)} bytes. Save it as CSV.`);
    }
    checkMemory(name, { objects: total * HEAP_PER_XML_BYTE });
  }

  /** Parses a part in chunks, between which signals are handled. A part that is absent counts as empty. */
  async parse(path: string, visitor: XmlVisitor): Promise<void> {
    const isWanted = (name: string) => /\.(xml|rels)$/i.test(name) && partKey(name) === partKey(path);
    const [xml] = Object.values(unzipSync(this.bytes, { filter: ({ name }) => isWanted(name) }));
    if (!xml) return;
    const parser = new SaxesParser({ xmlns: false, fileName: path });
    parser.on('opentag', ({ name, attributes }) => visitor.open(localName(name), attributes));
    parser.on('closetag', ({ name }) => visitor.close?.(localName(name)));
    parser.on('text', (text) => visitor.text?.(text));
    parser.on('cdata', (text) => visitor.text?.(text));
    const decoder = new TextDecoder();
    for (let start = 0; start < xml.length; start += CHUNK_BYTES) {
      parser.write(decoder.decode(xml.subarray(start, start + CHUNK_BYTES), { stream: true }));
      if (visitor.isDone?.()) return;
      checkMemory(this.name);
      await setImmediate();
    }
    parser.close();
  }
}
