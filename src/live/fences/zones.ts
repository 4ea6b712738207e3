// A fence's zones at one moment: which of them an item is in, and which items a zone may have taken in.
import type { Segments } from '../../collection/segments.ts';
import { BoundedCache } from '../../core/cache.ts';
import { formatCount } from '../../core/counts.ts';
import { hasCode, InputError, Refusal, show } from '../../core/errors.ts';
import { forEachWeighed, type Steps } from '../../core/steps.ts';
import type { Filter } from '../../filter/filter.ts';
import { toColumns, wrapLongitude } from '../../geo/places.ts';
import { type Answerer, neighborsOf, prepare } from '../../query/ask.ts';
import { toQuestion } from '../../query/question.ts';
import { Shape } from '../../shape/shape.ts';
import { type Item, propertyOf } from '../../table/item.ts';
import type { Row, Segment } from '../../table/segment.ts';
import type { Fence } from './fence.ts';
import { FENCE_LIMITS } from './limits.ts';

/** The most that `around` takes. */
export const ITEMS_PER_SEARCH = 256;

const NO_ZONES: string[] = [];
const MOST_BOUND_FILTERS = 65_536;
const FILTER_WORK = 2;
/** A search sorts what it found without a pause, which holds up reads for about a millisecond for each thousand. */
const MOST_NEAR = 50_000;

export class Zones {
  private answerer: Answerer | undefined;
  /** By zone, the filter with that zone's properties in place of `query.NAME`. */
  private readonly boundFilters = new BoundedCache<string, Filter>(MOST_BOUND_FILTERS);
  private readonly readsZone: boolean;

  /** `rows` is undefined if the zones' collection does not exist. */
  constructor(
    private readonly fence: Pick<Fence, 'name' | 'collection' | 'definition'>,
    private readonly rows: Segments | undefined,
    private readonly filter: Filter | undefined,
  ) {
    this.readsZone = Boolean(filter?.queryProperties.length);
  }

  has(zone: string): boolean {
    return this.rows?.find(zone)?.isExpired === false;
  }

  /** For each item, the zones that it is in now, nearest first, given those that it was in. */
  *around(items: Item[], wasIn: (id: string) => string[]): Steps<string[][]> {
    const { collection, definition } = this.fence;
    const answers = yield* this.search(items);
    const found: string[][] = [];
    yield* forEachWeighed(items.length, (at) => {
      found[at] = NO_ZONES;
      if (!answers?.counts[at]) return 0.1;
      const item = items[at];
      const was = wasIn(item.id);
      const zones: string[] = [];
      for (const neighbor of neighborsOf(answers, at)) {
        const zone = neighbor.table.ids.at(neighbor.row);
        const isItself = zone === item.id && definition.zones === collection;
        const isNear = neighbor.distance <= definition.within || was.includes(zone);
        if (isNear && !isItself && this.passes(item, zone, neighbor)) zones.push(zone);
      }
      found[at] = zones;
      return answers.counts[at] * (this.filter ? FILTER_WORK : 0.25);
    });
    return found;
  }

  private *search(items: Item[]) {
    const { name, collection, definition } = this.fence;
    const shape = items.find(({ geometry }) => geometry !== undefined);
    if (shape) {
      throw new InputError(
        `The fence ${show(name)} follows points, but the item ${show(shape.id)} of ${show(collection)} is a ` +
          `${shape.geometry?.type}. Keep lines and polygons in another collection. Nothing was written.`,
      );
    }
    if (this.rows === undefined && definition.hasFileZones) {
      throw new Refusal(
        'unavailable',
        `The fence ${show(name)} of ${show(collection)} takes its zones from the file ${show(definition.zones)}, ` +
          'which this process does not serve. Write through one that does, import the file, or delete the fence. ' +
          'Nothing was written.',
      );
    }
    if (this.rows === undefined) return undefined;
    const question = toQuestion('nearest', { within: definition.within + definition.margin });
    const most = FENCE_LIMITS.zonesInRange;
    this.answerer ??= yield* prepare(this.rows.current, question, {
      neighborsEach: most,
      neighbors: most * ITEMS_PER_SEARCH,
    });
    try {
      const answers = yield* this.answerer({ points: toColumns(items, 'Row'), count: items.length });
      if (answers.counts.every((count) => count <= most)) return answers;
    } catch (error) {
      if (!hasCode(error, 'too-large')) throw error;
    }
    throw new Refusal(
      'too-large',
      `An item would have more than ${formatCount(most)} zones of the fence ${show(name)} in range. ` +
        'Give the fence fewer zones or a shorter range. Nothing was written.',
    );
  }

  private passes(item: Item, zone: string, { table, row }: Row): boolean {
    const { filter, boundFilters, readsZone } = this;
    if (filter === undefined) return true;
    let bound = readsZone ? boundFilters.get(zone) : filter;
    if (bound === undefined) {
      const { properties } = table.item(row, false);
      bound = filter.bind((name) => propertyOf(properties, name) ?? (name === 'id' ? zone : null));
      boundFilters.set(zone, bound);
    }
    return bound.testItem(item);
  }
}

/** Distances from a shape and to it may differ in their last digits. */
const withSlack = (metres: number) => metres * (1 + 1e-5) + 0.05;

/** Makes what finds at least those items that are near enough to a zone to enter it, or undefined if they are many. */
export function* itemFinder(items: readonly Segment[], within: number) {
  const question = toQuestion('nearest', { within: withSlack(within) });
  const answerer = yield* prepare(items, question, { neighborsEach: MOST_NEAR });
  return function* ({ lat, lon, geometry }: Item): Steps<Row[] | undefined> {
    const point = geometry ? Shape.over(geometry) : { lat, lon: wrapLongitude(lon) };
    try {
      return neighborsOf(yield* answerer({ point }), 0);
    } catch (error) {
      if (!hasCode(error, 'too-large')) throw error;
      return undefined;
    }
  };
}
