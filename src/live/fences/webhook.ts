// Posts a fence's events to its webhook, in order and at least once. Among replicas, only the one that holds the lease
// in the fence's `delivery` record sends, and it starts no request that could outlast the lease. A folder has one
// process, and needs no lease.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Planner } from '../../collection/planner.ts';
import { currentTime } from '../../collection/time.ts';
import { type Delivery, type Fence, recordOf } from './fence.ts';
import { isAllowed } from './webhook-url.ts';

/** In milliseconds. docs/limits.md states these. */
const TIMES = { answer: 10_000, lease: 13_000, save: 2000, poll: 1000, firstRetry: 250, longestRetry: 15_000 };
/** A body stays within the 100 kB that Express takes by default, unless one event is longer or far from ASCII. */
const BATCH = { events: 1000, length: 48_000 };

export interface SenderHost {
  hosts: string[];
  /** Whether other processes may send too. */
  isShared: boolean;
  find(key: string): Fence | undefined;
  /** Plans with the fence as it is at the end of the commit, unless it is gone by then. */
  write(key: string, plan: (planner: Planner, fence: Fence) => void): Promise<void>;
  log?: Record<'info' | 'warn', (fields: object, message: string) => void>;
}

interface Message {
  id: string;
  body: string;
  /** The delivery once the receiver has taken it. */
  after: Delivery;
}

function messageOf({ collection, name, definition, log }: Fence, { seq, missed }: Delivery): Message {
  const events = log.read(seq, BATCH.events, BATCH.length);
  const last = seq + events.length;
  const head = JSON.stringify({ type: 'fence.events', collection, fence: name });
  const body = `${head.slice(0, -1)},"events":[${events.join()}]}`;
  return { id: `msg_${definition.serial}_${seq + 1}_${last}`, body, after: { seq: last, missed } };
}

/** What went wrong, if anything. It never quotes the URL, which may hold a secret. */
async function post({ definition }: Fence, { id, body }: Message, stop: AbortSignal): Promise<string | undefined> {
  const { Webhook } = await import('standardwebhooks');
  const now = new Date();
  const request = new AbortController();
  const abort = () => request.abort();
  const timer = setTimeout(abort, TIMES.answer);
  stop.addEventListener('abort', abort);
  try {
    stop.throwIfAborted();
    const response = await fetch(definition.webhook as string, {
      method: 'POST',
      headers: {
        'Content-Type': 'application/json',
        'webhook-id': id,
        'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
        'webhook-signature': new Webhook(definition.secret as string).sign(id, now, body),
      },
      body,
      redirect: 'manual',
      signal: request.signal,
    });
    await response.body?.cancel();
    return response.ok ? undefined : `the receiver answered ${response.status}`;
  } catch (error) {
    if (request.signal.aborted) return `the receiver gave no answer in ${TIMES.answer / 1000} seconds`;
    return `the receiver can't be reached (${((error as Error).cause as NodeJS.ErrnoException)?.code ?? 'no cause given'})`;
  } finally {
    clearTimeout(timer);
    stop.removeEventListener('abort', abort);
  }
}

/** One fence's webhook, in this process. */
export class Sender {
  /** Why the last request failed, until one succeeds. */
  failure: string | undefined;
  private readonly id = randomUUID();
  private readonly stopping = new AbortController();
  private running: Promise<void> | undefined;
  /** What the receiver has taken and the store has yet to hear of. */
  private unsaved: Delivery | undefined;
  /** A retry sends the same message again, so that its id means one thing. */
  private message: Message | undefined;
  private failures = 0;
  /** When the last save was committed, and how long after it was planned. */
  private lastSave = { at: 0, ms: 0 };

  constructor(
    private readonly key: string,
    private readonly serial: number,
    private readonly host: SenderHost,
  ) {}

  /** Starts sending, if there is something to send. */
  wake(): void {
    if (this.running || !this.hasWork()) return;
    this.running = this.run().finally(() => {
      this.running = undefined;
      this.wake();
    });
  }

  /** Saves its progress and gives up the lease, so that another replica need not wait for it to end. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await this.running;
    if (this.unsaved || this.holdsLease(0)) await this.save(0).catch(() => {});
  }

  isFor({ definition }: Fence): boolean {
    return definition.serial === this.serial;
  }

  private get fence(): Fence | undefined {
    const fence = this.host.find(this.key);
    return fence && this.isFor(fence) ? fence : undefined;
  }

  private progress({ delivery, log }: Fence): Delivery {
    const { unsaved } = this;
    // A database that was restored may have fewer events than were sent.
    return unsaved && unsaved.seq > delivery.seq && unsaved.seq <= log.seq ? unsaved : delivery;
  }

  private hasWork(): boolean {
    const { fence } = this;
    const webhook = fence?.definition.webhook;
    if (this.stopping.signal.aborted || !fence || !webhook || !isAllowed(webhook, this.host.hosts)) return false;
    return fence.delivery.seq < fence.log.seq;
  }

  private holdsLease(forMs: number): boolean {
    const { sender, until = 0 } = this.fence?.delivery ?? {};
    return sender === this.id && until > currentTime() + forMs;
  }

  private isTaken({ delivery: { sender, until = 0 } }: Fence): boolean {
    return this.host.isShared && sender !== this.id && until > currentTime();
  }

  private isSaveDue(): boolean {
    if (this.host.isShared) return !this.holdsLease(TIMES.lease - TIMES.save);
    return this.unsaved !== undefined && performance.now() - this.lastSave.at > TIMES.save;
  }

  private async run(): Promise<void> {
    const { signal } = this.stopping;
    while (this.hasWork()) {
      // A store that takes no writes is reported elsewhere.
      const wait = await this.step().catch(() => TIMES.poll);
      if (wait > 0) await sleep(wait, undefined, { signal, ref: false }).catch(() => {});
    }
  }

  /** Returns how long to wait before the next. */
  private async step(): Promise<number> {
    const fence = this.fence as Fence;
    if (this.isTaken(fence)) return TIMES.poll;
    const progress = this.progress(fence);
    if (progress.seq === fence.log.seq || this.isSaveDue()) {
      // A lease runs from when it is planned, so a slow commit would use up the time in which requests may start.
      await this.save(TIMES.lease + this.lastSave.ms);
      return 0;
    }
    const isRetry = this.message?.id.startsWith(`msg_${this.serial}_${progress.seq + 1}_`);
    const message = isRetry ? (this.message as Message) : messageOf(fence, progress);
    const failure = await post(fence, message, this.stopping.signal);
    if (this.stopping.signal.aborted && failure) return 0;
    this.report(fence, failure);
    this.message = failure ? message : undefined;
    if (failure) return Math.min(TIMES.firstRetry * 2 ** this.failures++, TIMES.longestRetry);
    this.failures = 0;
    this.unsaved = message.after;
    return 0;
  }

  /** Stores the progress, and among replicas takes or renews the lease, unless another process has it. */
  private async save(leaseMs: number): Promise<void> {
    let plannedAt = performance.now();
    await this.host.write(this.key, (planner, fence) => {
      plannedAt = performance.now();
      if (!this.isFor(fence) || this.isTaken(fence)) return;
      const { seq, missed } = this.progress(fence);
      const lease = this.host.isShared ? { sender: this.id, until: currentTime() + leaseMs } : undefined;
      const delivery: Delivery = { seq, missed, ...lease };
      const record = recordOf('delivery', fence.ranks.get('delivery') ?? ++planner.clock, delivery);
      planner.changes.push({ type: 'put', collection: this.key, items: [record] });
    });
    this.unsaved = undefined;
    const at = performance.now();
    this.lastSave = { at, ms: Math.ceil(at - plannedAt) };
  }

  private report({ collection, name: fence }: Fence, failure: string | undefined): void {
    const { log } = this.host;
    if (failure && !this.failure) log?.warn({ collection, fence, cause: failure }, 'a webhook fails');
    if (!failure && this.failure) log?.info({ collection, fence }, 'a webhook works again');
    this.failure = failure;
  }
}
