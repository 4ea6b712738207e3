// Listing, describing, creating and dropping collections.
import type { Collection } from '../../collection/collection.ts';
import { countShapes, extentOf, propertyTypes } from '../../collection/describe.ts';
import { runToEnd } from '../../core/scheduler.ts';
import type { Steps } from '../../core/steps.ts';
import { REQUEST_LIMITS } from '../limits.ts';
import { collectionUrl, link, rootUrl } from '../response/links.ts';
import { GEOJSON_TYPE, JSON_TYPE, json } from '../response/reply.ts';
import { type Call, route, runFor } from '../route.ts';
import * as schemas from '../schemas.ts';

const CRS84 = 'http://www.opengis.net/def/crs/OGC/1.3/CRS84';
const ONE = '/collections/:name';
const answer = { type: JSON_TYPE, schema: schemas.collection };

export function* describe(call: Call, collection: Collection): Steps<object> {
  const { name, settings, size, geometry, segments } = collection;
  const types = yield* propertyTypes(segments);
  const extent = yield* extentOf(segments);
  const url = collectionUrl(call, name);
  return {
    id: name,
    title: name,
    itemType: 'feature',
    label: settings.label,
    time: settings.time,
    count: size,
    shapes: countShapes(segments),
    metric: geometry.metric,
    dimensions: geometry.dimensions,
    writable: call.catalog.isWritable(name),
    properties: Array.from(types, ([name, type]) => ({ name, type })),
    extent: extent && { spatial: { bbox: [extent], crs: CRS84 } },
    links: [link('self', JSON_TYPE, url), link('items', GEOJSON_TYPE, `${url}/items`)],
  };
}

export const collectionRoutes = [
  route({
    name: 'listCollections',
    method: 'get',
    path: '/collections',
    summary: 'All collections',
    access: 'read',
    query: schemas.plain,
    answer: { type: JSON_TYPE, schema: schemas.collections },
    async handle(call) {
      function* describeAll() {
        const collections: object[] = [];
        for (const collection of call.catalog.list()) collections.push(yield* describe(call, collection));
        return { collections, links: [link('self', JSON_TYPE, `${rootUrl(call)}/collections`)] };
      }
      return json(await runFor(call, describeAll()));
    },
  }),
  route({
    name: 'getCollection',
    method: 'get',
    path: ONE,
    summary: "A collection's size, extent and properties",
    access: 'read',
    query: schemas.plain,
    answer,
    handle: async (call) => json(await runFor(call, describe(call, call.catalog.get(call.params.name)))),
  }),
  route({
    name: 'putCollection',
    method: 'put',
    path: ONE,
    summary: 'Create a collection or change its settings, keeping its items',
    access: 'manage',
    query: schemas.object({}),
    body: { schema: schemas.settings.optional(), bytes: REQUEST_LIMITS.settingsBytes },
    answer,
    statuses: [200, 201],
    async handle(call) {
      const { catalog, params, body } = call;
      const settings =
        body && Object.fromEntries(Object.entries(body).map(([name, value]) => [name, value ?? undefined]));
      const isNew = await (settings ? catalog.configure(params.name, settings) : catalog.create(params.name));
      const reply = json(await runToEnd(describe(call, catalog.get(params.name))));
      return isNew ? { ...reply, status: 201, headers: { Location: collectionUrl(call, params.name) } } : reply;
    },
  }),
  route({
    name: 'dropCollection',
    method: 'delete',
    path: ONE,
    summary: 'Delete a collection and its items',
    access: 'manage',
    query: schemas.object({}),
    statuses: [204],
    async handle({ catalog, params }) {
      await catalog.drop(params.name);
      return { status: 204 };
    },
  }),
];
