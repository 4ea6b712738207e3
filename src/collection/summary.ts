// How many items lie around a point or in a box, and what their numbers come to.
import { optionError } from '../core/errors.ts';
import { msg, option } from '../core/message.ts';
import { checkOptionNames, checkValues, pick } from '../core/options.ts';
import { runQuery } from '../core/scheduler.ts';
import { forEach, type Steps } from '../core/steps.ts';
import type { Filter } from '../filter/filter.ts';
import { ask, type Limits } from '../query/ask.ts';
import type { ListQuery } from '../query/list.ts';
import { QUESTION_OPTIONS } from '../query/options.ts';
import type { OptionsOf, Queries, Summarize } from '../query/question.ts';
import { type Summaries, statisticsOf } from '../query/summaries.ts';
import { summarizeListed } from '../query/summarize.ts';
import { STATISTICS, type Statistic } from '../search/totals.ts';
import type { Point, Points } from '../table/geometry.ts';
import type { Segment } from '../table/segment.ts';
import { type Collection, checkFilter, checkQuestion, type NearestQuery } from './collection.ts';
import { NO_QUERY, refuseQueryNames } from './query-cells.ts';

/** Each statistic that was asked for is given by property. Of no numbers, the sum is 0 and the others are null. */
export interface Totals extends Partial<Record<Statistic, Record<string, number | null>>> {
  count: number;
  /** Around a point: to the nearest item, or null if there is none. */
  distance?: number | null;
}

export interface Summary extends Totals {
  /** With `per`, one for each of its values among the items that pass the filter. */
  groups?: (Totals & { value: string })[];
}

export type SummaryQuery = Omit<NearestQuery, 'after' | 'ties'> &
  Pick<OptionsOf<'summarize'>, Statistic> &
  Pick<ListQuery, 'box' | 'heights'>;

/** The answers to a question without its `per` and, if it has one, with it. */
export interface Summed {
  whole: Summaries;
  byGroup?: { summaries: Summaries; groups: readonly string[] };
  /** By query: 1 where `k` left out an item in range. */
  more?: Uint8Array;
}

export function* sumAround(
  segments: readonly Segment[],
  question: Summarize,
  queries: Queries<Point, Points>,
  limits?: Limits,
): Steps<Summed> {
  const grouped = question.per === undefined ? undefined : yield* ask(segments, question, queries, {}, limits);
  const { summaries, more } = yield* ask(segments, { ...question, per: undefined }, queries, { more: true }, limits);
  return { whole: summaries as Summaries, byGroup: grouped as Summed['byGroup'], more };
}

const AROUND_A_POINT = ['within', 'k', 'maxDistance', 'minDistance', 'metric'] as const;

/** Without a box, it sums up every item that passes the filter. */
export function* sumInBox(
  segments: readonly Segment[],
  question: OptionsOf<'summarize'>,
  { box, heights }: Pick<ListQuery, 'box' | 'heights'>,
  mostGroups?: number,
): Steps<Summed> {
  const stray = AROUND_A_POINT.find((name) => question[name] !== undefined);
  if (stray) throw optionError(msg`${option(stray)} needs a point to measure from. Give one, or leave it out.`, stray);
  refuseQueryNames(question.filter, NO_QUERY);
  const listed = { box, heights, filter: question.filter };
  const { whole, summaries, groups } = yield* summarizeListed(segments, listed, question, mostGroups);
  return { whole, byGroup: groups && { summaries, groups } };
}

/** The properties that a question has statistics of, by statistic. */
export function propertiesByStatistic(question: Pick<Summarize, Statistic>): [Statistic, string[]][] {
  const asked = statisticsOf(question);
  return STATISTICS.flatMap((name): [Statistic, string[]][] => {
    const properties = asked.filter(({ statistic }) => statistic === name).map(({ property }) => property);
    return properties.length > 0 ? [[name, properties]] : [];
  });
}

function* summaryOf({ whole, byGroup }: Summed, question: Pick<Summarize, Statistic>, hasDistance: boolean) {
  const asked = propertiesByStatistic(question);
  const totalsOf = (summaries: Summaries, answer: number): Totals => {
    const totals: Totals = { count: summaries.counts[answer] };
    if (hasDistance) totals.distance = totals.count > 0 ? summaries.nearest[answer] : null;
    for (const [statistic, names] of asked) {
      totals[statistic] = Object.fromEntries(names.map((name) => [name, summaries.value(answer, statistic, name)]));
    }
    return totals;
  };
  const summary: Summary = totalsOf(whole, 0);
  if (byGroup === undefined) return summary;
  const groups: Summary['groups'] = [];
  yield* forEach(byGroup.groups.length, (at) =>
    groups.push({ value: byGroup.groups[at], ...totalsOf(byGroup.summaries, at) }),
  );
  return { ...summary, groups };
}

/**
 * Sums up the items `within` a distance of a point, or its nearest `k`. With null for the point, those in `box`, or all.
 * @example await summarize(shops, { lat, lon }, { within: 500, per: 'kind', mean: ['rating'] })
 */
export async function summarize(
  collection: Collection,
  point: Point | null,
  query: SummaryQuery = {},
): Promise<Summary> {
  const declared = QUESTION_OPTIONS.summarize;
  let summing: Steps<Summed>;
  if (point === null) {
    checkOptionNames(query, [...Object.keys(declared), 'box', 'heights', 'signal']);
    checkValues(declared, query);
    checkFilter(query.filter);
    summing = sumInBox(collection.segments, pick<typeof declared, Filter>(declared, query), query);
  } else {
    const question = checkQuestion('summarize', collection, query);
    summing = sumAround(collection.segments, question, collection.queryAt(point, query));
  }
  function* run(): Steps<Summary> {
    for (const { statistic, property } of statisticsOf(query)) yield* collection.checkNumbers(property, statistic);
    return yield* summaryOf(yield* summing, query, point !== null);
  }
  return runQuery(run(), query.signal);
}
