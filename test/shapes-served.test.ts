// Shapes through the service and the catalog, on both stores, against brute force.
import { readFileSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { Shape } from '../src/index.ts';
import { fileCollection, parseFilter, readDataset } from '../src/node.ts';
import { readPostgres } from '../src/store/postgres/reader.ts';
import { useCluster } from './store/cluster.ts';
import { idsOf, place, startApi } from './support/api.ts';
import { nearmost } from './support/cli.ts';
import { tempFile } from './support/files.ts';
import { pick, seeded, times } from './support/generators.ts';
import {
  box,
  circle,
  covers,
  line,
  metresTo,
  partsOf,
  placeAt,
  polygon,
  randomShape,
  scenes,
} from './support/shapes.ts';

const BYTES = { 'content-type': 'application/octet-stream' };
const feature = (id, geometry, properties = {}) => ({ type: 'Feature', id, geometry, properties });
const gistOf = ({ features }) => features.map(({ id, geometry, properties }) => feature(id, geometry, properties));
const query = (parameters) => new URLSearchParams(parameters);
const wktOf = ({ coordinates }) => `POLYGON(${coordinates.map((ring) => `(${ring.map((at) => at.join(' '))})`)})`;

/** For a shape and a rectangle: either holds a vertex of the other, or an edge passes through the rectangle. */
function meetsBox(geometry, [west, south, east, north]) {
  const crosses = ([ax, ay], [bx, by]) => {
    const [x0, x1] = [(west - ax) / (bx - ax), (east - ax) / (bx - ax)].sort((a, b) => a - b);
    const [y0, y1] = [(south - ay) / (by - ay), (north - ay) / (by - ay)].sort((a, b) => a - b);
    return Math.max(x0, y0, 0) <= Math.min(x1, y1, 1);
  };
  const paths = partsOf(geometry).flatMap(({ paths }) => paths);
  return (
    covers(geometry, { lat: south, lon: west }) ||
    paths.some((path) => path.slice(1).some((to, at) => crosses(path[at], to)))
  );
}

describe('random shapes', () => {
  const cluster = useCluster();

  test('a country reaches a replica, and is there after a restart', async () => {
    const { database } = cluster.place();
    const [writer, replica] = [await startApi({ database }), await startApi({ database })];
    const geometry = circle(10, 50, 5, 100_000);
    await writer.catalog.upsert('c', [{ id: 'a', geometry }], { create: true });
    await vi.waitFor(() => replica.catalog.get('c'), { timeout: 10_000 });
    for (const { catalog } of [replica, await startApi({ database })]) {
      const [{ item, distance }] = await catalog.get('c').nearest({ lat: 50, lon: 10 });
      expect([JSON.stringify(item.geometry), distance]).toEqual([JSON.stringify(geometry), 0]);
    }
  });

  test('large records after many small ones are loaded a few at a time', async () => {
    const { database } = cluster.place();
    const { catalog } = await startApi({ database });
    const properties = { text: 'x'.repeat(1_000_000) };
    const drafts = times(112, (at) => ({ id: `${at}`, lat: 0, lon: 0, ...(at >= 100 && { properties }) }));
    await catalog.upsert('c', drafts, { create: true });
    const reader = await readPostgres(database);
    const pages = [];
    for await (const page of reader.items('c')) pages.push(page);
    await reader.close();
    expect(pages.flat().map(({ id }) => id)).toEqual(drafts.map(({ id }) => id));
    for (const page of pages) expect(JSON.stringify(page).length).toBeLessThan(10_000_000);
  });

  test.each([0, 1])('get the answers of brute force wherever they are kept: seed %i', async (seed) => {
    const random = seeded(seed);
    const position = scenes.town(random);
    const near = () => {
      const [lon, lat] = position();
      return () => [lon + 0.006 * random(), lat + 0.006 * random()];
    };
    const shape = () => {
      const geometry = randomShape(random, near());
      // A file's reader takes a MultiPoint of one for a Point.
      return geometry.type === 'MultiPoint' && geometry.coordinates.length === 1 ? shape() : geometry;
    };
    const make = (id) => feature(id, shape(), { zone: pick(random, ['a', 'b', 'c']) });
    const features = times(seed ? 160 : 30, (row) => make(`s${row}`));
    const path = tempFile('zones.geojson', JSON.stringify({ type: 'FeatureCollection', features }));
    const { database } = cluster.place();
    const local = await startApi({ files: [await fileCollection('file', await readDataset(path))] });
    const [writer, replica] = [await startApi({ database }), await startApi({ database })];

    for (const api of [local, writer]) {
      await api.fill('live', [...features.map(({ id }) => make(id)), make('doomed')]);
      for (const [row, item] of features.slice(0, 30).entries()) {
        const url = `/collections/live/items/${item.id}`;
        if (row % 3 === 0) await api.call('PUT', url, place(item.id, 48.8, 2.3));
        expect((await api.call(row % 2 ? 'PUT' : 'PATCH', url, item)).body).toMatchObject(item);
      }
      await api.fill('live', features.slice(30));
      await api.call('DELETE', '/collections/live/items/doomed');
    }
    const upload = async (name, body) =>
      expect(await local.call('PUT', `/collections/${name}/file`, body, BYTES)).toMatchObject({ status: 201 });
    await upload('uploaded', readFileSync(path));
    const backup = await nearmost(['export', '--collection', 'live', '--database', database]);
    expect(backup).toMatchObject({ code: 0 });
    await upload('restored', backup.stdout);
    await vi.waitFor(async () =>
      expect(gistOf(await replica.get('/collections/live/items?limit=999'))).toEqual(features),
    );
    const served = [
      ...['file', 'live', 'uploaded', 'restored'].map((name) => [name, local]),
      ['live', replica],
      ['live', await startApi({ database })],
    ];

    for (const [name, { get }] of served)
      expect(gistOf(await get(`/collections/${name}/items?limit=999`))).toEqual(features);
    for (let round = 0; round < 8; round++) {
      const point = placeAt(position());
      const [west, south] = position();
      const bbox = [west, south, west + 0.01, south + 0.01];
      const [filter, passes] = [
        [`S_INTERSECTS(geometry, ${wktOf(box(...bbox))})`, (meets) => meets],
        [`NOT s_intersects(BBOX(${bbox}), geometry)`, (meets) => !meets],
        [`zone = 'a' OR S_INTERSECTS(geometry, BBOX(${bbox}))`, (meets, zone) => zone === 'a' || meets],
        [`zone <> 'a' AND S_INTERSECTS(geometry, BBOX(${bbox}))`, (meets, zone) => zone !== 'a' && meets],
      ][round % 4];
      const inBox = features.filter(({ geometry }) => meetsBox(geometry, bbox));
      const passing = features.filter((item) => passes(inBox.includes(item), item.properties.zone));
      const nearest = passing
        .map(({ id, geometry }) => ({ id, distance: metresTo(geometry, point) }))
        .sort((a, b) => a.distance - b.distance)
        .slice(0, 4)
        .map(({ id, distance }) => ({ id, distance: expect.closeTo(distance, 1) }));
      const parsed = parseFilter(filter);
      expect(features.filter((item) => parsed.test(item.properties, item.id, item))).toEqual(passing);
      for (const [name, { get, call }] of served) {
        const at = `/collections/${name}`;
        expect(idsOf(await get(`${at}/items?limit=999&bbox=${bbox}`))).toEqual(idsOf({ features: inBox }));
        expect(idsOf(await get(`${at}/items?${query({ filter, limit: 999 })}`))).toEqual(idsOf({ features: passing }));
        expect((await get(`${at}/nearest?${query({ ...point, filter, k: 4 })}`)).features).toMatchObject(nearest);
        const { body } = await call('POST', `${at}/nearest`, { points: [point], filter, k: 4 });
        expect(body.results[0].features).toMatchObject(nearest);
      }
      if (round !== 1 + seed) continue;
      const flags = [
        '--lat',
        `${point.lat}`,
        '--lon',
        `${point.lon}`,
        '-k',
        '4',
        '--filter',
        filter,
        '--format',
        'json',
      ];
      const { stdout } = await nearmost(['nearest', path, ...flags]);
      expect(JSON.parse(stdout).map((row) => row.id)).toEqual(idsOf({ features: nearest }));
    }
  });
});

test('a shape is the query against points, in the index and among recent writes', async () => {
  const random = seeded(3);
  const position = scenes.town(random);
  const shops = times(1500, (row) => {
    const { lat, lon } = placeAt(position());
    return place(`p${row}`, lat, lon, { size: row % 10 });
  });
  const { call, fill, get, catalog } = await startApi();
  await fill('shops', shops.slice(0, 1450));
  await fill('shops', shops.slice(1450));
  for (let round = 0; round < 12; round++) {
    const geometry = round % 2 ? line(position(), position()) : polygon(times(3, position));
    const [filter, passes] = [
      [undefined, () => true],
      ['size > 0', (size) => size > 0],
      ['size = 3', (size) => size === 3],
    ][round % 3];
    const k = pick(random, [1, 7, 400]);
    const expected = shops
      .filter(({ properties }) => passes(properties.size))
      .map(({ id, geometry: { coordinates } }) => ({ id, distance: metresTo(geometry, placeAt(coordinates)) }))
      .sort((a, b) => a.distance - b.distance)
      .slice(0, k)
      .map(({ id }) => id);
    const points = [{ id: 'p1' }, feature('p1', geometry)];
    const { body } = await call('POST', '/collections/shops/nearest', { points, k, filter });
    expect(idsOf(body.results[1])).toEqual(expected);
    expect(idsOf(body.results[0])).toEqual(
      idsOf(await get(`/collections/shops/nearest?${query({ id: 'p1', k, ...(filter && { filter }) })}`)),
    );
    const hits = await catalog.get('shops').nearest(Shape.from(geometry), { k, filter: filter && parseFilter(filter) });
    expect(hits.map(({ item }) => item.id)).toEqual(expected);
  }
  const district = circle(2.3, 48.8, 0.01, 2000);
  const inside = shops.filter(({ geometry }) => covers(district, placeAt(geometry.coordinates)));
  const filter = `S_INTERSECTS(geometry, ${wktOf(district)})`;
  const { body } = await call('POST', '/collections/shops/nearest', { points: [{ lat: 0, lon: 0 }], k: 1500, filter });
  expect(idsOf(body.results[0]).sort()).toEqual(idsOf({ features: inside }).sort());
});

test('shape against shape is refused only while another shape could answer', async () => {
  const { call, fill, get, pages, catalog } = await startApi();
  const points = times(3, (row) => place(`p${row}`, 0.5, row + 0.5, { kind: 'shop' }));
  await fill('mixed', [feature('a', box(0, 0, 1, 1)), feature('b', box(50, 0, 51, 1)), ...points]);
  const refusal = { status: 400, detail: expect.stringContaining('the item "b" is a shape too') };
  expect(await get('/collections/mixed/nearest?id=a&k=1')).toMatchObject(refusal);
  expect(idsOf(await get("/collections/mixed/nearest?id=a&filter=kind='shop'"))).toEqual(['p0', 'p1', 'p2']);
  await call('DELETE', '/collections/mixed/items/b');
  expect(await pages('/collections/mixed/nearest?id=a&k=2')).toEqual([['p0', 'p1'], ['p2']]);
  await call('DELETE', '/collections/mixed/items/a');
  const ask = async () => (await catalog.get('mixed').nearest(Shape.from(box(2, 0, 3, 1)), { k: 1 }))[0].item.id;
  expect(await ask()).toBe('p2');
  await catalog.get('mixed').fold();
  expect(await ask()).toBe('p2');
});

test('a geometry comes back as it was given, with the same ETag after a restart', async () => {
  const first = await startApi();
  const geometries = [
    line([170, 1e-7, 12.5], [-0, 0.1 + 0.2], [3, 4, 5, 6]),
    {
      type: 'GeometryCollection',
      geometries: [
        { type: 'Point', coordinates: [1, 2, 3] },
        { type: 'MultiPoint', coordinates: [] },
      ],
    },
    line(...times(120_000, (at) => [at / 1000, 40 + (at % 7) / 1000])),
  ];
  await first.call('PUT', '/collections/c');
  const tags = [];
  for (const [id, geometry] of geometries.entries()) {
    const put = () => first.call('PUT', `/collections/c/items/${id}`, feature(id, { ...geometry, bbox: [0, 0, 1, 1] }));
    tags.push((await put()).headers.etag);
    expect((await put()).headers.etag).toBe(tags[id]);
  }
  await first.stop();
  const { call } = await startApi({ dataDir: first.dataDir });
  for (const [id, geometry] of geometries.entries()) {
    const { body, headers } = await call('GET', `/collections/c/items/${id}`);
    expect(JSON.stringify(body.geometry)).toBe(JSON.stringify(geometry));
    expect(headers.etag).toBe(tags[id]);
  }
});

test("a catalog's draft gives a geometry in place of lat and lon", async () => {
  const { catalog } = await startApi();
  const square = box(1, 2, 3, 4);
  const drafts = [
    { id: 'a', geometry: square },
    { id: 'b', geometry: { type: 'Point', coordinates: [5, 6, 7] } },
  ];
  const [a, b] = await catalog.upsert('c', drafts, { create: true });
  expect(a).toMatchObject({ lat: 2, lon: 1, geometry: square });
  expect([b.lat, b.lon, b.height, b.geometry]).toEqual([6, 5, 7, undefined]);
  expect((await catalog.patch('c', 'a', ({ lat, lon }) => ({ lat, lon, properties: { n: 1 } }))).geometry).toEqual(
    square,
  );
  expect((await catalog.patch('c', 'a', (item) => ({ ...item, lat: 9 }))).geometry).toBeUndefined();
  const grown = await catalog.patch('c', 'b', (item) => ({ ...item, geometry: square }));
  expect([grown.lat, grown.height, grown.geometry]).toEqual([2, undefined, square]);
});

test.each([
  [
    [box(170, 0, 190, 5), line([-175, -3], [-160, 1])],
    [170, -3, -160, 5],
  ],
  [[line([178, 0], [-178, 1])], [178, 0, -178, 1]],
  [[line([-100, 0], [-10, 0], [100, 1])], [-100, 0, 100, 1]],
  [[polygon(times(72, (at) => [5 * at - 178, -70]))], [-180, -90, 180, -70]],
])('the extent takes in whole shapes: %#', async (geometries, bbox) => {
  const { call, fill, get } = await startApi();
  await fill(
    'c',
    [...geometries, box(-50, 60, 50, 80)].map((geometry, id) => feature(id, geometry)),
  );
  await get('/collections/c');
  await call('DELETE', `/collections/c/items/${geometries.length}`);
  expect(await get('/collections/c')).toMatchObject({
    shapes: geometries.length,
    extent: { spatial: { bbox: [bbox] } },
  });
});

test('what is wrong with a shape is named, and work is bounded without the key', async () => {
  const { call, catalog } = await startApi({ apiKey: 'k'.repeat(32), publicRead: true });
  await catalog.upsert('c', [{ geometry: circle(0, 0, 1, 30_000), id: 'large' }], {
    create: true,
  });
  await catalog.upsert('p', [{ lat: 0, lon: 0, properties: { n: 'a' } }], { create: true });
  const open = { type: 'Polygon', coordinates: [box(0, 0, 1, 1).coordinates[0].slice(0, 4)] };
  const key = { authorization: `Bearer ${'k'.repeat(32)}` };
  const ask = (body) => call('POST', '/collections/c/nearest', { points: [{ lat: 0, lon: 0 }], ...body });
  const dense = line(...times(20_001, (at) => [at % 2, 1]));
  for (const [answer, status, words] of [
    [
      call('POST', '/collections/c/items', [place('a', 0, 0), feature('b', open)], key),
      400,
      'Item 1 ("b"): ring 1 of the Polygon is not closed',
    ],
    [ask({ points: [{ geometry: open }] }), 400, 'points[0]: The shape: ring 1'],
    [ask({ filter: `S_INTERSECTS(geometry, ${wktOf(open)})` }), 400, 'at character 24: ring 1'],
    [ask({ filter: "S_INTERSECTS(geometry, 'POINT(1 2)')" }), 400, 'with no quotes'],
    [ask({ filter: 'S_INTERSECTS(geometry, BBOX(0, 5, 1, 2))' }), 400, 'south is 5'],
    [ask({ filter: 'S_WITHIN(geometry, POINT(1 2))' }), 400, 'S_WITHIN is not supported'],
    [ask({ points: [{ geometry: dense }] }), 413, '20,000 vertices'],
    [
      call('POST', '/collections/p/classify/file?label=n', JSON.stringify(feature('a', dense)), BYTES),
      413,
      '20,000 vertices',
    ],
    [call('GET', '/collections/c/nearest?id=large'), 413, '20,000 vertices'],
    [ask({ points: times(200, () => ({ lat: 0, lon: 0 })) }), 413, '5,000,000 vertices'],
  ]) {
    expect((await answer).body).toMatchObject({ status, detail: expect.stringContaining(words) });
  }
  expect(catalog.get('c').size).toBe(1);
});

test('vectors refuse a shape, as the query and in a filter', async () => {
  const dataset = await readDataset(tempFile('v.csv', 'a,b\n1,2\n3,4\n'), { features: ['a', 'b'] });
  const { call, get } = await startApi({ files: [await fileCollection('v', dataset)] });
  const refusal = { status: 400, detail: expect.stringContaining('holds vectors') };
  expect(await get('/collections/v/nearest?vector=1,2&filter=S_INTERSECTS(geometry,POINT(1 2))')).toMatchObject(
    refusal,
  );
  expect(
    (await call('POST', '/collections/v/nearest', { points: [{ geometry: box(0, 0, 1, 1) }] })).body,
  ).toMatchObject(refusal);
});

test('small writes leave a large shape where it is', async () => {
  const { catalog } = await startApi();
  await catalog.upsert('c', [{ geometry: circle(0, 0, 9, 20_000) }], { create: true });
  const [{ table }] = catalog.get('c').segments;
  for (let at = 0; at < 60; at++) await catalog.put('c', { id: `z${at % 40}`, geometry: box(at, 0, at + 1, 1) });
  expect(catalog.get('c').segments[0].table).toBe(table);
  expect(catalog.get('c').segments.length).toBeLessThan(6);
});

test('an uploaded file is labeled by polygons, and a file of shapes by points', async () => {
  const { call, fill } = await startApi();
  const zones = [feature('w', box(0, 0, 1, 1), { name: 'west' }), feature('e', box(1, 0, 2, 1), { name: 'east' })];
  await fill('zones', zones, { label: 'name' });
  await fill('shops', [place('a', 0.9, 0.9, { kind: 'bar' }), place('b', 0.5, 1.9, { kind: 'inn' })], {
    label: 'kind',
  });
  const labels = async (name, file, more = {}) => {
    const options = query({ format: 'json', maxDistance: 0, ...more });
    const { body } = await call('POST', `/collections/${name}/classify/file?${options}`, file, BYTES);
    return body.detail ?? body.map((row) => row.knn_label);
  };
  const shapes = JSON.stringify({ type: 'FeatureCollection', features: zones });
  expect(await labels('zones', 'lat,lon\n0.5,1.5\n0.5,0.5\n5,5\n')).toEqual(['east', 'west', null]);
  expect(await labels('shops', shapes)).toEqual(['bar', 'inn']);
  expect(await labels('zones', shapes)).toContain("a shape can't be measured to a shape");

  // A shape that can't answer is no obstacle.
  await fill('shops', [feature('c', box(0, 0, 2, 2))]);
  expect(await labels('shops', shapes)).toEqual(['bar', 'inn']);
  await fill('shops', [feature('d', box(0, 0, 2, 2), { kind: 'mall' })]);
  expect(await labels('shops', shapes)).toContain("a shape can't be measured to a shape");
  expect(await labels('shops', shapes, { filter: "kind <> 'mall'" })).toEqual(['bar', 'inn']);
});
