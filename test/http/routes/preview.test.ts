import { request } from 'node:http';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { fixture } from '../../io/read/read.ts';
import { startApi } from '../../support/api.ts';

const SHOPS = 'name,y,x,kind\nA,1,2,cafe\nB,3,4,cafe\nC,5,6,bar\nD,7,8,bar\n';
const FILE = '/collections/shops/file';

async function start() {
  const api = await startApi();
  const send = (method, path, body) => api.call(method, path, body, { 'content-type': 'application/octet-stream' });
  const preview = async (body, query = {}) => (await send('POST', `/preview?${new URLSearchParams(query)}`, body)).body;
  return { ...api, send, preview };
}

test('a preview shows what would be stored, and the parameters that swap it', async () => {
  const { preview, send, get } = await start();
  const seen = await preview(SHOPS);
  expect(seen).toMatchObject({ label: 'kind', taken: { latColumn: 'y', lonColumn: 'x' } });
  expect((await get('/collections')).collections).toEqual([]);
  const { sample } = await preview(SHOPS, seen.swapped);
  expect(sample.features[0]).toMatchObject({ geometry: { coordinates: [1, 2] }, properties: { label: 'cafe' } });

  await send('PUT', `${FILE}?${new URLSearchParams(seen.swapped)}`, SHOPS);
  const geometries = ({ features }) => features.map(({ geometry }) => geometry);
  expect(geometries(await get('/collections/shops/items'))).toEqual(geometries(sample));
  const { collection } = (await send('PUT', `${FILE}?replace=true&unlabeled=true`, SHOPS)).body;
  expect(collection).toMatchObject({ count: 4 });
  expect(collection.label).toBeUndefined();
});

test('a refusal has the choices that lead on, down to the sheets of a workbook in a zip', async () => {
  const { preview } = await start();
  const zip = Buffer.from(
    zipSync({ 'a.csv': Buffer.from('lat,lon\n120,30\n'), 'b.xlsx': fixture('libreoffice.xlsx') }),
  );
  expect(await preview(zip)).toMatchObject({ status: 400, sheets: ['a.csv', 'b.xlsx'] });
  expect(await preview(zip, { sheet: 'a.csv' })).toMatchObject({ status: 400, swapped: { latColumn: 'lon' } });
  const { sheets, taken } = await preview(zip, { sheet: 'b.xlsx' });
  expect(sheets).toEqual(['a.csv', 'b.xlsx', 'b.xlsx/Stations', 'b.xlsx/Dépôts']);
  expect(taken.sheet).toBe('b.xlsx/Stations');
  expect((await preview(zip, { sheet: sheets[3] })).report.points).toBe(1);
});

test('a sample is bounded, and keeps a stray row and closed rings', async () => {
  const { preview } = await start();
  const rows = Array.from({ length: 20_000 }, (_, row) => (row === 12_345 ? '-60,10' : `50,${row / 1000}`));
  const { features } = (await preview(`lat,lon\n${rows.join('\n')}`)).sample;
  expect(features.length).toBeLessThanOrEqual(5004);
  expect(features.map(({ geometry }) => geometry.coordinates[1])).toContain(-60);

  // It crosses 180°.
  const ring = Array.from({ length: 250_001 }, (_, at) => {
    const angle = (2 * Math.PI * (at % 250_000)) / 250_000;
    return [((Math.cos(angle) + 360) % 360) - 180, Math.sin(angle)].map((value) => +value.toFixed(7));
  });
  const geometry = { type: 'Polygon', coordinates: [ring] };
  const { sample } = await preview(JSON.stringify({ type: 'Feature', geometry, properties: {} }));
  const [thinned] = sample.features[0].geometry.coordinates;
  expect(thinned.length).toBeLessThan(100_000);
  expect(thinned.at(-1)).toEqual(thinned[0]);
  expect(thinned.every(([lon]) => Math.abs(lon + 180) <= 1)).toBe(true);
});

test('a cancelled upload writes nothing, though all of it arrives', async () => {
  const { url, call, send, get } = await start();
  await send('PUT', FILE, SHOPS);
  const cancel = async (name) => (await call('DELETE', `/collections/${name}/uploads/u1`)).body.cancelled;
  const upload = request(`${url}${FILE}?replace=true&upload=u1`, { method: 'PUT' });
  const answered = new Promise((resolve) => upload.on('response', (response) => resolve(response.resume().statusCode)));
  upload.write('lat,lon\n');
  await expect.poll(() => cancel('shops')).toBe(true);
  expect(await cancel('other')).toBe(false);
  upload.end('1,2\n');
  expect(await answered).toBe(409);
  expect((await get('/collections/shops')).count).toBe(4);

  expect((await send('PUT', `${FILE}?replace=true&upload=u1`, 'lat,lon\n1,2\n')).status).toBe(200);
  expect(await cancel('shops')).toBe(false);
});
