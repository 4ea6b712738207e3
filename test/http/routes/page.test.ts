import { expect, test } from 'vitest';
import { place, startApi } from '../../support/api.ts';

const BROWSER = { accept: 'text/html,application/xhtml+xml,*/*;q=0.8' };

test('/ is the map for a browser, with no key, and the landing page for others, with one', async () => {
  const { call } = await startApi({ apiKey: 'secret', mount: '/geo' });
  const page = await call('GET', '/', undefined, BROWSER);
  expect(page).toMatchObject({
    status: 200,
    headers: { vary: 'Accept, Accept-Encoding', 'content-type': 'text/html; charset=utf-8' },
  });
  expect(page.headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(page.headers['content-security-policy']).not.toMatch(/http|unsafe|\*/);
  expect(await call('GET', '/')).toMatchObject({ status: 401, headers: { vary: 'Accept' } });
  expect((await call('GET', '/?f=json', undefined, { ...BROWSER, authorization: 'Bearer secret' })).body.title).toBe(
    'Nearmost',
  );
  expect((await call('GET', '/web/main.css')).status).toBe(200);
  expect((await call('GET', '/web/app.js')).status).toBe(404);
});

test('a basemap widens the policy for data, never for scripts, and must be a URL', async () => {
  const { call } = await startApi({ basemap: 'http://127.0.0.1:9/style.json?a=1&b="' });
  const { headers } = await call('GET', '/', undefined, BROWSER);
  expect(headers['content-security-policy']).toContain("connect-src 'self' http://127.0.0.1:9 https:;");
  expect(headers['content-security-policy']).toContain("script-src 'self';");
  for (const basemap of ['style.json', 'file:///style.json', 'https://a;b/']) {
    await expect(startApi({ basemap })).rejects.toThrow("The basemap must be a style's URL");
  }
});

test("a basemap's URL is kept from those who may not read", async () => {
  const basemap = 'http://127.0.0.1:9/style.json?token=hidden';
  const { call } = await startApi({ apiKey: 'secret', basemap });
  expect(JSON.stringify(await call('GET', '/', undefined, BROWSER))).not.toMatch(/style\.json|token=/);
  expect((await call('GET', '/basemap')).status).toBe(401);
  expect((await call('GET', '/basemap', undefined, { authorization: 'Bearer secret' })).body).toEqual({ url: basemap });
});

test('a batch of votes or estimates can leave out the neighbors', async () => {
  const { call, fill } = await startApi();
  await fill('c', [place('a', 0, 0, { kind: 'x', n: 3 })], { label: 'kind' });
  const ask = async (route, more) =>
    (await call('POST', `/collections/c/${route}`, { points: [{ lat: 1, lon: 1 }], neighbors: false, ...more })).body;
  expect((await ask('classify')).results).toEqual([
    { label: 'x', confidence: 1, tie: false, votes: [{ label: 'x', share: 1 }] },
  ]);
  expect((await ask('estimate', { value: 'n' })).results).toEqual([{ value: 3 }]);
  expect((await ask('classify', { neighbors: true })).results[0].neighbors).toHaveLength(1);
  expect((await ask('nearest')).status).toBe(400);
});
