import { pick, type Values } from '../core/options.ts';
import type { Filter } from '../filter/filter.ts';
import type { Segment } from '../table/segment.ts';
import { type Kind, QUESTION_OPTIONS, type SEARCH } from './options.ts';
import { defaultVoters } from './shapes.ts';

/** Which rows may answer. */
export interface Search extends Values<typeof SEARCH, Filter> {
  k: number;
  /** The last neighbor of the previous page. */
  after?: { distance: number; rank: number };
}

export type OptionsOf<K extends Kind> = Values<(typeof QUESTION_OPTIONS)[K], Filter>;
type Asking<K extends Kind> = Search & OptionsOf<K> & { kind: K };

export type Classify = Asking<'classify'> & { label: string };
export type Estimate = Asking<'estimate'> & { value: string };

/** What to ask of the places, about each point. Rows that lack the label or the value don't use up `k`. */
export type Question = Asking<'nearest'> | Classify | Estimate;

/** The question that checked options make, of these places. Other members of `given` are passed over. */
export function toQuestion<K extends Kind>(
  kind: K,
  given: object,
  places: readonly Segment[] = [],
): Question & { kind: K } {
  const question = Object.assign(pick(QUESTION_OPTIONS[kind], given), { kind, after: undefined }) as Partial<Question>;
  question.k ??= defaultVoters(places);
  return question as never;
}

/** One point, or a batch. `except` gives for each the rank of a row to leave out, or -1. */
export type Queries<Point, Points> = ({ point: Point } | { points: Points; count: number }) & {
  except?: ArrayLike<number>;
};

export const countOf = (queries: Queries<unknown, unknown>) => ('point' in queries ? 1 : queries.count);
