// Seeded point sets, in the shapes that break spatial indexes.
import { seeded } from '../../src/core/random.ts';

export type Random = () => number;

export { seeded };

export const times = <T>(count: number, make: (i: number) => T): T[] =>
  Array.from({ length: count }, (_, i) => make(i));
export const pick = <T>(random: Random, choices: readonly T[]): T => choices[Math.floor(random() * choices.length)];
const signed = (random: Random) => 2 * random() - 1;
const clamp = (value: number, least: number, most: number) => Math.min(most, Math.max(least, value));

export const anywhere = (random: Random) => ({
  lat: (Math.asin(signed(random)) * 180) / Math.PI,
  lon: 180 * signed(random),
});

/** Each shape gives a source of points, and a centre from which many of them are about equally far. */
export const placeShapes = {
  uniform: (random) => ({ centre: anywhere(random), next: () => anywhere(random) }),
  clusters(random) {
    const towns = times(4, () => ({ ...anywhere(random), spread: pick(random, [1e-13, 1e-7, 0.01, 3]) }));
    const next = () => {
      const { lat, lon, spread } = pick(random, towns);
      return {
        lat: clamp(lat + spread * signed(random), -90, 90),
        lon: clamp(lon + spread * signed(random), -180, 360),
      };
    };
    return { centre: { lat: -towns[0].lat, lon: towns[0].lon + 180 }, next };
  },
  ring(random) {
    const lat = pick(random, [89.99, 60, 0, -45, -89.9999]);
    return { centre: { lat: 90, lon: 0 }, next: () => ({ lat, lon: 180 * signed(random) }) };
  },
  grid(random) {
    const step = pick(random, [1e-158, 1e-6, 0.25, 15]);
    const line = () => step * Math.round(6 * signed(random));
    return { centre: { lat: 0, lon: 0 }, next: () => ({ lat: line(), lon: line() }) };
  },
  stacks(random) {
    const spots = times(pick(random, [1, 2, 5]), () => anywhere(random));
    return { centre: anywhere(random), next: () => (random() < 0.95 ? pick(random, spots) : anywhere(random)) };
  },
  poles: (random) => ({
    centre: { lat: -90, lon: 123 },
    next: () => ({
      lat: pick(random, [1, -1]) * (90 - pick(random, [0, 1e-9, 1]) * random()),
      lon: 540 * random() - 180,
    }),
  }),
  dateLine: (random) => ({
    centre: { lat: 0, lon: -540 },
    next: () => ({
      lat: Math.round(3 * signed(random)),
      lon: Math.max(-180, pick(random, [180, -180]) + pick(random, [0, 1e-9, 2]) * signed(random)),
    }),
  }),
};

export const vectorShapes = {
  uniform(random, dimensions) {
    const next = () => times(dimensions, () => signed(random));
    return { centre: next(), next };
  },
  clusters(random, dimensions) {
    const scale = pick(random, [1, 1.7e9, 1e140]);
    const means = times(4, () => times(dimensions, () => scale * signed(random)));
    const spread = scale * pick(random, [1e-15, 1e-9, 0.05]);
    return { centre: means[0], next: () => pick(random, means).map((value) => value + spread * signed(random)) };
  },
  ring(random, dimensions) {
    const next = () => {
      const direction = times(dimensions, () => signed(random));
      const length = Math.hypot(...direction);
      return direction.map((value) => 3 + value / length);
    };
    return { centre: times(dimensions, () => 3), next };
  },
  grid(random, dimensions) {
    const step = pick(random, [1e-161, 0.1, 1]);
    const next = () => times(dimensions, () => step * (1 + Math.floor(5 * random())));
    return { centre: times(dimensions, () => 3 * step), next };
  },
  stacks(random, dimensions) {
    const fresh = () => times(dimensions, () => signed(random));
    const spots = times(pick(random, [1, 2, 5]), fresh);
    return { centre: fresh(), next: () => (random() < 0.95 ? pick(random, spots) : fresh()) };
  },
  /** So close together that their squared differences are subnormal. */
  specks(random, dimensions) {
    const next = () => times(dimensions, (axis) => (axis === 0 ? 1 : 1e-161 * random()));
    return { centre: next(), next };
  },
  /** Gaps that double, so that every cut is lopsided. */
  widening(random, dimensions) {
    const next = () => times(dimensions, (axis) => (axis === 0 ? 2 ** Math.floor(200 * signed(random)) : 1));
    return { centre: next(), next };
  },
};
