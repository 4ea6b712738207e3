import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { linkSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { CITIES, COMMAND, nearmost, spawnNode } from '../support/cli.ts';
import { tempDirectory, tempFile } from '../support/files.ts';

const places = () => tempFile('places.csv', 'id,lat,lon,zone,depth\n007,0,0,NA,10\nb,0,1,,\nc,0,-2,west,40\n');
const QUERIES = 'name,Latitude,Longitude\na,0,0.9\nb,,\n=c,0,-2\nd,50,50\n';
const lines = (text) => text.trimEnd().split('\n');

test('classify writes every row, in order, with a note where it has no label', async () => {
  const args = ['classify', places(), '-', '--label', 'zone', '-k', '1', '--max-distance', '100mi'];
  const { code, stdout, stderr } = await nearmost(args, { input: QUERIES });
  expect(code).toBe(0);
  expect(lines(stdout)).toEqual([
    'name,Latitude,Longitude,knn_label,knn_confidence,knn_distance,knn_note',
    'a,0,0.9,NA,1,100075.572,',
    expect.stringMatching(/^b,,,,,,.+/),
    "'=c,0,-2,west,1,0,",
    'd,50,50,,,,no place within the maximum distance',
  ]);
  expect(stderr).toMatch(/line 3/);
  expect(stderr).toMatch(/1 cell that a spreadsheet/);
});

test('an earlier output can be labeled again, and keeps its cells', async () => {
  const input = 'lat,lon,knn_label\n0,0,old\n';
  const { stdout } = await nearmost(['classify', places(), '-', '--label', 'zone', '-k', '1'], { input });
  expect(stdout).toBe('lat,lon,knn_label,knn_label_2,knn_confidence_2,knn_distance_2,knn_note_2\n0,0,old,NA,1,0,\n');
});

test('estimate writes GeoJSON, from columns that only an option names', async () => {
  const args = ['estimate', places(), '-', '--value', 'depth', '--format', 'geojson'];
  const named = ['--query-lat-column', 'p', '--query-lon-column', 'q'];
  const { stdout } = await nearmost([...args, ...named], { input: 'q,p\n-1,0\n-1,0\n,0\n' });
  expect(JSON.parse(stdout).features).toMatchObject([
    { geometry: { type: 'Point', coordinates: [-1, 0] }, properties: { q: -1, knn_value: 25 } },
    {},
    { geometry: null, properties: { q: null, knn_value: null } },
  ]);
});

test('nearest joins a row for each pair', async () => {
  const args = ['nearest', places(), '-', '-k', '2', '--format', 'json'];
  const { stdout } = await nearmost(args, { input: 'lat,lon\n0,-0.1\n' });
  expect(JSON.parse(stdout)).toMatchObject([
    { lon: -0.1, knn_rank: 1, knn_id: '007', knn_distance: 11119.508, place_zone: 'NA', place_depth: 10 },
    { lon: -0.1, knn_rank: 2, knn_id: 'b', place_zone: null },
  ]);
});

test('vectors keep every digit of a distance, and are matched by name', async () => {
  const args = [
    'classify',
    tempFile('v.csv', 'a,b,kind\n0,0,x\n5,1,y\n'),
    '--label',
    'kind',
    '--features',
    'a,b',
    '-k',
    '1',
  ];
  expect((await nearmost([...args, '--vector', '-1,1'])).stdout).toContain(`,x,1,false,${Math.SQRT2},`);
  expect((await nearmost([...args, '-'], { input: 'b,a\n1,5\n' })).stdout).toContain('\n1,5,y,1,0,\n');
  expect(await nearmost([...args, '--vector', '1,2,3'])).toMatchObject({ code: 2, stdout: '' });
  expect(await nearmost([...args, '--vector', '1,2', '--max-distance', '5km'])).toMatchObject({ code: 2 });
});

test('-o refuses an input under any name, and an unknown extension', async () => {
  const path = places();
  const [soft, hard, unknown] = ['soft.csv', 'hard.csv', 'out.ods'].map((name) => join(dirname(path), name));
  symlinkSync(path, soft);
  linkSync(path, hard);
  for (const output of [path, soft, hard, unknown]) {
    expect(await nearmost(['nearest', path, '--lat', '0', '--lon', '-1', '-o', output])).toMatchObject({ code: 2 });
  }
});

test('a failed job leaves the old output alone', async () => {
  const output = tempFile('out.csv', 'old');
  const args = ['classify', places(), '-', '--label', 'zone', '-o', output];
  expect(await nearmost([...args, '--strict'], { input: QUERIES })).toMatchObject({ code: 1 });
  expect(await nearmost(args, { input: 'lat,lon\n1,1\nx,1\ny,1\nz,1\n' })).toMatchObject({ code: 1 });
  expect(readFileSync(output, 'utf8')).toBe('old');
  expect(readdirSync(dirname(output))).toEqual(['out.csv']);
});

test('Ctrl-C leaves no file', async () => {
  const folder = tempDirectory();
  const child = spawn(process.execPath, [COMMAND, 'nearest', places(), '-', '-o', join(folder, 'out.csv')]);
  // The input stays open, so the command waits with part of its output written.
  child.stdin.on('error', () => {}).write(`lat,lon\n${'0.125,0.125\n'.repeat(200_000)}`);
  const written = () => readdirSync(folder).map((name) => statSync(join(folder, name)).size > 0);
  await vi.waitFor(() => expect(written()).toEqual([true]), 20_000);
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([null, 'SIGINT']);
  expect(readdirSync(folder)).toEqual([]);
});

test('a closed pipe ends the command quietly', async () => {
  const { child, finished } = spawnNode([COMMAND, 'nearest', CITIES, CITIES]);
  child.stdout.once('data', () => child.stdout.destroy());
  const { code, stderr } = await finished;
  expect(code).toBe(0);
  expect(stderr).not.toMatch(/error|EPIPE/i);
});
