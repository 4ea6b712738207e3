import { expect, onTestFinished, test } from 'vitest';
import { Catalog } from '../../src/catalog/catalog.ts';
import { parseFilter } from '../../src/filter/parse.ts';
import { openEmbeddedStore } from '../../src/store/embedded/store.ts';
import { collectionOf, during, shortenSlices, watchRowTests } from '../support/collections.ts';
import { tempDirectory } from '../support/files.ts';

const origin = { lat: 0, lon: 0 };
const line = (count) =>
  Array.from({ length: count }, (_, n) => ({ id: `${n}`, lat: n / 1e3, lon: 0, properties: { n } }));
const itemOf = (draft, rank, version = rank) => ({ ...draft, rank, version });
const inMemory = (count) => collectionOf(line(count).map((draft, rank) => itemOf(draft, rank)));
/** No index serves a negation, so each row is tested. */
const slowly = (least) => parseFilter(`NOT (n < ${least})`);
const ids = (hits) => hits.map(({ item }) => item.id);

async function open() {
  const catalog = await Catalog.open({ store: await openEmbeddedStore(tempDirectory()) });
  onTestFinished(() => catalog.close());
  return catalog;
}

test.each(['upsert', 'replace'])('no read sees the settings of an %s without its items', async (kind) => {
  const catalog = await open();
  const seen = new Set();
  const look = () => seen.add(`${catalog.find('c')?.settings.label} ${catalog.find('c')?.size}`);
  await during(catalog[kind]('c', line(10_000), { create: { label: 'a' } }), look);
  await during(catalog[kind]('c', line(12_000), { create: { label: 'b' } }), look);
  look();
  expect([...seen]).toEqual(['undefined undefined', 'a 10000', 'b 12000']);
});

test('creating keeps a label that was set just before', async () => {
  const catalog = await open();
  expect(await Promise.all([catalog.configure('c', { label: 'a' }), catalog.create('c')])).toEqual([true, false]);
  expect(catalog.get('c').settings).toEqual({ label: 'a' });
});

test('many slow filters take one turn at a time', async () => {
  const collection = await inMemory(8000);
  const running = new Set();
  shortenSlices();
  watchRowTests((test) => running.add(test));
  const queries = Array.from({ length: 30 }, (_, i) => collection.nearest(origin, { k: 1, filter: slowly(7901 + i) }));
  let most = 0;
  running.clear();
  const answers = await during(Promise.all(queries), () => {
    most = Math.max(most, running.size);
    running.clear();
  });
  expect(most).toBe(1);
  expect(answers.flatMap(ids)).toEqual(queries.map((_, i) => `${7901 + i}`));
});

test('a slow filter answers for the moment it was asked, and reads the collection once across folds', async () => {
  const collection = await inMemory(40_000);
  const filter = slowly(39_998);
  let tests = 0;
  let version = 40_000;
  shortenSlices();
  watchRowTests(() => tests++);
  const hits = await during(collection.nearest(origin, { filter }), async () => {
    await collection.rows.remove([{ id: '39998' }]);
    await collection.rows.put([itemOf({ ...line(1)[0], properties: { n: 50_000 } }, 0, ++version)]);
    await collection.fold();
  });
  expect(ids(hits)).toEqual(['39998', '39999']);
  expect(tests).toBeGreaterThanOrEqual(40_000);
  expect(tests).toBeLessThan(1.5 * 40_000);
  expect(ids(await collection.nearest(origin, { filter }))).toEqual(['0', '39999']);
});

test('a fold and a query in flight leave a replaced or dropped collection alone', async () => {
  const catalog = await open();
  await catalog.replace('c', line(10_000), { create: true });
  const old = catalog.get('c');
  const inFlight = [old.fold(), old.nearest(origin, { filter: parseFilter('n > 9998') })];
  await Promise.all([catalog.drop('c'), catalog.replace('c', line(2), { create: true }), ...inFlight]);
  expect(ids(await inFlight[1])).toEqual(['9999']);
  expect(ids(await catalog.get('c').nearest(origin))).toEqual(['0', '1']);
});

test('what an edit does to its item before it throws is never seen', async () => {
  const catalog = await open();
  await catalog.upsert('c', [{ id: 'a', ...origin, properties: { jobs: [1] } }], { create: true });
  const edit = (item) => {
    item.properties.jobs.push(2);
    throw new Error('no');
  };
  await expect(catalog.patch('c', 'a', edit)).rejects.toThrow('no');
  expect(catalog.get('c').get('a').properties).toEqual({ jobs: [1] });
});

test('writes take effect in the order of their calls, and close waits for them', async () => {
  const folder = tempDirectory();
  const catalog = await Catalog.open({ store: await openEmbeddedStore(folder) });
  await Promise.all([
    catalog.upsert('c', line(20_000), { create: true }),
    catalog.put('c', { id: '7', lat: 50, lon: 0 }),
    catalog.upsert('c', [{ id: '8', lat: 60, lon: 0 }]),
    catalog.close(),
  ]);
  const reopened = await Catalog.open({ store: await openEmbeddedStore(folder) });
  onTestFinished(() => reopened.close());
  expect(['7', '8'].map((id) => reopened.get('c').get(id).lat)).toEqual([50, 60]);
});
