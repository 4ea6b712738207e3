import { rmSync } from 'node:fs';
import { copyFile, mkdtemp, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import sqlite, { type Database } from 'node-sqlite3-wasm';
import { InputError } from '../../../core/errors.ts';
import type { Input } from '../input.ts';

/** Puts the database at `path`: a link to a plain file where links are allowed, and otherwise a copy. */
async function place(input: Input, path: string): Promise<void> {
  const original = input.plainPath;
  if (original === undefined) return writeFile(path, input.chunks());
  await symlink(resolve(original), path).catch(() => copyFile(original, path));
  // While QGIS has a file open, what was last saved lies in its write-ahead log.
  await copyFile(`${original}-wal`, `${path}-wal`).catch((error) => error.code === 'ENOENT' || Promise.reject(error));
}

/**
 * Opens an SQLite database for reading, and closes it with the input. The library locks a database by making a folder
 * beside it, so it gets one in a temporary folder, and nothing is written beside the user's file.
 */
export async function openDatabase(input: Input): Promise<Database> {
  let folder: string | undefined;
  let database: Database | undefined;
  const remove = () => folder && rmSync(folder, { recursive: true, force: true });
  input.onClose(() => {
    if (database?.isOpen) database.close();
    remove();
  });
  try {
    folder = await mkdtemp(join(tmpdir(), 'nearmost-'));
    await place(input, join(folder, 'db'));
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (syscall === undefined || syscall === 'read') throw error;
    const cure = 'Set TMPDIR to a folder with room';
    throw new InputError(`Can't open ${input.name} by way of ${tmpdir()} (${code}). ${cure}.`, { cause: error });
  }
  database = new sqlite.Database(join(folder, 'db'), { readOnly: true });
  // The first read takes a lock that is then kept, which is also how a write-ahead log is read without shared memory.
  database.exec('PRAGMA locking_mode = EXCLUSIVE; PRAGMA trusted_schema = OFF; SELECT 1 FROM sqlite_master LIMIT 1');
  // Open files need no name, and so can't outlive the process. Windows keeps them until they are closed.
  if (process.platform !== 'win32') remove();
  return database;
}
