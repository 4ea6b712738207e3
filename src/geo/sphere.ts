// Places as unit vectors. The squared chord between two of them ranks as the haversine distance does, needs no
// trigonometry, and has no special case at a pole or at 180°.
import type { KeyScale } from '../search/shortlist.ts';
import { checkPlace, type Place, wrapLongitude } from './places.ts';

/** The mean radius of the Earth, in metres. */
export const EARTH_RADIUS = 6_371_008.8;
export const RADIANS = Math.PI / 180;
// V8 folds only constants that are not exported into its code.
const DIAMETER = 2 * EARTH_RADIUS;
const ONE_DEGREE = RADIANS;

// Sines of the whole degrees from -180 to 270, mirrored from the first quadrant, so that they are exactly symmetric and
// exactly 0 and ±1 on the axes. That makes a pole one point, and -180 the same as 180.
const SINES = Float64Array.from({ length: 451 }, (_, slot) => {
  const angle = slot > 360 ? slot - 540 : slot - 180;
  const acute = 90 - Math.abs(90 - Math.abs(angle));
  return Math.sign(angle) * (acute <= 45 ? Math.sin(acute * RADIANS) : Math.cos((90 - acute) * RADIANS));
});
/** Adding and then subtracting this rounds to a whole number, the same way for both signs. */
const ROUNDER = 1.5 * 2 ** 52;

/**
 * Turns vectors up from the equator by their latitudes, or then about the axis by their longitudes. A sine comes from
 * the nearest whole degree and a series for the rest, which is at most half a degree.
 */
function turn(degrees: Float64Array, count: number, xyz: Float64Array, isLongitude: boolean): void {
  for (let i = 0, at = 0; i < count; i++, at = (at + 3) | 0) {
    const whole = degrees[i] + ROUNDER - ROUNDER;
    const rest = (degrees[i] - whole) * ONE_DEGREE;
    const square = rest * rest;
    const sinRest = rest + rest * square * (-1 / 6 + square * (1 / 120));
    const cosRestLess1 = square * (-1 / 2 + square * (1 / 24 - square * (1 / 720)));
    const slot = ((whole | 0) + 180) | 0;
    const sin = SINES[slot] + (SINES[slot] * cosRestLess1 + SINES[slot + 90] * sinRest);
    const cos = SINES[slot + 90] + (SINES[slot + 90] * cosRestLess1 - SINES[slot] * sinRest);
    if (isLongitude) {
      xyz[(at + 1) | 0] = xyz[at] * sin;
      xyz[at] *= cos;
    } else {
      xyz[at] = cos;
      xyz[(at + 2) | 0] = sin;
    }
  }
}

/** Writes the unit vectors of checked places, whose longitudes are within ±180, as x, y, z a place. */
export function toUnitVectors(lat: Float64Array, lon: Float64Array, xyz: Float64Array): Float64Array {
  turn(lat, lat.length, xyz, false);
  turn(lon, lat.length, xyz, true);
  return xyz;
}

const oneLat = new Float64Array(1);
const oneLon = new Float64Array(1);

/** Checks one place, of any finite longitude, and writes its unit vector. */
export function toUnitVector(place: Place, xyz: Float64Array): Float64Array {
  checkPlace(place, 'Point', 0);
  oneLat[0] = place.lat;
  oneLon[0] = wrapLongitude(place.lon);
  return toUnitVectors(oneLat, oneLon, xyz);
}

/** Up to this sine, six terms of the arcsine's series are exact to rounding. */
const SMALL_SINE = 1 / 16;
/** Up to this sine, the nearest tabled angle is within a small sine. */
const TABLED_SINE = 0.9;
const STEPS = 64;
const STEP_ANGLES = Float64Array.from({ length: STEPS }, (_, step) => Math.asin(step / STEPS));
const STEP_COSINES = Float64Array.from({ length: STEPS }, (_, step) => Math.sqrt(1 - (step / STEPS) ** 2));

/** Keys are squared chords, and distances are metres. */
export const metres: KeyScale = {
  keyOf(distance) {
    return (2 * Math.sin(Math.min(distance / EARTH_RADIUS, Math.PI) / 2)) ** 2;
  },
  measure(keys, distances, from, to) {
    for (let i = from; i < to; i++) {
      const key = keys[i];
      // The angle is a known one, plus the arcsine of what is left.
      let sin = 0.5 * Math.sqrt(key);
      let known = 0;
      if (sin >= TABLED_SINE) {
        known = Math.asin(sin < 1 ? sin : 1);
        sin = 0;
      } else if (sin >= SMALL_SINE) {
        const step = (sin * STEPS) | 0;
        known = STEP_ANGLES[step];
        sin = sin * STEP_COSINES[step] - Math.sqrt(1 - key / 4) * (step / STEPS);
      }
      const s = sin * sin;
      const tail = 1 / 6 + s * (3 / 40 + s * (15 / 336 + s * (105 / 3456 + s * (945 / 42240 + s * (231 / 13312)))));
      distances[i] = DIAMETER * (known + (sin + sin * s * tail));
    }
  },
};

const start = new Float64Array(3);
const end = new Float64Array(3);

export function squaredChord(a: Float64Array, aOffset: number, b: Float64Array, bOffset: number): number {
  const dx = a[aOffset] - b[bOffset];
  const dy = a[aOffset + 1] - b[bOffset + 1];
  const dz = a[aOffset + 2] - b[bOffset + 2];
  return dx * dx + dy * dy + dz * dz;
}

/**
 * The great-circle distance in metres: to the last bit, the one that a GeoIndex reports.
 * @example haversine({ lat: 0, lon: 0 }, { lat: 0, lon: 1 }) // 111195.08…
 */
export function haversine(a: Place, b: Place): number {
  start[0] = squaredChord(toUnitVector(a, start), 0, toUnitVector(b, end), 0);
  metres.measure(start, end, 0, 1);
  return end[0];
}
