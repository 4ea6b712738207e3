// Votes and averages over any property of a collection. Items that lack it don't use up k.

import { type Vote, vote } from '../learn/classifier.ts';
import { DEFAULT_VOTERS } from '../learn/model.ts';
import { average } from '../learn/regressor.ts';
import { checkVoteRules, type VoteRules } from '../learn/rules.ts';
import { checkWeights, type Weighting } from '../learn/weights.ts';
import { InputError, show } from '../search/errors.ts';
import type { Collection } from './collection.ts';
import { both, type Filter } from './filter/filter.ts';
import type { Hit, Properties } from './item.ts';
import type { NearestQuery } from './query.ts';
import type { Point } from './space.ts';
import { labelOf, valueReader } from './targets.ts';

export interface VoteQuery extends Omit<NearestQuery, 'after'> {
  weights?: Weighting;
}

const passing = (key: string, test: Filter['test'], filter?: Filter) =>
  both({ key, test, needs: [], properties: [] }, filter);

function voters(collection: Collection, point: Point, query: VoteQuery, filter: Filter) {
  const { weights = 'uniform', k = DEFAULT_VOTERS, ...search } = query;
  checkWeights(weights);
  return collection.nearest(point, { ...search, k, filter });
}

/** The property that votes: the one named, or else the collection's own. */
export function labelFor({ name, settings }: Collection, label = settings.label): string {
  if (label !== undefined) return label;
  throw new InputError(`The collection ${show(name)} has no label of its own. Name a property as label.`);
}

export async function classify(
  collection: Collection,
  point: Point,
  { label: named, classWeights, minConfidence, ...query }: VoteQuery & VoteRules & { label?: string } = {},
): Promise<Vote<string> & { neighbors: Hit[] }> {
  const label = labelFor(collection, named);
  checkVoteRules({ classWeights, minConfidence });
  const filter = passing(`label ${label}`, (of) => labelOf(of, label) !== null, query.filter);
  const labelIn = (of: Properties) => labelOf(of, label) as string;
  // The search is made again if the counts had to be waited for, or if a neighbor went before they were read.
  for (;;) {
    const neighbors = await voters(collection, point, query, filter);
    const counts = classWeights === 'balanced' ? collection.labelCounts({ ...filter, labelOf: labelIn }) : undefined;
    if (counts instanceof Promise) await counts;
    else if (!counts || neighbors.every(({ item }) => !item.isGone)) {
      const ballots = neighbors.map(({ item, distance }, index) => ({
        index,
        distance,
        label: labelIn(item.properties),
      }));
      const rules = { weights: query.weights, minConfidence };
      return { ...vote(ballots, rules, (voter) => 1 / (counts?.get(voter.label) ?? 1)), neighbors };
    }
  }
}

export async function estimate(
  collection: Collection,
  point: Point,
  { value, ...query }: VoteQuery & { value: string },
): Promise<{ value: number | null; neighbors: Hit[] }> {
  const valueIn = await valueReader(collection, value);
  const filter = passing(`value ${value}`, (of) => !Number.isNaN(valueIn(of)), query.filter);
  const neighbors = await voters(collection, point, query, filter);
  const samples = neighbors.map(({ item, distance }, index) => {
    return { index, distance, value: valueIn(item.properties) };
  });
  return { value: average(samples, query.weights), neighbors };
}
