// Shapes laid on a flat map that repeats: longitudes run on past 180° and never jump back.
import { poleOf, turnsOf } from './antimeridian.ts';
import { clampLatitude, forEachPart, type GeoJsonGeometry, type PartKind, type Position } from './geometry.ts';

/** Longitude, latitude, longitude, … */
export type FlatPath = number[];

export function boxOfPath(path: FlatPath): [west: number, south: number, east: number, north: number] {
  let [west, south, east, north] = [path[0], path[1], path[0], path[1]];
  for (let at = 2; at < path.length; at += 2) {
    west = Math.min(west, path[at]);
    east = Math.max(east, path[at]);
    south = Math.min(south, path[at + 1]);
    north = Math.max(north, path[at + 1]);
  }
  return [west, south, east, north];
}

/** Twice the area of a ring. It is positive if the ring turns from the first axis towards the second. */
export function signedArea(ring: FlatPath): number {
  let sum = 0;
  for (let at = 0, last = ring.length - 2; at < ring.length; last = at, at += 2) {
    sum += (ring[last] - ring[at]) * (ring[last + 1] + ring[at + 1]);
  }
  return sum;
}

/** Cuts a ring that goes round the globe at its vertex nearest the pole, on 180° if it can, and closes it through the pole. */
function throughPole(ring: FlatPath, pole: number): FlatPath {
  const end = ring.length - 2;
  const turn = ring[end] - ring[0];
  const merit = (at: number) => (Math.abs(ring[at]) % 360 === 180 ? 360 : 0) - Math.abs(ring[at + 1] - pole);
  let cut = 0;
  for (let at = 2; at < end; at += 2) if (merit(at) > merit(cut)) cut = at;
  const closed = ring.slice(cut);
  for (let at = 2; at <= cut; at += 2) closed.push(ring[at] + turn, ring[at + 1]);
  closed.push(ring[cut] + turn, pole, ring[cut], pole, ring[cut], ring[cut + 1]);
  return closed;
}

function flatPath(path: Position[], turns: Int32Array | undefined): FlatPath {
  const flat: FlatPath = [];
  for (let at = 0; at < path.length; at++)
    flat.push(path[at][0] + (turns ? 360 * turns[at] : 0), clampLatitude(path[at][1]));
  return flat;
}

/** The largest ring comes first, and the others lie on the same copy of the map. */
function flatRings(rings: Position[][]): FlatPath[] {
  let pole: number | undefined;
  const flat = rings.map((ring) => {
    const turns = turnsOf(ring, true);
    if (turns === undefined || turns[ring.length - 1] % 2 === 0) return flatPath(ring, turns);
    pole ??= poleOf(ring);
    return throughPole(flatPath(ring, turns), pole);
  });
  if (flat.length === 1) return flat;
  const areas = flat.map((ring) => Math.abs(signedArea(ring)));
  const largest = areas.reduce((best, area, at) => (area > areas[best] ? at : best), 0);
  [flat[0], flat[largest]] = [flat[largest], flat[0]];
  const middleOf = ([west, , east]: number[]) => (west + east) / 2;
  const middle = middleOf(boxOfPath(flat[0]));
  for (const hole of flat.slice(1)) {
    const shift = 360 * Math.round((middle - middleOf(boxOfPath(hole))) / 360);
    for (let at = 0; shift !== 0 && at < hole.length; at += 2) hole[at] += shift;
  }
  return flat;
}

/** As `forEachPart`. A part lies within the box of its first path. */
export function forEachFlatPart(geometry: GeoJsonGeometry, visit: (kind: PartKind, paths: FlatPath[]) => void): void {
  forEachPart(geometry, (kind, paths) =>
    visit(kind, kind === 'polygon' ? flatRings(paths) : [flatPath(paths[0], turnsOf(paths[0], false))]),
  );
}
