// Turns requests into changes. Several are planned for one commit, so each must see the ones planned before it.
import { isDeepStrictEqual } from 'node:util';
import { type List, passing } from '../core/arrays.ts';
import { Refusal, show } from '../core/errors.ts';
import { setMember } from '../core/json.ts';
import { checkMemory, hasRoom } from '../core/memory.ts';
import { forEach, forEachWeighed, type Steps } from '../core/steps.ts';
import { countVertices } from '../shape/geometry.ts';
import { type Draft, extrasOf, type Item, spellingOf, workOf } from '../table/item.ts';
import { BYTES_PER_VERTEX } from '../table/places.ts';
import type { Segment } from '../table/segment.ts';
import { byRank } from './build.ts';
import type { Collection, Settings } from './collection.ts';
import { LIMITS } from './limits.ts';
import { Preview } from './preview.ts';
import type { Change } from './store.ts';
import { isLive } from './time.ts';

/** Decides whether a write may go ahead, given the item and its version, both undefined if there is no such item. */
export type Precondition = (version: number | undefined, item: Item | undefined) => boolean;

export interface Batch {
  /** Checked, and each with an id of its own. */
  drafts: List<Draft & { id: string }>;
  /** Roughly the bytes of their properties and their shapes. */
  length: number;
  /** When they expire, whatever they say themselves. */
  expires?: number;
  /** Set for a file's rows, which say how they spell numbers. Others keep the spelling of a number that stays. */
  hasSpellings?: boolean;
  /** An id that stays gives up its rank where that would put it ahead of the draft before it. */
  isOrdered?: boolean;
}

/** A collection as it will be: what memory holds, unless that was replaced, under the planned writes. */
interface Pending {
  base: Collection | undefined;
  /** Each is made when it is asked for, since shapes are far larger as objects than in a file's table. */
  written: Map<string, (() => Item) | undefined>;
  /** Its size, or a little more. */
  size: number;
  settings: Settings;
}

/** What a replace does, in items. */
export interface Difference {
  added: number;
  changed: number;
  removed: number;
  unchanged: number;
}

/** What a row and its index take beside its cells. */
const BYTES_PER_ITEM = 160;

export function missingCollection(name: string): Refusal {
  return new Refusal('missing', `There is no collection ${show(name)}. Check the name, or create it first.`);
}

export function missingItem(collection: string, id: string): Refusal {
  return new Refusal('missing', `The collection ${show(collection)} has no item ${show(id)}.`);
}

const pick = (items: List<Item>, positions: Int32Array): List<Item> => ({
  length: positions.length,
  at: (at) => items.at(positions[at]),
});

/** What a write of some items needs. A caller with grants has one that stands between it and the planner. */
export interface ItemPlanner extends Pick<Planner, 'segments' | 'upsert' | 'remove'> {
  current(
    collection: string,
    id: string,
    precondition: Precondition | undefined,
    mayCreate?: boolean,
  ): Item | undefined;
  /** Whether a filter of the caller's grants keeps it from knowing if the item exists. `current` would refuse it. */
  isUnknown?(collection: string, id: string): boolean;
}

/** Each method adds its changes whole, or throws and adds none. */
export class Planner {
  readonly changes: Change[] = [];
  /** Undefined for a collection that was dropped. */
  private readonly pending = new Map<string, Pending | undefined>();
  /** How many collections were created, less those dropped. */
  private added = 0;
  /** For a write that has to search what the writes before it leave. */
  readonly preview: Preview;

  constructor(
    private readonly collections: ReadonlyMap<string, Collection>,
    public clock: number,
  ) {
    this.preview = new Preview(collections, this.changes);
  }

  /** True if it created the collection. Settings that are left out stay, unless all are. Undefined clears one. */
  configure(collection: string, given: Settings): boolean {
    const isNew = this.find(collection) === undefined;
    if (isNew && this.collections.size + this.added >= LIMITS.collections) {
      throw new Refusal('too-large', `A store holds at most ${LIMITS.collections} collections. Drop one first.`);
    }
    if (isNew) {
      this.pending.set(collection, { base: undefined, written: new Map(), size: 0, settings: {} });
      this.added++;
    }
    const pending = this.open(collection);
    const merged = Object.entries(Object.keys(given).length > 0 ? { ...pending.settings, ...given } : {});
    pending.settings = Object.fromEntries(merged.filter(([, value]) => value !== undefined));
    this.changes.push({ type: 'configure', collection, settings: pending.settings });
    return isNew;
  }

  /** Configures the collection and then runs `write`. If that is refused, so are the settings. */
  *configured<Result>(collection: string, settings: Settings, write: Steps<Result>): Steps<Result> {
    const before = this.find(collection)?.settings;
    this.configure(collection, settings);
    try {
      return yield* write;
    } catch (error) {
      this.changes.pop();
      if (before) this.open(collection).settings = before;
      else this.forget(collection);
      throw error;
    }
  }

  exists(collection: string): boolean {
    return this.find(collection) !== undefined;
  }

  drop(collection: string): void {
    this.open(collection);
    this.forget(collection);
    this.changes.push({ type: 'drop', collection });
  }

  *replace(collection: string, batch: Batch): Steps<List<Item>> {
    const { length } = batch.drafts;
    const pending = this.open(collection);
    checkSize(collection, length);
    if (length > 0) checkMemory('these items, so nothing was written', { arrays: bytesOf(batch) }, 'Delete some');
    const { items, ranks } = yield* this.version(pending, batch);
    const replaced = { base: undefined, written: new Map(), size: length, settings: pending.settings };
    this.pending.set(collection, replaced);
    yield* remember(replaced, items);
    this.changes.push({ type: 'replace', collection, items: pick(items, yield* byRank(length, (at) => ranks[at])) });
    return items;
  }

  /** What `replace` would do. It plans no change. */
  *compare(collection: string, batch: Batch): Steps<Difference> {
    const { length } = batch.drafts;
    const pending = this.open(collection);
    checkSize(collection, length);
    const { clock } = this;
    let kept = 0;
    const { versions } = yield* this.version(pending, batch, (_, old) => {
      if (old && isLive(old)) kept++;
    });
    this.clock = clock;
    const unchanged = (yield* passing(length, (at) => versions[at] <= clock)).length;
    let size = pending.base?.size ?? 0;
    for (const [id, item] of pending.written)
      size += +(item !== undefined && isLive(item())) - +!!pending.base?.find(id);
    return { added: length - kept, changed: kept - unchanged, removed: Math.max(0, size - kept), unchanged };
  }

  *upsert(collection: string, batch: Batch): Steps<List<Item>> {
    const pending = this.open(collection);
    const { clock } = this;
    // A merge copies a whole collection, so one may grow only while there is room for it twice.
    const held = pending.base?.segments.reduce((sum, { table }) => sum + table.bytes, 0) ?? 0;
    const need = { arrays: held + 2 * bytesOf(batch) };
    const isFull = !hasRoom(need);
    const expired: Item[] = [];
    let { size } = pending;
    let growth = 0;
    const { items, versions } = yield* this.version(pending, batch, (draft, old) => {
      if (old === undefined) size++;
      else if (!isLive(old)) expired.push(old);
      if (isFull && old) growth += lengthOf(draft) - lengthOf(stored(pending, old.id) as Item) - BYTES_PER_ITEM;
    });
    checkSize(collection, size);
    // Where memory is full, items may still move and change, but not multiply or swell.
    if (isFull && (size > pending.size || growth > 0))
      checkMemory('more or larger items, so nothing was written', need, 'Delete some');
    else if (isFull)
      checkMemory(
        'this write, so nothing was written',
        { arrays: bytesOf(batch), isUpkeep: true },
        'Delete some items',
      );
    pending.size = size;
    this.remove(collection, expired);
    const changed = pick(items, yield* passing(items.length, (at) => versions[at] > clock));
    yield* remember(pending, changed);
    if (changed.length > 0) this.changes.push({ type: 'put', collection, items: changed });
    return items;
  }

  /** The collection as the next write would find it. */
  async segments(collection: string): Promise<readonly Segment[]> {
    const rows = await this.preview.rows(collection);
    if (rows === undefined) throw missingCollection(collection);
    return rows.current;
  }

  /** The item as the next write would find it. The caller may change it. */
  current(collection: string, id: string, precondition: Precondition | undefined): Item | undefined {
    const pending = this.open(collection);
    const found = stored(pending, id);
    const item = found && isLive(found) ? found : undefined;
    if (precondition === undefined || precondition(item?.version, item))
      return pending.written.has(id) ? structuredClone(item) : item;
    const state = item ? 'has changed or already exists' : 'does not exist';
    throw new Refusal(
      'precondition',
      `The item ${show(id)} ${state}, which the write's condition rules out. Read it again.`,
    );
  }

  remove(collection: string, items: { id: string; rank: number }[]): void {
    if (items.length === 0) return;
    const { written } = this.open(collection);
    for (const { id } of items) written.set(id, undefined);
    this.changes.push({ type: 'remove', collection, items: items.map(({ id, rank }) => ({ id, rank })) });
  }

  /** Deletes up to `most` expired items of each collection. */
  *sweep(most: number): Steps {
    for (const [name, collection] of this.collections) {
      const rows = collection.rows.expired(most);
      const pending = rows.length > 0 ? this.find(name) : undefined;
      if (pending?.base === undefined) continue;
      const due: { id: string; rank: number }[] = [];
      yield* forEach(rows.length, (at) => {
        const { table, row } = rows[at];
        const id = table.ids.at(row);
        if (!pending.written.has(id)) due.push({ id, rank: table.rank(row) });
      });
      this.remove(name, due);
    }
  }

  /** Gives each draft its rank and version. An id that stays keeps its rank, and its version too if nothing changed. */
  private *version(pending: Pending, batch: Batch, see?: (draft: Draft, old: Item | undefined) => void) {
    const { drafts, expires, hasSpellings, isOrdered } = batch;
    const [ranks, versions] = [0, 1].map(() => new Float64Array(drafts.length));
    const keptSpellings = new Map<number, Item['spellings']>();
    const itemAt = (at: number): Item => {
      const draft = drafts.at(at) as Draft & { id: string };
      const { id, lat, lon, properties = {} } = draft;
      const item: Item = {
        id,
        lat,
        lon,
        properties,
        rank: ranks[at],
        version: versions[at],
        expires: expires ?? draft.expires ?? undefined,
      };
      if (draft.geometry !== undefined) item.geometry = draft.geometry;
      if (draft.height !== undefined) item.height = draft.height;
      if (draft.members !== undefined) item.members = draft.members;
      const spellings = keptSpellings.has(at) ? keptSpellings.get(at) : draft.spellings;
      if (spellings !== undefined) item.spellings = spellings;
      return item;
    };
    yield* forEachWeighed(drafts.length, (at) => {
      const item = itemAt(at);
      const found = stored(pending, item.id, item);
      see?.(item, found);
      const old = found && isLive(found) && !(isOrdered && at > 0 && found.rank < ranks[at - 1]) ? found : undefined;
      if (old?.spellings && !hasSpellings) {
        item.spellings = spellingsAfter(old, item);
        keptSpellings.set(at, item.spellings);
      }
      versions[at] = old && isSame(old, item) ? old.version : ++this.clock;
      ranks[at] = old?.rank ?? versions[at];
      return workOf(item);
    });
    return { items: { length: drafts.length, at: itemAt }, ranks, versions };
  }

  private forget(collection: string): void {
    this.pending.set(collection, undefined);
    this.added--;
  }

  private find(name: string): Pending | undefined {
    const base = this.collections.get(name);
    if (base && !this.pending.has(name))
      this.pending.set(name, { base, written: new Map(), size: base.size, settings: base.settings });
    return this.pending.get(name);
  }

  private open(name: string): Pending {
    const pending = this.find(name);
    if (pending === undefined) throw missingCollection(name);
    return pending;
  }
}

/**
 * The item that the store will hold under an id, even if it has expired. If its `successor` lies elsewhere and has no
 * spellings to inherit, the rest doesn't matter, and the item may come bare.
 */
function stored({ base, written }: Pending, id: string, successor?: Item): Item | undefined {
  if (written.has(id)) return written.get(id)?.();
  const found = base?.rows.find(id);
  if (found === undefined) return undefined;
  const { table, row, isExpired } = found;
  const bare = successor && !table.cells.hasSpellings ? table.bareItem(row) : undefined;
  const item = bare && (bare.lat !== successor?.lat || bare.lon !== successor.lon) ? bare : table.item(row);
  // Once it has been hidden it stays so, even if the clock is put back.
  if (isExpired) item.expires = -Infinity;
  return item;
}

/** Shows the items to later writes of the same commit. After a large batch there are none. */
function remember({ written }: Pending, items: List<Item>): Steps {
  return forEachWeighed(items.length < LIMITS.commitItems ? items.length : 0, (at) => {
    const item = items.at(at) as Item;
    written.set(item.id, () => items.at(at) as Item);
    return workOf(item);
  });
}

/** A number that stays keeps its spelling, and one that changes loses it, even if the caller has copied it along. */
function spellingsAfter({ spellings = {}, properties }: Item, next: Item): Item['spellings'] {
  const kept = { ...next.spellings };
  for (const [name, spelling] of Object.entries(spellings)) {
    if (next.properties[name] === properties[name]) setMember(kept, name, spellingOf(next.spellings, name) ?? spelling);
    else if (kept[name] === spelling) delete kept[name];
  }
  return Object.keys(kept).length > 0 ? kept : undefined;
}

function isSame(old: Item, next: Item): boolean {
  if (old.lat !== next.lat || old.lon !== next.lon || old.expires !== next.expires) return false;
  // As text, since the order of the names is kept too.
  const [before, after] = [old, next].map(({ properties, members }) => JSON.stringify([properties, members]));
  const [was, is] = [old, next].map((item) => extrasOf({ ...item, geometry: undefined }));
  return before === after && isDeepStrictEqual(was, is) && isSameShape(old.geometry, next.geometry);
}

/** For bare geometries and their parts, among which it is many times quicker than `isDeepStrictEqual`. */
function isSameShape(a: unknown, b: unknown): boolean {
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return a === b;
  if (!Array.isArray(a) || !Array.isArray(b)) return isSameShape(Object.values(a), Object.values(b));
  return a.length === b.length && a.every((member, at) => isSameShape(member, b[at]));
}

const bytesOf = ({ drafts, length }: Batch) => length + drafts.length * BYTES_PER_ITEM;
const lengthOf = ({ properties = {}, geometry }: Draft) =>
  JSON.stringify(properties).length + BYTES_PER_VERTEX * countVertices(geometry);

function checkSize(collection: string, size: number): void {
  if (size <= LIMITS.items) return;
  throw new Refusal('too-large', `${show(collection)} would hold more than ${LIMITS.items} items. Split it in two.`);
}
