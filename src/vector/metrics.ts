import { InputError, type Role, show } from '../core/errors.ts';
import { checkChoice } from '../core/options.ts';
import type { KeyScale } from '../search/shortlist.ts';
import { absoluteDifferences, type Kernel, squaredDifferences } from './kernels.ts';
import { type FittedScale, rescale } from './scale.ts';
import { type FlatVectors, flatten, normalize, type Vector, type Vectors } from './vectors.ts';

export const METRICS = ['euclidean', 'manhattan', 'cosine'] as const;
export type MetricName = (typeof METRICS)[number];

/** The caller's own metric: never negative, the same both ways, and never longer than a detour. */
export type DistanceFunction = (a: Float64Array, b: Float64Array) => number;

export interface Metric extends KeyScale {
  name: MetricName | 'custom';
  keys: Kernel;
  /** Whether a key is the square of a length that obeys the triangle inequality, rather than that length itself. */
  isSquared: boolean;
}

export const lengthOf = (key: number, isSquared: boolean): number => (isSquared ? Math.sqrt(key) : key);

const linear: KeyScale = {
  keyOf: (distance) => distance,
  measure(keys, distances, from, to) {
    for (let i = from; i < to; i++) distances[i] = keys[i];
  },
};

const BUILT_IN: Record<MetricName, Metric> = {
  euclidean: {
    name: 'euclidean',
    keys: squaredDifferences,
    isSquared: true,
    keyOf: (distance) => distance * distance,
    measure(keys, distances, from, to) {
      for (let i = from; i < to; i++) distances[i] = Math.sqrt(keys[i]);
    },
  },
  manhattan: { name: 'manhattan', keys: absoluteDifferences, isSquared: false, ...linear },
  // 1 − cos θ is no metric, but it is half the squared distance between the vectors once both have length 1.
  cosine: {
    name: 'cosine',
    keys: squaredDifferences,
    isSquared: true,
    keyOf: (distance) => 2 * distance,
    measure(keys, distances, from, to) {
      for (let i = from; i < to; i++) distances[i] = Math.min(keys[i] / 2, 2);
    },
  },
};

export function toMetric(metric: MetricName | DistanceFunction): Metric {
  if (typeof metric !== 'function') return BUILT_IN[checkChoice('metric', metric, METRICS)];
  let stored = new Float64Array(0);
  const keys: Kernel = (query, data, from, to, out) => {
    // One reused copy costs far less than a new view a call.
    if (stored.length !== query.length) stored = new Float64Array(query.length);
    for (let vector = from; vector < to; vector++) {
      for (let j = 0, at = vector * query.length; j < query.length; j++) stored[j] = data[at++];
      const distance = metric(query, stored);
      if (typeof distance !== 'number' || !(distance >= 0 && distance < Infinity)) {
        const pair = [query, stored].map((side) => `[${side.slice(0, 6).join(', ')}${side.length > 6 ? ', …' : ''}]`);
        throw new InputError(
          `The metric returned ${show(distance)} for ${pair.join(' and ')}. It must return a finite number of 0 or more.`,
        );
      }
      out[vector - from] = distance;
    }
  };
  return { name: 'custom', keys, isSquared: false, ...linear };
}

/** A checked copy of the vectors, as the metric's kernel needs them. */
export function prepare(
  metric: Metric,
  vectors: Vectors,
  role: Role,
  dimensions?: number,
  scale?: FittedScale,
): FlatVectors {
  const flat = flatten(vectors, role, dimensions);
  if (scale) rescale(flat, scale, role);
  if (metric.name === 'cosine') normalize(flat, role, scale !== undefined);
  return flat;
}

export const NO_LIMIT = Float64Array.of(Infinity);
const result = new Float64Array(1);

function distanceBy(metric: Metric, a: Vector, b: Vector): number {
  const { data, dimensions } = prepare(metric, [a, b], 'Row');
  metric.keys(data.subarray(0, dimensions), data, 1, 2, result, NO_LIMIT);
  metric.measure(result, result, 0, 1);
  return result[0];
}

/** The straight-line distance: to the last bit, the one that a BallTree reports. */
export const euclidean = (a: Vector, b: Vector): number => distanceBy(BUILT_IN.euclidean, a, b);
/** The sum of the absolute differences. */
export const manhattan = (a: Vector, b: Vector): number => distanceBy(BUILT_IN.manhattan, a, b);
/** 1 − cos θ: 0 for the same direction, 2 for the opposite one. */
export const cosine = (a: Vector, b: Vector): number => distanceBy(BUILT_IN.cosine, a, b);
