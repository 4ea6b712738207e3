// What a collection holds, in brief.
import { forEachWeighed, type Steps, strides } from '../core/steps.ts';
import type { Box } from '../geo/box.ts';
import { Extent } from '../geo/extent.ts';
import { list } from '../query/list.ts';
import { boxOfPath, forEachFlatPart } from '../shape/flat.ts';
import type { GeoJsonGeometry } from '../shape/geometry.ts';
import { Kind } from '../table/column.ts';
import { workOfVertices } from '../table/item.ts';
import type { PlaceGeometry } from '../table/places.ts';
import { RowSet } from '../table/row-set.ts';
import type { Segment } from '../table/segment.ts';
import type { Table } from '../table/table.ts';

const SAMPLE_ITEMS = 1000;
const MOST_NAMES = 1000;

/** Each table's last extent. It holds until a row on its edge goes. */
const extents = new WeakMap<Table, { size: number; gone: RowSet; extent: Extent }>();

type Visit = (lat: number, lon: number) => void;

/** Shows places that have the extent of a shape: each part's corners, and both sides of 0° or 180° where it crosses. */
function forEachLimit(shape: GeoJsonGeometry, visit: Visit): void {
  forEachFlatPart(shape, (_, [path]) => {
    const [west, south, east, north] = boxOfPath(path);
    const turn = 360 * Math.floor((west + 180) / 360);
    visit(south, west === east ? west : west - turn);
    visit(north, west === east ? west : east - 360 * Math.ceil((east - 180) / 360));
    for (let half = Math.floor(west / 180) + 1; 180 * half < east; half++) {
      for (const lon of half % 2 === 0 ? [0, -Number.MIN_VALUE] : [180, -180]) visit(south, lon);
    }
  });
}

function* extentOfSegment({ table, size, gone }: Segment): Steps<Extent> {
  const places = table.geometry as PlaceGeometry;
  const { lat, lon } = places;
  const visitRow = (row: number, visit: Visit) => {
    const shape = places.shape(row);
    if (shape) forEachLimit(shape, visit);
    else visit(lat[row], lon[row]);
    return workOfVertices(table.vertices(row));
  };
  const known = extents.get(table);
  let holds = known?.size === size && known.gone.size <= gone.size;
  if (known && holds) {
    const since = gone.minus(known.gone);
    const check: Visit = (lat, lon) => {
      holds &&= !known.extent.restsOn(lat, lon);
    };
    yield* forEachWeighed(since.length, (at) => (holds ? visitRow(since[at], check) : 0));
  }
  const extent = known && holds ? known.extent : new Extent();
  const count = holds ? 0 : size;
  if (places.shapeCount > 0) {
    const add: Visit = (lat, lon) => extent.add(lat, lon);
    yield* forEachWeighed(count, (row) => (gone.has(row) ? 1 : visitRow(row, add)));
  } else {
    yield* strides(count, (from, to) => {
      for (let row = from; row < to; row++) if (!gone.has(row)) extent.add(lat[row], lon[row]);
    });
  }
  extents.set(table, { size, gone, extent });
  return extent;
}

/** The box around the places. Undefined if there are none, as among vectors. */
export function* extentOf(segments: readonly Segment[]): Steps<Box | undefined> {
  const whole = new Extent();
  for (const segment of segments)
    if (segment.table.geometry.dimensions === undefined) whole.include(yield* extentOfSegment(segment));
  return whole.box;
}

/** How many items are more than one point. */
export function countShapes(segments: readonly Segment[]): number {
  let count = 0;
  for (const { table, gone } of segments) {
    if (table.geometry.shapeCount === 0) continue;
    count += table.geometry.shapeCount - gone.minus(RowSet.EMPTY).filter((row) => table.vertices(row) > 0).length;
  }
  return count;
}

/** JSON's name for each property's type, or "mixed", judged by the first items. */
export function* propertyTypes(segments: readonly Segment[]): Steps<Map<string, string>> {
  const types = new Map<string, string>();
  for (const { table, row } of yield* list(segments, { limit: SAMPLE_ITEMS })) {
    table.cells.forEach(row, (name, column, entry) => {
      const value = column.kind(entry) === Kind.TEXT ? '' : column.value(entry);
      const type = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
      const known = types.get(name);
      if (known === undefined ? types.size < MOST_NAMES : known === 'null') types.set(name, type);
      else if (known !== undefined && type !== known && type !== 'null') types.set(name, 'mixed');
    });
    yield;
  }
  return types;
}
