// Gets the model for a request that has `uncertainty`, within what its caller may have learned.
import type { Collection } from '../../collection/collection.ts';
import { type Allowance, Learner, TRUSTED } from '../../collection/learner.ts';
import type { Steps } from '../../core/steps.ts';
import type { Classify, Estimate } from '../../query/question.ts';
import { checkLearnable } from '../../query/uncertainty.ts';
import { type Call, ClientGone, runFor } from '../route.ts';
import { withNamesChecked } from './property-names.ts';

/** By the signal of a catalog, which is the same for all its callers, and then by their limits. */
const learners = new WeakMap<AbortSignal, Map<Allowance, Learner>>();

function learnerFor({ catalog, limits: { learning, advice } }: Call): Learner {
  if (learning === undefined) return TRUSTED;
  const own = learners.get(catalog.closing) ?? new Map<Allowance, Learner>();
  const learner = own.get(learning) ?? new Learner(learning, advice);
  learners.set(catalog.closing, own.set(learning, learner));
  return learner;
}

function* nothing(): Steps {}

/** Sets the question's `model`. A misspelled name is refused as such, and not for leaving too few places. */
export async function addModel(call: Call, collection: Collection, question: Classify | Estimate): Promise<void> {
  checkLearnable(question);
  await runFor(call, withNamesChecked(collection, question, nothing()));
  question.model = await collection.models.get(question, learnerFor(call), new ClientGone(call.request));
}
