// The options of each kind of question. An entry here is a flag, a parameter, a member of a batch and of `Question`.
import type { Declarations } from '../core/options.ts';
import { DEFAULT_VOTERS } from '../learn/model.ts';
import { VOTE_RULES } from '../learn/rules.ts';
import { WEIGHTINGS } from '../learn/weights.ts';
import { DEFAULT_K, PLACE_METRICS } from '../search/options.ts';

/** Which places may answer. */
export const SEARCH = {
  within: {
    type: 'distance',
    help: 'take every place at most this far, however many',
    conflicts: ['k', 'maxDistance'],
  },
  maxDistance: { type: 'distance', help: 'ignore places farther than this' },
  minDistance: { type: 'distance', help: 'ignore places nearer than this', only: ['request', 'library'] },
  filter: {
    type: 'filter',
    help: 'use only the places that pass',
    example: `"country = 'FR' AND population >= 10000"`,
  },
  per: { type: 'property', help: 'answer for each value of this column or property' },
  // The command has this among the options of reading, with the metrics of vectors.
  metric: {
    type: PLACE_METRICS,
    placeholder: 'name',
    help: 'geodesic measures on the WGS 84 ellipsoid, between points',
    only: ['request', 'upload', 'library'],
  },
} as const satisfies Declarations;

/** A claim takes the one nearest match. */
export const CLAIM_OPTIONS = {
  maxDistance: SEARCH.maxDistance,
  minDistance: SEARCH.minDistance,
  filter: SEARCH.filter,
  metric: SEARCH.metric,
} as const satisfies Declarations;

const statistic = (what: string) =>
  ({ type: 'columns', help: `give the ${what} of these numbers`, example: 'rating,price' }) as const;

const USUAL_VOTERS = `${DEFAULT_VOTERS} by default, or 1 among lines and polygons`;
const weights = { type: WEIGHTINGS, help: 'what a neighbor counts for', default: 'uniform' } as const;

export const QUESTION_OPTIONS = {
  nearest: {
    k: { type: 'count', help: `how many places to list for each point: ${DEFAULT_K} by default` },
    ties: { type: 'switch', help: 'also list every place that is as near as the k-th' },
    ...SEARCH,
  },
  classify: {
    label: { type: 'property', help: 'the column or property that holds the labels', required: 'command' },
    k: { type: 'count', help: `how many places vote: ${USUAL_VOTERS}` },
    weights,
    uncertainty: { type: 'switch', help: 'add the chance that each label is right, learned from the places' },
    ...VOTE_RULES,
    ties: {
      type: 'switch',
      help: 'add the column knn_tie, which says whether the vote was tied',
      only: ['command', 'upload'],
    },
    // For a file, jobs/options.ts declares it.
    shares: {
      type: 'switch',
      help: "changes nothing here, since votes always has each label's share",
      only: ['request', 'library'],
    },
    ...SEARCH,
  },
  estimate: {
    value: { type: 'property', help: 'the column or property that holds the numbers to average', required: true },
    k: { type: 'count', help: `how many places are averaged: ${USUAL_VOTERS}` },
    weights,
    uncertainty: { type: 'switch', help: 'add a range that holds nine in ten true values, learned from the places' },
    ...SEARCH,
  },
  summarize: {
    k: { type: 'count', help: 'sum up this many of the nearest places' },
    mean: statistic('mean'),
    sum: statistic('sum'),
    min: statistic('least'),
    max: statistic('greatest'),
    ...SEARCH,
  },
} as const satisfies Record<string, Declarations>;

export type Kind = keyof typeof QUESTION_OPTIONS;
