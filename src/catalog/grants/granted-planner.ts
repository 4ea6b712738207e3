// Plans the writes of a caller who may change only some items, or some properties. It runs in the write's own turn, so
// each item is judged as it is then, and as it will be.
import { isDeepStrictEqual } from 'node:util';
import type { Batch, ItemPlanner, Precondition } from '../../collection/planner.ts';
import { allowsId, covers, propertiesIn, type Scope, seenThrough, withProperties } from '../../collection/scope.ts';
import { segmentsIn } from '../../collection/view.ts';
import type { List } from '../../core/arrays.ts';
import { show } from '../../core/errors.ts';
import { isObject, type Json } from '../../core/json.ts';
import { forEachWeighed, type Steps } from '../../core/steps.ts';
import { type Draft, type Item, type Properties, workOf } from '../../table/item.ts';
import { forbidden, type Grants } from './grants.ts';

type NamedDraft = Draft & { id: string };

const NO_NAMES: ReadonlySet<string> = new Set();

/** For an item that was handed out to be edited, the only properties that the edit may name. */
const editable = new WeakMap<Item, ReadonlySet<string>>();

/** It is the same whether the item exists or not. */
const outsideGrants = (id: string) => forbidden(`No grant allows this write to the item ${show(id)}`);

const unwritable = (id: string, name: string) =>
  forbidden(`No grant allows writing ${show(name)} of the item ${show(id)}`);

/** Refuses a merge patch that names a property outside the grants, even if only to delete it. */
export function checkEditable(item: Item, patch: Json | undefined): void {
  const names = editable.get(item);
  if (names === undefined) return;
  if (patch === null && names.size === 0) throw unwritable(item.id, 'properties');
  for (const name in isObject(patch) ? patch : undefined) if (!names.has(name)) throw unwritable(item.id, name);
}

/** What a caller may read of an item that it has written. That is at least its id. */
function readableOf(grants: Grants, collection: string, item: Item): Item {
  const { id, rank, version } = item;
  const seen = seenThrough(grants.scopes('read', collection).list, item);
  return seen ?? { id, lat: Number.NaN, lon: Number.NaN, properties: {}, rank, version };
}

/** The draft, with what the old item has outside `names`. The properties keep their order. */
function merged(old: Item, draft: NamedDraft, names: ReadonlySet<string>): NamedDraft {
  const given = draft.properties ?? {};
  const kept = Object.entries(old.properties).filter(([name]) => !names.has(name) || Object.hasOwn(given, name));
  const { id, lat, lon, height, geometry, expires } = draft;
  const properties = { ...Object.fromEntries(kept), ...given };
  return { id, lat, lon, height, geometry, expires, properties, members: old.members };
}

const own = (properties: Properties, name: string) => (Object.hasOwn(properties, name) ? properties[name] : undefined);

/** A draft as a filter will find it: a number that stays keeps its spelling. */
function itemOf(draft: NamedDraft, old: Item | undefined): Item {
  const { properties = {} } = draft;
  const stays = ([name]: [string, string]) => own(properties, name) === own(old?.properties ?? {}, name);
  const spellings = old?.spellings && Object.fromEntries(Object.entries(old.spellings).filter(stays));
  return { ...draft, properties, spellings, expires: undefined, rank: 0, version: 0 };
}

export class GrantedPlanner implements ItemPlanner {
  constructor(
    private readonly planner: ItemPlanner,
    private readonly grants: Grants,
  ) {}

  /** Only what the caller may both read and write. */
  async segments(collection: string) {
    const [read, write] = [this.grants.scopes('read', collection), this.grants.scopes('write', collection)];
    const scopes = { key: read.key + write.key, list: read.list, required: write.list };
    return segmentsIn(scopes, await this.planner.segments(collection));
  }

  /** The item with only the properties that the caller may write. A precondition gets what the caller may read. */
  current(collection: string, id: string, precondition: Precondition | undefined, mayCreate = false): Item | undefined {
    const item = this.planner.current(collection, id, undefined);
    const scopes = this.scopesOver(collection, id, item, mayCreate);
    if (precondition) {
      const readable = item && readableOf(this.grants, collection, item);
      this.planner.current(collection, id, (version) => precondition(version, readable));
    }
    const names = propertiesIn(scopes);
    const shown = item && withProperties(item, names);
    if (shown && names) editable.set(shown, names);
    return shown;
  }

  isUnknown(collection: string, id: string): boolean {
    const scopes = this.scopes(collection).filter((scope) => allowsId(scope, id));
    if (scopes.length === 0 || scopes.some(({ filter }) => filter === undefined)) return false;
    const item = this.planner.current(collection, id, undefined);
    return !item || ![...scopes, ...this.grants.scopes('read', collection).list].some((scope) => covers(scope, item));
  }

  *upsert(collection: string, batch: Batch): Steps<List<Item>> {
    const drafts: NamedDraft[] = [];
    yield* forEachWeighed(batch.drafts.length, (at) => {
      drafts.push(this.admit(collection, batch.drafts.at(at) as NamedDraft));
      return 4 * workOf(drafts[at]);
    });
    const items = yield* this.planner.upsert(collection, { ...batch, drafts });
    return { length: items.length, at: (at) => readableOf(this.grants, collection, items.at(at) as Item) };
  }

  /** Deleting an item drops all its properties, so it takes a grant that has them all. */
  remove(collection: string, items: { id: string; rank: number }[]): void {
    const scopes = this.grants.scopes('write', collection).list.filter(({ properties }) => properties === undefined);
    for (const { id } of items) {
      const item = this.planner.current(collection, id, undefined);
      if (!item || !scopes.some((scope) => covers(scope, item))) throw outsideGrants(id);
    }
    this.planner.remove(collection, items);
  }

  /** A mover is a writer with no properties. */
  private scopes(collection: string): Scope[] {
    const moves = this.grants.scopes('move', collection).list.map((scope) => ({ ...scope, properties: NO_NAMES }));
    return [...this.grants.scopes('write', collection).list, ...moves];
  }

  /**
   * The scopes that hold the item. That there is none is told only to a caller who would have had it, whatever its
   * properties, or who is about to create it.
   */
  private scopesOver(collection: string, id: string, item: Item | undefined, mayCreate: boolean): Scope[] {
    const candidates = item || !mayCreate ? this.scopes(collection) : this.grants.scopes('write', collection).list;
    const scopes = candidates.filter((scope) =>
      item ? covers(scope, item) : allowsId(scope, id) && (mayCreate || scope.filter === undefined),
    );
    if (scopes.length === 0) throw outsideGrants(id);
    return scopes;
  }

  /** The whole item that a draft makes. Each change needs a scope that holds the item both before and after. */
  private admit(collection: string, given: NamedDraft): NamedDraft {
    const { id, properties = {}, members = {} } = given;
    const old = this.planner.current(collection, id, undefined);
    const before = this.scopesOver(collection, id, old, true);
    const names = propertiesIn(before);
    const stray = names && (Object.keys(properties).find((name) => !names.has(name)) ?? Object.keys(members)[0]);
    if (stray !== undefined) throw unwritable(id, stray);

    const draft = old && names ? merged(old, given, names) : given;
    const next = itemOf(draft, old);
    const after = before.filter((scope) => covers(scope, next));
    if (after.length === 0) throw forbidden(`The item ${show(id)} would be outside the grant that allows writing it`);
    const left = after.length < before.length ? propertiesIn(after) : undefined;
    if (left === undefined) return draft;
    for (const name of Object.keys({ ...old?.properties, ...next.properties })) {
      const isSame = isDeepStrictEqual(own(old?.properties ?? {}, name), own(next.properties, name));
      if (!isSame && !left.has(name)) throw unwritable(id, name);
    }
    if (!isDeepStrictEqual(old?.members, next.members)) throw outsideGrants(id);
    return draft;
  }
}
