// The files of a data folder. They are checked here, because LMDB crashes the process on a file that it can't open.
import { closeSync, constants, existsSync, openSync } from 'node:fs';
import { access, mkdir, open, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { constants as system } from 'node:os';
import { dirname, join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { Refusal } from '../../collection/errors.ts';
import { InputError } from '../../search/errors.ts';
import { isWhole } from './damage.ts';

const FORMAT = 'nearmost-store';
const VERSION = 1;
const MARKER = 'nearmost.json';
const WRITER_LOCK = 'writer.lock';
const DATA = 'data.mdb';
const READERS = 'lock.mdb';

/** More than LMDB's table of readers takes. */
const READERS_BYTES = 16_384;
/** More than LMDB writes while it opens a new file. */
const OPENING_BYTES = 131_072;

const { ENOSPC, EDQUOT, EFBIG, EIO } = system.errno;

/** What a user should hear of a failure of the system, which Node numbers in `errno` and LMDB in `code`. */
export function explainFailure(folder: string, error: unknown): unknown {
  const { errno, code } = error as { errno?: number; code?: unknown };
  const number = typeof code === 'number' ? code : -(errno ?? 0);
  // LMDB reports a write that was cut short as EIO.
  if ([ENOSPC, EDQUOT, EFBIG, EIO].includes(number)) {
    const state = number === EIO ? 'is full or failing' : 'is full';
    return new Refusal('full', `The disk of ${folder} ${state}. Nothing was written. Make room, and write again.`);
  }
  const cause = getSystemErrorMap().get(-number)?.[1];
  if (cause === undefined) return error;
  return new Refusal('unavailable', `Can't use the data folder ${folder}: ${cause}. Choose another with --data-dir.`);
}

/** Whether anyone has begun to keep a store here. */
export const isStarted = (folder: string) => existsSync(join(folder, MARKER));

function ifAbsent(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

const sizeOf = async (path: string) => (await stat(path).catch(ifAbsent))?.size ?? 0;

function versionOf(marker = ''): unknown {
  try {
    const { format, version } = JSON.parse(marker);
    return format === FORMAT ? version : undefined;
  } catch {
    return undefined;
  }
}

/** True if the folder holds a database. Refuses, without touching it, one that this version can't read. */
export async function checkFolder(folder: string): Promise<boolean> {
  // The marker is made first, so it is read last.
  const size = await sizeOf(join(folder, DATA));
  const marker = await readFile(join(folder, MARKER), 'utf8').catch(ifAbsent);
  if (marker === undefined && size === 0) return false;
  const version = versionOf(marker);
  if (typeof version === 'number' && version > VERSION) {
    throw new InputError(
      `${folder} is in format ${version}, and this Nearmost reads format ${VERSION}. Upgrade Nearmost, or choose another --data-dir.`,
    );
  }
  if (version !== VERSION) {
    throw new InputError(
      `${folder} holds another program's data, or its ${MARKER} is lost or damaged. Choose another --data-dir.`,
    );
  }
  if (size === 0) return false;
  if (await isWhole(join(folder, DATA))) return true;
  throw new InputError(`${join(folder, DATA)} is damaged or cut short. Import a backup into another --data-dir.`);
}

/** Creates the folder and takes the writer's lock, which the system releases if the process dies. Returns its release. */
export async function lockFolder(folder: string): Promise<() => void> {
  const { tryLock } = await import('fs-native-extensions');
  await mkdir(folder, { recursive: true });
  const descriptor = openSync(join(folder, WRITER_LOCK), 'a');
  let isLocked = false;
  try {
    isLocked = tryLock(descriptor);
  } finally {
    if (!isLocked) closeSync(descriptor);
  }
  if (isLocked) return () => closeSync(descriptor);
  throw new Refusal(
    'unavailable',
    `Another process is using the data folder ${folder}. Write through its API, stop it, or choose another --data-dir.`,
  );
}

/** Makes a folder's list of names durable. Windows neither needs nor allows it. */
async function syncNames(folder: string): Promise<void> {
  if (process.platform === 'win32') return;
  const handle = await open(folder);
  await handle.sync().finally(() => handle.close());
}

/** Does, where failing is safe, all that could fail while LMDB opens the folder. The caller holds the lock. */
export async function prepareFolder(folder: string): Promise<void> {
  const draft = join(folder, `${MARKER}.tmp`);
  try {
    if (!isStarted(folder)) {
      await writeFile(draft, `${JSON.stringify({ format: FORMAT, version: VERSION })}\n`, { flush: true });
      await rename(draft, join(folder, MARKER));
    }
    // LMDB would map a sparse file, and touching that on a full disk is a fatal signal.
    const lacking = READERS_BYTES - (await sizeOf(join(folder, READERS)));
    await writeFile(join(folder, READERS), Buffer.alloc(Math.max(lacking, 0)), { flag: 'a' });
    if ((await sizeOf(join(folder, DATA))) > 0) return await access(join(folder, DATA), constants.W_OK);
    await writeFile(draft, Buffer.alloc(OPENING_BYTES));
    await writeFile(join(folder, DATA), '', { flag: 'a' });
    await syncNames(folder);
    await syncNames(dirname(folder));
  } finally {
    await rm(draft, { force: true });
  }
}
