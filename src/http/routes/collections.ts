// Listing, describing, creating and dropping collections.
import type { Collection } from '../../collection/collection.ts';
import { REQUEST_LIMITS } from '../limits.ts';
import { collectionUrl, link, rootUrl } from '../links.ts';
import { propertyTypes } from '../property-types.ts';
import { GEOJSON_TYPE, JSON_TYPE, listed, type Pieces } from '../reply.ts';
import { type Call, route } from '../route.ts';
import * as schemas from '../schemas.ts';

const CRS84 = 'http://www.opengis.net/def/crs/OGC/1.3/CRS84';
const ONE = '/collections/:name';
const answer = { type: JSON_TYPE, schema: schemas.collection };

export async function describe(call: Call, collection: Collection): Promise<Pieces> {
  const types = await propertyTypes(collection);
  const { name, settings, size, space, extent } = collection;
  const url = collectionUrl(call, name);
  const description = {
    id: name,
    title: name,
    itemType: 'feature',
    label: settings.label,
    count: size,
    metric: space.metric,
    dimensions: space.dimensions,
    writable: call.catalog.isWritable(name),
    properties: Array.from(types, ([name, type]) => ({ name, type })),
    extent: extent && { spatial: { bbox: [extent], crs: CRS84 } },
    links: [link('self', JSON_TYPE, url), link('items', GEOJSON_TYPE, `${url}/items`)],
  };
  return [JSON.stringify(description)];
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
    handle(call) {
      const tail = `],"links":[${JSON.stringify(link('self', JSON_TYPE, `${rootUrl(call)}/collections`))}]}`;
      return { body: listed('{"collections":[', call.catalog.list(), (each) => describe(call, each), tail) };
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
    handle: async (call) => ({ body: await describe(call, call.catalog.get(call.params.name)) }),
  }),
  route({
    name: 'putCollection',
    method: 'put',
    path: ONE,
    summary: 'Create a collection or set its label, keeping its items',
    access: 'write',
    query: schemas.object({}),
    body: { schema: schemas.settings.optional(), bytes: REQUEST_LIMITS.settingsBytes },
    answer,
    statuses: [200, 201],
    async handle(call) {
      const { catalog, params, body } = call;
      const isNew = await (body
        ? catalog.configure(params.name, body.label ? { label: body.label } : {})
        : catalog.create(params.name));
      const reply = { body: await describe(call, catalog.get(params.name)) };
      return isNew ? { ...reply, status: 201, headers: { Location: collectionUrl(call, params.name) } } : reply;
    },
  }),
  route({
    name: 'dropCollection',
    method: 'delete',
    path: ONE,
    summary: 'Delete a collection and its items',
    access: 'write',
    query: schemas.object({}),
    statuses: [204],
    async handle({ catalog, params }) {
      await catalog.drop(params.name);
      return { status: 204 };
    },
  }),
];
