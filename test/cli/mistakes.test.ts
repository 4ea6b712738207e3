// Slips that would give a plausible but wrong result.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { GeoIndex, KnnClassifier } from '../../src/index.ts';
import { place, startApi } from '../support/api.ts';
import { CITIES, nearmost } from '../support/cli.ts';
import { tempDirectory, tempFile } from '../support/files.ts';

const COLOGNE = 'lat,lon,zone,rent\n50.94,6.96,a,1\n50.93,6.94,a,2\n50.96,6.99,b,3\n50.9,7.01,b,4\n';
const SWAPPED = 'lat,lon,zone\n6.95,50.93,a\n7,50.91,b\n50.94,6.96,a\n';
const POINT = ['--lat', '50.9', '--lon', '7'];
const cologne = () => tempFile('places.csv', COLOGNE);
const wordsOf = (cure) => cure.replaceAll('"', '').split(' ');
const curesIn = (message) => [...message.matchAll(/give (--.*?)\.(?: |$)/gm)].map(([, cure]) => wordsOf(cure));

test.each([
  ['columns', SWAPPED],
  ['pairs', 'latlon\n"6.95, 50.93"\n'],
])('swapped %s are refused, and both cures work', async (_, input) => {
  const args = ['classify', cologne(), '-', '--label', 'zone', '--format', 'json'];
  const refused = await nearmost(args, { input });
  expect(refused).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('look swapped') });
  const distances = [];
  for (const cure of curesIn(refused.stderr)) {
    distances.push(JSON.parse((await nearmost([...args, ...cure], { input })).stdout)[0].knn_distance);
  }
  expect(distances.map((metres) => Math.round(metres / 100_000))).toEqual([0, 63]);
});

test.each(['--queries', '--test'])('evaluate %s refuses a swapped file', async (option) => {
  const args = ['evaluate', cologne(), '--label', 'zone', option, tempFile('other.csv', SWAPPED)];
  const { code, stderr } = await nearmost(args);
  expect(code).toBe(1);
  expect(await nearmost([...args, ...curesIn(stderr)[0]])).toMatchObject({ code: 0 });
});

test.each([
  [1, 'one place', 'lat,lon\n50.94,6.96\n', '6.95,50.93'],
  [1, 'a few cities', 'lat,lon\n52.52,13.4\n48.14,11.58\n53.55,9.99\n50.94,6.96\n', '8.68,50.11\n12.37,51.34'],
  [1, 'Cairo, where the two are close', 'lat,lon\n30.04,31.24\n30.1,31.3\n29.98,31.2\n', '31.25,30.05'],
  [1, 'the world, from New York', undefined, '-73.99,40.73'],
  [0, 'Cologne, from far away', COLOGNE, '2.04,45.34\n-1.29,36.82\n35.68,139.69'],
  [0, 'Cologne, from where a swap only comes closer', COLOGNE, '5,52'],
  [0, 'Cologne, with one swapped row in three', COLOGNE, '6.95,50.93\n50.9,7\n50.95,6.9'],
  [0, 'the world, from Somalia and the Arabian Sea', undefined, '8,48\n11,59.9\n13,55.6'],
])('exits %i against %s', async (code, _, places, rows) => {
  const args = ['nearest', places ? tempFile('places.csv', places) : CITIES, '-'];
  const result = await nearmost(args, { input: `lat,lon\n${rows}\n` });
  expect([result.code, result.stderr.includes('look swapped')]).toEqual([code, code === 1]);
});

test.each(['classify/file?label=zone', 'estimate/file?value=rent'])('%s refuses a swapped upload', async (route) => {
  const { call } = await startApi();
  const send = (method, path, body) =>
    call(method, `/collections/c/${path}`, body, { 'content-type': 'application/octet-stream' });
  await send('PUT', 'file', COLOGNE);
  const refused = await send('POST', route, SWAPPED);
  expect(refused.status).toBe(400);
  expect(refused.body.detail).toContain('give latColumn=lon&lonColumn=lat');
  expect((await send('POST', `${route}&latColumn=lon&lonColumn=lat`, SWAPPED)).status).toBe(200);
});

test('rows that vote for themselves get a note, with a command that works', async () => {
  const text = COLOGNE.replace('lat,lon', 'p,q');
  const path = tempFile('places.csv', text);
  const options = ['--label', 'zone', '--lat-column', 'p', '--lon-column', 'q', '--weights', 'distance', '--ties'];
  const { stderr } = await nearmost(['classify', path, tempFile('copy.csv', text), ...options]);
  const [, cure] = /votes for itself.*run: nearmost (.*)/.exec(stderr);
  expect(await nearmost(wordsOf(cure))).toMatchObject({ code: 0, stdout: expect.stringContaining('accuracy') });
  const part = await nearmost(['classify', path, '-', ...options], { input: 'p,q\n50.94,6.96\n' });
  expect(part.stderr).not.toContain('itself');
});

test('also in another order', async () => {
  const [header, ...rows] = COLOGNE.trim().split('\n');
  const reversed = tempFile('reversed.csv', [header, ...rows.reverse()].join('\n'));
  expect((await nearmost(['classify', cologne(), reversed, '--label', 'zone'])).stderr).toContain('votes for itself');
});

test('so do estimate, nearest and a test file', async () => {
  const path = cologne();
  expect((await nearmost(['estimate', path, path, '--value', 'rent'])).stderr).toMatch(/itself.*--value rent/);
  expect((await nearmost(['nearest', path, path, '-k', '1'])).stderr).toMatch(/finds itself.*--self/);
  expect((await nearmost(['evaluate', path, '--label', 'zone', '--test', path])).stderr).toMatch(/Leave out --test/);
});

test.each([
  'classify f --label a --label b',
  'nearest f -k 1 -k2',
  'nearest f -o a.csv --output=b.csv',
  'evaluate f --label a --buffer 1 --buffer 2',
  'inspect f --header --no-header',
  'serve f --port 1 --port 2',
  'import f --collection a --collection b',
  'export --collection a --database postgres://u:secret@a/x --database postgres://u:secret@b/x',
])('%s is refused', async (line) => {
  const { code, stderr } = await nearmost(line.split(' '), { cwd: tempDirectory() });
  expect(code).toBe(2);
  expect(stderr).toMatch(/Give (it only once|only one of them)/);
  expect(stderr).not.toContain('secret');
});

test.each([
  [2, 'x.parquet', 'csv'],
  [2, 'x.CSV.GZ', 'csv'],
  [2, 'x.csv', 'tsv'],
  [2, 'x.geojson', 'json'],
  [0, 'x.json', 'geojson'],
  [0, 'x.jsonl', 'ndjson'],
  [0, 'x.txt', 'csv'],
])('exits %i for -o %s --format %s', async (code, name, format) => {
  const cwd = tempDirectory();
  const result = await nearmost(['nearest', cologne(), ...POINT, '-o', name, '--format', format], { cwd });
  expect([result.code, readdirSync(cwd)]).toEqual([code, code === 0 ? [name] : []]);
});

test.each(['export --collection a -o x.xlsx --format csv', 'evaluate f --label a --report x.pdf'])(
  '%s is refused',
  async (line) => {
    const result = await nearmost(line.split(' '), { cwd: tempDirectory() });
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('End the name in') });
  },
);

test('vectors make GeoJSON only where their rows have a geometry', async () => {
  const cwd = tempDirectory();
  const plain = tempFile('v.csv', 'x,y,kind\n1,2,a\n');
  const args = ['--features', 'x,y', '-o', 'out.geojson'];
  for (const start of [
    ['classify', plain, plain, '--label', 'kind'],
    ['classify', plain, '--vector', '1,2', '--label', 'kind'],
    ['nearest', plain, '--vector', '1,2'],
  ]) {
    const result = await nearmost([...start, ...args], { cwd });
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('Write CSV or JSON') });
    expect(readdirSync(cwd)).toEqual([]);
  }
  await nearmost(['nearest', plain, '-', ...args], { cwd, input: JSON.stringify(place('q', 5, 6, { x: 1, y: 2 })) });
  expect(JSON.parse(readFileSync(join(cwd, 'out.geojson'), 'utf8')).features[0].geometry.coordinates).toEqual([6, 5]);
});

test('an accent typed either way is one label, in the library, the command and the service', async () => {
  const labels = ['bar', 'cafe\u0301', 'caf\u00e9'];
  const points = labels.map((_, lon) => ({ lat: 0, lon }));
  const expected = { label: 'caf\u00e9', confidence: 2 / 3 };
  expect(new KnnClassifier(GeoIndex.from(points), labels).predict(points[0])).toMatchObject(expected);

  const features = labels.map((kind, lon) => place(`p${lon}`, 0, lon, { kind }));
  const args = 'classify - --label kind --lat 0 --lon 0 --format json'.split(' ');
  expect(JSON.parse((await nearmost(args, { input: JSON.stringify(features) })).stdout)[0].knn_label).toBe('caf\u00e9');

  const { fill, get } = await startApi();
  await fill('c', features, { label: 'kind' });
  expect(await get('/collections/c/classify?lat=0&lon=0')).toMatchObject(expected);
  expect(await get('/collections/c/classify?lat=0&lon=0&classWeights=balanced')).toMatchObject({ confidence: 0.5 });
});

test('labels that differ only in case are named', async () => {
  const path = tempFile('places.csv', 'lat,lon,zone\n0,0,north\n0,1,NORTH\n0,2,south\n');
  const other = tempFile('other.csv', 'lat,lon,zone\n0,0.5,South\n');
  for (const [args, named] of [
    [['classify', path, ...POINT], '"north" and "NORTH".'],
    [['classify', path, other], '"north" and "NORTH".'],
    [['evaluate', path, '--test', other], '"north" and "NORTH"; "south" and "South".'],
  ]) {
    expect((await nearmost([...args, '--label', 'zone'])).stderr).toContain(named);
  }
});
