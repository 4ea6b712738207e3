// Runs in a worker thread, so that building a large index never stalls a request.
import { Piscina } from 'piscina';
import { GeoIndex } from '../geo/geo-index.ts';
import type { PlaceColumns } from '../geo/places.ts';

export default function build(places: PlaceColumns): unknown {
  return Piscina.move(GeoIndex.from(places).save().buffer as ArrayBuffer);
}
