import { withRoom } from '../core/arrays.ts';
import type { Bytes } from '../core/bytes.ts';
import { finish, type Steps, strides } from '../core/steps.ts';
import type { Box } from '../geo/box.ts';
import { GeoIndex } from '../geo/geo-index.ts';
import type { KdParts } from '../geo/kd-build.ts';
import { checkPlace, type Place, type PlaceColumns, toColumns, wrapLongitude } from '../geo/places.ts';
import { RecentPlaces } from '../geo/recent.ts';
import { firstPlace, type GeoJsonGeometry } from '../shape/geometry.ts';
import { buildShapes, type ShapeParts } from '../shape/indexed.ts';
import { Shape } from '../shape/shape.ts';
import { ShapeIndex } from '../shape/shape-index.ts';
import type { Geometry, GeometryParts, PlaceBatch, PlaceRows } from './geometry.ts';
import { writePointJson } from './point-json.ts';
import { Shapes } from './shapes.ts';

/** From this many vertices, a query's shape is prepared once for all the segments. Keeping smaller ones costs more. */
const FEWEST_KEPT_VERTICES = 256;
const keptShapes = new WeakMap<GeoJsonGeometry, Shape>();

function preparedShape(geometry: GeoJsonGeometry): Shape {
  const shape = keptShapes.get(geometry) ?? Shape.over(geometry);
  if (shape.parts.xy.length >= 2 * FEWEST_KEPT_VERTICES) keptShapes.set(geometry, shape);
  return shape;
}

/** An index as plain data. */
export type Tree = KdParts | ShapeParts;

/** What an index takes while it is built. */
export const INDEX_BYTES_PER_ROW = 80;
/** With their index, shapes take this many times the memory of their coordinates. */
export const INDEXED_SHAPE_GROWTH = 5;
export const BYTES_PER_VERTEX = 16 * INDEXED_SHAPE_GROWTH;

/**
 * Places on the globe, as they were given: a longitude may be up to 360. The `lat` and `lon` of a shape are those of its
 * first vertex. Recent rows are all points.
 */
export class PlaceGeometry implements Geometry, PlaceRows {
  readonly metric = 'haversine';
  size: number;
  lat: Float64Array;
  lon: Float64Array;
  readonly recent: RecentPlaces | undefined;
  /** As long as the last row that has one, with NaN for the others. */
  private heights: Float64Array = new Float64Array(0);
  readonly shapes = new Shapes();
  private built: GeoIndex | ShapeIndex | undefined;

  /** It keeps the columns, which must hold checked places. With `isRecent`, rows can be searched while more are added. */
  constructor({ lat, lon }: PlaceColumns = toColumns([], 'Row'), isRecent = false) {
    this.size = lat.length;
    this.lat = lat;
    this.lon = lon;
    this.recent = isRecent ? new RecentPlaces() : undefined;
  }

  static open(parts: GeometryParts): PlaceGeometry {
    const geometry = new PlaceGeometry(parts.points as PlaceColumns);
    geometry.heights = parts.heights as Float64Array;
    Object.assign(geometry.shapes, parts.shapes);
    if (parts.tree) geometry.useTree(parts.tree as Tree);
    return geometry;
  }

  /** With longitudes within ±180, as a tree needs them. */
  get points(): PlaceColumns {
    if (this.built instanceof GeoIndex) return this.built.points;
    const [lat, lon] = [this.lat, this.lon].map((column) => column.subarray(0, this.size));
    for (let row = 0; row < lon.length; row++) if (lon[row] > 180) return { lat, lon: lon.map(wrapLongitude) };
    return { lat, lon };
  }

  get shapeCount(): number {
    return this.shapes.count;
  }

  get index(): GeoIndex | ShapeIndex {
    this.built ??=
      this.shapeCount === 0
        ? GeoIndex.over(this.points)
        : new ShapeIndex(buildShapes(this.size, (row) => this.geometryAt(row)));
    return this.built;
  }

  /** Takes the `treeParts` of the index that another thread built of the same rows. */
  useTree(tree: Tree): void {
    this.built = 'cells' in tree ? new ShapeIndex(tree) : GeoIndex.over(this.points, tree);
  }

  reserve(size: number): void {
    this.lat = withRoom(this.lat, size);
    this.lon = withRoom(this.lon, size);
  }

  push(lat: number, lon: number, height?: number, shape?: GeoJsonGeometry): void {
    const row = this.size++;
    this.reserve(this.size);
    this.lat[row] = lat;
    this.lon[row] = lon;
    this.recent?.add(lat, lon);
    if (height !== undefined) this.setHeight(row, height);
    if (shape !== undefined) this.shapes.set(row, shape);
  }

  /** Adds a row of another. */
  copy(source: PlaceGeometry, row: number): void {
    this.push(source.lat[row], source.lon[row], source.height(row));
    this.shapes.copy(this.size - 1, source.shapes, row);
  }

  /** Adds many places at once, to a geometry that is not searched meanwhile. */
  append({ lat, lon, shapes }: PlaceBatch): void {
    for (const [at, shape] of shapes ?? []) this.shapes.set(this.size + at, shape);
    this.reserve(this.size + lat.length);
    this.lat.set(lat, this.size);
    this.lon.set(lon, this.size);
    this.size += lat.length;
  }

  setHeight(row: number, height: number): void {
    const { length } = this.heights;
    this.heights = withRoom(this.heights, row + 1).fill(Number.NaN, length);
    this.heights[row] = height;
  }

  height(row: number): number | undefined {
    return row < this.heights.length && !Number.isNaN(this.heights[row]) ? this.heights[row] : undefined;
  }

  shape(row: number): GeoJsonGeometry | undefined {
    return this.shapes.at(row);
  }

  hasEdges(row: number): boolean {
    return this.shapes.hasEdges(row);
  }

  /** A row as GeoJSON, with no height if it is a point. */
  geometryAt(row: number): GeoJsonGeometry {
    return this.shape(row) ?? { type: 'Point', coordinates: [this.lon[row], this.lat[row]] };
  }

  *rowsIn(boxes: Box[], most: number): Steps<number[] | undefined> {
    if (this.recent) return this.recent.rowsIn(boxes);
    const { index } = this;
    return index instanceof GeoIndex ? index.rowsIn(boxes, most) : yield* this.rowsMeeting(Shape.ofBoxes(boxes));
  }

  *rowsMeeting(shape: Shape): Steps<number[]> {
    const index = this.recent ? undefined : this.index;
    if (index instanceof ShapeIndex) return [...(yield* index.rowsMeeting(shape))];
    const near = (yield* this.rowsIn(shape.bounds(), Infinity)) as number[];
    const rows: number[] = [];
    yield* strides(
      near.length,
      (from, to) => {
        for (const row of near.slice(from, to))
          if (shape.covers(this.lat[row], wrapLongitude(this.lon[row]))) rows.push(row);
      },
      512,
    );
    return rows;
  }

  point(row: number): Place | Shape {
    const shape = this.shape(row);
    return shape ? Shape.over(shape) : { lat: this.lat[row], lon: this.lon[row] };
  }

  pointIn({ lat, lon, shapes }: PlaceBatch, query: number): Place | Shape {
    const shape = shapes?.get(query);
    return shape ? preparedShape(shape) : { lat: lat[query], lon: lon[query] };
  }

  check(point: Place | Shape): void {
    if (!(point instanceof Shape)) checkPlace(point, 'Point', 0);
  }

  batch(points: (Place | Shape)[]): PlaceBatch {
    if (!points.some((point) => point instanceof Shape)) return toColumns(points as Place[], 'Query');
    const shapes = new Map<number, GeoJsonGeometry>();
    const places = points.map((point, query) => {
      if (!(point instanceof Shape)) return point;
      shapes.set(query, point.geometry);
      return firstPlace(point.geometry);
    });
    return { ...toColumns(places, 'Query'), shapes };
  }

  select(rows: Int32Array): PlaceGeometry {
    const selected = new PlaceGeometry();
    selected.reserve(rows.length);
    for (const row of rows) selected.copy(this, row);
    return selected;
  }

  /** Metres are right to the millimetre, and more digits would only be noise. */
  round(distance: number): number {
    return Math.round(distance * 1000) / 1000;
  }

  writeJson(row: number, bytes: Bytes): void {
    if (this.shapes.has(row)) finish(this.shapes.writeJson(row, bytes));
    else writePointJson(bytes, this.lon[row], this.lat[row], this.height(row));
  }

  asPlaces(): PlaceGeometry {
    return this;
  }

  parts(): GeometryParts {
    const [lat, lon] = [this.lat, this.lon].map((column) => column.subarray(0, this.size));
    return {
      metric: this.metric,
      points: { lat, lon },
      heights: this.heights,
      shapes: this.shapes,
      tree: this.built?.treeParts,
    };
  }
}
