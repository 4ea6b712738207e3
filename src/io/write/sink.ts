// Where bytes go: a stream, or a file that is replaced only once it is whole.
import { isAscii } from 'node:buffer';
import { createReadStream, rmSync, writeFileSync } from 'node:fs';
import { access, constants, type FileHandle, open, realpath, rename, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Writable } from 'node:stream';
import { getSystemErrorMap } from 'node:util';
import { InputError } from '../../core/errors.ts';
import { overwrite } from './overwrite.ts';
import { syncFolder } from './sync-folder.ts';

export interface Sink {
  /** Where it writes, if in a folder. Temporary files as large as the output belong there too. */
  readonly folder?: string;
  /** Resolves when there is room for more. Call it once at a time. */
  write(bytes: Uint8Array): Promise<void>;
  /** All was written. */
  commit(): Promise<void>;
  /** Takes back what can be taken back. Does nothing after `commit`. */
  discard(): Promise<void>;
}

/** The stream stays open, for its owner to end. */
export function streamSink(stream: Writable): Sink {
  return {
    write: (bytes) => new Promise((resolve, reject) => stream.write(bytes, (e) => (e ? reject(e) : resolve()))),
    commit: async () => {},
    discard: async () => {},
  };
}

interface SinkOptions {
  /** A file that turns out to hold more than ASCII starts with a byte-order mark, without which Excel garbles it. */
  markUtf8?: boolean;
  /** `commit` waits until the file and its name are on disk. */
  durable?: boolean;
}

const READ_ONLY = ['EACCES', 'EPERM', 'EROFS'];
/** A mount point, a file of another owner in /tmp, and on Windows a file that is open, can be written but not replaced. */
const IRREPLACEABLE = [...READ_ONLY, 'EBUSY', 'EXDEV'];
const BYTE_ORDER_MARK = Uint8Array.of(0xef, 0xbb, 0xbf);

export const tempName = () => `.nearmost-${process.pid}-${Math.random().toString(36).slice(2)}.tmp`;

/** A hidden file, removed even if the process exits in mid-write. */
class TempFile {
  private constructor(
    readonly path: string,
    readonly handle: FileHandle,
    private readonly remove: () => void,
  ) {}

  static async create(folder: string, mode: number | undefined): Promise<TempFile> {
    const path = join(folder, tempName());
    const remove = () => rmSync(path, { force: true });
    // First, because a signal may be handled between the file's creation and the next line.
    process.on('exit', remove);
    const handle = await open(path, 'wx', mode).catch((error) => {
      process.off('exit', remove);
      throw error;
    });
    // Some file systems keep no permissions, and refuse to be given any.
    if (mode !== undefined) await handle.chmod(mode).catch(() => {});
    return new TempFile(path, handle, remove);
  }

  async drop(): Promise<void> {
    await this.handle.close();
    this.remove();
    process.off('exit', this.remove);
  }
}

async function deviceSink(path: string): Promise<Sink> {
  const handle = await open(path, 'w');
  return { write: (bytes) => handle.writeFile(bytes), commit: () => handle.close(), discard: () => handle.close() };
}

async function replacingSink(path: string, { markUtf8, durable }: SinkOptions): Promise<Sink> {
  const existing = await stat(path).catch(() => undefined);
  if (existing && !existing.isFile()) return deviceSink(path);
  if (existing) await access(path, constants.W_OK);
  const target = existing ? await realpath(path) : path;
  const createTempFile = () =>
    TempFile.create(dirname(target), existing && existing.mode & 0o777).catch((error) => {
      // A file may be writable in a folder that is not, as when it is mounted into a container.
      if (existing && READ_ONLY.includes(error.code)) return TempFile.create(tmpdir(), 0o600);
      throw error;
    });
  let temp = await createTempFile();
  let awaitsMark = markUtf8;
  return {
    folder: dirname(temp.path),
    async write(bytes) {
      if (awaitsMark && !isAscii(bytes)) {
        awaitsMark = false;
        const unmarked = temp;
        temp = await createTempFile();
        try {
          await temp.handle.writeFile(BYTE_ORDER_MARK);
          for await (const earlier of createReadStream(unmarked.path)) await temp.handle.writeFile(earlier);
        } finally {
          await unmarked.drop();
        }
      }
      // A job lets the event loop turn only between pieces, which is too seldom for writes that wait for it.
      writeFileSync(temp.handle.fd, bytes);
    },
    async commit() {
      // Otherwise a crash could leave the new name on an empty file, with the old one gone.
      if (existing || durable) await temp.handle.datasync();
      await temp.handle.close();
      await rename(temp.path, target).catch((error) => {
        if (!existing || !IRREPLACEABLE.includes(error.code)) throw error;
        overwrite(target, temp.path);
      });
      if (durable) await syncFolder(dirname(target));
      await temp.drop();
    },
    discard: () => temp.drop(),
  };
}

/** Returns what throws a system's error on, in words for the user. */
export function explainWriting(file: string) {
  return (error: NodeJS.ErrnoException): never => {
    const cause = getSystemErrorMap().get(error.errno ?? 0)?.[1];
    throw cause ? new InputError(`Can't write ${file}: ${cause}. Choose another place for the output.`) : error;
  };
}

/** Writes a file all or nothing, through any link and with its old permissions. */
export async function fileSink(path: string, options: SinkOptions = {}): Promise<Sink> {
  const explain = explainWriting(path);
  const sink = await replacingSink(path, options).catch(explain);
  return {
    folder: sink.folder,
    write: (bytes) => sink.write(bytes).catch(explain),
    commit: () => sink.commit().catch(explain),
    discard: sink.discard,
  };
}
