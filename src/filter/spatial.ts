// Conditions on the geometry, as tests of a table's rows.
import { type Steps, strides } from '../core/steps.ts';
import { wrapLongitude } from '../geo/places.ts';
import { Shape } from '../shape/shape.ts';
import type { Geometry } from '../table/geometry.ts';
import { RowSet } from '../table/row-set.ts';
import { type Condition, type Spatial, spatialParts } from './tree.ts';

/** The rows that meet a condition's geometry. */
export interface Intersection {
  has(row: number): boolean;
  /** All of them, where that is known: a point is quick to test as the search comes to it, and a shape is not. */
  rows?: Int32Array;
}

export type Intersections = Map<Spatial, Intersection>;

/** What was worked out for a parsed condition lasts as long as that does, which in the service is one request. */
const prepared = new WeakMap<Spatial, { shape: Shape; intersections: WeakMap<Geometry, Intersection> }>();

function prepare(condition: Spatial) {
  const known = prepared.get(condition) ?? { shape: Shape.over(condition.geometry), intersections: new WeakMap() };
  prepared.set(condition, known);
  return known;
}

export const shapeOf = (condition: Spatial) => prepare(condition).shape;

function* intersectionOf(geometry: Geometry, condition: Spatial): Steps<Intersection> {
  const places = geometry.asPlaces('What is searched', 'Leave S_INTERSECTS out of the filter');
  const { shape, intersections } = prepare(condition);
  if (geometry.shapeCount === 0) return { has: (row) => shape.covers(places.lat[row], wrapLongitude(places.lon[row])) };
  const known = intersections.get(geometry);
  if (known) return known;
  const rows = Int32Array.from(yield* places.rowsMeeting(shape));
  let set = RowSet.EMPTY;
  yield* strides(rows.length, (from, to) => {
    set = set.with(rows.subarray(from, to));
  });
  const intersection = { rows, has: (row: number) => set.has(row) };
  intersections.set(geometry, intersection);
  return intersection;
}

export function* intersectionsOf(geometry: Geometry, condition: Condition): Steps<Intersections> {
  const intersections: Intersections = new Map();
  for (const part of spatialParts(condition)) {
    intersections.set(part, yield* intersectionOf(geometry, part));
    yield;
  }
  return intersections;
}
