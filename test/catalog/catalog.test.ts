import { expect, test } from 'vitest';
import { at, contents, open } from '../store/support.ts';
import { tempDirectory } from '../support/files.ts';

test('a second close waits for the first, so the folder is free after either', async () => {
  const place = { dataDir: tempDirectory() };
  const catalog = await open(place);
  const pending = [catalog.upsert('vans', [at('a')], { create: true }), catalog.close()];
  await catalog.close();
  expect(await contents(await open(place))).toEqual({ vans: ['a'] });
  await Promise.all(pending);
});

test('a removal with a mistyped condition is refused', async () => {
  const catalog = await open({ dataDir: tempDirectory() });
  await catalog.upsert('vans', [at('a')], { create: true });
  await expect(catalog.remove('vans', 'a', { preCondition: () => false })).rejects.toThrow(/Unknown option/);
  expect(await contents(catalog)).toEqual({ vans: ['a'] });
});
