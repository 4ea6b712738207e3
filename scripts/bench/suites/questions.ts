// The command's other questions beside its plain search, as whole processes on every core.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findPython, peerSource, scratchFolder } from '../peers.ts';
import { contender, NEARMOST, ROWS, writeQueries } from '../processes.ts';
import { figure, printTargets, speedup, startTable, type Target, times } from '../report.ts';
import { race } from '../timing.ts';
import { cities, scatter } from '../workloads.ts';

const PLACES = 200_000;
const GROUPS = [5, 50_000];
const RADII = [1000, 10_000, 100_000];
/** How many times as long as the plain search an answer may take. */
const MOST_BESIDE_PLAIN = 3;
const MOST_MEGABYTES = 500;
const WIDE_QUERIES = 10;

/** Points near cities, each in one group of each size. */
function writePoints(path: string, count: number, seed: number): string {
  const { lat, lon } = scatter(cities(), count, 0.1, seed);
  const line = (north: number, i: number) =>
    [i, north.toFixed(6), lon[i].toFixed(6), ...GROUPS.map((size) => `g${i % size}`)].join();
  writeFileSync(path, [`id,lat,lon,${GROUPS.map((size) => `of${size}`)}`, ...Array.from(lat, line), ''].join('\n'));
  return path;
}

const linesOf = (path: string) => readFileSync(path, 'latin1').trimEnd().split('\n').slice(1);

function compareCounts(ours: string, theirs: string): void {
  const [a, b] = [ours, theirs].map((path) => linesOf(path).map((line) => line.split(',')[3]));
  const row = a.length === b.length ? a.findIndex((count, at) => count !== b[at]) : 0;
  if (row >= 0) throw new Error(`Row ${row + 1} has a count of ${a[row]}, and ${b[row]} by SciPy.`);
}

export async function run(): Promise<void> {
  const python = findPython('polars', 'scipy');
  const folder = scratchFolder();
  const at = (name: string) => join(folder, name);
  const output = at('ours.csv');
  const nearmost = (...args: string[]) => contender([...NEARMOST, ...args, '-o', output], output);
  const places = writePoints(at('places.csv'), PLACES, 1);
  const queries = writePoints(at('queries.csv'), ROWS, 2);
  const targets: Target[] = [];
  const printRow = startTable(`Among ${figure(PLACES)} places, to CSV:`, ['Job', 'Seconds', 'Peak MB']);
  const report = (job: string, milliseconds: number, { megabytes }: { megabytes: number }) =>
    printRow(job, figure(milliseconds / 1000), figure(megabytes));

  /** The plain search comes first, and each of the others writes as many pairs. */
  async function raceWithPlain(pairs: number, jobs: Record<string, string[]>): Promise<void> {
    const measures = Object.values(jobs).map((args) => nearmost('nearest', places, ...args, '-k', '1'));
    for (const [i, measure] of measures.entries()) {
      measure();
      const { length } = linesOf(output).filter((line) => line.endsWith(','));
      if (length !== pairs) throw new Error(`${Object.keys(jobs)[i]} gave ${length} pairs, not ${pairs}.`);
    }
    const best = await race(measures, { budget: 10_000, check() {} });
    for (const [i, job] of Object.keys(jobs).entries()) {
      report(job, best[i], measures[i]);
      const ratio = best[i] / best[0];
      const target = { target: `≤ ${MOST_BESIDE_PLAIN}×`, figure: times(ratio), met: ratio <= MOST_BESIDE_PLAIN };
      if (i > 0) targets.push({ work: `${job}, time beside the plain search`, ...target });
    }
  }

  await raceWithPlain(PLACES, { '`nearest`, the places as queries': [places], '`--self`': ['--self'] });
  const grouped = GROUPS.flatMap((size) => [
    [`\`--per\`, ${figure(size)} groups`, [writePoints(at(`per${size}.csv`), ROWS / size, 2), '--per', `of${size}`]],
    [`\`= query.NAME\`, ${figure(size)} groups`, [queries, '--filter', `of${size} = query.of${size}`]],
  ]);
  await raceWithPlain(ROWS, { '`nearest`, 1M answers': [queries], ...Object.fromEntries(grouped) });

  const bare = writeQueries(at('million.csv'), 1);
  for (const metres of RADII) {
    const ours = nearmost('summarize', places, bare, '--within', String(metres));
    const script = [python, peerSource('polars_count.py'), places, bare, String(metres), at('theirs.csv')];
    const theirs = contender(script, at('theirs.csv'));
    const check = () => compareCounts(output, at('theirs.csv'));
    const [ourTime, theirTime] = await race([ours, theirs], { budget: 10_000, check });
    const job = `\`summarize --within ${metres / 1000}km\`, 1M rows`;
    report(job, ourTime, ours);
    report(`${job}, Polars + SciPy`, theirTime, theirs);
    targets.push(speedup(`${job}, beside Polars + SciPy`, 2, theirTime / ourTime));
  }

  const few = writePoints(at('few.csv'), WIDE_QUERIES, 3);
  const wide = contender([...NEARMOST, 'nearest', bare, few, '--within', '21000km']);
  const job = `${WIDE_QUERIES} radii that each hold 1M places`;
  report(job, wide(), wide);
  targets.push({
    work: `Memory, ${job}`,
    target: `< ${MOST_MEGABYTES} MB`,
    figure: `${figure(wide.megabytes)} MB`,
    met: wide.megabytes < MOST_MEGABYTES,
  });
  printTargets(targets);
}
