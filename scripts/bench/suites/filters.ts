import { deepStrictEqual } from 'node:assert';
import { Collection } from '../../../dist/collection/collection.js';
import { parseFilter } from '../../../dist/collection/filter/parse.js';
import { Item } from '../../../dist/collection/item.js';
import { haversine } from '../../../dist/geo/sphere.js';
import { figure, microsEach, printTargets, startTable, type Target, times } from '../report.ts';
import { race, timed } from '../timing.ts';
import { cities, scatter } from '../workloads.ts';

const SIZE = 1_000_000;
const QUERIES = 5000;
const BRANDS = 10_000;
const TARGET = 5;

/** `text` gives the filter of each query. */
const CASES: { name: string; text: (query: number) => string; hasTarget?: boolean }[] = [
  { name: '`=`, 1 in 10,000', text: () => "brand = 'b7'", hasTarget: true },
  { name: '`=`, 1 in 10,000, a new value each query', text: (query) => `brand = 'b${query}'`, hasTarget: true },
  { name: '`IN`, 1 in 10,000', text: () => 'lot IN (1, 2, 3, 4, 5)', hasTarget: true },
  { name: '`=`, none', text: () => "brand = 'none'", hasTarget: true },
  { name: '`IN`, none', text: () => "brand IN ('x', 'y', 'z')", hasTarget: true },
  { name: '`=`, 1 in 500', text: () => 'shelf = 3' },
  { name: '`=`, 1 in 2', text: () => 'open = TRUE' },
  { name: 'Range, 1 in 10,000', text: () => 'lot BETWEEN 10 AND 14' },
  { name: '`LIKE`, 1 in 10,000', text: () => "brand LIKE '%9999'" },
  { name: '`=`, a far-away cluster', text: () => "region = 'south-east'" },
];

export async function run(): Promise<void> {
  const centres = cities();
  const { lat, lon } = scatter(centres, SIZE, 0.05, 1);
  const items = Array.from(lat, (_, row) => {
    const region = lat[row] < -30 && lon[row] > 110 ? 'south-east' : 'other';
    const properties = { brand: `b${row % BRANDS}`, lot: row % 50_000, shelf: row % 500, open: row % 2 === 0, region };
    return new Item(String(row), lat[row], lon[row], properties, row, row);
  });
  const collection = await Collection.of('places', {}, items);
  const asked = scatter(centres, QUERIES, 0.05, 2);
  const points = Array.from(asked.lat, (lat, query) => ({ lat, lon: asked.lon[query] }));
  const searchAll = (filters: ReturnType<typeof parseFilter>[]) =>
    timed(async () => {
      for (let i = 0; i < QUERIES; i++) await collection.nearest(points[i], { k: 10, filter: filters[i] });
    });

  const printRow = startTable('`Collection.nearest` over 1M items, k = 10:', [
    'Filter',
    'First query, ms',
    'Later, µs',
    'No filter, µs',
    'Ratio',
  ]);
  const targets: Target[] = [];
  for (const { name, text, hasTarget } of CASES) {
    const filters = points.map((_, query) => parseFilter(text(query)));
    const [[point], [filter]] = [points, filters];
    const first = await timed(() => collection.nearest(point, { k: 10, filter }))();
    const check = async () => {
      const scanned = items.filter((item) => filter.test(item.properties)).map((item) => haversine(point, item));
      const found = await collection.nearest(point, { k: 10, filter });
      deepStrictEqual(
        found.map(({ distance }) => distance),
        [...new Float64Array(scanned).sort().slice(0, 10)],
      );
    };
    const [later, plain] = await race([searchAll(filters), searchAll([])], { budget: 1200, check });
    const ratio = later / plain;
    printRow(name, figure(first), microsEach(later, QUERIES), microsEach(plain, QUERIES), times(ratio));
    if (hasTarget) targets.push({ work: name, target: `≤ ${TARGET}×`, figure: times(ratio), met: ratio <= TARGET });
  }
  printTargets(targets);
}
