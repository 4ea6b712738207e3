// Distances on the WGS 84 ellipsoid. The trees still search the sphere, with room for how far the two can differ.
import geographiclib from 'geographiclib-geodesic';
import type { Refinement } from '../search/shortlist.ts';
import { type Place, wrapLongitude } from './places.ts';
import { EARTH_RADIUS, metres, RADIANS, squaredChord, toUnitVector } from './sphere.ts';

const { WGS84, DISTANCE } = geographiclib.Geodesic;

/** A geodesic is this many times the great circle, at least and at most, by the ellipsoid's extreme radii of curvature. */
const LEAST_RATIO = 6_335_439 / EARTH_RADIUS;
const MOST_RATIO = 6_399_594 / EARTH_RADIUS;

const measured = new Float64Array(1);

/** Measures from one place to any stored one. */
export class Geodesics implements Refinement {
  readonly leastRatio = LEAST_RATIO;
  readonly mostRatio = MOST_RATIO;
  private readonly origin = { lat: 0, lon: 0 };

  constructor(private readonly places: { lat: ArrayLike<number>; lon: ArrayLike<number> }) {}

  /** A batch has its queries as unit vectors only, so every caller gives one, and all agree to the last bit. */
  from(vectors: Float64Array, query: number): void {
    const [x, y, z] = vectors.subarray(3 * query, 3 * query + 3);
    this.origin.lat = Math.atan2(z, Math.sqrt(x * x + y * y)) / RADIANS;
    this.origin.lon = Math.atan2(y, x) / RADIANS;
  }

  /** Below a micrometre, rounding could take a distance outside the ratios, which the search relies on. */
  distanceTo(row: number, key: number): number {
    measured[0] = key;
    metres.measure(measured, measured, 0, 1);
    const { origin, places } = this;
    const distance = WGS84.Inverse(origin.lat, origin.lon, places.lat[row], places.lon[row], DISTANCE).s12 as number;
    return Math.min(MOST_RATIO * measured[0], Math.max(LEAST_RATIO * measured[0], distance));
  }
}

/**
 * The distance in metres on the WGS 84 ellipsoid: to the last bit, the one that a search by this metric reports.
 * @example geodesic({ lat: 0, lon: 0 }, { lat: 0, lon: 1 }) // 111319.49…
 */
export function geodesic(from: Place, to: Place): number {
  const [start, end] = [from, to].map((place) => toUnitVector(place, new Float64Array(3)));
  const geodesics = new Geodesics({ lat: [to.lat], lon: [wrapLongitude(to.lon)] });
  geodesics.from(start, 0);
  return geodesics.distanceTo(0, squaredChord(start, 0, end, 0));
}
