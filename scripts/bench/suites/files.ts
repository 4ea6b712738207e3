// Whole processes, from start to exit, on every core.
import { execFileSync } from 'node:child_process';
import { createReadStream, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { findPython, peerSource, scratchFolder } from '../peers.ts';
import { contender, NEARMOST, quietly, ROWS, writeQueries } from '../processes.ts';
import { figure, printTargets, speedup, startTable, type Target, times } from '../report.ts';
import { race } from '../timing.ts';

const ROOT = join(import.meta.dirname, '../../..');
const PLACES = join(ROOT, 'data/cities.csv');
const WORKBOOK_ROWS = 100_000;
const MOST_MEGABYTES = 400;
/** How many times as long as CSV another format may take. */
const MOST_BESIDE_CSV = 2;
/** How many times as long as the plain job one with --uncertainty may take. */
const MOST_BESIDE_PLAIN = 2;

/** Places on one spot may come in either order from SciPy, so a few votes may differ. Distances may not. */
async function compareOutputs(ours: string, theirs: string, rows: number): Promise<void> {
  const [a, b] = [ours, theirs].map((path) => createInterface(createReadStream(path))[Symbol.asyncIterator]());
  await Promise.all([a.next(), b.next()]);
  let otherLabels = 0;
  for (let row = 0; row < rows; row++) {
    const [x, y] = [(await a.next()).value?.split(','), (await b.next()).value?.split(',')];
    if (!x || !y) throw new Error(`Only ${row} of ${rows} rows came out.`);
    if (x[0] !== y[0] || !(Math.abs(+x[5] - +y[5]) < 0.002)) throw new Error(`${x} differs from ${y}.`);
    if (x[3] !== y[3]) otherLabels++;
  }
  if (!(await a.next()).done || !(await b.next()).done) throw new Error(`More than ${rows} rows came out.`);
  if (otherLabels > rows / 10_000) throw new Error(`${otherLabels} labels differ from SciPy's.`);
}

export async function run(): Promise<void> {
  const python = findPython('polars', 'scipy', 'pandas', 'pyarrow', 'openpyxl');
  const folder = scratchFolder();
  const at = (name: string) => join(folder, name);
  const classify = (queries: string, output = 'ours.csv') => [
    ...NEARMOST,
    ...['classify', PLACES, queries, '--label', 'country', '-o', at(output)],
  ];

  const printRow = startTable('Classifying by the 5 nearest cities, to CSV:', ['Job', 'Seconds', 'Peak MB']);
  const report = (job: string, milliseconds: number, megabytes: number) =>
    printRow(job, figure(milliseconds / 1000), figure(megabytes));
  const targets: Target[] = [];

  async function raceWithPeer(queries: string, millions: number): Promise<void> {
    const [ourOutput, theirOutput] = [at('ours.csv'), at('theirs.csv')];
    const ours = contender(classify(queries), ourOutput);
    const theirs = contender([python, peerSource('polars_scipy.py'), PLACES, queries, theirOutput], theirOutput);
    const check = () => compareOutputs(ourOutput, theirOutput, millions * ROWS);
    const [ourTime, theirTime] = await race([ours, theirs], { budget: 15_000, check });
    report(`${millions}M CSV rows`, ourTime, ours.megabytes);
    report(`${millions}M CSV rows, Polars + SciPy`, theirTime, theirs.megabytes);
    targets.push(speedup(`${millions}M CSV rows, beside Polars + SciPy`, 2, theirTime / ourTime), {
      work: `Memory, ${millions}M rows`,
      target: `< ${MOST_MEGABYTES} MB`,
      figure: `${figure(ours.megabytes)} MB`,
      met: ours.megabytes < MOST_MEGABYTES,
    });
  }

  const queries = writeQueries(at('million.csv'), 1);
  await raceWithPeer(queries, 1);
  await raceWithPeer(writeQueries(at('ten-million.csv'), 10), 10);

  const estimate = [...NEARMOST, 'estimate', PLACES, queries, '--value', 'population', '-o', at('ours.csv')];
  for (const [name, plain] of Object.entries({ classify: classify(queries), estimate })) {
    const both = [plain, [...plain, '--uncertainty']].map((command) => contender(command, at('ours.csv')));
    const [plainTime, time] = await race(both, { budget: 10_000, check() {} });
    const job = `1M CSV rows, \`${name} --uncertainty\``;
    report(job, time, both[1].megabytes);
    const ratio = time / plainTime;
    const target = `≤ ${MOST_BESIDE_PLAIN}×`;
    targets.push({ work: `${job}, time beside plain`, target, figure: times(ratio), met: ratio <= MOST_BESIDE_PLAIN });
  }

  const resaved = ['csv.gz', 'json', 'ndjson', 'parquet', 'xlsx'];
  execFileSync(python, [peerSource('resave.py'), queries, String(WORKBOOK_ROWS), ...resaved], quietly);
  const [node, main, ...toGeoJson] = classify(queries, 'million.geojson');
  execFileSync(node, [main, ...toGeoJson], quietly);
  const formats = ['csv', 'csv.gz', 'ndjson', 'json', 'geojson', 'parquet'];
  const readers = formats.map((format) => contender(classify(at(`million.${format}`)), at('ours.csv')));
  const [csvTime, ...otherTimes] = await race(readers, { budget: 20_000, check() {} });
  for (const [i, time] of otherTimes.entries()) {
    const job = `1M rows of .${formats[i + 1]}`;
    report(job, time, readers[i + 1].megabytes);
    const ratio = time / csvTime;
    const target = `≤ ${MOST_BESIDE_CSV}×`;
    targets.push({ work: `${job}, time beside CSV`, target, figure: times(ratio), met: ratio <= MOST_BESIDE_CSV });
  }
  const workbook = contender(classify(at('million.xlsx')), at('ours.csv'));
  report('100k rows of .xlsx', workbook(), workbook.megabytes);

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

  printTargets(targets);
}
