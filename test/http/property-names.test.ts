import { expect, test } from 'vitest';
import { fileCollection, readDataset } from '../../src/node.ts';
import { idsOf, place, startApi } from '../support/api.ts';
import { tempFile } from '../support/files.ts';

async function serve(name, text) {
  return startApi({ files: [await fileCollection('shops', await readDataset(tempFile(name, text)))] });
}

test('a name that a file lacks is a 400 on every route, with the nearest real one', async () => {
  const api = await serve('shops.csv', 'lat,lon,brand,sales,note\n1,2,Acme,3,\n');
  for (const [path, cure] of [
    ['classify?lat=0&lon=0&label=Brand', 'Did you mean "brand"?'],
    ['estimate?lat=0&lon=0&value=sale', 'Did you mean "sales"?'],
    ['estimate?lat=0&lon=0&value=brand', 'never a number'],
    ["nearest?lat=0&lon=0&filter=brnd='Acme'", 'Did you mean "brand"?'],
    ['classify?lat=0&lon=0&label=brand&filter=sals>1', 'Did you mean "sales"?'],
    ['items?filter=brand=Acme', `"Acme". To compare "brand" with text, write 'Acme' in single quotes. Its items have`],
    ['items?filter=lat>0', 'bbox'],
  ]) {
    expect(await api.get(`/collections/shops/${path}`)).toMatchObject({
      status: 400,
      detail: expect.stringContaining(cure),
    });
  }
  const batch = await api.call('POST', '/collections/shops/nearest', { points: [], filter: 'brnd IS NULL' });
  expect(batch.status).toBe(400);
  expect(idsOf(await api.get("/collections/shops/items?filter=note IS NULL AND id='1'"))).toEqual(['1']);
});

test('a property that only the last item of a file has, or only a later write, is no mistake', async () => {
  const features = Array.from({ length: 1500 }, (_, i) => place(`s${i}`, 1, 2, i < 1499 ? { a: 1 } : { b: { c: 7 } }));
  const api = await serve('shops.geojson', JSON.stringify({ type: 'FeatureCollection', features }));
  expect(idsOf(await api.get('/collections/shops/items?filter=b.c=7'))).toEqual(['s1499']);
  expect((await api.get('/collections/shops/estimate?lat=0&lon=0&value=b.c')).value).toBe(7);
  await api.fill('live', [place('a', 1, 2)]);
  expect(idsOf(await api.get('/collections/live/items?filter=later IS NULL'))).toEqual(['a']);
});

test.each([0, 6000])("a filter sees a Feature's id, unless a property has that name (%i others)", async (others) => {
  const api = await startApi();
  const near = Array.from({ length: others }, (_, i) => place(`near${i}`, 0, i / 1e4, { kind: 'car' }));
  await api.fill('c', [...near, place('x', 1, 1, { kind: 'van' }), place(7, 2, 2), place('y', 3, 3, { id: 'z' })]);
  const check = async (filter, ids) => {
    for (const path of ['items?', 'nearest?lat=0&lon=0&']) {
      expect(idsOf(await api.get(`/collections/c/${path}filter=${encodeURIComponent(filter)}`))).toEqual(ids);
    }
  };
  await check("id = 'x' AND kind = 'van'", ['x']);
  await check("id IN (7, 'y')", ['7']);
  await check("id = 'z'", ['y']);
  await api.call('PUT', '/collections/c/items/w', place('w', 4, 4));
  await check("id = 'w'", ['w']);
  await check("id NOT LIKE 'near%'", ['x', '7', 'y', 'w']);
  expect((await api.get("/collections/c/classify?lat=0&lon=0&label=kind&filter=id='x'")).label).toBe('van');
});
