// Nearest, classify, estimate and summarize, for one point and for a batch.

import { z } from 'zod';
import type { Collection } from '../../collection/collection.ts';
import { sumAround, sumInBox } from '../../collection/summary.ts';
import type { Bytes } from '../../core/bytes.ts';
import { formatCount } from '../../core/counts.ts';
import { InputError, optionError } from '../../core/errors.ts';
import { pick } from '../../core/options.ts';
import type { Steps } from '../../core/steps.ts';
import type { Filter } from '../../filter/filter.ts';
import type { Place } from '../../geo/places.ts';
import { reachOfNearest } from '../../live/watches/reach.ts';
import { type Answers, ask, type Limits, neighborsOf } from '../../query/ask.ts';
import type { Neighbors } from '../../query/neighbors.ts';
import { QUESTION_OPTIONS } from '../../query/options.ts';
import { countOf, hasShapes, type Queries, type Question } from '../../query/question.ts';
import { statisticsOf } from '../../query/summaries.ts';
import { refuseShapes, wantsModel } from '../../query/uncertainty.ts';
import type { Point, Points } from '../../table/geometry.ts';
import type { Segment } from '../../table/segment.ts';
import { type CallerLimits, REQUEST_LIMITS } from '../limits.ts';
import { HttpError } from '../problems.ts';
import { checkLength } from '../request/body.ts';
import { readCursor, writeCursor } from '../request/cursor.ts';
import { everyItem, type Origin, originOf, queriesOf } from '../request/points.ts';
import { type MoreNames, withNamesChecked } from '../request/property-names.ts';
import { askLimits, boxOf, filterOf, namesIn, questionOf } from '../request/question.ts';
import { addModel } from '../request/uncertainty.ts';
import { AnswerWriter, batchBody, oneBody, type ResultWriter, verticesOf } from '../response/answers.ts';
import { link, pageUrl } from '../response/links.ts';
import { GEOJSON_TYPE, JSON_TYPE } from '../response/reply.ts';
import { SummaryWriter } from '../response/summary-writer.ts';
import { type Page, sendPage, WATCH_EVENTS } from '../response/watch.ts';
import { type Call, type Route, route, runFor } from '../route.ts';
import * as schemas from '../schemas.ts';

interface QuestionRoutes {
  kind: Question['kind'];
  summary: string;
  /** Beside the question's: those of both routes, and those of the batch alone. */
  options?: z.ZodRawShape;
  batchOptions?: z.ZodRawShape;
  answer: z.ZodType;
}

type AnyQueries = Queries<Point, Points>;
type Names = string | string[] | undefined;

/** What an answer shows of its neighbors. */
interface Shown {
  neighbors: boolean;
  properties: string[] | undefined;
}

const originInQuery = {
  ...schemas.origin.shape,
  id: z
    .string()
    .optional()
    .meta(schemas.origin.shape.id.meta() ?? {}),
};

/** A search that keeps ties can't tell whether it stopped short of its range, so one for a row more than it found does. */
function* flagMore(answers: Answers, question: Question, queries: AnyQueries, limits: Limits): Steps {
  const { counts, neighbors, segments } = answers;
  const longest = (neighbors?.ranks ?? counts).reduce((most, count) => Math.max(most, count), 0);
  const wider = { ...question, ties: false, k: longest + (question.per === undefined ? 1 : 2) } as Question;
  const found = yield* ask(segments, wider, queries, {}, limits);
  answers.more = Uint8Array.from(counts, (count, query) => +(found.counts[query] > count));
}

function* askWithin(
  segments: readonly Segment[],
  question: Question,
  queries: AnyQueries,
  neighbors: boolean,
  caller: CallerLimits,
): Steps<Answers> {
  const limits = askLimits(caller, question);
  const answers = yield* ask(segments, question, queries, { neighbors, shares: true, more: true }, limits);
  if (question.kind === 'nearest' && question.ties && question.maxDistance !== undefined && question.k < Infinity) {
    yield* flagMore(answers, question, queries, limits);
  }
  return answers;
}

/** Answers a question within the caller's limits, and returns what makes the writer of its results. */
function* answer(
  segments: readonly Segment[],
  question: Question,
  queries: AnyQueries,
  shown: Shown,
  caller: CallerLimits,
): Steps<(bytes: Bytes) => ResultWriter> {
  if (question.model && hasShapes(queries)) refuseShapes();
  if (question.kind === 'summarize') {
    const limits = askLimits(caller, question);
    // Each pair of a point and a group has totals for every property.
    const properties = new Set(statisticsOf(question).map(({ property }) => property)).size;
    limits.pairs = Math.floor(caller.batch.neighbors / Math.max(1, properties));
    const summed = yield* sumAround(segments, question, queries, limits);
    return (bytes) => new SummaryWriter(summed, question, true, bytes);
  }
  const answers = yield* askWithin(segments, question, queries, shown.neighbors, caller);
  const { vertices, advice } = caller;
  if (shown.neighbors && answers.counts.length > 1 && verticesOf(answers) > vertices.answered) {
    const cause = `The answer would hold shapes of more than ${formatCount(vertices.answered)} vertices in all`;
    const cure = 'Split the batch, lower k, or classify with "neighbors": false';
    throw new HttpError(413, `${cause}. ${cure}.${advice}`);
  }
  return (bytes) => new AnswerWriter(answers, bytes, shown, question.per);
}

/** A refusal for size tells the public that the key would help. */
function* withAdvice<Result>(steps: Steps<Result>, advice: string): Steps<Result> {
  try {
    return yield* steps;
  } catch (error) {
    if (error instanceof InputError && error.code === 'too-large') error.text = [error.text, advice];
    throw error;
  }
}

/** Checks the names in a question, and then takes its steps. */
function checked<Result>(call: Call, collection: Collection, question: object, steps: Steps<Result>, more?: MoreNames) {
  const { advice } = call.limits;
  return withNamesChecked(collection, question, advice ? withAdvice(steps, advice) : steps, more);
}

function run<Result>(call: Call, collection: Collection, question: object, steps: Steps<Result>, more?: MoreNames) {
  return runFor(call, checked(call, collection, question, steps, more));
}

/** The rank and the distance of a page's last neighbor. */
function endOfPage({ neighbors, segments }: Answers, count: number) {
  const { starts, sources, rows, distances } = neighbors as Neighbors;
  const last = starts[0] + count - 1;
  return { rank: segments[sources[last]].table.rank(rows[last]), distance: distances[last] };
}

/** A page has `k` neighbors and their ties or, with `within`, as many as a page may. */
function* pageOf(
  segments: readonly Segment[],
  question: Question & { kind: 'nearest' },
  origin: Origin,
  limits: Limits,
) {
  const hasTies = question.ties === true && question.k < Infinity;
  const k = Math.min(question.k, REQUEST_LIMITS.pageSize);
  // One more than a page tells whether there is a next.
  question.k = hasTies ? k : k + 1;
  question.ties = hasTies;
  const answers = yield* ask(segments, question, origin, undefined, hasTies ? limits : undefined);
  const [found] = answers.counts;
  if (!hasTies || found < k) return { answers, count: Math.min(found, k), hasNext: found > k };
  const next = yield* ask(segments, { ...question, k: 1, ties: false, after: endOfPage(answers, found) }, origin);
  return { answers, count: found, hasNext: next.counts[0] > 0 };
}

const nearestQuery = schemas.object({
  ...originInQuery,
  ...schemas.asking('nearest'),
  ...schemas.showing,
  cursor: schemas.cursor,
  ...schemas.format,
});

function* findNearest(call: Call<z.output<typeof nearestQuery>>): Steps<Page> {
  const { query, limits } = call;
  const collection = call.catalog.get(call.params.name);
  const question = questionOf('nearest', collection, query);
  if (question.per !== undefined && query.cursor !== undefined) {
    throw optionError('With per, the answer comes whole and has no pages. Leave out the cursor.', 'cursor');
  }
  const item = query.id === undefined ? undefined : collection.find(query.id);
  // A cursor has no room for a shape, so the pages around one follow it as it is at the time.
  const isShape = item !== undefined && item.table.vertices(item.row) > 0;
  const canMove = query.id !== undefined && collection.geometry.dimensions === undefined && !isShape;
  const from = query.cursor === undefined ? undefined : readCursor(query.cursor, canMove ? 4 : 2);
  const pinned = from && canMove ? { lat: from[2], lon: from[3] } : undefined;
  const origin = originOf(collection, query, { limits, filter: question.filter }, pinned);
  const shown = { neighbors: true, properties: namesIn(query.properties, 'properties') };
  const names = { shown: shown.properties, readsItems: true };
  const { segments } = collection;
  const { k, per } = question;
  let answers: Answers;
  let links = '';
  if (per !== undefined) {
    const asking = askWithin(segments, question, origin, true, limits);
    answers = yield* checked(call, collection, question, asking, names);
  } else {
    question.after = from && { rank: from[0], distance: from[1] };
    const paging = pageOf(segments, question, origin, askLimits(limits, question));
    const page = yield* checked(call, collection, question, paging, names);
    answers = page.answers;
    if (page.hasNext) {
      const { rank, distance } = endOfPage(answers, page.count);
      const end = [rank, distance];
      if (canMove) end.push((origin.point as Place).lat, (origin.point as Place).lon);
      links = JSON.stringify(link('next', GEOJSON_TYPE, pageUrl(call, writeCursor(end))));
    }
    answers.counts[0] = page.count;
    question.k = Math.min(k, REQUEST_LIMITS.pageSize);
  }
  const writerOf = (bytes: Bytes) => new AnswerWriter(answers, bytes, shown, per);
  return {
    body: oneBody(writerOf, `,"links":[${links}]`),
    parts() {
      const rows = neighborsOf(answers, 0);
      return {
        collection,
        rows,
        centre: item,
        reach: () => reachOfNearest({ segments, question, origin }, rows),
        writeFeature: (at, bytes) => writerOf(bytes).feature(0, at),
      };
    },
  };
}

const nearestPage = route({
  name: 'nearest',
  method: 'get',
  path: '/collections/:name/nearest',
  summary: 'The nearest items, a page at a time',
  access: 'read',
  query: nearestQuery,
  answer: { type: GEOJSON_TYPE, schema: schemas.page },
  events: WATCH_EVENTS,
  handle: (call) => sendPage(call, findNearest),
});

/** A summary with no point: of a box, or of the whole collection. */
async function summarizeBox(call: Call, collection: Collection, given: { bbox?: number[] }) {
  const declared = QUESTION_OPTIONS.summarize;
  const question = { ...pick<typeof declared, Filter>(declared, given), filter: filterOf(collection, given as object) };
  const summing = sumInBox(collection.segments, question, boxOf(given.bbox), call.limits.range.groups);
  const summed = await run(call, collection, question, summing);
  return { body: oneBody((bytes) => new SummaryWriter(summed, question, false, bytes)) };
}

const boxBesidePoint = () =>
  optionError('bbox takes the place of a point. For both, put S_INTERSECTS(geometry, BBOX(…)) in the filter.', 'bbox');

function forOne({ kind, summary, options, answer: schema }: QuestionRoutes): Route {
  return route({
    name: kind,
    method: 'get',
    path: `/collections/:name/${kind}`,
    summary,
    access: 'read',
    query: schemas.object({ ...originInQuery, ...schemas.asking(kind), ...options, ...schemas.format }),
    answer: { type: JSON_TYPE, schema },
    async handle(call) {
      const { limits } = call;
      const query: typeof call.query & { bbox?: number[]; properties?: Names } = call.query;
      const collection = call.catalog.get(call.params.name);
      const hasPoint = (query.lat ?? query.lon ?? query.vector ?? query.id) !== undefined;
      if (kind === 'summarize' && !hasPoint) return summarizeBox(call, collection, query);
      if (query.bbox) throw boxBesidePoint();
      const question = questionOf(kind, collection, query);
      const origin = originOf(collection, query, { limits, filter: question.filter });
      const shown = { neighbors: true, properties: namesIn(query.properties, 'properties') };
      const names = { shown: shown.properties, readsItems: true };
      if (wantsModel(question)) {
        if (hasShapes(origin)) refuseShapes();
        await addModel(call, collection, question);
      }
      const asking = answer(collection.segments, question, origin, shown, limits);
      return { body: oneBody(await run(call, collection, question, asking, names)) };
    },
  });
}

interface BatchBody {
  points?: unknown[];
  self?: boolean;
  neighbors?: boolean;
  properties?: Names;
  bbox?: number[];
}

function forMany({ kind, summary, options, batchOptions, answer: schema }: QuestionRoutes): Route {
  const batchOf = (points: z.ZodType) =>
    schemas.object({
      points: points.optional(),
      ...schemas.self,
      ...schemas.asking(kind),
      ...options,
      ...batchOptions,
    });
  const notAList = 'must be a list of points';
  const results = z.object({ results: z.array(z.intersection(schema, schemas.ownId)) });
  return route({
    name: `${kind}Batch`,
    method: 'post',
    path: `/collections/:name/${kind}`,
    summary: `${summary}, for many points`,
    access: 'read',
    query: schemas.object({ ...(kind === 'summarize' ? {} : schemas.showing), ...schemas.format }),
    body: {
      schema: batchOf(z.custom(Array.isArray, notAList)),
      whole: batchOf(z.array(schemas.batchPoint, notAList)),
      bytes: REQUEST_LIMITS.bulkBytes,
    },
    answer: { type: JSON_TYPE, schema: kind === 'summarize' ? z.union([results, schema]) : results },
    async handle(call) {
      const { limits } = call;
      const { batch, advice } = limits;
      const collection = call.catalog.get(call.params.name);
      const body = call.body as BatchBody;
      const { points, self, neighbors = true, properties = (call.query as BatchBody).properties } = body;
      if (kind === 'summarize' && !points && !self) return summarizeBox(call, collection, body);
      if (body.bbox) throw boxBesidePoint();
      if (!points && !self) throw optionError('The member points is required, or else "self": true.', 'points');
      if (points && self) throw optionError('self takes the place of points. Give one of them.', 'self');
      if (points) checkLength(points, batch.points, advice);
      const question = questionOf(kind, collection, body);
      const count = points?.length ?? collection.size;
      if (self && count > batch.points) {
        const cause = `self asks about all ${formatCount(count)} items, but a batch holds at most ${formatCount(batch.points)}`;
        throw new HttpError(413, `${cause}. Send their ids as points, in several.${advice}`);
      }
      if (question.k < Infinity && count * question.k > batch.neighbors) {
        const cause = `points × k is ${count * question.k}, but at most ${batch.neighbors}`;
        throw new HttpError(413, `${cause}. Split the batch.${advice}`);
      }
      const shown = { neighbors, properties: namesIn(properties, 'properties') };
      if (wantsModel(question)) await addModel(call, collection, question);
      function* asking() {
        const { segments } = collection;
        const asker = { limits, filter: question.filter };
        const own = points ? undefined : yield* everyItem(collection, segments, asker);
        const queries = own?.queries ?? (yield* queriesOf(collection, points as unknown[], asker));
        const writerOf = yield* answer(own ? segments : collection.segments, question, queries, shown, limits);
        return batchBody(writerOf, countOf(queries), own?.rows);
      }
      const readsItems = !points?.some((point) => typeof point === 'object' && point && 'properties' in point);
      return { body: await run(call, collection, question, asking(), { shown: shown.properties, readsItems }) };
    },
  });
}

const others: QuestionRoutes[] = [
  {
    kind: 'classify',
    summary: 'The label that the nearest items vote for',
    options: schemas.showing,
    batchOptions: schemas.brevity,
    answer: schemas.votes,
  },
  {
    kind: 'estimate',
    summary: "The average of the nearest items' values",
    options: schemas.showing,
    batchOptions: schemas.brevity,
    answer: schemas.averages,
  },
  {
    kind: 'summarize',
    summary: 'Counts and statistics of the items around a point or in a box',
    options: { bbox: schemas.bbox },
    answer: schemas.summary,
  },
];

export const searchRoutes = [
  nearestPage,
  forMany({ kind: 'nearest', summary: 'The nearest items', options: schemas.showing, answer: schemas.page }),
  ...others.flatMap((description) => [forOne(description), forMany(description)]),
];
