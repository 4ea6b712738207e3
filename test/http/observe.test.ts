import { get } from 'node:http';
import pino from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Catalog } from '../../src/catalog/catalog.ts';
import { Collection } from '../../src/collection/collection.ts';
import { createRouter } from '../../src/http/router.ts';
import { listen } from '../../src/http/server.ts';
import { ask } from '../support/raw-http.ts';

async function start() {
  const lines = [];
  const log = pino({}, { write: (line) => lines.push(line) });
  const catalog = await Catalog.open({ files: [await Collection.of('shops', {})] });
  const { url, stop } = await listen(createRouter(catalog, { log }), { port: 0, host: '127.0.0.1' });
  onTestFinished(stop);
  return { url, catalog, lines };
}

test('metrics count requests by route, whatever the paths were', async () => {
  const { url, lines } = await start();
  for (const name of ['shops', 'stray1', 'stray2']) await ask(`${url}/collections/${name}/nearest?lat=1&lon=2`);
  const { body } = await ask(`${url}/metrics`);
  expect(body).toContain('nearmost_request_duration_seconds_count{route="nearest",method="GET",status="404"} 2');
  expect(body).toContain('nearmost_collections 1');
  expect(body).not.toMatch(/stray|shops/);
  expect(lines).toEqual([]);
});

test('a fault is logged with its stack, but not with a message that may quote the request', async () => {
  const { url, catalog, lines } = await start();
  Object.defineProperty(catalog.get('shops'), 'segments', {
    get() {
      throw new RangeError('failed\n    at 48.85661');
    },
  });
  expect((await ask(`${url}/collections/shops/nearest?lat=48.85661&lon=2`)).status).toBe(500);
  await vi.waitFor(() => expect(lines).toHaveLength(1));
  expect(JSON.parse(lines[0])).toMatchObject({ route: 'nearest', status: 500, error: { type: 'RangeError' } });
  expect(lines[0]).toContain('observe.test.ts');
  expect(lines[0]).not.toContain('48.85661');
});

test('is ready until its catalog closes', async () => {
  const { url, catalog } = await start();
  expect((await ask(`${url}/readyz`)).status).toBe(200);
  await catalog.close();
  expect([(await ask(`${url}/readyz`)).status, (await ask(`${url}/healthz`)).status]).toEqual([503, 200]);
});

test('a query whose client leaves is counted as 499, and is not logged as a failure', async () => {
  const { url, catalog, lines } = await start();
  const client = get(`${url}/collections/shops/nearest?lat=1&lon=2&filter=a=1`).on('error', () => {});
  const table = {
    geometry: {},
    *column() {
      client.destroy();
      for (;;) yield;
    },
  };
  const shops = catalog.get('shops');
  Object.defineProperties(shops, { segments: { value: [{ table }] }, size: { value: 0 } });
  const counted = async () => (await ask(`${url}/metrics`)).body.match(/_count\{route="nearest".*/g);
  await expect.poll(counted).toEqual(['_count{route="nearest",method="GET",status="499"} 1']);
  expect(lines).toEqual([]);
});
