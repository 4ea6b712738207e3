import { InputError } from '../core/errors.ts';
import { checkChoice, checkOptionNames, checkValue } from '../core/options.ts';
import { type Steps, strides } from '../core/steps.ts';
import { sortRows } from '../search/nodes.ts';
import { loadParts, type SavedIndex, type SaveOptions, saveParts } from '../search/saved.ts';
import { type Batch, type Proposals, SearchIndex } from '../search/search-index.ts';
import type { Selection } from '../search/selection.ts';
import type { Shortlist } from '../search/shortlist.ts';
import type { Target } from '../search/target.ts';
import { measureAround, searchAround } from './around-target.ts';
import { batchOf } from './batch.ts';
import { type Box, splitBox } from './box.ts';
import type { Engine } from './engine.ts';
import { type AnyPlace, type AnyPlaces, membersOf, toPlace, toPlaces } from './features.ts';
import { Geodesics } from './geodesic.ts';
import { buildKdbush, Geokdbush, type KdbushParts } from './geokdbush.ts';
import { buildKdTree, type KdParts } from './kd-build.ts';
import { KdTree } from './kd-tree.ts';
import { countPlaces, type PlaceColumns, type Places, toColumns } from './places.ts';
import { metres, toUnitVector } from './sphere.ts';

export const ENGINES = ['kd-tree', 'geokdbush'] as const;
export type EngineName = (typeof ENGINES)[number];

export interface GeoIndexOptions {
  /** 'kd-tree' by default. 'geokdbush' gives the same answers more slowly, from a smaller index. */
  engine?: EngineName;
  /** The most places in a leaf. It changes speed and size, never an answer. */
  leafSize?: number;
}

type SavedParts = PlaceColumns & (({ engine: 'kd-tree' } & KdParts) | ({ engine: 'geokdbush' } & KdbushParts));

const LEAF_SIZE = 48;
const oneQuery = new Float64Array(3);

/**
 * An unchanging set of places, searched exactly by great-circle distance in metres.
 * @example
 * const index = GeoIndex.from([{ lat: 48.85, lon: 2.35 }, { lat: 51.51, lon: -0.13 }]);
 * index.nearest({ lat: 50.85, lon: 4.35 }, { k: 1 }); // [{ index: 0, distance: 264…}]
 */
export class GeoIndex extends SearchIndex<AnyPlace, AnyPlaces> {
  private constructor(
    /** The stored places, by row, with longitudes within ±180. Read them, but don't change them. */
    readonly points: PlaceColumns,
    readonly engine: EngineName,
    private readonly tree: Engine,
  ) {
    super(tree.rowAt, metres);
  }

  /** From columns, a list of places in any usual spelling, or GeoJSON Points. */
  static from(places: AnyPlaces, options: GeoIndexOptions = {}): GeoIndex {
    checkOptionNames(options, ['engine', 'leafSize']);
    const { engine = 'kd-tree', leafSize = LEAF_SIZE } = options;
    checkChoice('engine', engine, ENGINES);
    checkValue('leafSize', leafSize, 'count');
    const points = toColumns(toPlaces(places, 'Row'), 'Row');
    const tree =
      engine === 'kd-tree'
        ? new KdTree(buildKdTree(points, leafSize), points)
        : new Geokdbush(buildKdbush(points, leafSize), points);
    return new GeoIndex(points, engine, tree);
  }

  /** @internal An index that keeps checked columns in place of a copy, and may take a tree that was built of them. */
  static over(points: PlaceColumns, tree = buildKdTree(points, LEAF_SIZE)): GeoIndex {
    return new GeoIndex(points, 'kd-tree', new KdTree(tree, points));
  }

  /** Opens what `save` returned, with no rebuild. The index reads from that buffer, so leave it unchanged. */
  static load(saved: SavedIndex): GeoIndex {
    const parts = loadParts<SavedParts>('GeoIndex', saved);
    const points = { lat: parts.lat, lon: parts.lon };
    if (parts.engine === 'geokdbush') {
      return new GeoIndex(points, parts.engine, new Geokdbush({ kdbush: parts.kdbush }, points));
    }
    const { links, bounds, depth, xyz, rows } = parts;
    return new GeoIndex(points, parts.engine, new KdTree({ links, bounds, depth, xyz, rows }, points));
  }

  /** The whole index as one versioned buffer. */
  save(options?: SaveOptions): Uint8Array {
    return saveParts('GeoIndex', { engine: this.engine, ...this.points, ...this.tree.parts }, options);
  }

  /**
   * The rows inside a box, edges included, in rising order.
   * @example index.inBox([170, -20, -170, -10]) // crosses 180°
   */
  inBox(box: Box): number[] {
    const found: number[] = [];
    for (const part of splitBox(box)) this.tree.collect(part, found);
    sortRows(found, this.size);
    return found;
  }

  /** @internal The rows in the boxes from `splitBox`, in no order. Undefined if they are more than `most`. */
  rowsIn(boxes: Box[], most: number): number[] | undefined {
    const found: number[] = [];
    for (const box of boxes) (this.tree as KdTree).collect(box, found, most);
    return found.length > most ? undefined : found;
  }

  /** @internal */
  get treeParts(): KdParts {
    return (this.tree as KdTree).parts;
  }

  protected get links(): Int32Array {
    return this.treeParts.links;
  }

  protected *pointsAt(positions: Int32Array): Steps<Float64Array> {
    const { xyz } = this.treeParts;
    // A scan reads four points at a time, and so up to three past the end.
    const points = new Float64Array(3 * (positions.length + 3));
    yield* strides(positions.length, (from, to) => {
      for (let slot = from; slot < to; slot++) {
        for (let axis = 0; axis < 3; axis++) points[3 * slot + axis] = xyz[3 * positions[slot] + axis];
      }
    });
    return points;
  }

  protected measure(coordinates: Float64Array, query: number, { order, runs }: Selection, list: Shortlist): void {
    (this.tree as KdTree).measure(coordinates, query, order.points as Float64Array, runs, list);
  }

  count(points: AnyPlaces): number {
    return countPlaces(membersOf(points) as Places);
  }

  protected encode(point: AnyPlace): Float64Array {
    return toUnitVector(toPlace(point), oneQuery);
  }

  /** @internal */
  batchOf(points: AnyPlaces): Batch {
    return batchOf(toPlaces(points, 'Query'));
  }

  /** @internal */
  override asTree(): GeoIndex {
    return this.engine === 'kd-tree' ? this : GeoIndex.over(this.points);
  }

  protected encodeAt(position: number): Float64Array {
    return this.treeParts.xyz.subarray(3 * position, 3 * position + 3);
  }

  protected encodeOwn(): Batch {
    return batchOf(this.points);
  }

  /** @internal */
  override expectManyQueries(): void {
    this.tree.expectManyQueries?.();
  }

  protected override propose(coordinates: Float64Array, count: number, list: Shortlist): Proposals | undefined {
    return list.keepsTies ? undefined : this.tree.propose?.(coordinates, count, list);
  }

  protected override geodesics(): Geodesics {
    return new Geodesics(this.points);
  }

  protected override searchFrom(target: Target, list: Shortlist, selection?: Selection): void {
    if (this.engine !== 'kd-tree')
      throw new InputError("A shape as the query needs the engine 'kd-tree'. Use that one.");
    if (selection) measureAround(target, selection, this.points, list);
    else if (this.size > 0) searchAround(target, this.treeParts, this.points, list);
  }

  protected search(coordinates: Float64Array, query: number, list: Shortlist): void {
    this.tree.search(coordinates, query, list);
  }
}
