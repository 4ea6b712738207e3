import { expect, test } from 'vitest';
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

test('labels never share a color, and keep theirs as others come and go', () => {
  const palette = new Palette();
  palette.assign([...'abcdefghij']);
  const colors = [...'abcdefgh'].map((label) => palette.colorOf(label));
  expect(new Set([...colors, GRAY]).size).toBe(9);
  expect(palette.colorOf('i')).toBe(GRAY);
  expect(palette.assign([...'cba'])).toBe(false);
  palette.assign(['__proto__', 'h']);
  expect(palette.colorOf('h')).toBe(colors[7]);
  expect(new Set(palette.labels.map((label) => palette.colorOf(label)))).toEqual(new Set(colors));
  expect(palette.labels).toContain('__proto__');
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
