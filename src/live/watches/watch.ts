// A watch asks its question again whenever a write may have changed the answer, and gives the difference. It does so only
// when its reader wants more, so a slow reader skips the states in between.
import type { Collection } from '../../collection/collection.ts';
import type { Feed } from '../../collection/feed.ts';
import { currentTime } from '../../collection/time.ts';
import { scopesOf } from '../../collection/view.ts';
import { hasCode } from '../../core/errors.ts';
import { LONGEST_TIMER_MS, runQuery } from '../../core/scheduler.ts';
import { forEach, type Steps } from '../../core/steps.ts';
import type { Row } from '../../table/segment.ts';
import { type Answer, type Edit, editsBetween, type Sent } from './edits.ts';
import type { Reach } from './reach.ts';
import { runInTurn } from './turns.ts';
import { type Watcher, WatchIndex } from './watch-index.ts';

/** A slow watch pauses for this many times as long as it worked, up to a limit. */
const BACKOFF = { afterMs: 2, ratio: 4, mostMs: 10_000 };
/** While the collections are being loaded again. */
const RETRY_MS = 250;

export interface WatchedAnswer extends Answer {
  collection: Collection;
  /** The item that the question is around. */
  centre?: Row;
  reach(): Steps<Reach> | Reach;
}

export interface WatchPlan<Read extends WatchedAnswer, Batch> {
  /** The answer as it is now. `isChange` is false for the snapshot. */
  read(isChange: boolean): Steps<Read>;
  /** The first has no edits, and is the snapshot. */
  present(answer: Read, edits?: Edit[]): Steps<Batch> | Batch;
  /** Is told by how many items the answer grew or shrank, and may throw to end the watch. */
  resize?(change: number): void;
  signal: AbortSignal;
}

const isSteps = <Value>(given: Steps<Value> | Value): given is Steps<Value> =>
  typeof (given as Steps<Value>).next === 'function';

/** It is no generator, because the variables of one would keep the last answer's tables in memory while it waits. */
class Watch<Read extends WatchedAnswer, Batch> implements Watcher, AsyncIterableIterator<Batch> {
  private sent: Sent[] | undefined;
  private centreId: string | undefined;
  private index: WatchIndex | undefined;
  private isDue = true;
  private recheckAll = false;
  private backoffMs = 0;
  private lastTime = 0;
  private expiry: NodeJS.Timeout | undefined;
  private resume: (() => void) | undefined;
  aborted = false;

  constructor(
    private readonly plan: WatchPlan<Read, Batch>,
    private readonly watches: Watches,
    private readonly name: string,
  ) {}

  [Symbol.asyncIterator]() {
    return this;
  }

  wake(recheckAll = false): void {
    this.recheckAll ||= recheckAll;
    if (this.isDue) return;
    this.isDue = true;
    this.index?.unregister(this);
    if (this.backoffMs === 0) this.resume?.();
  }

  async next(): Promise<IteratorResult<Batch, undefined>> {
    try {
      if (this.index === undefined) this.start();
      while (!this.aborted) {
        if (this.backoffMs > 0 || !this.isDue) await this.pause();
        else {
          const value = await (this.sent ? this.refreshInTurn() : runQuery(this.refresh(), this));
          if (value !== undefined && !this.aborted) return { done: false, value };
        }
      }
    } catch (error) {
      const wasEnded = this.aborted;
      this.end();
      if (!wasEnded) throw error;
    }
    return { done: true, value: undefined };
  }

  async return(): Promise<IteratorResult<Batch, undefined>> {
    this.end();
    return { done: true, value: undefined };
  }

  private start(): void {
    this.aborted ||= this.plan.signal.aborted;
    if (this.aborted) return;
    this.index = this.watches.join(this.name, this);
    this.plan.signal.addEventListener('abort', this.end);
  }

  readonly end = (): void => {
    if (this.aborted) return;
    this.aborted = true;
    this.resume?.();
    clearTimeout(this.expiry);
    const { index, sent, centreId } = this;
    if (index === undefined) return;
    this.plan.signal.removeEventListener('abort', this.end);
    index.unregister(this);
    index.writtenDuringRead.delete(this);
    for (const { id } of sent ?? []) index.byItem.remove(id, this);
    if (centreId !== undefined) index.byItem.remove(centreId, this);
    this.plan.resize?.(-(sent?.length ?? 0));
    this.watches.leave(this.name, this);
  };

  /** Until its backoff is over or, with none, until it is woken. */
  private async pause(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.resume = resolve;
      if (this.backoffMs > 0) timer = setTimeout(resolve, this.backoffMs);
    });
    clearTimeout(timer);
    this.backoffMs = 0;
  }

  private async refreshInTurn(): Promise<Batch | undefined> {
    try {
      const { result, time } = await runInTurn(this.refresh(), this);
      // One long turn may only have met the garbage collector.
      const usual = Math.min(time, this.lastTime);
      this.lastTime = time;
      if (usual > BACKOFF.afterMs) this.backoffMs = Math.min(BACKOFF.ratio * usual, BACKOFF.mostMs);
      return result;
    } catch (error) {
      if (!hasCode(error, 'unavailable')) throw error;
      this.index?.writtenDuringRead.delete(this);
      this.wake(true);
      this.backoffMs = RETRY_MS;
      return undefined;
    }
  }

  /** Undefined if nothing that the reader sees has changed. */
  private *refresh(): Steps<Batch | undefined> {
    const { plan, recheckAll, sent } = this;
    const index = this.index as WatchIndex;
    const missed: string[][] = [];
    this.isDue = this.recheckAll = false;
    index.writtenDuringRead.set(this, missed);
    const answer = yield* plan.read(sent !== undefined);
    const { edits, after } = yield* editsBetween(sent ?? [], answer, recheckAll);
    const expires = yield* firstExpiry(answer);
    // A served file never changes.
    const reaching = answer.collection.file ? undefined : answer.reach();
    const reach = reaching && isSteps(reaching) ? yield* reaching : reaching;
    const scopes = scopesOf(answer.collection);
    if (scopes) reach?.narrow(scopes);
    this.hold(after, edits, answer.centre);
    const isTouched = reach !== undefined && missed.length > 0 && (yield* index.touches(this, reach, missed));
    index.writtenDuringRead.delete(this);
    if (isTouched) this.wake();
    if (reach && !this.isDue) index.register(this, reach);
    this.wakeAt(expires);
    if (sent && edits.length === 0) return undefined;
    const batch = plan.present(answer, sent && edits);
    return isSteps(batch) ? yield* batch : batch;
  }

  private hold(after: Sent[], edits: Edit[], centre: Row | undefined): void {
    const { byItem } = this.index as WatchIndex;
    this.plan.resize?.(after.length - (this.sent?.length ?? 0));
    this.sent = after;
    for (const { type, id } of edits) {
      if (type === 'enter') byItem.add(id, this);
      else if (type === 'exit') byItem.remove(id, this);
    }
    this.centreId = centre?.table.ids.at(centre.row) ?? this.centreId;
    if (this.centreId !== undefined) byItem.add(this.centreId, this);
  }

  /** An item is hidden as soon as it expires, with no write. */
  private wakeAt(time: number): void {
    clearTimeout(this.expiry);
    if (time === Infinity) return;
    this.expiry = setTimeout(() => this.wake(), Math.max(1, Math.min(time - currentTime(), LONGEST_TIMER_MS)));
  }
}

function* firstExpiry({ rows, centre }: WatchedAnswer): Steps<number> {
  let first = centre?.table.expiry(centre.row) ?? Infinity;
  yield* forEach(rows.length, (at) => {
    first = Math.min(first, rows[at].table.expiry(rows[at].row));
  });
  return first;
}

/** The open watches of a catalog. A collection that has none is not followed. */
export class Watches {
  private readonly followed = new Map<string, { index: WatchIndex; unsubscribe(): void }>();
  private readonly all = new Set<{ end(): void }>();

  constructor(
    private readonly feed: Feed,
    private readonly find: (name: string) => Collection | undefined,
  ) {}

  /** It starts when it is first read, and ends at the signal, at an error, or when its reader leaves the loop. */
  open<Read extends WatchedAnswer, Batch>(name: string, plan: WatchPlan<Read, Batch>): AsyncIterableIterator<Batch> {
    return new Watch(plan, this, name);
  }

  close(): void {
    for (const watch of this.all) watch.end();
  }

  join(name: string, watch: Watcher & { end(): void }): WatchIndex {
    let followed = this.followed.get(name);
    if (followed === undefined) {
      const index = new WatchIndex((id) => this.find(name)?.find(id));
      followed = { index, unsubscribe: this.feed.subscribe(name, (ids) => index.onWrite(ids)) };
      this.followed.set(name, followed);
    }
    this.all.add(watch);
    followed.index.watchers.add(watch);
    return followed.index;
  }

  leave(name: string, watch: Watcher & { end(): void }): void {
    const followed = this.followed.get(name);
    this.all.delete(watch);
    followed?.index.watchers.delete(watch);
    if (followed?.index.watchers.size !== 0) return;
    followed.unsubscribe();
    this.followed.delete(name);
  }
}
