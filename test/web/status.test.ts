// What the page does when the question, the server or the data is not as it was.
import express from 'express';
import { expect, test } from 'vitest';
import { readPlace } from '../../src/web/place-text.ts';
import { place, startApi } from '../support/api.ts';
import { testInBrowser } from '../support/browser.ts';
import { colorAt, enter, fragment, listed, soon, stateOf } from '../support/page.ts';

const PHONE = { width: 390, height: 664 };
const row = (kinds) => kinds.map((kind, n) => place(`p${n}`, 0, n, { kind, n, note: 'long '.repeat(12) }));
const isInView = (page, selector) =>
  page.$$eval(selector, (nodes) =>
    nodes.every((node) => {
      const { x, width, top, bottom } = node.getBoundingClientRect();
      return [top + 1, bottom - 1].every((y) => node.contains(document.elementFromPoint(x + width / 2, y)));
    }),
  );
const isFaded = (page) =>
  page.$$eval('#verdict, #neighbors, #map canvas, #map .pin', (nodes) =>
    nodes.every((node) => getComputedStyle(node).filter.includes('opacity')),
  );

/** A service whose requests first pass `gate.handle`. */
async function startGated() {
  const gate = { handle: (_request, _response, next) => next() };
  const api = await startApi({ app: express().use((...given) => gate.handle(...given)) });
  await api.fill('row', row(['a', 'a', 'b', 'b']), { label: 'kind' });
  return { ...api, gate, reopen: () => Object.assign(gate, { handle: (_request, _response, next) => next() }) };
}

test.each([
  '−22.5, 17.1',
  '22.5°S 17.1°E',
  '(-22.5, 17.1)',
  '17°6′E 22°30′S',
  ' -22,5; 17,1 ',
  '-22.5\t17.1',
  'POINT (17.1 -22.5)',
  'lng: 17.1, lat: -22.5',
])('the marker may be typed as %s', (text) => expect(readPlace(text)).toEqual({ lat: -22.5, lon: 17.1 }));

test('a marker needs two coordinates on the globe', () => {
  const refused = [
    '',
    '48.5',
    '95, 10',
    '1N 2S',
    'Paris',
    'POINT (1',
    'LINESTRING (1 2, 3 4)',
    'SRID=3857;POINT (1 2)',
  ];
  expect(refused.filter(readPlace)).toEqual([]);
  expect(readPlace('48,2')).toEqual({ lat: 48, lon: 2 });
});

testInBrowser(
  'an answer that is not current fades, with the reason in sight on a phone, and recovers',
  async (page) => {
    const api = await startGated();
    await page.setViewportSize(PHONE);
    await page.goto(`${api.url}/#k=3&lat=0&lon=0&regions=false`);
    await soon(() => listed(page)).toEqual(['p0', 'p1', 'p2']);
    const expectFaded = async (state, reason) => {
      await soon(() => page.textContent('#notice')).toContain(reason);
      expect([await stateOf(page), await isFaded(page), await isInView(page, '#notice')]).toEqual([state, true, true]);
    };

    await enter(page, '#place', 'nowhere');
    await expectFaded('failed', 'Give the marker a latitude');
    await enter(page, '#place', '0°N 3°E');
    await soon(() => listed(page)).toEqual(['p3', 'p2', 'p1']);
    await soon(async () => [await stateOf(page), await isFaded(page)]).toEqual(['current', false]);

    await enter(page, '#filter', 'kind = a');
    await soon(() => page.textContent('#notice')).toContain("write 'a' in single quotes");
    await enter(page, '#filter', 'n < 2');
    await soon(() => listed(page)).toEqual(['p1', 'p0']);
    await enter(page, '#filter', 'n < 1,000');
    await page.click('#map', { position: { x: 40, y: 200 } });
    await expectFaded('failed', 'Drop the commas');

    api.gate.handle = (request) => request.socket.destroy();
    await enter(page, '#filter', 'n = 2');
    await expectFaded('failed', "The server doesn't answer");
    expect(await page.isVisible('#filter-error')).toBe(false);
    api.reopen();
    await soon(() => listed(page)).toEqual(['p2']);
    await soon(() => stateOf(page)).toBe('current');

    const held = [];
    api.gate.handle = (_request, _response, next) => held.push(next);
    await enter(page, '#place', '0, 2');
    await expectFaded('waiting', 'Waiting for the server');
    api.reopen();
    for (const next of held) next();
    await soon(() => page.textContent('#neighbors .distance')).toBe('0 m');
    await soon(() => stateOf(page)).toBe('current');
  },
  /Failed to load resource|Failed to fetch/,
);

testInBrowser(
  'a tile that fails is fetched again, and any label gets its color',
  async (page) => {
    const api = await startGated();
    await api.fill('odd', row(['constructor', '__proto__', ' cafe ']), { label: 'kind' });
    api.gate.handle = (request, response, next) => (/tiles\/\d/.test(request.url) ? response.sendStatus(502) : next());
    await page.goto(`${api.url}/#collection=odd&k=1&lat=0.5&lon=2&regions=false&map=6/0/1`);
    await soon(() => page.textContent('#notice')).toContain('status 502');
    api.reopen();
    await soon(() => page.locator('#legend li').allTextContents()).toEqual(['__proto__', 'cafe', 'constructor']);
    const tints = (selector) =>
      page.$$eval(selector, (all) => all.map(({ style }) => style.getPropertyValue('--tint')));
    const [proto, cafe, builder] = await tints('#legend .swatch');
    expect(new Set([proto, cafe, builder]).size).toBe(3);
    // A degree is 91 pixels at this zoom.
    await soon(async () => [await colorAt(page, -91), await colorAt(page)]).toEqual([builder, proto]);
    expect(await tints('#map .pin')).toEqual([cafe]);
  },
  /status of 502/,
);

testInBrowser('a new collection is listed, and an empty one keeps its settings when it is written to', async (page) => {
  const api = await startGated();
  await page.goto(`${api.url}/#regions=false`);
  await soon(() => listed(page)).toHaveLength(4);
  await api.call('PUT', '/collections/late', { label: 'kind' });
  await page.selectOption('#collection', 'late');
  await soon(() => page.textContent('#notice')).toContain('“late” is empty');
  await page.fill('#k', '2');
  await enter(page, '#filter', 'n > 0');
  await soon(() => ['collection', 'k', 'filter'].map((name) => fragment(page).get(name))).toEqual([
    'late',
    '2',
    'n > 0',
  ]);
  await api.fill('late', row(['a', 'b']));
  await soon(() => listed(page)).toEqual(['p1']);
  expect([await page.inputValue('#k'), await page.inputValue('#filter')]).toEqual(['2', 'n > 0']);
  expect(fragment(page).get('collection')).toBe('late');
});

testInBrowser('Back undoes a step, and the answer is in view on a laptop and a phone', async (page) => {
  const api = await startApi();
  await api.fill('row', row([...'aabbcde']), { label: 'kind' });
  await page.setViewportSize({ width: 1280, height: 800 });
  await page.goto(`${api.url}/#lat=0&lon=0&regions=false&map=6/0/3`);
  const nearest = async () => (await listed(page))[0];
  await soon(nearest).toBe('p0');
  expect(await page.locator('#votes li, #neighbors li').count()).toBe(12);
  expect(await isInView(page, '#verdict, #votes li, #neighbors li')).toBe(true);

  await page.click('#map', { position: { x: 450, y: 300 } });
  await soon(nearest).toBe('p3');
  await page.dragAndDrop('#marker', '#map', { targetPosition: { x: 720, y: 300 }, steps: 4 });
  await soon(nearest).toBe('p6');
  await page.goBack();
  await soon(nearest).toBe('p3');
  await page.goBack();
  await soon(nearest).toBe('p0');
  await page.goForward();
  await soon(nearest).toBe('p3');

  await page.setViewportSize(PHONE);
  await soon(() => isInView(page, '#verdict, #votes li')).toBe(true);
  await page.click('#show-all');
  expect(await isInView(page, '.maplibregl-ctrl-zoom-in')).toBe(true);
});

testInBrowser('a browser without WebGL is told so', async (page) => {
  await page.addInitScript(() => {
    HTMLCanvasElement.prototype.getContext = () => null;
  });
  await page.goto((await startApi()).url);
  await soon(() => page.textContent('#notice')).toContain('The map needs WebGL 2');
});
