// Shapes with both of their trees: the quadtree for what covers a place, and the tree of edges for what is near it.
import { InputError } from '../core/errors.ts';
import type { EdgeTreeParts } from './edge-tree.ts';
import { buildEdgeTree } from './edge-tree-build.ts';
import { type GeoJsonGeometry, shapeFault } from './geometry.ts';
import { NO_POLYGON, OutlineBuilder } from './outlines.ts';
import { Quadtree, type QuadtreeParts } from './quadtree.ts';
import { buildQuadtree } from './quadtree-build.ts';
import type { IndexedShapes } from './walk.ts';

/** Plain data, which can be saved or posted to another thread. */
export type ShapeParts = EdgeTreeParts &
  QuadtreeParts & {
    xy: Float64Array;
    /** 1 if any row has a line or a point. */
    hasLines: number;
    /** How many rows have a line or a polygon. */
    shapeCount: number;
  };

export function checkShape(geometry: unknown, subject: string): GeoJsonGeometry {
  const fault = shapeFault(geometry);
  if (fault !== undefined) throw new InputError(`${subject}: ${fault}.`);
  return geometry as GeoJsonGeometry;
}

/** `geometryAt` gives each row's checked geometry. */
export function buildShapes(rowCount: number, geometryAt: (row: number) => GeoJsonGeometry): ShapeParts {
  const builder = new OutlineBuilder();
  let shapeCount = 0;
  for (let row = 0; row < rowCount; row++) {
    const geometry = geometryAt(row);
    builder.add(geometry);
    if (!geometry.type.endsWith('Point')) shapeCount++;
  }
  const outlines = builder.finish();
  const hasLines = +outlines.paths.some(({ polygon }) => polygon === NO_POLYGON);
  return { xy: outlines.xy, hasLines, shapeCount, ...buildQuadtree(outlines), ...buildEdgeTree(outlines) };
}

export function openShapes(parts: ShapeParts): IndexedShapes {
  return { xy: parts.xy, tree: parts, quadtree: new Quadtree(parts, parts.xy), hasLines: parts.hasLines === 1 };
}
