import { optionError } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import { msg, option } from '../core/message.ts';
import { pick, type Values } from '../core/options.ts';
import type { Filter } from '../filter/filter.ts';
import { rangeOf } from '../learn/model.ts';
import type { UncertaintyModel } from '../learn/uncertainty/uncertainty.ts';
import { DEFAULT_K } from '../search/options.ts';
import { Target } from '../search/target.ts';
import type { Point, Points } from '../table/geometry.ts';
import type { Segment } from '../table/segment.ts';
import type { CellType } from './comparisons.ts';
import { type Kind, QUESTION_OPTIONS, type SEARCH } from './options.ts';
import { defaultVoters } from './shapes.ts';

/** Which rows may answer. */
export interface Search extends Values<typeof SEARCH, Filter> {
  /** With `within`, it is Infinity, and `maxDistance` is set. */
  k: number;
  /** What `uncertainty` needs, from `learnFrom` in uncertainty.ts. */
  model?: UncertaintyModel;
  /** The last neighbor of the previous page. */
  after?: { distance: number; rank: number };
  /** By each name that follows `query.` in the filter, what the cell must hold. `prepare` finds them if they are not given. */
  cellTypes?: Map<string, CellType>;
}

export type OptionsOf<K extends Kind> = Values<(typeof QUESTION_OPTIONS)[K], Filter>;
type Asking<K extends Kind> = Search & OptionsOf<K> & { kind: K };

export type Classify = Asking<'classify'> & { label: string };
export type Summarize = Asking<'summarize'>;
export type Estimate = Asking<'estimate'> & { value: string };

/** What to ask of the places, about each point. Rows that lack the label or the value don't use up `k`. */
export type Question = Asking<'nearest'> | Classify | Estimate | Summarize;

/** The question that checked options make, of these places. Other members of `given` are passed over. */
export function toQuestion<K extends Kind>(
  kind: K,
  given: object,
  places: readonly Segment[] = [],
): Question & { kind: K } {
  const question = Object.assign(pick(QUESTION_OPTIONS[kind], given), { kind, after: undefined }) as Partial<Question>;
  if (question.within !== undefined) Object.assign(question, rangeOf(question));
  if (question.k === undefined && kind === 'summarize') {
    throw optionError(
      msg`Give ${option('within')}, to sum up every place in range, or ${option('k')}, for the nearest few.`,
    );
  }
  question.k ??= kind === 'nearest' ? DEFAULT_K : defaultVoters(places);
  if (question.metric !== 'geodesic') question.metric = undefined;
  return question as never;
}

/** One point, or a batch. */
export type Queries<One = Point, Many = Points> = ({ point: One } | { points: Many; count: number }) & {
  /** For each, the rank of a row to leave out, or -1. */
  except?: ArrayLike<number>;
  /** What `query.NAME` stands for in a filter, read as `type`. */
  cells?(query: number, name: string, type: CellType): Json | undefined;
};

export const countOf = (queries: Queries<unknown, unknown>) => ('point' in queries ? 1 : queries.count);

export const hasShapes = (queries: Queries) =>
  'point' in queries
    ? queries.point instanceof Target
    : 'shapes' in queries.points && Boolean(queries.points.shapes?.size);
