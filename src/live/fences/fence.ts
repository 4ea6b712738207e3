// A fence in memory. The store keeps it as a collection named COLLECTION/fences/NAME, which no user's can be, so it is
// committed, replicated and restored with the items. The settings are its definition, and the items are these records:
//
//   id            properties
//   in:ID         { zones }                  the zones that an item is in, if there are any
//   events:SEQ    { count, time, lines }     a page of events, from SEQ on, with a line of JSON for each
//   dropped       { seq }                    the last event that is no longer kept
//   delivery      a Delivery                 how far its webhook has come
import type { List } from '../../core/arrays.ts';
import { Refusal, show } from '../../core/errors.ts';
import { SetMap } from '../../core/set-map.ts';
import { forEach, type Steps } from '../../core/steps.ts';
import type { Item, Properties } from '../../table/item.ts';
import type { Definition } from './definition.ts';
import { EventLog } from './event-log.ts';

const INFIX = '/fences/';
export const [INSIDE, EVENTS] = ['in:', 'events:'];

export const fenceKey = (collection: string, name: string) => collection + INFIX + name;
export const splitFenceKey = (key: string) => key.split(INFIX) as [collection: string, name: string];
export const isFenceKey = (key: string) => key.includes(INFIX);

export const recordOf = (id: string, rank: number, properties: object): Item => ({
  id,
  lat: 0,
  lon: 0,
  properties: properties as Properties,
  rank,
  version: rank,
});

export interface Delivery {
  /** The last event that the receiver took. */
  seq: number;
  /** How many events were dropped before it could. */
  missed: number;
  /** The process that may send, and until when. */
  sender?: string;
  until?: number;
}

export interface Inside {
  /** Of its record. */
  rank: number;
  zones: string[];
}

const encoder = new TextEncoder();

export class Fence {
  readonly collection: string;
  readonly name: string;
  /** By item. */
  readonly inside = new Map<string, Inside>();
  readonly itemsByZone = new SetMap<string, string>();
  /** How many pairs of an item and a zone those hold. */
  pairs = 0;
  readonly log = new EventLog();
  /** Of the records `dropped` and `delivery`, once they are stored. */
  readonly ranks = new Map<string, number>();
  private stored: Delivery = { seq: 0, missed: 0 };

  constructor(
    readonly key: string,
    public definition: Definition,
  ) {
    [this.collection, this.name] = splitFenceKey(key);
  }

  /** With the events that are past sending counted in. */
  get delivery(): Delivery {
    const sent = Math.max(this.stored.seq, this.definition.sendsAfter ?? 0);
    const missed = Math.max(0, this.log.dropped - sent);
    return { ...this.stored, seq: sent + missed, missed: this.stored.missed + missed };
  }

  put(records: List<Item>): Steps {
    return forEach(records.length, (at) => {
      const { id, rank, properties } = records.at(at) as Item;
      if (id.startsWith(INSIDE))
        return this.place(id.slice(INSIDE.length), { rank, zones: properties.zones as string[] });
      if (id.startsWith(EVENTS)) {
        const { count, time, lines } = properties as { count: number; time: number; lines: string };
        return this.log.add({
          first: Number(id.slice(EVENTS.length)),
          count,
          time,
          rank,
          lines: encoder.encode(lines),
        });
      }
      this.ranks.set(id, rank);
      if (id === 'dropped') this.log.dropThrough(properties.seq as number);
      else this.stored = properties as unknown as Delivery;
    });
  }

  /** Pages of events go when `dropped` is put. */
  remove(records: { id: string }[]): Steps {
    return forEach(records.length, (at) => {
      const { id } = records[at];
      if (id.startsWith(INSIDE)) this.place(id.slice(INSIDE.length), undefined);
    });
  }

  private place(id: string, now: Inside | undefined): void {
    const { inside, itemsByZone } = this;
    const before = inside.get(id)?.zones ?? [];
    for (const zone of before) itemsByZone.remove(zone, id);
    for (const zone of now?.zones ?? []) itemsByZone.add(zone, id);
    this.pairs += (now?.zones.length ?? 0) - before.length;
    if (now) inside.set(id, now);
    else inside.delete(id);
  }
}

export const missingFence = (collection: string, name: string) =>
  new Refusal('missing', `The collection ${show(collection)} has no fence ${show(name)}.`);
