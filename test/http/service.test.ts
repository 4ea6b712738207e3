import { afterAll, beforeAll, expect, test } from 'vitest';
import { CITIES, nearmost } from '../support/cli.ts';
import { startServer, type TestServer } from '../support/server.ts';

let server: TestServer;
beforeAll(async () => {
  server = await startServer([CITIES, '--label', 'country']);
});
afterAll(() => server?.stop());

const get = async (path: string) => (await server.fetch(path)).json();

test('is healthy on loopback, and lists its collections', async () => {
  expect(new URL(server.url).hostname).toBe('127.0.0.1');
  expect(await get('/healthz')).toEqual({ status: 'ok', writable: true, lagSeconds: 0 });
  expect(await get('/collections')).toMatchObject({ collections: [{ id: 'cities', label: 'country' }] });
});

test('classify finds Namibia', async () => {
  const vote = await get('/collections/cities/classify?lat=-22.5&lon=17.1');
  expect(vote).toMatchObject({ label: 'NA', confidence: 1, tie: false, votes: [{ label: 'NA', share: 1 }] });
  expect(vote.neighbors).toHaveLength(5);
});

test('classify gives no label when nothing is in range', async () => {
  expect(await get('/collections/cities/classify?lat=0&lon=-30&maxDistance=1000')).toMatchObject({ label: null });
});

test('nearest answers in GeoJSON', async () => {
  expect(await get('/collections/cities/nearest?lat=-22.55941&lon=17.08323&k=1')).toMatchObject({
    type: 'FeatureCollection',
    features: [
      {
        id: '3352136',
        geometry: { coordinates: [17.08323, -22.55941] },
        properties: { name: 'Windhoek' },
        distance: 0,
      },
    ],
  });
});

test.each([
  ['/collections/cities/nearest?lat=91&lon=0', 400, 'latitude 91'],
  ['/collections/cities/nearest?lat=&lon=0', 400, 'lat must be a number'],
  ['/collections/cities/nearest?lat=1', 400, 'lon is required'],
  ['/collections/cities/nearest?lat=1&lat=2&lon=0', 400, 'once'],
  ['/collections/cities/nearest?lat=1&lon=0&k=1000000', 400, 'at most'],
  ['/collections/cities/nearest?lat=1&lon=0&radius=5', 400, '"radius"'],
  ['/collections/cities/classify?lat=1&lon=0&label=nation', 400, '"nation"'],
  ['/collections/%E0/nearest', 400, '%E0'],
  ['/collections/towns/nearest?lat=1&lon=0', 404, '"towns"'],
  ['/nowhere', 404, '/nowhere'],
])('%s is a %i problem', async (path, status, detail) => {
  const response = await server.fetch(path);
  expect(response.status).toBe(status);
  expect(response.headers.get('content-type')).toContain('application/problem+json');
  expect(await response.json()).toMatchObject({ status, detail: expect.stringContaining(detail) });
});

test('honours PORT, and says when that port is taken', async () => {
  const { port } = new URL(server.url);
  const { code, stderr } = await nearmost(['serve'], { env: { PORT: port } });
  expect(code).toBe(1);
  expect(stderr).toContain(`port ${port}: it is in use`);
});

test('stops cleanly on SIGTERM', async () => {
  const idle = await startServer();
  expect(await idle.stop()).toMatchObject({ code: 0, stderr: expect.stringContaining('"stopped"') });
});
