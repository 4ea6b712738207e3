// Watches, fences, shapes and the probability on the map page.
import express from 'express';
import { expect } from 'vitest';
import { place, startApi } from '../support/api.ts';
import { testInBrowser } from '../support/browser.ts';
import { colorAt, enter, listed, soon, stateOf } from '../support/page.ts';

const KEY = { authorization: 'Bearer sesame' };
const BLUE = '#0072b2';
const shape = (id, type, coordinates) => ({ ...place(id, 0, 0, { name: id }), geometry: { type, coordinates } });
const square = (id, west) =>
  shape(id, 'Polygon', [
    [
      [west, -1],
      [west + 2, -1],
      [west + 2, 1],
      [west, 1],
      [west, -1],
    ],
  ]);

testInBrowser(
  'with a narrow token, a watch moves the dots, and a fence shows its zones and events',
  async (page) => {
    const api = await startApi({ apiKey: 'sesame' });
    const write = (method, path, body) => api.call(method, `/collections/${path}`, body, KEY);
    const van = (id, lon) => place(id, 0, lon, { kind: 'van', note: 'long '.repeat(12) });
    await write('PUT', 'vans', { label: 'kind' });
    await write('POST', 'vans/items', [van('a', -3), van('b', -4), van('c', -5), van('hidden', 0)]);
    await write('PUT', 'depots', {});
    await write('POST', 'depots/items', square('north', -1));
    const grants = [
      { collection: 'vans', actions: ['read'], ids: ['a', 'b', 'c'] },
      { collection: 'depots', actions: ['read'] },
    ];
    const { token } = (await api.call('POST', '/tokens', { grants }, KEY)).body;
    const requests = [];
    page.on('request', (request) => requests.push(request));
    await page.goto(`${api.url}/#collection=vans&k=2&lat=0.1&lon=-6&regions=false&map=5/0/0`);
    await enter(page, '#key', token);
    await soon(() => listed(page)).toEqual(['c', 'b']);
    const bare = await colorAt(page, 20, 20);
    await write('PUT', 'vans/fences/at-depot', { zones: 'depots' });
    await soon(() => page.textContent('#fence-list')).toBe('at-depot in depots');
    await soon(() => colorAt(page, 20, 20)).not.toBe(bare);

    // With the poll held, only the watch can tell of a write.
    await page.route('**/collections', () => {});
    await page.click('[data-id=b] summary');
    await write('PATCH', 'vans/items', [
      { id: 'a', geometry: { coordinates: [0, 0] } },
      { id: 'b', geometry: { coordinates: [-5.9, 0] } },
    ]);
    await soon(() => listed(page)).toEqual(['b', 'c']);
    expect(await page.locator('[data-id=b] details[open] summary:focus').count()).toBe(1);
    await soon(() => page.locator('#fence-events li').allTextContents()).toEqual([
      expect.stringMatching(/ a entered north/),
    ]);
    // The held poll fades the map.
    await page.$eval('#map canvas', ({ style }) => style.setProperty('filter', 'none'));
    await soon(() => colorAt(page)).toBe(BLUE);
    expect(requests.filter((request) => request.url().includes(token))).toEqual([]);
  },
  /status of 401/,
);

testInBrowser('all the tabs of a browser keep one stream, and a hidden tab keeps none', async (page) => {
  const api = await startApi();
  await api.fill('vans', [place('a', 0, 0)]);
  const streams = async () => (await api.get('/metrics')).match(/^nearmost_open_streams (\d+)/m)[1];
  await page.goto(api.url);
  await soon(streams).toBe('1');
  const [other] = await Promise.all([page.waitForEvent('popup'), page.evaluate(() => void open(location.href))]);
  await other.waitForRequest(/items\?limit=2000/);
  await soon(streams).toBe('1');
  await api.fill('vans', [place('b', 1, 1)]);
  for (const tab of [page, other]) await soon(() => listed(tab)).toEqual(['a', 'b']);
  for (const tab of [page, other]) {
    await tab.evaluate(() => {
      Object.defineProperty(document, 'hidden', { value: true });
      document.dispatchEvent(new Event('visibilitychange'));
    });
  }
  await soon(streams).toBe('0');
});

testInBrowser("shapes have their label's color, and a neighbor is pinned at its nearest point", async (page) => {
  const api = await startApi();
  const road = shape('road', 'LineString', [
    [-3, -2],
    [-3, 2],
  ]);
  await api.fill('land', [road, square('park', 1)], { label: 'name' });
  await page.goto(`${api.url}/#lat=0&lon=0&map=6/0/0`);
  await soon(() => page.textContent('#verdict')).toBe('parkis nearest, 111 km away.');
  await soon(() => page.locator('#legend li').allTextContents()).toEqual(['park', 'road']);
  const [map, pin] = [await page.locator('#map').boundingBox(), await page.locator('#map .pin').boundingBox()];
  // A degree is 91 pixels at this zoom.
  expect(pin.x + pin.width / 2 - (map.x + map.width / 2)).toBeCloseTo(91, -0.5);
  await soon(() => colorAt(page, -274, 20)).toBe('#e69f00');
  const [red, , blue] = Buffer.from((await colorAt(page, 180, 20)).slice(1), 'hex');
  expect(blue - red).toBeGreaterThan(50);
});

testInBrowser(
  'the vote waits for no probability, which follows it, and is asked for again after a rate limit',
  async (page) => {
    const held = [];
    const app = express().post('/collections/row/classify', (_request, response, next) =>
      held.push({ response, next }),
    );
    const api = await startApi({ app });
    const places = Array.from({ length: 60 }, (_, n) => place(`p${n}`, 0, n, { kind: n % 11 < 6 ? 'a' : 'b', n }));
    await api.fill('row', places, { label: 'kind' });
    await page.goto(`${api.url}/#k=3&lat=0&lon=2.2&regions=false`);
    await soon(() => page.textContent('#probability')).toContain('Working out');
    expect([await page.textContent('#verdict strong'), await stateOf(page)]).toEqual(['a', 'current']);
    held[0].response.status(429).set('Retry-After', '1').json({ detail: 'Slow down.' });
    await soon(() => page.textContent('#probability')).toBe('No probability yet. Slow down.');
    await soon(() => held.length).toBe(2);
    held[1].next();
    const { probability } = await api.get('/collections/row/classify?k=3&lat=0&lon=2.2&uncertainty=true');
    await soon(() => page.textContent('#probability')).toBe(`${(100 * probability).toFixed(1)}% likely to be right`);
    await enter(page, '#filter', 'n > 50');
    await soon(() => listed(page)).toEqual(['p51', 'p52', 'p53']);
    expect(await page.textContent('#probability')).toBe('');
  },
  /status of 429/,
);
