// Votes and averages over any property of a collection, for the library's callers.

import { optionError, show } from '../core/errors.ts';
import { msg, option } from '../core/message.ts';
import { runQuery } from '../core/scheduler.ts';
import type { Means, Vote, Votes } from '../learn/tally.ts';
import type { Weighting } from '../learn/weights.ts';
import type { OptionsOf } from '../query/question.ts';
import type { Point } from '../table/geometry.ts';
import { type Collection, checkQuestion, type Hit, hitsOf, type NearestQuery } from './collection.ts';

export interface VoteQuery extends Omit<NearestQuery, 'after'> {
  weights?: Weighting;
}

/** The property that votes: the one named, or else the collection's own. */
export function labelFor({ name, settings }: Collection, label = settings.label): string {
  if (label !== undefined) return label;
  throw optionError(msg`The collection ${show(name)} has no label of its own. Name a property as ${option('label')}.`);
}

export async function classify(
  collection: Collection,
  point: Point,
  query: VoteQuery & Omit<OptionsOf<'classify'>, 'ties'> = {},
): Promise<Vote<string> & { neighbors: Hit[] }> {
  const question = checkQuestion('classify', collection, query);
  question.label = labelFor(collection, query.label);
  const answers = await collection.askAbout(point, question, query);
  return { ...(answers.votes as Votes).at(0, answers.labels), neighbors: hitsOf(answers) };
}

export async function estimate(
  collection: Collection,
  point: Point,
  query: VoteQuery & OptionsOf<'estimate'> & { value: string },
): Promise<{ value: number | null; neighbors: Hit[] }> {
  const question = checkQuestion('estimate', collection, query);
  await runQuery(collection.checkNumbers(query.value), query.signal);
  const answers = await collection.askAbout(point, question, query);
  return { value: (answers.means as Means).at(0), neighbors: hitsOf(answers) };
}
