// Every route, with every kind of caller. The routes are those of the OpenAPI document, which is made from the route table.
import { expect, test } from 'vitest';
import { place } from '../support/api.ts';
import { bearer, KEY, startKeyed } from '../support/grants.ts';

const READERS = ['reader', 'narrow', 'public', 'app'];
const ALL = [...READERS, 'mover', 'writer', 'manager', 'stranger', 'nobody'];
const ANY_READERS = [...READERS, 'stranger'];
const POINT = '?lat=1&lon=1';
const BATCH = { points: [{ lat: 1, lon: 1 }] };
const MOVED = place('van-1', 2, 2);
const CSV = 'id,lat,lon\nvan-1,1,1\n';

/** For each route: who may call it beside the key, and a query and a body with which it succeeds. */
const ROUTES = {
  nearest: [READERS, POINT],
  nearestBatch: [READERS, '', BATCH],
  classify: [READERS, POINT],
  classifyBatch: [READERS, '', BATCH],
  estimate: [READERS, `${POINT}&value=size`],
  estimateBatch: [READERS, '', { ...BATCH, value: 'size' }],
  summarize: [READERS],
  summarizeBatch: [READERS, '', {}],
  listItems: [READERS],
  getItem: [READERS],
  describeTiles: [READERS],
  getTile: [READERS],
  getCollection: [READERS],
  listFences: [READERS],
  getFence: [READERS],
  fenceEvents: [READERS],
  classifyFile: [['reader', 'narrow', 'app'], '', CSV],
  estimateFile: [['reader', 'narrow', 'app'], '?value=size', CSV],
  previewFile: [['reader', 'narrow', 'app', 'stranger', 'manager'], '', CSV],
  upsertItems: [['mover', 'writer'], '', [MOVED]],
  putItem: [['mover', 'writer'], '', MOVED],
  patchItem: [['mover', 'writer'], '', MOVED],
  patchItems: [['mover', 'writer'], '', [MOVED]],
  replaceItems: [['writer'], '', [MOVED]],
  deleteItem: [['writer']],
  // These two need more than one action.
  claim: [[], '', { lat: 1, lon: 1, patch: {} }],
  putFile: [[], '', CSV],
  putCollection: [['manager'], '', {}],
  cancelFile: [['manager']],
  dropCollection: [['manager']],
  putFence: [['manager'], '', { zones: 'depots' }],
  deleteFence: [['manager']],
  createToken: [[], '', { grants: [{ collection: 'vans', actions: ['read'] }] }],
  metrics: [[]],
  listCollections: [[...ANY_READERS, 'manager']],
  landing: [[...ANY_READERS, 'manager']],
  conformance: [[...ANY_READERS, 'manager']],
  basemap: [[...ANY_READERS, 'manager']],
  healthz: [ALL],
  readyz: [ALL],
  openapi: [ALL],
  docs: [ALL],
  docsFile: [ALL],
  pageFile: [ALL],
};

const SEES_ALL = ['key', 'reader'];

test('each route lets in just whom it should, and shows no narrow caller what is hidden', {
  timeout: 120_000,
}, async () => {
  const vans = (actions, scope = {}) => ({ collection: 'vans', actions, ...scope });
  const depots = { collection: 'depots', actions: ['read'] };
  const narrow = [vans(['read'], { ids: ['van-1'], properties: ['kind', 'size'] }), depots];
  const closed = await startKeyed({ authorize: (request) => request.get('cookie') === 'signed-in' && narrow });
  const open = await startKeyed({ public: ['vans:kind,size', 'depots'] });
  const tokenFor = async (...grants) => bearer(await closed.mint(grants));
  const callers = {
    key: bearer(KEY),
    reader: await tokenFor(vans(['read']), depots),
    narrow: await tokenFor(...narrow),
    mover: await tokenFor(vans(['move'])),
    writer: await tokenFor(vans(['write'])),
    manager: await tokenFor(vans(['manage']), depots),
    stranger: await tokenFor({ collection: 'other', actions: ['read', 'write', 'manage'] }),
    app: { cookie: 'signed-in' },
    public: {},
    nobody: {},
  };
  async function reset({ fill, admin }) {
    await fill('depots', [place('depot', 1, 1)]);
    await fill('vans', [place('van-1', 1, 1, { kind: 'a', size: 1, hush: 'hush' })], { label: 'kind' });
    await admin('PUT', '/collections/vans/fences/near', { zones: 'depots', filter: "hush = 'hush'" });
  }
  for (const api of [closed, open]) await reset(api);

  const operations = Object.entries((await closed.get('/openapi.json')).paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { operationId }]) => ({ path, method: method.toUpperCase(), operationId })),
  );
  expect(operations.map(({ operationId }) => operationId).sort()).toEqual(Object.keys(ROUTES).sort());
  for (const { path, method, operationId } of operations) {
    const [allowed, query = '', body] = ROUTES[operationId];
    const values = {
      name: 'vans',
      id: 'van-1',
      fence: 'near',
      file: path.startsWith('/web') ? 'icon.svg' : 'start.js',
    };
    const url = path.replace(/{(\w+)}/g, (_, name) => values[name] ?? 0) + query;
    for (const [caller, headers] of Object.entries(callers)) {
      const api = caller === 'public' ? open : closed;
      const type = body === CSV ? { 'content-type': 'text/csv' } : {};
      const answer = await api.call(method, url, body, { ...headers, ...type });
      const label = `${operationId} by ${caller}: ${answer.body.detail}`;
      if (caller === 'key' || allowed.includes(caller)) expect(answer.status, label).toBeLessThan(300);
      else expect(answer.status, label).toBe(caller === 'public' || caller === 'nobody' ? 401 : 403);
      if (!SEES_ALL.includes(caller)) expect(JSON.stringify(answer), label).not.toContain('hush');
      if (method !== 'GET' && answer.status < 300) await reset(api);
    }
  }
});
