import type { VoteRules } from '../learn/rules.ts';
import type { Weighting } from '../learn/weights.ts';

interface Search {
  k: number;
  maxDistance?: number;
}

/** What to ask of the places, for each query row. */
export type Question =
  | (Search & VoteRules & { kind: 'classify'; label: string; weights: Weighting; ties?: boolean })
  | (Search & { kind: 'estimate'; value: string; weights: Weighting })
  | (Search & { kind: 'nearest' });
