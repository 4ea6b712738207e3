// Shapes on the sphere, made fit for a flat map that repeats: longitudes run on past 180° instead of jumping back.
import { geoInterpolate } from 'd3-geo';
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
