import { expect, test } from 'vitest';
import { GrantedCatalog } from '../../src/catalog/grants/granted-catalog.ts';
import { Grants } from '../../src/catalog/grants/grants.ts';
import { place } from '../support/api.ts';
import { startKeyed } from '../support/grants.ts';

const ITEMS = '/collections/vans/items';
const to = (lat, lon = 0) => ({ geometry: { type: 'Point', coordinates: [lon, lat] } });
const vans = (actions, scope = {}) => ({ collection: 'vans', actions, ...scope });

async function startFleet() {
  const api = await startKeyed();
  await api.fill('vans', [
    { ...place('van-1', 1, 0, { pay: 10, customer: 'c1', status: 'free' }), title: 'One' },
    place('van-2', 2, 0, { pay: 20, customer: 'c2', status: 'free' }),
    place('van-3', 3, 0, { pay: 30, customer: 'c1', status: 'free' }),
  ]);
  const stored = (id) => api.catalog.get('vans').get(id);
  /** Each request must get 403, and leave all as it was. */
  async function expectRefused(call, requests) {
    const before = await api.catalog.get('vans').list();
    for (const [method, path, body] of requests) {
      expect(await call(method, ITEMS + path, body), JSON.stringify([method, path, body])).toMatchObject({
        status: 403,
        body: { code: 'forbidden' },
      });
    }
    expect(await api.catalog.get('vans').list()).toEqual(before);
  }
  return { ...api, stored, expectRefused };
}

test('a mover changes only geometry and expiry, by any route, and is told nothing', async () => {
  const { as, stored } = await startFleet();
  const phone = await as(vans(['move'], { ids: ['van-1'] }));
  const kept = { properties: { pay: 10, customer: 'c1', status: 'free' }, members: { title: 'One' } };
  const moved = await phone('PATCH', `${ITEMS}/van-1?ttl=60`, to(5));
  expect(moved.status).toBe(200);
  expect({ ...moved.body, links: 0 }).toEqual({
    type: 'Feature',
    id: 'van-1',
    geometry: null,
    properties: {},
    links: 0,
  });
  expect(stored('van-1')).toMatchObject({ ...kept, lat: 5, expires: expect.any(Number) });
  const requests = [
    ['PATCH', '', (lat) => [{ id: 'van-1', ...to(lat) }]],
    ['PUT', '/van-1', (lat) => place('van-1', lat, 0)],
    ['POST', '', (lat) => place('van-1', lat, 0)],
  ];
  for (const [at, [method, path, body]] of requests.entries()) {
    expect((await phone(method, ITEMS + path, body(10 + at))).status).toBe(200);
    expect(stored('van-1')).toMatchObject({ ...kept, lat: 10 + at });
  }
});

test('a mover who sends a property, another id, or a batch that holds one writes nothing', async () => {
  const { as, expectRefused } = await startFleet();
  for (const actions of [['move'], ['read', 'move']]) {
    await expectRefused(await as(vans(actions, { ids: ['van-1', 'van-9'] })), [
      ...[{ pay: 11 }, { pay: 10 }, { pay: null }, { other: null }, null].map((properties) => [
        'PATCH',
        '/van-1',
        { ...to(5), properties },
      ]),
      ['PATCH', '/van-2', to(5)],
      ['PATCH', '/none', to(5)],
      [
        'PATCH',
        '',
        [
          { id: 'van-1', ...to(5) },
          { id: 'van-2', ...to(5) },
        ],
      ],
      [
        'PATCH',
        '?skipMissing=true',
        [
          { id: 'van-1', ...to(5) },
          { id: 'none', ...to(5) },
        ],
      ],
      [
        'PATCH',
        '',
        [
          { id: 'van-1', ...to(5) },
          { id: 'van-1', properties: { pay: 10 } },
        ],
      ],
      [
        'PATCH',
        '',
        [
          { id: 'van-1', ...to(5) },
          { id: 'van-1', properties: { pay: null } },
        ],
      ],
      ['PUT', '/van-1', place('van-1', 5, 0, { pay: 10 })],
      ['PUT', '/van-1', { ...place('van-1', 5, 0), title: 'Two' }],
      ['PUT', '/van-9', place('van-9', 5, 0)],
      ['POST', '', [place('van-1', 5, 0), place('van-2', 5, 0)]],
      ['POST', '', [place(undefined, 5, 0)]],
      ['DELETE', '/van-1'],
      ['PUT', '', []],
    ]);
  }
});

test("a writer can't reach an item outside the filter, move one out of it, or tell a hidden one from none", async () => {
  const { as, expectRefused, stored } = await startFleet();
  const call = await as(
    vans(['read', 'write'], { filter: "customer = 'c1' AND S_INTERSECTS(geometry, BBOX(-9, -9, 9, 9))" }),
  );
  await expectRefused(call, [
    ['PUT', '/van-2', place('van-2', 1, 0, { customer: 'c1' })],
    ['POST', '', [place('new', 1, 0, { customer: 'c1' }), place('van-2', 1, 0, { customer: 'c1' })]],
    ['PUT', '/new', place('new', 1, 0, { customer: 'c2' })],
    ['PATCH', '/van-1', { properties: { customer: 'c2' } }],
    ['PATCH', '/van-1', to(10)],
    ['PUT', '', []],
    ['PUT', '?dryRun=true', []],
  ]);
  for (const [method, body] of [['GET'], ['DELETE'], ['PATCH', { stray: 1 }]]) {
    const ask = async (id) =>
      JSON.stringify((await call(method, `${ITEMS}/${id}`, body, { 'if-match': '"1"' })).body).replace(id, '');
    expect(await ask('van-2')).toBe(await ask('van-7'));
  }
  expect((await call('PUT', `${ITEMS}/new`, place('new', 1, 0, { customer: 'c1' }))).status).toBe(201);
  expect((await call('DELETE', `${ITEMS}/van-1`)).status).toBe(204);
  expect([stored('new')?.lat, stored('van-1')]).toEqual([1, undefined]);
});

test('hidden properties are neither set, dropped nor shown, and ETags go by what is shown', async () => {
  const { as, expectRefused, stored } = await startFleet();
  const call = await as(vans(['read', 'write'], { properties: ['status', 'note'] }));
  await expectRefused(call, [
    ['PATCH', '/van-1', { properties: { pay: 10 } }],
    ['PATCH', '/van-1', { properties: { pay: null } }],
    ['PUT', '/new', place('new', 1, 0, { pay: 1 })],
    ['DELETE', '/van-1'],
  ]);
  const { etag } = (await call('GET', `${ITEMS}/van-1`)).headers;
  const put = () => call('PUT', `${ITEMS}/van-1`, place('van-1', 4, 0, { note: 'n' }), { 'if-match': etag });
  const written = await put();
  expect(written.body).toEqual((await call('GET', `${ITEMS}/van-1`)).body);
  expect(written.headers.etag).toBe((await call('GET', `${ITEMS}/van-1`)).headers.etag);
  expect([written.body.properties, written.body.title]).toEqual([{ note: 'n' }, undefined]);
  expect((await put()).status).toBe(412);
  await call('PATCH', `${ITEMS}/van-1`, { properties: null });
  expect(stored('van-1').properties).toEqual({ pay: 10, customer: 'c1' });
  expect(stored('van-1').members).toEqual({ title: 'One' });
});

test("one grant's actions and properties never apply to another's items", async () => {
  const { as, expectRefused } = await startFleet();
  const call = await as(
    vans(['read'], { properties: ['status'] }),
    vans(['write'], { filter: "customer = 'c1'", properties: ['pay', 'customer'] }),
    vans(['write'], { filter: "customer = 'c2'", properties: ['status', 'customer'] }),
    vans(['move'], { ids: ['van-1'] }),
  );
  await expectRefused(call, [
    ['PATCH', '/van-1', { properties: { status: 'busy' } }],
    ['PATCH', '/van-2', { properties: { pay: 1 } }],
    ['PATCH', '/van-1', { properties: { customer: 'c2' } }],
    ['PATCH', '/van-3', { properties: { customer: 'c2' } }],
  ]);
  expect((await call('PATCH', `${ITEMS}/van-1`, { properties: { pay: 1 } })).body.properties).toEqual({
    status: 'free',
  });
});

test('a write is judged in its turn, against the writes before it in the same commit', async () => {
  const { catalog, stored } = await startFleet();
  const narrow = new GrantedCatalog(catalog, new Grants([vans(['move'], { filter: "customer = 'c1'" })]));
  const handover = catalog.patch('vans', 'van-1', (item) => ({ ...item, properties: { customer: 'c2' } }));
  await expect(narrow.patch('vans', 'van-1', (item) => ({ ...item, lat: 9 }))).rejects.toMatchObject({
    code: 'forbidden',
  });
  await handover;
  expect(stored('van-1').lat).toBe(1);
});

test('a claim searches only what the caller may both read and write', async () => {
  const { as, stored } = await startFleet();
  const claim = (call, filter = "status = 'free'", properties = { status: 'busy' }) =>
    call('POST', '/collections/vans/claim', { lat: 2.1, lon: 0, filter, patch: { properties } });
  const call = await as(vans(['read'], { properties: ['status'] }), vans(['write'], { filter: "customer = 'c1'" }));
  expect((await claim(call, 'pay > 0')).status).toBe(409);
  expect((await claim(call, undefined, { customer: 'c2' })).status).toBe(403);
  expect((await claim(await as(vans(['write'])))).status).toBe(403);
  const answers = await Promise.all([1, 2, 3].map(() => claim(call)));
  expect(answers.map(({ body }) => body.id ?? body.status).sort()).toEqual([409, 'van-1', 'van-3']);
  expect(answers.find(({ status }) => status === 200).body.properties).toEqual({ status: 'busy' });
  expect([stored('van-1').properties.pay, stored('van-2').properties.status]).toEqual([10, 'free']);
});

test("skipMissing passes over what a grant's filter hides, just as over what is gone", async () => {
  const { as, stored, expectRefused } = await startFleet();
  const own = vans(['move'], { filter: "customer = 'c1'" });
  const moves = ['van-1', 'van-2', 'van-7'].map((id) => ({ id, ...to(5) }));
  const gateway = await as(own);
  await expectRefused(gateway, [['PATCH', '', moves]]);
  await expectRefused(await as(own, vans(['read'])), [['PATCH', '?skipMissing=true', moves]]);
  const { body } = await gateway('PATCH', `${ITEMS}?skipMissing=true`, moves);
  expect(body).toEqual({ count: 1, ids: ['van-1'], missing: ['van-2', 'van-7'] });
  expect([stored('van-1').lat, stored('van-2').lat]).toEqual([5, 2]);
});

test("a file from a token is checked against the collection's items, as one from the key is", async () => {
  const { as, fill } = await startKeyed();
  await fill('vans', [place('1', 1, 0), place('2', 2, 0)]);
  const upload = async (...actions) =>
    (await as(vans(actions)))('PUT', '/collections/vans/file', 'lat,lon\n7.5,7.5\n8.5,8.5\n', {
      'content-type': 'text/csv',
    });
  expect((await upload('manage', 'write')).body).toMatchObject({
    status: 403,
    detail: expect.stringContaining('to read'),
  });
  expect((await upload('manage', 'write', 'read')).body.detail).toContain('row numbers');
});
