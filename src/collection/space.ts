// What differs between a collection of places and one of vectors.
import type { Piscina } from 'piscina';
import { GeoIndex } from '../geo/geo-index.ts';
import { checkPlace, type Place } from '../geo/places.ts';
import { haversine } from '../geo/sphere.ts';
import type { SearchIndex } from '../search/search-index.ts';
import { BallTree } from '../vector/ball-tree.ts';
import { distanceBy, type MetricName, toMetric } from '../vector/metrics.ts';
import type { FittedScale } from '../vector/scale.ts';
import type { FlatVectors, Vector } from '../vector/vectors.ts';
import type { Item } from './item.ts';
import { inSlices } from './slices.ts';

export type Point = Place | Vector;

export interface Space {
  readonly metric: 'haversine' | MetricName;
  /** Of a vector; undefined for places. */
  readonly dimensions?: number;
  pointOf(item: Item): Point;
  /** Throws unless the point can be asked about. */
  check(point: Point): void;
  /** Exactly what an index would report. */
  distance(point: Point, item: Item): number;
  index(items: Item[]): Promise<SearchIndex>;
}

/** Up to this many places, a build is over in about a millisecond. */
const INLINE_BUILD = 8192;
let builders: Promise<Piscina> | undefined;

async function startBuilders(): Promise<Piscina> {
  const { Piscina } = await import('piscina');
  const filename = new URL('../../dist/collection/build-worker.js', import.meta.url).href;
  return new Piscina({ filename, minThreads: 0, maxThreads: 1, idleTimeout: 30_000 });
}

export const PLACES: Space = {
  metric: 'haversine',
  pointOf: ({ lat, lon }) => ({ lat, lon }),
  check: (point) => checkPlace(point as Place, 'Point', 0),
  distance: (point, item) => haversine(point as Place, item),
  async index(items) {
    if (items.length <= INLINE_BUILD) return GeoIndex.from(items);
    const places = { lat: new Float64Array(items.length), lon: new Float64Array(items.length) };
    let row = 0;
    await inSlices(items, ({ lat, lon }) => {
      places.lat[row] = lat;
      places.lon[row++] = lon;
    });
    builders ??= startBuilders();
    const transferList = [places.lat.buffer, places.lon.buffer] as never;
    return GeoIndex.load(await (await builders).run(places, { transferList }));
  },
};

/** The vectors of a file. An item's rank is its row. */
export function vectorSpace({ data, dimensions }: FlatVectors, metric: MetricName, scale?: FittedScale): Space {
  const pointOf = ({ rank }: Item) => data.subarray(rank * dimensions, (rank + 1) * dimensions);
  const measure = toMetric(metric);
  const empty = BallTree.from({ data: [], dimensions }, { metric, scale });
  return {
    metric,
    dimensions,
    pointOf,
    check: (point) => void empty.nearest(point as Vector),
    distance: (point, item) => distanceBy(measure, point as Vector, pointOf(item), scale),
    index: async (items) => (items.length === 0 ? empty : BallTree.from(items.map(pointOf), { metric, scale })),
  };
}
