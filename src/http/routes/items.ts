// Reading and writing items, many at once or one by one.
import { z } from 'zod';
import { tableOfItems } from '../../collection/build.ts';
import type { Collection } from '../../collection/collection.ts';
import { draftOf, featureOf, writeOpenFeature } from '../../collection/feature.ts';
import { missingItem } from '../../collection/planner.ts';
import type { List } from '../../core/arrays.ts';
import type { Bytes } from '../../core/bytes.ts';
import { InputError, show } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { runToEnd } from '../../core/scheduler.ts';
import { finish, forEach, type Steps } from '../../core/steps.ts';
import { findCrs } from '../../io/crs/crs.ts';
import { reachOfList } from '../../live/watches/reach.ts';
import { type ListQuery, list } from '../../query/list.ts';
import { countVertices } from '../../shape/geometry.ts';
import { type AnyDraft, type Item, type Properties, propertyOf } from '../../table/item.ts';
import { liveCount, type Row, type Segment } from '../../table/segment.ts';
import { REQUEST_LIMITS } from '../limits.ts';
import { HttpError } from '../problems.ts';
import { checkLength } from '../request/body.ts';
import { meetsIfMatch, meetsIfNoneMatch, preconditionOf, tagOf, tagOfRow } from '../request/conditions.ts';
import { readCursor, writeCursor } from '../request/cursor.ts';
import { patched } from '../request/merge-patch.ts';
import { withNamesChecked } from '../request/property-names.ts';
import { boxOf, fixedFilterOf, namesIn } from '../request/question.ts';
import { collectionUrl, itemUrl, link, pageUrl } from '../response/links.ts';
import { countMatches } from '../response/match-count.ts';
import { andThen, GEOJSON_TYPE, JSON_TYPE, json, type Reply, writeList } from '../response/reply.ts';
import { type Page, sendPage, WATCH_EVENTS } from '../response/watch.ts';
import { type Call, type Route, route } from '../route.ts';
import * as schemas from '../schemas.ts';

const MANY = '/collections/:name/items';
const ONE = '/collections/:name/items/:id';

/** An item this large is sent from a table, a slice at a time. */
const FEWEST_STREAMED_VERTICES = 4096;

export const featureAnswer: Route['answer'] = { type: GEOJSON_TYPE, schema: schemas.feature, headers: ['ETag'] };
const conditions: Route['conditions'] = ['If-Match', 'If-None-Match'];
const anything = z.unknown().refine((body) => body !== undefined);

function draftAt(id: string, feature: unknown): AnyDraft & { id: string } {
  const draft = draftOf(feature);
  if (draft.id === undefined || draft.id === id) return { ...draft, id };
  throw new InputError(
    `The body has the id ${show(draft.id)}, but the path has ${show(id)}. Leave it out of the body.`,
  );
}

const isFeature = (body: unknown) => isObject(body) && body.type === 'Feature';

/** The members of a batch, not yet checked. `expected` describes the body. */
export function featuresIn(body: unknown, expected: string): unknown[] {
  const features = isFeature(body) ? [body] : isObject(body) ? body.features : body;
  if (!Array.isArray(features)) throw new InputError(`The body must be ${expected}.`);
  const crs = isObject(body) && propertyOf(body, 'crs.properties.name');
  if (typeof crs === 'string' && findCrs(crs)) {
    throw new InputError(`The body is in ${show(crs)}, not in WGS 84 degrees. Upload it as a file, which converts it.`);
  }
  checkLength(features, REQUEST_LIMITS.writeItems);
  return features;
}

async function draftsFrom(body: unknown): Promise<AnyDraft[]> {
  const features = featuresIn(body, 'a GeoJSON FeatureCollection, a list of Features or one Feature');
  const drafts: AnyDraft[] = [];
  await runToEnd(forEach(features.length, (at) => drafts.push(draftOf(features[at], at))));
  return drafts;
}

const linksOf = (call: Call, id: string) => [
  link('self', GEOJSON_TYPE, itemUrl(call, id)),
  link('collection', JSON_TYPE, collectionUrl(call, call.params.name)),
];

function rowReply(call: Call, { table, row }: Row, tag: string, distance?: number): Reply {
  return {
    headers: { ETag: tag },
    *body(bytes) {
      yield* writeOpenFeature(table, row, bytes) ?? [];
      if (distance !== undefined) bytes.ascii(`,"distance":${distance}`);
      bytes.text(`,"links":${JSON.stringify(linksOf(call, table.ids.at(row)))}}`);
    },
  };
}

export function itemReply(call: Call, item: Item, distance?: number): Reply {
  if (countVertices(item.geometry) < FEWEST_STREAMED_VERTICES) {
    const body = JSON.stringify({ ...featureOf(item), distance, links: linksOf(call, item.id) });
    return { headers: { ETag: tagOf(item) }, body };
  }
  const found = { table: finish(tableOfItems([item])), row: 0 };
  return rowReply(call, found, tagOfRow(found), distance);
}

const created = (call: Call, item: Item, reply: Reply): Reply => ({
  ...reply,
  status: 201,
  headers: { ETag: reply.headers?.ETag ?? tagOf(item), Location: itemUrl(call, item.id) },
});

export const writtenReply = (items: List<Item>, missing?: string[]): Reply => ({
  *body(bytes) {
    bytes.ascii(`{"count":${items.length},"ids":[`);
    yield* writeList(bytes, items.length, (at) => void bytes.json(items.at(at)?.id));
    if (missing) {
      bytes.ascii('],"missing":[');
      yield* writeList(bytes, missing.length, (at) => void bytes.json(missing[at]));
    }
    bytes.ascii(']}');
  },
});

type Listing = z.output<typeof schemas.listing>;

function* countOf(
  { settings }: Collection,
  segments: readonly Segment[],
  query: ListQuery,
  given: Listing,
): Steps<number> {
  const { bbox, filter, datetime } = given;
  if (!bbox && !query.filter) return liveCount(segments);
  return yield* countMatches(segments, query, JSON.stringify([bbox, filter, datetime, settings.time]));
}

function* findItems(call: Call<Listing>, isChange = false): Steps<Page> {
  const collection = call.catalog.get(call.params.name);
  const { segments } = collection;
  const { bbox, cursor } = call.query;
  const limit = Math.min(call.query.limit ?? schemas.DEFAULT_LIMIT, REQUEST_LIMITS.pageSize);
  const form = { properties: namesIn(call.query.properties, 'properties') };
  const query: ListQuery = {
    ...boxOf(bbox),
    filter: fixedFilterOf(collection, call.query),
    after: cursor === undefined ? undefined : readCursor(cursor, 1)[0],
    limit: limit + 1,
  };
  const rows = yield* withNamesChecked(collection, query, list(segments, query), { shown: form.properties });
  const isAll = cursor === undefined && rows.length <= limit;
  const numberMatched = isAll || isChange ? rows.length : yield* countOf(collection, segments, query, call.query);
  const links = [link('self', GEOJSON_TYPE, pageUrl(call))];
  if (rows.length > limit) {
    rows.pop();
    const { table, row } = rows[limit - 1];
    links.push(link('next', GEOJSON_TYPE, pageUrl(call, writeCursor([table.rank(row)]))));
  }
  const head = JSON.stringify({ type: 'FeatureCollection', numberMatched, numberReturned: rows.length, links });
  const writeFeature = (at: number, bytes: Bytes) =>
    andThen(writeOpenFeature(rows[at].table, rows[at].row, bytes, form), () => bytes.ascii('}'));
  return {
    body: (bytes) => writePage(bytes, head, rows.length, writeFeature),
    parts: () => ({ collection, rows, writeFeature, reach: () => reachOfList(collection, query, limit, rows) }),
  };
}

function* writePage(
  bytes: Bytes,
  head: string,
  count: number,
  write: (at: number, bytes: Bytes) => Steps | undefined,
): Steps {
  bytes.text(`${head.slice(0, -1)},"features":[`);
  yield* writeList(bytes, count, (at) => write(at, bytes));
  bytes.ascii(']}');
}

export const bulkWrite = {
  path: MANY,
  access: 'move',
  query: schemas.writing,
  body: { schema: anything, whole: schemas.newFeatures, bytes: REQUEST_LIMITS.bulkBytes },
  answer: { type: JSON_TYPE, schema: schemas.written },
} as const;

export const itemRoutes = [
  route({
    name: 'listItems',
    method: 'get',
    path: MANY,
    summary: 'Items in a box, in the order in which they were added',
    access: 'read',
    query: schemas.listing,
    answer: { type: GEOJSON_TYPE, schema: schemas.page },
    events: WATCH_EVENTS,
    handle: (call) => sendPage(call, findItems),
  }),
  route({
    ...bulkWrite,
    name: 'upsertItems',
    method: 'post',
    summary: 'Add or replace many items, all or none',
    statuses: [200, 201],
    async handle(call) {
      const drafts = await draftsFrom(call.body);
      const isOneNew = isFeature(call.body) && !call.catalog.get(call.params.name).find(drafts[0].id ?? '');
      const items = await call.catalog.writeBatch('upsert', call.params.name, drafts, call.query);
      const first = isOneNew ? (items.at(0) as Item) : undefined;
      // An item that the caller can't read may have been there.
      return first && first.rank === first.version ? created(call, first, writtenReply(items)) : writtenReply(items);
    },
  }),
  route({
    ...bulkWrite,
    name: 'replaceItems',
    method: 'put',
    summary: "Make these the collection's only items",
    access: 'write',
    query: schemas.writing.extend(schemas.previewing),
    answer: { type: JSON_TYPE, schema: z.union([schemas.written, schemas.difference]) },
    async handle({ catalog, params, body, query }) {
      const drafts = await draftsFrom(body);
      if (query.dryRun) return json({ dryRun: true, ...(await catalog.previewReplace(params.name, drafts, query)) });
      return writtenReply(await catalog.writeBatch('replace', params.name, drafts, query));
    },
  }),
  route({
    name: 'getItem',
    method: 'get',
    path: ONE,
    summary: 'One item',
    access: 'read',
    query: schemas.plain,
    answer: featureAnswer,
    statuses: [200, 304],
    conditions,
    handle(call) {
      const { catalog, params, request } = call;
      const found = catalog.get(params.name).find(params.id);
      if (found === undefined) throw missingItem(params.name, params.id);
      const tag = tagOfRow(found);
      if (!meetsIfMatch(request, tag)) throw new HttpError(412, `The item's ETag is now ${tag}. Read it again.`);
      return meetsIfNoneMatch(request, tag) ? rowReply(call, found, tag) : { status: 304, headers: { ETag: tag } };
    },
  }),
  route({
    name: 'putItem',
    method: 'put',
    path: ONE,
    summary: 'Add or replace one item',
    access: 'move',
    query: schemas.writing,
    body: { schema: anything, whole: schemas.newFeature, bytes: REQUEST_LIMITS.itemBytes },
    answer: featureAnswer,
    statuses: [200, 201],
    conditions,
    async handle(call) {
      const { catalog, params, request, query, body } = call;
      const options = { ...query, precondition: preconditionOf(request) };
      const { item, isNew } = await catalog.put(params.name, draftAt(params.id, body), options);
      return isNew ? created(call, item, itemReply(call, item)) : itemReply(call, item);
    },
  }),
  route({
    name: 'patchItem',
    method: 'patch',
    path: ONE,
    summary: 'Change part of one item, by a JSON merge patch',
    access: 'move',
    query: schemas.writing,
    body: {
      schema: z.custom<Properties>(isObject, 'must be an object'),
      whole: schemas.featurePatch,
      bytes: REQUEST_LIMITS.itemBytes,
    },
    answer: featureAnswer,
    conditions,
    async handle(call) {
      const { catalog, params, request, query, body } = call;
      const options = { ...query, precondition: preconditionOf(request) };
      return itemReply(call, await catalog.patch(params.name, params.id, (item) => patched(item, body), options));
    },
  }),
  route({
    name: 'deleteItem',
    method: 'delete',
    path: ONE,
    summary: 'Delete one item',
    access: 'write',
    query: schemas.object({}),
    statuses: [204],
    conditions,
    async handle({ catalog, params, request }) {
      await catalog.remove(params.name, params.id, { precondition: preconditionOf(request) });
      return { status: 204 };
    },
  }),
];
