import type { Box } from '../geo/box.ts';
import type { Filter } from './filter/filter.ts';
import type { Hit, Item } from './item.ts';
import type { Point } from './space.ts';

export interface NearestQuery {
  k?: number;
  maxDistance?: number;
  minDistance?: number;
  filter?: Filter;
  /** The last hit of the previous page. */
  after?: { distance: number; rank: number };
  /** An id to leave out. */
  except?: string;
}

export interface ListQuery {
  box?: Box;
  filter?: Filter;
  limit?: number;
  /** The rank of the last item of the previous page. */
  after?: number;
}

const byDistanceThenRank = (a: Hit, b: Hit) => a.distance - b.distance || a.item.rank - b.item.rank;

/** One query's answer so far, gathered from several sources. */
export class Hits {
  /** Nothing farther can be in the answer. */
  reach: number;
  private hits: Hit[] = [];
  private isSorted = true;

  constructor(
    readonly point: Point,
    readonly k: number,
    readonly query: NearestQuery,
  ) {
    this.reach = query.maxDistance ?? Infinity;
  }

  /** Takes hits that meet the query and are in order. */
  merge(hits: Hit[]): void {
    const isFirst = this.hits.length === 0;
    this.hits = isFirst ? hits : this.hits.concat(hits);
    if (!isFirst) this.isSorted = false;
    this.finish();
  }

  /** Takes an item that may or may not meet the query. */
  offer(item: Item, distance: number): void {
    const { minDistance = 0, after, except, filter } = this.query;
    if (distance > this.reach || distance < minDistance || item.id === except) return;
    if (after && (distance < after.distance || (distance === after.distance && item.rank <= after.rank))) return;
    if (filter && !filter.test(item.properties, item.id)) return;
    const { hits } = this;
    if (hits.length > 0 && distance <= hits[hits.length - 1].distance) this.isSorted = false;
    if (hits.push({ item, distance }) >= 2 * this.k) this.finish();
  }

  finish(): Hit[] {
    if (!this.isSorted) this.hits.sort(byDistanceThenRank);
    this.isSorted = true;
    this.trim();
    return this.hits;
  }

  private trim(): void {
    if (this.hits.length < this.k) return;
    this.hits.length = this.k;
    this.reach = this.hits[this.k - 1].distance;
  }
}
