// Runs in a worker thread, so that building a large tree never stalls a request.
import { Piscina, transferableSymbol, valueSymbol } from 'piscina';
import type { GeometryParts } from '../table/geometry.ts';
import { PlaceGeometry } from '../table/places.ts';
import type { VectorGeometry } from '../table/vectors.ts';
import { BallTree } from '../vector/ball-tree.ts';

export default function build(parts: GeometryParts): unknown {
  if (parts.metric !== 'haversine') {
    const { points, metric, scale } = parts as unknown as VectorGeometry;
    return Piscina.move(BallTree.from(points, { metric, scale }).save() as never);
  }
  const tree = PlaceGeometry.open(parts).index.treeParts;
  const buffers = new Set(Object.values(tree).flatMap((part) => (ArrayBuffer.isView(part) ? [part.buffer] : [])));
  return Piscina.move({ [transferableSymbol]: [...buffers], [valueSymbol]: tree } as never);
}
