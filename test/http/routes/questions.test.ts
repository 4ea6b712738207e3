// Ranges, groups, summaries and the cells of the query. test/agreement.test.ts holds their combinations to brute force.
import { expect, test } from 'vitest';
import { haversine } from '../../../src/index.ts';
import { fileCollection, parseFilter, readDataset, summarize } from '../../../src/node.ts';
import { idsOf, linkOf, place, startApi } from '../../support/api.ts';
import { tempFile } from '../../support/files.ts';
import { seeded, times } from '../../support/generators.ts';

const CSV = 'id,kind,rating,lat,lon\na,cafe,4,10,20\nb,bar,,10,20\nc,cafe,3,10,20.01\n';
const square = (west, south) => ({
  type: 'Polygon',
  coordinates: [
    [
      [west, south],
      [west + 1, south],
      [west + 1, south + 1],
      [west, south + 1],
      [west, south],
    ],
  ],
});

async function serve(csv = CSV, options = {}) {
  const api = await startApi({
    files: [await fileCollection('p', await readDataset(tempFile('p.csv', csv), options))],
  });
  const post = async (kind, body, name = 'p') => (await api.call('POST', `/collections/${name}/${kind}`, body)).body;
  return { ...api, post, ask: (query) => api.get(`/collections/p/${query}`) };
}

test("query.NAME is one of a point's properties, and an empty one matches nothing", async () => {
  const { post, catalog } = await serve();
  const at = { lat: 10, lon: 20.009 };
  const points = [
    { ...at, properties: { kind: 'bar' } },
    { ...at, properties: {} },
    place('x', 10, 20.009, { kind: 'cafe' }),
  ];
  const { results } = await post('nearest', { points, k: 1, filter: 'kind = query.kind' });
  expect(results.map(idsOf)).toEqual([['b'], [], ['c']]);
  expect(results[0].features[0].distance).toBeCloseTo(985.552, 3);
  const filter = parseFilter('kind = query.kind');
  expect(await catalog.get('p').nearest(at, { filter, properties: { kind: 'bar' } })).toMatchObject([
    { item: { id: 'b' } },
  ]);
  await expect(catalog.get('p').nearest(at, { filter })).rejects.toThrow('Give properties');
  await expect(catalog.get('p').list({ filter })).rejects.toThrow('query.kind');
});

test('query.NAME is read as what it is compared with, as it is in a file of queries', async () => {
  const { post, ask, catalog } = await serve(
    'id,price,zone,seen,lat,lon\na,1.50,1.10,2024-05-31T12:00Z,0,1\nb,2,1.1,2024-05-31T13:00+02:00,0,2\nc,3,1.10,2024-05-31 14:00,0,3\n',
  );
  const send = (filter, ...cells) =>
    post('nearest', { filter, points: cells.map((cell) => ({ lat: 0, lon: 0, properties: { cell } })) });
  const found = async (filter, ...cells) => (await send(filter, ...cells)).results.map(idsOf);
  expect(await found('price = query.cell', '1.5', 1.5, '2.0')).toEqual([['a'], ['a'], ['b']]);
  expect(await found('id <> query.cell', '', 'a')).toEqual([[], ['b', 'c']]);
  expect(await found('seen <= query.cell', '2024-05-31T11:30Z')).toEqual([['b']]);
  expect((await send('seen <= query.cell', '31/05/2024')).detail).toContain(
    '"31/05/2024", but the filter needs a date',
  );
  expect(idsOf(await ask('nearest?id=a&filter=zone=query.zone'))).toEqual(['c']);
  const earlier = { filter: parseFilter('seen < query.seen'), except: 'a' };
  expect(await catalog.get('p').nearest({ lat: 0, lon: 0 }, earlier)).toMatchObject([{ item: { id: 'b' } }]);
});

test('a vote takes the option shares, as the command does', async () => {
  const { ask, post } = await serve();
  const { votes } = await ask('classify?id=a&label=kind');
  expect(await ask('classify?id=a&label=kind&shares=true')).toMatchObject({ votes });
  expect(await post('classify', { points: [{ id: 'a' }], label: 'kind', shares: true })).toMatchObject({
    results: [{ votes }],
  });
});

test.each([
  ['nearest?lat=1&lon=1&filter=kind=query.kind', 'the point has no properties'],
  ['nearest?id=a&filter=kind=query.knd', 'Did you mean "kind"?'],
  ['items?filter=kind=query.kind', 'no point or item'],
  ['tiles/0/0/0?filter=kind=query.kind', 'no point or item'],
  ['summarize?filter=kind=query.kind', 'no point or item'],
  ['nearest?id=a&within=5&k=2', "can't go with k"],
  ['nearest?id=a&per=knd', 'Did you mean "kind"?'],
  ['nearest?id=a&per=kind&cursor=x', 'has no pages'],
  ['nearest?id=a&properties=knd', 'Did you mean "kind"?'],
  ['summarize?id=a', 'Give within'],
  ['summarize?within=5', 'within needs a point'],
  ['summarize?id=a&within=5&bbox=0,0,1,1', 'takes the place of a point'],
  ['summarize?mean=ratng', 'Did you mean "rating"?'],
  ['summarize?max=kind', 'never a number, so it has no max'],
  [`summarize?sum=${times(17, (n) => `p${n}`)}`, 'up to 16 properties'],
])('%s is refused', async (query, words) => {
  expect(await (await serve()).ask(query)).toMatchObject({ status: 400, detail: expect.stringContaining(words) });
});

test.each([
  [{}, 'points is required'],
  [{ self: true, points: [] }, 'Give one of them'],
  [{ points: [{ id: 'a' }, { lat: 1, lon: 1 }], filter: 'kind = query.kind' }, 'points[1]: The filter names'],
  [{ points: [{ lat: 1, lon: 1, properties: 3 }] }, 'properties must be an object'],
])('the batch %j is refused', async (body, words) => {
  expect(await (await serve()).post('nearest', body)).toMatchObject({
    status: 400,
    detail: expect.stringContaining(words),
  });
});

test('a summary is of a circle, a box or everything', async () => {
  const { ask, post, catalog } = await serve();
  expect(await ask('summarize?lat=0&lon=0&within=1000&mean=rating&sum=rating')).toEqual({
    count: 0,
    distance: null,
    mean: { rating: null },
    sum: { rating: 0 },
  });
  const inBox = {
    count: 2,
    max: { rating: 4 },
    groups: [
      { value: 'bar', count: 1, max: { rating: null } },
      { value: 'cafe', count: 1, max: { rating: 4 } },
    ],
  };
  const box = [19, 9, 20.005, 11];
  expect(await ask(`summarize?bbox=${box}&per=kind&max=rating`)).toEqual(inBox);
  expect(await post('summarize', { bbox: box, per: 'kind', max: ['rating'] })).toEqual(inBox);
  expect(await summarize(catalog.get('p'), null, { box, per: 'kind', max: ['rating'] })).toEqual(inBox);
  expect(await ask("summarize?filter=kind='cafe'&mean=rating")).toEqual({ count: 2, mean: { rating: 3.5 } });
  const points = [{ geometry: square(19.005, 9.5) }];
  expect(await post('summarize', { points, within: 0 })).toEqual({ results: [{ count: 2, distance: 0 }] });
});

test('shapes and vectors take the same options, but no geodesic', async () => {
  const { ask, get, fill, post } = await serve('id,kind,x,y\na,u,0,0\nb,v,3,4\nc,v,6,8\n', { features: ['x', 'y'] });
  expect(await ask('summarize?vector=0,0&within=5&per=kind')).toMatchObject({
    count: 2,
    groups: [{ count: 1 }, { count: 1 }],
  });
  expect((await post('nearest', { self: true, k: 1, ties: true })).results.map(idsOf)).toEqual([
    ['b'],
    ['a', 'c'],
    ['b'],
  ]);
  await fill(
    'zones',
    times(3, (n) => ({ ...place(`z${n}`, 0, 0, { kind: n ? 'v' : 'u' }), geometry: square(n, 0) })),
  );
  expect(idsOf(await get('/collections/zones/nearest?lat=0.5&lon=1&within=0'))).toEqual(['z0', 'z1']);
  expect(idsOf(await get('/collections/zones/nearest?lat=0.5&lon=5&k=1&per=kind'))).toEqual(['z2', 'z0']);
  expect(await get('/collections/zones/summarize?bbox=1.5,0,9,1')).toEqual({ count: 2 });
  for (const refusal of [
    await ask('nearest?id=a&metric=geodesic'),
    await get('/collections/zones/nearest?lat=0&lon=0&metric=geodesic'),
  ])
    expect(refusal).toMatchObject({ status: 400, detail: expect.stringContaining('between points only') });
});

test('pages keep their ties together, and follow the order of the ellipsoid', async () => {
  const { pages } = await serve('id,lat,lon\na,0,-0.01\nb,0,0.01\nc,0,1\nd,1.003,0\ne,0,2\nf,0,-2\n');
  const query = '/collections/p/nearest?lat=0&lon=0&k=1&ties=true';
  expect(await pages(query)).toEqual([['a', 'b'], ['c'], ['d'], ['e', 'f']]);
  expect(await pages(`${query}&metric=geodesic`)).toEqual([['a', 'b'], ['d'], ['c'], ['e', 'f']]);
});

test('a range is paged or refused past its limit, and never cut in silence', async () => {
  const rows = times(10_050, (n) => `${n},k${n % 1001},${n / 1e6},0\n`);
  const files = [await fileCollection('p', await readDataset(tempFile('p.csv', `id,kind,lat,lon\n${rows.join('')}`)))];
  const { call, get, pages } = await startApi({ files, apiKey: 'secret', publicRead: true });
  const all = await pages('/collections/p/nearest?lat=0&lon=0&within=1e5&properties=');
  expect(all.map(({ length }) => length)).toEqual([10_000, 50]);
  expect(linkOf(await get('/collections/p/nearest?lat=0&lon=0&within=5'), 'next')).toBeUndefined();
  expect(await get('/collections/p/summarize?lat=0&lon=0&within=1e5')).toMatchObject({ count: 10_050 });
  const vote = { points: [{ id: '0' }, { lat: 50, lon: 0 }], within: 1e5, label: 'kind' };
  for (const [method, path, body] of [
    ['GET', 'classify?lat=0&lon=0&within=1e5&label=kind'],
    ['POST', 'classify', vote],
    ['POST', 'classify', { ...vote, neighbors: false }],
    ['GET', 'summarize?per=kind'],
    ['GET', 'nearest?lat=0&lon=0&per=kind&k=1'],
    ['POST', 'summarize', { self: true, k: 1 }],
  ]) {
    const refusal = (await call(method, `/collections/p/${path}`, body)).body;
    expect(refusal, path).toMatchObject({ status: 413, detail: expect.stringContaining('With the API key') });
    expect((await call(method, `/collections/p/${path}`, body, { authorization: 'Bearer secret' })).status).toBe(200);
  }
});

test('a summary and its groups follow moves and deletions', async () => {
  const random = seeded(3);
  const { catalog } = await startApi();
  const draftOf = (id, kind = `${id % 12}`) => {
    const [lat, lon] = id % 7 === 0 ? [0.5, 0.5] : [random(), random()];
    return { id: `${id}`, lat, lon, properties: { n: Math.floor(1000 * random()), kind } };
  };
  await catalog.replace('a', [...times(4000, (id) => draftOf(id)), draftOf(4000, 'last')], { create: true });
  for (let round = 0; round < 6; round++) {
    const collection = catalog.get('a');
    const items = await collection.list();
    const { id, lat, lon } = items[35 * round];
    const within = 15_000 * (round + 1);
    const near = items.filter((item) => item.id !== id && haversine({ lat, lon }, item) <= within);
    const values = near.map(({ properties }) => properties.n);
    const { groups, ...whole } = await summarize(
      collection,
      { lat, lon },
      { within, except: id, sum: 'n', max: 'n', per: 'kind' },
    );
    expect(whole).toEqual({
      count: near.length,
      distance: Math.min(...near.map((item) => haversine({ lat, lon }, item))),
      sum: { n: values.reduce((sum, n) => sum + n) },
      max: { n: Math.max(...values) },
    });
    expect(groups.map(({ value }) => value)).toEqual([...times(12, (n) => `${n}`), round === 0 ? 'last' : 'new']);
    await catalog.upsert(
      'a',
      times(20, (n) => draftOf(100 * n + round, 'new')),
    );
    await catalog.remove('a', `${4000 - 7 * round}`);
  }
});

test('a collection with no items, or none in a group, has empty answers', async () => {
  const { get, fill, post } = await serve();
  await fill('none', []);
  await fill('one', [place('a', 0, 0)]);
  for (const name of ['none', 'one']) {
    const ask = (query) => get(`/collections/${name}/${query}&lat=1&lon=1&per=kind`);
    expect(await ask('nearest?k=1&ties=true&maxDistance=5')).toMatchObject({ features: [] });
    expect(await ask('classify?label=kind')).toEqual({ groups: [] });
    expect(await ask('summarize?within=5')).toEqual({ count: 0, distance: null, groups: [] });
  }
  expect(await post('summarize', { self: true, within: 5 }, 'none')).toEqual({ results: [] });
  expect(await get('/collections/none/summarize')).toEqual({ count: 0 });
});
