import { isDeepStrictEqual } from 'node:util';
import type { Collection, Settings } from '../../collection/collection.ts';
import { checkName } from '../../collection/names.ts';
import { missingCollection, type Planner } from '../../collection/planner.ts';
import { currentTime } from '../../collection/time.ts';
import { optionError, Refusal, show } from '../../core/errors.ts';
import type { Wording } from '../../core/message.ts';
import { checkOptionNames } from '../../core/options.ts';
import { planCrossings } from './crossings.ts';
import { checkFenceOptions, type Definition, type FenceOptions, newSecret, withoutStatus } from './definition.ts';
import { type EventQuery, EventReader } from './event-reader.ts';
import { type Fence, fenceKey, missingFence } from './fence.ts';
import type { FenceEvent } from './ledger.ts';
import { FENCE_LIMITS } from './limits.ts';
import { Registry } from './registry.ts';
import { isDropDue, planDrops } from './retention.ts';
import { Senders } from './senders.ts';
import type { SenderHost } from './webhook.ts';
import { checkWebhookHost } from './webhook-url.ts';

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

/**
 * A catalog's fences, which say when items enter and leave zones.
 * @example
 * await catalog.fences.put('vans', 'at-depot', { zones: 'depots', margin: 20 });
 * for await (const event of catalog.fences.follow('vans', 'at-depot')) console.log(event.id, event.type, event.zone);
 */
export class Fences {
  /** @internal */
  readonly registry = new Registry((fence) => this.wakeSender(fence));
  private readonly senders: Senders;
  /** Fences whose file of zones this process has compared with who is inside. */
  private readonly compared = new WeakSet<Fence>();
  private isStarted = false;
  private isDropping = false;

  /** @internal */
  constructor(private readonly host: FenceHost) {
    const { hosts, isShared, log } = host;
    const find = (key: string) => this.registry.find(key);
    this.senders = new Senders({ hosts, isShared, log, find, write: this.writeFence.bind(this) });
  }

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
    return this.reader(collection, name).page(query);
  }

  /** The kept events and then each new one, until the signal aborts or the catalog closes. */
  async *follow(collection: string, name: string, options: { after?: number; signal?: AbortSignal } = {}) {
    checkOptionNames(options, ['after', 'signal']);
    for await (const events of this.batches(collection, name, options)) yield* events;
  }

  /** @internal As `follow`, with the events that are at hand together. The first batch comes at once, and may be empty. */
  async *batches(collection: string, name: string, { after, signal }: { after?: number; signal?: AbortSignal }) {
    yield* this.reader(collection, name).batches(after, signal ? [signal, this.host.closing] : [this.host.closing]);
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
    this.senders.stopUnused();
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
    await this.senders.stopAll();
  }

  private open(collection: string, name: string): Fence {
    const fence = this.registry.find(fenceKey(this.host.get(collection).name, name));
    if (fence === undefined) throw missingFence(collection, name);
    return fence;
  }

  private reader(collection: string, name: string): EventReader {
    const { host, registry } = this;
    const key = fenceKey(collection, name);
    return new EventReader({
      open: () => this.open(collection, name),
      find: () => registry.find(key),
      nextChange: (signals) => registry.nextChange(key, signals),
      // A write is planned only after every commit before it has been applied, even if it changes nothing.
      catchUp: host.isShared ? () => host.write(collection, () => {}, false) : undefined,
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
    const failure = this.senders.failureOf(key, webhook);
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
    if (this.isStarted && !this.host.closing.aborted) this.senders.wake(fence);
  }
}

function store(planner: Planner, key: string, definition: Definition): void {
  planner.changes.push({ type: 'configure', collection: key, settings: definition as Settings });
}
