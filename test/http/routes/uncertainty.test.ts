import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { MODEL_LIMITS } from '../../../src/collection/limits.ts';
import { PUBLIC_LIMITS } from '../../../src/http/limits.ts';
import { BallTree, GeoIndex, KnnClassifier, KnnRegressor, Shape } from '../../../src/index.ts';
import { classify, estimate, fileCollection, readDataset } from '../../../src/node.ts';
import { startApi } from '../../support/api.ts';
import { COMMAND, spawnNode } from '../../support/cli.ts';
import { tempDirectory, tempFile } from '../../support/files.ts';
import { seeded, times } from '../../support/generators.ts';
import { box } from '../../support/shapes.ts';

/** Stripes of three kinds on a slope. `noise` is the share of kinds that are drawn at random. */
function world(count, noise = 0.1) {
  const random = seeded(count);
  return times(count, () => {
    const [lat, lon] = [10 * random(), 10 * random()];
    const kind = 'abc'[Math.floor(random() < noise ? 3 * random() : lon) % 3];
    return { lat, lon, properties: { kind, height: Math.round(10 * lat + 20 * random()) } };
  }).map((item, row) => ({ id: String(row), ...item }));
}

const POINT = { lat: 5, lon: 4.5 };
const ASK = 'lat=5&lon=4.5&uncertainty=true';
const VOTE = `/collections/c/classify?${ASK}&label=kind`;
const KIND = { label: 'kind', uncertainty: true };

function expected(items, options = {}) {
  const index = GeoIndex.from(items);
  const [kinds, heights] = ['kind', 'height'].map((name) => items.map(({ properties }) => properties[name]));
  const { probability } = new KnnClassifier(index, kinds, { ...options, uncertainty: true }).predict(POINT);
  const { low, high } = new KnnRegressor(index, heights, { ...options, uncertainty: true }).predict(POINT);
  return { probability, low, high };
}

async function start(items, options?) {
  const api = await startApi(options);
  await api.catalog.replace('c', items, { create: true });
  const chance = async () => (await api.get(VOTE)).probability;
  const becomes = (items) => {
    const { probability } = expected(items);
    return vi.waitFor(async () => expect(await chance()).toBe(probability), 20_000);
  };
  return { ...api, chance, becomes };
}

test('a request, a batch and the library give the figures of a model over the same places', async () => {
  const items = world(400);
  const { get, call, catalog } = await start(items);
  const options = { k: 3, weights: 'distance', maxDistance: 200_000 };
  const { probability, low, high } = expected(items, options);
  const query = `${ASK}&${new URLSearchParams(options)}`;
  expect(await get(`/collections/c/classify?${query}&label=kind`)).toMatchObject({ label: 'b', probability });
  expect(await get(`/collections/c/estimate?${query}&value=height`)).toMatchObject({ low, high });

  const batch = { ...options, points: [POINT, { lat: -50, lon: 0 }], uncertainty: true, neighbors: false };
  const results = async (kind, more) =>
    (await call('POST', `/collections/c/${kind}`, { ...batch, ...more })).body.results;
  expect(await results('classify', KIND)).toMatchObject([{ probability }, { label: null, probability: null }]);
  expect(await results('estimate', { value: 'height' })).toMatchObject([
    { low, high },
    { low: null, high: null },
  ]);

  const collection = catalog.get('c');
  expect(await classify(collection, POINT, { ...options, ...KIND })).toMatchObject({ probability });
  expect(await estimate(collection, POINT, { ...options, value: 'height', uncertainty: true })).toMatchObject({
    low,
    high,
  });
  expect(await get(VOTE.replace('=true', '=false'))).not.toHaveProperty('probability');
});

test('a served file, an import and the command agree, though not every row votes', async () => {
  const cwd = tempDirectory();
  const lines = world(10_000).map(({ lat, lon, properties: { kind, height } }, row) => [
    lat,
    lon,
    row % 50 ? kind : '',
    height,
  ]);
  const places = `lat,lon,kind,height\n${lines.join('\n')}\n`;
  const homes = 'lat,lon\n5,4.5\n2,3.01\n11,12\n';
  writeFileSync(join(cwd, 'places.csv'), places);
  writeFileSync(join(cwd, 'homes.csv'), homes);
  const { call } = await startApi({
    files: [await fileCollection('file', await readDataset(join(cwd, 'places.csv')))],
  });
  const send = (method, path, body) => call(method, path, body, { 'content-type': 'application/octet-stream' });
  await send('PUT', '/collections/live/file', places);
  for (const [kind, option, name, column, filter] of [
    ['classify', 'label', 'kind', 'knn_probability'],
    ['estimate', 'value', 'height', 'knn_low,knn_high', 'height > 30'],
  ]) {
    const flags = [`--${option}`, name, '--uncertainty', ...(filter ? ['--filter', filter] : [])];
    const { stdout } = await spawnNode([COMMAND, kind, 'places.csv', 'homes.csv', ...flags], { cwd }).finished;
    expect(stdout).toContain(column);
    const query = new URLSearchParams({ [option]: name, uncertainty: 'true', ...(filter && { filter }) });
    for (const collection of ['file', 'live']) {
      expect((await send('POST', `/collections/${collection}/${kind}/file?${query}`, homes)).body).toBe(stdout);
    }
  }
});

test.each([300, 4000])('among %i vectors, only those with a label teach', async (count) => {
  const rows = world(count).map(({ lat, lon, properties }, row) => [
    lat,
    lon,
    lat - lon,
    row % 9 ? properties.kind : '',
  ]);
  const path = tempFile('a.csv', `a,b,c,kind\n${rows.join('\n')}\n`);
  const collection = await fileCollection('c', await readDataset(path, { features: 'a,b,c' }));
  const labeled = rows.filter((row) => row[3]);
  const [vectors, kinds] = [labeled.map((row) => row.slice(0, 3)), labeled.map((row) => row[3])];
  const { probability } = new KnnClassifier(BallTree.from(vectors), kinds, { uncertainty: true }).predict([5, 4, 1]);
  expect(await classify(collection, [5, 4, 1], KIND)).toMatchObject({ probability });
});

describe('a live collection', () => {
  test('works once it has grown, with the model of a file, though it was written item by item', async () => {
    const items = world(60);
    const { catalog, call, chance } = await start(items.slice(0, 20));
    expect(await call('GET', VOTE)).toMatchObject({
      status: 400,
      body: { option: 'uncertainty', detail: expect.stringContaining('only 20 places') },
    });
    for (const item of items.slice(20)) await catalog.put('c', item);
    expect(await chance()).toBe(expected(items).probability);
  });

  test('keeps its model through a few changes, and learns the next in the background', async () => {
    const [clean, noisy] = [world(600, 0), world(600, 0.9)];
    const { catalog, becomes } = await start(clean);
    const { models } = catalog.get('c');
    const get = vi.spyOn(models, 'get');
    await Promise.all(times(3, () => classify(catalog.get('c'), POINT, KIND)));
    await catalog.upsert('c', noisy.slice(0, 5));
    models.refresh();
    await classify(catalog.get('c'), POINT, KIND);
    await catalog.upsert('c', noisy);
    await classify(catalog.get('c'), POINT, KIND);
    expect(new Set(await Promise.all(get.mock.results.map(({ value }) => value))).size).toBe(1);
    await becomes(noisy);
  });

  test('learns again after deletes and after expiry', async () => {
    const items = world(300);
    const { catalog, becomes } = await start(items);
    await becomes(items);
    await Promise.all(items.slice(200).map(({ id }) => catalog.remove('c', id)));
    await becomes(items.slice(0, 200));
    await catalog.upsert('c', items.slice(100, 200), { ttl: 1 });
    await becomes(items.slice(0, 100));
  });

  test('never serves the model of what it replaced', async () => {
    const { catalog, chance, call } = await start(world(300));
    await chance();
    await catalog.replace('c', world(301, 0.9));
    expect(await chance()).toBe(expected(world(301, 0.9)).probability);
    await catalog.drop('c');
    await catalog.create('c');
    expect((await call('GET', VOTE)).status).toBe(400);
  });
});

test('what has no model is refused by name', async () => {
  const { catalog, call } = await start(world(1200));
  const zone = box(1, 1, 2, 2);
  await catalog.put('c', { id: 'zone', geometry: zone, properties: { height: 1 } });
  const file = JSON.stringify({
    type: 'FeatureCollection',
    features: [{ type: 'Feature', geometry: zone, properties: {} }],
  });
  for (const [cause, ...request] of [
    ['with per', 'GET', `${VOTE}&per=height`],
    ['query.NAME', 'GET', '/collections/c/classify?id=1&label=kind&uncertainty=true&filter=height=query.height'],
    ['at most 1,000 neighbors', 'GET', `${VOTE}&within=5000000`],
    ['polygon is exact', 'GET', `/collections/c/estimate?${ASK}&value=height`],
    ['as the query', 'GET', '/collections/c/classify?id=zone&label=kind&uncertainty=true'],
    ['as the query', 'POST', '/collections/c/classify', { ...KIND, points: [POINT, { geometry: zone }] }],
  ]) {
    const { body } = await call(...request);
    expect(body).toMatchObject({ status: 400, option: 'uncertainty', detail: expect.stringContaining(cause) });
  }
  await expect(classify(catalog.get('c'), Shape.from(zone), KIND)).rejects.toMatchObject({ option: 'uncertainty' });
  expect((await call('GET', VOTE)).status).toBe(200);
  await catalog.remove('c', 'zone');
  const upload = await call('POST', '/collections/c/classify/file?label=kind&uncertainty=true', file);
  expect(upload.body).toMatchObject({ status: 400, detail: expect.stringContaining('uncertainty') });
});

test('without the key, only so many models are learned in a minute, and they crowd out no others', async () => {
  const { kept } = MODEL_LIMITS;
  Object.assign(MODEL_LIMITS, { kept: 2 });
  onTestFinished(() => {
    Object.assign(MODEL_LIMITS, { kept });
    vi.useRealTimers();
  });
  const apiKey = 'a-key-that-is-long-enough-to-pass';
  const { call } = await start(world(40), { apiKey, publicRead: true });
  const statusOf = async (k, headers?) => (await call('GET', `${VOTE}&k=${k}`, undefined, headers)).status;
  const withKey = { authorization: `Bearer ${apiKey}` };
  const { models } = PUBLIC_LIMITS.learning;
  expect(await statusOf(20, withKey)).toBe(200);
  for (let k = 1; k <= models; k++) expect(await statusOf(k)).toBe(200);
  expect((await call('GET', `${VOTE}&k=21`)).body).toMatchObject({
    status: 503,
    detail: expect.stringContaining('API key'),
  });
  expect([await statusOf(models), await statusOf(20), await statusOf(1)]).toEqual([200, 200, 503]);
  expect(await statusOf(21, withKey)).toBe(200);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 61_000 });
  expect(await statusOf(1)).toBe(200);
});
