import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import openapiTypes from 'openapi-typescript';
import { expect, test } from 'vitest';
import { SECTIONS } from '../../src/http/examples.ts';
import { place, startApi } from '../support/api.ts';
import { testInBrowser } from '../support/browser.ts';
import { tempDirectory } from '../support/files.ts';
import { bearer, KEY } from '../support/grants.ts';

const NAMES = SECTIONS.flatMap(({ examples }) => Object.keys(examples));

/** As /docs lists them: by tag, and then as in the document. */
function operationsOf({ tags, paths }) {
  const all = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, path, method: method.toUpperCase() })),
  );
  return tags.flatMap(({ name }) => all.filter((operation) => operation.tags[0] === name));
}

/** Sends what /docs fills in: each example, and each default. */
function tryOut(api, { method, path, parameters = [], requestBody }, headers = bearer(KEY)) {
  const filled = (where) =>
    parameters
      .filter((parameter) => parameter.in === where)
      .map(({ name, example, schema }) => [name, example ?? schema.default])
      .filter(([, value]) => value !== undefined);
  const inPath = Object.fromEntries(filled('path'));
  const url = `${path.replace(/{(\w+)}/g, (_, name) => inPath[name])}?${new URLSearchParams(filled('query'))}`;
  const [type, { example }] = Object.entries(requestBody?.content ?? { 'application/json': {} })[0];
  expect(example !== undefined, `${method} ${path} has a body to send`).toBe(requestBody !== undefined);
  return api.call(method, url, example, { 'content-type': type, ...headers });
}

async function startKeyed(options = {}) {
  const api = await startApi({ apiKey: KEY, ...options });
  const document = await api.get('/openapi.json');
  const operations = operationsOf(document);
  return { api, document, operations, byName: Object.fromEntries(operations.map((each) => [each.operationId, each])) };
}

function expectDeclared({ operationId, responses }, { status, headers }) {
  expect(responses, operationId).toHaveProperty([status]);
  const declared = Object.keys(responses[status].headers ?? {}).map((name) => name.toLowerCase());
  // A weak ETag is Express's own.
  const sent = ['etag', 'location', 'nearmost-report', 'retry-after'].filter(
    (name) => name in headers && !headers[name].startsWith('W/'),
  );
  expect(declared, operationId).toEqual(expect.arrayContaining(sent));
  expect(Object.keys(headers), operationId).toEqual(expect.arrayContaining(declared));
}

test('every example works, from top to bottom and again, and leaves other data as it was', async () => {
  const { api, operations } = await startKeyed();
  await api.catalog.configure('vans', { label: 'kind' });
  await api.call('PUT', '/collections/vans/items/van-1', place('van-1', 1, 2, { kind: 'van' }), bearer(KEY));
  const everything = () =>
    Promise.all(
      ['/collections', '/collections/vans/items'].map(
        async (path) => (await api.call('GET', path, undefined, bearer(KEY))).body,
      ),
    );
  const before = await everything();
  expect(operations.map(({ operationId }) => operationId)).toEqual(NAMES);

  const answers = {};
  for (const operation of [...operations.slice(0, -1), ...operations]) {
    const answer = await tryOut(api, operation);
    expect(answer.status, `${operation.operationId}: ${answer.body.detail}`).toBeLessThan(300);
    expectDeclared(operation, answer);
    answers[operation.operationId] = answer.body;
  }
  expect(answers).toMatchObject({
    classify: { label: 'van' },
    claim: { id: 'van-2', properties: { status: 'busy' } },
    fenceEvents: { events: [{ type: 'enter', id: 'van-1', zone: 'depot' }] },
  });
  expect(await everything()).toEqual(before);
});

test('after the first, the examples also work from bottom to top', async () => {
  const { api, operations, byName } = await startKeyed();
  await tryOut(api, operations[0]);
  for (const operation of operations.toReversed()) {
    if (operation.path.includes('{fence}')) await tryOut(api, byName.putFence);
    expect((await tryOut(api, operation)).status, operation.operationId).toBeLessThan(300);
    if (operation.method === 'DELETE') await tryOut(api, operations[0]);
  }
});

test('the statuses of conditions and refusals are declared', async () => {
  const { api, operations, byName } = await startKeyed({ rateLimit: 1 });
  const check = async (operation, status, headers = bearer(KEY)) => {
    const answer = await tryOut(api, operation, headers);
    expect(answer.status, operation.operationId).toBe(status);
    expectDeclared(operation, answer);
  };
  await check(byName.getItem, 404);
  await check(byName.putFile, 201);
  await check(byName.putFence, 201);
  const any = { ...bearer(KEY), 'if-none-match': '*' };
  for (const name of ['getItem', 'getTile']) await check(byName[name], 304, any);
  for (const name of ['putFile', 'putItem', 'patchItem', 'deleteItem']) await check(byName[name], 412, any);
  for (const status of [200, 200, 200, 409]) await check(byName.claim, status);
  await check(byName.fenceEvents, 410, { ...bearer(KEY), accept: 'text/event-stream', 'last-event-id': '99' });

  const reader = bearer((await tryOut(api, byName.createToken)).body.token);
  await check(byName.putItem, 403, reader);
  for (const operation of operations.filter(({ security }) => security.length > 0)) {
    const answer = await tryOut(api, operation, {});
    expect([401, 429]).toContain(answer.status);
    expectDeclared(operation, answer);
  }
});

test('generated types hold the real answers, and assign to the types of GeoJSON', async () => {
  const { api, document, operations } = await startKeyed();
  const lines = [
    "import type { Feature, FeatureCollection, Geometry } from 'geojson';",
    "import type { components, operations } from './api.ts';",
    'type Answer<Name extends keyof operations, Status, Type> =',
    "  (operations[Name]['responses'] & Record<Status & number, unknown>)[Status & number] extends",
    '  { content: Record<Type & string, infer Body> } ? Body : never;',
    "type Places<Name extends keyof operations> = Answer<Name, 200, 'application/geo+json'>;",
    'declare const given: <Value>() => [Value] extends [never] ? unknown : Value;',
    "given<Places<'nearest'> | Places<'listItems'>>() satisfies FeatureCollection<Geometry | null>;",
    "given<Places<'getItem'> | Places<'claim'>>() satisfies Feature<Geometry | null>;",
    "given<Answer<'nearestBatch', 200, 'application/json'>>().results satisfies FeatureCollection<Geometry | null>[];",
    "given<components['schemas']['Geometry']>() satisfies Geometry;",
    "given<Feature>() satisfies components['schemas']['NewFeature'];",
  ];
  for (const operation of operations) {
    const { status, headers, body } = await tryOut(api, operation);
    const type = headers['content-type']?.replace(/; charset.*/, '');
    if (typeof body === 'string') continue;
    lines.push(`(${JSON.stringify(body)}) satisfies Answer<'${operation.operationId}', ${status}, '${type}'>;`);
  }
  const folder = tempDirectory();
  const paths = { geojson: [resolve('node_modules/@types/geojson/index.d.ts')] };
  const compilerOptions = { strict: true, noEmit: true, allowImportingTsExtensions: true, types: [], paths };
  writeFileSync(join(folder, 'api.ts'), await openapiTypes(document, { emptyObjectsUnknown: true }));
  writeFileSync(join(folder, 'client.ts'), lines.join('\n'));
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  const checking = promisify(execFile)(process.execPath, ['node_modules/typescript/bin/tsc', '-p', folder]);
  expect(await checking.catch((error) => error.stdout || error)).toEqual({ stdout: '', stderr: '' });
});

testInBrowser(
  '/docs lists the requests in order, and sends files, queries and bodies as they are filled in',
  async (page) => {
    const { api } = await startKeyed({ mount: '/geo' });
    await page.goto(`${api.url}/docs`);
    await page.getByRole('button', { name: 'Authorize', exact: true }).click();
    await page.locator('.modal-ux input').fill(KEY);
    await page.locator('.modal-ux .authorize').click();
    await page.locator('.modal-ux .btn-done').click();
    const ids = await page.locator('.opblock').evaluateAll((blocks) => blocks.map(({ id }) => id));
    expect(ids.map((id) => id.split('-').at(-1))).toEqual(NAMES);
    for (const id of ids.filter((id) => /-(putFile|nearest|patchItem)$/.test(id))) {
      const toggle = () => page.locator(`#${id} .opblock-summary-control`).dispatchEvent('click');
      await toggle();
      const answered = page.waitForResponse((response) => response.request().resourceType() === 'fetch');
      await page.locator(`#${id} .execute`).click();
      const response = await answered;
      expect(response.ok() || (await response.text()), id).toBe(true);
      await toggle();
    }
  },
);
