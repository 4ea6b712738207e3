// Whole processes, from start to exit, on every core.
import { execFileSync } from 'node:child_process';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findPython, peerSource, scratchFolder } from '../peers.ts';
import { figure, printTargets, speedup, startTable } from '../report.ts';
import { race } from '../timing.ts';
import { cities, scatter } from '../workloads.ts';

const ROOT = join(import.meta.dirname, '../../..');
const NEARMOST = [process.execPath, join(ROOT, 'dist/cli/main.js')];
const PLACES = join(ROOT, 'data/cities.csv');
const ROWS = 1_000_000;
const WORKBOOK_ROWS = 100_000;
const MOST_MEGABYTES = 400;
const quietly = { encoding: 'utf8', stdio: 'pipe' } as const;

function writeQueries(path: string, millions: number): string {
  const centres = cities();
  writeFileSync(path, 'id,lat,lon\n');
  for (let part = 0; part < millions; part++) {
    const { lat, lon } = scatter(centres, ROWS, 0.1, 2 + part);
    const lines = Array.from(lat, (north, i) => `${part * ROWS + i + 1},${north.toFixed(6)},${lon[i].toFixed(6)}\n`);
    appendFileSync(path, lines.join(''));
  }
  return path;
}

/** Places on one spot may come in either order from SciPy, so a few votes may differ. Distances may not. */
function compareOutputs(ours: string, theirs: string): void {
  const [a, b] = [ours, theirs].map((path) => readFileSync(path, 'utf8').trimEnd().split('\n').slice(1));
  if (a.length !== ROWS || b.length !== ROWS) throw new Error(`${a.length} and ${b.length} rows came out.`);
  let otherLabels = 0;
  for (let row = 0; row < ROWS; row++) {
    const [x, y] = [a[row].split(','), b[row].split(',')];
    if (x[0] !== y[0] || !(Math.abs(+x[5] - +y[5]) < 0.002)) throw new Error(`${a[row]} differs from ${b[row]}.`);
    if (x[3] !== y[3]) otherLabels++;
  }
  if (otherLabels > ROWS / 10_000) throw new Error(`${otherLabels} labels differ from SciPy's.`);
}

export async function run(): Promise<void> {
  const python = findPython('pandas', 'scipy', 'pyarrow', 'openpyxl');
  const folder = scratchFolder();
  const at = (name: string) => join(folder, name);
  const classify = (queries: string, output = 'ours.csv') => [
    ...NEARMOST,
    ...['classify', PLACES, queries, '--label', 'country', '-o', at(output)],
  ];

  /** A contender that also keeps its highest peak of memory. */
  function contender(command: string[]) {
    const measure = () => {
      const [milliseconds, bytes] = execFileSync(python, [peerSource('peak_memory.py'), ...command], quietly).split(
        ' ',
      );
      measure.megabytes = Math.max(measure.megabytes, +bytes / 1e6);
      return +milliseconds;
    };
    measure.megabytes = 0;
    return measure;
  }

  const printRow = startTable('Classifying by the 5 nearest cities, to CSV:', ['Job', 'Seconds', 'Peak MB']);
  const report = (job: string, milliseconds: number, megabytes: number) =>
    printRow(job, figure(milliseconds / 1000), figure(megabytes));
  function timeOnce(job: string, command: string[]): number {
    const measure = contender(command);
    report(job, measure(), measure.megabytes);
    return measure.megabytes;
  }

  const queries = writeQueries(at('million.csv'), 1);
  const ours = contender(classify(queries));
  const theirs = contender([python, peerSource('pandas_scipy.py'), PLACES, queries, at('theirs.csv')]);
  const check = () => compareOutputs(at('ours.csv'), at('theirs.csv'));
  const [ourTime, theirTime] = await race([ours, theirs], { budget: 15_000, check });
  report('1M CSV rows', ourTime, ours.megabytes);
  report('1M CSV rows, pandas + SciPy', theirTime, theirs.megabytes);
  const largest = timeOnce('10M CSV rows', classify(writeQueries(at('ten-million.csv'), 10), 'ten.csv'));

  execFileSync(python, [peerSource('resave.py'), queries, String(WORKBOOK_ROWS)], quietly);
  const [node, main, ...toGeoJson] = classify(queries, 'million.geojson');
  execFileSync(node, [main, ...toGeoJson], quietly);
  for (const format of ['csv.gz', 'ndjson', 'json', 'geojson', 'parquet', 'xlsx']) {
    timeOnce(`${format === 'xlsx' ? '100k' : '1M'} rows of .${format}`, classify(at(`million.${format}`)));
  }

  writeFileSync(at('few.csv'), readFileSync(PLACES, 'utf8').split('\n').slice(0, 101).join('\n'));
  const onePoint = ['--label', 'country', '--lat', '48.85', '--lon', '2.35'];
  const small = Object.entries({
    'One point, 100 places': contender([...NEARMOST, 'classify', at('few.csv'), ...onePoint]),
    'One point, all the cities': contender([...NEARMOST, 'classify', PLACES, ...onePoint]),
    '`node -e 0`': contender([process.execPath, '-e', '0']),
  });
  const best = await race(
    small.map(([, measure]) => measure),
    { budget: 3000, check() {} },
  );
  for (const [i, [job, measure]] of small.entries()) report(job, best[i], measure.megabytes);

  const memory = (work: string, megabytes: number) => ({
    work,
    target: `< ${MOST_MEGABYTES} MB`,
    figure: `${figure(megabytes)} MB`,
    met: megabytes < MOST_MEGABYTES,
  });
  printTargets([
    speedup('1M CSV rows, beside pandas + SciPy', 2, theirTime / ourTime),
    memory('Memory, 1M rows', ours.megabytes),
    memory('Memory, 10M rows', largest),
  ]);
}
