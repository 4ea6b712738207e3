import { once } from 'node:events';
import express from 'express';
import { expect, onTestFinished } from 'vitest';
import { place, startApi } from '../support/api.ts';
import { testInBrowser } from '../support/browser.ts';
import { tempFile } from '../support/files.ts';
import { fragment, listed, soon } from '../support/page.ts';
import { startServer } from '../support/server.ts';

const MARKUP = '<img src=x onerror=alert(1)><b>x';

/** Twelve places astride 180°, with one label on each side. */
async function startIslands(options = {}) {
  const api = await startApi(options);
  const headers = options.apiKey ? { authorization: `Bearer ${options.apiKey}` } : {};
  const places = Array.from({ length: 12 }, (_, n) =>
    place(`p${n}`, -17 + (n % 3) * 0.4, 178.9 + n * 0.2, {
      kind: n < 6 ? MARKUP : 'east',
      name: `<i>${n}`,
      n,
      note: MARKUP.repeat(2),
    }),
  );
  await api.call('PUT', '/collections/isles', { label: 'kind' }, headers);
  await api.call('POST', '/collections/isles/items', places, headers);
  return api;
}

function requestsOf(page) {
  const requests = [];
  page.context().on('request', (request) => requests.push(request));
  return requests;
}

testInBrowser("a click gives the API's neighbors, text stays text, and no request leaves the mount", async (page) => {
  const api = await startIslands({ mount: '/geo' });
  const requests = requestsOf(page);
  await page.goto(api.url);
  await soon(() => page.locator('#legend li').allTextContents()).toEqual([MARKUP, 'east']);
  await soon(async () => (await page.locator('.region-name').allTextContents()).sort()).toEqual([MARKUP, 'east']);
  await soon(() => Number(fragment(page).get('lon'))).toBeGreaterThan(178);
  await page.click('#map', { position: { x: 820, y: 250 } });
  await soon(() => Number(fragment(page).get('lon'))).toBeLessThan(-178);
  const vote = await api.get(
    `/collections/isles/classify?k=7&lat=${fragment(page).get('lat')}&lon=${fragment(page).get('lon')}`,
  );
  await soon(() => listed(page)).toEqual(vote.neighbors.map(({ id }) => id));
  expect(await page.textContent('#verdict strong')).toBe(vote.label);
  expect(await page.textContent('#votes')).toContain(MARKUP);
  expect(await page.locator('img, i').count()).toBe(0);
  expect(await api.get((await page.textContent('#curl')).match(/^curl '(.*)'$/)[1])).toEqual(vote);
  for (const pin of await page.locator('#map .pin').all()) expect((await pin.boundingBox()).x).toBeGreaterThan(0);
  expect(requests.map((request) => request.url()).filter((url) => !url.startsWith(api.url))).toEqual([]);

  await page.reload();
  await soon(() => listed(page)).toEqual(vote.neighbors.map(({ id }) => id));
  const before = Number(fragment(page).get('lat'));
  await page.press('#marker', 'ArrowUp');
  await soon(() => Number(fragment(page).get('lat'))).toBeGreaterThan(before);
  await page.dragAndDrop('#marker', '#map', { targetPosition: { x: 200, y: 300 }, steps: 3 });
  await soon(() => page.textContent('#verdict strong')).toBe(MARKUP);
  await page.fill('#place', '95, 10');
  await page.press('#place', 'Enter');
  expect(await page.textContent('#place-error')).toContain('-90 to 90');
  await page.fill('#place', '-16.2, -178.9');
  await page.press('#place', 'Enter');
  await soon(async () => (await listed(page))[0]).toBe('p11');
  await page.click('#neighbors summary');
  await soon(() => page.locator('#neighbors dd').allTextContents()).toEqual(['11', MARKUP.repeat(2), 'p11']);
});

testInBrowser('regions are drawn when the view is centered on 180°, or lies past it', async (page) => {
  const api = await startIslands();
  for (const lon of [180, -180, 180.5]) {
    await page.goto('about:blank');
    await page.goto(`${api.url}/#k=1&maxDistance=50000&lat=-17&lon=180&map=6/-17/${lon}`);
    await soon(() => page.locator('.region-name').count()).toBe(2);
  }
});

testInBrowser('places astride 180° are shown close up, not with the whole world', async (page) => {
  const api = await startIslands();
  await page.goto(`${api.url}/#lat=-17&lon=180&map=2/0/0`);
  await page.locator('#neighbors li').first().waitFor();
  await page.click('#show-all');
  await soon(() => Number.parseFloat(fragment(page).get('map'))).toBeGreaterThan(6);
});

testInBrowser(
  "ties, an empty range, a filter's error and live writes are shown",
  async (page) => {
    const api = await startIslands();
    await page.goto(`${api.url}/#k=12&lat=-17&lon=179&regions=false`);
    await soon(() => page.textContent('#verdict')).toContain(`${MARKUP}Tie`);
    await page.fill('#filter', 'n >');
    await soon(() => page.textContent('#filter-error')).toBe(
      (await api.get('/collections/isles/items?filter=n%20>')).detail,
    );
    await page.fill('#filter', 'n > 9');
    await soon(() => listed(page)).toEqual(['p10', 'p11']);
    expect(await page.isVisible('#filter-error')).toBe(false);
    await page.fill('#range', '1');
    await soon(() => page.textContent('#verdict')).toContain('Nothing in range');
    await api.call('POST', '/collections/isles/items', place('new', -17, 179, { kind: 'fresh', n: 10 }));
    await soon(() => listed(page)).toEqual(['new']);
    await soon(() => page.textContent('#legend')).toContain('fresh');
    await api.call('DELETE', '/collections/isles');
    await soon(() => page.textContent('#notice')).toContain('There is no collection “isles”');
  },
  /status of 40[04]/,
);

testInBrowser(
  'the key is asked for, and reaches neither the basemap nor the URL',
  async (page) => {
    const seen = [];
    const host = express()
      .use(({ path, headers }, response) => {
        seen.push([path, headers.authorization]);
        const sources = { towns: { type: 'geojson', data: `http://${headers.host}/towns` } };
        const style = { version: 8, sources, layers: [{ id: 'towns', type: 'circle', source: 'towns' }] };
        response.set('Access-Control-Allow-Origin', '*').json(path === '/style' ? style : place('a', 0, 0));
      })
      .listen(0, '127.0.0.1');
    onTestFinished(() => host.close().closeAllConnections());
    await once(host, 'listening');
    const api = await startIslands({ apiKey: 'sesame', basemap: `http://127.0.0.1:${host.address().port}/style` });
    const requests = requestsOf(page);
    await page.goto(api.url);
    await page.fill('#key', 'wrong');
    await page.press('#key', 'Enter');
    await page.waitForSelector('#key-wrong');
    await page.fill('#key', 'sesame');
    await page.press('#key', 'Enter');
    await soon(() => page.textContent('#legend')).toContain('east');
    expect(seen).toEqual([
      ['/style', undefined],
      ['/towns', undefined],
    ]);
    expect(await page.textContent('#curl')).toContain('Bearer $NEARMOST_API_KEY');
    expect([page.url(), await page.content(), ...requests.map((request) => request.url())].join()).not.toContain(
      'sesame',
    );
  },
  /status of 401/,
);

testInBrowser("a neighbor's properties are spelled as its file has them", async (page) => {
  const server = await startServer([tempFile('lots.csv', 'zone,code,lat,lon\n1.1,102.00,1,1\n1.10,12E3,1,2\n')]);
  onTestFinished(() => server.stop());
  await page.goto(`${server.output.stdout.match(/Open the map at (\S+)/)[1]}#collection=lots&lat=1&lon=0`);
  const lines = () => page.locator('#neighbors small').allTextContents();
  await soon(lines).toEqual(['zone 1.1 · code 102.00', 'zone 1.10 · code 12E3']);
});

testInBrowser('a collection of vectors is said to have no map', async (page) => {
  const server = await startServer([tempFile('iris.csv', 'a,b\n1,2\n3,4\n'), '--features', 'a,b']);
  onTestFinished(() => server.stop());
  await page.goto(server.output.stdout.match(/Open the map at (\S+)/)[1]);
  await soon(() => page.textContent('#notice')).toContain('“iris” holds vectors of 2 numbers');
  expect(await page.isDisabled('#filter')).toBe(true);
});

testInBrowser(
  'a basemap that fails gives way to the outline, and a lost connection is reported',
  async (page) => {
    const other = await startApi();
    const api = await startIslands({ basemap: `${other.url}/missing.json` });
    await page.goto(`${api.url}/#regions=false`);
    await soon(() => page.textContent('#legend')).toContain('east');
    expect(await page.textContent('#notice')).toContain("The basemap didn't load");
    await page.context().setOffline(true);
    await soon(() => page.textContent('#notice')).toContain("The server doesn't answer");
    await page.context().setOffline(false);
    await soon(() => page.textContent('#notice')).toContain("The basemap didn't load");
  },
  /missing\.json|Failed to load resource|Failed to fetch/,
);
