// What a caller may do: grants as they are written, and as they are looked up.
import { isWhole, type Scope } from '../../collection/scope.ts';
import type { Scopes } from '../../collection/view.ts';
import { InputError, Refusal, show } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { parseFilter } from '../../filter/parse.ts';

export const ACTIONS = ['read', 'move', 'write', 'manage'] as const;

/** `move` changes an item's geometry and expiry. `write` includes it, and no other action includes another. */
export type Action = (typeof ACTIONS)[number];

export interface Grant {
  /** A collection's name, or `*` for every one. */
  collection: string;
  actions: Action[];
  /** Only the items with these ids. */
  ids?: string[];
  /** Only the items that pass this CQL2 text, which may name any property. */
  filter?: string;
  /** Only these properties. */
  properties?: string[];
}

export const EVERY_COLLECTION = '*';

const GRANT_LIMITS = {
  grants: 32,
  /** In one grant. */
  ids: 10_000,
  properties: 256,
  /** Different ones, among the grants to read one collection. Each combination of them is searched by itself. */
  propertyLists: 4,
} as const;

const MEMBERS = ['collection', 'actions', 'ids', 'filter', 'properties'];
const NONE: Scopes = { key: '[]', list: [] };

export const forbidden = (cause: string) => new Refusal('forbidden', `${cause}. Nothing was written.`);

function textsFault(name: 'ids' | 'properties', list: unknown): string | undefined {
  if (list === undefined) return undefined;
  if (!Array.isArray(list)) return `${name} must be a list, but got ${show(list)}. Leave it out to grant all`;
  if (list.length > GRANT_LIMITS[name]) return `it lists ${list.length} ${name}, and the most is ${GRANT_LIMITS[name]}`;
  const at = list.findIndex((text) => typeof text !== 'string' || text === '');
  return at < 0 ? undefined : `${name} must hold text that is not empty, but has ${show(list[at])}`;
}

function faultOf(grant: unknown): string | undefined {
  if (!isObject(grant)) return `it is ${show(grant)}, not an object such as {"collection":"vans","actions":["read"]}`;
  const stray = Object.keys(grant).find((name) => !MEMBERS.includes(name));
  if (stray !== undefined) return `it has the unknown member ${show(stray)}. Use ${MEMBERS.join(', ')}`;
  const { collection, actions, ids, filter, properties } = grant;
  if (typeof collection !== 'string' || collection === '') {
    return `collection must be a name, or "*" for all, but got ${show(collection)}`;
  }
  if (collection !== EVERY_COLLECTION && collection.includes('*')) {
    return `collection takes no pattern such as ${show(collection)}. Give each its own grant, or "*" alone for all`;
  }
  if (!Array.isArray(actions) || actions.length === 0) return `actions must list some of ${ACTIONS.join(', ')}`;
  const unknown = actions.findIndex((action) => !ACTIONS.includes(action as Action));
  if (unknown >= 0) return `${show(actions[unknown])} is no action. Use ${ACTIONS.join(', ')}`;
  if (filter !== undefined && (typeof filter !== 'string' || filter.trim() === '')) {
    return `filter must be CQL2 text, but got ${show(filter)}. Leave it out to grant all`;
  }
  const fault = textsFault('ids', ids) ?? textsFault('properties', properties);
  if (fault !== undefined || !actions.includes('manage') || (ids ?? filter ?? properties) === undefined) return fault;
  return 'manage is for a whole collection, and takes no ids, filter or properties. Give it a grant of its own';
}

function scopeOf(grant: Grant, position: number): Scope {
  try {
    const fault = faultOf(grant);
    if (fault !== undefined) throw new InputError(`${fault}.`);
    const filter = grant.filter === undefined ? undefined : parseFilter(grant.filter);
    const [name] = filter?.queryProperties ?? [];
    if (name !== undefined)
      throw new InputError(`its filter names query.${name}, but a grant has no query. Give a value.`);
    return { ids: grant.ids && new Set(grant.ids), filter, properties: grant.properties && new Set(grant.properties) };
  } catch (error) {
    throw error instanceof InputError ? new InputError(`Grant ${position}: ${error.message}`) : error;
  }
}

/** Checked grants. Each stands by itself: one's properties never apply to another's items. */
export class Grants {
  private readonly byCollection = new Map<string, Record<Action, Scopes>>();

  /** `common` are those that every caller has. */
  constructor(given: unknown, common: readonly Grant[] = []) {
    if (!Array.isArray(given)) throw new InputError(`grants must be a list, but got ${show(given)}.`);
    if (given.length > GRANT_LIMITS.grants) {
      throw new InputError(`There are ${given.length} grants, and the most is ${GRANT_LIMITS.grants}. Join some.`);
    }
    const all = [...(given as Grant[]), ...common].map((grant, at) => ({ grant, scope: scopeOf(grant, at) }));
    for (const name of new Set(all.map(({ grant }) => grant.collection))) {
      const scopesFor = (action: Action): Scopes => {
        const own = all.filter(
          ({ grant: { collection, actions } }) =>
            (collection === name || collection === EVERY_COLLECTION) && actions.includes(action),
        );
        const key = JSON.stringify(own.map(({ grant }) => [name, grant.ids, grant.filter, grant.properties]));
        return { key, list: own.map(({ scope }) => scope) };
      };
      const [read, move, write, manage] = ACTIONS.map(scopesFor);
      checkReadable(name, read.list);
      this.byCollection.set(name, { read, move, write, manage });
    }
  }

  /** Those of the grants that name this very action. */
  scopes(action: Action, collection: string): Scopes {
    return (this.byCollection.get(collection) ?? this.byCollection.get(EVERY_COLLECTION))?.[action] ?? NONE;
  }

  /** On any part of the collection or, without one, of any collection. */
  allows(action: Action, collection?: string): boolean {
    if (collection === undefined) return [...this.byCollection.keys()].some((name) => this.allows(action, name));
    return this.scopes(action, collection).list.length > 0 || (action === 'move' && this.allows('write', collection));
  }

  /** On every item and property of the collection. */
  allowsWhole(action: Action, collection: string): boolean {
    return this.scopes(action, collection).list.some(isWhole);
  }
}

function checkReadable(name: string, scopes: readonly Scope[]): void {
  const lists = new Set(scopes.flatMap(({ properties }) => (properties ? JSON.stringify([...properties].sort()) : [])));
  const { grants, propertyLists } = GRANT_LIMITS;
  if (lists.size <= propertyLists && scopes.length <= grants) return;
  throw new InputError(
    `${show(name)} may be read by at most ${grants} grants with ${propertyLists} different lists of properties, ` +
      'public ones included. Join some.',
  );
}
