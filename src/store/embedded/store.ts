// The store in a data folder. One process has it at a time, so the follower needs no commits but that process's own.
import { resolve } from 'node:path';
import type { Commit, Follower, Snapshot, Store, StoreHealth } from '../../collection/store.ts';
import { Refusal } from '../../core/errors.ts';
import { type Reader, readSnapshot } from '../reader.ts';
import { checkFolder, explainFailure, isStarted, prepareFolder } from './folder.ts';
import { type Lock, lockFolder } from './lock.ts';
import { openReader } from './reader.ts';
import { Writer } from './writer.ts';

/** For this long after a failed write, others are expected to fail too. Only a write can tell that there is room again. */
const UNWRITABLE_MS = 5000;

/** What a folder holds at this moment, even while another process writes to it. Undefined if it holds nothing. */
export async function readEmbeddedStore(folder: string, options?: { readsAll: boolean }): Promise<Reader | undefined> {
  try {
    return (await checkFolder(folder)) ? await openReader(folder, options) : undefined;
  } catch (error) {
    throw explainFailure(folder, error);
  }
}

async function load(folder: string, follower: Follower): Promise<Snapshot> {
  const reader = await readEmbeddedStore(folder, { readsAll: true });
  if (reader === undefined) return { clock: 0, collections: [] };
  try {
    return await readSnapshot(reader, follower);
  } finally {
    await reader.close();
  }
}

class EmbeddedStore implements Store {
  private readonly writer: Writer;
  private follower: Follower | undefined;
  private claiming: Promise<void> | undefined;
  /** Set while this process has the lock and the follower has all that is stored. */
  private lock: Lock | undefined;
  private failedAt = -Infinity;
  /** This process has the lock on a folder with nothing in it, so the follower lacks nothing. */
  private isCreating = false;
  private isClosed = false;

  constructor(private readonly folder: string) {
    this.writer = new Writer(folder);
  }

  async follow(follower: Follower): Promise<void> {
    this.follower = follower;
    await (isStarted(this.folder) ? this.claim() : follower.reset({ clock: 0, collections: [] }));
  }

  async commit(plan: () => Promise<Commit>): Promise<void> {
    // Another process may have taken the folder since its lock file was deleted.
    if (this.lock?.isHeld() === false) await this.release();
    if (this.lock === undefined) {
      // A write that changes nothing creates no folder.
      if (!isStarted(this.folder) && (await plan()).changes.length === 0) return;
      await this.claim();
    }
    const commit = await plan();
    if (commit.changes.length === 0) return;
    await this.writer.write(commit).catch((error) => this.fail(error));
    this.failedAt = -Infinity;
    await this.follower?.apply(commit);
  }

  checkCurrent(): void {
    if (!this.isBehind()) return;
    throw new Refusal(
      'unavailable',
      'Another process has written to the data folder since this one started. This one takes over once the other has ended.',
    );
  }

  health(): StoreHealth {
    return { isWritable: !this.isBehind() && performance.now() - this.failedAt > UNWRITABLE_MS, lagSeconds: 0 };
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.claiming?.catch(() => {});
    await this.release();
  }

  private async release(): Promise<void> {
    await this.writer.close();
    this.lock?.release();
    this.lock = undefined;
  }

  /** Whether another process made the folder after this one started. If so, tries to take it over. */
  private isBehind(): boolean {
    if (this.lock !== undefined || this.isClosed || this.isCreating || !isStarted(this.folder)) return false;
    this.claim().catch(() => {});
    return true;
  }

  private claim(): Promise<void> {
    this.claiming ??= this.lockAndLoad()
      .catch((error) => this.fail(error))
      .finally(() => {
        this.claiming = undefined;
      });
    return this.claiming;
  }

  private async lockAndLoad(): Promise<void> {
    const lock = await lockFolder(this.folder);
    try {
      this.isCreating = !(await checkFolder(this.folder));
      await prepareFolder(this.folder);
      await this.follower?.reset(await load(this.folder, this.follower));
      this.lock = lock;
      this.failedAt = -Infinity;
    } catch (error) {
      lock.release();
      throw error;
    } finally {
      this.isCreating = false;
    }
  }

  private fail(error: unknown): never {
    this.failedAt = performance.now();
    throw explainFailure(this.folder, error);
  }
}

/** A folder with no store in it is neither created nor locked until the first write. */
export async function openEmbeddedStore(folder: string): Promise<Store> {
  const path = resolve(folder);
  await checkFolder(path).catch((error) => {
    throw explainFailure(path, error);
  });
  return new EmbeddedStore(path);
}
