// Vectors as callers give them, and the checks that they must pass.

import { InputError, type Role, show, where } from '../core/errors.ts';
import { checkValue } from '../core/options.ts';

export type Vector = ArrayLike<number>;

/** A list of vectors, or all their numbers in one array, a vector after another. */
export type Vectors = readonly Vector[] | { data: ArrayLike<number>; dimensions: number };

export type FlatVectors = { data: Float64Array; dimensions: number };

/** Sums of squares of numbers up to this size stay finite. */
export const LARGEST_VALUE = 1e150;

export function countVectors(vectors: Vectors): number {
  if (Array.isArray(vectors)) return vectors.length;
  const { data, dimensions } = (vectors ?? {}) as FlatVectors;
  if (typeof data !== 'object' || data?.length === undefined) {
    throw new InputError(`Give vectors as a list of lists or as { data, dimensions }, not ${show(vectors)}.`);
  }
  checkValue('dimensions', dimensions, 'count');
  if (data.length % dimensions === 0) return data.length / dimensions;
  throw new InputError(`data holds ${data.length} numbers, which is no whole number of ${dimensions}-number vectors.`);
}

/** A checked copy. `expected` is the number of dimensions, or 0 to take that of the first vector. */
export function flatten(vectors: Vectors, role: Role, expected = 0): FlatVectors {
  const count = countVectors(vectors);
  const dimensions = expected || ('data' in vectors ? vectors.dimensions : (vectors[0]?.length ?? 0));
  const data = new Float64Array(count * dimensions);
  for (let i = 0; i < count; i++) {
    const source = 'data' in vectors ? vectors.data : vectors[i];
    const length = 'data' in vectors ? vectors.dimensions : source?.length;
    if (typeof source !== 'object' || !length) {
      const given = length === 0 ? 'empty' : show(source);
      throw new InputError(`${where(role, i)} is ${given}. Give a vector as a list of one or more numbers.`);
    }
    if (length !== dimensions) {
      throw new InputError(`${where(role, i)} has ${length} numbers, but the other vectors have ${dimensions}.`);
    }
    const offset = 'data' in vectors ? i * dimensions : 0;
    for (let j = 0; j < dimensions; j++) {
      const value = source[offset + j];
      if (typeof value !== 'number' || !(Math.abs(value) <= LARGEST_VALUE)) {
        throw new InputError(
          `${where(role, i)}: ${show(value)}, at position ${j}, is not a finite number within ±${LARGEST_VALUE}.`,
        );
      }
      data[i * dimensions + j] = value;
    }
  }
  return { data, dimensions };
}

/** Scales each vector to length 1, in place. Dividing by the largest number first keeps tiny vectors from vanishing. */
export function normalize({ data, dimensions }: FlatVectors, role: Role, isScaled: boolean): void {
  for (let start = 0; start < data.length; start += dimensions) {
    const end = start + dimensions;
    let largest = 0;
    for (let i = start; i < end; i++) largest = Math.max(largest, Math.abs(data[i]));
    if (largest === 0) {
      throw new InputError(
        `${where(role, start / dimensions)} is a zero vector (all its values are 0${isScaled ? ' once scaled' : ''}), ` +
          'which has no direction for the cosine metric. Remove it, or use another metric.',
      );
    }
    let sum = 0;
    for (let i = start; i < end; i++) {
      data[i] /= largest;
      sum += data[i] * data[i];
    }
    const length = Math.sqrt(sum);
    for (let i = start; i < end; i++) data[i] /= length;
  }
}
