// An uploaded file of queries is read and written by the worker, and answered by the server from its own tables. The
// worker sends the points of one piece at a time, and waits for their answers.
import type { Collection } from '../../collection/collection.ts';
import { InputError, show } from '../../core/errors.ts';
import type { Steps } from '../../core/steps.ts';
import type { JobAnswers } from '../../jobs/answers.ts';
import { labelCaseNote } from '../../jobs/label-case.ts';
import { answerBatch, type PlaceSearch, type QueryBatch, swapBeside } from '../../jobs/places.ts';
import { type Showing, toAsked, toJobQuestion } from '../../jobs/question.ts';
import { kindsOf } from '../../jobs/shapes.ts';
import { ask, type Limits, prepare } from '../../query/ask.ts';
import { countLabels } from '../../query/label-counts.ts';
import type { Classify, Estimate } from '../../query/question.ts';
import { propertyFor } from '../../query/targets.ts';
import type { Points } from '../../table/geometry.ts';
import { PlaceGeometry } from '../../table/places.ts';

export type SearchRequest = { swap: Points } | { kinds: true } | QueryBatch;

/** More labels than this are not compared with each other. */
const MOST_COMPARED = 10_000;

/** The server's side: the question for the worker, what answers each search, all from one moment, and any note on the labels. */
export function* serveSearches(
  collection: Collection,
  question: Classify | Estimate,
  showing: Showing,
  limits: Limits,
) {
  const { segments } = collection;
  const filter = question.filter?.fixed;
  const widest = { ...question, k: 1, maxDistance: undefined, per: undefined, filter };
  const anywhere = yield* ask(segments, widest, { point: { lat: 0, lon: 0 } });
  if (anywhere.counts[0] === 0) {
    throw new InputError(
      `No item of ${show(collection.name)}${filter ? ' that passes the filter' : ''} has a ` +
        `${question.kind === 'classify' ? 'label' : 'number'} in ${show(propertyFor(question))}. Name another property.`,
    );
  }
  const labels: string[] = [];
  for (const counts of question.kind === 'classify' ? yield* countLabels(segments, question.label, filter) : []) {
    for (const [label] of counts) if (label !== null && labels.push(label) > MOST_COMPARED) break;
  }
  const job = yield* toJobQuestion(segments, question, showing, limits.groups);
  const answerer = yield* prepare(segments, toAsked(job), limits);
  let labelsSent = 0;
  function* respond(search: SearchRequest): Steps<unknown> {
    if ('kinds' in search) return yield* kindsOf(segments, question);
    if ('swap' in search) return swapBeside(segments[0].table, search.swap);
    const answers = yield* answerBatch(answerer, job, search);
    if (answers === undefined) return undefined;
    const { counts, nearest, more, votes, means, uncertainty, labels } = answers;
    const news = labels.slice(labelsSent);
    labelsSent = labels.length;
    const ballots = votes && {
      winners: votes.winners,
      confidences: votes.confidences,
      ties: votes.ties,
      shares: votes.shares,
      shareStarts: votes.shareStarts,
    };
    return {
      counts,
      nearest,
      more,
      votes: ballots,
      means: means && { values: means.values },
      uncertainty,
      labels: news,
    } satisfies JobAnswers;
  }
  return { question: job, respond, note: labelCaseNote(labels) };
}

/** The worker's side. `sendSearch` sends one search and gives the reply. */
export function remotePlaces(sendSearch: <Reply>(search: SearchRequest) => Promise<Reply>): PlaceSearch {
  const labels: string[] = [];
  return {
    round: new PlaceGeometry().round,
    kinds: () => sendSearch({ kinds: true }),
    findSwap: (points) => sendSearch({ swap: points }),
    async answer(batch) {
      const answers = await sendSearch<JobAnswers | undefined>(batch);
      if (answers === undefined) return undefined;
      for (const label of answers.labels) labels.push(label);
      return { ...answers, labels };
    },
  };
}
