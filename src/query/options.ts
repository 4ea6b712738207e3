// The options of each kind of question. An entry here is a flag, a parameter, a member of a batch and of `Question`.
import type { Declarations } from '../core/options.ts';
import { DEFAULT_VOTERS } from '../learn/model.ts';
import { VOTE_RULES } from '../learn/rules.ts';
import { WEIGHTINGS } from '../learn/weights.ts';
import { DEFAULT_K } from '../search/options.ts';

/** Which places may answer. */
export const SEARCH = {
  maxDistance: { type: 'distance', help: 'ignore places farther than this' },
  minDistance: { type: 'distance', help: 'ignore places nearer than this', only: ['request', 'library'] },
  filter: {
    type: 'filter',
    help: 'use only the places that pass',
    example: `"country = 'FR' AND population >= 10000"`,
  },
} as const satisfies Declarations;

const USUAL_VOTERS = `${DEFAULT_VOTERS} by default, or 1 among lines and polygons`;
const weights = { type: WEIGHTINGS, help: 'what a neighbor counts for', default: 'uniform' } as const;

export const QUESTION_OPTIONS = {
  nearest: {
    k: { type: 'count', help: 'how many places to list for each point', default: DEFAULT_K },
    ...SEARCH,
  },
  classify: {
    label: { type: 'property', help: 'the column or property that holds the labels', required: 'command' },
    k: { type: 'count', help: `how many places vote: ${USUAL_VOTERS}` },
    weights,
    ...VOTE_RULES,
    ties: {
      type: 'switch',
      help: 'add the column knn_tie, which says whether the vote was tied',
      only: ['command', 'upload'],
    },
    ...SEARCH,
  },
  estimate: {
    value: { type: 'property', help: 'the column or property that holds the numbers to average', required: true },
    k: { type: 'count', help: `how many places are averaged: ${USUAL_VOTERS}` },
    weights,
    ...SEARCH,
  },
} as const satisfies Record<string, Declarations>;

export type Kind = keyof typeof QUESTION_OPTIONS;
