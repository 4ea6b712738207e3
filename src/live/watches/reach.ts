// A watch's reach: what an item that is not in its answer must be like to get in. A reach may let too much through,
// which only costs a search, but never too little. It holds no table, since an idle watch would keep that in memory.

import type { Collection } from '../../collection/collection.ts';
import { nestedCell } from '../../collection/query-cells.ts';
import { hasAllItems, type Scope } from '../../collection/scope.ts';
import type { Json } from '../../core/json.ts';
import type { Steps } from '../../core/steps.ts';
import { bind, queryNamesOf } from '../../filter/bind.ts';
import { shapeOf } from '../../filter/spatial.ts';
import { type Condition, joined } from '../../filter/tree.ts';
import { type Truth, truthOf } from '../../filter/truth.ts';
import { isScalar, meaningOf } from '../../filter/values.ts';
import { type Box, boxAround, splitBox } from '../../geo/box.ts';
import { type Place, wrapLongitude } from '../../geo/places.ts';
import { haversine } from '../../geo/sphere.ts';
import { type CellType, typeComparisons } from '../../query/comparisons.ts';
import type { ListQuery } from '../../query/list.ts';
import type { Queries, Question } from '../../query/question.ts';
import type { GeoJsonGeometry } from '../../shape/geometry.ts';
import { Shape } from '../../shape/shape.ts';
import type { Reading } from '../../table/column.ts';
import type { Point } from '../../table/geometry.ts';
import type { PlaceGeometry } from '../../table/places.ts';
import type { Row, Segment } from '../../table/segment.ts';

const WORLD: Box = [-180, -90, 180, 90];
/** A larger shape would take too long to read in one step, and counts as being everywhere. */
const MOST_VERTICES = 50_000;
/** A distance on the sphere is at most 0.6% more than on the ellipsoid, and a shape's is right to 1 cm. */
const widen = (metres: number) => 1.01 * metres + 0.1;

/** Stands for an item's own id, where `id` would be a property of that name if it has one. */
const OWN_ID = '\0id';
/** A longer list of ids costs more to register at each refresh than it saves. */
const MOST_IDS = 256;

/** A row of an answer. */
export type Found = Row & { distance?: number };

/** A row that was written, with boxes around its geometry. */
export type Written = Row & { boxes: Box[] };

/** A property, and keys of which a cell has one if it equals a wanted value. */
export interface Wanted {
  property: string;
  keys: Json[];
}

/** Cells that are equal in a filter share a key. */
export function keysOf(cell: Reading): Json[] {
  if (!isScalar(cell.value)) return [];
  const [written, meaning] = [cell.spelling ?? cell.value, meaningOf(cell)];
  return written === meaning ? [meaning] : [written, meaning];
}

/** A cell as a filter reads it. */
export function readCell(found: Row, name: string): Reading {
  if (name === OWN_ID) return { value: found.table.ids.at(found.row) };
  const [column, entry = 0] = found.table.cells.find(found.row, name) ?? [];
  const cell = column?.reading(entry) ?? { value: name.includes('.') ? nestedCell(found, name) : null };
  return cell.value === null && name === 'id' ? { value: found.table.ids.at(found.row) } : cell;
}

function boundsOf(geometry: GeoJsonGeometry): Box {
  let [west, south, east, north] = [Infinity, Infinity, -Infinity, -Infinity];
  const visit = (part: unknown): void => {
    if (!Array.isArray(part)) {
      const { coordinates, geometries } = part as Record<string, unknown>;
      visit(coordinates ?? geometries);
    } else if (typeof part[0] === 'number') {
      [west, east] = [Math.min(west, part[0]), Math.max(east, part[0])];
      [south, north] = [Math.min(south, part[1]), Math.max(north, part[1])];
    } else part.forEach(visit);
  };
  visit(geometry);
  // A wider shape may jump across 180°, or go round a pole.
  return east - west < 180 && south > -90 && north < 90 ? [west, south, east, north] : WORLD;
}

export function writtenAt({ table, row }: Row): Written {
  const places = table.geometry as PlaceGeometry;
  if (table.vertices(row) > MOST_VERTICES) return { table, row, boxes: [WORLD] };
  const shape = places.shape(row);
  if (shape) return { table, row, boxes: splitBox(boundsOf(shape)) };
  const [lat, lon] = [places.lat[row], wrapLongitude(places.lon[row])];
  return { table, row, boxes: [[lon, lat, lon, lat]] };
}

const meet = (a: Box, b: Box) => a[0] <= b[2] && b[0] <= a[2] && a[1] <= b[3] && b[1] <= a[3];

const partsOf = (condition: Condition): Condition[] =>
  condition.type === 'and' ? condition.parts.flatMap(partsOf) : [condition];

/** Whether it reads only cells, and passes no more items if some are hidden from the caller, as IS NULL would. */
function isOnValues(condition: Condition): boolean {
  if ('parts' in condition) return condition.parts.every(isOnValues);
  if ('part' in condition) return isOnValues(condition.part);
  return condition.type !== 'null' && condition.type !== 'intersects';
}

function wantedBy(part: Condition): Wanted[] {
  if ((part.type !== 'in' && part.type !== 'compare') || part.lens || part.subject.property === undefined) return [];
  const values = part.type === 'in' ? part.values : part.comparison === '=' ? [part.other.value] : [undefined];
  if (values.includes(undefined)) return [];
  return [{ property: part.subject.property, keys: values.flatMap((value) => keysOf({ value: value as Json })) }];
}

export class Reach {
  /** As `splitBox` gives them. Undefined is anywhere, and an empty list is nowhere. */
  readonly boxes: Box[] | undefined;
  /** An item must meet each. */
  readonly wanted: Wanted[];
  /** Of a full page of `items`. */
  lastRank = Infinity;
  /** With `per`: how far from the centre each value's k-th item is. */
  groups: { property: string; centre: Place; radii: Map<string | null, number> } | undefined;
  private readonly parts: Condition[];
  private truth: Truth<Row> | undefined;

  constructor(boxes: Box[] | undefined, condition?: Condition) {
    const parts = condition ? partsOf(condition) : [];
    const spatial = boxes ? undefined : parts.find((part) => part.type === 'intersects');
    this.boxes = spatial ? shapeOf(spatial).bounds() : boxes;
    this.parts = parts.filter(isOnValues);
    this.wanted = parts.flatMap(wantedBy);
  }

  /** Keeps to the items that the caller may read, so that writes to the others don't wake its watch. */
  narrow(scopes: readonly Scope[]): void {
    if (scopes.length === 0 || scopes.some(hasAllItems)) return;
    const parts: Condition[] = [];
    if (scopes.reduce((sum, { ids }) => sum + (ids?.size ?? Infinity), 0) <= MOST_IDS) {
      parts.push({ type: 'in', subject: { property: OWN_ID }, values: scopes.flatMap(({ ids = [] }) => [...ids]) });
    }
    const filters = scopes.flatMap(({ filter }) => filter?.condition ?? []);
    if (filters.length === scopes.length) parts.push(...partsOf(joined('or', filters)));
    this.parts.push(...parts.filter(isOnValues));
    this.wanted.push(...parts.flatMap(wantedBy));
  }

  admits(written: Written): boolean {
    if (this.boxes && !this.boxes.some((box) => written.boxes.some((own) => meet(box, own)))) return false;
    if (written.table.rank(written.row) > this.lastRank || this.isPastItsGroup(written)) return false;
    if (this.parts.length === 0) return true;
    this.truth ??= truthOf<Row>(joined('and', this.parts), { reader: (name) => (row) => readCell(row, name) });
    return this.truth(written) === true;
  }

  private isPastItsGroup({ table, row, boxes: [[lon, lat]] }: Written): boolean {
    if (this.groups === undefined || table.vertices(row) > 0) return false;
    const { property, centre, radii } = this.groups;
    const [column, entry = 0] = table.cells.find(row, property) ?? [];
    const radius = column && radii.get(column.label(entry));
    return radius !== undefined && haversine(centre, { lat, lon }) > widen(radius);
  }
}

/** `limit` is that of the page. */
export function reachOfList(collection: Collection, { box, filter }: ListQuery, limit: number, rows: Row[]): Reach {
  const last = rows.length === limit ? rows.at(-1) : undefined;
  const isAll = filter === undefined && collection.segments === collection.rows.current;
  // A new item has the highest rank, so it never gets into a full page of all the items.
  const reach = new Reach(box ? splitBox(box) : last && isAll ? [] : undefined, filter?.condition);
  if (last) reach.lastRank = last.table.rank(last.row);
  return reach;
}

export interface NearestAsked {
  segments: readonly Segment[];
  /** Its `k` is that of the page. */
  question: Question;
  origin: Pick<Queries<never, never>, 'cells'> & { point: Point };
}

function* conditionOf({ segments, question, origin }: NearestAsked): Steps<Condition | undefined> {
  const whole = question.filter?.condition;
  if (whole === undefined || queryNamesOf(whole).length === 0) return whole;
  const { condition, cellTypes } = yield* typeComparisons(segments, whole);
  return bind(condition, (name) => origin.cells?.(0, name, cellTypes.get(name) as CellType) ?? null);
}

function* radiiOf(rows: Found[], per: string, k: number): Steps<Map<string | null, number>> {
  const counts = new Map<string | null, number>();
  const radii = new Map<string | null, number>();
  for (const [at, { table, row, distance }] of rows.entries()) {
    const column = yield* table.column(per);
    const group = column.label(column.entryOf(row));
    const count = (counts.get(group) ?? 0) + 1;
    counts.set(group, count);
    if (count === k) radii.set(group, distance as number);
    if (at % 256 === 255) yield;
  }
  return radii;
}

export function* reachOfNearest(asked: NearestAsked, rows: Found[]): Steps<Reach> {
  const { k, per, maxDistance = Infinity } = asked.question;
  const point = asked.origin.point as Place | Shape;
  // With `per`, an item anywhere may be the first of a new value.
  const radius = per === undefined && rows.length >= k ? (rows[rows.length - 1].distance as number) : maxDistance;
  let boxes: Box[] | undefined;
  if (radius < Infinity) {
    const around: Box[] = point instanceof Shape ? point.bounds() : [[point.lon, point.lat, point.lon, point.lat]];
    boxes = around.flatMap((box) => splitBox(boxAround(box, widen(radius))));
  }
  const reach = new Reach(boxes, yield* conditionOf(asked));
  if (per !== undefined && k < Infinity && !(point instanceof Shape)) {
    reach.groups = { property: per, centre: point, radii: yield* radiiOf(rows, per, k) };
  }
  return reach;
}
