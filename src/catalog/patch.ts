// Writes that start from an item as it is. One rule serves a patch, a batch of them and a claim.
import { checkDraft } from '../collection/check-draft.ts';
import type { ItemPlanner } from '../collection/planner.ts';
import type { List } from '../core/arrays.ts';
import { formatCount } from '../core/counts.ts';
import { InputError, Refusal, show } from '../core/errors.ts';
import { checkOptionNames, checkValue } from '../core/options.ts';
import { forEachWeighed, type Steps } from '../core/steps.ts';
import { type AnyDraft, type Draft, type Item, workOf } from '../table/item.ts';

/** Gives what an item is to become. It may change the item that it is given. */
export type Edit = (item: Item) => AnyDraft;
/** `position` is that of the item's id in the list. */
export type BatchEdit = (item: Item, position: number) => AnyDraft;

export interface PatchManyOptions {
  /** Seconds until the items expire. Without it each keeps its expiry. */
  ttl?: number;
  /** Patch the others where an id names no item, in place of refusing them all. */
  skipMissing?: boolean;
}

export interface Patched<Items = Item[]> {
  /** Each once, in the order in which they were first named. */
  items: Items;
  /** The ids that `skipMissing` passed over. */
  missing: string[];
}

const MOST_NAMED = 5;

/** A batch of patches names items that don't exist. */
export class MissingItems extends Refusal {
  constructor(
    collection: string,
    /** All of their ids. */
    readonly missing: string[],
  ) {
    const named = missing.slice(0, MOST_NAMED).map(show).join(', ');
    const others = missing.length > MOST_NAMED ? ` or ${formatCount(missing.length - MOST_NAMED)} others` : '';
    const cure = `Leave ${missing.length > 1 ? 'them' : 'it'} out, or set skipMissing to patch the rest`;
    super('missing', `The collection ${show(collection)} has no item ${named}${others}. ${cure}. Nothing was written.`);
  }
}

/** The checked draft that an edit makes of an item. Its shape, height, members and expiry stay unless the edit names them. */
function editedDraft(item: Item, edit: BatchEdit, position?: number) {
  const { id, lat, lon, geometry, height, members, spellings, expires } = item;
  const edited = (edit(item, position ?? 0) ?? {}) as Draft;
  const draft: Draft = {
    id,
    lat: edited.lat,
    lon: edited.lon,
    properties: edited.properties,
    expires: edited.expires === undefined ? expires : edited.expires,
    geometry: 'geometry' in edited ? edited.geometry : geometry,
    height: 'height' in edited ? edited.height : height,
    members: 'members' in edited ? edited.members : members,
    spellings: 'spellings' in edited ? edited.spellings : spellings,
  };
  // A shape that is given another `lat` or `lon`, and no other geometry, becomes that point.
  const isMoved = (draft.lat ?? lat) !== lat || (draft.lon ?? lon) !== lon;
  if (isMoved && draft.geometry === geometry) draft.geometry = undefined;
  return checkDraft(draft, position) as { draft: Draft & { id: string }; length: number };
}

/** `item` is what `planner.current` gave. */
export function* patchOne(planner: ItemPlanner, name: string, item: Item, edit: Edit, expires?: number): Steps<Item> {
  const { draft, length } = editedDraft(item, (given) => edit(given));
  return (yield* planner.upsert(name, { drafts: [draft], length, expires })).at(0) as Item;
}

export function checkEdit(edit: unknown): void {
  if (typeof edit === 'function') return;
  throw new InputError(`edit must be a function that turns an item into a draft, but got ${show(edit)}.`);
}

export function checkPatchMany(ids: readonly string[], options: PatchManyOptions): void {
  checkOptionNames(options, ['ttl', 'skipMissing']);
  if (options.skipMissing !== undefined) checkValue('skipMissing', options.skipMissing, 'switch');
  if (!Array.isArray(ids)) throw new InputError(`Give the ids as a list, not ${show(ids)}.`);
  const at = ids.findIndex((id) => typeof id !== 'string');
  if (at >= 0) throw new InputError(`Item ${at}: its id is ${show(ids[at])}, but an id is text. Nothing was written.`);
}

/** Makes an item what an earlier patch of the same batch left. It stays the object that the planner gave. */
function afterDraft(item: Item, draft: Draft): Item {
  const { lat, lon, height, geometry, properties = {}, members, spellings, expires } = structuredClone(draft);
  return Object.assign(item, {
    lat,
    lon,
    height,
    geometry,
    properties,
    members,
    spellings,
    expires: expires ?? undefined,
  });
}

/** An id that comes again is edited again, in order, and only its last state is written. */
export function* patchMany(
  planner: ItemPlanner,
  name: string,
  ids: readonly string[],
  edit: BatchEdit,
  { expires, skipMissing }: { expires?: number; skipMissing?: boolean },
): Steps<Patched<List<Item>>> {
  const drafts: (Draft & { id: string })[] = [];
  const slots = new Map<string, number>();
  const missing = new Set<string>();
  let length = 0;
  yield* forEachWeighed(ids.length, (position) => {
    const id = ids[position];
    const item = skipMissing && planner.isUnknown?.(name, id) ? undefined : planner.current(name, id, undefined);
    if (item === undefined) {
      missing.add(id);
      return 1;
    }
    const slot = slots.get(id) ?? drafts.length;
    const checked = editedDraft(slot < drafts.length ? afterDraft(item, drafts[slot]) : item, edit, position);
    slots.set(id, slot);
    drafts[slot] = checked.draft;
    length += checked.length;
    return 2 * workOf(checked.draft);
  });
  if (missing.size > 0 && !skipMissing) throw new MissingItems(name, [...missing]);
  return { items: yield* planner.upsert(name, { drafts, length, expires }), missing: [...missing] };
}
