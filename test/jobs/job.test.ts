import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { GeoIndex, KnnClassifier } from '../../src/index.ts';
import { findLayout } from '../../src/io/detect/find-layout.ts';
import { readDataset } from '../../src/io/load.ts';
import { openTable } from '../../src/io/read/open.ts';
import { Writer } from '../../src/io/write/writer.ts';
import { outputSpec } from '../../src/jobs/columns.ts';
import { runJob } from '../../src/jobs/job.ts';
import { findKey } from '../../src/jobs/keys.ts';
import { placeColumnsOf } from '../../src/jobs/place-columns.ts';
import { placesIn } from '../../src/jobs/places.ts';
import { prepare } from '../../src/jobs/prepare.ts';
import { JobThread, startThreadsFor } from '../../src/jobs/threads.ts';
import { tempFile } from '../support/files.ts';

const point = (i) => ({ lat: ((i * 7919) % 17000) / 100 - 85, lon: ((i * 104729) % 35999) / 100 - 180 });
const PLACES = Array.from({ length: 500 }, (_, i) => ({ ...point(i * 31 + 5), zone: i % 9 ? `z${i % 4}` : null }));
const isBad = (i) => i % 5000 === 4999;

async function run(asked, count, threads, options = {}, started = [], footer = []) {
  const placeLines = PLACES.map(({ lat, lon, zone }, i) => `${lat},${lon},${zone ?? ''},${i}`);
  const places = await readDataset(tempFile('places.csv', ['lat,lon,zone,depth', ...placeLines].join('\n')), options);
  const rows = Array.from(
    { length: count },
    (_, i) => `${isBad(i) ? 'x' : point(i).lat},${point(i).lon},${'p'.repeat(90)}`,
  );
  const queries = await openTable(tempFile('queries.csv', ['lat,lon,padding', ...rows, ...footer].join('\n')));
  const question = { ...asked, placeColumns: asked.kind === 'nearest' ? placeColumnsOf(places) : undefined };
  const { table } = await prepare(places, question, { key: findKey(places) });
  const parts = [];
  const faults = [];
  const sink = { write: async (bytes) => parts.push(bytes), commit() {} };
  const writer = new Writer({ ...outputSpec(question, queries), format: 'json' }, sink);
  const layout = findLayout(queries, options);
  const tally = await runJob({
    places: placesIn(table, question),
    question,
    queries,
    layout,
    writer,
    threads,
    started,
    onFault: (line) => faults.push(line),
  });
  await writer.end();
  await queries.close();
  const text = Buffer.concat(parts).toString();
  return { tally, faults, text, hash: createHash('sha1').update(text).digest('hex') };
}

const CLASSIFY = { kind: 'classify', label: 'zone', k: 5, weights: 'distance' };

test('workers give the labels that the library gives, in order', async () => {
  const { tally, faults, text } = await run(CLASSIFY, 30_000, 3);
  const model = new KnnClassifier(
    GeoIndex.from(PLACES),
    PLACES.map(({ zone }) => zone),
    { weights: 'distance' },
  );
  const { labels } = model.predictMany(Array.from({ length: 30_000 }, (_, i) => point(i)));
  expect(tally).toMatchObject({ rows: 30_000, workers: 2 });
  expect(JSON.parse(text).map((row) => row.knn_label)).toEqual(labels.map((label, i) => (isBad(i) ? null : label)));
  expect(faults).toEqual([5001, 10_001, 15_001, 20_001, 25_001, 30_001]);
});

test.each([
  [{ kind: 'nearest', k: 3 }, {}],
  [{ kind: 'estimate', value: 'depth', k: 3, weights: 'uniform' }, { features: 'lat,lon' }],
])('%o comes out the same with workers as without', async (question, options) => {
  const [alone, helped] = [await run(question, 30_000, 1, options), await run(question, 30_000, 2, options)];
  expect([alone.tally.workers, helped.tally.workers]).toEqual([0, 1]);
  expect(helped.hash).toBe(alone.hash);
});

test('a small job starts no worker', async () => {
  expect((await run(CLASSIFY, 5000, 4)).tally).toMatchObject({ rows: 5000, workers: 0 });
});

test.each([undefined, 0])(
  'a worker that was started early, with room for %s bytes of labels, changes nothing',
  async (room) => {
    const [alone, helped] = [await run(CLASSIFY, 9000, 1), await run(CLASSIFY, 9000, 2, {}, [new JobThread(room)])];
    expect([helped.tally.workers, helped.hash]).toEqual([1, alone.hash]);
  },
);

test('a footer is found in a piece that was moved to a worker', async () => {
  const mean = (axis) => Array.from({ length: 300 }, (_, i) => point(i)[axis] / 300).reduce((sum, it) => sum + it);
  const footer = [`${mean('lat').toFixed(4)},${mean('lon').toFixed(4)},Average`];
  const alone = await run(CLASSIFY, 300, 1, {}, [], footer);
  const helped = await run(CLASSIFY, 300, 2, {}, [new JobThread()], footer);
  expect([helped.tally.workers, helped.faults, helped.hash]).toEqual([1, [302], alone.hash]);
});

test('workers start early only for a large file', async () => {
  const paths = ['-', 'missing.csv', tempFile('small.csv', 'x'), tempFile('large.csv', 'x'.repeat(5e6))];
  const started = paths.map((path) => startThreadsFor(path, 2));
  expect(started.map(({ length }) => length)).toEqual([0, 0, 0, 1]);
  await started[3][0].stop();
  await expect(started[3][0].run({ rows: { cells: [], lines: [] } })).rejects.toThrow('ended');
});
