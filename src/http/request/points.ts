// The points that a request asks about.

import type { z } from 'zod';
import type { Collection } from '../../collection/collection.ts';
import { missingItem } from '../../collection/planner.ts';
import { cellOf, type QueryRow, refuseQueryNames } from '../../collection/query-cells.ts';
import { formatCount } from '../../core/counts.ts';
import { InputError, show } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { msg } from '../../core/message.ts';
import { forEachWeighed, type Steps } from '../../core/steps.ts';
import type { Filter } from '../../filter/filter.ts';
import type { Place } from '../../geo/places.ts';
import { list } from '../../query/list.ts';
import type { Queries } from '../../query/question.ts';
import { countVertices, firstPlace, type GeoJsonGeometry } from '../../shape/geometry.ts';
import { checkShape } from '../../shape/indexed.ts';
import { Shape } from '../../shape/shape.ts';
import type { Point, Points } from '../../table/geometry.ts';
import { type Properties, workOfVertices } from '../../table/item.ts';
import type { Row, Segment } from '../../table/segment.ts';
import type { CallerLimits } from '../limits.ts';
import { HttpError } from '../problems.ts';
import * as schemas from '../schemas.ts';
import { check } from './parameters.ts';

type Given = z.output<typeof schemas.origin>;

/** A checked point. `except` holds the rank of the item that it stands for, if it does. */
export interface Origin {
  point: Point;
  except?: [number];
  cells?: Queries<Point, Points>['cells'];
}

export interface Asker {
  limits: CallerLimits;
  filter: Filter | undefined;
}

/** An origin whose shape, if it is one, is not prepared yet. `point` is then its first vertex. */
type Unprepared = Origin & { shape?: GeoJsonGeometry; source?: QueryRow };

const NO_PROPERTIES = `the point has no properties. Ask by an item's id, or post a batch whose points have "properties"`;

/** A shape is prepared in one step, so a request may ask about only so many vertices. */
export function checkVertices(count: number, { vertices, advice }: CallerLimits): void {
  if (count <= vertices.asked) return;
  throw new HttpError(
    413,
    `A request asks about shapes of at most ${formatCount(vertices.asked)} vertices in all. Simplify them, or send fewer at once.${advice}`,
  );
}

function fromGeometry({ geometry: places, name }: Collection, given: unknown): Unprepared {
  places.asPlaces(`The collection ${show(name)}`, 'Give a vector in place of the geometry');
  const geometry = checkShape(given, 'The shape');
  return { point: firstPlace(geometry), shape: geometry.type === 'Point' ? undefined : geometry };
}

function fromRow(source: Row, limits: CallerLimits, pinned?: Place): Unprepared {
  const { table, row } = source;
  if (!pinned) checkVertices(table.vertices(row), limits);
  const shape = pinned ? undefined : table.geometry.shape(row);
  const point = pinned ?? (shape ? firstPlace(shape) : table.geometry.point(row));
  return { point, shape, except: [table.rank(row)], source };
}

function pointOf(
  collection: Collection,
  { lat, lon, vector, id }: Given,
  limits: CallerLimits,
  pinned?: Place,
): Unprepared {
  const { geometry, name } = collection;
  const hasPlace = lat !== undefined || lon !== undefined;
  const isVectors = geometry.dimensions !== undefined;
  if (id !== undefined && !hasPlace && !vector) {
    const found = collection.find(String(id));
    if (found) return fromRow(found, limits, pinned);
    if (pinned) return { point: pinned };
    throw missingItem(name, String(id));
  }
  if (id === undefined && isVectors && vector && !hasPlace) return { point: vector };
  if (id === undefined && !isVectors && hasPlace && !vector) {
    if (lat !== undefined && lon !== undefined) return { point: { lat, lon } };
    throw new InputError(lat === undefined ? 'lat is required with lon.' : 'lon is required with lat.');
  }
  const [holds, give] = isVectors
    ? ['vectors', `a vector of ${geometry.dimensions} numbers`]
    : ['places', 'lat and lon'];
  throw new InputError(`The collection ${show(name)} holds ${holds}. Give either ${give}, or an item's id.`);
}

/** `pinned` is where the item named by `id` was when the first page was read. */
export function originOf(collection: Collection, given: Given, { limits, filter }: Asker, pinned?: Place): Origin {
  const { point, shape, except, source } = pointOf(collection, given, limits, pinned);
  collection.geometry.check(point);
  if (!source && pinned && filter?.queryProperties.length) throw missingItem(collection.name, String(given.id));
  if (!source) refuseQueryNames(filter, NO_PROPERTIES);
  return {
    point: shape ? Shape.over(shape) : point,
    except,
    cells: source && ((_, name, type) => cellOf(source, name, type)),
  };
}

/** Whether it is `{ lat, lon }`, with at most its properties. Most points are, and that needs no schema to say so. */
function isPlainPlace(given: Given & { properties?: unknown }): boolean {
  let members = 0;
  for (const _ in given) members++;
  return members === 2 + +isObject(given.properties) && typeof given.lat === 'number' && typeof given.lon === 'number';
}

/** A Feature's own `id` is no item's, and its other members are passed over. */
function batchPointOf(collection: Collection, point: object, limits: CallerLimits): Unprepared {
  if (!('geometry' in point)) {
    const given = check(schemas.pointWithProperties, Array.isArray(point) ? { vector: point } : point);
    return pointOf(collection, given, limits);
  }
  const other = ['lat', 'lon', 'vector'].find((name) => name in point);
  if (other) throw new InputError(`Give either geometry or ${other}, not both.`);
  return fromGeometry(collection, point.geometry);
}

/** The vertices of the filter count towards the limit too. */
function* batchOf(
  { geometry }: Collection,
  count: number,
  originAt: (at: number) => Unprepared,
  { limits, filter }: Asker,
): Steps<Queries<Point, Points>> {
  const points = new Array<Point>(count);
  const sources = filter?.queryProperties.length ? new Array<QueryRow>(count) : undefined;
  const shapes = new Map<number, GeoJsonGeometry>();
  let except: Float64Array | undefined;
  let vertices = filter?.vertices ?? 0;
  checkVertices(vertices, limits);
  const read = (at: number) => {
    const origin = originAt(at);
    geometry.check(origin.point);
    points[at] = origin.point;
    if (sources && origin.source) sources[at] = origin.source;
    else if (sources) refuseQueryNames(filter, NO_PROPERTIES);
    if (origin.except) {
      except ??= new Float64Array(count).fill(-1);
      except[at] = origin.except[0];
    }
    if (!origin.shape) return origin.except || geometry.dimensions ? 1 : 1 / 4;
    shapes.set(at, origin.shape);
    const own = countVertices(origin.shape);
    vertices += own;
    checkVertices(vertices, limits);
    return workOfVertices(own);
  };
  yield* forEachWeighed(count, (at) => {
    try {
      return read(at);
    } catch (error) {
      if (error instanceof InputError) error.text = msg`points[${at}]: ${error.text}`;
      throw error;
    }
  });
  const batch = geometry.batch(points);
  const cells: Origin['cells'] = sources && ((query, name, type) => cellOf(sources[query], name, type));
  return { points: shapes.size > 0 ? { ...batch, shapes } : batch, count, except, cells };
}

export function queriesOf(collection: Collection, given: unknown[], asker: Asker): Steps<Queries<Point, Points>> {
  const isPlaces = collection.geometry.dimensions === undefined;
  const originAt = (at: number): Unprepared => {
    const point = given[at];
    if (typeof point !== 'object' || point === null) throw new InputError(`${show(point)} is not a point.`);
    const origin: Unprepared =
      isPlaces && isPlainPlace(point) ? { point: point as Place } : batchPointOf(collection, point, asker.limits);
    const { properties, id } = point as { properties?: Properties | null; id?: string };
    // A Feature that has none says so with null.
    if (isObject(properties) || (properties === null && !origin.source))
      origin.source = { properties: properties ?? {}, id };
    return origin;
  };
  return batchOf(collection, given.length, originAt, asker);
}

/** Each item as a query, in the order in which they were added. */
export function* everyItem(collection: Collection, segments: readonly Segment[], asker: Asker) {
  const rows = yield* list(segments, {});
  return { rows, queries: yield* batchOf(collection, rows.length, (at) => fromRow(rows[at], asker.limits), asker) };
}
