import { expect, test } from 'vitest';
import { place, startApi } from '../support/api.ts';

test('an ETag from before a restore into a new store matches no other content', async () => {
  const [old, restored] = [await startApi(), await startApi()];
  await old.fill('c', [place('a', 1, 2)]);
  await restored.fill('c', [place('a', 3, 4)]);
  const path = '/collections/c/items/a';
  const { etag } = (await old.call('GET', path)).headers;
  expect((await old.call('GET', path, undefined, { 'if-none-match': etag })).status).toBe(304);
  expect((await restored.call('GET', path, undefined, { 'if-none-match': etag })).status).toBe(200);
  expect((await restored.call('DELETE', path, undefined, { 'if-match': etag })).status).toBe(412);
});
