// Fences, and their events, as far as some grants show them.
import { setImmediate } from 'node:timers/promises';
import { checkDraft } from '../../collection/check-draft.ts';
import type { Collection } from '../../collection/collection.ts';
import { draftOf, featureOf } from '../../collection/feature.ts';
import { allowsId, seenThrough } from '../../collection/scope.ts';
import { Refusal, show } from '../../core/errors.ts';
import type { FenceOptions } from '../../live/fences/definition.ts';
import type { EventQuery } from '../../live/fences/event-reader.ts';
import type { FenceStatus, Fences } from '../../live/fences/fences.ts';
import type { FenceEvent } from '../../live/fences/ledger.ts';
import type { Item } from '../../table/item.ts';
import { forbidden, type Grants } from './grants.ts';

/** `through` is the `seq` of the last event that was looked at, where that one was left out. */
export type EventPage = FenceEvent[] & { through?: number };

/** What would tell of other items, or of the receiver, may be missing. */
export type ShownFence = Omit<FenceStatus, 'inside'> & Partial<FenceStatus>;

export interface CallerFences extends Pick<Fences, 'put' | 'remove'> {
  get(collection: string, name: string): ShownFence;
  list(collection: string): ShownFence[];
  events(collection: string, name: string, query: EventQuery): Promise<EventPage>;
  batches(collection: string, name: string, from: { after?: number; signal?: AbortSignal }): AsyncIterable<EventPage>;
}

export class GrantedFences implements CallerFences {
  constructor(
    private readonly fences: Fences,
    private readonly grants: Grants,
    /** What the caller may read of a collection. */
    private readonly find: (name: string) => Collection | undefined,
  ) {}

  get(collection: string, name: string): ShownFence {
    return this.shownStatus(this.fences.get(collection, name));
  }

  list(collection: string): ShownFence[] {
    return this.fences.list(collection).map((status) => this.shownStatus(status));
  }

  /** A fence tells of all its zones. A webhook is sent whole items, and a filter can probe them. */
  async put(collection: string, name: string, options: FenceOptions): Promise<boolean> {
    const read = (options.webhook ?? options.filter) === undefined ? [options.zones] : [options.zones, collection];
    const lacking = read.find((each) => !this.grants.allowsWhole('read', each));
    if (lacking !== undefined) throw forbidden(`This fence needs a grant to read all of ${show(lacking)}`);
    return this.fences.put(collection, name, options);
  }

  remove(collection: string, name: string): Promise<void> {
    return this.fences.remove(collection, name);
  }

  /** It reads on past the events that are hidden, so only a caller who has seen all gets none. */
  async events(collection: string, name: string, { after, limit }: EventQuery): Promise<EventPage> {
    this.zonesOf(collection, name);
    const { seq } = this.fences.get(collection, name);
    for (let last = after; ; await setImmediate()) {
      const events = await this.fences.events(collection, name, {
        after: last,
        limit: last === after ? limit : undefined,
      });
      const shown = this.shownEvents(collection, name, events);
      if (limit !== undefined && shown.length > limit) return shown.slice(0, limit);
      last = events.at(-1)?.seq;
      if (shown.length > 0 || last === undefined || last >= seq) return shown;
    }
  }

  async *batches(collection: string, name: string, from: { after?: number; signal?: AbortSignal }) {
    for await (const events of this.fences.batches(collection, name, from)) {
      yield this.shownEvents(collection, name, events);
      // A batch that is all hidden waits for no socket.
      await setImmediate();
    }
  }

  private shownStatus(status: FenceStatus): ShownFence {
    const { webhook, secret, delivery, filter, inside, ...rest } = status;
    const { grants } = this;
    const readsAll = grants.allowsWhole('read', status.collection) && grants.allowsWhole('read', status.zones);
    const manages = grants.allows('manage', status.collection);
    return { ...rest, ...(readsAll && { filter, inside }), ...(manages && { webhook, secret, delivery }) };
  }

  private zonesOf(collection: string, name: string): string {
    const { zones } = this.fences.get(collection, name);
    if (this.grants.allows('read', zones)) return zones;
    throw new Refusal('forbidden', `These events name items of ${show(zones)}, so they need a grant to read that too.`);
  }

  /** An item is judged as it was at the event, and a zone as it is now. */
  private shownEvents(collection: string, name: string, events: FenceEvent[]): EventPage {
    const zones = this.zonesOf(collection, name);
    const [itemScopes, zoneScopes] = [collection, zones].map((each) => this.grants.scopes('read', each).list);
    const isZoneShown = (id: string) =>
      zoneScopes.some((scope) => !scope.filter && allowsId(scope, id)) || this.find(zones)?.find(id) !== undefined;
    const shown: EventPage = events.flatMap((event) => {
      const scopes = itemScopes.filter((scope) => allowsId(scope, event.id));
      if (scopes.length === 0 || !isZoneShown(event.zone)) return [];
      if (scopes.some(({ filter, properties }) => !filter && !properties)) return event;
      if (event.feature === null) return scopes.some(({ filter }) => !filter) ? event : [];
      const { draft } = checkDraft(draftOf(event.feature));
      const item = seenThrough(scopes, { ...draft, properties: draft.properties ?? {} } as Item);
      return item ? { ...event, feature: featureOf(item) } : [];
    });
    if (events.at(-1)?.seq !== shown.at(-1)?.seq) shown.through = events.at(-1)?.seq;
    return shown;
  }
}
