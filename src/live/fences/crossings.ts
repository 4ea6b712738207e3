// Works out a commit's fence events while it is planned, so that they are stored with it or not at all.
//
// One rule makes every event: look up the zones that an item is in now, and compare them with those that it was in.
// It is applied to each item that was written, and to those in or near a zone that was.
import type { Collection } from '../../collection/collection.ts';
import { featureText } from '../../collection/feature.ts';
import type { Planner } from '../../collection/planner.ts';
import { Preview } from '../../collection/preview.ts';
import type { Segments } from '../../collection/segments.ts';
import type { Change } from '../../collection/store.ts';
import { isLive } from '../../collection/time.ts';
import type { List } from '../../core/arrays.ts';
import { runToEnd } from '../../core/scheduler.ts';
import { forEach, type Steps } from '../../core/steps.ts';
import { parseFilter } from '../../filter/parse.ts';
import type { Item } from '../../table/item.ts';
import { liveCount } from '../../table/segment.ts';
import type { Definition } from './definition.ts';
import { Fence, isFenceKey } from './fence.ts';
import { type Cause, Ledger } from './ledger.ts';
import type { Registry } from './registry.ts';
import { roundsOf } from './rounds.ts';
import { ITEMS_PER_SEARCH, itemFinder, Zones } from './zones.ts';

/** Past this many items near the zones that changed, all the items are gone through, which needs no list. */
const MOST_LISTED = 1_000_000;

/** One fence, in one round. */
class Crossings {
  private batch: Item[] = [];

  /** `before` are the fence's items as the round finds them. */
  constructor(
    private readonly ledger: Ledger,
    private readonly zones: Zones,
    private readonly before: Segments | undefined,
  ) {}

  *written(items: List<Item>): Steps {
    for (let at = 0; at < items.length; at++) {
      const item = items.at(at) as Item;
      if (!isLive(item)) this.leave(item.id, item);
      else if (this.batch.push(item) === ITEMS_PER_SEARCH) yield* this.flushBatch();
      if (at % 64 === 63) yield;
    }
    yield* this.flushBatch();
  }

  removed(items: { id: string }[]): Steps {
    return forEach(items.length, (at) => this.leave(items[at].id));
  }

  /** Looks again at items that may not have been written. `rows` are the fence's items as the round leaves them. */
  *revisit(ids: Iterable<string | undefined>, rows: Segments | undefined, cause: Cause): Steps {
    let seen = 0;
    for (const id of ids) {
      if (++seen % 64 === 0) yield;
      if (id === undefined) continue;
      const found = rows?.find(id);
      if (found === undefined || found.isExpired) this.leave(id);
      else if (this.batch.push(found.table.item(found.row)) === ITEMS_PER_SEARCH) yield* this.flushBatch(cause);
    }
    yield* this.flushBatch(cause);
  }

  /** Without a `cause`, the items were written. */
  private *flushBatch(cause?: Cause): Steps {
    const { ledger, batch } = this;
    if (batch.length === 0) return;
    this.batch = [];
    const found = yield* this.zones.around(batch, (id) => ledger.zonesOf(id));
    yield* forEach(batch.length, (at) => {
      const item = batch[at];
      if (isSameSet(found[at], ledger.zonesOf(item.id))) return;
      const own = cause ?? (this.hasMoved(item) ? 'move' : 'edit');
      // A zone that has expired is gone a moment before it is deleted.
      ledger.move(item.id, found[at], featureText(item), (zone) => (cause || this.zones.has(zone) ? own : 'zone'));
    });
  }

  private hasMoved({ id, lat, lon }: Item): boolean {
    const found = this.before?.find(id);
    const old = found?.table.bareItem(found.row);
    return old?.lat !== lat || old.lon !== lon;
  }

  /** For an item that is gone, or that was written with its expiry past. */
  private leave(id: string, expired?: Item): void {
    if (this.ledger.zonesOf(id).length === 0) return;
    const last = expired ? { item: expired, isExpired: true } : this.stored(id);
    const feature = last ? featureText(last.item) : 'null';
    this.ledger.move(id, [], feature, () => (last?.isExpired ? 'expiry' : 'deletion'));
  }

  private stored(id: string) {
    const found = this.before?.find(id);
    return found && { item: found.table.item(found.row), isExpired: found.isExpired };
  }
}

function isSameSet(a: string[], b: string[]): boolean {
  if (a.length !== b.length) return false;
  if (a.length <= 1) return a[0] === b[0];
  const members = new Set(a);
  return b.every((member) => members.has(member));
}

/** Undefined stands for one that will come later, and lets the caller pause. */
function* allIds(ledger: Ledger, rows: Segments | undefined): Iterable<string | undefined> {
  for (const id of ledger.itemsIn()) yield rows?.find(id)?.isExpired === false ? undefined : id;
  for (const { table, size, gone } of rows?.current ?? []) {
    for (let row = 0; row < size; row++) if (!gone.has(row)) yield table.ids.at(row);
  }
}

/** The items that some changes to the zones may have taken in or put out. Undefined if that may be any. */
function* idsNear(changes: Change[], ledger: Ledger, rows: Segments, within: number): Steps<Set<string> | undefined> {
  const ids = new Set<string>();
  const itemsNear = yield* itemFinder(rows.current, within);
  const items = liveCount(rows.current);
  for (const change of changes) {
    if ((change.type !== 'put' && change.type !== 'remove') || change.items.length > items) return undefined;
    for (let at = 0; at < change.items.length; at++) {
      const zone = change.items.at(at) as Item;
      const near = change.type === 'put' ? yield* itemsNear(zone) : [];
      if (near === undefined) return undefined;
      yield* forEach(near.length, (at) => ids.add(near[at].table.ids.at(near[at].row)));
      let seen = 0;
      for (const id of ledger.itemsIn(zone.id)) {
        ids.add(id);
        if (++seen % 256 === 0) yield;
      }
      if (ids.size > MOST_LISTED) return undefined;
      yield;
    }
  }
  return ids;
}

/** A commit, as its fences see it. */
class FencePlan {
  readonly ledgers = new Map<string, Ledger>();
  private readonly earlier: Change[] = [];
  private readonly through: Change[] = [];
  /** The collections before the round and after it. */
  private readonly before: Preview;
  private readonly after: Preview;

  constructor(
    private readonly registry: Registry,
    find: (name: string) => Collection | undefined,
    /** Fences that the commit deletes get no events. */
    private readonly dropped: Set<string>,
  ) {
    this.before = new Preview({ get: find }, this.earlier);
    this.after = new Preview({ get: find }, this.through);
  }

  async take(round: Change[]): Promise<void> {
    this.through.push(...round);
    const [first] = round;
    if (first.type === 'configure') {
      if (isFenceKey(first.collection)) await this.define(first.collection, first.settings as Definition);
    } else {
      const names = new Set(round.map(({ collection }) => collection));
      for (const fence of new Set([...names].flatMap((name) => this.registry.touchedBy(name)))) {
        if (!this.dropped.has(fence.key)) await this.applyRound(fence, round);
      }
    }
    this.earlier.push(...round);
  }

  private async applyRound(fence: Fence, round: Change[]): Promise<void> {
    const { collection, definition } = fence;
    const { ledger, crossings } = await this.open(fence, definition);
    for (const change of round) {
      if (change.collection !== collection || !('items' in change)) continue;
      await runToEnd(change.type === 'remove' ? crossings.removed(change.items) : crossings.written(change.items));
      if (change.type !== 'replace') continue;
      const rows = await this.after.rows(collection);
      await runToEnd(crossings.revisit(ledger.itemsIn(), rows, 'zone'));
    }
    const ofZones = round.filter((change) => change.collection === definition.zones);
    const rows = ofZones.length > 0 ? await this.after.rows(collection) : undefined;
    if (rows === undefined) return;
    const near = await runToEnd(idsNear(ofZones, ledger, rows, definition.within));
    await runToEnd(crossings.revisit(near ?? allIds(ledger, rows), rows, 'zone'));
  }

  /** A definition that is stored again as it was says that its file of zones may have changed. */
  private async define(key: string, definition: Definition): Promise<void> {
    const known = this.registry.find(key);
    const fence = known ?? new Fence(key, definition);
    const { ledger, crossings } = await this.open(fence, definition);
    const rows = await this.after.rows(fence.collection);
    await runToEnd(crossings.revisit(allIds(ledger, rows), rows, known?.definition === definition ? 'zone' : 'fence'));
  }

  private async open(fence: Fence, definition: Definition) {
    const { key, name, collection } = fence;
    const ledger = this.ledgers.get(key) ?? new Ledger(fence);
    this.ledgers.set(key, ledger);
    const rows = await this.after.rows(definition.zones);
    const zones = new Zones({ name, collection, definition }, rows, filterOf(definition));
    return { ledger, crossings: new Crossings(ledger, zones, await this.before.rows(collection)) };
  }
}

const filters = new WeakMap<Definition, ReturnType<typeof parseFilter>>();

function filterOf(definition: Definition) {
  if (definition.filter === undefined) return undefined;
  if (!filters.has(definition)) filters.set(definition, parseFilter(definition.filter));
  return filters.get(definition);
}

/** Adds to a planned commit what it does to the fences. A change to a fence's definition is the last of its commit. */
export async function planCrossings(
  planner: Planner,
  registry: Registry,
  find: (name: string) => Collection | undefined,
) {
  const { changes } = planner;
  const dropped = new Set(changes.filter(({ type }) => type === 'drop').map(({ collection }) => collection));
  const defined = changes.find(
    ({ type, collection: key }) => type === 'configure' && isFenceKey(key) && !dropped.has(key),
  );
  const isOfFences = ({ collection }: Change) => registry.touchedBy(collection).length > 0;
  if (!defined && !changes.some(isOfFences)) return;
  const plan = new FencePlan(registry, find, dropped);
  const relevant = changes.filter((change) => (defined ? !isFenceKey(change.collection) : isOfFences(change)));
  for (const round of await runToEnd(roundsOf(defined ? [...relevant, defined] : relevant))) await plan.take(round);
  for (const ledger of plan.ledgers.values()) changes.push(...(await runToEnd(ledger.changes(() => ++planner.clock))));
}
