import { expect, test } from 'vitest';
import { adjacencyOf } from '../../src/web/adjacency.ts';
import { flatPolygon, greatCircle } from '../../src/web/geometry.ts';
import { areasOf, refine } from '../../src/web/grid.ts';
import { GRAY, Palette } from '../../src/web/palette.ts';

test('a great circle bends poleward, and runs on past 180°', () => {
  const line = greatCircle([170, 60], [-170, 60]);
  expect(line.at(-1)[0]).toBeCloseTo(190);
  expect(line[24][0]).toBeCloseTo(180);
  expect(line[24][1]).toBeCloseTo(60.378, 2);
});

test('a coast across 180° stays whole, and one round the pole is closed through it', () => {
  const ring = (lat, ...lons) => lons.map((lon) => [lon, lat]);
  expect(flatPolygon([ring(10, 179, -179, -178, 179)])).toEqual([ring(10, 179, 181, 182, 179)]);
  expect(flatPolygon([ring(-70, -180, -60, 60, -180)])).toEqual([
    [...ring(-70, -180, -60, 60, 180), ...ring(-90, 180, -180), [-180, -70]],
  ]);
});

/** Labels on a lattice, `side` by `side`. */
const lattice = (side) =>
  Array.from({ length: side * side }, (_, n) => ({
    label: `L${n}`,
    x: ((n % side) + 0.5) / side,
    y: (Math.floor(n / side) + 0.5) / side,
  }));

test('labels are adjacent when nothing lies between them, however wide the gap', () => {
  const spots = [-0.01, 0.02, 0.9, 0.9].map((x, n) => ({ label: 'abcd'[n], x, y: 0.5 }));
  const adjacency = adjacencyOf(spots);
  expect([...'abcd'].map((label) => [...adjacency.get(label)].sort().join(''))).toEqual(['b', 'ac', 'bd', 'c']);
});

test('many labels all get a color, unlike that of any neighbor or fellow voter, and keep it', () => {
  const palette = new Palette();
  const labels = lattice(10).map(({ label }) => label);
  const adjacency = adjacencyOf(lattice(10));
  const colors = (some) => some.map((label) => palette.colorOf(label));
  palette.assign([], labels, adjacency);
  const voting = labels.filter((label) => palette.colorOf(label) === palette.colorOf('L0')).slice(0, 5);
  expect(palette.assign(voting, labels, adjacency)).toBe(true);
  expect(new Set(colors(voting)).size).toBe(5);
  expect(colors(labels)).not.toContain(GRAY);
  for (const label of labels) expect(colors([...adjacency.get(label)])).not.toContain(palette.colorOf(label));
  expect(palette.assign([], labels.toReversed(), adjacency)).toBe(false);

  const few = labels.filter((label) => palette.colorOf(label) === palette.colorOf('L0')).slice(0, 7);
  palette.assign([], ['__proto__', ...few], new Map());
  expect(new Set([...colors(['__proto__', ...few]), GRAY]).size).toBe(9);
});

test('of labels that are mixed together, those past the eighth are gray', () => {
  const palette = new Palette();
  const labels = [...'abcdefghij'];
  palette.assign([], labels, new Map(labels.map((label) => [label, new Set(labels)])));
  expect(labels.filter((label) => palette.colorOf(label) === GRAY)).toEqual(['i', 'j']);
});

test('refining only near edges gives the picture that asking everywhere would', async () => {
  const labelAt = (x, y) => (Math.hypot(x - 0.4, y - 0.5) < 0.2 ? 'in' : 'out');
  let asked = 0;
  let grid;
  for await (grid of refine(1.5, 60_000, async (spots) => {
    asked += spots.length;
    return spots.map(([x, y]) => ({ label: labelAt(x, y), confidence: 1 }));
  }));
  const { columns, rows, cells } = grid;
  const isWrong = ({ label }, at) =>
    label !== labelAt(((at % columns) + 0.5) / columns, (Math.floor(at / columns) + 0.5) / rows);
  expect(cells.filter(isWrong)).toEqual([]);
  expect(asked).toBeLessThan(cells.length / 5);
  expect(areasOf(grid).map(({ x, y }) => labelAt(x, y))).toEqual(['out', 'in']);
});
