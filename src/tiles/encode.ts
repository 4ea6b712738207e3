// A tile: clusters of points, and the lines and polygons.
import type { Steps } from '../core/steps.ts';
import type { Segment } from '../table/segment.ts';
import { Clusterer, type TileQuery } from './clusters.ts';
import { Layer } from './layer.ts';
import type { Address } from './mercator.ts';
import { drawShapes } from './shapes.ts';

const MOST_BYTES = 290_000;
/** 128 cells across: four pixels each, where a tile is drawn 512 wide. */
const FINEST_DEPTH = 7;
/** The 10 × 10 cells in and around a tile fit in MOST_BYTES even with the longest labels and ids. */
const COARSEST_DEPTH = 3;

/** The clusters on the finest grid that keeps them small. */
function* pointsOf(segments: readonly Segment[], query: TileQuery, address: Address): Steps<Layer> {
  const clusterer = yield* Clusterer.of(segments, query);
  for (let depth = FINEST_DEPTH; ; depth--) {
    const layer = new Layer('point');
    const isFull = () => depth > COARSEST_DEPTH && layer.bytes > MOST_BYTES;
    for (const cluster of clusterer.clusters(address, depth)) {
      yield;
      if (cluster) layer.add(cluster, [[cluster.x, cluster.y]]);
      if (isFull()) break;
    }
    if (!isFull()) return layer;
  }
}

export function* tileOf(segments: readonly Segment[], query: TileQuery, address: Address): Steps<Uint8Array> {
  const layers = {
    polygon: new Layer('polygon'),
    line: new Layer('line'),
    point: yield* pointsOf(segments, query, address),
  };
  for (const { kind, summary, paths } of yield* drawShapes(segments, query, address)) {
    layers[kind].add(summary, paths);
    yield;
  }
  return Layer.toTile(Object.values(layers).filter((layer) => layer === layers.point || !layer.isEmpty));
}
