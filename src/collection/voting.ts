// Votes and averages over any property of a collection. Items that lack it don't use up k.
import type { Json } from '../io/table.ts';
import { type Vote, vote } from '../learn/classifier.ts';
import { DEFAULT_VOTERS } from '../learn/model.ts';
import { average } from '../learn/regressor.ts';
import { checkWeights, type Weighting } from '../learn/weights.ts';
import { InputError, show } from '../search/errors.ts';
import type { Collection } from './collection.ts';
import { both } from './filter/filter.ts';
import { type Hit, type Properties, propertyOf } from './item.ts';
import type { NearestQuery } from './query.ts';
import type { Point } from './space.ts';

export interface VoteQuery extends Omit<NearestQuery, 'after'> {
  weights?: Weighting;
}

/** Labels are text: 7 is "7". Empty text, a list and an object are no label. */
export function labelOf(properties: Properties, name: string): string | null {
  const value = propertyOf(properties, name);
  return typeof value === 'object' || value === '' ? null : String(value);
}

function voters(
  collection: Collection,
  point: Point,
  query: VoteQuery,
  key: string,
  canVote: (of: Properties) => boolean,
) {
  const { weights = 'uniform', k = DEFAULT_VOTERS, filter, ...search } = query;
  checkWeights(weights);
  return collection.nearest(point, {
    ...search,
    k,
    filter: both({ key, test: canVote, needs: [], properties: [] }, filter),
  });
}

export async function classify(
  collection: Collection,
  point: Point,
  { label = collection.settings.label, ...query }: VoteQuery & { label?: string } = {},
): Promise<Vote<string> & { neighbors: Hit[] }> {
  if (label === undefined) {
    throw new InputError(`The collection ${show(collection.name)} has no label of its own. Name a property as label.`);
  }
  const neighbors = await voters(collection, point, query, `label ${label}`, (of) => labelOf(of, label) !== null);
  const ballots = neighbors.map(({ item, distance }, index) => {
    return { index, distance, label: labelOf(item.properties, label) as string };
  });
  return { ...vote(ballots, query), neighbors };
}

export async function estimate(
  collection: Collection,
  point: Point,
  { value, ...query }: VoteQuery & { value: string },
): Promise<{ value: number | null; neighbors: Hit[] }> {
  const valueIn = (properties: Properties): Json => propertyOf(properties, value);
  const neighbors = await voters(collection, point, query, `value ${value}`, (of) => typeof valueIn(of) === 'number');
  const samples = neighbors.map(({ item, distance }, index) => {
    return { index, distance, value: valueIn(item.properties) as number };
  });
  return { value: average(samples, query.weights), neighbors };
}
