// What one commit does to one fence: who is inside by now, and the events so far. It ends as changes to store.
import type { Change } from '../../collection/store.ts';
import { currentTime } from '../../collection/time.ts';
import { formatCount } from '../../core/counts.ts';
import { Refusal, show } from '../../core/errors.ts';
import { checkMemory } from '../../core/memory.ts';
import { SetMap } from '../../core/set-map.ts';
import type { Steps } from '../../core/steps.ts';
import type { Item, Properties } from '../../table/item.ts';
import { EVENTS, type Fence, INSIDE, recordOf } from './fence.ts';
import { FENCE_LIMITS } from './limits.ts';

/** `zone` is a change to the zone, and `fence` the making or changing of the fence. */
export const CAUSES = ['move', 'edit', 'deletion', 'expiry', 'zone', 'fence'] as const;
export type Cause = (typeof CAUSES)[number];

export interface FenceEvent {
  /** Counts a fence's events, from 1 and without a gap. */
  seq: number;
  type: 'enter' | 'exit';
  cause: Cause;
  /** Of the item. */
  id: string;
  /** The zone's id. */
  zone: string;
  /** When it was committed, as in 2030-01-31T12:00:00.000Z. */
  time: string;
  /** The item as a GeoJSON Feature: as it is after the write or, if it is gone, as it last was. */
  feature: Properties;
}

const PAGE_LENGTH = 32_768;
const LENGTH_BETWEEN_CHECKS = 2 ** 22;
const NO_ZONES: string[] = [];

export class Ledger {
  private readonly zonesByItem = new Map<string, string[]>();
  /** May still list an item that has left again. */
  private readonly entered = new SetMap<string, string>();
  private readonly pages: { first: number; lines: string[]; length: number }[] = [];
  private readonly time = currentTime();
  private readonly timeText = new Date(this.time).toISOString();
  private seq: number;
  private pairs: number;
  private length = 0;
  private checkedLength = 0;

  constructor(private readonly fence: Fence) {
    this.seq = fence.log.seq;
    this.pairs = fence.pairs;
  }

  zonesOf(id: string): string[] {
    return this.zonesByItem.get(id) ?? this.fence.inside.get(id)?.zones ?? NO_ZONES;
  }

  /** At least those that are in a zone, or in any. Some may come twice. */
  *itemsIn(zone?: string): Iterable<string> {
    if (zone === undefined) {
      yield* this.fence.inside.keys();
      yield* [...this.zonesByItem.keys()];
    } else {
      yield* this.fence.itemsByZone.get(zone) ?? [];
      yield* this.entered.get(zone) ?? [];
    }
  }

  /** Notes that an item is now in these zones and no others. It leaves before it enters. `feature` is JSON. */
  move(id: string, zones: string[], feature: string, causeOf: (zone: string) => Cause): void {
    const [before, now] = [new Set(this.zonesOf(id)), new Set(zones)];
    this.zonesByItem.set(id, zones);
    for (const zone of before) if (!now.has(zone)) this.add('exit', causeOf(zone), id, zone, feature);
    for (const zone of now) {
      if (before.has(zone)) continue;
      this.entered.add(zone, id);
      this.add('enter', causeOf(zone), id, zone, feature);
    }
  }

  /** `nextRank` gives ranks to new records. */
  *changes(nextRank: () => number): Steps<Change[]> {
    const { key: collection, inside } = this.fence;
    const removed: { id: string; rank: number }[] = [];
    const put: Item[] = [];
    for (const [id, zones] of this.zonesByItem) {
      const rank = inside.get(id)?.rank;
      if (zones.length > 0) put.push(recordOf(INSIDE + id, rank ?? nextRank(), { zones }));
      else if (rank !== undefined) removed.push({ id: INSIDE + id, rank });
      if ((put.length + removed.length) % 256 === 0) yield;
    }
    for (const { first, lines } of this.pages) {
      put.push(recordOf(EVENTS + first, nextRank(), { count: lines.length, time: this.time, lines: lines.join('\n') }));
      yield;
    }
    const changes: Change[] = [];
    if (removed.length > 0) changes.push({ type: 'remove', collection, items: removed });
    if (put.length > 0) changes.push({ type: 'put', collection, items: put });
    return changes;
  }

  private add(type: FenceEvent['type'], cause: Cause, id: string, zone: string, feature: string): void {
    const head = JSON.stringify({ seq: ++this.seq, type, cause, id, zone, time: this.timeText });
    const line = `${head.slice(0, -1)},"feature":${feature}}`;
    let page = this.pages.at(-1);
    if (page === undefined || page.length >= PAGE_LENGTH) {
      page = { first: this.seq, lines: [], length: 0 };
      this.pages.push(page);
    }
    page.lines.push(line);
    page.length += line.length;
    this.length += line.length;
    this.pairs += type === 'enter' ? 1 : -1;
    // No limit holds back an exit, or an item that has expired could never be deleted.
    if (type === 'enter') this.checkLimits();
    if (this.length - this.checkedLength < LENGTH_BETWEEN_CHECKS) return;
    this.checkedLength = this.length;
    const need = { objects: this.length, isUpkeep: true };
    checkMemory("this write's fence events, so nothing was written", need, 'Change less at once');
  }

  private checkLimits(): void {
    const { inside, keptBytes } = FENCE_LIMITS;
    if (this.pairs <= inside && this.length <= keptBytes) return;
    const excess =
      this.pairs > inside
        ? `have more than ${formatCount(inside)} pairs of an item and a zone that it is in`
        : `get more events at once than the ${Math.round(keptBytes / 2 ** 20)} MB that are kept`;
    const cure = 'Give it a filter, fewer zones or a shorter range. Nothing was written.';
    throw new Refusal('too-large', `The fence ${show(this.fence.name)} would ${excess}. ${cure}`);
  }
}
