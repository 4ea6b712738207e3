import express from 'express';
import { SignJWT, UnsecuredJWT } from 'jose';
import { expect, onTestFinished, test, vi } from 'vitest';
import { BoundedCache } from '../../src/core/cache.ts';
import { idsOf, place, startApi } from '../support/api.ts';
import { bearer, KEY, startKeyed } from '../support/grants.ts';
import { startServer } from '../support/server.ts';

const READ = { collection: 'vans', actions: ['read'] };
const VANS = [place('van-1', 1, 1, { name: 'One', pay: 1 }), place('van-2', 2, 2, { name: 'Two', pay: 2 })];
const ITEMS = '/collections/vans/items';
const STREAM = { accept: 'text/event-stream' };

test('a token holds wherever the key is the same, until it expires', async () => {
  const [first, second, other] = [await startKeyed(), await startKeyed(), await startKeyed({ apiKey: 'another' })];
  const token = await first.mint([READ], 60);
  expect((await second.callWith(token)('GET', '/collections')).status).toBe(200);
  expect((await other.callWith(token)('GET', '/collections')).status).toBe(401);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 62_000 });
  onTestFinished(() => void vi.useRealTimers());
  for (const api of [first, second]) {
    expect(await api.callWith(token)('GET', '/collections')).toMatchObject({
      status: 401,
      headers: { 'www-authenticate': 'Bearer error="invalid_token"' },
      body: { detail: 'The token has expired. Get a new one.' },
    });
  }
});

test('a token is HS256 with an expiry and sound grants, whoever signs it', async () => {
  const api = await startKeyed({ public: ['stores'] });
  const claims = { grants: [READ], exp: Math.ceil(Date.now() / 1000) + 60 };
  const sign = (payload, alg = 'HS256') => new SignJWT(payload).setProtectedHeader({ alg }).sign(Buffer.from(KEY));
  const statusWith = async (token) => (await api.callWith(token)('GET', '/collections')).status;
  const good = await sign(claims);
  expect(await statusWith(good)).toBe(200);
  const wider = await sign({ ...claims, grants: [{ ...READ, collection: '*' }] });
  const bad = [
    await sign(claims, 'HS512'),
    await sign({ grants: [READ] }),
    await sign({ exp: claims.exp }),
    await sign({ ...claims, grants: [{ ...READ, id: ['van-1'] }] }),
    new UnsecuredJWT(claims).encode(),
    wider.replace(/[^.]+$/, good.split('.')[2]),
    good.slice(0, -4),
  ];
  for (const token of bad) expect(await statusWith(token), token).toBe(401);
  const ids = Array.from({ length: 900 }, (_, at) => `van-${at}`);
  const causes = [
    [{ grants: [READ] }, 'exp is missing'],
    [{ ...claims, nbf: claims.exp }, 'nbf is not valid now'],
    [{ ...claims, grants: [{ ...READ, ids: [7] }] }, 'Grant 0: ids must hold text'],
    [{ ...claims, grants: [{ ...READ, ids }] }, 'the most is 7,500'],
  ];
  for (const [payload, cause] of causes) {
    const { body } = await api.callWith(await sign(payload))('GET', '/collections');
    expect(body).toMatchObject({ status: 401, detail: expect.stringContaining(cause) });
  }
});

test('a bad grant is refused at minting, by its place and cause', async () => {
  const { admin } = await startKeyed();
  const cases = [
    [{ grants: [] }, 'at least one grant'],
    [{ grants: [READ], ttl: 0 }, 'ttl must be'],
    [{ grants: [READ], ttl: 3e6 }, 'at most 2592000'],
    [{ grants: Array(33).fill(READ) }, 'the most is 32'],
    [{ grants: [READ, 'vans'] }, 'Grant 1: it is "vans"'],
    [{ grants: [{ ...READ, id: ['a'] }] }, 'unknown member "id"'],
    [{ grants: [{ ...READ, actions: ['delete'] }] }, '"delete" is no action'],
    [{ grants: [{ ...READ, collection: 'vans-*' }] }, 'takes no pattern'],
    [{ grants: [{ ...READ, ids: null }] }, 'ids must be a list'],
    [{ grants: [{ ...READ, ids: [7] }] }, 'ids must hold text'],
    [{ grants: [{ ...READ, filter: '' }] }, 'filter must be CQL2'],
    [{ grants: [{ ...READ, filter: 'pay >' }] }, 'Grant 0: '],
    [{ grants: [{ ...READ, filter: 'pay = query.pay' }] }, 'a grant has no query'],
    [{ grants: [{ ...READ, actions: ['manage'], ids: ['a'] }] }, 'whole collection'],
    [{ grants: [...'abcde'].map((name) => ({ ...READ, properties: [name] })) }, '4 different lists'],
    [{ grants: [{ ...READ, ids: Array.from({ length: 900 }, (_, at) => `van-${at}`) }] }, 'the most is 7,500'],
  ];
  for (const [body, cause] of cases) {
    expect(await admin('POST', '/tokens', body)).toMatchObject({
      status: 400,
      body: { detail: expect.stringContaining(cause) },
    });
  }
  const keyless = await (await startApi()).call('POST', '/tokens', { grants: [READ] });
  expect(keyless).toMatchObject({ status: 403, body: { detail: expect.stringContaining('NEARMOST_API_KEY') } });
});

test('an empty list of ids or properties grants none', async () => {
  const { fill, as } = await startKeyed();
  await fill('vans', VANS);
  expect((await (await as({ ...READ, ids: [] }))('GET', ITEMS)).body.features).toEqual([]);
  expect((await (await as({ ...READ, properties: [] }))('GET', `${ITEMS}/van-1`)).body.properties).toEqual({});
});

test('access_token is for streams only, is never the key, and is repeated nowhere', async () => {
  const lines = [];
  const write = (fields) => lines.push(JSON.stringify(fields));
  const log = { debug: write, info: write, warn: write, error: write, isLevelEnabled: () => true };
  const app = express().use((request, response, next) => {
    if (request.get('accept') === STREAM.accept) response.on('close', () => lines.push(request.originalUrl));
    next();
  });
  const api = await startKeyed({ log, app, mount: '/geo' });
  await api.fill('vans', VANS);
  const token = await api.mint([READ], 1);
  const watch = `${api.url}${ITEMS}?limit=1&access_token=`;
  const stream = await fetch(watch + token, { headers: STREAM });
  // It ends with the token.
  const text = await stream.text();
  expect([stream.status, text]).toEqual([200, expect.stringMatching(/event: snapshot\n.*"van-1"/)]);
  const fresh = await api.mint([READ]);
  const refused = [
    await api.call('GET', watch + token, undefined, STREAM),
    await api.call('GET', watch + KEY, undefined, STREAM),
    await api.call('GET', watch + fresh),
  ];
  const seen = JSON.stringify([text, refused, lines]);
  for (const secret of [token, fresh, KEY, 'access_token=']) expect(seen).not.toContain(secret);
  refused.push(await api.call('GET', `${ITEMS}/van-1?access_token=${fresh}`, undefined, STREAM));
  expect(refused.map(({ status }) => status)).toEqual([401, 401, 401, 401]);
});

test('authorize decides for each request, on this machine too, and may be async', async () => {
  const answers = {
    admin: true,
    driver: [{ ...READ, ids: ['van-1'] }],
    named: { grants: [READ], user: 'ann', expires: null },
    mistaken: [{ ...READ, ids: undefined }],
  };
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const log = { isLevelEnabled: () => false };
  const api = await startApi({ log, authorize: async (request) => answers[request.get('authorization')?.slice(7)] });
  const as = (user, method = 'GET', path = ITEMS, body?) => api.call(method, path, body, bearer(user));
  await as('admin', 'PUT', '/collections/vans');
  await as('admin', 'PUT', ITEMS, VANS);
  expect(idsOf((await as('driver')).body)).toEqual(['van-1']);
  expect(await as('named')).toMatchObject({ body: { numberMatched: 2 }, headers: { 'cache-control': 'private' } });
  for (const path of ['tiles', 'tiles/0/0/0']) {
    const { headers } = await fetch(`${api.url}/collections/vans/${path}`, { headers: bearer('driver') });
    expect(headers.get('cache-control')).toBe('private, no-cache');
  }
  const refused = [
    await as('unknown'),
    await api.call('GET', ITEMS),
    await as('driver', 'DELETE', `${ITEMS}/van-1`),
    await as('mistaken'),
  ];
  expect(refused.map(({ status }) => status)).toEqual([401, 401, 403, 500]);
  expect(warn.mock.calls[0][0]).toContain('Grant 0: ids must be a list');
});

test('each token and each address has its own rate limit, and the key has none', async () => {
  const api = await startKeyed({ rateLimit: 0.2, public: ['vans'], trustedProxies: ['203.0.113.0/24'] });
  const statuses = async (...headers) => {
    const found = [];
    for (const each of headers) found.push((await api.call('GET', '/collections', undefined, each)).status);
    return found;
  };
  const [first, second] = [bearer(await api.mint([READ])), bearer(await api.mint([READ]))];
  expect(await statuses(first, first, first, second)).toEqual([200, 200, 429, 200]);
  expect(await api.call('GET', '/collections', undefined, first)).toMatchObject({
    headers: { 'retry-after': expect.stringMatching(/^[1-5]$/) },
    body: { code: 'too-many-requests' },
  });
  expect(await statuses(...Array(4).fill(bearer(KEY)))).toEqual([200, 200, 200, 200]);
  const from = (...hops) => statuses(...hops.map((hop) => ({ 'x-forwarded-for': hop })));
  expect(
    await from('192.0.2.1', '198.51.100.9, 192.0.2.1:4711', '192.0.2.1, 203.0.113.5, 10.0.0.1', '192.0.2.2'),
  ).toEqual([200, 200, 429, 200]);
  expect(await from('2001:db8::1', '[2001:db8::2]:80', '2001:db8::3', '2001:db8:0:1::1')).toEqual([200, 200, 429, 200]);
  expect(await statuses({}, { 'x-forwarded-for': 'unknown' }, {})).toEqual([200, 200, 429]);
  expect((await api.call('GET', '/healthz')).status).toBe(200);
});

test('a bounded cache keeps what is in use, and no more than its capacity', () => {
  const cache = new BoundedCache(100);
  cache.set('used', 1);
  for (let key = 0; key < 1000; key++) expect([cache.set(key, key, 10), cache.get('used')]).toEqual([key, 1]);
  expect([cache.get(988), cache.get(999)]).toEqual([undefined, 999]);
});

test('--public opens what it names, to tokens too, and --public-read opens all', async () => {
  const env = { NEARMOST_API_KEY: KEY };
  const server = await startServer(['--public', 'cities:name', '--public', 'other', '--rate-limit', '0.3'], { env });
  onTestFinished(() => void server.stop());
  const { features } = await (await server.fetch('/collections/cities/nearest?lat=48.85&lon=2.35&k=1')).json();
  expect(Object.keys(features[0].properties)).toEqual(['name']);
  const statuses = [];
  for (const path of ['/metrics', '/collections/none', '/collections'])
    statuses.push((await server.fetch(path)).status);
  expect(statuses).toEqual([401, 401, 429]);
  const warnings = server.output.stderr.split('\n').filter((line) => line.includes('--public names no collection'));
  expect(warnings.map((line) => JSON.parse(line))).toMatchObject([{ level: 'warn', collection: 'other' }]);
  await expect(startServer(['--public', 'a,b'], { env })).rejects.toThrow('not one collection');
  await expect(startServer(['--public', 'a', '--public-read'], { env })).rejects.toThrow('--public-read');

  const api = await startKeyed({ publicRead: true });
  await api.fill('vans', VANS);
  const phone = await api.as({ collection: 'vans', actions: ['move'], ids: ['van-1'] });
  expect(idsOf((await phone('GET', ITEMS)).body)).toEqual(['van-1', 'van-2']);
  expect((await api.callWith('stale')('GET', '/metrics')).status).toBe(200);
});
