// Runs in a worker thread, so that building a large tree never stalls a request.
import { Piscina, transferableSymbol, valueSymbol } from 'piscina';
import type { GeometryParts } from '../table/geometry.ts';
import { PlaceGeometry } from '../table/places.ts';

export default function build(parts: GeometryParts): unknown {
  const tree = PlaceGeometry.open(parts).index.treeParts;
  const buffers = new Set(Object.values(tree).flatMap((part) => (ArrayBuffer.isView(part) ? [part.buffer] : [])));
  return Piscina.move({ [transferableSymbol]: [...buffers], [valueSymbol]: tree } as never);
}
