// A caller with grants must get what anyone would get from a collection that holds only what the grants do.
import { expect, test } from 'vitest';
import { seeded } from '../../src/core/random.ts';
import { fileCollection, readDataset } from '../../src/node.ts';
import { idsOf, place } from '../support/api.ts';
import { tempFile } from '../support/files.ts';
import { bearer, KEY, startKeyed } from '../support/grants.ts';
import { decodeTile } from '../support/tiles.ts';

const AT = 'lat=50.5&lon=8.5';
const QUESTIONS = [
  '',
  '/items?limit=7',
  '/items?limit=5&filter=price > 3',
  "/items?filter=secret = 's1'",
  '/items?filter=secret IS NULL&limit=3',
  '/items?filter=rare IS NOT NULL OR nested.pay > 0&limit=5',
  '/items?bbox=8,50,8.5,50.5&limit=4&properties=secret,kind,nested.pay,rare',
  '/items?datetime=2020-01-02T00:00:00Z&limit=2',
  '/items/v7',
  '/items/v8',
  `/nearest?${AT}&k=6`,
  `/nearest?${AT}&k=2&per=secret`,
  `/nearest?${AT}&k=2&per=kind`,
  '/nearest?id=v7&k=3&filter=secret = query.secret',
  '/nearest?id=v8&k=3',
  `/classify?${AT}`,
  `/classify?${AT}&label=kind&classWeights=balanced`,
  `/estimate?${AT}&value=pay`,
  `/estimate?${AT}&value=price`,
  `/summarize?${AT}&within=30000&sum=pay,price`,
  '/summarize?per=secret&max=pay',
  '/tiles',
  '/tiles?label=kind',
];

const CASES = {
  'a few ids': [[{ ids: ['v7', 'v9', 'v700', 'none'] }], ({ id }) => ['v7', 'v9', 'v700'].includes(id) && 'all'],
  'two short lists of ids': [
    [
      { ids: ['v7', 'v8'], properties: ['kind'] },
      { ids: ['v8', 'v700'], properties: ['pay'] },
    ],
    ({ id }) => ({ v7: ['kind'], v8: ['kind', 'pay'], v700: ['pay'] })[id],
  ],
  'some properties': [[{ properties: ['kind', 'price'] }], () => ['kind', 'price']],
  'a narrow filter on a hidden property': [
    [{ filter: "customer = 'c7'", properties: ['kind', 'price', 'rare'] }],
    ({ properties }) => properties.customer === 'c7' && ['kind', 'price', 'rare'],
  ],
  'a wide filter': [[{ filter: "kind <> 'b'" }], ({ properties }) => properties.kind !== 'b' && 'all'],
  'an area': [
    [{ filter: 'S_INTERSECTS(geometry, BBOX(8, 50, 8.6, 51))' }],
    ({ geometry }) => geometry.coordinates[0] <= 8.6 && 'all',
  ],
  'grants that overlap': [
    [
      { filter: "kind = 'a'", properties: ['kind'] },
      { filter: 'price < 5', properties: ['price', 'pay'] },
      { ids: ['v7', 'v8'], filter: 'price >= 0' },
    ],
    ({ id, properties: { kind, price } }) => {
      const names = [...(kind === 'a' ? ['kind'] : []), ...(price < 5 ? ['price', 'pay'] : [])];
      return id === 'v7' || id === 'v8' ? 'all' : names.length > 0 && names;
    },
  ],
};

/** Without what names the collection, or tells when an item was written. */
function comparable({ status, body }) {
  const text = JSON.stringify(body, (name, value) => {
    if (name === 'revision') return undefined;
    if (name === 'properties' && Array.isArray(value)) return value.toSorted((a, b) => (a.name < b.name ? -1 : 1));
    if (name === 'labels') return value.toSorted((a, b) => (a.label < b.label ? -1 : 1));
    return typeof value === 'number' ? Number(value.toPrecision(12)) : value;
  });
  return { status, body: JSON.parse(text.replace(/cursor=[\w-]+/g, '').replaceAll('twin', 'vans')) };
}

test.each(Object.entries(CASES))('every answer is that of a collection with only %s', async (_, [scopes, shownOf]) => {
  const random = seeded(3);
  const below = (count) => Math.floor(random() * count);
  const van = (at) => ({
    ...place(`v${at}`, 50 + random(), 8 + random(), {
      kind: 'abc'[below(3)],
      secret: `s${below(3)}`,
      customer: `c${at % 2 ? at % 20 : below(20)}`,
      price: below(20),
      pay: below(1000),
      seen: `2020-01-0${1 + below(3)}T00:00:00Z`,
      ...(at % 3 === 1 && { rare: at, nested: { pay: at } }),
    }),
    title: 'a foreign member',
  });
  const api = await startKeyed();
  const vans = new Map(Array.from({ length: 1200 }, (_, at) => [`v${at}`, van(at)]));
  const settings = { label: 'secret', time: 'seen' };
  await api.fill('vans', [...vans.values()], settings);
  const token = await api.mint(scopes.map((scope) => ({ collection: 'vans', actions: ['read'], ...scope })));
  const hidesSettings = scopes.every(({ properties }) => properties);

  for (let round = 0; round < 4; round++) {
    const visible = [...vans.values()].flatMap((feature) => {
      const names = shownOf(feature);
      if (!names || names === 'all') return names ? feature : [];
      const properties = Object.fromEntries(
        Object.entries(feature.properties).filter(([name]) => names.includes(name)),
      );
      return { ...feature, properties, title: undefined };
    });
    await api.admin('DELETE', '/collections/twin');
    await api.fill('twin', visible, hidesSettings ? {} : settings);
    for (const question of QUESTIONS) {
      // The key asks first, so that whatever is cached of the whole collection could show.
      const whole = await api.admin('GET', `/collections/vans${question}`);
      const [given, expected] = await Promise.all([
        api.callWith(token)('GET', `/collections/vans${question}`),
        api.admin('GET', `/collections/twin${question}`),
      ]);
      expect(comparable(given), question).toEqual(comparable(expected));
      expect(await api.admin('GET', `/collections/vans${question}`), question).toMatchObject({ body: whole.body });
    }
    const tile = async (name, credential) => {
      const url = `${api.url}/collections/${name}/tiles/7/67/43?label=secret`;
      return decodeTile(await (await fetch(url, { headers: bearer(credential) })).arrayBuffer());
    };
    await tile('vans', KEY);
    expect(await tile('vans', token)).toEqual(await tile('twin', KEY));

    const written = Array.from(new Set([7, ...Array.from({ length: [60, 300, 5, 0][round] }, () => below(1300))]), van);
    for (const feature of written) vans.set(feature.id, feature);
    await api.admin('POST', '/collections/vans/items', written);
    for (const id of [`v${27 + 20 * round}`, `v${9 + round}`]) {
      vans.delete(id);
      await api.admin('DELETE', `/collections/vans/items/${id}`);
    }
    if (round === 2) await api.catalog.get('vans').fold();
  }
});

test("a file's hidden column is one that it lacks, and no message quotes a hidden row", async () => {
  const rows = Array.from(
    { length: 400 },
    (_, at) => `s${at},${at / 10},8,k${at % 40},${at},${at === 9 ? 'hush' : at},1.10`,
  );
  const path = tempFile('stores.csv', `id,lat,lon,kind,revenue,size,zone\n${rows.join('\n')}\n`);
  const files = [await fileCollection('stores', await readDataset(path), { label: 'revenue' })];
  const api = await startKeyed({ files, public: ['stores:kind'] });
  const [hidden, absent] = await Promise.all(
    ['revenue', 'nothing'].map((name) => api.get(`/collections/stores/items?filter=${name} > 1`)),
  );
  expect(hidden.detail.replace('revenue', 'nothing')).toBe(absent.detail);
  expect((await api.get('/collections/stores/items?filter=revenu > 1')).detail).not.toContain('revenue');
  expect(JSON.stringify(await api.get('/collections'))).not.toContain('revenue');

  const own = await startKeyed({ files });
  const call = await own.as({ collection: 'stores', actions: ['read'], filter: "kind = 'k1' AND zone = '1.10'" });
  expect((await own.admin('GET', '/collections/stores/estimate?lat=0&lon=8&value=size')).body.detail).toContain('hush');
  expect((await call('GET', '/collections/stores/estimate?lat=0&lon=8&value=size&k=2')).body.value).toBe(21);
  expect(idsOf((await call('GET', "/collections/stores/nearest?id=s41&k=2&filter=zone = '1.10'")).body).sort()).toEqual(
    ['s1', 's81'],
  );
  const etagOf = async (caller) => (await caller('GET', '/collections/stores/items/s41')).headers.etag;
  expect(await etagOf(call)).toBe(await etagOf(own.admin));
});

test('uncertainty is learned from what the caller may see', async () => {
  const random = seeded(5);
  const api = await startKeyed();
  const all = Array.from({ length: 600 }, (_, at) => {
    const lat = random();
    return place(`p${at}`, lat, random(), { own: at % 2, kind: (at % 2 ? lat : random()) < 0.5 ? 'a' : 'b' });
  });
  await api.fill('vans', all);
  await api.fill(
    'twin',
    all.filter(({ properties }) => properties.own),
  );
  const question = 'classify?lat=0.2&lon=0.5&label=kind&uncertainty=true';
  const whole = (await api.admin('GET', `/collections/vans/${question}`)).body.probability;
  const call = await api.as({ collection: 'vans', actions: ['read'], filter: 'own = 1' });
  const { probability } = (await call('GET', `/collections/vans/${question}`)).body;
  expect(probability).toBe((await api.admin('GET', `/collections/twin/${question}`)).body.probability);
  expect(probability).not.toBe(whole);
});

test('shapes outside a grant are not found, counted or in the extent', async () => {
  const api = await startKeyed();
  const square = (x) => ({
    type: 'Polygon',
    coordinates: [
      [
        [x, 0],
        [x + 1, 0],
        [x + 1, 1],
        [x, 1],
        [x, 0],
      ],
    ],
  });
  await api.fill(
    'zones',
    Array.from({ length: 40 }, (_, x) => ({ ...place(`z${x}`, 0, 0, { x }), geometry: square(x) })),
  );
  for (const last of [1, 20]) {
    const call = await api.as({ collection: 'zones', actions: ['read'], filter: `x <= ${last}` });
    expect((await call('GET', '/collections/zones')).body).toMatchObject({
      shapes: last + 1,
      extent: { spatial: { bbox: [[0, 0, last + 1, 1]] } },
    });
    expect((await call('GET', '/collections/zones/nearest?lat=0.5&lon=30.5&k=1')).body.features).toMatchObject([
      { geometry: square(last) },
    ]);
  }
});
