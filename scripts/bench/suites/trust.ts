// Not speed but honesty: how well `evaluate` and `uncertainty` foretell what held-out blocks of the map get.
// NEARMOST_SETS adds files, as in `houses.csv,label,zone;houses.csv,value,price`.
import { basename } from 'node:path';
import { evaluate, GeoIndex, KnnClassifier, KnnRegressor } from 'nearmost';
import { readDataset } from 'nearmost/node';
import { printTargets, startTable, type Target } from '../report.ts';
import { cities, fromCities, seeded } from '../workloads.ts';

interface Row {
  lat: number;
  lon: number;
  truth: string | number;
}

/** How many blocks lie across the map. With 0, rows are held out one by one. */
const GRIDS = { Scattered: 0, '24 × 24': 24, '12 × 12': 12, '6 × 6': 6 };
const FOLDS = 5;
const KS = [1, 3, 5, 9, 15, 25];

const mean = (numbers: number[]) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
const points = (share: number) => (100 * share).toFixed(1);

async function readSets(): Promise<[name: string, rows: Row[]][]> {
  const { lat, lon } = cities();
  const rowsOf = (truths: ArrayLike<Row['truth'] | null>, at = { lat, lon }) =>
    Array.from(truths, (truth, row) => ({ lat: at.lat[row], lon: at.lon[row], truth })).filter(
      (row): row is Row => row.truth !== null && !Number.isNaN(row.truth),
    );
  const countries = fromCities<string>('country');
  const within = (code: string, truths: Row['truth'][]) =>
    rowsOf(truths.map((truth, row) => (countries[row] === code ? truth : null)));
  const regions = fromCities<string>('adminCode');
  const sizes = fromCities<number>('population').map((people) => (people > 0 ? Math.log10(people) : Number.NaN));
  const sets: [string, Row[]][] = [
    ['Cities: country', rowsOf(countries)],
    ...['FR', 'IT', 'MX'].map((code): [string, Row[]] => [`Cities of ${code}: region`, within(code, regions)]),
    ...['US', 'DE'].map((code): [string, Row[]] => [`Cities of ${code}: log population`, within(code, sizes)]),
  ];
  for (const [path, kind, column] of process.env.NEARMOST_SETS?.split(';').map((set) => set.split(',')) ?? []) {
    const file = await readDataset(path);
    sets.push([
      `${basename(path)}: ${column}`,
      rowsOf(kind === 'value' ? file.numbers(column) : file.labels(column), file.points),
    ]);
  }
  return sets;
}

/** Every row is held out once: each block of a grid over the middle 98% of the map goes to one fold, at random. */
function foldsOf(rows: Row[], blocks: number): { places: Row[]; held: Row[] }[] {
  const random = seeded(blocks + 1);
  const [lines, columns] = (['lat', 'lon'] as const).map((axis) => {
    const sorted = Float64Array.from(rows, (row) => row[axis]).sort();
    const [least, most] = [0.01, 0.99].map((share) => sorted[Math.floor(share * sorted.length)]);
    const shift = random();
    return rows.map((row) => Math.floor(((row[axis] - least) / (most - least)) * blocks + shift));
  });
  const known = new Map<string, number>();
  const folds = rows.map((_, row) => {
    const block = blocks === 0 ? `${row}` : `${lines[row]} ${columns[row]}`;
    return known.get(block) ?? known.set(block, Math.floor(FOLDS * random())).get(block);
  });
  return Array.from({ length: FOLDS }, (_, fold) => ({
    places: rows.filter((_, row) => folds[row] !== fold),
    held: rows.filter((_, row) => folds[row] === fold),
  })).filter(({ held }) => held.length > 0);
}

/** Over ten bins of the chance that was promised. */
function calibrationError(chances: number[], outcomes: number[]): number {
  const gaps = new Array(10).fill(0);
  for (const [row, chance] of chances.entries()) gaps[Math.min(9, Math.floor(10 * chance))] += chance - outcomes[row];
  return gaps.reduce((sum, gap) => sum + Math.abs(gap), 0) / chances.length;
}

function scoreLabels(rows: Row[], blocks: number): number[] {
  const [outcomes, probabilities, shares]: number[][] = [[], [], []];
  let [plain, expected, eachFold] = [0, 0, 0];
  for (const { places, held } of foldsOf(rows, blocks)) {
    const [index, labels] = [GeoIndex.from(places), places.map(({ truth }) => truth)];
    const { best, queries } = evaluate(index, labels, { k: KS, queries: held });
    const rightAt = (given: unknown[]) => held.map(({ truth }, row) => +(given[row] === truth));
    const actual = mean(
      rightAt(new KnnClassifier(index, labels, { k: best.k, weights: best.weights }).predictMany(held).labels),
    );
    plain += ((best.accuracy - actual) * held.length) / rows.length;
    const gap = (((queries?.expected?.accuracy as number) - actual) * held.length) / rows.length;
    expected += gap;
    eachFold += Math.abs(gap);
    const predicted = new KnnClassifier(index, labels, { uncertainty: true }).predictMany(held);
    for (const [row, outcome] of rightAt(predicted.labels).entries()) {
      outcomes.push(outcome);
      probabilities.push(predicted.probabilities?.[row] as number);
      shares.push(predicted.confidences[row]);
    }
  }
  const brier = (chances: number[]) => mean(chances.map((chance, row) => (chance - outcomes[row]) ** 2));
  const errors = [shares, probabilities].map((chances) => calibrationError(chances, outcomes));
  return [Math.abs(plain), Math.abs(expected), ...errors, brier(shares), brier(probabilities), eachFold];
}

function coverageOf(rows: Row[], blocks: number): number {
  const covered = foldsOf(rows, blocks).flatMap(({ places, held }) => {
    const values = places.map(({ truth }) => truth as number);
    const { lows = [], highs = [] } = new KnnRegressor(GeoIndex.from(places), values, {
      uncertainty: true,
    }).predictMany(held);
    return held.map(({ truth }, row) => +(+truth >= lows[row] && +truth <= highs[row]));
  });
  return mean(covered);
}

export async function run(): Promise<void> {
  const sets = await readSets();
  const [values, labels] = [true, false].map((isValue) =>
    sets.filter(([, [{ truth }]]) => (typeof truth === 'number') === isValue),
  );
  console.log(`Sets: ${sets.map(([name]) => name).join('; ')}.\n`);
  const printRow = startTable(
    `In points: the mean of ${labels.length} sets of labels and of ${values.length} of values, and the worst set:`,
    [
      'Held out',
      'Leave-one-out is off by',
      '`expected` is off by',
      "The share's calibration error",
      "The probability's",
      "The share's Brier score",
      "The probability's",
      '`expected`, for one fold alone',
      'Values in range',
    ],
  );
  const all = { expected: [] as number[], calibration: [] as number[], coverage: [] as number[], gain: [] as number[] };
  for (const [name, blocks] of Object.entries(GRIDS)) {
    const scores = labels.map(([, rows]) => scoreLabels(rows, blocks));
    const coverages = values.map(([, rows]) => coverageOf(rows, blocks));
    const column = (at: number) => scores.map((score) => score[at]);
    const cells = scores[0].map(
      (_, at) => points(mean(column(at))) + (at === 1 || at === 3 ? ` (${points(Math.max(...column(at)))})` : ''),
    );
    printRow(
      name,
      ...cells,
      `${points(mean(coverages))} (${points(Math.min(...coverages))} to ${points(Math.max(...coverages))})`,
    );
    all.gain.push(...scores.map((score) => score[4] - score[5]));
    if (blocks === 0) continue;
    all.expected.push(...column(1));
    all.calibration.push(...column(3));
    all.coverage.push(...coverages);
  }
  const atMost = (work: string, most: number, share: number): Target => ({
    work,
    target: `≤ ${most} points`,
    figure: points(share),
    met: 100 * share <= most,
  });
  const better = all.gain.filter((gain) => gain > 0).length;
  printTargets([
    atMost('`expected` beside what held-out blocks get', 3, mean(all.expected)),
    atMost('Calibration error on held-out blocks', 5, mean(all.calibration)),
    {
      work: "A better Brier score than the share's",
      target: 'Everywhere',
      figure: `${better} of ${all.gain.length}`,
      met: better === all.gain.length,
    },
    {
      work: 'Values in range on held-out blocks',
      target: '87% to 93%',
      figure: `${points(mean(all.coverage))}%`,
      met: Math.abs(mean(all.coverage) - 0.9) <= 0.03,
    },
  ]);
}
