import type { Points } from '../table/geometry.ts';

/** Calls `visit` with a number for each point, which other points all but never have. */
function forEachKey(points: Points, visit: (key: number) => void): void {
  if ('lat' in points) {
    for (let row = 0; row < points.lat.length; row++) visit(points.lat[row] * Math.PI + points.lon[row]);
    return;
  }
  const { data, dimensions } = points;
  for (let start = 0; start < data.length; start += dimensions) {
    let key = 0;
    for (let i = 0; i < dimensions; i++) key += data[start + i] * Math.sin(i + 1);
    visit(key);
  }
}

/** Whether there are points, and each is one of the places, in whichever order. */
export function areAmong(points: Points, places: Points): boolean {
  if ('shapes' in points) return false;
  const unseen = new Set<number>();
  forEachKey(points, (key) => unseen.add(key));
  if (unseen.size === 0) return false;
  forEachKey(places, (key) => unseen.delete(key));
  return unseen.size === 0;
}
