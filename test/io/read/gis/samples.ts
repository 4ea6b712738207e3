// What write-gis.py has GDAL write.
import { unzipSync, zipSync } from 'fflate';
import { fixture } from '../read.ts';

/** A ring or a line from `x y, x y`. */
export const line = (text: string) => text.split(',').map((pair) => pair.trim().split(' ').map(Number));
export const point = (...coordinates: number[]) => ({ type: 'Point', coordinates });

export const HOLED = [line('0 0,0 9,9 9,9 0,0 0'), line('2 2,7 2,7 7,2 7,2 2')];
export const ISLAND = [line('3 3,3 6,6 6,6 3,3 3'), line('4 4,5 4,5 5,4 4')];
export const SHAPES = [
  point(8.5, 47.5),
  point(1, 2, 3),
  { type: 'MultiPoint', coordinates: line('1 2,3 4') },
  { type: 'LineString', coordinates: line('0 0,1 1') },
  { type: 'MultiLineString', coordinates: [line('0 0,1 1'), line('2 2,3 3')] },
  { type: 'Polygon', coordinates: HOLED },
  { type: 'MultiPolygon', coordinates: [HOLED, ISLAND] },
  { type: 'GeometryCollection', geometries: [point(1, 2), { type: 'LineString', coordinates: line('0 0,1 1') }] },
];
export const CELLS = ['Zürich €', '01234', '9007199254740993', -1.25, true, '2024-05-31'];
export const MORE_CELLS = [19.99, '2024-05-31T12:30:00.250Z', '00ff10'];

export const geometries = ({ cells, geometryColumn }) => cells.map((row) => row[geometryColumn]);

export const zip = (files: Record<string, string | Uint8Array>) =>
  Buffer.from(zipSync(Object.fromEntries(Object.entries(files).map(([name, bytes]) => [name, Buffer.from(bytes)]))));

/** The files of one shapefile, by extension. */
export function partsOf(layer: string): Record<string, Buffer> {
  const files = Object.entries(unzipSync(fixture('gis/shapefiles.shp.zip')));
  const own = files.filter(([name]) => name.startsWith(`${layer}.`));
  return Object.fromEntries(own.map(([name, bytes]) => [name.slice(-3), Buffer.from(bytes)]));
}
