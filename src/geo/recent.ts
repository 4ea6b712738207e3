// A small R-tree of places that were written since the last static index was built.
import RBush from 'rbush';
import { type Box, splitBox } from './box.ts';
import { type Place, wrapLongitude } from './places.ts';
import { EARTH_RADIUS, RADIANS } from './sphere.ts';

/** In radians: more than the error of any reported distance, and of the arcsine below near its steep end. */
const MARGIN = 1e-7;

/** A box around everything within `radius` metres of a place. */
export function capBox({ lat, lon }: Place, radius: number): Box {
  const angle = radius / EARTH_RADIUS + MARGIN;
  const south = lat - angle / RADIANS;
  const north = lat + angle / RADIANS;
  if (south <= -90 || north >= 90) return [-180, Math.max(south, -90), 180, Math.min(north, 90)];
  const halfWidth = (Math.asin(Math.min(1, Math.sin(angle) / Math.cos(lat * RADIANS))) + MARGIN) / RADIANS;
  return [wrapLongitude(lon) - halfWidth, south, wrapLongitude(lon) + halfWidth, north];
}

export class RecentPlaces<Value extends Place> extends RBush<Value> {
  size = 0;

  add(values: Value[]): void {
    this.size += values.length;
    // A bulk load makes a subtree of its own, which would overlap all the others unless the batch is large.
    if (values.length > this.size / 4) this.load(values);
    else for (const value of values) this.insert(value);
  }

  inBox(box: Box): Value[] {
    const [first, second] = splitBox(box).map(([minX, minY, maxX, maxY]) => this.search({ minX, minY, maxX, maxY }));
    return second ? first.concat(second) : first;
  }

  override toBBox({ lat, lon }: Value) {
    const x = wrapLongitude(lon);
    return { minX: x, minY: lat, maxX: x, maxY: lat };
  }

  override compareMinX(a: Value, b: Value): number {
    return wrapLongitude(a.lon) - wrapLongitude(b.lon);
  }

  override compareMinY(a: Value, b: Value): number {
    return a.lat - b.lat;
  }
}
