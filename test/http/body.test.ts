import express from 'express';
import { expect, test } from 'vitest';
import { place, startApi } from '../support/api.ts';

test.each(['json', 'text', 'raw'])("behind the app's express.%s(), no integer is rounded", async (parser) => {
  const api = await startApi({ mount: '/geo', app: express().use(express[parser]({ type: '*/*' })) });
  await api.fill('c', []);
  const put = (n) =>
    api.call('PUT', '/collections/c/items/a', JSON.stringify(place('a', 1, 2, { n: 'N' })).replace('"N"', n));
  expect((await put('9007199254740991')).body.properties).toEqual({ n: 9007199254740991 });
  expect((await put('9007199254740993')).body).toMatchObject({ status: 400, detail: expect.stringContaining('2^53') });
});
