// A question as a job has it: plain data, which can cross to another thread or process, with what its output shows.
import { formatCount } from '../core/counts.ts';
import { InputError, limitError, show } from '../core/errors.ts';
import { msg, option } from '../core/message.ts';
import type { Steps } from '../core/steps.ts';
import { Filter } from '../filter/filter.ts';
import type { Condition } from '../filter/tree.ts';
import { typeComparisons } from '../query/comparisons.ts';
import { Groups, MOST_GROUPS } from '../query/groups.ts';
import { countLabels } from '../query/label-counts.ts';
import type { Question } from '../query/question.ts';
import type { Segment } from '../table/segment.ts';
import type { PlaceColumn } from './place-columns.ts';

export type JobQuestion = Question & {
  filter?: undefined;
  /** The filter, as far as it has yet to be applied. */
  condition?: Condition;
  /** Set if the user gave a range and no `k`, and so should hear when `k` cuts it short. */
  countsCuts?: boolean;
  /** What stands for `knn_` and `place_`. */
  prefix?: string;
  /** The values of `per`. */
  groups?: readonly string[];
  /** The labels whose shares are shown. */
  shareLabels?: string[];
  /** Set if the queries are the places. */
  self?: boolean;
  /** For `nearest`. */
  placeColumns?: PlaceColumn[];
  /** For `nearest`: `row` if row numbers, under the heading `id`, could pass for a column of the file. */
  idHeading?: 'id' | 'row';
};

export interface Showing {
  prefix?: string;
  shares?: boolean;
  /** Whether the user left `k` out. */
  hasDefaultK?: boolean;
}

const MOST_ADDED_COLUMNS = 200_000;

export function checkColumnCount(count: number): void {
  if (count <= MOST_ADDED_COLUMNS) return;
  throw limitError(
    msg`The answers would add over ${formatCount(MOST_ADDED_COLUMNS)} columns, which is the most. Keep fewer labels or values with ${option('filter')}, or leave out ${option('per')} or ${option('shares')}.`,
  );
}

export const toAsked = (question: JobQuestion): Question => ({
  ...question,
  filter: question.condition && new Filter(question.condition),
});

/** Among shapes, a vote goes by the nearest alone, and a range of 0 asks which holds the point. Neither is a cut. */
function mayBeCut({ kind, k, maxDistance = Infinity }: Question, segments: readonly Segment[]): boolean {
  if (k === Infinity || maxDistance === Infinity || (kind !== 'nearest' && k === 1)) return false;
  return maxDistance > 0 || segments.every(({ table }) => table.geometry.shapeCount === 0);
}

function* labelsOf(segments: readonly Segment[], label: string, filter: Filter | undefined): Steps<string[]> {
  const totals = new Map<string, number>();
  for (const counts of yield* countLabels(segments, label, filter)) {
    for (const [name, count] of counts) {
      if (name !== null) totals.set(name, (totals.get(name) ?? 0) + count);
      checkColumnCount(totals.size);
    }
    yield;
  }
  return [...totals].flatMap(([name, count]) => (count > 0 ? name : [])).sort();
}

/** Looks at the places for all that the output's columns and the reading of the queries depend on. */
export function* toJobQuestion(
  segments: readonly Segment[],
  question: Question,
  { prefix, shares, hasDefaultK }: Showing,
  mostGroups = MOST_GROUPS,
): Steps<JobQuestion> {
  const { filter, per } = question;
  const groups = per === undefined ? undefined : (yield* Groups.of(segments, per, filter?.fixed, mostGroups)).values;
  if (groups?.length === 0) {
    throw new InputError(
      msg`No place that may answer has a value in ${show(per)}. Give ${option('per')} another name.`,
    );
  }
  const hasShares = shares && question.kind === 'classify';
  return {
    ...question,
    ...(filter && (yield* typeComparisons(segments, filter.condition))),
    filter: undefined,
    countsCuts: hasDefaultK && mayBeCut(question, segments),
    prefix,
    groups,
    shareLabels: hasShares ? yield* labelsOf(segments, question.label, filter?.fixed) : undefined,
  };
}
