import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { tableOfItems } from '../../src/collection/build.ts';
import { finish } from '../../src/core/steps.ts';
import { FULL_LIMITS } from '../../src/http/limits.ts';
import { haversine } from '../../src/index.ts';
import { parseFilter } from '../../src/node.ts';
import { idsOf, linkOf, place, startApi } from '../support/api.ts';
import { testInBrowser } from '../support/browser.ts';
import { ROOT } from '../support/cli.ts';
import { openWatch } from '../support/events.ts';
import { tempDirectory } from '../support/files.ts';
import { seeded } from '../support/generators.ts';
import { startPostgres } from '../support/postgres.ts';
import { testWith } from '../support/programs.ts';
import { startServer } from '../support/server.ts';

const VANS = '/collections/vans';
const STREAM = { accept: 'text/event-stream' };
const row = (count: number) => Array.from({ length: count }, (_, at) => place(`v${at}`, 0, at / 100));
const soon = (read) => expect.poll(read, { interval: 2, timeout: 10_000 });

async function watching(api, path: string) {
  const watch = await openWatch(api.url + path);
  onTestFinished(watch.close);
  expect(watch.response.statusCode, path).toBe(200);
  await soon(() => watch.events.length).toBeGreaterThan(0);
  return watch;
}

async function startVans(count = 5) {
  const api = await startApi();
  await api.fill('vans', row(count));
  return api;
}

test('the nearest of three is deleted: it exits, and the fourth enters', async () => {
  const api = await startVans();
  const path = `${VANS}/nearest?lat=0&lon=0&k=3`;
  const watch = await watching(api, path);
  expect(watch.events).toEqual([{ event: 'snapshot', id: undefined, data: await api.get(path) }]);
  expect(watch.response.headers).toMatchObject({ 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' });
  await api.call('DELETE', `${VANS}/items/v0`);
  await soon(watch.told).toEqual(['exit v0', 'enter v3']);
  expect(watch.features).toEqual((await api.get(path)).features);
});

test.each([
  [1, 48, 2],
  [2, -17, 180],
  [3, 89.4, 0],
])(
  'every watch equals its plain request after each write (seed %i, at %d, %d)',
  async (seed, lat, lon) => {
    const random = seeded(seed);
    const pick = (list) => list[Math.floor(random() * list.length)];
    const wrap = (x) => (x > 180 ? x - 360 : x);
    // A coarse grid makes ties.
    const step = () => Math.floor(random() * 11 - 5) / 10;
    const anyId = () => `v${Math.floor(random() * 60)}`;
    function feature(id = anyId()) {
      const [x, y] = [lon + step(), lat + step()];
      const properties = {
        kind: pick(['a', 'b', 'c', 7, '7', null]),
        load: pick([1, 2, 3]),
        seen: pick(['2020-01-01', '2024-01-01']),
      };
      const point = place(id, y, wrap(x), properties);
      if (id === 'v0' || random() < 0.9) return point;
      return {
        ...point,
        geometry: {
          type: 'LineString',
          coordinates: [
            [x, y],
            [x + 0.25, y - 0.15],
          ],
        },
      };
    }
    const api = await startApi();
    const all = () => Array.from({ length: 40 }, (_, at) => feature(`v${at}`));
    const line = () => ({
      ...feature('road'),
      geometry: {
        type: 'LineString',
        coordinates: [
          [lon - 0.2, lat + step()],
          [lon + 0.2, lat],
        ],
      },
    });
    await api.fill('mixed', [...all(), line()], { time: 'seen' });
    const asPoint = (each) => (each.geometry.type === 'Point' ? each : place(each.id, lat, lon, each.properties));
    await api.fill('vans', [...all().map(asPoint), asPoint(line())]);
    await api.fill('stops', [...all().map(asPoint), line()]);

    const at = `lat=${lat}&lon=${lon}`;
    const box = `bbox=${lon - 0.25},${lat - 0.25},${wrap(lon + 0.25)},${lat + 0.25}`;
    const queries = [
      ...[
        'k=3',
        'k=100',
        'within=25000',
        'k=2&ties=true',
        'k=2&per=kind',
        'within=20000&per=kind',
        'k=5&maxDistance=15000',
        'k=3&minDistance=20000',
      ]
        .concat([
          "k=3&filter=kind='a'",
          'k=50&filter=kind=7',
          "k=50&filter=kind IN ('7','b') AND load>1",
          'k=4&filter=kind IS NULL',
        ])
        .concat(['k=4&properties=load', 'k=3&datetime=2023-01-01T00:00:00Z/..', "filter=id='v7'"])
        .map((options) => `nearest?${at}&${options}`),
      'nearest?id=v0&k=4',
      'nearest?id=v0&k=50&filter=load=query.load',
      'items',
      'items?limit=100',
      `items?${box}&limit=100`,
      `items?${box}&limit=3`,
      "items?filter=kind<>'a'&limit=5",
      `items?limit=100&filter=S_INTERSECTS(geometry,BBOX(${lon - 0.45},${lat - 0.25},${lon - 0.05},${lat + 0.25}))`,
    ];
    const paths = [
      ...queries.map((query) => `/collections/mixed/${query}`),
      `${VANS}/nearest?${at}&k=4&metric=geodesic`,
      `${VANS}/nearest?${at}&k=6`,
      '/collections/stops/nearest?id=road&k=4',
      '/collections/stops/nearest?id=road&within=12000',
    ];
    for (const query of [`nearest?${at}&k=3`, 'nearest?id=v0&k=3', 'items?limit=4']) {
      paths.push(linkOf(await api.get(`/collections/mixed/${query}`), 'next').slice(api.url.length));
    }
    const watches = await Promise.all(paths.map((path) => watching(api, path)));

    const model = new Map((await api.get(`${VANS}/items?limit=100`)).features.map((each) => [each.id, each]));
    for (let round = 0; round < 50; round++) {
      const choice = random();
      const some = [
        ...new Map(Array.from({ length: pick([1, 1, 2, 8]) }, () => feature()).map((each) => [each.id, each])).values(),
      ];
      const fresh = choice > 0.95 ? all() : some;
      const road = line();
      const gone = pick(some).id;
      for (const name of ['mixed', 'vans', 'stops']) {
        const items = `/collections/${name}/items`;
        const own = [...fresh.map((each) => (name === 'mixed' ? each : asPoint(each)))];
        if (choice > 0.8) own.push(name === 'vans' ? asPoint(road) : road);
        if (choice < 0.25 && gone !== 'v0') {
          await api.call('DELETE', `${items}/${gone}`);
          if (name === 'vans') model.delete(gone);
        } else {
          expect((await api.call(choice > 0.95 ? 'PUT' : 'POST', items, own)).status).toBe(200);
          if (name === 'vans' && choice > 0.95) model.clear();
          if (name === 'vans') for (const each of own) model.set(each.id, each);
        }
      }
      if (round % 20 === 10) await api.call('PUT', '/collections/mixed', round === 10 ? {} : { time: 'seen' });
      const plain = await Promise.all(paths.map(api.get));
      for (const [index, { features }] of watches.entries()) {
        if (isDeepStrictEqual(features, plain[index].features)) continue;
        await expect
          .poll(() => features, { interval: 2, message: `${paths[index]}, round ${round}` })
          .toEqual(plain[index].features);
      }
      const distances = [...model.values()].map(({ geometry: { coordinates } }) =>
        haversine({ lat, lon }, { lat: coordinates[1], lon: coordinates[0] }),
      );
      const nearest = distances.sort((a, b) => a - b).slice(0, 6);
      expect(watches[queries.length + 1].features.map(({ distance }) => distance)).toEqual(
        nearest.map((each) => expect.closeTo(each, 5)),
      );
    }
  },
  60_000,
);

test('an item exits when it expires, before any write, and a watch around it ends', async () => {
  const api = await startVans();
  vi.spyOn(api.catalog, 'sweep').mockImplementation(() => {});
  const watch = await watching(api, `${VANS}/nearest?lat=0&lon=0&k=1`);
  const around = await watching(api, `${VANS}/nearest?id=v0&k=1`);
  await api.call('PATCH', `${VANS}/items/v0?ttl=0.3`, {});
  await soon(() => idsOf(watch)).toEqual(['v1']);
  expect(await around.ended).toBe(true);
  expect(around.told()).toEqual(['problem 404']);
});

test('a change that the watch does not show sends nothing, and dropping the collection ends it', async () => {
  const api = await startVans();
  const watch = await watching(api, `${VANS}/items?properties=name`);
  await api.call('PATCH', `${VANS}/items/v0`, { properties: { other: 1 } });
  await api.call('PATCH', `${VANS}/items/v1`, { properties: { name: 'two\r\nlines é\u2028' } });
  await soon(watch.told).toEqual(['update v1']);
  expect(watch.features[1].properties).toEqual({ name: 'two\r\nlines é\u2028' });
  await api.call('DELETE', VANS);
  expect(await watch.ended).toBe(true);
  expect(watch.told()).toEqual(['update v1', 'problem 404']);
});

test('a write reads again only the watches that it touches', async () => {
  const api = await startVans(100);
  const queries = Array.from({ length: 50 }, (_, at) => [
    { lat: 0, lon: at / 50, k: 2 },
    { lat: 0, lon: 0, filter: parseFilter(`job = 'j${at}'`) },
    { limit: 3 },
  ]).flat();
  const heard = [];
  for (const query of queries) {
    void (async () => {
      for await (const { type } of api.catalog.watch('vans', query)) heard.push(type);
    })();
  }
  await soon(() => heard.length).toBe(150);
  const get = vi.spyOn(api.catalog, 'get');
  for (let at = 0; at < 300; at++) await api.catalog.put('vans', { id: 'far', lat: 50, lon: at / 10 });
  await api.catalog.put('vans', { id: 'far', lat: 50, lon: 0, properties: { job: 'j7' } });
  await soon(() => heard.slice(150)).toEqual(['enter']);
  expect(get).toHaveBeenCalledTimes(1);
});

test('a slow reader gets the latest state, and no backlog', async () => {
  const api = await startVans();
  const watch = await watching(api, `${VANS}/items`);
  watch.response.pause();
  const note = 'n'.repeat(500_000);
  for (let turn = 1; turn <= 100; turn++) {
    await api.catalog.put('vans', { id: 'v0', lat: 0, lon: 0, properties: { note, turn } });
    await sleep(2);
  }
  watch.response.resume();
  await soon(() => watch.features[0].properties.turn).toBe(100);
  expect(watch.events.length).toBeLessThan(50);
}, 30_000);

test('a long watch misses no write that comes while it is being read', async () => {
  const api = await startVans(5000);
  const path = `${VANS}/nearest?id=v0&k=4000`;
  const watch = await watching(api, path);
  for (let turn = 1; turn <= 20; turn++) {
    await api.catalog.put('vans', { id: turn % 5 === 1 ? 'v0' : `new${turn}`, lat: 0.001, lon: turn / 7 });
    await setImmediate();
  }
  const { features } = await api.get(path);
  await soon(() => isDeepStrictEqual(watch.features, features)).toBe(true);
}, 30_000);

test('a bad request and a watch past the limits get ordinary problems, and metrics count the open streams', async () => {
  const api = await startVans();
  const statusOf = async (path, method = 'GET') => (await api.call(method, path, undefined, STREAM)).status;
  expect(await statusOf(`${VANS}/nearest?lat=0`)).toBe(400);
  expect(await statusOf(`${VANS}/nearest?id=none`)).toBe(404);
  expect(await statusOf('/collections/none/items')).toBe(404);
  expect(await statusOf(`${VANS}/items`, 'HEAD')).toBe(200);
  const metrics = () => api.get('/metrics');
  await soon(metrics).toContain('nearmost_open_streams 0');

  const { streams, watched } = FULL_LIMITS;
  onTestFinished(() => void Object.assign(FULL_LIMITS, { streams, watched }));
  Object.assign(FULL_LIMITS, { streams: 2, watched: 6 });
  const first = await watching(api, `${VANS}/items`);
  expect((await api.call('GET', `${VANS}/items`, undefined, STREAM)).body.detail).toMatch(/hold 6 items in all/);
  const second = await watching(api, `${VANS}/items?limit=1`);
  expect((await api.call('GET', `${VANS}/items`, undefined, STREAM)).body.detail).toMatch(/2 streams open/);
  expect(await metrics()).toContain('nearmost_open_streams 2');
  await api.call('PUT', `${VANS}/items/more`, place('more', 1, 1));
  await first.ended;
  expect(first.told()).toEqual(['problem 503']);
  second.close();
  await soon(metrics).toContain('nearmost_open_streams 0');
  expect(await metrics()).not.toMatch(/route="listItems",method="GET",status="(200|499)"/);
  await watching(api, `${VANS}/items`);
});

test('a token sees no hidden item or property change, and its watch ends when it expires', async () => {
  const api = await startApi({ apiKey: 'k'.repeat(40) });
  const { catalog } = api;
  await catalog.upsert('vans', [{ id: 'mine', lat: 0, lon: 1 }], { create: true });
  const grants = [{ collection: 'vans', actions: ['read'], ids: ['mine', 'later'], properties: ['name'] }];
  const minted = await api.call('POST', '/tokens', { grants, ttl: 3 }, { authorization: `Bearer ${'k'.repeat(40)}` });
  const watch = await watching(
    api,
    `${VANS}/nearest?lat=0&lon=0&filter=secret IS NULL&access_token=${minted.body.token}`,
  );
  await catalog.put('vans', { id: 'other', lat: 0, lon: 0 });
  await catalog.put('vans', { id: 'mine', lat: 0, lon: 1, properties: { secret: 1 } });
  await catalog.put('vans', { id: 'later', lat: 0, lon: 2, properties: { name: 'b', secret: 2 } });
  expect(await watch.ended).toBe(true);
  expect(watch.told()).toEqual(['enter later']);
  expect(watch.features[1].properties).toEqual({ name: 'b' });
});

test('a quiet stream has heartbeats', async () => {
  const api = await startVans();
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const { response } = await watching(api, `${VANS}/items`);
  vi.advanceTimersByTime(15_000);
  expect(await once(response, 'data')).toEqual([':\n\n']);
});

test('a watch waits while the store is loaded again, and trusts no version from before', async () => {
  const api = await startVans(2);
  const { catalog } = api;
  const watch = await watching(api, `${VANS}/items`);
  const items = await catalog.get('vans').list();
  items[1].properties = { restored: true };
  await catalog.put('vans', { id: 'v0', lat: 1, lon: 1 });
  catalog.stored.release();
  await sleep(20);
  await catalog.stored.reset({
    clock: 100,
    collections: [{ name: 'vans', settings: {}, table: finish(tableOfItems(items)) }],
  });
  await soon(watch.told).toEqual(['update v1']);
  expect(watch.features).toEqual((await api.get(`${VANS}/items`)).features);
});

test('OpenAPI declares the streams', async () => {
  const { paths } = await (await startApi()).get('/openapi.json');
  for (const path of ['nearest', 'items']) {
    expect(paths[`/collections/{name}/${path}`].get.responses[200].content).toHaveProperty(['text/event-stream']);
  }
});

test('closing the catalog ends the streams of a mounted router', async () => {
  const api = await startVans();
  const watch = await watching(api, `${VANS}/items`);
  await api.catalog.close();
  expect(await watch.ended).toBe(true);
});

test('served files of places and of vectors can be watched, and a stop ends their streams cleanly', async () => {
  const folder = tempDirectory();
  const shops = [place('a', 1, 2, { tags: { open: [1, 2] } }), place('b', 2, 2)];
  writeFileSync(join(folder, 'shops.geojson'), JSON.stringify({ type: 'FeatureCollection', features: shops }, null, 2));
  writeFileSync(join(folder, 'points.csv'), 'p,q\n1,2\n3,4\n');
  for (const [args, path] of [
    [[join(folder, 'shops.geojson')], '/collections/shops/nearest?lat=0&lon=0'],
    [[join(folder, 'points.csv'), '--features', 'p,q'], '/collections/points/nearest?vector=1,1'],
  ]) {
    const server = await startServer(args);
    onTestFinished(() => server.stop());
    const watch = await watching(server, path);
    expect(watch.events[0].data).toEqual(await (await server.fetch(path)).json());
    const { code, stderr } = await server.stop();
    expect([code, await watch.ended]).toEqual([0, true]);
    expect(stderr).not.toContain('cut off');
  }
}, 30_000);

test('the library gives items, and ends at its signal', async () => {
  const { catalog } = await startVans();
  const controller = new AbortController();
  const watch = catalog.watch('vans', { id: 'v0', k: 2, signal: controller.signal });
  const next = async () => (await watch.next()).value;
  expect(await next()).toMatchObject({
    type: 'snapshot',
    items: [{ id: 'v1', distance: expect.closeTo(1112, 0) }, { id: 'v2' }],
  });
  for (const lon of [0.5, 0.031]) await catalog.put('vans', { id: 'v0', lat: 0, lon });
  expect([await next(), await next(), await next(), await next()]).toMatchObject([
    { type: 'exit', id: 'v1' },
    { type: 'exit', id: 'v2' },
    { type: 'enter', id: 'v3', index: 0, item: { lon: 0.03, distance: expect.closeTo(111, 0) } },
    { type: 'enter', id: 'v4', index: 1 },
  ]);
  const waiting = watch.next();
  controller.abort();
  expect((await waiting).done).toBe(true);
  await expect(catalog.watch('vans', { k: 1 }).next()).rejects.toThrow(/k/);
  await expect(catalog.watch('vans', { id: 'v0', lat: 1, lon: 1 }).next()).rejects.toThrow(/one centre/);
  await expect(catalog.watch('none').next()).rejects.toMatchObject({ code: 'missing' });
});

testInBrowser("a browser's EventSource keeps the list", async (page) => {
  const api = await startVans();
  await page.route('**/blank', (route) =>
    route.fulfill({ contentType: 'text/html', body: '<link rel="icon" href="data:,">' }),
  );
  await page.goto(`${api.url}/blank`);
  await page.unrouteAll();
  const path = `${VANS}/nearest?id=v0&k=3`;
  const [, recipe] = readFileSync(join(ROOT, 'docs/live.md'), 'utf8').match(/^```js\r?\n(.*?)^```/ms);
  await page.addScriptTag({
    content: `const draw = (list) => { window.drawn = list; };${recipe.replace(/'\/collections.*?'/, `'${path}'`)}`,
  });
  const drawn = () => page.evaluate('window.drawn');
  await soon(drawn).toEqual((await api.get(path)).features);
  await api.call('PUT', `${VANS}/items/v0`, place('v0', 0, 0.032));
  await soon(drawn).toEqual((await api.get(path)).features);
  await page.evaluate('source.close()');
});

testWith('postgres', 'a watch follows the writes of another replica, through a restart of the database', async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.remove);
  const [writer, reader] = [await startApi({ database: postgres.url }), await startApi({ database: postgres.url })];
  await writer.fill('vans', row(5));
  await soon(() => reader.catalog.find('vans')?.size).toBe(5);
  const watch = await watching(reader, `${VANS}/nearest?lat=0&lon=0&k=3`);
  await writer.call('DELETE', `${VANS}/items/v0`);
  await soon(watch.told).toEqual(['exit v0', 'enter v3']);
  await postgres.stop('SIGQUIT');
  await postgres.start();
  await expect
    .poll(async () => (await writer.call('PUT', `${VANS}/items`, row(2))).status, { interval: 250, timeout: 10_000 })
    .toBe(200);
  await soon(() => idsOf(watch)).toEqual(['v0', 'v1']);
});
