import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { seeded } from '../../src/core/random.ts';
import { evaluate, GeoIndex, KnnClassifier, KnnRegressor } from '../../src/index.ts';
import { nearmost } from '../support/cli.ts';
import { tempDirectory } from '../support/files.ts';

// Four stripes from west to east, over a slope. The row at SLIP has the label and the height of another.
const SLIP = 7;
const random = seeded(3);
const rows = Array.from({ length: 400 }, (_, row) => {
  const [lat, lon] = row === SLIP ? [0.5, 0.1] : [random(), random()].map((degrees) => +degrees.toFixed(5));
  const east = row === SLIP ? 0.9 : lon;
  return {
    name: `00${row}`,
    lat,
    lon,
    zone: 'abcd'[Math.floor(4 * east)],
    height: Math.round(1000 * east + 50 * random()),
  };
});
const queries = Array.from({ length: 60 }, (_, row) => ({ lat: 1.05 + row / 600, lon: row / 60 }));
const index = GeoIndex.from(rows);
const zones = rows.map(({ zone }) => zone);
const heights = rows.map(({ height }) => height);

const toCsv = (records) => `${[Object.keys(records[0]), ...records.map(Object.values)].join('\n')}\n`;
function fromCsv(text) {
  const [names, ...lines] = text
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(','));
  return lines.map((cells) => Object.fromEntries(cells.map((cell, at) => [names[at], cell])));
}

function folder(files = {}) {
  const cwd = tempDirectory();
  for (const [name, records] of Object.entries({ 'p.csv': rows, 'q.csv': queries, ...files }))
    writeFileSync(join(cwd, name), toCsv(records));
  async function run(line: string, input?: string) {
    const { stdout, stderr, code } = await nearmost(line.split(' '), { cwd, input });
    expect(code, stderr).toBe(0);
    return stdout;
  }
  const json = async (line: string) => JSON.parse(await run(`${line} --format json`));
  return { cwd, run, json, read: (name) => readFileSync(join(cwd, name), 'utf8') };
}

test('the probability is that of the library, for a file and for one point', async () => {
  const { json } = folder();
  const model = new KnnClassifier(index, zones, { uncertainty: true });
  const found = await json('classify p.csv q.csv --label zone --uncertainty');
  for (const [row, query] of queries.entries())
    expect(found[row].knn_probability).toBeCloseTo(model.predict(query).probability as number, 3);
  const [one] = await json('classify p.csv --lat 1.05 --lon 0 --label zone --uncertainty --prefix z_');
  expect(one.z_probability).toBe(found[0].knn_probability);
});

test('the range is that of the library, and a row with no answer has none', async () => {
  const found = await folder().json('estimate p.csv q.csv --value height --uncertainty --within 12km');
  const model = new KnnRegressor(index, heights, { uncertainty: true, within: 12_000 });
  for (const [row, query] of queries.entries()) {
    const { low, high } = model.predict(query);
    const near = (end) => (end === null ? null : expect.closeTo(end, 0));
    expect(found[row]).toMatchObject({ knn_low: near(low), knn_high: near(high) });
  }
  expect(new Set(found.map(({ knn_low }) => knn_low === null)).size).toBe(2);
});

test('a query that is a line gets a note in place of a probability', async () => {
  const mixed = ['POINT(0.1 0.1)', 'POINT(0.2 0.1)', '"LINESTRING(0 0,1 1)"'].map((wkt) => ({ wkt }));
  const found = await folder({ 'mixed.csv': mixed }).json('classify p.csv mixed.csv --label zone --uncertainty');
  expect(found[2]).toMatchObject({ knn_probability: null, knn_note: expect.stringContaining('for points only') });
});

test('workers give the probabilities that one thread does', async () => {
  const many = Array.from({ length: 120_000 }, () => ({ lat: random(), lon: random() }));
  const { run } = folder({ 'many.csv': many });
  const [one, two] = await Promise.all(
    [1, 2].map((threads) => run(`classify p.csv many.csv --label zone --uncertainty --threads ${threads}`)),
  );
  expect(one === two).toBe(true);
});

test('the recommended command has --uncertainty only where it works', async () => {
  const { json, run } = folder({ 'few.csv': rows.slice(0, 29) });
  const commandOf = async (line) => (await json(`evaluate ${line} --label zone --queries q.csv`)).command;
  const command = await commandOf('p.csv');
  expect(await run(command.replace('nearmost ', ''))).toContain('knn_probability');
  expect(await commandOf('few.csv')).not.toContain('--uncertainty');
  expect((await json('evaluate p.csv --label zone --max-distance 500m')).command).not.toContain('--uncertainty');
});

test('with queries, the verdict, the table and the rows give the expected score', async () => {
  const { json, run } = folder();
  const line = 'evaluate p.csv --label zone --queries q.csv';
  const { queries: found, best, verdict } = await json(line);
  const { accuracy, k } = found.expected;
  const percent = `${(100 * accuracy).toFixed(1)}%`;
  expect(accuracy).toBeLessThan(best.accuracy);
  expect(verdict[0]).toBe(`Expect about ${percent} of the queries to get the right label.`);
  expect(fromCsv(await run(line)).find((row) => row.best === 'true')).toMatchObject({
    k: `${k}`,
    accuracy: `${accuracy}`,
  });
  expect(await run(`${line} --format table`)).toMatch(new RegExp(`^ *${k} +\\S+ +${percent} .*← best`, 'm'));
});

test('a label that is never right is among the most missed, with too few rows to judge', async () => {
  const mixed = rows.map((row, at) => ({ ...row, zone: at === 0 ? 'rare' : `z${at % 8}` }));
  const table = await folder({ 'mixed.csv': mixed }).run('evaluate mixed.csv --label zone --format table');
  expect(table).toMatch(/^rare +1 +1 +0\.0% .*too few rows to judge/m);
});

test('predictions keep the cells of each scored row, and rank a slip first', async () => {
  const { run, read } = folder();
  await run("evaluate - --label zone -k 3 --filter zone<>'b' --predictions out.csv", toCsv(rows));
  const found = fromCsv(read('out.csv'));
  expect(found.map(({ name }) => name)).toEqual(rows.filter(({ zone }) => zone !== 'b').map(({ name }) => name));
  expect(found.map((row) => +row.knn_suspect).sort((a, b) => a - b)).toEqual(found.map((_, at) => at + 1));
  expect(found.find((row) => row.knn_suspect === '1')).toEqual({
    ...fromCsv(toCsv([rows[SLIP]]))[0],
    knn_label: 'a',
    knn_correct: 'false',
    knn_distance: `${+index.nearest(rows[SLIP], { k: 2 })[1].distance.toFixed(3)}`,
    knn_suspect: '1',
  });
});

test('predictions of values are for the rows of a test file, on the map or as vectors', async () => {
  const { run, read } = folder({
    'line.csv': [0, 1, 2].map((lon) => ({ lat: 0, lon, height: 12 + lon })),
    't.csv': [12.1, '', 99].map((height, lon) => ({ site: `s${lon}`, lat: 0, lon, height })),
  });
  const line = 'evaluate line.csv --value height -k 1 --test t.csv --predictions';
  await run(`${line} out.geojson`);
  const properties = [
    { site: 's0', knn_value: 12, knn_error: -0.1, knn_distance: 0, knn_suspect: 2 },
    { site: 's2', knn_value: 14, knn_error: -85, knn_distance: 0, knn_suspect: 1 },
  ];
  expect(JSON.parse(read('out.geojson')).features).toMatchObject(
    properties.map((properties, at) => ({ properties, geometry: { coordinates: [2 * at, 0] } })),
  );
  await run(`${line} out.json --features lat,lon`);
  expect(JSON.parse(read('out.json'))).toMatchObject(properties.map((own, at) => ({ ...own, lat: 0, lon: 2 * at })));
});

test('promises are checked, and a vote on labels that are noise is shown to promise too much', () => {
  const noise = rows.map(() => 'ab'[Math.floor(2 * random())]);
  const { calibration } = evaluate(index, noise, { k: 1, calibration: true });
  expect(calibration?.confidence.bins).toEqual([
    { trials: calibration?.trials, promised: expect.closeTo(1), actual: expect.closeTo(0.5, 0.8) },
  ]);
  expect(calibration?.probability.error).toBeLessThan(0.15);
  expect(evaluate(index, { values: heights }, { calibration: true }).calibration?.held).toBeCloseTo(0.9, 1);
  const few = GeoIndex.from(rows.slice(0, 9));
  expect(evaluate(few, zones.slice(0, 9), { calibration: true }).calibration).toBeNull();
});
