import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FULL_LIMITS } from '../../../src/http/limits.ts';
import { read } from '../../io/read/read.ts';
import { place, startApi } from '../../support/api.ts';
import { COMMAND, spawnNode } from '../../support/cli.ts';
import { tempDirectory } from '../../support/files.ts';

const UPLOAD_LIMITS = FULL_LIMITS.upload;
const SHOPS = 'name,lat,lon,kind,rent\nA,1,1,café,10\nB,1,2,café,20\nC,9,9,=bar,30\nD,9,8,=bar,45\nE,,3,café,7\n';
const HOMES = 'home,latitude,longitude\nx,1,1.2\ny,9,8.5\nz,none,2\n';
const FILE = '/collections/shops/file';
const CLASSIFY = '/collections/shops/classify/file';

async function start(options?) {
  const api = await startApi(options);
  const uploads = tempDirectory();
  vi.stubEnv('TMPDIR', uploads);
  onTestFinished(() => void vi.unstubAllEnvs());
  const send = (method, path, body, headers?) =>
    api.call(method, path, body, { 'content-type': 'application/octet-stream', ...headers });
  /** A request whose body has begun and not ended. */
  function begin(method, path, headers?) {
    const open = request(api.url + path, { method, headers }).on('error', () => {});
    open.write(HOMES);
    return open;
  }
  const held = () => readdirSync(uploads).filter((name) => name.startsWith('nearmost-upload-'));
  return { ...api, send, begin, held, uploads };
}

function limit(name, value) {
  const before = UPLOAD_LIMITS[name];
  UPLOAD_LIMITS[name] = value;
  onTestFinished(() => void Object.assign(UPLOAD_LIMITS, { [name]: before }));
}

async function command(...args) {
  const cwd = tempDirectory();
  writeFileSync(join(cwd, 'shops.csv'), SHOPS);
  writeFileSync(join(cwd, 'homes.csv'), HOMES);
  const { stdout } = await spawnNode([COMMAND, ...args], { cwd }).finished;
  return { stdout, read: (name) => readFileSync(join(cwd, name)) };
}

test('a file becomes a collection, with the report that inspect gives', async () => {
  const { send, get, held } = await start();
  const { status, body } = await send('PUT', `${FILE}?filename=shops.csv`, SHOPS);
  const inspected = JSON.parse((await command('inspect', 'shops.csv', '--format', 'json')).stdout);
  expect(status).toBe(201);
  expect(body.report).toEqual({ ...inspected, notes: [expect.stringContaining('Took "kind" as the label')] });
  expect(body.collection).toEqual(await get('/collections/shops'));
  expect(body.collection).toMatchObject({ count: 4, label: 'kind' });
  expect(held()).toEqual([]);
});

test('a collection is replaced whole or not at all, and never against If-None-Match', async () => {
  const { send, get } = await start();
  limit('atOnce', 2);
  const racers = await Promise.all([1, 2].map(() => send('PUT', FILE, SHOPS, { 'if-none-match': '*' })));
  expect(racers.map(({ status }) => status).sort()).toEqual([201, 412]);
  expect((await send('PUT', `${FILE}?strict=true`, HOMES)).body.detail).toMatch(/line 4.*drop strict\.$/);
  expect((await get('/collections/shops')).count).toBe(4);
  expect(await send('PUT', `${FILE}?replace=true`, gzipSync(HOMES))).toMatchObject({
    status: 200,
    body: { collection: { count: 2 } },
  });
});

test('uploading again keeps the label, or the lack of one', async () => {
  const { send, call, get } = await start();
  const file = 'lat,lon,kind,zone\n1,1,a,1.10\n1,2,a,1.1\n2,1,b,1.10\n2,2,b,1.1\n';
  await send('PUT', `${FILE}?label=zone`, file);
  expect((await send('PUT', FILE, file)).body.collection.label).toBe('zone');
  expect((await get('/collections/shops/classify?lat=1&lon=1&k=1')).label).toBe('1.10');
  const { collection, report } = (await send('PUT', FILE, 'lat,lon\n1,1\n')).body;
  expect([collection.label, report.notes.join()]).toEqual(['zone', expect.stringContaining('no such column')]);
  await call('PUT', '/collections/shops', {});
  expect((await send('PUT', FILE, file)).body.collection).not.toHaveProperty('label');
});

test('row numbers never pass to other places unasked, and both cures work', async () => {
  const { send, get } = await start();
  const [all, fewer] = ['store_id,lat,lon\ns1,1,1\ns2,2,2\n', 'store_id,lat,lon\ns2,2,2\n'];
  const storeAt = async (id) => (await get(`/collections/shops/items/${id}`)).properties.store_id;
  await send('PUT', FILE, all);
  for (const file of [fewer, 'id,lat,lon\nx,2,2\nx,3,3\n']) {
    expect((await send('PUT', FILE, file)).body).toMatchObject({
      status: 400,
      detail: expect.stringMatching(/row numbers.*with id.*replace=true/),
    });
  }
  expect(await storeAt(1)).toBe('s1');
  expect((await send('PUT', FILE, `${all}s3,3,3\n`)).status).toBe(200);
  await send('PUT', `${FILE}?replace=true`, fewer);
  expect(await storeAt(1)).toBe('s2');
  await send('PUT', `${FILE}?id=store_id`, all);
  expect(await storeAt('s1')).toBe('s1');
});

test.each([
  ['br', brotliCompressSync],
  ['deflate', deflateSync],
  ['gzip', gzipSync],
])('a file or JSON in %s is read, within the limit, and only if it is whole', async (encoding, compress) => {
  const { send, call, get } = await start();
  const headers = { 'content-encoding': encoding };
  expect((await send('PUT', FILE, compress(SHOPS), headers)).status).toBe(201);
  expect((await send('PUT', FILE, compress(SHOPS).subarray(0, -6), headers)).status).toBe(400);
  expect((await send('PUT', FILE, SHOPS, { 'content-encoding': 'compress' })).status).toBe(415);
  const item = compress(JSON.stringify(place('a', 1, 2)));
  expect((await call('PUT', '/collections/shops/items/a', item, headers)).status).toBe(201);
  limit('unpackedBytes', 1000);
  expect((await send('PUT', FILE, compress(SHOPS.repeat(1000)), headers)).status).toBe(413);
  expect((await get('/collections/shops')).count).toBe(5);
});

test.each(['survey.xlsx', 'wkb.parquet'])('%s is read as the command reads it', async (name) => {
  const { send } = await start();
  const path = join(import.meta.dirname, '../../fixtures/formats', name);
  const { points, columns } = JSON.parse((await command('inspect', path, '--format', 'json')).stdout);
  expect((await send('PUT', FILE, readFileSync(path))).body.report).toMatchObject({ points, columns });
});

test.each(['parquet', 'xlsx'])('answers come as %s', async (format) => {
  const { send, url } = await start();
  await send('PUT', `${FILE}?label=kind`, SHOPS);
  const response = await fetch(`${url}${CLASSIFY}?k=1&format=${format}`, { method: 'POST', body: HOMES });
  expect(response.headers.get('content-disposition')).toContain(`upload-labeled.${format}`);
  const { cells } = await read(Buffer.from(await response.arrayBuffer()));
  expect(cells.map((row) => [row[0], row[2], row[3]])).toEqual([
    ['x', 1.2, 'café'],
    ['y', 8.5, '=bar'],
    ['z', 2, null],
  ]);
});

test('a backup keeps its label and its expiry times', async () => {
  const { send, get } = await start();
  const item = { ...place('a', 1, 2, { kind: 'x' }), expires: '2999-01-01T00:00:00.000Z' };
  const line = JSON.stringify({ type: 'Feature', nearmost: { version: 1, label: 'kind' }, ...item });
  expect((await send('PUT', FILE, `${line}\n`)).body.collection.label).toBe('kind');
  expect(await get('/collections/shops/items/a')).toMatchObject(item);
});

test.each([
  ['classify', 'label', 'kind', 'csv'],
  ['estimate', 'value', 'rent', 'geojson'],
])('%s gives the bytes that the command writes', async (verb, option, column, format) => {
  const { send, url } = await start();
  await send('PUT', FILE, SHOPS);
  const query = new URLSearchParams({ [option]: column, format, k: '2', weights: 'distance', filter: 'rent < 40' });
  const flags = [...query].flatMap(([name, value]) => [name === 'k' ? '-k' : `--${name}`, value]);
  const response = await fetch(`${url}/collections/shops/${verb}/file?${query}`, { method: 'POST', body: HOMES });
  const { read } = await command(verb, 'shops.csv', 'homes.csv', ...flags, '-o', 'out');
  expect(Buffer.from(await response.arrayBuffer())).toEqual(read('out'));
  const report = JSON.parse(decodeURIComponent(response.headers.get('nearmost-report')));
  expect(report).toMatchObject({ rows: 3, labeled: 2, skipped: 1 });
  expect(report.notes.at(-1)).toMatch(/^line 4: /);
});

test('a refusal names parameters, offers the columns, and leaves quoted text alone', async () => {
  const { send } = await start();
  const file = 'a,b,--id\n1.5,2.5,x\n3.5,4.5,y\n';
  const { body } = await send('PUT', FILE, file);
  expect(body).toMatchObject({ status: 400, columns: ['a', 'b', '--id'] });
  expect(body.detail).toMatch(/latColumn.*lonColumn/);
  expect(body.detail.replace('"--id"', '')).not.toContain('--');
  expect((await send('PUT', `${FILE}?latColumn=a&lonColumn=b`, file)).status).toBe(201);
});

test("a file's name stays text in the header", async () => {
  const { send } = await start();
  await send('PUT', FILE, SHOPS);
  const filename = encodeURIComponent('../a"\r\nX: 1;東.csv.gz');
  const { headers } = await send('POST', `${CLASSIFY}?filename=${filename}`, HOMES);
  expect(headers['content-disposition']).toContain("filename*=UTF-8''a%22X%3A%201%3B%E6%9D%B1-labeled.csv");
});

test('uploads need the key, and pages of other sites can start no work', async () => {
  const { send } = await start({ apiKey: 'key', publicRead: true });
  const [key, origin] = [{ authorization: 'Bearer key' }, { origin: 'https://other.example' }];
  expect((await send('PUT', FILE, SHOPS)).status).toBe(401);
  expect((await send('PUT', FILE, SHOPS, { ...key, ...origin })).status).toBe(403);
  expect((await send('PUT', FILE, SHOPS, key)).status).toBe(201);
  expect((await send('POST', CLASSIFY, HOMES, { ...origin, 'content-type': 'text/plain' })).status).toBe(415);
});

test('a file past a limit is refused, and the server goes on', async () => {
  const { send, begin, get, held } = await start();
  const rows = gzipSync(`lat,lon\n${'1,2\n'.repeat(UPLOAD_LIMITS.rows.collect + 1)}`);
  expect((await send('PUT', FILE, rows)).body).toMatchObject({ status: 413, detail: expect.stringMatching(/ rows/) });
  limit('heapMegabytes', 32);
  expect((await send('PUT', FILE, rows)).body).toMatchObject({ status: 413, detail: expect.stringMatching(/memory/) });
  limit('bytes', 10);
  for (const headers of [{ 'content-length': 1000 }, {}]) {
    const open = begin('PUT', FILE, headers);
    expect(await new Promise((resolve) => open.on('response', resolve))).toMatchObject({ statusCode: 413 });
    open.destroy();
  }
  expect((await get('/collections')).collections).toEqual([]);
  expect(held()).toEqual([]);
});

test('clients that hang up give back their turns, and leave no file and no collection', async () => {
  const { send, begin, held, uploads } = await start();
  const open = Array.from({ length: UPLOAD_LIMITS.atOnce }, () => begin('PUT', FILE));
  await expect.poll(held).toHaveLength(open.length);
  expect((await send('PUT', FILE, SHOPS)).status).toBe(503);
  open[0].end('w,1,2\n'.repeat(300_000));
  const isWriting = () => held().some((folder) => readdirSync(join(uploads, folder)).includes('output'));
  await expect.poll(isWriting, { timeout: 20_000, interval: 5 }).toBe(true);
  for (const each of open) each.destroy();
  await expect.poll(held, { timeout: 5000 }).toEqual([]);
  expect((await send('PUT', FILE, SHOPS)).status).toBe(201);
});

test('an upload may name its coordinate system', async () => {
  const { send } = await start();
  await send('PUT', `${FILE}?crs=EPSG:27700&label=kind`, 'kind,x,y\npark,300400,202800\n');
  const { body } = await send('POST', `${CLASSIFY}?crs=EPSG:4277&maxDistance=5`, 'lat,lon\n51.71465,-3.44182\n');
  expect(body).toContain('51.71465,-3.44182,park,');
});

test('an upload takes the options that the command takes, and refuses the others by name', async () => {
  const { send } = await start();
  await send('PUT', FILE, SHOPS);
  const options = {
    within: '2000000',
    per: 'kind',
    prefix: 'x_',
    metric: 'geodesic',
    filter: 'rent > query.longitude',
  };
  const flags = Object.entries(options).flatMap(([name, value]) => [`--${name}`, value]);
  const { stdout } = await command('classify', 'shops.csv', 'homes.csv', '--label', 'name', '--shares', ...flags);
  expect(stdout).toContain('x_share_A_café');
  const query = new URLSearchParams({ ...options, label: 'name', shares: 'true' });
  expect((await send('POST', `${CLASSIFY}?${query}`, HOMES)).body).toBe(stdout);
  for (const [parameter, named] of [
    ['self=true', 'self'],
    ['keep=name', 'keep'],
    ['within=5&k=1', 'within'],
    ['per=knd', 'knd'],
    ['filter=rent>query.rent', 'query.rent'],
  ]) {
    const { status, body } = await send('POST', `${CLASSIFY}?${parameter}`, HOMES);
    expect([status, body.detail]).toEqual([400, expect.stringContaining(named)]);
  }
});

test('an upload is answered in runs that keep to the limit of neighbors, and one row past it is refused', async () => {
  const { send } = await start();
  await send('PUT', FILE, SHOPS);
  const { neighbors } = FULL_LIMITS.batch;
  onTestFinished(() => void Object.assign(FULL_LIMITS.batch, { neighbors }));
  FULL_LIMITS.batch.neighbors = 3;
  const homes = `lat,lon\n${'1,1.2\n'.repeat(20)}`;
  expect(String((await send('POST', `${CLASSIFY}?within=200000`, homes)).body).match(/café/g)).toHaveLength(20);
  expect((await send('POST', `${CLASSIFY}?within=9000000`, homes)).status).toBe(413);
});
