import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { quote } from '../../src/cli/command-line.ts';
import { COMMAND, nearmost } from '../support/cli.ts';
import { tempDirectory } from '../support/files.ts';

// Three pairs on the equator, 111 km apart. A pair's rows are 111 m apart and agree; neighboring pairs disagree.
const PLACES =
  'lat,lon,zone,site,depth\n0,0,007,a,10\n0,0.001,007,a,12\n0,1,NA,b,20\n0,1.001,NA,b,22\n0,2.5,007,c,30\n0,2.501,007,c,32\n0,9,,d,\n';

function folder(files = {}) {
  const cwd = tempDirectory();
  for (const [name, content] of Object.entries({ 'places.csv': PLACES, ...files }))
    writeFileSync(join(cwd, name), content);
  const run = (...args) => nearmost(['evaluate', ...args], { cwd });
  const json = async (...args) => {
    const { stdout, stderr, code } = await run(...args, '--format', 'json');
    expect(code, stderr).toBe(0);
    return { ...JSON.parse(stdout), stderr };
  };
  return { cwd, run, json };
}
const ZONE = ['places.csv', '--label', 'zone'];

test.each([
  [[], 'leave-one-out', 6, 1],
  [['--buffer', '1km'], 'buffer', 6, 0],
  [['--group', 'site'], 'group', 6, 0],
  [['--max-distance', '1m'], 'leave-one-out', 6, 0],
  [['--filter', "site <> 'b'", '--group', 'site'], 'group', 4, 1],
])('scores with %j', async (args, scheme, rows, accuracy) => {
  const found = await folder().json(...ZONE, '-k', '1', ...args);
  expect(found).toMatchObject({
    scheme,
    rows,
    best: { k: 1, weights: 'uniform', accuracy },
    baseline: { label: '007' },
  });
  for (const byRow of ['predictions', 'nearest', 'suspects']) expect(found).not.toHaveProperty(byRow);
});

test('values get RMSE and MAE, and a command that estimates', async () => {
  const found = await folder().json('places.csv', '--value', 'depth', '-k', '1');
  expect(found).toMatchObject({ best: { rmse: 2, mae: 2 }, baseline: { value: 21 } });
  expect(found.command).toBe('nearmost estimate places.csv QUERIES --value depth -k 1');
  expect(found).not.toHaveProperty('errors');
});

test.each([
  ['2..4', [2, 3, 4]],
  ['2-4', [2, 3, 4]],
  ['5,1,3,1..2', [1, 2, 3, 5]],
])('-k %s, as CSV in a pipe', async (text, ks) => {
  const { stdout, stderr } = await folder().run(...ZONE, '-k', text);
  const [header, ...rows] = stdout.trimEnd().split('\n');
  expect(header).toMatch(/^k,weights,accuracy,.*,best$/);
  expect(rows.map((row) => Number.parseInt(row, 10))).toEqual(ks.flatMap((k) => [k, k, k]));
  expect(rows.filter((row) => row.endsWith(',true'))).toHaveLength(1);
  expect(stderr).toContain('nearmost classify');
});

test('a test file has its own layout, and its own options in any advice', async () => {
  const { run, json } = folder({
    'test.csv': 'zone;p;q\n007;0.1;0\nNA;1.1;0\nnew;2;0\n;3;0\n',
    'other.csv': 'lat,lon,truth\n0,1,NA\n',
  });
  expect((await run(...ZONE, '--test', 'test.csv')).stderr).toContain('--test-lat-column');
  const layout = ['--test-lat-column', 'q', '--test-lon-column', 'p'];
  const found = await json('places.csv', '--label', '3', '-k', '1', '--test', 'test.csv', ...layout);
  expect(found).toMatchObject({ scheme: 'test', target: 'zone', rows: 3, best: { accuracy: 2 / 3 } });
  expect((await run(...ZONE, '--test', 'other.csv')).stderr).toContain('--test-column');
  expect((await json(...ZONE, '--test', 'other.csv', '--test-column', 'truth')).best.accuracy).toBe(1);
});

test('the table says when the queries lie farther off than the scored rows did', async () => {
  const { run } = folder({ 'far.csv': 'lat,lon\n3,0\n4,1\n', 'near.csv': 'lat,lon\n0,0.0005\n' });
  const text = async (queries) =>
    (await run(...ZONE, '--queries', queries, '--format', 'table')).stdout.replace(/\s+/g, ' ');
  const far = await text('far.csv');
  expect(far).toContain('earned at shorter range');
  expect(far).toContain('50.0% of the queries lie far beyond');
  expect(await text('near.csv')).not.toMatch(/shorter range|far beyond/);
});

test('the command that it prints runs in a shell, with the same reading and voting options', async () => {
  const { cwd, json } = folder({ "-it's $HOME.csv": PLACES.replace('zone', 'my zone'), 'q.csv': '0,1.2\n' });
  const { command } = await json(
    ...[
      "./-it's $HOME.csv",
      '--label',
      'my zone',
      '--filter',
      "site <> 'b'",
      '--buffer',
      '1m',
      '--min-confidence',
      '0.6',
    ],
    ...['--queries', 'q.csv', '--no-query-header', '--query-lat-column', '1', '--query-lon-column', '2'],
  );
  expect(command).toContain('--min-confidence 0.6');
  const script = `nearmost() { ${quote(process.execPath)} ${quote(COMMAND)} "$@"; }; ${command}`;
  expect(execFileSync('sh', ['-c', script], { cwd, encoding: 'utf8', stdio: 'pipe' })).toContain('0,1.2,007,');
});

test('a feature that drowns the others is pointed out, until they are scaled', async () => {
  const rows = Array.from({ length: 20 }, (_, i) => `${i % 2},${i * 1000},${i % 2 ? 'odd' : 'even'}`);
  const { json } = folder({ 'v.csv': `a,b,kind\n${rows.join('\n')}\n` });
  const args = ['v.csv', '--label', 'kind', '--features', 'a,b', '-k', '1'];
  const [raw, scaled] = await Promise.all([json(...args), json(...args, '--scale', 'minmax')]);
  expect([raw.best.accuracy, scaled.best.accuracy]).toEqual([0, 1]);
  expect([raw, scaled].map(({ stderr }) => stderr.includes('drowns'))).toEqual([true, false]);
});

test('the report is written whole, and a failed run leaves the old one', async () => {
  const { cwd, run } = folder();
  expect((await run(...ZONE, '--report', 'out.html')).code).toBe(0);
  const page = readFileSync(join(cwd, 'out.html'), 'utf8');
  expect(page).toMatch(/^<!doctype html>/i);
  expect((await run('places.csv', '--label', 'none', '--report', 'out.html')).code).toBe(2);
  expect(readFileSync(join(cwd, 'out.html'), 'utf8')).toBe(page);
  expect(readdirSync(cwd).sort()).toEqual(['out.html', 'places.csv']);
});

test.each([
  [['-k', '0'], 'whole numbers'],
  [['-k', '5..1'], 'rising range'],
  [['-k', '1..999999999'], 'at most 1000'],
  [['--value', 'depth'], 'cannot be used with'],
  [['--buffer', '2km', '--max-distance', '1km'], 'leaves no neighbor'],
  [['--features', 'lat,lon', '--buffer', '2km'], 'no unit'],
  [['--test-sheet', '2'], 'Name it with --test'],
  [['--report', './places.csv'], 'same file as the input'],
  [['--predictions', './places.csv'], 'same file as the input'],
  [['--predictions', 'a.json', '-o', 'a.json'], 'a file of its own'],
  [['--predictions', '-'], 'a file of its own'],
  [['--predictions', 'a.gpkg'], 'End it in one of .csv'],
  [['--features', 'lat,lon', '--predictions', 'a.geojson', '-o', 'a.json'], 'GeoJSON needs a place'],
  [['--report', 'a.json', '-o', 'a.json'], 'a file of its own'],
])('refuses %j', async (args, message) => {
  const { cwd, run } = folder();
  expect(await run(...ZONE, ...args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
  expect([readFileSync(join(cwd, 'places.csv'), 'utf8'), existsSync(join(cwd, 'a.json'))]).toEqual([PLACES, false]);
});

test('the note on a guessed encoding names the option of that file', async () => {
  const { cwd, run } = folder({ 'q.csv': Buffer.from('lat,lon,zone\n0,0,Café de la Fête à Orléans\n', 'latin1') });
  const notes = await Promise.all([
    nearmost(['classify', ...ZONE, 'q.csv'], { cwd }),
    run(...ZONE, '--queries', 'q.csv'),
    run(...ZONE, '--test', 'q.csv'),
  ]);
  expect(notes.map(({ stderr }) => /--\S*encoding/.exec(stderr)?.[0])).toEqual([
    '--query-encoding',
    '--query-encoding',
    '--test-encoding',
  ]);
});
