// How a file's rows become points.
import type { MetricName } from '../../vector/metrics.ts';
import type { Choice } from './coordinates/choose.ts';
import type { Field } from './fields.ts';

interface Columns {
  /** One line that says which columns were taken. */
  description: string;
  /** The fields that make up a point. */
  fields: Field[];
  decimalComma: boolean;
}

export interface PlacesLayout extends Columns, Choice {
  kind: 'places';
  /** What follows the cause NO_ORDER, already worded, since a worker knows no interface. */
  orderCure: string;
  /** Set where only points will do: the cause to give for a row that is a shape. */
  shapeRefusal?: string;
}

export interface VectorsLayout extends Columns {
  kind: 'vectors';
  metric: MetricName;
  /** The vector that has no direction, where the metric needs one: zeros, or what a scale turns into zeros. */
  origin?: Float64Array;
  dimensions: number;
  /** Whether the one field holds each vector whole, as a list. */
  isList: boolean;
}

/** Plain data, which can be posted to a worker. */
export type Layout = PlacesLayout | VectorsLayout;
