// The store in PostgreSQL, which any number of processes share.
//
// A writer locks the state row, catches up, plans against its memory and appends to the feed, so commits have one
// order. The others replay the feed. A notification only makes them poll sooner: they also poll on a timer.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Commit, Follower, Store, StoreHealth } from '../../collection/store.ts';
import { Refusal } from '../../core/errors.ts';
import { msg } from '../../core/message.ts';
import { mutex } from '../../core/mutex.ts';
import { isFenceKey } from '../../live/fences/fence.ts';
import { readSnapshot } from '../reader.ts';
import { CODES, Connection, DatabaseFailure, LOCK_MS } from './connection.ts';
import { append, CHANNEL, holds, prune, replay } from './feed.ts';
import { BEGIN_WRITE, LockMonitor, WRITE_LOCK, WRITER_SILENCE_MS } from './lock.ts';
import { migrate } from './migrate.ts';
import { readTables } from './reader.ts';
import { checkState, FORMAT, type Mark, readState, SELECT_STATE, type State, timed } from './schema.ts';

const POLL_MS = 250;
/** A replica that was away for longer than this reloads. */
const FEED_SECONDS = 300;
const PRUNE_MS = 10_000;
const PROBE_MS = 1000;
/** For how long to ask whether a commit went through, when its answer was lost. */
const CONFIRM_MS = 3000;

/** A writer that is further behind, in rows of the feed, gives the lock back while it catches up. */
const ROWS_BEHIND = 8;
/** How often it does so for one commit, since a stream of large writes could keep it behind for ever. */
const CATCH_UPS = 2;

const LOCK = `${BEGIN_WRITE}; SELECT pg_advisory_xact_lock(${WRITE_LOCK}); ${SELECT_STATE} FOR UPDATE`;
/** Waits for no writer, and fails where a write would: on a standby, or for a role that may only read. */
const PROBE = 'SELECT FROM nearmost.state WHERE false FOR UPDATE';

export interface PostgresOptions {
  /** Gets one line when the database can no longer be used, and one when it can again. */
  log?: Record<'info' | 'warn', (fields: object, message: string) => void>;
  /** The only collection that will be read or written. Unless there are fences, the others seem empty and take no memory. */
  only?: string;
}

/** What a write that found the follower out of date needs first. */
type Outcome = 'done' | 'catch up' | 'reload';

const refusalOf = (error: unknown) =>
  error instanceof Refusal ? error : new Refusal('unavailable', (error as Error).message);

export class PostgresStore implements Store {
  readonly isShared = true;
  private readonly listener: Connection;
  private readonly writer: Connection;
  private follower!: Follower;
  /** What the follower has. */
  private mark: Mark | undefined;
  /** The highest that was ever seen, so that a restore doesn't give an old ETag to new content. */
  private clock = 0;
  /** The follower takes one call at a time. */
  private readonly onFollower = mutex();
  /** A probe must not run inside a write's transaction. */
  private readonly onWriter = mutex();
  private readonly lockMonitor = new LockMonitor();
  private reloading: Promise<unknown> | undefined;
  private isPollQueued = false;
  private timer: NodeJS.Timeout | undefined;
  private currentAt = 0;
  private probeTimer: NodeJS.Timeout | undefined;
  private readonly failures: { listener?: Refusal; writer?: Refusal; lock?: Refusal } = {};
  private failedAt = 0;
  private prunedAt = -Infinity;
  /** A fence ties collections together, so once there is one, `only` leaves nothing out. */
  private hasFences = false;
  private isClosed = false;

  constructor(
    url: string,
    private readonly options: PostgresOptions = {},
  ) {
    this.listener = new Connection(url, { needsPrimary: true, onNotification: () => this.poll() });
    this.writer = new Connection(url, { needsPrimary: true });
  }

  async follow(follower: Follower): Promise<void> {
    this.follower = follower;
    await this.writer.open();
    await migrate(this.writer, { mayCreate: true });
    // Loading takes a while, so it is followed by what was written meanwhile.
    await this.onFollower(() => this.listen().then(() => this.listen()));
    this.timer = setInterval(() => this.poll(), POLL_MS);
    await this.probe();
  }

  async commit(plan: () => Promise<Commit>): Promise<void> {
    try {
      // Reloading takes long, so it is never done or awaited with the lock, which all replicas need.
      for (let attempt = 0; ; attempt++) {
        await this.reloading;
        const outcome = await this.onWriter(() => this.write(plan, attempt < CATCH_UPS ? ROWS_BEHIND : Infinity));
        if (outcome === 'done') return;
        if (outcome === 'reload') await this.onWriter(async () => this.writer.close());
        await this.onFollower(async () => {
          // After a failover, either connection may still be on the old primary.
          if (outcome === 'reload') this.listener.close();
          await this.listen();
        });
      }
    } catch (error) {
      if (!(error instanceof Refusal) || error.code === 'commit-unknown') throw error;
      throw new Refusal(error.reason, msg`${error.text} Nothing was written.`);
    }
  }

  health(): StoreHealth {
    const silence = performance.now() - this.currentAt;
    const isCurrent = !this.isListenerInDoubt && silence < 4 * POLL_MS;
    return { isWritable: this.failure === undefined, lagSeconds: isCurrent ? 0 : silence / 1000 };
  }

  async close(): Promise<void> {
    this.isClosed = true;
    clearInterval(this.timer);
    clearTimeout(this.probeTimer);
    // Each is closed once to end what it waits for, and again in case queued work has opened it.
    this.listener.close();
    this.writer.close();
    await this.onFollower(async () => this.listener.close());
    await this.onWriter(async () => this.writer.close());
  }

  private get failure(): Refusal | undefined {
    return this.failures.listener ?? this.failures.lock ?? this.failures.writer;
  }

  /** The writer may meet a failure first. Until the listener has had an answer since, it may turn out to share it. */
  private get isListenerInDoubt(): boolean {
    const { listener, writer } = this.failures;
    return listener !== undefined || (writer !== undefined && this.currentAt < this.failedAt);
  }

  private setFailure(side: keyof typeof this.failures, failure: Refusal | undefined): void {
    const before = this.failure;
    if (failure && !before) this.failedAt = performance.now();
    this.failures[side] = failure;
    // The writer's line may have failed too, so the database is back only once a probe has passed.
    if (side === 'listener') this.failures.writer ??= failure;
    if (this.isClosed) return;
    const { log } = this.options;
    if (failure && !before) log?.warn({ cause: failure.message }, 'the database takes no writes');
    if (before && !this.failure) log?.info({ database: this.writer.place }, 'the database is back');
  }

  /** Unless it is done, nothing was planned or written. */
  private async write(plan: () => Promise<Commit>, rowsBehind: number): Promise<Outcome> {
    // Trying again would make each waiting write sit out its own timeout. A lock, though, may be free at any moment.
    const failure = this.failures.listener ?? this.failures.writer;
    if (failure) throw failure;
    const { writer } = this;
    const rollBack = (outcome: Outcome) => writer.query('ROLLBACK').then(() => outcome);
    let keepAlive: NodeJS.Timeout | undefined;
    try {
      const { head, token } = await this.lock();
      keepAlive = setInterval(() => writer.query('SELECT').catch(() => {}), WRITER_SILENCE_MS / 4);
      if (this.reloading || Number(head) - (this.mark?.head ?? Infinity) > rowsBehind)
        return await rollBack('catch up');
      return await this.onFollower(async () => {
        if (token !== this.mark?.token && !(await this.replay(writer))) return rollBack('reload');
        const commit = await plan();
        if (commit.changes.length === 0) return rollBack('done');
        if (performance.now() - this.prunedAt > PRUNE_MS) {
          await prune(writer, FEED_SECONDS);
          this.prunedAt = performance.now();
        }
        const mark = await append(writer, this.mark as Mark, commit);
        clearInterval(keepAlive);
        await writer.query('COMMIT').catch((error) => this.confirmCommit(mark, error));
        await this.apply(commit, mark);
        this.currentAt = performance.now();
        return 'done';
      });
    } catch (error) {
      writer.close();
      if (error instanceof DatabaseFailure && error.sqlState === CODES.silence) this.setFailure('writer', error);
      throw error;
    } finally {
      clearInterval(keepAlive);
    }
  }

  /** Starts a transaction that no other writer, and no restore, can come between. */
  private async lock(): Promise<State> {
    const [state] = await timed(() => this.begin<State>(LOCK, LOCK_MS + 1000));
    return checkState(this.writer, state);
  }

  /** Runs a statement on the writer, outside any transaction. */
  private async begin<Row>(statement: string, silenceMs?: number): Promise<Row[]> {
    for (;;) {
      const isNew = await this.writer.open();
      const start = performance.now();
      try {
        return await this.writer.query<Row>(statement, [], silenceMs);
      } catch (error) {
        // A session that died while it was idle fails at once, and deserves a second try.
        if (isNew || this.isClosed || performance.now() - start > 1000) throw error;
      }
    }
  }

  private async probe(): Promise<void> {
    await this.onWriter(async () => {
      if (this.isClosed || this.isListenerInDoubt) return;
      this.setFailure('writer', await this.begin(PROBE).then(() => undefined, refusalOf));
    });
    if (!this.isClosed) this.probeTimer = setTimeout(() => this.probe(), PROBE_MS);
  }

  /** The answer to a COMMIT was lost. Returns if it went through, and throws if it did not or nobody can tell. */
  private async confirmCommit(mark: Mark, error: Error): Promise<void> {
    for (const deadline = performance.now() + CONFIRM_MS; performance.now() < deadline; await sleep(POLL_MS)) {
      let isKept: boolean;
      try {
        // Once the lock is free, the old transaction has ended one way or the other.
        await this.lock();
        isKept = await holds(this.writer, mark);
        await this.writer.query('ROLLBACK');
      } catch {
        this.writer.close();
        continue;
      }
      if (isKept) return;
      throw error;
    }
    throw new Refusal(
      'unavailable',
      'The database went away during the commit, so the write was kept whole or not at all. Read it back, or send it again.',
      { code: 'commit-unknown' },
    );
  }

  private poll(): void {
    if (this.isPollQueued) return;
    this.isPollQueued = true;
    void this.onFollower(async () => {
      this.isPollQueued = false;
      if (this.isClosed) return;
      try {
        await this.listen();
        await this.lockMonitor.check(this.listener);
        this.setFailure('lock', this.lockMonitor.failure(this.listener));
        this.setFailure('listener', undefined);
      } catch (error) {
        this.listener.close();
        this.setFailure('listener', refusalOf(error));
      }
    });
  }

  private async listen(): Promise<void> {
    const { listener } = this;
    const start = performance.now();
    if (await listener.open()) await listener.query(`LISTEN ${CHANNEL}`);
    if (!(await this.replay(listener))) {
      const reload = this.reload();
      this.reloading = reload.catch(() => {});
      await reload.finally(() => {
        this.reloading = undefined;
      });
    }
    this.currentAt = start;
  }

  private async replay(connection: Connection): Promise<boolean> {
    const apply = async (commit: Commit, mark: Mark) => {
      const isPartial = this.options.only !== undefined && !this.hasFences;
      if (isPartial && commit.changes.some(({ collection }) => isFenceKey(collection))) this.mark = undefined;
      if (this.mark !== undefined) await this.apply(commit, mark);
    };
    return this.mark !== undefined && (await replay(connection, this.mark, apply)) && this.mark !== undefined;
  }

  private async reload(): Promise<void> {
    // Until a whole store has been loaded, no write may trust what the follower has.
    this.mark = undefined;
    // A dump in an older format may have been restored.
    if ((await readState(this.listener)).format < FORMAT) await migrate(this.listener, { mayCreate: false });
    const { head, token, ...reader } = await readTables(this.listener);
    this.hasFences ||= [...reader.collections.keys()].some(isFenceKey);
    const wanted = new Map([...reader.collections].filter(([name]) => this.isWanted(name)));
    const snapshot = await readSnapshot({ ...reader, collections: wanted }, this.follower);
    await this.listener.query('COMMIT');
    for (const [name, settings] of reader.collections) {
      if (!wanted.has(name)) snapshot.collections.push({ name, settings });
    }
    this.clock = Math.max(this.clock, snapshot.clock);
    await this.follower.reset({ ...snapshot, clock: this.clock });
    this.mark = { head, token };
  }

  private isWanted(collection: string): boolean {
    return this.hasFences || (this.options.only ?? collection) === collection;
  }

  private async apply(commit: Commit, mark: Mark): Promise<void> {
    // If the follower fails halfway, only a reload can tell what it has.
    this.mark = undefined;
    const changes = commit.changes.filter((change) => !('items' in change) || this.isWanted(change.collection));
    this.clock = Math.max(this.clock, commit.clock);
    await this.follower.apply({ clock: this.clock, changes });
    this.mark = mark;
  }
}
