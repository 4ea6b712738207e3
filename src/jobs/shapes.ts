// What a job needs to know of the shapes among its places and its queries.
import { InputError } from '../core/errors.ts';
import { readPoints } from '../io/detect/extract.ts';
import type { Layout } from '../io/detect/layout.ts';
import type { TableReader } from '../io/read/reader.ts';
import { PlaceGeometry } from '../table/places.ts';
import { liveCount, type Segment } from '../table/segment.ts';
import type { Table } from '../table/table.ts';

export interface PlaceKinds {
  hasShapes: boolean;
  /** Whether most are polygons, so that a query which lies in none is worth a word. */
  areZones: boolean;
}

export const SHAPE_AGAINST_SHAPES =
  "it is a shape, and so are some of the places: a shape can't be measured to a shape";

export const shapesOf = ({ geometry }: Table) =>
  geometry instanceof PlaceGeometry && geometry.shapeCount > 0 ? geometry.shapes : undefined;

export function kindsOf(segments: readonly Segment[]): PlaceKinds {
  let hasShapes = false;
  let polygons = 0;
  for (const { table, size, gone } of segments) {
    const shapes = shapesOf(table);
    for (let row = 0; shapes && row < size; row++) {
      const type = gone.has(row) ? undefined : shapes.typeOf(row);
      hasShapes ||= type !== undefined;
      if (type?.endsWith('Polygon') || type === 'GeometryCollection') polygons++;
    }
  }
  return { hasShapes, areZones: 2 * polygons > liveCount(segments) };
}

/** A layout by which a row that is a shape can't be used, for this cause. Throws if most of the first rows are shapes. */
export function forPointsOnly(table: TableReader, layout: Layout, cause: string): Layout {
  if (layout.kind !== 'places') return layout;
  const { points, usable } = readPoints(table.sample, layout);
  const shapes = ('shapes' in points && points.shapes) || new Map();
  if (2 * shapes.size <= usable.length) return { ...layout, shapeRefusal: cause };
  const line = table.sample.lines[usable[shapes.keys().next().value as number]];
  throw new InputError(
    `${table.name}: most rows are like ${table.unit} ${line}: ${cause}. Give a file of points, such as their centers.`,
  );
}
