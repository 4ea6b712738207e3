import { InputError, show } from '../core/errors.ts';
import { finish, type Steps } from '../core/steps.ts';
import { curveOrder } from '../geo/batch.ts';
import { type Box, splitBox } from '../geo/box.ts';
import {
  type AnyPlace,
  type AnyPlaces,
  type GeoJson,
  geometryOf,
  type Listed,
  membersOf,
  toPlace,
  toPlaces,
} from '../geo/features.ts';
import { checkPlace, countPlaces, type Places, queryColumns, wrapLongitude } from '../geo/places.ts';
import { metres } from '../geo/sphere.ts';
import { allRows, sortRows } from '../search/nodes.ts';
import { loadParts, type SavedIndex, type SaveOptions, saveParts } from '../search/saved.ts';
import { type Batch, BLOCK, type Proposals, SearchIndex } from '../search/search-index.ts';
import type { Selection } from '../search/selection.ts';
import type { Shortlist } from '../search/shortlist.ts';
import { linksOf } from './edge-tree.ts';
import { buildShapes, checkShape, openShapes, type ShapeParts } from './indexed.ts';
import { rowsMeeting } from './intersect.ts';
import { SEVERAL_ROWS } from './quadtree.ts';
import { Shape } from './shape.ts';
import { type IndexedShapes, isQuadtreeEnough, Walk } from './walk.ts';

const oneQuery = new Float64Array(2);

/** The queries of a block that the quadtree alone answers, with one row or none. Every key is 0, and so is its distance. */
const covered = {
  lengths: new Int32Array(BLOCK),
  keys: new Float64Array(BLOCK),
  positions: new Int32Array(BLOCK),
  total: 0,
  generation: 0,
};

/**
 * An unchanging set of points, lines and polygons. The distance to one is 0 inside it or on it, and otherwise the
 * great-circle distance in metres to its nearest point. An edge is straight in longitude and latitude.
 * @example
 * const zones = ShapeIndex.from(featureCollection);
 * zones.nearest({ lat: 40.75, lon: -73.99 }, { k: 1, maxDistance: 0 }); // the zone that holds the point
 */
export class ShapeIndex extends SearchIndex<AnyPlace, AnyPlaces> {
  private readonly shapes: IndexedShapes;
  /** A filter may itself search, so each running search holds its own. */
  private readonly idleWalks: Walk[] = [];
  private nodeLinks: Int32Array | undefined = undefined;

  /** @internal */
  constructor(/** @internal */ readonly treeParts: ShapeParts) {
    super(allRows(treeParts.rowStarts.length - 1), metres);
    this.shapes = openShapes(treeParts);
  }

  /** From a FeatureCollection, or a list of Features or geometries. Each is one row, however many parts it has. */
  static from(shapes: Listed<AnyPlace>): ShapeIndex {
    const members = membersOf(shapes);
    if (!Array.isArray(members)) {
      throw new InputError(
        `Give shapes as a FeatureCollection, or a list of Features or geometries, not ${show(shapes)}.`,
      );
    }
    return new ShapeIndex(buildShapes(members.length, (row) => checkShape(geometryOf(members[row]), `Row ${row}`)));
  }

  /** Opens what `save` returned, with no rebuild. The index reads from that buffer, so leave it unchanged. */
  static load(saved: SavedIndex): ShapeIndex {
    return new ShapeIndex(loadParts<ShapeParts>('ShapeIndex', saved));
  }

  /** The whole index as one versioned buffer. */
  save(options?: SaveOptions): Uint8Array {
    return saveParts('ShapeIndex', this.treeParts, options);
  }

  /** The rows that share a point with a box, edges included, in rising order. With west > east it crosses 180°. */
  inBox(box: Box): number[] {
    return this.intersecting(Shape.ofBoxes(splitBox(box)));
  }

  /** The rows that share a point with a shape, in rising order. */
  intersecting(shape: Shape | GeoJson): number[] {
    const rows = [...finish(this.rowsMeeting(shape instanceof Shape ? shape : Shape.from(shape)))];
    sortRows(rows, this.size);
    return rows;
  }

  /** @internal */
  *rowsMeeting(shape: Shape): Steps<Set<number>> {
    if (this.size === 0) return new Set();
    const rowsAt = (lat: number, lon: number) => this.within({ lat, lon }, 0).map(({ index }) => index);
    return yield* rowsMeeting(this.treeParts, shape, rowsAt);
  }

  /** @internal */
  override get shapeCount(): number {
    return this.treeParts.shapeCount;
  }

  count(points: AnyPlaces): number {
    return countPlaces(membersOf(points) as Places);
  }

  /** @internal The quadtree answers too quickly for a sort to pay. */
  batchOf(points: AnyPlaces, maxDistance?: number): Batch {
    const { lat, lon } = queryColumns(toPlaces(points, 'Query'));
    const block = new Float64Array(2 * Math.min(BLOCK, lat.length));
    return {
      order: maxDistance === 0 ? allRows(lat.length) : curveOrder(lat, lon),
      coordinates(queries) {
        for (let i = 0; i < queries.length; i++) {
          block[2 * i] = lon[queries[i]];
          block[2 * i + 1] = lat[queries[i]];
        }
        return block;
      },
    };
  }

  protected encode(given: AnyPlace): Float64Array {
    const point = toPlace(given);
    checkPlace(point, 'Point', 0);
    oneQuery[0] = wrapLongitude(point.lon);
    oneQuery[1] = point.lat;
    return oneQuery;
  }

  protected encodeAt(): never {
    return this.encodeOwn();
  }

  protected encodeOwn(): never {
    throw new InputError(
      'Shapes have nothing to score by leaving one out, since the label of a shape is exact. Give test points to score them.',
    );
  }

  protected get links(): Int32Array {
    this.nodeLinks ??= linksOf(this.treeParts);
    return this.nodeLinks;
  }

  /** A row's own subtrees are all that `measure` needs. */
  protected *pointsAt(): Steps<Float64Array> {
    yield;
    return new Float64Array(0);
  }

  protected override propose(coordinates: Float64Array, count: number, list: Shortlist): Proposals | undefined {
    const { shapes } = this;
    const { isAtPlaceOnly } = list;
    if (shapes.hasLines || (list.k > 1 && !isAtPlaceOnly)) return undefined;
    const { lengths, positions } = covered;
    shapes.quadtree.coverEach(coordinates, count, lengths);
    const whenOutside = isAtPlaceOnly ? 0 : -1;
    for (let query = 0, total = 0; query < count; query++) {
      const row = isQuadtreeEnough(shapes, coordinates[2 * query], coordinates[2 * query + 1])
        ? lengths[query]
        : SEVERAL_ROWS;
      positions[total] = row;
      total += +(row >= 0);
      lengths[query] = row === SEVERAL_ROWS ? -1 : (whenOutside & (row >> 31)) | +(row >= 0);
    }
    covered.generation++;
    return covered;
  }

  protected search(coordinates: Float64Array, query: number, list: Shortlist): void {
    const walk = this.startWalk(coordinates, query, list);
    const { rows, length } = walk.covers;
    // These come in row order, so the first k that qualify are the answer.
    for (let i = 0; i < length && (list.count < list.k || list.keepsTies); i++) list.offer(0, rows[i]);
    if (walk.limitTo(list.bound)) {
      walk.includeAll();
      for (let row = walk.next(list.bound); row >= 0; row = walk.next(list.bound)) list.offer(walk.key, row);
    }
    this.endWalk(walk);
  }

  protected measure(coordinates: Float64Array, query: number, { order, runs }: Selection, list: Shortlist): void {
    const walk = this.startWalk(coordinates, query, list);
    const isWalked = walk.limitTo(list.bound);
    for (let run = 0; run < runs.length; run += 2) {
      for (let slot = runs[run]; slot < runs[run + 1]; slot++) {
        if (walk.isCovering(order.rows[slot])) list.offer(0, slot);
        else if (isWalked) walk.includeRow(order.rows[slot], slot);
      }
    }
    for (let row = walk.next(list.bound); row >= 0; row = walk.next(list.bound)) list.offer(walk.key, walk.slotOf(row));
    this.endWalk(walk);
  }

  private startWalk(coordinates: Float64Array, query: number, list: Shortlist): Walk {
    const walk = this.idleWalks.pop() ?? new Walk(this.shapes);
    walk.filter = list.filter;
    walk.mask = list.mask;
    walk.wantsOne = list.k === 1 && !list.mayRefuse;
    walk.start(coordinates, query);
    return walk;
  }

  private endWalk(walk: Walk): void {
    walk.filter = undefined;
    walk.mask = undefined;
    this.idleWalks.push(walk);
  }
}
