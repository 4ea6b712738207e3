import { expect, onTestFinished, test, vi } from 'vitest';
import { Catalog } from '../../src/catalog/catalog.ts';
import { openStore } from '../../src/store/open.ts';
import { tempDirectory } from '../support/files.ts';

vi.mock('../../src/collection/limits.ts', async (original) => {
  const { LIMITS } = await original<typeof import('../../src/collection/limits.ts')>();
  return { LIMITS: { ...LIMITS, collections: 2, items: 1 } };
});

async function open() {
  const catalog = await Catalog.open({ store: await openStore({ dataDir: tempDirectory() }) });
  onTestFinished(() => catalog.close());
  return catalog;
}

test.each(['upsert', 'replace'])('a refused %s neither creates a collection nor changes its label', async (kind) => {
  const catalog = await open();
  await catalog.configure('old', { label: 'a' });
  const drafts = [1, 2].map((lat) => ({ lat, lon: 0 }));
  for (const name of ['old', 'new']) {
    await expect(catalog[kind](name, drafts, { create: { label: 'b' } })).rejects.toThrow(/would hold more/);
  }
  expect(catalog.list().map(({ name, settings }) => [name, settings])).toEqual([['old', { label: 'a' }]]);
});

test('a store holds exactly its limit of collections', async () => {
  const catalog = await open();
  await catalog.create('a');
  await catalog.create('b');
  await expect(catalog.create('c')).rejects.toThrow(/at most 2 collections/);
  await Promise.all([catalog.create('a'), catalog.drop('b'), catalog.create('c')]);
  expect(catalog.list().map(({ name }) => name)).toEqual(['a', 'c']);
});
