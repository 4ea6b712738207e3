import type { MetricName } from '../vector/metrics.ts';
import type { Scaling } from '../vector/scale.ts';

export const AXIS_ORDERS = ['lat,lon', 'lon,lat'] as const;
export type AxisOrder = (typeof AXIS_ORDERS)[number];

/** Where the points are. A column is named by its header, else by its number from 1. */
export interface LayoutOptions {
  latColumn?: string;
  lonColumn?: string;
  /** One column that holds whole points: WKT, GeoJSON or a pair of numbers. */
  pointColumn?: string;
  /** The order of a pair of numbers in one column. */
  axisOrder?: AxisOrder;
  /** The columns of a vector, such as `a,b,c` or `1-64`. */
  features?: string | string[];
  metric?: MetricName | 'haversine';
  /** How the vectors will be scaled. Reading changes no value, but keeps a vector of zeros for the cosine metric. */
  scale?: Scaling;
}

/** How to read a file. Whatever is left out is found from the file itself. */
export interface ReadOptions extends LayoutOptions {
  encoding?: string;
  delimiter?: string;
  sheet?: string;
  header?: boolean;
  /** The most bytes to read, after gunzip. */
  maxBytes?: number;
  /** The column of ids. */
  id?: string;
  /** Makes a row that can't be used an error. */
  strict?: boolean;
}
