import { VectorTile } from '@mapbox/vector-tile';
import { PbfReader } from 'pbf';

export interface Dot {
  x: number;
  y: number;
  count: number;
  label?: string;
  share?: number;
  id?: string;
}

export function decodeTile(bytes: ArrayBuffer | Uint8Array): Dot[] {
  const layer = new VectorTile(new PbfReader(bytes)).layers.points;
  return Array.from({ length: layer?.length ?? 0 }, (_, at) => {
    const feature = layer.feature(at);
    const [[{ x, y }]] = feature.loadGeometry();
    return { x, y, ...feature.properties } as Dot;
  });
}

export const isInside = ({ x, y }: Dot) => x >= 0 && x < 4096 && y >= 0 && y < 4096;

/** How many items lie in the tile proper. */
export const total = (dots: Dot[]) => dots.filter(isInside).reduce((sum, { count }) => sum + count, 0);

/** The tile that holds a place, by the usual formula. */
export function tileAt({ lat, lon }: { lat: number; lon: number }, z: number) {
  const at = (share: number) => Math.min(Math.max(Math.floor(share * 2 ** z), 0), 2 ** z - 1);
  const north = Math.asinh(Math.tan((lat * Math.PI) / 180)) / (2 * Math.PI);
  return { z, x: at((lon > 180 ? lon - 360 : lon) / 360 + 0.5), y: at(0.5 - north) };
}
