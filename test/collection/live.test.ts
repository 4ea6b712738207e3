import { describe, expect, onTestFinished, test } from 'vitest';
import { Catalog } from '../../src/catalog/catalog.ts';
import { classify, estimate } from '../../src/collection/voting.ts';
import { parseFilter } from '../../src/filter/parse.ts';
import { openEmbeddedStore } from '../../src/store/embedded/store.ts';
import { collectionOf, watchRowTests } from '../support/collections.ts';
import { tempDirectory } from '../support/files.ts';

const origin = { lat: 0, lon: 0 };
const at = (id, lat, lon, properties = {}) => ({ id, lat, lon, properties });
const ids = (hits) => hits.map(({ item }) => item.id);
/** Far in the south, and of no kind that a test asks for. */
const padding = (count) =>
  Array.from({ length: count }, (_, i) => at(`pad ${i}`, -60 - (i % 29), (i % 359) - 179, { kind: 'pad', n: i }));

async function open(drafts) {
  const catalog = await Catalog.open({ store: await openEmbeddedStore(tempDirectory()) });
  onTestFinished(() => catalog.close());
  await catalog.replace('c', drafts, { create: true });
  return { catalog, collection: catalog.get('c') };
}

describe.each([0, 10_000])('among %i other items', (others) => {
  test('pages through one spot while its items are deleted', async () => {
    const { catalog, collection } = await open(padding(others));
    await catalog.upsert(
      'c',
      [...'abcde'].map((id) => at(id, 1, 1)),
    );
    const pages = [];
    for (let after; pages.length < 3; ) {
      const hits = await collection.nearest(origin, { k: 2, maxDistance: 1e6, after });
      after = { distance: hits.at(-1).distance, rank: hits.at(-1).item.rank };
      if (pages.push(ids(hits).join('')) === 1) await catalog.remove('c', 'a');
      else await collection.fold();
    }
    expect(pages).toEqual(['ab', 'cd', 'e']);
  });

  test('finds the one far clinic, a moved item once, and a changed property', async () => {
    const { catalog, collection } = await open([
      at('a', 0, 0.01, { kind: 'cafe' }),
      at('b', 0, 0.02, { kind: 'cafe' }),
      at('c', 45, 0, { kind: 'clinic' }),
      ...padding(others),
    ]);
    const clinics = async () => ids(await collection.nearest(origin, { filter: parseFilter("kind = 'clinic'") }));
    expect(await clinics()).toEqual(['c']);
    await catalog.put('c', at('a', 50, 0, { kind: 'cafe' }));
    expect(ids(await collection.nearest(origin, { maxDistance: 6e6 }))).toEqual(['b', 'c', 'a']);
    await catalog.patch('c', 'b', ({ lat, lon }) => ({ lat, lon, properties: { kind: 'clinic' } }));
    expect(await clinics()).toEqual(['b', 'c']);
  });

  test('keeps the writes that arrive during a fold', async () => {
    const { catalog, collection } = await open([at('moved', 0, 1), at('deleted', 0, 2), ...padding(others)]);
    await Promise.all([
      collection.fold(),
      catalog.put('c', at('moved', 0, 9)),
      catalog.remove('c', 'deleted'),
      catalog.put('c', at('new', 0, 3)),
    ]);
    expect(ids(await collection.nearest(origin, { maxDistance: 2e6 }))).toEqual(['new', 'moved']);
  });

  test('leaves an item out of its own neighbors by id', async () => {
    const { collection } = await open([at('a', 0, 0), at('b', 0, 0), ...padding(others)]);
    expect(await collection.nearest(origin, { k: 1, except: 'b' })).toMatchObject([{ item: { id: 'a' }, distance: 0 }]);
  });

  test('votes among the items that have the property', async () => {
    const { collection } = await open([
      at('a', 0, 1),
      at('b', 0, 2, { zone: 7, depth: 1 }),
      at('c', 0, 3, { zone: '7', depth: 3 }),
      ...padding(others),
    ]);
    expect(await classify(collection, origin, { label: 'zone' })).toMatchObject({ label: '7', confidence: 1 });
    expect((await estimate(collection, origin, { value: 'depth' })).value).toBe(2);
  });
});

test('an id that was added and deleted a thousand times is found once, and ranks last', async () => {
  const { catalog, collection } = await open([at('x', 1, 1), at('y', 1, 1)]);
  const writes = [];
  for (let i = 0; i < 1000; i++) writes.push(catalog.remove('c', 'x'), catalog.put('c', at('x', 1, 1)));
  await Promise.all(writes);
  expect(ids(await collection.nearest(origin))).toEqual(['y', 'x']);
});

test('an item that moves 100,000 times leaves a bounded trail', async () => {
  const { catalog, collection } = await open([]);
  for (let round = 0; round < 20; round++) {
    await Promise.all(Array.from({ length: 5000 }, (_, i) => catalog.put('c', at('van', round, i / 100))));
  }
  expect(await collection.nearest(origin)).toMatchObject([{ item: { lat: 19, lon: 49.99 } }]);
  expect(collection.segments.reduce((sum, { size }) => sum + size, 0)).toBeLessThan(5000);
});

test.each(["kind = 'none'", "n IN (5, 7000) AND kind = 'pad'", 'n < 3', "kind LIKE 'x%'"])(
  'the filter %s does not scan the collection a second time',
  async (text) => {
    const { collection } = await open(padding(20_000));
    const filter = parseFilter(text);
    const first = await collection.nearest(origin, { filter });
    let tests = 0;
    watchRowTests(() => tests++);
    expect(await collection.nearest(origin, { filter })).toEqual(first);
    expect(tests).toBeLessThan(10);
  },
);

test('a batch with one bad item, or a repeated id, writes nothing', async () => {
  const { catalog, collection } = await open([]);
  await expect(catalog.upsert('c', [at('a', 0, 0), at('b', 91, 0)])).rejects.toThrow(/Item 1 \("b"\): latitude 91/);
  await expect(catalog.upsert('c', [at('a', 0, 0), at('a', 1, 0)])).rejects.toThrow(/Items 0 and 1 both have/);
  expect(collection.size).toBe(0);
});

test('of writes that expect the same version, one wins', async () => {
  const { catalog, collection } = await open([at('a', 0, 0)]);
  const { version } = collection.get('a');
  const precondition = (current) => current === version;
  const writes = [1, 2, 3].map((lat) => catalog.put('c', at('a', lat, 0), { precondition }));
  const outcomes = await Promise.allSettled(writes);
  expect(outcomes.map(({ reason }) => reason?.reason)).toEqual([undefined, 'precondition', 'precondition']);
});

test('writes past the queue are refused, and the rest are kept', async () => {
  const { catalog, collection } = await open([]);
  const outcomes = await Promise.allSettled(
    Array.from({ length: 11_000 }, (_, i) => catalog.put('c', at(`${i}`, 0, 0))),
  );
  const refused = outcomes.filter(({ reason }) => reason?.reason === 'unavailable').length;
  expect(refused).toBeGreaterThan(0);
  expect(collection.size).toBe(11_000 - refused);
});

test('pages through boxes that hold few items, runs of items and most items, across writes', async () => {
  const latOf = (i) => (i % 701 === 0 ? 10 : i % 5000 < 60 ? 20 : 30);
  const { catalog, collection } = await open(Array.from({ length: 30_000 }, (_, i) => at(`${i}`, latOf(i), i % 90)));
  for (const lat of [10, 20, 30, 10, 20]) {
    await catalog.upsert('c', [at(`${lat}`, lat, 1), at(`new ${lat}`, lat, 1)]);
    const found = [];
    for (let page = []; found.length === 0 || page.length > 0; found.push(...page)) {
      page = await collection.list({
        box: [0, lat - 1, 90, lat + 1],
        limit: lat === 30 ? 999 : 7,
        after: found.at(-1)?.rank,
      });
    }
    const expected = (await collection.list()).filter((item) => item.lat === lat);
    expect(found.map(({ id }) => id)).toEqual(expected.map(({ id }) => id));
  }
});

test('a filter that was not parsed is refused with the cure', async () => {
  const collection = await collectionOf([{ id: 'a', lat: 0, lon: 0, properties: {}, rank: 1, version: 1 }]);
  const message = 'filter must be what parseFilter gives, but got "free = true".';
  const query = { filter: 'free = true' } as never;
  await expect(collection.nearest({ lat: 0, lon: 0 }, query)).rejects.toThrow(message);
  await expect(collection.list(query)).rejects.toThrow(message);
});
