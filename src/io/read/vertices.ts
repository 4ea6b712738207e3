// A row with a geometry may be a million times the size of another, so pieces and samples count vertices too.
import { formatCount } from '../../core/counts.ts';
import { limitError } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { checkMemory } from '../../core/memory.ts';
import { SHAPE_LIMITS } from '../../shape/geometry.ts';
import type { Cell } from '../../table/cell.ts';

export const PIECE_VERTICES = 50_000;
export const SAMPLE_VERTICES = 500_000;
/** The most JSON or XML of one feature with lines or polygons, or of one topology. */
export const MOST_SHAPE_CHARS = 400_000_000;
/** A position as an array of its own, with its place in a list. */
export const HEAP_PER_VERTEX = 80;

function positionsIn(list: Cell): number {
  if (!Array.isArray(list)) return 0;
  if (!Array.isArray(list[0])) return 1;
  if (!Array.isArray(list[0][0])) return list.length;
  return list.reduce<number>((sum, item) => sum + positionsIn(item), 0);
}

/** About how many positions a GeoJSON geometry has. Anything else has none. */
export function verticesIn(geometry: Cell): number {
  if (!isObject(geometry)) return 0;
  const { coordinates, geometries } = geometry;
  if (!Array.isArray(geometries)) return positionsIn(coordinates);
  return geometries.reduce<number>((sum, part) => sum + verticesIn(part), 0);
}

/** Call before building a geometry of this many vertices, with its feature's number if that is known. */
export function checkVertices(file: string, feature: number | undefined, count: number): void {
  if (count < PIECE_VERTICES) return;
  const place = `${file}, ${feature === undefined ? 'a feature' : `feature ${feature}`}`;
  const cure = 'Simplify or split the shape';
  if (count > SHAPE_LIMITS.vertices) {
    throw limitError(`${place}: it is over the limit of ${formatCount(SHAPE_LIMITS.vertices)} vertices. ${cure}.`);
  }
  checkMemory(place, { objects: count * HEAP_PER_VERTEX }, cure);
}
