import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import express from 'express';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Catalog } from '../../src/catalog/catalog.ts';
import { createRouter } from '../../src/http/router.ts';
import { openStore } from '../../src/store/open.ts';
import { tempDirectory } from '../support/files.ts';
import { ask, openSocket } from '../support/raw-http.ts';

const KEY = 'a-key-for-tests';
const BEARER = { authorization: `Bearer ${KEY}` };
const APP = 'https://app.example.com';

/** The router in an app of one's own, which trusts its proxy. */
async function mount(options = {}) {
  const catalog = await Catalog.open({ store: await openStore({ dataDir: tempDirectory() }) });
  await catalog.configure('vans');
  const app = express().set('trust proxy', true).use(createRouter(catalog, options));
  const server = app.get('/own', (_request, response) => response.send('mine')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => catalog.close());
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const read = async (headers = {}) => (await ask(`${url}/collections`, 'GET', headers)).status;
  const write = async (headers = {}) => (await ask(`${url}/collections/vans`, 'PUT', headers, {})).status;
  return { url, read, write };
}

test('answers only to local names, addresses and the listed hosts', async () => {
  const { read } = await mount({
    allowedHosts: ['Maps.example.com:8443', '*.example.org'],
    publicUrl: `${APP}/geo`,
    apiKey: false,
  });
  const good = [
    'localhost:1',
    'a.localhost',
    '[::1]:80',
    '192.0.2.1',
    'MAPS.example.com.',
    'a.example.org',
    'app.example.com',
  ];
  for (const host of good) expect(await read({ host }), host).toBe(200);
  const bad = ['other.test', 'localhost.other.test', '127.0.0.1.other.test', 'badexample.org', 'other.test@localhost'];
  for (const host of bad) expect(await read({ host, 'x-forwarded-host': 'localhost' }), host).toBe(403);
});

test('refuses writes from foreign pages, and shares nothing with them', async () => {
  const { url, write } = await mount({ allowedHosts: [] });
  for (const origin of [APP, 'null', '*', 'http://127.0.0.1:1']) expect(await write({ origin }), origin).toBe(403);
  expect(await write({ origin: url })).toBe(200);
  expect(await write()).toBe(200);
  const { headers } = await ask(`${url}/collections`, 'GET', { origin: APP });
  expect(headers['access-control-allow-origin']).toBeUndefined();
  expect(headers['x-content-type-options']).toBe('nosniff');
});

test("a mounted router works on its app's name with a key, or when the app decides who comes in", async () => {
  const page = { host: 'app.example.com', origin: APP, 'x-forwarded-for': '192.0.2.1' };
  expect(await (await mount({ apiKey: KEY })).write({ ...page, ...BEARER })).toBe(200);
  const { url, write } = await mount({ apiKey: false });
  expect(await write(page)).toBe(200);
  expect(await write({ host: 'other.test', origin: 'http://other.test' })).toBe(403);
  expect((await ask(`${url}/own`)).headers['x-content-type-options']).toBeUndefined();
});

test.each([
  { forwarded: 'for=192.0.2.1' },
  { 'x-forwarded-for': '192.0.2.1' },
  { 'x-forwarded-for': '127.0.0.1' },
  { 'x-forwarded-for': '' },
  { 'x-forwarded-proto': 'https' },
  { 'x-real-ip': '192.0.2.1' },
  { 'x-forwarded': 'for=192.0.2.1' },
  { 'forwarded-for': '192.0.2.1' },
  { 'cdn-loop': 'example' },
  { 'cf-connecting-ip': '192.0.2.1' },
  { via: '1.1 proxy' },
  { host: 'rebound.test' },
  { host: '192.0.2.1' },
])('with no key, a request with %j is not local', async (headers) => {
  const { url, read, write } = await mount();
  expect([await read(headers), await write(headers)]).toEqual([403, 403]);
  expect((await ask(`${url}/metrics`, 'GET', headers)).body).toContain('Set NEARMOST_API_KEY');
  expect((await ask(`${url}/healthz`, 'GET', headers)).status).toBe(200);
  const open = await mount({ publicRead: true });
  expect([await open.read(headers), await open.write(headers)]).toEqual([200, 403]);
});

test("with no key, a listed name is local only on the service's own port", async () => {
  const { url, read, write } = await mount({ allowedHosts: ['maps.test'] });
  expect(await write({ host: `maps.test:${new URL(url).port}` })).toBe(200);
  expect([await read({ host: 'maps.test' }), await write({ host: 'maps.test' })]).toEqual([403, 403]);
});

test('with no key, neither HTTP/1.0 nor a Unix socket is local', async () => {
  const { url } = await mount();
  expect(await text(await openSocket(url, 'GET /collections HTTP/1.0\r\nHost: localhost\r\n\r\n'))).toContain(' 403 ');
  const socketPath = join(tempDirectory(), 'socket');
  const server = express()
    .use(createRouter(await Catalog.open()))
    .listen(socketPath);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const [response] = await once(request({ socketPath, path: '/collections', agent: false }).end(), 'response');
  expect(await text(response)).toContain('not come from a loopback address');
});

test.each([undefined, '', ' '])('publicUrl is refused with the key %j', async (apiKey) => {
  await expect(mount({ publicUrl: APP, apiKey, publicRead: true })).rejects.toThrow('NEARMOST_API_KEY');
});

test('a named origin passes the preflight without the key, and can read errors and ETags', async () => {
  const { url, write } = await mount({ cors: [`${APP}/`], apiKey: KEY });
  const preflight = (origin) =>
    ask(`${url}/collections/vans/items/1`, 'OPTIONS', { origin, 'access-control-request-method': 'PATCH' });
  expect(await preflight(APP)).toMatchObject({
    status: 204,
    headers: {
      'access-control-allow-origin': APP,
      'access-control-allow-methods': expect.stringContaining('PATCH'),
      'access-control-allow-headers': expect.stringMatching(/Authorization.*If-Match/),
    },
  });
  expect((await preflight('https://other.test')).status).toBe(403);
  expect(await ask(`${url}/collections`, 'GET', { origin: APP })).toMatchObject({
    status: 401,
    headers: { vary: 'Origin', 'access-control-expose-headers': expect.stringContaining('ETag') },
  });
  expect(await write({ origin: APP, ...BEARER })).toBe(200);
  expect(await write({ origin: 'https://other.test', ...BEARER })).toBe(403);
});

test('* lets any page read, and write only with the key', async () => {
  const { url, write } = await mount({ cors: ['*'] });
  expect((await ask(`${url}/collections`, 'GET', { origin: APP })).headers['access-control-allow-origin']).toBe('*');
  expect(await write({ origin: APP })).toBe(403);
  expect(await (await mount({ cors: ['*'], apiKey: KEY })).write({ origin: APP, ...BEARER })).toBe(200);
});

test('the key in the environment guards all but health checks and static pages', async () => {
  vi.stubEnv('NEARMOST_API_KEY', `${KEY}\n`);
  const { url, read, write } = await mount().finally(vi.unstubAllEnvs);
  for (const path of ['/healthz', '/readyz', '/docs', '/openapi.json']) {
    expect((await ask(url + path)).status, path).toBe(200);
  }
  for (const path of ['/metrics', '/collections/vans/items', '/collections/none', '/COLLECTIONS/']) {
    expect(await ask(url + path), path).toMatchObject({ status: 401, headers: { 'www-authenticate': 'Bearer' } });
  }
  for (const authorization of ['Bearer', `Bearer ${KEY}x`, `Bearer ${KEY.slice(1)}`, KEY, `Basic ${KEY}`]) {
    expect(await read({ authorization }), authorization).toBe(401);
  }
  expect([await read(BEARER), await write({ authorization: `bearer ${KEY}` })]).toEqual([200, 200]);
});

test('publicRead opens reads and batch queries only', async () => {
  const { url, read, write } = await mount({ apiKey: KEY, publicRead: true });
  const batch = await ask(`${url}/collections/vans/nearest`, 'POST', {}, { points: [{ lat: 0, lon: 0 }] });
  expect([await read(), batch.status, await write(), await write(BEARER)]).toEqual([200, 200, 401, 200]);
});
