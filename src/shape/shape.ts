import { type Box, enclosingRanges, splitBox } from '../geo/box.ts';
import { type GeoJson, geometryOf } from '../geo/features.ts';
import { Target } from '../search/target.ts';
import { asFloats, NODE, ROOT } from './edge-tree.ts';
import { clampLatitude, type GeoJsonGeometry } from './geometry.ts';
import { buildShapes, checkShape, openShapes, type ShapeParts } from './indexed.ts';
import { Walk } from './walk.ts';

/** A polygon's inside bulges out of the box around its edges, so the box takes in all its latitudes and longitudes. */
function boundingBox({ nodes, box: [west, south, east, north] }: ShapeParts): Float64Array {
  const box = Float64Array.from(asFloats(nodes).subarray(NODE * ROOT, NODE * ROOT + 6));
  if (west > east) return box;
  for (const [axis, reached] of enclosingRanges([west, south, east, north]).entries()) {
    const least = Math.min(box[axis] - box[axis + 3], ...reached);
    const most = Math.max(box[axis] + box[axis + 3], ...reached);
    box[axis] = (least + most) / 2;
    box[axis + 3] = (most - least) / 2 + 4 * Number.EPSILON;
  }
  return box;
}

/**
 * A line or a polygon to search from, in place of a point. A place is 0 from it inside it or on it.
 * @example shops.within(Shape.from(district), 0) // the shops in the district
 */
export class Shape extends Target {
  /** @internal */
  readonly box: Float64Array;
  /** @internal */
  readonly parts: ShapeParts;
  private readonly walk: Walk;
  private readonly place = new Float64Array(2);

  private constructor(/** @internal */ readonly geometry: GeoJsonGeometry) {
    super();
    this.parts = buildShapes(1, () => geometry);
    this.box = boundingBox(this.parts);
    this.walk = new Walk(openShapes(this.parts));
    this.walk.wantsOne = true;
  }

  /** From a GeoJSON geometry, or a Feature. */
  static from(geometry: GeoJson): Shape {
    return Shape.over(checkShape(geometryOf(geometry), 'The shape'));
  }

  /** @internal The geometry is checked. */
  static over(geometry: GeoJsonGeometry): Shape {
    return new Shape(geometry);
  }

  /** @internal The area of the boxes from `splitBox`. */
  static ofBoxes(boxes: Box[]): Shape {
    const coordinates = boxes.map(([west, south, east, north]) => {
      const lons = [west, (west + east) / 2, east];
      return [[...lons.map((lon) => [lon, south]), ...lons.reverse().map((lon) => [lon, north]), [west, south]]];
    });
    return Shape.over({ type: 'MultiPolygon', coordinates });
  }

  /** @internal Boxes, as `splitBox` gives them, that hold every place that it covers. */
  bounds(): Box[] {
    const { xy, box } = this.parts;
    let [west, south, east, north] = box;
    for (let at = 0; at < xy.length; at += 2) {
      [west, east] = [Math.min(west, xy[at]), Math.max(east, xy[at])];
      [south, north] = [Math.min(south, xy[at + 1]), Math.max(north, xy[at + 1])];
    }
    const hasPole = south <= -90 || north >= 90;
    return splitBox([hasPole ? -180 : west, clampLatitude(south), hasPole ? 180 : east, clampLatitude(north)]);
  }

  /** @internal The longitude is within ±180. */
  keyTo(lat: number, lon: number, bound: number): number {
    const { walk, place } = this;
    place[0] = lon;
    place[1] = lat;
    walk.start(place, 0);
    if (walk.covers.length > 0) return 0;
    if (!walk.limitTo(bound)) return Infinity;
    walk.includeAll();
    return walk.next(bound) < 0 ? Infinity : walk.key;
  }

  /** @internal Whether a checked place, whose longitude is within ±180, is inside it or on it. */
  covers(lat: number, lon: number): boolean {
    return this.keyTo(lat, lon, 0) === 0;
  }
}
