// The options of reading and of writing a file. An entry here is a flag, a parameter of an upload and a library option.
import type { Wording } from '../core/message.ts';
import type { Declarations, Values } from '../core/options.ts';
import { METRICS } from '../vector/metrics.ts';
import { SCALINGS } from '../vector/scale.ts';
import { OUTPUT_FORMATS } from './write/format.ts';

export type AxisOrder = NonNullable<ReadOptions['axisOrder']>;

/** Uploads hold places. */
const FOR_VECTORS = ['command', 'library'] as const;

/** Whatever is left out is found from the file itself. */
export const READ_OPTIONS = {
  latColumn: { type: 'column', help: 'the column of latitudes, by name or by number from 1', perFile: true },
  lonColumn: { type: 'column', help: 'the column of longitudes', perFile: true },
  pointColumn: {
    type: 'column',
    help: 'one column of WKT, GeoJSON or pairs',
    conflicts: ['latColumn', 'lonColumn'],
    perFile: true,
  },
  axisOrder: {
    type: ['lat,lon', 'lon,lat'],
    placeholder: 'order',
    help: 'the order of a pair in one column',
    perFile: true,
  },
  crs: {
    type: 'text',
    placeholder: 'code',
    help: "the coordinate system, where the file doesn't declare it",
    example: 'EPSG:27700',
    perFile: true,
  },
  features: {
    type: 'columns',
    help: 'read vectors from these columns',
    example: 'a,b,c or 1-64',
    conflicts: ['latColumn', 'lonColumn', 'pointColumn', 'crs'],
    only: FOR_VECTORS,
    perFile: true,
  },
  metric: {
    type: [...METRICS, 'haversine'],
    placeholder: 'name',
    help: 'the distance between vectors, by default euclidean',
    only: FOR_VECTORS,
  },
  id: { type: 'column', help: "the column of ids, by default a Feature's id, a column named id, or the row number" },
  encoding: {
    type: 'text',
    placeholder: 'name',
    help: 'the text encoding',
    example: 'windows-1252 or gbk',
    perFile: true,
  },
  delimiter: { type: 'text', placeholder: 'character', help: 'the separator of a CSV file', perFile: true },
  sheet: {
    type: 'text',
    placeholder: 'name',
    help: 'the sheet of a workbook, the layer of a GIS file or the file in a zip, by name or by number from 1',
    perFile: true,
  },
  header: { type: 'switch', help: 'the first row names the columns', whenOff: 'the first row is data', perFile: true },
  strict: { type: 'switch', help: "stop at a row that can't be used, rather than skip it" },
} as const satisfies Declarations;

/** Reading changes no value, but with a scale it keeps a vector of zeros for the cosine metric. */
export const SCALE_OPTIONS = {
  scale: { type: SCALINGS, help: 'put features of different units on one footing', only: FOR_VECTORS },
} as const satisfies Declarations;

export const WRITE_OPTIONS = {
  format: { type: OUTPUT_FORMATS, placeholder: 'format', help: 'by default a table on a terminal, and otherwise CSV' },
  raw: { type: 'switch', help: "in CSV, no ' before text that a spreadsheet would run, and no byte-order mark" },
} as const satisfies Declarations;

export interface ReadOptions extends Values<typeof READ_OPTIONS>, Values<typeof SCALE_OPTIONS> {
  /** The most bytes to read, after gunzip. */
  maxBytes?: number;
  /** @internal How notes and the causes of skipped rows name options. */
  wording?: Wording;
}
