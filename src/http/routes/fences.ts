// A collection's fences, and their events.
import { z } from 'zod';
import type { ShownFence } from '../../catalog/grants/granted-fences.ts';
import { optionError, show } from '../../core/errors.ts';
import { FENCE_OPTIONS, type FenceOptions } from '../../live/fences/definition.ts';
import { DEFAULT_LIMIT } from '../../live/fences/event-reader.ts';
import { CAUSES } from '../../live/fences/ledger.ts';
import { FENCE_LIMITS } from '../../live/fences/limits.ts';
import { REQUEST_LIMITS } from '../limits.ts';
import { number, schemasOf, text } from '../option-schemas.ts';
import { type ServerEvent, streamEvents, wantsStream } from '../response/event-stream.ts';
import { collectionUrl, link } from '../response/links.ts';
import { JSON_TYPE, json } from '../response/reply.ts';
import { type Call, route } from '../route.ts';
import * as schemas from '../schemas.ts';

const ONE = '/collections/:name/fences/:fence';
/** A stream says this often how far it has read past hidden events, so that a quiet reader is not too late to resume. */
const MARK_MS = 60_000;

const options = schemasOf('request', FENCE_OPTIONS);
const fence = z
  .object({
    name: text,
    collection: text,
    ...options,
    seq: z.int().describe('Its latest event, or 0.'),
    dropped: z.int().describe('The events up to this one are no longer kept.'),
    inside: z.int().optional().describe('How many pairs of an item and a zone that it is in there are.'),
    delivery: z.object({ backlog: z.int(), lagSeconds: number, missed: z.int(), failure: text.optional() }).optional(),
    links: schemas.links,
  })
  .meta({ id: 'Fence' });
/** What an answer has beside the options. A body may repeat it. */
const readOnly = Object.fromEntries(
  Object.entries<z.ZodType>(fence.shape)
    .filter(([name]) => !(name in options))
    .map(([name, schema]) => [name, schema.optional().meta({ readOnly: true })]),
);
const event = z
  .object({
    seq: z.int(),
    type: z.enum(['enter', 'exit']),
    cause: z.enum(CAUSES),
    id: text,
    zone: text,
    time: text,
    feature: schemas.feature,
  })
  .meta({ id: 'FenceEvent' });
const whole = number.int('must be a whole number');

const fenceUrl = (call: Call, name: string) =>
  `${collectionUrl(call, call.params.name)}/fences/${encodeURIComponent(name)}`;

function describe(call: Call, status: ShownFence) {
  const url = fenceUrl(call, status.name);
  return { ...status, links: [link('self', JSON_TYPE, url), link('events', JSON_TYPE, `${url}/events`)] };
}

function lastEventId({ request }: Call): number | undefined {
  const id = request.get('Last-Event-ID');
  if (!id) return undefined;
  if (/^\d{1,15}$/.test(id)) return Number(id);
  throw optionError(`Last-Event-ID must be an event's seq, but got ${show(id)}.`);
}

export const fenceRoutes = [
  route({
    name: 'listFences',
    method: 'get',
    path: '/collections/:name/fences',
    summary: "A collection's fences",
    access: 'read',
    query: schemas.plain,
    answer: { type: JSON_TYPE, schema: z.object({ fences: z.array(fence) }) },
    handle: (call) => json({ fences: call.catalog.fences.list(call.params.name).map((each) => describe(call, each)) }),
  }),
  route({
    name: 'getFence',
    method: 'get',
    path: ONE,
    summary: 'A fence, and how far its webhook has come',
    access: 'read',
    query: schemas.plain,
    answer: { type: JSON_TYPE, schema: fence },
    handle: (call) => json(describe(call, call.catalog.fences.get(call.params.name, call.params.fence))),
  }),
  route({
    name: 'putFence',
    method: 'put',
    path: ONE,
    summary: 'Make a fence or change it, keeping its events',
    access: 'manage',
    query: schemas.object({}),
    body: { schema: schemas.object({ ...options, ...readOnly }), bytes: REQUEST_LIMITS.settingsBytes },
    answer: { type: JSON_TYPE, schema: fence },
    statuses: [200, 201],
    async handle(call) {
      const { catalog, params } = call;
      const { links: _, ...given } = call.body;
      const isNew = await catalog.fences.put(params.name, params.fence, given as unknown as FenceOptions);
      const reply = json(describe(call, catalog.fences.get(params.name, params.fence)));
      return isNew ? { ...reply, status: 201, headers: { Location: fenceUrl(call, params.fence) } } : reply;
    },
  }),
  route({
    name: 'deleteFence',
    method: 'delete',
    path: ONE,
    summary: 'Delete a fence and its events',
    access: 'manage',
    query: schemas.object({}),
    statuses: [204],
    async handle({ catalog, params }) {
      await catalog.fences.remove(params.name, params.fence);
      return { status: 204 };
    },
  }),
  route({
    name: 'fenceEvents',
    method: 'get',
    path: `${ONE}/events`,
    summary: "A fence's events in order, as a page or as a stream that resumes by Last-Event-ID",
    access: 'read',
    query: schemas.object({
      after: whole
        .min(0, 'must be 0 or more')
        .optional()
        .describe('The `seq` of the last event that you have. By default they start with the oldest that is kept.'),
      limit: whole
        .min(1, 'must be at least 1')
        .meta({ default: DEFAULT_LIMIT, maximum: FENCE_LIMITS.pageSize })
        .optional()
        .describe('A larger one counts as the maximum. A stream has none.'),
      ...schemas.format,
    }),
    answer: {
      type: JSON_TYPE,
      schema: z.object({
        events: z.array(event),
        through: z.int().optional().describe('Where grants hid the last events, the `after` to go on from.'),
      }),
    },
    problems: { 410: 'The events after that one are no longer kept.' },
    conditions: ['Last-Event-ID'],
    events: 'Each is named `enter` or `exit`, has its `seq` as its id, and holds the event as a page does.',
    async handle(call) {
      const { catalog, params, query, request } = call;
      const { after, limit } = query;
      if (!wantsStream(request)) {
        const events = await catalog.fences.events(params.name, params.fence, { after, limit });
        return json({ events, through: events.through });
      }
      return streamEvents(call, async function* (signal) {
        const from = { after: lastEventId(call) ?? after, signal };
        let markedAt = Date.now();
        for await (const events of catalog.fences.batches(params.name, params.fence, from)) {
          const batch: ServerEvent[] = events.map((event) => ({
            event: event.type,
            id: String(event.seq),
            data: JSON.stringify(event),
          }));
          if (events.through !== undefined && Date.now() - markedAt >= MARK_MS) {
            batch.push({ id: String(events.through) });
            markedAt = Date.now();
          }
          yield batch;
        }
      });
    },
  }),
];
