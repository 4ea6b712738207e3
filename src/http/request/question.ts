// From a checked query or body to what the engine takes.
import type { Collection } from '../../collection/collection.ts';
import { NO_QUERY, refuseQueryNames } from '../../collection/query-cells.ts';
import { labelFor } from '../../collection/voting.ts';
import { optionError } from '../../core/errors.ts';
import type { Filter } from '../../filter/filter.ts';
import { parseFilter } from '../../filter/parse.ts';
import { periodFilter } from '../../filter/period.ts';
import type { Box } from '../../geo/box.ts';
import type { Limits } from '../../query/ask.ts';
import type { ListQuery } from '../../query/list.ts';
import { type Classify, type Question, toQuestion } from '../../query/question.ts';
import { type CallerLimits, REQUEST_LIMITS } from '../limits.ts';

interface Filtering {
  filter?: string;
  datetime?: string;
}

/** `datetime` excludes nothing from a collection that names no `time`. */
export function filterOf({ settings: { time } }: Collection, { filter, datetime }: Filtering): Filter | undefined {
  const parsed = filter === undefined ? undefined : parseFilter(filter);
  return datetime === undefined || time === undefined ? parsed : periodFilter(time, datetime).and(parsed);
}

/** For a request that has no point. */
export function fixedFilterOf(collection: Collection, given: Filtering): Filter | undefined {
  const filter = filterOf(collection, given);
  refuseQueryNames(filter, NO_QUERY);
  return filter;
}

export function questionOf<Kind extends Question['kind']>(kind: Kind, collection: Collection, given: object) {
  const question = toQuestion(kind, given, collection.segments);
  question.filter = filterOf(collection, given);
  if (question.kind === 'classify') (question as Classify).label = labelFor(collection, (given as Classify).label);
  return question;
}

export function boxOf(bbox: number[] | undefined): Pick<ListQuery, 'box' | 'heights'> {
  if (bbox?.length !== 6) return { box: bbox as Box | undefined };
  return { box: [bbox[0], bbox[1], bbox[3], bbox[4]], heights: [bbox[2], bbox[5]] };
}

/** The names in a parameter such as `properties`, each once. */
export function namesIn(given: string | string[] | undefined, parameter: string): string[] | undefined {
  if (given === undefined) return undefined;
  const listed = typeof given === 'string' ? given.split(',').map((name) => name.trim()) : given;
  const names = [...new Set(listed)].filter((name) => name !== '');
  const most = REQUEST_LIMITS.shownProperties;
  if (names.length <= most) return names;
  throw optionError(`${parameter} names ${names.length} properties, and the most is ${most}. Name fewer.`, parameter);
}

export const askLimits = ({ batch, range }: CallerLimits, { metric }: Question): Limits => ({
  groups: range.groups,
  neighbors: batch.neighbors,
  neighborsEach: Math.min(range.neighbors, metric === 'geodesic' ? REQUEST_LIMITS.geodesics : Infinity),
  summed: range.summed,
});
