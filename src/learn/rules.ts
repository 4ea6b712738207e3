// The rules of a vote between labels, beyond how each neighbor is weighed.
import type { Declarations, Values } from '../core/options.ts';
import { ALMOST, type Ballot, NO_LABEL } from './ballot.ts';
import type { CodedLabels } from './labels.ts';

/** Declared here, below the other options of a question, because `evaluate` takes them too. */
export const VOTE_RULES = {
  classWeights: {
    type: ['none', 'balanced'],
    help: 'balanced divides each vote by how many of the places that pass the filter have its label',
  },
  minConfidence: { type: 'share', help: 'give no label if the winner has less of the vote than this' },
} as const satisfies Declarations;

export type VoteRules = Values<typeof VOTE_RULES>;
export type ClassWeights = NonNullable<VoteRules['classWeights']>;

export function isConfident(ballot: Ballot, minConfidence = 0): boolean {
  return ballot.winner !== NO_LABEL && (minConfidence === 0 || ballot.confidence >= minConfidence * ALMOST);
}

/** How many rows have each label, among those that pass the filter. */
export function countLabels({ names, codes }: CodedLabels, filter?: (row: number) => boolean): Float64Array {
  const counts = new Float64Array(names.length);
  for (let row = 0; row < codes.length; row++)
    if (codes[row] !== NO_LABEL && (!filter || filter(row))) counts[codes[row]]++;
  return counts;
}

/** What a vote for each label is multiplied by. */
export function classFactors(labels: CodedLabels, rule?: ClassWeights): Float64Array {
  if (rule !== 'balanced') return new Float64Array(labels.names.length).fill(1);
  return countLabels(labels).map((count) => 1 / count);
}
