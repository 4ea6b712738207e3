// Learns how far to trust a question's answers, from the rows that may answer it.
import { optionError } from '../core/errors.ts';
import { msg, option } from '../core/message.ts';
import { forEach, type Steps } from '../core/steps.ts';
import { LabelCodes } from '../learn/labels.ts';
import { Means, Votes, voteRulesOf } from '../learn/tally.ts';
import { learnUncertainty, type UncertaintyModel } from '../learn/uncertainty/uncertainty.ts';
import type { Segment } from '../table/segment.ts';
import { Matches } from './matches.ts';
import type { Classify, Estimate } from './question.ts';
import { propertyFor, targetReader } from './targets.ts';

/** Throws unless a question can have `uncertainty`. One model serves every query, so all must have the same voters. */
export function checkLearnable({ per, filter }: Classify | Estimate): void {
  const other = per === undefined ? filter?.queryProperties.length && 'query.NAME in a filter' : option('per');
  if (!other) return;
  const why = msg`${option('uncertainty')} is learned once for all the queries, so it can't go with ${other}. Ask about one group at a time, with ${option('filter')}.`;
  throw optionError(why, 'uncertainty', true);
}

/** The `model` for a question that has `uncertainty`, from one segment that has an index. */
export function* learnFrom(segment: Segment, question: Classify | Estimate): Steps<UncertaintyModel> {
  checkLearnable(question);
  const { table } = segment;
  const rows = yield* (yield* Matches.of(segment, question.filter, question)).rows();
  const labels = new LabelCodes<string>();
  const targetOf = targetReader(yield* table.column(propertyFor(question)), question, labels);
  const targets = new Float64Array(table.size).fill(Number.NaN);
  const counts: number[] = [];
  yield* forEach(rows.length, (at) => {
    const target = targetOf(rows[at]);
    targets[rows[at]] = target;
    if (question.kind === 'classify') counts[target] = (counts[target] ?? 0) + 1;
  });
  const { k, maxDistance, minDistance, metric, weights } = question;
  const filter = rows.length < table.size ? (row: number) => !Number.isNaN(targets[row]) : undefined;
  return yield* learnUncertainty(question.kind === 'classify' ? 'labels' : 'values', {
    index: table.geometry.index,
    targets,
    search: { k, maxDistance, minDistance, metric, filter },
    newTally: (count) =>
      question.kind === 'classify'
        ? new Votes(
            count,
            voteRulesOf({ ...question, minConfidence: undefined }, { of: (code) => counts[code], total: rows.length }),
          )
        : new Means(count, weights, true),
  });
}
