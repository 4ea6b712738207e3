import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Collection, Settings } from '../../collection/collection.ts';
import { checkName } from '../../collection/names.ts';
import { missingCollection, type Planner } from '../../collection/planner.ts';
import { currentTime } from '../../collection/time.ts';
import { optionError, Refusal, show } from '../../core/errors.ts';
import type { Wording } from '../../core/message.ts';
import { checkOptionNames, checkValue } from '../../core/options.ts';
import { planCrossings } from './crossings.ts';
import { checkFenceOptions, type Definition, type FenceOptions, newSecret, withoutStatus } from './definition.ts';
import { type Fence, fenceKey } from './fence.ts';
import type { FenceEvent } from './ledger.ts';
import { FENCE_LIMITS } from './limits.ts';
import { Registry } from './registry.ts';
import { isDropDue, planDrops } from './retention.ts';
import { Sender, type SenderHost } from './webhook.ts';
import { checkWebhookHost, isAllowed } from './webhook-url.ts';

/** A fence as it is now. */
export interface FenceStatus extends FenceOptions {
  name: string;
  collection: string;
  within: number;
  margin: number;
  /** Its latest event, or 0. */
  seq: number;
  /** The events up to this one are no longer kept. */
  dropped: number;
  /** How many pairs of an item and a zone that it is in there are. */
  inside: number;
  /** With a webhook. */
  delivery?: {
    /** How many events wait, and for how long the first of them has. */
    backlog: number;
    lagSeconds: number;
    /** How many were dropped before the receiver took them. */
    missed: number;
    /** Why this process can't send them, if it has tried. */
    failure?: string;
  };
}

export interface EventQuery {
  /** The `seq` of the last event that the caller has. By default, the events start with the oldest that is kept. */
  after?: number;
  /** 1,000 by default. */
  limit?: number;
}

/** What the fences need of their catalog. */
export interface FenceHost extends Pick<SenderHost, 'hosts' | 'isShared' | 'log'> {
  find(name: string): Collection | undefined;
  /** Throws if there is no such collection. */
  get(name: string): Collection;
  /** Queues a write for a collection. With `isLast`, no other follows it in its commit. */
  write<Result>(collection: string, plan: (planner: Planner) => Result, isLast: boolean): Promise<Result>;
  /** Aborts when the catalog closes. */
  closing: AbortSignal;
  wording?: Wording;
}

export const DEFAULT_LIMIT = 1000;
/** A replica gives the others this long to show it an event that a reader has had from them. */
const CATCH_UP_MS = 2000;
/** How often a stream asks again while this replica is behind, or is loading the store again. */
const RETRY_MS = 250;

/**
 * A catalog's fences, which say when items enter and leave zones.
 * @example
 * await catalog.fences.put('vans', 'at-depot', { zones: 'depots', margin: 20 });
 * for await (const event of catalog.fences.follow('vans', 'at-depot')) console.log(event.id, event.type, event.zone);
 */
export class Fences {
  /** @internal */
  readonly registry = new Registry((fence) => this.wakeSender(fence));
  private readonly senders = new Map<string, Sender>();
  /** Fences whose file of zones this process has compared with who is inside. */
  private readonly compared = new WeakSet<Fence>();
  private isStarted = false;
  private isDropping = false;

  /** @internal */
  constructor(private readonly host: FenceHost) {}

  /** Makes a fence or changes it. It keeps its events, and gets those that the change causes. True if it is new. */
  async put(collection: string, name: string, given: FenceOptions): Promise<boolean> {
    checkName(name, 'fence');
    const options = withoutStatus(given, { collection, name });
    checkFenceOptions(options);
    if (options.webhook !== undefined) checkWebhookHost(options.webhook, this.host.hosts, this.host.wording);
    const key = fenceKey(collection, name);
    const plan = (planner: Planner) => {
      if (!planner.exists(collection)) throw missingCollection(collection);
      const known = this.registry.find(key);
      if (!known) this.checkRoom(collection);
      const definition = this.define(planner, options, known);
      if (!isDeepStrictEqual(definition, known?.definition)) store(planner, key, definition);
      return known === undefined;
    };
    return this.host.write(collection, plan, true);
  }

  /** Deletes a fence and its events, including any that its webhook has yet to get. */
  async remove(collection: string, name: string): Promise<void> {
    const plan = (planner: Planner) =>
      planner.changes.push({ type: 'drop', collection: this.open(collection, name).key });
    await this.host.write(collection, plan, true);
  }

  get(collection: string, name: string): FenceStatus {
    return this.statusOf(this.open(collection, name));
  }

  /** A collection's fences by name, or all there are. */
  list(collection?: string): FenceStatus[] {
    const fences = collection === undefined ? this.registry.all : this.registry.of(this.host.get(collection).name);
    return fences.map((fence) => this.statusOf(fence));
  }

  /** The next events, or none. It is refused with the code `gone` if some of them are no longer kept. */
  async events(collection: string, name: string, query: EventQuery = {}): Promise<FenceEvent[]> {
    checkOptionNames(query, ['after', 'limit']);
    const { after, limit = DEFAULT_LIMIT } = query;
    checkValue('limit', limit, 'count');
    if (after !== undefined && !(Number.isSafeInteger(after) && after >= 0)) {
      throw optionError(`after must be an event's seq, or 0, but got ${show(after)}.`, 'after', after);
    }
    if (after !== undefined && after > this.open(collection, name).log.seq) await this.catchUp(collection, name, after);
    const { log } = this.open(collection, name);
    if (after !== undefined && (after < log.dropped || after > log.seq)) throw tooLate(name, after, log);
    const lines = log.read(after ?? log.dropped, Math.min(limit, FENCE_LIMITS.pageSize), FENCE_LIMITS.pageBytes);
    return lines.map((line) => JSON.parse(line));
  }

  /** The kept events and then each new one, until the signal aborts or the catalog closes. */
  async *follow(collection: string, name: string, options: { after?: number; signal?: AbortSignal } = {}) {
    checkOptionNames(options, ['after', 'signal']);
    for await (const events of this.batches(collection, name, options)) yield* events;
  }

  /** @internal As `follow`, with the events that are at hand together. The first batch comes at once, and may be empty. */
  async *batches(collection: string, name: string, { after, signal }: { after?: number; signal?: AbortSignal }) {
    const stop = new AbortController();
    const abort = () => stop.abort();
    const signals = signal ? [signal, this.host.closing] : [this.host.closing];
    const { key, definition, log } = this.open(collection, name);
    const read = async (after: number) => {
      if (this.open(collection, name).definition.serial !== definition.serial) throw missingFence(collection, name);
      return this.events(collection, name, { after });
    };
    for (const each of signals) each.addEventListener('abort', abort);
    try {
      for (let last = after ?? log.dropped; !signals.some(({ aborted }) => aborted); ) {
        const events = await read(last).catch((error) => {
          // A browser gives up for good at a 503, so the stream opens and waits.
          if (!isUnavailable(error)) throw error;
        });
        last += events?.length ?? 0;
        yield events ?? [];
        if (events === undefined) await sleep(RETRY_MS);
        else if (this.registry.find(key)?.log.seq === last) await this.registry.change(key, stop.signal);
      }
    } finally {
      for (const each of signals) each.removeEventListener('abort', abort);
    }
  }

  /** @internal The last step in planning a commit. */
  finishPlan(planner: Planner): Promise<void> {
    return planCrossings(planner, this.registry, this.host.find);
  }

  /** @internal A collection's fences go with it. */
  planDrop(planner: Planner, collection: string): void {
    for (const { key } of this.registry.of(collection)) planner.changes.push({ type: 'drop', collection: key });
  }

  /** @internal */
  get isSending(): boolean {
    return this.senders.size > 0;
  }

  /** @internal Webhooks wait until the catalog is open. */
  start(): void {
    this.isStarted = true;
    this.upkeep();
  }

  /** @internal Called every second or so, while the store takes writes. What fails is tried again by the next call. */
  upkeep(): void {
    for (const [key, sender] of this.senders) {
      if (this.registry.find(key)?.definition.webhook === undefined) this.dismiss(key, sender);
    }
    const fences = this.registry.all;
    for (const fence of fences) {
      this.wakeSender(fence);
      if (fence.definition.hasFileZones) this.compareWithFile(fence);
    }
    if (this.isDropping || !isDropDue(fences)) return;
    this.isDropping = true;
    this.host
      .write(fences[0].collection, (planner) => planDrops(planner, this.registry.all), true)
      .catch(() => {})
      .finally(() => {
        this.isDropping = false;
      });
  }

  /** @internal */
  async close(): Promise<void> {
    await Promise.all([...this.senders.values()].map((sender) => sender.stop()));
  }

  private open(collection: string, name: string): Fence {
    const fence = this.registry.find(fenceKey(this.host.get(collection).name, name));
    if (fence === undefined) throw missingFence(collection, name);
    return fence;
  }

  /** Once this resolves, a fence that still lacks the event lacks it on every replica. */
  private async catchUp(collection: string, name: string, seq: number): Promise<void> {
    const isBehind = () => this.open(collection, name).log.seq < seq;
    const patience = AbortSignal.timeout(CATCH_UP_MS);
    while (!patience.aborted && isBehind()) await this.registry.change(fenceKey(collection, name), patience);
    if (!this.host.isShared || !isBehind()) return;
    // A write is planned only after every commit before it has been applied, even if it changes nothing.
    await this.host
      .write(collection, () => {}, false)
      .catch((error) => {
        if (!isUnavailable(error)) throw error;
        if (!isBehind()) return;
        const cause = `This replica has yet to see event ${seq} of the fence ${show(name)}`;
        throw new Refusal('unavailable', `${cause}, and can't catch up with the database now. Try again soon.`);
      });
  }

  private checkRoom(collection: string): void {
    const { fences, perCollection } = FENCE_LIMITS;
    if (this.registry.all.length < fences && this.registry.of(collection).length < perCollection) return;
    throw new Refusal(
      'too-large',
      `A collection has at most ${perCollection} fences, and a store ${fences}. One fence takes any number of zones, ` +
        'so put them in one collection.',
    );
  }

  private define(planner: Planner, options: FenceOptions, known: Fence | undefined): Definition {
    const { zones, within = 0, margin = 0, filter, webhook } = options;
    const file = this.host.find(zones)?.file;
    file?.geometry.asPlaces(show(zones), 'Take a collection of places for the zones');
    if (!file && !planner.exists(zones)) {
      throw optionError(
        `There is no collection ${show(zones)} to take the zones from. Create it first.`,
        'zones',
        zones,
      );
    }
    const old = known?.definition;
    const definition: Definition = { zones, within, margin, serial: old?.serial ?? ++planner.clock };
    if (filter !== undefined) definition.filter = filter;
    if (file) definition.hasFileZones = true;
    if (webhook === undefined) return definition;
    const secret = options.secret ?? old?.secret ?? newSecret();
    return { ...definition, webhook, secret, sendsAfter: old?.sendsAfter ?? known?.log.seq ?? 0 };
  }

  private statusOf({ key, name, collection, definition, log, pairs, delivery }: Fence): FenceStatus {
    const { zones, within, margin, filter, webhook, secret } = definition;
    const status = {
      name,
      collection,
      zones,
      within,
      margin,
      filter,
      seq: log.seq,
      dropped: log.dropped,
      inside: pairs,
    };
    if (webhook === undefined) return status;
    const now = currentTime();
    const lagSeconds = Math.max(0, now - (log.timeAfter(delivery.seq) ?? now)) / 1000;
    const backlog = log.seq - delivery.seq;
    const failure = isAllowed(webhook, this.host.hosts)
      ? this.senders.get(key)?.failure
      : 'this process may not send to that host';
    const { missed } = delivery;
    return {
      ...status,
      webhook,
      secret,
      delivery: { backlog, lagSeconds, missed, failure: backlog > 0 ? failure : undefined },
    };
  }

  /** A file may have changed while the server was down. Storing the definition again has every item looked at. */
  private compareWithFile(fence: Fence): void {
    if (this.compared.has(fence) || this.host.find(fence.definition.zones) === undefined) return;
    this.compared.add(fence);
    this.writeFence(fence.key, (planner, { key, definition }) => store(planner, key, definition), true).catch(() =>
      this.compared.delete(fence),
    );
  }

  private async writeFence(key: string, plan: (planner: Planner, fence: Fence) => void, isLast = false): Promise<void> {
    const collection = this.registry.find(key)?.collection;
    const planIfThere = (planner: Planner) => {
      const fence = this.registry.find(key);
      if (fence) plan(planner, fence);
    };
    if (collection !== undefined) await this.host.write(collection, planIfThere, isLast);
  }

  private wakeSender(fence: Fence): void {
    const { key, definition } = fence;
    if (!this.isStarted || this.host.closing.aborted || definition.webhook === undefined) return;
    let sender = this.senders.get(key);
    if (!sender?.isFor(fence)) {
      if (sender) this.dismiss(key, sender);
      const { hosts, isShared, log } = this.host;
      const find = (key: string) => this.registry.find(key);
      sender = new Sender(key, definition.serial, { hosts, isShared, log, find, write: this.writeFence.bind(this) });
      this.senders.set(key, sender);
    }
    sender.wake();
  }

  private dismiss(key: string, sender: Sender): void {
    this.senders.delete(key);
    void sender.stop();
  }
}

function store(planner: Planner, key: string, definition: Definition): void {
  planner.changes.push({ type: 'configure', collection: key, settings: definition as Settings });
}

const isUnavailable = (error: unknown) => error instanceof Refusal && error.code === 'unavailable';

const missingFence = (collection: string, name: string) =>
  new Refusal('missing', `The collection ${show(collection)} has no fence ${show(name)}.`);

function tooLate(name: string, after: number, { dropped, seq }: Fence['log']): Refusal {
  const cause =
    after > seq
      ? `has no event ${after}: its latest is ${seq}. It was made anew or restored from a backup`
      : `no longer keeps its events up to ${dropped}, so those after ${after} can't all be given`;
  return new Refusal('gone', `The fence ${show(name)} ${cause}. Leave out after, to start at the oldest that it has.`);
}
