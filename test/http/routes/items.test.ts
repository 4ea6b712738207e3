import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { fileCollection, readDataset } from '../../../src/node.ts';
import { idsOf, linkOf, place, startApi } from '../../support/api.ts';
import { tempFile } from '../../support/files.ts';

const ITEMS = '/collections/c/items';

async function start(features = [place('a', 1, 2, { kind: 'x', tags: { old: 1, kept: 2 } })]) {
  const api = await startApi();
  await api.fill('c', features);
  return api;
}

test('a collection is created, configured, described and dropped', async () => {
  const api = await startApi();
  expect((await api.call('POST', ITEMS, [])).status).toBe(404);
  expect((await api.call('PUT', '/collections/c')).status).toBe(201);
  await api.fill('c', [place('a', 1, 2, { n: null, m: 1 }), place('b', 3, 4, { n: 2, m: 'x', l: [] })], { label: 'm' });
  expect(await api.call('PUT', '/collections/c')).toMatchObject({ status: 200, body: { label: 'm', count: 2 } });
  expect((await api.get('/collections')).collections).toMatchObject([
    {
      id: 'c',
      metric: 'haversine',
      writable: true,
      extent: { spatial: { bbox: [[2, 1, 4, 3]] } },
      properties: [
        { name: 'n', type: 'number' },
        { name: 'm', type: 'mixed' },
        { name: 'l', type: 'array' },
      ],
    },
  ]);
  expect((await api.call('PUT', '/collections/c', {})).body).not.toHaveProperty('label');
  expect((await api.call('DELETE', '/collections/c')).status).toBe(204);
  expect((await api.call('GET', '/collections/c')).status).toBe(404);
});

test('ids are text, any text fits in a path, and a missing one is made', async () => {
  const ids = ['007', '__proto__', 'a/b?c%', 'é"'];
  const api = await start([place(7, 0, 0), ...ids.map((id) => place(id, 0, 0))]);
  for (const id of ['7', ...ids]) expect((await api.get(`${ITEMS}/${encodeURIComponent(id)}`)).id).toBe(id);
  const { status, headers, body } = await api.call('POST', ITEMS, place(undefined, 5, 5));
  expect(status).toBe(201);
  expect((await api.get(headers.location)).id).toBe(body.ids[0]);
});

test('PUT replaces all items, in the order given', async () => {
  const api = await start();
  const reply = await api.call('PUT', ITEMS, [place('z', 0, 0), place('y', 0, 0)], {
    'content-type': 'application/geo+json',
  });
  expect(reply.body).toEqual({ count: 2, ids: ['z', 'y'] });
  expect(idsOf(await api.get(ITEMS))).toEqual(['z', 'y']);
});

test('a write that is refused changes nothing', async () => {
  const api = await start();
  const before = await api.get(ITEMS);
  const good = place('b', 0, 0);
  const holding = (text) => JSON.stringify([good]).replace('"properties":{}', `"properties":{"n":${text}}`);
  const crs = { type: 'name', properties: { name: 'EPSG:3857' } };
  for (const [method, path, body, status, detail, headers] of [
    ['POST', '', [good, place('c', 91, 0)], 400, 'Item 1'],
    ['POST', '', [good, place('c', '1', 0)], 400, 'Item 1'],
    ['PUT', '', [place(7, 0, 0), place('7', 0, 0)], 400, 'both'],
    ['PUT', '', [good, { ...good, geometry: { type: 'Polygon' } }], 400, 'the Polygon has no list of coordinates'],
    ['PUT', '', {}, 400, 'FeatureCollection'],
    ['PUT', '', '', 400, 'required'],
    ['PUT', '', '[{', 400, 'JSON'],
    ['PUT', '', Buffer.from([0x22, 0xe9, 0x22]), 400, 'UTF-8'],
    ['PUT', '', { features: [good], crs }, 400, 'EPSG:3857'],
    ['PUT', '', [good], 415, 'Content-Type', { 'content-type': 'text/plain' }],
    ['PUT', '', [good], 400, 'ETags', { 'if-match': '"1"' }],
    ['PUT', '', Array(100_001).fill(0), 413, '100000'],
    ['PUT', '', gzipSync(' '.repeat(2 ** 25 + 1)), 413, 'limit', { 'content-encoding': 'gzip' }],
    ['POST', '', holding('9007199254740993'), 400, '2^53'],
    ['POST', '', holding('1e999'), 400, 'Infinity'],
    ['POST', '', holding('['.repeat(50_000) + ']'.repeat(50_000)), 400, 'nest'],
    ['POST', '?ttl=0', [good], 400, 'ttl'],
    ['PUT', '/', good, 400, 'slash'],
    ['DELETE', '/..', undefined, 400, 'slash'],
    ['PUT', '/a', good, 400, 'path'],
    ['PUT', '/a', ' '.repeat(2 ** 25 + 1), 413, 'limit'],
    ['PATCH', '/a', { id: 'b' }, 400, 'path'],
    ['PATCH', '/a', { lat: 5 }, 400, '"lat"'],
    ['PATCH', '/a', { geometry: { coordinate: [1, 2] } }, 400, '"coordinate"'],
    ['PATCH', '/a', { geometry: { lat: 1, lon: 2 } }, 400, '"lat"'],
    ['PATCH', '/a', { expires: 'soon' }, 400, 'soon'],
    ['PUT', '/b', { ...good, geometry: { type: 'Point', coordinates: [1, 2, 'x'] } }, 400, 'height'],
    ['PATCH', '/a', { geometry: null }, 400, 'geometry'],
    ['PATCH', '/a', `${'{"properties":'.repeat(50_000)}1${'}'.repeat(50_000)}`, 400, 'nests'],
    ['PATCH', '/b', {}, 404, '"b"'],
  ]) {
    const reply = await api.call(method, ITEMS + path, body, headers);
    expect(reply, detail).toMatchObject({ status, body: { detail: expect.stringContaining(detail) } });
  }
  expect(await api.get(ITEMS)).toEqual(before);
});

test('a large body comes through whole, and a limit that is too large is clamped', async () => {
  const features = Array.from({ length: 10_001 }, (_, n) =>
    place(`${n}`, n / 300, 0, { card: '12345678901234567890 😀' }),
  );
  const api = await start(features);
  const page = await api.get(`${ITEMS}?limit=100000000000000000000`);
  expect(page).toMatchObject({ numberReturned: 10_000, numberMatched: 10_001 });
  expect(page.features).toEqual(features.slice(0, 10_000));
});

test('a box may cross 180° and carry heights', async () => {
  const api = await start([place('w', 0, 179), place('far', 0, 0), place('e', 0, -179)]);
  for (const query of ['bbox=170,-1,-170,1', 'bbox=170,-1,0,-170,1,9&datetime=2020-01-01T00:00:00Z/..&f=json']) {
    expect(idsOf(await api.get(`${ITEMS}?${query}`))).toEqual(['w', 'e']);
  }
});

test('PATCH merges', async () => {
  const api = await start();
  const patch = '{"geometry":{"coordinates":[5,6]},"properties":{"tags":{"old":null},"__proto__":{"x":1}}}';
  const { body } = await api.call('PATCH', `${ITEMS}/a`, patch, { 'content-type': 'application/merge-patch+json' });
  expect(body.geometry).toEqual({ type: 'Point', coordinates: [5, 6] });
  expect(JSON.stringify(body.properties)).toBe('{"kind":"x","tags":{"kept":2},"__proto__":{"x":1}}');
  expect(await api.get(`${ITEMS}/a`)).toEqual(body);
});

test('of writers that hold one ETag, one wins', async () => {
  const api = await start();
  const status = async (method, id, headers) =>
    (await api.call(method, `${ITEMS}/${id}`, method.startsWith('P') ? place(id, 0, 0) : undefined, headers)).status;
  const { etag } = (await api.call('GET', `${ITEMS}/a`)).headers;
  expect(await status('GET', 'a', { 'if-none-match': `"x", W/${etag}` })).toBe(304);
  expect(await status('PUT', 'a', { 'if-match': `W/${etag}` })).toBe(412);
  const race = await Promise.all(['PUT', 'PATCH', 'PUT'].map((method) => status(method, 'a', { 'if-match': etag })));
  expect(race.sort()).toEqual([200, 412, 412]);
  expect(await status('GET', 'a', { 'if-none-match': etag })).toBe(200);
  expect(await status('DELETE', 'a', { 'if-match': etag })).toBe(412);
  expect(await status('PUT', 'b', { 'if-match': '*' })).toBe(412);
  expect(await status('PUT', 'b', { 'if-none-match': '*' })).toBe(201);
  expect(await status('PUT', 'b', { 'if-none-match': '*' })).toBe(412);
});

test("the ETag of a file's item changes when the file does", async () => {
  const tagOf = async (name) => {
    const dataset = await readDataset(tempFile('c.csv', `name,lat,lon\n${name},1,2\n`));
    const api = await startApi({ files: [await fileCollection('c', dataset)] });
    return (await api.call('GET', `${ITEMS}/1`)).headers.etag;
  };
  expect(await tagOf('old')).toBe(await tagOf('old'));
  expect(await tagOf('new')).not.toBe(await tagOf('old'));
});

test('ttl expires items; an item keeps its expiry until a write leaves it out or clears it', async () => {
  const api = await start([]);
  await api.call('POST', `${ITEMS}?ttl=60`, [place('a', 0, 0), place('b', 0, 0)]);
  const read = await api.get(`${ITEMS}/a`);
  expect((await api.call('PATCH', `${ITEMS}/a`, read)).body.expires).toMatch(read.expires);
  expect((await api.call('PUT', `${ITEMS}/a`, read)).body.expires).toMatch(read.expires);
  expect((await api.call('PATCH', `${ITEMS}/b`, { expires: null })).body).not.toHaveProperty('expires');
  expect((await api.call('PATCH', `${ITEMS}/b`, { expires: read.expires })).body.expires).toMatch(read.expires);
  expect((await api.call('PUT', `${ITEMS}/b`, place('b', 0, 0))).body).not.toHaveProperty('expires');
  onTestFinished(() => vi.useRealTimers());
  vi.setSystemTime(Date.parse(read.expires));
  expect((await api.call('GET', `${ITEMS}/a`)).status).toBe(404);
  expect(idsOf(await api.get('/collections/c/nearest?lat=0&lon=0'))).toEqual(['b']);
});

test('a height and foreign members outlast a patch and a restart', async () => {
  const feature = {
    ...place('a', 1, 2),
    geometry: { type: 'Point', coordinates: [2, 1, -30.5] },
    title: { en: 'Well' },
  };
  const first = await start([feature]);
  await first.call('PUT', `${ITEMS}/a`, await first.get(`${ITEMS}/a`));
  await first.call('PATCH', `${ITEMS}/a`, { properties: { dry: true } });
  await first.stop();
  const api = await startApi({ dataDir: first.dataDir });
  expect((await api.get(ITEMS)).features).toEqual([{ ...feature, properties: { dry: true } }]);
  const { body } = await api.call('PATCH', `${ITEMS}/a`, { geometry: { coordinates: [3, 4] }, title: null });
  expect([body.geometry.coordinates, body.title]).toEqual([[3, 4], undefined]);
});

test("a voter's label takes the place of a foreign member of that name, which other answers keep", async () => {
  const api = await start([{ ...place('a', 1, 2, { kind: 'well' }), label: 'Old Well', title: 'A' }]);
  const ask = (route) => fetch(`${api.url}/collections/c/${route}lat=1&lon=2`).then((response) => response.text());
  expect(await ask('nearest?')).toContain('{"kind":"well"},"label":"Old Well","title":"A","distance":0}');
  expect(await ask('classify?label=kind&')).toContain('{"kind":"well"},"title":"A","label":"well","distance":0}');
});

test('the extent follows moves, deletions and expiry', async () => {
  const api = await start([place('a', 1, 2), place('b', 3, 4)]);
  const extent = async () => (await api.get('/collections/c')).extent?.spatial.bbox[0];
  await api.call('PATCH', `${ITEMS}/b?ttl=60`, { geometry: { coordinates: [3, 2] } });
  expect(await extent()).toEqual([2, 1, 3, 2]);
  onTestFinished(() => vi.useRealTimers());
  vi.setSystemTime(Date.now() + 61_000);
  expect(await extent()).toEqual([2, 1, 2, 1]);
  await api.call('DELETE', `${ITEMS}/a`);
  expect(await extent()).toBeUndefined();
});

test('putting a file again keeps the place of each id that stays, and the ETag of each that is unchanged', async () => {
  const api = await startApi();
  const put = (rows) =>
    api.call('PUT', '/collections/c/file', `id,kind,lat,lon\n${rows.join('\n')}\n`, { 'content-type': 'text/csv' });
  const tags = () => Promise.all(['a', 'b'].map(async (id) => (await api.call('GET', `${ITEMS}/${id}`)).headers.etag));
  await put(['a,x,1,1', 'b,x,2,2', 'c,x,3,3', 'd,x,4,4']);
  const [page, before] = [await api.get(`${ITEMS}?limit=2`), await tags()];
  await put(['new,x,5,5', 'c,x,3,3', 'b,y,2,2', 'a,x,1,1']);
  expect(await api.pages(linkOf(page, 'next'))).toEqual([['c', 'new']]);
  expect((await tags()).map((tag, at) => tag === before[at])).toEqual([true, false]);
  expect((await api.call('POST', ITEMS, await api.get(`${ITEMS}/a`))).status).toBe(200);
  expect((await tags())[0]).toBe(before[0]);
});

test("a file's heights are kept, and a measure is not taken for one", async () => {
  const api = await startApi();
  const rows = [
    'POINT Z (2 1 30)',
    'POINT (2 1 -4.5)',
    'POINT M (2 1 7)',
    'POINT (2 1)',
    '01010000800000000000000040000000000000F03F0000000000002440',
  ];
  await api.call('PUT', '/collections/c/file', `wkt,n\n${rows.join(',1\n')},1\n`, { 'content-type': 'text/csv' });
  const { features } = await api.get(ITEMS);
  expect(features.map(({ geometry }) => geometry.coordinates[2])).toEqual([30, -4.5, undefined, undefined, 10]);
  const dataset = await readDataset(tempFile('c.geojson', JSON.stringify({ type: 'FeatureCollection', features })));
  const served = await startApi({ files: [await fileCollection('c', dataset)] });
  expect((await served.get(ITEMS)).features).toEqual(features);
});

test('a backup restores its order over a collection that has its ids in another', async () => {
  const api = await start([place('b', 0, 0), place('a', 0, 0), place('c', 0, 0)]);
  const lines = ['a', 'b', 'c'].map((id) =>
    JSON.stringify({ type: 'Feature', nearmost: { version: 1 }, ...place(id, 0, 0) }),
  );
  await api.call('PUT', '/collections/c/file', lines.join('\n'), { 'content-type': 'application/x-ndjson' });
  expect(idsOf(await api.get(ITEMS))).toEqual(['a', 'b', 'c']);
});
