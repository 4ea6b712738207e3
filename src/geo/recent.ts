// A small R-tree of the places that were written since the last static index was built.
import RBush from 'rbush';
import { withRoom } from '../core/arrays.ts';
import type { PlaceMetric } from '../search/options.ts';
import { notBetweenPoints } from '../search/search-index.ts';
import { widenKey } from '../search/shortlist.ts';
import { Target } from '../search/target.ts';
import { type Box, boxAround, splitBox } from './box.ts';
import { Geodesics } from './geodesic.ts';
import { type Place, wrapLongitude } from './places.ts';
import { metres, squaredChord, toUnitVector } from './sphere.ts';

/** A box around everything within `radius` metres of a place. */
const capBox = ({ lat, lon }: Place, radius: number) => boxAround([lon, lat, lon, lat], radius);

const origin = new Float64Array(3);
const measured = new Float64Array(1);

export class RecentPlaces {
  private readonly tree = new RBush<{ minX: number; minY: number; maxX: number; maxY: number; row: number }>();
  private xyz = new Float64Array(0);
  readonly lat: number[] = [];
  readonly lon: number[] = [];

  add(lat: number, anyLon: number): void {
    const lon = wrapLongitude(anyLon);
    const row = this.lat.push(lat) - 1;
    this.lon.push(lon);
    this.xyz = withRoom(this.xyz, 3 * row + 3);
    this.xyz.set(toUnitVector({ lat, lon }, origin), 3 * row);
    this.tree.insert({ minX: lon, minY: lat, maxX: lon, maxY: lat, row });
  }

  /** The rows in the boxes from `splitBox`, in no order. */
  rowsIn(boxes: Box[]): number[] {
    const rows: number[] = [];
    for (const [minX, minY, maxX, maxY] of boxes) {
      for (const { row } of this.tree.search({ minX, minY, maxX, maxY })) rows.push(row);
    }
    return rows;
  }

  /** Offers each of the first `size` rows that is within `reach` of a place. `offer` returns the reach from then on. */
  search(
    place: Place | Target,
    size: number,
    firstReach: number,
    offer: (row: number, distance: number) => number,
    metric?: PlaceMetric,
  ): void {
    const { lat, lon } = this;
    const isShape = place instanceof Target;
    const geodesics = metric === 'geodesic' ? new Geodesics(this) : undefined;
    if (isShape && geodesics) throw notBetweenPoints();
    const ratio = geodesics?.leastRatio ?? 1;
    const near =
      isShape || firstReach === Infinity ? undefined : this.rowsIn(splitBox(capBox(place, firstReach / ratio)));
    let reach = firstReach;
    let bound = widenKey(metres.keyOf(reach / ratio));
    if (!isShape) toUnitVector(place, origin);
    geodesics?.from(origin, 0);
    for (let at = 0, count = near?.length ?? size; at < count; at++) {
      const row = near ? near[at] : at;
      measured[0] = isShape ? place.keyTo(lat[row], lon[row], bound) : squaredChord(this.xyz, 3 * row, origin, 0);
      if (measured[0] > bound || row >= size) continue;
      if (geodesics) measured[0] = geodesics.distanceTo(row, measured[0]);
      else metres.measure(measured, measured, 0, 1);
      const next = measured[0] <= reach ? offer(row, measured[0]) : reach;
      if (next < reach) bound = widenKey(metres.keyOf(next / ratio));
      reach = next;
    }
  }
}
