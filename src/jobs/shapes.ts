// What a job needs to know of the shapes among its places and its queries.
import { InputError } from '../core/errors.ts';
import type { Steps } from '../core/steps.ts';
import { readPoints } from '../io/detect/extract.ts';
import type { Layout } from '../io/detect/layout.ts';
import type { TableReader } from '../io/read/reader.ts';
import { Matches } from '../query/matches.ts';
import type { Classify, Estimate } from '../query/question.ts';
import { PlaceGeometry } from '../table/places.ts';
import type { Segment } from '../table/segment.ts';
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

/** Of the rows that may answer: those that are there, pass the filter, and have what is asked for. */
export function* kindsOf(segments: readonly Segment[], question?: Classify | Estimate): Steps<PlaceKinds> {
  if (!segments.some(({ table }) => shapesOf(table))) return { hasShapes: false, areZones: false };
  let hasShapes = false;
  let polygons = 0;
  let count = 0;
  for (const segment of segments) {
    const shapes = shapesOf(segment.table);
    const rows = yield* (yield* Matches.of(segment, question?.filter, question)).rows();
    count += rows.length;
    for (let at = 0; shapes && at < rows.length; at++) {
      const type = shapes.typeOf(rows[at]);
      hasShapes ||= type !== undefined;
      if (type?.endsWith('Polygon') || type === 'GeometryCollection') polygons++;
    }
  }
  return { hasShapes, areZones: 2 * polygons > count };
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
