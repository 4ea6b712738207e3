// Votes and averages over any property of a collection, for the library's callers.

import { optionError, show } from '../core/errors.ts';
import { msg, option } from '../core/message.ts';
import { runQuery } from '../core/scheduler.ts';
import type { Means, Vote, Votes } from '../learn/tally.ts';
import { uncertaintyAt } from '../learn/uncertainty/uncertainty.ts';
import type { Weighting } from '../learn/weights.ts';
import { type Classify, type Estimate, hasShapes, type OptionsOf } from '../query/question.ts';
import { checkLearnable, refuseShapes } from '../query/uncertainty.ts';
import type { Point } from '../table/geometry.ts';
import { type Collection, checkQuestion, type Hit, hitsOf, type NearestQuery } from './collection.ts';
import { TRUSTED } from './learner.ts';

export interface VoteQuery extends Omit<NearestQuery, 'after' | 'ties' | 'per'> {
  weights?: Weighting;
}

/** The property that votes: the one named, or else the collection's own. */
export function labelFor({ name, settings }: Collection, label = settings.label): string {
  if (label !== undefined) return label;
  throw optionError(msg`The collection ${show(name)} has no label of its own. Name a property as ${option('label')}.`);
}

type ClassifyQuery = VoteQuery & Omit<OptionsOf<'classify'>, 'ties'>;
type EstimateQuery = VoteQuery & OptionsOf<'estimate'> & { value: string };
type Classified = Vote<string> & {
  /** With `uncertainty`: the chance that the label is right. Null where there is no label. */
  probability?: number | null;
  neighbors: Hit[];
};
interface Estimated {
  value: number | null;
  /** With `uncertainty`: a range that holds nine in ten true values. Null where there is no estimate. */
  low?: number | null;
  high?: number | null;
  neighbors: Hit[];
}
type Whole = { per?: undefined };
type Per = { per: string };

/** The answer for each value of `per`, among the items that pass the filter. */
export interface Grouped<Answer> {
  groups: (Answer & { value: string })[];
}

async function modelFor(collection: Collection, point: Point, question: Classify | Estimate, query: VoteQuery) {
  checkLearnable(question);
  if (hasShapes(collection.queryAt(point, query))) refuseShapes();
  return collection.models.get(question, TRUSTED, query.signal);
}

export function classify(
  collection: Collection,
  point: Point,
  query: ClassifyQuery & Per,
): Promise<Grouped<Classified>>;
export function classify(collection: Collection, point: Point, query?: ClassifyQuery & Whole): Promise<Classified>;
export async function classify(collection: Collection, point: Point, query: ClassifyQuery = {}): Promise<object> {
  const question = checkQuestion('classify', collection, query);
  question.label = labelFor(collection, query.label);
  if (question.uncertainty) question.model = await modelFor(collection, point, question, query);
  const answers = await collection.askAbout(point, question, query);
  const voteAt = (at: number) => ({
    ...(answers.votes as Votes).at(at, answers.labels),
    ...(answers.uncertainty && uncertaintyAt(answers.uncertainty, at)),
    neighbors: hitsOf(answers, at),
  });
  return answers.groups ? { groups: answers.groups.map((value, at) => ({ value, ...voteAt(at) })) } : voteAt(0);
}

/** In a group, `value` is the group's own, and the average is `estimate`. */
export function estimate(
  collection: Collection,
  point: Point,
  query: EstimateQuery & Per,
): Promise<Grouped<{ estimate: number | null; neighbors: Hit[] }>>;
export function estimate(collection: Collection, point: Point, query: EstimateQuery & Whole): Promise<Estimated>;
export async function estimate(collection: Collection, point: Point, query: EstimateQuery): Promise<object> {
  const question = checkQuestion('estimate', collection, query);
  await runQuery(collection.checkNumbers(query.value), query.signal);
  if (question.uncertainty) question.model = await modelFor(collection, point, question, query);
  const answers = await collection.askAbout(point, question, query);
  const means = answers.means as Means;
  const range = answers.uncertainty && uncertaintyAt(answers.uncertainty, 0);
  if (answers.groups === undefined) return { value: means.at(0), ...range, neighbors: hitsOf(answers) };
  return {
    groups: answers.groups.map((value, at) => ({ value, estimate: means.at(at), neighbors: hitsOf(answers, at) })),
  };
}
