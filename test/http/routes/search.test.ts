import { expect, test } from 'vitest';
import { haversine } from '../../../src/geo/sphere.ts';
import { fileCollection, readDataset } from '../../../src/node.ts';
import { idsOf, linkOf, place, startApi } from '../../support/api.ts';
import { tempFile } from '../../support/files.ts';

const grid = Array.from({ length: 300 }, (_, row) =>
  place(`p${row}`, (row * 7) % 11, ((row * 5) % 13) + 175, { kind: 'abc'[row % 3], height: row }),
);

function bruteForce(point, features = grid) {
  const distanceOf = ({ geometry }) => haversine(point, { lon: geometry.coordinates[0], lat: geometry.coordinates[1] });
  return features.toSorted((a, b) => distanceOf(a) - distanceOf(b)).map(({ id }) => id);
}

test('pages of a filtered search join into the order of brute force', async () => {
  const api = await startApi();
  await api.fill('grid', grid);
  const pages = await api.pages(
    "/collections/grid/nearest?lat=4.2&lon=179.9&k=20&maxDistance=Infinity&filter=kind='a'",
  );
  const wanted = grid.filter(({ properties }) => properties.kind === 'a');
  expect(pages).toHaveLength(5);
  expect(pages.flat()).toEqual(bruteForce({ lat: 4.2, lon: 179.9 }, wanted));
});

test.each(['nearest?lat=1&lon=1&k=2', 'items?bbox=0,0,2,2&limit=2'])(
  'the cursor of %s outlives ties, a delete and a restart',
  async (query) => {
    const first = await startApi();
    await first.fill(
      'c',
      [...'abcde'].map((id) => place(id, 1, 1)),
    );
    const page = await first.get(`/collections/c/${query}`);
    await first.call('DELETE', '/collections/c/items/a');
    await first.stop();
    const second = await startApi({ dataDir: first.dataDir });
    const rest = await second.pages(linkOf(page, 'next').slice(first.url.length));
    expect([idsOf(page), ...rest]).toEqual([['a', 'b'], ['c', 'd'], ['e']]);
  },
);

test("an item's neighbors keep their centre after it moves or goes", async () => {
  const api = await startApi();
  await api.fill(
    'c',
    [0, 1, 2, 3, 4].map((n) => place(n, 0, n)),
  );
  const page = await api.get('/collections/c/nearest?id=0&k=2');
  expect(idsOf(page)).toEqual(['1', '2']);
  await api.call('PUT', '/collections/c/items/0', place(0, 0, 3.5));
  expect(await api.pages(linkOf(page, 'next'))).toEqual([['3', '4']]);
  await api.call('DELETE', '/collections/c/items/0');
  expect(await api.pages(linkOf(page, 'next'))).toEqual([['3', '4']]);
});

test.each([
  ['nearest', {}],
  ['classify', { weights: 'distance' }],
  ['estimate', { value: 'height', filter: 'height > 9' }],
])('a batch of %s gives what single queries give', async (route, options) => {
  const api = await startApi();
  await api.fill('grid', grid, { label: 'kind' });
  const points = [{ lat: 3.3, lon: 178 }, { id: 'p7' }, { lat: -80, lon: 0 }];
  const { body } = await api.call('POST', `/collections/grid/${route}`, { points, k: 3, ...options });
  expect(body.results).toHaveLength(3);
  for (const [at, point] of points.entries()) {
    const { links, ...single } = await api.get(
      `/collections/grid/${route}?k=3&${new URLSearchParams({ ...point, ...options })}`,
    );
    expect(single.features ?? single.neighbors).toHaveLength(3);
    expect(body.results[at]).toEqual(single);
  }
});

test('a long batch arrives whole and in order, and one whose client leaves does no harm', async () => {
  const api = await startApi();
  await api.fill('grid', grid);
  const points = Array.from({ length: 3000 }, (_, at) => ({ lat: at / 301, lon: 175.01 + at / 299 }));
  const request = { method: 'POST', headers: { 'content-type': 'application/json' } };
  const left = await fetch(`${api.url}/collections/grid/nearest`, {
    ...request,
    body: JSON.stringify({ points, k: 300 }),
  });
  const { body } = await api.call('POST', '/collections/grid/nearest', { points, k: 2 });
  await left.body.cancel();
  expect(body.results).toHaveLength(3000);
  for (let at = 2999; at >= 0; at -= 97) expect(idsOf(body.results[at])).toEqual(bruteForce(points[at]).slice(0, 2));
});

test('labels are text, and an estimate is a mean', async () => {
  const api = await startApi();
  await api.fill('c', [place('a', 0, 1, { n: 7 }), place('b', 0, 2), place('c', 0, 3, { n: 9 })]);
  expect(await api.get('/collections/c/classify?lat=0&lon=0&k=2&label=n')).toMatchObject({ label: '7', tie: true });
  expect(await api.get('/collections/c/estimate?lat=0&lon=0&k=2&value=n')).toMatchObject({ value: 8 });
});

test('a file of vectors is searched through the same routes, and never written', async () => {
  const dataset = await readDataset(tempFile('v.csv', 'a,b,kind\n0,0,x\n3,4,y\n6,8,y\n'), { features: ['a', 'b'] });
  const api = await startApi({ files: [await fileCollection('v', dataset, { label: 'kind' })] });
  expect(await api.get('/collections/v')).toMatchObject({ metric: 'euclidean', dimensions: 2, writable: false });
  expect((await api.get('/collections/v/nearest?vector=0,0')).features[1]).toMatchObject({
    geometry: null,
    distance: 5,
  });
  expect(await api.pages('/collections/v/nearest?id=3&k=1')).toEqual([['2'], ['1']]);
  const batch = await api.call('POST', '/collections/v/classify', { points: [[0, 1], { vector: [6, 7] }], k: 1 });
  expect(batch.body.results).toMatchObject([{ label: 'x' }, { label: 'y' }]);
  for (const query of ['nearest?lat=0&lon=0', 'nearest?vector=1', 'nearest?vector=1,', 'items?bbox=0,0,1,1']) {
    expect((await api.call('GET', `/collections/v/${query}`)).status).toBe(400);
  }
  expect(await api.call('DELETE', '/collections/v/items/1')).toMatchObject({
    status: 405,
    headers: { allow: 'GET, HEAD, OPTIONS' },
  });
});

test('a bad query is refused with its cause', async () => {
  const api = await startApi();
  await api.fill('c', grid);
  const itemsCursor = new URL(linkOf(await api.get('/collections/c/items'), 'next')).searchParams.get('cursor');
  const point = { lat: 0, lon: 0 };
  for (const [path, body, status, detail] of [
    ['nearest', undefined, 400, 'lat and lon'],
    ['nearest?lat=0&lon=0&id=p1', undefined, 400, 'either'],
    ['nearest?vector=1,2', undefined, 400, 'holds places'],
    ['nearest?id=nobody', undefined, 404, '"nobody"'],
    ['nearest?lat=0&lon=Infinity', undefined, 400, 'lon must be a number'],
    ['nearest?lat=0&lon=0&k=10001', undefined, 400, 'at most 10000'],
    ['nearest?lat=0&lon=0&k=1.5', undefined, 400, 'whole'],
    ['nearest?lat=0&lon=0&__proto__=1', undefined, 400, '"__proto__"'],
    [`nearest?lat=0&lon=0&cursor=${itemsCursor}`, undefined, 400, 'cursor'],
    [`nearest?lat=0&lon=0&cursor=Af${'_'.repeat(20)}8`, undefined, 400, 'cursor'],
    ['nearest?lat=0&lon=0&filter=kind%3D', undefined, 400, 'filter'],
    ['classify?lat=0&lon=0', undefined, 400, 'no label'],
    ['estimate?lat=0&lon=0', undefined, 400, 'value is required'],
    ['items?bbox=1,2,3', undefined, 400, 'west,south'],
    ['items?datetime=yesterday', undefined, 400, 'datetime'],
    ['items?limit=0', undefined, 400, 'at least 1'],
    ['nearest', '', 400, 'body is required'],
    ['nearest', { points: [point], radius: 1 }, 400, '"radius"'],
    ['nearest', { points: [point, { lat: '1', lon: 0 }] }, 400, 'points[1]: lat must be a number'],
    ['nearest', { points: [...Array(5000).fill(point), { lat: 91, lon: 0 }] }, 400, 'points[5000]'],
    ['nearest', { points: Array(101).fill(point), k: 10_000 }, 413, 'points × k'],
    ['classify', { points: [point] }, 400, 'no label'],
  ]) {
    expect(await api.call(body === undefined ? 'GET' : 'POST', `/collections/c/${path}`, body), path).toMatchObject({
      status,
      headers: { 'content-type': 'application/problem+json' },
      body: { status, detail: expect.stringContaining(detail) },
    });
  }
});
