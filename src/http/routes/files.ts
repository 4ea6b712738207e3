// A file as the body: previewed, made into a collection, or given back with an answer in each row.

import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { deserialize } from 'node:v8';
import { z } from 'zod';
import { checkRowNumbers, settingsToWrite } from '../../collection/file-update.ts';
import { InputError, show, throwIn } from '../../core/errors.ts';
import { checkMemory } from '../../core/memory.ts';
import { type Declarations, pick } from '../../core/options.ts';
import { runToEnd } from '../../core/scheduler.ts';
import { READ_OPTIONS, WRITE_OPTIONS } from '../../io/options.ts';
import { JOB_OPTIONS } from '../../jobs/options.ts';
import { refuseShapes, wantsModel } from '../../query/uncertainty.ts';
import { countVertices } from '../../shape/geometry.ts';
import { tableOf } from '../../table/transfer.ts';
import { schemasOf } from '../option-schemas.ts';
import { checkVertices } from '../request/points.ts';
import { withNamesChecked } from '../request/property-names.ts';
import { askLimits, questionOf } from '../request/question.ts';
import { addModel } from '../request/uncertainty.ts';
import { collectionUrl } from '../response/links.ts';
import { GEOJSON_TYPE, JSON_TYPE, json } from '../response/reply.ts';
import { type Call, route, runFor } from '../route.ts';
import * as schemas from '../schemas.ts';
import { cancellable, cancelUpload } from '../uploads/cancel.ts';
import { type SearchRequest, serveSearches } from '../uploads/remote.ts';
import type { Results } from '../uploads/tasks.ts';
import { FILE_TYPE, type Upload, withUpload } from '../uploads/upload.ts';
import { uploadWording } from '../wording.ts';
import { describe } from './collections.ts';

const TYPES = {
  csv: 'text/csv; charset=utf-8',
  tsv: 'text/tab-separated-values; charset=utf-8',
  json: JSON_TYPE,
  ndjson: 'application/x-ndjson',
  geojson: GEOJSON_TYPE,
  parquet: 'application/vnd.apache.parquet',
  xlsx: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
};
const FORMATS = Object.keys(TYPES) as (keyof typeof TYPES)[];
/** Proxies commonly allow 4 kB for all of an answer's headers. */
const REPORT_CHARS = 2000;

const aboutUpload = {
  filename: z.string().max(255, 'must be at most 255 characters').optional().describe('For messages and the download.'),
  optionNames: z
    .string()
    .optional()
    .describe("A form's own words for messages to use, as a query string such as `latColumn=Latitude`."),
};
type AboutUpload = z.output<z.ZodObject<typeof aboutUpload>>;

const collecting = {
  ...READ_OPTIONS,
  label: {
    type: 'column',
    help: 'the column that votes. By default the label stays, and a new collection takes the first whose values repeat enough',
  },
  unlabeled: { type: 'switch', help: 'leave the collection with no label' },
  replace: { type: 'switch', help: 'go ahead even if the ids are row numbers, and pass to other places' },
} as const satisfies Declarations;

const previewing = {
  ...READ_OPTIONS,
  label: { type: 'column', help: 'the column that would vote, by default the first whose values repeat enough' },
} as const satisfies Declarations;

const uploadName = z.string().min(1, 'must not be empty').max(100, 'must be at most 100 characters');

const { id: _, ...readingQueries } = READ_OPTIONS;
const answering = {
  ...readingQueries,
  ...WRITE_OPTIONS,
  format: { type: FORMATS, help: 'the format of the answers', default: 'csv' },
} as const satisfies Declarations;

/** The name is only ever shown. Folders, and characters that move or reverse text, are no part of it. */
const nameOf = ({ filename = '' }: AboutUpload) =>
  filename.replace(/^.*[/\\]/s, '').replace(/[\p{Cc}\p{Bidi_Control}]/gu, '') || 'upload';

function reportHeader(report: Results['answer']): string {
  const header = encodeURIComponent(JSON.stringify(report));
  return header.length <= REPORT_CHARS ? header : reportHeader({ ...report, notes: report.notes.slice(0, -1) });
}

async function answerFile(call: Call<AboutUpload>, kind: 'classify' | 'estimate') {
  const { catalog, params, query, response } = call;
  const { format, raw } = pick(answering, query) as { format: keyof typeof TYPES; raw?: boolean };
  const collection = catalog.get(params.name);
  collection.geometry.asPlaces(show(params.name), 'Send them as a batch, or use the nearmost command');
  const asked = questionOf(kind, collection, query);
  const name = nameOf(query);
  return withUpload(call, name, async ({ run, output, signal }) => {
    const showing = { ...pick(JOB_OPTIONS[kind], query), hasDefaultK: (query as { k?: number }).k === undefined };
    if (wantsModel(asked)) await addModel(call, collection, asked);
    const serving = serveSearches(collection, asked, showing, askLimits(call.limits, asked));
    const { question, respond, note } = await runFor(call, withNamesChecked(collection, asked, serving));
    // A file comes in pieces, so it is each of its shapes that must keep to the limit.
    function* respondWithin(search: SearchRequest) {
      const shapes = 'points' in search && 'shapes' in search.points ? search.points.shapes : undefined;
      if (asked.model && shapes?.size) refuseShapes();
      for (const shape of shapes?.values() ?? []) checkVertices(countVertices(shape), call.limits);
      return yield* respond(search);
    }
    const task = {
      kind: 'answer',
      // Here the metric belongs to the question.
      reading: { ...pick(READ_OPTIONS, query), metric: undefined },
      optionNames: query.optionNames,
      question,
      format,
      raw,
    } as const;
    const report = await run(task, (search) => runFor(call, respondWithin(search)));
    if (note) report.notes.push(note);
    const stem = name.replace(/(\.\w+)?(\.gz)?$/i, '');
    response.attachment(`${stem}-${question.kind === 'classify' ? 'labeled' : 'estimated'}.${format}`);
    response.setHeader('Content-Type', TYPES[format]);
    response.setHeader('Content-Length', (await stat(output)).size);
    response.setHeader('Nearmost-Report', reportHeader(report));
    await pipeline(createReadStream(output), response, { signal });
    return undefined;
  });
}

/** The worker words its own refusals. This does so for the server's. */
const inFormWords = <Result>({ query }: Call<AboutUpload>, work: Promise<Result>) =>
  query.optionNames === undefined ? work : work.catch((error) => throwIn(uploadWording(query.optionNames), error));

const report = z.looseObject({});
const parameters = z.record(z.string(), z.string());
const preview = z.object({
  report,
  label: z.string().optional(),
  sample: z.looseObject({}).describe('A FeatureCollection of about 5,000 of the rows at most, with shapes thinned.'),
  columns: z.array(z.string()),
  sheets: z.array(z.string()).optional().describe('The values that `sheet` can take, if there are several.'),
  taken: parameters.describe('The parameters that name the sheet and the coordinates that were read.'),
  swapped: parameters.optional().describe('The parameters that read the coordinates the other way round.'),
});
const [csv, ...otherTypes] = Object.values(TYPES).map((type) => type.split(';')[0]);
const forAnswers = {
  method: 'post',
  access: 'read',
  upload: FILE_TYPE,
  answer: { type: csv, otherTypes, headers: ['Nearmost-Report'] },
} as const;

export const fileRoutes = [
  route({
    name: 'previewFile',
    method: 'post',
    path: '/preview',
    summary: 'How a file is read, with a sample of its places. Nothing is stored',
    access: 'read',
    query: schemas.object({ ...aboutUpload, ...schemasOf('upload', previewing) }),
    upload: FILE_TYPE,
    answer: { type: JSON_TYPE, schema: preview },
    handle(call) {
      const { label, ...reading } = pick(previewing, call.query);
      const task = {
        kind: 'preview',
        reading,
        optionNames: call.query.optionNames,
        label,
        mayGuessLabel: true,
      } as const;
      return withUpload(call, nameOf(call.query), async ({ run }) => json(await run(task)));
    },
  }),
  route({
    name: 'putFile',
    method: 'put',
    path: '/collections/:name/file',
    summary: 'Create or replace a collection from a file',
    access: 'manage',
    query: schemas.object({
      ...aboutUpload,
      ...schemasOf('upload', collecting),
      ...schemas.previewing,
      upload: uploadName.optional().describe('A name of your choice, by which this upload can be cancelled.'),
    }),
    upload: FILE_TYPE,
    answer: {
      type: JSON_TYPE,
      schema: z.union([z.object({ collection: schemas.collection, report }), schemas.difference.extend({ report })]),
    },
    statuses: [200, 201],
    problems: {
      409: 'The upload was cancelled, or another has its name.',
      412: 'With `If-None-Match: *`, the collection exists already.',
    },
    conditions: ['If-None-Match'],
    async handle(call) {
      const { catalog, query, request } = call;
      const { label: column, unlabeled, replace, ...reading } = pick(collecting, query);
      if (unlabeled && column !== undefined) throw new InputError('Give label or unlabeled, not both.');
      const { name } = call.params;
      const { 'if-match': match, 'if-none-match': noneMatch } = request.headers;
      if (match !== undefined || (noneMatch ?? '*') !== '*') {
        throw new InputError('A collection has no ETag, so the only condition is If-None-Match: *.');
      }
      const mustBeNew = noneMatch === '*';
      catalog.checkBatch(name, { mustBeNew });
      const { signal, commit } = cancellable(call, query.upload);
      async function store(upload: Upload) {
        const current = catalog.find(name);
        const currentLabel = unlabeled ? undefined : current?.settings.label;
        const labels = {
          label: column,
          currentLabel,
          mayGuessLabel: !unlabeled && currentLabel === undefined && !current?.size,
        };
        const { label, time, hasIds, isOrdered, report } = await upload.run({
          kind: 'collect',
          reading,
          optionNames: query.optionNames,
          ...labels,
        });
        checkMemory('this file, so nothing was written', { arrays: (await stat(upload.output)).size });
        const table = await tableOf(deserialize(await readFile(upload.output)));
        if (!hasIds && !mustBeNew && !replace) await checkRowNumbers(table, catalog.find(name));
        const isNew = catalog.find(name) === undefined;
        const create = unlabeled ? { ...(time && { time }), label: undefined } : settingsToWrite({ label, time });
        const options = { create, mustBeNew, isOrdered };
        if (query.dryRun)
          return json({ dryRun: true, ...(await catalog.previewReplace(name, table, options)), report });
        upload.signal.throwIfAborted();
        commit();
        await catalog.writeBatch('replace', name, table, options);
        const reply = json({ collection: await runToEnd(describe(call, catalog.get(name))), report });
        return isNew ? { ...reply, status: 201, headers: { Location: collectionUrl(call, name) } } : reply;
      }
      return withUpload(call, nameOf(query), store, signal);
    },
  }),
  route({
    name: 'cancelFile',
    method: 'delete',
    path: '/collections/:name/uploads/:upload',
    summary: 'Cancel the upload of a file, unless it is already being written',
    access: 'manage',
    query: schemas.object({}),
    answer: { type: JSON_TYPE, schema: z.object({ cancelled: z.boolean() }) },
    handle: (call) => json({ cancelled: cancelUpload(call, call.params.upload) }),
  }),
  route({
    ...forAnswers,
    name: 'classifyFile',
    path: '/collections/:name/classify/file',
    summary: 'A file of locations, given back with a label in each row',
    query: schemas.object({
      ...schemas.asking('classify', 'upload'),
      ...schemasOf('upload', JOB_OPTIONS.classify),
      ...aboutUpload,
      ...schemasOf('upload', answering),
    }),
    handle: (call) => inFormWords(call, answerFile(call, 'classify')),
  }),
  route({
    ...forAnswers,
    name: 'estimateFile',
    path: '/collections/:name/estimate/file',
    summary: 'A file of locations, given back with an average in each row',
    query: schemas.object({
      ...schemas.asking('estimate', 'upload'),
      ...schemasOf('upload', JOB_OPTIONS.estimate),
      ...aboutUpload,
      ...schemasOf('upload', answering),
    }),
    handle: (call) => inFormWords(call, answerFile(call, 'estimate')),
  }),
];
