import { expect, test } from 'vitest';
import { haversine } from '../../src/index.ts';
import { anywhere, pick, seeded } from '../support/generators.ts';

/** Vincenty's formula for a sphere, which is well conditioned at every distance. */
function reference(a, b) {
  const { sin, cos, atan2, hypot, PI } = Math;
  const [from, to, turn] = [a.lat, b.lat, b.lon - a.lon].map((degrees) => (degrees * PI) / 180);
  const across = hypot(cos(to) * sin(turn), cos(from) * sin(to) - sin(from) * cos(to) * cos(turn));
  return 6_371_008.8 * atan2(across, sin(from) * sin(to) + cos(from) * cos(to) * cos(turn));
}

test('is right to 1 mm up to 19,000 km and to 0.5 m beyond, and the same both ways', () => {
  const random = seeded(1);
  const wrong = [];
  for (let i = 0; i < 50_000; i++) {
    const a = anywhere(random);
    const base = pick(random, [a, { lat: -a.lat, lon: a.lon + 180 }, anywhere(random)]);
    const reach = 10 ** (2 - 11 * random());
    const lat = Math.max(-90, Math.min(90, base.lat + reach * (random() - 0.5)));
    const b = { lat, lon: base.lon + reach * (random() - 0.5) };
    const expected = reference(a, b);
    const isRight = Math.abs(haversine(a, b) - expected) <= (expected <= 19e6 ? 0.001 : 0.5);
    if (!isRight || haversine(a, b) !== haversine(b, a)) wrong.push([a, b]);
  }
  expect(wrong).toEqual([]);
});

test('holds at the antipode, at the place itself and at a centimetre', () => {
  expect(haversine({ lat: 5.5, lon: 10 }, { lat: -5.5, lon: -170 })).toBeCloseTo(20_015_114.4, 0);
  expect(haversine({ lat: 5.5, lon: 10 }, { lat: 5.5, lon: 10 })).toBe(0);
  expect(haversine({ lat: 10, lon: 20 }, { lat: 10.0000001, lon: 20 })).toBeCloseTo(0.01112, 5);
});
