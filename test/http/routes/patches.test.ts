import { expect, test } from 'vitest';
import { fileCollection, readDataset } from '../../../src/node.ts';
import { place, startApi } from '../../support/api.ts';
import { tempFile } from '../../support/files.ts';

const ITEMS = '/collections/c/items';
const CLAIM = '/collections/c/claim';
const move = (id, lat, lon) => ({ id, geometry: { coordinates: [lon, lat] } });
const TAKE = { lat: 0, lon: 0, filter: "status = 'free'", patch: { properties: { status: 'busy' } } };

async function start(settings?) {
  const api = await startApi();
  const vans = [
    place('a', 0, 1, { status: 'busy', tags: { old: 1, kept: 2 } }),
    { ...place('b', 0, 2, { status: 'free', from: '2030-01-01' }), title: 'B', expires: '2100-01-01T00:00:00.000Z' },
    place('7', 0, 3, { status: 'free', from: '2040-01-01' }),
  ];
  await api.fill('c', vans, settings);
  return { ...api, vans, all: async () => (await api.get(ITEMS)).features };
}

test('a batch of moves keeps properties, members, expiry and order', async () => {
  const { call, all, vans } = await start();
  const answer = await call('PATCH', ITEMS, [move(7, 5, 6), move('b', 3, 4)]);
  expect([answer.status, answer.body]).toEqual([200, { count: 2, ids: ['7', 'b'] }]);
  const at = (van, coordinates) => ({ ...van, geometry: { type: 'Point', coordinates } });
  expect(await all()).toEqual([vans[0], at(vans[1], [4, 3]), at(vans[2], [6, 5])]);

  await call('PATCH', `${ITEMS}?ttl=60`, { type: 'FeatureCollection', features: [place('a', 9, 9)] });
  const [a] = await all();
  expect(a).toMatchObject(at(vans[0], [9, 9]));
  expect((Date.parse(a.expires) - Date.now()) / 60_000).toBeCloseTo(1, 0);
  expect((await call('PATCH', ITEMS, [])).body).toEqual({ count: 0, ids: [] });
  expect((await call('PATCH', '/collections/none/items', [])).status).toBe(404);
});

test('a batch does what its patches would do one by one, even to the same item', async () => {
  const line = {
    type: 'LineString',
    coordinates: [
      [0, 0],
      [1, 1],
    ],
  };
  const patches = [
    { id: 'a', properties: { tags: { old: null, new: 3 } } },
    { id: 'b', geometry: line, expires: null },
    { id: 'a', geometry: { coordinates: [1, 2, 30] }, expires: '2099-01-01T00:00:00Z' },
    { id: 'b', title: 'C', properties: null },
    { id: 'a', properties: { status: null } },
    { id: '7', geometry: line },
    { id: '7', geometry: { type: 'Point', coordinates: [4, 4] } },
  ];
  const [together, apart] = [await start(), await start()];
  expect((await together.call('PATCH', ITEMS, patches)).body).toEqual({ count: 3, ids: ['a', 'b', '7'] });
  for (const patch of patches) expect((await apart.call('PATCH', `${ITEMS}/${patch.id}`, patch)).status).toBe(200);
  expect(await together.all()).toEqual(await apart.all());
  expect((await together.all())[0]).toMatchObject({
    geometry: { coordinates: [1, 2, 30] },
    properties: { tags: { kept: 2, new: 3 } },
    expires: '2099-01-01T00:00:00.000Z',
  });
});

test('missing ids refuse the batch and are all listed, or are skipped on request', async () => {
  const { call, all, vans } = await start();
  const missing = [...'stuvwxyz'];
  const patches = ['a', ...missing, 's'].map((id) => move(id, 8, 8));
  const refused = await call('PATCH', ITEMS, patches);
  expect(refused).toMatchObject({ status: 404, body: { code: 'missing', missing } });
  expect(refused.body.detail).toMatch(/no item "s", "t", "u", "v", "w" or 3 others.*skipMissing/);
  expect(await all()).toEqual(vans);
  expect((await call('PATCH', `${ITEMS}?skipMissing=true`, patches)).body).toEqual({ count: 1, ids: ['a'], missing });
  expect((await all()).map(({ geometry }) => geometry.coordinates[0])).toEqual([8, 2, 3]);
});

test('one bad patch is named, and nothing is written', async () => {
  const { call, all, vans } = await start();
  let deep = {};
  for (let level = 0; level < 40; level++) deep = { deep };
  for (const [bad, detail] of [
    [null, /^Item 1: it is null, not a merge patch/],
    [{ properties: {} }, /^Item 1: it has no id/],
    [{ id: true }, /^Item 1: its id is true/],
    [{ id: 'b', lat: 1 }, /^Item 1 \("b"\): A patch can't set "lat"/],
    [{ id: 'b', geometry: { lat: 1 } }, /^Item 1 \("b"\): A geometry has no "lat"/],
    [{ id: 'b', geometry: null }, /^Item 1: it has no geometry/],
    [{ id: 'b', expires: 'soon' }, /^Item 1: it expires at "soon"/],
    [{ id: 'b', properties: deep }, /^Item 1 \("b"\): .*past 32 levels/],
    [move('b', 91, 0), /^Item 1 \("b"\): .*91/],
  ]) {
    const { status, body } = await call('PATCH', ITEMS, [move('a', 8, 8), bad]);
    expect([status, body.detail]).toEqual([400, expect.stringMatching(detail)]);
  }
  expect((await call('PATCH', ITEMS, move('a', 8, 8))).body.detail).toMatch(/must be a list of merge patches/);
  expect(await all()).toEqual(vans);
});

test('a claim patches the nearest match and returns it, until none is left', async () => {
  const { call, vans } = await start();
  const [nearest] = (await call('GET', "/collections/c/nearest?lat=0&lon=0&filter=status='free'")).body.features;
  const first = await call('POST', CLAIM, TAKE);
  expect(first.body).toMatchObject({ ...vans[1], properties: { status: 'busy' }, distance: nearest.distance });
  expect(first.headers.etag).toBe((await call('GET', `${ITEMS}/b`)).headers.etag);
  expect((await call('POST', CLAIM, { ...TAKE, maxDistance: 300_000 })).status).toBe(409);
  const second = await call('POST', `${CLAIM}?ttl=60`, { ...TAKE, metric: 'geodesic' });
  expect(second.body).toMatchObject({ id: '7', distance: expect.closeTo(333_958.47, 1), expires: expect.any(String) });
  expect(await call('POST', CLAIM, TAKE)).toMatchObject({ status: 409, body: { code: 'conflict' } });
});

test('a claim takes the other options of a search, and a large shape', async () => {
  const { call } = await start({ time: 'from' });
  const claim = async (more) => (await call('POST', CLAIM, { ...TAKE, patch: {}, ...more })).body;
  expect((await claim({ filter: undefined })).id).toBe('a');
  expect((await claim({ minDistance: 300_000 })).id).toBe('7');
  expect((await claim({ datetime: '2035-01-01/..' })).id).toBe('7');
  const geometry = { type: 'LineString', coordinates: Array.from({ length: 5000 }, (_, n) => [n / 5000, 0]) };
  await call('PUT', `${ITEMS}/road`, { type: 'Feature', geometry, properties: { status: 'free' } });
  expect(await claim({})).toMatchObject({ id: 'road', geometry, distance: 0 });
});

test('a bad claim says why, and takes nothing', async () => {
  const { call, all, vans } = await start();
  for (const [change, detail] of [
    [{ patch: undefined }, /patch/],
    [{ patch: { status: 'busy' } }, /can't set "status"/],
    [{ patch: { id: 'x' } }, /id "x"/],
    [{ lon: undefined }, /lon/],
    [{ lat: 91 }, /91/],
    [{ k: 2 }, /\bk\b/],
    [{ filter: 'status = query.status' }, /query\.status/],
  ]) {
    const { status, body } = await call('POST', CLAIM, { ...TAKE, ...change });
    expect([status, body.detail]).toEqual([400, expect.stringMatching(detail)]);
  }
  expect((await call('POST', '/collections/none/claim', TAKE)).status).toBe(404);
  expect(await all()).toEqual(vans);
});

test('a served file takes neither', async () => {
  const file = await fileCollection('c', await readDataset(tempFile('c.csv', 'id,lat,lon\na,1,2\n')));
  const { call } = await startApi({ files: [file] });
  expect((await call('POST', CLAIM, TAKE)).status).toBe(405);
  expect((await call('PATCH', ITEMS, [move('a', 1, 1)])).status).toBe(405);
});
