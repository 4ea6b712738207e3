// How a collection opens. The marker starts somewhere that the vote is contested, since that shows what a vote is.
import type { Description, Item, Neighbor, Position, Vote } from './answers.ts';
import { api, pathOf } from './api.ts';
import { beside, nearestOn, pathsOf } from './geometry.ts';
import type { RunOptions } from './task.ts';
import { FIRST_VIEW, placeAt, type View } from './view.ts';

const CANDIDATES = 200;
/** In the bundled cities, near where Slovenia, Austria and Hungary meet. */
const THREE_BORDERS = { lat: 46.76, lon: 16.08 };

export const hasMostlyShapes = (found?: Description) => found !== undefined && 2 * found.shapes > found.count;

/** A shape's own label is exact, so there is no vote to hold and no region to estimate. */
export const firstViewOf = (found?: Description): View => ({
  ...FIRST_VIEW,
  ...(hasMostlyShapes(found) && { k: 1, regions: false }),
  label: found?.label ?? '',
});

const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** A point itself, or the middle of a shape's longest path. */
function middleOf({ geometry }: Item): Position {
  const path = pathsOf(geometry).reduce((longest, next) => (next.length > longest.length ? next : longest));
  return [mean(path.map(([lon]) => beside(lon, path[0][0]))), mean(path.map(([, lat]) => lat))];
}

export async function openingPlace(
  { id, label, shapes }: Description,
  view: View,
  options: RunOptions,
): Promise<Pick<View, 'lat' | 'lon'>> {
  const nearest = async (query: Record<string, string | number>) =>
    (await api.json<{ features: Neighbor[] }>(pathOf(id, 'nearest', query), options)).features;
  if (id === 'cities' && label === 'country') {
    const near = await nearest({ ...THREE_BORDERS, k: 1, maxDistance: 100_000 });
    if (near.length > 0) return THREE_BORDERS;
  }
  const { features } = await api.json<{ features: Item[] }>(
    pathOf(id, 'items', { limit: shapes > 0 ? 1 : CANDIDATES }),
    options,
  );
  if (features.length === 0) return { lat: 0, lon: 0 };
  let [best] = features;
  if (label && features.length > 1) {
    const points = features.map(middleOf).map(([lon, lat]) => ({ lat, lon }));
    const { results } = await api.post<{ results: Vote[] }>(
      pathOf(id, 'classify'),
      {
        points,
        k: view.k,
        neighbors: false,
      },
      options,
    );
    const gaps = results.map(({ confidence }) => Math.abs(confidence - 0.6));
    best = features[gaps.indexOf(Math.min(...gaps))];
  }
  // Amid the item's neighbors, so that the marker hides none of them.
  const [lon, lat] = middleOf(best);
  if (best.geometry.type !== 'Point') return placeAt(lon, lat);
  const around = (await nearest({ lat, lon, k: 3 })).map((neighbor) => nearestOn(neighbor, [lon, lat]));
  return around.length === 0
    ? { lat, lon }
    : placeAt(mean(around.map(([x]) => beside(x, lon))), mean(around.map(([, y]) => y)));
}
