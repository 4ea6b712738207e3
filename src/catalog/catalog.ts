import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { batchOf } from '../collection/batch.ts';
import { checkDraft } from '../collection/check-draft.ts';
import type { Collection, Hit, Settings } from '../collection/collection.ts';
import { Feed } from '../collection/feed.ts';
import { LIMITS } from '../collection/limits.ts';
import { checkSettings } from '../collection/names.ts';
import {
  type Batch,
  type Difference,
  type ItemPlanner,
  missingCollection,
  missingItem,
  Planner,
  type Precondition,
} from '../collection/planner.ts';
import type { Store, StoreHealth } from '../collection/store.ts';
import { currentTime } from '../collection/time.ts';
import { WriteQueue } from '../collection/write-queue.ts';
import type { List } from '../core/arrays.ts';
import { InputError, Refusal, show } from '../core/errors.ts';
import { checkOptionNames } from '../core/options.ts';
import { runToEnd } from '../core/scheduler.ts';
import type { Place } from '../geo/places.ts';
import { type FenceHost, Fences } from '../live/fences/fences.ts';
import { parseWebhookHost } from '../live/fences/webhook-url.ts';
import { type WatchEvent, type WatchQuery, watchItems } from '../live/watches/items.ts';
import { Watches } from '../live/watches/watch.ts';
import type { AnyDraft, Item } from '../table/item.ts';
import type { Table } from '../table/table.ts';
import { type ClaimOptions, checkClaim, nearestPlanned } from './claim.ts';
import {
  type BatchEdit,
  checkEdit,
  checkPatchMany,
  type Edit,
  type Patched,
  type PatchManyOptions,
  patchMany,
  patchOne,
} from './patch.ts';
import { restoring, type Stored } from './restore.ts';
import { StoredCollections } from './stored-collections.ts';

export interface CatalogOptions {
  /** Where writable collections are kept. Without one, nothing can be written. */
  store?: Store;
  /** Served as they are, and never written. */
  files?: Collection[];
  /** The hosts that fences' webhooks may go to, each with a port or without. With none, this process sends no webhook. */
  webhookHosts?: string[];
  /** Gets one line when a webhook starts to fail, and one when it works again. */
  log?: FenceHost['log'];
  /** @internal How to name these options to whoever runs the service. */
  wording?: FenceHost['wording'];
}

export interface WriteOptions {
  /** Seconds until the written items expire. */
  ttl?: number;
  precondition?: Precondition;
}

export interface BatchOptions {
  ttl?: number;
  /** Create the collection, or change its settings, in the same commit. `true` creates it and changes none. */
  create?: Settings | true;
  /** Refuse if the collection exists. */
  mustBeNew?: boolean;
  /** For `replace`: put the items in the drafts' order, even where an id that stays then loses its rank. */
  isOrdered?: boolean;
}

const WRITE_OPTIONS = ['ttl', 'precondition'];
const BATCH_OPTIONS = ['ttl', 'create', 'mustBeNew', 'isOrdered'];

const SWEEP_MS = 1000;
const SWEEP_ITEMS = 20_000;

/**
 * Named collections. A write resolves once it is durable, and the next read sees it; one that rejects changed nothing.
 * Leave drafts unchanged until their write has settled.
 */
export class Catalog {
  readonly fences: Fences;
  private readonly files = new Map<string, Collection>();
  private readonly stored: StoredCollections;
  private readonly queue: WriteQueue | undefined;
  private sweeper: NodeJS.Timeout | undefined;
  isClosed = false;
  private closed: Promise<void> | undefined;
  private readonly closer = new AbortController();
  /** @internal Aborts when `close` is called. */
  readonly closing = this.closer.signal;
  private readonly feed = new Feed();
  /** @internal */
  readonly watches = new Watches(this.feed, (name) => this.find(name));

  private constructor(
    private readonly store: Store | undefined,
    { webhookHosts = [], log, wording }: CatalogOptions,
  ) {
    setMaxListeners(0, this.closing);
    this.fences = new Fences({
      hosts: webhookHosts.map(parseWebhookHost),
      isShared: store?.isShared ?? false,
      log,
      wording,
      closing: this.closing,
      find: (name) => this.find(name),
      get: (name) => this.get(name),
      write: async (name, plan, isLast) => this.queueFor(name).add(1, plan, { isLast }),
    });
    this.stored = new StoredCollections(this.fences.registry, this.feed);
    const startPlan = () => new Planner(this.stored.collections, this.stored.clock);
    this.queue = store && new WriteQueue(store, startPlan, (planner) => this.fences.finishPlan(planner));
  }

  static async open(options: CatalogOptions = {}): Promise<Catalog> {
    const { store, files = [] } = options;
    const catalog = new Catalog(store, options);
    try {
      await store?.follow(catalog.stored);
      for (const file of files) {
        if (catalog.find(file.name))
          throw new InputError(`Two collections are named ${show(file.name)}. Rename the file.`);
        catalog.files.set(file.name, file);
      }
    } catch (error) {
      await store?.close();
      throw error;
    }
    catalog.stored.isServing = true;
    if (store) catalog.sweeper = setInterval(() => catalog.sweep(), SWEEP_MS).unref();
    catalog.fences.start();
    return catalog;
  }

  /** Files in their given order, then stored collections by name. */
  list(): Collection[] {
    this.checkCurrent();
    return this.held();
  }

  /** What this process has in memory, even if the store has more. */
  held(): Collection[] {
    const stored = [...this.stored.collections.values()].filter(({ name }) => !this.files.has(name));
    return [...this.files.values(), ...stored.sort((a, b) => (a.name < b.name ? -1 : 1))];
  }

  find(name: string): Collection | undefined {
    return this.files.get(name) ?? this.stored.collections.get(name);
  }

  /** Ask again for each query: replacing all of a collection's items replaces this object. */
  get(name: string): Collection {
    const collection = this.find(name);
    if (collection !== undefined) return collection;
    this.checkCurrent();
    throw missingCollection(name);
  }

  /**
   * A `snapshot` of what `nearest` or `list` gives, and then the events that keep it up to date. A slow reader skips the
   * states in between. It ends when the loop is left, the signal aborts or the catalog closes.
   * @example for await (const event of catalog.watch('vans', { lat: 48.85, lon: 2.35, k: 3, signal })) draw(event);
   */
  watch(name: string, query: WatchQuery = {}): AsyncIterableIterator<WatchEvent> {
    return watchItems(this, name, query);
  }

  isWritable(name: string): boolean {
    return this.store !== undefined && !this.files.has(name);
  }

  health(): StoreHealth & { queuedWrites: number } {
    return { isWritable: false, lagSeconds: 0, ...this.store?.health(), queuedWrites: this.queue?.length ?? 0 };
  }

  /** Creates a collection or changes the settings that are given; `{}` clears them all. True if it was created. */
  async configure(name: string, settings: Settings = {}): Promise<boolean> {
    checkSettings(name, settings);
    return this.write(name, 1, (planner) => planner.configure(name, { ...settings }));
  }

  /** Creates a collection unless it exists, in which case it keeps its settings. True if it was created. */
  async create(name: string): Promise<boolean> {
    checkSettings(name, {});
    return this.write(name, 1, (planner) => !planner.exists(name) && planner.configure(name, {}));
  }

  /** Deletes a collection, with its items and its fences. */
  async drop(name: string): Promise<void> {
    const plan = (planner: Planner) => {
      planner.drop(name);
      this.fences.planDrop(planner, name);
    };
    return this.queueFor(name).add(1, plan, { isLast: true });
  }

  /** Adds or replaces many items, all or none. */
  async upsert(name: string, drafts: AnyDraft[], options: BatchOptions = {}): Promise<Item[]> {
    checkOptionNames(options, BATCH_OPTIONS);
    return arrayOf(await this.writeBatch('upsert', name, drafts, options));
  }

  /** Makes these the collection's only items. An id that stays keeps its rank, and its version if it is unchanged. */
  async replace(name: string, drafts: AnyDraft[], options: BatchOptions = {}): Promise<Item[]> {
    checkOptionNames(options, BATCH_OPTIONS);
    return arrayOf(await this.writeBatch('replace', name, drafts, options));
  }

  /** What `replace` would do with the same arguments. It refuses the same items, and writes nothing. */
  previewReplace(name: string, drafts: AnyDraft[], options?: BatchOptions): Promise<Difference>;
  /** @internal */
  previewReplace(name: string, table: Table, options?: BatchOptions): Promise<Difference>;
  async previewReplace(name: string, drafts: AnyDraft[] | Table, options: BatchOptions = {}): Promise<Difference> {
    const { ttl, create, isOrdered } = options;
    return this.planBatch(name, drafts, options, (planner, batch) => {
      if (create && !planner.exists(name)) return { added: batch.drafts.length, changed: 0, removed: 0, unchanged: 0 };
      return runToEnd(planner.compare(name, { ...batch, expires: expiryOf(ttl), isOrdered }));
    });
  }

  /** Throws now what a batch would be refused for whatever its items, to spare the work of making them. */
  checkBatch(name: string, { mustBeNew }: BatchOptions = {}): void {
    checkSettings(name, {});
    this.queueFor(name);
    if (mustBeNew && this.find(name)) throw nameTaken(name);
  }

  /** Adds or replaces one item. Without `ttl` it never expires. */
  async put(name: string, draft: AnyDraft & { id: string }, options: WriteOptions = {}) {
    checkOptionNames(options, WRITE_OPTIONS);
    const { ttl, precondition } = options;
    const batch = batchOfOne(draft, draft?.id);
    checkTtl(ttl);
    return this.writeItems(name, 1, async (planner) => {
      const isNew = planner.current(name, draft.id, precondition, true) === undefined;
      const items = await runToEnd(planner.upsert(name, { ...batch, expires: expiryOf(ttl) }));
      return { item: items.at(0) as Item, isNew };
    });
  }

  /** Replaces an item with what `edit` makes of it, with no write in between. Without `ttl` its expiry is kept. */
  async patch(name: string, id: string, edit: Edit, options: WriteOptions = {}) {
    checkOptionNames(options, WRITE_OPTIONS);
    const { ttl, precondition } = options;
    checkTtl(ttl);
    return this.writeItems(name, 1, async (planner) => {
      const item = planner.current(name, id, precondition);
      if (item === undefined) throw missingItem(name, id);
      return runToEnd(patchOne(planner, name, item, edit, expiryOf(ttl)));
    });
  }

  /** Patches many items, all or none. An id that comes twice is edited twice, in order. */
  async patchMany(name: string, ids: string[], edit: BatchEdit, options: PatchManyOptions = {}): Promise<Patched> {
    const { items, missing } = await this.writePatches(name, ids, edit, options);
    return { items: arrayOf(items), missing };
  }

  /** @internal `patchMany`, which makes each item only when it is asked for. */
  async writePatches(name: string, ids: string[], edit: BatchEdit, options: PatchManyOptions) {
    checkPatchMany(ids, options);
    checkEdit(edit);
    const { ttl, skipMissing } = options;
    checkTtl(ttl);
    return this.writeItems(name, ids.length + 1, (planner) =>
      runToEnd(patchMany(planner, name, ids, edit, { expires: expiryOf(ttl), skipMissing })),
    );
  }

  /** Patches the nearest match, with no write in between. `distance` is from before the edit. Undefined if none matches. */
  async claim(name: string, point: Place, edit: Edit, options: ClaimOptions = {}): Promise<Hit | undefined> {
    checkClaim(point, options);
    checkEdit(edit);
    checkTtl(options.ttl);
    return this.writeItems(name, 1, async (planner) => {
      const hit = await nearestPlanned(planner, name, point, options);
      return hit && { ...hit, item: await runToEnd(patchOne(planner, name, hit.item, edit, expiryOf(options.ttl))) };
    });
  }

  async remove(name: string, id: string, options: Omit<WriteOptions, 'ttl'> = {}): Promise<void> {
    checkOptionNames(options, ['precondition']);
    return this.writeItems(name, 1, (planner) => {
      const item = planner.current(name, id, options.precondition);
      if (item === undefined) throw missingItem(name, id);
      planner.remove(name, [item]);
    });
  }

  /** @internal Stores all of a backup or none. Collections that it lacks stay as they are. */
  async restore(backup: Stored[], { replace = false }): Promise<void> {
    const plan = await runToEnd(restoring(backup, this.fences, replace));
    return this.queueFor(backup[0].name).add(1, (planner) => runToEnd(plan(planner)), { isLast: true });
  }

  /** Finishes the writes that are waiting, and closes the store. */
  close(): Promise<void> {
    this.closed ??= this.finishAndClose();
    return this.closed;
  }

  private async finishAndClose(): Promise<void> {
    this.closer.abort();
    this.watches.close();
    clearInterval(this.sweeper);
    // Webhooks have a last write to make.
    if (this.fences.isSending) await this.fences.close();
    this.isClosed = true;
    await this.queue?.idle();
    await this.store?.close();
  }

  /** @internal `upsert` or `replace`, which also takes a file's table, and makes each item only when it is asked for. */
  async writeBatch(
    kind: 'upsert' | 'replace',
    name: string,
    drafts: AnyDraft[] | Table,
    options: BatchOptions,
  ): Promise<List<Item>> {
    const { ttl, create, isOrdered } = options;
    return this.planBatch(name, drafts, options, (planner, batch) => {
      const timed = { ...batch, expires: expiryOf(ttl) };
      const write =
        kind === 'replace'
          ? planner.replace(name, { ...timed, isOrdered })
          : this.forItems(planner).upsert(name, timed);
      if (!create || (create === true && planner.exists(name))) return runToEnd(write);
      return runToEnd(planner.configured(name, create === true ? {} : { ...create }, write));
    });
  }

  /** @internal This same catalog, for writes of items that are to be planned through another planner. */
  planningWith(forItems: (planner: Planner) => ItemPlanner): Catalog {
    return Object.create(this, { forItems: { value: forItems } });
  }

  /** Checks a batch while it waits for its turn, and then plans it. */
  private async planBatch<Result>(
    name: string,
    drafts: AnyDraft[] | Table,
    { ttl, create, mustBeNew }: BatchOptions,
    plan: (planner: Planner, batch: Batch) => Result | Promise<Result>,
  ): Promise<Result> {
    checkTtl(ttl);
    if (create) checkSettings(name, create === true ? {} : create);
    const queue = this.queueFor(name);
    const checking = runToEnd(batchOf(drafts));
    const planChecked = async (planner: Planner) => {
      const batch = await checking;
      if (mustBeNew && planner.exists(name)) throw nameTaken(name);
      return plan(planner, batch);
    };
    const count = Array.isArray(drafts) ? drafts.length : (drafts?.size ?? 0);
    const [, result] = await Promise.all([checking, queue.add(count + 1, planChecked, { checking })]);
    return result;
  }

  private write<Result>(name: string, weight: number, plan: (planner: Planner) => Result | Promise<Result>) {
    return this.queueFor(name).add(weight, plan);
  }

  private writeItems<Result>(name: string, weight: number, plan: (planner: ItemPlanner) => Result | Promise<Result>) {
    return this.write(name, weight, (planner) => plan(this.forItems(planner)));
  }

  private forItems(planner: Planner): ItemPlanner {
    return planner;
  }

  private queueFor(name: string): WriteQueue {
    if (this.files.has(name)) {
      throw new Refusal('read-only', `${show(name)} is served from a file, and can't be written. Import it instead.`);
    }
    if (this.queue === undefined) throw new Refusal('read-only', 'There is no store to write to. Open one.');
    if (this.isClosed) throw new Refusal('unavailable', 'The store is closing. Nothing was written.');
    return this.queue;
  }

  private sweep(): void {
    if (!this.health().isWritable) return;
    this.fences.upkeep();
    if (![...this.stored.collections.values()].some((collection) => collection.rows.expired(1).length > 0)) return;
    // Expired items are hidden already, so a sweep that fails can wait for the next.
    this.queue?.add(1, (planner) => runToEnd(planner.sweep(SWEEP_ITEMS))).catch(() => {});
  }

  private checkCurrent(): void {
    this.store?.checkCurrent?.();
    if (this.stored.isReleased)
      throw new Refusal('unavailable', 'The collections are being loaded again. Try again soon.');
  }
}

const arrayOf = (items: List<Item>) => Array.from({ length: items.length }, (_, at) => items.at(at) as Item);

function batchOfOne(given: AnyDraft, id: string = randomUUID()) {
  const { draft, length } = checkDraft(given);
  return { length, drafts: [{ ...draft, id }] };
}

const nameTaken = (name: string) =>
  new Refusal('precondition', `There is already a collection ${show(name)}. Choose another name. Nothing was written.`);

function checkTtl(ttl: number | undefined): void {
  if (ttl === undefined || (typeof ttl === 'number' && ttl > 0 && ttl <= LIMITS.ttl)) return;
  throw new InputError(`ttl must be a number of seconds above 0 and at most ${LIMITS.ttl}, but got ${show(ttl)}.`);
}

const expiryOf = (ttl: number | undefined) => (ttl === undefined ? undefined : Math.ceil(currentTime() + 1000 * ttl));
