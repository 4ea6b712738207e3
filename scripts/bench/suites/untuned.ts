// Inputs that nothing was tuned to, each at two sizes, so that a cost that grows too fast shows. No peers.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BallTree, GeoIndex, KnnClassifier } from 'nearmost';
import { COMMAND } from '../../../test/support/cli.ts';
import { scratchFolder } from '../peers.ts';
import { figure, microsEach, startTable, times } from '../report.ts';
import { race, timed } from '../timing.ts';
import { type Columns, scatter, seeded, uniformOnGlobe } from '../workloads.ts';

const SIZES = [30_000, 300_000];
const PARIS = { lat: Float64Array.of(48.85), lon: Float64Array.of(2.35) };

const best = async (work: () => unknown) => (await race([timed(work)], { budget: 100, check() {} }))[0];
const pointsOf = ({ lat, lon }: Columns) => Array.from(lat, (north, i) => ({ lat: north, lon: lon[i] }));

const town = (count: number, seed: number) => scatter(PARIS, count, 0.01, seed);
const spots = (count: number, seed: number) => scatter(town(30, 0), count, 0, seed);
function road(count: number, seed: number): Columns {
  const lon = Float64Array.from({ length: count }, seeded(seed)).map((along) => 40 * along);
  return { lat: lon.map((east) => 30 + east / 2), lon };
}
function noise(count: number, dimensions: number, seed: number) {
  const random = seeded(seed);
  return { data: new Float64Array(count * dimensions).map(() => random() - 0.5), dimensions };
}

/** Sets up for a number of rows, and returns how many queries the work asks, and the work. */
type Workload = (size: number) => [number, () => unknown];

const batch =
  (places: typeof town, queries: typeof town, count: number, options = {}): Workload =>
  (size) => {
    const [index, points] = [GeoIndex.from(places(size, 1)), queries(count, 2)];
    return [count, () => index.nearestMany(points, options)];
  };
const each =
  (count: number, ask: (index: GeoIndex, point: { lat: number; lon: number }) => unknown[], options = {}): Workload =>
  (size) => {
    const [index, points] = [GeoIndex.from(town(size, 1), options), pointsOf(town(count, 2))];
    return [count, () => points.map((point) => ask(index, point).length)];
  };
const vectors =
  (dimensions: number, options: Parameters<typeof BallTree.from>[1]): Workload =>
  (size) => {
    const [tree, queries] = [BallTree.from(noise(size / 10, dimensions, 1), options), noise(200, dimensions, 2)];
    return [200, () => tree.nearestMany(queries)];
  };
function chebyshev(a: ArrayLike<number>, b: ArrayLike<number>): number {
  let most = 0;
  for (let i = 0; i < a.length; i++) most = Math.max(most, Math.abs(a[i] - b[i]));
  return most;
}
const oneIn100 = { filter: (row: number) => row % 100 === 0 };

const WORKLOADS: Record<string, Workload> = {
  'Uniform on the globe': batch(uniformOnGlobe, uniformOnGlobe, 20_000),
  'One town': batch(town, town, 20_000),
  'One town, asked from afar': batch(town, uniformOnGlobe, 2000),
  'A road': batch(road, road, 20_000),
  'A road, asked from afar': batch(road, uniformOnGlobe, 2000),
  'Thirty spots': batch(spots, town, 20_000),
  'k = 1,000': batch(town, town, 500, { k: 1000 }),
  'minDistance of 1 km': batch(town, town, 1000, { minDistance: 1000 }),
  'A filter of 1 in 100': each(1000, (index, point) => index.nearest(point, oneIn100)),
  'The same in geokdbush': each(100, (index, point) => index.nearest(point, oneIn100), { engine: 'geokdbush' }),
  '`within`, most rows': each(2, (index, point) => index.within(point, 3000)),
  '`inBox`, most rows': each(2, (index) => index.inBox([2.33, 48.83, 2.37, 48.87])),
  'A vote among 10,000 labels': (size) => {
    const labels = Array.from({ length: size }, (_, row) => `zone ${row % 10_000}`);
    const [model, points] = [new KnnClassifier(GeoIndex.from(town(size, 1)), labels, { k: 10 }), town(20_000, 2)];
    return [20_000, () => model.predictMany(points)];
  },
  'Noise, 128 dimensions': vectors(128, {}),
  'Noise, 16 dimensions, cosine': vectors(16, { metric: 'cosine' }),
  'Noise, 4 dimensions, a function': vectors(4, { metric: chebyshev }),
};

async function timeLibrary(): Promise<void> {
  const caption = 'µs a query. k is 10 unless given, and vectors have a tenth of the rows:';
  const printRow = startTable(caption, ['Workload', ...SIZES.map((size) => `${figure(size)} rows`), 'Growth']);
  for (const [name, workload] of Object.entries(WORKLOADS)) {
    const costs: number[] = [];
    for (const size of SIZES) {
      const [count, work] = workload(size);
      costs.push((await best(work)) / count);
    }
    printRow(name, ...costs.map((cost) => microsEach(cost, 1)), times(costs[1] / costs[0]));
  }
}

function timeCommand(): void {
  const folder = scratchFolder();
  function write(name: string, count: number, extraColumns = 0): string {
    const extra = (word: string) => Array.from({ length: extraColumns }, (_, i) => `,${word}${i}`).join('');
    const cells = extra('text');
    const rows = pointsOf(town(count, count)).map(
      ({ lat, lon }, row) => `${lat.toFixed(6)},${lon.toFixed(6)},zone ${row % 10_000}${cells}\n`,
    );
    writeFileSync(join(folder, name), `lat,lon,zone${extra('column')}\n${rows.join('')}`);
    return name;
  }
  const [places, queries] = [write('places.csv', 30_000), write('queries.csv', 200_000)];
  const classify = (...files: string[]) => ['classify', ...files, '--label', 'zone'];
  const jobs = {
    '200k queries to CSV': classify(places, queries),
    '200k queries to JSON': [...classify(places, queries), '--format', 'json'],
    '200k queries to GeoJSON': [...classify(places, queries), '--format', 'geojson'],
    '10k queries of 200 columns': classify(places, write('wide.csv', 10_000, 200)),
    '1M places, 30k queries': classify(write('million.csv', 1_000_000), places),
    'A join of 30k queries, k = 10': ['nearest', places, places],
    'A join of 300 queries, k = 1,000': ['nearest', places, write('few.csv', 300), '-k', '1000'],
  };
  const printRow = startTable('\nWhole commands in one town, with 10,000 labels:', ['Job', 'Seconds']);
  for (const [job, words] of Object.entries(jobs)) {
    const start = performance.now();
    execFileSync(process.execPath, [COMMAND, ...words], { cwd: folder, stdio: ['ignore', 'ignore', 'pipe'] });
    printRow(job, figure((performance.now() - start) / 1000));
  }
  console.log();
}

export async function run(): Promise<void> {
  await timeLibrary();
  timeCommand();
}
