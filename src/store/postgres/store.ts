// The store in PostgreSQL, which any number of processes share.
//
// A writer locks the state row, catches up, plans against its memory and appends to the feed, so commits have one
// order. The others replay the feed. A notification only makes them look sooner: they also look on a timer.
import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '../../collection/errors.ts';
import type { Commit, Follower, Store, StoreHealth } from '../../collection/store.ts';
import { readSnapshot } from '../reader.ts';
import { Connection } from './connection.ts';
import { append, CHANNEL, holds, prune, replay } from './feed.ts';
import { BEGIN_SNAPSHOT, readTables } from './reader.ts';
import { createTables, type Mark } from './schema.ts';
import { takeTurns } from './turns.ts';

const POLL_MS = 250;
/** A replica that was away for longer than this reloads. */
const FEED_SECONDS = 300;
const PRUNE_MS = 10_000;
const LOCK_MS = 10_000;
/** The database ends a writer that is silent for this long, so that a frozen one can't keep the lock. */
const SILENCE_MS = 8000;
/** For how long to ask whether a commit went through, when its answer was lost. */
const DOUBT_MS = 3000;

const BEGIN_WRITE = `BEGIN ISOLATION LEVEL READ COMMITTED;
  SET LOCAL lock_timeout = ${LOCK_MS};
  SET LOCAL idle_in_transaction_session_timeout = ${SILENCE_MS};
  SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
  SELECT token FROM nearmost.state FOR UPDATE`;

export class PostgresStore implements Store {
  private readonly listener: Connection;
  private readonly writer: Connection;
  private follower!: Follower;
  /** What the follower has. */
  private mark: Mark | undefined;
  /** The follower takes one call at a time, so whatever calls it waits for its turn. */
  private readonly inTurn = takeTurns();
  private isLookDue = false;
  private timer: NodeJS.Timeout | undefined;
  private currentAt = 0;
  private failure: Error | undefined;
  private prunedAt = -Infinity;
  private isClosed = false;

  constructor(url: string) {
    this.listener = new Connection(url, () => this.look());
    this.writer = new Connection(url);
  }

  async follow(follower: Follower): Promise<void> {
    this.follower = follower;
    await this.writer.open();
    await createTables(this.writer);
    // Loading takes a while, so it is followed by what was written meanwhile.
    await this.inTurn(() => this.listen().then(() => this.listen()));
    this.timer = setInterval(() => this.look(), POLL_MS);
  }

  async commit(plan: () => Promise<Commit>): Promise<void> {
    const { writer } = this;
    const token = await this.lock();
    const pulse = setInterval(() => writer.query('SELECT').catch(() => {}), SILENCE_MS / 4);
    try {
      await this.inTurn(async () => {
        if (token !== this.mark?.token && !(await this.replay(writer))) await this.reload(writer);
        const commit = await plan();
        if (commit.changes.length === 0) return void (await writer.query('ROLLBACK'));
        if (performance.now() - this.prunedAt > PRUNE_MS) {
          await prune(writer, FEED_SECONDS);
          this.prunedAt = performance.now();
        }
        const mark = await append(writer, this.mark as Mark, commit);
        clearInterval(pulse);
        await writer.query('COMMIT').catch((error) => this.settle(mark, error));
        await this.apply(commit, mark);
        this.currentAt = performance.now();
      });
    } catch (error) {
      writer.close();
      throw error;
    } finally {
      clearInterval(pulse);
    }
  }

  health(): StoreHealth {
    const silence = performance.now() - this.currentAt;
    const isCurrent = this.failure === undefined && silence < 4 * POLL_MS;
    return { isWritable: this.failure === undefined, lagSeconds: isCurrent ? 0 : silence / 1000 };
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearInterval(this.timer);
    this.listener.close();
    await this.inTurn(async () => this.listener.close());
    this.writer.close();
  }

  /** Starts a transaction that no other writer can come between, and returns the token of the newest commit. */
  private async lock(): Promise<string> {
    // Trying again would make each waiting write sit out its own timeout.
    if (this.failure) throw this.failure;
    for (;;) {
      const isNew = await this.writer.open();
      const start = performance.now();
      try {
        const [{ token }] = await this.writer.query<{ token: string }>(BEGIN_WRITE, undefined, LOCK_MS + 1000);
        return token;
      } catch (error) {
        // A session that died while it was idle fails at once, and deserves a second try.
        if (isNew || performance.now() - start > 1000) throw error;
      }
    }
  }

  /** The answer to a COMMIT was lost. Returns if it went through, and throws if it did not or nobody can tell. */
  private async settle(mark: Mark, error: Error): Promise<void> {
    for (const deadline = performance.now() + DOUBT_MS; performance.now() < deadline; await sleep(POLL_MS)) {
      let isKept: boolean;
      try {
        // Once the lock is free, the old transaction has ended one way or the other.
        await this.lock();
        isKept = await holds(this.writer, mark);
        await this.writer.query('ROLLBACK');
      } catch {
        continue;
      }
      if (isKept) return;
      throw error;
    }
    throw new Refusal(
      'unavailable',
      'The database went away during the commit, so the write was kept whole or not at all. Read it back, or send it again.',
    );
  }

  private look(): void {
    if (this.isLookDue) return;
    this.isLookDue = true;
    void this.inTurn(async () => {
      this.isLookDue = false;
      if (this.isClosed) return;
      try {
        await this.listen();
        this.failure = undefined;
      } catch (error) {
        this.listener.close();
        this.failure = error instanceof Refusal ? error : new Refusal('unavailable', (error as Error).message);
      }
    });
  }

  private async listen(): Promise<void> {
    const { listener } = this;
    const start = performance.now();
    if (await listener.open()) await listener.query(`LISTEN ${CHANNEL}`);
    if (!(await this.replay(listener))) {
      await listener.query(BEGIN_SNAPSHOT);
      await this.reload(listener);
      await listener.query('COMMIT');
    }
    this.currentAt = start;
  }

  private async replay(connection: Connection): Promise<boolean> {
    return this.mark !== undefined && replay(connection, this.mark, (commit, mark) => this.apply(commit, mark));
  }

  private async reload(connection: Connection): Promise<void> {
    const { head, token, ...reader } = await readTables(connection);
    await this.follower.reset(await readSnapshot(reader));
    this.mark = { head, token };
  }

  private async apply(commit: Commit, mark: Mark): Promise<void> {
    // If the follower fails halfway, only a reload can tell what it has.
    this.mark = undefined;
    await this.follower.apply(commit);
    this.mark = mark;
  }
}
