// Reads one fence's events, a page at a time or as they come, on a replica that may be behind the others.
import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, optionError, Refusal, show } from '../../core/errors.ts';
import { checkOptionNames, checkValue } from '../../core/options.ts';
import { type Fence, missingFence } from './fence.ts';
import type { FenceEvent } from './ledger.ts';
import { FENCE_LIMITS } from './limits.ts';

export interface EventQuery {
  /** The `seq` of the last event that the caller has. By default, the events start with the oldest that is kept. */
  after?: number;
  /** 1,000 by default. */
  limit?: number;
}

interface FenceAccess {
  /** The fence as it is now. Throws if there is none. */
  open(): Fence;
  find(): Fence | undefined;
  nextChange(signals: AbortSignal[]): Promise<void>;
  /** Among replicas: resolves once this one has every commit so far. */
  catchUp?(): Promise<void>;
}

export const DEFAULT_LIMIT = 1000;
/** A replica gives the others this long to show it an event that a reader has had from them. */
const CATCH_UP_MS = 2000;
/** How often a stream asks again while this replica is behind, or is loading the store again. */
const RETRY_MS = 250;

export class EventReader {
  constructor(private readonly source: FenceAccess) {}

  async page(query: EventQuery): Promise<FenceEvent[]> {
    checkOptionNames(query, ['after', 'limit']);
    const { after, limit = DEFAULT_LIMIT } = query;
    checkValue('limit', limit, 'count');
    if (after !== undefined && !(Number.isSafeInteger(after) && after >= 0)) {
      throw optionError(`after must be an event's seq, or 0, but got ${show(after)}.`, 'after', after);
    }
    if (after !== undefined && after > this.source.open().log.seq) await this.waitFor(after);
    const { name, log } = this.source.open();
    if (after !== undefined && (after < log.dropped || after > log.seq)) throw tooLate(name, after, log);
    const lines = log.read(after ?? log.dropped, Math.min(limit, FENCE_LIMITS.pageSize), FENCE_LIMITS.pageBytes);
    return lines.map((line) => JSON.parse(line));
  }

  /** Until one of the signals aborts. A fence that is deleted and made again is another fence. */
  async *batches(after: number | undefined, signals: AbortSignal[]) {
    const { source } = this;
    const { collection, name, definition, log } = source.open();
    const read = async (after: number) => {
      if (source.open().definition.serial !== definition.serial) throw missingFence(collection, name);
      return this.page({ after });
    };
    for (let last = after ?? log.dropped; !signals.some(({ aborted }) => aborted); ) {
      const events = await read(last).catch((error) => {
        // A browser gives up for good at a 503, so the stream opens and waits.
        if (!hasCode(error, 'unavailable')) throw error;
      });
      last += events?.length ?? 0;
      yield events ?? [];
      if (events === undefined) await sleep(RETRY_MS);
      else if (source.find()?.log.seq === last) await source.nextChange(signals);
    }
  }

  /** Once this resolves, a fence that still lacks the event lacks it on every replica. */
  private async waitFor(seq: number): Promise<void> {
    const { source } = this;
    const isBehind = () => source.open().log.seq < seq;
    const timeout = AbortSignal.timeout(CATCH_UP_MS);
    while (!timeout.aborted && isBehind()) await source.nextChange([timeout]);
    if (source.catchUp === undefined || !isBehind()) return;
    await source.catchUp().catch((error) => {
      if (!hasCode(error, 'unavailable')) throw error;
      if (!isBehind()) return;
      const cause = `This replica has yet to see event ${seq} of the fence ${show(source.open().name)}`;
      throw new Refusal('unavailable', `${cause}, and can't catch up with the database now. Try again soon.`);
    });
  }
}

function tooLate(name: string, after: number, { dropped, seq }: Fence['log']): Refusal {
  const cause =
    after > seq
      ? `has no event ${after}: its latest is ${seq}. It was made anew or restored from a backup`
      : `no longer keeps its events up to ${dropped}, so those after ${after} can't all be given`;
  return new Refusal('gone', `The fence ${show(name)} ${cause}. Leave out after, to start at the oldest that it has.`);
}
