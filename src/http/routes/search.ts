// Nearest, classify and estimate, for one point and for a batch.

import { z } from 'zod';
import type { Collection } from '../../collection/collection.ts';
import { labelFor } from '../../collection/voting.ts';
import { formatCount } from '../../core/counts.ts';
import type { Steps } from '../../core/steps.ts';
import { parseFilter } from '../../filter/parse.ts';
import type { Place } from '../../geo/places.ts';
import { ask } from '../../query/ask.ts';
import type { Neighbors } from '../../query/neighbors.ts';
import { type Classify, type Question, toQuestion } from '../../query/question.ts';
import { AnswerWriter, batchBody, verticesOf } from '../answers.ts';
import { checkLength } from '../body.ts';
import { readCursor, writeCursor } from '../cursor.ts';
import { REQUEST_LIMITS } from '../limits.ts';
import { link, pageUrl } from '../links.ts';
import { originOf, queriesOf } from '../points.ts';
import { HttpError } from '../problems.ts';
import { withNamesChecked } from '../property-names.ts';
import { GEOJSON_TYPE, JSON_TYPE } from '../reply.ts';
import { type Route, route, runFor } from '../route.ts';
import * as schemas from '../schemas.ts';

interface QuestionRoutes {
  kind: Question['kind'];
  summary: string;
  batchOptions?: z.ZodRawShape;
  answer: z.ZodType;
}

const originInQuery = {
  ...schemas.origin.shape,
  id: z
    .string()
    .optional()
    .meta(schemas.origin.shape.id.meta() ?? {}),
};

/** The question of a checked query or body. */
export function questionOf<Kind extends Question['kind']>(kind: Kind, collection: Collection, given: object) {
  const question = toQuestion(kind, given, collection.segments);
  const { filter, label } = given as { filter?: string; label?: string };
  if (filter !== undefined) question.filter = parseFilter(filter);
  if (question.kind === 'classify') (question as Classify).label = labelFor(collection, label);
  return question;
}

const nearestPage = route({
  name: 'nearest',
  method: 'get',
  path: '/collections/:name/nearest',
  summary: 'The nearest items, a page at a time',
  access: 'read',
  query: schemas.object({ ...originInQuery, ...schemas.asking('nearest'), cursor: schemas.cursor, ...schemas.format }),
  answer: { type: GEOJSON_TYPE, schema: schemas.page },
  async handle(call) {
    const { query } = call;
    const collection = call.catalog.get(call.params.name);
    const item = query.id === undefined ? undefined : collection.find(query.id);
    // A cursor has no room for a shape, so the pages around one follow it as it is at the time.
    const isShape = item !== undefined && item.table.vertices(item.row) > 0;
    const canMove = query.id !== undefined && collection.geometry.dimensions === undefined && !isShape;
    const from = query.cursor === undefined ? undefined : readCursor(query.cursor, canMove ? 4 : 2);
    const origin = originOf(
      collection,
      query,
      call.limits,
      from && canMove ? { lat: from[2], lon: from[3] } : undefined,
    );
    const question = questionOf('nearest', collection, query);
    // One more than a page tells whether there is a next.
    const k = question.k++;
    question.after = from && { rank: from[0], distance: from[1] };
    const answers = await runFor(
      call,
      withNamesChecked(collection, question, ask(collection.segments, question, origin)),
    );
    const count = Math.min(answers.counts[0], k);
    let links = '';
    if (answers.counts[0] > k) {
      const { starts, sources, rows, distances } = answers.neighbors as Neighbors;
      const last = starts[0] + k - 1;
      const end = [answers.segments[sources[last]].table.rank(rows[last]), distances[last]];
      if (canMove) end.push((origin.point as Place).lat, (origin.point as Place).lon);
      links = JSON.stringify(link('next', GEOJSON_TYPE, pageUrl(call, writeCursor(end))));
    }
    return { body: (bytes) => new AnswerWriter(answers, bytes).page(0, count, `,"links":[${links}]`) };
  },
});

function forOne({ kind, summary, answer }: QuestionRoutes): Route {
  return route({
    name: kind,
    method: 'get',
    path: `/collections/:name/${kind}`,
    summary,
    access: 'read',
    query: schemas.object({ ...originInQuery, ...schemas.asking(kind), ...schemas.format }),
    answer: { type: JSON_TYPE, schema: answer },
    async handle(call) {
      const collection = call.catalog.get(call.params.name);
      const origin = originOf(collection, call.query, call.limits);
      const question = questionOf(kind, collection, call.query);
      const asking = ask(collection.segments, question, origin, { neighbors: true, shares: true });
      const answers = await runFor(call, withNamesChecked(collection, question, asking));
      return { body: (bytes) => new AnswerWriter(answers, bytes).result(0, true) as Steps };
    },
  });
}

function forMany({ kind, summary, batchOptions, answer }: QuestionRoutes): Route {
  const batchOf = (points: z.ZodType) => schemas.object({ points, ...schemas.asking(kind), ...batchOptions });
  const notAList = 'must be a list of points';
  return route({
    name: `${kind}Batch`,
    method: 'post',
    path: `/collections/:name/${kind}`,
    summary: `${summary}, for many points`,
    access: 'read',
    query: schemas.plain,
    body: {
      schema: batchOf(z.custom(Array.isArray, notAList)),
      whole: batchOf(z.array(schemas.batchPoint, notAList)),
      bytes: REQUEST_LIMITS.bulkBytes,
    },
    answer: { type: JSON_TYPE, schema: z.object({ results: z.array(answer) }) },
    async handle(call) {
      const collection = call.catalog.get(call.params.name);
      const { points, neighbors = true, ...given } = call.body as { points: unknown[]; neighbors?: boolean };
      const { batch, vertices, advice } = call.limits;
      checkLength(points, batch.points, advice);
      const question = questionOf(kind, collection, given);
      if (points.length * question.k > batch.neighbors) {
        const cause = `points × k is ${points.length * question.k}, but at most ${batch.neighbors}`;
        throw new HttpError(413, `${cause}. Split the batch.${advice}`);
      }
      function* asking() {
        const queries = yield* queriesOf(collection, points, call.limits, question.filter?.vertices);
        return yield* ask(collection.segments, question, queries, { neighbors, shares: true });
      }
      const answers = await runFor(call, withNamesChecked(collection, question, asking()));
      if (neighbors && verticesOf(answers) > vertices.answered) {
        const cause = `The answer would hold shapes of more than ${formatCount(vertices.answered)} vertices in all`;
        const cure = 'Split the batch, lower k, or classify with "neighbors": false';
        throw new HttpError(413, `${cause}. ${cure}.${advice}`);
      }
      return { body: batchBody(answers, neighbors) };
    },
  });
}

const votes: QuestionRoutes[] = [
  {
    kind: 'classify',
    summary: 'The label that the nearest items vote for',
    batchOptions: schemas.brevity,
    answer: schemas.vote,
  },
  {
    kind: 'estimate',
    summary: "The average of the nearest items' values",
    batchOptions: schemas.brevity,
    answer: schemas.average,
  },
];

export const searchRoutes = [
  nearestPage,
  forMany({ kind: 'nearest', summary: 'The nearest items', answer: schemas.page }),
  ...votes.flatMap((description) => [forOne(description), forMany(description)]),
];
