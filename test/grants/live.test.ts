import { expect, test, vi } from 'vitest';
import { place } from '../support/api.ts';
import { bearer, startKeyed } from '../support/grants.ts';

const FENCE = '/collections/vans/fences/near';
const read = (collection, scope = {}) => ({ collection, actions: ['read'], ...scope });
const brief = ({ events }) => events.map(({ type, id, zone }) => `${id} ${type} ${zone}`);

async function startFenced() {
  const api = await startKeyed();
  await api.fill('depots', [place('north', 10, 0, { open: true }), place('south', -10, 0, { open: false })]);
  await api.fill('vans', []);
  await api.admin('PUT', FENCE, { zones: 'depots', within: 100 });
  const move = (id, lat) =>
    api.admin('PUT', `/collections/vans/items/${id}`, place(id, lat, 0, { customer: id[0], pay: 7 }));
  return { ...api, move };
}

/** Opens a stream, and gives what reads it until its text matches. */
async function openStream(url, token) {
  const response = await fetch(url, { headers: { accept: 'text/event-stream', ...bearer(token) } });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let text = '';
  return async (pattern) => {
    while (!pattern.test(text)) text += (await reader.read()).value ?? expect.fail(text);
    return text;
  };
}

test("a fence's events are those of granted items and zones, without hidden properties", async () => {
  const { as, move, mint, url } = await startFenced();
  for (const [id, lat] of [
    ['b1', 10],
    ['b2', 10],
    ['a1', 10],
    ['a1', -10],
    ['b1', 0],
  ])
    await move(id, lat);
  const own = read('vans', { filter: "customer = 'a'", properties: ['customer'] });
  const call = await as(own, read('depots'));
  const { body } = await call('GET', `${FENCE}/events`);
  expect([brief(body), body.through]).toEqual([['a1 enter north', 'a1 exit north', 'a1 enter south'], 6]);
  expect(body.events[0].feature).toEqual(place('a1', 10, 0, { customer: 'a' }));
  expect(brief((await call('GET', `${FENCE}/events?limit=1`)).body)).toEqual(['a1 enter north']);
  expect((await call('GET', `${FENCE}/events?after=5`)).body).toEqual({ events: [], through: 6 });
  for (const scope of [{ ids: ['south'] }, { filter: 'open = false' }]) {
    expect(brief((await (await as(own, read('depots', scope)))('GET', `${FENCE}/events`)).body)).toEqual([
      'a1 enter south',
    ]);
  }
  expect((await (await as(own))('GET', `${FENCE}/events`)).status).toBe(403);

  const until = await openStream(`${url}${FENCE}/events?after=6`, await mint([own, read('depots')]));
  await move('b2', 0);
  await move('a2', 10);
  expect(await until(/a2/)).not.toMatch(/b2|pay/);
});

test('a webhook and its secret are for managers, and need a grant to read what it would send', async () => {
  const { as, catalog } = await startFenced();
  const manage = { collection: 'vans', actions: ['manage'] };
  const put = async (options, ...grants) =>
    (await (await as(manage, ...grants))('PUT', FENCE, { zones: 'depots', ...options })).status;
  expect(await put({}, read('depots', { ids: ['north'] }))).toBe(403);
  expect(await put({ filter: 'pay > 1' }, read('depots'))).toBe(403);
  expect(await put({ webhook: 'http://127.0.0.1:1/' }, read('depots'), read('vans', { properties: [] }))).toBe(403);
  expect(await put({ filter: 'pay > 1' }, read('depots'), read('vans'))).toBe(200);

  const status = { ...catalog.fences.get('vans', 'near'), webhook: 'url', secret: 'whsec', delivery: {} };
  catalog.fences.get = () => status;
  const members = async (...grants) => {
    const { body } = await (await as(...grants))('GET', FENCE);
    return ['webhook', 'secret', 'delivery', 'filter', 'inside'].filter((name) => name in body);
  };
  expect(await members(read('vans', { ids: ['a1'] }), read('depots'))).toEqual([]);
  expect(await members(read('*'))).toEqual(['filter', 'inside']);
  expect(await members(read('*'), manage)).toHaveLength(5);
});

test('a watch sees items enter and leave the grant, and nothing of the others', async () => {
  const { admin, move, mint, url } = await startFenced();
  await move('a1', 1);
  const token = await mint([read('vans', { filter: "customer = 'a'", properties: ['note'] })]);
  for (const [at, path] of ['nearest?lat=0&lon=0&k=5', 'items'].entries()) {
    const patch = (id, properties) => admin('PATCH', `/collections/vans/items/${id}`, { properties });
    const until = await openStream(`${url}/collections/vans/${path}`, token);
    await until(/snapshot\n.*a1/);
    await move('c1', at);
    await move('b1', 2);
    await patch('a1', { pay: 8 + at });
    await patch('b1', { customer: 'a' });
    await until(/enter\nid: \d\n.*b1/);
    await patch('b1', { customer: 'b' });
    expect(await until(/exit\n.*b1/)).not.toMatch(/c1|pay|customer|update/);
  }
});

test('a watch by a grant of ids is woken only by those, even if they have a property named id', async () => {
  const { admin, move, mint, url, catalog } = await startFenced();
  const until = await openStream(`${url}/collections/vans/items`, await mint([read('vans', { ids: ['007'] })]));
  await until(/snapshot/);
  const reads = vi.spyOn(catalog, 'get');
  for (const id of ['a1', 'a2', 'a3']) await move(id, 1);
  await admin('PUT', '/collections/vans/items/007', place('007', 1, 1, { id: 'other' }));
  await until(/enter\nid: 0\n.*"007"/);
  expect(reads.mock.calls.filter(([name]) => name === 'vans')).toHaveLength(1);
});
