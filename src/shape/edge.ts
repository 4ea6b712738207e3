// The squared chord from a place to the nearest point of an edge that is straight in longitude and latitude.
//
// Such an edge is no great circle, and has no closed formula. It is halved until each piece that could hold the nearest
// point is so short that the distance along it has one minimum, which Newton's method finds. The result depends on the
// edge and the place alone, not on the edge's direction or on the index, so shapes that share an edge tie exactly.
import { RADIANS, squaredChord, toUnitVectors } from '../geo/sphere.ts';
import { meetRay, TOUCHES } from './sides.ts';

/** A place as its unit vector, then its longitude and its latitude. */
export const VERTEX = 5;
export const LON = 3;
export const LAT = 4;

/** In degrees of longitude plus latitude. A second minimum in a piece this short is within 2e-8 of the distance. */
const SHORT = 0.5;
/** Far below a nanometre. Only a place that is exactly on an edge has the key 0. */
const LEAST_KEY = 1e-40;
/** As a chord: a point inside an edge must be this much nearer than a vertex to count, which rounding never makes it. */
const ROUNDING = 1e-14;
/** In radians. */
const CLOSE_ENOUGH = 1e-12;
const MOST_STEPS = 12;

/** The edge's ends, then the middle of the piece at each depth. */
const vertices = new Float64Array(VERTEX * 16);
const lat = new Float64Array(1);
const lon = new Float64Array(1);
const xyz = new Float64Array(3);
/** The least key so far, and the key past which the caller has no use for it. */
const found = new Float64Array(2);

/** Writes the vertex of a checked place, whose longitude is within ±180. */
export function setVertex(target: Float64Array, at: number, x: number, y: number): void {
  lon[0] = x;
  lat[0] = y;
  toUnitVectors(lat, lon, xyz);
  target[at] = xyz[0];
  target[at + 1] = xyz[1];
  target[at + 2] = xyz[2];
  target[at + LON] = x;
  target[at + LAT] = y;
}

/**
 * How far an edge can stray from the chord between its ends: an eighth of the bound on its second derivative.
 * `width` and `height` are in degrees, and `cosine` is the largest of any latitude on it.
 */
export function bowOf(width: number, height: number, cosine: number): number {
  return (height * height + 2 * Math.abs(width * height) + width * width * cosine) * ((RADIANS * RADIANS) / 8);
}

function offer(key: number): void {
  if (Math.sqrt(key) + ROUNDING < Math.sqrt(found[0])) found[0] = key;
}

/** Follows the piece from `a` to `b` downhill, from the share `start` of the way. */
function descend(a: number, b: number, start: number, query: Float64Array): void {
  const north = (vertices[b + LAT] - vertices[a + LAT]) * RADIANS;
  const east = (vertices[b + LON] - vertices[a + LON]) * RADIANS;
  const firstNorth = (vertices[a + LAT] - query[LAT]) * RADIANS;
  const firstEast = (vertices[a + LON] - query[LON]) * RADIANS;
  const querySin = query[2];
  const queryCos = Math.sqrt(query[0] * query[0] + query[1] * query[1]);
  const length = Math.abs(north) + Math.abs(east);
  for (let share = start, steps = 0; steps < MOST_STEPS; steps++) {
    // Half the key is (1 - cos u) + cos lat₀ cos lat (1 - cos v), for the differences u in latitude and v in longitude.
    const halfU = (firstNorth + share * north) / 2;
    const halfV = (firstEast + share * east) / 2;
    const sinHalfU = Math.sin(halfU);
    const sinHalfV = Math.sin(halfV);
    const sinU = 2 * sinHalfU * Math.cos(halfU);
    const sinV = 2 * sinHalfV * Math.cos(halfV);
    const versineU = 2 * sinHalfU * sinHalfU;
    const versineV = 2 * sinHalfV * sinHalfV;
    const cos = Math.abs(queryCos * (1 - versineU) - querySin * sinU);
    const sin = querySin * (1 - versineU) + queryCos * sinU;
    const slope = north * sinU + queryCos * (east * cos * sinV - north * sin * versineV);
    const bend =
      north * north * (1 - versineU) +
      queryCos * (east * east * cos * (1 - versineV) - north * (north * cos * versineV + 2 * east * sin * sinV));
    const next = bend > 0 ? Math.min(1, Math.max(0, share - slope / bend)) : share;
    if (Math.abs(next - share) * length <= CLOSE_ENOUGH || steps === MOST_STEPS - 1) {
      offer(2 * (versineU + queryCos * cos * versineV));
      return;
    }
    share = next;
  }
}

function searchPiece(a: number, b: number, middle: number, query: Float64Array): void {
  const v = vertices;
  const dx = v[b] - v[a];
  const dy = v[b + 1] - v[a + 1];
  const dz = v[b + 2] - v[a + 2];
  const qx = query[0] - v[a];
  const qy = query[1] - v[a + 1];
  const qz = query[2] - v[a + 2];
  const along = (qx * dx + qy * dy + qz * dz) / (dx * dx + dy * dy + dz * dz);
  const share = along > 0 ? Math.min(1, along) : 0;
  const chord = Math.sqrt((qx - share * dx) ** 2 + (qy - share * dy) ** 2 + (qz - share * dz) ** 2);
  const width = v[b + LON] - v[a + LON];
  const height = v[b + LAT] - v[a + LAT];
  const widest = Math.max(v[a] ** 2 + v[a + 1] ** 2, v[b] ** 2 + v[b + 1] ** 2);
  const least = chord - bowOf(width, height, v[a + LAT] * v[b + LAT] < 0 ? 1 : Math.sqrt(widest));
  if (least + ROUNDING >= Math.sqrt(found[0]) || least - ROUNDING > Math.sqrt(found[1])) return;
  if (Math.abs(width) + Math.abs(height) <= SHORT) {
    descend(a, b, share, query);
    return;
  }
  setVertex(v, middle, (v[a + LON] + v[b + LON]) / 2, (v[a + LAT] + v[b + LAT]) / 2);
  offer(squaredChord(v, middle, query, 0));
  searchPiece(share < 0.5 ? a : middle, share < 0.5 ? middle : b, middle + VERTEX, query);
  searchPiece(share < 0.5 ? middle : a, share < 0.5 ? b : middle, middle + VERTEX, query);
}

/** A pole has any longitude, and 180° has two. */
function isOnEdge(xy: Float64Array, vertex: number, x: number, y: number): boolean {
  if (Math.abs(y) === 90) return xy[2 * vertex + 1] === y || xy[2 * vertex + 3] === y;
  return meetRay(xy, vertex, x, y) === TOUCHES || (Math.abs(x) === 180 && meetRay(xy, vertex, -x, y) === TOUCHES);
}

/** The key of the edge from a vertex. If that is past `bound`, the result may be any other that is. */
export function edgeKey(xy: Float64Array, vertex: number, query: Float64Array, bound: number): number {
  const at = 2 * vertex;
  const isForward = xy[at] < xy[at + 2] || (xy[at] === xy[at + 2] && xy[at + 1] < xy[at + 3]);
  const first = isForward ? at : at + 2;
  const second = isForward ? at + 2 : at;
  setVertex(vertices, 0, xy[first], xy[first + 1]);
  if (xy[at] === xy[at + 2] && xy[at + 1] === xy[at + 3]) return squaredChord(vertices, 0, query, 0);
  if (isOnEdge(xy, vertex, query[LON], query[LAT])) return 0;
  setVertex(vertices, VERTEX, xy[second], xy[second + 1]);
  found[0] = Math.min(squaredChord(vertices, 0, query, 0), squaredChord(vertices, VERTEX, query, 0));
  found[1] = bound;
  searchPiece(0, VERTEX, 2 * VERTEX, query);
  return Math.max(found[0], LEAST_KEY);
}
