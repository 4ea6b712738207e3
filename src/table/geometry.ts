import type { Bytes } from '../core/bytes.ts';
import type { Message } from '../core/message.ts';
import type { Steps } from '../core/steps.ts';
import type { Box } from '../geo/box.ts';
import type { Place, PlaceColumns } from '../geo/places.ts';
import type { PlaceMetric } from '../search/options.ts';
import type { SearchIndex } from '../search/search-index.ts';
import type { Target } from '../search/target.ts';
import type { GeoJsonGeometry } from '../shape/geometry.ts';
import type { Shape } from '../shape/shape.ts';
import type { MetricName } from '../vector/metrics.ts';
import type { FlatVectors, Vector } from '../vector/vectors.ts';

/** Where a place is a shape, its latitude and longitude are those of its first vertex. */
export type PlaceBatch = PlaceColumns & {
  /** By position. They are checked. */
  shapes?: Map<number, GeoJsonGeometry>;
};

export type Point = Place | Target | Vector;
export type Points = PlaceBatch | FlatVectors;

/** Where a table's rows are. It owns their index and their distance, so that no caller asks which kind it has. */
export interface Geometry {
  readonly metric: 'haversine' | MetricName;
  /** Of a vector; undefined for places. */
  readonly dimensions?: number;
  /** Of every row. */
  readonly points: Points;
  /** How many rows are more than one point. */
  readonly shapeCount: number;
  /** Built when it is first asked for. */
  readonly index: SearchIndex;
  /** Set while rows are still being added, and there can be no index. */
  readonly recent?: RecentRows;
  /** A row as a query. */
  point(row: number): Point;
  /** One query of a batch. */
  pointIn(points: Points, query: number): Point;
  /** Undefined for a row that is one point. */
  shape(row: number): GeoJsonGeometry | undefined;
  /** Whether a row is a line or a polygon, or holds one. */
  hasEdges(row: number): boolean;
  /** Throws unless the point can be asked about. */
  check(point: Point): void;
  /** Checked points as a batch. */
  batch(points: Point[]): Points;
  /** The geometry of these rows alone. */
  select(rows: Int32Array): Geometry;
  /** A distance as a file shows it. */
  round(distance: number): number;
  /** Writes a row's GeoJSON geometry. */
  writeJson(row: number, bytes: Bytes): void;
  /** For work that needs a map. Throws for vectors, which have none: `subject` names them, and `cure` says what to do. */
  asPlaces(subject: string, cure: Message): PlaceRows;
  /** Plain data that `openGeometry` takes in another thread. */
  parts(): GeometryParts;
}

export interface PlaceRows {
  readonly lat: Float64Array;
  readonly lon: Float64Array;
  height(row: number): number | undefined;
  shape(row: number): GeoJsonGeometry | undefined;
  /** The rows that meet the boxes from `splitBox`, in no order. Undefined if all are points, and more than `most` do. */
  rowsIn(boxes: Box[], most: number): Steps<number[] | undefined>;
  /** The rows that share a point with a shape, in no order. */
  rowsMeeting(shape: Shape): Steps<number[]>;
}

export interface RecentRows {
  /** Offers each of the first `size` rows that is within `reach` of a point. `offer` returns the reach from then on. */
  search(
    point: Point,
    size: number,
    reach: number,
    offer: (row: number, distance: number) => number,
    metric?: PlaceMetric,
  ): void;
}

export interface GeometryParts {
  metric: Geometry['metric'];
  [part: string]: unknown;
}
