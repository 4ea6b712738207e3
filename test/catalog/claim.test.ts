import { afterEach, expect, test, vi } from 'vitest';
import { haversine } from '../../src/index.ts';
import { parseFilter } from '../../src/node.ts';
import { at, open } from '../store/support.ts';
import { tempDirectory } from '../support/files.ts';
import { pick, seeded, times } from '../support/generators.ts';

afterEach(() => vi.useRealTimers());

const HERE = { lat: 0, lon: 0 };
const filter = parseFilter('job IS NULL');
const take = (job) => (item) => ({ ...item, properties: { ...item.properties, job } });

async function start(drafts) {
  const catalog = await open({ dataDir: tempDirectory() });
  await catalog.upsert('c', drafts, { create: true });
  return catalog;
}

test.each([1, 2, 3])('claims that share a commit with other writes match brute force (seed %i)', async (seed) => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const random = seeded(seed);
  const below = (count) => Math.floor(random() * count);
  // A coarse grid, so that ties are common.
  const spot = () => ({ lat: below(12) / 8, lon: below(12) / 8 });
  const anyId = () => `${below(300)}`;
  const someIds = () => times(pick(random, [1, 5, 40, 400]), anyId);
  const someDrafts = () => [...new Set(someIds())].map((id) => ({ id, ...spot(), properties: {} }));
  const expiryOf = (ttl) => ttl && Date.now() + 1000 * ttl;
  const catalog = await start([]);
  /** In order of rank. */
  let model = new Map();
  let claims = 0;

  // Each changes the model at once, and the catalog in its turn.
  const writes = {
    upsert(ttl) {
      const drafts = someDrafts();
      for (const draft of drafts) model.set(draft.id, { ...draft, expires: expiryOf(ttl) });
      return catalog.upsert('c', drafts, { ttl });
    },
    replace(ttl) {
      const drafts = someDrafts();
      const ids = new Set(drafts.map(({ id }) => id));
      model = new Map([...model].filter(([id]) => ids.has(id)));
      for (const draft of drafts) model.set(draft.id, { ...draft, expires: expiryOf(ttl) });
      return catalog.replace('c', drafts, { ttl });
    },
    remake() {
      model.clear();
      return Promise.all([catalog.drop('c'), catalog.create('c')]);
    },
    remove() {
      const id = pick(random, [...model.keys()]);
      return model.delete(id) && catalog.remove('c', id);
    },
    async move(ttl) {
      const ids = someIds();
      const spots = ids.map(spot);
      const missing = [...new Set(ids)].filter((id) => !model.has(id));
      for (const [position, id] of ids.entries()) {
        const old = model.get(id);
        if (old) model.set(id, { ...old, ...spots[position], expires: expiryOf(ttl) ?? old.expires });
      }
      const edit = (item, position) => ({ ...item, ...spots[position] });
      expect((await catalog.patchMany('c', ids, edit, { ttl, skipMissing: true })).missing).toEqual(missing);
    },
    async claim(ttl) {
      const [point, job, maxDistance] = [spot(), random(), pick(random, [undefined, 20_000])];
      const [best] = [...model.values()]
        .filter(({ properties }) => properties.job === undefined)
        .map((item) => ({ item, distance: haversine(point, item) }))
        .filter(({ distance }) => distance <= (maxDistance ?? Infinity))
        .sort((a, b) => a.distance - b.distance);
      const item = best && { ...take(job)(best.item), expires: expiryOf(ttl) ?? best.item.expires };
      if (item) model.set(item.id, item);
      const hit = await catalog.claim('c', point, take(job), { filter, maxDistance, ttl });
      expect(hit && [plain(hit.item), hit.distance]).toEqual(best && [item, best.distance]);
      if (hit) claims++;
    },
  };
  const plain = ({ id, lat, lon, properties, expires }) => ({ id, lat, lon, properties, expires });
  const weights = { upsert: 6, replace: 2, remake: 1, remove: 8, move: 10, claim: 30 };
  const kinds = Object.entries(weights).flatMap(([kind, weight]) => times(weight, () => kind));

  for (let round = 0; round < 25; round++) {
    await Promise.all(times(30, () => writes[pick(random, kinds)](pick(random, [undefined, 1, 3]))));
    expect((await catalog.get('c').list()).map(plain)).toEqual([...model.values()]);
    vi.setSystemTime(Date.now() + 1000);
    model = new Map([...model].filter(([, { expires }]) => !(expires <= Date.now())));
  }
  expect(claims).toBeGreaterThan(150);
});

test('an item that expires in the middle of a commit is passed over', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const catalog = await start([at('a', 0, 1), { ...at('b', 0, 2), expires: Date.now() + 500 }, at('c', 0, 2)]);
  const slowly = (item) => {
    vi.setSystemTime(Date.now() + 1000);
    return take(1)(item);
  };
  // The first write has a commit to itself, and the others wait for it together.
  const [, ...hits] = await Promise.all([
    catalog.create('other'),
    ...times(3, () => catalog.claim('c', HERE, slowly, { filter })),
  ]);
  expect(hits.map((hit) => hit?.item.id)).toEqual(['a', 'c', undefined]);
});

test('a claim whose caller has left, or whose edit fails, leaves the item to the next', async () => {
  const catalog = await start([at('a', 0, 1), at('b', 0, 2)]);
  const caller = new AbortController();
  const claims = Promise.allSettled([
    catalog.create('other'),
    catalog.claim('c', HERE, take(1), { filter, signal: caller.signal }),
    catalog.claim('c', HERE, (item) => ({ ...take(2)(item), lat: 91 }), { filter }),
    catalog.claim('c', HERE, take(3), { filter }),
  ]);
  caller.abort();
  expect((await claims).slice(1)).toMatchObject([
    { reason: { code: 'unavailable' } },
    { reason: { code: 'invalid-input' } },
    { value: { item: { id: 'a', properties: { job: 3 } } } },
  ]);
  expect(catalog.get('c').get('b').properties).toEqual({});
});

test('an edit may change the item that it is given, and sees an earlier edit of the same batch', async () => {
  const catalog = await start([at('a', 0, 1, { n: 0 }), at('b', 0, 2, { n: 0 }), at('c', 0, 3, { n: 0 })]);
  const { version } = catalog.get('c').get('c');
  const { items } = await catalog.patchMany('c', [...'babcb'], (item) => {
    if (item.id !== 'c') item.properties.n++;
    return item;
  });
  expect(items.map(({ id, properties }) => [id, properties.n])).toEqual([
    ['b', 3],
    ['a', 1],
    ['c', 0],
  ]);
  expect((await catalog.get('c').list()).map(({ properties }) => properties.n)).toEqual([1, 3, 0]);
  expect(catalog.get('c').get('c').version).toBe(version);
});

test('bad arguments are named', async () => {
  const catalog = await start([at('a')]);
  for (const [call, expected] of [
    [() => catalog.claim('c', HERE, take(1), { k: 2 }), { option: 'k' }],
    [() => catalog.claim('c', HERE, take(1), { filter: 'job IS NULL' }), { option: 'filter' }],
    [() => catalog.claim('c', HERE, take(1), { maxDistance: -1 }), { option: 'maxDistance' }],
    [() => catalog.claim('c', HERE, { job: 1 }), { message: expect.stringContaining('edit must be a function') }],
    [() => catalog.claim('none', HERE, take(1)), { code: 'missing' }],
    [() => catalog.patchMany('c', [{ id: 'a' }], take(1)), { message: expect.stringContaining('Item 0: its id') }],
    [() => catalog.patchMany('c', ['a'], take(1), { skip: true }), { option: 'skip' }],
    [() => catalog.patchMany('c', ['a', 'x'], take(1)), { code: 'missing', missing: ['x'] }],
  ]) {
    await expect(call()).rejects.toMatchObject(expected);
  }
  expect(catalog.get('c').get('a').properties).toEqual({});
});
