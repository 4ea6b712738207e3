import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { fileCollection, readDataset } from '../../../src/node.ts';
import { place, startApi } from '../../support/api.ts';
import { tempFile } from '../../support/files.ts';
import { testWith } from '../../support/programs.ts';
import { decodeTile, total } from '../../support/tiles.ts';

const MARKUP = '<img src=x onerror=alert(1)>';
const PLACES = [
  place('paris', 48.85, 2.35, { kind: 'city', size: 3 }),
  place('orly', 48.72, 2.38, { kind: 'airport', size: 1 }),
  place('versailles', 48.8, 2.13, { kind: 'city', size: 1 }),
  place('lima', -12.05, 282.96, { kind: MARKUP, size: 3 }),
  place('perth', -31.95, 115.86),
];

async function start(options?) {
  const api = await startApi(options);
  await api.fill('c', PLACES, { label: 'kind' });
  const tile = async (path) => decodeTile(await (await fetch(`${api.url}/collections/c/tiles/${path}`)).arrayBuffer());
  return { ...api, tile };
}

test('a tile holds clusters with their commonest label, and single items with their ids', async () => {
  const { tile } = await start();
  const features = await tile('0/0/0');
  expect(
    features.map(({ x, y, ...properties }) => properties).sort((a, b) => (a.id ?? '').localeCompare(b.id ?? '')),
  ).toEqual([
    { count: 3, label: 'city', share: 0.67 },
    { count: 1, label: MARKUP, share: 1, id: 'lima' },
    { count: 1, id: 'perth' },
  ]);
  expect(features.find(({ id }) => id === 'lima')).toMatchObject({ x: 1171, y: 2186 });
  for (const path of ['0/0/0.mvt', '0/0/0.pbf?revision=7']) expect(await tile(path)).toEqual(features);
  expect(await tile('5/0/0')).toEqual([]);
});

test('TileJSON carries the query to the tiles, and has their legend', async () => {
  const api = await start({ mount: '/geo' });
  const { tiles, legend } = await api.get("/collections/c/tiles?label=size&filter=kind <> '{z}'");
  expect(legend).toEqual({
    label: 'size',
    count: 4,
    distinct: 2,
    labels: [
      { label: '3', count: 2 },
      { label: '1', count: 2 },
    ],
  });
  const response = await fetch(tiles[0].replaceAll(/\{[zxy]\}/g, '0'));
  const features = decodeTile(await response.arrayBuffer());
  expect(total(features)).toBe(4);
  expect(features.map(({ label }) => label).sort()).toEqual(['1', '3']);
});

test('a write shows in the next tile, and changes its ETag and the revision', async () => {
  const api = await start();
  const path = '/collections/c/tiles/0/0/0';
  const { headers } = await api.call('GET', path);
  const { revision } = await api.get('/collections/c/tiles');
  expect(headers).toMatchObject({ 'content-encoding': 'gzip', 'content-type': 'application/vnd.mapbox-vector-tile' });
  expect(
    (await api.call('GET', path, undefined, { 'accept-encoding': 'identity' })).headers['content-encoding'],
  ).toBeUndefined();
  expect((await api.call('GET', path, undefined, { 'if-none-match': headers.etag })).status).toBe(304);

  await api.call('DELETE', '/collections/c/items/lima');
  expect((await api.call('GET', path, undefined, { 'if-none-match': headers.etag })).status).toBe(200);
  expect(total(await api.tile('0/0/0'))).toBe(4);
  expect(total(await api.tile('0/0/0?filter=size=3'))).toBe(1);
  expect((await api.get('/collections/c/tiles')).revision).not.toBe(revision);
  await api.call('PUT', '/collections/c/items', [place('only', 0, 0)]);
  expect(await api.tile('0/0/0')).toEqual([{ x: 2048, y: 2048, count: 1, id: 'only' }]);
});

test('refusals name their cause', async () => {
  const dataset = await readDataset(tempFile('v.csv', 'a,b\n0,0\n3,4\n'), { features: ['a', 'b'] });
  const api = await start({ files: [await fileCollection('v', dataset, {})] });
  for (const [path, status, cause] of [
    ['v/tiles', 400, 'holds vectors'],
    ['v/tiles/0/0/0', 400, 'holds vectors'],
    ['none/tiles/0/0/0', 404, '"none"'],
    ['c/tiles?filter=size >', 400, 'filter'],
    ...['23/0/0', '1/2/0', '1/0/2', '1/-1/0', '1/0.5/0', '0/0/0.png'].map((at) => [`c/tiles/${at}`, 400, 'is no tile']),
  ]) {
    expect(await api.get(`/collections/${path}`)).toMatchObject({ status, detail: expect.stringContaining(cause) });
  }
});

testWith('ogr2ogr', 'GDAL reads a tile, and finds an item where it is', async () => {
  const { url } = await start();
  const source = `MVT:${url}/collections/c/tiles/8/73/136.pbf`;
  const flags = ['-f', 'GeoJSON', '-t_srs', 'OGC:CRS84', '/vsistdout/', source];
  const [{ properties, geometry }] = JSON.parse((await promisify(execFile)('ogr2ogr', flags)).stdout).features;
  expect(properties).toMatchObject({ id: 'lima', label: MARKUP, count: 1 });
  expect(geometry.coordinates).toEqual([expect.closeTo(-77.04, 2), expect.closeTo(-12.05, 2)]);
});
