// Gets the model for a request that has `uncertainty`, within what its caller may have learned.
import type { Catalog } from '../catalog/catalog.ts';
import type { Collection } from '../collection/collection.ts';
import { Learner, TRUSTED } from '../collection/learner.ts';
import type { Steps } from '../core/steps.ts';
import type { Classify, Estimate, Question } from '../query/question.ts';
import { checkLearnable } from '../query/uncertainty.ts';
import { withNamesChecked } from './property-names.ts';
import { type Call, ClientGone, runFor } from './route.ts';

const publicLearners = new WeakMap<Catalog, Learner>();

function learnerFor({ catalog, limits: { learning, advice } }: Call): Learner {
  if (learning === undefined) return TRUSTED;
  const learner = publicLearners.get(catalog) ?? new Learner(learning, advice);
  publicLearners.set(catalog, learner);
  return learner;
}

export const wantsModel = (question: Question): question is Classify | Estimate =>
  (question.kind === 'classify' || question.kind === 'estimate') && question.uncertainty === true;

function* nothing(): Steps {}

/** Sets the question's `model`. A misspelled name is refused as such, and not for leaving too few places. */
export async function addModel(call: Call, collection: Collection, question: Classify | Estimate): Promise<void> {
  checkLearnable(question);
  await runFor(call, withNamesChecked(collection, question, nothing()));
  question.model = await collection.models.get(question, learnerFor(call), new ClientGone(call.request));
}
