// Learns how far to trust a question's answers, from the rows that may answer it.
import { optionError } from '../core/errors.ts';
import { msg, option } from '../core/message.ts';
import { forEach, type Steps, strides } from '../core/steps.ts';
import { LabelCodes } from '../learn/labels.ts';
import { Means, Votes, voteRulesOf } from '../learn/tally.ts';
import { learnUncertainty, type UncertaintyModel } from '../learn/uncertainty/uncertainty.ts';
import type { SearchIndex } from '../search/search-index.ts';
import type { Segment } from '../table/segment.ts';
import { Matches } from './matches.ts';
import type { Classify, Estimate, Question } from './question.ts';
import { bulkTargetReader, propertyFor } from './targets.ts';

/** Throws unless a question can have `uncertainty`. One model serves every query, so all must have the same voters. */
export function checkLearnable({ per, filter }: Classify | Estimate): void {
  const other = per === undefined ? filter?.queryProperties.length && 'query.NAME in a filter' : option('per');
  if (!other) return;
  const why = msg`${option('uncertainty')} is learned once for all the queries, so it can't go with ${other}. Ask about one group at a time, with ${option('filter')}.`;
  throw optionError(why, 'uncertainty', true);
}

/** For a question that has `uncertainty` and is asked about a shape. */
export function refuseShapes(): never {
  const why = msg`${option('uncertainty')} is learned from points, so it can't go with a line or a polygon as the query. Ask about a point, or leave it out.`;
  throw optionError(why, 'uncertainty', true);
}

/** The `model` for a question that has `uncertainty`, from one segment that has an index. */
export function* learnFrom(
  segment: Segment,
  question: Classify | Estimate,
  mostVoters?: number,
): Steps<UncertaintyModel> {
  checkLearnable(question);
  const { table } = segment;
  const rows = yield* (yield* Matches.of(segment, question.filter, question)).rows();
  const targetOf = bulkTargetReader(yield* table.column(propertyFor(question)), question, new LabelCodes<string>());
  const targets = new Float64Array(table.size);
  yield* strides(table.size, (from, to) => targets.fill(Number.NaN, from, to));
  yield* forEach(rows.length, (at) => {
    targets[rows[at]] = targetOf(rows[at]);
  });
  return yield* learnAmong(table.geometry.index, targets, question, mostVoters);
}

/** The same from an index, given each row's label code or value, or NaN if it takes no part. */
export function* learnAmong(
  index: SearchIndex,
  targets: Float64Array,
  question: Classify | Estimate,
  mostVoters?: number,
): Steps<UncertaintyModel> {
  const counts: number[] = [];
  let total = 0;
  yield* forEach(targets.length, (row) => {
    const target = targets[row];
    if (Number.isNaN(target)) return;
    total++;
    if (question.kind === 'classify') counts[target] = (counts[target] ?? 0) + 1;
  });
  const { k, maxDistance, minDistance, metric, weights } = question;
  const filter = total < targets.length ? (row: number) => !Number.isNaN(targets[row]) : undefined;
  return yield* learnUncertainty(question.kind === 'classify' ? 'labels' : 'values', {
    index,
    mostVoters,
    targets,
    search: { k, maxDistance, minDistance, metric, filter },
    newTally: (count) =>
      question.kind === 'classify'
        ? new Votes(
            count,
            voteRulesOf({ ...question, minConfidence: undefined }, { of: (code) => counts[code], total }),
          )
        : new Means(count, weights, true),
  });
}

export const wantsModel = (question: Question): question is Classify | Estimate =>
  (question.kind === 'classify' || question.kind === 'estimate') && question.uncertainty === true;
