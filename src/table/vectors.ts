import type { Bytes } from '../core/bytes.ts';
import { InputError } from '../core/errors.ts';
import { type Message, msg } from '../core/message.ts';
import { BallTree } from '../vector/ball-tree.ts';
import { type MetricName, prepare, toMetric } from '../vector/metrics.ts';
import type { FittedScale } from '../vector/scale.ts';
import { type FlatVectors, flatten, type Vector } from '../vector/vectors.ts';
import type { Geometry, GeometryParts } from './geometry.ts';

/** Vectors as their file has them. The index applies the scale, to them and to each query. */
export class VectorGeometry implements Geometry {
  readonly dimensions: number;
  readonly shapeCount = 0;
  private built: BallTree | undefined;

  constructor(
    readonly points: FlatVectors,
    readonly metric: MetricName,
    readonly scale?: FittedScale,
  ) {
    this.dimensions = points.dimensions;
  }

  static open({ points, metric, scale, tree }: GeometryParts): VectorGeometry {
    const geometry = new VectorGeometry(points as FlatVectors, metric as MetricName, scale as FittedScale);
    geometry.built = BallTree.load(tree as Uint8Array);
    return geometry;
  }

  get index(): BallTree {
    this.built ??= BallTree.from(this.points, { metric: this.metric, scale: this.scale });
    return this.built;
  }

  point(row: number): Float64Array {
    return this.pointIn(this.points, row);
  }

  pointIn({ data }: FlatVectors, query: number): Float64Array {
    return data.subarray(query * this.dimensions, (query + 1) * this.dimensions);
  }

  shape(): undefined {
    return undefined;
  }

  hasEdges(): boolean {
    return false;
  }

  check(point: Vector): void {
    prepare(toMetric(this.metric), [point], 'Point', this.dimensions, this.scale);
  }

  batch(points: Vector[]): FlatVectors {
    return flatten(points, 'Query', this.dimensions);
  }

  select(rows: Int32Array): VectorGeometry {
    const { dimensions } = this;
    const data = new Float64Array(rows.length * dimensions);
    for (let at = 0; at < rows.length; at++) data.set(this.point(rows[at]), at * dimensions);
    return new VectorGeometry({ data, dimensions }, this.metric, this.scale);
  }

  round(distance: number): number {
    return distance;
  }

  writeJson(_row: number, bytes: Bytes): void {
    bytes.ascii('null');
  }

  asPlaces(subject: string, cure: Message): never {
    throw new InputError(msg`${subject} holds vectors, which lie on no map. ${cure}.`);
  }

  parts(): GeometryParts {
    return { metric: this.metric, points: this.points, scale: this.scale, tree: this.index.save() };
  }
}
