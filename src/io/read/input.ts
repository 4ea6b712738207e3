import { type FileHandle, open, readdir, unlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { formatCount } from '../../core/counts.ts';
import { InputError, limitError, show } from '../../core/errors.ts';
import { checkMemory } from '../../core/memory.ts';
import { type Message, word } from '../../core/message.ts';
import { type Chunks, peek, textsOf } from './chunks.ts';
import { decode } from './decode.ts';
import type { TableOptions } from './reader.ts';
import type { Member, Unpacked } from './zip.ts';

/** A path, `-` for standard input, a stream of bytes, or a file that messages call by another name. */
export type FileSource = string | { name: string; stream: Readable } | { name: string; path: string };

const CHUNK_BYTES = 256 * 1024;
const READ_BYTES = 4 * CHUNK_BYTES;
const HEAD_BYTES = 4096;
const MOST_BYTES_IN_MEMORY = 1024 ** 3;
const ZIP_START = /^504b(0304|0506)/;
const SHP = /(?<=\.)shp(\.gz)?$/i;

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file. Check the path',
  ENOTDIR: 'there is no such file. Check the path',
  EISDIR: 'it is a folder. Name a file in it',
  EACCES: 'permission is denied. Check who may read it',
  Z_BUF_ERROR: 'its gzip data is cut short. Copy or download it again',
  Z_DATA_ERROR: 'its gzip data is damaged. Copy or download it again',
};

function explain(error: unknown, name: string): unknown {
  const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ''];
  return cause ? new InputError(`Can't read ${name}: ${cause}.`, { cause: error }) : error;
}

async function namesIn(folder: string): Promise<string[]> {
  try {
    return await readdir(folder);
  } catch (error) {
    throw explain(error, folder);
  }
}

async function* gunzip(chunks: Chunks): Chunks {
  const { createGunzip } = await import('node:zlib');
  const inflated = createGunzip({ chunkSize: CHUNK_BYTES });
  // A failure on either side destroys `inflated`, and so reaches its reader.
  pipeline(Readable.from(chunks, { highWaterMark: 1 }), inflated).catch(() => {});
  yield* inflated;
}

/** The bytes of a source after gunzip, or of the file in a zip archive. They can be read once, or any number of times after `allowRereading`. */
export class Input {
  readonly name: string;
  gzipped = false;
  /** The first few kilobytes. */
  head: Buffer = Buffer.alloc(0);
  /** May change while reading, because text that starts as ASCII settles nothing. */
  encoding = 'UTF-8';
  /** Grows while reading, so share the array with the table. */
  readonly notes: string[] = [];
  /** The file that is read, where the source is a zip archive. */
  member?: Member;

  readonly #options: TableOptions;
  /** Gives the bytes of a source that is held in memory. */
  #held?: () => Chunks;
  readonly #cleanups: (() => unknown)[] = [];
  #path?: string;
  #stream?: Readable;
  #file?: FileHandle;
  /** Known only for a regular file and for what is held in memory, which are also what can be read again. */
  #size?: number;
  #position = 0;
  #unread?: Chunks;

  private constructor(name: string, options: TableOptions) {
    this.name = name;
    this.#options = options;
  }

  static async open(source: FileSource, options: TableOptions = {}): Promise<Input> {
    const from = source === '-' ? { name: 'standard input', stream: process.stdin } : source;
    const input = new Input(typeof from === 'string' ? from : from.name, options);
    try {
      if (typeof from === 'string') await input.#openFile(from);
      else if ('path' in from) await input.#openFile(from.path);
      else input.#stream = from.stream;
      [input.head, input.#unread] = await peek(input.#content(), HEAD_BYTES);
      if (input.#isZip()) await input.#openArchive(options.sheet);
      // Portals zip a KMZ, which is a zip archive itself.
      if (input.#isZip() && /\.kmz$/i.test(input.member?.path ?? '')) await input.#openArchive(input.member?.sheet);
      return input;
    } catch (error) {
      await input.close();
      throw explain(error, input.name);
    }
  }

  note(...notes: Message[]): void {
    for (const note of notes) this.notes.push(word(note, this.#options.wording));
  }

  /** Tells the caller which sheets or layers there are, by the names that `sheet` takes. */
  offerSheets(sheets: { name: string }[], chosen?: { name: string }): void {
    const nameOf = ({ name }: { name: string }) => (this.member?.sheetPrefix ?? '') + name;
    this.#options.onSheets?.(sheets.map(nameOf), chosen && nameOf(chosen));
  }

  /** The path of a file that can be read where it lies, with nothing to unpack. */
  get plainPath(): string | undefined {
    const isWithinLimit = (this.#size ?? Number.NaN) <= (this.#options.maxBytes ?? Infinity);
    return isWithinLimit && !this.gzipped && !this.#held ? this.#path : undefined;
  }

  /** Another file of a shapefile, by its extension in any letter case. It is closed with this one. */
  async sibling(extension: string): Promise<Input | undefined> {
    const { member } = this;
    const own = member?.path ?? this.#path;
    if (own === undefined || !SHP.test(own)) return undefined;
    const stem = (member ? own : basename(own)).replace(SHP, '');
    const isWanted = (name: string) => name.toLowerCase().replace(/\.gz$/, '') === stem.toLowerCase() + extension;
    const names = member?.paths ?? (await namesIn(dirname(own)));
    const found = names.filter(isWanted);
    const name = found.find((other) => other.startsWith(stem)) ?? found[0];
    if (name === undefined) return undefined;
    const options = { maxBytes: this.#options.maxBytes };
    const sibling = member
      ? new Input(`${show(name)} in ${this.name}`, options)
      : await Input.open(join(dirname(own), name), options);
    if (member) sibling.#hold(member.open(name));
    this.onClose(() => sibling.close());
    return sibling;
  }

  /** The bytes as they are read. */
  chunks(): Chunks {
    return this.#take();
  }

  /**
   * The text as valid UTF-8, without its byte-order mark. No character is split between chunks.
   *
   * @param declared The encoding that the file names, which the option overrules.
   */
  utf8(declared?: string): Chunks {
    return decode(this.#take(), this, this.#options.encoding ?? declared);
  }

  /** The same, decoded. */
  text(declared?: string): AsyncGenerator<string> {
    return textsOf(this.utf8(declared));
  }

  /** The whole content, for formats that can't be streamed. */
  async bytes(limit = MOST_BYTES_IN_MEMORY): Promise<Buffer> {
    const known = this.gzipped ? 0 : (this.#size ?? 0);
    const most = Math.min(limit, this.#options.maxBytes ?? Infinity);
    if (known > most) throw this.#tooLarge(most);
    const checkRoom = (arrays: number) => checkMemory(this.name, { arrays }, 'Split it');
    // The chunks are held while they are joined.
    checkRoom(2 * known);
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of this.#bounded(this.#take(), limit)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > known) checkRoom(size);
    }
    return Buffer.concat(chunks);
  }

  /** Call before the first read. A stream is copied to a temporary file with no name, which can't outlive the process. */
  async allowRereading(): Promise<void> {
    if (this.#size !== undefined) return;
    const path = join(tmpdir(), `nearmost-${crypto.randomUUID()}`);
    let copy: FileHandle | undefined;
    try {
      copy = await open(path, 'wx+', 0o600);
      await unlink(path);
      await writeFile(copy, this.#take());
    } catch (error) {
      await copy?.close();
      const { code, syscall } = error as NodeJS.ErrnoException;
      if (syscall === undefined || syscall === 'read') throw error;
      const cure = 'Save it as a file and name that, or set TMPDIR to a folder with room';
      throw new InputError(`Can't keep a copy of ${this.name} in ${tmpdir()} (${code}). ${cure}.`, { cause: error });
    }
    await this.#file?.close();
    this.#file = copy;
    this.#size = (await copy.stat()).size;
  }

  get canReread(): boolean {
    return this.#size !== undefined;
  }

  progress(): number | undefined {
    return this.#size ? Math.min(1, this.#position / this.#size) : undefined;
  }

  /** What was added last is done first. */
  onClose(cleanup: () => unknown): void {
    this.#cleanups.unshift(cleanup);
  }

  async close(): Promise<void> {
    for (const cleanup of this.#cleanups.splice(0)) await cleanup();
    this.#stream?.destroy();
    await this.#file?.close();
  }

  async #openFile(path: string): Promise<void> {
    this.#file = await open(path);
    const stats = await this.#file.stat();
    this.#size = stats.isFile() ? stats.size : undefined;
    if (stats.isFile()) this.#path = path;
  }

  #isZip(): boolean {
    return ZIP_START.test(this.head.toString('hex', 0, 4));
  }

  #hold({ size, chunks }: Unpacked): void {
    this.#size = size;
    this.#held = chunks;
  }

  /** A zip archive lists its files at its end, so it is held whole. The file in it is unpacked as it is read. */
  async #openArchive(sheet?: string): Promise<void> {
    const [{ openZip }, bytes] = await Promise.all([import('./zip.ts'), this.bytes()]);
    const member = await openZip(this.name, bytes, { ...this.#options, sheet }, (files, chosen) =>
      this.offerSheets(files, chosen),
    );
    async function* whole(): Chunks {
      yield bytes;
    }
    this.#hold(member ?? { size: bytes.length, chunks: whole });
    if (!member) return;
    this.member = { ...member, sheetPrefix: (this.member?.sheetPrefix ?? '') + member.sheetPrefix };
    this.note(...member.notes);
    [this.head, this.#unread] = await peek(this.#content(), HEAD_BYTES);
  }

  #take(): Chunks {
    const unread = this.#unread;
    this.#unread = undefined;
    if (!unread && this.#size === undefined) throw new Error(`${this.name} was read twice without allowRereading.`);
    return unread ?? this.#content();
  }

  async *#content(): Chunks {
    try {
      const [magic, raw] = await peek(this.#raw(), 2);
      const gzipped = magic[0] === 0x1f && magic[1] === 0x8b;
      this.gzipped ||= gzipped;
      yield* this.#bounded(gzipped ? gunzip(raw) : raw, this.#options.maxBytes ?? Infinity);
    } catch (error) {
      throw explain(error, this.name);
    }
  }

  async *#raw(): Chunks {
    if (this.#held) {
      this.#position = 0;
      for await (const chunk of this.#held()) {
        // Readers expect chunks of a bounded size, and a file that is stored unpacked arrives as one.
        for (let start = 0; start < chunk.length; start += CHUNK_BYTES) {
          const part = chunk.subarray(start, start + CHUNK_BYTES);
          this.#position += part.length;
          yield part;
        }
      }
      return;
    }
    if (!this.#file) {
      for await (const chunk of this.#stream ?? []) yield Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk);
      return;
    }
    const file = this.#file;
    const isRegular = this.#size !== undefined;
    async function read(position: number): Promise<Buffer> {
      const length = isRegular && position > 0 ? READ_BYTES : CHUNK_BYTES;
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, isRegular ? position : null);
      return buffer.subarray(0, bytesRead);
    }
    let position = 0;
    for (let bytes = await read(0); bytes.length > 0; ) {
      // A pipe is never read ahead, since closing it would wait for that read.
      const ahead = isRegular ? read(position + bytes.length) : undefined;
      // A failure is thrown later, where this read is awaited.
      ahead?.catch(() => {});
      for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
        const part = bytes.subarray(start, start + CHUNK_BYTES);
        position += part.length;
        this.#position = position;
        yield part;
      }
      bytes = await (ahead ?? read(position));
    }
  }

  async *#bounded(chunks: Chunks, limit: number): Chunks {
    let total = 0;
    for await (const chunk of chunks) {
      total += chunk.length;
      if (total > limit) throw this.#tooLarge(limit);
      yield chunk;
    }
  }

  #tooLarge(limit: number): Error {
    return limitError(`${this.name} is over the limit of ${formatCount(limit)} bytes. Split it.`);
  }
}
