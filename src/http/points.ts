// The points that a request asks about.

import type { z } from 'zod';
import type { Collection } from '../collection/collection.ts';
import { missingItem } from '../collection/planner.ts';
import { formatCount } from '../core/counts.ts';
import { InputError, show } from '../core/errors.ts';
import { msg } from '../core/message.ts';
import { forEachWeighed, type Steps } from '../core/steps.ts';
import type { Place } from '../geo/places.ts';
import type { Queries } from '../query/question.ts';
import { countVertices, firstPlace, type GeoJsonGeometry } from '../shape/geometry.ts';
import { checkShape } from '../shape/indexed.ts';
import { Shape } from '../shape/shape.ts';
import type { Point, Points } from '../table/geometry.ts';
import { workOfVertices } from '../table/item.ts';
import type { CallerLimits } from './limits.ts';
import { check } from './parameters.ts';
import { HttpError } from './problems.ts';
import * as schemas from './schemas.ts';

type Given = z.output<typeof schemas.origin>;

/** A checked point. `except` holds the rank of the item that it stands for, if it does. */
export interface Origin {
  point: Point;
  except?: [number];
}

/** An origin whose shape, if it is one, is not prepared yet. `point` is then its first vertex. */
type Unprepared = Origin & { shape?: GeoJsonGeometry };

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
    if (found) {
      const { table, row } = found;
      if (!pinned) checkVertices(table.vertices(row), limits);
      const shape = pinned ? undefined : table.geometry.shape(row);
      return {
        point: pinned ?? (shape ? firstPlace(shape) : table.geometry.point(row)),
        shape,
        except: [table.rank(row)],
      };
    }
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
export function originOf(collection: Collection, given: Given, limits: CallerLimits, pinned?: Place): Origin {
  const { point, shape, except } = pointOf(collection, given, limits, pinned);
  collection.geometry.check(point);
  return { point: shape ? Shape.over(shape) : point, except };
}

/** Whether it is `{ lat, lon }` and nothing else, which most points are, and which needs no schema to say so. */
function isPlainPlace(given: Given): boolean {
  let members = 0;
  for (const _ in given) members++;
  return members === 2 && typeof given.lat === 'number' && typeof given.lon === 'number';
}

/** A Feature's own `id` is no item's, and its other members are passed over. */
function batchPointOf(collection: Collection, point: object, limits: CallerLimits): Unprepared {
  if (!('geometry' in point)) {
    return pointOf(collection, check(schemas.origin, Array.isArray(point) ? { vector: point } : point), limits);
  }
  const other = ['lat', 'lon', 'vector'].find((name) => name in point);
  if (other) throw new InputError(`Give either geometry or ${other}, not both.`);
  return fromGeometry(collection, point.geometry);
}

/** `filterVertices` count towards the limit too. */
export function* queriesOf(
  collection: Collection,
  given: unknown[],
  limits: CallerLimits,
  filterVertices = 0,
): Steps<Queries<Point, Points>> {
  const { geometry } = collection;
  const points = new Array<Point>(given.length);
  const shapes = new Map<number, GeoJsonGeometry>();
  let except: Float64Array | undefined;
  let vertices = filterVertices;
  checkVertices(vertices, limits);
  const read = (at: number) => {
    const point = given[at];
    if (typeof point !== 'object' || point === null) throw new InputError(`${show(point)} is not a point.`);
    if (geometry.dimensions === undefined && isPlainPlace(point)) {
      geometry.check(point as Place);
      points[at] = point as Place;
      return 1 / 4;
    }
    const origin = batchPointOf(collection, point, limits);
    geometry.check(origin.point);
    points[at] = origin.point;
    if (origin.except) {
      except ??= new Float64Array(given.length).fill(-1);
      except[at] = origin.except[0];
    }
    if (origin.shape) shapes.set(at, origin.shape);
    const own = countVertices(origin.shape);
    vertices += own;
    checkVertices(vertices, limits);
    return workOfVertices(own);
  };
  yield* forEachWeighed(given.length, (at) => {
    try {
      return read(at);
    } catch (error) {
      if (error instanceof InputError) error.text = msg`points[${at}]: ${error.text}`;
      throw error;
    }
  });
  const batch = geometry.batch(points);
  return { points: shapes.size > 0 ? { ...batch, shapes } : batch, count: points.length, except };
}
