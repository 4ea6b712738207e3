// What every list of items has, and the settings and previews of a collection.

import { readFileSync } from 'node:fs';
import { get as httpGet } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { fileCollection, readDataset } from '../../../src/node.ts';
import { useCluster } from '../../store/cluster.ts';
import { idsOf, linkOf, place, startApi } from '../../support/api.ts';
import { nearmost } from '../../support/cli.ts';
import { tempDirectory, tempFile } from '../../support/files.ts';
import { times } from '../../support/generators.ts';

const BYTES = { 'content-type': 'application/octet-stream' };
const many = (count) => times(count, (n) => place(`p${n}`, n / 100, 0, { n, kind: `k${n % 3}` }));

test('properties picks what each Feature is given with', async () => {
  const { get, call, fill } = await startApi();
  await fill('a', [place('1', 0, 0, { name: 'x', kind: 'y', note: null, at: { city: 'z' } })], { label: 'kind' });
  const wanted = { name: 'x', note: null, 'at.city': 'z' };
  const names = 'properties=name,note,at.city,absent';
  const { results } = (
    await call('POST', '/collections/a/nearest', { points: [{ lat: 0, lon: 0 }], properties: Object.keys(wanted) })
  ).body;
  for (const [feature] of [
    (await get(`/collections/a/items?${names}`)).features,
    (await get(`/collections/a/nearest?lat=0&lon=0&${names}`)).features,
    (await get(`/collections/a/classify?lat=0&lon=0&${names}`)).neighbors,
    results[0].features,
  ])
    expect(feature.properties).toEqual(wanted);
  expect((await get('/collections/a/items?properties=')).features[0].properties).toEqual({});
  expect((await get('/collections/a/nearest?lat=0&lon=0')).features[0].properties).toHaveProperty('kind');
});

test('a long answer is gzipped if asked, whole or streamed, and a short one or one with an ETag is not', async () => {
  const { url, fill } = await startApi();
  await fill('a', [...many(3000), place('long', 0, 0, { text: 'é'.repeat(9000) })]);
  const read = (path, encoding) =>
    new Promise((resolve) =>
      httpGet(`${url}/collections/a/${path}`, { headers: { 'accept-encoding': encoding } }, async (response) =>
        resolve({ headers: response.headers, body: await buffer(response) }),
      ),
    );
  for (const path of ['items?limit=100', 'items?limit=4000']) {
    const [zipped, plain] = [await read(path, 'br, gzip'), await read(path, 'gzip;q=0')];
    expect(zipped.headers).toMatchObject({ 'content-encoding': 'gzip', vary: 'Accept-Encoding' });
    expect(plain.headers.vary).toBe('Accept-Encoding');
    expect(gunzipSync(zipped.body).equals(plain.body)).toBe(true);
  }
  for (const path of ['items?limit=2', 'items/long'])
    expect((await read(path, 'gzip')).headers['content-encoding']).toBeUndefined();
});

test.each([
  ['', () => true],
  ['bbox=-1,1,1,5', (n) => n >= 100 && n <= 500],
  ["filter=kind = 'k1'", (n) => n % 3 === 1],
  ['filter=n > 40 AND kind IS NOT NULL&bbox=-1,0,1,3', (n) => n > 40 && n <= 300],
])('numberMatched of items?%s is exact on every page, between writes', async (query, passes) => {
  const { get, call, fill } = await startApi();
  await fill('a', many(600));
  const present = new Set(times(600, (n) => n));
  let next = `/collections/a/items?limit=20&${query}`;
  for (let page = 0; page < 5; page++) {
    const body = await get(next);
    expect(body.numberMatched).toBe([...present].filter(passes).length);
    next = linkOf(body, 'next');
    present.delete(250 + page);
    await call('DELETE', `/collections/a/items/p${250 + page}`);
    await call('PATCH', `/collections/a/items/p${130 + page}`, { properties: { note: page } });
  }
  expect((await get(`/collections/a/items?limit=1&${query}&filter-lang=cql2-text`)).numberMatched).toBe(
    [...present].filter(passes).length,
  );
});

test.each([
  ["CASEI(ACCENTI(name)) LIKE 'sao p%'", ['São Paulo', 'Sa\u0303o Pedro']],
  ["ACCENTI(CASEI(name)) = ACCENTI(CASEI('lodz'))", ['Łódź']],
  ["ACCENTI(name) IN ('Tromso', 'Da Nang', 'lodz')", ['Tromsø', 'Đà Nẵng']],
  ["CASEI(name) = ACCENTI('istanbul')", ['İstanbul']],
  ["ACCENTI(name) = 'かす'", []],
])('%s', async (filter, names) => {
  const { get, fill } = await startApi();
  const cities = ['São Paulo', 'Sa\u0303o Pedro', 'Łódź', 'Tromsø', 'Đà Nẵng', 'İstanbul', 'がす'].map((name) =>
    place(name, 0, 0, { name }),
  );
  await fill('few', cities);
  await fill('indexed', [...cities, ...times(300, (n) => place(n, 1, 1, { name: `Sao ${n}` }))]);
  for (const name of ['few', 'indexed'])
    expect(idsOf(await get(`/collections/${name}/nearest?${new URLSearchParams({ lat: 0, lon: 0, filter })}`))).toEqual(
      names,
    );
});

describe('the time of a collection', () => {
  const cluster = useCluster();
  const SEEN = {
    early: '2024-05-30T23:00:00Z',
    noon: '2024-05-31T14:00:00+02:00',
    day: '2024-05-31',
    late: '2024-06-02',
    never: null,
  };
  const items = Object.entries(SEEN).map(([id, seen]) => place(id, 0, 0, { seen, kind: 'a' }));

  test.each([
    ['2024-05-31T12:00:00Z', 'noon day never'],
    ['2024-05-31', 'noon day never'],
    ['../2024-05-31T11:59:59Z', 'early day never'],
    ['2024-05-31T12:00:01Z/', 'day late never'],
    ['2024-05-30T12:00:00Z/2024-05-30', 'early never'],
  ])('datetime=%s', async (datetime, ids) => {
    const others = times(300, (n) => place(n, 50, 50, { seen: new Date(Date.UTC(2024, 4, 29, n)).toISOString() }));
    const { get, fill } = await startApi();
    await fill('a', [...items, ...others], { time: 'seen' });
    await fill('timeless', items);
    expect(idsOf(await get(`/collections/a/items?bbox=0,0,1,1&datetime=${datetime}`)).join(' ')).toBe(ids);
    expect(idsOf(await get(`/collections/a/nearest?lat=0&lon=0&within=1&datetime=${datetime}`)).join(' ')).toBe(ids);
    expect((await get(`/collections/timeless/items?datetime=${datetime}`)).numberMatched).toBe(items.length);
  });

  test('picks the voters for a file too', async () => {
    const { call, fill } = await startApi();
    const voters = [
      place('old', 0, 0, { seen: SEEN.early, kind: 'old', floor: 1 }),
      place('other', 0, 1, { seen: SEEN.late, kind: 'other', floor: 2 }),
      place('new', 0, 2, { seen: SEEN.late, kind: 'new', floor: 1 }),
    ];
    await fill('a', voters, { time: 'seen', label: 'kind' });
    const labelOf = async (query) =>
      (await call('POST', `/collections/a/classify/file?k=1&format=json&${query}`, 'lat,lon,floor\n0,0,1\n')).body[0]
        .knn_label;
    expect(await labelOf('')).toBe('old');
    expect(await labelOf('datetime=2024-06-01/..')).toBe('other');
    expect(await labelOf('datetime=2024-06-01/..&filter=floor=query.floor')).toBe('new');
  });

  test.each(['folder', 'database'])('is kept in a %s, beside the label, and in a backup', async (kind) => {
    const store = kind === 'folder' ? { dataDir: tempDirectory() } : cluster.place();
    const first = await startApi(store);
    await first.fill('a', items, { label: 'kind' });
    await first.call('PUT', '/collections/a', { time: 'seen' });
    await first.stop();
    const flags = store.database ? ['--database', store.database] : ['--data-dir', store.dataDir];
    const backup = join(tempDirectory(), 'a.ndjson');
    await nearmost(['export', '--collection', 'a', ...flags, '-o', backup]);
    await nearmost(['import', backup, '--collection', 'b', ...flags]);
    const { get, call } = await startApi(store);
    await call('PUT', '/collections/c/file', readFileSync(backup), BYTES);
    for (const name of 'abc') expect(await get(`/collections/${name}`)).toMatchObject({ label: 'kind', time: 'seen' });
    const { label, time } = (await call('PUT', '/collections/a', { time: null })).body;
    expect([label, time]).toEqual(['kind', undefined]);
  });

  test('of a file is a column of dates or times', async () => {
    const fileOf = async (cell) =>
      fileCollection('a', await readDataset(tempFile('a.csv', `id,Seen,lat,lon\nx,2024-05-31,0,0\ny,${cell},0,0\n`)), {
        time: 'seen',
      });
    const { get } = await startApi({ files: [await fileOf('2024-06-01 08:00')] });
    expect(idsOf(await get('/collections/a/items?datetime=2024-06-01'))).toEqual(['y']);
    expect(await get('/collections/a/items?datetime=2024-02-30')).toMatchObject({ status: 400 });
    await expect(fileOf('soon')).rejects.toThrow('line 3: "Seen" is "soon"');
  });
});

test('a dry run counts what a replace would do, and writes nothing', async () => {
  const { get, call, fill } = await startApi();
  await fill(
    'a',
    ['w', 'x', 'y'].map((id) => place(id, 1, 2)),
  );
  const before = await get('/collections/a/items');
  const features = [place('w', 1, 2), place('x', 5, 2), place('new', 0, 0), place('newer', 0, 0)];
  const counts = { dryRun: true, added: 2, changed: 1, removed: 1, unchanged: 1 };
  expect((await call('PUT', '/collections/a/items?dryRun=true', features)).body).toEqual(counts);
  expect((await call('PUT', '/collections/a/items?dryRun=true', [...features, features[0]])).status).toBe(400);
  const file = JSON.stringify({ type: 'FeatureCollection', features });
  expect((await call('PUT', '/collections/a/file?dryRun=true', file, BYTES)).body).toMatchObject(counts);
  expect((await call('PUT', '/collections/b/file?dryRun=true', file, BYTES)).body).toMatchObject({
    added: 4,
    removed: 0,
  });
  expect(await get('/collections/a/items')).toEqual(before);
  expect(await get('/collections/b')).toMatchObject({ status: 404 });
});
