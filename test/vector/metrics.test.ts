import { expect, test } from 'vitest';
import { cosine, euclidean, manhattan } from '../../src/index.ts';
import { seeded, times } from '../support/generators.ts';

const sum = (terms) => terms.reduce((total, term) => total + term, 0);

test.each([1, 2, 15, 16, 17, 100])('agree with the textbook formulas in %i dimensions', (dimensions) => {
  const random = seeded(dimensions);
  for (let i = 0; i < 50; i++) {
    const [a, b] = times(2, () => times(dimensions, () => 20 * random() - 10));
    const differences = a.map((value, j) => value - b[j]);
    const dot = sum(a.map((value, j) => value * b[j]));
    expect(euclidean(a, b)).toBeCloseTo(Math.hypot(...differences), 11);
    expect(manhattan(a, b)).toBeCloseTo(sum(differences.map(Math.abs)), 11);
    expect(cosine(a, b)).toBeCloseTo(1 - dot / Math.hypot(...a) / Math.hypot(...b), 13);
  }
});

test('cosine stays within 0 and 2, at any length', () => {
  expect(cosine([1, 1, 1], [1, 1, 1])).toBe(0);
  expect(cosine([1e-300, 1e-300], [1e150, 1e150])).toBe(0);
  expect(cosine([1, 1, 1], [-1, -1, -1])).toBe(2);
});
