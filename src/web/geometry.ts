// Shapes on the sphere, made fit for a flat map that repeats: longitudes run on past 180° instead of jumping back.
import { geoDistance, geoInterpolate } from 'd3-geo';
import type { Position } from './answers.ts';

const ARC_STEPS = 48;

/** The copy of a longitude that is nearest to another. */
export const beside = (lon: number, other: number) => lon - 360 * Math.round((lon - other) / 360);

export function unwrap(line: number[][], start = line[0][0]): Position[] {
  let last = start;
  return line.map(([lon, lat]) => {
    last = beside(lon, last);
    return [last, lat];
  });
}

export function greatCircle(from: Position, to: Position): Position[] {
  const at = geoInterpolate(from, to);
  return unwrap(
    Array.from({ length: ARC_STEPS + 1 }, (_, step) => at(step / ARC_STEPS)),
    from[0],
  );
}

/** A polygon's rings. One that goes round the globe is Antarctica's coast, and is closed through the pole. */
export function flatPolygon(rings: number[][][]): Position[][] {
  const shores = rings.filter((ring) => ring.some(([, lat]) => lat > -89));
  return shores.map((ring) => {
    const flat = unwrap(ring, shores[0][0][0]);
    const [first, last] = [flat[0], flat[flat.length - 1]];
    return Math.abs(first[0] - last[0]) < 180 ? flat : [...flat, [last[0], -90], [first[0], -90], first];
  });
}

/** A geometry's points, lines and rings. */
export function pathsOf(geometry: GeoJSON.Geometry): number[][][] {
  switch (geometry.type) {
    case 'GeometryCollection':
      return geometry.geometries.flatMap(pathsOf);
    case 'Point':
      return [[geometry.coordinates]];
    case 'MultiPoint':
      return geometry.coordinates.map((position) => [position]);
    case 'LineString':
      return [geometry.coordinates];
    case 'MultiPolygon':
      return geometry.coordinates.flat();
    default:
      return geometry.coordinates;
  }
}

/** Where to pin a neighbor: at its nearest point, near enough for a drawing. For a shape around `from`, that is `from`. */
export function nearestOn(
  { geometry, distance }: { geometry: GeoJSON.Geometry; distance?: number },
  from: Position,
): Position {
  if (geometry.type === 'Point') return geometry.coordinates as Position;
  if (distance === 0) return from;
  const squeeze = Math.cos((from[1] * Math.PI) / 180);
  let nearest = from;
  let least = Infinity;
  for (const path of pathsOf(geometry)) {
    for (const [at, [lon, lat]] of path.entries()) {
      const [toLon, toLat] = path[at + 1] ?? path[at];
      const [x, y] = [(beside(lon, from[0]) - from[0]) * squeeze, lat - from[1]];
      const [across, up] = [beside(toLon, lon) - lon, toLat - lat];
      const along = Math.min(
        Math.max(-(x * across * squeeze + y * up) / ((across * squeeze) ** 2 + up ** 2) || 0, 0),
        1,
      );
      const place: Position = [lon + along * across, lat + along * up];
      const angle = geoDistance(from, place);
      if (angle < least) [nearest, least] = [place, angle];
    }
  }
  return nearest;
}
